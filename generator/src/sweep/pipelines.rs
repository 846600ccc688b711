//! The case that runs for each chunk: the original, after pipelines that make its inputs on the device.

use super::chunk::Selection;
use super::chunking::{Chunking, Operand};
use crate::render::slots;
use cts_gen_input::Result;
use cts_gen_model::case::{Buffer, Case, Data, Plan, Step};
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor, Module, Pipeline};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Extent, Version};
use cts_gen_spirv::compile_fragment;

const INPUTS: &str = include_str!("inputs.spvasm");
/// What one of that shader's workgroups writes.
const BYTES_IN_GROUP: usize = 256;

pub fn case(original: &Plan, chunking: &Chunking) -> Result<Case> {
    let mut plan = original.clone();
    let mut contents: Vec<_> = plan.buffers.iter().map(|buffer| vec![0; buffer.layout.size(chunking.rows)]).collect();
    let parameters = plan.buffers.len();
    plan.buffers.push(Buffer::new("sweep", Layout::packed(Scalar::U32, 0)));
    plan.buffers[parameters].read_only = true;
    contents.push(Selection::new(0, chunking.rows).to_bytes());

    for operand in &chunking.operands {
        let binding = |binding, buffer| Binding {
            set: 0,
            binding,
            descriptor: Descriptor::StorageBuffer(BufferRange::whole(buffer)),
        };
        let groups = Extent::Fixed([(contents[operand.buffer].len() / BYTES_IN_GROUP) as u32, 1, 1]);
        plan.steps.insert(0, Step::Dispatch { pipeline: plan.pipelines.len(), groups });
        let mut pipeline = Pipeline::new(vec![plan.modules.len()]);
        pipeline.bindings = vec![binding(0, parameters), binding(1, operand.buffer)];
        plan.pipelines.push(pipeline);
        plan.modules.push(module(operand, plan.buffers[operand.buffer].layout.stride, chunking.components)?);
    }
    let mut data = Data::new(contents, Vec::new());
    data.rows = chunking.rows as u32;
    Ok(Case::new(plan, data))
}

fn module(operand: &Operand, stride: usize, components: usize) -> Result<Module> {
    let (bytes, shift, version) = (operand.scalar.bytes(), operand.shift as usize, Version(1, 3));
    let fillings = [("STRIDE", stride), ("BYTES", bytes), ("COMPONENTS", components), ("SHIFT", shift)];
    let text = slots::fill(INPUTS, &fillings.map(|(slot, number)| (slot.into(), number.to_string())));
    Ok(compile_fragment(&text, version)?.labelled(format!("inputs{}", operand.buffer)))
}
