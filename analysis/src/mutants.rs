//! Plausible compiler faults. Each strikes every instruction of one opcode and type, as a real one would.

use crate::mistakes::{Mistake, mistakes};
use crate::program::Program;
use crate::subject::{Subject, subjects};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::Module;
use cts_gen_spirv::opcode::{Family, Opcode};
use rspirv::dr::{self, Instruction, Operand};
use spirv::{Decoration, ExecutionMode, FPRoundingMode, GroupOperation, Op, Word};
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Mistaken(Opcode),
    OperandsSwapped,
    /// The result is the first operand.
    Skipped,
    ResultHighWordDropped,
    OperandHighWordDropped,
    /// The last component gets the result of the first.
    WrongLane,
    /// Another scan, or a reduction of the whole subgroup.
    WrongGroupOperation(GroupOperation),
    /// A rotation goes round the whole subgroup.
    ClusterIgnored,
    EveryLaneElected,
    WrongRounding,
    WrongDenormals,
    SpecializationIgnored,
    Structural(Mistake),
}

pub struct Mutant<'m> {
    pub fault: Fault,
    /// The instructions that are struck. A fault in the modes or in specialization has all of them, and a
    /// structural one has none.
    pub struck: Vec<Subject<'m>>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mistaken(other) => return write!(f, "taken for {other}"),
            Self::Structural(mistake) => return mistake.fmt(f),
            Self::WrongGroupOperation(other) => return write!(f, "taken for {other:?}"),
            Self::ClusterIgnored => "without its cluster size",
            Self::EveryLaneElected => "true in every lane",
            Self::OperandsSwapped => "with its operands swapped",
            Self::Skipped => "skipped",
            Self::ResultHighWordDropped => "without its result's high word",
            Self::OperandHighWordDropped => "without its operand's high word",
            Self::WrongLane => "with the first component's result in the last",
            Self::WrongRounding => "RTE and RTZ swapped",
            Self::WrongDenormals => "DenormPreserve and DenormFlushToZero swapped",
            Self::SpecializationIgnored => "specialization ignored",
        })
    }
}

impl Fault {
    /// Whether it is a mistake of a whole program, and not a fault of one opcode.
    pub fn is_structural(self) -> bool {
        matches!(self, Self::Structural(_))
    }

    pub fn strikes_whole_module(self) -> bool {
        matches!(self, Self::WrongRounding | Self::WrongDenormals | Self::SpecializationIgnored)
    }
}

/// `is_own` tells the case's instructions from those that were added to record the order of its atomics.
pub fn mutants<'m>(program: &Program<'m>, is_specialized: bool, is_own: impl Fn(Word) -> bool) -> Vec<Mutant<'m>> {
    let module = program.module;
    let mut all = subjects(module);
    all.retain(|subject| subject.instruction.result_id.is_none_or(&is_own));
    let mut groups = BTreeMap::<_, Vec<Subject>>::new();
    for subject in &all {
        let types: Vec<_> = subject.operands.iter().map(|id| module.type_of(*id)).collect();
        let manner = (subject.group_operation(), subject.setting());
        groups
            .entry((subject.opcode, subject.instruction.result_type, types, manner))
            .or_default()
            .push(subject.clone());
    }
    let mut mutants = Vec::new();
    for struck in groups.into_values() {
        mutants.extend(faults_of(module, &struck[0]).into_iter().map(|fault| Mutant { fault, struck: struck.clone() }));
    }
    for fault in [Fault::WrongRounding, Fault::WrongDenormals] {
        let mut operands = module.ir.execution_modes.iter().chain(&module.ir.annotations).flat_map(|any| &any.operands);
        if operands.any(|operand| opposite(operand, fault).is_some()) {
            mutants.push(Mutant { fault, struck: all.clone() });
        }
    }
    mutants.extend(is_specialized.then_some(Mutant { fault: Fault::SpecializationIgnored, struck: all }));
    let structural = mistakes(program).into_iter().map(Fault::Structural);
    mutants.extend(structural.map(|fault| Mutant { fault, struck: Vec::new() }));
    mutants
}

