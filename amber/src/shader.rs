//! From a script's shader to a validated module, of the SPIR-V version that it needs.

use crate::script::{Code, Parsed, Shader, Stop};
use cts_gen_input::Error;
use cts_gen_model::Requirement;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::foreign::glsl::{Glsl, short_name};
use cts_gen_spirv::foreign::{from_bytes, from_text, from_words, in_first_version};
use cts_gen_spirv::requirements::Needs;
use cts_gen_spirv::{Compiled, tools};

/// `optimizations` are options of `spirv-opt`. `stated` is what the script itself requires.
pub fn compile(shader: &Shader, stage: Stage, optimizations: &[String], stated: &Needs) -> Parsed<Compiled> {
    // A script that asks for SPIR-V 1.4 means to test it, even where an earlier version would do.
    let first = stated.contains(&Requirement::Extension("VK_KHR_spirv_1_4".into())).then_some(4);
    let order = |minors: &[u8]| -> Vec<u8> {
        match shader.version {
            Some(version) => vec![version.1],
            None => first.into_iter().chain(minors.iter().copied().filter(|&minor| Some(minor) != first)).collect(),
        }
    };
    let compiled = match &shader.code {
        Code::Assembly(text) => in_first_version(&order(&[0, 1, 2, 3, 4, 5, 6]), |version| from_text(text, version)),
        Code::Glsl(text) => {
            let glsl = Glsl { text, place: &shader.place, stage: short_name(stage), file: None };
            // Each attempt starts a process, and GLSL has nothing that needs just 1.1 or 1.2.
            in_first_version(&order(&[0, 3, 4, 5, 6]), |version| from_bytes(&glsl.compile(version)?))
        }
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
