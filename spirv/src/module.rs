//! A loaded module, and the facts about it that specialization does not change.

use crate::opcode::Opcode;
use crate::types::Numeric;
use crate::{Error, load};
use cts_gen_model::Version;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use rspirv::dr::{self, Instruction, Operand};
use spirv::{Decoration, ExecutionMode, ExecutionModel, FPEncoding, GlslStd450Op, Op, Word};
use std::collections::{HashMap, HashSet};

#[derive(Clone)]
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
pub fn id_operands(instruction: &Instruction) -> impl Iterator<Item = Word> + '_ {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

/// The number in a literal operand.
pub fn literal(operand: &Operand) -> Option<u64> {
    match operand {
        Operand::LiteralBit32(word) => Some((*word).into()),
        Operand::LiteralBit64(words) => Some(*words),
        _ => None,
    }
}

impl Module {
    /// Loads `words`, which the validator must have accepted.
    pub fn load(words: &[u32]) -> Result<Self, Error> {
        load::load(words).map(Self::new)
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
    pub fn execution_modes(&self, entry: &EntryPoint) -> impl Iterator<Item = (ExecutionMode, &[Operand])> + use<'_> {
        let target = entry.function;
        self.ir.execution_modes.iter().filter_map(move |instruction| match &instruction.operands[..] {
            [Operand::IdRef(function), Operand::ExecutionMode(mode), rest @ ..] if *function == target => {
                Some((*mode, rest))
            }
            _ => None,
        })
    }

