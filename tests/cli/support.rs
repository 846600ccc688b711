//! A scratch folder in which to run `cts-gen` on lavapipe, with faults beneath it if a test wants them.

use assert_cmd::assert::{Assert, OutputAssertExt};
use cts_gen_fault_layer::{Action, Fault, Moment, Target};
use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

pub const BINARY: &str = env!("CARGO_BIN_EXE_cts-gen");
/// The number of cases in `demo.yaml`.
pub const DEMO_CASES: usize = 17;

/// It holds `demo.yaml` and `wrong.yaml`.
pub struct Sandbox {
    folder: tempfile::TempDir,
    faults: Vec<(&'static str, OsString)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap(), faults: Vec::new() };
        sandbox.write("demo.yaml", include_str!("../fixtures/demo.yaml"));
        sandbox.write("wrong.yaml", include_str!("../fixtures/wrong.yaml"));
        sandbox
    }

    pub fn with_faults(faults: &[Fault]) -> Self {
        let mut sandbox = Self::new();
        sandbox.set_faults(faults);
        sandbox
    }

    pub fn set_faults(&mut self, faults: &[Fault]) {
        self.faults = cts_gen_fault_layer::environment(faults, &self.path("layer")).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Any program, in the folder and with the driver and its faults.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env_remove("CLICOLOR_FORCE").env_remove("VK_ICD_FILENAMES");
        command.env("VK_DRIVER_FILES", lavapipe()).env("MESA_SHADER_CACHE_DISABLE", "true").envs(self.faults.clone());
        command.env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    /// `arguments` are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(if under_wine().is_some() { "wine" } else { BINARY });
        command.args(under_wine()).args(shlex::split(arguments).unwrap());
        command
    }

    /// Runs `cts-gen`, which must exit with `code`. Gives its standard output, then its standard error.
    #[track_caller]
    pub fn expect(&self, code: i32, arguments: &str) -> String {
        printed(self.command(arguments).assert().code(code))
    }

    /// The rows of `results.csv` in the folder `out`.
    pub fn statuses(&self, out: &str) -> BTreeMap<String, String> {
        let text = self.read(&format!("{out}/results.csv"));
        let row = |line: &str| match line.split(',').collect::<Vec<_>>()[..] {
            [name, status, seconds] if seconds.parse::<f64>().is_ok() => (name.to_owned(), status.to_owned()),
            _ => panic!("not a row of results.csv: {line}"),
        };
        let statuses: BTreeMap<_, _> = text.lines().map(row).collect();
        assert_eq!(statuses.len(), text.lines().count(), "a case is listed twice:\n{text}");
        statuses
    }

    /// `name Status` for each result that is not Pass.
    pub fn not_passed(&self, out: &str) -> Vec<String> {
        let others = self.statuses(out).into_iter().filter(|(_, status)| status != "Pass");
        others.map(|(name, status)| format!("{name} {status}")).collect()
    }

    /// A case's line of `results.jsonl`.
    pub fn result(&self, out: &str, name: &str) -> Value {
        let text = self.read(&format!("{out}/results.jsonl"));
        let mut results = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        results.find(|result| result["name"] == name).unwrap_or_else(|| panic!("no result for {name}"))
    }
}

/// The Windows build, if `make test-windows` has it tested in the place of [`BINARY`].
pub fn under_wine() -> Option<OsString> {
    env::var_os("CTS_GEN_UNDER_WINE")
}

/// How a worker ends on `Abort`, and on `Segfault`. Wine catches both, as the layer is on its Linux side.
pub fn deaths() -> [&'static str; 2] {
    if under_wine().is_some() { ["exception 0x80000101", "exit code: 3"] } else { ["SIGABRT", "SIGSEGV"] }
}

pub fn printed(assert: Assert) -> String {
    let output = assert.get_output();
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// A fault that strikes the case `demo.add.n{constant}`.
pub fn strike(constant: u32, moment: Moment, action: Action) -> Fault {
    Fault::Strike { moment, target: Target::Constant(constant), action }
}

/// The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("gave up waiting until {what}");
}

/// The first of `names` that is installed.
pub fn installed(names: &[&str]) -> PathBuf {
    let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or(env::home_dir().map(|home| home.join(".cargo")));
    folders.extend(cargo_home.map(|home| home.join("bin")));
    let mut candidates = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    candidates.find(|path| path.is_file()).unwrap_or_else(|| panic!("{} is missing: `make test` installs it", names[0]))
}

/// Lavapipe's manifests. There may be one for each architecture, of which the loader uses its own.
fn lavapipe() -> OsString {
    let folders = ["/usr/share", "/usr/local/share", "/etc"].map(|root| fs::read_dir(format!("{root}/vulkan/icd.d")));
    let files = folders.into_iter().flatten().flatten().flatten();
    let manifests: Vec<_> = files.filter(|file| file.file_name().to_string_lossy().starts_with("lvp_icd")).collect();
    assert!(!manifests.is_empty(), "lavapipe is missing: `make test` installs it");
    env::join_paths(manifests.iter().map(fs::DirEntry::path)).unwrap()
}
