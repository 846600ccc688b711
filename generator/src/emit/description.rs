//! `NAME.json`, format 1. These structs are the format, so that no change in the model can change a file.

use super::graphics::Graphics;
use super::images::{FormatFeature, Image, ImageView, Sampler};
use super::steps::Step;
use cts_gen_model::pipeline::Descriptor;
use cts_gen_model::{self as model, case, layout, observation, pipeline};
use serde::Serialize;

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Case<'a> {
    format: u32,
    name: &'a str,
    requirements: Vec<Requirement<'a>>,
    pub modules: Vec<Module<'a>>,
    buffers: Vec<Buffer<'a>>,
    pipelines: Vec<Pipeline<'a>>,
    steps: Vec<Step>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    addressed: &'a [usize],
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<Record>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subgroup_record: Option<SubgroupRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    format_features: Vec<FormatFeature>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Data>,
}

impl<'a> Case<'a> {
    /// Without the parts that name files.
    pub fn new(plan: &'a case::Plan) -> Self {
        Self {
            format: FORMAT,
            name: &plan.name,
            requirements: plan.requirements.iter().map(Requirement::new).collect(),
            modules: Vec::new(),
            buffers: plan.buffers.iter().map(Buffer::new).collect(),
            pipelines: plan.pipelines.iter().map(Pipeline::new).collect(),
            steps: plan.steps.iter().map(Step::new).collect(),
            addressed: &plan.addressed,
            record: plan.record.map(Record::new),
            subgroup_record: SubgroupRecord::of(plan),
            format_features: plan.format_features.iter().map(FormatFeature::new).collect(),
            data: None,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Requirement<'a> {
    Vulkan(String),
    Feature(&'a str),
    Extension(&'a str),
    Property(&'a str),
    Limit { name: &'a str, at_least: u64 },
    AnyOf(Vec<Self>),
    Unsupported(&'a str),
}

impl<'a> Requirement<'a> {
    fn new(need: &'a model::Requirement) -> Self {
        match need {
            model::Requirement::Vulkan(version) => Self::Vulkan(version.to_string()),
            model::Requirement::Feature(name) => Self::Feature(name),
            model::Requirement::Extension(name) => Self::Extension(name),
            model::Requirement::Property(name) => Self::Property(name),
            model::Requirement::Limit { name, at_least } => Self::Limit { name, at_least: *at_least },
            model::Requirement::AnyOf(alternatives) => Self::AnyOf(alternatives.iter().map(Self::new).collect()),
            model::Requirement::Unsupported(what) => Self::Unsupported(what),
        }
    }
}

#[derive(Serialize)]
pub struct Module<'a> {
    file: String,
    stage: &'static str,
    entry_point: &'a str,
    target_env: &'a str,
    validator_flags: &'a [String],
    specialization: Vec<Specialization>,
}

#[derive(Serialize)]
struct Specialization {
    id: u32,
    r#type: String,
    bits: u64,
}

impl<'a> Module<'a> {
    pub fn new(module: &'a pipeline::Module, file: String) -> Self {
        let constant = |one: &pipeline::Specialization| Specialization {
            id: one.id,
            r#type: one.scalar.to_string(),
            bits: one.bits,
        };
        Self {
            file,
            stage: module.stage.name(),
            entry_point: &module.entry_point,
            target_env: &module.target_env,
            validator_flags: &module.validator_flags,
            specialization: module.specialization.iter().map(constant).collect(),
        }
    }
}

#[derive(Serialize)]
struct Buffer<'a> {
    name: &'a str,
    layout: Layout,
    read_only: bool,
    row_input: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<Image<'a>>,
}

impl<'a> Buffer<'a> {
    fn new(buffer: &'a case::Buffer) -> Self {
        let layout = Layout::new(&buffer.layout);
        let image = buffer.image.as_ref().map(|image| Image::new(image, buffer.levels_overlap));
        Self { name: &buffer.name, layout, read_only: buffer.read_only, row_input: buffer.row_input, image }
    }
}

#[derive(Serialize)]
struct Layout {
    fixed: Vec<Field>,
    element: Vec<Field>,
    stride: usize,
}

#[derive(Serialize)]
struct Field {
    offset: usize,
    r#type: String,
}

impl Layout {
    fn new(layout: &layout::Layout) -> Self {
        let field = |field: &layout::Field| Field { offset: field.offset, r#type: field.scalar.to_string() };
        let fields = |all: &[layout::Field]| all.iter().map(field).collect();
        Self { fixed: fields(&layout.fixed), element: fields(&layout.element), stride: layout.stride }
    }
}

#[derive(Serialize)]
struct Pipeline<'a> {
    modules: &'a [usize],
    bindings: Vec<Binding<'a>>,
    push_constants: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subgroups: Option<Subgroups>,
    #[serde(skip_serializing_if = "Option::is_none")]
    graphics: Option<Graphics<'a>>,
}

impl<'a> Pipeline<'a> {
    fn new(pipeline: &'a pipeline::Pipeline) -> Self {
        let asks_for_subgroups = pipeline.subgroups != model::Subgroups::default();
        Self {
            modules: &pipeline.modules,
            bindings: pipeline.bindings.iter().map(Binding::new).collect(),
            push_constants: pipeline.push_constants,
            subgroups: asks_for_subgroups.then(|| Subgroups::new(pipeline.subgroups)),
            graphics: pipeline.graphics.as_ref().map(Graphics::new),
        }
    }
}

#[derive(Serialize)]
struct Subgroups {
    size: Option<SubgroupSize>,
    may_vary: bool,
    are_full: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum SubgroupSize {
    Smallest,
    Largest,
    Exactly(u32),
}

impl Subgroups {
    fn new(subgroups: model::Subgroups) -> Self {
        let size = subgroups.size.map(|size| match size {
            model::SubgroupSize::Smallest => SubgroupSize::Smallest,
            model::SubgroupSize::Largest => SubgroupSize::Largest,
            model::SubgroupSize::Exactly(size) => SubgroupSize::Exactly(size),
        });
        Self { size, may_vary: subgroups.may_vary, are_full: subgroups.are_full }
    }
}

#[derive(Serialize)]
struct Binding<'a> {
    set: u32,
    binding: u32,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    buffer: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<View<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    image_view: Option<ImageView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sampler: Option<Sampler>,
}

#[derive(Serialize)]
struct View<'a> {
    offset: usize,
    dynamic_offset: Option<u32>,
    range: Option<usize>,
    texel_format: Option<&'a str>,
}

impl<'a> Binding<'a> {
    fn new(binding: &'a pipeline::Binding) -> Self {
        let (descriptor, texel_format) = (&binding.descriptor, binding.descriptor.texel_format());
        let kind = match descriptor {
            Descriptor::StorageBuffer(_) | Descriptor::StorageTexelBuffer(_) => "storage",
            Descriptor::UniformBuffer(_) | Descriptor::UniformTexelBuffer(_) => "uniform",
            Descriptor::StorageImage(_) => "storage_image",
            Descriptor::SampledImage(_) => "sampled_image",
            Descriptor::CombinedImageSampler(..) => "combined_image_sampler",
            Descriptor::Sampler(_) => "sampler",
        };
        let part = descriptor.range().filter(|range| !range.is_whole() || texel_format.is_some());
        let view = part.map(|range| View {
            offset: range.offset,
            dynamic_offset: range.dynamic_offset,
            range: range.size,
            texel_format,
        });
        Self {
            set: binding.set,
            binding: binding.binding,
            kind,
            buffer: descriptor.buffer(),
            view,
            image_view: descriptor.image_view().map(ImageView::new),
            sampler: descriptor.sampler().map(Sampler::new),
        }
    }
}

#[derive(Serialize)]
struct Record {
    buffer: usize,
    capacity: u32,
    words: u32,
    height: u32,
    depth: u32,
    /// That for which the data's expectations hold.
    order: &'static str,
}

impl Record {
    fn new(observation::Record { buffer, capacity, words, height, depth }: observation::Record) -> Self {
        Self { buffer, capacity, words, height, depth, order: "lockstep" }
    }
}

#[derive(Serialize)]
struct SubgroupRecord {
    buffer: usize,
    capacity: u32,
    height: u32,
    depth: u32,
    /// These two are those for which the data's expectations hold.
    size: u32,
    lanes: &'static str,
}

impl SubgroupRecord {
    fn of(plan: &case::Plan) -> Option<Self> {
        let &model::subgroup::SubgroupRecord { buffer, capacity, height, depth, .. } = plan.subgroup_record.as_ref()?;
        let size = model::Environment::default().for_plan(plan).subgroup_size();
        Some(Self { buffer, capacity, height, depth, size, lanes: "in_order" })
    }
}

#[derive(Serialize)]
struct Relocation {
    buffer: usize,
    offset: usize,
    target: usize,
    /// The target's address, as the contents and the expectations have it.
    base: u64,
}

impl Relocation {
    fn new(&observation::Relocation { buffer, offset, target }: &observation::Relocation) -> Self {
        Self { buffer, offset, target, base: observation::default_address(target) }
    }
}

#[derive(Serialize)]
pub struct Data {
    rows: u32,
    rows_left_out: u64,
    pub contents: Vec<String>,
    pub expected: Vec<Expected>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    relocations: Vec<Relocation>,
}

impl Data {
    /// Without the parts that name files.
    pub fn new(data: &case::Data) -> Self {
        Self {
            rows: data.rows,
            rows_left_out: data.rows_left_out,
            contents: Vec::new(),
            expected: Vec::new(),
            relocations: data.relocations.iter().map(Relocation::new).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct Expected {
    file: String,
    encoding: &'static str,
    values: usize,
    any_order: bool,
    layout: Layout,
}

impl Expected {
    pub fn new(expected: &case::Expected, file: String, encoding: &'static str) -> Self {
        let layout = Layout::new(&expected.layout);
        Self { file, encoding, values: expected.values.len(), any_order: expected.any_order, layout }
    }
}
