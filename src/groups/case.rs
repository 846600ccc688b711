//! A case as the grouping sees it before any module is built.

use crate::catalog::Catalog;
use crate::report::suite_of;
use cts_gen_generator::Source;
use cts_gen_model::outcome::Outcome;
use cts_gen_spirv::opcode::{Family, Opcode};
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

static OPCODES: LazyLock<HashSet<String>> =
    LazyLock::new(|| Opcode::all().filter(|opcode| is_subject(*opcode)).map(label_of).collect());

/// Whether it computes, where others only move values or steer.
pub(super) fn is_subject(opcode: Opcode) -> bool {
    opcode.family().is_some_and(|family| family != Family::Composite)
}

/// How a name spells it: `fmin` for `OpGroupNonUniformFMin`.
pub(super) fn label_of(opcode: Opcode) -> String {
    opcode.name().trim_start_matches("GroupNonUniform").to_lowercase()
}

pub(super) struct Case<'a> {
    pub(super) name: &'a str,
    /// A resumed run may have results whose cases are gone.
    pub(super) source: Option<&'a Source>,
    /// `None` if it was not run.
    pub(super) outcome: Option<&'a Outcome>,
    /// The place of its entry in a case file.
    pub(super) entry: String,
    /// Each axis with its label. The first mostly says what is tested, and the others how.
    pub(super) axes: Vec<(String, String)>,
}

/// A case for each source and for each outcome, sorted by name.
pub(super) fn all<'a>(catalog: &Catalog, sources: &'a [Source], outcomes: &'a [Outcome]) -> Vec<Case<'a>> {
    let mut by_name: HashMap<_, _> = outcomes.iter().map(|outcome| (&outcome.name, outcome)).collect();
    let of_source = |source: &'a Source| {
        let (entry, axes) = (catalog.location(source), catalog.axes(source));
        Case { name: &source.name, source: Some(source), outcome: by_name.remove(&source.name), entry, axes }
    };
    let mut cases: Vec<_> = sources.iter().map(of_source).collect();
    cases.chunk_by_mut(|one, other| one.entry == other.entry).for_each(put_instructions_first);
    for outcome in by_name.into_values() {
        let (name, entry) = (&outcome.name, outcome.name.clone());
        cases.push(Case { name, source: None, outcome: Some(outcome), entry, axes: Vec::new() });
    }
    cases.sort_by_key(|case| case.name);
    cases
}

/// Among the axes of one entry's cases, whichever lists nothing but instructions.
fn put_instructions_first(cases: &mut [Case]) {
    let lists_them =
        |axis: &&String| cases.iter().all(|case| case.label(axis).is_some_and(|label| OPCODES.contains(label)));
    let Some(first) = cases[0].axes.iter().map(|(axis, _)| axis).find(lists_them).cloned() else { return };
    cases.iter_mut().for_each(|case| case.axes.sort_by_key(|(axis, _)| *axis != first));
}

impl<'a> Case<'a> {
    pub(super) fn suite(&self) -> &'a str {
        suite_of(self.name)
    }

    /// Its entry, and its label on the first axis.
    pub(super) fn subject(&self) -> (&str, &str) {
        (&self.entry, self.axes.first().map_or("", |(_, label)| label))
    }

    pub(super) fn label(&self, axis: &str) -> Option<&str> {
        self.axes.iter().find(|(own, _)| own == axis).map(|(_, label)| label.as_str())
    }
}
