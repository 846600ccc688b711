//! Compiles GLSL with the installed `glslangValidator`.

use crate::script::{Parsed, Stop};
use cts_gen_input::{Error, Place};
use cts_gen_model::Version;
use std::io::{self, ErrorKind};
use std::process::{Command, Stdio};

const COMPILER: &str = "glslangValidator";
const SOURCE: &str = "shader.comp";
const OUTPUT: &str = "shader.spv";

/// The module's bytes. `place` is where the text lies.
pub fn compile(text: &str, version: Version, place: &Place) -> Parsed<Vec<u8>> {
    let cannot_run = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => place
            .error(format!("GLSL needs {COMPILER}, which is not on PATH"))
            .help("install it; Debian and Ubuntu have it in the package glslang-tools"),
        _ => place.error(format!("cannot run {COMPILER}: {error}")),
    };
    let cannot_write = |error: io::Error| place.error(format!("cannot write a temporary file: {error}"));
    let folder = tempfile::tempdir().map_err(cannot_write)?;
    std::fs::write(folder.path().join(SOURCE), text).map_err(cannot_write)?;
    let vulkan = ["1.0", "1.1", "1.1", "1.1", "1.1", "1.2", "1.3"][usize::from(version.1)];
    let output = Command::new(COMPILER)
        .args(["--target-env", &format!("vulkan{vulkan}"), "--target-env", &format!("spirv{version}")])
        .args(["--quiet", "-o", OUTPUT, SOURCE])
        .current_dir(&folder)
        .stdin(Stdio::null())
        .output()
        .map_err(cannot_run)?;
    if output.status.success() {
        return Ok(cts_gen_input::read_bytes(&folder.path().join(OUTPUT))?);
    }
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if let Some(extension) = printed.lines().find_map(missing_extension) {
        return Err(Stop::Needs(format!("{extension:.80}, which the installed {COMPILER} lacks")));
    }
    let failed = || place.error(format!("{COMPILER} failed ({}): {}", output.status, printed.trim()));
    Err(first_error(&printed, place).unwrap_or_else(failed).into())
}

/// Reads `ERROR: shader.comp:2: '#extension' : extension not supported: GL_EXT_bfloat16`. It is a `WARNING` where the
/// shader only enables the extension, and then fails where it uses it.
fn missing_extension(line: &str) -> Option<&str> {
    Some(line.split_once("'#extension' : extension not supported: ")?.1.trim())
}

/// Reads a line such as `ERROR: shader.comp:3: 'x' : undeclared identifier`.
fn first_error(printed: &str, place: &Place) -> Option<Error> {
    let report = printed.lines().find_map(|line| line.strip_prefix("ERROR: "))?.trim();
    let located = report.strip_prefix(SOURCE).and_then(|rest| rest.strip_prefix(':')?.split_once(": "));
    let Some((number, cause)) = located else { return Some(place.error(format!("invalid GLSL: {report}"))) };
    let error = Error::new(format!("invalid GLSL on line {number} of the shader: {cause}"));
    Some(error.at(&place.at_line(number.parse().ok()?)))
}
