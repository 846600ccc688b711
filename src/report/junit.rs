//! `junit.xml`, which CI servers show. A test fails in it exactly if its result is unexpected.
//! It is written as it is made, since a tree of all results would double the process's memory.

use super::text::{has_details, suite_of};
use super::{RunInfo, details};
use crate::wording::{one_line, printable};
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::{ElementWriter, Writer};
use std::collections::BTreeMap;
use std::io::{self, Write};

pub(super) fn write(out: &mut dyn Write, info: &RunInfo, outcomes: &[Outcome], caveats: &[String]) -> io::Result<()> {
    let mut suites = BTreeMap::<&str, Vec<&Outcome>>::new();
    outcomes.iter().for_each(|outcome| suites.entry(suite_of(&outcome.name)).or_default().push(outcome));
    let mut properties = vec![("cts-gen", &info.cts_gen), ("device", &info.device), ("driver", &info.driver)];
    properties.extend(caveats.iter().map(|caveat| ("warning", caveat)));
    // CI servers show the name, where few show properties.
    let name = caveats.iter().fold("cts-gen".to_owned(), |name, caveat| format!("{name}. {caveat}"));

    let mut xml = Writer::new_with_indent(out, b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    counted(xml.create_element("testsuites"), &name, outcomes.iter()).write_inner_content(|xml| {
        for (name, outcomes) in suites {
            counted(xml.create_element("testsuite"), name, outcomes.iter().copied()).write_inner_content(|xml| {
                xml.create_element("properties").write_inner_content(|xml| {
                    properties.iter().try_for_each(|(name, value)| write_property(xml, name, value))
                })?;
                outcomes.iter().try_for_each(|outcome| write_case(xml, outcome, info))
            })?;
        }
        Ok(())
    })?;
    xml.write_indent()
}

fn counted<'w, 'o, W>(
    element: ElementWriter<'w, W>,
    name: &str,
    outcomes: impl ExactSizeIterator<Item = &'o Outcome> + Clone,
) -> ElementWriter<'w, W> {
    let count = |tag| outcomes.clone().filter(|outcome| tag_of(outcome) == Some(tag)).count().to_string();
    element.with_attributes([
        ("name", &*one_line(name)),
        ("tests", &outcomes.len().to_string()),
        ("skipped", &count("skipped")),
        ("failures", &count("failure")),
        ("errors", &count("error")),
    ])
}

fn write_property(xml: &mut Writer<impl Write>, name: &str, value: &str) -> io::Result<()> {
    xml.create_element("property")
        .with_attributes([("name", name), ("value", &one_line(value))])
        .write_empty()
        .map(drop)
}

/// The element within its `testcase`, which a plain success lacks.
fn tag_of(outcome: &Outcome) -> Option<&'static str> {
    let is_error = matches!(outcome.observed(), Status::Crash | Status::Timeout);
    match outcome.status {
        Status::Skip | Status::ExpectedFail => Some("skipped"),
        Status::Flake | Status::KnownFlake => Some(if is_error { "flakyError" } else { "flakyFailure" }),
        status => status.is_unexpected().then_some(if is_error { "error" } else { "failure" }),
    }
}

fn write_case(xml: &mut Writer<impl Write>, outcome: &Outcome, info: &RunInfo) -> io::Result<()> {
    let (name, time) = (one_line(&outcome.name), format!("{:.3}", outcome.seconds.max(0.0)));
    let attributes = [("name", &*name), ("classname", suite_of(&name)), ("time", &time)];
    let case = xml.create_element("testcase").with_attributes(attributes);
    let Some(tag) = tag_of(outcome) else { return case.write_empty().map(drop) };
    let status = outcome.status.to_string();
    let message = match one_line(&outcome.reason) {
        reason if reason.is_empty() => status.clone(),
        reason => format!("{status}: {reason}"),
    };
    let write_result = |xml: &mut Writer<_>| {
        let result = xml.create_element(tag).with_attribute(("message", &*message));
        if tag == "skipped" {
            return result.write_empty().map(drop);
        }
        let text = if has_details(outcome) { printable(&details(outcome, &info.rerun)) } else { String::new() };
        let kind = outcome.status.is_unexpected().then_some(("type", &*status));
        result.with_attributes(kind).write_text_content(BytesText::new(&text)).map(drop)
    };
    case.write_inner_content(write_result).map(drop)
}
