//! Branches, loops, switches and calls, with lanes that part.

use crate::program::{Program, U32};
use crate::values::{config, edgy, seeds};
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::Error;
use proptest::prelude::*;
use rspirv::dr::Operand;
use spirv::{FunctionControl, LoopControl, Op, SelectionControl, StorageClass};

/// More than one batch, and not a whole number of them.
const ROWS: usize = 2500;

/// Goes on in a new block with this label.
fn continue_in(program: &mut Program, label: u32) {
    program.builder.branch(label).unwrap();
    program.block(label);
}

proptest! {
    #![proptest_config(config(4))]

    // The phis swap, so they must be set at once. The merge block stands before the body.
    #[test]
    fn a_loop_gives_each_lane_its_own_greatest_common_divisor(seed in seeds()) {
        let inputs = [0, 1].map(|operand| edgy(U32, ROWS, seed[operand]));
        let mut program = Program::new(ROWS);
        let ([first, second], int) = (inputs.each_ref().map(|values| program.input(U32, values)), program.scalar(U32));
        let [entry, header, body, merge, end, a, b, rest] = program.ids();
        continue_in(&mut program, entry);
        continue_in(&mut program, header);
        program.builder.phi(int, Some(b), [(second, entry), (rest, body)]).unwrap();
        program.builder.phi(int, Some(a), [(first, entry), (b, body)]).unwrap();
        let done = program.is_below(b, 1);
        program.builder.loop_merge(merge, body, LoopControl::NONE, []).unwrap();
        program.builder.branch_conditional(done, merge, body, []).unwrap();
        program.block(merge);
        program.builder.branch(end).unwrap();
        program.block(body);
        program.builder.nop().unwrap();
        program.builder.u_mod(int, Some(rest), a, b).unwrap();
        program.builder.branch(header).unwrap();
        program.block(end);
        program.output(a, 1);
        let results = program.run();
        fn gcd(a: u64, b: u64) -> u64 {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        prop_assert_eq!(results.exact(0), (0..ROWS).map(|row| gcd(inputs[0][row], inputs[1][row])).collect::<Vec<_>>());
        prop_assert!(results.undefined.is_empty());
    }
}

#[test]
fn break_and_continue_leave_a_loop_from_within_selections() {
    let mut program = Program::new(40);
    let int = program.scalar(U32);
    let [total, zero] = [program.global(StorageClass::Private, int), program.constant(U32, 0)];
    program.store(total, zero);
    let [entry, header, body, next, merge, step, following] = program.ids();
    continue_in(&mut program, entry);
    continue_in(&mut program, header);
    program.builder.phi(int, Some(step), [(zero, entry), (following, next)]).unwrap();
    program.builder.loop_merge(merge, next, LoopControl::NONE, []).unwrap();
    continue_in(&mut program, body);
    let is_done = program.compute(Op::UGreaterThan, Scalar::Bool, &[step, program.row]);
    program.when(is_done, |program| program.builder.branch(merge).unwrap());
    let mixed = program.int(Op::IAdd, &[step, program.row]);
    let rest = program.with_number(Op::UMod, mixed, 3);
    let is_skipped = program.is_below(rest, 1);
    program.when(is_skipped, |program| program.builder.branch(next).unwrap());
    let before = program.int(Op::Load, &[total]);
    let after = program.int(Op::IAdd, &[before, step]);
    program.store(total, after);
    continue_in(&mut program, next);
    let one = program.constant(U32, 1);
    program.builder.i_add(int, Some(following), step, one).unwrap();
    program.builder.branch(header).unwrap();
    program.block(merge);
    let sum = program.int(Op::Load, &[total]);
    program.output(sum, 1);
    let expected: Vec<u64> = (0..40).map(|row| (0..=row).filter(|step| (step + row) % 3 != 0).sum()).collect();
    assert_eq!(program.run().exact(0), expected);
}

#[test]
fn a_switch_falls_through_and_reads_its_literals_at_the_selectors_width() {
    for (width, minus_one) in [(16, Operand::LiteralBit32(u32::MAX)), (64, Operand::LiteralBit64(u64::MAX))] {
        let (scalar, mut program) = (Scalar::Int { width, signed: true }, Program::new(3));
        let (selector, int) = (program.input(scalar, &[scalar.mask(), 5, 6]), program.scalar(U32));
        let five = if width == 64 { Operand::LiteralBit64(5) } else { Operand::LiteralBit32(5) };
        let [entry, first, second, merge] = program.ids();
        let numbers = [10, 20, 30].map(|number| program.constant(U32, number));
        continue_in(&mut program, entry);
        program.builder.selection_merge(merge, SelectionControl::NONE).unwrap();
        program.builder.switch(selector, merge, [(minus_one, first), (five, second)]).unwrap();
        program.block(first);
        continue_in(&mut program, second);
        let way = program.builder.phi(int, None, [(numbers[0], first), (numbers[1], entry)]).unwrap();
        continue_in(&mut program, merge);
        let result = program.builder.phi(int, None, [(way, second), (numbers[2], entry)]).unwrap();
        program.output(result, 1);
        assert_eq!(program.run().exact(0), [10, 20, 30]);
    }
}

#[test]
fn a_function_returns_early_and_writes_through_its_pointer() {
    let mut program = Program::new(ROWS);
    let int = program.scalar(U32);
    let pointer = program.builder.type_pointer(None, StorageClass::Function, int);
    let [function, seven] = [program.builder.id(), program.constant(U32, 7)];
    let variable = program.builder.variable(pointer, None, StorageClass::Function, Some(seven));
    let first = program.int(Op::FunctionCall, &[function, program.row, variable]);
    let second = program.int(Op::FunctionCall, &[function, first, variable]);
    let stored = program.int(Op::Load, &[variable]);
    [second, stored].into_iter().for_each(|id| program.output(id, 1));

    let signature = program.builder.type_function(int, [int, pointer]);
    program.builder.select_function(None).unwrap();
    program.builder.begin_function(int, Some(function), FunctionControl::NONE, signature).unwrap();
    let [value, target] = [int, pointer].map(|type_id| program.builder.function_parameter(type_id).unwrap());
    program.builder.begin_block(None).unwrap();
    let is_small = program.is_below(value, 100);
    program.when(is_small, |program| program.builder.ret_value(value).unwrap());
    program.store(target, value);
    let half = program.with_number(Op::UDiv, value, 2);
    program.builder.ret_value(half).unwrap();
    program.builder.end_function().unwrap();
    program.builder.select_function(Some(0)).unwrap();
    program.builder.select_block(Some(0)).unwrap();

    let call = |(value, stored): (u64, u64)| if value < 100 { (value, stored) } else { (value / 2, value) };
    let expected: (Vec<u64>, Vec<u64>) = (0..ROWS as u64).map(|row| call(call((row, 7)))).unzip();
    let results = program.run();
    assert_eq!((results.exact(0), results.exact(1)), expected);
}

#[test]
fn undefined_behaviour_counts_only_in_the_lanes_that_reach_it() {
    let mut program = Program::new(ROWS);
    let divisor = program.with_number(Op::UMod, program.row, 1100);
    let is_late = program.compute(Op::UGreaterThan, Scalar::Bool, &[program.row, divisor]);
    program.when(is_late, |program| {
        program.int(Op::UDiv, &[program.row, divisor]);
    });
    let results = program.run();
    assert_eq!(results.undefined_rows(), [1100, 2200]);
    assert!(results.undefined[&1100].to_string().ends_with("divides by zero"));
}

#[test]
fn reaching_unreachable_and_branching_on_poison_are_undefined() {
    let mut program = Program::new(34);
    let is_first = program.is_below(program.row, 1);
    program.when(is_first, |program| program.builder.unreachable().unwrap());
    let shifted = program.int(Op::ShiftLeftLogical, &[program.row, program.row]);
    let condition = program.is_below(shifted, 9);
    program.when(condition, |_| {});
    assert_eq!(program.run().undefined_rows(), [0, 32, 33]);
}

#[test]
fn an_endless_loop_meets_the_limit() {
    let mut program = Program::new(2048);
    let ([header, merge], length, int) = (program.ids(), program.constant(U32, 64), program.scalar(U32));
    let array = program.builder.type_array(int, length);
    continue_in(&mut program, header);
    program.op(Op::Undef, array, &[]);
    program.builder.loop_merge(merge, header, LoopControl::NONE, []).unwrap();
    program.builder.branch(header).unwrap();
    program.block(merge);
    assert!(matches!(program.try_run(), Err(Error::Limit(message)) if message.contains("loop")));
}

#[test]
fn too_many_invocations_meet_the_limit() {
    assert!(matches!(Program::new(1 << 25).try_run(), Err(Error::Limit(message)) if message.contains("invocations")));
}

#[test]
fn debug_instructions_change_nothing() {
    let mut program = Program::new(2);
    let (file, void) = (program.builder.string("file"), program.builder.type_void());
    let set = program.builder.ext_inst_import("NonSemantic.DebugPrintf");
    program.builder.line(file, 1, 1);
    program.builder.ext_inst(void, None, set, 1, [Operand::IdRef(file)]).unwrap();
    program.builder.no_line();
    program.output(program.row, 1);
    assert_eq!(program.run().exact(0), [0, 1]);
}

#[test]
fn what_is_not_known_is_refused_by_name() {
    let refusal = |build: fn(&mut Program)| {
        let mut program = Program::new(1);
        build(&mut program);
        program.try_run().unwrap_err()
    };
    let subgroup = refusal(|program| {
        let scope = program.constant(U32, spirv::Scope::Subgroup as u64);
        program.compute(Op::GroupNonUniformElect, Scalar::Bool, &[scope]);
    });
    assert_eq!(subgroup, Error::Unknown("OpGroupNonUniformElect".into()));
    let vendor = refusal(|program| {
        let (set, int) = (program.builder.ext_inst_import("SPV_AMD_shader_trinary_minmax"), program.scalar(U32));
        program.builder.ext_inst(int, None, set, 2, vec![Operand::IdRef(program.row); 3]).unwrap();
    });
    assert_eq!(vendor, Error::Unknown("instruction 2 of SPV_AMD_shader_trinary_minmax".into()));
}
