//! Branches, switches, bounded loops, calls and small arrays, each as a way to make one value.

use super::builder::{Builder, Id, of};
use super::integer;
use super::opcodes::{self, BINARY, COMPARISONS};
use super::values;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;
use std::mem;

/// Gives each label a block with a value of its own, and takes the one that ran.
fn arms(b: &mut Builder, labels: &[Id], merge: &str, kind: Numeric, depth: u32) -> Id {
    let mut incoming = Vec::new();
    for (number, label) in labels.iter().enumerate() {
        b.label(label);
        let value = b.enclosed(|b| if number == 0 { b.value(kind, depth) } else { b.operand(kind, depth) });
        incoming.push(format!("{value} {}", b.block));
        b.body.push(format!("OpBranch {merge}"));
    }
    b.label(merge);
    b.op("Phi", kind, &[&incoming.join(" ")])
}

pub fn branch(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (condition, [yes, no, merge]) = (integer::condition(b, 1, depth.min(1)), [(); 3].map(|()| b.fresh()));
    b.body
        .push(format!("OpSelectionMerge {merge} {}", values::pick(&mut b.random, &["None", "Flatten", "DontFlatten"])));
    b.body.push(format!("OpBranchConditional {condition} {yes} {no}"));
    Some(arms(b, &[yes, no], &merge, kind, depth))
}

pub fn switch(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let selector_kind = b.any_integer(1);
    let selector = b.value(selector_kind, depth.min(1));
    let (labels, merge) = ([(); 3].map(|()| b.fresh()), b.fresh());
    let mut cases: Vec<u64> = (0..4).map(|_| values::value(&mut b.random, selector_kind.scalar)).collect();
    cases.sort_unstable();
    cases.dedup();
    b.constants.extend(&cases);
    // Every label needs a way in, and the cases of one label stand together.
    let labels = &labels[..labels.len().min(cases.len() + 1)];
    let case = |(number, bits): (usize, &u64)| format!("{bits} {}", labels[(number + 1).min(labels.len() - 1)]);
    let cases: Vec<String> = cases.iter().enumerate().map(case).collect();
    b.body.push(format!("OpSelectionMerge {merge} None"));
    b.body.push(format!("OpSwitch {selector} {} {}", labels[0], cases.join(" ")));
    Some(arms(b, labels, &merge, kind, depth))
}

/// A loop of at most 8 turns that carries a value. Its counter may wrap, and may be tested before or after the body.
pub fn repeat(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let (start, counter_kind) = (b.operand(kind, depth), b.any_integer(1));
    let varying_turns = b.chance(40).then(|| b.leaf(counter_kind));
    let [header, body, next, merge, counter, carried] = [(); 6].map(|()| b.fresh());
    let (first, step, test) = counting(b, counter_kind.scalar, varying_turns.is_some());
    let (first, step) = (b.number(counter_kind, first), b.number(counter_kind, step));
    let goes_on = |b: &mut Builder, counter: &str| {
        let mut last = b.number(counter_kind, test.1);
        if let Some(turns) = &varying_turns {
            last = b.op("BitwiseAnd", counter_kind, &[turns, &last]);
        }
        b.op(test.0, "bool", &[counter, &last])
    };
    let (before, tests_first) = (b.block.clone(), b.chance(50));
    b.body.push(format!("OpBranch {header}"));
    b.label(&header);
    let phis = b.body.len();
    let entering = match tests_first {
        true => format!("OpBranchConditional {} {body} {merge}", goes_on(b, &counter)),
        false => format!("OpBranch {body}"),
    };
    let hint = b.pick(&["None", "None", "Unroll", "DontUnroll"]);
    b.body.extend([format!("OpLoopMerge {merge} {next} {hint}"), entering]);
    b.label(&body);
    let updated = b.enclosed(|b| {
        b.scope.extend([(counter.clone(), counter_kind), (carried.clone(), kind)]);
        let term = if counter_kind == kind && b.chance(30) { counter.clone() } else { b.value(kind, depth) };
        b.any_op(&BINARY, kind, &[&carried, &term])
    });
    b.body.push(format!("OpBranch {next}"));
    b.label(&next);
    let stepped = b.op("IAdd", counter_kind, &[&counter, &step]);
    let leaving = match tests_first {
        true => format!("OpBranch {header}"),
        false => format!("OpBranchConditional {} {header} {merge}", goes_on(b, &stepped)),
    };
    b.body.push(leaving);
    b.label(&merge);
    b.body.insert(phis, format!("{counter} = OpPhi %{counter_kind} {first} {before} {stepped} {next}"));
    b.body.insert(phis, format!("{carried} = OpPhi %{kind} {start} {before} {updated} {next}"));
    Some(if tests_first { carried } else { updated })
}

