//! Moves components about, and takes integers apart into vectors of narrower ones.

use super::builder::{Builder, Id, of};
use super::integer;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;

pub fn rearrange(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    match kind.components {
        1 if b.mix.components > 1 && b.chance(50) => {
            let (x, index) = (b.value(of(kind.scalar, b.mix.components), depth), index(b, b.mix.components));
            Some(b.op("VectorExtractDynamic", kind, &[&x, &index]))
        }
        1 if b.chance(50) => join(b, kind, depth),
        1 => split(b, kind, depth),
        _ => Some(permute(b, kind, depth)),
    }
}

fn index(b: &mut Builder, components: usize) -> Id {
    integer::below(b, of(Scalar::U32, 1), 0, 1 << components.ilog2())
}

fn construct(b: &mut Builder, kind: Numeric, depth: u32) -> Id {
    let scalar = of(kind.scalar, 1);
    let mut parts = vec![b.value(scalar, depth)];
    parts.extend((1..kind.components).map(|_| b.operand(scalar, depth.min(1))));
    b.random.shuffle(&mut parts);
    b.op("CompositeConstruct", kind, &[&parts.join(" ")])
}

fn permute(b: &mut Builder, kind: Numeric, depth: u32) -> Id {
    if b.chance(20) {
        return construct(b, kind, depth);
    }
    if b.chance(60) {
        let [x, y] = b.pair(kind, depth);
        let picks: Vec<_> = (0..kind.components).map(|_| b.random.below(2 * kind.components).to_string()).collect();
        return b.op("VectorShuffle", kind, &[&x, &y, &picks.join(" ")]);
    }
    let (x, part) = (b.value(kind, depth), b.operand(of(kind.scalar, 1), depth));
    if b.chance(50) {
        let index = index(b, kind.components);
        return b.op("VectorInsertDynamic", kind, &[&x, &part, &index]);
    }
    let place = b.random.below(kind.components).to_string();
    b.op("CompositeInsert", kind, &[&part, &x, &place])
}

fn join(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let part = b.integer_where(1, |width| matches!(kind.scalar.width() / width, 2 | 4))?.scalar;
    let parts = construct(b, of(part, (kind.scalar.width() / part.width()) as usize), depth);
    Some(b.op("Bitcast", kind, &[&parts]))
}

fn split(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let whole = b.integer_where(1, |width| matches!(width / kind.scalar.width(), 2 | 4))?;
    let (x, count) = (b.value(whole, depth), (whole.scalar.width() / kind.scalar.width()) as usize);
    let (parts, place) = (b.op("Bitcast", of(kind.scalar, count), &[&x]), b.random.below(count));
    Some(b.op("CompositeExtract", kind, &[&parts, &place.to_string()]))
}
