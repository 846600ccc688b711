//! Selections, switches, bounded loops and every way out of them.

use super::builder::{BOOL, Builder, Id, OUTPUTS, WORD, value};
use super::flow::{Construct, Flow};
use super::mix::Step;
use super::opcodes::{self, COMPARISONS};
use super::{integer, memory, values, variables};
use crate::tree::{Block, Case, If, Loop, Statement, Switch, Test, Way};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;
use std::mem;

const DEPTH: usize = 5;
/// No statement runs more than 2 to the power of this many times, which keeps the evaluator quick.
const REPEATS: u32 = 6;

/// A scalar that decides a branch, and whether it is the same throughout a workgroup.
fn decider(b: &mut Builder) -> (Id, Numeric, bool) {
    if b.chance(b.mix.uniform_percent) {
        return (memory::uniform(b), WORD, true);
    }
    let kind = b.any_integer(1);
    (b.value(kind, 1), kind, false)
}

/// Most are true about half of the time, so that both ways are taken.
fn condition(b: &mut Builder) -> (Id, bool) {
    if b.chance(30) {
        return (integer::condition(b, 1, 1), false);
    }
    let (x, kind, is_uniform) = decider(b);
    let (bit, zero) = (1 << b.random.below(4), b.number(kind, 0));
    let x = b.with_number(&["BitwiseAnd"], kind, &x, bit);
    (b.any_op(&["IEqual", "INotEqual"], BOOL, &[&x, &zero]), is_uniform)
}

/// Statements that now and then end in a way out.
fn arm(b: &mut Builder, flow: Flow, size: usize) -> Block {
    b.block(flow, |b| {
        b.statements(size);
        if b.chance(b.mix.exit_percent) {
            leave(b);
        }
    })
}

pub fn selection(b: &mut Builder) -> Option<()> {
    (b.flow.depth < DEPTH).then(|| {
        let ((condition, is_uniform), size) = (condition(b), b.share(2));
        let flow = b.flow.within(is_uniform);
        let yes = arm(b, flow.clone(), size);
        let no = if b.chance(50) { b.block(flow, |b| b.statements(size / 2)) } else { Block::new() };
        let (control, arms) = (b.pick(&["None", "None", "Flatten", "DontFlatten"]), [yes, no]);
        b.body.push(Statement::If(If { condition, control, arms, is_direct: false }));
        b.size += 4;
    })
}

/// `if (condition) break;` and its like.
pub fn way_out(b: &mut Builder) -> Option<()> {
    b.flow.exits().first()?;
    let (condition, is_uniform) = condition(b);
    let yes = b.block(b.flow.within(is_uniform), |b| {
        if leave(b).is_none() {
            b.statements(1);
        }
    });
    let (is_direct, arms) = (b.chance(50), [yes, Block::new()]);
    b.body.push(Statement::If(If { condition, control: "None", arms, is_direct }));
    b.size += 2;
    Some(())
}

fn leave(b: &mut Builder) -> Option<()> {
    let way = match b.pick_among(b.flow.exits())? {
        Construct::Loop => b.pick(&[Way::Break, Way::Continue]),
        Construct::Switch => Way::SwitchBreak,
        Construct::Function(Some(kind)) => Way::Return(Some(b.value(kind, 1))),
        // Most of a program should run, and what it has computed should not be lost.
        Construct::Function(None) if b.flow.depth > 1 && b.outputs < OUTPUTS / 2 => {
            let (variable, kind) = b.pick_among(b.scope.variables.clone())?;
            let last = b.read(&variable, kind);
            b.output(kind, &last);
            Way::Return(None)
        }
        Construct::Function(None) => return None,
    };
    b.body.push(Statement::Leave(way));
    Some(())
}

pub fn switch(b: &mut Builder) -> Option<()> {
    if b.flow.depth >= DEPTH {
        return None;
    }
    // Lanes that a switch has parted may meet at any time, unless that is forbidden.
    let must_be_uniform = b.mix.has_subgroups && !b.mix.is_maximal;
    let (mut selector, kind, is_uniform) = if must_be_uniform { (memory::uniform(b), WORD, true) } else { decider(b) };
    let mut literals: Vec<u64> = (0..8).collect();
    if b.chance(70) {
        selector = b.with_number(&["BitwiseAnd", "UMod"], kind, &selector, 7);
    } else {
        literals = (0..8).map(|_| values::value(&mut b.random, kind.scalar)).collect();
        literals.sort_unstable();
        literals.dedup();
        b.constants.extend(&literals);
    }
    b.random.shuffle(&mut literals);
    let count = 1 + b.random.below(4);
    let (default, mut cases) = (b.random.below(count + 1), Vec::new());
    let flow = b.flow.entering(Construct::Switch, is_uniform);
    for at in 0..count {
        let taken = if at == default { 0 } else { (1 + b.random.below(2)).min(literals.len()) };
        if at == default || taken > 0 {
            let (literals, size) = (literals.split_off(literals.len() - taken), b.share(2 * count));
            cases.push(Case { literals, body: arm(b, flow.clone(), size), falls_through: b.chance(30) });
        }
    }
    b.body.push(Statement::Switch(Switch { selector, cases }));
    b.size += 2 + 2 * count;
    Some(())
}

