//! What a case has that others may have too: on its axes and in its modules.

use super::case::{Case, is_subject, label_of};
use crate::catalog::Catalog;
use cts_gen_generator::Source;
use cts_gen_spirv::opcode::{Family, Opcode};
use cts_gen_spirv::types::Numeric;
use cts_gen_spirv::uses::{self, Word};
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::{Instruction, Operand};
use spirv::Op;
use std::collections::{BTreeSet, HashMap};
use std::fmt;

/// Some thousand traits might tell cases apart.
const TRAIT_BITS: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Trait {
    Does(Work),
    /// With an operand or a result of that type, width or storage class.
    On(Work, String),
    /// With a constant in that place among its operands.
    Constant(Work, usize),
    /// With an operand that the second made.
    Fed(Work, Opcode),
    /// An axis and a label.
    Axis(String, String),
    /// A capability, a decoration, an execution mode or another of Khronos' enumerants.
    Enumerant(String),
    /// The place of its entry in a case file.
    Entry(String),
}

/// An instruction, or any of its family.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Work {
    Opcode(Opcode),
    Family(String),
}

impl Trait {
    /// The bits that naming it in a rule costs. There are more of some kinds, and so more that fit by chance.
    pub(super) fn cost(&self) -> f64 {
        let extras = [
            (matches!(self.work(), Some(Work::Family(_))), 2.0),
            (matches!(self, Self::Fed(..)), 4.0),
            (self.is_plumbing(), 4.0),
        ];
        TRAIT_BITS + extras.into_iter().filter_map(|(applies, bits)| applies.then_some(bits)).sum::<f64>()
    }

    pub(super) fn work(&self) -> Option<&Work> {
        match self {
            Self::Does(work) | Self::On(work, _) | Self::Constant(work, _) | Self::Fed(work, _) => Some(work),
            Self::Axis(..) | Self::Enumerant(_) | Self::Entry(_) => None,
        }
    }

    pub(super) fn is_opcode(&self, name: &str) -> bool {
        matches!(self, Self::Does(Work::Opcode(opcode)) if opcode.name() == name)
    }

    /// Whether it is about moving values around, as every module does.
    pub(super) fn is_plumbing(&self) -> bool {
        use Op::*;
        match self.work() {
            Some(Work::Opcode(opcode)) => {
                opcode.family() == Some(Family::Composite)
                    || matches!(opcode, Opcode::Core(Load | Store | AccessChain | Variable | Branch | Return))
            }
            Some(Work::Family(name)) => *name == family_name(Family::Composite),
            None => false,
        }
    }
}

impl fmt::Display for Trait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Does(work) => write!(f, "{work}"),
            Self::On(work, what) => write!(f, "{work} on {what}"),
            Self::Constant(work, place) => write!(f, "{work} with a constant as operand {}", place + 1),
            Self::Fed(work, maker) => write!(f, "{work} of {}", maker.name()),
            Self::Axis(axis, label) => write!(f, "{axis} {label}"),
            Self::Enumerant(text) | Self::Entry(text) => f.write_str(text),
        }
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opcode(opcode) => f.write_str(opcode.name()),
            Self::Family(name) => write!(f, "{name} instructions"),
        }
    }
}

fn family_name(family: Family) -> String {
    format!("{family:?}")
}

/// Those that take no building.
pub(super) fn of_entry(catalog: &Catalog, source: &Source) -> BTreeSet<Trait> {
    let axes = catalog.axes(source).into_iter().map(|(axis, label)| Trait::Axis(axis, label));
    axes.chain([Trait::Entry(catalog.location(source))]).collect()
}

pub(super) fn of_case(catalog: &Catalog, source: &Source) -> BTreeSet<Trait> {
    let mut traits = of_entry(catalog, source);
    let modules = catalog.plan(source).map(|planned| planned.plan.modules).unwrap_or_default();
    for module in modules.iter().filter_map(|module| Module::load(&module.words).ok()) {
        add_module(&module, &mut traits);
    }
    traits
}

