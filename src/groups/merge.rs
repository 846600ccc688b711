//! Joins clusters of failures for as long as one rule describes several more cheaply than their own rules do.

use super::rules::{Rule, Rules, Traits, picking};
use super::traits::Trait;
use rayon::prelude::*;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

// The bits that joining a cluster is worth beforehand, by the nearest thing that it shares with the others.
const SAME_OPCODE: f64 = 5.0;
const SAME_ENTRY: f64 = 3.0;
/// A label that entries of one suite share, where no instruction is their subject.
const SAME_LABEL: f64 = 10.0;
const SAME_SUITE: f64 = -5.0;
/// For each part of the rule: among so many cases, some mixture of traits always fits by chance.
const FAR_APART: f64 = -5.0;
/// Crashes are rare, so that two of them side by side are more likely one bug than two wrong values are.
const STOPS_TOGETHER: f64 = 5.0;
const NO_SIGN_SHARED: f64 = -5.0;
/// Two causes in one group are worse than one cause in two, so a close call joins nothing.
const LEAST_GAIN: f64 = 2.0;
/// A rule that is mostly met by passing cases explains nothing.
const LEAST_PRECISION: f64 = 0.05;
/// Rules are sought for each cluster together with so many that follow it by name.
const PARTNERS: usize = 12;

#[derive(Clone)]
pub(super) struct Cluster<'a> {
    /// Places among the failures, ascending.
    pub(super) members: Vec<usize>,
    /// The traits that all of them have.
    pub(super) common: Traits,
    pub(super) rule: Rule,
    /// Each opcode, entry, suite and sign that any of them has.
    marks: [BTreeSet<&'a str>; 4],
}

/// One failure, as clusters need it.
pub(super) struct Member<'a> {
    pub(super) place: usize,
    pub(super) traits: Traits,
    pub(super) opcode: Option<&'a str>,
    pub(super) entry: &'a str,
    pub(super) suite: &'a str,
    pub(super) signs: &'a BTreeSet<String>,
}

impl<'a> Cluster<'a> {
    /// There is at least one member.
    pub(super) fn new(members: &[Member<'a>], rules: &Rules) -> Self {
        let common = shared(members.iter().map(|one| &one.traits));
        let marks = [
            members.iter().filter_map(|one| one.opcode).collect(),
            members.iter().map(|one| one.entry).collect(),
            members.iter().map(|one| one.suite).collect(),
            members.iter().flat_map(|one| one.signs).map(String::as_str).collect(),
        ];
        let rule = rules.best(&common, members.len());
        Self { members: members.iter().map(|one| one.place).collect(), common, rule, marks }
    }

    fn join(parts: &[Self], rule: Rule, rules: &Rules) -> Self {
        let mut members: Vec<_> = parts.iter().flat_map(|part| part.members.clone()).collect();
        members.sort_unstable();
        let common = shared(parts.iter().map(|part| &part.common));
        let own = rules.best(&common, members.len());
        let rule = if rules.cost(&own, members.len()) < rules.cost(&rule, members.len()) { own } else { rule };
        let marks = std::array::from_fn(|kind| parts.iter().flat_map(|part| &part.marks[kind]).copied().collect());
        Self { members, common, rule, marks }
    }

    fn fits(&self, rule: &Rule) -> bool {
        rule.traits.iter().all(|one| self.common.binary_search(one).is_ok())
    }
}

fn shared<'a>(mut all: impl Iterator<Item = &'a Traits>) -> Traits {
    let mut common = all.next().cloned().unwrap_or_default();
    all.for_each(|traits| common.retain(|one| traits.binary_search(one).is_ok()));
    common
}

pub(super) struct Merger<'a> {
    pub(super) rules: &'a Rules,
    /// Whether the clusters are of crashes, hangs or errors.
    pub(super) are_stops: bool,
}

