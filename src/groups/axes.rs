//! The axes along which some failures differ from the passing cases of their own subjects.

use super::case::Case;
use std::collections::{BTreeSet, HashSet};

const CONDITIONS: usize = 2;
/// An axis with more failing labels says little.
const MOST_LABELS: usize = 3;

/// An axis on which the failures have only some labels.
pub(super) struct Condition<'a> {
    pub(super) axis: &'a str,
    pub(super) failing: BTreeSet<&'a str>,
    pub(super) passing: BTreeSet<&'a str>,
}

pub(super) struct Contrast<'a> {
    failures: Vec<&'a Case<'a>>,
    pub(super) passes: Vec<&'a Case<'a>>,
}

impl<'a> Contrast<'a> {
    /// There is at least one failure. `passes` are all of the run's.
    pub(super) fn new(failures: Vec<&'a Case<'a>>, passes: &[&'a Case<'a>]) -> Self {
        let subjects: HashSet<_> = failures.iter().map(|case| case.subject()).collect();
        let passes = passes.iter().copied().filter(|case| subjects.contains(&case.subject())).collect();
        Self { failures, passes }
    }

    /// The axes that part the most passes from the failures.
    pub(super) fn conditions(&self) -> Vec<Condition<'a>> {
        let (mut found, mut passes) = (Vec::new(), self.passes.clone());
        while found.len() < CONDITIONS {
            let candidates = self.shared_axes().filter_map(|axis| self.condition(axis, &passes));
            let Some((_, best)) = candidates.max_by_key(|(parted, _)| *parted) else { break };
            passes.retain(|case| case.label(best.axis).is_none_or(|label| best.failing.contains(label)));
            found.push(best);
        }
        found
    }

    /// With how many of `passes` it parts from the failures.
    fn condition(&self, axis: &'a str, passes: &[&'a Case]) -> Option<(usize, Condition<'a>)> {
        let failing = labels(&self.failures, axis);
        let is_parted = |case: &&Case| case.label(axis).is_some_and(|label| !failing.contains(label));
        let parted: Vec<&Case> = passes.iter().copied().filter(is_parted).collect();
        // With hardly more failures than labels, it is chance which are missing.
        let is_sound = failing.len() == 1 || failing.len() <= MOST_LABELS.min(self.failures.len() / 3);
        let condition = Condition { axis, passing: labels(&parted, axis), failing };
        (is_sound && !parted.is_empty()).then_some((parted.len(), condition))
    }

    /// The axes on which no label is spared. The first is not among them, as it chose the passes.
    pub(super) fn whole_axes(&self) -> Vec<&'a str> {
        let is_first = |axis: &str| self.failures.iter().any(|case| case.axes[0].0 == axis);
        let is_whole = |axis: &str| {
            let failing = labels(&self.failures, axis);
            failing.len() > 1 && !self.passes.is_empty() && labels(&self.passes, axis).is_subset(&failing)
        };
        self.shared_axes().filter(|axis| !is_first(axis) && is_whole(axis)).collect()
    }

    fn shared_axes(&self) -> impl Iterator<Item = &'a str> {
        let axes = self.failures[0].axes.iter().map(|(axis, _)| axis.as_str());
        axes.filter(|axis| self.failures.iter().all(|case| case.label(axis).is_some()))
    }
}

fn labels<'a>(cases: &[&'a Case], axis: &str) -> BTreeSet<&'a str> {
    cases.iter().filter_map(|case| case.label(axis)).collect()
}
