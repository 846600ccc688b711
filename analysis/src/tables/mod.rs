//! What the modules hold beyond arithmetic, as a table for each area.

mod debug;
mod descriptors;
mod flow;
mod images;
mod layouts;
mod pointers;
mod stages;
mod subgroups;
mod synchronization;

use crate::program::Program;
use crate::program::graph::Kind;
use crate::program::place::is_atomic;
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::Instruction;
use spirv::{Op, Word};
use std::collections::BTreeSet;

/// A letter in a cell, and what it means.
pub type Mark = (char, &'static str);

/// For a table whose cells say only whether there is a case.
const PRESENT: Mark = ('x', "has a case");
const IN_LOOP: Mark = ('l', "in a loop");
const IN_CALLEE: Mark = ('c', "in a callee");

pub struct Table {
    pub name: &'static str,
    pub rows: Vec<String>,
    pub columns: &'static [&'static str],
    pub marks: &'static [Mark],
    /// Whether SPIR-V for Vulkan allows a row, a column and a mark together.
    pub is_legal: fn(&str, &str, Mark) -> bool,
}

/// One mark in one cell.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fact {
    pub table: &'static str,
    pub row: String,
    pub column: &'static str,
    pub mark: Mark,
}

/// The facts of one table.
struct Found {
    table: Table,
    facts: BTreeSet<Fact>,
}

impl Found {
    /// What has no place in the table is left out.
    fn add(&mut self, row: &str, column: &'static str, mark: Mark) {
        let has_cell = self.table.columns.contains(&column) && self.table.rows.iter().any(|known| known == row);
        if has_cell && (self.table.is_legal)(row, column, mark) {
            self.facts.insert(Fact { table: self.table.name, row: row.into(), column, mark });
        }
    }
}

pub fn tables() -> [Table; 14] {
    [
        layouts::table(),
        flow::table(),
        synchronization::table(),
        pointers::table(),
        descriptors::table(),
        debug::table(),
        subgroups::operations(),
        subgroups::reconvergence(),
        subgroups::matrices(),
        images::instructions(),
        images::operands(),
        images::formats(),
        stages::fragments(),
        stages::interfaces(),
    ]
}

/// `words` are those that `module` was loaded from.
pub(crate) fn facts(module: &Module, words: &[u32]) -> impl Iterator<Item = Fact> + use<> {
    let program = Program::of(module);
    let mut all = tables().map(|table| Found { table, facts: BTreeSet::new() });
    let [layouts, flow, synchronization, pointers, descriptors, debug, rest @ ..] = &mut all;
    let [operations, reconvergence, matrices, instructions, operands, formats, fragments, interfaces] = rest;
    layouts::find(&program, layouts);
    flow::find(&program, flow);
    synchronization::find(&program, synchronization);
    pointers::find(&program, pointers);
    descriptors::find(&program, descriptors);
    debug::find(module, words, debug);
    subgroups::find(&program, [operations, reconvergence, matrices]);
    images::find(&program, [instructions, operands, formats]);
    stages::find(&program, [fragments, interfaces]);
    all.into_iter().flat_map(|found| found.facts)
}

fn rows(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

/// The instructions that some path reaches, each with its block's label.
fn reachable_code<'m>(program: &Program<'m>) -> impl Iterator<Item = (Word, &'m Instruction)> {
    let blocks = program.graph.blocks().filter(|(label, _)| program.graph.is_reachable(*label));
    blocks.flat_map(|(label, block)| block.instructions.iter().map(move |instruction| (label, instruction)))
}

/// The marks of an instruction in this block.
fn surroundings(program: &Program, label: Word) -> impl Iterator<Item = Mark> + use<> {
    let (module, entry_points) = (program.module, program.module.entry_points());
    let mut callees =
        module.ir.functions.iter().filter(|one| entry_points.iter().all(|entry| one.def_id() != Some(entry.function)));
    let is_in_callee = callees.any(|callee| callee.blocks.iter().any(|block| block.label_id() == Some(label)));
    let is_in_loop = program.graph.around(label).any(|construct| matches!(construct.kind, Kind::Loop { .. }));
    [Some(PRESENT), is_in_loop.then_some(IN_LOOP), is_in_callee.then_some(IN_CALLEE)].into_iter().flatten()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Load,
    Store,
    CopyFrom,
    CopyTo,
    Atomic,
}

/// The pointers through which an instruction reaches memory.
fn accesses(instruction: &Instruction) -> impl Iterator<Item = (Word, Access)> {
    let kinds: &[Access] = match instruction.class.opcode {
        Op::Load => &[Access::Load],
        Op::Store => &[Access::Store],
        Op::CopyMemory => &[Access::CopyTo, Access::CopyFrom],
        _ if is_atomic(instruction) => &[Access::Atomic],
        _ => &[],
    };
    id_operands(instruction).zip(kinds.iter().copied())
}

#[cfg(test)]
mod tests;
