use crate::baseline::{self, Changes};
use crate::exit::Exit;
use crate::report::group_file;
use crate::wording::one_line;
use crate::{Result, results};
use console::style;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The baseline to change, or to begin
    file: PathBuf,
    /// Folders that `cts-gen run --out` or deqp-runner wrote, such as one for each shard
    #[arg(required = true)]
    results: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result {
    let (mut outcomes, mut groups, mut are_compile_only) = (Vec::new(), Vec::new(), true);
    for folder in &args.results {
        outcomes.extend(results::read(folder)?);
        groups.extend(group_file::read(folder)?);
        are_compile_only &= results::are_compile_only(folder)?;
    }
    let changes = baseline::update(&args.file, &outcomes, &groups, are_compile_only)?;
    let Changes { removed, changed, added, emptied } = &changes;
    let faulty: Vec<_> = outcomes.iter().filter(|one| one.is_bad_input()).map(|one| one.name.clone()).collect();

    let mut sections = vec![("Removed".to_owned(), removed), ("Changed".to_owned(), changed)];
    sections.extend(added.iter().map(|(heading, entries)| (format!("Added under `{heading}`"), entries)));
    sections.push(("Comments that have no entry left".to_owned(), emptied));
    sections.push(("Cases with errors, which no baseline excuses".to_owned(), &faulty));
    let mut out = BufWriter::new(io::stdout().lock());
    for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(out, "{}", style(one_line(heading)).bold())?;
        lines.iter().try_for_each(|line| writeln!(out, "  {}", one_line(line)))?;
        writeln!(out)?;
    }
    let (file, added) = (args.file.display(), added.iter().map(|(_, entries)| entries.len()).sum::<usize>());
    writeln!(out, "{file}: {added} added, {} changed, {} removed", changed.len(), removed.len())?;
    out.flush()?;
    Ok(Exit::Success)
}
