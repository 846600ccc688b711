//! Resources and their layouts.

use crate::program::{F16, F32, Program, U32};
use cts_gen_model::Scalar;
use cts_gen_reference::{Error, Module, ResourceKind, Shader};
use rspirv::dr::Operand;
use spirv::{Decoration, Op, StorageClass};

fn shader(module: &Module) -> Shader<'_> {
    Shader::new(module, module.entry_points().remove(0), &[], false).unwrap()
}

#[test]
fn only_used_resources_are_listed_and_stores_mark_them() {
    let mut program = Program::new(1);
    let int = program.scalar(U32);
    program.buffer(int, vec![0]);
    let value = program.input(U32, &[1]);
    program.output(value, 1);
    program.builder.decorate(program.buffers[2].0, Decoration::Binding, [Operand::LiteralBit32(4)]);
    let [plain, old_style] = [1, 2].map(|members| program.builder.type_struct(vec![int; members]));
    program.builder.decorate(old_style, Decoration::BufferBlock, []);
    for (class, block) in
        [(StorageClass::Uniform, plain), (StorageClass::Uniform, old_style), (StorageClass::PushConstant, plain)]
    {
        let variable = program.global(class, block);
        program.op(Op::Load, block, &[variable]);
    }
    let module = program.module();
    let found: Vec<_> = shader(&module).resources().iter().map(|one| (one.kind, one.binding, one.written)).collect();
    use ResourceKind::{PushConstant, Storage, Uniform};
    assert_eq!(
        found,
        [(Storage, 0, false), (Storage, 4, true), (Uniform, 0, false), (Storage, 0, false), (PushConstant, 0, false)]
    );
}

#[test]
fn layouts_follow_offsets_strides_and_decoration_groups() {
    let mut program = Program::new(1);
    let (column, triple) = (program.vector(F32, 2), program.vector(F16, 3));
    let (matrix, array) = (program.builder.type_matrix(column, 2), program.builder.type_runtime_array(triple));
    let block = program.builder.type_struct([matrix, matrix, array]);
    let number = |number| [Operand::LiteralBit32(number)];
    program.builder.decorate(array, Decoration::ArrayStride, number(8));
    for (member, offset) in [(0, 0), (1, 32), (2, 64)] {
        program.builder.member_decorate(block, member, Decoration::Offset, number(offset));
    }
    program.builder.member_decorate(block, 1, Decoration::RowMajor, []);
    let group = program.builder.decoration_group();
    program.builder.decorate(group, Decoration::MatrixStride, number(16));
    program.builder.group_member_decorate(group, [(block, 0), (block, 1)]);
    let (variable, int) = (program.global(StorageClass::StorageBuffer, block), program.scalar(U32));
    program.builder.array_length(int, None, variable, 2).unwrap();
    let module = program.module();
    let shader = shader(&module);
    let layout = shader.layout(&shader.resources()[0]).unwrap();
    let offsets: Vec<usize> = layout.fields().take(12).map(|field| field.offset).collect();
    assert_eq!(offsets, [0, 4, 16, 20, 32, 48, 36, 52, 64, 66, 68, 72]);
}

#[test]
fn workgroup_memory_is_counted_as_std430() {
    let mut program = Program::new(1);
    let (flag, triple, two) = (program.scalar(Scalar::Bool), program.vector(F32, 3), program.constant(U32, 2));
    for type_id in [flag, program.builder.type_array(triple, two)] {
        let variable = program.global(StorageClass::Workgroup, type_id);
        program.op(Op::Load, type_id, &[variable]);
    }
    assert_eq!(shader(&program.module()).workgroup_bytes(), 16 + 2 * 16);
}

#[test]
fn a_sampler_has_no_layout() {
    let mut program = Program::new(1);
    let sampler = program.builder.type_sampler();
    let variable = program.global(StorageClass::UniformConstant, sampler);
    program.op(Op::Load, sampler, &[variable]);
    let module = program.module();
    let shader = shader(&module);
    assert!(matches!(shader.layout(&shader.resources()[0]), Err(Error::Unknown(_))));
}

#[test]
fn words_that_are_not_a_module_are_invalid() {
    for words in [&[][..], &[1, 2, 3, 4, 5], &[spirv::MAGIC_NUMBER, 0x1_0000, 0, 9, 0, 9 << 16 | Op::TypeInt as u32]] {
        assert!(matches!(Module::load(words), Err(Error::Invalid(_))));
    }
}