fn faults_of(module: &Module, subject: &Subject) -> Vec<Fault> {
    let Some(row) = subject.opcode.row().filter(|row| !row.widths.is_empty()) else { return Vec::new() };
    let result_type = subject.instruction.result_type;
    let type_of = |index: usize| module.type_of(*subject.operands.get(index)?);
    let is_wide = |scalar| matches!(scalar, Some(Scalar::Int { width: 64, .. }));
    let is_pure = row.family != Family::Atomic;
    let first = subject.first_value();
    let candidates = [
        (Fault::OperandsSwapped, row.is_ordered && type_of(first) == type_of(first + 1)),
        (Fault::Skipped, type_of(0) == result_type),
        (Fault::ResultHighWordDropped, is_wide(subject.result(module))),
        (Fault::OperandHighWordDropped, is_pure && is_wide(subject.operand(module, 0))),
        (Fault::WrongLane, result_type.and_then(|id| components(module, id)).is_some()),
        (Fault::ClusterIgnored, row.family == Family::Shuffle && subject.setting().is_some()),
        (Fault::EveryLaneElected, subject.opcode == Op::GroupNonUniformElect.into()),
    ];
    let other_scan = subject.group_operation().map(|own| match own {
        GroupOperation::Reduce | GroupOperation::ExclusiveScan => GroupOperation::InclusiveScan,
        GroupOperation::InclusiveScan => GroupOperation::ExclusiveScan,
        _ => GroupOperation::Reduce,
    });
    let is_float = matches!(subject.scalar(module), Some(Scalar::Float(_)));
    // An exchange takes floats, but the addition that it is taken for does not.
    let is_valid = |wrong: &Opcode| !(is_float && *wrong == Opcode::Core(Op::AtomicIAdd));
    let mistakes = row.confusions.iter().map(|(_, wrong)| *wrong).filter(is_valid).map(Fault::Mistaken);
    let mistakes = mistakes.chain(other_scan.map(Fault::WrongGroupOperation));
    mistakes.chain(candidates.into_iter().filter_map(|(fault, applies)| applies.then_some(fault))).collect()
}

fn components(module: &Module, type_id: Word) -> Option<u32> {
    let vector = module.global(type_id).filter(|declaration| declaration.class.opcode == Op::TypeVector)?;
    Some(vector.operands[1].unwrap_literal_bit32())
}

fn opposite(operand: &Operand, fault: Fault) -> Option<Operand> {
    use ExecutionMode::*;
    Some(match (fault, operand) {
        (Fault::WrongRounding, Operand::ExecutionMode(RoundingModeRTE)) => RoundingModeRTZ.into(),
        (Fault::WrongRounding, Operand::ExecutionMode(RoundingModeRTZ)) => RoundingModeRTE.into(),
        (Fault::WrongRounding, Operand::FPRoundingMode(FPRoundingMode::RTE)) => FPRoundingMode::RTZ.into(),
        (Fault::WrongRounding, Operand::FPRoundingMode(FPRoundingMode::RTZ)) => FPRoundingMode::RTE.into(),
        (Fault::WrongDenormals, Operand::ExecutionMode(DenormPreserve)) => DenormFlushToZero.into(),
        (Fault::WrongDenormals, Operand::ExecutionMode(DenormFlushToZero)) => DenormPreserve.into(),
        _ => return None,
    })
}

impl Mutant<'_> {
    /// The fault, with what a compiler would have to see to make it, and without the module's ids.
    pub fn bug(&self, program: &Program) -> String {
        if let Fault::Structural(mistake) = self.fault {
            return mistake.bug(program);
        }
        let module = program.module;
        let is_arithmetic = |subject: &&Subject| subject.opcode.row().is_some_and(|row| !row.widths.is_empty());
        let Some(subject) = self.struck.iter().find(is_arithmetic) else { return self.fault.to_string() };
        let (operand, result) = (subject.scalar(module), subject.result(module));
        let mut words = vec![subject.opcode.to_string()];
        words.extend(subject.group_operation().map(|operation| format!("{operation:?}")));
        words.extend(operand.map(|scalar| format!("on {scalar}")));
        words.extend(result.filter(|_| result != operand).map(|scalar| format!("to {scalar}")));
        format!("{} {}", words.join(" "), self.fault)
    }

    /// The module as a compiler with this fault would understand it.
    pub fn apply(&self, module: &Module) -> Module {
        if let Fault::Structural(mistake) = self.fault {
            return mistake.apply(module);
        }
        let mut ir = module.ir.clone();
        if self.fault.strikes_whole_module() {
            for operand in ir.execution_modes.iter_mut().chain(&mut ir.annotations).flat_map(|any| &mut any.operands) {
                *operand = opposite(operand, self.fault).unwrap_or(operand.clone());
            }
            return Module::new(ir);
        }
        let mut editor = Editor {
            module,
            next_id: ir.all_inst_iter().filter_map(|any| any.result_id).max().unwrap_or(0) + 1,
            moved: Vec::new(),
        };
        let mask = editor.low_word_mask(&mut ir, self);
        let blocks =
            ir.functions.iter_mut().flat_map(|function| &mut function.blocks).map(|block| &mut block.instructions);
        for code in blocks.chain([&mut ir.types_global_values]) {
            let edit =
                |instruction: Instruction| match self.struck.iter().find(|subject| *subject.instruction == instruction)
                {
                    Some(subject) => editor.rewrite(subject, self.fault, mask),
                    None => vec![instruction],
                };
            *code = std::mem::take(code).into_iter().flat_map(edit).collect();
        }
        // A decoration follows its instruction to the new id.
        for annotation in ir
            .annotations
            .iter_mut()
            .filter(|annotation| annotation.operands.get(1) != Some(&Decoration::SpecId.into()))
        {
            if let Some((_, new)) =
                editor.moved.iter().find(|(old, _)| annotation.operands.first() == Some(&Operand::IdRef(*old)))
            {
                annotation.operands[0] = Operand::IdRef(*new);
            }
        }
        Module::new(ir)
    }
}

