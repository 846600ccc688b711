//! The ways to make a tree smaller.

use super::search::{self, Pass, Shrinkable};
use super::types;
use crate::Program;
use crate::bench::Bench;
use crate::tree::{Block, Extent, Id, Index, Instruction, Plainer, Statement, Tree, Way};
use cts_gen_model::outcome::Outcome;
use std::collections::HashMap;
use std::ops::Range;

/// Rows go last: while there are many, more edits leave one that still fails.
pub const PASSES: [Pass<Tree>; 8] = [deletions, forms, constructs, places, values, parts, rows, workgroups];

/// Each number is that of a statement, unless it says otherwise.
pub enum Edit {
    KeepRows(Range<usize>),
    LocalSize(u32),
    Delete(Vec<usize>),
    /// Puts a construct's block of this number in its place.
    Unwrap(usize, usize),
    /// Takes out a switch's case of this number.
    DropCase(usize, usize),
    Inline(usize),
    /// Makes a loop's bound or an access's indices constant.
    Fix(usize),
    Substitute(Id, Id),
    Plain(Plainer),
    /// Of the type with this id.
    DropParts(String),
}

fn numbered(tree: &Tree) -> impl DoubleEndedIterator<Item = (usize, &Statement)> {
    tree.statements().into_iter().enumerate()
}

fn deletions(tree: &Tree, _: &Outcome) -> Vec<Edit> {
    let may_go = |statement: &Statement| !statement.is_pure() && !matches!(statement, Statement::Declare { .. });
    // From the end, since what comes last depends on the most.
    let places: Vec<usize> = numbered(tree).rev().filter(|(_, one)| may_go(one)).map(|(at, _)| at).collect();
    search::chunks(&places).map(Edit::Delete).collect()
}

fn rows(tree: &Tree, outcome: &Outcome) -> Vec<Edit> {
    search::row_ranges(tree.rows, outcome).map(Edit::KeepRows).collect()
}

fn workgroups(tree: &Tree, _: &Outcome) -> Vec<Edit> {
    (0..tree.local_size.ilog2()).map(|power| Edit::LocalSize(1 << power)).collect()
}

fn forms(tree: &Tree, _: &Outcome) -> Vec<Edit> {
    Plainer::all(tree).into_iter().map(Edit::Plain).collect()
}

fn constructs(tree: &Tree, _: &Outcome) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (at, statement) in numbered(tree).rev() {
        edits.extend((0..statement.blocks().len()).map(|block| Edit::Unwrap(at, block)));
        match statement {
            Statement::Switch(own) => edits.extend((0..own.cases.len()).map(|case| Edit::DropCase(at, case))),
            Statement::Call { .. } => edits.push(Edit::Inline(at)),
            Statement::Loop(_) => edits.push(Edit::Fix(at)),
            _ => {}
        }
    }
    edits
}

fn places(tree: &Tree, _: &Outcome) -> Vec<Edit> {
    numbered(tree).filter(|(_, one)| !one.places().is_empty()).map(|(at, _)| Edit::Fix(at)).collect()
}

/// Puts an input, an operand or a constant in a value's place.
fn values(tree: &Tree, _: &Outcome) -> Vec<Edit> {
    let inputs = || tree.inputs.iter().map(|(id, kind, _)| (id, *kind));
    let results = tree.statements().into_iter().filter_map(Statement::result);
    let kinds: HashMap<&Id, _> =
        results.filter_map(|own| Some((&own.id, own.kind.numeric()?))).chain(inputs()).collect();
    let mut edits = Vec::new();
    for (_, statement) in numbered(tree).rev() {
        let Some((id, kind)) = statement.result().and_then(|own| Some((&own.id, own.kind.numeric()?))) else {
            continue;
        };
        let operands =
            if let Statement::Instruction(Instruction { operands, .. }) = statement { &operands[..] } else { &[] };
        let input = inputs().find(|(_, own)| *own == kind).map(|(input, _)| input);
        let others = input.into_iter().chain(operands.iter().filter(|operand| kinds.get(operand) == Some(&kind)));
        let all = [format!("%{kind}_1")].into_iter().chain(others.cloned());
        edits.extend(all.map(|by| Edit::Substitute(id.clone(), by)));
    }
    edits
}

fn parts(tree: &Tree, _: &Outcome) -> Vec<Edit> {
    types::parts(tree).into_iter().map(Edit::DropParts).collect()
}

