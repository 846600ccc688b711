//! What no input can show of a subgroup operation, mostly since all lanes give it one value.

use crate::mutants::Fault;
use crate::program::Program;
use crate::subject::Subject;
use cts_gen_model::subgroup::MAX_SIZE;
use cts_gen_spirv::id_operands;
use cts_gen_spirv::opcode::{Domain, Family, Opcode};
use rspirv::dr::{Instruction, Operand};
use spirv::{BuiltIn, Decoration, ExecutionMode, GroupOperation, Op, Word};

const SAME_VALUE: &str = "all lanes have one value, and it comes back as it is";
const ALONE: &str = "each lane is alone in its cluster or its workgroup";

/// `size` is that of the subgroups that the audit runs in.
pub fn reason(program: &Program, subject: &Subject, fault: Fault, size: u32) -> Option<&'static str> {
    subject.opcode.family().filter(|family| family.domain() == Domain::Subgroup)?;
    let (own, operation) = (subject.opcode, subject.group_operation());
    let is_uniform = subject.operands.first().is_some_and(|value| is_uniform(program, *value));
    let keeps = |opcode: Opcode, operation: Option<GroupOperation>| match is_alone(program, subject) {
        true => (opcode.family() == Some(Family::Reduction) && operation != Some(GroupOperation::ExclusiveScan)
            || keeps_a_common_value(opcode, operation))
        .then_some(ALONE),
        false => (is_uniform && keeps_a_common_value(opcode, operation)).then_some(SAME_VALUE),
    };
    match fault {
        Fault::ClusterIgnored | Fault::WrongGroupOperation(_) if cluster(program, subject) == Some(size.into()) => {
            Some("at the audit's subgroup size, the cluster is the whole subgroup")
        }
        Fault::WrongLane if own == Op::GroupNonUniformBallot.into() && size < MAX_SIZE => {
            is_last_word_unread(program, subject.instruction.result_id?)
                .then_some("nothing reads the ballot's last word")
        }
        Fault::Skipped => keeps(own, operation),
        Fault::Mistaken(other) => keeps(own, operation).and(keeps(other, operation)),
        // The mutant has no cluster any more.
        Fault::ClusterIgnored | Fault::WrongGroupOperation(_) if cluster(program, subject).is_some() => {
            (is_uniform && keeps_a_common_value(own, operation)).then_some(SAME_VALUE)
        }
        Fault::WrongGroupOperation(other) => keeps(own, operation).and(keeps(own, Some(other))),
        Fault::EveryLaneElected => is_alone(program, subject).then_some(ALONE),
        Fault::OperandHighWordDropped if own == Op::GroupNonUniformAllEqual.into() => is_uniform.then_some(SAME_VALUE),
        _ => None,
    }
}

pub fn of_speculation(program: &Program, instruction: &Instruction, parent: Word) -> Option<&'static str> {
    let condition = id_operands(program.graph.block(parent).instructions.last()?).next()?;
    let (subject, opcode) = (Subject::bare(program.module, instruction), instruction.class.opcode);
    let family = subject.opcode.family()?;
    let is_vote = matches!(opcode, Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR);
    let has_one_value =
        id_operands(instruction).nth(usize::from(!is_vote)).is_some_and(|value| is_uniform(program, value));
    let ignores_who =
        opcode == Op::GroupNonUniformAllEqual || keeps_a_common_value(subject.opcode, subject.group_operation());
    match family {
        _ if is_uniform(program, condition) => Some("all lanes of a subgroup take the branch the same way"),
        _ if is_alone(program, &subject) => Some(ALONE),
        Family::Shuffle | Family::Quad if !is_vote && opcode != Op::GroupNonUniformBroadcastFirst => {
            Some("it reads one lane, and gives poison if that is not active")
        }
        _ => (has_one_value && ignores_who).then_some(SAME_VALUE),
    }
}

fn cluster(program: &Program, subject: &Subject) -> Option<u64> {
    program.constant(subject.setting().filter(|_| subject.opcode.family() != Some(Family::Quad))?)
}

fn is_alone(program: &Program, subject: &Subject) -> bool {
    let single = [ExecutionMode::LocalSize.into(), 1u32.into(), 1u32.into(), 1u32.into()];
    cluster(program, subject) == Some(1)
        || program.module.ir.execution_modes.iter().any(|mode| mode.operands.ends_with(&single))
}

fn is_last_word_unread(program: &Program, ballot: Word) -> bool {
    let mut users = program.module.code().filter(|any| id_operands(any).any(|id| id == ballot));
    users.all(|user| match user.class.opcode {
        Op::CompositeExtract => user.operands[1] != 3u32.into(),
        _ => program.module.opcode(user).family() == Some(Family::Ballot),
    })
}

/// Whether it gives back a value that all lanes have.
fn keeps_a_common_value(opcode: Opcode, operation: Option<GroupOperation>) -> bool {
    let is_idempotent = ["Min", "Max", "And", "Or"].iter().any(|ending| opcode.name().ends_with(ending));
    match opcode.family() {
        Some(Family::Reduction) => is_idempotent && operation != Some(GroupOperation::ExclusiveScan),
        Some(Family::Shuffle | Family::Quad) => true,
        _ => [Op::GroupNonUniformAll.into(), Op::GroupNonUniformAny.into()].contains(&opcode),
    }
}

/// Whether the lanes of a subgroup that compute a value at one time all get the same.
fn is_uniform(program: &Program, id: Word) -> bool {
    is_uniform_within(program, id, &mut Vec::new())
}

/// `open` holds the phis that are being asked about.
fn is_uniform_within(program: &Program, id: Word, open: &mut Vec<Word>) -> bool {
    use BuiltIn::{NumSubgroups, NumWorkgroups, SubgroupId, SubgroupSize, WorkgroupId};
    let module = program.module;
    let Some(definition) = program.definition(id) else {
        return match (program.kind(id), module.decoration(id, Decoration::BuiltIn)) {
            (Some(Op::Variable), Some([Operand::BuiltIn(own)])) => {
                [WorkgroupId, NumWorkgroups, SubgroupId, NumSubgroups, SubgroupSize].contains(own)
            }
            (Some(Op::Variable), _) => module.is_decorated_throughout(id, Decoration::NonWritable),
            (kind, _) => kind.is_some(),
        };
    };
    let is_pure = |any: &Instruction| {
        let domain = module.opcode(any).family().map(Family::domain);
        matches!(any.class.opcode, Op::Load | Op::AccessChain)
            || matches!(domain, Some(Domain::Integer | Domain::Float | Domain::AnyType))
    };
    let mut values = id_operands(definition).filter(|id| module.type_of(*id).is_some());
    match definition.class.opcode {
        Op::Phi if open.contains(&id) => true,
        // The lanes in one turn of a loop have the same count.
        Op::Phi if program.block_of(id).is_some_and(|header| is_loop_header(program, header)) => {
            open.push(id);
            let holds = values.all(|value| is_uniform_within(program, value, open));
            open.pop();
            holds
        }
        _ => is_pure(definition) && values.all(|value| is_uniform_within(program, value, open)),
    }
}

fn is_loop_header(program: &Program, label: Word) -> bool {
    program.graph.block(label).instructions.iter().any(|any| any.class.opcode == Op::LoopMerge)
}
