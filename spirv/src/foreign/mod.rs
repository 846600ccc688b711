//! Modules that were not written as templates: binaries, whole assembly files and GLSL.

mod compiler;
pub mod glsl;

use crate::{Compiled, text, tools, words};
use cts_gen_input::Error;
use cts_gen_model::Version;

/// Why there is no module.
#[derive(Clone, Debug)]
pub enum Stop {
    Invalid(Error),
    /// It may be valid, but needs this.
    Needs(String),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

/// Tries each of the minor versions in turn, since an error does not always say that the version is what is wrong.
pub fn in_first_version(minors: &[u8], attempt: impl Fn(Version) -> Result<Compiled, Stop>) -> Result<Compiled, Stop> {
    let mut errors = Vec::new();
    for &minor in minors {
        match attempt(Version(1, minor)) {
            Err(Stop::Invalid(error)) if error.cause().starts_with("invalid ") => errors.push(error),
            settled => return settled,
        }
    }
    // The validator's verdict on the first version that could do. Failing that, the last version knows the most.
    let is_telling = |error: &Error| error.cause().starts_with("invalid SPIR-V") && !blames_version(error);
    Err(errors.swap_remove(errors.iter().position(is_telling).unwrap_or(minors.len() - 1)).into())
}

fn blames_version(error: &Error) -> bool {
    ["SPIR-V 1.", "SPIR-V version", "SPV_", "spv1.", "OpEntryPoint interfaces"]
        .iter()
        .any(|sign| error.cause().contains(sign))
}

pub fn from_text(assembly: &str, version: Version) -> Result<Compiled, Stop> {
    Compiled::new(assembly.to_owned(), version).map_err(|error| {
        let declarations = text::parse(assembly).into_iter().filter(|any| any.opcode == "OpExtension");
        blame_old_tools(error, declarations.map(|extension| extension.operand(0).trim_matches('"').to_owned()))
    })
}

pub fn from_bytes(bytes: &[u8]) -> Result<Compiled, Stop> {
    from_words(words_of(bytes)?)
}

/// The magic number tells the byte order (specification, 3.1).
fn words_of(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let is_big_endian = bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes());
    let read = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    match bytes.as_chunks() {
        (words, []) => Ok(words.iter().map(|word| read(*word)).collect()),
        _ => Err(Error::new(format!("{} bytes are not a whole number of SPIR-V words", bytes.len()))),
    }
}

/// The name and the execution model of each, in a module that may yet prove invalid.
pub fn entry_points_in_bytes(bytes: &[u8]) -> Vec<(String, String)> {
    let entry = |instruction: &[u32]| match (words::opcode(instruction)?, instruction) {
        (spirv::Op::EntryPoint, [_, model, _, name @ ..]) => {
            Some((words::string(name), format!("{:?}", spirv::ExecutionModel::from_u32(*model)?)))
        }
        _ => None,
    };
    words::instructions(&words_of(bytes).unwrap_or_default()).filter_map(entry).collect()
}

pub fn entry_points_in_text(assembly: &str) -> Vec<(String, String)> {
    let entries = text::parse(assembly).into_iter().filter(|any| any.opcode == "OpEntryPoint");
    entries.map(|entry| (entry.operand(2).trim_matches('"').to_owned(), entry.operand(0).to_owned())).collect()
}

pub fn from_words(module: Vec<u32>) -> Result<Compiled, Stop> {
    let [spirv::MAGIC_NUMBER, version @ 0x1_0000..=0x1_0600, _, _, _, ..] = module[..] else {
        return Err(Error::new("the shader does not begin with a header of SPIR-V 1.0 to 1.6").into());
    };
    let extensions = words::extensions(&module);
    Compiled::from_words(module, Version(1, (version >> 8) as u8)).map_err(|error| blame_old_tools(error, extensions))
}

/// What the tools make of a module with an extension that they do not know says nothing about the module.
fn blame_old_tools(error: Error, extensions: impl IntoIterator<Item = String>) -> Stop {
    match extensions.into_iter().find(|name| !tools::knows_extension(name)) {
        Some(name) => Stop::Needs(format!("{name:.80}, which the linked SPIRV-Tools {} lacks", tools::version())),
        None => Stop::Invalid(error),
    }
}
