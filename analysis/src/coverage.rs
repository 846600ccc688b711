//! Which opcodes, types, operand sources and stages the modules really hold.

use crate::subject::{Source, subjects};
use crate::tables::{self, Fact};
use cts_gen_model::case::Plan;
use cts_gen_model::pipeline::{self, Stage};
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::Error;
use cts_gen_spirv::opcode::{self, Domain, Opcode, Role};
use cts_gen_spirv::{Module, words};
use spirv::GlslStd450Op;
use std::collections::{BTreeMap, BTreeSet};

/// Opcodes from here on come from extensions.
const FIRST_EXTENSION_OPCODE: u32 = 4096;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub opcode: String,
    pub scalar: Scalar,
    pub source: Source,
    pub stage: Stage,
}

/// One arithmetic or subgroup instruction.
#[derive(Clone, Debug)]
pub struct Row {
    pub opcode: String,
    pub(crate) domain: Domain,
    /// Whether some case has each legal width and source. A bool has a width of 1.
    pub covered: BTreeMap<(u32, Source), bool>,
    pub stages: BTreeSet<Stage>,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    cells: BTreeMap<Cell, u64>,
    present: BTreeSet<Opcode>,
    facts: BTreeMap<Fact, u64>,
}

impl Coverage {
    /// What one case covers: its module under test, and in a draw its other stages too.
    pub fn of(plan: &Plan) -> Result<Self, Error> {
        let mut coverage = Self::default();
        for module in crate::stages::judged(plan).filter(|_| !plan.pipelines.is_empty()) {
            coverage.read(module)?;
        }
        Ok(coverage)
    }

    fn read(&mut self, own: &pipeline::Module) -> Result<(), Error> {
        let module = Module::load(&own.words)?;
        for subject in subjects(&module) {
            let Some(scalar) = subject.scalar(&module) else { continue };
            // Where the second result goes through a pointer, only the value says what is known.
            let through_pointer = subject.roles().contains(&Role::ResultPointer);
            let source =
                if through_pointer && subject.source == Source::Mixed { Source::Constant } else { subject.source };
            self.cells.insert(Cell { opcode: subject.opcode.to_string(), scalar, source, stage: own.stage }, 1);
        }
        self.present.extend(module.ir.all_inst_iter().map(|instruction| module.opcode(instruction)));
        // The loader drops or unwraps a few instructions, which the words still show.
        self.present.extend(words::instructions(&own.words).filter_map(words::opcode).map(Opcode::Core));
        self.facts.extend(tables::facts(&module, &own.words).map(|fact| (fact, 1)));
        Ok(())
    }

    pub fn add(&mut self, other: Self) {
        other.cells.into_iter().for_each(|(cell, cases)| *self.cells.entry(cell).or_default() += cases);
        self.present.extend(other.present);
        other.facts.into_iter().for_each(|(fact, cases)| *self.facts.entry(fact).or_default() += cases);
    }

    /// Each cell with its number of cases.
    pub fn cells(&self) -> impl Iterator<Item = (&Cell, u64)> {
        self.cells.iter().map(|(cell, cases)| (cell, *cases))
    }

    /// What the cases have of [`tables::tables`], each with its number of cases.
    pub fn facts(&self) -> &BTreeMap<Fact, u64> {
        &self.facts
    }

    pub fn rows(&self) -> Vec<Row> {
        let row = |row: &opcode::Row| {
            let (opcode, sources) = (row.opcode.to_string(), &legal_sources(row));
            let cells: Vec<&Cell> = self.cells.keys().filter(|cell| cell.opcode == opcode).collect();
            let has = |width, source| cells.iter().any(|cell| (cell.scalar.width(), cell.source) == (width, source));
            let legal = row.widths.iter().flat_map(|&width| sources.iter().map(move |&source| (width, source)));
            let covered = legal.map(|(width, source)| ((width, source), has(width, source))).collect();
            let stages = cells.iter().map(|cell| cell.stage).collect();
            Row { opcode, domain: row.family.domain(), covered, stages }
        };
        opcode::rows().iter().filter(|row| !row.widths.is_empty()).map(row).collect()
    }

    /// The core and GLSL.std.450 opcodes that need no capability beyond Shader, and that no case has.
    pub fn absent(&self) -> Vec<String> {
        let is_core = |opcode: &Opcode| match opcode {
            Opcode::Core(core) => (*core as u32) < FIRST_EXTENSION_OPCODE && !opcode.needs_capability(),
            // GLSL.std.450 keeps its number, and has no such instruction.
            Opcode::Glsl(glsl) => *glsl != GlslStd450Op::IMix,
        };
        let absent = Opcode::all().filter(is_core).filter(|opcode| !self.present.contains(opcode));
        absent.map(|opcode| opcode.to_string()).collect()
    }
}

fn legal_sources(row: &opcode::Row) -> Vec<Source> {
    // The memory behind a pointer counts as an operand, and is never a constant.
    let has_pointer = row.operands.contains(&Role::Pointer);
    let is_legal = |source: &Source| match source {
        Source::Buffer => has_pointer || row.data_operands() > 0,
        Source::Constant => !has_pointer,
        Source::Mixed => row.data_operands() + usize::from(has_pointer) > 1,
        Source::SpecConstantOp => row.in_spec_constant_op,
    };
    Source::ALL.into_iter().filter(is_legal).collect()
}
