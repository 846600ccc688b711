//! Random programs of statements.

use crate::planted::{case_of, device_with, rich_device};
use cts_gen_fuzz::Features;
use cts_gen_fuzz::generate::{Programs, SIZES};
use cts_gen_spirv::uses::Query;
use std::ops::RangeInclusive;

fn programs(sizes: RangeInclusive<usize>) -> Programs {
    Programs::new(Features::of(&rich_device()), 7, sizes)
}

fn queries(texts: &[&str]) -> Vec<Query> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

/// The inputs are literal, so undefined behaviour or a race is an error, and no row is left out.
#[test]
fn they_are_valid_and_defined_and_nearly_all_of_their_results_are_constrained() {
    for (device, count) in [(rich_device(), 300), (device_with(&[]), 60)] {
        let (programs, mut checked, mut open) = (Programs::new(Features::of(&device), 7, SIZES), 0, 0);
        for number in 0..count {
            let yaml = programs.get(number).program().to_yaml();
            let case = case_of(&yaml).unwrap_or_else(|error| panic!("{error}\n{yaml}"));
            checked += case.values_to_check();
            open += case.data.expected.iter().map(|expected| expected.unconstrained()).sum::<u64>();
        }
        assert!(checked > 50 * open, "{open} of {checked}");
    }
}

#[test]
fn they_hold_every_kind_of_thing_in_every_form() {
    let programs = programs(60..=200);
    let text: String = (0..500).map(|number| programs.get(number).program().to_yaml()).collect();
    let wanted = "OpSwitch OpLoopMerge OpUnreachable OpReturnValue OpFunctionCall OpPhi OpCopyMemory OpCopyLogical \
        RowMajor ptr_Function ptr_Private ptr_Workgroup ptr_Uniform_ ptr_PushConstant ptr_PhysicalStorageBuffer \
        VariablePointers OpControlBarrier OpAtomicCompareExchange OpGroupNonUniformShuffleUp OpGroupNonUniformBallot \
        ClusteredReduce MaximallyReconvergesKHR OpImageFetch OpImageGather OpImageWrite OpImageTexelPointer Fma Sqrt \
        OpSpecConstant vertex tess_control tess_eval geometry fragment";
    let missing: Vec<&str> =
        wanted.split(' ').chain(["stage: task", "stage: mesh"]).filter(|word| !text.contains(word)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn their_sizes_are_about_what_is_asked_for() {
    for size in [30, 100, 1000] {
        let programs = programs(size..=size);
        let mut sizes: Vec<usize> = (0..31).map(|number| programs.get(number).program().instructions()).collect();
        sizes.sort_unstable();
        assert!((size * 2 / 3..size * 3 / 2).contains(&sizes[15]), "{sizes:?}");
    }
}

#[test]
fn each_uses_what_it_is_steered_to_and_nothing_that_it_is_steered_from() {
    let wishes = [
        "OpShiftLeftLogical+u64",
        "FindSMsb",
        "Exp2+f16",
        "OpAtomicUMax+Workgroup",
        "GroupNonUniformQuad",
        "geometry+OpSwitch",
    ];
    for wanted in queries(&wishes) {
        let unwanted = queries(&["OpLoopMerge"]);
        let programs = programs(10..=100).using(std::slice::from_ref(&wanted), &unwanted).unwrap();
        for number in 0..6 {
            let case = case_of(&programs.get(number).program().to_yaml()).unwrap();
            let words = &case.plan.tested().unwrap().words;
            assert!(wanted.is_met_by(words).unwrap() && !unwanted[0].is_met_by(words).unwrap(), "{wanted}: {number}");
        }
    }
}

#[test]
fn every_width_but_32_can_be_left_out_at_once() {
    let unwanted = queries(&["u8", "i16", "u64", "f16", "f64"]);
    let programs = programs(100..=100).using(&[], &unwanted).unwrap();
    for program in (0..6).map(|number| programs.get(number).program()) {
        let case = case_of(&program.to_yaml()).unwrap();
        assert!(unwanted.iter().all(|query| !query.is_met_by(&case.plan.tested().unwrap().words).unwrap()));
        assert!(program.instructions() > 50, "{}", program.name);
    }
}

#[test]
fn what_no_program_can_use_is_refused() {
    let bare = Programs::new(Features::of(&device_with(&[])), 7, SIZES);
    assert_eq!(bare.using(&queries(&["u64"]), &[]).err().unwrap().0, queries(&["u64"]).pop());
    assert_eq!(programs(SIZES).using(&[], &queries(&["OpStore"])).err().unwrap().0, None);
}
