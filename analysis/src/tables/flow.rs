//! Constructs within constructs, by the way out of the innermost.

use super::{Found, Mark, PRESENT, Table};
use crate::program::Program;
use crate::program::graph::{Edge, Kind, terminator};
use spirv::Op;

const CONSTRUCTS: [&str; 3] = ["if", "switch", "loop"];
const DEPTH: usize = 3;

pub fn table() -> Table {
    let within = |outer: &String| CONSTRUCTS.map(|inner| format!("{outer} {inner}"));
    let one = super::rows(&CONSTRUCTS);
    let two: Vec<String> = one.iter().chain([&"continuing".to_owned()]).flat_map(within).collect();
    let three: Vec<String> = two.iter().filter(|row| !row.starts_with("continuing")).flat_map(within).collect();
    Table {
        name: "Control flow",
        rows: [one, two, three].concat(),
        columns: &["merge", "break", "continue", "switch break", "fall-through", "return"],
        marks: &[PRESENT],
        is_legal,
    }
}

/// A way out counts only in the rows that have the construct which it leaves.
fn is_legal(row: &str, way: &str, _: Mark) -> bool {
    match way {
        "break" | "continue" => row.contains("loop"),
        "switch break" => row.split(' ').rfind(|construct| *construct != "if") == Some("switch"),
        "fall-through" => row.ends_with("switch"),
        "return" => !row.starts_with("continuing"),
        _ => true,
    }
}

pub fn find(program: &Program, found: &mut Found) {
    let graph = &program.graph;
    for (label, block) in graph.blocks().filter(|(label, _)| graph.is_reachable(*label)) {
        let around: Vec<_> = graph.around(label).take(DEPTH + 1).collect();
        let Some(innermost) = around.first() else { continue };
        let is_plain = terminator(block) == Some(Op::Branch);
        let mut ways = Vec::new();
        for target in graph.possible_targets(program.module, label) {
            ways.extend((target == innermost.merge).then_some("merge"));
            ways.extend(match graph.edge(label, target) {
                Edge::Break { .. } => Some("break"),
                // That is just the end of the loop's body.
                Edge::Continue { merge } if is_plain && merge == innermost.merge => None,
                Edge::Continue { .. } => Some("continue"),
                Edge::SwitchBreak => Some("switch break"),
                Edge::FallThrough { .. } => Some("fall-through"),
                Edge::Merge | Edge::Back | Edge::Within => None,
            });
        }
        ways.extend(matches!(terminator(block), Some(Op::Return | Op::ReturnValue)).then_some("return"));
        let names: Vec<&str> = around.iter().rev().map(|construct| name(construct.kind)).collect();
        for way in ways {
            // `if (c) break` is also a break from the constructs around that `if`.
            let is_guarded = innermost.kind == Kind::If && way != "merge";
            // A loop's test may stand in its continue construct.
            let skipped = usize::from(is_guarded || innermost.kind == Kind::Continue);
            for end in names.len() - skipped..=names.len() {
                (0..end).for_each(|start| found.add(&names[start..end].join(" "), way, PRESENT));
            }
        }
    }
}

fn name(kind: Kind) -> &'static str {
    match kind {
        Kind::If => "if",
        Kind::Switch => "switch",
        Kind::Loop { .. } => "loop",
        Kind::Continue => "continuing",
    }
}
