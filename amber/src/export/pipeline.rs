//! Pipelines, and the draws that run them.

use super::bindings::Bindings;
use super::buffers::Declared;
use super::{is_identifier, type_name};
use crate::state::DEFAULT_FORMAT;
use cts_gen_model::Subgroups;
use cts_gen_model::case::{Case, Plan, Step};
use cts_gen_model::enumerant::Enumerant;
use cts_gen_model::graphics::{Attribute, Graphics, Topology, Vertices};
use cts_gen_model::pipeline::Module;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::state::State;

/// The statements within a pipeline's block, and those that must come before it.
struct Writer<'a> {
    name: String,
    buffers: &'a [Declared],
    before: String,
    within: String,
}

pub fn declaration(case: &Case, index: usize, buffers: &[Declared]) -> Result<String, String> {
    let (plan, pipeline) = (&case.plan, &case.plan.pipelines[index]);
    if pipeline.subgroups != Subgroups::default() {
        return Err("what a pipeline asks of its subgroups is not exported".into());
    }
    let name = format!("pipeline{index}");
    let Bindings { samplers, statements } = Bindings::of(pipeline, &name, buffers)?;
    let mut writer = Writer { name, buffers, before: samplers, within: String::new() };
    for &number in &pipeline.modules {
        writer.within += &attach(number, &plan.modules[number])?;
    }
    writer.within += &statements;
    let graphics = plan.graphics_of(pipeline);
    if let Some(graphics) = &graphics {
        let vertices = |step: &Step| match *step {
            Step::Draw { pipeline } if pipeline == index => Some(Vertices::first(case.data.rows)),
            Step::DrawVertices { pipeline, vertices } if pipeline == index => Some(vertices),
            _ => None,
        };
        writer.attachments(plan, graphics)?;
        writer.vertex_input(graphics, &plan.steps.iter().filter_map(vertices).collect::<Vec<_>>())?;
    }
    let kind = if graphics.is_some() { "graphics" } else { "compute" };
    Ok(format!("{}PIPELINE {kind} {}\n{}END\n", writer.before, writer.name, writer.within))
}

pub fn draw(plan: &Plan, pipeline: usize, vertices: Vertices) -> Result<String, String> {
    let Vertices { first, count, first_instance, instances, .. } = vertices;
    let graphics = plan.graphics_of(&plan.pipelines[pipeline]).filter(|_| count > 0 && instances > 0);
    let topology = graphics.ok_or("Amber cannot draw nothing")?.topology.name().to_uppercase();
    let mut text = format!("RUN pipeline{pipeline} DRAW_ARRAY AS {topology} START_IDX {first} COUNT {count}");
    if (first_instance, instances) != (0, 1) {
        text += &format!(" START_INSTANCE {first_instance} INSTANCE_COUNT {instances}");
    }
    Ok(text + "\n")
}

fn attach(number: usize, module: &Module) -> Result<String, String> {
    let entry = &module.entry_point;
    if !is_identifier(entry) {
        return Err(format!("Amber cannot name the entry point {entry:?}"));
    }
    let mut text = format!("  ATTACH shader{number} ENTRY_POINT {entry}");
    for constant in &module.specialization {
        if constant.scalar.bytes() != 4 {
            return Err(format!("Amber cannot specialize {}-bit constants", constant.scalar.width()));
        }
        // Amber reads hex as 0 here.
        let scalar = if let Scalar::Int { .. } = constant.scalar { constant.scalar } else { Scalar::U32 };
        let (name, value) = (type_name(scalar), scalar.decimal(constant.bits));
        text += &format!(" \\\n    SPECIALIZE {} AS {name} {value}", constant.id);
    }
    Ok(text + "\n")
}

impl Writer<'_> {
    fn attachments(&mut self, plan: &Plan, graphics: &Graphics) -> Result<(), String> {
        // Amber never discards, which no result can show where there is no fragment stage.
        let mut plain = State::default();
        plain.rasterization.discards = graphics.state.rasterization.discards.filter(|discards| !discards);
        if graphics.state != plain || !graphics.resolves.is_empty() {
            return Err("of the fixed state, only the depth test is exported".into());
        }
        let [width, height] = graphics.extent;
        let mut attached =
            graphics.colors.iter().map(|one| one.buffer).chain(graphics.depth.iter().map(|one| one.buffer));
        if attached.any(|one| plan.buffers[one].image.as_ref().is_none_or(|image| image.extent != [width, height, 1])) {
            return Err("Amber's attachments have the size of the framebuffer".into());
        }
        self.within += &format!("  FRAMEBUFFER_SIZE {width} {height}\n");
        // Amber wants at least one, and no gap.
        for location in 0..=graphics.colors.iter().map(|color| color.location).max().unwrap_or(0) {
            let name = match graphics.colors.iter().find(|color| color.location == location) {
                Some(color) => self.buffers[color.buffer].name.clone(),
                None => self.placeholder(&format!("color{location}"), &format!("FORMAT {DEFAULT_FORMAT}")),
            };
            self.within += &format!("  BIND BUFFER {name} AS color LOCATION {location}\n");
        }
        if let Some(depth) = &graphics.depth {
            let test = depth.test.map_or("off".into(), |compare| format!("on\n    COMPARE_OP {}", compare.name()));
            let write = if depth.is_written { "on" } else { "off" };
            self.within += &format!("  BIND BUFFER {} AS depth_stencil\n", self.buffers[depth.buffer].name);
            self.within += &format!("  DEPTH\n    TEST {test}\n    WRITE {write}\n  END\n");
        }
        Ok(())
    }

    fn vertex_input(&mut self, graphics: &Graphics, draws: &[Vertices]) -> Result<(), String> {
        if draws.iter().any(|draw| draw.indices.is_some()) {
            return Err("indexed draws are not exported".into());
        }
        if graphics.topology == Topology::PatchList {
            self.within += &format!("  PATCH_CONTROL_POINTS {}\n", graphics.patch_control_points);
        }
        // Amber draws no more vertices than its first buffer of vertex data has elements.
        if graphics.attributes.first().is_none_or(|first| first.is_per_instance) {
            let count = draws.iter().map(|draw| u64::from(draw.first) + u64::from(draw.count)).max().unwrap_or(1);
            let name = self.placeholder("vertices", &format!("DATA_TYPE uint32 SIZE {count} FILL 0"));
            let free = (0..).find(|location| graphics.attributes.iter().all(|other| other.location != *location));
            self.within += &format!("  VERTEX_DATA {name} LOCATION {}\n", free.unwrap_or(0));
        }
        for attribute in &graphics.attributes {
            let Attribute { location, buffer, ref format, offset, stride, is_per_instance } = *attribute;
            if stride == 0 {
                return Err("Amber has no stride of 0".into());
            }
            let (name, rate) = (&self.buffers[buffer].name, if is_per_instance { " RATE instance" } else { "" });
            self.within += &format!(
                "  VERTEX_DATA {name} LOCATION {location} FORMAT {format} OFFSET {offset} STRIDE {stride}{rate}\n"
            );
        }
        Ok(())
    }

    /// Declares a buffer that Amber wants and the case lacks, and gives its name.
    fn placeholder(&mut self, role: &str, contents: &str) -> String {
        let name = format!("{}_unused_{role}", self.name);
        self.before += &format!("BUFFER {name} {contents}\n");
        name
    }
}
