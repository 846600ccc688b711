//! Built-ins that the evaluator does not model.

use crate::program::Program;
use cts_gen_reference::Error;
use spirv::{BuiltIn, Op};

fn refusal() -> Error {
    Error::Unknown("the built-in SubgroupId".into())
}

#[test]
fn one_that_decides_a_branch_or_a_divisor_or_every_result_is_refused_by_name() {
    let uses: [fn(&mut Program, u32); 3] = [
        |program, id| program.output(id, 1),
        |program, id| {
            let is_first = program.is_below(id, 1);
            program.when(is_first, |program| program.output(program.row, 1));
        },
        |program, id| {
            let quotient = program.int(Op::UDiv, &[program.row, id]);
            program.output(quotient, 1);
            program.output(program.row, 1);
        },
    ];
    for take in uses {
        let mut program = Program::new(4);
        let id = program.built_in(BuiltIn::SubgroupId, 1);
        take(&mut program, id);
        assert_eq!(program.try_run().unwrap_err(), refusal());
    }
}

#[test]
fn one_that_is_only_stored_beside_real_results_is_unconstrained() {
    let mut program = Program::new(2);
    let id = program.built_in(BuiltIn::SubgroupId, 1);
    program.output(id, 1);
    program.output(program.row, 1);
    let results = program.run();
    assert!(results.at(0).is_any());
    assert_eq!(results.exact(1), [0, 1]);
}

/// A case that states its own results runs when the evaluator refuses it, so a refusal must not hide this.
#[test]
fn it_does_not_hide_behaviour_that_is_surely_undefined() {
    let mut program = Program::new(2);
    let id = program.built_in(BuiltIn::SubgroupId, 1);
    program.int(Op::UDiv, &[program.row, program.row]);
    program.output(id, 1);
    assert_eq!(program.run().undefined[&0].cause, "divides by zero");
}
