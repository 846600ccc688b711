//! Puts a function's statements in the place of a call.

use super::walk::{rewrite, visit};
use super::{Block, Case, Function, Home, Id, Statement, Switch, Tree, Value, Way};
use std::collections::HashMap;

fn returns(statement: &Statement) -> bool {
    statement.flattened().into_iter().any(|inner| matches!(inner, Statement::Leave(Way::Return(_))))
}

impl Function {
    /// As optimisers do it: the body is a switch with only a default, and a return breaks from that.
    /// `None` if a return lies in a loop or a switch, from where no break leads that far.
    pub fn inlined(&self, result: &Value, arguments: &[Id]) -> Option<Block> {
        let all = || self.body.iter().flat_map(Statement::flattened);
        if all().any(|one| matches!(one, Statement::Loop(_) | Statement::Switch(_)) && returns(one)) {
            return None;
        }
        let variable = format!("{}r", result.id);
        let assign = |value: Id| Statement::Assign { variable: variable.clone(), value };
        let mut body = self.body.clone();
        body.push(assign(self.result.id.clone()));
        rewrite(&mut body, &mut |statement| match statement {
            Statement::Leave(Way::Return(Some(value))) => vec![assign(value), Statement::Leave(Way::SwitchBreak)],
            other => vec![other],
        });

        let parameters = self.parameters.iter().chain(&self.references).map(|parameter| parameter.id.clone());
        let mut names: HashMap<Id, Id> = parameters.zip(arguments.iter().cloned()).collect();
        visit(&mut body, &mut |statement| {
            if let Some(id) = statement.defined_mut() {
                let new = format!("{id}{}", &result.id[1..]);
                names.insert(std::mem::replace(id, new.clone()), new);
            }
        });
        let rename = |id: &mut Id| names.get(id).into_iter().for_each(|new| id.clone_from(new));
        visit(&mut body, &mut |statement| {
            statement.operands_mut().into_iter().for_each(rename);
            if let Statement::Assign { variable, .. } = statement {
                rename(variable);
            }
        });

        if self.body.iter().any(returns) {
            let only = Case { literals: Vec::new(), body, falls_through: false };
            body = vec![Statement::Switch(Switch { selector: "%u32_0".into(), cases: vec![only] })];
        }
        let declare = Statement::Declare {
            variable: Value { id: variable.clone(), kind: result.kind.clone() },
            home: Home::Phi,
            value: format!("%{}_0", result.kind),
        };
        Some([vec![declare], body, vec![Statement::Read { result: result.clone(), variable }]].concat())
    }
}

impl Tree {
    /// The statement, or if it is a call that can be inlined, what it calls.
    pub(crate) fn inlined(&self, statement: Statement) -> Block {
        let Statement::Call { result, function, arguments } = &statement else { return vec![statement] };
        self.function(function).inlined(result, arguments).unwrap_or_else(|| vec![statement])
    }
}