/// A counter's first value and step, and the comparison and bound that keep its loop going.
fn counting(b: &mut Builder, scalar: Scalar, is_masked: bool) -> (u64, u64, (&'static str, u64)) {
    if is_masked {
        return (0, 1, (b.pick(&["ULessThan", "SLessThan", "ULessThanEqual"]), 7));
    }
    loop {
        let (first, step) = (values::value(&mut b.random, scalar), b.pick(&[1, 1, 2, 3, u64::MAX, u64::MAX - 1]));
        let after = |turns: u64| first.wrapping_add(step.wrapping_mul(turns)) & scalar.mask();
        let (name, turns) = (b.pick(&COMPARISONS), 1 + b.random.below(6) as u64);
        let row = opcodes::row(name);
        let (bound, bias) = (after(turns), if row.is_signed() { scalar.sign_bit() } else { 0 });
        let order = |turns: u64| (after(turns) ^ bias).cmp(&(bound ^ bias));
        let holds = |turns: u64| row.comparison.is_some_and(|test| test.holds(Some(order(turns))));
        if holds(0) && !(1..=8).all(holds) {
            return (first, step, (name, bound));
        }
    }
}

pub fn call(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    if b.parameters.is_some() {
        return None;
    }
    let other = b.any_integer(kind.components);
    let arguments = [b.value(kind, depth), b.operand(other, depth)];
    let [function, entry, first, second] = [(); 4].map(|()| b.fresh());
    let control = b.pick(&["None", "Inline", "DontInline"]);
    let head = format!(
        "{function} = OpFunction %{kind} {control} %fn_{kind}_{kind}_{other}
         {first} = OpFunctionParameter %{kind} {second} = OpFunctionParameter %{other}"
    );
    let caller = (mem::replace(&mut b.body, vec![head]), mem::take(&mut b.block), mem::take(&mut b.scope));
    b.parameters = Some(vec![(first, kind), (second, other)]);
    b.label(&entry);
    let result = b.grow(kind, 2);
    b.globals.push(format!("{}\nOpReturnValue {result} OpFunctionEnd", b.body.join("\n")));
    (b.body, b.block, b.scope) = caller;
    b.parameters = None;
    Some(b.op("FunctionCall", kind, &[&function, &arguments[0], &arguments[1]]))
}

/// Fills an array, may overwrite one element, and reads one.
pub fn array(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    let length = b.pick(&[2, 4]);
    let array = format!("arr{length}_{kind}");
    let elements: Vec<Id> = (0..length).map(|_| b.operand(kind, depth.min(1))).collect();
    let whole = b.op("CompositeConstruct", &array, &[&elements.join(" ")]);
    let variable = b.op("Variable", format!("ptr_Function_{array}"), &["Function"]);
    b.body.push(format!("OpStore {variable} {whole}"));
    let element = |b: &mut Builder| {
        let index_kind = if b.chance(50) { of(Scalar::U32, 1) } else { b.any_integer(1) };
        let index = integer::below(b, index_kind, depth, length);
        b.op("AccessChain", format!("ptr_Function_{kind}"), &[&variable, &index])
    };
    if b.chance(60) {
        let (value, pointer) = (b.value(kind, depth), element(b));
        b.body.push(format!("OpStore {pointer} {value}"));
    }
    let pointer = element(b);
    Some(b.op("Load", kind, &[&pointer]))
}
