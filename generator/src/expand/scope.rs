//! Renders tera with one case's variables, and gives tera's errors a place.

use super::truth;
use crate::read::yaml::{Entry, Kind, Node};
use cts_gen_input::limits;
use cts_gen_input::{Error, Place, Result};
use indexmap::IndexMap;
use regex::Regex;
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io;
use std::sync::LazyLock;
use tera::{Context, ErrorKind, Tera, TeraResult, Value};

pub fn has_tera(text: &str) -> bool {
    text.contains("{{") || text.contains("{%") || text.contains("{#")
}

/// What tera renders as this text.
pub fn verbatim(text: &str) -> String {
    if has_tera(text) { text.replace('{', "{{ '{' }}") } else { text.to_owned() }
}

/// Integers and booleans in their one canonical spelling are typed, so that templates can compute with
/// them. All else stays text, and prints as it was written.
pub fn typed(text: &str) -> Value {
    match (text.parse::<i64>(), text.parse::<bool>()) {
        (Ok(number), _) if number.to_string() == text => number.into(),
        (_, Ok(truth)) => truth.into(),
        _ => text.into(),
    }
}

#[derive(Clone)]
pub struct Scope<'t> {
    tera: &'t Tera,
    context: Context,
    /// The variables that hold a word such as `False` or `yes`.
    truth_words: BTreeSet<String>,
}

impl<'t> Scope<'t> {
    pub fn new(tera: &'t Tera) -> Self {
        Self { tera, context: Context::new(), truth_words: BTreeSet::new() }
    }

    pub fn tera(&self) -> &'t Tera {
        self.tera
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.context.get(name)
    }

    pub fn set(&mut self, name: &str, value: Value) {
        if truth::has_truth_word(&value) {
            self.truth_words.insert(name.to_owned());
        }
        self.context.insert_value(name.to_owned(), value);
    }

    /// Defines each variable after the others that it mentions.
    pub fn define(&mut self, mut vars: Vec<&Entry>) -> Result<()> {
        while !vars.is_empty() {
            let is_ready =
                |var: &&Entry| vars.iter().all(|other| other.key == var.key || !mentions(&var.value, &other.key));
            let var = vars.remove(vars.iter().position(is_ready).unwrap_or(0));
            let value = self.value(&var.value)?;
            self.set(&var.key, value);
        }
        Ok(())
    }

    /// Defines the variables that need no rendering.
    pub fn define_plain(&mut self, vars: &[Entry]) {
        for var in vars.iter().filter(|var| !mentions(&var.value, "")) {
            if let Ok(value) = self.value(&var.value) {
                self.set(&var.key, value);
            }
        }
    }

    pub fn value(&self, node: &Node) -> Result<Value> {
        Ok(match &node.kind {
            Kind::Text(_) => typed(&self.text(node)?),
            Kind::List(items) => items.iter().map(|item| self.value(item)).collect::<Result<Vec<_>>>()?.into(),
            Kind::Map(entries) => {
                let entry = |entry: &Entry| Ok((entry.key.to_string(), self.value(&entry.value)?));
                entries.iter().map(entry).collect::<Result<IndexMap<_, _>>>()?.into()
            }
        })
    }

    pub fn text(&self, node: &Node) -> Result<String> {
        let text = node.text()?;
        if has_tera(text) { self.render_text(text, &node.place) } else { Ok(text.to_owned()) }
    }

    /// Whether the tera expression in `node` is true.
    pub fn test(&self, node: &Node) -> Result<bool> {
        let text = node.text()?.trim();
        let expression = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).unwrap_or(text);
        self.refuse_unknown_names(expression, &node.place)?;
        Ok(!self.render_text(&format!("{{% if {expression} %}}true{{% endif %}}"), &node.place)?.is_empty())
    }

    /// tera takes an unknown name in a condition as false, which would drop cases in silence.
    fn refuse_unknown_names(&self, expression: &str, place: &Place) -> Result<()> {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            let skipped =
                r#""[^"]*"|'[^']*'|[|.]\s*\w+|\bis\s+(not\s+)?\w+|\w+\s*(\(|=\b|="[^"]*"|='[^']*'|=[^=])|\b\d\w*"#;
            Regex::new(&format!(r"{skipped}|(?<name>\w+)")).expect("the pattern is valid")
        });
        const KEYWORDS: [&str; 11] = ["and", "or", "not", "in", "if", "else", "true", "false", "True", "False", "none"];
        if expression.contains("defined") || expression.contains("default") || expression.contains(" for ") {
            return Ok(());
        }
        let mut names = WORDS.captures_iter(expression).filter_map(|found| Some(found.name("name")?.as_str()));
        match names.find(|name| !KEYWORDS.contains(name) && self.context.get(name).is_none()) {
            Some(name) => Err(place
                .narrowed(name)
                .error(format!("`{name}` is neither an axis nor a variable without tera in it"))
                .help(format!("text is written in quotes: \"{name}\""))),
            None => Ok(()),
        }
    }

    fn render_text(&self, text: &str, place: &Place) -> Result<String> {
        let render = |context: &Context| {
            let mut output = Limited::default();
            let rendered = self.tera.render_str_to(text, context, false, &mut output);
            output.finish(rendered)
        };
        render(&*self.context_for(render, place)?).map_err(|error| explain(&error, |_| None, text, place))
    }

    fn context_for(&self, render: impl Fn(&Context) -> TeraResult<String>, place: &Place) -> Result<Cow<'_, Context>> {
        if self.truth_words.is_empty() {
            return Ok(Cow::Borrowed(&self.context));
        }
        let names = self.truth_words.iter().map(String::as_str);
        truth::settle(&self.context, names, |context| render(context).ok()).map(Cow::Owned).map_err(|name| {
            let error = place.error(format!("`{name}` is both printed as text, and tested as true or false"));
            error.help("write `false` for a boolean, or compare the text, as in `== \"False\"`")
        })
    }

    /// Renders a template that is loaded. `source` gives the text of one by name.
    pub fn render_template(
        &self,
        tera: &Tera,
        name: &str,
        source: impl Fn(&str) -> Option<String>,
        place: &Place,
    ) -> Result<String> {
        let render = |context: &Context| {
            let mut output = Limited::default();
            let rendered = tera.render_to(name, context, &mut output);
            output.finish(rendered)
        };
        render(&*self.context_for(render, place)?).map_err(|error| explain(&error, source, "", place))
    }
}