impl Shrinkable for Tree {
    type Edit = Edit;

    fn size(&self) -> Vec<usize> {
        let (all, mut cases, mut calls) = (self.statements(), 0, 0);
        for statement in &all {
            cases += statement.blocks().len();
            calls += usize::from(matches!(statement, Statement::Call { .. }));
        }
        let computed = all.iter().filter(|statement| is_computed(statement)).count();
        let (forms, parts) = (Plainer::all(self).len(), types::parts(self).len());
        vec![self.rows, self.local_size as usize, calls, cases, all.len(), computed, forms, parts]
    }

    fn edited(&self, edit: &Edit, _: &impl Bench) -> Option<Self> {
        let mut new = self.clone();
        match edit {
            Edit::KeepRows(rows) => keep_rows(&mut new, rows),
            Edit::LocalSize(size) => new.local_size = *size,
            Edit::Delete(places) => new.rewrite(|at, one| if places.contains(&at) { one.voided() } else { vec![one] }),
            Edit::Unwrap(at, block) => replace(&mut new, *at, |one| unwrapped(one, *block)),
            Edit::DropCase(at, case) => replace(&mut new, *at, |mut one| {
                if let Statement::Switch(own) = &mut one {
                    own.cases.remove(*case);
                }
                vec![one]
            }),
            Edit::Inline(at) => replace(&mut new, *at, |one| self.inlined(one)),
            Edit::Fix(at) => replace(&mut new, *at, |one| vec![fixed(one)]),
            Edit::Substitute(id, by) => new.replace_uses(id, by),
            Edit::Plain(plainer) => plainer.apply(&mut new),
            Edit::DropParts(id) => types::drop_parts(&mut new, id)?,
        }
        new.prune();
        let is_sound = |body: &Block| has_targets(body, false, false);
        (is_sound(&new.main) && new.functions.iter().all(|function| is_sound(&function.body))).then_some(new)
    }

    fn to_program(&self) -> Program {
        self.program()
    }
}

fn is_computed(statement: &Statement) -> bool {
    let is_guarded = |index: &Index| matches!(index, Index::Guarded { .. });
    matches!(statement, Statement::Loop(own) if own.varying.is_some())
        || statement.places().iter().any(|place| place.otherwise.is_some() || place.steps.iter().any(is_guarded))
}

fn replace(tree: &mut Tree, place: usize, change: impl Fn(Statement) -> Block) {
    tree.rewrite(|at, statement| if at == place { change(statement) } else { vec![statement] });
}

fn keep_rows(tree: &mut Tree, rows: &Range<usize>) {
    let by_row =
        tree.memories.iter_mut().filter(|memory| memory.extent == Extent::Rows).map(|memory| &mut memory.values);
    for values in by_row.chain(tree.inputs.iter_mut().map(|(.., values)| values)) {
        let width = values.len() / tree.rows;
        *values = values[rows.start * width..rows.end * width].to_vec();
    }
    tree.rows = rows.len();
}

fn unwrapped(mut statement: Statement, block: usize) -> Block {
    let mut inner = std::mem::take(statement.blocks_mut().swap_remove(block));
    if let Statement::Loop(own) = statement {
        inner.insert(0, Statement::copy_of(own.counter, own.first));
    }
    inner
}

fn fixed(mut statement: Statement) -> Statement {
    if let Statement::Loop(own) = &mut statement {
        own.varying = None;
    }
    for place in statement.places_mut() {
        let guarded = place.steps.iter_mut().filter(|index| matches!(index, Index::Guarded { .. }));
        guarded.for_each(|index| *index = Index::Literal(0));
        place.otherwise = None;
    }
    statement
}

/// Whether each way out still lies within something that it can leave.
fn has_targets(block: &Block, is_in_loop: bool, is_in_switch: bool) -> bool {
    block.iter().all(|statement| match statement {
        Statement::Leave(Way::Break | Way::Continue) => is_in_loop,
        Statement::Leave(Way::SwitchBreak) => is_in_switch,
        Statement::Loop(own) => has_targets(&own.body, true, false) && has_targets(&own.continuing, false, false),
        Statement::Switch(own) => own.cases.iter().all(|case| has_targets(&case.body, is_in_loop, true)),
        _ => statement.blocks().into_iter().all(|inner| has_targets(inner, is_in_loop, is_in_switch)),
    })
}
