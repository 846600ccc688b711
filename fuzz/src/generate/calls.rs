//! Functions, with values and pointers as their parameters. Each is made where it is first called.

use super::builder::{Builder, Id, Scope, WORD, value};
use super::flow::{Construct, Flow};
use super::variables;
use crate::tree::{Class, Function, Statement, Value};
use cts_gen_spirv::types::Numeric;
use std::mem;

const DEPTH: usize = 4;

/// A call of a function of statements, whose result is added to a variable.
pub fn statement(b: &mut Builder) -> Option<()> {
    let ((variable, kind), size) = (variables::any_integer(b)?, b.share(2));
    let result = call(b, kind, 1, size)?;
    variables::add_to(b, &variable, kind, &result);
    Some(())
}

/// A call of a function of one expression.
pub fn expression(b: &mut Builder, kind: Numeric, depth: u32) -> Option<Id> {
    if b.scope.parameters.is_some() {
        return None;
    }
    let outer = mem::replace(&mut b.mix.steps, vec![variables::accumulate]);
    let result = call(b, kind, depth, 0);
    b.mix.steps = outer;
    result
}

fn call(b: &mut Builder, kind: Numeric, depth: u32, size: usize) -> Option<Id> {
    if b.flow.depth >= DEPTH {
        return None;
    }
    let is_fit = |id: &&Id| b.tree.function(id).result.kind.numeric() == Some(kind);
    let earlier = b.free_functions.iter().filter(is_fit).cloned().collect();
    let earlier = b.pick_among(earlier).filter(|_| b.flow.repeats <= 3 && b.chance(50));
    let (id, references) = earlier.map_or_else(|| define(b, kind, size), |id| (id, Vec::new()));
    let function = b.tree.function(&id).clone();
    let mut arguments = vec![b.scope.row.clone()];
    for parameter in function.parameters[1..].iter().filter_map(|parameter| parameter.kind.numeric()) {
        arguments.push(if arguments.len() == 1 { b.value(parameter, depth) } else { b.operand(parameter, depth) });
    }
    arguments.extend(references);
    let result = value(&b.fresh(), kind);
    let inlined = b.chance(b.mix.inline_percent).then(|| function.inlined(&result, &arguments)).flatten();
    b.body.extend(inlined.unwrap_or_else(|| vec![Statement::Call { result: result.clone(), function: id, arguments }]));
    b.size += 2;
    Some(result.id)
}

/// A new function, and the caller's variables that it takes by pointer.
fn define(b: &mut Builder, kind: Numeric, size: usize) -> (Id, Vec<Id>) {
    // One that assumes nothing of its caller can be called again.
    let is_free = b.chance(50);
    let mut flow = Flow { targets: Vec::new(), ..b.flow.clone() };
    if is_free {
        flow = Flow { is_uniform: false, is_in_divergent_loop: true, repeats: flow.repeats.max(3), ..flow };
    }
    let flow = flow.entering(Construct::Function(Some(kind)), b.chance(b.mix.uniform_percent));
    let passed = b.pick_among(b.scope.variables.clone()).filter(|_| !is_free && b.chance(60));
    let references: Vec<(Id, Numeric)> = passed.iter().map(|(_, kind)| (b.fresh(), *kind)).collect();
    let (row, other) = (b.fresh(), b.any_integer(b.mix.components));
    let parameters = vec![(b.fresh(), kind), (b.fresh(), other)];
    let is_visible = |name: &&String| match b.tree.memory(name).class {
        Class::Function => false,
        Class::Workgroup => !is_free,
        _ => true,
    };
    let memories = b.scope.memories.iter().filter(is_visible).cloned().collect();

    let mut result = Id::new();
    let body = b.block(flow, |b| {
        let (variables, parameters, row) = (references.clone(), parameters.clone(), row.clone());
        let own = b.declare(kind, &parameters[0].0);
        b.scope = Scope { values: Vec::new(), variables, memories, parameters: Some(parameters), row };
        b.scope.variables.push((own.clone(), kind));
        b.statements(size);
        result = b.read(&own, kind);
    });
    let values = |all: &[(Id, Numeric)]| -> Vec<Value> { all.iter().map(|(id, kind)| value(id, *kind)).collect() };
    let (id, control) = (b.fresh(), b.pick(&["None", "None", "Inline", "DontInline"]));
    let (parameters, references) = (values(&[vec![(row, WORD)], parameters].concat()), values(&references));
    let result = value(&result, kind);
    b.tree.functions.push(Function { id: id.clone(), control, parameters, references, body, result });
    b.free_functions.extend(is_free.then(|| id.clone()));
    (id, passed.into_iter().map(|(id, _)| id).collect())
}
