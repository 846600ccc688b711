//! Variables, races, barriers and built-ins.

use crate::program::{Program, Results, U32};
use cts_gen_model::Allowed;
use cts_gen_reference::{Error, Invocations};
use spirv::{BuiltIn, ExecutionMode, ExecutionModel, MemorySemantics, Op, Scope, StorageClass, Word};

const WORKGROUP_ORDER: MemorySemantics = MemorySemantics::WORKGROUP_MEMORY.union(MemorySemantics::ACQUIRE_RELEASE);

/// A u32 array, and a function that points into it.
fn array(program: &mut Program, class: StorageClass, length: u64) -> impl Fn(&mut Program, Word) -> Word + use<> {
    let (int, length) = (program.scalar(U32), program.constant(U32, length));
    let (array, pointer) = (program.builder.type_array(int, length), program.builder.type_pointer(None, class, int));
    let variable = program.global(class, array);
    move |program, index| program.op(Op::AccessChain, pointer, &[variable, index])
}

pub fn barrier(program: &mut Program, memory: Scope, semantics: MemorySemantics) {
    let numbers = [Scope::Workgroup as u32, memory as u32, semantics.bits()];
    let [execution, memory, semantics] = numbers.map(|number| program.constant(U32, number.into()));
    program.builder.control_barrier(execution, memory, semantics).unwrap();
}

/// Each invocation in a workgroup of 6 passes its row to the one opposite.
fn reverse_within_groups(between: impl FnOnce(&mut Program)) -> Result<Results, Error> {
    let mut program = Program::new(3000);
    program.group_size = 6;
    let (shared, place) =
        (array(&mut program, StorageClass::Workgroup, 6), program.built_in(BuiltIn::LocalInvocationIndex, 1));
    let own = shared(&mut program, place);
    program.store(own, program.row);
    between(&mut program);
    let last = program.constant(U32, 5);
    let opposite = program.int(Op::ISub, &[last, place]);
    let other = shared(&mut program, opposite);
    let value = program.int(Op::Load, &[other]);
    program.output(value, 1);
    program.try_run()
}

#[test]
fn a_barrier_orders_workgroup_memory() {
    let results = reverse_within_groups(|program| barrier(program, Scope::Workgroup, WORKGROUP_ORDER)).unwrap();
    assert_eq!(results.exact(0), (0..3000).map(|row| row / 6 * 6 + 5 - row % 6).collect::<Vec<u64>>());
    assert!(results.undefined.is_empty());
}

#[test]
fn without_an_ordering_barrier_the_race_is_refused() {
    let attempts: [fn(&mut Program); _] = [
        |_| {},
        |program| barrier(program, Scope::Workgroup, MemorySemantics::empty()),
        |program| barrier(program, Scope::Subgroup, WORKGROUP_ORDER),
        |program| {
            program.builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::Vulkan);
            barrier(program, Scope::Workgroup, WORKGROUP_ORDER);
        },
    ];
    for attempt in attempts {
        assert!(matches!(reverse_within_groups(attempt), Err(Error::OrderDependent(_))));
    }
}

#[test]
fn a_barrier_that_part_of_a_workgroup_reaches_is_undefined() {
    let mut program = Program::new(12);
    program.group_size = 4;
    let condition = program.is_below(program.row, 6);
    program.when(condition, |program| barrier(program, Scope::Workgroup, WORKGROUP_ORDER));
    assert_eq!(program.run().undefined_rows(), [4, 5]);
}

#[test]
fn private_arrays_start_as_poison_and_belong_to_one_invocation() {
    let mut program = Program::new(5);
    let (private, one) = (array(&mut program, StorageClass::Private, 3), program.constant(U32, 1));
    let [own, second] = [program.row, one].map(|index| private(&mut program, index));
    program.store(own, program.row);
    let value = program.int(Op::Load, &[second]);
    program.output(value, 1);
    let results = program.run();
    assert_eq!([0, 1, 2].map(|row| results.at(row)), [Allowed::Any, Allowed::Exact(1), Allowed::Any]);
    assert_eq!(results.undefined_rows(), [3, 4]);
}

#[test]
fn a_runtime_array_has_the_length_of_its_buffer() {
    let mut program = Program::new(4);
    let (int, pair) = (program.scalar(U32), program.vector(U32, 2));
    let buffer = program.buffer(pair, vec![1, 2, 3, 4, 5, 6]);
    let length = program.builder.array_length(int, None, buffer, 0).unwrap();
    program.output(length, 1);
    let copies = program.buffer(pair, vec![0; 8]);
    let [from, to] = [buffer, copies].map(|buffer| program.element(buffer, program.row));
    program.builder.copy_memory(to, from, None, None, []).unwrap();
    let results = program.run();
    assert_eq!(results.exact(0), [3; 4]);
    assert!((0..6).all(|index| results.outputs[1].exact(index) == Some(index as u64 + 1)));
    assert_eq!(results.undefined_rows(), [3]);
}

#[test]
fn two_invocations_that_store_to_one_place_are_refused_even_across_batches() {
    let mut program = Program::new(4001);
    let (int, index) = (program.scalar(U32), program.with_number(Op::UMod, program.row, 4000));
    let buffer = program.buffer(int, vec![0; 4000]);
    let pointer = program.element(buffer, index);
    program.store(pointer, program.row);
    assert!(matches!(program.try_run(), Err(Error::OrderDependent(_))));
}

