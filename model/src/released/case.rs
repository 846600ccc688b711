use super::TooNew;
use super::values::{Layout, Scalar};
use crate::pipeline::{BufferRange, Descriptor, TexelView};
use crate::{Column, Extent, Likeness, Requirement, Subgroups, case, pipeline};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub plan: Plan,
    pub data: Data,
}

convert_fields!(Case, case::Case, same: [], one: [plan, data], each: []);

impl Case {
    fn successor(&self) -> case::Case {
        self.clone().into()
    }

    forward! {
        fn values_to_check(&self) -> u64;
        fn requirements(&self) -> BTreeSet<Requirement>;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    pub modules: Vec<Module>,
    pub requirements: BTreeSet<Requirement>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Pipeline>,
    pub steps: Vec<Step>,
    pub constants: Vec<Constants>,
    pub lines: Vec<usize>,
}

convert_fields!(Plan, case::Plan, same: [name, requirements, lines], one: [], each: [modules, buffers, pipelines, steps, constants], addressed, record, subgroup_record, trace, format_features; refusing observation);

fn observation(plan: &case::Plan) -> Result<(), TooNew> {
    match plan.record {
        Some(_) => Err(TooNew("a record of the order of atomics".into())),
        None if plan.subgroup_record.is_some() => Err(TooNew("a record of subgroups".into())),
        None if plan.addressed.is_empty() => Ok(()),
        None => Err(TooNew("device addresses".into())),
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Data {
    pub rows: u32,
    pub rows_left_out: u64,
    pub contents: Vec<Vec<u8>>,
    pub expected: Vec<Expected>,
}

convert_fields!(Data, case::Data, same: [rows, rows_left_out, contents], one: [], each: [expected], chunks, relocations, addresses, observer, seats);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Compute,
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
}

impl Stage {
    pub const ALL: [Self; 6] =
        [Self::Compute, Self::Vertex, Self::TessControl, Self::TessEval, Self::Geometry, Self::Fragment];

    pub fn name(self) -> &'static str {
        pipeline::Stage::from(self).name()
    }
}

impl From<Stage> for pipeline::Stage {
    fn from(old: Stage) -> Self {
        [Self::Compute, Self::Vertex, Self::TessControl, Self::TessEval, Self::Geometry, Self::Fragment][old as usize]
    }
}

impl TryFrom<pipeline::Stage> for Stage {
    type Error = TooNew;

    fn try_from(new: pipeline::Stage) -> Result<Self, TooNew> {
        let old = Self::ALL.into_iter().find(|old| new == (*old).into());
        old.ok_or_else(|| TooNew(format!("the {} stage", new.name())))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    pub label: Option<String>,
    pub stage: Stage,
    pub entry_point: String,
    pub words: Vec<u32>,
    pub assembly: String,
    pub target_env: String,
    pub validator_flags: Vec<String>,
    pub specialization: Vec<Specialization>,
}

convert_fields!(
    Module,
    pipeline::Module,
    same: [label, entry_point, words, assembly, target_env, validator_flags],
    one: [stage],
    each: [specialization]
);

impl Module {
    fn successor(&self) -> pipeline::Module {
        self.clone().into()
    }

