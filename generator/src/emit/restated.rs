//! The keys that say again what a case's pipeline and buffers are, whatever its own file said.

use crate::inputs::samplers;
use cts_gen_model::case::{Case, Step};
use cts_gen_model::graphics::Topology;
use cts_gen_model::image::{Image, ViewKind};
use cts_gen_model::observation::default_address;
use cts_gen_model::pipeline::{Binding, Descriptor, Pipeline};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Extent, FILL_BYTE, SubgroupSize, Subgroups};
use cts_gen_spirv::Module;
use spirv::{Decoration, Op};

/// Of a case file's case, without its records.
#[derive(Clone, Debug)]
pub struct Restated {
    pub dispatch: Option<[u32; 3]>,
    pub draw: Option<String>,
    pub resources: Vec<Resource>,
}

/// A buffer, an image or a sampler.
#[derive(Clone, Debug)]
pub struct Resource {
    /// A sampler has none.
    pub buffer: Option<usize>,
    pub slot: Slot,
    /// What any module with that slot calls it, such as `0:2` or `attachment_1`.
    pub key: String,
    /// Each is a key of the case, the name under it, and its value.
    pub settings: Vec<(&'static str, String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Descriptor {
        set: u32,
        binding: u32,
    },
    PushConstants,
    Attribute(u32),
    Attachment,
    /// Only an address leads to it.
    Nowhere,
}

impl Resource {
    /// Has its keys call it by another name.
    pub fn rename(&mut self, name: &str) {
        let own = self.settings.iter_mut().filter(|(_, key, _)| *key == self.key);
        own.for_each(|(_, key, _)| *key = name.into());
        self.key = name.into();
    }
}

impl Restated {
    /// The case has one pipeline.
    pub fn of(case: &Case) -> Self {
        let (plan, pipeline) = (&case.plan, &case.plan.pipelines[0]);
        let modules: Vec<Module> = plan.modules.iter().filter_map(|own| Module::load(&own.words).ok()).collect();
        let records = [plan.record.map(|own| own.buffer), plan.subgroup_record.as_ref().map(|own| own.buffer)];
        let count = records.into_iter().flatten().min().unwrap_or(plan.buffers.len());
        let mut resources = Vec::new();
        for array in pipeline.bindings.chunk_by(|one, other| one.slot() == other.slot()) {
            let elements = (0..array.len()).map(|element| of_descriptor(case, &modules, array, element));
            resources.extend(elements.filter(|own| own.buffer.is_none_or(|buffer| buffer < count)));
        }
        let is_bound = |buffer: &usize| pipeline.bindings.iter().any(|own| own.descriptor.buffer() == Some(*buffer));
        resources.extend((0..count).filter(|buffer| !is_bound(buffer)).map(|buffer| beside_descriptors(case, buffer)));
        drop_unreachable(case, &mut resources);
        let (dispatch, vertices) = match plan.steps[0] {
            Step::Dispatch { groups: Extent::Fixed(groups), .. } => (Some(groups), None),
            Step::DrawMeshTasks { groups: Extent::Fixed(groups), .. } => (Some(groups), None),
            Step::DrawVertices { ref vertices, .. } => (None, Some(vertices.count)),
            _ => (None, None),
        };
        Self { dispatch, draw: draw_words(pipeline, vertices), resources }
    }
}

fn of_descriptor(case: &Case, modules: &[Module], array: &[Binding], element: usize) -> Resource {
    let Binding { set, binding, ref descriptor } = array[element];
    let whole = format!("{set}:{binding}");
    let declared = modules.iter().find_map(|module| {
        let has = |id, decoration, number| module.decoration_number(id, decoration) == Some(number);
        let mut ids = module.ir.types_global_values.iter().filter_map(|global| global.result_id);
        let variable =
            ids.find(|id| has(*id, Decoration::DescriptorSet, set) && has(*id, Decoration::Binding, binding))?;
        Some(module.global(module.pointer(module.type_of(variable)?)?.1)?.class.opcode)
    });
    let is_array = array.len() > 1 || matches!(declared, Some(Op::TypeArray | Op::TypeRuntimeArray));
    let key = if is_array { format!("{whole}.{element}") } else { whole.clone() };
    let mut settings = Vec::new();
    if element == 0 && declared == Some(Op::TypeRuntimeArray) {
        settings.push(("descriptors", whole, array.len().to_string()));
    }
    let buffer = descriptor.buffer();
    let image = match (descriptor, buffer) {
        (Descriptor::StorageTexelBuffer(view) | Descriptor::UniformTexelBuffer(view), Some(buffer)) => {
            let texels = case.plan.buffers[buffer].layout.length_in(case.data.contents[buffer].len());
            Some(format!("{texels} {}", view.format))
        }
        _ => descriptor
            .image_view()
            .and_then(|view| Some(image_words(case.plan.buffers[view.buffer].image.as_ref()?, view.kind, descriptor))),
    };
    settings.extend(image.map(|words| ("images", key.clone(), words)));
    settings.extend(descriptor.sampler().map(|sampler| ("samplers", key.clone(), samplers::words(sampler))));
    settings
        .extend(descriptor.range().and_then(|range| range.size).map(|size| ("ranges", key.clone(), size.to_string())));
    Resource { buffer, slot: Slot::Descriptor { set, binding }, key, settings }
}

