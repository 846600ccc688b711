//! The ways to make a program's lines fewer.

use super::search::{self, Pass, Shrinkable};
use super::{flow, prune::pruned};
use crate::Program;
use crate::bench::Bench;
use crate::code::{self, INPUT, Line, OUTPUT};
use crate::ports;
use crate::program::{Buffer, Frame, Keeper};
use cts_gen_model::case::Step;
use cts_gen_model::outcome::Outcome;
use cts_gen_spirv::text::Section;
use cts_gen_spirv::types::Numeric;
use std::ops::Range;

/// How many instructions back a value's stand-in may be.
const REACH: usize = 3;

pub const PASSES: [Pass<Program>; 10] =
    [suspect, rows, workgroups, deletions, earlier_outputs, scalars, control_flow, pins, bypasses, one_invocation];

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
    /// Makes the instructions of the function with the output all that runs, one after the other.
    Straighten,
    /// The same, once the value is the only output.
    Isolate(usize),
    /// The counts of workgroups, and their size.
    Resize(Option<[u32; 3]>, [u32; 3]),
    /// Puts an input that holds the value in its place.
    PinAsInput(usize),
    PinAsConstant(usize),
    Substitute(usize, String),
    OneInvocation,
    Require(Vec<String>),
}

fn suspect(program: &Program, _: &Outcome) -> Vec<Edit> {
    let is_blamed = |line: &Line| is_computed(line) && Some(&line.result) == program.suspect.as_ref();
    let blamed = program.code.iter().position(is_blamed);
    blamed.filter(|_| has_ports(program)).map(Edit::Observe).into_iter().collect()
}

/// One along every axis, then along one, and then half as many.
fn workgroups(program: &Program, _: &Outcome) -> Vec<Edit> {
    let Frame::Module(whole) = &program.frame else { return Vec::new() };
    let Some(local_size) = whole.local_size.filter(|_| !program.keeps_interface) else { return Vec::new() };
    let smaller = |sides: [u32; 3]| {
        let along =
            move |axis: usize, side: u32| std::array::from_fn(|own| if own == axis { side } else { sides[own] });
        let (ones, halves) =
            ((0..3).map(move |axis| along(axis, 1)), (0..3).map(move |axis| along(axis, sides[axis].div_ceil(2))));
        [[1; 3]].into_iter().chain(ones).chain(halves)
    };
    let fewer = whole.dispatch.into_iter().flat_map(smaller).map(|groups| Edit::Resize(Some(groups), local_size));
    fewer.chain(smaller(local_size).map(|size| Edit::Resize(whole.dispatch, size))).collect()
}

fn rows(program: &Program, outcome: &Outcome) -> Vec<Edit> {
    if matches!(&program.frame, Frame::Module(whole) if whole.dispatch.is_some() || whole.draw.is_some()) {
        return Vec::new();
    }
    search::row_ranges(program.rows, outcome).map(Edit::KeepRows).collect()
}

/// All but one, then halves, quarters and so on.
fn deletions(program: &Program, outcome: &Outcome) -> Vec<Edit> {
    let (code, defined) = (&program.code, code::definitions(&program.code));
    let may_go = |line: &Line| match line.opcode.as_str() {
        // The pipeline needs what a graphics stage stores in its outputs.
        "OpStore" => code::variable_of(code, &defined, line.operand(0)).is_none_or(|one| one.operand(1) != "Output"),
        OUTPUT | "OpNop" | "OpCapability" | "OpExtension" | "OpFunctionCall" | "OpCopyMemory" => true,
        "OpImageWrite" | "OpControlBarrier" | "OpMemoryBarrier" | "OpCooperativeMatrixStoreKHR" => true,
        "OpDemoteToHelperInvocation" => true,
        _ => line.is_atomic() || line.is_optional_mode(),
    };
    let steering = flow::loop_conditions(code);
    let places: Vec<usize> = (0..code.len()).filter(|at| may_go(&code[*at]) && !steering.contains(at)).collect();
    let mut edits = vec![Edit::Delete(Vec::new())];
    if let Some(wrong) = outcome.verdict.mismatches.first() {
        let is_other = |at: &usize| code[*at].is(OUTPUT) && code[*at].operand(1)[1..] != wrong.buffer;
        edits.push(Edit::Delete(places.iter().copied().filter(is_other).collect()));
    }
    edits.extend(search::chunks(&places).map(Edit::Delete));
    edits
}

/// The computed values that can be changed without making a loop endless.
fn values(program: &Program) -> impl DoubleEndedIterator<Item = usize> {
    let (code, steering) = (&program.code, flow::loop_conditions(&program.code));
    (0..code.len()).filter(move |at| is_computed(&code[*at]) && !steering.contains(at))
}

fn is_computed(line: &Line) -> bool {
    line.value_type().is_some() && line.section() != Section::Constants && !line.is(INPUT)
}

/// Whether it can be given inputs and outputs.
fn has_ports(program: &Program) -> bool {
    !program.keeps_interface && program.extent().is_some()
}

