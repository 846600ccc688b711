//! What a stage of a draw is given and gives on, and the instructions that decide which invocations' outputs count.

use super::Machine;
use crate::Error;
use crate::error::UNSURE_OPERAND;
use crate::value::{Leaf, Value};
use cts_gen_model::{Allowed, Column, Version};
use rspirv::dr::Operand;
use spirv::{BuiltIn, Decoration, Op, StorageClass, Word};
use std::collections::HashMap;

/// The scalars of each Output variable, and of a task's payload.
pub(crate) type Variables = HashMap<Word, Vec<Allowed>>;

#[derive(Default)]
pub(crate) struct Feed {
    /// By variable, a leaf with a value for each invocation. Other Input variables are as in a dispatch.
    pub inputs: HashMap<Word, Value>,
    /// By workgroup of a mesh shader.
    pub payloads: Vec<Vec<Allowed>>,
    /// By invocation of a fragment shader. Each four are a quad.
    pub fragments: Vec<Fragment>,
}

#[derive(Clone, Copy)]
pub(crate) struct Fragment {
    pub primitive: usize,
    pub is_helper: bool,
}

/// What an invocation has given on, or a workgroup where that shares its outputs.
#[derive(Clone, Default)]
pub(crate) struct Yield {
    /// `None` if it has surely been discarded.
    pub variables: Option<Variables>,
    pub may_be_discarded: bool,
    /// A geometry shader's strips of vertices.
    pub strips: Vec<Vec<Variables>>,
    /// The operands of `OpSetMeshOutputsEXT` or `OpEmitMeshTasksEXT`.
    pub counts: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    Live,
    Helper,
    Terminated,
}

impl Yield {
    /// Adds another way through a branch that was not decided.
    pub fn join(&mut self, other: Self) {
        self.may_be_discarded |= other.may_be_discarded;
        match (&mut self.variables, other.variables) {
            (Some(own), Some(more)) => {
                for (id, values) in own {
                    values.iter_mut().zip(&more[id]).for_each(|(value, more)| *value = value.union(more));
                }
            }
            (own, more) => *own = own.take().or(more),
        }
    }
}

impl Machine<'_> {
    /// Before a batch. A stage of a draw is one batch.
    pub(super) fn begin_stage(&mut self) {
        let fragments = self.feed.map_or(&[][..], |feed| &feed.fragments);
        let life =
            |lane: usize| if fragments.get(lane).is_some_and(|own| own.is_helper) { Life::Helper } else { Life::Live };
        self.lives = (0..self.lanes).map(life).collect();
        if self.feed.is_some() {
            self.yields = vec![Yield::default(); self.lanes / self.group_size()];
        }
    }

    pub(super) fn end_stage(&mut self) {
        for copy in 0..self.yields.len() {
            let is_live = self.lives[copy] == Life::Live;
            (self.yields[copy].variables, self.yields[copy].may_be_discarded) =
                (is_live.then(|| self.outputs(copy)), !is_live);
        }
    }

    /// The Output variables and the payload, each with its region.
    fn output_regions(&self) -> Vec<(Word, usize)> {
        let is_output =
            |id: Word| matches!(self.class_of(id), Some(StorageClass::Output | StorageClass::TaskPayloadWorkgroupEXT));
        self.slots.iter().filter(|(id, _)| is_output(**id)).map(|(id, view)| (*id, self.views[*view].region)).collect()
    }

    fn outputs(&mut self, copy: usize) -> Variables {
        let regions = self.output_regions();
        let values = |(id, place): (Word, usize)| {
            let region = &mut self.regions[place];
            region.settle();
            (id, (0..region.count).map(|cell| region.cells.get(copy * region.count + cell).into_owned()).collect())
        };
        regions.into_iter().map(values).collect()
    }

    pub(super) fn is_helper(&self, lane: u32) -> bool {
        self.lives[lane as usize] == Life::Helper
    }

    pub(super) fn has_helpers(&self) -> bool {
        self.lives.contains(&Life::Helper)
    }

    /// Kills, terminates or demotes the active lanes.
    pub(super) fn discard(&mut self, life: Life) -> Result<(), Error> {
        if self.subgroups.is_some() {
            return Err(Error::Unknown("subgroups in which some invocations are discarded".into()));
        }
        self.active.iter().for_each(|lane| self.lives[*lane as usize] = life);
        let (module, decoration) = (self.context.module, [Operand::BuiltIn(BuiltIn::HelperInvocation)]);
        for (&id, &view) in
            self.slots.iter().filter(|(id, _)| module.decoration(**id, Decoration::BuiltIn) == Some(&decoration))
        {
            // Unless it is volatile, a compiler may keep what it has loaded (Vulkan, "Built-In Variables").
            let is_volatile = module.version >= Version(1, 6) && module.decoration(id, Decoration::Volatile).is_some();
            let now = Leaf::uniform(Allowed::between(is_volatile.into(), 1));
            let input = self.regions[self.views[view].region].input.iter_mut().flatten();
            input.for_each(|leaf| leaf.scatter(&self.active, self.lanes, &now));
        }
        Ok(())
    }

    /// `OpIsHelperInvocationEXT`. The helpers that a point may have leave no trace.
    pub(super) fn helpers(&self) -> Value {
        vec![Column::Exact(self.active.iter().map(|lane| self.is_helper(*lane).into()).collect()).into()]
    }

    /// `OpEmitVertex` and `OpEndPrimitive`. After either, the outputs are undefined.
    pub(super) fn emit(&mut self, opcode: Op) {
        for lane in self.active.clone().iter().map(|lane| *lane as usize).take(self.yields.len()) {
            let vertex = (opcode == Op::EmitVertex).then(|| self.outputs(lane));
            let strips = &mut self.yields[lane].strips;
            match (vertex, strips.last_mut()) {
                (Some(vertex), Some(strip)) => strip.push(vertex),
                (vertex, _) => strips.push(Vec::from_iter(vertex)),
            }
            for (_, place) in self.output_regions() {
                let region = &mut self.regions[place];
                (0..region.count).for_each(|cell| region.cells.set(lane * region.count + cell, Allowed::Any));
            }
        }
    }

    /// `OpSetMeshOutputsEXT` and `OpEmitMeshTasksEXT`, which a whole workgroup executes once with equal operands.
    pub(super) fn set_counts(&mut self, ids: &[Word]) -> Result<(), Error> {
        let operands =
            ids.iter().take(3).map(|id| Ok(self.get(*id)?.remove(0))).collect::<Result<Vec<Leaf>, Error>>()?;
        let in_lane =
            |index: usize| operands.iter().map(|leaf| Some(leaf.bits_at(index)? as u32)).collect::<Option<Vec<_>>>();
        let (size, active, mut start) = (self.group_size(), self.active.clone(), 0);
        for lanes in active.chunk_by(|a, b| *a as usize / size == *b as usize / size) {
            let (places, group) = (start..start + lanes.len(), lanes[0] as usize / size);
            let is_first = self.yields.get(group).is_none_or(|own| own.counts.is_empty());
            match in_lane(start) {
                Some(counts)
                    if is_first
                        && lanes.len() == size
                        && places.clone().all(|index| in_lane(index).as_ref() == Some(&counts)) =>
                {
                    self.yields.get_mut(group).into_iter().for_each(|own| own.counts.clone_from(&counts))
                }
                Some(_) => self.fault(vec![(Some(start), "is not executed once and alike by the whole workgroup")]),
                None => self.fault(vec![(Some(start), UNSURE_OPERAND)]),
            }
            start = places.end;
        }
        Ok(())
    }
}
