//! Which values can steer a shader: into a branch, an index, or undefined behaviour. It is a guess that errs little,
//! and only ever saves time.

use cts_gen_spirv::opcode::{Domain, Family};
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::Instruction;
use spirv::{Op, Word};
use std::collections::{HashMap, HashSet};

/// For each id, those that it is made from. A pointer stands for the memory behind it too.
#[derive(Default)]
struct Sources(HashMap<Word, Vec<Word>>);

/// The float instructions and the samples whose results steer nothing.
pub fn idle_floats(module: &Module) -> HashSet<Word> {
    let (sources, mut steering) = (Sources::of(module), HashSet::new());
    let mut pending: Vec<Word> = module.code().flat_map(|any| steering_operands(module, any)).collect();
    while let Some(id) = pending.pop() {
        if steering.insert(id) {
            pending.extend(sources.0.get(&id).into_iter().flatten());
        }
    }
    let is_costly = |any: &&Instruction| {
        let row = module.opcode(any).row().filter(|row| !row.may_be_undefined());
        any.class.opcode == Op::CooperativeMatrixMulAddKHR
            || row.is_some_and(|row| row.family == Family::Sample || row.family.domain() == Domain::Float)
    };
    module.code().filter(is_costly).filter_map(|any| any.result_id).filter(|id| !steering.contains(id)).collect()
}

fn steering_operands(module: &Module, instruction: &Instruction) -> Vec<Word> {
    let (ids, row) = (id_operands(instruction), module.opcode(instruction).row());
    match instruction.class.opcode {
        Op::BranchConditional | Op::Switch => ids.take(1).collect(),
        Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => ids.skip(1).collect(),
        _ if row.is_some_and(|row| row.family == Family::Texel) => ids.skip(1).take(1).collect(),
        _ if row.is_some_and(|row| row.may_be_undefined()) => ids.collect(),
        _ => Vec::new(),
    }
}

impl Sources {
    fn of(module: &Module) -> Self {
        let mut all = Self::default();
        let functions = module.ir.functions.iter().filter_map(|function| Some((function.def_id()?, function)));
        let functions: HashMap<Word, _> = functions.collect();
        for (id, function) in &functions {
            for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
                let ids: Vec<Word> = id_operands(instruction).collect();
                match (instruction.class.opcode, instruction.result_id) {
                    (Op::ReturnValue, _) => all.add(module, *id, ids[0]),
                    (Op::Store | Op::CopyMemory, _) => all.add(module, ids[0], ids[1]),
                    (Op::AtomicStore, _) => all.add(module, ids[0], ids[3]),
                    (Op::FunctionCall, Some(result)) => {
                        all.add(module, result, ids[0]);
                        let parameters = functions.get(&ids[0]).into_iter().flat_map(|callee| &callee.parameters);
                        for (parameter, argument) in parameters.filter_map(|own| own.result_id).zip(&ids[1..]) {
                            all.add(module, parameter, *argument);
                        }
                    }
                    (_, Some(result)) => ids.iter().for_each(|operand| all.add(module, result, *operand)),
                    (_, None) => {}
                }
            }
        }
        all
    }

    /// Two pointers lead to the same memory, so each is made from the other.
    fn add(&mut self, module: &Module, id: Word, source: Word) {
        let is_pointer = |id| module.type_of(id).is_some_and(|of| module.pointer(of).is_some());
        self.0.entry(id).or_default().push(source);
        if is_pointer(id) && is_pointer(source) {
            self.0.entry(source).or_default().push(id);
        }
    }
}
