//! Specialization constants, their operations and the workgroup size.

use crate::program::{F32, F64, Program, U32};
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::{Error, Evaluator, Invocations};
use cts_gen_spirv::opcode::{self, Domain, Family, Opcode};
use rspirv::dr::{InsertPoint, Instruction, Operand};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, Word};

const I16: Scalar = Scalar::Int { width: 16, signed: true };
const U16: Scalar = Scalar::unsigned(16);
const EDGES: [u64; 9] = [0, 1, 3, 15, 16, 0x7fff, 0x8000, 0xfff9, 0xffff];

/// A constant whose default is 1.
fn specialized(program: &mut Program, scalar: Scalar, bits: Option<u64>) -> Word {
    let type_id = program.scalar(scalar);
    let id = match scalar.width() {
        1 => program.builder.spec_constant_true(type_id),
        64 => program.builder.spec_constant_bit64(type_id, 1),
        _ => program.builder.spec_constant_bit32(type_id, 1),
    };
    program.builder.decorate(id, Decoration::SpecId, [Operand::LiteralBit32(id)]);
    program.specialization.extend(bits.map(|bits| Specialization { id, scalar, bits }));
    id
}

fn operation(program: &mut Program, opcode: Op, type_id: Word, ids: &[Word], literals: &[u32]) -> Word {
    let mut operands = vec![Operand::LiteralSpecConstantOpInteger(opcode)];
    operands.extend(ids.iter().copied().map(Operand::IdRef).chain(literals.iter().copied().map(Operand::LiteralBit32)));
    let id = program.builder.id();
    let instruction = Instruction::new(Op::SpecConstantOp, Some(type_id), Some(id), operands);
    program.builder.insert_types_global_values(InsertPoint::End, instruction);
    id
}

fn with_evaluator<T>(mut program: Program, read: impl FnOnce(Evaluator) -> T) -> Result<T, Error> {
    let module = program.module();
    program.evaluator(&module).map(read)
}

#[test]
fn operations_nest_on_supplied_and_default_values() {
    let mut program = Program::new(1);
    let (int, pair) = (program.scalar(U32), program.vector(U32, 2));
    let short = specialized(&mut program, I16, Some(0xfffe));
    let [default, condition] =
        [(U32, None), (Scalar::Bool, Some(0))].map(|(scalar, bits)| specialized(&mut program, scalar, bits));
    let wide = operation(&mut program, Op::SConvert, int, &[short], &[]);
    let chosen = operation(&mut program, Op::Select, int, &[condition, default, wide], &[]);
    let vector = program.builder.spec_constant_composite(pair, [chosen, default]);
    let swapped = operation(&mut program, Op::VectorShuffle, pair, &[vector, vector], &[3, 0]);
    program.output(swapped, 2);
    assert_eq!(program.run().exact(0), [1, 0xffff_fffe]);
}

#[test]
fn a_narrowed_constant_is_a_plain_operand() {
    let mut program = Program::new(1);
    let (single, double) = (program.scalar(F32), specialized(&mut program, F64, Some(11200f64.to_bits())));
    let narrow = operation(&mut program, Op::FConvert, single, &[double], &[]);
    let whole = program.int(Op::ConvertFToU, &[narrow]);
    program.output(whole, 1);
    assert_eq!(program.run().exact(0), [11200]);
}

#[test]
fn undefined_behaviour_in_a_constant_is_reported() {
    for (divisor, is_undefined) in [(0, true), (2, false)] {
        let mut program = Program::new(1);
        let (int, divisor) = (program.scalar(U32), specialized(&mut program, U32, Some(divisor)));
        operation(&mut program, Op::UDiv, int, &[divisor, divisor], &[]);
        assert_eq!(with_evaluator(program, |evaluator| evaluator.undefined_constant().is_some()), Ok(is_undefined));
    }
}

