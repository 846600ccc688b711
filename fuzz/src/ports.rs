//! Inputs and outputs that are added to a whole compute module, with a value for each invocation.
//!
//! The buffers are arrays over x, y and z, so that no arithmetic comes in that the compiler might get wrong.

use crate::code::{self, INPUT, Line};
use crate::program::Buffer;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;

/// What memory holds for a value: a bool is kept as a u32.
pub fn kept(of: Numeric) -> Numeric {
    Numeric { scalar: if of.scalar == Scalar::Bool { Scalar::U32 } else { of.scalar }, ..of }
}

/// The real instructions for a line that is an input or an output.
pub fn spelt_out(line: &Line, [_, height, depth]: [u32; 3]) -> Option<String> {
    let (id, own) = (if line.is(INPUT) { &line.result } else { line.operand(1) }, code::type_named(line.operand(0))?);
    let (kept, mut lines) = (kept(own), Vec::new());
    let (mut element, mut indices) = (format!("%{kept}"), format!("{id}_x"));
    let mut stride = kept.scalar.bytes() * kept.components.next_power_of_two();
    lines.push(format!("{id}_id = OpLoad %v3u32 %GlobalInvocationId\n{id}_x = OpCompositeExtract %u32 {id}_id 0"));
    let axes = || [("y", 1, height), ("z", 2, depth)].into_iter().filter(|(.., length)| *length > 1);
    for (axis, number, _) in axes() {
        lines.push(format!("{id}_{axis} = OpCompositeExtract %u32 {id}_id {number}"));
        indices += &format!(" {id}_{axis}");
    }
    for (axis, _, length) in axes().rev() {
        lines.push(format!("{id}_by_{axis} = OpTypeArray {element} %u32_{length}"));
        lines.push(format!("OpDecorate {id}_by_{axis} ArrayStride {stride}"));
        (element, stride) = (format!("{id}_by_{axis}"), stride * length as usize);
    }
    lines.extend([
        format!("{id}_array = OpTypeRuntimeArray {element}\nOpDecorate {id}_array ArrayStride {stride}"),
        format!(
            "{id}_block = OpTypeStruct {id}_array\nOpDecorate {id}_block Block\nOpMemberDecorate {id}_block 0 Offset 0"
        ),
        format!("{id}_buffer = OpVariable %ptr_StorageBuffer_{}_block StorageBuffer", &id[1..]),
        format!("{id}_at = OpAccessChain %ptr_StorageBuffer_{kept} {id}_buffer %u32_0 {indices}"),
    ]);
    lines.push(match (line.is(INPUT), kept == own) {
        (true, true) => format!("{id} = OpLoad %{own} {id}_at"),
        (true, false) => format!("{id}_kept = OpLoad %{kept} {id}_at\n{id} = OpINotEqual %{own} {id}_kept %{kept}_0"),
        (false, true) => format!("OpStore {id}_at {id}"),
        (false, false) => format!("{id}_kept = OpSelect %{kept} {id} %{kept}_1 %{kept}_0\nOpStore {id}_at {id}_kept"),
    });
    Some(lines.join("\n"))
}

/// Keeps the values of the invocations that a smaller dispatch still has.
pub fn crop(buffer: &mut Buffer, from: [u32; 3], to: [u32; 3]) {
    let ([_, height, depth], to) = (from.map(|side| side as usize), to.map(|side| side as usize));
    let components = buffer.element.len() / (height * depth);
    let is_kept =
        |place: usize| place / depth / height < to[0] && place / depth % height < to[1] && place % depth < to[2];
    let values = buffer.by_row.chunks(components).enumerate().filter(|(place, _)| is_kept(*place));
    buffer.by_row = values.flat_map(|(_, values)| values.to_vec()).collect();
    buffer.element.truncate(components * to[1] * to[2]);
}
