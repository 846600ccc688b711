//! The earlier findings of `fuzz --known`.

use crate::catalog::Catalog;
use crate::wording::one_line;
use crate::{Result, workbench};
use cts_gen_fuzz::Program;
use cts_gen_fuzz::bench::Bench;
use cts_gen_fuzz::campaign::Campaign;
use cts_gen_fuzz::lift::lift;
use cts_gen_model::Status;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The case files at `path`. A finding's Amber script would be its case a second time, and a first night has none.
fn case_files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else { return vec![path.into()] };
    let is_yaml = |file: &PathBuf| {
        file.extension().is_some_and(|own| ["yaml", "yml"].iter().any(|one| own.eq_ignore_ascii_case(one)))
    };
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_yaml).collect();
    files.sort();
    files
}

/// Each case as a program, or its name and why it cannot be one.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Result<Program, (String, String)>>> {
    let mut programs = Vec::new();
    // One by one, since the findings of two nights may have one name.
    for file in paths.iter().flat_map(|path| case_files(path)) {
        let catalog = Catalog::open(&[file], &Default::default())?;
        let (sources, errors) = catalog.sources();
        if !errors.is_empty() {
            return Err(errors.into());
        }
        for source in sources {
            let mut lifted = lift(&catalog.case(&source)?, workbench::build);
            lifted.iter_mut().for_each(|program| program.name.clone_from(&source.name));
            programs.push(lifted.map_err(|cause| (source.name, cause)));
        }
    }
    Ok(programs)
}

/// Says which of them explain nothing on this device.
pub fn teach(campaign: &mut Campaign<impl Bench>, programs: &[Result<Program, (String, String)>]) -> Result<()> {
    for program in programs {
        let (name, why) = match program.as_ref().map(|program| (&program.name, campaign.know(program))) {
            Ok((_, None)) => break,
            Ok((name, Some(outcome))) if outcome.status == Status::Pass => (name, "it passes now".into()),
            Ok((_, Some(outcome))) if outcome.status.is_failure() && !outcome.is_bad_input() => continue,
            Ok((name, Some(outcome))) => (name, one_line(&outcome.reason)),
            Err((name, cause)) => (name, one_line(cause)),
        };
        writeln!(io::stdout(), "Left out of --known: {name}: {why}")?;
    }
    Ok(())
}
