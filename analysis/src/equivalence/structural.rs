//! The mistakes of whole programs that no input can show.

use super::{placements, subgroup};
use crate::mistakes::{Mistake, movable};
use crate::program::Program;
use crate::program::graph::{merge_instruction, phis, targets, terminator};
use crate::program::place::is_atomic;
use cts_gen_spirv::id_operands;
use rspirv::dr::Operand;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass, Word};

const DEAD_CODE: &str = "no path from the entry point leads there";
const UNREAD: &str = "nothing reads the value";
const SAME_CODE: &str = "both targets lead straight to the same block";

pub fn reason(program: &Program, mistake: Mistake) -> Option<&'static str> {
    let graph = &program.graph;
    let of_value = |id: Word| match program.block_of(id) {
        Some(block) if !graph.is_reachable(block) => Some(DEAD_CODE),
        _ => (!program.is_live(id)).then_some(UNREAD),
    };
    match mistake {
        Mistake::TargetsSwapped { block }
        | Mistake::WrongTarget { block, .. }
        | Mistake::PhisInSequence { block, .. }
        | Mistake::OfImage { block, .. }
        | Mistake::Confused { block, .. }
            if !graph.is_reachable(block) =>
        {
            Some(DEAD_CODE)
        }
        Mistake::TargetsSwapped { block } => {
            let both = targets(graph.block(block));
            lead_to_one_block(program, both[0], both[1]).then_some(SAME_CODE)
        }
        Mistake::WrongTarget { block, right, .. }
            if !graph.possible_targets(program.module, block).contains(&right) =>
        {
            Some(DEAD_CODE)
        }
        Mistake::WrongTarget { right, wrong, .. } => lead_to_one_block(program, right, wrong).then_some(SAME_CODE),
        Mistake::PhisInSequence { block, .. } => {
            phis(graph.block(block)).filter_map(|phi| phi.result_id).all(|id| !program.is_live(id)).then_some(UNREAD)
        }
        Mistake::PhiOperandsSwapped { phi, .. } => of_value(phi),
        Mistake::Speculated { block, parent } => {
            let reasons = movable(program.module, graph.block(block))
                .map(|one| of_value(one.result_id?).or_else(|| subgroup::of_speculation(program, one, parent)));
            reasons.collect::<Option<Vec<_>>>()?.pop()
        }
        Mistake::OfMatrix { .. } => None,
        Mistake::OfImage { block, position, .. } | Mistake::Confused { block, position, .. } => {
            of_value(graph.block(block).instructions[position].result_id?)
        }
        Mistake::Misrouted { target: id, .. } | Mistake::Misinterpolated { variable: id, .. } => {
            (program.kind(id) == Some(Op::Variable) && !program.is_live(id)).then_some(UNREAD)
        }
        Mistake::LoadHoisted { load, header, .. } if runs_once_before_all_stores(program, load, header) => {
            Some("the loop never repeats, and the load comes before its stores")
        }
        Mistake::LoadHoisted { load, .. } | Mistake::LoadBeforeStore { load, .. } => of_value(load),
        Mistake::Misplaced { placement, .. } => {
            (!placements::used(program).contains(&placement)).then_some("no access depends on the decoration")
        }
        Mistake::BarriersDropped if has_one_invocation(program) => Some("a workgroup has only one invocation"),
        Mistake::BarriersDropped => (!may_communicate(program)).then_some("no invocation can see what another stores"),
        Mistake::DescriptorsSwapped(variables) => {
            variables.iter().all(|id| !program.is_live(*id)).then_some("neither buffer is used")
        }
        Mistake::DescriptorIndexIgnored { variable } => {
            indices(program, variable).all(|index| index == Some(0)).then_some("only the first descriptor is used")
        }
        Mistake::NonUniformIgnored { .. } => {
            has_one_invocation(program).then_some("a workgroup has only one invocation")
        }
    }
}

fn runs_once_before_all_stores(program: &Program, load: Word, header: Word) -> bool {
    let graph = &program.graph;
    let mut inside = graph.blocks().filter(|(label, _)| graph.is_reachable(*label) && graph.is_within(*label, header));
    let repeats = inside.any(|(label, _)| graph.possible_targets(program.module, label).contains(&header));
    let mut before = graph.block(header).instructions.iter().take_while(|any| any.result_id != Some(load));
    let is_first = before.all(|any| {
        program.written_by(any).is_none() && !matches!(any.class.opcode, Op::FunctionCall | Op::ControlBarrier)
    });
    !repeats && is_first && program.block_of(load) == Some(header)
}

