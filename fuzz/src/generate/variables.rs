//! The statements that carry values to the outputs. Most keep all that a variable held, so that a wrong value shows.

use super::builder::{Builder, Id, OUTPUTS};
use super::float;
use cts_gen_spirv::types::Numeric;

/// Stores an expression in a buffer of its own.
pub fn output(b: &mut Builder) -> Option<()> {
    (b.outputs < OUTPUTS && b.scope.parameters.is_none()).then(|| {
        let depth = 2 + b.random.below(3) as u32;
        let (kind, x) = if !b.mix.floats.is_empty() && b.chance(60) {
            float::root(b, depth)
        } else {
            let kind = b.any_integer(b.mix.components);
            (kind, b.grow(kind, depth))
        };
        b.output(kind, &x);
    })
}

/// One of the variables in scope.
pub fn any_integer(b: &mut Builder) -> Option<(Id, Numeric)> {
    b.pick_among(b.scope.variables.iter().filter(|(_, kind)| kind.scalar.is_integer()).cloned().collect())
}

pub fn add_to(b: &mut Builder, variable: &str, kind: Numeric, term: &str) {
    let mut old = b.read(variable, kind);
    if b.chance(35) {
        // An odd factor loses nothing, and makes the order of statements show.
        let factor = b.pick(&[3, 5, 31, 109]);
        old = b.with_number(&["IMul"], kind, &old, factor);
    }
    let new = b.any_op(&["IAdd", "IAdd", "BitwiseXor", "ISub"], kind, &[&old, term]);
    b.assign(variable, &new);
}

pub fn accumulate(b: &mut Builder) -> Option<()> {
    let ((variable, kind), depth) = (any_integer(b)?, 1 + b.random.below(3) as u32);
    let new = b.grow(kind, depth);
    // One that is overwritten on only some ways is still of use on the others.
    if b.flow.depth > 0 && b.chance(10) {
        b.assign(&variable, &new);
    } else {
        add_to(b, &variable, kind, &new);
    }
    Some(())
}

pub fn accumulate_float(b: &mut Builder) -> Option<()> {
    let floats = b.scope.variables.iter().filter(|(_, kind)| !kind.scalar.is_integer()).cloned().collect();
    let (variable, kind) = b.pick_among(floats)?;
    let (old, term) = (b.read(&variable, kind), float::value(b, kind, 2));
    let sum = float::step(b, &["FAdd", "FSub"], kind, &[&old, &term]);
    let new = float::moderated(b, kind, &sum);
    b.assign(&variable, &new);
    Some(())
}

/// Gives two variables each other's value. In a loop, that makes phis that depend on each other.
pub fn swap(b: &mut Builder) -> Option<()> {
    let (one, kind) = b.pick_among(b.scope.variables.clone())?;
    let others = b.scope.variables.iter().filter(|(id, own)| *id != one && *own == kind).cloned().collect();
    let (other, _) = b.pick_among(others)?;
    let (x, y) = (b.read(&one, kind), b.read(&other, kind));
    b.assign(&one, &y);
    b.assign(&other, &x);
    Some(())
}
