//! Keeps a driver from answering out of a cache.

use cts_gen_model::case::{Case, Data, Plan};
use cts_gen_model::texel::TexelFormat;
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

/// A script's buffers have no fixed size. Every device takes this many bytes of push constants.
const LEAST_BYTES: usize = 128;
const OP_SOURCE_EXTENSION: u32 = 4;

/// A case that compiles the plan's pipelines and runs none, from modules that no driver has seen.
pub fn compile_only(plan: &Plan) -> Case {
    let mut plan = plan.clone();
    plan.steps.clear();
    plan.modules.iter_mut().for_each(|module| make_unique(&mut module.words));
    let contents = (0..plan.buffers.len()).map(|buffer| vec![0; room_for(&plan, buffer)]).collect();
    Case::new(plan, Data::new(contents, Vec::new()))
}

/// Enough bytes for a buffer's descriptors and push constants to be valid.
fn room_for(plan: &Plan, buffer: usize) -> usize {
    if let Some(image) = &plan.buffers[buffer].image {
        return image.bytes();
    }
    let bindings = plan.pipelines.iter().flat_map(|pipeline| &pipeline.bindings);
    let ranges = bindings.filter_map(|binding| binding.descriptor.range());
    let views = ranges.filter(|range| range.buffer == buffer).map(|range| range.bytes(0));
    let ends = views.map(|view| view.end.max(view.start + LEAST_BYTES));
    let bytes = ends.fold(plan.buffers[buffer].layout.size(1).max(LEAST_BYTES), usize::max);
    // VUID-VkBufferViewCreateInfo-range-00929: a view holds whole texels.
    let texel = plan.texel_buffers().find(|(view, _)| view.range.buffer == buffer);
    let format = texel.and_then(|(view, _)| TexelFormat::named(&view.format));
    bytes.next_multiple_of(format.map_or(1, |format| format.bytes()))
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
        let [one, other] = [(); 2].map(|()| compile_only(&plan).plan.modules.remove(0));
        assert_ne!(one.words, other.words);
        assert_eq!(cts_gen_spirv::replace_module(&mut plan.clone(), 0, &one.bytes()), Ok(()));
    }
}
