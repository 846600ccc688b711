//! Visits a tree's statements. Each comes after those within it, and that order numbers them.

use super::{Block, Id, Instruction, Place, Statement, Tree, Value, Way};
use cts_gen_spirv::opcode::{Family, Opcode};
use std::collections::HashSet;

impl Statement {
    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::If(own) => own.arms.iter().collect(),
            Self::Switch(own) => own.cases.iter().map(|case| &case.body).collect(),
            Self::Loop(own) => vec![&own.body, &own.continuing],
            _ => Vec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Self::If(own) => own.arms.iter_mut().collect(),
            Self::Switch(own) => own.cases.iter_mut().map(|case| &mut case.body).collect(),
            Self::Loop(own) => vec![&mut own.body, &mut own.continuing],
            _ => Vec::new(),
        }
    }

    pub fn result(&self) -> Option<&Value> {
        match self {
            Self::Instruction(own) => own.result.as_ref(),
            Self::Read { result, .. } | Self::Load { result, .. } | Self::Call { result, .. } => Some(result),
            _ => None,
        }
    }

    pub fn places(&self) -> Vec<&Place> {
        match self {
            Self::Load { place, .. } | Self::Store { place, .. } | Self::Point { place, .. } => vec![place],
            Self::Copy { to, from } => vec![to, from],
            _ => Vec::new(),
        }
    }

    pub fn places_mut(&mut self) -> Vec<&mut Place> {
        match self {
            Self::Load { place, .. } | Self::Store { place, .. } | Self::Point { place, .. } => vec![place],
            Self::Copy { to, from } => vec![to, from],
            _ => Vec::new(),
        }
    }

    pub fn copy_of(result: Value, value: Id) -> Self {
        let (name, operands) = ("CopyObject".into(), vec![value]);
        Self::Instruction(Instruction { result: Some(result), name, operands, is_precise: false })
    }

    /// What stands in its place once it is taken out: nothing, or a zero for its result.
    pub fn voided(&self) -> Block {
        self.result()
            .map(|result| Self::copy_of(result.clone(), format!("%null_{}", result.kind)))
            .into_iter()
            .collect()
    }

    /// The value or variable that it defines.
    pub(super) fn defined_mut(&mut self) -> Option<&mut Id> {
        match self {
            Self::Instruction(own) => own.result.as_mut().map(|result| &mut result.id),
            Self::Read { result, .. } | Self::Load { result, .. } | Self::Call { result, .. } => Some(&mut result.id),
            Self::Point { result, .. } => Some(result),
            Self::Declare { variable, .. } => Some(&mut variable.id),
            Self::Loop(own) => Some(&mut own.counter.id),
            _ => None,
        }
    }

    /// What it needs the value of, leaving out the statements within it. Literals are among them.
    pub fn operands_mut(&mut self) -> Vec<&mut Id> {
        match self {
            Self::Instruction(own) => own.operands.iter_mut().collect(),
            Self::Output(value) => vec![&mut value.id],
            Self::Declare { value, .. } | Self::Assign { value, .. } => vec![value],
            Self::Read { variable, .. } => vec![variable],
            Self::Load { place, .. } | Self::Point { place, .. } => place.ids_mut(),
            Self::Store { place, value } => place.ids_mut().into_iter().chain([value]).collect(),
            Self::Copy { to, from } => to.ids_mut().into_iter().chain(from.ids_mut()).collect(),
            Self::Call { function, arguments, .. } => arguments.iter_mut().chain([function]).collect(),
            Self::If(own) => vec![&mut own.condition],
            Self::Switch(own) => vec![&mut own.selector],
            Self::Loop(own) => own.varying.iter_mut().collect(),
            Self::Leave(Way::Return(value)) => value.iter_mut().collect(),
            Self::Leave(_) => Vec::new(),
        }
    }

    /// Whether it does nothing but give its result.
    pub fn is_pure(&self) -> bool {
        match self {
            Self::Instruction(own) => {
                let family = Opcode::named(&own.name).and_then(Opcode::family);
                own.result.is_some() && family != Some(Family::Atomic)
            }
            Self::Read { .. } | Self::Load { .. } | Self::Point { .. } => true,
            _ => false,
        }
    }

    /// It and all within it.
    pub fn flattened(&self) -> Vec<&Self> {
        let mut all = Vec::new();
        collect(std::slice::from_ref(self), &mut all);
        all
    }
}

