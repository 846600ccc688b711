//! Compiles GLSL, and gives the compiler's errors their places.

use super::Stop;
use super::compiler::{Answer, Compiler, Job};
use crate::words::{self, HEADER_WORDS};
use cts_gen_input::lookalike::Lookalike;
use cts_gen_input::{Error, Place, read_bytes, read_text};
use cts_gen_model::Version;
use cts_gen_model::pipeline::Stage;
use regex::Regex;
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use spirv::Op;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The file extensions by which the compilers know the stages.
pub const STAGES: [&str; 14] = [
    "comp", "vert", "tesc", "tese", "geom", "frag", "task", "mesh", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall",
];

/// As glslang, glslc and SPIRV-Cross spell it.
pub fn short_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Compute => "comp",
        Stage::Vertex => "vert",
        Stage::TessControl => "tesc",
        Stage::TessEval => "tese",
        Stage::Geometry => "geom",
        Stage::Fragment => "frag",
        Stage::RayGeneration => "rgen",
        Stage::Intersection => "rint",
        Stage::AnyHit => "rahit",
        Stage::ClosestHit => "rchit",
        Stage::Miss => "rmiss",
        Stage::Callable => "rcall",
        _ => stage.name(),
    }
}

pub struct Glsl<'a> {
    pub text: &'a str,
    /// Where the text lies.
    pub place: &'a Place,
    /// One of [`STAGES`].
    pub stage: &'a str,
    /// `None` for text within a script, which includes nothing and gets no line information.
    pub file: Option<SourceFile<'a>>,
}

#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    pub path: &'a Path,
    /// The folders that `#include` searches after that of the including file.
    pub includes: &'a [PathBuf],
    pub defines: &'a [(String, String)],
}

/// The programs that may compile a shader.
pub fn compilers() -> Vec<PathBuf> {
    Compiler::installed().into_iter().map(|compiler| compiler.path).collect()
}

impl Glsl<'_> {
    /// The module's bytes, from the first installed compiler that knows the shader's extensions.
    pub fn compile(&self, version: Version) -> Result<Vec<u8>, Stop> {
        let text = self.file.map_or_else(|| self.text.to_owned(), |file| file.with_preamble(self.text));
        let (folder, options) = self.file.map(|file| (file.folder(), file.options())).unzip();
        let job = Job { text: &text, stage: self.stage, version, folder, options: options.unwrap_or_default() };
        let mut lack = None;
        for compiler in Compiler::installed() {
            let name = compiler.name;
            let answer = compiler.run(&job).map_err(|error| self.place.error(format!("cannot run {name}: {error}")))?;
            let (status, printed) = match answer {
                Answer::Module(bytes) if self.file.is_some() => return Ok(without_source_text(&bytes)),
                Answer::Module(bytes) => return Ok(bytes),
                Answer::Refusal { status, printed } => (status, printed),
            };
            let Some(extension) = printed.lines().find_map(missing_extension) else {
                let failed = || self.place.error(format!("{name} failed ({status}): {}", printed.trim()));
                return Err(self.first_error(&printed).unwrap_or_else(failed).into());
            };
            lack.get_or_insert(format!("{extension:.80}, which the installed {name} lacks"));
        }
        let none = self.place.error("GLSL needs glslangValidator, which is not on PATH, or else glslang or glslc");
        let help = "install one: Debian and Ubuntu have the package glslang-tools, and conda-forge has a newer glslang";
        Err(lack.map_or_else(|| none.help(help).into(), Stop::Needs))
    }

    /// Reads glslang's `ERROR: a.comp:3: 'x' : undeclared identifier`, or glslc's `a.comp:3: error: 'x' : ...`.
    fn first_error(&self, printed: &str) -> Option<Error> {
        static LOCATED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^(.*?):(\d+): (?:error: )?(.*)").expect("the pattern is valid"));
        let mut lines = printed.lines();
        let report =
            lines.find_map(|line| line.strip_prefix("ERROR: ").or(line.contains(": error: ").then_some(line)))?;
        let Some((_, [file, number, cause])) = LOCATED.captures(report.trim()).map(|found| found.extract()) else {
            return Some(self.place.error(format!("invalid GLSL: {}", report.trim())));
        };
        let Some(own) = self.file else {
            let error = Error::new(format!("invalid GLSL on line {number} of the shader: {cause}"));
            return Some(error.at(&self.place.at_line(number.parse().ok()?)));
        };
        let included = own.folder().join(file.trim_start_matches("./"));
        let place = match read_text(&included) {
            Ok(text) if file != own.label() => {
                Place::of_text(included.to_string_lossy().trim_start_matches("./"), &text)
            }
            _ => self.place.clone(),
        };
        let place = place.at_line(number.parse().ok()?);
        let error = place.error(format!("invalid GLSL: {cause}"));
        let has_mark = || read_bytes(&included).is_ok_and(|bytes| bytes.starts_with("\u{feff}".as_bytes()));
        Some(match Lookalike::find(place.text().lines().next().unwrap_or_default(), "/") {
            Some((_, found)) => error.help(format!("the line holds {found}")),
            None if file != own.label() && has_mark() => error.help("save included files without a byte order mark"),
            None if cause.starts_with("'#include'") => {
                error.help("name the file's folder with -I, or under the key `includes`")
            }
            None => error,
        })
    }
}

