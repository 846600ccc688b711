//! Keeps a driver from answering out of a cache.

use crate::compile_only;
use cts_gen_model::case::{Case, Plan};
use cts_gen_spirv::text::Section;
use cts_gen_spirv::words::{self, HEADER_WORDS};
use std::hash::{BuildHasher, RandomState};

/// These switch off the caches on disk. One in memory ends with its process.
pub const ENVIRONMENT: [(&str, &str); 5] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("MESA_GLSL_CACHE_DISABLE", "true"),
    ("ANV_ENABLE_PIPELINE_CACHE", "false"),
    ("__GL_SHADER_DISK_CACHE", "0"),
    ("AMD_VK_USE_PIPELINE_CACHE", "false"),
];

const OP_SOURCE_EXTENSION: u32 = 4;

/// The plan's pipelines, from modules that no driver has seen.
pub fn unseen(plan: &Plan) -> Case {
    let mut plan = plan.clone();
    plan.modules.iter_mut().for_each(|module| make_unique(&mut module.words));
    compile_only::unexecuted(plan)
}

/// Adds a debug instruction with random text, for the caches that no variable reaches.
fn make_unique(module: &mut Vec<u32>) {
    let section = |instruction| words::opcode(instruction).map(|opcode| Section::of(&format!("Op{opcode:?}")));
    let before = words::instructions(module).take_while(|any| section(any).is_some_and(|own| own < Section::Sources));
    let at = HEADER_WORDS + before.map(<[u32]>::len).sum::<usize>();
    let text = format!("{:016x}\0\0\0\0", RandomState::new().hash_one(0));
    let operand = text.as_bytes().as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
    module.splice(at..at, [(operand.len() as u32 + 1) << 16 | OP_SOURCE_EXTENSION].into_iter().chain(operand));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_copy_differs_and_is_still_valid() {
        let plan = crate::bench::measure::warm_up().unwrap();
        let [one, other] = [(); 2].map(|()| unseen(&plan).plan.modules.remove(0));
        assert_ne!(one.words, other.words);
        assert_eq!(cts_gen_spirv::replace_module(&mut plan.clone(), 0, &one.bytes()), Ok(()));
    }
}
