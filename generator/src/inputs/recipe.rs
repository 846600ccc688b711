//! What a case says about its buffers, read against the module's own. It holds no values yet.

pub use crate::inputs::buffers::{BufferRecipe, Expect};

use crate::expand::scope::Scope;
use crate::inputs::buffers::{DEFAULT_SET, Part, assign, matching};
use crate::inputs::values::{Expression, Sets};
use crate::read::keys::Keys;
use crate::read::yaml::{Entry, Kind, Node};
use cts_gen_input::limits;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::Extent;
use cts_gen_model::layout::Layout;
use cts_gen_model::observation::default_address;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::Invocations;
use cts_gen_reference::execution::{Bound, Buffer, Execution};
use cts_gen_spirv::types::Type;
use cts_gen_spirv::{Compiled, Resource, Shader};

/// The most buffers of one array of descriptors, or of one block that addresses lead to.
const MAX_DESCRIPTORS: usize = 64;

/// One point of a family of cases: its keys, and what their text and their values may refer to.
#[derive(Clone, Copy)]
pub struct CaseKeys<'a> {
    pub keys: &'a Keys,
    pub scope: &'a Scope<'a>,
    pub sets: &'a Sets,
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

impl<'a> CaseKeys<'a> {
    fn count(&self, node: &Node, limit: usize) -> Result<usize> {
        match self.sets.number(&Expression::parse(node, Some(self.scope))?, Scalar::U64)? {
            number if (1..=limit as u64).contains(&number) => Ok(number as usize),
            number => Err(node.place.error(format!("{number} is not from 1 to the limit of {limit}"))),
        }
    }

