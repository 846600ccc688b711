//! Finds the extras of a shared device that make a case fail, which passes without any.

use std::sync::{Mutex, PoisonError};

/// The sets that have been found in a run. One bug fails many cases, so they are tried first.
#[derive(Default)]
pub(super) struct Culprits(Mutex<Vec<Vec<String>>>);

impl Culprits {
    /// The extras that the failure needs, and the failure with just those. `None` if it does not repeat.
    /// `failure_with` runs the case with some extras.
    pub(super) fn find<F, E>(
        &self,
        extras: &[String],
        mut failure_with: impl FnMut(&[String]) -> Result<Option<F>, E>,
    ) -> Result<Option<(Vec<String>, F)>, E> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        for set in known {
            if let Some(failure) = failure_with(&set)? {
                return Ok(Some((set, failure)));
            }
        }
        if extras.is_empty() || failure_with(extras)?.is_none() {
            return Ok(None);
        }
        // `needed` and `rest` together make it fail, and `needed` alone does not.
        let (mut needed, mut rest) = (Vec::new(), extras);
        while !rest.is_empty() {
            let (mut passing, mut failing) = (0, rest.len());
            while failing - passing > 1 {
                let middle = passing.midpoint(failing);
                match failure_with(&[&rest[..middle], &needed].concat())? {
                    Some(_) => failing = middle,
                    None => passing = middle,
                }
            }
            needed.insert(0, rest[passing].clone());
            rest = &rest[..passing];
            if let Some(failure) = failure_with(&needed)? {
                self.0.lock().unwrap_or_else(PoisonError::into_inner).push(needed.clone());
                return Ok(Some((needed, failure)));
            }
            // A failure that comes and goes has no such set.
            if failure_with(&[rest, &needed].concat())?.is_none() {
                break;
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::convert::Infallible;

    /// What is found among the extras `0` to `39`, and in how many runs.
    fn found(culprits: &Culprits, mut fails: impl FnMut(&[String]) -> bool) -> (Option<String>, usize) {
        let (all, mut runs) = ((0..40).map(|number| number.to_string()).collect::<Vec<_>>(), 0);
        let Ok(found) = culprits.find(&all, |extras| {
            runs += 1;
            Ok::<_, Infallible>(fails(extras).then_some(()))
        });
        (found.map(|(set, ())| set.join(" ")), runs)
    }

    #[test]
    fn any_one_or_two_extras_are_found_and_then_tried_first() {
        for (first, last) in (0..40).flat_map(|last| (0..=last).map(move |first| (first, last))) {
            let fails = |extras: &[String]| [first, last].iter().all(|one| extras.contains(&one.to_string()));
            let named = if first == last { format!("{last}") } else { format!("{first} {last}") };
            let culprits = Culprits::default();
            let (set, runs) = found(&culprits, fails);
            assert_eq!(set.as_ref(), Some(&named));
            assert!(runs <= 16, "{runs} runs for {named}");
            assert_eq!(found(&culprits, fails), (set, 1));
        }
    }

    #[test]
    fn a_failure_that_does_not_go_on_repeating_blames_no_extra() {
        assert_eq!(found(&Culprits::default(), |_| false), (None, 1));
        let mut is_first = true;
        assert_eq!(found(&Culprits::default(), |_| std::mem::take(&mut is_first)).0, None);
    }
}
