use crate::exit::{Exit, Failure};
use crate::selection::Selection;
use crate::wording::count;
use crate::{Result, catalog};
use cts_gen_analysis::Source;
use cts_gen_analysis::coverage::{Coverage, Row};
use cts_gen_analysis::tables::{Fact, Mark, Table, tables};
use cts_gen_model::pipeline::Stage;
use std::io::{self, Write};

const NARROWEST_NAME_COLUMN: usize = 26;
const WIDTHS: [(u32, &str); 5] = [(1, "bool"), (8, "8"), (16, "16"), (32, "32"), (64, "64")];

#[derive(clap::Args)]
pub struct Args {
    /// Print the number of cases for each opcode, type, source and stage, or with --programs for each mark, as CSV
    #[arg(long)]
    csv: bool,
    /// Print only the tables of whole programs, such as layouts, control flow, pointers, subgroups and images
    #[arg(long)]
    programs: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Result {
    let catalog = args.selection.catalog()?;
    let sources = args.selection.sources(&catalog)?;
    let (parts, errors) = catalog::for_each(&sources, |source| Ok(Coverage::of(&catalog.plan(source)?.plan)));
    if !errors.is_empty() {
        return Err(errors.into());
    }
    let mut coverage = Coverage::default();
    for (source, part) in sources.iter().zip(parts) {
        coverage.add(part.map_err(|error| Failure::new(format!("case {}: {error}", source.name)))?);
    }
    let mut out = io::stdout().lock();
    if args.csv && args.programs {
        writeln!(out, "table,row,column,mark,cases")?;
        for (fact, cases) in coverage.facts() {
            writeln!(out, "{},{},{},{},{cases}", fact.table, fact.row, fact.column, fact.mark.1)?;
        }
    } else if args.csv {
        writeln!(out, "opcode,type,source,stage,cases")?;
        for (cell, cases) in coverage.cells() {
            writeln!(out, "{},{},{},{},{cases}", cell.opcode, cell.scalar, cell.source.name(), cell.stage.name())?;
        }
    } else {
        if !args.programs {
            table(&coverage, &mut out)?;
        }
        tables().iter().try_for_each(|area| area_table(area, &coverage, &mut out))?;
    }
    Ok(Exit::Success)
}

fn table(coverage: &Coverage, out: &mut impl Write) -> io::Result<()> {
    let rows = coverage.rows();
    let names = name_column(rows.iter().map(|row| row.opcode.as_str()));
    writeln!(out, "{:names$}{}stages", "", WIDTHS.map(|(_, name)| format!("{name:6}")).concat())?;
    for row in &rows {
        let stages = Stage::RUNNABLE.iter().zip("CVTEGFKM".chars());
        let stages: String =
            stages.map(|(stage, letter)| if row.stages.contains(stage) { letter } else { '-' }).collect();
        writeln!(out, "{:names$}{}{stages}", row.opcode, WIDTHS.map(|(width, _)| cell(row, width)).concat())?;
    }
    writeln!(
        out,
        "\nOperands: b from buffers, c all constant, m mixed, s OpSpecConstantOp. A `-` is legal but has no case."
    )?;
    writeln!(out, "Stages: Compute, Vertex, Tessellation control and Evaluation, Geometry, Fragment, tasK, Mesh.")?;
    let cells = rows.iter().flat_map(|row| row.covered.values());
    let empty = cells.clone().filter(|covered| !**covered).count();
    writeln!(
        out,
        "\n{} of opcode, width and source, of which {empty} have no case",
        count(cells.count() as u64, "legal cell")
    )?;
    writeln!(out, "\nShader opcodes with no case:")?;
    coverage.absent().chunks(4).try_for_each(|names| writeln!(out, "  {}", names.join(" ")))
}

fn area_table(table: &Table, coverage: &Coverage, out: &mut impl Write) -> io::Result<()> {
    let mut lines = vec![(table.name, table.columns.iter().map(ToString::to_string).collect::<Vec<_>>())];
    for row in &table.rows {
        let has_case =
            |column, mark| coverage.facts().contains_key(&Fact { table: table.name, row: row.clone(), column, mark });
        let letter = |column, mark: Mark| match ((table.is_legal)(row, column, mark), has_case(column, mark)) {
            (false, _) => ' ',
            (true, false) => '-',
            (true, true) => mark.0,
        };
        let cell = |column| table.marks.iter().map(|mark| letter(column, *mark)).collect();
        lines.push((row, table.columns.iter().copied().map(cell).collect()));
    }
    let names = name_column(lines.iter().map(|(row, _)| *row));
    writeln!(out)?;
    for (row, cells) in &lines {
        let widths = table.columns.iter().map(|column| column.len().max(table.marks.len()) + 2);
        let cells: String = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "{row:names$}{}", cells.trim_end())?;
    }
    let legend: Vec<String> = table.marks.iter().map(|(letter, meaning)| format!("{letter} {meaning}")).collect();
    let marks = || lines[1..].iter().flat_map(|(_, cells)| cells).flat_map(|cell| cell.chars());
    let (legal, empty) = (marks().filter(|mark| *mark != ' ').count(), marks().filter(|mark| *mark == '-').count());
    writeln!(out, "{}.\n{}, of which {empty} have no case", legend.join(", "), count(legal as u64, "legal mark"))
}

/// The width that holds each name and a space.
fn name_column<'a>(names: impl Iterator<Item = &'a str>) -> usize {
    names.map(|name| name.len() + 1).fold(NARROWEST_NAME_COLUMN, usize::max)
}

fn cell(row: &Row, width: u32) -> String {
    let letter = |source: Source| match row.covered.get(&(width, source)) {
        Some(true) => &source.name()[..1],
        Some(false) => "-",
        None => " ",
    };
    Source::ALL.map(letter).concat() + "  "
}
