//! What the memory model asks of one instruction's accesses (Vulkan, "Memory Model").

use super::Machine;
use super::memory::Reference;
use super::region::Sharing;
use rspirv::dr::{Instruction, Operand};
use spirv::{MemoryAccess, Op, Scope, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Read,
    AtomicRead,
    /// A store, or a read-modify-write.
    AtomicWrite,
    Write,
}

/// A scope.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Breadth {
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Manner {
    pub kind: Kind,
    pub is_non_private: bool,
    /// How far the instruction itself makes a write available, or writes visible. For an atomic, its scope.
    pub breadth: Breadth,
    pub alignment: u64,
    /// The family of atomics with which its order cannot show.
    pub commuting: Option<Op>,
}

/// One execution of an instruction. They are numbered in the order of evaluation.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub instruction: &'a Instruction,
    pub reference: Reference,
    pub manner: Manner,
}

impl Kind {
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::AtomicWrite | Self::Write)
    }
}

impl Machine<'_> {
    pub(super) fn breadth(&self, scope: Word) -> Breadth {
        match self.context.shader.number(scope).and_then(|scope| Scope::from_u32(scope as u32)) {
            Some(Scope::Device | Scope::QueueFamily) => Breadth::Device,
            Some(Scope::Workgroup) => Breadth::Workgroup,
            Some(Scope::Subgroup) => Breadth::Subgroup,
            _ => Breadth::Invocation,
        }
    }

    /// That of the current instruction's plain access through `pointer`.
    pub(super) fn manner(&self, pointer: Word, kind: Kind) -> Manner {
        let mut manner =
            Manner { kind, is_non_private: false, breadth: Breadth::Invocation, alignment: 1, commuting: None };
        let operands = &self.current.operands;
        let mut masks = (0..operands.len()).filter(|at| matches!(operands[*at], Operand::MemoryAccess(_)));
        // Of the two masks of an OpCopyMemory, the second is the source's.
        let at = if kind == Kind::Read { masks.next_back() } else { masks.next() };
        if let Some((Operand::MemoryAccess(mask), rest)) = at.and_then(|at| operands[at..].split_first()) {
            let mut rest = rest.iter();
            let mut operand_of = |flag| mask.contains(flag).then(|| rest.next()).flatten();
            manner.alignment = operand_of(MemoryAccess::ALIGNED).and_then(cts_gen_spirv::literal).unwrap_or(1).max(1);
            let available = operand_of(MemoryAccess::MAKE_POINTER_AVAILABLE);
            let visible = operand_of(MemoryAccess::MAKE_POINTER_VISIBLE);
            let scope = if kind == Kind::Read { visible } else { available }.and_then(Operand::id_ref_any);
            manner.breadth = scope.map_or(Breadth::Invocation, |scope| self.breadth(scope));
            manner.is_non_private = mask.contains(MemoryAccess::NON_PRIVATE_POINTER);
        }
        if self.trail(pointer).is_coherent { manner.coherent() } else { manner }
    }

    /// The number of the current instruction's moment, for its accesses through a view.
    pub(super) fn moment(&mut self, view: usize, mut manner: Manner) -> u32 {
        let view = self.views[view];
        let is_shared = self.regions[view.region].sharing == Sharing::Workgroup;
        if !self.has_vulkan_memory_model && !manner.kind.is_atomic() && (view.is_coherent || is_shared) {
            manner = manner.coherent();
        }
        let is_same = |last: &Moment| last.reference == view.reference && last.manner == manner;
        if !self.moments[self.moments_before..].last().is_some_and(is_same) {
            self.moments.push(Moment { instruction: self.current, reference: view.reference, manner });
        }
        self.moments.len() as u32 - 1
    }
}

impl Manner {
    /// What `Coherent` means under the GLSL450 model, where Workgroup memory always has it.
    fn coherent(self) -> Self {
        Self { is_non_private: true, breadth: Breadth::Device, ..self }
    }
}
