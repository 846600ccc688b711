//! Links SPIRV-Tools: the copy that comes with `spirv-tools-sys`, or with `installed-spirv-tools` the system's.
//!
//! That crate would compile 190 files one by one, each of which parses the same large headers, and all at `-O2`.
//! Here they are joined into a few units, and the optimizer, which only Amber's `SHADER_OPTIMIZATION` calls, is not
//! itself optimized.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A package that depends on the sources alone, with the version and the features of `Cargo.toml`.
const PROBE: &str = r#"
[package]
name = "probe"
edition = "2024"
[lib]
path = "none.rs"
[dependencies]
spirv-tools-sys = { version = "=0.13.3", default-features = false }
[workspace]
"#;

/// Private names that two of the optimizer's files both define.
const OPTIMIZER_CLASHES: &[&str] = &[
    "HasFloatingPoint",
    "IsSeparator",
    "kConstantValueInIdx",
    "kDebugDeclareOperandVariableIndex",
    "kEntryPointExecutionModelInIdx",
    "kEntryPointFunctionIdInIdx",
    "kExtInstInstructionInIdx",
    "kExtInstOpInIdx",
    "kExtInstSetIdInIdx",
    "kExtInstSetInIdx",
    "kExtractCompositeIdInIdx",
    "kInsertCompositeIdInIdx",
    "kInsertObjectIdInIdx",
    "kInterpolantInIdx",
    "kLoopMergeContinueBlockIdInIdx",
    "kOpAccessChainInOperandIndexes",
    "kOpEntryPointInOperandInterface",
    "kSelectionMergeMergeBlockIdInIdx",
    "kStoreValIdInIdx",
    "kTypePointerStorageClassInIdx",
    "kTypePointerTypeIdInIdx",
    "kVariableInitIdInIdx",
    "kVariableStorageClassInIdx",
];

/// `dominance.cpp` defines these, so the validator's own get other names.
const REPLACED: [&str; 2] = ["SetImmediateStructuralDominator", "structurally_dominates"];

/// For another allocator, and for timing.
const UNWANTED: [&str; 2] = ["mimalloc.cpp", "timer.cpp"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=dominance.cpp");
    // Clippy links nothing, and runs a build script of its own.
    if cfg!(clippy) {
        return Ok(());
    }
    if cfg!(feature = "installed-spirv-tools") {
        pkg_config::Config::new().atleast_version("2025.3").probe("SPIRV-Tools")?;
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    compile(&sources(&out)?, &out)
}

/// The folder of `spirv-tools-sys`. Cargo has fetched it, but tells a build script only if asked.
fn sources(out: &Path) -> Result<PathBuf> {
    let manifest = out.join("Cargo.toml");
    fs::write(&manifest, PROBE)?;
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--offline", "--format-version=1", "--filter-platform", &env::var("HOST")?])
        .arg("--manifest-path")
        .arg(manifest)
        .output()?;
    if !output.status.success() {
        return Err(format!("cannot find spirv-tools-sys: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "spirv-tools-sys");
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).ok_or("cargo lists no sources")?;
    Ok(Path::new(manifest).with_file_name(""))
}

fn compile(root: &Path, out: &Path) -> Result<()> {
    let files = |folder: &str| cpp_files(&root.join("spirv-tools/source").join(folder));
    let unit = |name: &str, files: &[PathBuf], clashes: &[&str]| write_unit(out.join(name), files, clashes);
    let is_mingw = env::var("TARGET")?.ends_with("windows-gnu");
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").warnings(false).debug(false);
    build.flag_if_supported("-fno-exceptions").flag_if_supported("-fno-rtti").flag_if_supported("/bigobj");
    // A joined unit has more sections than a plain COFF object can hold.
    if is_mingw {
        build.flag("-Wa,-mbig-obj").cpp_link_stdlib(None);
    }
    for folder in ["spirv-tools", "spirv-tools/include", "generated", "spirv-headers/include"] {
        build.include(root.join(folder));
    }
    build.include(root.join("spirv-headers/include/spirv/unified1"));

    // In halves, because both `canonicalize_ids_pass.cpp` and `optimizer.cpp` include a header that has no guard.
    let optimizer = files("opt")?;
    let (first, second) = optimizer.split_at(optimizer.len() / 2);
    let optimizer = [unit("opt1.cpp", first, OPTIMIZER_CLASHES)?, unit("opt2.cpp", second, OPTIMIZER_CLASHES)?];
    // Unless most functions are inlined, MinGW's archiver takes minutes over their sections.
    build.clone().opt_level(u32::from(is_mingw)).files(optimizer).try_compile("spirv-tools-opt")?;

    let base = [files("")?, files("util")?].concat();
    let (blocks, validator): (Vec<_>, _) =
        files("val")?.into_iter().partition(|file| file.ends_with("basic_block.cpp"));
    let rest = [
        unit("val.cpp", &validator, &["GetArrayLength"])?,
        unit("base.cpp", &base, &["kDefaultStepLimit"])?,
        unit("blocks.cpp", &blocks, &REPLACED)?,
        "dominance.cpp".into(),
    ];
    build.opt_level(2).files(rest).try_compile("spirv-tools")?;
    // Windows has none of MinGW's DLLs.
    if is_mingw {
        println!("cargo::rustc-link-lib=static:-bundle=stdc++");
    }
    Ok(())
}

fn cpp_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "cpp") && !UNWANTED.iter().any(|name| path.ends_with(name)) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Each file gets a name of its own for each of `clashes`.
fn write_unit(path: PathBuf, files: &[PathBuf], clashes: &[&str]) -> Result<PathBuf> {
    let mut text = String::new();
    for (number, file) in files.iter().enumerate() {
        for name in clashes {
            writeln!(text, "#undef {name}\n#define {name} {name}_{number}")?;
        }
        writeln!(text, "#include \"{}\"", file.display())?;
    }
    fs::write(&path, text)?;
    Ok(path)
}