fn image_words(image: &Image, kind: ViewKind, descriptor: &Descriptor) -> String {
    let sides: Vec<String> = image.extent[..image.dimensions as usize].iter().map(u32::to_string).collect();
    let mut words = format!("{} {}", sides.join("x"), image.format);
    if !descriptor.is_storage() {
        words += &format!(" levels={}", image.levels);
    }
    if kind.is_array() {
        words += &format!(" layers={}", image.layers / if kind.is_cube() { 6 } else { 1 });
    }
    words
}

fn beside_descriptors(case: &Case, buffer: usize) -> Resource {
    let (pipeline, own) = (&case.plan.pipelines[0], &case.plan.buffers[buffer]);
    let graphics = || pipeline.graphics.iter();
    let attribute = graphics().flat_map(|own| &own.attributes).find(|own| own.buffer == buffer);
    let colour = graphics().flat_map(|own| &own.colors).find(|own| own.buffer == buffer);
    let (slot, key) = match (attribute, colour) {
        (Some(attribute), _) => (Slot::Attribute(attribute.location), format!("attribute_{}", attribute.location)),
        (_, Some(colour)) => (Slot::Attachment, format!("attachment_{}", colour.location)),
        _ if own.image.is_some() => (Slot::Attachment, "depth".into()),
        _ if pipeline.push_constants == Some(buffer) => (Slot::PushConstants, "push_constants".into()),
        _ => (Slot::Nowhere, own.name.clone()),
    };
    let mut settings = Vec::from_iter(attribute.map(|own| ("attributes", key.clone(), own.format.to_string())));
    settings.extend(own.image.as_ref().map(|image| ("images", key.clone(), image.format.to_string())));
    Resource { buffer: Some(buffer), slot, key, settings }
}

/// A case file has a buffer with no descriptor only if another holds its address.
fn drop_unreachable(case: &Case, resources: &mut Vec<Resource>) {
    let mut reached: Vec<usize> =
        resources.iter().filter(|own| own.slot != Slot::Nowhere).filter_map(|own| own.buffer).collect();
    while let Some(next) =
        case.data.relocations.iter().find(|own| reached.contains(&own.buffer) && !reached.contains(&own.target))
    {
        reached.push(next.target);
    }
    resources.retain(|own| own.buffer.is_none_or(|buffer| reached.contains(&buffer)));
}

fn draw_words(pipeline: &Pipeline, vertices: Option<u32>) -> Option<String> {
    let graphics = pipeline.graphics.as_ref()?;
    let mut words = vec![format!("{}x{}", graphics.extent[0], graphics.extent[1])];
    words.extend(vertices.map(|count| format!("vertices={count}")));
    words
        .extend((graphics.topology == Topology::PatchList).then(|| format!("patch={}", graphics.patch_control_points)));
    words.extend(graphics.depth.as_ref().map(|_| "depth".into()));
    Some(words.join(" "))
}

pub fn subgroup_words(subgroups: Subgroups) -> String {
    let size = subgroups.size.map(|size| match size {
        SubgroupSize::Smallest => "min".into(),
        SubgroupSize::Largest => "max".into(),
        SubgroupSize::Exactly(size) => size.to_string(),
    });
    let mut words = Vec::from_iter(size);
    words.extend(subgroups.may_vary.then(|| "varying".into()));
    words.extend(subgroups.are_full.then(|| "full".into()));
    words.join(" ")
}

/// Whether a buffer holds something that a case must give it.
pub fn has_values(case: &Case, buffer: usize) -> bool {
    let own = &case.plan.buffers[buffer];
    own.read_only || own.image.is_some() || case.data.contents[buffer].iter().any(|byte| *byte != FILL_BYTE)
}

/// A value as a case file spells it: in decimal where that is exact and easy to read.
pub fn number(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Float(format) if !format.is_finite(bits) => format!("bits({})", scalar.hex(bits)),
        Scalar::Int { .. } if scalar.to_f64(bits).abs() > 4096.0 => format!("{bits:#x}"),
        _ => scalar.decimal(bits),
    }
}

/// Each value of a buffer. The second half of an address in two is the empty text.
pub fn values(case: &Case, buffer: usize, resources: &[Resource]) -> Vec<String> {
    let (layout, bytes) = (&case.plan.buffers[buffer].layout, &case.data.contents[buffer]);
    let relocations = case.data.relocations.iter().filter(|own| own.buffer == buffer);
    let targets: std::collections::HashMap<usize, usize> = relocations.map(|own| (own.offset, own.target)).collect();
    let value = |field: cts_gen_model::layout::Field| match targets.get(&field.offset) {
        Some(&target) => {
            let address = cts_gen_model::layout::Field { scalar: Scalar::U64, ..field }.read(bytes);
            let key = resources.iter().find(|own| own.buffer == Some(target)).map_or("", |own| &own.key);
            format!("address({key}, {})", address - default_address(target))
        }
        None if field.offset.checked_sub(4).is_some_and(|start| targets.contains_key(&start)) => String::new(),
        None => number(field.scalar, field.read(bytes)),
    };
    layout.fields().take(layout.value_count(layout.length_in(bytes.len()))).map(value).collect()
}
