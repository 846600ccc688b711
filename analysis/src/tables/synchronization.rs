//! Barriers and atomics, by memory model and storage class.

use super::{Found, IN_CALLEE, IN_LOOP, Mark, PRESENT, Table, reachable_code, surroundings};
use crate::program::Program;
use crate::program::place::is_atomic;
use cts_gen_spirv::id_operands;
use spirv::{MemoryModel, MemorySemantics, Op, StorageClass, Word};

const ACQUIRES: Mark = ('a', "acquires");
const RELEASES: Mark = ('r', "releases");
const COLUMNS: [&str; 6] =
    ["GLSL450 buffer", "GLSL450 workgroup", "GLSL450 address", "Vulkan buffer", "Vulkan workgroup", "Vulkan address"];
const ATOMICS: &str = "Load Store Exchange CompareExchange IIncrement IDecrement IAdd ISub SMin UMin SMax UMax And Or Xor \
    FAddEXT FMinEXT FMaxEXT";

pub fn table() -> Table {
    let mut rows = super::rows(&["OpControlBarrier", "OpMemoryBarrier"]);
    rows.extend(ATOMICS.split(' ').map(|name| format!("OpAtomic{name}")));
    Table {
        name: "Barriers and atomics",
        rows,
        columns: &COLUMNS,
        marks: &[PRESENT, IN_LOOP, IN_CALLEE, ACQUIRES, RELEASES],
        // UniformMemory stands for buffers and addresses alike.
        is_legal: |row, column, mark| match (row, mark) {
            ("OpAtomicLoad", RELEASES) | ("OpAtomicStore", ACQUIRES) => false,
            _ => !(row.ends_with("Barrier") && column.ends_with("address")),
        },
    }
}

pub fn find(program: &Program, found: &mut Found) {
    let module = program.module;
    let is_vulkan = module.ir.memory_model.iter().any(|model| model.operands.contains(&MemoryModel::Vulkan.into()));
    let [buffer, workgroup, address] = [0, 1, 2].map(|class| COLUMNS[3 * usize::from(is_vulkan) + class]);
    for (label, instruction) in reachable_code(program) {
        let position = match instruction.class.opcode {
            Op::MemoryBarrier => 1,
            Op::ControlBarrier => 2,
            _ if is_atomic(instruction) => 2,
            _ => continue,
        };
        let ids: Vec<Word> = id_operands(instruction).collect();
        let bits = ids.get(position).and_then(|id| program.constant(*id)).unwrap_or(0);
        let has = |wanted| MemorySemantics::from_bits_retain(bits as u32).intersects(wanted);
        let columns = match program.class(ids[0]) {
            None => vec![
                (buffer, has(MemorySemantics::UNIFORM_MEMORY)),
                (workgroup, has(MemorySemantics::WORKGROUP_MEMORY)),
            ],
            Some(class) => vec![
                (buffer, class == StorageClass::StorageBuffer),
                (workgroup, class == StorageClass::Workgroup),
                (address, class == StorageClass::PhysicalStorageBuffer),
            ],
        };
        let marks = [
            (ACQUIRES, has(MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE)),
            (RELEASES, has(MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE)),
        ];
        let row = module.opcode(instruction).to_string();
        for (column, _) in columns.into_iter().filter(|(_, holds)| *holds) {
            let own = marks.iter().filter(|(_, holds)| *holds).map(|(mark, _)| *mark);
            surroundings(program, label).chain(own).for_each(|mark| found.add(&row, column, mark));
        }
    }
}
