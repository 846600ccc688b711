//! Follows images and samplers from their variables to the instructions that use them.

use super::Shader;
use crate::image::ImageAccess;
use crate::module::id_operands;
use rspirv::dr::Instruction;
use spirv::{Op, Word};
use std::collections::HashSet;

impl<'m> Shader<'m> {
    /// The instructions that may be given the image or the sampler of a variable, through calls too.
    pub fn accesses_to(&self, variable: Word) -> Vec<(&'m Instruction, ImageAccess)> {
        let (module, mut handles) = (self.module, HashSet::from([variable]));
        let code = module.reachable_code(&self.entry);
        loop {
            let known = handles.len();
            code.iter().for_each(|instruction| self.follow(instruction, &mut handles));
            if handles.len() == known {
                break;
            }
        }
        let accesses = code.into_iter().filter_map(|any| Some((any, ImageAccess::of(module, any)?)));
        accesses.filter(|(_, access)| handles.contains(&access.image)).collect()
    }

    fn follow(&self, instruction: &Instruction, handles: &mut HashSet<Word>) {
        use Op::*;
        match instruction.class.opcode {
            Load | AccessChain | InBoundsAccessChain | CopyObject | SampledImage | Image | Select | Phi => {
                let is_derived = id_operands(instruction).any(|id| handles.contains(&id));
                handles.extend(instruction.result_id.filter(|_| is_derived));
            }
            FunctionCall => {
                let mut ids = id_operands(instruction);
                let callee = ids.next();
                let functions = self.module.ir.functions.iter().filter(|function| function.def_id() == callee);
                for (argument, parameter) in ids.zip(functions.flat_map(|function| &function.parameters)) {
                    if handles.contains(&argument) {
                        handles.extend(parameter.result_id);
                    }
                }
            }
            _ => {}
        }
    }
}
