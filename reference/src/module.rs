//! A loaded module, and the facts about it that specialization does not change.

use crate::Error;
use cts_gen_model::float::Format;
use cts_gen_model::{Scalar, Stage, Version};
use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr::{self, Instruction, Operand};
use spirv::{Decoration, ExecutionMode, ExecutionModel, Op, Word};
use std::collections::{HashMap, HashSet};

pub struct Module {
    /// An `OpSpecConstantOp` stands among the globals as the plain instruction that it names.
    pub ir: dr::Module,
    pub version: Version,
    globals: HashMap<Word, usize>,
    type_of: HashMap<Word, Word>,
    /// The operands that follow the target in each of its decorations, with groups spelt out.
    annotations: HashMap<Word, Vec<Vec<Operand>>>,
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub model: ExecutionModel,
    pub function: Word,
}

#[derive(Clone, Copy, Debug)]
pub struct SpecConstant {
    pub id: Word,
    pub spec_id: u32,
    pub scalar: Scalar,
    pub default: u64,
}

/// rspirv's loader, but for the instructions outside functions that it refuses.
#[derive(Default)]
struct Loader {
    inner: dr::Loader,
    in_function: bool,
    mode_ids: Vec<Instruction>,
    globals: Vec<Instruction>,
}

impl Consumer for Loader {
    fn initialize(&mut self) -> ParseAction {
        self.inner.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.inner.finalize()
    }

    fn consume_header(&mut self, header: dr::ModuleHeader) -> ParseAction {
        self.inner.consume_header(header)
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        let opcode = instruction.class.opcode;
        self.in_function = opcode == Op::Function || self.in_function && opcode != Op::FunctionEnd;
        if opcode == Op::ExecutionModeId {
            self.mode_ids.push(instruction);
        } else if !self.in_function && (opcode.is_type() || instruction.result_type.is_some()) {
            self.globals.push(instruction);
        } else {
            return self.inner.consume_instruction(instruction);
        }
        ParseAction::Continue
    }
}

/// Rewrites each `OpSpecConstantOp` as its operation, since rspirv parses only one literal in one.
fn unwrap_spec_constant_ops(words: &[u32]) -> Vec<u32> {
    let (header, mut rest) = words.split_at(words.len().min(5));
    let mut plain = header.to_vec();
    while let Some(&first) = rest.first() {
        let (instruction, after) = rest.split_at((first as usize >> 16).clamp(1, rest.len()));
        match instruction {
            [_, result_type, id, opcode, operands @ ..] if first & 0xffff == Op::SpecConstantOp as u32 => {
                plain.extend([((first >> 16) - 1) << 16 | opcode & 0xffff, *result_type, *id]);
                plain.extend(operands);
            }
            _ => plain.extend(instruction),
        }
        rest = after;
    }
    plain
}

fn annotations_by_target(ir: &dr::Module) -> HashMap<Word, Vec<Vec<Operand>>> {
    let mut annotations = HashMap::<Word, Vec<Vec<Operand>>>::new();
    for annotation in &ir.annotations {
        let [Operand::IdRef(first), rest @ ..] = &annotation.operands[..] else { continue };
        let operands_per_target = match annotation.class.opcode {
            Op::GroupDecorate => 1,
            Op::GroupMemberDecorate => 2,
            _ => {
                annotations.entry(*first).or_default().push(rest.to_vec());
                continue;
            }
        };
        let group = annotations.get(first).cloned().unwrap_or_default();
        for target in rest.chunks(operands_per_target) {
            let [Operand::IdRef(id), member @ ..] = target else { continue };
            annotations.entry(*id).or_default().extend(group.iter().map(|decoration| [member, decoration].concat()));
        }
    }
    annotations
}

/// The ids among an instruction's operands.
pub(crate) fn id_operands(instruction: &Instruction) -> impl Iterator<Item = Word> + '_ {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

pub(crate) fn literal(operand: &Operand) -> Option<u64> {
    match operand {
        Operand::LiteralBit32(word) => Some((*word).into()),
        Operand::LiteralBit64(words) => Some(*words),
        _ => None,
    }
}

impl Module {
    /// Loads `words`, which the validator must have accepted.
    pub fn load(words: &[u32]) -> Result<Self, Error> {
        let mut loader = Loader::default();
        rspirv::binary::parse_words(unwrap_spec_constant_ops(words), &mut loader)
            .map_err(|error| Error::Invalid(format!("cannot load the module: {error}")))?;
        let mut ir = loader.inner.module();
        ir.execution_modes.extend(loader.mode_ids);
        ir.types_global_values = loader.globals;
        Ok(Self::new(ir))
    }

