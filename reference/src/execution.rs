//! What one evaluation is given, and what it finds.

use crate::machine::{Invocations, MAX_STEPS, Written};
use crate::survey::{Departure, Findings, Survey, Trace};
use crate::{Error, Evaluation, Undefined};
use cts_gen_model::Extent;
use cts_gen_model::case::{Case, Step};
use cts_gen_model::graphics::{Graphics, Vertices};
use cts_gen_model::image::{Image, Sampler, ViewKind};
use cts_gen_model::layout::Layout;
use cts_gen_model::observation::Seat;
use cts_gen_model::pipeline::Binding;
use cts_gen_model::subgroup::Member;
use cts_gen_model::texel::TexelFormat;
use spirv::Word;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Execution {
    pub invocations: Invocations,
    /// Runs only these invocations, which are whole workgroups. A buffer may then hold only their part of its array.
    pub only: Option<Range<usize>>,
    pub buffers: Vec<Buffer>,
    /// Those that share a place are the elements of an array, in order.
    pub samplers: Vec<(Bound, Sampler)>,
    /// With it the invocations are those of the first stage, and the others follow.
    pub graphics: Option<Graphics>,
    pub order: Order,
    pub seating: Seating,
    pub step_limit: u64,
    /// Runs as one plausible device would, and refuses nothing: a race goes one way, unwritten memory holds a pattern,
    /// and with no barrier the halves of a workgroup take turns. It shows what a fault would do, and must not judge.
    pub is_lenient: bool,
    /// A draw is evaluated for each way that Vulkan leaves to a device, and not for the usual one alone.
    pub takes_all_ways: bool,
    pub survey: Option<Arc<Survey>>,
    pub trace: Option<Arc<Trace>>,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    /// As a message calls it.
    pub name: String,
    /// Where `values` lie. A shader may see the same bytes as any other types.
    pub layout: Layout,
    pub values: Vec<u64>,
    /// In bytes, with the padding.
    pub size: usize,
    /// The bytes that its descriptor shows.
    pub range: usize,
    pub bound: Bound,
    /// Its device address, if the shader may be given that.
    pub address: Option<u64>,
    pub is_written: bool,
    pub picture: Option<Picture>,
}

/// How a descriptor or an attachment shows a buffer as texels. A texel buffer is a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub image: Image,
    pub kind: ViewKind,
}

