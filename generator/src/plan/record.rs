//! Has the module record what its atomics return, if their order shows in the results.

use super::Original;
use crate::inputs::recipe::Expect;
use cts_gen_input::{Result, limits};
use cts_gen_model::case::{Buffer, Plan};
use cts_gen_model::layout::Layout;
use cts_gen_model::observation::Record;
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Family;
use cts_gen_spirv::record::{returning_atomics, with_record};
use cts_gen_spirv::{Compiled, EntryPoint};
use spirv::Op;

/// In a loop, one invocation may take the turns of all. These words are shared out for that.
const SPARE_WORDS: usize = 1 << 18;

/// `None` if the case needs none, or if none would help. Making its data then says what is wrong.
pub fn needed(original: &Original, buffer: usize) -> Option<Record> {
    let (recipe, module) = (original.recipe, &original.compiled.module);
    module.code().find(|any| module.opcode(any).family() == Some(Family::Atomic))?;
    recipe.buffers.iter().find(|buffer| matches!(buffer.expect, Expect::Reference))?;
    let words = returning_atomics(original.compiled)?.iter().map(|(_, scalar)| scalar.width() / 32).max().unwrap_or(1);
    let (rows, longest) = original.longest_record()?;
    let groups = recipe.extent?.groups(rows as u32);
    let [width, height, depth] = std::array::from_fn(|axis| groups[axis] * recipe.local_size[axis]);
    let invocations = (width * height * depth) as usize;
    let has_loop = module.code().any(|any| any.class.opcode == Op::LoopMerge);
    let capacity = (2 * longest + 2).max(if has_loop { SPARE_WORDS / invocations } else { 0 });
    let record = Record { buffer, capacity: capacity as u32, words, height, depth };
    (record.stride() * invocations <= limits::CASE_VALUES).then_some(record)
}

/// Its buffer comes last, and takes the next binding of set 0.
pub fn add(plan: &mut Plan, record: Record, compiled: &Compiled, entry: &EntryPoint) -> Result<()> {
    let module = &compiled.module;
    let ids = module.ir.types_global_values.iter().filter_map(|global| global.result_id);
    let taken = ids.filter_map(|id| module.decoration_number(id, spirv::Decoration::Binding));
    let binding = taken.max().map_or(0, |last| last.saturating_add(1));
    let specialization = std::mem::take(&mut plan.modules[0].specialization);
    plan.modules[0] = with_record(compiled, entry, record, binding)?.stage(entry, specialization);
    let descriptor = Descriptor::StorageBuffer(BufferRange::whole(record.buffer));
    plan.pipelines[0].bindings.push(Binding { set: 0, binding, descriptor });
    plan.buffers.push(Buffer::new("record", Layout::packed(Scalar::U32, 0)));
    plan.record = Some(record);
    Ok(())
}