    /// Indexes a module in the form of [`Module::ir`], such as an edited copy of one.
    pub fn new(ir: dr::Module) -> Self {
        let (major, minor) = ir.header.as_ref().map_or((1, 0), dr::ModuleHeader::version);
        let annotations = annotations_by_target(&ir);
        let globals = ir.types_global_values.iter().enumerate();
        Self {
            version: Version(major, minor),
            globals: globals.filter_map(|(index, global)| Some((global.result_id?, index))).collect(),
            type_of: ir.all_inst_iter().filter_map(|any| any.result_id.zip(any.result_type)).collect(),
            annotations,
            ir,
        }
    }

    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let read = |entry: &Instruction| match &entry.operands[..] {
            [Operand::ExecutionModel(model), Operand::IdRef(function), Operand::LiteralString(name), ..] => {
                Some(EntryPoint { name: name.clone(), model: *model, function: *function })
            }
            _ => None,
        };
        self.ir.entry_points.iter().filter_map(read).collect()
    }

    /// An entry point's execution modes, each with its further operands.
    pub fn execution_modes(&self, entry: &EntryPoint) -> impl Iterator<Item = (ExecutionMode, &[Operand])> {
        let target = entry.function;
        self.ir.execution_modes.iter().filter_map(move |instruction| match &instruction.operands[..] {
            [Operand::IdRef(function), Operand::ExecutionMode(mode), rest @ ..] if *function == target => {
                Some((*mode, rest))
            }
            _ => None,
        })
    }

    pub fn spec_constants(&self) -> Vec<SpecConstant> {
        let read = |constant: &Instruction| {
            let id = constant.result_id?;
            let spec_id = self.decoration_number(id, Decoration::SpecId)?;
            let scalar = self.scalar(constant.result_type?)?;
            let is_true = constant.class.opcode == Op::SpecConstantTrue;
            let default = constant.operands.first().and_then(literal).unwrap_or(is_true.into()) & scalar.mask();
            Some(SpecConstant { id, spec_id, scalar, default })
        };
        self.ir.types_global_values.iter().filter_map(read).collect()
    }

    /// The type, constant or module-scope variable with this id.
    pub fn global(&self, id: Word) -> Option<&Instruction> {
        self.globals.get(&id).map(|&index| &self.ir.types_global_values[index])
    }

    pub fn type_of(&self, id: Word) -> Option<Word> {
        self.type_of.get(&id).copied()
    }

    /// The scalar of a scalar, vector or matrix type.
    pub fn scalar(&self, type_id: Word) -> Option<Scalar> {
        let declaration = self.global(type_id)?;
        match (declaration.class.opcode, &declaration.operands[..]) {
            (Op::TypeBool, _) => Some(Scalar::Bool),
            (Op::TypeInt, [Operand::LiteralBit32(width @ (8 | 16 | 32 | 64)), Operand::LiteralBit32(signed)]) => {
                Some(Scalar::Int { width: *width, signed: *signed == 1 })
            }
            (Op::TypeFloat, [Operand::LiteralBit32(width)]) => Format::with_width(*width).map(Scalar::Float),
            (Op::TypeVector | Op::TypeMatrix, [Operand::IdRef(part), _]) => self.scalar(*part),
            _ => None,
        }
    }

    /// The storage class and pointee of a pointer type.
    pub fn pointer(&self, type_id: Word) -> Option<(spirv::StorageClass, Word)> {
        match self.global(type_id)?.operands[..] {
            [Operand::StorageClass(class), Operand::IdRef(pointee)] => Some((class, pointee)),
            _ => None,
        }
    }

    fn annotations(&self, id: Word) -> impl Iterator<Item = &[Operand]> {
        self.annotations.get(&id).into_iter().flatten().map(Vec::as_slice)
    }

    /// The operands of a decoration, if `id` has it.
    pub fn decoration(&self, id: Word, wanted: Decoration) -> Option<&[Operand]> {
        self.annotations(id).find_map(|operands| operands.strip_prefix(&[Operand::Decoration(wanted)]))
    }

    pub(crate) fn decoration_number(&self, id: Word, wanted: Decoration) -> Option<u32> {
        self.decoration(id, wanted)?.first().and_then(literal).map(|number| number as u32)
    }

    pub(crate) fn member_decoration(&self, id: Word, member: usize, wanted: Decoration) -> Option<&[Operand]> {
        let prefix = [Operand::LiteralBit32(member as u32), Operand::Decoration(wanted)];
        self.annotations(id).find_map(|operands| operands.strip_prefix(&prefix))
    }

    /// The instructions of all function bodies.
    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.ir.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions)
    }

    /// The instructions of an entry point's function, and of all that it calls.
    pub fn reachable_code(&self, entry: &EntryPoint) -> Vec<&Instruction> {
        let (mut pending, mut seen, mut code) = (vec![entry.function], HashSet::new(), Vec::new());
        while let Some(id) = pending.pop() {
            let functions =
                self.ir.functions.iter().filter(|function| function.def_id() == Some(id) && seen.insert(id));
            for instruction in functions.flat_map(|function| &function.blocks).flat_map(|block| &block.instructions) {
                if instruction.class.opcode == Op::FunctionCall {
                    pending.extend(id_operands(instruction).next());
                }
                code.push(instruction);
            }
        }
        code
    }
}

impl EntryPoint {
    pub fn stage(&self) -> Option<Stage> {
        Some(match self.model {
            ExecutionModel::GLCompute => Stage::Compute,
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::TessellationControl => Stage::TessControl,
            ExecutionModel::TessellationEvaluation => Stage::TessEval,
            ExecutionModel::Geometry => Stage::Geometry,
            ExecutionModel::Fragment => Stage::Fragment,
            _ => return None,
        })
    }
}
