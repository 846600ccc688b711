//! One entry point of a module, with its specialization applied.

use super::declarations::Declarations;
use crate::Error;
use crate::module::{EntryPoint, Module, id_operands, literal};
use crate::types::Type;
use cts_gen_model::Environment;
use cts_gen_model::cooperative::{Matrix, MultiplyAdd};
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use rspirv::dr::{Instruction, Operand};
use spirv::{BuiltIn, Decoration, ExecutionMode, Word};

pub struct Shader<'m> {
    pub module: &'m Module,
    pub entry: EntryPoint,
    declarations: Declarations,
}

impl<'m> Shader<'m> {
    pub fn new(
        module: &'m Module,
        entry: EntryPoint,
        specialization: &[Specialization],
        environment: &Environment,
    ) -> Result<Self, Error> {
        Ok(Self { module, entry, declarations: Declarations::of(module, specialization, environment)? })
    }

    /// The type that `id` declares.
    pub fn declared(&self, id: Word) -> Option<&Type> {
        self.declarations.types.get(&id)
    }

    /// The cooperative matrix that `id` declares.
    pub fn matrix(&self, id: Word) -> Option<Matrix> {
        self.declarations.matrices.get(&id).copied()
    }

    pub fn matrix_of(&self, value: Word) -> Option<Matrix> {
        self.matrix(self.module.type_of(value)?)
    }

    /// What an `OpCooperativeMatrixMulAddKHR` does. Its operands say how it reads integers, whatever their types do.
    pub fn multiply_add(&self, instruction: &Instruction) -> Option<MultiplyAdd> {
        let flags = instruction.operands.iter().find_map(|operand| match operand {
            Operand::CooperativeMatrixOperands(flags) => Some(flags.bits()),
            _ => None,
        });
        let has_flag = |bit: usize| flags.unwrap_or(0) >> bit & 1 == 1;
        let ids = id_operands(instruction).chain(instruction.result_id);
        let all: [Matrix; 4] = ids.map(|id| self.matrix_of(id)).collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let components = std::array::from_fn(|place| match all[place].component {
            Scalar::Int { width, .. } => Scalar::Int { width, signed: has_flag(place) },
            float => float,
        });
        Some(MultiplyAdd { shape: [all[0].rows, all[1].columns, all[0].columns], components, saturates: has_flag(4) })
    }

    /// The bits of a scalar constant, unless it is a float that specialization computes.
    pub fn number(&self, id: Word) -> Option<u64> {
        self.declarations.constants.get(id)?.first()?.bits()
    }

    /// The first operand of an execution mode.
    pub fn mode_number(&self, wanted: ExecutionMode) -> Option<u32> {
        let (_, operands) = self.module.execution_modes(&self.entry).find(|(mode, _)| *mode == wanted)?;
        Some(literal(operands.first()?)? as u32)
    }

    /// The workgroup size. A `WorkgroupSize` constant overrides both execution modes.
    pub fn local_size(&self) -> Result<[u32; 3], Error> {
        let is_size = |id: &Word| {
            self.module.decoration(*id, Decoration::BuiltIn) == Some(&[Operand::BuiltIn(BuiltIn::WorkgroupSize)])
        };
        let ids = self.module.ir.types_global_values.iter().filter_map(|global| global.result_id);
        let constant = ids.filter(is_size).find_map(|id| self.declarations.constants.get(id));
        let sizes: Option<Vec<u64>> = match constant {
            Some(leaves) => leaves.iter().map(|leaf| leaf.bits()).collect(),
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
