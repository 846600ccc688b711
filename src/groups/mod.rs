//! Sorts a run's unexpected results into groups of one likely cause.
//!
//! Failures with one symptom and one subject begin as a cluster. Clusters then join where one short rule, of what their
//! cases and modules have in common, tells them all from the cases that pass.

mod axes;
mod case;
mod describe;
mod merge;
mod neighbours;
mod rules;
mod symptom;
mod traits;

use crate::catalog::Catalog;
use crate::report::suite_of;
use crate::wording::{count, one_line};
use axes::Contrast;
use case::Case;
use cts_gen_model::Status;
use cts_gen_model::outcome::Outcome;
use merge::{Cluster, Member, Merger};
use rayon::prelude::*;
use rules::Rules;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use symptom::Symptom;
use traits::Trait;

#[derive(Clone)]
pub struct Group {
    /// The `group` of its results. No other group of the run has it.
    pub title: String,
    /// Such as `in every type and stage`.
    pub breadth: Option<String>,
    /// What passes beside it.
    pub contrast: Option<String>,
    pub example: String,
    /// The unexpected results.
    pub cases: Vec<String>,
    /// The failures in the baseline that seem to have the same cause.
    pub known: Vec<String>,
}

impl Group {
    /// Its description, with `cases` for their number.
    pub fn line_with(&self, cases: &str) -> String {
        let breadth = self.breadth.as_ref().map_or(String::new(), |text| format!(", {text}"));
        let contrast = self.contrast.as_ref().map_or(String::new(), |text| format!("; {text}"));
        format!("{}: {cases}{breadth}{contrast}", self.title)
    }

    /// `outcomes` are sorted by name.
    pub fn example_among<'a>(&self, outcomes: &'a [Outcome]) -> Option<&'a Outcome> {
        outcomes.binary_search_by(|outcome| outcome.name.cmp(&self.example)).ok().map(|place| &outcomes[place])
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = if self.known.is_empty() { String::new() } else { format!(" beside {} known", self.known.len()) };
        f.write_str(&self.line_with(&(count(self.cases.len() as u64, "case") + &known)))
    }
}

/// A result that is unexpected, or a failure that is expected.
struct Failed<'a> {
    case: &'a Case<'a>,
    outcome: &'a Outcome,
    symptom: Symptom,
    signs: BTreeSet<String>,
    traits: BTreeSet<Trait>,
    /// The instruction that it is named after.
    opcode: Option<&'static str>,
}

/// The `group` of a result while the run goes on, and its neighbours are not known.
pub fn provisional_title(outcome: &Outcome) -> Option<String> {
    outcome.status.is_unexpected().then(|| one_line(&format!("{} ({})", suite_of(&outcome.name), Symptom::of(outcome))))
}

/// Sets the `group` of each unexpected result, and gives the groups with the largest first.
/// A run that `is_hurried` may be killed soon, so it builds no passing case and joins no clusters.
pub fn assign(catalog: &Catalog, outcomes: &mut [Outcome], is_hurried: bool) -> Vec<Group> {
    let has_any = outcomes.iter().any(|outcome| outcome.status.is_unexpected());
    let groups = if has_any { find(catalog, outcomes, is_hurried) } else { Vec::new() };
    let titles: HashMap<_, _> = groups.iter().flat_map(|one| one.cases.iter().map(|name| (name, &one.title))).collect();
    for outcome in outcomes {
        // A result that release 0.1 stored is kept as it is.
        let is_released = outcome.fingerprint.is_none() && outcome.group.is_none();
        outcome.group = titles.get(&outcome.name).filter(|_| !is_released).map(|title| (*title).clone());
    }
    groups
}

