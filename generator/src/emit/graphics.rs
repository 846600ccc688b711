//! The part of `NAME.json` that describes a graphics pipeline's vertex input, fixed state and attachments.

use super::state::State;
use cts_gen_model::enumerant::Enumerant;
use cts_gen_model::graphics as model;
use serde::Serialize;

#[derive(Serialize)]
pub struct Graphics<'a> {
    extent: [u32; 2],
    topology: &'static str,
    patch_control_points: u32,
    attributes: Vec<Attribute<'a>>,
    colors: Vec<ColorAttachment>,
    depth: Option<DepthAttachment>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resolves: Vec<ColorAttachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<State>,
}

#[derive(Serialize)]
struct Attribute<'a> {
    location: u32,
    buffer: usize,
    format: &'a str,
    offset: u32,
    stride: u32,
    per_instance: bool,
}

#[derive(Serialize)]
struct ColorAttachment {
    location: u32,
    buffer: usize,
    level: u32,
}

#[derive(Serialize)]
struct DepthAttachment {
    buffer: usize,
    test: Option<&'static str>,
    write: bool,
}

impl<'a> Graphics<'a> {
    pub fn new(graphics: &'a model::Graphics) -> Self {
        let attribute = |one: &'a model::Attribute| Attribute {
            location: one.location,
            buffer: one.buffer,
            format: one.format.name(),
            offset: one.offset,
            stride: one.stride,
            per_instance: one.is_per_instance,
        };
        let color = |&model::ColorAttachment { location, buffer, level }| ColorAttachment { location, buffer, level };
        let depth = |one: &model::DepthAttachment| DepthAttachment {
            buffer: one.buffer,
            test: one.test.map(Enumerant::name),
            write: one.is_written,
        };
        Self {
            extent: graphics.extent,
            topology: graphics.topology.name(),
            patch_control_points: graphics.patch_control_points,
            attributes: graphics.attributes.iter().map(attribute).collect(),
            colors: graphics.colors.iter().map(color).collect(),
            depth: graphics.depth.as_ref().map(depth),
            resolves: graphics.resolves.iter().map(color).collect(),
            state: (graphics.state != Default::default()).then(|| State::new(&graphics.state)),
        }
    }
}
