//! One set of inputs that a search has found, for what a case leaves open.

use crate::inputs::recipe::Recipe;
use cts_gen_model::Extent;
use cts_gen_model::image::Image;
use cts_gen_model::pipeline::Specialization;
use cts_gen_reference::execution::Picture;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub specialization: Vec<Specialization>,
    /// A stage with no workgroups has as many rows as the first says.
    pub groups: [u32; 3],
    /// One for each of the recipe's.
    pub buffers: Vec<Supplied>,
}

/// What is `None` stays as the case has it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Supplied {
    pub length: Option<usize>,
    pub image: Option<Image>,
    pub values: Option<Arc<[u64]>>,
}

impl Recipe {
    /// The module has the trial's specialization already.
    pub fn with_trial(mut self, trial: &Trial) -> Self {
        if self.draw.is_none() && !self.has_stated_extent {
            self.extent = self.extent.map(|_| Extent::Fixed(trial.groups));
            self.rows = Some(trial.groups.iter().chain(&self.local_size).map(|side| *side as usize).product());
        }
        for (buffer, supplied) in self.buffers.iter_mut().zip(&trial.buffers) {
            if let Some((image, picture)) = supplied.image.clone().zip(buffer.picture.clone()) {
                buffer.set_picture(Picture { image, ..picture });
            }
            buffer.length = supplied.length.or(buffer.length);
            buffer.contents = supplied.values.clone().or(buffer.contents.take());
        }
        self
    }
}
