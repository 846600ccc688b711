//! Gives a reduced program's ids names that are easy to follow.

use crate::code::{self, INPUT, Line, OUTPUT};
use crate::program::{Frame, Program};
use cts_gen_spirv::text::Section;
use std::collections::HashMap;

pub fn tidy(program: &Program) -> Program {
    let (mut program, mut names) = (program.clone(), HashMap::new());
    if !matches!(program.frame, Frame::Stage { .. }) {
        return program;
    }
    let (mut inputs, mut labels, mut values) = ('a'..='z', 1.., 1..);
    let output = program.code.iter().find(|line| line.is(OUTPUT)).map_or("", |line| line.operand(1));
    // Other ids are made of the names of types, and buffers go by those of their variables.
    let is_global =
        |line: &Line| line.section() == Section::Types || line.is("OpVariable") && line.operand(1) != "Function";
    for line in program.code.iter().filter(|line| !matches!(&*line.result, "" | "%main" | "%entry") && !is_global(line))
    {
        let name = match line.opcode.as_str() {
            _ if line.result == output => Some("%result".into()),
            INPUT => inputs.next().map(|letter| format!("%{letter}")),
            "OpLabel" => labels.next().map(|number: u32| format!("%block{number}")),
            _ => values.next().map(|number: u32| format!("%t{number}")),
        };
        names.extend(name.map(|name| (line.result.clone(), name)));
    }
    code::rename(&mut program.code, &names);
    for buffer in &mut program.buffers {
        if let Some(name) = names.get(&format!("%{}", buffer.name)) {
            buffer.name = name[1..].into();
        }
    }
    program.buffers.sort_by(|one, other| one.name.cmp(&other.name));
    program
}
