//! What a fragment's subgroup operations, built-ins and cooperative matrices need declared.

use super::sections::Sections;
use crate::text::Instruction;
use cts_gen_model::Version;

/// A capability and an extension, either of which may be empty.
pub type Declaration = (&'static str, &'static str);

pub fn needed_by(instruction: &Instruction, version: Version) -> Option<Declaration> {
    Some(match (&*instruction.opcode, instruction.operand(1), instruction.operand(2)) {
        // There the built-ins come from SPV_KHR_shader_ballot, which the fragment declares itself.
        ("OpDecorate", ..) if version < Version(1, 3) => return None,
        ("OpDecorate", "BuiltIn", name) if name.starts_with("Subgroup") && name.ends_with("Mask") => {
            ("GroupNonUniformBallot", "")
        }
        ("OpDecorate", "BuiltIn", name) if name.contains("Subgroup") => ("GroupNonUniform", ""),
        ("OpExecutionMode", "MaximallyReconvergesKHR", _) => ("", "SPV_KHR_maximal_reconvergence"),
        ("OpExecutionMode", "SubgroupUniformControlFlowKHR", _) => ("", "SPV_KHR_subgroup_uniform_control_flow"),
        ("OpExecutionMode", "RequireFullQuadsKHR" | "QuadDerivativesKHR", _) => {
            ("QuadControlKHR", "SPV_KHR_quad_control")
        }
        ("OpTypeCooperativeMatrixKHR", ..) => ("CooperativeMatrixKHR", "SPV_KHR_cooperative_matrix"),
        (opcode, _, operation) => of_operation(opcode.strip_prefix("OpGroupNonUniform")?, operation),
    })
}

fn of_operation(name: &str, operation: &str) -> Declaration {
    let capability = match name {
        "QuadAllKHR" | "QuadAnyKHR" => return ("QuadControlKHR", "SPV_KHR_quad_control"),
        "RotateKHR" => return ("GroupNonUniformRotateKHR", "SPV_KHR_subgroup_rotate"),
        "Elect" => "GroupNonUniform",
        "All" | "Any" | "AllEqual" => "GroupNonUniformVote",
        "Shuffle" | "ShuffleXor" => "GroupNonUniformShuffle",
        "ShuffleUp" | "ShuffleDown" => "GroupNonUniformShuffleRelative",
        "QuadBroadcast" | "QuadSwap" => "GroupNonUniformQuad",
        _ if name.contains("Ballot") || name.starts_with("Broadcast") => "GroupNonUniformBallot",
        _ if operation == "ClusteredReduce" => "GroupNonUniformClustered",
        _ => "GroupNonUniformArithmetic",
    };
    (capability, "")
}

/// VUID-StandaloneSpirv-Flat-04744
pub fn flatten_built_ins(sections: &mut Sections) {
    if sections.entry_points.iter().any(|entry| entry.operand(0) == "Fragment") {
        let own = sections
            .annotations
            .iter()
            .filter(|any| any.operand(1) == "BuiltIn" && any.operand(2).starts_with("Subgroup"));
        let added: String = own.map(|built_in| format!("OpDecorate {} Flat\n", built_in.operand(0))).collect();
        sections.add_text(&added);
    }
}