/// A loop of at most 8 turns. Its counter may wrap.
pub fn repetition(b: &mut Builder) -> Option<()> {
    let turns = if b.flow.repeats == 0 { 3 } else { 2 };
    if b.flow.depth >= DEPTH || b.flow.repeats + turns > REPEATS {
        return None;
    }
    let varying = b.chance(45).then(|| decider(b));
    let kind = varying.as_ref().map_or_else(|| b.any_integer(1), |(_, kind, _)| *kind);
    let (first, step, comparison, bound) = match varying {
        Some(_) => (0, 1, b.pick(&["ULessThan", "SLessThan", "ULessThanEqual"]), (1 << turns) - 1),
        None => counting(b, kind.scalar, 1 << turns),
    };
    let is_uniform = varying.as_ref().is_none_or(|(.., is_uniform)| *is_uniform) && b.chance(b.mix.uniform_percent);
    let mut flow = b.flow.entering(Construct::Loop, is_uniform);
    flow.repeats += turns;
    flow.is_in_divergent_loop |= !flow.is_uniform;
    let (counter, size) = (b.fresh(), b.share(1) * 2 / 3);
    let with_counter = |b: &mut Builder| b.scope.values.push((counter.clone(), kind));
    // What an invocation computed in its last turn, while others may go on.
    let sum = variables::any_integer(b).filter(|_| b.chance(35));
    let last = sum.as_ref().map(|(_, kind)| (b.declare(*kind, &format!("%{kind}_0")), *kind));
    let body = b.block(flow.clone(), |b| {
        with_counter(b);
        if let Some((last, kind)) = &last {
            let new = b.grow(*kind, 1);
            b.assign(last, &new);
        }
        b.statements(size);
    });
    let continuing = b.block(Flow { targets: Vec::new(), ..flow }, |b| {
        with_counter(b);
        if b.chance(25) {
            b.statements(size / 8);
        }
    });
    let [first, step, bound] = [first, step, bound].map(|bits| b.number(kind, bits));
    let own = Loop {
        control: b.pick(&["None", "None", "Unroll", "DontUnroll"]),
        counter: value(&counter, kind),
        home: values::pick(&mut b.random, &b.mix.homes),
        varying: varying.map(|(id, ..)| id),
        test: b.pick(&[Test::Header, Test::Body, Test::BackEdge]),
        first,
        step,
        comparison,
        bound,
        body,
        continuing,
    };
    b.body.push(Statement::Loop(own));
    b.size += 9;
    if let Some(((sum, kind), (last, _))) = sum.zip(last) {
        let last = b.read(&last, kind);
        variables::add_to(b, &sum, kind, &last);
    }
    Some(())
}

/// A counter's first value and step, and the comparison and bound that end its loop within `most` turns.
fn counting(b: &mut Builder, scalar: Scalar, most: u64) -> (u64, u64, &'static str, u64) {
    loop {
        let first = if b.chance(40) { 0 } else { values::value(&mut b.random, scalar) };
        let step = b.pick(&[1, 1, 2, 3, u64::MAX, u64::MAX - 1]);
        let after = |turns: u64| first.wrapping_add(step.wrapping_mul(turns)) & scalar.mask();
        let (name, turns) = (b.pick(&COMPARISONS), 1 + b.random.below(most as usize - 1) as u64);
        let row = opcodes::row(name);
        let (bound, bias) = (after(turns), if row.is_signed() { scalar.sign_bit() } else { 0 });
        let order = |turns: u64| (after(turns) ^ bias).cmp(&(bound ^ bias));
        let holds = |turns: u64| row.comparison.is_some_and(|test| test.holds(Some(order(turns))));
        if holds(0) && !(1..=most).all(holds) {
            return (first, step, name, bound);
        }
    }
}

/// A value that a small construct makes, by changing a variable of its own.
fn through(b: &mut Builder, kind: Numeric, depth: u32, construct: Step) -> Option<Id> {
    if b.flow.depth >= 2 {
        return None;
    }
    let first = b.operand(kind, depth);
    let (variable, limit) = (b.declare(kind, &first), b.size + 4);
    let outer = (mem::replace(&mut b.mix.steps, vec![variables::accumulate]), mem::replace(&mut b.limit, limit));
    let block = b.block(Flow { targets: Vec::new(), depth: b.flow.depth + 1, ..b.flow.clone() }, |b| {
        b.scope.variables = vec![(variable.clone(), kind)];
        construct(b);
    });
    (b.mix.steps, b.limit) = outer;
    b.body.extend(block);
    Some(b.read(&variable, kind))
}

pub fn selected(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    through(b, kind, depth, selection)
}

pub fn switched(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    through(b, kind, depth, switch)
}

pub fn repeated(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    through(b, kind, depth, repetition)
}
