//! A case's FileCheck lines, matched against a module's disassembly.
//!
//! The `litcheck-filecheck` crate is not used: at 0.5 it lets two CHECK-DAGs share one match, and refuses a variable
//! that another CHECK-DAG of the group defines. The tests hold this code to the verdicts of LLVM's own FileCheck.

mod directive;
mod matcher;
mod pattern;

use super::slots;
use crate::read::yaml::Node;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::pipeline::Module;
use cts_gen_spirv::tools;
use directive::Directive;
pub use directive::first_directive;

pub struct Checks {
    directives: Vec<Directive>,
    /// For each line with its slots filled: its text, and the line of the case file that it comes from.
    lines: Vec<(String, String)>,
    place: Place,
}

impl Checks {
    /// tera does not render the lines, because `{{ }}` is FileCheck's own. `None` if there is no directive.
    pub fn read(node: &Node, fillings: &[(String, String)]) -> Result<Option<Self>> {
        refuse_folding(node)?;
        let mut lines = Vec::new();
        for written in node.text()?.lines().map(str::trim) {
            lines.extend(slots::fill(written, fillings).lines().map(|line| (line.trim().into(), written.into())));
        }
        let mut checks = Self { directives: Vec::new(), lines, place: node.place.clone() };
        checks.directives = directive::parse(checks.lines.iter().map(|(line, _)| line.as_str()))
            .map_err(|(line, complaint)| checks.at_line(line, &complaint))?;
        Ok((!checks.directives.is_empty()).then_some(checks))
    }

    /// With its slots filled.
    pub fn text(&self) -> String {
        self.lines.iter().map(|(line, _)| format!("{line}\n")).collect()
    }

    pub fn verify(&self, module: &Module) -> Result<()> {
        let text = tools::disassemble(&module.words, &module.target_env).map_err(|no| self.place.error(no.message))?;
        let text = pattern::single_spaced(&text);
        matcher::verify(&self.directives, &text).map_err(|miss| {
            let place = Place::start_of("disassembly", &text).at(miss.range);
            self.at_line(miss.line, miss.complaint).note(miss.note, &place)
        })
    }

    fn at_line(&self, number: usize, complaint: &str) -> Error {
        let (line, written) = &self.lines[number];
        let repeats = self.lines[..number].iter().filter(|(earlier, source)| earlier == line && source == written);
        self.place.narrowed_to_nth(written, repeats.count()).error(format!("`{line}` {complaint}"))
    }
}

/// YAML joins the lines of any text but a `|` block. A directive that is joined to a comment is lost.
fn refuse_folding(node: &Node) -> Result<()> {
    let begins_with_directive = |line: &&str| line.trim_start_matches([';', ' ', '\t', '"', '\'']).starts_with("CHECK");
    let directives = |text: &str| text.lines().filter(begins_with_directive).count();
    if directives(node.place.text()) > directives(node.text()?) {
        let error = node.place.error("YAML folds these lines into one, and two directives cannot share a line");
        return Err(error.help("write `checks: |`, which keeps the lines apart"));
    }
    Ok(())
}
