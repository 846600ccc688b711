//! Which opcodes, types, operand sources and stages the modules really hold.

use crate::legal;
use crate::subject::{Opcode, Source, subjects};
use cts_gen_model::{Plan, Scalar, Stage};
use cts_gen_reference::{Error, Module};
use spirv::{Capability, GlslStd450Op, Op};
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

/// One arithmetic instruction.
#[derive(Clone, Debug)]
pub struct Row {
    pub opcode: String,
    /// Whether some case has each legal width and source. A bool has a width of 1.
    pub covered: BTreeMap<(u32, Source), bool>,
    pub stages: BTreeSet<Stage>,
}

#[derive(Clone, Debug, Default)]
pub struct Coverage {
    cells: BTreeMap<Cell, u64>,
    present: BTreeSet<Opcode>,
}

impl Coverage {
    /// What one case's module under test covers.
    pub fn of(plan: &Plan) -> Result<Self, Error> {
        let mut coverage = Self::default();
        let Some(tested) = plan.modules.first().filter(|_| !plan.pipelines.is_empty()) else { return Ok(coverage) };
        let module = Module::load(&tested.words)?;
        for subject in subjects(&module) {
            let Some(scalar) = subject.scalar(&module) else { continue };
            // Where the second result goes through a pointer, only the value says what is known.
            let through_pointer = matches!(subject.opcode, Opcode::Glsl(GlslStd450Op::Modf | GlslStd450Op::Frexp));
            let source =
                if through_pointer && subject.source == Source::Mixed { Source::Constant } else { subject.source };
            coverage.cells.insert(Cell { opcode: subject.opcode.to_string(), scalar, source, stage: tested.stage }, 1);
        }
        coverage.present.extend(module.ir.all_inst_iter().map(Opcode::of));
        // The loader drops or unwraps a few instructions, which the words still show.
        let mut words = &tested.words[5..];
        while let Some(first) = words.first() {
            coverage.present.extend(Op::from_u32(first & 0xffff).map(Opcode::Core));
            words = words.get((*first as usize >> 16).max(1)..).unwrap_or_default();
        }
        Ok(coverage)
    }

    pub fn add(&mut self, other: Self) {
        other.cells.into_iter().for_each(|(cell, cases)| *self.cells.entry(cell).or_default() += cases);
        self.present.extend(other.present);
    }

    /// Each cell with its number of cases.
    pub fn cells(&self) -> impl Iterator<Item = (&Cell, u64)> {
        self.cells.iter().map(|(cell, cases)| (cell, *cases))
    }

    pub fn rows(&self) -> Vec<Row> {
        let row = |(opcode, widths, sources): (Opcode, &[u32], &[Source])| {
            let opcode = opcode.to_string();
            let cells: Vec<&Cell> = self.cells.keys().filter(|cell| cell.opcode == opcode).collect();
            let has = |width, source| cells.iter().any(|cell| (cell.scalar.width(), cell.source) == (width, source));
            let legal = widths.iter().flat_map(|&width| sources.iter().map(move |&source| (width, source)));
            let covered = legal.map(|(width, source)| ((width, source), has(width, source))).collect();
            Row { covered, stages: cells.iter().map(|cell| cell.stage).collect(), opcode }
        };
        legal::instructions().map(row).collect()
    }

    /// The core and GLSL.std.450 opcodes that need no capability beyond Shader, and that no case has.
    pub fn absent(&self) -> Vec<String> {
        let is_shader = |needs: &[Capability]| {
            needs.is_empty() || needs.iter().any(|need| matches!(need, Capability::Shader | Capability::Matrix))
        };
        let core = rspirv::grammar::INSTRUCTION_TABLE.iter().filter(|known| is_shader(known.capabilities));
        let core = core.map(|known| known.opcode).filter(|opcode| (*opcode as u32) < FIRST_EXTENSION_OPCODE);
        let glsl = (1..=81).filter_map(GlslStd450Op::from_u32).filter(|opcode| *opcode != GlslStd450Op::IMix);
        let all: BTreeSet<Opcode> = core.map(Opcode::Core).chain(glsl.map(Opcode::Glsl)).collect();
        all.difference(&self.present).map(Opcode::to_string).collect()
    }
}
