//! The part of `NAME.json` that describes a graphics pipeline's vertex input, fixed state and attachments.

use super::images::compare_op;
use cts_gen_model::graphics::{self as model, Topology};
use serde::Serialize;

#[derive(Serialize)]
pub struct Graphics<'a> {
    extent: [u32; 2],
    topology: &'static str,
    patch_control_points: u32,
    attributes: Vec<Attribute<'a>>,
    colors: Vec<ColorAttachment>,
    depth: Option<DepthAttachment>,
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
            test: one.test.map(compare_op),
            write: one.is_written,
        };
        Self {
            extent: graphics.extent,
            topology: topology(graphics.topology),
            patch_control_points: graphics.patch_control_points,
            attributes: graphics.attributes.iter().map(attribute).collect(),
            colors: graphics.colors.iter().map(color).collect(),
            depth: graphics.depth.as_ref().map(depth),
        }
    }
}

fn topology(topology: Topology) -> &'static str {
    match topology {
        Topology::PointList => "point_list",
        Topology::LineList => "line_list",
        Topology::LineStrip => "line_strip",
        Topology::TriangleList => "triangle_list",
        Topology::TriangleStrip => "triangle_strip",
        Topology::TriangleFan => "triangle_fan",
        Topology::LineListWithAdjacency => "line_list_with_adjacency",
        Topology::LineStripWithAdjacency => "line_strip_with_adjacency",
        Topology::TriangleListWithAdjacency => "triangle_list_with_adjacency",
        Topology::TriangleStripWithAdjacency => "triangle_strip_with_adjacency",
        Topology::PatchList => "patch_list",
    }
}
