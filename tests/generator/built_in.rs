//! The built-in suite is valid, and agrees with the reference evaluator.

use crate::support::{BUILT_IN, LIBRARY, built_in, seeded, shown};
use cts_gen_generator::Suite;
use cts_gen_model::Expected;
use proptest::prelude::*;

#[test]
fn literal_expectations_are_what_the_evaluator_allows() {
    let mut literal = 0;
    for file in LIBRARY.case_files().into_iter().filter(|file| file.text.contains("expect:")) {
        let suite = Suite::new(LIBRARY.clone(), vec![file.clone()]);
        let mut families = std::collections::HashSet::new();
        for source in suite.sources().0.iter().filter(|source| families.insert(suite.location(source))) {
            let planned = suite.plan(source).unwrap();
            let (stated, Ok(derived)) = (planned.case().unwrap(), planned.case_by_reference()) else {
                // The evaluator refuses OpKill, and results that depend on the order of invocations.
                let refused = [".kill.", ".tickets.", ".memory_barrier.message."];
                assert!(refused.iter().any(|part| source.name.contains(part)), "{}", source.name);
                continue;
            };
            for (stated, derived) in stated.data.expected.iter().zip(&derived.data.expected) {
                let same = stated
                    .values
                    .iter()
                    .zip(derived.values.iter())
                    .all(|(one, other)| one.is_any() || other.is_subset_of(&one));
                assert!(same, "{} expects what the evaluator does not", source.name);
                literal += 1;
            }
        }
    }
    assert!(literal > 20, "only {literal} were compared");
}

#[test]
fn the_two_first_cases_have_the_results_that_are_documented() {
    for name in ["spirv.spec_constant.sconvert", "spirv.spec_constant.fconvert"] {
        let Expected { values, .. } = &built_in(name).data.expected[0];
        assert_eq!(
            values.iter().map(|value| value.exact().unwrap() as i32).collect::<Vec<_>>(),
            [-11199, -11198, -11197]
        );
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    /// `Suite::plan` validates the module, and `Planned::case` refuses one that checks nothing.
    #[test]
    fn every_point_of_every_matrix_is_valid(point: prop::sample::Index) {
        let (suite, sources) = &*BUILT_IN;
        let case = suite.plan(point.get(sources)).and_then(|planned| planned.case());
        prop_assert!(case.is_ok(), "{}", shown(&case.unwrap_err()));
    }
}
