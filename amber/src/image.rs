//! A script's buffer as an image. Any buffer can be one, and takes its size from a pipeline that draws into it.

use crate::script::{Buffer, Parsed, Script, unsupported};
use crate::state::{DEFAULT_FORMAT, Drawing};
use crate::values::Contents;
use cts_gen_input::{Place, Result};
use cts_gen_model::image::Image;
use cts_gen_model::texel::TexelFormat;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Whether the script declares or uses the buffer as an image.
    pub is_image: bool,
    pub dimensions: u32,
    pub extent: [u32; 3],
    pub levels: u32,
    pub samples: u32,
}

impl Default for Shape {
    fn default() -> Self {
        Self { is_image: false, dimensions: 2, extent: [1; 3], levels: 1, samples: 1 }
    }
}

impl Shape {
    /// Those of level 0, which are all that the buffer holds.
    pub fn texels(&self) -> usize {
        self.extent.into_iter().fold(1, |all, side| all.saturating_mul(side as usize))
    }
}

impl Buffer {
    /// It has no size until a pipeline gives it one.
    pub fn of_format(name: &str, format: TexelFormat, place: Place) -> Self {
        let layout = format.layout();
        Self { format: Some(format), ..Self::new(name, layout, 0, Contents::ZEROS, place) }
    }

    pub fn default_framebuffer(place: Place) -> Self {
        Self::of_format("framebuffer", TexelFormat::named(DEFAULT_FORMAT).expect("Vulkan has it"), place)
    }

    /// The image that a device can make of it. `place` is where the script asks for that.
    pub fn image(&self, place: &Place) -> Parsed<Image> {
        let Shape { dimensions, extent, levels, samples, .. } = self.shape;
        let refuse = |cause: &str| Err(place.error(format!("`{}` cannot be an image: {cause}", self.name)).into());
        let Some(format) = self.format.clone() else { return refuse("its type is no format of Vulkan's") };
        if format.bytes() != self.layout.stride {
            return unsupported(format!("images whose texels are padded, as Amber pads those of {format}"));
        }
        let image = Image { format, dimensions, extent, levels, layers: 1, samples };
        if self.size == 0 {
            refuse("it has no size, since no pipeline draws into it")
        } else if self.size < self.shape.texels().saturating_mul(self.layout.stride) {
            refuse(&format!("its {} bytes are too few for {image}", self.size))
        } else if extent[dimensions as usize..].iter().any(|side| *side > 1) {
            refuse(&format!("it has {dimensions} dimensions, but a size along another"))
        } else if levels > image.most_levels() {
            refuse(&format!("it has {levels} levels, but room for {}", image.most_levels()))
        } else if samples > 1 && (levels > 1 || dimensions != 2) {
            // VUID-VkImageCreateInfo-samples-02257
            refuse("with several samples it must have two dimensions and one level")
        } else {
            Ok(image)
        }
    }
}

impl Script {
    /// Gives each attachment the size of the framebuffer.
    pub fn size_attachments(&mut self, drawing: &Drawing, place: &Place) -> Result<()> {
        for (buffer, level) in drawing.attachments() {
            self.size_attachment(buffer, level, drawing.graphics.extent, place)?;
        }
        // Amber has no way to say it, and Vulkan wants them equal.
        if let (Some(depth), Some(color)) = (drawing.depth_buffer, drawing.graphics.colors.first()) {
            let samples = self.buffers[color.buffer].shape.samples;
            self.buffers[depth].shape.samples = samples.max(self.buffers[depth].shape.samples);
        }
        Ok(())
    }

    pub fn size_attachment(&mut self, buffer: usize, level: u32, extent: [u32; 2], place: &Place) -> Result<()> {
        let buffer = &mut self.buffers[buffer];
        let [width, height] = extent.map(|side| side.saturating_mul(2u32.saturating_pow(level)));
        let dimensions = if buffer.shape.dimensions == 1 && height == 1 { 1 } else { 2 };
        buffer.shape = Shape { is_image: true, dimensions, extent: [width, height, 1], ..buffer.shape };
        let size = buffer.shape.texels().saturating_mul(buffer.layout.stride);
        let before = std::mem::replace(&mut buffer.size, size);
        self.reserve(size.saturating_sub(before), place)
    }
}
