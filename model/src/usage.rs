//! How pipelines use images and texel buffers. Usage bits, layouts and format features follow from it.

use crate::case::Plan;
use crate::image::ImageView;
use crate::pipeline::{Descriptor, Pipeline, TexelView};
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
            for color in &graphics.colors {
                add(color.buffer, Usage::ColorAttachment);
            }
            if let Some(depth) = &graphics.depth {
                add(depth.buffer, Usage::DepthStencilAttachment);
            }
        }
        usages
    }

    #[doc(hidden)]
    pub fn descriptors(&self) -> impl Iterator<Item = &Descriptor> + Clone {
        self.bindings.iter().map(|binding| &binding.descriptor)
    }
}

impl Plan {
    /// Those of all pipelines together.
    #[doc(hidden)]
    pub fn image_usages(&self) -> Usages {
        let mut all = Usages::new();
        for (buffer, usages) in self.pipelines.iter().flat_map(Pipeline::image_usages) {
            all.entry(buffer).or_default().extend(usages);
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
