//! The task and mesh stages.

use super::pipeline::Pipeline;
use super::vertex::{Outputs, Primitive};
use crate::Error;
use crate::context::Context;
use crate::machine::{Feed, Invocations, Variables};
use cts_gen_model::Allowed;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::{Port, Rate, Slot};
use spirv::{BuiltIn, ExecutionMode};

/// The most workgroups that the tasks may launch. It is within every device's limits.
const MOST_WORKGROUPS: u64 = 65535;

/// A workgroup of the mesh stage.
struct Launch {
    id: [u32; 3],
    grid: [u32; 3],
    payload: Vec<Allowed>,
}

fn coordinates(number: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [number % x, number / x % y, number / x / y]
}

impl Pipeline<'_> {
    /// Gives what reaches the rasterizer.
    pub fn meshes(&mut self, groups: [u32; 3]) -> Result<Vec<Primitive>, Error> {
        let context = self.stage(Stage::Mesh).ok_or_else(|| Error::Invalid("the draw has no mesh stage".into()))?;
        let (launches, size) = (self.launches(groups)?, context.shader.local_size()?);
        let lanes = size.iter().product::<u32>() as usize;
        let value = |invocation: usize, _, port: &Port| {
            let (Launch { id, grid, .. }, index) = (&launches[invocation / lanes], (invocation % lanes) as u32);
            let Slot::BuiltIn(name, axis) = port.slot else { return None };
            let (axis, local) = (axis as usize % 3, coordinates(index, size));
            Some(Allowed::Exact(u64::from(match name {
                BuiltIn::WorkgroupId => id[axis],
                BuiltIn::NumWorkgroups => grid[axis],
                BuiltIn::LocalInvocationId => local[axis],
                BuiltIn::LocalInvocationIndex => index,
                BuiltIn::GlobalInvocationId => id[axis] * size[axis] + local[axis],
                _ => return None,
            })))
        };
        let mut inputs = self.feed(context, launches.len() * lanes, value)?;
        inputs.payloads = launches.iter().map(|launch| launch.payload.clone()).collect();
        let yields = self.run_stage(context, Invocations::Workgroups([launches.len() as u32, 1, 1]), &inputs)?;
        let mut primitives = Vec::new();
        for own in yields.iter().filter(|_| self.results.undefined.is_empty()) {
            if let (Some(variables), &[vertices, count]) = (&own.variables, &own.counts[..]) {
                primitives.extend(assembled(context, variables, vertices, count)?);
            }
        }
        Ok(primitives)
    }

    fn launches(&mut self, groups: [u32; 3]) -> Result<Vec<Launch>, Error> {
        let mut grids = vec![(groups, Vec::new())];
        if let Some(task) = self.stage(Stage::Task) {
            let yields = self.run_stage(task, Invocations::Workgroups(groups), &Feed::default())?;
            let payload = |variables: Option<Variables>| variables.into_iter().flatten().next().unwrap_or_default().1;
            grids = yields
                .into_iter()
                .map(|own| (own.counts.try_into().unwrap_or([0; 3]), payload(own.variables)))
                .collect();
        }
        let count = |grid: [u32; 3]| grid.into_iter().fold(1u64, |all, side| all.saturating_mul(side.into()));
        let is_too_long = |grid: &[u32; 3]| grid.iter().any(|side| u64::from(*side) > MOST_WORKGROUPS);
        let total = grids.iter().fold(0u64, |all, (grid, _)| all.saturating_add(count(*grid)));
        if total > MOST_WORKGROUPS || grids.iter().any(|(grid, _)| is_too_long(grid)) {
            return Err(Error::Limit(format!("the draw is past the limit of {MOST_WORKGROUPS} mesh workgroups")));
        }
        let each = |(grid, payload): ([u32; 3], Vec<Allowed>)| {
            (0..count(grid) as u32).map(move |number| Launch {
                id: coordinates(number, grid),
                grid,
                payload: payload.clone(),
            })
        };
        Ok(grids.into_iter().flat_map(each).collect())
    }
}

/// The primitives of one workgroup that are not culled.
fn assembled(context: &Context, variables: &Variables, vertices: u32, count: u32) -> Result<Vec<Primitive>, Error> {
    let most = |mode| context.shader.mode_number(mode).unwrap_or(0);
    // VUID-RuntimeSpirv-MeshEXT-07332 and 07333
    if vertices > most(ExecutionMode::OutputVertices) || count > most(ExecutionMode::OutputPrimitivesEXT) {
        return Err(Error::Invalid("the mesh stage sets more vertices or primitives than it declares".into()));
    }
    let (outputs, mut primitives) = (Outputs::of(context), Vec::new());
    for number in 0..count as usize {
        let own = outputs.at(variables, Rate::Primitive, number);
        let unknown = |what| Error::Invalid(format!("primitive {number} of the mesh stage has {what}"));
        let indices = (0..3).filter_map(|corner| own.get(&Slot::BuiltIn(BuiltIn::PrimitiveTriangleIndicesEXT, corner)));
        let vertex = |index: &Allowed| match index.exact().filter(|index| *index < vertices.into()) {
            Some(index) => Ok(outputs.at(variables, Rate::Vertex, index as usize)),
            None => Err(unknown("an index that is undefined or out of range")),
        };
        let vertices = indices.map(vertex).collect::<Result<_, _>>()?;
        match own.get(&Slot::BuiltIn(BuiltIn::CullPrimitiveEXT, 0)).map_or(Some(0), Allowed::exact) {
            Some(0) => primitives.push(Primitive { vertices, own }),
            Some(_) => {}
            None => return Err(unknown("an undefined CullPrimitiveEXT")),
        }
    }
    Ok(primitives)
}
