//! Takes out the code, buffers and specialization that no output depends on.

use super::flow;
use crate::code::{self, Line};
use crate::program::{Buffer, Keeper, Program};
use cts_gen_spirv::opcode::Role;
use std::collections::HashSet;

pub fn pruned(mut program: Program) -> Program {
    let code = &mut program.code;
    loop {
        let before = code.len();
        flow::repair(code);
        let mut live = live_lines(code);
        // Nothing in a dead selection or loop matters, so the way leads straight to its merge block.
        for (merge, _) in flow::constructs(code) {
            if !live[merge] {
                code[merge + 1] = Line::new("", "OpBranch", &[code[merge].operand(0)]);
                live[merge + 1] = code::functions(code).iter().any(|lines| lines.contains(&merge) && live[lines.start]);
            }
        }
        let mut live = live.into_iter();
        code.retain(|_| live.next() == Some(true));
        flow::repair(code);
        if code.len() == before {
            break;
        }
    }
    let defined = code::definitions(code);
    program.buffers.retain(|buffer| match &buffer.keeper {
        Keeper::Input => defined.contains_key(&*format!("%{}", buffer.name)),
        Keeper::Variables(ids) => ids.iter().any(|id| defined.contains_key(&**id)),
        Keeper::Address | Keeper::Pipeline => true,
    });
    while let Some(lost) = program.buffers.iter().position(|buffer| is_out_of_reach(buffer, &program.buffers)) {
        program.buffers.remove(lost);
    }
    let has_id = |id: u32| code.iter().any(|line| line.operand(1) == "SpecId" && line.operand(2) == id.to_string());
    program.specialization.retain(|constant| has_id(constant.id));
    program
}

fn is_out_of_reach(buffer: &Buffer, all: &[Buffer]) -> bool {
    let (address, others) = (format!("address({},", buffer.name), all.iter().filter(|other| other.name != buffer.name));
    buffer.keeper == Keeper::Address && others.flat_map(|other| &other.fixed).all(|value| !value.starts_with(&address))
}

fn live_lines(code: &[Line]) -> Vec<bool> {
    let (defined, functions, constructs) = (code::definitions(code), code::functions(code), flow::constructs(code));
    let is_control = |line: &Line| line.is_branch() || line.is_merge() || line.is("OpLabel");
    let mut live = vec![false; code.len()];
    // A pointer's type names the type that it points to, and so on: `%ptr_Function_pair` needs `%pair`.
    let place = |id: &str| {
        let named = id.strip_prefix("%ptr_").and_then(|rest| Some(format!("%{}", rest.split_once('_')?.1)));
        defined.get(id).or_else(|| defined.get(named?.as_str())).copied()
    };
    let is_needed = |at: usize, live: &[bool]| {
        let line = &code[at];
        if functions.iter().any(|lines| lines.contains(&at) && !live[lines.start]) {
            return false;
        }
        let is_live = |id: &str| place(id).is_none_or(|at| live[at]);
        if let Some((merge, lines)) = constructs.iter().find(|(merge, _)| at == *merge || at == merge + 1) {
            let inside: HashSet<&str> =
                code.get(lines.start..=lines.end).unwrap_or_default().iter().map(|line| &*line.result).collect();
            let escapes = |line: &Line| line.targets().any(|label| !inside.contains(label));
            let phis = (lines.end + 1..code.len()).take_while(|&at| code[at].is("OpPhi"));
            return live[*merge]
                || lines
                    .clone()
                    .chain(phis)
                    .any(|at| if is_control(&code[at]) { escapes(&code[at]) } else { live[at] });
        }
        match line.opcode.as_str() {
            // A loop's last branch must not keep the loop's counter alive when nothing else does.
            "OpBranchConditional" => constructs.iter().all(|(merge, lines)| !lines.contains(&at) || live[*merge]),
            "OpDecorate" if line.operand(2) == "WorkgroupSize" => true,
            _ if line.is_annotation() => defined.contains_key(line.operand(0)) && is_live(line.operand(0)),
            "OpStore" => code::variable_of(code, &defined, line.operand(0)).is_none_or(|own| {
                !["Function", "Private", "Workgroup"].contains(&own.operand(1)) || is_live(&own.result)
            }),
            "OpLabel" | "OpFunctionParameter" | "OpFunctionCall" => true,
            "OpExtInst" => line.row().is_some_and(|row| row.operands.contains(&Role::ResultPointer)),
            _ => line.result.is_empty() || line.is_atomic(),
        }
    };
    let mut pending: Vec<usize> = defined.get("%main").copied().into_iter().collect();
    loop {
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut live[at], true) {
                pending.extend(code[at].ids().filter_map(place));
            }
        }
        pending.extend((0..code.len()).filter(|&at| !live[at] && is_needed(at, &live)));
        if pending.is_empty() {
            return live;
        }
    }
}