fn collect<'a>(block: &'a [Statement], all: &mut Vec<&'a Statement>) {
    for statement in block {
        statement.blocks().into_iter().for_each(|inner| collect(inner, all));
        all.push(statement);
    }
}

pub(super) fn visit(block: &mut Block, change: &mut impl FnMut(&mut Statement)) {
    for statement in block {
        statement.blocks_mut().into_iter().for_each(|inner| visit(inner, change));
        change(statement);
    }
}

pub(super) fn rewrite(block: &mut Block, change: &mut impl FnMut(Statement) -> Block) {
    for mut statement in std::mem::take(block) {
        statement.blocks_mut().into_iter().for_each(|inner| rewrite(inner, change));
        block.extend(change(statement));
    }
}

impl Tree {
    fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.functions.iter_mut().map(|function| &mut function.body).chain([&mut self.main])
    }

    pub(crate) fn statements(&self) -> Vec<&Statement> {
        let mut all = Vec::new();
        self.functions.iter().for_each(|function| collect(&function.body, &mut all));
        collect(&self.main, &mut all);
        all
    }

    pub(crate) fn visit(&mut self, mut change: impl FnMut(&mut Statement)) {
        self.bodies_mut().for_each(|body| visit(body, &mut change));
    }

    /// Puts what `change` gives in the place of each statement, whose number it gets too.
    pub(crate) fn rewrite(&mut self, mut change: impl FnMut(usize, Statement) -> Block) {
        let mut numbers = 0..;
        let mut numbered = |statement| change(numbers.next().unwrap_or_default(), statement);
        self.bodies_mut().for_each(|body| rewrite(body, &mut numbered));
    }

    pub(crate) fn replace_uses(&mut self, id: &str, by: &str) {
        let replace = |operand: &mut Id| {
            if operand == id {
                *operand = by.into();
            }
        };
        self.visit(|statement| statement.operands_mut().into_iter().for_each(replace));
        self.functions.iter_mut().for_each(|function| replace(&mut function.result.id));
    }

    /// Takes out the values, variables, functions and local memories that nothing reads.
    pub(crate) fn prune(&mut self) {
        loop {
            let mut used: HashSet<Id> = self.functions.iter().map(|function| function.result.id.clone()).collect();
            used.extend(self.functions.iter().flat_map(|function| &function.references).map(|own| own.id.clone()));
            used.extend(self.memories.iter().filter(|own| own.class.has_layout()).map(|own| own.name.clone()));
            self.visit(|statement| {
                used.extend(statement.operands_mut().into_iter().map(|id| id.clone()));
                if !matches!(statement, Statement::Store { .. }) {
                    used.extend(statement.places().last().map(|place| place.memory.clone()));
                }
            });
            let before = self.statements().len() + self.functions.len();
            self.functions.retain(|function| used.contains(&function.id));
            self.rewrite(|_, mut statement| {
                let is_live = match &statement {
                    Statement::Declare { variable, .. } => used.contains(&variable.id),
                    Statement::Assign { variable, .. } => used.contains(variable),
                    Statement::Store { place, .. } | Statement::Copy { to: place, .. } => used.contains(&place.memory),
                    _ => !statement.is_pure() || statement.defined_mut().is_some_and(|id| used.contains(id)),
                };
                if is_live { vec![statement] } else { Vec::new() }
            });
            if self.statements().len() + self.functions.len() == before {
                return;
            }
        }
    }
}
