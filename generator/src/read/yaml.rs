//! YAML as a tree that keeps each node's place, and each scalar as its source text.
//! A number is read only once its SPIR-V type is known, so it is rounded once and keeps the sign of `-0`.

use cts_gen_input::limits;
use cts_gen_input::lookalike::Lookalike;
use cts_gen_input::{Place, Result};
use saphyr_parser::{Event, Parser, ScalarStyle, Span};
use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub place: Place,
    /// The nodes and the levels in and below this one, with aliases expanded.
    size: usize,
    height: usize,
}

#[derive(Clone, Debug, Hash)]
pub enum Kind {
    Text(Arc<str>),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Arc<str>,
    pub place: Place,
    pub value: Node,
}

/// What it says, wherever it stands.
impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
    }
}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.key, &self.value).hash(state);
    }
}

impl Node {
    /// Every text in and below it that is not a key, with its place.
    pub fn texts(&self) -> Vec<(&str, &Place)> {
        match &self.kind {
            Kind::Text(text) => vec![(text, &self.place)],
            Kind::List(items) => items.iter().flat_map(Self::texts).collect(),
            Kind::Map(entries) => entries.iter().flat_map(|entry| entry.value.texts()).collect(),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match &self.kind {
            Kind::Text(text) => Ok(text),
            _ => Err(self.mistaken_for("text")),
        }
    }

    /// A list's items. One item may stand without brackets.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            Kind::Text(text) if text.is_empty() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> Result<&[Entry]> {
        match &self.kind {
            Kind::Map(entries) => Ok(entries),
            Kind::Text(text) if text.is_empty() => Ok(&[]),
            _ => Err(self.mistaken_for("a mapping of `key: value`")),
        }
    }

    pub fn with_entries(&self, entries: Vec<Entry>) -> Self {
        Self { kind: Kind::Map(entries.into()), ..self.clone() }
    }

    fn mistaken_for(&self, wanted: &str) -> cts_gen_input::Error {
        let found = match &self.kind {
            Kind::Text(_) => "text",
            Kind::List(_) => "a list",
            Kind::Map(_) => "a mapping",
        };
        self.place.error(format!("expected {wanted} here, but found {found}"))
    }
}

pub fn parse(name: &str, text: &str) -> Result<Node> {
    let origin = Place::start_of(name, text);
    // The parser counts characters, and places count bytes.
    let offsets: Vec<usize> =
        if text.is_ascii() { Vec::new() } else { text.char_indices().map(|(offset, _)| offset).collect() };
    let byte =
        |index: usize| if offsets.is_empty() { index } else { offsets.get(index).copied().unwrap_or(text.len()) };
    let place = |start: Span, end: Span| origin.at(byte(start.start.index())..byte(end.end.index()));
    let mut open: Vec<(Span, usize, Vec<Node>)> = Vec::new();
    let (mut anchors, mut root) = (HashMap::<usize, Node>::new(), None);
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            let start = byte(error.marker().index());
            // YAML takes it for a letter, and notices only on a later line.
            if let Some((range, found)) = Lookalike::find(text, "#").filter(|(_, found)| found.is_invisible()) {
                return origin.at(range).error(format!("this is not valid YAML: the line holds {found}"));
            }
            let error = origin.at(start..start + 1).error(format!("this is not valid YAML: {}", error.info()));
            error.help(concat!(
                "indent with spaces; quote text that begins with `%`, `{` or `*`, or that holds `: `; ",
                "and in a `|` block indent no line less than the first"
            ))
        })?;
        let (node, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                let text = if style == ScalarStyle::Plain && text == "~" { "" } else { &text };
                let size = 1 + text.len() / 64;
                (Node { kind: Kind::Text(text.into()), place: place(span, span), size, height: 1 }, anchor)
            }
            Event::Alias(anchor) => {
                (anchors.get(&anchor).cloned().ok_or_else(|| place(span, span).error("an alias holds itself"))?, 0)
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() >= limits::YAML_DEPTH => {
                return Err(too_deep(&place(span, span)));
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((span, anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some((start, anchor, children)) = open.pop() else { continue };
                (collection(children, event == Event::MappingEnd, place(start, span))?, anchor)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some((.., siblings)) => siblings.push(node),
            None if root.is_none() => root = Some(node),
            None if node.items().is_empty() => {}
            None => return Err(node.place.error("a case file holds one YAML document, but a second begins here")),
        }
    }
    root.ok_or_else(|| origin.error("the file is empty"))
}

fn too_deep(place: &Place) -> cts_gen_input::Error {
    place.error(format!("the nesting is past the limit of {} levels", limits::YAML_DEPTH))
}

fn collection(children: Vec<Node>, is_map: bool, place: Place) -> Result<Node> {
    let size = 1 + children.iter().map(|child| child.size).sum::<usize>();
    let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
    if size > limits::YAML_NODES {
        return Err(
            place.error(format!("with its aliases expanded, this is past the limit of {} nodes", limits::YAML_NODES))
        );
    }
    if height > limits::YAML_DEPTH {
        return Err(too_deep(&place));
    }
    let kind = if is_map { Kind::Map(entries(&children)?.into()) } else { Kind::List(children.into()) };
    Ok(Node { kind, place, size, height })
}

fn entries(keys_and_values: &[Node]) -> Result<Vec<Entry>> {
    let (mut own, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for [key, value] in keys_and_values.as_chunks().0 {
        let Kind::Text(name) = &key.kind else {
            return Err(key.place.error("a key must be text").help("quote text that begins with `{{`"));
        };
        if let Some((range, found)) = Lookalike::find(key.place.text(), "#").filter(|(_, found)| found.is_invisible()) {
            return Err(key.place.part(range).error(format!("the key holds {found}")));
        }
        if &**name == "<<" {
            for other in value.items() {
                merged.extend_from_slice(other.entries()?);
            }
        } else if seen.insert(name.clone()) {
            own.push(Entry { key: name.clone(), place: key.place.clone(), value: value.clone() });
        } else {
            return Err(key.place.error(format!("the key `{name}` is given twice")));
        }
    }
    merged.retain(|entry| seen.insert(entry.key.clone()));
    merged.append(&mut own);
    Ok(merged)
}