/// tera's tags and expressions in a text.
pub fn tags(text: &str) -> impl Iterator<Item = &str> {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}|\{%.*?%\}").expect("the pattern is valid"));
    TAG.find_iter(text).map(|tag| tag.as_str())
}

pub fn has_word(text: &str, word: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|other| other == word)
}

/// Whether tera within `node` may use the variable `name`.
pub fn mentions(node: &Node, name: &str) -> bool {
    match &node.kind {
        Kind::Text(text) => has_tera(text) && (name.is_empty() || has_word(text, name)),
        Kind::List(items) => items.iter().any(|item| mentions(item, name)),
        Kind::Map(entries) => entries.iter().any(|entry| mentions(&entry.value, name)),
    }
}

/// `place` is in the case file. The fault is in a template that `source` knows, or else in `text`, which stands there.
pub fn explain(error: &tera::Error, source: impl Fn(&str) -> Option<String>, text: &str, place: &Place) -> Error {
    let (ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report)) = error.kind() else {
        return place.error(format!("tera: {error}"));
    };
    let (message, range) = (format!("tera: {}", report.message()), report.span().range.clone());
    match source(report.filename()) {
        Some(template) => {
            place.error(message).note("in this template", &Place::start_of(report.filename(), &template).at(range))
        }
        None => place.narrowed(text.get(range).unwrap_or_default()).error(message),
    }
}

#[derive(Default)]
struct Limited(Vec<u8>);

impl Limited {
    fn finish(self, rendered: TeraResult<()>) -> TeraResult<String> {
        match rendered {
            Ok(()) => Ok(String::from_utf8_lossy(&self.0).into_owned()),
            Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => {
                let limit = limits::RENDERED_BYTES >> 20;
                Err(tera::Error::message(format!("the rendered text is past the limit of {limit} MiB")))
            }
            Err(error) => Err(error),
        }
    }
}

impl io::Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > limits::RENDERED_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
