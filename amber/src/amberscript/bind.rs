//! `BIND`.

use super::Parser;
use crate::script::{Parsed, Pipeline, unsupported};
use cts_gen_input::{Place, Result};
use cts_gen_model::graphics::ColorAttachment;
use cts_gen_model::image::{ImageView, ViewKind};
use cts_gen_model::pipeline::{Binding, BufferRange, Descriptor, TexelView};

/// What follows `AS`.
#[derive(Clone, Copy)]
enum Role {
    Plain(fn(BufferRange) -> Descriptor),
    Dynamic(fn(BufferRange) -> Descriptor),
    Texel(fn(TexelView) -> Descriptor),
    StorageImage,
    SampledImage,
    CombinedImageSampler,
    Single(Single),
}

/// The roles that take no descriptor, and so no array.
#[derive(Clone, Copy)]
enum Single {
    PushConstants,
    Color,
    DepthStencil,
    Resolve,
}

const ROLES: [(&str, Role); 13] = [
    ("storage", Role::Plain(Descriptor::StorageBuffer)),
    ("uniform", Role::Plain(Descriptor::UniformBuffer)),
    ("storage_dynamic", Role::Dynamic(Descriptor::StorageBuffer)),
    ("uniform_dynamic", Role::Dynamic(Descriptor::UniformBuffer)),
    ("storage_texel_buffer", Role::Texel(Descriptor::StorageTexelBuffer)),
    ("uniform_texel_buffer", Role::Texel(Descriptor::UniformTexelBuffer)),
    ("storage_image", Role::StorageImage),
    ("sampled_image", Role::SampledImage),
    ("combined_image_sampler", Role::CombinedImageSampler),
    ("push_constant", Role::Single(Single::PushConstants)),
    ("color", Role::Single(Single::Color)),
    ("depth_stencil", Role::Single(Single::DepthStencil)),
    ("resolve", Role::Single(Single::Resolve)),
];

/// More than any device has.
const MOST_COLOR_LOCATION: u32 = 255;