/// An instruction of its modules that a part of its name spells.
pub(super) fn named_opcode(case: &Case, traits: &BTreeSet<Trait>) -> Option<&'static str> {
    let spelt = |one: &Trait| match one {
        Trait::Does(Work::Opcode(opcode)) if is_subject(*opcode) => Some((label_of(*opcode), opcode.name())),
        _ => None,
    };
    let opcodes: HashMap<_, _> = traits.iter().filter_map(spelt).collect();
    let mut parts = case.name.split('.').chain(case.axes.iter().map(|(_, label)| label.as_str()));
    parts.find_map(|part| opcodes.get(&part.to_lowercase()).copied())
}

fn add_module(module: &Module, traits: &mut BTreeSet<Trait>) {
    let makers: HashMap<_, _> = module.ir.all_inst_iter().filter_map(|any| Some((any.result_id?, any))).collect();
    for (instruction, words) in uses::instructions(module) {
        traits.extend(instruction.operands.iter().filter_map(enumerant).map(Trait::Enumerant));
        let opcode = module.opcode(instruction);
        if !does_work(instruction) {
            continue;
        }
        let makers: Vec<_> = id_operands(instruction).filter_map(|id| makers.get(&id)).collect();
        let family = opcode.family().map(|family| Work::Family(family_name(family)));
        for work in family.into_iter().chain([Work::Opcode(opcode)]) {
            traits.insert(Trait::Does(work.clone()));
            traits.extend(words.iter().flat_map(|word| of_word(&work, *word)));
            for (place, maker) in makers.iter().filter(|maker| maker.result_type.is_some()).enumerate() {
                traits.insert(match maker.class.opcode.is_constant() {
                    true => Trait::Constant(work.clone(), place),
                    false => Trait::Fed(work.clone(), module.opcode(maker)),
                });
            }
        }
    }
}

fn of_word(work: &Work, word: Word) -> Vec<Trait> {
    let on = |what: String| Trait::On(work.clone(), what);
    match word {
        Word::Opcode(Opcode::Core(Op::SpecConstantOp)) => vec![on("specialization constants".into())],
        Word::Type(Numeric { scalar, components, .. }) => {
            let width = scalar.width();
            let kind = if scalar.is_integer() { format!("{width}-bit integers") } else { scalar.to_string() };
            let sized = (width > 1).then(|| format!("{width}-bit values"));
            let shape = (components > 1).then(|| "vectors".to_owned());
            [Some(kind), sized, shape].into_iter().flatten().map(on).collect()
        }
        Word::StorageClass(_) => vec![on(format!("{word} memory"))],
        _ => Vec::new(),
    }
}

fn does_work(instruction: &Instruction) -> bool {
    use Op::*;
    let opcode = instruction.class.opcode;
    let declares = opcode.is_type() || opcode.is_constant() || opcode.is_annotation() || opcode.is_debug();
    let is_header = matches!(opcode, Capability | Extension | ExtInstImport | MemoryModel | EntryPoint);
    let is_frame = matches!(opcode, ExecutionMode | ExecutionModeId | Function | FunctionEnd | Label);
    !(declares || is_header || is_frame)
}

fn enumerant(operand: &Operand) -> Option<String> {
    match operand {
        Operand::Capability(_)
        | Operand::Decoration(_)
        | Operand::BuiltIn(_)
        | Operand::ExecutionModel(_)
        | Operand::ExecutionMode(_)
        | Operand::Dim(_)
        | Operand::GroupOperation(_) => Some(operand.to_string()),
        Operand::ImageOperands(flags) if !flags.is_empty() => Some(operand.to_string()),
        Operand::FunctionControl(flags) if !flags.is_empty() => Some(operand.to_string()),
        Operand::LoopControl(flags) if !flags.is_empty() => Some(operand.to_string()),
        Operand::SelectionControl(flags) if !flags.is_empty() => Some(operand.to_string()),
        _ => None,
    }
}
