//! What a shader is written in, by the name of its file.

use cts_gen_input::{Error, Result};
use cts_gen_spirv::foreign::glsl;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    Binary,
    Assembly,
    Glsl { stage: &'static str },
}

impl Language {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let stage = |path: &Path| glsl::STAGES.into_iter().find(|stage| *stage == extension(path));
        match extension(path).as_str() {
            "spv" => Ok(Self::Binary),
            "spvasm" => Ok(Self::Assembly),
            "glsl" => Ok(Self::Glsl { stage: stage(&path.with_extension("")).unwrap_or("comp") }),
            _ => stage(path).map(|stage| Self::Glsl { stage }).ok_or_else(|| {
                let error = Error::new(format!("the name of `{}` does not tell its language", path.display()));
                error.help("a shader ends in .spv, .spvasm, .glsl, or a stage of GLSL such as .comp")
            }),
        }
    }
}
