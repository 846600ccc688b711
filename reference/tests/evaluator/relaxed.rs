//! `RelaxedPrecision`.

use crate::program::{F32, Program, U32};
use crate::values::{members, one_of, singles};
use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Opcode;
use spirv::{Decoration, FunctionControl, GlslStd450Op as Glsl, Op, StorageClass, Word};

const I32: Scalar = Scalar::signed(32);

fn relax(program: &mut Program, id: Word) {
    program.builder.decorate(id, Decoration::RelaxedPrecision, []);
}

fn relaxed(code: impl Into<Opcode>, result: Scalar, scalar: Scalar, operands: &[u64]) -> Program {
    let mut program = Program::new(1);
    let ids: Vec<Word> = operands.iter().map(|bits| program.input(scalar, &[*bits])).collect();
    let id = program.compute(code, result, &ids);
    relax(&mut program, id);
    program.output(id, 1);
    program
}

fn float(code: impl Into<Opcode>, operands: &[f32]) -> Allowed {
    members(relaxed(code, F32, F32, &singles(operands)).run().at(0))
}

fn integer(code: impl Into<Opcode>, scalar: Scalar, operands: &[i64]) -> Allowed {
    let operands: Vec<u64> = operands.iter().map(|value| *value as u64 & U32.mask()).collect();
    relaxed(code, scalar, scalar, &operands).run().at(0)
}

fn among(values: &[i64]) -> Allowed {
    Allowed::from_ranges(values.iter().map(|value| *value as u64 & U32.mask()).map(|bits| (bits, bits)))
}

fn between(low: f64, high: f64) -> Allowed {
    Allowed::floats_within(FloatFormat::F32, low, high).unwrap()
}

/// From the f16 below 0.1 to the one above it.
fn a_tenth() -> Allowed {
    between(1638.0 / 16384.0, 1639.0 / 16384.0)
}

#[test]
fn a_float_may_keep_only_the_bits_and_the_range_of_a_half() {
    assert_eq!(float(Op::CopyObject, &[0.1]), a_tenth());
    assert_eq!(float(Op::FAdd, &[1.0, 2.0]), one_of(&[3.0]));
    assert!(between(2048.0, 2050.0).is_subset_of(&float(Op::FAdd, &[2048.0, 1.0])));
    assert!(float(Op::FAdd, &[2048.0, 1.0]).is_subset_of(&between(2046.0, 2052.0)));
    assert!(one_of(&[0.0, -0.0, 1e-6]).is_subset_of(&float(Op::FMul, &[1e-3, 1e-3])));
    assert_eq!(float(Op::FMul, &[128.0, 128.0]), Allowed::Any);
    assert_eq!(float(Op::FSub, &[20000.0, 19999.0]), Allowed::Any);
    let sine = float(Glsl::Sin, &[0.0]);
    assert!(between(-0.0078, 0.0078).is_subset_of(&sine) && sine.is_subset_of(&between(-0.02, 0.02)));
}

#[test]
fn an_integer_that_fits_16_bits_is_exact() {
    assert_eq!(integer(Op::IAdd, I32, &[-300, 7]), among(&[-293]));
    assert_eq!(integer(Op::IMul, U32, &[255, 257]), among(&[65535]));
    assert_eq!(integer(Op::SDiv, I32, &[-300, 7]), among(&[-42]));
    assert_eq!(integer(Op::ShiftRightArithmetic, I32, &[-32, 4]), among(&[-2]));
    assert_eq!(integer(Glsl::FindSMsb, I32, &[-300]), among(&[8]));
}

#[test]
fn a_larger_integer_may_be_cut_to_any_width() {
    assert_eq!(integer(Op::IAdd, I32, &[32767, 1]), among(&[32768, -32768]));
    assert_eq!(integer(Op::IMul, U32, &[0x300, 0x101]), among(&[0x30300, 0x10300, 0x300]));
    assert_eq!(integer(Op::UDiv, U32, &[0x10010, 16]), among(&[0x1001, 1]));
    assert_eq!(integer(Op::BitCount, U32, &[0x8001_0003]), among(&[2, 3, 4]));
    assert_eq!(integer(Op::BitCount, I32, &[-1]), Allowed::between(16, 32));
    assert_eq!(integer(Glsl::FindUMsb, U32, &[0x0010_0004]), among(&[20, 2]));
    assert_eq!(relaxed(Op::UDiv, U32, U32, &[1, 0x10000]).run().undefined_rows(), [0]);
}

