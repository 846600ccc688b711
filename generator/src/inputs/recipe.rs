//! What a case says about its buffers, read against the module's own. It holds no values yet.

pub use crate::inputs::buffers::{BufferRecipe, Expect};
pub use crate::inputs::case_keys::CaseKeys;

use crate::expand::scope::Scope;
use crate::inputs::buffer_keys;
use crate::inputs::values::{Expression, Sets};
use crate::read::yaml::Node;
use cts_gen_input::{Error, Place, Result, limits};
use cts_gen_model::Extent;
use cts_gen_model::layout::Layout;
use cts_gen_model::observation::default_address;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::Invocations;
use cts_gen_reference::execution::{Buffer, Execution};
use cts_gen_spirv::{Compiled, Resource, Shader};

/// Each row of a case with subgroup operations has a record too, and is evaluated twice.
const SUBGROUP_ROWS: usize = 4096;

fn needs_reference(buffers: &[BufferRecipe]) -> bool {
    buffers.iter().any(|buffer| matches!(buffer.expect, Expect::Reference))
}

pub struct Recipe {
    pub buffers: Vec<BufferRecipe>,
    pub sets: Sets,
    /// `None` for a graphics stage.
    pub extent: Option<Extent>,
    pub local_size: [u32; 3],
    /// The number of rows, where the case fixes it.
    pub rows: Option<usize>,
    pub max_rows: Option<usize>,
    pub place: Place,
}

impl Recipe {
    /// `bindings` has the variables on each binding.
    /// `constants` names the operands that stand in the module, which `buffers` may give values too.
    pub fn read(
        case: CaseKeys,
        compiled: &Compiled,
        shader: &Shader,
        bindings: Vec<Vec<(Resource, Layout)>>,
        constants: &[&str],
    ) -> Result<Self> {
        let CaseKeys { keys, scope, .. } = case;
        let (buffers, sets) = buffer_keys::read(case, compiled, shader, &bindings, constants)?;
        let count = |node, limit| case.count(node, limit);
        let is_compute = shader.entry.stage() == Some(Stage::Compute);
        let local_size =
            if is_compute { shader.local_size().map_err(|error| compiled.explain(error))? } else { [1; 3] };
        let limit = if is_compute { limits::ROWS } else { limits::GRAPHICS_ROWS };
        let mut rows = keys.get("rows").map(|node| count(node, limit)).transpose()?;
        let mut max_rows = keys.get("max_rows").map(|node| count(node, limits::ROWS)).transpose()?;
        if needs_reference(&buffers) && compiled.module.has_subgroup_operations() {
            max_rows = max_rows.or(Some(SUBGROUP_ROWS));
        }
        let mut extent = is_compute.then_some(Extent::Rows { per_group: local_size[0] });
        if let Some(node) = keys.get("dispatch") {
            if !is_compute {
                return Err(node
                    .place
                    .error("only a compute shader is dispatched")
                    .help("give a graphics stage `rows`"));
            }
            let groups = read_groups(node, scope, &sets)?;
            let invocations =
                groups.iter().chain(&local_size).fold(1usize, |all, side| all.saturating_mul(*side as usize));
            if invocations > limit {
                return Err(node.place.error(format!("{invocations} invocations are past the limit of {limit}")));
            }
            (extent, rows) = (Some(Extent::Fixed(groups)), rows.or(Some(invocations)));
        }
        Ok(Self { buffers, sets, extent, local_size, rows, max_rows, place: keys.place.clone() })
    }

    /// Whether the evaluator gives the results of some buffer.
    pub fn needs_reference(&self) -> bool {
        needs_reference(&self.buffers)
    }

    fn invocations(&self, rows: usize) -> Invocations {
        match self.extent {
            Some(extent) => Invocations::Workgroups(extent.groups(rows as u32)),
            None => Invocations::Rows(rows as u32),
        }
    }

    /// `values` holds the first values of each buffer.
    pub fn execution(&self, rows: usize, values: Vec<Vec<u64>>) -> Execution {
        let buffer = |(index, (own, values)): (usize, (&BufferRecipe, Vec<u64>))| {
            let size = own.size(own.layout.length_for(values.len()));
            Buffer {
                name: format!("`{}`", own.name),
                layout: own.layout.clone(),
                values,
                size,
                range: own.range.unwrap_or(size),
                bound: own.bound,
                address: own.is_addressed.then(|| default_address(index)),
                is_written: own.is_written,
            }
        };
        Execution::new(self.invocations(rows), self.buffers.iter().zip(values).enumerate().map(buffer).collect())
    }

    /// Rows are padded to whole workgroups, so that no invocation reads past its buffers.
    pub fn padded(&self, rows: usize) -> usize {
        match self.extent {
            Some(Extent::Rows { per_group }) => rows.next_multiple_of(per_group as usize),
            _ => rows,
        }
    }

    /// The row of an invocation, as the evaluator numbers them.
    pub fn row_of(&self, invocation: u32) -> usize {
        let [x, y, z] = self.local_size;
        (match self.extent {
            Some(Extent::Rows { .. }) => invocation / (x * y * z) * x + invocation % x,
            _ => invocation,
        }) as usize
    }
}

fn read_groups(node: &Node, scope: &Scope, sets: &Sets) -> Result<[u32; 3]> {
    let counts = sets.inputs(&Expression::parse(node, Some(scope))?, &Layout::packed(Scalar::U32, 0), "")?;
    if !(1..=3).contains(&counts.len()) || counts.contains(&0) {
        return Err(Error::new("`dispatch` is one to three counts of workgroups, each at least 1").at(&node.place));
    }
    Ok(std::array::from_fn(|axis| counts.get(axis).map_or(1, |count| *count as u32)))
}
