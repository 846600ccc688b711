//! Reads AmberScript: its top level, and its shaders.

mod bind;
mod buffer;
mod command;
mod draw;
mod image;
mod pipeline;
mod state;

use crate::features;
use crate::lexer::Lexer;
use crate::script::{Code, Parsed, Script, Shader, unsupported, within};
use crate::types::Element;
use cts_gen_input::limits;
use cts_gen_input::{Place, Result};
use cts_gen_model::Version;
use cts_gen_model::image::Sampler;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::texel::TexelFormat;
use indexmap::IndexMap;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const STATEMENTS: [&str; 21] = [
    "BUFFER",
    "CLEAR",
    "CLEAR_COLOR",
    "CLEAR_DEPTH",
    "CLEAR_STENCIL",
    "COPY",
    "DERIVE_PIPELINE",
    "DEVICE_EXTENSION",
    "DEVICE_FEATURE",
    "DEVICE_PROPERTY",
    "EXPECT",
    "IMAGE",
    "INSTANCE_EXTENSION",
    "PIPELINE",
    "REPEAT",
    "RUN",
    "SAMPLER",
    "SET",
    "SHADER",
    "STRUCT",
    "VIRTUAL_FILE",
];

pub const STAGES: [(&str, Stage); 6] = [
    ("compute", Stage::Compute),
    ("vertex", Stage::Vertex),
    ("tessellation_control", Stage::TessControl),
    ("tessellation_evaluation", Stage::TessEval),
    ("geometry", Stage::Geometry),
    ("fragment", Stage::Fragment),
];

const RAY_TRACING_STAGES: [&str; 6] = ["ray_generation", "any_hit", "closest_hit", "miss", "intersection", "callable"];

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Glsl,
    Assembly,
    Hex,
    Binary,
    Passthrough,
    Other(&'static str),
}

/// The things of one kind that a script has named.
struct Named<'a, T> {
    kind: &'static str,
    all: IndexMap<&'a str, T>,
}

impl<'a, T> Named<'a, T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, all: IndexMap::new() }
    }

    /// Reads a name that is not yet taken.
    fn fresh(&self, lexer: &mut Lexer<'a>) -> Result<&'a str> {
        let name = lexer.name(&format!("a name for the {}", self.kind))?;
        if self.all.contains_key(name) {
            return Err(lexer.error(format!("there is already a {} `{name}`", self.kind)));
        }
        within(limits::SCRIPT_PARTS, self.all.len() + 1, &format!("{}s", self.kind), &lexer.place())?;
        Ok(name)
    }

    fn find(&self, lexer: &mut Lexer<'a>) -> Result<&T> {
        let name = lexer.name(&format!("the name of a {}", self.kind))?;
        let missing =
            || lexer.error(format!("no {} `{name:.80}` is declared above", self.kind)).suggest(name, self.all.keys());
        self.all.get(name).ok_or_else(missing)
    }
}

#[derive(Clone)]
struct DataType {
    element: Element,
    format: Option<TexelFormat>,
    /// Itself and its members at all depths, which bounds the work of laying it out.
    weight: usize,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// Where `FILE` looks.
    folder: &'a Path,
    script: Script,
    shaders: Named<'a, usize>,
    buffers: Named<'a, usize>,
    samplers: Named<'a, Sampler>,
    pipelines: Named<'a, usize>,
    structs: Named<'a, DataType>,
    virtual_files: Named<'a, (&'a str, Place)>,
    /// Of all shaders, since many may name one file.
    code_bytes: usize,
    /// What the pipeline that is being read has set so far.
    settings: HashSet<String>,
    /// The virtual files that no shader has named yet.
    unread: IndexMap<&'a str, Place>,
}

pub fn parse<'a>(lexer: Lexer<'a>, folder: &'a Path) -> Parsed<Script> {
    let mut parser = Parser {
        lexer,
        folder,
        script: Script::default(),
        shaders: Named::new("shader"),
        buffers: Named::new("buffer"),
        samplers: Named::new("sampler"),
        pipelines: Named::new("pipeline"),
        structs: Named::new("struct"),
        virtual_files: Named::new("virtual file"),
        code_bytes: 0,
        settings: HashSet::new(),
        unread: IndexMap::new(),
    };
    while parser.lexer.find_token() {
        parser.statement()?;
        parser.lexer.end_line()?;
    }
    parser.size_default_framebuffer()?;
    let unread = parser.unread.iter().map(|(name, place)| place.warning(format!("no shader uses the file `{name}`")));
    parser.script.warnings.extend(unread);
    Ok(parser.script)
}