#[test]
fn what_depends_on_the_width_is_unconstrained() {
    assert_eq!(integer(Op::ShiftRightLogical, U32, &[5, 16]), Allowed::Any);
    assert_eq!(integer(Op::BitFieldUExtract, U32, &[5, 12, 5]), Allowed::Any);
    assert_eq!(integer(Op::BitFieldUExtract, U32, &[0xa000, 12, 4]), among(&[0xa]));
    assert_eq!(integer(Op::BitReverse, U32, &[1]), Allowed::Any);
}

#[test]
fn unpacking_reads_all_of_its_operand() {
    let mut program = Program::new(1);
    let (packed, four) = (program.input(U32, &[0x3300_0000]), program.vector(F32, 4));
    let id = program.op(Glsl::UnpackUnorm4x8, four, &[packed]);
    relax(&mut program, id);
    program.output(id, 4);
    let fifth = program.run().at(3);
    assert!(between(0.1997, 0.2003).is_subset_of(&fifth) && fifth.is_subset_of(&between(0.199, 0.201)));
}

#[test]
fn a_variable_narrows_what_passes_through_it() {
    let mut program = Program::new(1);
    let (tenth, single) = (program.input(F32, &singles(&[0.1])), program.scalar(F32));
    let variable = program.global(StorageClass::Private, single);
    relax(&mut program, variable);
    program.store(variable, tenth);
    let loaded = program.compute(Op::Load, F32, &[variable]);
    let zero = program.compute(Op::FSub, F32, &[loaded, tenth]);
    [loaded, zero, tenth].into_iter().for_each(|id| program.output(id, 1));
    let outputs = program.run().outputs;
    assert_eq!(members(outputs[0].get(0).into_owned()), a_tenth());
    assert!(
        outputs[1].get(0).is_subset_of(&between(-1e-4, 1e-4)) && between(-2e-5, 3e-5).is_subset_of(&outputs[1].get(0))
    );
    assert_eq!(*outputs[2].get(0), one_of(&[0.1]));
}

#[test]
fn a_member_narrows_only_itself() {
    let mut program = Program::new(1);
    let single = program.scalar(F32);
    let pair = program.builder.type_struct([single, single]);
    program.builder.member_decorate(pair, 1, Decoration::RelaxedPrecision, []);
    let buffer = program.buffer(pair, singles(&[0.1, 0.1]));
    let element = program.element(buffer, program.row);
    let whole = program.op(Op::Load, pair, &[element]);
    let pointer = program.builder.type_pointer(None, StorageClass::StorageBuffer, single);
    for member in 0..2 {
        let index = program.constant(U32, member.into());
        let place = program.op(Op::AccessChain, pointer, &[element, index]);
        let loaded = program.compute(Op::Load, F32, &[place]);
        let extracted = program.builder.composite_extract(single, None, whole, [member]).unwrap();
        [loaded, extracted].into_iter().for_each(|id| program.output(id, 1));
    }
    let outputs: Vec<Allowed> =
        program.run().outputs.iter().map(|column| members(column.get(0).into_owned())).collect();
    assert_eq!(outputs, [one_of(&[0.1]), one_of(&[0.1]), a_tenth(), a_tenth()]);
}

#[test]
fn a_parameter_or_a_function_narrows_what_it_passes() {
    for decorated in 0..3 {
        let mut program = Program::new(1);
        let (tenth, single) = (program.input(F32, &singles(&[0.1])), program.scalar(F32));
        let (signature, block) = (program.builder.type_function(single, [single]), program.builder.selected_block());
        program.builder.select_function(None).unwrap();
        let function = program.builder.begin_function(single, None, FunctionControl::NONE, signature).unwrap();
        let parameter = program.builder.function_parameter(single).unwrap();
        program.builder.begin_block(None).unwrap();
        program.builder.ret_value(parameter).unwrap();
        program.builder.end_function().unwrap();
        program.builder.select_function(Some(0)).unwrap();
        program.builder.select_block(block).unwrap();
        let returned = program.compute(Op::FunctionCall, F32, &[function, tenth]);
        relax(&mut program, [function, parameter, returned][decorated]);
        program.output(returned, 1);
        assert_eq!(members(program.run().at(0)), a_tenth(), "{decorated}");
    }
}