fn is_random(program: &Program) -> bool {
    matches!(program.frame, Frame::Stage { .. })
}

fn earlier_outputs(program: &Program, _: &Outcome) -> Vec<Edit> {
    values(program).filter(|_| has_ports(program)).map(Edit::Observe).collect()
}

fn scalars(program: &Program, _: &Outcome) -> Vec<Edit> {
    let widest = program.code.iter().filter_map(Line::value_type).map(|name| name.components).max().unwrap_or(0);
    (0..widest).filter(|_| widest > 1 && is_random(program)).map(Edit::Component).collect()
}

fn control_flow(program: &Program, _: &Outcome) -> Vec<Edit> {
    let calls = (0..program.code.len()).filter(|&at| program.code[at].is("OpFunctionCall")).map(Edit::Inline);
    let folds = flow::folds(&program.code).into_iter().map(|(at, label)| Edit::Fold(at, label));
    let isolated = values(program).filter(|_| is_random(program) && program.code.iter().any(Line::is_branch));
    let straight = (!is_random(program)).then_some(Edit::Straighten);
    straight.into_iter().chain(folds).chain(calls).chain(isolated.map(Edit::Isolate)).collect()
}

fn pins(program: &Program, _: &Outcome) -> Vec<Edit> {
    let all = |at: usize| {
        let own = has_ports(program).then_some([Edit::PinAsInput(at), Edit::PinAsConstant(at)]).into_iter().flatten();
        let constant =
            move |name: Numeric, number: &str| code::constant(name, &[name.scalar.parse(number).unwrap_or(0)]);
        let name = program.code[at].value_type().filter(|_| !is_random(program));
        own.chain(
            name.into_iter()
                .flat_map(move |name| ["0", "1"].map(|number| Edit::Substitute(at, constant(name, number)))),
        )
    };
    values(program).rev().flat_map(all).collect()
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
    if is_random(program) { vec![Edit::Require(Vec::new()), Edit::Require(kept)] } else { Vec::new() }
}

impl Shrinkable for Program {
    type Edit = Edit;

    fn size(&self) -> Vec<usize> {
        let count = |opcode| self.code.iter().filter(|line| line.is(opcode)).count();
        let vectors = self.code.iter().filter_map(Line::value_type).filter(|name| name.components > 1).count();
        let (invocations, local_size) = match &self.frame {
            Frame::Stage { local_size, .. } => (self.rows, *local_size),
            Frame::Module(whole) => {
                let invocations = self.extent().map(|sides| sides.iter().product::<u32>() as usize);
                (invocations.unwrap_or(self.rows), whole.local_size.iter().flatten().product())
            }
        };
        let (calls, lines, inputs) = (count("OpFunctionCall"), self.code.len() - count(INPUT), count(INPUT));
        vec![invocations, calls, self.instructions(), lines, vectors, inputs, local_size as usize, self.requires.len()]
    }

    fn edited(&self, edit: &Edit, bench: &impl Bench) -> Option<Self> {
        edit.apply(self, bench)
    }

    fn to_program(&self) -> Program {
        self.clone()
    }
}

impl Edit {
    fn apply(&self, program: &Program, bench: &impl Bench) -> Option<Program> {
        let mut new = program.clone();
        match self {
            // These leave dead code alone, in case the failure depends on it.
            Self::KeepRows(rows) => {
                new.keep_rows(rows.clone());
                return Some(new);
            }
            Self::OneInvocation => {
                let Frame::Stage { stage, .. } = new.frame else { return None };
                return Some(Program { frame: Frame::Stage { stage, local_size: 1 }, ..new });
            }
            Self::Resize(dispatch, local_size) => return resized(new, *dispatch, *local_size),
            Self::Require(names) => return Some(Program { requires: names.clone(), ..new }),
            Self::Delete(places) => places.iter().rev().for_each(|&at| _ = new.code.remove(at)),
            Self::Observe(at) => observe(&mut new, *at)?,
            Self::Straighten => flow::straighten(&mut new.code)?,
            Self::Isolate(at) => observe(&mut new, *at).and_then(|()| flow::straighten(&mut new.code))?,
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
                let ([_, height, depth], old) = (program.extent()?, new.code.remove(*at));
                let id = format!("{}_in", old.result);
                code::replace_uses(&mut new.code, &old.result, &id);
                let entry = new.code.iter().position(|line| line.result == "%entry").filter(|_| is_random(program));
                let place = entry.map_or_else(|| first_free(&new.code, *at), |entry| Some(entry + 1))?;
                new.code.insert(place, Line::new(&id, INPUT, &[old.operand(0)]));
                let element = vec![ports::kept(name).scalar; name.components * (height * depth) as usize];
                new.buffers.push(Buffer::input(&id, element, values));
            }
        }
        // An output's buffer is named after its value, which must therefore be one that is computed.
        let is_computed = |id: &str| new.code.iter().any(|line| line.result == id && !line.is(INPUT));
        new.code.iter().all(|line| !line.is(OUTPUT) || is_computed(line.operand(1))).then(|| pruned(new.clone()))
    }
}

