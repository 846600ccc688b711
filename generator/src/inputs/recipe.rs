//! What a case says about its buffers, read against the module's own. It holds no values yet.

use crate::expand::scope::Scope;
use crate::inputs::values::{Expression, Sets};
use crate::read::keys::Keys;
use crate::read::yaml::{Entry, Kind, Node};
use cts_gen_input::limits;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::Extent;
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::Invocations;
use cts_gen_spirv::{Compiled, Resource, Shader};

/// The set that an input gets if the case gives it none.
const DEFAULT_SET: &str = "values";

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

pub struct BufferRecipe {
    pub name: String,
    pub resource: Resource,
    pub layout: Layout,
    /// `None` for an output, which is filled with the pattern.
    pub fill: Option<Expression>,
    /// The length of the runtime array, where it does not follow the rows.
    pub length: Option<usize>,
    pub expect: Expect,
}

pub enum Expect {
    Nothing,
    Reference,
    Literal(Expression),
}

impl BufferRecipe {
    /// The buffer `a` of the id `%a_buffer` is `a` or `a_buffer`, with or without the `%`.
    pub fn is_named(&self, key: &str) -> bool {
        let name = key.trim_start_matches('%');
        self.name == name || name.strip_suffix("_buffer") == Some(&self.name)
    }

    pub fn is_row_input(&self) -> bool {
        self.fill.is_some() && self.layout.has_array() && self.length.is_none()
    }
}

impl Recipe {
    /// `constants` names the operands that stand in the module, which `buffers` may give values too.
    pub fn read(
        case: CaseKeys,
        compiled: &Compiled,
        shader: &Shader,
        blocks: Vec<(Resource, Layout)>,
        constants: &[&str],
    ) -> Result<Self> {
        let CaseKeys { keys, scope, sets } = case;
        let mut buffers = Vec::new();
        for (resource, layout) in blocks {
            let name = buffer_name(compiled, &resource).to_owned();
            let fill = (!resource.written).then(|| Expression::named(DEFAULT_SET, &keys.place));
            let expect = if resource.written { Expect::Reference } else { Expect::Nothing };
            buffers.push(BufferRecipe { name, resource, layout, fill, length: None, expect });
        }
        let count = |node: &Node, limit: usize| -> Result<usize> {
            match sets.number(&Expression::parse(node, Some(scope))?, Scalar::Int { width: 64, signed: false })? {
                number if (1..=limit as u64).contains(&number) => Ok(number as usize),
                number => Err(node.place.error(format!("{number} is not from 1 to the limit of {limit}"))),
            }
        };
        for key in ["buffers", "lengths"] {
            refuse_twins(&buffers, keys.entries(key)?, scope)?;
        }
        for entry in keys.entries("buffers")?.iter().filter(|entry| !constants.contains(&&*entry.key)) {
            let fill = Expression::parse(&entry.value, Some(scope))?;
            if !fill.is_empty() {
                named(&mut buffers, entry)?.fill = Some(fill);
            }
        }
        for entry in keys.entries("lengths")? {
            named(&mut buffers, entry)?.length = Some(count(&entry.value, limits::CASE_VALUES)?);
        }
        if let Some(expect) = keys.get("expect") {
            read_expectations(expect, scope, &mut buffers)?;
        }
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

    pub fn invocations(&self, rows: usize) -> Invocations {
        match self.extent {
            Some(extent) => Invocations::Workgroups(extent.groups(rows as u32)),
            None => Invocations::Rows(rows as u32),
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

pub fn buffer_name<'c>(compiled: &'c Compiled, resource: &Resource) -> &'c str {
    let id = compiled.names.name(resource.id);
    id.strip_suffix("_buffer").unwrap_or(id)
}

fn named<'b>(buffers: &'b mut [BufferRecipe], entry: &Entry) -> Result<&'b mut BufferRecipe> {
    let name = entry.key.trim_start_matches('%');
    match buffers.iter().position(|buffer| buffer.is_named(name)) {
        Some(index) => Ok(&mut buffers[index]),
        None => {
            let error = entry.place.error(format!("the entry point uses no buffer `{name}`"));
            Err(error.suggest(name, buffers.iter().map(|buffer| &buffer.name)))
        }
    }
}

/// Of two keys for one buffer, only one could have an effect. tera may leave either out.
fn refuse_twins(buffers: &[BufferRecipe], entries: &[Entry], scope: &Scope) -> Result<()> {
    for buffer in buffers {
        let own: Vec<&Entry> = entries.iter().filter(|entry| buffer.is_named(&entry.key)).collect();
        if own.len() < 2 {
            continue;
        }
        let is_given = |entry: &&Entry| !Expression::parse(&entry.value, Some(scope)).is_ok_and(|it| it.is_empty());
        if let [first, second, ..] = own.into_iter().filter(is_given).collect::<Vec<_>>()[..] {
            let keys = format!("`{}` and `{}`", first.key, second.key);
            return Err(second.place.error(format!("{keys} both name the buffer `{}`", buffer.name)));
        }
    }
    Ok(())
}

/// A mapping says which buffers are checked, and against what.
fn read_expectations(node: &Node, scope: &Scope, buffers: &mut [BufferRecipe]) -> Result<()> {
    let Kind::Map(entries) = &node.kind else {
        if Expression::parse(node, Some(scope))?.is_word("reference") {
            return Ok(());
        }
        return Err(node.place.error("`expect` is `reference`, or a mapping from buffers to their values"));
    };
    if entries.is_empty() {
        return Ok(());
    }
    refuse_twins(buffers, entries, scope)?;
    buffers.iter_mut().for_each(|buffer| buffer.expect = Expect::Nothing);
    for entry in entries.iter() {
        let (buffer, values) = (named(buffers, entry)?, Expression::parse(&entry.value, Some(scope))?);
        if !buffer.resource.written {
            return Err(entry.place.error(format!("the shader never writes `{}`, so it shows nothing", buffer.name)));
        }
        if values.is_empty() && !matches!(buffer.expect, Expect::Nothing) {
            continue;
        }
        buffer.expect = if values.is_word("reference") { Expect::Reference } else { Expect::Literal(values) };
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
