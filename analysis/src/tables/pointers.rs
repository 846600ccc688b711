//! The instructions that take or give a pointer as a value, by its storage class.

use super::{Found, Mark, PRESENT, Table, reachable_code};
use crate::program::Program;
use cts_gen_spirv::id_operands;
use spirv::{Op, StorageClass};

const ROWS: &str = "OpPtrAccessChain OpConvertUToPtr OpConvertPtrToU OpBitcast OpSelect OpPhi OpFunctionCall OpReturnValue \
    OpLoad OpStore OpPtrEqual OpPtrNotEqual OpPtrDiff";

pub fn table() -> Table {
    Table {
        name: "Pointers",
        rows: ROWS.split(' ').map(Into::into).collect(),
        columns: &["address", "storage buffer", "workgroup", "function", "private"],
        marks: &[PRESENT],
        is_legal,
    }
}

fn is_legal(row: &str, column: &str, _: Mark) -> bool {
    match row {
        "OpFunctionCall" => true,
        "OpConvertUToPtr" | "OpConvertPtrToU" | "OpBitcast" => column == "address",
        "OpPtrEqual" | "OpPtrNotEqual" | "OpPtrDiff" => matches!(column, "storage buffer" | "workgroup"),
        _ => !matches!(column, "function" | "private"),
    }
}

pub fn find(program: &Program, found: &mut Found) {
    for (_, instruction) in reachable_code(program) {
        // A load or a store counts where what it moves is a pointer.
        let skipped = usize::from(matches!(instruction.class.opcode, Op::Load | Op::Store));
        let values = instruction.result_id.into_iter().chain(id_operands(instruction).skip(skipped));
        for (class, _) in values.filter_map(|id| program.pointer(id)) {
            let column = match class {
                StorageClass::PhysicalStorageBuffer => "address",
                StorageClass::StorageBuffer => "storage buffer",
                StorageClass::Workgroup => "workgroup",
                StorageClass::Function => "function",
                StorageClass::Private => "private",
                _ => continue,
            };
            found.add(&format!("Op{}", instruction.class.opname), column, PRESENT);
        }
    }
}
