//! Reads the keys that say which buffers a case has, what they hold, and what is expected of them.

use crate::inputs::buffers::{BufferRecipe, DEFAULT_SET, Expect, Part, Preset, assign, matching};
use crate::inputs::case_keys::CaseKeys;
use crate::inputs::draw::Draw;
use crate::inputs::stage::Reflected;
use crate::inputs::values::{Expression, Sets};
use crate::inputs::{files, images, samplers};
use crate::read::yaml::{Entry, Kind, Node};
use cts_gen_input::{Error, Result, limits};
use cts_gen_model::image::Sampler;
use cts_gen_model::observation::default_address;
use cts_gen_reference::execution::Bound;
use cts_gen_spirv::types::Type;
use cts_gen_spirv::{Resource, ResourceKind};

/// The most buffers of one array of descriptors, or of one block that addresses lead to.
const MAX_DESCRIPTORS: usize = 64;
/// How many a search gives a runtime array of descriptors, and a block that addresses lead to.
const SEARCHED_DESCRIPTORS: usize = 4;
const SEARCHED_TARGETS: usize = 3;

pub struct Resources {
    pub buffers: Vec<BufferRecipe>,
    /// Those that are combined with no image.
    pub samplers: Vec<(Bound, Sampler)>,
    /// The case's, with the addresses that they may take.
    pub sets: Sets,
}

/// The stage under test comes first. A draw learns which buffers are its attributes and its attachments.
pub fn read(
    case: CaseKeys,
    stages: &[Reflected],
    mut draw: Option<&mut Draw>,
    constants: &[&str],
) -> Result<Resources> {
    let CaseKeys { keys, sets, .. } = case;
    let fills = case.given(keys.entries("buffers")?.iter().filter(|entry| !constants.contains(&&*entry.key)))?;
    let mut buffers = bound_buffers(case, stages)?;
    samplers::read(case, &mut buffers)?;
    let alone = buffers.extract_if(.., |buffer| buffer.kind == ResourceKind::Sampler);
    let samplers = alone.filter_map(|one| Some((one.bound, one.sampler?))).collect();
    let unbound = BufferRecipe::unbound(stages[0].compiled, &stages[0].shader);
    let sets = add_addressed(&mut buffers, unbound.clone(), &fills, sets)?;
    if case.is_searched() {
        add_targets(&mut buffers, unbound);
    }
    match (&mut draw, keys.entries("attributes")?.first()) {
        (Some(draw), _) => draw.add_buffers(case, stages, &mut buffers)?,
        (None, Some(entry)) => {
            return Err(entry.place.error("only a draw has attributes").help("add `draw: triangles`"));
        }
        (None, None) => {}
    }
    images::read(case, &mut buffers)?;
    for buffer in &mut buffers {
        buffer.fill =
            (!buffer.is_written && buffer.preset.is_none()).then(|| Expression::named(DEFAULT_SET, &keys.place));
        buffer.expect = if buffer.is_written { Expect::Reference } else { Expect::Nothing };
    }
    read_fills(&fills, &mut buffers, draw.map(|draw| &*draw))?;
    read_sizes(case, &mut buffers)?;
    files::read(case, &mut buffers)?;
    if let Some(expect) = keys.get("expect") {
        read_expectations(expect, case, &mut buffers)?;
    }
    Ok(Resources { buffers, samplers, sets })
}

/// One for each binding, or for each element of its array.
fn bound_buffers(case: CaseKeys, stages: &[Reflected]) -> Result<Vec<BufferRecipe>> {
    let (mut singles, mut bindings) = (Vec::<BufferRecipe>::new(), Vec::<Vec<&Resource>>::new());
    for (stage, variables) in stages.iter().flat_map(|stage| stage.bindings.iter().map(move |one| (stage, one))) {
        let (single, resources) =
            (BufferRecipe::bound(stage, variables), variables.iter().map(|(resource, _)| resource));
        match singles.iter().position(|other| other.bound == single.bound) {
            Some(known) => {
                singles[known].share_with(single)?;
                bindings[known].extend(resources);
            }
            None => {
                singles.push(single);
                bindings.push(resources.collect());
            }
        }
    }
    let given = case.given(case.keys.entries("descriptors")?)?;
    let (counts, mut buffers) = (assign(&singles, &given)?, Vec::new());
    for (index, (single, variables)) in singles.iter().zip(bindings).enumerate() {
        let declared: Vec<_> = variables.iter().map(|resource| resource.descriptors()).collect();
        let least = declared.iter().flatten().copied().max().unwrap_or(1);
        let count = match (counts.iter().find(|(own, ..)| *own == index), declared.contains(&None)) {
            (Some((_, _, entry, _)), true) => case.count(&entry.value, MAX_DESCRIPTORS)?.max(least),
            (Some((_, _, entry, _)), false) => {
                return Err(entry.place.error(format!("`{}` is no runtime array of descriptors", single.name)));
            }
            (None, true) if case.is_searched() => least.max(SEARCHED_DESCRIPTORS),
            (None, true) => {
                let error =
                    Error::new(format!("`{}` is a runtime array of descriptors, and needs a number", single.name));
                return Err(error.help(format!("write `descriptors: {{{}: 4}}`", single.name)));
            }
            (None, false) => least,
        };
        match variables.iter().any(|resource| matches!(resource.of, Some(Type::Array(_)))) {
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
            (Ok([(index, _)]), _) if known[*index].bound != Bound::PushConstants && known[*index].kind.is_block() => {
                *index
            }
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

/// The buffers that a search may point addresses at.
fn add_targets(buffers: &mut Vec<BufferRecipe>, unbound: Vec<BufferRecipe>) {
    for first in unbound {
        let further: Vec<BufferRecipe> = (1..SEARCHED_TARGETS).map(|number| first.further(number)).collect();
        for target in [first].into_iter().chain(further) {
            if buffers.iter().all(|known| (&known.name, known.bound) != (&target.name, target.bound)) {
                buffers.push(BufferRecipe { is_addressed: true, ..target });
            }
        }
    }
}

fn read_fills(fills: &[(&Entry, Expression)], buffers: &mut [BufferRecipe], draw: Option<&Draw>) -> Result<()> {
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
        buffer.has_stated_values = true;
        (buffer.fill, buffer.fills_array, buffer.preset) = (Some(fill.clone()), part == Part::Array, None);
        if let Some(draw) = draw.filter(|_| fill.is_word("triangles")) {
            (buffer.fill, buffer.preset) = (None, Some(Preset::Triangles));
            buffer.length = buffer.length.or(Some(draw.vertices as usize));
        }
    }
    Ok(())
}

fn read_sizes(case: CaseKeys, buffers: &mut [BufferRecipe]) -> Result<()> {
    for (index, _, entry, _) in assign(buffers, &case.given(case.keys.entries("lengths")?)?)? {
        if buffers[index].usage.is_some() {
            return Err(entry.place.error(format!("`{}` takes its size from `images` or `draw`", buffers[index].name)));
        }
        buffers[index].length = Some(case.count(&entry.value, limits::CASE_VALUES)?);
        buffers[index].has_stated_size = true;
    }
    for (index, _, entry, _) in assign(buffers, &case.given(case.keys.entries("ranges")?)?)? {
        let (buffer, range) = (&mut buffers[index], case.count(&entry.value, limits::BUFFER_BYTES)?);
        if buffer.usage.is_some() {
            return Err(entry.place.error(format!("`{}` is no block, and so has no range", buffer.name)));
        }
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
