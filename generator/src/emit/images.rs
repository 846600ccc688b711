//! The part of `NAME.json` that describes images and samplers.

use cts_gen_model::image::{self as model, AddressMode, Border, CompareOp, Filter, ViewKind};
use serde::Serialize;

#[derive(Serialize)]
pub struct Image<'a> {
    format: &'a str,
    dimensions: u32,
    extent: [u32; 3],
    levels: u32,
    layers: u32,
    samples: u32,
}

impl<'a> Image<'a> {
    pub fn new(image: &'a model::Image) -> Self {
        let model::Image { ref format, dimensions, extent, levels, layers, samples } = *image;
        Self { format: format.name(), dimensions, extent, levels, layers, samples }
    }
}

#[derive(Serialize)]
pub struct ImageView {
    r#type: &'static str,
    first_level: u32,
    levels: usize,
}

impl ImageView {
    pub fn new(view: &model::ImageView) -> Self {
        let r#type = match view.kind {
            ViewKind::Line => "1d",
            ViewKind::Plane => "2d",
            ViewKind::Volume => "3d",
            ViewKind::Cube => "cube",
            ViewKind::LineArray => "1d_array",
            ViewKind::PlaneArray => "2d_array",
            ViewKind::CubeArray => "cube_array",
        };
        Self { r#type, first_level: view.levels.start, levels: view.levels.len() }
    }
}

#[derive(Serialize)]
pub struct Sampler {
    mag_filter: &'static str,
    min_filter: &'static str,
    mipmap_mode: &'static str,
    address_modes: [&'static str; 3],
    border_color: &'static str,
    compare_op: Option<&'static str>,
    lod_bias: f32,
    min_lod: f32,
    max_lod: f32,
    unnormalized_coordinates: bool,
}

impl Sampler {
    pub fn new(sampler: &model::Sampler) -> Self {
        let filter = |filter| match filter {
            Filter::Nearest => "nearest",
            Filter::Linear => "linear",
        };
        let address_mode = |mode| match mode {
            AddressMode::Repeat => "repeat",
            AddressMode::MirroredRepeat => "mirrored_repeat",
            AddressMode::ClampToEdge => "clamp_to_edge",
            AddressMode::ClampToBorder => "clamp_to_border",
            AddressMode::MirrorClampToEdge => "mirror_clamp_to_edge",
        };
        let border_color = match sampler.border {
            Border::FloatTransparentBlack => "float_transparent_black",
            Border::IntTransparentBlack => "int_transparent_black",
            Border::FloatOpaqueBlack => "float_opaque_black",
            Border::IntOpaqueBlack => "int_opaque_black",
            Border::FloatOpaqueWhite => "float_opaque_white",
            Border::IntOpaqueWhite => "int_opaque_white",
        };
        Self {
            mag_filter: filter(sampler.mag_filter),
            min_filter: filter(sampler.min_filter),
            mipmap_mode: filter(sampler.mipmap_mode),
            address_modes: sampler.address_modes.map(address_mode),
            border_color,
            compare_op: sampler.compare.map(compare_op),
            lod_bias: sampler.lod_bias,
            min_lod: sampler.min_lod,
            max_lod: sampler.max_lod,
            unnormalized_coordinates: sampler.is_unnormalized,
        }
    }
}

pub fn compare_op(compare: CompareOp) -> &'static str {
    match compare {
        CompareOp::Never => "never",
        CompareOp::Less => "less",
        CompareOp::Equal => "equal",
        CompareOp::LessOrEqual => "less_or_equal",
        CompareOp::Greater => "greater",
        CompareOp::NotEqual => "not_equal",
        CompareOp::GreaterOrEqual => "greater_or_equal",
        CompareOp::Always => "always",
    }
}

#[derive(Serialize)]
pub struct FormatFeature {
    buffer: usize,
    feature: &'static str,
}

impl FormatFeature {
    pub fn new(&(buffer, feature): &(usize, model::FormatFeature)) -> Self {
        let feature = match feature {
            model::FormatFeature::Atomic => "atomic",
            model::FormatFeature::ReadWithoutFormat => "read_without_format",
            model::FormatFeature::WriteWithoutFormat => "write_without_format",
            model::FormatFeature::DepthComparison => "depth_comparison",
        };
        Self { buffer, feature }
    }
}
