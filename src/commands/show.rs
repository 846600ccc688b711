use crate::Result;
use crate::exit::Exit;
use crate::one_case::OneCase;
use std::io::{self, Write};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    case: OneCase,
}

/// All but the assembly is printed as comments, so that a case with one module can be piped to `spirv-as`.
pub fn run(args: &Args) -> Result {
    let (catalog, source) = &args.case.find()?;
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
