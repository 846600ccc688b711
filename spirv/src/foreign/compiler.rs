//! Finds and runs an installed GLSL compiler.

use cts_gen_input::{limits, read_bytes};
use cts_gen_model::Version;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// In the order in which they are tried.
const NAMES: [&str; 3] = ["glslangValidator", "glslang", "glslc"];

pub struct Compiler {
    pub name: &'static str,
    pub path: PathBuf,
}

/// What to compile, in the terms that all the compilers share.
pub struct Job<'a> {
    pub text: &'a str,
    /// Such as `comp`.
    pub stage: &'a str,
    pub version: Version,
    /// Where `#include` looks first.
    pub folder: Option<&'a Path>,
    pub options: Vec<std::ffi::OsString>,
}

pub enum Answer {
    Module(Vec<u8>),
    Refusal { status: ExitStatus, printed: String },
}

impl Compiler {
    pub fn installed() -> Vec<Self> {
        let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
        let find = |name: &'static str| {
            let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
            let path = folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file())?;
            // It runs in another folder.
            Some(Self { name, path: std::path::absolute(path).ok()? })
        };
        NAMES.into_iter().filter_map(find).collect()
    }

    pub fn run(&self, job: &Job) -> io::Result<Answer> {
        let scratch = tempfile::tempdir()?;
        let [source, module, log] = ["source", "module", "log"].map(|name| scratch.path().join(name));
        fs::write(&source, job.text)?;
        let printed = File::create(&log)?;
        let mut child = Command::new(&self.path)
            .args(self.arguments(job))
            .args(&job.options)
            .arg("-o")
            .arg(std::path::absolute(&module)?)
            .current_dir(job.folder.unwrap_or(scratch.path()))
            .stdin(File::open(&source)?)
            .stdout(printed.try_clone()?)
            .stderr(printed)
            .spawn()?;
        let status = wait(&mut child)?;
        if status.success() {
            return read_bytes(&module).map(Answer::Module).map_err(io::Error::other);
        }
        Ok(Answer::Refusal { status, printed: String::from_utf8_lossy(&fs::read(&log)?).into_owned() })
    }

    fn arguments(&self, Job { stage, version, .. }: &Job) -> Vec<String> {
        let vulkan = ["1.0", "1.1", "1.1", "1.1", "1.1", "1.2", "1.3"][usize::from(version.1)];
        let line = match self.name {
            "glslc" => format!("-fshader-stage={stage} --target-env=vulkan{vulkan} --target-spv=spv{version} -"),
            _ => format!("--stdin -S {stage} --target-env vulkan{vulkan} --target-env spirv{version} --quiet"),
        };
        line.split(' ').map(str::to_owned).collect()
    }
}

/// glslang never ends on a file that includes itself.
fn wait(child: &mut Child) -> io::Result<ExitStatus> {
    let start = Instant::now();
    while start.elapsed().as_secs() < limits::GLSL_SECONDS {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait()?;
    let seconds = limits::GLSL_SECONDS;
    Err(io::Error::other(format!("it is still running after the limit of {seconds} s: does a file include itself?")))
}
