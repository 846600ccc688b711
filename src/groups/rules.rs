//! Rules, which are traits that a case must all have, and what it costs to describe some failures by one.
//!
//! The cost is in bits: those that name the traits, and those that pick the failures out from the neighbours that fit
//! the rule too. So a good rule is short, and few passing cases fit it.

use super::neighbours::Stratum;
use super::traits::Trait;
use std::collections::{BTreeSet, HashMap};

/// The most traits in a rule.
const DEPTH: usize = 3;
/// Of the best traits to add to a rule, so many are tried, and so many are extended further.
const TRIED: usize = 6;
const EXTENDED: usize = 2;

/// Places in [`Rules::traits`], ascending.
pub(super) type Traits = Vec<usize>;

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub(super) traits: Traits,
    /// How many neighbours fit it.
    pub(super) passes: f64,
}

pub(super) struct Rules {
    /// Those of the failures, sorted.
    traits: Vec<Trait>,
    costs: Vec<f64>,
    is_plumbing: Vec<bool>,
    /// For each trait, a bit for each neighbour that has it.
    holders: Vec<Vec<u64>>,
    everyone: Vec<u64>,
    /// What each neighbour of a word stands for.
    weights: Vec<f64>,
}

impl Rules {
    pub(super) fn new<'a>(failures: impl Iterator<Item = &'a BTreeSet<Trait>>, strata: &[Stratum]) -> Self {
        let traits: Vec<Trait> = failures.flatten().collect::<BTreeSet<_>>().into_iter().cloned().collect();
        let places: HashMap<&Trait, usize> = traits.iter().zip(0..).collect();
        let words: Vec<_> =
            strata.iter().flat_map(|one| one.cases.chunks(64).map(|cases| (cases, one.weight))).collect();
        let mut holders = vec![vec![0; words.len()]; traits.len()];
        for (word, (cases, _)) in words.iter().enumerate() {
            for (bit, case) in cases.iter().enumerate() {
                case.iter().filter_map(|one| places.get(one)).for_each(|place| holders[*place][word] |= 1 << bit);
            }
        }
        Self {
            costs: traits.iter().map(Trait::cost).collect(),
            is_plumbing: traits.iter().map(Trait::is_plumbing).collect(),
            holders,
            everyone: words.iter().map(|(cases, _)| u64::MAX >> (64 - cases.len())).collect(),
            weights: words.iter().map(|(_, weight)| *weight).collect(),
            traits,
        }
    }

    pub(super) fn places(&self, traits: &BTreeSet<Trait>) -> Traits {
        traits.iter().filter_map(|one| self.traits.binary_search(one).ok()).collect()
    }

    pub(super) fn rule(&self, traits: Traits) -> Rule {
        Rule { passes: self.count(&self.fitting(&traits), &self.everyone), traits }
    }

    pub(super) fn cost(&self, rule: &Rule, failures: usize) -> f64 {
        rule.traits.iter().map(|place| self.costs[*place]).sum::<f64>() + picking(failures, rule.passes)
    }

    pub(super) fn traits_of(&self, rule: &Rule) -> impl Iterator<Item = &Trait> {
        rule.traits.iter().map(|place| &self.traits[*place])
    }

    /// The cheapest for so many failures, which share `common`.
    pub(super) fn best(&self, common: &[usize], failures: usize) -> Rule {
        let cheaper = |one: &Rule, other: &Rule| self.cost(one, failures).total_cmp(&self.cost(other, failures));
        self.candidates(common).into_iter().min_by(cheaper).expect("the empty rule is one")
    }

    /// Rules of some of `common` that few neighbours fit, by a beam search.
    pub(super) fn candidates(&self, common: &[usize]) -> Vec<Rule> {
        let mut found = vec![self.rule(Vec::new())];
        let mut beam = found.clone();
        for _ in 0..DEPTH {
            let mut longer: Vec<(f64, usize, &Rule)> = Vec::new();
            for rule in beam.iter().filter(|rule| rule.passes > 0.0) {
                let fitting = self.fitting(&rule.traits);
                let counted = common.iter().map(|place| (self.count(&fitting, &self.holders[*place]), *place, rule));
                longer.extend(counted.filter(|(passes, ..)| *passes < rule.passes));
            }
            longer.sort_by(|one, other| {
                one.0.total_cmp(&other.0).then(self.costs[one.1].total_cmp(&self.costs[other.1]))
            });
            // Plumbing often fits by chance, and must not crowd out the rest.
            let best = |number: usize| {
                let plain = longer.iter().filter(|(_, place, _)| !self.is_plumbing[*place]).take(number);
                let rules = plain.chain(longer.iter().take(number)).map(|(passes, place, rule)| {
                    let mut traits = [&rule.traits[..], &[*place]].concat();
                    traits.sort_unstable();
                    Rule { traits, passes: *passes }
                });
                rules.collect::<Vec<_>>()
            };
            found.extend(best(TRIED));
            beam = best(EXTENDED);
        }
        found
    }

    fn fitting(&self, traits: &[usize]) -> Vec<u64> {
        let word =
            |(word, bits): (usize, &u64)| traits.iter().fold(*bits, |bits, place| bits & self.holders[*place][word]);
        self.everyone.iter().enumerate().map(word).collect()
    }

    /// Those in both sets.
    fn count(&self, one: &[u64], other: &[u64]) -> f64 {
        let both = one.iter().zip(other).map(|(one, other)| f64::from((one & other).count_ones()));
        both.zip(&self.weights).map(|(number, weight)| number * weight).sum()
    }
}

/// The bits that tell so many failures from so many passes: the logarithm of a binomial coefficient.
pub(super) fn picking(failures: usize, passes: f64) -> f64 {
    // Gosper's form of Stirling's, which is close even at 0.
    let ln_factorial =
        |n: f64| n * n.max(f64::MIN_POSITIVE).ln() - n + ((2.0 * n + 1.0 / 3.0) * std::f64::consts::PI).ln() / 2.0;
    let failures = failures as f64;
    ((ln_factorial(failures + passes) - ln_factorial(failures) - ln_factorial(passes)) / std::f64::consts::LN_2)
        .max(0.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn picking_is_near_the_binomial_coefficient() {
        for (failures, passes, ways) in [(1, 0.0, 1.0), (1, 1023.0, 1024.0), (2, 2.0, 6.0), (5, 47.0, 2_598_960.0)] {
            assert!((super::picking(failures, passes) - f64::log2(ways)).abs() < 0.05, "{failures} {passes}");
        }
    }
}