/// The header of the loop whose only way out is taken when `condition` is false.
pub fn loop_ended_only_by(program: &Program, condition: Word) -> Option<Word> {
    let graph = &program.graph;
    let tested_in = program.block_of(condition)?;
    let branch =
        graph.block(tested_in).instructions.last().filter(|last| last.class.opcode == Op::BranchConditional)?;
    let [tested, stay, merge] = id_operands(branch).collect::<Vec<_>>()[..] else { return None };
    let (header, _) = graph.blocks().find(|(_, block)| {
        let declared = merge_instruction(block).filter(|declared| declared.class.opcode == Op::LoopMerge);
        declared.and_then(|declared| id_operands(declared).next()) == Some(merge)
    })?;
    let mut others = graph.blocks().filter(|(label, _)| *label != tested_in && graph.is_within(*label, header));
    let has_other_exit = others.any(|(_, block)| targets(block).is_empty() || targets(block).contains(&merge));
    (tested == condition && stay != merge && !has_other_exit).then_some(header)
}

/// Through blocks that hold only a branch, and to a block with no phi to tell them apart.
fn lead_to_one_block(program: &Program, one: Word, other: Word) -> bool {
    let next = |label: &Word| {
        let block = program.graph.block(*label);
        (block.instructions.len() == 1 && terminator(block) == Some(Op::Branch)).then(|| targets(block)[0])
    };
    // Dead blocks may form a cycle.
    let end = |label| std::iter::successors(Some(label), next).take(program.graph.blocks().count()).last();
    one == other
        || end(one).is_some_and(|label| Some(label) == end(other) && phis(program.graph.block(label)).count() == 0)
}

/// The first index of each use of a variable, where that is a constant.
fn indices(program: &Program, variable: Word) -> impl Iterator<Item = Option<u64>> {
    let uses = program.module.code().filter(move |any| id_operands(any).any(|id| id == variable));
    uses.map(|any| program.constant(id_operands(any).nth(1)?))
}

fn has_one_invocation(program: &Program) -> bool {
    let module = program.module;
    let is_overridden = module
        .ir
        .annotations
        .iter()
        .any(|any| any.operands.ends_with(&[Decoration::BuiltIn.into(), Operand::BuiltIn(BuiltIn::WorkgroupSize)]));
    let single = [1, 1, 1].map(Operand::LiteralBit32);
    let is_single = |entry| module.execution_modes(entry).any(|mode| mode == (ExecutionMode::LocalSize, &single[..]));
    !is_overridden && module.entry_points().iter().all(is_single)
}

/// Whether memory that invocations share is written in two places, or both written and read. Pointers of unknown
/// origin, and variables that may alias, count as one memory.
fn may_communicate(program: &Program) -> bool {
    let memory = |pointer: Word| {
        let root = program.place(pointer).root;
        let is_known =
            program.module.global(root).is_some() && program.module.decoration(root, Decoration::Aliased).is_none();
        match program.class(pointer)? {
            StorageClass::Function | StorageClass::Private | StorageClass::Input => None,
            _ => Some(program.slot(root).filter(|_| is_known)),
        }
    };
    let mut accesses = Vec::new();
    for instruction in program.module.code() {
        let is_access = matches!(instruction.class.opcode, Op::Load | Op::Store | Op::CopyMemory | Op::ExtInst);
        if let Op::ImageRead | Op::ImageWrite = instruction.class.opcode {
            accesses.push((None, instruction.class.opcode == Op::ImageWrite));
        } else if is_access || is_atomic(instruction) {
            let written = program.written_by(instruction);
            accesses.extend(id_operands(instruction).filter_map(|id| Some((memory(id)?, Some(id) == written))));
        }
    }
    // One store in a loop may meet itself.
    let has_loop = program.module.code().any(|any| matches!(any.class.opcode, Op::LoopMerge | Op::FunctionCall));
    accesses.iter().filter(|(_, is_write)| *is_write).any(|(written, _)| {
        has_loop
            || accesses.iter().filter(|(other, _)| other == written || other.is_none() || written.is_none()).count() > 1
    })
}
