//! What a case says about its buffers, read against the module's own. It holds no values yet.

pub use crate::inputs::buffers::{BufferRecipe, Expect};
pub use crate::inputs::case_keys::CaseKeys;

use crate::expand::scope::Scope;
use crate::inputs::buffer_keys::{self, Resources};
use crate::inputs::draw::Draw;
use crate::inputs::stage::Reflected;
use crate::inputs::values::{Expression, Sets};
use crate::read::yaml::Node;
use cts_gen_input::{Error, Place, Result, limits};
use cts_gen_model::image::Sampler;
use cts_gen_model::layout::Layout;
use cts_gen_model::observation::default_address;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Extent, Version};
use cts_gen_reference::Invocations;
use cts_gen_reference::execution::{Bound, Buffer, Execution};
use cts_gen_spirv::{EntryPoint, Module};

/// Each row of a case with subgroup operations has a record too, and is evaluated twice.
const SUBGROUP_ROWS: usize = 4096;

fn needs_reference(buffers: &[BufferRecipe]) -> bool {
    buffers.iter().any(|buffer| matches!(buffer.expect, Expect::Reference))
}

#[derive(Clone)]
pub struct Recipe {
    pub buffers: Vec<BufferRecipe>,
    /// Those that are combined with no image.
    pub samplers: Vec<(Bound, Sampler)>,
    pub sets: Sets,
    /// `None` unless the case draws triangles.
    pub draw: Option<Draw>,
    /// `None` for a draw, and for a stage that has no workgroups.
    pub extent: Option<Extent>,
    pub local_size: [u32; 3],
    /// The number of rows, where the case fixes it.
    pub rows: Option<usize>,
    pub max_rows: Option<usize>,
    /// The case gives `dispatch` or `rows`.
    pub has_stated_extent: bool,
    pub place: Place,
}

impl Recipe {
    /// The stage under test comes first. Several stages are always drawn.
    /// `constants` names the operands that stand in the module, which `buffers` may give values too.
    pub fn read(case: CaseKeys, stages: &[Reflected], is_drawn: bool, constants: &[&str]) -> Result<Self> {
        let (CaseKeys { keys, scope, .. }, Reflected { compiled, shader, .. }) = (case, &stages[0]);
        let mut draw = is_drawn.then(|| Draw::read(case, stages)).transpose()?;
        let Resources { buffers, samplers, sets } = buffer_keys::read(case, stages, draw.as_mut(), constants)?;
        let count = |node, limit| case.count(node, limit);
        let has_workgroups = stages[0].stage().has_workgroups() && !is_drawn;
        let local_size =
            if has_workgroups { shader.local_size().map_err(|error| compiled.explain(error))? } else { [1; 3] };
        let limit = if has_workgroups { limits::ROWS } else { limits::GRAPHICS_ROWS };
        let mut rows = keys.get("rows").map(|node| count(node, limit)).transpose()?;
        let mut max_rows = keys.get("max_rows").map(|node| count(node, limits::ROWS)).transpose()?;
        if needs_reference(&buffers) && compiled.module.has_subgroup_operations() {
            max_rows = max_rows.or(Some(SUBGROUP_ROWS));
        }
        let mut extent = has_workgroups.then_some(Extent::Rows { per_group: local_size[0] });
        if let Some((draw, node)) = draw.as_ref().filter(|draw| rows != Some(draw.rows())).zip(keys.get("rows")) {
            return Err(node.place.error(format!("a draw has a row for each pixel or vertex, here {}", draw.rows())));
        }
        rows = rows.or(draw.as_ref().map(Draw::rows));
        let dispatch = keys.get("dispatch").filter(|node| !scope.text(node).is_ok_and(|text| text.trim().is_empty()));
        if let Some((groups, node)) = draw.as_mut().and_then(|draw| draw.groups.as_mut()).zip(dispatch) {
            *groups = read_groups(node, scope, &sets)?;
        } else if let Some(node) = dispatch {
            if !has_workgroups {
                return Err(node
                    .place
                    .error("only a compute, task or mesh shader is dispatched")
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
        let (has_stated_extent, place) = (rows.is_some(), keys.place.clone());
        Ok(Self { buffers, samplers, sets, draw, extent, local_size, rows, max_rows, has_stated_extent, place })
    }

    /// For another specialization of a stage with workgroups.
    pub fn set_local_size(&mut self, local_size: [u32; 3]) {
        self.local_size = local_size;
        if let Some(Extent::Rows { per_group }) = &mut self.extent {
            *per_group = local_size[0];
        }
    }

    /// Whether the evaluator gives results that depend on subgroups. SPIR-V has them from version 1.3.
    pub fn observes_subgroups(&self, module: &Module, entry: &EntryPoint) -> bool {
        let can_record = self.draw.is_none() && !matches!(entry.stage(), Some(Stage::Task | Stage::Mesh));
        can_record && self.needs_reference() && module.version >= Version(1, 3) && module.depends_on_subgroups()
    }

    /// Whether the evaluator gives the results of some buffer.
    pub fn needs_reference(&self) -> bool {
        needs_reference(&self.buffers)
    }

    fn invocations(&self, rows: usize) -> Invocations {
        match (self.extent, &self.draw) {
            (_, Some(draw)) => draw.groups.map_or(Invocations::Rows(draw.vertices), Invocations::Workgroups),
            (Some(extent), None) => Invocations::Workgroups(extent.groups(rows as u32)),
            (None, None) => Invocations::Rows(rows as u32),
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
                picture: own.picture.clone(),
            }
        };
        let combined = self.buffers.iter().filter_map(|buffer| Some((buffer.bound, buffer.sampler?)));
        Execution {
            samplers: combined.chain(self.samplers.iter().copied()).collect(),
            graphics: self.draw.as_ref().map(|draw| draw.graphics.clone()),
            ..Execution::new(self.invocations(rows), self.buffers.iter().zip(values).enumerate().map(buffer).collect())
        }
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