    /// The entries of a mapping with their values, but for those that tera leaves out at this point.
    fn given(&self, entries: impl IntoIterator<Item = &'a Entry>) -> Result<Vec<(&'a Entry, Expression)>> {
        let parsed = entries.into_iter().map(|entry| Ok((entry, Expression::parse(&entry.value, Some(self.scope))?)));
        let mut given: Vec<_> = parsed.collect::<Result<_>>()?;
        given.retain(|(_, values)| !values.is_empty());
        Ok(given)
    }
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
        let CaseKeys { keys, scope, sets } = case;
        let fills = case.given(keys.entries("buffers")?.iter().filter(|entry| !constants.contains(&&*entry.key)))?;
        let mut buffers = bound_buffers(case, compiled, &bindings)?;
        let sets = &add_addressed(&mut buffers, BufferRecipe::unbound(compiled, shader), &fills, sets)?;
        for buffer in &mut buffers {
            buffer.fill = (!buffer.is_written).then(|| Expression::named(DEFAULT_SET, &keys.place));
            buffer.expect = if buffer.is_written { Expect::Reference } else { Expect::Nothing };
        }
        read_fills(&fills, &mut buffers)?;
        read_sizes(case, &mut buffers)?;
        if let Some(expect) = keys.get("expect") {
            read_expectations(expect, case, &mut buffers)?;
        }
        let count = |node, limit| case.count(node, limit);
        let is_compute = shader.entry.stage() == Some(Stage::Compute);
        let local_size =
            if is_compute { shader.local_size().map_err(|error| compiled.explain(error))? } else { [1; 3] };
        let limit = if is_compute { limits::ROWS } else { limits::GRAPHICS_ROWS };
        let mut rows = keys.get("rows").map(|node| count(node, limit)).transpose()?;
        let max_rows = keys.get("max_rows").map(|node| count(node, limits::ROWS)).transpose()?;
        let mut extent = is_compute.then_some(Extent::Rows { per_group: local_size[0] });
        if let Some(node) = keys.get("dispatch") {
            if !is_compute {
                return Err(node
                    .place
                    .error("only a compute shader is dispatched")
                    .help("give a graphics stage `rows`"));
            }
            let groups = read_groups(node, scope, sets)?;
            let invocations =
                groups.iter().chain(&local_size).fold(1usize, |all, side| all.saturating_mul(*side as usize));
            if invocations > limit {
                return Err(node.place.error(format!("{invocations} invocations are past the limit of {limit}")));
            }
            (extent, rows) = (Some(Extent::Fixed(groups)), rows.or(Some(invocations)));
        }
        Ok(Self { buffers, sets: sets.clone(), extent, local_size, rows, max_rows, place: keys.place.clone() })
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

/// One for each binding, or for each element of its array.
fn bound_buffers(
    case: CaseKeys,
    compiled: &Compiled,
    bindings: &[Vec<(Resource, Layout)>],
) -> Result<Vec<BufferRecipe>> {
    let singles: Vec<_> = bindings.iter().map(|variables| BufferRecipe::bound(compiled, variables)).collect();
    let given = case.given(case.keys.entries("descriptors")?)?;
    let (counts, mut buffers) = (assign(&singles, &given)?, Vec::new());
    for (index, (single, variables)) in singles.iter().zip(bindings).enumerate() {
        let declared: Vec<_> = variables.iter().map(|(resource, _)| resource.descriptors()).collect();
        let least = declared.iter().flatten().copied().max().unwrap_or(1);
        let count = match (counts.iter().find(|(own, ..)| *own == index), declared.contains(&None)) {
            (Some((_, _, entry, _)), true) => case.count(&entry.value, MAX_DESCRIPTORS)?.max(least),
            (Some((_, _, entry, _)), false) => {
                return Err(entry.place.error(format!("`{}` is no runtime array of descriptors", single.name)));
            }
            (None, true) => {
                let error =
                    Error::new(format!("`{}` is a runtime array of descriptors, and needs a number", single.name));
                return Err(error.help(format!("write `descriptors: {{{}: 4}}`", single.name)));
            }
            (None, false) => least,
        };
        match variables.iter().any(|(resource, _)| matches!(resource.of, Some(Type::Array(_)))) {
            true => buffers.extend((0..count).map(|number| single.element(number))),
            false => buffers.push(single.clone()),
        }
    }
    Ok(buffers)
}

/// Marks the buffers whose addresses the values take, and adds those among them that are `unbound`.
/// Gives the sets, with the addresses.
fn add_addressed(
    buffers: &mut Vec<BufferRecipe>,
    unbound: Vec<BufferRecipe>,
    fills: &[(&Entry, Expression)],
    sets: &Sets,
) -> Result<Sets> {
    let mut addresses = Vec::new();
    for (name, place) in fills.iter().flat_map(|(_, fill)| sets.addressed_names(fill)) {
        let numbered = name.rsplit_once('.').and_then(|(block, number)| Some((block, number.parse::<usize>().ok()?)));
        let (block, number) = numbered.filter(|(_, number)| *number < MAX_DESCRIPTORS).unwrap_or((&name, 0));
        let known: Vec<BufferRecipe> = buffers.iter().filter(|one| one.bound != Bound::Nowhere).cloned().collect();
        let index = match (matching(&known, &name).as_deref(), matching(&unbound, block).as_deref()) {
            (Ok([(index, _)]), _) if known[*index].bound != Bound::PushConstants => *index,
            (_, Ok([(index, _)])) => {
                let new = if number == 0 { unbound[*index].clone() } else { unbound[*index].further(number) };
                buffers.iter().position(|old| old.name == new.name && old.bound == new.bound).unwrap_or_else(|| {
                    buffers.push(new);
                    buffers.len() - 1
                })
            }
            _ => {
                let error = place.error(format!("`{name}` is no one buffer, and no block that an address may lead to"));
                return Err(error.suggest(&name, known.iter().chain(&unbound).map(|buffer| &buffer.name)));
            }
        };
        buffers[index].is_addressed = true;
        addresses.push((name.clone(), default_address(index)));
    }
    Ok(sets.with_addresses(addresses))
}

fn read_fills(fills: &[(&Entry, Expression)], buffers: &mut [BufferRecipe]) -> Result<()> {
    let mut filled = Vec::new();
    for (index, part, entry, fill) in assign(buffers, fills)? {
        let buffer = &mut buffers[index];
        if let Part::Fixed(fields) = part {
            buffer.head.push((fields, fill.clone()));
            continue;
        }
        if filled.contains(&index) {
            return Err(entry.place.error(format!("the array of `{}` is given twice", buffer.name)));
        }
        filled.push(index);
        (buffer.fill, buffer.fills_array) = (Some(fill.clone()), part == Part::Array);
    }
    Ok(())
}

fn read_sizes(case: CaseKeys, buffers: &mut [BufferRecipe]) -> Result<()> {
    for (index, _, entry, _) in assign(buffers, &case.given(case.keys.entries("lengths")?)?)? {
        buffers[index].length = Some(case.count(&entry.value, limits::CASE_VALUES)?);
    }
    for (index, _, entry, _) in assign(buffers, &case.given(case.keys.entries("ranges")?)?)? {
        let (buffer, range) = (&mut buffers[index], case.count(&entry.value, limits::BUFFER_BYTES)?);
        if !matches!(buffer.bound, Bound::Descriptor { .. }) {
            return Err(entry.place.error(format!("`{}` has no descriptor, and so no range", buffer.name)));
        }
        // robustness2 may round any other up.
        if !range.is_multiple_of(4) {
            return Err(entry.value.place.error(format!("a range is a multiple of 4 bytes, not {range}")));
        }
        buffer.range = Some(range);
    }
    Ok(())
}

/// A mapping says which buffers are checked, and against what.
fn read_expectations(node: &Node, case: CaseKeys, buffers: &mut [BufferRecipe]) -> Result<()> {
    let Kind::Map(entries) = &node.kind else {
        if Expression::parse(node, Some(case.scope))?.is_word("reference") {
            return Ok(());
        }
        return Err(node.place.error("`expect` is `reference`, or a mapping from buffers to their values"));
    };
    if entries.is_empty() {
        return Ok(());
    }
    buffers.iter_mut().for_each(|buffer| buffer.expect = Expect::Nothing);
    let given = case.given(entries.iter())?;
    for (index, part, entry, values) in assign(buffers, &given)? {
        let buffer = &mut buffers[index];
        if !matches!(buffer.expect, Expect::Nothing) {
            let error = entry.place.error(format!("`{}` is expected twice", buffer.name));
            return Err(error.help("list the values of all its members under the buffer's own name"));
        }
        buffer.expect = if values.is_word("reference") { Expect::Reference } else { Expect::Literal(values.clone()) };
        buffer.expected_part = part;
    }
    for entry in entries.iter() {
        for (index, _) in matching(buffers, &entry.key).map_err(|error| error.at(&entry.place))? {
            let buffer = &mut buffers[index];
            if !buffer.is_written {
                return Err(entry
                    .place
                    .error(format!("the shader never writes `{}`, so it shows nothing", buffer.name)));
            }
            if matches!(buffer.expect, Expect::Nothing) {
                buffer.expect = Expect::Literal(Expression::parse(&entry.value, Some(case.scope))?);
            }
        }
    }
    Ok(())
}

fn read_groups(node: &Node, scope: &Scope, sets: &Sets) -> Result<[u32; 3]> {
    let counts = sets.inputs(&Expression::parse(node, Some(scope))?, &Layout::packed(Scalar::U32, 0), "")?;
    if !(1..=3).contains(&counts.len()) || counts.contains(&0) {
        return Err(Error::new("`dispatch` is one to three counts of workgroups, each at least 1").at(&node.place));
    }
    Ok(std::array::from_fn(|axis| counts.get(axis).map_or(1, |count| *count as u32)))
}
