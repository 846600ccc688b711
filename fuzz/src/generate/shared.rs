//! What invocations do together: exchanges between barriers, and atomics.
//! A graphics stage may run a row twice, so these are for the stages that have workgroups.

use super::builder::{Builder, Id, OUTPUTS, WORD, of};
use super::flow::Flow;
use super::{memory, variables};
use crate::tree::{Class, Extent, Memory, Place, Statement};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{Numeric, Type};

/// Updates of one kind give the same in any order.
pub const COMMUTING: [&str; 9] = [
    "AtomicIAdd",
    "AtomicISub",
    "AtomicUMin",
    "AtomicUMax",
    "AtomicSMin",
    "AtomicSMax",
    "AtomicAnd",
    "AtomicOr",
    "AtomicXor",
];
const OTHERS: [&str; 5] =
    ["AtomicExchange", "AtomicCompareExchange", "AtomicIIncrement", "AtomicIDecrement", "AtomicLoad"];

pub const DEVICE: &str = "%u32_1";
const WORKGROUP: &str = "%u32_2";
pub const RELAXED: &str = "%u32_0";
/// AcquireRelease | WorkgroupMemory
const ORDERS_WORKGROUP_MEMORY: &str = "%u32_264";
/// Each set of counters is a buffer.
const COUNTERS: usize = 2;

fn barrier(b: &mut Builder) {
    if b.chance(25) {
        b.effect("MemoryBarrier", &[WORKGROUP, ORDERS_WORKGROUP_MEMORY]);
    }
    b.effect("ControlBarrier", &[WORKGROUP, WORKGROUP, ORDERS_WORKGROUP_MEMORY]);
}

fn may_wait(b: &Builder) -> bool {
    b.tree.stage.has_workgroups() && b.flow.is_uniform && !b.flow.is_exchanging
}

/// Statements between two barriers, which read the Workgroup memory of any invocation.
pub fn exchange(b: &mut Builder) -> Option<()> {
    let memory = memory::choose(b, true, |memory| memory.class == Class::Workgroup).filter(|_| may_wait(b))?;
    let size = b.share(3);
    barrier(b);
    // A way out would pass the second barrier by.
    let block = b.block(Flow { is_exchanging: true, targets: Vec::new(), ..b.flow.clone() }, |b| {
        b.scope.memories = vec![memory.name];
        if let Some((variable, kind)) = variables::any_integer(b)
            && let Some(read) = memory::load(b, kind, 0)
        {
            variables::add_to(b, &variable, kind, &read);
        }
        b.statements(size);
    });
    b.body.extend(block);
    barrier(b);
    Some(())
}

fn is_atomic(b: &Builder, class: Class, scalar: Scalar) -> bool {
    let feature = if class == Class::Workgroup { "shaderSharedInt64Atomics" } else { "shaderBufferInt64Atomics" };
    scalar == Scalar::U32 || scalar == Scalar::U64 && b.features.has(feature)
}

fn cell_kind(b: &mut Builder, class: Class) -> Numeric {
    let own = b.any_integer(1);
    if is_atomic(b, class, own.scalar) { own } else { WORD }
}

fn atomic(b: &mut Builder, name: &str, place: Place, kind: Numeric) -> Id {
    let scope = if b.tree.memory(&place.memory).class == Class::Workgroup { WORKGROUP } else { DEVICE };
    let pointer = b.fresh();
    b.body.push(Statement::Point { result: pointer.clone(), place });
    let rest = match name {
        "AtomicIIncrement" | "AtomicIDecrement" | "AtomicLoad" => Vec::new(),
        "AtomicCompareExchange" => vec![RELAXED.into(), b.shaped(kind, 1), b.shaped(kind, 0)],
        _ => vec![b.shaped(kind, 1)],
    };
    let operands: Vec<&str> = [&*pointer, scope, RELAXED].into_iter().chain(rest.iter().map(String::as_str)).collect();
    b.op(name, kind, &operands)
}

/// Each invocation fills a Workgroup cell, all update any, and each reads one.
pub fn tally(b: &mut Builder, kind: Numeric, _: u32) -> Option<Id> {
    (may_wait(b) && b.flow.depth < 2 && b.tree.memories.len() < 10).then(|| {
        let (cell, name) = (cell_kind(b, Class::Workgroup), b.name(&COMMUTING));
        let cells = memory::add(b, Class::Workgroup, Type::Numeric(cell), Extent::Invocations, [true, true]);
        let (place, value) = (memory::own_element(b, &cells), b.shaped(cell, 0));
        b.body.push(Statement::Store { place, value });
        barrier(b);
        let index = memory::any_index(b);
        atomic(b, name, Place::new(&cells, vec![index]), cell);
        barrier(b);
        let index = memory::any_index(b);
        let x = memory::load_at(b, Place::new(&cells, vec![index]), cell);
        // The next turn of a loop fills the cells again.
        if b.flow.repeats > 0 {
            barrier(b);
        }
        b.adapt(&x, cell, kind)
    })
}

/// Updates one of a few counters that all invocations share. What it returns depends on their order, so it steers
/// nothing.
pub fn count(b: &mut Builder) -> Option<()> {
    if !b.tree.stage.has_workgroups() {
        return None;
    }
    if b.counters.is_empty() || b.counters.len() < COUNTERS && b.chance(50) {
        let (cell, name) = (cell_kind(b, Class::StorageBuffer), b.name(&COMMUTING));
        let element = Type::array(Type::Numeric(cell), Some(b.pick(&[1, 3, 8])), None);
        let counters = memory::add(b, Class::StorageBuffer, element, Extent::One, [true, true]);
        b.counters.push((name, counters));
    }
    let (name, counters) = b.pick(&b.counters.clone());
    let (cell, index) = (b.tree.memory(&counters).element.innermost().numeric()?, memory::any_index(b));
    let old = atomic(b, name, Place::new(&counters, vec![index]), cell);
    if b.outputs < OUTPUTS && b.scope.parameters.is_none() && b.chance(25) {
        b.output(cell, &old);
    }
    Some(())
}

/// What an atomic returns from a cell that is the invocation's own.
pub fn own_atomic(b: &mut Builder, kind: Numeric, _: u32) -> Option<Id> {
    let is_fit = |memory: &Memory| memory.extent != Extent::One;
    let memory = memory::choose(b, true, is_fit).filter(|_| b.tree.stage.has_workgroups())?;
    let widths = [Scalar::U32, Scalar::U64].map(|scalar| is_atomic(b, memory.class, scalar).then_some(scalar));
    let path = memory::path(b, &memory.element, |scalar| widths.contains(&Some(scalar)))?;
    let (cell, name) = (of(path.last()?.1.numeric()?.scalar, 1), b.name(&[&COMMUTING[..], &OTHERS].concat()));
    let place = memory::place(b, &memory, &path);
    let old = atomic(b, name, place, cell);
    Some(b.adapt(&old, cell, kind))
}
