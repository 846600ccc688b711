//! Subgroup operations by where they stand and what they are promised, and cooperative matrices by memory.

use super::{Found, IN_LOOP, Mark, PRESENT, Table, reachable_code};
use crate::program::Program;
use crate::program::graph::Kind;
use crate::subject::Subject;
use cts_gen_spirv::id_operands;
use cts_gen_spirv::opcode::{self, Domain, Family, Opcode};
use cts_gen_spirv::subgroup::Reconvergence;
use spirv::{GroupOperation, Op, StorageClass};

const MANNERS: [&str; 4] = ["whole", "inclusive", "exclusive", "clustered"];
const IN_BRANCH: Mark = ('b', "in a branch");
const IN_SWITCH: Mark = ('s', "in a switch");
const PROMISES: [&str; 3] = ["workgroup", "subgroup", "maximal"];
const MEMORIES: [&str; 3] = ["buffer", "workgroup", "address"];
const BY_ROWS: Mark = ('r', "by rows");
const BY_COLUMNS: Mark = ('c', "by columns");

pub fn operations() -> Table {
    let rows = opcode::rows().iter().filter(|row| row.family.domain() == Domain::Subgroup);
    Table {
        name: "Subgroup operations",
        rows: rows.map(|row| row.opcode.to_string()).collect(),
        columns: &MANNERS,
        marks: &[PRESENT, IN_BRANCH],
        is_legal: |row, column, _| match (Opcode::named(&row[2..]).and_then(Opcode::family), column) {
            (_, "whole") | (Some(Family::Reduction), _) => true,
            (_, "clustered") => row.contains("Rotate"),
            _ => row.ends_with("BitCount"),
        },
    }
}

pub fn reconvergence() -> Table {
    Table {
        name: "Reconvergence",
        rows: super::rows(&["Vote", "Ballot", "Shuffle", "Reduction"]),
        columns: &PROMISES,
        marks: &[IN_BRANCH, IN_LOOP, IN_SWITCH],
        is_legal: |_, _, _| true,
    }
}

pub fn matrices() -> Table {
    Table {
        name: "Cooperative matrices",
        rows: super::rows(&["OpCooperativeMatrixLoadKHR", "OpCooperativeMatrixStoreKHR"]),
        columns: &MEMORIES,
        marks: &[BY_ROWS, BY_COLUMNS],
        is_legal: |_, _, _| true,
    }
}

pub fn find(program: &Program, [operations, reconvergence, matrices]: [&mut Found; 3]) {
    let module = program.module;
    let Some(entry) = module.entry_points().into_iter().next().filter(|_| module.has_subgroup_operations()) else {
        return;
    };
    let promise = PROMISES[Reconvergence::of(module, &entry) as usize];
    for (label, instruction) in reachable_code(program) {
        let subject = Subject::bare(module, instruction);
        let (Some(family), row) = (subject.opcode.family(), subject.opcode.to_string()) else { continue };
        if family.domain() == Domain::Subgroup {
            let manner = match subject.group_operation() {
                Some(GroupOperation::InclusiveScan) => "inclusive",
                Some(GroupOperation::ExclusiveScan) => "exclusive",
                _ if family != Family::Quad && subject.setting().is_some() => "clustered",
                _ => "whole",
            };
            operations.add(&row, manner, PRESENT);
            for construct in program.graph.around(label) {
                let mark = match construct.kind {
                    Kind::Loop { .. } => IN_LOOP,
                    Kind::Switch => IN_SWITCH,
                    _ => IN_BRANCH,
                };
                operations.add(&row, manner, IN_BRANCH);
                reconvergence.add(&format!("{family:?}"), promise, mark);
            }
        } else if matches!(instruction.class.opcode, Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR) {
            let memory = match id_operands(instruction).next().and_then(|pointer| program.class(pointer)) {
                Some(StorageClass::Workgroup) => "workgroup",
                Some(StorageClass::PhysicalStorageBuffer) => "address",
                _ => "buffer",
            };
            let is_by_rows = subject.setting().and_then(|layout| program.constant(layout)) == Some(0);
            matrices.add(&row, memory, if is_by_rows { BY_ROWS } else { BY_COLUMNS });
        }
    }
}
