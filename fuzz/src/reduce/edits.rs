//! The ways to make a program smaller. A pass lists the edits of one kind, the most promising first.

use super::{flow, prune::pruned};
use crate::Program;
use crate::bench::Bench;
use crate::code::{self, INPUT, Line, OUTPUT};
use crate::program::{Buffer, Frame};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::text::Section;
use cts_gen_spirv::types::Numeric;
use std::ops::Range;

/// How many instructions back a value's stand-in may be.
const REACH: usize = 3;

pub const PASSES: [fn(&Program, &Outcome) -> Vec<Edit>; 8] =
    [rows, deletions, earlier_outputs, scalars, control_flow, pins, bypasses, one_invocation];

/// Each number is a place in the code, unless it says otherwise.
pub enum Edit {
    KeepRows(Range<usize>),
    Delete(Vec<usize>),
    /// Makes the value the only output.
    Observe(usize),
    /// Makes every vector its component of this number.
    Component(usize),
    /// Makes the branch always go to the label.
    Fold(usize, String),
    Inline(usize),
    /// Puts an input that holds the value in its place.
    PinAsInput(usize),
    PinAsConstant(usize),
    Substitute(usize, String),
    OneInvocation,
    Require(Vec<String>),
}

fn rows(program: &Program, outcome: &Outcome) -> Vec<Edit> {
    if matches!(program.frame, Frame::Module { dispatch: Some(_), .. }) {
        return Vec::new();
    }
    let wrong = outcome.verdict.mismatches.iter().flat_map(|mismatch| &mismatch.first);
    let wrong = wrong.filter_map(|value| value.element);
    let (all, single) = (program.rows, wrong.take(3).chain([0]).map(|row| row % program.rows));
    let ranges = single.map(|row| row..row + 1).chain([0..all / 2, all / 2..all]);
    ranges.filter(|range| (1..all).contains(&range.len())).map(Edit::KeepRows).collect()
}

/// All but one, then halves, quarters and so on.
fn deletions(program: &Program, outcome: &Outcome) -> Vec<Edit> {
    let (code, defined) = (&program.code, code::definitions(&program.code));
    let may_go = |line: &Line| match line.opcode.as_str() {
        // The pipeline needs what a graphics stage stores in its outputs.
        "OpStore" => code::variable_of(code, &defined, line.operand(0)).is_none_or(|one| one.operand(1) != "Output"),
        OUTPUT | "OpNop" | "OpCapability" | "OpExtension" | "OpFunctionCall" | "OpCopyMemory" => true,
        "OpExecutionMode" => line.operand(1).starts_with("Rounding"),
        _ => line.is_atomic(),
    };
    let places: Vec<usize> = (0..code.len()).filter(|&at| may_go(&code[at])).collect();
    let mut edits = vec![Edit::Delete(Vec::new())];
    if let Some(wrong) = outcome.verdict.mismatches.first() {
        let is_other = |at: &usize| code[*at].is(OUTPUT) && code[*at].operand(1)[1..] != wrong.buffer;
        edits.push(Edit::Delete(places.iter().copied().filter(is_other).collect()));
    }
    let lengths = std::iter::successors(Some(places.len().div_ceil(2).max(1)), |&length| {
        (length > 1).then_some(length.div_ceil(2))
    });
    edits.extend(lengths.flat_map(|length| places.chunks(length)).map(|chunk| Edit::Delete(chunk.to_vec())));
    edits
}

/// The computed values that can be changed without making a loop endless.
fn values(program: &Program) -> impl DoubleEndedIterator<Item = usize> {
    let (code, steering) = (&program.code, flow::loop_conditions(&program.code));
    let is_computed = |line: &Line| line.value_type().is_some() && line.section() != Section::Constants;
    (0..code.len()).filter(move |at| is_computed(&code[*at]) && !code[*at].is(INPUT) && !steering.contains(at))
}

fn has_ports(program: &Program) -> bool {
    matches!(program.frame, Frame::Stage { .. })
}

fn earlier_outputs(program: &Program, _: &Outcome) -> Vec<Edit> {
    values(program).filter(|_| has_ports(program)).map(Edit::Observe).collect()
}

fn scalars(program: &Program, _: &Outcome) -> Vec<Edit> {
    let widest = program.code.iter().filter_map(Line::value_type).map(|name| name.components).max().unwrap_or(0);
    (0..widest).filter(|_| widest > 1 && has_ports(program)).map(Edit::Component).collect()
}

fn control_flow(program: &Program, _: &Outcome) -> Vec<Edit> {
    let calls = (0..program.code.len()).filter(|&at| program.code[at].is("OpFunctionCall")).map(Edit::Inline);
    flow::folds(&program.code).into_iter().map(|(at, label)| Edit::Fold(at, label)).chain(calls).collect()
}

fn pins(program: &Program, _: &Outcome) -> Vec<Edit> {
    let both = |at: usize| match (has_ports(program), program.code[at].value_type()) {
        (false, Some(name)) => [0, 1].map(|bits| Edit::Substitute(at, code::constant(name, &[bits]))),
        _ => [Edit::PinAsInput(at), Edit::PinAsConstant(at)],
    };
    values(program).rev().flat_map(both).collect()
}

