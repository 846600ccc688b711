//! Edits and repairs of control flow. They take blocks to be in structured order, as compilers write them.

use crate::code::{self, Line, OUTPUT};
use std::collections::HashSet;
use std::ops::Range;

/// The label of the block that holds `at`.
fn label_before(code: &[Line], at: usize) -> Option<usize> {
    code[..at].iter().rposition(|line| line.is("OpLabel"))
}

/// Each selection and loop: the place of its merge instruction, and its lines up to its merge block.
pub fn constructs(code: &[Line]) -> Vec<(usize, Range<usize>)> {
    let defined = code::definitions(code);
    let construct = |at: usize| {
        let start = if code[at].is("OpLoopMerge") { label_before(code, at)? } else { at };
        Some((at, start..*defined.get(code[at].operand(0))?))
    };
    (0..code.len()).filter(|&at| code[at].is_merge()).filter_map(construct).collect()
}

/// The instructions within loops that decide when they end, with the stores to the variables that those load.
pub fn loop_conditions(code: &[Line]) -> HashSet<usize> {
    let (defined, mut found) = (code::definitions(code), HashSet::new());
    let variable = |at: usize| {
        let pointer = code[at].operand(usize::from(code[at].is("OpLoad")));
        code::variable_of(code, &defined, pointer).map(|variable| &variable.result)
    };
    let stored = |at: usize| code[at].is("OpStore").then(|| variable(at)).flatten();
    for (merge, lines) in constructs(code).into_iter().filter(|(merge, _)| code[*merge].is("OpLoopMerge")) {
        let leaves = |at: &usize| code[*at].targets().any(|label| label == code[merge].operand(0));
        let mut pending: Vec<usize> = lines.clone().filter(leaves).collect();
        while let Some(at) = pending.pop() {
            let loaded = variable(at).filter(|_| code[at].is("OpLoad"));
            let stores = lines.clone().filter(|own| loaded.is_some() && stored(*own) == loaded);
            let sources = code[at].ids().filter_map(|id| defined.get(id).copied()).chain(stores);
            pending.extend(sources.filter(|source| lines.contains(source) && found.insert(*source)));
        }
    }
    found
}

/// Each choice that a branch has. One that can leave a loop is only ever made to leave it.
pub fn folds(code: &[Line]) -> Vec<(usize, String)> {
    let exits: HashSet<&str> = code.iter().filter(|line| line.is("OpLoopMerge")).map(|line| line.operand(0)).collect();
    let mut folds = Vec::new();
    for (at, line) in code.iter().enumerate().filter(|(_, line)| line.is_branch() && !line.is("OpBranch")) {
        let may_exit = line.targets().any(|label| exits.contains(label));
        folds.extend(line.targets().filter(|label| !may_exit || exits.contains(label)).map(|label| (at, label.into())));
    }
    folds
}

/// Moves a function's blocks to the place of its only call.
pub fn inline(code: &mut Vec<Line>, at: usize) -> Option<()> {
    let call = code[at].clone();
    let lines = code::functions(code).into_iter().find(|lines| code[lines.start].result == call.operand(1))?;
    let first = lines.clone().find(|&at| code[at].is("OpLabel"))?;
    if code.iter().filter(|line| line.is("OpFunctionCall") && line.operand(1) == call.operand(1)).count() > 1 {
        return None;
    }
    let (after, mut body) = (format!("{}_after", call.result), code[first..lines.end - 1].to_vec());
    for (parameter, argument) in code[lines.start + 1..first].iter().zip(&call.operands[2..]) {
        code::replace_uses(&mut body, &parameter.result, argument);
    }
    let mut phi = Line::new(&call.result, "OpPhi", &[call.operand(0)]);
    for at in 0..body.len() {
        if body[at].is("OpReturnValue") {
            phi.operands.extend([body[at].operand(0).into(), body[label_before(&body, at)?].result.clone()]);
        }
        if body[at].opcode.starts_with("OpReturn") {
            body[at] = Line::new("", "OpBranch", &[&after]);
        }
    }
    body.insert(0, Line::new("", "OpBranch", &[&code[first].result]));
    body.push(Line::new(&after, "OpLabel", &[]));
    body.extend((phi.operands.len() > 1).then_some(phi));
    let caller = code[label_before(code, at)?].result.clone();
    code.iter_mut()
        .filter(|line| line.is("OpPhi"))
        .for_each(|phi| code::replace_uses(std::slice::from_mut(phi), &caller, &after));
    let shift = if lines.start > at { body.len() - 1 } else { 0 };
    code.splice(at..=at, body);
    code.drain(lines.start + shift..lines.end + shift);
    Some(())
}

pub fn entry_function(code: &[Line]) -> Option<Range<usize>> {
    // A template gives a random program its entry point.
    let main = code.iter().find(|line| line.is("OpEntryPoint")).map_or("%main", |entry| entry.operand(1));
    code::functions(code).into_iter().find(|lines| code[lines.start].result == main)
}

