//! A case: what to run ([`Plan`]), and on which values with which results ([`Data`]).
//! Modules, buffers, pipelines and expectations refer to each other by index.

#[doc(hidden)]
pub use crate::step::Step;

use crate::chunks::Chunks;
use crate::image::{FormatFeature, Image};
use crate::layout::Layout;
use crate::observation::{Observer, Record, Relocation, Seat};
use crate::pipeline::{Module, Pipeline};
use crate::scalar::Scalar;
use crate::subgroup::SubgroupRecord;
use crate::{Column, Requirement, needs};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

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
    /// The buffers whose device addresses the shader is given.
    #[doc(hidden)]
    pub addressed: Vec<usize>,
    #[doc(hidden)]
    pub record: Option<Record>,
    #[doc(hidden)]
    pub subgroup_record: Option<SubgroupRecord>,
    /// The buffer in which the module writes down its every step. The one after it says where.
    #[doc(hidden)]
    #[serde(default)]
    pub trace: Option<usize>,
    /// Each is needed of the format with which a buffer is seen as an image or a texel buffer.
    #[doc(hidden)]
    #[serde(default)]
    pub format_features: BTreeSet<(usize, FormatFeature)>,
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
    /// If there are any, they stand in for `expected`, which is empty.
    #[doc(hidden)]
    #[serde(skip)]
    pub chunks: Option<Arc<dyn Chunks>>,
    #[doc(hidden)]
    pub relocations: Vec<Relocation>,
    /// Of each buffer, once a device has placed them.
    #[doc(hidden)]
    pub addresses: Vec<u64>,
    /// A traced case has one. So has one with addresses or a record, if the evaluator gives its results.
    #[doc(hidden)]
    #[serde(skip)]
    pub observer: Option<Arc<dyn Observer>>,
    /// Of each row, once a run has shown its subgroups.
    #[doc(hidden)]
    #[serde(skip)]
    pub seats: Vec<Seat>,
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
    #[doc(hidden)]
    #[serde(default)]
    pub image: Option<Image>,
    /// Every level of its image begins at its first byte, as in Amber. It then has the size of level 0.
    #[doc(hidden)]
    #[serde(default)]
    pub levels_overlap: bool,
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
    /// How many of the constrained values are unwritten or repeated. They catch stray writes, but test no result.
    pub untouched: u64,
    /// The runs of values that no invocation writes.
    #[doc(hidden)]
    pub unwritten: Vec<Range<usize>>,
    /// How many of the last values belong to rows that are only repeated to fill a workgroup.
    #[doc(hidden)]
    pub repeated: usize,
    /// The exact values may come in any order.
    pub any_order: bool,
}

impl Plan {
    /// A plan that runs nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The module under test, without the code that records its subgroups.
    #[doc(hidden)]
    pub fn tested(&self) -> Option<&Module> {
        self.subgroup_record.as_ref().map(|record| &record.unrecorded).or(self.modules.first())
    }

    /// Takes the subgroup record out again. Only a stated expectation can then judge the case.
    #[doc(hidden)]
    pub fn forget_subgroups(&mut self) {
        if let Some(record) = self.subgroup_record.take() {
            self.modules[0] = record.unrecorded;
            self.buffers.pop();
            self.pipelines[0].bindings.pop();
        }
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
        Self { name: name.into(), layout, read_only: false, row_input: false, image: None, levels_overlap: false }
    }

    /// Its image, with only the levels that have bytes of their own.
    #[doc(hidden)]
    pub fn stored_image(&self) -> Option<Image> {
        let image = self.image.clone()?;
        Some(if self.levels_overlap { Image { levels: 1, ..image } } else { image })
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
        Self { layout, values, untouched: 0, unwritten: Vec::new(), repeated: 0, any_order: false }
    }

    /// Sets apart the values that are not `stored`, and those past the first `distinct`.
    #[doc(hidden)]
    pub fn count_only(&mut self, stored: &[bool], distinct: usize) {
        self.repeated = self.values.len().saturating_sub(distinct);
        self.unwritten.clear();
        for index in (0..stored.len().min(distinct)).filter(|&index| !stored[index]) {
            match self.unwritten.last_mut() {
                Some(run) if run.end == index => run.end += 1,
                _ => self.unwritten.push(index..index + 1),
            }
        }
        let idle = self.unwritten.iter().cloned().flatten().chain(self.repeated_values());
        self.untouched = idle.filter(|&index| !self.values.get(index).is_any()).count() as u64;
    }

    pub(crate) fn repeated_values(&self) -> Range<usize> {
        self.values.len().saturating_sub(self.repeated)..self.values.len()
    }

    pub(crate) fn is_unwritten(&self, index: usize) -> bool {
        let run = self.unwritten.partition_point(|run| run.end <= index);
        self.unwritten.get(run).is_some_and(|run| run.contains(&index))
    }

    fn unconstrained_among(&self, indices: Range<usize>) -> u64 {
        match &self.values {
            Column::Exact(_) => 0,
            Column::Loose(sets) => sets[indices].iter().filter(|set| set.is_any()).count() as u64,
        }
    }

    /// Repeated rows do not count.
    pub fn unconstrained(&self) -> u64 {
        self.unconstrained_among(0..self.repeated_values().start)
    }

    pub fn constrained(&self) -> u64 {
        self.values.len() as u64 - self.unconstrained_among(0..self.values.len()) - self.untouched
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
            _ => 0,
        };
        self.plan.steps.iter().map(values).sum()
    }

    /// The plan's requirements, and what the size of the data, the images and the fixed state add.
    pub fn requirements(&self) -> BTreeSet<Requirement> {
        needs::of(self)
    }
}
