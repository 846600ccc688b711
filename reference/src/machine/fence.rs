//! Barriers, and whether they order one invocation's access before another's (Vulkan, "Synchronizes-With").

use super::Machine;
use super::moment::Breadth;
use super::race::Stamp;
use crate::Error;
use cts_gen_model::pipeline::Stage;
use spirv::{MemorySemantics as Semantics, Word};
use std::rc::Rc;

const BOTH: Semantics = Semantics::ACQUIRE_RELEASE.union(Semantics::SEQUENTIALLY_CONSISTENT);
pub(super) const RELEASES: Semantics = Semantics::RELEASE.union(BOTH);
pub(super) const ACQUIRES: Semantics = Semantics::ACQUIRE.union(BOTH);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Memory,
    /// It waits for this many.
    Control(Breadth),
    /// The semantics of the atomic of this moment. They hold for no other.
    Atomic(u32),
}

pub(super) struct Fence {
    /// The number of moments before it.
    time: u32,
    lanes: Rc<[u32]>,
    form: Form,
    semantics: Semantics,
    breadth: Breadth,
}

/// A way through the fences, from one moment to a later one. Each step takes the first fence that will do.
#[derive(Clone, Copy)]
pub(super) struct Way<'f> {
    rest: &'f [Fence],
    class: Semantics,
    /// Who the invocation in lane 0 is.
    first: u32,
    /// The atomic whose own semantics count too.
    atomic: Option<u32>,
    is_vulkan: bool,
    /// The narrowest barrier that holds the invocations between which something is handed.
    apart: Breadth,
}

impl<'f> Way<'f> {
    fn find(self, who: u32, wanted: impl Fn(&Fence) -> bool) -> Option<Self> {
        let lane = who.checked_sub(self.first)?;
        let has_lane = |lanes: &[u32]| lanes.get(lane as usize) == Some(&lane) || lanes.binary_search(&lane).is_ok();
        let at = self.rest.iter().position(|fence| wanted(fence) && has_lane(&fence.lanes))?;
        Some(Self { rest: &self.rest[at..], ..self })
    }

    /// A fence of `who` that has any of `semantics`.
    pub fn with(self, who: u32, semantics: Semantics, breadth: Breadth) -> Option<Self> {
        self.find(who, |fence| {
            let counts = !matches!(fence.form, Form::Atomic(moment) if Some(moment) != self.atomic);
            let has_class = fence.semantics.contains(self.class);
            counts && has_class && fence.semantics.intersects(semantics) && fence.breadth >= breadth
        })
    }

    /// The same, unless the access itself has gone as far.
    pub fn unless(self, own: Breadth, who: u32, semantics: Semantics, breadth: Breadth) -> Option<Self> {
        if own >= breadth { Some(self) } else { self.with(who, semantics, breadth) }
    }

    /// From one invocation to another of its workgroup. GLSL450 has `memoryBarrier(); barrier();`, with no acquire.
    pub fn handed(self, from: u32, to: u32, breadth: Breadth) -> Option<Self> {
        let barriers = Self { atomic: None, ..self };
        let met = barriers.with(from, RELEASES, breadth)?.met(from)?;
        let acquired = if self.is_vulkan { met.with(to, ACQUIRES, self.apart)? } else { met };
        Some(Self { atomic: self.atomic, ..acquired })
    }

    pub fn met(self, who: u32) -> Option<Self> {
        self.find(who, |fence| matches!(fence.form, Form::Control(breadth) if breadth >= self.apart))
    }

    pub fn for_atomic(self, moment: u32) -> Self {
        Self { atomic: Some(moment), ..self }
    }
}

