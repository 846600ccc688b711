//! Parses values. A YAML list and one line of text with commas or spaces mean the same.

use crate::expand::scope::{Scope, has_tera};
use crate::read::yaml::{Kind, Node};
use cts_gen_input::limits;
use cts_gen_input::{Place, Result};

#[derive(Clone, Debug)]
pub struct Expression {
    pub(super) items: Vec<Item>,
    pub place: Place,
}

/// A number, a name, or a call. Commas part a call's arguments, and spaces the items of each.
#[derive(Clone, Debug)]
pub(super) struct Item {
    pub word: String,
    pub arguments: Option<Vec<Vec<Item>>>,
    /// Of the text that the word stands in.
    place: Place,
}

impl Item {
    pub fn error(&self, message: impl std::fmt::Display) -> cts_gen_input::Error {
        self.own_place().error(message)
    }

    pub fn own_place(&self) -> Place {
        self.place.narrowed(&self.word)
    }

    /// Names are matched in any letter case.
    pub fn is(&self, name: &str) -> bool {
        self.word.eq_ignore_ascii_case(name)
    }

    /// The first `N` arguments, and the items of all the others.
    pub fn split_arguments<const N: usize>(&self, usage: &str) -> Result<(&[Vec<Item>; N], Vec<Item>)> {
        match self.arguments.as_deref().and_then(<[_]>::split_first_chunk) {
            Some((first, rest)) => Ok((first, rest.concat())),
            None => Err(self.error(format!("too few arguments: write `{usage}`"))),
        }
    }
}

/// The calls that are open, each with its arguments so far. The first stands for the whole expression.
struct Parser(Vec<Item>);

impl Expression {
    /// Renders tera in the node first, if there is a scope.
    pub fn parse(node: &Node, scope: Option<&Scope>) -> Result<Self> {
        let mut parser = Parser::new(&node.place);
        parser.node(node, scope)?;
        let expression = parser.finish()?;
        // `{a: 1, 2}` is valid YAML, in which `2` is a key with no value.
        if expression.is_empty() && !node.text().is_ok_and(has_tera) {
            return Err(node.place.error("there is no value here").help("within `{…}`, write a list as `[1, 2]`"));
        }
        Ok(expression)
    }

    /// The named set alone.
    pub fn named(name: &str, place: &Place) -> Self {
        Self { items: vec![Item { word: name.into(), arguments: None, place: place.clone() }], place: place.clone() }
    }

    /// Whether tera has left it out at this point of the matrix.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Each function that it calls, with the number of arguments.
    pub fn calls(&self) -> Vec<(&str, usize)> {
        let (mut calls, mut pending) = (Vec::new(), self.items.iter().collect::<Vec<_>>());
        while let Some(item) = pending.pop() {
            calls.extend(item.arguments.as_ref().map(|arguments| (item.word.as_str(), arguments.len())));
            pending.extend(item.arguments.iter().flatten().flatten());
        }
        calls
    }

    pub fn is_word(&self, word: &str) -> bool {
        matches!(&self.items[..], [only] if only.is(word))
    }
}

impl Parser {
    fn new(place: &Place) -> Self {
        Self(vec![Item { word: String::new(), arguments: Some(vec![Vec::new()]), place: place.clone() }])
    }

    fn node(&mut self, node: &Node, scope: Option<&Scope>) -> Result<()> {
        if let Kind::List(items) = &node.kind {
            return items.iter().try_for_each(|item| self.node(item, scope));
        }
        let text = scope.map_or_else(|| node.text().map(str::to_owned), |scope| scope.text(node))?;
        let is_mark = |letter: char| "(),[]".contains(letter) || letter.is_whitespace();
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            let (word, after) = rest.split_at(rest.find(is_mark).unwrap_or(rest.len()));
            let item = |arguments| Item { word: word.into(), arguments, place: node.place.clone() };
            rest = if word.is_empty() { &rest[1..] } else { after.strip_prefix('(').unwrap_or(after) }.trim_start();
            match first {
                '[' | ']' => {}
                ',' => self.next_argument(),
                '(' => return Err(node.place.narrowed("(").error("`(` must follow a function's name with no space")),
                ')' => match self.0.pop() {
                    Some(call) if !self.0.is_empty() => self.push(call),
                    _ => return Err(node.place.error("there is a `)` without a `(`")),
                },
                _ if !after.starts_with('(') => self.push(item(None)),
                _ if self.0.len() > limits::VALUE_DEPTH => {
                    return Err(item(None).error(format!("the nesting is past the limit of {}", limits::VALUE_DEPTH)));
                }
                _ => self.0.push(item(Some(vec![Vec::new()]))),
            }
        }
        // In `[range(0, 9)]` YAML has taken the comma.
        self.next_argument();
        Ok(())
    }

    fn arguments(&mut self) -> Option<&mut Vec<Vec<Item>>> {
        self.0.last_mut()?.arguments.as_mut()
    }

    fn next_argument(&mut self) {
        if let Some(arguments) = self.arguments().filter(|all| all.last().is_some_and(|last| !last.is_empty())) {
            arguments.push(Vec::new());
        }
    }

    fn push(&mut self, mut item: Item) {
        if let Some(arguments) = &mut item.arguments {
            arguments.retain(|argument| !argument.is_empty());
        }
        if let Some(argument) = self.arguments().and_then(|all| all.last_mut()) {
            argument.push(item);
        }
    }

    fn finish(mut self) -> Result<Expression> {
        let whole = self.0.remove(0);
        match self.0.last() {
            Some(open) => Err(open
                .error(format!("`{}(` is not closed", open.word))
                .help("within `{…}`, quote text that holds a comma")),
            None => {
                Ok(Expression { items: whole.arguments.into_iter().flatten().flatten().collect(), place: whole.place })
            }
        }
    }
}
