//! From a script's shader to a validated module, of the SPIR-V version that it needs.

use super::glsl;
use super::script::{Code, Shader};
use crate::compile::Compiled;
use crate::error::{Error, Result};
use crate::requirements::Needs;
use crate::tools;
use cts_gen_model::{Requirement, Version};

/// `optimizations` are options of `spirv-opt`. `stated` is what the script itself requires.
pub fn compile(shader: &Shader, optimizations: &[String], stated: &Needs) -> Result<Compiled> {
    // A script that asks for SPIR-V 1.4 means to test it, even where an earlier version would do.
    let first = stated.contains(&Requirement::Extension("VK_KHR_spirv_1_4".into())).then_some(4);
    let order = |minors: &[u8]| -> Vec<u8> {
        first.into_iter().chain(minors.iter().copied().filter(|&minor| Some(minor) != first)).collect()
    };
    let compiled = match &shader.code {
        Code::Assembly(text) => {
            in_lowest_version(shader, &order(&[0, 1, 2, 3, 4, 5, 6]), |version| Compiled::new(text.clone(), version))
        }
        // Each attempt starts a process, and GLSL has nothing that needs just 1.1 or 1.2.
        Code::Glsl(text) => in_lowest_version(shader, &order(&[0, 3, 4, 5, 6]), |version| {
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

/// Tries each of the minor versions in turn, since an error does not always say that the version is what is wrong.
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
            Err(error) => errors.push(error),
        }
    }
    // The validator's verdict on the first version that could do. Failing that, the last version knows the most.
    let telling = |error: &Error| error.cause().starts_with("invalid SPIR-V") && !blames_version(error);
    Err(errors.swap_remove(errors.iter().position(telling).unwrap_or(minors.len() - 1)))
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