    pub fn has_mode(&self, entry: &EntryPoint, wanted: ExecutionMode) -> bool {
        self.execution_modes(entry).any(|(mode, _)| mode == wanted)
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

    /// `None` unless it is a scalar, a vector or a matrix.
    pub fn numeric(&self, type_id: Word) -> Option<Numeric> {
        let declaration = self.global(type_id)?;
        let part = || self.numeric(id_operands(declaration).next()?);
        let count = || declaration.operands.get(1).and_then(literal).map(|count| count as usize);
        match declaration.class.opcode {
            Op::TypeVector => Some(Numeric { components: count()?, ..part()? }),
            Op::TypeMatrix => Some(Numeric { columns: count()?, ..part()? }),
            _ => self.scalar(type_id).map(Numeric::scalar),
        }
    }

    /// The scalar of a scalar, vector or matrix type.
    pub fn scalar(&self, type_id: Word) -> Option<Scalar> {
        let declaration = self.global(type_id)?;
        match (declaration.class.opcode, &declaration.operands[..]) {
            (Op::TypeBool, _) => Some(Scalar::Bool),
            (Op::TypeInt, [Operand::LiteralBit32(width @ (8 | 16 | 32 | 64)), Operand::LiteralBit32(signed)]) => {
                Some(Scalar::Int { width: *width, signed: *signed == 1 })
            }
            (Op::TypeFloat, [Operand::LiteralBit32(width)]) => FloatFormat::ieee(*width).map(Scalar::Float),
            (Op::TypeFloat, [_, Operand::FPEncoding(FPEncoding::BFloat16KHR)]) => {
                Some(Scalar::Float(FloatFormat::BF16))
            }
            (Op::TypeVector | Op::TypeMatrix | Op::TypeCooperativeMatrixKHR, [Operand::IdRef(part), ..]) => {
                self.scalar(*part)
            }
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

    /// The id and the declaration of a type, or of its element if it is an array.
    pub fn without_array(&self, id: Word) -> Option<(Word, &Instruction)> {
        let declaration = self.global(id)?;
        match declaration.class.opcode {
            Op::TypeArray | Op::TypeRuntimeArray => self.without_array(id_operands(declaration).next()?),
            _ => Some((id, declaration)),
        }
    }

    fn annotations(&self, id: Word) -> impl Iterator<Item = &[Operand]> {
        self.annotations.get(&id).into_iter().flatten().map(Vec::as_slice)
    }

    /// The operands of a decoration, if `id` has it.
    pub fn decoration(&self, id: Word, wanted: Decoration) -> Option<&[Operand]> {
        self.annotations(id).find_map(|operands| operands.strip_prefix(&[Operand::Decoration(wanted)]))
    }

    pub fn decoration_number(&self, id: Word, wanted: Decoration) -> Option<u32> {
        self.decoration(id, wanted)?.first().and_then(literal).map(|number| number as u32)
    }

    pub fn member_decoration(&self, id: Word, member: usize, wanted: Decoration) -> Option<&[Operand]> {
        let prefix = [Operand::LiteralBit32(member as u32), Operand::Decoration(wanted)];
        self.annotations(id).find_map(|operands| operands.strip_prefix(&prefix))
    }

    pub fn is_block(&self, type_id: Word) -> bool {
        [Decoration::Block, Decoration::BufferBlock].iter().any(|wanted| self.decoration(type_id, *wanted).is_some())
    }

    /// Whether each member of a struct has the decoration.
    pub fn has_on_each_member(&self, type_id: Word, wanted: Decoration) -> bool {
        let members = self.global(type_id).filter(|of| of.class.opcode == Op::TypeStruct).map(|of| of.operands.len());
        members.is_some_and(|count| (0..count).all(|member| self.member_decoration(type_id, member, wanted).is_some()))
    }

    /// The type that a variable or a pointer leads to, or the element of that if it is an array.
    pub fn block_of(&self, pointer: Word) -> Option<Word> {
        let (_, pointee) = self.pointer(self.type_of(pointer)?)?;
        Some(self.without_array(pointee)?.0)
    }

    /// Whether a variable has the decoration, or each member of its block has.
    pub fn is_decorated_throughout(&self, variable: Word, wanted: Decoration) -> bool {
        self.decoration(variable, wanted).is_some()
            || self.block_of(variable).is_some_and(|block| self.has_on_each_member(block, wanted))
    }

    pub fn has_offsets(&self) -> bool {
        let offset = Operand::Decoration(Decoration::Offset);
        self.ir.annotations.iter().any(|annotation| annotation.operands.contains(&offset))
    }

    /// The name of an extended instruction's set, and its number there.
    pub fn extended(&self, instruction: &Instruction) -> Option<(&str, u32)> {
        let [Operand::IdRef(set), Operand::LiteralExtInstInteger(number), ..] = instruction.operands[..] else {
            return None;
        };
        let import = self.ir.ext_inst_imports.iter().find(|import| import.result_id == Some(set))?;
        Some((import.operands[0].unwrap_literal_string(), number))
    }

    /// An instruction of any other set than GLSL.std.450 is just an `OpExtInst`.
    pub fn opcode(&self, instruction: &Instruction) -> Opcode {
        let glsl = self.extended(instruction).filter(|(set, _)| *set == "GLSL.std.450");
        match glsl.and_then(|(_, number)| GlslStd450Op::from_u32(number)) {
            Some(opcode) => Opcode::Glsl(opcode),
            None => Opcode::Core(instruction.class.opcode),
        }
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
    /// Such as `main Fragment`, since entry points of different stages may share a name.
    pub fn with_stage(&self) -> String {
        format!("{} {:?}", self.name, self.model)
    }

    /// `None` for an OpenCL kernel.
    pub fn stage(&self) -> Option<Stage> {
        Some(match self.model {
            ExecutionModel::GLCompute => Stage::Compute,
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::TessellationControl => Stage::TessControl,
            ExecutionModel::TessellationEvaluation => Stage::TessEval,
            ExecutionModel::Geometry => Stage::Geometry,
            ExecutionModel::Fragment => Stage::Fragment,
            ExecutionModel::TaskNV | ExecutionModel::TaskEXT => Stage::Task,
            ExecutionModel::MeshNV | ExecutionModel::MeshEXT => Stage::Mesh,
            ExecutionModel::RayGenerationKHR => Stage::RayGeneration,
            ExecutionModel::IntersectionKHR => Stage::Intersection,
            ExecutionModel::AnyHitKHR => Stage::AnyHit,
            ExecutionModel::ClosestHitKHR => Stage::ClosestHit,
            ExecutionModel::MissKHR => Stage::Miss,
            ExecutionModel::CallableKHR => Stage::Callable,
            ExecutionModel::Kernel => return None,
        })
    }
}
