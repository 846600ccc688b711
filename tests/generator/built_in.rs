//! The built-in suite is valid, and agrees with the reference evaluator.

use crate::support::{BUILT_IN, LIBRARY, contents, shown};
use cts_gen_generator::suite::Suite;
use cts_gen_model::Requirement;
use rayon::prelude::*;

#[test]
fn literal_expectations_are_what_the_evaluator_allows() {
    let mut literal = 0;
    for file in LIBRARY.case_files().into_iter().filter(|file| file.text.contains("expect:")) {
        let suite = Suite::new(LIBRARY.clone(), vec![file.clone()]);
        let mut families = std::collections::HashSet::new();
        for source in suite.sources().0.iter().filter(|source| families.insert(suite.location(source))) {
            let planned = suite.plan(source).unwrap();
            let (stated, Ok(derived)) = (planned.case().unwrap(), planned.case_by_reference()) else {
                // The evaluator refuses OpKill, and results that depend on the order of invocations or on unrecorded subgroups.
                let refused = [".kill.", ".tickets.", ".memory_barrier.message.", ".with_helpers.", ".loop_as_case."];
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

/// Both add a converted specialization constant to each input. What they test is the module, as much as its results.
#[test]
fn the_two_first_cases_convert_a_specialization_constant_as_documented() {
    let cases = [
        ("sconvert", "i32", "OpSpecConstantOp %i16 SConvert %sc_0", "shaderInt16"),
        ("fconvert", "f32", "OpSpecConstantOp %f64 FConvert %sc_0", "shaderFloat64"),
    ];
    for (name, operand, conversion, feature) in cases {
        let (suite, sources) = &*BUILT_IN;
        let source = sources.iter().find(|source| source.name == format!("spirv.spec_constant.{name}")).unwrap();
        let planned = suite.plan(source).unwrap();
        let module = &planned.plan.modules[0];
        // The default of 0 tells of a driver that ignores specialization.
        let constant = format!("%sc_0 = OpSpecConstant %{operand} 0\n");
        assert!(module.assembly.contains(&constant) && module.assembly.contains(conversion), "{}", module.assembly);
        let specialized: Vec<_> =
            module.specialization.iter().map(|one| (one.id, one.scalar.to_f64(one.bits))).collect();
        assert_eq!(specialized, [(0, -11200.0)]);
        let needs: Vec<_> = planned.plan.requirements.iter().map(ToString::to_string).collect();
        assert_eq!(needs, ["Vulkan 1.1", feature]);
        // The first is what the case file states, and the second what the module computes.
        for case in [planned.case().unwrap(), planned.case_by_reference().unwrap()] {
            assert_eq!(contents(&case, "input"), [1, 2, 3]);
            let results = case.data.expected[0].values.iter().map(|value| value.exact().unwrap() as i32);
            assert_eq!(results.collect::<Vec<_>>(), [-11199, -11198, -11197]);
        }
    }
}

/// `Suite::plan` validates the module, and `Planned::case` refuses one that checks nothing.
#[test]
fn every_point_of_every_matrix_is_valid_and_checks_something() {
    let (suite, sources) = &*BUILT_IN;
    let complaint = |source| match suite.plan(source).and_then(|planned| planned.case()) {
        Err(error) => Some(shown(&error)),
        Ok(case) => {
            let can_never_run = case.plan.requirements.iter().any(|need| matches!(need, Requirement::Unsupported(_)));
            (case.values_to_check() == 0 && !can_never_run).then(|| format!("{} checks nothing", case.plan.name))
        }
    };
    let complaints: Vec<String> = sources.par_iter().filter_map(complaint).collect();
    assert!(complaints.is_empty(), "{} cases, such as {}", complaints.len(), complaints[0]);
}

/// Without one, `--resume` cannot tell whether the case has changed.
#[test]
fn every_case_has_a_fingerprint() {
    let (suite, sources) = &*BUILT_IN;
    for source in sources {
        assert!(suite.fingerprint(source).is_ok(), "{}", source.name);
    }
}
