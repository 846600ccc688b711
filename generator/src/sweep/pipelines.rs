//! The case that runs for each chunk: the original, after pipelines that make its inputs on the device.

use super::chunk::Selection;
use super::shape::{Operand, Shape};
use crate::compile::Compiled;
use crate::error::Result;
use crate::link::{self, Baked};
use crate::slots;
use cts_gen_model::{
    Binding, BindingKind, Buffer, Case, Data, Extent, Layout, Module, Pipeline, Plan, Scalar, Step, Version, View,
};

const INPUTS: &str = include_str!("inputs.spvasm");
/// What one of that shader's workgroups writes.
const BYTES_IN_GROUP: usize = 256;

pub fn case(original: &Plan, shape: &Shape) -> Result<Case> {
    let mut plan = original.clone();
    let mut contents: Vec<_> = plan.buffers.iter().map(|buffer| vec![0; buffer.layout.size(shape.rows)]).collect();
    let (parameters, layout) = (plan.buffers.len(), Layout::packed(Scalar::U32, 0));
    plan.buffers.push(Buffer { name: "sweep".into(), layout, read_only: true, row_input: false });
    contents.push(Selection::new(0, shape.rows).to_bytes());

    for operand in &shape.operands {
        let binding =
            |binding, buffer| Binding { set: 0, binding, kind: BindingKind::Storage, buffer, view: View::default() };
        let groups = Extent::Fixed([(contents[operand.buffer].len() / BYTES_IN_GROUP) as u32, 1, 1]);
        plan.steps.insert(0, Step::Dispatch { pipeline: plan.pipelines.len(), groups });
        plan.pipelines.push(Pipeline {
            modules: vec![plan.modules.len()],
            bindings: vec![binding(0, parameters), binding(1, operand.buffer)],
            ..Pipeline::default()
        });
        plan.modules.push(module(operand, plan.buffers[operand.buffer].layout.stride, shape.components)?);
    }
    Ok(Case { plan, data: Data { rows: shape.rows as u32, contents, ..Data::default() } })
}

fn module(operand: &Operand, stride: usize, components: usize) -> Result<Module> {
    let (bytes, shift, version) = (operand.scalar.bytes(), operand.shift as usize, Version(1, 3));
    let fillings = [("STRIDE", stride), ("BYTES", bytes), ("COMPONENTS", components), ("SHIFT", shift)];
    let text = slots::fill(INPUTS, &fillings.map(|(slot, number)| (slot.into(), number.to_string())));
    let compiled = Compiled::new(link::link(&text, version, &Baked::new())?, version)?;
    let module = compiled.to_model(&compiled.module.entry_points()[0], Vec::new());
    Ok(Module { label: Some(format!("inputs{}", operand.buffer)), ..module })
}