/// Puts something that a value was made of in its place.
fn bypasses(program: &Program, _: &Outcome) -> Vec<Edit> {
    let (code, defined, mut edits) = (&program.code, code::definitions(&program.code), Vec::new());
    for at in values(program).rev() {
        let mut sources: Vec<&str> = code[at].ids().collect();
        if code[at].is("OpLoad") {
            sources.extend(code[..at].iter().filter(|line| line.is("OpStore")).map(|line| line.operand(1)));
        }
        for _ in 0..REACH {
            let line = |id: &str| defined.get(id).map(|&at| &code[at]);
            let type_of = |id: &str| line(id).map_or_else(|| Some(code::constant_named(id)?.0), Line::value_type);
            let fitting = sources.iter().filter(|id| type_of(id) == code[at].value_type());
            edits.extend(fitting.map(|id| Edit::Substitute(at, (*id).into())));
            sources = sources.iter().filter_map(|id| line(id)).flat_map(Line::ids).collect();
        }
    }
    edits
}

fn one_invocation(_: &Program, _: &Outcome) -> Vec<Edit> {
    vec![Edit::OneInvocation]
}

/// A random program states every feature of the device. Only maintenance8 cannot be derived from a module.
pub fn requirements(program: &Program, _: &Outcome) -> Vec<Edit> {
    let kept = program.requires.iter().filter(|name| *name == "maintenance8").cloned().collect();
    if has_ports(program) { vec![Edit::Require(Vec::new()), Edit::Require(kept)] } else { Vec::new() }
}

impl Edit {
    /// `None` if it does not apply.
    pub fn apply(&self, program: &Program, bench: &impl Bench) -> Option<Program> {
        let mut new = program.clone();
        match self {
            // These leave dead code alone, in case the failure depends on it.
            Self::KeepRows(rows) => {
                for buffer in new.buffers.iter_mut().filter(|buffer| !buffer.by_row.is_empty()) {
                    let width = buffer.element.len();
                    buffer.by_row = buffer.by_row.get(rows.start * width..rows.end * width)?.to_vec();
                }
                return Some(Program { rows: rows.len(), ..new });
            }
            Self::OneInvocation => {
                return has_ports(program).then_some(Program { frame: Frame::Stage { local_size: 1 }, ..new });
            }
            Self::Require(names) => return Some(Program { requires: names.clone(), ..new }),
            Self::Delete(places) => places.iter().rev().for_each(|&at| _ = new.code.remove(at)),
            Self::Observe(at) => observe(&mut new.code, *at)?,
            Self::Component(component) => keep_component(&mut new, *component),
            Self::Fold(at, label) => new.code[*at] = Line::new("", "OpBranch", &[label]),
            Self::Inline(at) => flow::inline(&mut new.code, *at)?,
            Self::Substitute(at, by) => code::replace_uses(&mut new.code, &program.code[*at].result, by),
            Self::PinAsConstant(at) => {
                let (name, values) = probe(program, *at, bench)?;
                let constant = code::constant(name, &values[..name.components]);
                code::replace_uses(&mut new.code, &program.code[*at].result, &constant);
            }
            Self::PinAsInput(at) => {
                let (name, values) = probe(program, *at, bench)?;
                let (old, kept) =
                    (new.code.remove(*at), if name.scalar == Scalar::Bool { Scalar::U32 } else { name.scalar });
                let id = format!("{}_in", old.result);
                code::replace_uses(&mut new.code, &old.result, &id);
                let entry = new.code.iter().position(|line| line.result == "%entry")?;
                new.code.insert(entry + 1, Line::new(&id, INPUT, &[old.operand(0)]));
                new.buffers.push(Buffer::input(&id, vec![kept; name.components], values));
            }
        }
        // An output's buffer is named after its value, which must therefore be one that is computed.
        let is_computed = |id: &str| new.code.iter().any(|line| line.result == id && !line.is(INPUT));
        new.code.iter().all(|line| !line.is(OUTPUT) || is_computed(line.operand(1))).then(|| pruned(new.clone()))
    }
}

fn observe(code: &mut Vec<Line>, at: usize) -> Option<()> {
    let functions = code::functions(code);
    let (main, called) = functions.split_last()?;
    if called.iter().any(|function| function.contains(&at)) {
        return None;
    }
    let output = Line::new("", OUTPUT, &[code[at].operand(0), &code[at].result]);
    let place =
        (at.max(main.start + 1) + 1..main.end).find(|&next| !code[next].is("OpPhi") && !code[next].is(INPUT))?;
    code.insert(place, output);
    let mut places = 0..;
    code.retain(|line| places.next() == Some(place) || !line.is(OUTPUT));
    Some(())
}

/// A value in each row, by the evaluator. Where it may be one of several, it is the first of them.
fn probe(program: &Program, at: usize, bench: &impl Bench) -> Option<(Numeric, Vec<u64>)> {
    let (name, mut observed) = (program.code[at].value_type()?, program.clone());
    observe(&mut observed.code, at)?;
    let expected = bench.build(&pruned(observed)).ok()?.data.expected.pop()?;
    let first =
        expected.values.iter().take(program.rows * name.components).map(|allowed| Some(allowed.ranges().next()?.0));
    Some((name, first.map(|bits| Some(bits? & name.scalar.mask())).collect::<Option<_>>()?))
}

fn keep_component(program: &mut Program, component: usize) {
    for operand in program.code.iter_mut().flat_map(|line| &mut line.operands) {
        if let Some((name, numbers)) = code::constant_named(operand) {
            *operand = format!("%{}_{}", name.scalar, numbers[component % numbers.len()]);
        } else if operand.starts_with('%') {
            let scalar = |part: &str| part.parse::<Numeric>().map_or(part.to_owned(), |name| name.scalar.to_string());
            *operand = format!("%{}", operand[1..].split('_').map(scalar).collect::<Vec<_>>().join("_"));
        }
    }
    for buffer in &mut program.buffers {
        let width = buffer.element.len();
        buffer.by_row = buffer.by_row.iter().copied().skip(component % width).step_by(width).collect();
        buffer.element.truncate(1);
    }
}
