//! From a module's text to validated words.

use crate::diagnose::{invalid, unassembled};
use crate::link::{self, Baked};
use crate::module::{EntryPoint, Module};
use crate::text::Names;
use crate::tools::{self, RELAXATIONS, Refusal, Relaxation};
use crate::{bfloat16, words};
use cts_gen_input::{Error, Result};
use cts_gen_model::Version;
use cts_gen_model::pipeline::{self, Specialization, Stage};

#[derive(Clone)]
pub struct Compiled {
    pub text: String,
    pub words: Vec<u32>,
    pub names: Names,
    pub module: Module,
    pub target_env: String,
    /// The fewest that make the module valid.
    pub relaxations: Vec<Relaxation>,
    /// Whether it is a case's `shader`, whose ids were named by a compiler and not by a template.
    pub is_foreign: bool,
}

impl Compiled {
    pub fn new(text: String, version: Version) -> Result<Self> {
        let (words, names) = (assemble(&text, version)?, Names::of(&text));
        let target_env = target_env(&words, version);
        let relaxations =
            fewest_relaxations(&words, &target_env).map_err(|refusal| invalid(&text, &names, &refusal))?;
        let module = Module::load(&words).map_err(Error::new)?;
        Ok(Self { text, words, names, module, target_env, relaxations, is_foreign: false })
    }

    /// A module that was not assembled here. The driver gets `words` as they are.
    pub fn from_words(words: Vec<u32>, version: Version) -> Result<Self> {
        let refused = |refusal: Refusal| Error::new(format!("invalid SPIR-V: {}", refusal.message.trim()));
        let text = tools::disassemble(&words, &format!("spv{version}")).map_err(refused)?;
        // Errors are easier to follow in the text. Assembling it renumbers the ids, which nothing here depends on.
        let compiled = Self::new(text, version)?;
        tools::validate(&words, &compiled.target_env, &compiled.relaxations).map_err(refused)?;
        Ok(Self { words, ..compiled })
    }

    /// The same module with other values in its constants, which cannot change whether it is valid.
    pub fn with_constants(self, text: String) -> Result<Self> {
        let words = assemble(&text, self.module.version)?;
        Ok(Self { module: Module::load(&words).map_err(Error::new)?, text, words, ..self })
    }

    /// An error of reflection or of the evaluator, with names for its ids.
    pub fn explain(&self, error: impl ToString) -> Error {
        Error::new(self.names.explain(&error.to_string()))
    }

    pub fn is_kernel(&self) -> bool {
        is_kernel(&self.words)
    }

    /// The module as a pipeline takes it.
    pub fn stage(&self, entry: &EntryPoint, specialization: Vec<Specialization>) -> pipeline::Module {
        let stage = entry.stage().unwrap_or(Stage::Compute);
        let mut module = pipeline::Module::new(stage, &entry.name, self.words.clone());
        module.assembly = self.text.clone();
        module.target_env = self.target_env.clone();
        module.validator_flags = self.relaxations.iter().map(|relaxation| relaxation.flag.into()).collect();
        module.specialization = specialization;
        module
    }
}

/// One of cts-gen's own fragments, which has one entry point and takes no constants.
pub fn compile_fragment(fragment: &str, version: Version) -> Result<pipeline::Module> {
    let compiled = Compiled::new(link::link(fragment, version, &Baked::new())?, version)?;
    Ok(compiled.stage(&compiled.module.entry_points()[0], Vec::new()))
}

fn assemble(text: &str, version: Version) -> Result<Vec<u32>> {
    let text = bfloat16::for_the_assembler(text)?;
    tools::assemble(&text, &format!("spv{version}")).map_err(|refusal| unassembled(&text, &refusal))
}

/// Whether the module declares the capability Kernel. Capabilities come first.
fn is_kernel(module: &[u32]) -> bool {
    let mut declared = words::instructions(module).take_while(|any| words::opcode(any) == Some(spirv::Op::Capability));
    declared.any(|capability| capability[1..] == [spirv::Capability::Kernel as u32])
}

/// The first Vulkan that takes this SPIR-V. The runner itself needs 1.1.
pub fn target_env(words: &[u32], version: Version) -> String {
    match version.1 {
        _ if is_kernel(words) => format!("spv{version}"),
        0..=3 => "vulkan1.1".into(),
        4 => "vulkan1.1spv1.4".into(),
        5 => "vulkan1.2".into(),
        _ => "vulkan1.3".into(),
    }
}

fn fewest_relaxations(words: &[u32], environment: &str) -> Result<Vec<Relaxation>, Refusal> {
    let Err(refusal) = tools::validate(words, environment, &[]) else { return Ok(Vec::new()) };
    // The validator often names the option that it misses, which saves trying each.
    let named = RELAXATIONS.into_iter().find(|relaxation| refusal.message.contains(relaxation.flag));
    if let Some(named) = named.filter(|named| tools::validate(words, environment, &[*named]).is_ok()) {
        return Ok(vec![named]);
    }
    let mut needed = RELAXATIONS.to_vec();
    tools::validate(words, environment, &needed)?;
    for candidate in RELAXATIONS {
        let fewer: Vec<_> = needed.iter().copied().filter(|other| other.flag != candidate.flag).collect();
        if !fewer.is_empty() && tools::validate(words, environment, &fewer).is_ok() {
            needed = fewer;
        }
    }
    Ok(needed)
}