impl Parser<'_> {
    fn statement(&mut self) -> Parsed {
        let keyword = self.lexer.take();
        let (lexer, needs) = (&mut self.lexer, &mut self.script.needs);
        match keyword {
            "DEVICE_FEATURE" => {
                let known = || features::features().map(|(name, _)| name);
                needs.insert(features::feature(lexer.take()).ok_or_else(|| lexer.not_one_of("a feature", known()))?);
            }
            "DEVICE_PROPERTY" => {
                let known = || features::properties().map(|(name, _)| name);
                needs.insert(features::property(lexer.take()).ok_or_else(|| lexer.not_one_of("a property", known()))?);
            }
            "DEVICE_EXTENSION" => needs.extend(features::device_extension(lexer.name("an extension")?)),
            "INSTANCE_EXTENSION" => needs.extend(features::instance_extension(lexer.name("an extension")?)?),
            // The run's own timeout stands in for it.
            "SET" => {
                lexer.keyword("ENGINE_DATA")?;
                lexer.keyword("fence_timeout_ms")?;
                lexer.count("a time in milliseconds")?;
            }
            "VIRTUAL_FILE" => {
                let (start, name) = (lexer.place(), self.virtual_files.fresh(lexer)?);
                self.unread.insert(name, lexer.place());
                self.virtual_files.all.insert(name, lexer.text_block(&start)?);
            }
            "SHADER" => self.shader()?,
            "STRUCT" => self.struct_type()?,
            "BUFFER" => self.buffer()?,
            "PIPELINE" => self.pipeline()?,
            "DERIVE_PIPELINE" => self.derived_pipeline()?,
            "REPEAT" => self.repeat()?,
            "IMAGE" => self.image()?,
            "SAMPLER" => self.sampler()?,
            "ACCELERATION_STRUCTURE" => return unsupported("ray tracing"),
            _ => self.command(keyword, &STATEMENTS)?,
        }
        Ok(())
    }

    fn shader(&mut self) -> Parsed {
        use Language::*;
        let start = self.lexer.place();
        let is_ray_tracing = RAY_TRACING_STAGES.iter().any(|stage| self.lexer.accept(stage));
        let has_stage = !is_ray_tracing && !self.lexer.accept("multi");
        let stage = has_stage.then(|| self.lexer.choose("a shader stage", &STAGES)).transpose()?;
        let name = self.shaders.fresh(&mut self.lexer)?;
        let languages = [
            ("GLSL", Glsl),
            ("SPIRV-ASM", Assembly),
            ("SPIRV-HEX", Hex),
            ("SPIRV-BIN", Binary),
            ("PASSTHROUGH", Passthrough),
            ("HLSL", Other("HLSL")),
            ("OPENCL-C", Other("OpenCL C")),
        ];
        let language = self.lexer.choose("a shader language", &languages)?;
        let version = self.lexer.accept("TARGET_ENV").then(|| self.target_environment()).transpose()?;
        let is_wanted = !is_ray_tracing && !matches!(language, Other(_) | Passthrough);
        let (mut binary, mut text, mut place) = (None, String::new(), start.clone());
        if self.lexer.accept("FILE") {
            let path = self.file()?;
            place = self.lexer.place();
            match language {
                _ if !is_wanted => {}
                Binary => binary = Some(cts_gen_input::read_bytes(&path).map_err(|error| error.at(&place))?),
                _ => text = cts_gen_input::read_text(&path).map_err(|error| error.at(&place))?,
            }
        } else if self.lexer.accept("VIRTUAL_FILE") {
            self.unread.swap_remove(self.lexer.clone().name("the name of a virtual file")?);
            let found = self.virtual_files.find(&mut self.lexer)?;
            (text, place) = (found.0.into(), found.1.clone());
        } else if language != Passthrough {
            let (block, block_place) = self.lexer.text_block(&start)?;
            (text, place) = (block.into(), block_place);
        }
        self.code_bytes += binary.as_ref().map_or(text.len(), Vec::len);
        within(limits::RENDERED_BYTES >> 20, self.code_bytes >> 20, "MiB in its shaders", &start)?;
        let code = match language {
            Other(name) => Code::Unsupported(format!("shaders in {name}")),
            _ if is_ray_tracing => Code::Unsupported("ray tracing".into()),
            Passthrough if stage == Some(Stage::Vertex) => Code::passthrough(),
            Passthrough => return Err(start.error("only a vertex shader can be PASSTHROUGH").into()),
            Glsl => Code::Glsl(text),
            Assembly => Code::Assembly(text),
            Hex => Code::hex(&text, &place)?,
            Binary => Code::Binary(binary.ok_or_else(|| start.error("SPIRV-BIN needs a FILE"))?),
        };
        self.shaders.all.insert(name, self.script.shaders.len());
        self.script.shaders.push(Shader { stage, code, version, place });
        Ok(())
    }

    /// Reads the name after `FILE`.
    fn file(&mut self) -> Result<PathBuf> {
        let path = self.folder.join(self.lexer.name("a file name")?);
        self.script.files.push(path.clone());
        Ok(path)
    }

    /// Gives its version of SPIR-V.
    fn target_environment(&mut self) -> Result<Version> {
        let vulkan = [("1.0", 0), ("1.1", 3), ("1.1spv1.4", 4), ("1.2", 5), ("1.3", 6), ("1.4", 6)];
        let vulkan = vulkan.map(|(version, minor)| (format!("vulkan{version}"), minor));
        let known: IndexMap<String, u8> = (0..=6).map(|minor| (format!("spv1.{minor}"), minor)).chain(vulkan).collect();
        let minor = known.get(self.lexer.take().trim_matches('"'));
        minor.map(|&minor| Version(1, minor)).ok_or_else(|| self.lexer.not_one_of("a target environment", known.keys()))
    }
}
