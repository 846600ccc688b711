//! What an entry point does with subgroups, and what Vulkan promises it about who takes part.

use crate::module::{EntryPoint, Module};
use crate::opcode::Domain;
use cts_gen_model::pipeline::Stage;
use rspirv::dr::{Instruction, Operand};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, Scope, Word};
use std::collections::HashSet;

pub const BUILT_INS: [BuiltIn; 9] = [
    BuiltIn::SubgroupSize,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupId,
    BuiltIn::NumSubgroups,
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLtMask,
];

/// Where invocations that have diverged must be together again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reconvergence {
    /// At a merge block that the whole workgroup reaches from a header that it entered together.
    OfWorkgroups,
    /// The same for each subgroup (SPV_KHR_subgroup_uniform_control_flow).
    OfSubgroups,
    /// At every merge block, continue target and return (SPV_KHR_maximal_reconvergence).
    Maximal,
}

impl Reconvergence {
    pub fn of(module: &Module, entry: &EntryPoint) -> Self {
        match () {
            () if module.has_mode(entry, ExecutionMode::MaximallyReconvergesKHR) => Self::Maximal,
            () if module.has_mode(entry, ExecutionMode::SubgroupUniformControlFlowKHR) => Self::OfSubgroups,
            () => Self::OfWorkgroups,
        }
    }
}

impl Module {
    fn domain(&self, instruction: &Instruction) -> Option<Domain> {
        self.opcode(instruction).family().map(|family| family.domain())
    }

    pub fn has_cooperative_matrices(&self) -> bool {
        self.ir.types_global_values.iter().any(|global| global.class.opcode == Op::TypeCooperativeMatrixKHR)
    }

    /// Whether invocations work together by subgroups.
    pub fn has_subgroup_operations(&self) -> bool {
        self.has_cooperative_matrices() || self.code().any(|any| self.domain(any) == Some(Domain::Subgroup))
    }

    /// Whether its results may depend on what the device chooses about subgroups.
    pub fn depends_on_subgroups(&self) -> bool {
        let is_subgroup = |operand: &Operand| match operand {
            Operand::IdScope(id) => {
                self.global(*id).is_some_and(|scope| scope.operands == [(Scope::Subgroup as u32).into()])
            }
            Operand::IdRef(id) => {
                matches!(self.decoration(*id, Decoration::BuiltIn), Some([Operand::BuiltIn(one)]) if BUILT_INS.contains(one))
            }
            _ => false,
        };
        // Each of these needs one of the GroupNonUniform capabilities, or cooperative matrices.
        let mut declared = self.ir.capabilities.iter().flat_map(|declaration| &declaration.operands);
        let may =
            declared.any(|one| ["Group", "Quad", "Cooperative"].iter().any(|part| one.to_string().contains(part)));
        may && (self.has_subgroup_operations() || self.code().flat_map(|any| &any.operands).any(is_subgroup))
    }

    /// The results of the subgroup operations for which only a ballot can tell who took part.
    pub fn balloted(&self, entry: &EntryPoint) -> HashSet<Word> {
        let code = self.reachable_code(entry);
        // Invocations with different selectors may take one case together, or apart.
        let has_switch = code.iter().any(|any| any.class.opcode == Op::Switch);
        if Reconvergence::of(self, entry) == Reconvergence::Maximal && !has_switch {
            return HashSet::new();
        }
        // The entry point's own code comes first, and a workgroup begins it together.
        let is_straight = |any: &&&Instruction| {
            !matches!(any.class.opcode, Op::FunctionCall | Op::Branch | Op::BranchConditional | Op::Switch | Op::Return)
        };
        let uniform =
            if entry.stage() == Some(Stage::Compute) { code.iter().take_while(is_straight).count() } else { 0 };
        let tangled = code[uniform..].iter().filter(|any| self.opcode(any).row().is_some_and(|row| row.is_tangled()));
        tangled.filter_map(|any| any.result_id).collect()
    }
}
