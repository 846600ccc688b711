//! Has the module record what the device chose, if that shows in the results: the order of atomics, and subgroups.

use super::Original;
use cts_gen_input::{Result, limits};
use cts_gen_model::Requirement;
use cts_gen_model::case::{Buffer, Plan};
use cts_gen_model::layout::Layout;
use cts_gen_model::observation::Record;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::subgroup::SubgroupRecord;
use cts_gen_spirv::opcode::Family;
use cts_gen_spirv::record::{returning_atomics, with_atomics_record, with_subgroup_record};
use cts_gen_spirv::{Compiled, requirements};
use spirv::Op;

/// In a loop, one invocation may take the turns of all. These words are shared out for that.
const SPARE_WORDS: usize = 1 << 18;

/// The ballots that a case takes are counted at these sizes, between which most devices lie.
const PLANNED_SIZES: [u32; 2] = [4, 64];

/// The plan of `original`, with the records that it needs.
pub fn with_records(original: &Original) -> Result<Option<Plan>> {
    let (compiled, entry) = (original.compiled, original.entry);
    let (atomics, has_subgroups) = (of_atomics(original, original.plan.buffers.len()), original.observes_subgroups());
    if atomics.is_none() && !has_subgroups {
        return Ok(None);
    }
    let (mut plan, mut recorded) = (original.plan.clone(), None);
    if let Some(record) = atomics {
        let binding = add_buffer(&mut plan, "record", compiled, 0);
        let with_atomics = recorded.insert(with_atomics_record(compiled, entry, record, binding)?);
        plan.modules[0] = with_atomics.stage(entry, plan.modules[0].specialization.clone());
        plan.record = Some(record);
    }
    if has_subgroups {
        let compiled = recorded.as_ref().unwrap_or(compiled);
        let entries = compiled.module.entry_points();
        let entry = entries.iter().find(|own| own.name == entry.name && own.model == entry.model).unwrap_or(entry);
        let record = of_subgroups(original, &plan);
        let binding = add_buffer(&mut plan, "subgroups", compiled, 0);
        let recorded = with_subgroup_record(compiled, entry, &record, binding)?;
        plan.modules[0] = recorded.stage(entry, record.unrecorded.specialization.clone());
        plan.subgroup_record = Some(record);
        requirements::of_module(&recorded.module, &mut plan.requirements);
        let stage = entry.stage().unwrap_or(Stage::Compute).flag_name();
        plan.requirements.insert(Requirement::Property(format!("subgroupSupportedStages={stage}")));
    }
    Ok(Some(plan))
}

fn of_subgroups(original: &Original, plan: &Plan) -> SubgroupRecord {
    let (recipe, module) = (original.recipe, &original.compiled.module);
    let sites = module.balloted(original.entry).len() as u32;
    let may_repeat = module.code().any(|any| matches!(any.class.opcode, Op::LoopMerge | Op::FunctionCall));
    let capacity = match sites > 0 && may_repeat {
        true => 2 * PLANNED_SIZES.into_iter().filter_map(|size| original.most_ballots(size)).max().unwrap_or(sites) + 2,
        false => sites,
    };
    let groups = recipe.extent.map_or([1; 3], |extent| extent.groups(1));
    let [_, height, depth] = std::array::from_fn(|axis| groups[axis] * recipe.local_size[axis]);
    SubgroupRecord { buffer: plan.buffers.len(), capacity, height, depth, unrecorded: plan.modules[0].clone() }
}

/// `None` if the case needs none, or if none would help. Making its data then says what is wrong.
fn of_atomics(original: &Original, buffer: usize) -> Option<Record> {
    let (recipe, module) = (original.recipe, &original.compiled.module);
    module.code().find(|any| module.opcode(any).family() == Some(Family::Atomic))?;
    recipe.needs_reference().then_some(())?;
    let words = returning_atomics(original.compiled)?.iter().map(|(_, scalar)| scalar.width() / 32).max().unwrap_or(1);
    let (rows, longest) = original.longest_record(PLANNED_SIZES[0])?;
    let groups = recipe.extent?.groups(rows as u32);
    let [width, height, depth] = std::array::from_fn(|axis| groups[axis] * recipe.local_size[axis]);
    let invocations = (width * height * depth) as usize;
    let has_loop = module.code().any(|any| any.class.opcode == Op::LoopMerge);
    let capacity = (2 * longest + 2).max(if has_loop { SPARE_WORDS / invocations } else { 0 });
    let record = Record { buffer, capacity: capacity as u32, words, height, depth };
    (record.stride() * invocations <= limits::CASE_VALUES).then_some(record)
}

/// A record's buffer comes last. It takes the next binding of set 0 but for `skipped`, which is returned.
pub(super) fn add_buffer(plan: &mut Plan, name: &str, compiled: &Compiled, skipped: u32) -> u32 {
    let module = &compiled.module;
    let ids = module.ir.types_global_values.iter().filter_map(|global| global.result_id);
    let taken = ids.filter_map(|id| module.decoration_number(id, spirv::Decoration::Binding));
    let binding = taken.max().map_or(0, |last| last.saturating_add(1)).saturating_add(skipped);
    let descriptor = Descriptor::StorageBuffer(BufferRange::whole(plan.buffers.len()));
    plan.pipelines[0].bindings.push(Binding { set: 0, binding, descriptor });
    plan.buffers.push(Buffer::new(name, Layout::packed(Scalar::U32, 0)));
    binding
}
