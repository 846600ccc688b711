//! How pipelines use images, texel buffers and attachments. Usage bits, layouts and format features follow from it.

use crate::case::{Plan, Step};
use crate::graphics::{ClearValue, Graphics, ROW_PIXELS, Topology};
use crate::image::ImageView;
use crate::pipeline::{Descriptor, Pipeline, Stage, TexelView};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Sampled,
    Storage,
    ColorAttachment,
    DepthStencilAttachment,
}

/// By the number of the image's buffer.
pub type Usages = BTreeMap<usize, BTreeSet<Usage>>;

impl Usage {
    pub fn may_write(self) -> bool {
        self != Self::Sampled
    }
}

impl Pipeline {
    #[doc(hidden)]
    pub fn image_usages(&self) -> Usages {
        let mut usages = Usages::new();
        let mut add = |buffer, usage| usages.entry(buffer).or_default().insert(usage);
        for descriptor in self.descriptors() {
            if let Some(view) = descriptor.image_view() {
                add(view.buffer, if descriptor.is_storage() { Usage::Storage } else { Usage::Sampled });
            }
        }
        if let Some(graphics) = &self.graphics {
            for color in graphics.colors.iter().chain(&graphics.resolves) {
                add(color.buffer, Usage::ColorAttachment);
            }
            if let Some(depth) = &graphics.depth {
                add(depth.buffer, Usage::DepthStencilAttachment);
            }
        }
        usages
    }

    /// The levels that it may write, each after the number of its image's buffer.
    #[doc(hidden)]
    pub fn written_levels(&self) -> BTreeSet<(usize, u32)> {
        let views = self.descriptors().filter(|one| one.is_storage()).filter_map(Descriptor::image_view);
        let mut levels: BTreeSet<_> =
            views.flat_map(|view| view.levels.clone().map(|level| (view.buffer, level))).collect();
        if let Some(graphics) = &self.graphics {
            levels.extend(graphics.colors.iter().chain(&graphics.resolves).map(|color| (color.buffer, color.level)));
            levels.extend(graphics.depth.iter().map(|depth| (depth.buffer, 0)));
        }
        levels
    }

    #[doc(hidden)]
    pub fn descriptors(&self) -> impl Iterator<Item = &Descriptor> + Clone {
        self.bindings.iter().map(|binding| &binding.descriptor)
    }
}

impl Plan {
    /// `None` for a compute pipeline. One that states none draws points or one-vertex patches, into no attachment.
    #[doc(hidden)]
    pub fn graphics_of(&self, pipeline: &Pipeline) -> Option<Graphics> {
        let has = |stage| pipeline.modules.iter().any(|&module| self.modules[module].stage == stage);
        let topology = if has(Stage::TessControl) { Topology::PatchList } else { Topology::PointList };
        let for_rows = || Graphics::new(ROW_PIXELS, topology);
        (!has(Stage::Compute)).then(|| pipeline.graphics.clone().unwrap_or_else(for_rows))
    }

    /// Those of all pipelines and clears together.
    #[doc(hidden)]
    pub fn image_usages(&self) -> Usages {
        let mut all = Usages::new();
        for (buffer, usages) in self.pipelines.iter().flat_map(Pipeline::image_usages) {
            all.entry(buffer).or_default().extend(usages);
        }
        for step in &self.steps {
            let (buffer, usage) = match *step {
                Step::Clear { buffer, value: ClearValue::Color(_), .. } => (buffer, Usage::ColorAttachment),
                Step::Clear { buffer, .. } => (buffer, Usage::DepthStencilAttachment),
                _ => continue,
            };
            all.entry(buffer).or_default().insert(usage);
        }
        all
    }

    #[doc(hidden)]
    pub fn image_views(&self) -> impl Iterator<Item = &ImageView> {
        self.pipelines.iter().flat_map(Pipeline::descriptors).filter_map(Descriptor::image_view)
    }

    /// Each with whether it is a storage texel buffer.
    #[doc(hidden)]
    pub fn texel_buffers(&self) -> impl Iterator<Item = (&TexelView, bool)> {
        self.pipelines.iter().flat_map(Pipeline::descriptors).filter_map(|descriptor| match descriptor {
            Descriptor::StorageTexelBuffer(view) => Some((view, true)),
            Descriptor::UniformTexelBuffer(view) => Some((view, false)),
            _ => None,
        })
    }
}
