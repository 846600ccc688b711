//! A case's module: its constants chosen, linked, assembled and validated.

use super::settings;
use crate::inputs::baked::{BakedConstants, Host};
use crate::inputs::recipe::{CaseKeys, Recipe};
use crate::inputs::stage::OtherStage;
use cts_gen_input::Result;
use cts_gen_model::pipeline::{Specialization, Stage};
use cts_gen_model::{Environment, Version};
use cts_gen_spirv::{Compiled, DebugInfo, EntryPoint, Shader, link};
use spirv::{BuiltIn, Decoration, StorageClass};

pub struct Assembled<'t> {
    pub compiled: Compiled,
    pub entry: EntryPoint,
    pub constants: BakedConstants<'t>,
    /// Empty for a whole module, which takes no constants.
    fragment: &'t str,
    /// What the case itself specializes.
    stated: Vec<Specialization>,
    debug_info: DebugInfo,
}

impl<'t> Assembled<'t> {
    pub fn new(text: &'t str, case: CaseKeys) -> Result<Self> {
        let version = version_of(text, case)?;
        let is_fragment = link::is_fragment(text);
        let fragment = if is_fragment { text } else { "" };
        let constants = BakedConstants::choose(fragment, case)?;
        let whole = if is_fragment { link::link(fragment, version, &constants.baked())? } else { text.to_owned() };
        let compiled = match settings::debug_info(case)? {
            DebugInfo::None => Compiled::new(whole, version),
            // The module's own faults are easier to see without it.
            level => Compiled::new(level.add(whole.clone(), version), version)
                .map_err(|error| Compiled::new(whole, version).err().unwrap_or(error)),
        };
        let compiled =
            compiled.map_err(|error| if is_fragment { error } else { link::blame_memory_model(error, text) })?;
        Self::of(compiled, constants, fragment, case)
    }

    /// The module of a case's `shader`.
    pub fn foreign(compiled: Compiled, case: CaseKeys) -> Result<Self> {
        Self::of(compiled, BakedConstants::choose("", case)?, "", case)
    }

    fn of(compiled: Compiled, constants: BakedConstants<'t>, fragment: &'t str, case: CaseKeys) -> Result<Self> {
        let entry = settings::entry_point(case, &compiled)?;
        let stated = settings::specialization(case, &compiled)?;
        Ok(Self { compiled, entry, constants, fragment, stated, debug_info: settings::debug_info(case)? })
    }

    /// A kernel counts as a compute shader.
    pub fn stage(&self) -> Stage {
        self.entry.stage().unwrap_or(Stage::Compute)
    }

    pub fn specialization(&self) -> Vec<Specialization> {
        [&self.stated[..], &self.constants.specialization()].concat()
    }

    /// With the further constants that a search has `found`.
    pub fn shader(&self, found: &[Specialization], environment: &Environment) -> Result<Shader<'_>> {
        let specialization = [&self.specialization()[..], found].concat();
        let shader = Shader::new(&self.compiled.module, self.entry.clone(), &specialization, environment);
        shader.map_err(|error| self.compiled.explain(error))
    }

    pub fn specialize(&mut self, found: &[Specialization]) {
        self.stated.extend(found);
    }

    /// Another stage of its draw, from the same template. `others` are those that there are so far.
    pub fn other_stage(&self, text: &str, others: &[OtherStage], case: CaseKeys) -> Result<OtherStage> {
        let earlier = others.iter().map(|other| &other.compiled).chain([&self.compiled]);
        let (version, neighbours) = (version_of(text, case)?, earlier.flat_map(neighbours).collect::<Vec<_>>());
        let whole = match link::is_fragment(text) {
            true => link::link_beside(text, version, &link::Baked::new(), &neighbours)?,
            false => text.to_owned(),
        };
        OtherStage::new(Compiled::new(self.debug_info.add(whole, version), version)?)
    }

    /// Whether it shows its results in its outputs alone.
    pub fn has_only_outputs(&self) -> bool {
        let shows_nothing_else = |shader: Shader| {
            let has_outputs = !shader.locations(StorageClass::Output).is_empty()
                || [BuiltIn::FragDepth, BuiltIn::Position].into_iter().any(|own| shader.writes_built_in(own));
            let stores =
                shader.resources().iter().any(|one| one.written) || shader.addressed_types().iter().any(|one| one.1);
            has_outputs && !stores
        };
        self.shader(&[], &Environment::default()).is_ok_and(shows_nothing_else)
    }

    /// Its variables that have bindings, which another stage must not take.
    pub fn neighbours(&self) -> Vec<link::Neighbour> {
        neighbours(&self.compiled).collect()
    }

    /// The same module with constants that each give some defined result.
    pub fn settle_constants(mut self, recipe: &Recipe, environment: &Environment) -> Result<Self> {
        let host = Host { compiled: &self.compiled, entry: &self.entry, stated: &self.stated, environment, recipe };
        if self.constants.replace_undefined(&host)? && self.constants.has_plain_constants() {
            let version = self.compiled.module.version;
            let linked = link::link(self.fragment, version, &self.constants.baked())?;
            self.compiled = self.compiled.with_constants(self.debug_info.add(linked, version))?;
        }
        Ok(self)
    }
}

fn version_of(text: &str, case: CaseKeys) -> Result<Version> {
    let stated = settings::stated_version(case.keys, case.scope)?;
    Ok(stated.unwrap_or_else(|| settings::DEFAULT_SPIRV.max(link::least_version(text))))
}

fn neighbours(compiled: &Compiled) -> impl Iterator<Item = link::Neighbour> {
    let ids = compiled.module.ir.types_global_values.iter().filter_map(|global| global.result_id);
    ids.filter_map(|id| {
        let number = |decoration| compiled.module.decoration_number(id, decoration);
        let (set, binding) = (number(Decoration::DescriptorSet)?, number(Decoration::Binding)?);
        Some(link::Neighbour { id: format!("%{}", compiled.names.name(id)), set, binding })
    })
}
