//! The buffers that a module has, and the names by which a case may call them. Images, attributes and attachments are
//! buffers of texels, and a sampler is named as one is.

use crate::inputs::images::Usage;
use crate::inputs::samplers;
use crate::inputs::stage::Reflected;
use crate::inputs::values::Expression;
use crate::read::yaml::Entry;
use cts_gen_input::{Error, Result};
use cts_gen_model::image::Sampler;
use cts_gen_model::layout::Layout;
use cts_gen_reference::execution::{Bound, Picture};
use cts_gen_spirv::types::Type;
use cts_gen_spirv::{Compiled, Resource, ResourceKind, Shader};
use spirv::Word;
use std::ops::Range;
use std::sync::Arc;

/// The set that an input gets if the case gives it none.
pub const DEFAULT_SET: &str = "values";

#[derive(Clone)]
pub struct BufferRecipe {
    pub name: String,
    /// What else a key may call it: its array, its block, its binding, and the other variables on that.
    pub aliases: Vec<String>,
    pub members: Vec<(String, Part)>,
    /// Its place among several of one array or block. It takes a set from that value on, so that they differ.
    pub number: usize,
    pub kind: ResourceKind,
    pub bound: Bound,
    pub is_written: bool,
    /// Some value holds its device address.
    pub is_addressed: bool,
    /// The id of its type, in the module that it has its layout from. An image has none.
    pub block: Word,
    pub layout: Layout,
    /// The values of a file or of a search, which stand in for `fill`. If that is for the array alone, they come before it.
    pub contents: Option<Arc<[u64]>>,
    /// The case itself gives these, so no search does.
    pub has_stated_values: bool,
    pub has_stated_size: bool,
    /// `None` for an output, which is filled with the pattern.
    pub fill: Option<Expression>,
    /// `fill` is for the runtime array alone.
    pub fills_array: bool,
    /// Values for single members, which go over `fill`.
    pub head: Vec<(Range<usize>, Expression)>,
    /// The length of the runtime array, where it does not follow the rows.
    pub length: Option<usize>,
    /// The bytes that its descriptor shows, if not all.
    pub range: Option<usize>,
    pub expect: Expect,
    /// The part that a literal expectation is for.
    pub expected_part: Part,
    /// What it holds in place of the pattern, if it has no `fill`.
    pub preset: Option<Preset>,
    /// `None` for a block.
    pub usage: Option<Usage>,
    pub picture: Option<Picture>,
    pub sampler: Option<Sampler>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preset {
    Distinct,
    /// The positions of a draw's corners.
    Triangles,
}

#[derive(Clone)]
pub enum Expect {
    Nothing,
    Reference,
    Literal(Expression),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Part {
    Whole,
    /// These of the layout's fixed fields.
    Fixed(Range<usize>),
    Array,
}

impl BufferRecipe {
    fn new(names: Vec<String>, members: Vec<(String, Part)>, layout: Layout, is_written: bool) -> Self {
        Self {
            name: names[0].clone(),
            aliases: names[1..].to_vec(),
            members,
            number: 0,
            kind: ResourceKind::StorageBuffer,
            bound: Bound::Nowhere,
            is_written,
            is_addressed: false,
            block: 0,
            layout,
            contents: None,
            has_stated_values: false,
            has_stated_size: false,
            fill: None,
            fills_array: false,
            head: Vec::new(),
            length: None,
            range: None,
            expect: Expect::Nothing,
            expected_part: Part::Whole,
            preset: None,
            usage: None,
            picture: None,
            sampler: None,
        }
    }

    /// An attribute or an attachment, with no layout yet.
    pub fn beside_descriptors(names: Vec<String>, usage: Usage) -> Self {
        Self { usage: Some(usage), ..Self::new(names, Vec::new(), Layout::default(), false) }
    }

    /// The buffer for all `variables`, which share a binding. It has the name and the layout of the first.
    pub fn bound(stage: &Reflected, variables: &[(Resource, Layout)]) -> Self {
        let ((first, layout), compiled) = (&variables[0], stage.compiled);
        let block = |resource: &Resource| compiled.module.block_of(resource.id).unwrap_or(0);
        let names = variables.iter().flat_map(|(resource, _)| names(compiled, Some(resource.id), block(resource)));
        let mut names: Vec<String> = names.collect();
        let of = match &first.of {
            Some(Type::Array(descriptors)) => Some(&descriptors.element),
            single => single.as_ref(),
        };
        let bound = match first.kind {
            ResourceKind::PushConstants => Bound::PushConstants,
            _ => Bound::Descriptor { set: first.set, binding: first.binding },
        };
        names.push(match bound {
            Bound::Descriptor { set, binding } => format!("{set}:{binding}"),
            _ => "push_constants".into(),
        });
        let is_written = variables.iter().any(|(resource, _)| resource.written);
        let members = members(compiled, block(first), of);
        let mut buffer = Self {
            kind: first.kind,
            bound,
            block: block(first),
            ..Self::new(names, members, layout.clone(), is_written)
        };
        if !first.kind.is_block() {
            let usage = Usage::of(&stage.shader, first);
            buffer.sampler = first.kind.has_sampler().then(|| samplers::default(&usage));
            if let Some(picture) = usage.default_picture().filter(|_| first.kind != ResourceKind::Sampler) {
                buffer.set_picture(picture);
            }
            buffer.usage = Some(usage);
        }
        buffer
    }

