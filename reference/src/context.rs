//! All that is the same for every invocation of an entry point: types, constants, modes and the environment.

use crate::Error;
use crate::controls::{FloatControls, Relaxed, fed_onward};
use crate::value::Value;
use cts_gen_model::Environment;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{MAX_LEAVES, Type};
use cts_gen_spirv::{Module, Shader};
use spirv::Word;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

pub(crate) struct Context<'m> {
    pub module: &'m Module,
    pub shader: Shader<'m>,
    pub environment: Environment,
    pub controls: FloatControls,
    pub constants: HashMap<Word, Value>,
    /// `None` if nothing is decorated `RelaxedPrecision`.
    pub relaxed: Option<Relaxed>,
    fed_onward: OnceCell<HashSet<Word>>,
}

impl<'m> Context<'m> {
    /// With no constants yet.
    pub fn new(shader: Shader<'m>, environment: Environment) -> Result<Self, Error> {
        let module = shader.module;
        let mut ids = module.ir.types_global_values.iter().filter_map(|global| global.result_id);
        if let Some(id) = ids.find(|id| shader.declared(*id).is_some_and(is_too_large)) {
            return Err(Error::Limit(format!("the type %{id} is past the limit of {MAX_LEAVES} scalars")));
        }
        let controls = FloatControls::of(module, &shader.entry);
        let (relaxed, fed_onward) = (Relaxed::of(module), OnceCell::new());
        Ok(Self { module, shader, environment, controls, constants: HashMap::new(), relaxed, fed_onward })
    }

    /// Whether anything may compute with a result, which is otherwise only written out.
    pub fn is_fed_onward(&self, id: Word) -> bool {
        self.fed_onward.get_or_init(|| fed_onward(self.module)).contains(&id)
    }

    /// The type that `id` declares, if the evaluator has values of it.
    pub fn declared(&self, id: Word) -> Result<&Type, Error> {
        let known = self.shader.declared(id).filter(|declared| !declared.has_opaque());
        known.ok_or_else(|| Error::Unknown(format!("the type %{id}")))
    }

    pub fn type_of(&self, value: Word) -> Result<&Type, Error> {
        self.declared(self.module.type_of(value).unwrap_or(0))
    }

    pub fn pointee(&self, pointer: Word) -> Result<&Type, Error> {
        let pointee = self.module.type_of(pointer).and_then(|id| self.module.pointer(id));
        self.declared(pointee.ok_or_else(|| Error::Unknown(format!("the pointer %{pointer}")))?.1)
    }

    /// The type of each leaf of a value.
    pub fn scalars_of(&self, value: Word) -> Result<Vec<Scalar>, Error> {
        self.type_of(value).map(Type::scalars)
    }
}

fn is_too_large(declared: &Type) -> bool {
    let length = declared.elements().and_then(|(_, length)| length);
    !declared.has_opaque() && declared.leaves().max(length.unwrap_or(0)) > MAX_LEAVES
}

/// The part of a composite that a literal index names, and the leaves that come before it.
pub(crate) fn part(whole: &Type, index: usize) -> Result<(Type, usize), Error> {
    whole.part(index).ok_or_else(|| Error::Invalid(format!("a composite has no part {index}")))
}