    forward! {
        fn bytes(&self) -> Vec<u8>;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Specialization {
    pub id: u32,
    #[serde(rename = "type")]
    pub scalar: Scalar,
    pub bits: u64,
}

convert_fields!(Specialization, pipeline::Specialization, same: [id, bits], one: [scalar], each: []);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub layout: Layout,
    pub read_only: bool,
    pub row_input: bool,
}

convert_fields!(Buffer, case::Buffer, same: [name, read_only, row_input], one: [layout], each: [], image, levels_overlap; refusing image);

fn image(buffer: &case::Buffer) -> Result<(), TooNew> {
    buffer.image.as_ref().map_or(Ok(()), |_| Err(TooNew("an image".into())))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constants {
    pub name: String,
    #[serde(rename = "type")]
    pub scalar: Scalar,
    pub values: Vec<Vec<u64>>,
}

convert_fields!(Constants, case::Constants, same: [name, values], one: [scalar], each: []);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pipeline {
    pub modules: Vec<usize>,
    pub bindings: Vec<Binding>,
    pub push_constants: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subgroups: Subgroups,
}

convert_fields!(Pipeline, pipeline::Pipeline, same: [modules, push_constants, subgroups], one: [], each: [bindings], graphics; refusing graphics);

fn graphics(pipeline: &pipeline::Pipeline) -> Result<(), TooNew> {
    pipeline.graphics.as_ref().map_or(Ok(()), |_| Err(TooNew("vertex input or attachments".into())))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub kind: BindingKind,
    pub buffer: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub view: View,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BindingKind {
    Storage,
    Uniform,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub offset: usize,
    pub dynamic_offset: Option<u32>,
    pub range: Option<usize>,
    pub texel_format: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl View {
    fn of(&self, buffer: usize) -> BufferRange {
        BufferRange { buffer, offset: self.offset, dynamic_offset: self.dynamic_offset, size: self.range }
    }

    pub fn bytes(&self, size: usize) -> std::ops::Range<usize> {
        self.of(0).bytes(size)
    }
}

impl From<Binding> for pipeline::Binding {
    fn from(old: Binding) -> Self {
        let range = old.view.of(old.buffer);
        let descriptor = match (old.kind, old.view.texel_format) {
            (BindingKind::Storage, None) => Descriptor::StorageBuffer(range),
            (BindingKind::Uniform, None) => Descriptor::UniformBuffer(range),
            (BindingKind::Storage, Some(format)) => Descriptor::StorageTexelBuffer(TexelView { range, format }),
            (BindingKind::Uniform, Some(format)) => Descriptor::UniformTexelBuffer(TexelView { range, format }),
        };
        Self { set: old.set, binding: old.binding, descriptor }
    }
}

impl TryFrom<pipeline::Binding> for Binding {
    type Error = TooNew;

    fn try_from(new: pipeline::Binding) -> Result<Self, TooNew> {
        let (kind, range, texel_format) = match new.descriptor {
            Descriptor::StorageBuffer(range) => (BindingKind::Storage, range, None),
            Descriptor::UniformBuffer(range) => (BindingKind::Uniform, range, None),
            Descriptor::StorageTexelBuffer(view) => (BindingKind::Storage, view.range, Some(view.format)),
            Descriptor::UniformTexelBuffer(view) => (BindingKind::Uniform, view.range, Some(view.format)),
            _ => return Err(TooNew("an image or a sampler".into())),
        };
        let view = View { offset: range.offset, dynamic_offset: range.dynamic_offset, range: range.size, texel_format };
        Ok(Self { set: new.set, binding: new.binding, kind, buffer: range.buffer, view })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "step")]
pub enum Step {
    Dispatch { pipeline: usize, groups: Extent },
    Draw { pipeline: usize },
    Check { buffer: usize, expected: usize },
    Copy { from: usize, to: usize, offset: usize },
    Compare { buffer: usize, other: usize, likeness: Likeness },
}

impl Step {
    fn successor(&self) -> case::Step {
        self.clone().into()
    }

    forward! {
        fn judged(&self) -> Vec<usize>;
    }
}

impl From<Step> for case::Step {
    fn from(old: Step) -> Self {
        match old {
            Step::Dispatch { pipeline, groups } => Self::Dispatch { pipeline, groups },
            Step::Draw { pipeline } => Self::Draw { pipeline },
            Step::Check { buffer, expected } => Self::Check { buffer, expected },
            Step::Copy { from, to, offset } => Self::Copy { from, to, offset },
            Step::Compare { buffer, other, likeness } => Self::Compare { buffer, other, likeness },
        }
    }
}

impl TryFrom<case::Step> for Step {
    type Error = TooNew;

    fn try_from(new: case::Step) -> Result<Self, TooNew> {
        Ok(match new {
            case::Step::Dispatch { pipeline, groups } => Self::Dispatch { pipeline, groups },
            case::Step::Draw { pipeline } => Self::Draw { pipeline },
            case::Step::DrawVertices { .. } | case::Step::DrawMeshTasks { .. } => {
                return Err(TooNew("a draw of vertices or of mesh tasks".into()));
            }
            case::Step::Clear { .. } => return Err(TooNew("an image".into())),
            case::Step::Check { buffer, expected } => Self::Check { buffer, expected },
            case::Step::Copy { from, to, offset } => Self::Copy { from, to, offset },
            case::Step::Compare { buffer, other, likeness } => Self::Compare { buffer, other, likeness },
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    pub layout: Layout,
    pub values: Column,
    pub untouched: u64,
    pub any_order: bool,
}

convert_fields!(
    Expected,
    case::Expected,
    same: [values, untouched, any_order],
    one: [layout],
    each: [],
    unwritten,
    repeated
);

impl Expected {
    fn successor(&self) -> case::Expected {
        self.clone().into()
    }

    forward! {
        fn unconstrained(&self) -> u64;
        fn constrained(&self) -> u64;
        fn wrong(&self, actual: &[u64]) -> Vec<usize>;
    }
}
