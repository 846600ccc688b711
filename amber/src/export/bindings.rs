//! Descriptors as `BIND` statements.

use super::buffers::Declared;
use cts_gen_model::enumerant::Enumerant;
use cts_gen_model::image::Sampler;
use cts_gen_model::pipeline::{Binding, Descriptor, Pipeline};

#[derive(Default)]
pub struct Bindings {
    /// These go before the pipeline.
    pub samplers: String,
    pub statements: String,
}

impl Bindings {
    /// The names of its samplers begin with `prefix`.
    pub fn of(pipeline: &Pipeline, prefix: &str, buffers: &[Declared]) -> Result<Self, String> {
        // Amber makes an image for each role, with only that role's usage.
        if pipeline.image_usages().values().any(|usages| usages.len() > 1) {
            return Err("Amber cannot give an image two roles in one pipeline".into());
        }
        let mut bindings = Self::default();
        for array in pipeline.bindings.chunk_by(|one, next| one.slot() == next.slot()) {
            bindings.add(array, prefix, buffers)?;
        }
        if let Some(buffer) = pipeline.push_constants {
            bindings.statements += &format!("  BIND BUFFER {} AS push_constant\n", buffers[buffer].name);
        }
        Ok(bindings)
    }

    fn add(&mut self, array: &[Binding], prefix: &str, buffers: &[Declared]) -> Result<(), String> {
        let (descriptors, first) = (array.iter().map(|binding| &binding.descriptor), &array[0].descriptor);
        if descriptors.clone().filter_map(Descriptor::range).any(|range| !range.is_whole()) {
            return Err("only pipelines that bind whole buffers are exported".into());
        }
        if descriptors.clone().filter_map(Descriptor::image_view).any(|view| view.kind.is_array()) {
            return Err("Amber has no layered images".into());
        }
        let (set, number) = array[0].slot();
        let mut declare = |(element, sampler): (usize, &Sampler)| {
            let name = format!("{prefix}_sampler_{set}_{number}_{element}");
            self.samplers += &declaration(&name, sampler)?;
            Ok::<_, String>(name)
        };
        let plural = if array.len() > 1 { "_ARRAY" } else { "" };
        let names: Vec<&str> =
            descriptors.clone().filter_map(Descriptor::buffer).map(|one| &*buffers[one].name).collect();
        let buffer_as = |role: &str| format!("BUFFER{plural} {} AS {role}", names.join(" "));
        let bound = match first {
            Descriptor::StorageBuffer(_) => buffer_as("storage"),
            Descriptor::UniformBuffer(_) => buffer_as("uniform"),
            Descriptor::StorageTexelBuffer(_) => buffer_as("storage_texel_buffer"),
            Descriptor::UniformTexelBuffer(_) => buffer_as("uniform_texel_buffer"),
            Descriptor::StorageImage(_) => buffer_as("storage_image"),
            Descriptor::SampledImage(_) => buffer_as("sampled_image"),
            Descriptor::CombinedImageSampler(_, sampler) => {
                if descriptors.clone().any(|other| other.sampler() != Some(sampler)) {
                    return Err("Amber gives all of an array of combined image samplers one sampler".into());
                }
                buffer_as(&format!("combined_image_sampler SAMPLER {}", declare((0, sampler))?))
            }
            Descriptor::Sampler(_) => {
                let samplers = descriptors.filter_map(Descriptor::sampler).enumerate().map(declare);
                format!("SAMPLER{plural} {}", samplers.collect::<Result<Vec<_>, _>>()?.join(" "))
            }
        };
        self.statements += &format!("  BIND {bound} DESCRIPTOR_SET {set} BINDING {number}\n");
        Ok(())
    }
}

/// Amber has no mipmap mode, which does not matter to images of one level.
fn declaration(name: &str, sampler: &Sampler) -> Result<String, String> {
    if sampler.lod_bias != 0.0 {
        return Err("Amber's samplers have no bias".into());
    }
    let [u, v, w] = sampler.address_modes.map(Enumerant::name);
    let mut lines = vec![
        format!("SAMPLER {name} MAG_FILTER {} MIN_FILTER {}", sampler.mag_filter.name(), sampler.min_filter.name()),
        format!("ADDRESS_MODE_U {u} ADDRESS_MODE_V {v} ADDRESS_MODE_W {w} BORDER_COLOR {}", sampler.border.name()),
        format!("MIN_LOD {} MAX_LOD {}", with_point(sampler.min_lod), with_point(sampler.max_lod)),
    ];
    lines.extend(sampler.is_unnormalized.then(|| "UNNORMALIZED_COORDS".into()));
    lines.extend(sampler.compare.map(|compare| format!("COMPARE on COMPARE_OP {}", compare.name())));
    Ok(lines.join(" \\\n  ") + "\n")
}

/// Amber tells a float by its point.
fn with_point(number: f32) -> String {
    if number.fract() == 0.0 { format!("{number:.1}") } else { number.to_string() }
}