    /// Takes in what another stage has on the same binding.
    pub fn share_with(&mut self, other: Self) -> Result<()> {
        if (self.kind, &self.picture) != (other.kind, &other.picture) {
            return Err(Error::new(format!(
                "`{}` and `{}` share a binding, but differ in kind",
                self.name, other.name
            )));
        }
        self.aliases.extend([other.name].into_iter().chain(other.aliases));
        self.is_written |= other.is_written;
        // Each stage may declare only the first members of a block.
        if other.layout.size(1) > self.layout.size(1) {
            (self.layout, self.members) = (other.layout, other.members);
        }
        if let Some((own, more)) = self.usage.as_mut().zip(other.usage) {
            own.features.extend(more.features);
        }
        Ok(())
    }

    /// One for each block that only a device address can lead to.
    pub fn unbound(compiled: &Compiled, shader: &Shader) -> Vec<Self> {
        let buffer = |(block, is_written): (Word, bool)| {
            let of = shader.declared(block).filter(|of| !of.has_opaque())?;
            let names = names(compiled, None, block);
            Some(Self { block, ..Self::new(names, members(compiled, block, Some(of)), of.layout()?, is_written) })
        };
        shader.addressed_types().into_iter().filter_map(buffer).collect()
    }

    /// Element `number` of an array of such buffers.
    pub fn element(&self, number: usize) -> Self {
        let shared = [&self.name].into_iter().chain(&self.aliases);
        let aliases = shared.flat_map(|name| [name.clone(), format!("{name}.{number}")]).collect();
        Self { name: format!("{}.{number}", self.name), aliases, number, ..self.clone() }
    }

    /// A second or later buffer of a block that addresses lead to.
    pub fn further(&self, number: usize) -> Self {
        let aliases = self.aliases.iter().map(|name| format!("{name}.{number}")).collect();
        Self { name: format!("{}.{number}", self.name), aliases, number, ..self.clone() }
    }

    /// The buffer `a` of the id `%a_buffer` is `a` or `a_buffer`, with or without the `%`.
    fn has_own_name(&self, key: &str) -> bool {
        self.name == key || key.strip_suffix("_buffer") == Some(&self.name)
    }

    /// The part of it that a key names.
    fn part(&self, key: &str) -> Option<Part> {
        let is_whole = |key: &str| self.has_own_name(key) || self.aliases.iter().any(|alias| alias == key);
        let member = key.rsplit_once('.').filter(|(whole, _)| is_whole(whole)).map_or(key, |(_, member)| member);
        let found = self.members.iter().find(|(name, _)| name == member).map(|(_, part)| part.clone());
        is_whole(key).then_some(Part::Whole).or(found)
    }

    pub fn is_named(&self, key: &str) -> bool {
        self.part(key.trim_start_matches('%')).is_some()
    }

    pub fn is_row_input(&self) -> bool {
        (self.fill.is_some() || self.contents.is_some()) && self.layout.has_array() && self.length.is_none()
    }

    /// Whether it begins with something other than the pattern.
    pub fn has_values(&self) -> bool {
        self.fill.is_some() || self.contents.is_some() || self.preset.is_some() || !self.head.is_empty()
    }

    /// In bytes. Push constants and the ranges of blocks come in whole words.
    pub fn size(&self, length: usize) -> usize {
        let bytes = self.layout.size(length);
        if self.usage.is_some() { bytes } else { bytes.next_multiple_of(4).max(4) }
    }

