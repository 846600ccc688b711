//! From a script's shader to a validated module, of the SPIR-V version that it needs.

use crate::glsl;
use crate::script::{Code, Parsed, Shader, Stop};
use cts_gen_input::Error;
use cts_gen_model::{Requirement, Version};
use cts_gen_spirv::requirements::Needs;
use cts_gen_spirv::{Compiled, text, tools, words};

/// `optimizations` are options of `spirv-opt`. `stated` is what the script itself requires.
pub fn compile(shader: &Shader, optimizations: &[String], stated: &Needs) -> Parsed<Compiled> {
    // A script that asks for SPIR-V 1.4 means to test it, even where an earlier version would do.
    let first = stated.contains(&Requirement::Extension("VK_KHR_spirv_1_4".into())).then_some(4);
    let order = |minors: &[u8]| -> Vec<u8> {
        first.into_iter().chain(minors.iter().copied().filter(|&minor| Some(minor) != first)).collect()
    };
    let compiled = match &shader.code {
        Code::Assembly(text) => {
            in_lowest_version(shader, &order(&[0, 1, 2, 3, 4, 5, 6]), |version| from_text(text, version))
        }
        // Each attempt starts a process, and GLSL has nothing that needs just 1.1 or 1.2.
        Code::Glsl(text) => in_lowest_version(shader, &order(&[0, 3, 4, 5, 6]), |version| {
            from_bytes(&glsl::compile(text, version, &shader.place)?)
        }),
        Code::Binary(bytes) => from_bytes(bytes),
        Code::Unsupported(what) => Err(Error::new(format!("{what} cannot be compiled")).into()),
    };
    let optimized = |compiled: Compiled| match optimizations {
        [] => Ok(compiled),
        _ => from_words(tools::optimize(&compiled.words, &compiled.target_env, optimizations).map_err(Error::new)?),
    };
    compiled.and_then(optimized).map_err(|stop| match stop {
        Stop::Invalid(error) => Stop::Invalid(error.at(&shader.place)),
        needs => needs,
    })
}

/// Tries each of the minor versions in turn, since an error does not always say that the version is what is wrong.
fn in_lowest_version(
    shader: &Shader,
    minors: &[u8],
    attempt: impl Fn(Version) -> Parsed<Compiled>,
) -> Parsed<Compiled> {
    if let Some(version) = shader.version {
        return attempt(version);
    }
    let mut stops = Vec::new();
    for &minor in minors {
        match attempt(Version(1, minor)) {
            Ok(compiled) => return Ok(compiled),
            Err(stop) => stops.push(stop),
        }
    }
    // The validator's verdict on the first version that could do. Failing that, the last version knows the most.
    let telling = |stop: &Stop| match stop {
        Stop::Invalid(error) => error.cause().starts_with("invalid SPIR-V") && !blames_version(error),
        Stop::Needs(_) => false,
    };
    Err(stops.swap_remove(stops.iter().position(telling).unwrap_or(minors.len() - 1)))
}

fn blames_version(error: &Error) -> bool {
    ["SPIR-V 1.", "SPIR-V version", "SPV_", "spv1.", "OpEntryPoint interfaces"]
        .iter()
        .any(|sign| error.cause().contains(sign))
}

fn from_text(assembly: &str, version: Version) -> Parsed<Compiled> {
    Compiled::new(assembly.to_owned(), version).map_err(|error| {
        let declarations = text::parse(assembly).into_iter().filter(|any| any.opcode == "OpExtension");
        blame_old_tools(error, declarations.map(|extension| extension.operand(0).trim_matches('"').to_owned()))
    })
}

fn from_bytes(bytes: &[u8]) -> Parsed<Compiled> {
    match bytes.as_chunks() {
        (words, []) => from_words(words.iter().map(|word| u32::from_le_bytes(*word)).collect()),
        _ => Err(Error::new(format!("{} bytes are not a whole number of SPIR-V words", bytes.len())).into()),
    }
}

fn from_words(module: Vec<u32>) -> Parsed<Compiled> {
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