/// Gives a program whose dispatch follows its rows workgroups of this width.
pub fn widen(program: &mut Program, width: u32) {
    match &mut program.frame {
        Frame::Stage { local_size, .. } => *local_size = width,
        Frame::Module(_) => resized(program.clone(), None, [width, 1, 1]).into_iter().for_each(|wide| *program = wide),
    }
}

fn resized(mut program: Program, dispatch: Option<[u32; 3]>, local_size: [u32; 3]) -> Option<Program> {
    let before = program.extent()?;
    let Frame::Module(whole) = &mut program.frame else { return None };
    whole.dispatch = dispatch;
    if whole.local_size.replace(local_size) != Some(local_size) {
        let is_size =
            |line: &Line| line.opcode.starts_with("OpExecutionMode") && line.operand(1).starts_with("LocalSize");
        let is_built_in = |line: &Line| line.is("OpDecorate") && line.operand(2) == "WorkgroupSize";
        program.code.retain(|line| !is_size(line) && !is_built_in(line));
        let entry = program.code.iter().position(|line| line.is("OpEntryPoint"))?;
        let [x, y, z] = local_size.map(|side| side.to_string());
        program.code.insert(
            entry + 1,
            Line::new("", "OpExecutionMode", &[program.code[entry].operand(1), "LocalSize", &x, &y, &z]),
        );
    }
    let after = program.extent()?;
    let inputs = program.buffers.iter_mut().filter(|buffer| buffer.keeper == Keeper::Input);
    inputs.for_each(|buffer| ports::crop(buffer, before, after));
    program.rows = dispatch.map_or(program.rows, |_| after.iter().product::<u32>() as usize);
    Some(program)
}

/// The first place from `at` on that is within a block, and after its phis, variables and inputs.
fn first_free(code: &[Line], at: usize) -> Option<usize> {
    let is_early =
        |line: &Line| ["OpFunctionParameter", "OpLabel", "OpPhi", "OpVariable", INPUT].iter().any(|own| line.is(own));
    (at..code.len()).find(|&next| !is_early(&code[next]))
}

/// With the value at `at` as its only output, if it can be given one.
pub fn observing(mut program: Program, at: usize) -> Option<Program> {
    has_ports(&program).then(|| observe(&mut program, at))??;
    Some(pruned(program))
}

fn observe(program: &mut Program, at: usize) -> Option<()> {
    let (is_random, code) = (is_random(program), &mut program.code);
    let functions = code::functions(code);
    let (main, called) = functions.split_last()?;
    if is_random && called.iter().any(|function| function.contains(&at)) {
        return None;
    }
    // A specialized value lies before all functions.
    let start = if functions.iter().any(|function| function.contains(&at)) {
        at
    } else {
        flow::entry_function(code).unwrap_or(main.clone()).start
    };
    let place = first_free(code, start + 1)?;
    code.insert(place, Line::new("", OUTPUT, &[code[at].operand(0), &code[at].result]));
    let defined = code::definitions(code);
    let is_output = |line: &Line| match line.opcode.as_str() {
        OUTPUT | "OpImageWrite" | "OpCooperativeMatrixStoreKHR" => true,
        "OpStore" => {
            let class =
                defined.get(line.operand(0)).and_then(|at| code::class_of(code, &defined, code[*at].operand(0)));
            class.is_some_and(|class| class.ends_with("StorageBuffer") || class == "Uniform")
        }
        _ => false,
    };
    let kept = code.iter().enumerate().filter(|(own, line)| *own == place || !is_output(line));
    *code = kept.map(|(_, line)| line.clone()).collect();
    Some(())
}

/// A value in each row, by the evaluator. Where it may be one of several, it is the first of them.
fn probe(program: &Program, at: usize, bench: &impl Bench) -> Option<(Numeric, Vec<u64>)> {
    let (name, mut observed) = (program.code[at].value_type()?, program.clone());
    observe(&mut observed, at)?;
    let case = bench.build(&pruned(observed)).ok()?;
    let is_own = |buffer: usize| case.plan.buffers[buffer].name == program.code[at].result[1..];
    let own = |step: &Step| {
        if let Step::Check { buffer, expected } = *step { is_own(buffer).then_some(expected) } else { None }
    };
    let expected = &case.data.expected[case.plan.steps.iter().find_map(own)?];
    let count = program.extent()?.iter().product::<u32>() as usize * name.components;
    let first = expected.values.iter().take(count).map(|allowed| Some(allowed.ranges().next()?.0));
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
    for buffer in program.buffers.iter_mut().filter(|buffer| buffer.keeper == Keeper::Input) {
        let width = buffer.element.len();
        buffer.by_row = buffer.by_row.iter().copied().skip(component % width).step_by(width).collect();
        buffer.element.truncate(1);
    }
}
