//! Text that is read, and then passed over.

use super::names::values_of;
use super::stages::Stages;
use crate::expand::family::{Family, Point};
use crate::inputs::values::Expression;
use crate::read::yaml::{Kind, Node};
use crate::render::checks::first_directive;
use crate::render::slots;
use cts_gen_input::{Error, Place};

/// The functions that take no further arguments, and do not refuse them.
const ARITIES: [(&str, usize); 5] = [("all", 0), ("between", 2), ("sweep", 3), ("ties", 2), ("uniform", 3)];

/// `name` and `point` are those of one of its cases.
pub fn in_family(family: &Family, (name, point): (&str, &Point), stages: &impl Stages) -> Vec<Error> {
    let keys = &family.keys;
    let mut warnings: Vec<Error> = values_of(family).flat_map(extra_arguments).collect();
    let of_axes = family.axis_variables();
    let code = ["vars", "inline"].iter().filter_map(|key| keys.get(key)).chain(of_axes.map(|var| &var.value));
    for (text, place) in code.flat_map(Node::texts) {
        warnings.extend(folded_comment(text, place));
        warnings.extend(directive_in_comment(text).map(|found| unread_directive(found, &place.narrowed(found))));
    }
    let slots = keys.get("slots").into_iter().flat_map(Node::texts);
    warnings.extend(slots.filter_map(|(text, place)| folded_comment(text, place)));
    if let Some(node) = keys.get("template")
        && let Some(template) = stages.template_at(family, name, point)
    {
        warnings.extend(
            template.sources().find_map(directive_in_comment).map(|found| unread_directive(found, &node.place)),
        );
    }
    warnings.extend(keys.get("checks").and_then(without_directive));
    warnings
}

fn directive_in_comment(assembly: &str) -> Option<&str> {
    assembly.lines().find_map(|line| first_directive(line.split_once(';')?.1))
}

fn unread_directive(directive: &str, place: &Place) -> Error {
    let warning = place.warning(format!("`{directive}` stands in a comment of the assembly, where it checks nothing"));
    warning.help("FileCheck lines belong under the key `checks`")
}

fn without_directive(checks: &Node) -> Option<Error> {
    let text = checks.text().ok()?;
    let is_comment = |line: &str| line.is_empty() || line.starts_with("COM:");
    let has_only_comments = text.lines().all(|line| is_comment(line.trim_start_matches([';', ' ', '\t'])));
    // An empty one clears a default.
    let is_idle = has_only_comments && !text.trim().is_empty() && slots::names(text).next().is_none();
    is_idle.then(|| checks.place.warning("`checks` holds only comments"))
}

/// A `;` comments out the rest of its line, which after YAML's folding holds the next lines too.
fn folded_comment(text: &str, place: &Place) -> Option<Error> {
    let written = place.text();
    let start = written.find(" ;")? + 1;
    let is_in_string = written[..start].rsplit('\n').next()?.matches('"').count() % 2 == 1;
    let (comment, rest) = written[start..].split_once('\n').filter(|_| !is_in_string)?;
    let next = rest.lines().next()?.split_whitespace().next()?;
    let warning = place.narrowed(comment).warning("YAML folds the next line into this comment, so its code is lost");
    text.contains(&format!("{} {next}", comment.trim_end())).then(|| warning.help("write the text as a `|` block"))
}

pub fn extra_arguments(node: &Node) -> Vec<Error> {
    if let Kind::Map(entries) = &node.kind {
        return entries.iter().flat_map(|entry| extra_arguments(&entry.value)).collect();
    }
    let Ok(expression) = Expression::parse(node, None) else { return Vec::new() };
    let warn = |(word, given): (&str, usize)| {
        let (_, taken) = ARITIES.iter().find(|(name, taken)| word.eq_ignore_ascii_case(name) && given > *taken)?;
        Some(node.place.narrowed(word).warning(format!("`{word}` takes {taken} arguments, and drops the others")))
    };
    expression.calls().into_iter().filter_map(warn).collect()
}
