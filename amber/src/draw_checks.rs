//! Refuses the draws and clears that Vulkan forbids. They could crash a driver, which would then get the blame.

use crate::script::{Buffer, Command, Parsed, Pipeline, Script};
use cts_gen_input::{Place, Result};
use cts_gen_model::Requirement;
use cts_gen_model::case::Step;
use cts_gen_model::graphics::{ClearValue, Topology, Vertices};
use cts_gen_model::image::Image;
use cts_gen_model::pipeline::Stage;
use std::collections::{HashMap, HashSet};

/// For each buffer of indices, and whether primitives restart: the highest index up to each place.
type HighestIndices = HashMap<(usize, bool), Vec<u32>>;

/// Sizes are known only at the end, since later statements change them.
pub fn check(script: &Script) -> Parsed {
    let (mut checked, mut highest) = (HashSet::new(), HighestIndices::new());
    for Command { step, place, .. } in &script.commands {
        match *step {
            Step::DrawVertices { pipeline, vertices } => {
                let own = &script.pipelines[pipeline];
                if checked.insert(pipeline) {
                    check_stages(own, place)?;
                    check_attachments(script, own)?;
                }
                check_fetches(script, own, vertices, &mut highest, place)?;
            }
            Step::Clear { buffer, value, .. } => {
                attachment(&script.buffers[buffer], matches!(value, ClearValue::Color(_)), place)?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_stages(pipeline: &Pipeline, draw: &Place) -> Result<()> {
    let tessellates = pipeline.has_stage(Stage::TessControl);
    let has_patches = pipeline.drawing.graphics.topology == Topology::PatchList;
    if !pipeline.has_stage(Stage::Vertex) {
        Err(draw.error("there is no vertex shader to draw with"))
    } else if tessellates != pipeline.has_stage(Stage::TessEval) {
        // VUID-VkGraphicsPipelineCreateInfo-pStages-00729, 00730
        Err(pipeline.place.error("tessellation takes both a control shader and an evaluation shader"))
    } else if tessellates && !has_patches {
        // VUID-VkGraphicsPipelineCreateInfo-pStages-08888
        Err(draw.error("a pipeline with tessellation shaders draws only patches"))
    } else if has_patches && !tessellates {
        // VUID-VkGraphicsPipelineCreateInfo-topology-08889
        Err(draw.error("patches need tessellation shaders"))
    } else {
        Ok(())
    }
}

fn attachment(buffer: &Buffer, is_color: bool, place: &Place) -> Parsed<Image> {
    let image = buffer.image(place)?;
    if is_color == (image.format.has_depth() || image.format.has_stencil()) {
        let role = if is_color { "color" } else { "depth_stencil" };
        return Err(place
            .error(format!("`{}` is {}, which cannot be bound as {role}", buffer.name, image.format))
            .into());
    }
    Ok(image)
}

fn check_attachments(script: &Script, Pipeline { drawing, place, .. }: &Pipeline) -> Parsed {
    let (graphics, mut seen, mut samples) = (&drawing.graphics, HashSet::new(), None);
    let refuse =
        |buffer: usize, cause: String| Err(place.error(format!("`{}` {cause}", script.buffers[buffer].name)).into());
    for (buffer, level) in drawing.attachments() {
        let image = attachment(&script.buffers[buffer], drawing.depth_buffer != Some(buffer), place)?;
        let ([width, height, _], [due_width, due_height]) = (image.extent_at(level), graphics.extent);
        if [width, height] != graphics.extent {
            let cause = format!("is {due_width}x{due_height} in this pipeline, but {width}x{height} elsewhere");
            return refuse(buffer, cause);
        }
        if !seen.insert(buffer) {
            return refuse(buffer, "is attached to the pipeline twice".into());
        }
        let Some(resolve) = graphics.resolves.iter().find(|resolve| resolve.buffer == buffer) else {
            // VUID-VkSubpassDescription-pColorAttachments-09430
            if *samples.get_or_insert(image.samples) != image.samples {
                return refuse(buffer, "differs from the pipeline's other attachments in its samples".into());
            }
            continue;
        };
        // VUID-VkSubpassDescription-pResolveAttachments-00847 to 00850
        let source = graphics.colors.iter().find(|color| color.location == resolve.location);
        let source = source.map(|color| &script.buffers[color.buffer]);
        if image.samples > 1 || !source.is_some_and(|one| one.shape.samples > 1 && one.format == Some(image.format)) {
            let location = resolve.location;
            let cause = format!("must have one sample, and resolve several of its own format at location {location}");
            return refuse(buffer, cause);
        }
    }
    Ok(())
}

fn check_fetches(
    script: &Script,
    pipeline: &Pipeline,
    vertices: Vertices,
    highest: &mut HighestIndices,
    place: &Place,
) -> Result<()> {
    let (graphics, count) = (&pipeline.drawing.graphics, vertices.count as usize);
    if count == 0 || vertices.instances == 0 {
        return Ok(());
    }
    let mut last_vertex = count as u64 - 1;
    if let Some(indices) = vertices.indices {
        let (buffer, restarts) = (&script.buffers[indices], graphics.state.restarts_primitives);
        let all = highest.entry((indices, restarts)).or_insert_with(|| highest_indices(buffer, restarts));
        let too_few =
            || place.error(format!("the draw takes {count} indices, but `{}` has {}", buffer.name, all.len()));
        last_vertex = (*all.get(count - 1).ok_or_else(too_few)?).into();
    }
    // With that feature, Vulkan defines what lies past the end.
    if script.needs.contains(&Requirement::feature("robustBufferAccess")) {
        return Ok(());
    }
    for attribute in &graphics.attributes {
        let (what, last) = match attribute.is_per_instance {
            true => ("instance", u64::from(vertices.first_instance) + u64::from(vertices.instances) - 1),
            false => ("vertex", u64::from(vertices.first) + last_vertex),
        };
        let own = u64::from(attribute.offset) + attribute.format.bytes() as u64;
        let end = last.saturating_mul(attribute.stride.into()).saturating_add(own);
        let Buffer { name, size, .. } = &script.buffers[attribute.buffer];
        if end > *size as u64 {
            return Err(place.error(format!("{what} {last} reaches to byte {end}, but `{name}` has {size} bytes")));
        }
    }
    Ok(())
}

fn highest_indices(buffer: &Buffer, restarts: bool) -> Vec<u32> {
    let (layout, mut highest) = (&buffer.layout, 0);
    let bytes = buffer.contents.bytes(layout, buffer.size);
    let so_far = |field: cts_gen_model::layout::Field| {
        let index = field.read(&bytes);
        if !restarts || index != field.scalar.mask() {
            highest = highest.max(index as u32);
        }
        highest
    };
    layout.fields().take(buffer.size / layout.stride).map(so_far).collect()
}
