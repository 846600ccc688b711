//! Random programs.

use crate::planted::{case_of, device_with, only_32_bits};
use cts_gen_fuzz::{Features, generate};
use cts_gen_spirv::opcode::{self, Domain};
use std::collections::HashSet;

const EVERYTHING: [&str; 9] = [
    "shaderInt8",
    "shaderInt16",
    "shaderInt64",
    "shaderFloat16",
    "shaderFloat64",
    "storageBuffer8BitAccess",
    "storageBuffer16BitAccess",
    "maintenance8",
    "maintenance9",
];

/// The inputs are literal, so a row with undefined behaviour is an error, and is not left out.
#[test]
fn programs_are_valid_and_defined_and_need_only_what_the_device_has() {
    for device in [device_with(&[]), device_with(&EVERYTHING[..7]), device_with(&EVERYTHING)] {
        for number in 0..150 {
            let program = generate(&Features::of(&device), 7, number);
            let case = case_of(&program.to_yaml()).unwrap_or_else(|error| panic!("{error}\n{}", program.to_yaml()));
            assert_eq!(device.gate(&case.requirements()).err(), None, "{}", program.name);
            let unconstrained: u64 = case.data.expected.iter().map(|expected| expected.unconstrained()).sum();
            assert!(case.values_to_check() > unconstrained, "{} leaves most values open", program.name);
        }
    }
}

#[test]
fn a_seed_and_a_number_decide_a_program() {
    let text = |seed, number| generate(&only_32_bits(), seed, number).listing();
    assert_eq!(text(1, 5), text(1, 5));
    assert!(text(1, 5) != text(1, 6) && text(1, 5) != text(2, 5));
}

#[test]
fn every_integer_opcode_that_needs_no_capability_is_drawn() {
    let features = Features::of(&device_with(&EVERYTHING));
    let lines = (0..1000).flat_map(|number| generate(&features, 1, number).listing());
    let words: HashSet<String> = lines
        .flat_map(|line| line.split(' ').map(|word| word.trim_start_matches("Op").to_owned()).collect::<Vec<_>>())
        .collect();
    let rows = opcode::rows().iter().filter(|row| row.family.domain() == Domain::Integer);
    let opcodes = rows.map(|row| row.opcode).filter(|opcode| !opcode.needs_capability());
    let missing: Vec<_> = opcodes.filter(|opcode| !words.contains(opcode.name())).collect();
    assert_eq!(missing, []);
}
