//! The names of release 0.1, over the successors of their types.

use crate::{Fate, Source, coverage};
use cts_gen_model::{Case, Plan, Scalar, Stage};
use cts_gen_reference::Error;
use cts_gen_spirv::opcode::Domain;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

#[derive(Clone, Debug)]
pub struct Trial {
    /// Such as `OpSDiv on i16 taken for OpUDiv`.
    pub fault: String,
    pub fate: Fate,
}

/// Fails for a case that the evaluator cannot run.
/// It makes no mistakes of whole programs, so that a score which passed still does. [`crate::audit::audit`] makes all.
pub fn audit(case: &Case) -> Result<Vec<Trial>, Error> {
    let trials = crate::audit::audit_instructions(&case.clone().into())?;
    Ok(trials.into_iter().map(|trial| Trial { fault: trial.fault, fate: trial.fate }).collect())
}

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
    current: coverage::Coverage,
    /// What [`Coverage::cells`] lends.
    cells: OnceLock<Vec<(Cell, u64)>>,
}

impl Coverage {
    /// What one case's module under test covers.
    pub fn of(plan: &Plan) -> Result<Self, Error> {
        Ok(Self { current: coverage::Coverage::of(&plan.clone().into())?, cells: OnceLock::new() })
    }

    pub fn add(&mut self, other: Self) {
        self.current.add(other.current);
        self.cells.take();
    }

    /// Each cell with its number of cases.
    pub fn cells(&self) -> impl Iterator<Item = (&Cell, u64)> {
        let released = |(cell, cases): (&coverage::Cell, u64)| {
            let (scalar, stage) = (cell.scalar.try_into().ok()?, cell.stage.try_into().ok()?);
            Some((Cell { opcode: cell.opcode.clone(), scalar, source: cell.source, stage }, cases))
        };
        let cells = self.cells.get_or_init(|| self.current.cells().filter_map(released).collect());
        cells.iter().map(|(cell, cases)| (cell, *cases))
    }

    /// It has no subgroup instructions, so that a suite which filled every row still does.
    pub fn rows(&self) -> Vec<Row> {
        let released = |row: coverage::Row| {
            let stages = row.stages.into_iter().filter_map(|stage| stage.try_into().ok()).collect();
            Row { opcode: row.opcode, covered: row.covered, stages }
        };
        let arithmetic = self.current.rows().into_iter().filter(|row| row.domain != Domain::Subgroup);
        arithmetic.map(released).collect()
    }

    /// The core and GLSL.std.450 opcodes that need no capability beyond Shader, and that no case has.
    pub fn absent(&self) -> Vec<String> {
        self.current.absent()
    }
}
