//! Runs a case of rows on a device that has no stores in its stage, by passing the results on to an attachment.
//!
//! The allowed results stay those of the case's own module. Each output gets a copy of the attachment, and a layout
//! that finds its values there.

mod stores;

use crate::read::files::Library;
use crate::render::companions;
use cts_gen_input::Result;
use cts_gen_model::case::{Buffer, Case, Plan, Step};
use cts_gen_model::graphics::{ColorAttachment, Graphics, Topology, Vertices};
use cts_gen_model::image::Image;
use cts_gen_model::layout::{Field, Layout};
use cts_gen_model::pipeline::{Module, Stage};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;
use cts_gen_model::{DeviceInfo, FILL_BYTE, Version};
use cts_gen_spirv::{Compiled, link, requirements};
use stores::{Stores, is_for_stores, words_of};
use tera::Tera;

const TEMPLATE: &str = "relay.spvasm";
/// Of the attachment, in pixels.
const WIDTH: usize = 1024;
/// Those of a pixel.
const WORDS: usize = 4;

/// Whether `device` lacks nothing that the plan needs but stores, and the plan can do without.
pub fn is_needed(plan: &Plan, device: &DeviceInfo) -> bool {
    let (stores, others): (Vec<_>, Vec<_>) = plan.requirements.iter().partition(|one| is_for_stores(one));
    device.gate(stores).is_err() && device.gate(others).is_ok() && Stores::find(plan).is_some()
}

/// Its outputs hold no values before the run.
pub fn relayed(mut case: Case, library: &Library, tera: &Tera) -> Result<Case> {
    let Some(stores) = Stores::find(&case.plan) else { return Ok(case) };
    let Case { plan, data, .. } = &mut case;
    let length = |buffer: usize| plan.buffers[buffer].layout.length_in(data.contents[buffer].len());
    let lengths = stores.outputs.iter().map(|output| length(output.buffer));
    let (chunks, rows) = (stores.words.div_ceil(WORDS), lengths.fold(data.rows as usize, usize::max));
    // With powers of two, every position is exact.
    let height = (rows * chunks).div_ceil(WIDTH).next_power_of_two().max(2);

    let tested = plan.modules[0].clone();
    let text = |stage: Stage| {
        let numbers = [("chunks", chunks), ("width", WIDTH), ("height", height)].map(|(key, own)| (key, own.into()));
        let [chunks, width, height] = numbers;
        let variables = [("stage", stage.name().into()), ("tested", tested.stage.name().into()), chunks, width, height];
        companions::render(TEMPLATE, variables, library, tera)
    };
    let own = stores.rewrite(&tested.assembly) + &text(tested.stage)?;
    let others = plan.modules[1..].iter().map(|module| module.stage);
    let others: Vec<Stage> = others.chain((tested.stage != Stage::Fragment).then_some(Stage::Fragment)).collect();
    plan.requirements.retain(|one| !is_for_stores(one));
    plan.modules.clear();
    add_module(plan, &own, tested.version())?.specialization = tested.specialization.clone();
    for stage in others {
        add_module(plan, &text(stage)?, Version(1, 0))?.label = Some(stage.name().into());
    }
    requirements::simplify(&mut plan.requirements);

    let extent = [WIDTH as u32, height as u32];
    let attachment = add_attachment(plan, extent);
    data.contents.push(vec![FILL_BYTE; WIDTH * height * WORDS * 4]);
    let vertices = Vertices { instances: chunks as u32, ..Vertices::first(data.rows) };
    let mut steps = vec![Step::DrawVertices { pipeline: 0, vertices }];
    for output in &stores.outputs {
        let own = &mut plan.buffers[output.buffer];
        let field =
            |place| Field { offset: 4 * (output.first_word + place * words_of(output.scalar)), scalar: output.scalar };
        own.layout = Layout::array((0..own.layout.element.len()).map(field).collect(), chunks * WORDS * 4);
        data.contents[output.buffer] = data.contents[attachment].clone();
        steps.push(Step::Copy { from: attachment, to: output.buffer, offset: 0 });
    }
    plan.steps.splice(..1, steps);
    for step in &plan.steps {
        if let Step::Check { buffer, expected } = *step {
            data.expected[expected].layout = plan.buffers[buffer].layout.clone();
        }
    }
    Ok(case)
}

fn add_module<'p>(plan: &'p mut Plan, fragment: &str, version: Version) -> Result<&'p mut Module> {
    let compiled = Compiled::new(link::link(fragment, version, &link::Baked::new())?, version)?;
    requirements::of_compiled(&compiled, &mut plan.requirements);
    Ok(plan.modules.push_mut(compiled.stage(&compiled.module.entry_points()[0], Vec::new())))
}

/// Gives its buffer.
fn add_attachment(plan: &mut Plan, extent: [u32; 2]) -> usize {
    let format = TexelFormat::holding(Scalar::unsigned(32), WORDS).expect("Vulkan has R32G32B32A32_UINT");
    let (buffer, has_patches) = (plan.buffers.len(), plan.modules.iter().any(|one| one.stage == Stage::TessEval));
    let mut attachment = Buffer::new("relay", format.layout());
    attachment.image = Some(Image::plane(format, extent));
    plan.buffers.push(attachment);
    let mut graphics = Graphics::new(extent, if has_patches { Topology::PatchList } else { Topology::PointList });
    graphics.colors.push(ColorAttachment { location: 0, buffer, level: 0 });
    plan.pipelines[0].modules = (0..plan.modules.len()).collect();
    plan.pipelines[0].graphics = Some(graphics);
    buffer
}