impl Merger<'_> {
    /// The rule that saves the most goes first.
    pub(super) fn merge<'a>(&self, mut clusters: Vec<Cluster<'a>>) -> Vec<Cluster<'a>> {
        // With nothing to tell the failures from, every rule would seem perfect.
        if self.rules.rule(Vec::new()).passes == 0.0 {
            return clusters;
        }
        loop {
            clusters.sort_by_key(|cluster| cluster.members[0]);
            let (candidates, before) = (self.candidates(&clusters), clusters.len());
            let gain = |(place, rule)| Some((self.choose(&clusters, rule)?.0, place));
            let gains: Vec<_> = candidates.par_iter().enumerate().filter_map(gain).collect();
            let mut queue = BinaryHeap::from(gains);
            while let Some((_, place)) = queue.pop() {
                // Its gain is from before the joins since then.
                let Some((gain, chosen)) = self.choose(&clusters, &candidates[place]) else { continue };
                if queue.peek().is_some_and(|(next, _)| gain < *next) {
                    queue.push((gain, place));
                    continue;
                }
                let parts: Vec<_> = chosen.iter().rev().map(|place| clusters.swap_remove(*place)).collect();
                clusters.push(Cluster::join(&parts, candidates[place].clone(), self.rules));
            }
            if clusters.len() == before {
                return clusters;
            }
        }
    }

    fn candidates(&self, clusters: &[Cluster]) -> Vec<Rule> {
        let pairs = |(place, one): (usize, &Cluster)| {
            let partners = clusters[place..].iter().take(PARTNERS + 1);
            partners.map(|other| shared([&one.common, &other.common].into_iter())).collect::<Vec<_>>()
        };
        let commons: BTreeSet<Traits> = clusters.iter().enumerate().flat_map(pairs).collect();
        let mut all: BTreeSet<Traits> = commons.iter().flatten().map(|one| vec![*one]).collect();
        all.par_extend(
            commons.par_iter().flat_map_iter(|common| self.rules.candidates(common)).map(|rule| rule.traits),
        );
        // Of equal gains the last is taken, so the shortest come last.
        let mut all: Vec<_> = all.into_iter().filter(|traits| !traits.is_empty()).collect();
        all.sort_by_key(|traits| std::cmp::Reverse(traits.len()));
        all.into_iter().map(|traits| self.rules.rule(traits)).collect()
    }

    /// The places of the clusters that are better off under `rule`, ascending, and the millibits that this saves.
    fn choose(&self, clusters: &[Cluster], rule: &Rule) -> Option<(u64, Vec<usize>)> {
        let mut chosen: Vec<usize> = (0..clusters.len()).filter(|place| clusters[*place].fits(rule)).collect();
        while chosen.len() >= 2 {
            let parts: Vec<_> = chosen.iter().map(|place| &clusters[*place]).collect();
            let failures: usize = parts.iter().map(|part| part.members.len()).sum();
            if (failures as f64) < LEAST_PRECISION * (failures as f64 + rule.passes) {
                return None;
            }
            let priors = self.priors(&parts, rule);
            let worth = |(part, prior): (&&Cluster, &f64)| self.rules.cost(&part.rule, part.members.len()) + prior;
            let worths: Vec<f64> = parts.iter().zip(&priors).map(worth).collect();
            let share =
                |part: &Cluster| picking(failures, rule.passes) - picking(failures - part.members.len(), rule.passes);
            let mut losers: Vec<_> = (0..parts.len()).map(|at| (worths[at] - share(parts[at]), chosen[at])).collect();
            losers.retain(|(gain, _)| *gain <= 0.0);
            if losers.is_empty() || chosen.len() == 2 {
                // Of n parts, only n - 1 are joined to another.
                let first = priors.iter().copied().fold(f64::MIN, f64::max);
                let gain = worths.iter().sum::<f64>() - first - self.rules.cost(rule, failures);
                return (gain > LEAST_GAIN).then_some(((gain * 1000.0) as u64, chosen));
            }
            // Each that leaves changes what the others gain, so only the worst go at once.
            losers.sort_by(|one, other| one.0.total_cmp(&other.0));
            losers.truncate(losers.len().div_ceil(4));
            chosen.retain(|place| losers.iter().all(|(_, loser)| loser != place));
        }
        None
    }

    /// For each of `parts`, what joining the others is worth beforehand.
    fn priors(&self, parts: &[&Cluster], rule: &Rule) -> Vec<f64> {
        let mut holders: [HashMap<&str, usize>; 4] = Default::default();
        for (kind, holders) in holders.iter_mut().enumerate() {
            parts.iter().flat_map(|part| &part.marks[kind]).for_each(|mark| *holders.entry(mark).or_default() += 1);
        }
        let traits = || self.rules.traits_of(rule);
        let is_by_label = holders[0].is_empty() && traits().all(|one| matches!(one, Trait::Axis(..)));
        let prior = |part: &&Cluster| {
            let [opcode, entry, suite, sign] =
                [0, 1, 2, 3].map(|kind| part.marks[kind].iter().any(|mark| holders[kind][mark] > 1));
            let has_other_opcode = !part.marks[0].is_empty() && holders[0].len() > 1;
            let nearness = match (opcode, entry, suite) {
                (true, ..) => SAME_OPCODE,
                (_, true, _) if !has_other_opcode => SAME_ENTRY,
                (.., true) if is_by_label => SAME_LABEL,
                (.., true) => SAME_SUITE,
                _ => FAR_APART * (rule.traits.len() + traits().filter(|one| one.is_plumbing()).count()) as f64,
            };
            let stops = if self.are_stops && (entry || suite) { STOPS_TOGETHER } else { 0.0 };
            let signs = part.marks[3].len();
            let is_unlike = !sign && 0 < signs && signs < holders[3].len();
            nearness + stops + if is_unlike { NO_SIGN_SHARED } else { 0.0 }
        };
        parts.iter().map(prior).collect()
    }
}