#[test]
fn only_compute_shaders_may_update_in_place() {
    use ExecutionModel::{Fragment, GLCompute, Geometry, TessellationControl, TessellationEvaluation, Vertex};
    for model in [GLCompute, Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment] {
        let doubling = |in_place: bool| {
            let mut program = Program::for_stage(model, 2);
            let int = program.scalar(U32);
            let buffers = [(); 2].map(|()| program.buffer(int, vec![3, 4]));
            let pointers = buffers.map(|buffer| program.element(buffer, program.row));
            let value = program.int(Op::Load, &[pointers[0]]);
            let doubled = program.int(Op::IAdd, &[value, value]);
            program.store(pointers[usize::from(!in_place)], doubled);
            program.try_run().map(|results| results.exact(0))
        };
        assert_eq!(doubling(false), Ok(vec![6, 8]));
        assert_eq!(doubling(true).ok(), (model == GLCompute).then(|| vec![6, 8]), "{model:?}");
    }
}

#[test]
fn the_invocation_id_is_known_where_a_patch_has_one_vertex() {
    let run = |vertices| {
        let mut program = Program::for_stage(ExecutionModel::TessellationControl, 1);
        program.builder.execution_mode(program.main, ExecutionMode::OutputVertices, [vertices]);
        let id = program.built_in(BuiltIn::InvocationId, 1);
        program.output(id, 1);
        program.try_run()
    };
    assert_eq!(run(1).unwrap().at(0), Allowed::Exact(0));
    assert!(run(3).is_err_and(|error| error.to_string().contains("the built-in InvocationId")));
}

#[test]
fn built_ins_count_along_all_three_axes() {
    let (size, groups) = ([2, 3, 4], [5, 2, 3]);
    let mut program = Program::new(720);
    program.builder.execution_mode(program.main, ExecutionMode::LocalSize, size);
    let (int, global) = (program.scalar(U32), program.built_in(BuiltIn::GlobalInvocationId, 3));
    for (axis, stride) in [(1, 10), (2, 60)] {
        let coordinate = program.builder.composite_extract(int, None, global, [axis]).unwrap();
        let offset = program.with_number(Op::IMul, coordinate, stride);
        program.row = program.int(Op::IAdd, &[program.row, offset]);
    }
    use BuiltIn::{LocalInvocationId, LocalInvocationIndex, NumWorkgroups, WorkgroupId};
    for (built_in, components) in
        [(LocalInvocationId, 3), (WorkgroupId, 3), (NumWorkgroups, 3), (LocalInvocationIndex, 1)]
    {
        let value = program.built_in(built_in, components);
        program.output(value, components);
    }
    let module = program.module();
    let evaluator = program.evaluator(&module).unwrap();
    let outputs: Vec<_> =
        evaluator.evaluate(Invocations::Workgroups(groups), program.buffers).unwrap().buffers.into_values().collect();
    for row in 0..720u32 {
        let global = [row % 10, row / 10 % 6, row / 60];
        let read = |output: usize, index: u32| outputs[output].values.exact(index as usize).unwrap() as u32;
        for axis in 0..3 {
            let expected = [global[axis] % size[axis], global[axis] / size[axis], groups[axis]];
            assert_eq!([0, 1, 2].map(|output| read(output, 3 * row + axis as u32)), expected);
        }
        assert_eq!(read(3, row), global[0] % 2 + global[1] % 3 * 2 + global[2] % 4 * 6);
    }
}

#[test]
fn untouched_values_are_told_from_stored_ones() {
    let mut program = Program::new(3);
    let condition = program.is_below(program.row, 2);
    program.when(condition, |program| program.output(program.row, 1));
    let module = program.module();
    let evaluator = program.evaluator(&module).unwrap();
    let mut evaluation = evaluator.evaluate(Invocations::Workgroups([3, 1, 1]), program.buffers).unwrap();
    assert_eq!(evaluation.buffers.pop_first().unwrap().1.stored, [true, true, false]);
}

#[test]
fn rows_that_were_written_in_order_can_be_read_back_and_race() {
    for (shift, expected) in [(0, Some((0..4096).collect())), (1, None)] {
        let mut program = Program::new(4096);
        let int = program.scalar(U32);
        let buffer = program.buffer(int, vec![9; 4097]);
        let index = program.with_number(Op::IAdd, program.row, shift);
        let [own, read] = [program.row, index].map(|index| program.element(buffer, index));
        program.store(own, program.row);
        let value = program.int(Op::Load, &[read]);
        program.output(value, 1);
        assert_eq!(program.try_run().ok().map(|results| results.exact(1)), expected);
    }
}

#[test]
fn a_built_in_can_be_indexed() {
    let mut program = Program::new(4);
    let (int, triple) = (program.scalar(U32), program.vector(U32, 3));
    let variable = program.global(StorageClass::Input, triple);
    program.builder.decorate(
        variable,
        spirv::Decoration::BuiltIn,
        [rspirv::dr::Operand::BuiltIn(BuiltIn::WorkgroupId)],
    );
    let pointer_type = program.builder.type_pointer(None, StorageClass::Input, int);
    let indices = [program.constant(U32, 0), program.with_number(Op::UMod, program.row, 2)];
    let is_early = program.is_below(program.row, 3);
    program.when(is_early, |program| {
        for index in indices {
            let pointer = program.op(Op::AccessChain, pointer_type, &[variable, index]);
            let value = program.int(Op::Load, &[pointer]);
            program.output(value, 1);
        }
    });
    let results = program.run();
    assert_eq!([results.exact(0), results.exact(1)], [[0, 1, 2, 0], [0, 0, 2, 0]]);
}

#[test]
fn a_missing_or_short_buffer_is_an_error() {
    for supplied in [None, Some(vec![])] {
        let mut program = Program::new(1);
        let int = program.scalar(U32);
        let block = program.builder.type_struct([int]);
        let variable = program.global(StorageClass::PushConstant, block);
        program.op(Op::Load, block, &[variable]);
        program.buffers.extend(supplied.map(|values| (variable, values)));
        assert!(program.try_run().unwrap_err().to_string().contains(&format!("%{variable}")));
    }
}
