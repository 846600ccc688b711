//! The part of `NAME.json` that describes images and samplers.

use cts_gen_model::enumerant::Enumerant;
use cts_gen_model::image as model;
use serde::Serialize;

#[derive(Serialize)]
pub struct Image<'a> {
    format: &'a str,
    dimensions: u32,
    extent: [u32; 3],
    levels: u32,
    layers: u32,
    samples: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    levels_overlap: bool,
}

impl<'a> Image<'a> {
    pub fn new(image: &'a model::Image, levels_overlap: bool) -> Self {
        let model::Image { ref format, dimensions, extent, levels, layers, samples } = *image;
        Self { format: format.name(), dimensions, extent, levels, layers, samples, levels_overlap }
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
        Self { r#type: view.kind.name(), first_level: view.levels.start, levels: view.levels.len() }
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
        Self {
            mag_filter: sampler.mag_filter.name(),
            min_filter: sampler.min_filter.name(),
            mipmap_mode: sampler.mipmap_mode.name(),
            address_modes: sampler.address_modes.map(Enumerant::name),
            border_color: sampler.border.name(),
            compare_op: sampler.compare.map(Enumerant::name),
            lod_bias: sampler.lod_bias,
            min_lod: sampler.min_lod,
            max_lod: sampler.max_lod,
            unnormalized_coordinates: sampler.is_unnormalized,
        }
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
