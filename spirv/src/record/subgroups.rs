//! Has each invocation write its place among the subgroups into a [`SubgroupRecord`]. A new entry point does that,
//! and then calls the module's own.

use super::additions::Additions;
use crate::text::{self, Instruction};
use crate::{Compiled, EntryPoint};
use cts_gen_input::Result;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::subgroup::{HEAD_WORDS, SubgroupRecord};
use spirv::Scope;
use std::collections::HashSet;

/// The record is bound to `binding` of set 0.
pub fn with_subgroup_record(
    compiled: &Compiled,
    entry: &EntryPoint,
    record: &SubgroupRecord,
    binding: u32,
) -> Result<Compiled> {
    let (instructions, version) = (text::parse(&compiled.text), compiled.module.version);
    let name = |id| format!("%{}", compiled.names.name(id));
    let (function, stage) = (name(entry.function), entry.stage().unwrap_or(Stage::Compute));
    let balloted: HashSet<String> = compiled.module.balloted(entry).into_iter().map(name).collect();

    let mut additions = Additions::new(&instructions, version, "subgroup", binding, 4);
    additions.unique("OpCapability GroupNonUniform");
    additions.unique("$procedure = OpTypeFunction $void");
    additions.constants(&[("0", 0), ("1", 1), ("2", 2), ("3", 3), ("head", HEAD_WORDS as u32 / 4)]);
    additions.constants(&[("height", record.height), ("depth", record.depth), ("stride", record.stride() as u32 / 4)]);
    if stage != Stage::Compute || !balloted.is_empty() {
        additions.unique("OpCapability GroupNonUniformBallot");
        additions.declare("$true = OpConstantTrue $bool");
    }
    let mut call = format!("$called = OpFunctionCall $void {function}\n");
    if !balloted.is_empty() {
        additions.constants(&[("capacity", record.capacity)]);
        additions.declare("$to_ballot = OpTypePointer StorageBuffer $v4u32");
        additions.variable("$first", "Private", "$u32");
        additions.variable("$taken", "Private", "$u32");
        call = format!(
            "$ballots = OpIAdd $u32 $own_start $head
             OpStore $first $ballots
             OpStore $taken $0
             {call}$total = OpLoad $u32 $taken
             $second = OpIAdd $u32 $own_start $1
             $total_at = OpAccessChain $to_word $record $0 $second $0
             OpStore $total_at $total\n"
        );
    }
    let body = match stage {
        Stage::Compute => in_workgroup(&mut additions, &call),
        _ => in_draw(&mut additions, stage, &instructions, &call),
    };
    let wrapper = format!("$main = OpFunction $void None $procedure\n$entry = OpLabel\n{body}OpReturn\nOpFunctionEnd");

    let main = additions.resolve("OpNop $main").remove(0).operands.remove(0);
    let mut edited = Vec::new();
    for mut instruction in instructions.iter().cloned() {
        // Any other entry point would have to list the record too.
        let (target, is_own) = match &*instruction.opcode {
            "OpEntryPoint" => (1, instruction.operand(2).trim_matches('"') == entry.name),
            "OpExecutionMode" | "OpExecutionModeId" => (0, true),
            _ => (usize::MAX, true),
        };
        match instruction.operands.get_mut(target) {
            Some(id) if is_own && *id == function => *id = main.clone(),
            Some(_) => continue,
            None => {}
        }
        if let Some(id) = instruction.result.as_deref().filter(|id| balloted.contains(*id)).map(|id| &id[1..]) {
            edited.extend(additions.resolve(&ballot(&format!("$of_{id}"))));
        }
        edited.push(instruction);
    }
    edited.extend(additions.resolve(&wrapper));
    Compiled::new(additions.merge(edited, &main), version)
}

/// Code that stores `value` in one of the invocation's first four words.
fn store(word: usize, value: &str) -> String {
    format!("{value}_at = OpAccessChain $to_word $record $0 $own_start ${word}\nOpStore {value}_at {value}\n")
}

/// Code that records who is active. It has no branch and no call, so that the module's control flow stays as it is.
fn ballot(own: &str) -> String {
    format!(
        "{own}_ballot = OpGroupNonUniformBallot $v4u32 $3 $true
         {own}_before = OpLoad $u32 $taken
         {own}_after = OpIAdd $u32 {own}_before $1
         OpStore $taken {own}_after
         {own}_fits = OpULessThan $bool {own}_before $capacity
         {own}_slot = OpSelect $u32 {own}_fits {own}_before $capacity
         {own}_first = OpLoad $u32 $first
         {own}_place = OpIAdd $u32 {own}_first {own}_slot
         {own}_at = OpAccessChain $to_ballot $record $0 {own}_place
         OpStore {own}_at {own}_ballot"
    )
}

fn in_workgroup(additions: &mut Additions, call: &str) -> String {
    let mut code = additions.start_in_dispatch("$own");
    for (word, built_in) in
        ["SubgroupSize", "SubgroupId", "SubgroupLocalInvocationId", "NumSubgroups"].iter().enumerate()
    {
        code += &additions.load_input(&format!("${built_in}"), "$u32", &format!("BuiltIn {built_in}"), false);
        code += &store(word, &format!("${built_in}"));
    }
    code + call
}

/// A row may run several times, in different subgroups. Only the run that first sets the row's size goes on, and no
/// helper invocation does, so the record has just those who take part.
fn in_draw(additions: &mut Additions, stage: Stage, module: &[Instruction], call: &str) -> String {
    let is_fragment = stage == Stage::Fragment;
    let row = match stage {
        Stage::Vertex => "BuiltIn VertexIndex",
        Stage::Fragment => "Location 0",
        _ => "BuiltIn PrimitiveId",
    };
    // The Device scope would need a feature under the Vulkan memory model.
    let is_vulkan = module.iter().any(|any| any.opcode == "OpMemoryModel" && any.operand(1).starts_with("Vulkan"));
    additions
        .constants(&[("scope", if is_vulkan { Scope::QueueFamily } else { Scope::Device } as u32), ("rows", 0xffff)]);
    let mut code = additions.load_input("$passed", "$u32", row, is_fragment);
    code += &additions.load_input("$size", "$u32", "BuiltIn SubgroupSize", is_fragment);
    code += &additions.load_input("$lane", "$u32", "BuiltIn SubgroupLocalInvocationId", is_fragment);
    code += &match is_fragment {
        true => additions.load_input("$is_helper", "$bool", "BuiltIn HelperInvocation", false),
        false => "$is_helper = OpLogicalNot $bool $true\n".into(),
    };
    let stores = [(1, "$leader"), (2, "$lane"), (3, "$count")].map(|(word, value)| store(word, value));
    code + &format!(
        "$row = OpBitwiseAnd $u32 $passed $rows
         $own_start = OpIMul $u32 $row $stride
         $size_at = OpAccessChain $to_word $record $0 $own_start $0
         $earlier = OpAtomicCompareExchange $u32 $size_at $scope $0 $0 $size $0
         $found = OpSelect $u32 $is_helper $1 $earlier
         $is_first = OpIEqual $bool $found $0
         OpSelectionMerge $done None
         OpBranchConditional $is_first $run $done
         $run = OpLabel
         $leader = OpGroupNonUniformBroadcastFirst $u32 $3 $row
         $members = OpGroupNonUniformBallot $v4u32 $3 $true
         $count = OpGroupNonUniformBallotBitCount $u32 $3 Reduce $members
         {}{call}OpBranch $done
         $done = OpLabel\n",
        stores.concat()
    )
}