impl<'a> SourceFile<'a> {
    pub fn folder(&self) -> &'a Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// What the compiler and the module call the file. A `#line` has no escapes.
    fn label(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().replace(['"', '\\', '\n', '\r'], "_")
    }

    /// glslc takes `#include` unasked, so shaders leave out the extension that glslang wants.
    fn with_preamble(&self, text: &str) -> String {
        static VERSION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^[ \t]*#[ \t]*version\b.*\n").expect("the pattern is valid"));
        let Some(version) = VERSION.find(text) else { return text.to_owned() };
        let (head, rest) = text.split_at(version.end());
        let (next, label) = (head.lines().count() + 1, self.label());
        format!("{head}#extension GL_GOOGLE_include_directive : enable\n#line {next} \"{label}\"\n{rest}")
    }

    fn options(&self) -> Vec<OsString> {
        let mut options = vec![OsString::from("-g")];
        options.extend(self.defines.iter().map(|(name, value)| format!("-D{name}={value}").into()));
        for folder in self.includes {
            let mut option = OsString::from("-I");
            option.push(relative(self.folder(), folder).unwrap_or_else(|| folder.clone()));
            options.push(option);
        }
        options
    }
}

/// The way from one folder to another. The module names its includes by it, and so is the same on any machine.
fn relative(from: &Path, to: &Path) -> Option<PathBuf> {
    let (from, to) = (from.canonicalize().ok()?, to.canonicalize().ok()?);
    let Some(ups) = from.ancestors().position(|ancestor| to.starts_with(ancestor)) else { return Some(to) };
    let below = to.strip_prefix(from.ancestors().nth(ups)?).ok()?;
    Some(
        std::iter::once(".")
            .chain(std::iter::repeat_n("..", ups))
            .map(Path::new)
            .chain(below.iter().map(Path::new))
            .collect(),
    )
}

/// `-g` is wanted for its lines. The text that it also brings would fill `show`, and would match a case's `checks`.
fn without_source_text(bytes: &[u8]) -> Vec<u8> {
    let module: Vec<u32> = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let mut kept: Vec<u32> = module.iter().copied().take(HEADER_WORDS).collect();
    for instruction in words::instructions(&module) {
        match (words::opcode(instruction), instruction) {
            (Some(Op::Source), [_, language, version, ..]) => {
                kept.extend([3 << 16 | Op::Source as u32, *language, *version])
            }
            (Some(Op::SourceContinued | Op::ModuleProcessed), _) => {}
            (Some(Op::String), [_, id, text @ ..]) => kept.extend(mended_string(*id, text)),
            _ => kept.extend(instruction),
        }
    }
    kept.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// glslang 12 garbles what is not ASCII, such as a file's name, into bytes that are not UTF-8.
fn mended_string(id: u32, text: &[u32]) -> Vec<u32> {
    let operands = vec![Operand::LiteralString(words::string(text))];
    Instruction::new(Op::String, None, Some(id), operands).assemble()
}

/// Reads `ERROR: 0:2: '#extension' : extension not supported: GL_EXT_bfloat16`. It is a warning where the shader only
/// enables the extension, and then fails where it uses it.
fn missing_extension(line: &str) -> Option<&str> {
    Some(line.split_once("'#extension' : extension not supported: ")?.1.trim())
}
