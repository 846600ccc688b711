//! The names of release 0.1, over `cts-gen-spirv` and the [`Evaluator`].

use crate::{Error, Evaluation, Evaluator, Invocations, MAX_STEPS, Undefined};
use cts_gen_model::{Environment, Layout, Scalar, Specialization, Stage, Version};
use cts_gen_spirv as current;
use rspirv::dr::{self, Instruction, Operand};
use spirv::{Decoration, ExecutionMode, ExecutionModel, StorageClass, Word};

/// To edit one, give an edited copy of `ir` to [`Module::new`].
pub struct Module {
    /// An `OpSpecConstantOp` stands among the globals as the plain instruction that it names.
    pub ir: dr::Module,
    pub version: Version,
    current: current::Module,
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

impl Module {
    /// Loads `words`, which the validator must have accepted.
    pub fn load(words: &[u32]) -> Result<Self, Error> {
        Ok(Self::new(current::Module::load(words)?.ir))
    }

    pub fn new(ir: dr::Module) -> Self {
        let current = current::Module::new(ir.clone());
        Self { ir, version: current.version, current }
    }

    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let entries = self.current.entry_points().into_iter();
        entries.map(|entry| EntryPoint { name: entry.name, model: entry.model, function: entry.function }).collect()
    }

    pub fn execution_modes(&self, entry: &EntryPoint) -> impl Iterator<Item = (ExecutionMode, &[Operand])> {
        self.current.execution_modes(&entry.current())
    }

    pub fn spec_constants(&self) -> Vec<SpecConstant> {
        let released = |current::SpecConstant { id, spec_id, scalar, default }| {
            Some(SpecConstant { id, spec_id, scalar: scalar.try_into().ok()?, default })
        };
        self.current.spec_constants().into_iter().filter_map(released).collect()
    }

    pub fn global(&self, id: Word) -> Option<&Instruction> {
        self.current.global(id)
    }

    pub fn type_of(&self, id: Word) -> Option<Word> {
        self.current.type_of(id)
    }

    pub fn scalar(&self, type_id: Word) -> Option<Scalar> {
        self.current.scalar(type_id)?.try_into().ok()
    }

    pub fn pointer(&self, type_id: Word) -> Option<(StorageClass, Word)> {
        self.current.pointer(type_id)
    }

    pub fn decoration(&self, id: Word, wanted: Decoration) -> Option<&[Operand]> {
        self.current.decoration(id, wanted)
    }

    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.current.code()
    }

    pub fn reachable_code(&self, entry: &EntryPoint) -> Vec<&Instruction> {
        self.current.reachable_code(&entry.current())
    }
}

impl EntryPoint {
    fn current(&self) -> current::EntryPoint {
        current::EntryPoint { name: self.name.clone(), model: self.model, function: self.function }
    }

    pub fn stage(&self) -> Option<Stage> {
        self.current().stage()?.try_into().ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Storage,
    Uniform,
    PushConstant,
    /// An image, a sampler or the like.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub id: Word,
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    pub written: bool,
    pub non_writable: bool,
    current: current::Resource,
}

pub struct Shader<'m> {
    pub module: &'m Module,
    pub entry: EntryPoint,
    /// Undefined behaviour in an `OpSpecConstantOp`, which no choice of inputs avoids.
    pub undefined_constant: Option<Undefined>,
    /// The most work in one evaluation.
    pub step_limit: u64,
    evaluator: Evaluator<'m>,
}

impl<'m> Shader<'m> {
    pub fn new(
        module: &'m Module,
        entry: EntryPoint,
        specialization: &[Specialization],
        maintenance8: bool,
    ) -> Result<Self, Error> {
        let specialization: Vec<_> = specialization.iter().map(|constant| (*constant).into()).collect();
        let mut environment = Environment::default();
        environment.maintenance8 = maintenance8;
        let evaluator = Evaluator::new(&module.current, entry.current(), &specialization, &environment)?;
        Ok(Self { module, entry, undefined_constant: evaluator.undefined_constant(), step_limit: MAX_STEPS, evaluator })
    }

    /// The bits of a scalar constant, after specialization.
    pub fn number(&self, id: Word) -> Option<u64> {
        self.evaluator.number(id)
    }

    pub fn local_size(&self) -> Result<[u32; 3], Error> {
        Ok(self.evaluator.shader().local_size()?)
    }

    pub fn workgroup_bytes(&self) -> u64 {
        self.evaluator.shader().workgroup_bytes()
    }

    /// The resources that the entry point uses statically, in the order of their declaration.
    pub fn resources(&self) -> Vec<Resource> {
        let released = |current: current::Resource| {
            let kind = match current.kind {
                current::ResourceKind::StorageBuffer => ResourceKind::Storage,
                current::ResourceKind::UniformBuffer => ResourceKind::Uniform,
                current::ResourceKind::PushConstants => ResourceKind::PushConstant,
                _ => ResourceKind::Opaque,
            };
            let current::Resource { id, set, binding, written, non_writable, .. } = current;
            Resource { id, kind, set, binding, written, non_writable, current }
        };
        self.evaluator.shader().resources().into_iter().map(released).collect()
    }

    pub fn layout(&self, resource: &Resource) -> Result<Layout, Error> {
        if let Some(what) = resource.current.beyond_numbers() {
            return Err(Error::Unknown(format!("%{}, which is {what}", resource.id)));
        }
        Layout::try_from(resource.current.layout()?).map_err(|error| Error::Unknown(error.to_string()))
    }

    /// Runs the entry point. `buffers` holds the values of each resource, by variable.
    /// A built-in that is not modelled is unconstrained.
    pub fn evaluate(&self, invocations: Invocations, buffers: Vec<(Word, Vec<u64>)>) -> Result<Evaluation, Error> {
        let (mut execution, variables) = self.evaluator.by_variable(invocations, buffers)?;
        execution.step_limit = self.step_limit;
        let finished = crate::machine::run(&self.evaluator.context, &execution, None)?;
        Ok(finished.results.by_variable(variables))
    }
}