impl Machine<'_> {
    pub(super) fn semantics(&self, id: Word) -> Semantics {
        Semantics::from_bits_truncate(self.context.shader.number(id).unwrap_or(0) as u32)
    }

    pub(super) fn fence(&mut self, form: Form, scope: Word, semantics: Semantics, lanes: Rc<[u32]>) {
        let (time, breadth) = (self.moments.len() as u32, self.breadth(scope));
        self.fences.push(Fence { time, lanes, form, semantics, breadth });
    }

    /// Lanes move in step already, so a barrier only has to be uniform, and to order accesses.
    pub(super) fn barrier(&mut self, ids: &[Word]) -> Result<(), Error> {
        match self.breadth(ids[0]) {
            Breadth::Workgroup if self.has_workgroups() => {}
            Breadth::Subgroup if self.subgroups.is_some() => return self.subgroup_barrier(ids),
            _ => {
                return Err(Error::Unknown(
                    "barriers other than those of a subgroup, of a workgroup, or of a drawn patch".into(),
                ));
            }
        }
        self.fence(Form::Control(Breadth::Workgroup), ids[1], self.semantics(ids[2]), self.active.clone());
        // SPIR-V, OpControlBarrier: in this stage it "also implicitly synchronizes the Output Storage Class".
        if self.context.shader.entry.stage() == Some(Stage::TessControl) {
            let semantics = BOTH | Semantics::OUTPUT_MEMORY | Semantics::MAKE_AVAILABLE | Semantics::MAKE_VISIBLE;
            self.fence(Form::Control(Breadth::Workgroup), ids[0], semantics, self.active.clone());
        }
        let (group_size, active, mut start) = (self.group_size(), self.active.clone(), 0);
        for lanes in active.chunk_by(|a, b| *a as usize / group_size == *b as usize / group_size) {
            if lanes.len() < group_size {
                let cause = "is not reached by the whole workgroup";
                self.fault((start..start + lanes.len()).map(|index| (Some(index), cause)).collect());
            }
            start += lanes.len();
            self.barriers[lanes[0] as usize / group_size] += 1;
        }
        self.hindsight.choices.pass_barrier(active.iter().map(|lane| self.first + lane), self.current);
        Ok(())
    }

    /// It waits only for the lanes that are active, so it surely orders nothing in a subgroup that has diverged.
    fn subgroup_barrier(&mut self, ids: &[Word]) -> Result<(), Error> {
        let whole = self.tangles()?.into_iter().filter(|tangle| tangle.mask() == tangle.present);
        let mut lanes: Vec<u32> = whole.flat_map(|tangle| tangle.lanes).map(|(_, place)| self.active[place]).collect();
        lanes.sort_unstable();
        self.fence(Form::Control(Breadth::Subgroup), ids[1], self.semantics(ids[2]), lanes.into());
        self.fence(Form::Memory, ids[1], self.semantics(ids[2]), self.active.clone());
        Ok(())
    }

    /// The fences between two moments, for the memory of a region.
    pub(super) fn way(&self, region: usize, from: u32, to: u32) -> Way<'_> {
        let start = self.fences.partition_point(|fence| fence.time <= from);
        let end = self.fences.partition_point(|fence| fence.time <= to).max(start);
        let class = self.regions[region].class;
        let (rest, is_vulkan) = (&self.fences[start..end], self.has_vulkan_memory_model);
        Way { rest, class, first: self.who(0), atomic: None, is_vulkan, apart: Breadth::Workgroup }
    }

    /// The narrowest scope that holds two invocations.
    pub(super) fn apart(&self, one: u32, other: u32) -> Breadth {
        let group = |who: u32| (who - 1) as usize / self.group_size();
        let subgroup = |who: u32| Some(self.subgroups.as_ref()?.seats[who as usize - 1].subgroup);
        match () {
            () if one == other => Breadth::Invocation,
            () if subgroup(one).is_some_and(|own| Some(own) == subgroup(other)) && self.has_workgroups() => {
                Breadth::Subgroup
            }
            () if group(one) == group(other) && self.has_workgroups() => Breadth::Workgroup,
            () => Breadth::Device,
        }
    }

    /// How far the first access is available by itself, and how far the second needs no visibility operation.
    /// `None` if no synchronization in a shader could order them.
    pub(super) fn own_breadths(&self, earlier: Stamp, later: Stamp) -> Option<(Breadth, Breadth)> {
        let (first, second) = (self.moments[earlier.moment as usize], self.moments[later.moment as usize]);
        let is_shared = first.manner.is_non_private && second.manner.is_non_private;
        let available = if first.manner.kind.writes() { first.manner.breadth } else { Breadth::Device };
        let must_see = first.manner.kind.writes() && second.manner.kind != super::moment::Kind::Write;
        let visible = if must_see { second.manner.breadth } else { Breadth::Device };
        (is_shared && first.reference == second.reference).then_some((available, visible))
    }

    /// Whether a barrier orders the accesses of two invocations of one workgroup.
    pub(super) fn has_barrier_between(&self, region: usize, earlier: Stamp, later: Stamp) -> bool {
        let apart = self.apart(earlier.who, later.who).clamp(Breadth::Subgroup, Breadth::Workgroup);
        let found = self.own_breadths(earlier, later).and_then(|(available, visible)| {
            Way { apart, ..self.way(region, earlier.moment, later.moment) }
                .unless(available, earlier.who, Semantics::MAKE_AVAILABLE, apart)?
                .handed(earlier.who, later.who, apart)?
                .unless(visible, later.who, Semantics::MAKE_VISIBLE, apart)
        });
        found.is_some()
    }
}
