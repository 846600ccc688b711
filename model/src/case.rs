//! A case: what to run ([`Plan`]), and on which values with which results ([`Data`]).
//! Modules, buffers, pipelines and expectations refer to each other by index.

#[doc(hidden)]
pub use crate::step::Step;

use crate::layout::Layout;
use crate::pipeline::{Descriptor, Module, Pipeline};
use crate::scalar::Scalar;
use crate::{Column, Requirement};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// What outputs, padding and guard bytes hold before a run.
pub const FILL_BYTE: u8 = 0xcd;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Case {
    pub plan: Plan,
    pub data: Data,
}

/// The cheap half of a case. It is enough to decide whether a device can run it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    pub name: String,
    /// The module under test comes first.
    pub modules: Vec<Module>,
    pub requirements: BTreeSet<Requirement>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Pipeline>,
    #[doc(hidden)]
    pub steps: Vec<Step>,
    /// Operands that stand in the module itself. Each output element holds a result for each.
    pub constants: Vec<Constants>,
    /// The line that each step comes from, if the case is a script.
    pub lines: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Data {
    /// What [`Extent::Rows`] stands for, padding included.
    pub rows: u32,
    /// Rows of named value sets that were left out because their behaviour is undefined.
    pub rows_left_out: u64,
    /// The first contents of each buffer.
    pub contents: Vec<Vec<u8>>,
    pub expected: Vec<Expected>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Buffer {
    pub name: String,
    pub layout: Layout,
    /// Nothing may write it, so the runner checks that it is unchanged at the end.
    pub read_only: bool,
    /// Element `n` is an input of row `n`, so a wrong value's report shows it.
    pub row_input: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Constants {
    pub name: String,
    pub scalar: Scalar,
    /// The components of each constant.
    pub values: Vec<Vec<u64>>,
}

/// What the first values of a buffer may be.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Expected {
    pub layout: Layout,
    pub values: Column,
    /// How many of the values no invocation writes. They catch stray writes, but test no result.
    pub untouched: u64,
    /// The exact values may come in any order.
    pub any_order: bool,
}

impl Plan {
    /// A plan that runs nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

impl Data {
    /// Data with no rows.
    pub fn new(contents: Vec<Vec<u8>>, expected: Vec<Expected>) -> Self {
        Self { contents, expected, ..Self::default() }
    }
}

impl Buffer {
    /// A buffer that may be written, and that does not go by rows.
    pub fn new(name: impl Into<String>, layout: Layout) -> Self {
        Self { name: name.into(), layout, read_only: false, row_input: false }
    }
}

impl Constants {
    pub fn new(name: impl Into<String>, scalar: Scalar, values: Vec<Vec<u64>>) -> Self {
        Self { name: name.into(), scalar, values }
    }
}

impl Expected {
    /// Values in order, each of which tests a result.
    pub fn new(layout: Layout, values: Column) -> Self {
        Self { layout, values, untouched: 0, any_order: false }
    }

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
    pub fn new(plan: Plan, data: Data) -> Self {
        Self { plan, data }
    }

    /// How many constrained values a run judges.
    pub fn values_to_check(&self) -> u64 {
        let values = |step: &Step| match *step {
            Step::Check { expected, .. } => self.data.expected[expected].constrained(),
            Step::Compare { buffer, .. } => {
                let size = self.data.contents[buffer].len();
                self.plan.buffers[buffer].layout.fields().take_while(|field| field.end() <= size).count() as u64
            }
            Step::Dispatch { .. } | Step::Draw { .. } | Step::Copy { .. } => 0,
        };
        self.plan.steps.iter().map(values).sum()
    }

    /// The plan's requirements, and the limits that the size of the data adds.
    pub fn requirements(&self) -> BTreeSet<Requirement> {
        let mut all = self.plan.requirements.clone();
        for binding in self.plan.pipelines.iter().flat_map(|pipeline| &pipeline.bindings) {
            let (limit, range) = match &binding.descriptor {
                Descriptor::StorageBuffer(range) => ("maxStorageBufferRange", range),
                Descriptor::UniformBuffer(range) => ("maxUniformBufferRange", range),
                Descriptor::StorageTexelBuffer(_) | Descriptor::UniformTexelBuffer(_) => continue,
            };
            let seen = range.bytes(self.data.contents[range.buffer].len()).len();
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