#[test]
fn mistyped_operations_are_invalid() {
    let table: [(Op, Scalar, &[Scalar]); _] = [
        (Op::IAdd, U32, &[U32, I16]),
        (Op::UDiv, I16, &[I16, I16]),
        (Op::ShiftLeftLogical, U32, &[I16, U32]),
        (Op::SConvert, U32, &[U32]),
        (Op::UConvert, I16, &[U32]),
        (Op::FConvert, F64, &[U32]),
        (Op::QuantizeToF16, F64, &[F64]),
        (Op::LogicalNot, Scalar::Bool, &[U32]),
        (Op::IEqual, U32, &[U32, U32]),
        (Op::Select, U32, &[U32, U32, U32]),
        (Op::VectorShuffle, U32, &[U32, U32]),
        (Op::CompositeExtract, I16, &[U32]),
        (Op::CompositeInsert, U32, &[I16, U32]),
    ];
    for (opcode, result, operands) in table {
        let mut program = Program::new(1);
        let ids: Vec<Word> = operands.iter().map(|scalar| specialized(&mut program, *scalar, None)).collect();
        let result = program.scalar(result);
        operation(&mut program, opcode, result, &ids, &[]);
        assert!(
            matches!(program.try_run(), Err(Error::Invalid(message)) if message.contains("mistyped")),
            "{opcode:?}"
        );
    }
}

#[test]
fn an_array_length_is_specialized_and_must_be_positive() {
    for (length, bytes) in [(3, Some(6)), (0, None), (0xffff, None)] {
        let mut program = Program::new(1);
        let (short, length) = (program.scalar(I16), specialized(&mut program, I16, Some(length)));
        let array = program.builder.type_array(short, length);
        let variable = program.global(spirv::StorageClass::Workgroup, array);
        program.op(Op::Load, array, &[variable]);
        assert_eq!(with_evaluator(program, |evaluator| evaluator.shader().workgroup_bytes()).ok(), bytes);
    }
}

#[test]
fn the_workgroup_size_constant_overrides_the_modes() {
    let size = |width: u64, has_constant: bool| {
        let mut program = Program::new(1);
        let [x, y] = [width, 5].map(|side| specialized(&mut program, U32, Some(side)));
        program.builder.execution_mode_id(program.main, ExecutionMode::LocalSizeId, [x, y, y]);
        if has_constant {
            let triple = program.vector(U32, 3);
            let constant = program.builder.spec_constant_composite(triple, [y, x, x]);
            program.builder.decorate(constant, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::WorkgroupSize)]);
        }
        with_evaluator(program, |evaluator| evaluator.shader().local_size().ok()).unwrap()
    };
    assert_eq!([size(2, false), size(2, true), size(0, true)], [Some([2, 5, 5]), Some([5, 2, 2]), None]);
}

/// Reflection folds integers on its own, for array lengths and workgroup sizes.
#[test]
fn reflection_folds_every_integer_operation_as_the_evaluator_does() {
    let rows = opcode::rows().iter().filter(|row| row.in_spec_constant_op && row.family.domain() == Domain::Integer);
    let mut compared = 0;
    for (row, maintenance8) in rows.flat_map(|row| [(row, false), (row, true)]) {
        let Opcode::Core(opcode) = row.opcode else { panic!("{} cannot be specialized", row.opcode) };
        let (from, to, edges): (_, _, &[u64]) = match row.family {
            Family::Logical => (Scalar::Bool, Scalar::Bool, &[0, 1]),
            Family::Comparison => (U16, Scalar::Bool, &EDGES),
            Family::Conversion => (U16, U32, &EDGES),
            _ => (U16, U16, &EDGES),
        };
        for (a, b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (*a, *b))) {
            let mut program = Program::new(1);
            program.environment.maintenance8 = maintenance8;
            let ids = [a, b].map(|bits| specialized(&mut program, from, Some(bits)));
            let type_id = program.scalar(to);
            let result = operation(&mut program, opcode, type_id, &ids[..row.operands.len()], &[]);
            program.output(result, 1);
            let module = program.module();
            let evaluator = program.evaluator(&module).unwrap();
            let evaluation = evaluator.evaluate(Invocations::Workgroups([1; 3]), program.buffers).unwrap();
            let evaluated = evaluation.buffers.into_values().next().unwrap().values.exact(0);
            assert_eq!(evaluator.shader().number(result), evaluated, "{} {a:#x} {b:#x}", row.opcode);
            compared += usize::from(evaluated.is_some());
        }
    }
    assert!(compared > 3000, "only {compared} results were defined");
}