    /// Where the values of a part lie.
    pub fn layout_of(&self, part: &Part) -> Layout {
        let mut layout = Layout::default();
        match part {
            Part::Whole => layout = self.layout.clone(),
            Part::Fixed(fields) => layout.fixed = self.layout.fixed[fields.clone()].to_vec(),
            Part::Array => layout = Layout::array(self.layout.element.clone(), self.layout.stride),
        }
        layout
    }
}

/// The best comes first. A template's buffers go by their ids, and a shader's by what its source called them.
fn names(compiled: &Compiled, variable: Option<Word>, block: Word) -> Vec<String> {
    let module = &compiled.module;
    let id = compiled.names.name(variable.unwrap_or(block));
    let is_block = module.is_block(block);
    let suffix = variable.map_or("_block", |_| if is_block { "_buffer" } else { "_descriptor" });
    let id = id.strip_suffix(suffix).unwrap_or(id);
    let is_single = module.global(block).is_some_and(|declaration| declaration.operands.len() == 1);
    let instance = variable.and_then(|variable| module.debug_name(variable, None));
    let given = [instance, module.debug_name(block, Some(0)).filter(|_| is_single), module.debug_name(block, None)];
    let mut names: Vec<String> = given.into_iter().flatten().map(str::to_owned).collect();
    // A disassembler calls a variable with no name `_`, `__0` or `12`.
    if !compiled.is_foreign {
        names.insert(0, id.to_owned());
    } else if id.contains(char::is_alphabetic) || variable.is_none() {
        names.push(id.to_owned());
    }
    names
}

fn members(compiled: &Compiled, block: Word, of: Option<&Type>) -> Vec<(String, Part)> {
    let Some(whole @ Type::Struct(structure)) = of else { return Vec::new() };
    let member = |number: usize| {
        let (member, before) = whole.part(number)?;
        let part = match member.elements() {
            _ if structure.members.len() == 1 => Part::Whole,
            Some((_, None)) => Part::Array,
            _ => Part::Fixed(before..before + member.leaves()),
        };
        Some((compiled.module.debug_name(block, Some(number))?.to_owned(), part))
    };
    (0..structure.members.len()).filter_map(member).collect()
}

/// The buffers that a key names, which are several only if they are one array, each with the part.
pub fn matching(buffers: &[BufferRecipe], key: &str) -> Result<Vec<(usize, Part)>> {
    let key = key.trim_start_matches('%');
    if let Some(index) = buffers.iter().position(|buffer| buffer.has_own_name(key)) {
        return Ok(vec![(index, Part::Whole)]);
    }
    let found: Vec<_> = buffers.iter().enumerate().filter_map(|(index, one)| Some((index, one.part(key)?))).collect();
    let Some((first, _)) = found.first() else {
        let error = Error::new(format!("the entry point uses no buffer `{key}`"));
        let whole = key.rsplit_once('.').map(|(whole, _)| whole);
        let owner = whole.and_then(|whole| Some((whole, buffers.iter().find(|own| own.is_named(whole))?)));
        return Err(match owner.filter(|(_, owner)| !owner.members.is_empty()) {
            Some((whole, owner)) => error.suggest(key, owner.members.iter().map(|(own, _)| format!("{whole}.{own}"))),
            None => error.suggest(key, buffers.iter().map(|buffer| &buffer.name)),
        });
    };
    let (first, mut all) = (&buffers[*first], found.iter().map(|(index, _)| &buffers[*index]));
    match all.find(|other| other.bound != first.bound || other.layout != first.layout && other.usage.is_none()) {
        Some(other) => Err(Error::new(format!("`{key}` could be either `{}` or `{}`", first.name, other.name))),
        None => Ok(found),
    }
}

/// Each entry with each buffer and part that it is for. A key for one element of an array overrides that for all.
/// Of two other keys for one part, only one could have an effect.
pub fn assign<'e>(
    buffers: &[BufferRecipe],
    entries: &'e [(&'e Entry, Expression)],
) -> Result<Vec<(usize, Part, &'e Entry, &'e Expression)>> {
    let mut assigned: Vec<(usize, Part, &Entry, &Expression, usize)> = Vec::new();
    for (entry, value) in entries {
        let found = matching(buffers, &entry.key).map_err(|error| error.at(&entry.place))?;
        for (index, part) in &found {
            let own = (*index, part.clone(), *entry, value, found.len());
            match assigned.iter_mut().find(|other| (other.0, &other.1) == (*index, part)) {
                Some(other) if other.4 == found.len() => {
                    let keys = format!("`{}` and `{}`", other.2.key, entry.key);
                    return Err(entry.place.error(format!("{keys} both name the buffer `{}`", buffers[*index].name)));
                }
                Some(other) if other.4 > found.len() => *other = own,
                Some(_) => {}
                None => assigned.push(own),
            }
        }
    }
    Ok(assigned.into_iter().map(|(index, part, entry, value, _)| (index, part, entry, value)).collect())
}
