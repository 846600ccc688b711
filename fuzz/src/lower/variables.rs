//! Variables, in memory or in phis.

use super::Lowering;
use crate::tree::{Home, Id, Statement, Tree, Value};
use indexmap::IndexMap;
use std::collections::HashSet;

/// The value of each variable that is kept in phis.
pub type Current = IndexMap<Id, Id>;

pub struct Kept {
    pub type_id: Id,
    pub is_in_memory: bool,
}

/// A branch, with the values that it carries.
#[derive(Clone)]
pub struct Edge {
    pub from: Id,
    pub current: Current,
}

pub fn referenced(tree: &Tree) -> HashSet<Id> {
    let passed = |statement: &Statement| match statement {
        Statement::Call { function, arguments, .. } => arguments[tree.function(function).parameters.len()..].to_vec(),
        _ => Vec::new(),
    };
    tree.statements().into_iter().flat_map(passed).collect()
}

impl Lowering<'_> {
    pub(super) fn declare_variable(&mut self, variable: &Value, home: Home, value: &str) {
        let (id, type_id) = (&variable.id, self.type_id(&variable.kind));
        let home = if self.referenced.contains(id) { Home::Function } else { home };
        let pointer = format!("%ptr_{home:?}_{}", variable.kind);
        match home {
            Home::Phi => {}
            Home::Function => self.define(id, "OpVariable", &[&pointer, "Function"]),
            Home::Private => self.declare(&format!("{id} = OpVariable {pointer} Private")),
        }
        self.variables.insert(id.clone(), Kept { type_id, is_in_memory: home != Home::Phi });
        self.assign(id, value);
    }

    /// A variable that a caller passes by pointer.
    pub(super) fn receive(&mut self, variable: &Value) {
        let type_id = self.type_id(&variable.kind);
        self.variables.insert(variable.id.clone(), Kept { type_id, is_in_memory: true });
    }

    pub(super) fn assign(&mut self, variable: &str, value: &str) {
        let value = self.value(value);
        if self.variables[variable].is_in_memory {
            self.emit("OpStore", &[variable, &value]);
        } else {
            self.current.insert(variable.into(), value);
        }
    }

    pub(super) fn read(&mut self, result: &str, variable: &str) {
        if let Some(value) = self.current.get(variable) {
            self.aliases.insert(result.into(), value.clone());
        } else {
            let type_id = self.variables[variable].type_id.clone();
            self.define(result, "OpLoad", &[&type_id, variable]);
        }
    }

    /// The way out of the open block, which ends with it.
    pub(super) fn edge(&mut self) -> Option<Edge> {
        Some(Edge { from: self.block.take()?, current: self.current.clone() })
    }

    /// Opens the block that `edges` lead to, with a phi for each variable of `outer` that they disagree on.
    pub(super) fn join(&mut self, label: &str, edges: &[Edge], outer: &Current) {
        self.label(label);
        self.current = outer.clone();
        for variable in outer.keys().filter(|_| !edges.is_empty()) {
            let mut value = edges[0].current[variable].clone();
            if edges.iter().any(|edge| edge.current[variable] != value) {
                let type_id = self.variables[variable].type_id.clone();
                let pairs = edges.iter().flat_map(|edge| [&*edge.current[variable], &edge.from]);
                value = self.op("OpPhi", &[&*type_id].into_iter().chain(pairs).collect::<Vec<_>>());
            }
            self.current[variable] = value;
        }
    }
}
