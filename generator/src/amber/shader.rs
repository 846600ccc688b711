//! From a script's shader to a validated module, of the SPIR-V version that it needs.

use super::glsl;
use super::script::{Code, Shader};
use crate::compile::Compiled;
use crate::error::{Error, Result};
use crate::tools;
use cts_gen_model::Version;

/// `optimizations` are options of `spirv-opt`.
pub fn compile(shader: &Shader, optimizations: &[String]) -> Result<Compiled> {
    let compiled = match &shader.code {
        Code::Assembly(text) => {
            in_lowest_version(shader, &[0, 1, 2, 3, 4, 5, 6], |version| Compiled::new(text.clone(), version))
        }
        // Each attempt starts a process, and GLSL has nothing that needs just 1.1 or 1.2.
        Code::Glsl(text) => in_lowest_version(shader, &[0, 3, 4, 5, 6], |version| {
            from_bytes(&glsl::compile(text, version, &shader.place)?)
        }),
        Code::Binary(bytes) => from_bytes(bytes),
        Code::Unsupported(what) => Err(Error::new(format!("{what} cannot be compiled"))),
    };
    let optimized = |compiled: Compiled| match optimizations {
        [] => Ok(compiled),
        _ => from_words(tools::optimize(&compiled.words, &compiled.target_env, optimizations).map_err(Error::new)?),
    };
    compiled.and_then(optimized).map_err(|error| error.at(&shader.place))
}

/// Tries the minor versions in turn, for as long as the version may be what is wrong.
fn in_lowest_version(
    shader: &Shader,
    minors: &[u8],
    attempt: impl Fn(Version) -> Result<Compiled>,
) -> Result<Compiled> {
    if let Some(version) = shader.version {
        return attempt(version);
    }
    let mut errors = Vec::new();
    for &minor in minors {
        match attempt(Version(1, minor)) {
            Ok(compiled) => return Ok(compiled),
            Err(error) if blames_version(&error) => errors.push(error),
            // The validator's rules differ between versions in ways that its messages do not always say.
            Err(error) if error.cause().starts_with("invalid SPIR-V") => errors.push(error),
            Err(error) => return Err(error),
        }
    }
    let telling = errors.iter().position(|error| !blames_version(error)).unwrap_or(0);
    Err(errors.swap_remove(telling))
}

fn blames_version(error: &Error) -> bool {
    ["SPIR-V 1.", "SPIR-V version", "SPV_", "spv1.", "OpEntryPoint interfaces"]
        .iter()
        .any(|sign| error.cause().contains(sign))
}

fn from_bytes(bytes: &[u8]) -> Result<Compiled> {
    match bytes.as_chunks() {
        (words, []) => from_words(words.iter().map(|word| u32::from_le_bytes(*word)).collect()),
        _ => Err(Error::new(format!("{} bytes are not a whole number of SPIR-V words", bytes.len()))),
    }
}

fn from_words(words: Vec<u32>) -> Result<Compiled> {
    match words[..] {
        [spirv::MAGIC_NUMBER, version, _, _, _, ..] if (0x1_0000..=0x1_0600).contains(&version) => {
            Compiled::from_words(words, Version(1, (version >> 8) as u8))
        }
        _ => Err(Error::new("the shader does not begin with a header of SPIR-V 1.0 to 1.6")),
    }
}