impl Parser<'_> {
    pub(super) fn bind(&mut self, pipeline: &mut Pipeline) -> Parsed {
        let place = self.lexer.place();
        match self.lexer.take() {
            kind @ ("BUFFER" | "BUFFER_ARRAY") => self.bind_buffers(pipeline, kind == "BUFFER_ARRAY", &place),
            kind @ ("SAMPLER" | "SAMPLER_ARRAY") => {
                let mut samplers = vec![*self.samplers.find(&mut self.lexer)?];
                while kind == "SAMPLER_ARRAY" && !["DESCRIPTOR_SET", "KERNEL", ""].contains(&self.lexer.peek().text) {
                    samplers.push(*self.samplers.find(&mut self.lexer)?);
                }
                let slot = self.slot()?;
                self.fill_slot(pipeline, slot, samplers.into_iter().map(Descriptor::Sampler).collect(), &place);
                Ok(())
            }
            "ACCELERATION_STRUCTURE" => unsupported("ray tracing"),
            _ => Err(self
                .lexer
                .not_one_of("what to bind", ["BUFFER", "BUFFER_ARRAY", "SAMPLER", "SAMPLER_ARRAY"])
                .into()),
        }
    }

    fn bind_buffers(&mut self, pipeline: &mut Pipeline, is_array: bool, place: &Place) -> Parsed {
        let mut buffers = vec![*self.buffers.find(&mut self.lexer)?];
        while is_array && !["AS", ""].contains(&self.lexer.peek().text) {
            buffers.push(*self.buffers.find(&mut self.lexer)?);
        }
        if self.lexer.accept("KERNEL") {
            return unsupported("shaders in OpenCL C");
        }
        self.lexer.keyword("AS")?;
        let role = self.lexer.choose("the kind of binding", &ROLES)?;
        let mut ranges: Vec<_> = buffers.iter().copied().map(BufferRange::whole).collect();
        let (slot, descriptors) = match role {
            Role::Single(_) if is_array => return Err(self.lexer.error("this takes one buffer, not an array").into()),
            Role::Single(role) => return Ok(self.bind_single(pipeline, buffers[0], role)?),
            Role::Plain(descriptor) | Role::Dynamic(descriptor) => {
                let slot = self.slot()?;
                self.read_ranges(matches!(role, Role::Dynamic(_)), &mut ranges)?;
                (slot, ranges.into_iter().map(descriptor).collect())
            }
            Role::Texel(descriptor) => {
                let slot = self.slot()?;
                let view = |range: BufferRange| {
                    let format = self.script.buffers[range.buffer].format.as_ref()?.to_string();
                    Some(descriptor(TexelView { range, format }))
                };
                let views: Option<Vec<_>> = ranges.into_iter().map(view).collect();
                (slot, views.ok_or_else(|| place.error("a texel buffer holds scalars, vectors or a format"))?)
            }
            Role::StorageImage => {
                let first_level =
                    |view: ImageView| ImageView { levels: view.levels.start..view.levels.start + 1, ..view };
                (
                    self.slot()?,
                    self.views(&buffers)?.into_iter().map(first_level).map(Descriptor::StorageImage).collect(),
                )
            }
            Role::SampledImage => {
                (self.slot()?, self.views(&buffers)?.into_iter().map(Descriptor::SampledImage).collect())
            }
            Role::CombinedImageSampler => {
                self.lexer.keyword("SAMPLER")?;
                let sampler = *self.samplers.find(&mut self.lexer)?;
                let combine = |view| Descriptor::CombinedImageSampler(view, sampler);
                (self.slot()?, self.views(&buffers)?.into_iter().map(combine).collect())
            }
        };
        self.fill_slot(pipeline, slot, descriptors, place);
        Ok(())
    }

    fn fill_slot(&mut self, pipeline: &mut Pipeline, slot: (u32, u32), descriptors: Vec<Descriptor>, place: &Place) {
        let (set, binding) = slot;
        self.settle(format!("binding {binding} of set {set}"));
        pipeline.bindings.retain(|(other, _)| other.slot() != slot);
        let bound = |descriptor| (Binding { set, binding, descriptor }, place.clone());
        pipeline.bindings.extend(descriptors.into_iter().map(bound));
    }

    fn bind_single(&mut self, pipeline: &mut Pipeline, buffer: usize, role: Single) -> Result<()> {
        let graphics = &mut pipeline.drawing.graphics;
        match role {
            Single::PushConstants => {
                self.settle("its push constants".into());
                pipeline.push_constants = Some(buffer);
            }
            Single::Color => {
                self.lexer.keyword("LOCATION")?;
                let location = self.lexer.count_in("a location", 0..=MOST_COLOR_LOCATION)?;
                self.settle(format!("the color at location {location}"));
                graphics.colors.retain(|other| other.location != location);
                graphics.colors.push(ColorAttachment { location, buffer, level: self.base_level(&[buffer])? });
            }
            Single::DepthStencil => {
                self.settle("its depth_stencil buffer".into());
                pipeline.drawing.depth_buffer = Some(buffer);
            }
            Single::Resolve => {
                let location = graphics.resolves.len() as u32;
                graphics.resolves.push(ColorAttachment { location, buffer, level: 0 });
            }
        }
        Ok(())
    }

    /// Reads the level that they begin at.
    fn views(&mut self, buffers: &[usize]) -> Result<Vec<ImageView>> {
        let first = self.base_level(buffers)?;
        let view = |&buffer: &usize| {
            let shape = &mut self.script.buffers[buffer].shape;
            shape.is_image = true;
            ImageView { buffer, kind: ViewKind::Plane, levels: first..shape.levels }
        };
        Ok(buffers.iter().map(view).collect())
    }

    fn base_level(&mut self, buffers: &[usize]) -> Result<u32> {
        if !self.lexer.accept("BASE_MIP_LEVEL") {
            return Ok(0);
        }
        let levels = buffers.iter().map(|&buffer| self.script.buffers[buffer].shape.levels).min().unwrap_or(1);
        self.lexer.count_in("a level", 0..=levels - 1)
    }

    /// The set and the binding.
    fn slot(&mut self) -> Parsed<(u32, u32)> {
        if self.lexer.accept("KERNEL") {
            return unsupported("shaders in OpenCL C");
        }
        self.lexer.keyword("DESCRIPTOR_SET")?;
        let set = self.lexer.count("the number of a set")?;
        self.lexer.keyword("BINDING")?;
        Ok((set, self.lexer.count("the number of a binding")?))
    }

    /// Each keyword is followed by a number for every buffer.
    fn read_ranges(&mut self, is_dynamic: bool, ranges: &mut [BufferRange]) -> Result<()> {
        let lexer = &mut self.lexer;
        if is_dynamic {
            lexer.keyword("OFFSET")?;
            for range in ranges.iter_mut() {
                range.dynamic_offset = Some(lexer.count("an offset for each buffer")?);
            }
        }
        if lexer.accept("DESCRIPTOR_OFFSET") {
            for range in ranges.iter_mut() {
                range.offset = lexer.count("an offset for each buffer")? as usize;
            }
        }
        if lexer.accept("DESCRIPTOR_RANGE") {
            for range in ranges {
                let is_whole_size = lexer.accept("-1") || lexer.accept(&u64::MAX.to_string());
                if !is_whole_size {
                    range.size = Some(lexer.count("a range for each buffer")? as usize);
                }
            }
        }
        Ok(())
    }
}