impl Picture {
    pub fn line(format: TexelFormat, texels: u32) -> Self {
        Self { image: Image { dimensions: 1, ..Image::plane(format, [texels, 1]) }, kind: ViewKind::Line }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// Buffers that share one are the elements of an array, in order.
    Descriptor {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// To this variable alone.
    Variable(Word),
    /// Only its address leads to it.
    Nowhere,
}

/// The order in which invocations reach a cell with atomics.
#[derive(Clone, Debug, Default)]
pub enum Order {
    /// It must not show in any result.
    #[default]
    Any,
    /// Instruction by instruction, and within each by ascending invocation.
    Lockstep,
    /// What each invocation's atomics returned on a device, in the order in which it executed them.
    Recorded(Vec<Vec<u64>>),
}

/// Which invocations share a subgroup, and in which lanes.
#[derive(Clone, Debug, Default)]
pub enum Seating {
    /// It must not show in any result.
    #[default]
    Unknown,
    /// At the environment's size, with maximal reconvergence.
    InOrder,
    /// What a device recorded for each invocation. It has been found legal.
    Recorded(Vec<Member>),
}

#[derive(Clone, Debug, Default)]
pub struct Results {
    /// The final contents of each buffer that may be written.
    pub buffers: Vec<Option<Written>>,
    /// The invocations with undefined behaviour, numbered workgroup by workgroup.
    pub undefined: BTreeMap<u32, Undefined>,
    /// What else is known of the first of them, such as its source line. It follows that one's text.
    pub detail: String,
    pub steps: u64,
    /// The most values that the atomics of one invocation returned, unless the order is [`Order::Any`].
    pub longest_record: usize,
    /// The most ballots that a record of the subgroups takes of one invocation.
    pub most_ballots: u32,
    /// Of each invocation, unless the seating is [`Seating::Unknown`].
    pub seats: Vec<Seat>,
    /// Why no correct device gives what was recorded.
    pub unexplained: Option<String>,
    /// A lenient run has stored outside the memory that it may write.
    pub has_strayed: bool,
    /// Some access to a buffer was to bytes that are not just one of its values.
    pub has_left_layout: bool,
    /// Of a survey.
    pub findings: Findings,
    /// With a trace: the most entries that one invocation makes, and where the device has left the specification.
    pub longest_trace: usize,
    pub departure: Option<Departure>,
}

impl Execution {
    pub fn new(invocations: Invocations, buffers: Vec<Buffer>) -> Self {
        Self {
            invocations,
            only: None,
            buffers,
            samplers: Vec::new(),
            graphics: None,
            order: Order::Any,
            seating: Seating::Unknown,
            step_limit: MAX_STEPS,
            is_lenient: false,
            takes_all_ways: true,
            survey: None,
            trace: None,
        }
    }

    /// The same for some rows alone, where each has an invocation. `values` gives theirs in a buffer that goes by rows,
    /// from its number and the layout that begins with them. [`Results::has_left_layout`] if they are not enough.
    pub fn of_rows(&self, rows: Range<usize>, values: impl Fn(usize, &Layout) -> Option<Vec<u64>>) -> Self {
        let mut part = Self { only: Some(rows.clone()), ..self.clone() };
        for (index, buffer) in part.buffers.iter_mut().enumerate() {
            let layout = buffer.layout.from_element(rows.start);
            if let Some(values) = values(index, &layout) {
                (buffer.layout, buffer.values) = (layout, values);
            }
        }
        part
    }

    /// The first step of a case, on at most about `most` rows. The buffers are the plan's, but for a record of subgroups
    /// and a trace.
    pub fn of_case(case: &Case, most: u32) -> Result<Self, Error> {
        let (plan, all) = (&case.plan, case.data.rows);
        let (invocations, rows) = match plan.steps.first() {
            Some(Step::Dispatch { groups, .. } | Step::DrawMeshTasks { groups, .. })
                if let Extent::Rows { per_group } = groups =>
            {
                let rows = all.min(most.saturating_add(*per_group) / per_group * per_group);
                (Invocations::Workgroups(groups.groups(rows)), rows)
            }
            Some(Step::Dispatch { groups, .. } | Step::DrawMeshTasks { groups, .. }) => {
                (Invocations::Workgroups(groups.groups(all)), all)
            }
            Some(Step::DrawVertices { vertices, .. }) if *vertices == Vertices::first(vertices.count) => {
                (Invocations::Rows(vertices.count), all)
            }
            Some(Step::Draw { .. }) => (Invocations::Rows(all.min(most)), all.min(most)),
            _ => return Err(Error::Unknown("cases that run no shader".into())),
        };
        let (count, seating) = match &plan.subgroup_record {
            Some(record) => (record.buffer, Seating::InOrder),
            None => (plan.trace.unwrap_or(plan.buffers.len()), Seating::Unknown),
        };
        let buffers = (0..count).map(|index| buffer_of(case, index, rows)).collect::<Result<_, _>>()?;
        let order = if plan.record.is_some() { Order::Lockstep } else { Order::Any };
        let pipeline = &plan.pipelines[0];
        let sampler = |Binding { set, binding, descriptor }: &Binding| {
            Some((Bound::Descriptor { set: *set, binding: *binding }, *descriptor.sampler()?))
        };
        let samplers = pipeline.bindings.iter().filter_map(sampler).collect();
        let graphics = pipeline.graphics.clone();
        Ok(Self { order, seating, samplers, graphics, ..Self::new(invocations, buffers) })
    }
}

fn buffer_of(case: &Case, index: usize, rows: u32) -> Result<Buffer, Error> {
    let (own, bytes, pipeline) = (&case.plan.buffers[index], &case.data.contents[index], &case.plan.pipelines[0]);
    let mut bindings = pipeline.bindings.iter().filter(|binding| binding.descriptor.buffer() == Some(index));
    let binding = bindings.next();
    let seen = binding.and_then(|one| one.descriptor.range()).map_or(0..bytes.len(), |range| range.bytes(bytes.len()));
    if seen.start > 0 || bindings.next().is_some() {
        return Err(Error::Unknown("a buffer that is bound twice, or from an offset".into()));
    }
    let bound = match binding {
        Some(&Binding { set, binding, .. }) => Bound::Descriptor { set, binding },
        None if pipeline.push_constants == Some(index) => Bound::PushConstants,
        None => Bound::Nowhere,
    };
    let (layout, mut size) = (own.layout.clone(), bytes.len());
    let descriptor = binding.map(|binding| &binding.descriptor);
    let picture = match (&own.image, descriptor.and_then(|descriptor| TexelFormat::named(descriptor.texel_format()?))) {
        (Some(image), _) => {
            let view = descriptor.and_then(|descriptor| descriptor.image_view());
            Some(Picture { image: image.clone(), kind: view.map_or(ViewKind::Plane, |view| view.kind) })
        }
        (None, format) => format.map(|format| Picture::line(format, layout.length_in(size) as u32)),
    };
    if picture.is_none() && layout.length_in(size) == case.data.rows as usize && rows < case.data.rows {
        size = layout.size(rows as usize);
    }
    if layout.size(0) > size {
        return Err(Error::Unknown("a buffer that is smaller than its block".into()));
    }
    Ok(Buffer {
        name: format!("`{}`", own.name),
        values: layout.read(bytes, layout.value_count(layout.length_in(size))),
        layout,
        size,
        range: seen.end.min(size),
        bound,
        address: case.address(index),
        is_written: !own.read_only,
        picture,
    })
}

impl Results {
    /// Adds what another way of evaluating gives.
    pub(crate) fn join(&mut self, more: Self) {
        for (written, more) in self.buffers.iter_mut().flatten().zip(more.buffers.into_iter().flatten()) {
            written.values = written.values.iter().zip(more.values.iter()).map(|(a, b)| a.union(&b)).collect();
            written.stored.iter_mut().zip(more.stored).for_each(|(stored, too)| *stored |= too);
        }
        if more.undefined.keys().next().is_some_and(|first| self.undefined.keys().all(|known| first < known)) {
            self.detail = more.detail;
        }
        for (invocation, undefined) in more.undefined {
            self.undefined.entry(invocation).or_insert(undefined);
        }
        self.has_strayed |= more.has_strayed;
        self.has_left_layout |= more.has_left_layout;
        self.longest_trace = self.longest_trace.max(more.longest_trace);
        self.findings.work += more.findings.work;
    }

    /// `variables` has the variable of each buffer.
    pub(crate) fn by_variable(self, variables: Vec<Word>) -> Evaluation {
        let buffers = variables.into_iter().zip(self.buffers).filter_map(|(id, written)| Some((id, written?)));
        Evaluation { buffers: buffers.collect(), undefined: self.undefined, steps: self.steps }
    }
}
