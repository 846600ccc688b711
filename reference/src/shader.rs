//! One entry point of a module with its specialization applied: types, constants and modes.

use crate::module::{id_operands, literal};
use crate::ops::{self, FloatControls};
use crate::types::{Kind, Types};
use crate::value::{Leaf, Origin, Value};
use crate::{EntryPoint, Error, Module, Undefined};
use cts_gen_model::{Allowed, Specialization};
use rspirv::dr::{Instruction, Operand};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, Word};
use std::collections::HashMap;

pub struct Shader<'m> {
    pub module: &'m Module,
    pub entry: EntryPoint,
    /// Undefined behaviour in an `OpSpecConstantOp`, which no choice of inputs avoids.
    pub undefined_constant: Option<Undefined>,
    /// The most work in one evaluation.
    pub step_limit: u64,
    /// With maintenance8, the signed remainder of a negative operand is defined.
    pub(crate) maintenance8: bool,
    pub(crate) types: Types,
    pub(crate) constants: HashMap<Word, Value>,
    pub(crate) controls: FloatControls,
}

impl<'m> Shader<'m> {
    pub fn new(
        module: &'m Module,
        entry: EntryPoint,
        specialization: &[Specialization],
        maintenance8: bool,
    ) -> Result<Self, Error> {
        let controls = FloatControls::of(module, &entry);
        let mut shader = Self {
            module,
            entry,
            undefined_constant: None,
            step_limit: crate::MAX_STEPS,
            maintenance8,
            types: Types::default(),
            constants: HashMap::new(),
            controls,
        };
        let supplied: HashMap<u32, u64> = specialization.iter().map(|entry| (entry.id, entry.bits)).collect();
        let specialized: HashMap<Word, u64> = module
            .spec_constants()
            .iter()
            .filter_map(|constant| Some((constant.id, supplied.get(&constant.spec_id)? & constant.scalar.mask())))
            .collect();
        for global in &module.ir.types_global_values {
            let Some(id) = global.result_id else { continue };
            if global.class.opcode.is_type() {
                if let Some(kind) = shader.type_kind(global)? {
                    shader.types.declare(id, kind)?;
                }
            } else if let Some(&bits) = specialized.get(&id) {
                shader.constants.insert(id, vec![Leaf::exact(bits)]);
            } else {
                match shader.constant(global) {
                    Ok(value) => drop(shader.constants.insert(id, value)),
                    // What is unknown is refused only where it is used.
                    Err(Error::Unknown(_)) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(shader)
    }

    fn type_kind(&self, declaration: &Instruction) -> Result<Option<Kind>, Error> {
        let ids: Vec<Word> = id_operands(declaration).collect();
        let count = || declaration.operands.get(1).and_then(literal).unwrap_or(0) as usize;
        Ok(Some(match declaration.class.opcode {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => {
                return Ok(declaration.result_id.and_then(|id| self.module.scalar(id)).map(Kind::Scalar));
            }
            Op::TypeVector => Kind::Vector { part: ids[0], count: count() },
            Op::TypeMatrix => Kind::Matrix { part: ids[0], count: count() },
            Op::TypeArray => match self.array_length(ids[1]) {
                Some(count) => Kind::Array { part: ids[0], count: count as usize },
                None => {
                    return Err(Error::Invalid(format!(
                        "the array length %{} is not a defined, positive number",
                        ids[1]
                    )));
                }
            },
            Op::TypeRuntimeArray => Kind::RuntimeArray { part: ids[0] },
            Op::TypeStruct => Kind::Struct(ids),
            Op::TypePointer => Kind::Pointer,
            _ => return Ok(None),
        }))
    }

    fn array_length(&self, id: Word) -> Option<u64> {
        let (_, largest) = self.module.scalar(self.module.type_of(id)?)?.limits();
        self.number(id).filter(|count| (1..=largest.min(u32::MAX.into())).contains(count))
    }

    fn constant(&mut self, global: &Instruction) -> Result<Value, Error> {
        let scalars = self.types.scalars(global.result_type.unwrap_or(0))?;
        let operands = || -> Result<Vec<Value>, Error> {
            let known =
                |id| self.constants.get(&id).cloned().ok_or_else(|| Error::Unknown(format!("the constant %{id}")));
            id_operands(global).map(known).collect()
        };
        Ok(match global.class.opcode {
            Op::ConstantNull | Op::Undef if global.result_type.and_then(|id| self.module.pointer(id)).is_some() => {
                return Err(Error::unknown(global));
            }
            Op::ConstantTrue | Op::SpecConstantTrue => vec![Leaf::exact(1)],
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => vec![Leaf::exact(0); scalars.len()],
            Op::Constant | Op::SpecConstant => {
                vec![Leaf::exact(literal(&global.operands[0]).unwrap_or(0) & scalars[0].mask())]
            }
            Op::ConstantComposite | Op::SpecConstantComposite => operands()?.concat(),
            Op::Undef => vec![Leaf::uniform(Allowed::Any); scalars.len()],
            opcode if opcode.is_constant() || matches!(opcode, Op::Variable | Op::ExtInst) => {
                return Err(Error::unknown(global));
            }
            _ => {
                ops::check_spec_constant_op(self, global)?;
                let (value, faults) = ops::apply(self, global, operands()?, None)?;
                self.undefined_constant =
                    self.undefined_constant.or(faults.first().map(|(_, cause)| Undefined::at(global, cause)));
                // It is a constant before any instruction sees it.
                value.into_iter().map(|leaf| leaf.with_origin(Origin::Given)).collect()
            }
        })
    }

    /// The bits of a scalar constant, after specialization.
    pub fn number(&self, id: Word) -> Option<u64> {
        self.constants.get(&id)?.first()?.bits_at(0)
    }

    /// The workgroup size. A `WorkgroupSize` constant overrides both execution modes.
    pub fn local_size(&self) -> Result<[u32; 3], Error> {
        let is_size = |id: &Word| {
            self.module.decoration(*id, Decoration::BuiltIn) == Some(&[Operand::BuiltIn(BuiltIn::WorkgroupSize)])
        };
        let ids = self.module.ir.types_global_values.iter().filter_map(|global| global.result_id);
        let constant = ids.filter(is_size).find_map(|id| self.constants.get(&id));
        let sizes: Option<Vec<u64>> = match constant {
            Some(value) => value.iter().map(|leaf| leaf.bits_at(0)).collect(),
            None => self.module.execution_modes(&self.entry).find_map(|(mode, operands)| match mode {
                ExecutionMode::LocalSize => operands.iter().map(literal).collect(),
                ExecutionMode::LocalSizeId => {
                    operands.iter().map(|operand| self.number(operand.id_ref_any()?)).collect()
                }
                _ => None,
            }),
        };
        match sizes.as_deref() {
            Some(&[x, y, z]) if [x, y, z].iter().all(|size| (1..1 << 20).contains(size)) => {
                Ok([x as u32, y as u32, z as u32])
            }
            Some(sizes) => {
                Err(Error::Invalid(format!("the workgroup size {sizes:?} has a side that is 0 or absurdly large")))
            }
            None => Err(Error::Invalid("the entry point has no defined workgroup size".into())),
        }
    }
}