fn find(catalog: &Catalog, outcomes: &[Outcome], is_hurried: bool) -> Vec<Group> {
    let counts = |outcome: &&Outcome| outcome.status.is_unexpected() || outcome.status == Status::ExpectedFail;
    // One failure needs only the cases beside it that have run.
    let is_alone = outcomes.iter().filter(counts).count() == 1;
    let names: Vec<_> =
        outcomes.iter().filter(|_| is_alone && outcomes.len() == 1).map(|one| one.name.clone()).collect();
    let sources = catalog.sources_named(&names).0;
    let cases = case::all(catalog, &sources, outcomes);

    let with_outcomes = cases.par_iter().filter_map(|case| Some((case, case.outcome.filter(counts)?)));
    let failed: Vec<Failed> = with_outcomes.map(|(case, outcome)| Failed::new(catalog, case, outcome)).collect();
    let passes: Vec<_> =
        cases.iter().filter(|case| case.outcome.is_some_and(|one| one.status == Status::Pass)).collect();
    let strata = match is_alone || is_hurried {
        true => Vec::new(),
        false => neighbours::sample(catalog, &cases, &failed.iter().map(|one| one.case).collect::<Vec<_>>()),
    };
    let rules = Rules::new(failed.iter().map(|one| &one.traits), &strata);
    let describe = |cluster: Cluster| {
        let members: Vec<_> = cluster.members.iter().map(|place| &failed[*place]).collect();
        let rule: Vec<_> = rules.traits_of(&cluster.rule).collect();
        describe::group(&members, &rule, &passes)
    };
    let mut groups: Vec<_> =
        join_twins(clusters(&failed, &rules), &failed, &passes).into_iter().map(describe).collect();
    groups.retain(|group| !group.cases.is_empty());
    groups.sort_by(|one, other| other.cases.len().cmp(&one.cases.len()).then(one.example.cmp(&other.example)));
    let mut taken = HashSet::new();
    for group in groups.iter_mut().filter(|group| !taken.insert(group.title.clone())) {
        group.title += &format!(", as {}", one_line(&group.example));
    }
    groups
}

fn clusters<'a>(failed: &'a [Failed], rules: &Rules) -> Vec<Cluster<'a>> {
    let mut symptoms = BTreeMap::<&Symptom, BTreeMap<_, Vec<Member>>>::new();
    for (place, one) in failed.iter().enumerate() {
        let subject = match one.symptom {
            Symptom::Telling(_) => (("", ""), None),
            Symptom::BadCase => ((&*one.case.entry, ""), None),
            _ => (one.case.subject(), one.opcode),
        };
        let (entry, suite) = (&one.case.entry, one.case.suite());
        let member =
            Member { place, traits: rules.places(&one.traits), opcode: one.opcode, entry, suite, signs: &one.signs };
        symptoms.entry(&one.symptom).or_default().entry(subject).or_default().push(member);
    }
    let merge = |(symptom, subjects): (&Symptom, BTreeMap<_, Vec<Member<'a>>>)| {
        let clusters = subjects.par_iter().map(|(_, members)| Cluster::new(members, rules)).collect();
        Merger { rules, are_stops: matches!(symptom, Symptom::Stop(_)) }.merge(clusters)
    };
    symptoms.into_iter().flat_map(merge).collect()
}

/// Instructions of one entry that fail with just the same labels on two axes are likely to share their lowering.
fn join_twins<'a>(clusters: Vec<Cluster<'a>>, failed: &[Failed], passes: &[&Case]) -> Vec<Cluster<'a>> {
    let (mut joined, mut places) = (Vec::<Cluster>::new(), BTreeMap::<_, usize>::new());
    for cluster in clusters {
        let members: Vec<_> = cluster.members.iter().map(|place| &failed[*place]).collect();
        let first = members[0];
        let conditions = Contrast::new(members.iter().map(|one| one.case).collect(), passes).conditions();
        let labels: BTreeSet<_> = conditions.into_iter().map(|one| (one.axis, one.failing)).collect();
        let is_one_entry = members.iter().all(|one| one.opcode.is_some() && one.case.entry == first.case.entry);
        let key = (is_one_entry && members.len() > 1 && labels.len() > 1).then_some((
            &first.symptom,
            &first.case.entry,
            labels,
        ));
        match key.map(|key| *places.entry(key).or_insert(joined.len())).and_then(|place| joined.get_mut(place)) {
            Some(twin) => twin.members.extend(cluster.members),
            None => joined.push(cluster),
        }
    }
    joined.iter_mut().for_each(|cluster| cluster.members.sort_unstable());
    joined
}

impl<'a> Failed<'a> {
    fn new(catalog: &Catalog, case: &'a Case, outcome: &'a Outcome) -> Self {
        // A case with an error may be one whose template runs away.
        let source = case.source.filter(|_| !outcome.is_bad_input());
        let traits = source.map(|source| traits::of_case(catalog, source)).unwrap_or_default();
        let opcode = traits::named_opcode(case, &traits);
        Self { case, outcome, opcode, symptom: Symptom::of(outcome), signs: symptom::signs(outcome), traits }
    }
}