/// Gives the entry point the instructions of the function with the output, with no branch between them. A phi takes its
/// first value.
pub fn straighten(code: &mut Vec<Line>) -> Option<()> {
    let (main, output) = (entry_function(code)?, code.iter().position(|line| line.is(OUTPUT)));
    let own = output.and_then(|at| code::functions(code).into_iter().find(|lines| lines.contains(&at)));
    let mut body = code[own.unwrap_or(main.clone())].to_vec();
    while let Some(phi) = body.iter().position(|line| line.is("OpPhi")).map(|at| body.remove(at)) {
        code::replace_uses(&mut body, &phi.result, phi.operand(1));
    }
    let is_frame = |line: &Line| {
        let ends = ["OpReturn", "OpReturnValue", "OpUnreachable", "OpKill", "OpTerminateInvocation"];
        let opens = ["OpFunction", "OpFunctionParameter", "OpFunctionEnd", "OpLabel"];
        line.is_branch() || line.is_merge() || ends.iter().chain(&opens).any(|opcode| line.is(opcode))
    };
    body.retain(|line| !is_frame(line));
    body.push(Line::new("", "OpReturn", &[]));
    let label = main.clone().find(|at| code[*at].is("OpLabel"))?;
    let moved: HashSet<String> = body.iter().map(|line| line.result.clone()).filter(|id| !id.is_empty()).collect();
    let holder = code::functions(code)
        .into_iter()
        .find(|lines| *lines != main && code[lines.clone()].iter().any(|line| moved.contains(&line.result)));
    let holder = holder.map(|lines| code[lines.start].result.clone());
    code.splice(label + 1..main.end - 1, body);
    if let Some(lines) =
        code::functions(code).into_iter().find(|lines| Some(&code[lines.start].result) == holder.as_ref())
    {
        code.drain(lines);
    }
    Some(())
}

/// Takes out what a change of branches has left without use.
pub fn repair(code: &mut Vec<Line>) {
    while remove_unreachable(code) || remove_idle_merge(code) || trim_phis(code) || join_blocks(code) {}
}

fn remove_unreachable(code: &mut Vec<Line>) -> bool {
    let (mut reached, mut is_live, mut is_first) = (HashSet::new(), true, false);
    let before = code.len();
    code.retain(|line| {
        match line.opcode.as_str() {
            "OpFunction" | "OpFunctionEnd" => (is_live, is_first) = (true, true),
            "OpLabel" => is_live = std::mem::take(&mut is_first) || reached.contains(&line.result),
            _ if is_live && (line.is_branch() || line.is("OpSelectionMerge")) => {
                reached.extend(line.ids().map(String::from))
            }
            _ => {}
        }
        is_live
    });
    code.len() < before
}

fn remove_idle_merge(code: &mut Vec<Line>) -> bool {
    let is_idle = |at: usize| match code[at].opcode.as_str() {
        "OpSelectionMerge" => code.get(at + 1).is_some_and(|next| next.is("OpBranch")),
        "OpLoopMerge" => label_before(code, at)
            .is_some_and(|header| code[at..].iter().flat_map(Line::targets).all(|label| label != code[header].result)),
        _ => false,
    };
    (0..code.len()).find(|&at| is_idle(at)).map(|at| code.remove(at)).is_some()
}

fn trim_phis(code: &mut Vec<Line>) -> bool {
    let phis: Vec<usize> = (0..code.len()).filter(|&at| code[at].is("OpPhi")).collect();
    for at in phis {
        let Some(own) = label_before(code, at).map(|label| &code[label].result) else { continue };
        let entering = (0..code.len()).filter(|&branch| code[branch].targets().any(|label| label == own));
        let parents: Vec<&String> =
            entering.filter_map(|branch| Some(&code[label_before(code, branch)?].result)).collect();
        let pairs = code[at].operands[1..].chunks_exact(2).filter(|pair| parents.contains(&&pair[1]));
        let kept: Vec<String> = pairs.flatten().cloned().collect();
        if kept.len() == 2 {
            let phi = code.remove(at);
            code::replace_uses(code, &phi.result, &kept[0]);
            return true;
        }
        code[at].operands.splice(1.., kept);
    }
    false
}

fn join_blocks(code: &mut Vec<Line>) -> bool {
    let ways_in =
        |label: &str| code.iter().filter(|line| !line.is("OpPhi") && line.ids().any(|id| id == label)).count();
    let joins = |&at: &usize| {
        let label = code[at].operand(0);
        code[at].is("OpBranch") && !code[at - 1].is_merge() && code[at + 1].result == label && ways_in(label) == 1
    };
    let Some(at) = (1..code.len().saturating_sub(1)).find(joins) else { return false };
    let Some(first) = label_before(code, at).map(|label| code[label].result.clone()) else { return false };
    let second = code[at + 1].result.clone();
    code.drain(at..at + 2);
    code::replace_uses(code, &second, &first);
    true
}
