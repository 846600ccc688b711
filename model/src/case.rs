//! A case: what to run ([`Plan`]), and on which values with which results ([`Data`]).
//! Modules, buffers, pipelines and expectations refer to each other by index.

use crate::{Column, Layout, Likeness, Requirement, Scalar};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What outputs, padding and guard bytes hold before a run.
pub const FILL_BYTE: u8 = 0xcd;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub plan: Plan,
    pub data: Data,
}

/// The cheap half of a case. It is enough to decide whether a device can run it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    /// The module under test comes first.
    pub modules: Vec<Module>,
    pub requirements: BTreeSet<Requirement>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Pipeline>,
    pub steps: Vec<Step>,
    /// Operands that stand in the module itself. Each output element holds a result for each.
    pub constants: Vec<Constants>,
    /// The line that each step comes from, if the case is a script.
    pub lines: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Data {
    /// What [`Extent::Rows`] stands for, padding included.
    pub rows: u32,
    /// Rows of named value sets that were left out because their behaviour is undefined.
    pub rows_left_out: u64,
    /// The first contents of each buffer.
    pub contents: Vec<Vec<u8>>,
    pub expected: Vec<Expected>,
}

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
        ["compute", "vertex", "tess_control", "tess_eval", "geometry", "fragment"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// Tells a case's further modules apart. The module under test has none.
    pub label: Option<String>,
    pub stage: Stage,
    pub entry_point: String,
    pub words: Vec<u32>,
    pub assembly: String,
    /// What `spirv-val` needs in order to judge the module as the case's device would.
    pub target_env: String,
    pub validator_flags: Vec<String>,
    pub specialization: Vec<Specialization>,
}

impl Module {
    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Specialization {
    pub id: u32,
    #[serde(rename = "type")]
    pub scalar: Scalar,
    pub bits: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub layout: Layout,
    /// Nothing may write it, so the runner checks that it is unchanged at the end.
    pub read_only: bool,
    /// Element `n` is an input of row `n`, so a wrong value's report shows it.
    pub row_input: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constants {
    pub name: String,
    #[serde(rename = "type")]
    pub scalar: Scalar,
    /// The components of each constant.
    pub values: Vec<Vec<u64>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pipeline {
    pub modules: Vec<usize>,
    pub bindings: Vec<Binding>,
    /// The buffer whose bytes are pushed.
    pub push_constants: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subgroups: Subgroups,
}

/// What a compute pipeline asks of its subgroups. The default asks nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subgroups {
    pub size: Option<SubgroupSize>,
    pub may_vary: bool,
    pub are_full: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubgroupSize {
    Smallest,
    Largest,
    Exactly(u32),
}

/// Neighbours with the same set and number are the elements of an array of descriptors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub kind: BindingKind,
    pub buffer: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub view: View,
}

/// What a descriptor shows of its buffer. The default is all of its bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub offset: usize,
    /// Makes the descriptor dynamic, and is added to `offset`.
    pub dynamic_offset: Option<u32>,
    /// `None` reaches to the end of the buffer.
    pub range: Option<usize>,
    /// Makes it a texel buffer of this `VkFormat`, such as `R32_UINT`.
    pub texel_format: Option<String>,
}

impl View {
    /// The bytes that a shader sees of a buffer of `size` bytes.
    pub fn bytes(&self, size: usize) -> std::ops::Range<usize> {
        let start = self.offset + self.dynamic_offset.unwrap_or(0) as usize;
        start..self.range.map_or(size, |range| start + range)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BindingKind {
    Storage,
    Uniform,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "step")]
pub enum Step {
    Dispatch {
        pipeline: usize,
        groups: Extent,
    },
    /// Draws one point or one-vertex patch for each row.
    Draw {
        pipeline: usize,
    },
    Check {
        buffer: usize,
        expected: usize,
    },
    /// Copies all of one buffer into another, from that one's byte `offset` on.
    Copy {
        from: usize,
        to: usize,
        offset: usize,
    },
    /// Judges a buffer by another of the same size and layout.
    Compare {
        buffer: usize,
        other: usize,
        likeness: Likeness,
    },
}

impl Step {
    /// The buffers whose contents the step judges. A step that judges none may write any.
    pub fn judged(&self) -> Vec<usize> {
        match *self {
            Self::Check { buffer, .. } => vec![buffer],
            Self::Compare { buffer, other, .. } => vec![buffer, other],
            Self::Dispatch { .. } | Self::Draw { .. } | Self::Copy { .. } => Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Fixed([u32; 3]),
    /// As many workgroups along x as the rows fill.
    Rows {
        per_group: u32,
    },
}

impl Extent {
    pub fn groups(self, rows: u32) -> [u32; 3] {
        match self {
            Self::Fixed(groups) => groups,
            Self::Rows { per_group } => [rows.div_ceil(per_group), 1, 1],
        }
    }
}

/// What the first values of a buffer may be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    pub layout: Layout,
    pub values: Column,
    /// How many of the values no invocation writes. They catch stray writes, but test no result.
    pub untouched: u64,
    /// The exact values may come in any order.
    pub any_order: bool,
}

impl Expected {
    pub fn unconstrained(&self) -> u64 {
        match &self.values {
            Column::Exact(_) => 0,
            Column::Loose(sets) => sets.iter().filter(|set| set.is_any()).count() as u64,
        }
    }

    pub fn constrained(&self) -> u64 {
        self.values.len() as u64 - self.unconstrained() - self.untouched
    }
}

impl Case {
    /// How many constrained values a run judges.
    pub fn values_to_check(&self) -> u64 {
        let values = |step: &Step| match *step {
            Step::Check { expected, .. } => self.data.expected[expected].constrained(),
            Step::Compare { buffer, .. } => {
                let size = self.data.contents[buffer].len();
                self.plan.buffers[buffer].layout.fields().take_while(|field| field.end() <= size).count() as u64
            }
            _ => 0,
        };
        self.plan.steps.iter().map(values).sum()
    }

    /// The plan's requirements, and the limits that the size of the data adds.
    pub fn requirements(&self) -> BTreeSet<Requirement> {
        let mut all = self.plan.requirements.clone();
        for binding in self.plan.pipelines.iter().flat_map(|pipeline| &pipeline.bindings) {
            let seen = binding.view.bytes(self.data.contents[binding.buffer].len()).len();
            let limit = match binding.kind {
                _ if binding.view.texel_format.is_some() => continue,
                BindingKind::Storage => "maxStorageBufferRange",
                BindingKind::Uniform => "maxUniformBufferRange",
            };
            all.extend(Requirement::limit(limit, seen as u64));
        }
        for step in &self.plan.steps {
            if let Step::Dispatch { groups, .. } = step {
                for (axis, count) in groups.groups(self.data.rows).into_iter().enumerate() {
                    all.extend(Requirement::limit(&format!("maxComputeWorkGroupCount[{axis}]"), count.into()));
                }
            }
        }
        all
    }
}
