use crate::Result;
use crate::catalog::Catalog;
use crate::exit::Exit;
use crate::selection::Names;
use crate::warnings::Strictness;
use std::io::{self, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The case's whole name
    name: String,
    /// Case files, or folders of them [default: the built-in suite]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    strictness: Strictness,
}

/// All but the assembly is printed as comments, so that a case with one module can be piped to `spirv-as`.
pub fn run(args: &Args) -> Result {
    let catalog = Catalog::open(&args.paths)?;
    let (sources, errors) = catalog.sources();
    let source = match Names::of(&sources).find(&args.name, "") {
        Err(_) if !errors.is_empty() => return Err(errors.into()),
        found => found?,
    };
    args.strictness.examine(&catalog, std::slice::from_ref(source))?;
    let plan = catalog.plan(source)?.plan;

    let mut out = io::stdout().lock();
    writeln!(out, "; case      {}", plan.name)?;
    writeln!(out, "; source    {}", catalog.location(source))?;
    for requirement in &plan.requirements {
        writeln!(out, "; requires  {requirement}")?;
    }
    for module in &plan.modules {
        let role = module.label.as_deref().unwrap_or("under test");
        let (stage, entry_point) = (module.stage.name(), module.entry_point.escape_debug());
        writeln!(out, "\n; module    {role}: {stage} stage, entry point {entry_point}, {}", module.target_env)?;
        for constant in &module.specialization {
            writeln!(out, "; SpecId {} = {} {}", constant.id, constant.scalar, constant.scalar.show(constant.bits))?;
        }
        writeln!(out, "{}", module.assembly.trim_end())?;
    }
    Ok(Exit::Success)
}