struct Editor<'m> {
    module: &'m Module,
    next_id: Word,
    moved: Vec<(Word, Word)>,
}

impl Editor<'_> {
    fn new_instruction(&mut self, opcode: Op, type_id: Option<Word>, operands: Vec<Operand>) -> (Instruction, Operand) {
        self.next_id += 1;
        (Instruction::new(opcode, type_id, Some(self.next_id), operands), Operand::IdRef(self.next_id))
    }

    /// Declares 0xffffffff in the type that loses its high word.
    fn low_word_mask(&mut self, ir: &mut dr::Module, mutant: &Mutant) -> Option<Word> {
        let type_id = match mutant.fault {
            Fault::ResultHighWordDropped => mutant.struck[0].instruction.result_type?,
            Fault::OperandHighWordDropped => self.module.type_of(mutant.struck[0].operands[0])?,
            _ => return None,
        };
        let count = components(self.module, type_id);
        let scalar_type =
            if count.is_some() { self.module.global(type_id)?.operands[0].id_ref_any()? } else { type_id };
        let (scalar, id) =
            self.new_instruction(Op::Constant, Some(scalar_type), vec![Operand::LiteralBit64(0xffff_ffff)]);
        let vector =
            count.map(|count| self.new_instruction(Op::ConstantComposite, Some(type_id), vec![id; count as usize]).0);
        let after = ir.types_global_values.iter().position(|global| global.result_id == Some(type_id))? + 1;
        ir.types_global_values.splice(after..after, [scalar].into_iter().chain(vector));
        Some(self.next_id)
    }

    fn rewrite(&mut self, subject: &Subject, fault: Fault, mask: Option<Word>) -> Vec<Instruction> {
        let mut own = subject.instruction.clone();
        let (type_id, id) = (own.result_type, own.result_id);
        let is_value = |operand: &Operand| matches!(operand, Operand::IdRef(id) if subject.operands.contains(id));
        let values: Vec<usize> = (0..own.operands.len()).filter(|&index| is_value(&own.operands[index])).collect();
        let mask = Operand::IdRef(mask.unwrap_or(0));
        match fault {
            Fault::Mistaken(Opcode::Core(opcode)) => own = Instruction::new(opcode, type_id, id, own.operands),
            Fault::Mistaken(Opcode::Glsl(opcode)) => own.operands[1] = Operand::LiteralExtInstInteger(opcode as u32),
            Fault::OperandsSwapped => {
                own.operands.swap(values[subject.first_value()], values[subject.first_value() + 1])
            }
            Fault::WrongGroupOperation(other) => {
                own.operands.truncate(3);
                own.operands[1] = other.into();
            }
            Fault::ClusterIgnored => drop(own.operands.pop()),
            // A constant, such as the scope, is equal in all lanes.
            Fault::EveryLaneElected => {
                let operands = vec![own.operands[0].clone(), Operand::IdRef(own.operands[0].unwrap_id_scope())];
                own = Instruction::new(Op::GroupNonUniformAllEqual, type_id, id, operands);
            }
            Fault::Skipped => {
                // A specialization constant cannot be copied, but a condition can choose it either way.
                let first = own.operands[values[0]].clone();
                own = match subject.result(self.module) {
                    _ if subject.source != crate::Source::SpecConstantOp => {
                        Instruction::new(Op::CopyObject, type_id, id, vec![first])
                    }
                    Some(Scalar::Bool) => Instruction::new(Op::LogicalOr, type_id, id, vec![first.clone(), first]),
                    _ => Instruction::new(Op::BitwiseOr, type_id, id, vec![first.clone(), first]),
                };
            }
            Fault::OperandHighWordDropped => {
                let operands = vec![own.operands[values[0]].clone(), mask];
                let (masked, masked_id) =
                    self.new_instruction(Op::BitwiseAnd, self.module.type_of(subject.operands[0]), operands);
                own.operands[values[0]] = masked_id;
                return vec![masked, own];
            }
            _ => {
                let (right, right_id) = self.new_instruction(own.class.opcode, type_id, own.operands);
                self.moved.extend(id.zip(right.result_id));
                let count = type_id.and_then(|id| components(self.module, id)).unwrap_or(1);
                let lanes = (0..count - 1).chain([0]).map(Operand::LiteralBit32);
                let wrong = match fault {
                    Fault::WrongLane => Instruction::new(
                        Op::VectorShuffle,
                        type_id,
                        id,
                        [right_id.clone(), right_id].into_iter().chain(lanes).collect(),
                    ),
                    _ => Instruction::new(Op::BitwiseAnd, type_id, id, vec![right_id, mask]),
                };
                return vec![right, wrong];
            }
        }
        vec![own]
    }
}
