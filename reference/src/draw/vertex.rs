//! Values on their way from one stage's Output variables to the next one's Input variables.

use super::pipeline::Pipeline;
use crate::Error;
use crate::context::Context;
use crate::image::carried;
use crate::machine::{Feed, Variables};
use crate::value::Leaf;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::{InterfaceVariable, Port, Rate, Slot};
use spirv::{BuiltIn, StorageClass};
use std::collections::HashMap;

/// Those of a vertex, a patch or a primitive.
pub(super) type Values = HashMap<Slot, Allowed>;

#[derive(Clone)]
pub(super) struct Primitive {
    /// The first is the provoking one.
    pub vertices: Vec<Values>,
    pub own: Values,
}

pub(super) fn built_in(name: BuiltIn, numbers: &[u64]) -> impl Iterator<Item = (Slot, Allowed)> + use<> {
    (0..).zip(numbers.to_vec()).map(move |(place, bits)| (Slot::BuiltIn(name, place), Allowed::Exact(bits)))
}

/// A stage's Output variables.
pub(super) struct Outputs(Vec<InterfaceVariable>);

impl Outputs {
    pub fn of(context: &Context) -> Self {
        Self(context.shader.interface(StorageClass::Output))
    }

    /// The values of vertex or primitive number `index`. What was never stored to is undefined.
    pub fn at(&self, variables: &Variables, rate: Rate, index: usize) -> Values {
        let mut values = Values::new();
        for variable in self.0.iter().filter(|variable| variable.rate == rate) {
            let own = variables.get(&variable.id).and_then(|all| all.get(index * variable.ports.len()..));
            for (place, port) in variable.ports.iter().enumerate() {
                let value = own.and_then(|own| own.get(place)).cloned().unwrap_or(Allowed::Any);
                // The rasterizer cannot tell the sign of a zero, and needs to know what is exact.
                values.insert(
                    port.slot,
                    if matches!(port.slot, Slot::BuiltIn(..)) { value } else { carried(value, port.scalar) },
                );
            }
        }
        values
    }
}

impl Pipeline<'_> {
    /// `value` is given an invocation, the vertex if the variable is an array of them, and a port. An input that it has no
    /// value for is undefined if it is a built-in, and otherwise an error.
    pub fn feed(
        &self,
        context: &Context,
        invocations: usize,
        value: impl Fn(usize, Option<usize>, &Port) -> Option<Allowed>,
    ) -> Result<Feed, Error> {
        let mut feed = Feed::default();
        for variable in context.shader.interface(StorageClass::Input) {
            let mut leaves = Vec::new();
            for vertex in (0..variable.length).map(|index| (variable.rate == Rate::Vertex).then_some(index)) {
                for port in &variable.ports {
                    let in_invocation = |invocation| match (value(invocation, vertex, port), port.slot) {
                        (Some(value), _) => Ok(value),
                        (None, Slot::BuiltIn(..)) => Ok(Allowed::Any),
                        (None, _) if self.execution.is_lenient => Ok(Allowed::Exact(0)),
                        (None, Slot::Location { location, component }) => Err(unmatched(context, location, component)),
                    };
                    leaves.push(Leaf::from((0..invocations).map(in_invocation).collect::<Result<Column, _>>()?));
                }
            }
            feed.inputs.insert(variable.id, leaves);
        }
        Ok(feed)
    }
}

/// VUID-RuntimeSpirv-OpEntryPoint-08743
fn unmatched(context: &Context, location: u32, component: u32) -> Error {
    let stage = context.shader.entry.stage().map_or("", |stage| stage.name());
    Error::Invalid(format!(
        "the {stage} stage takes component {component} of location {location}, which no output gives"
    ))
}

impl Primitive {
    /// An array of vertices may be longer than the primitive.
    pub fn value(&self, vertex: Option<usize>, port: &Port) -> Option<Allowed> {
        match vertex {
            Some(vertex) if vertex >= self.vertices.len() => Some(Allowed::Any),
            Some(vertex) => self.vertices[vertex].get(&port.slot).cloned(),
            None => self.own.get(&port.slot).cloned(),
        }
    }

    /// The same, for one of several invocations.
    pub fn value_in(&self, invocation: usize, vertex: Option<usize>, port: &Port) -> Option<Allowed> {
        match port.slot {
            Slot::BuiltIn(BuiltIn::InvocationId, _) => Some(Allowed::Exact(invocation as u64)),
            Slot::BuiltIn(BuiltIn::PatchVertices, _) => Some(Allowed::Exact(self.vertices.len() as u64)),
            _ => self.value(vertex, port),
        }
    }
}
