//! `IMAGE` and `SAMPLER`.

use super::{DataType, Parser};
use crate::image::Shape;
use crate::script::{Buffer, Parsed};
use cts_gen_input::Result;
use cts_gen_model::image::{CompareOp, Sampler};
use cts_gen_spirv::types::Rules;

const SIDES: [&str; 3] = ["WIDTH", "HEIGHT", "DEPTH"];
const IMAGE_SETTINGS: [&str; 13] = [
    "DATA_TYPE",
    "FORMAT",
    "DIM_1D",
    "DIM_2D",
    "DIM_3D",
    "WIDTH",
    "HEIGHT",
    "DEPTH",
    "MIP_LEVELS",
    "SAMPLES",
    "DATA",
    "FILL",
    "SERIES_FROM",
];
const SAMPLER_SETTINGS: [&str; 12] = [
    "MAG_FILTER",
    "MIN_FILTER",
    "ADDRESS_MODE_U",
    "ADDRESS_MODE_V",
    "ADDRESS_MODE_W",
    "BORDER_COLOR",
    "MIN_LOD",
    "MAX_LOD",
    "NORMALIZED_COORDS",
    "UNNORMALIZED_COORDS",
    "COMPARE",
    "COMPARE_OP",
];

impl Parser<'_> {
    pub(super) fn image(&mut self) -> Parsed {
        let name = self.buffers.fresh(&mut self.lexer)?;
        let place = self.lexer.place();
        let (mut shape, mut data_type) = (Shape { is_image: true, ..Shape::default() }, None);
        let (mut dimensions, mut sides) = (None, [None; 3]);
        while !["", "DATA", "FILL", "SERIES_FROM"].contains(&self.lexer.peek().text) {
            if self.levels_or_samples(&mut shape)? {
                continue;
            }
            match self.lexer.take() {
                "DATA_TYPE" | "FORMAT" => data_type = Some(self.data_type()?),
                "DIM_1D" => dimensions = Some(1),
                "DIM_2D" => dimensions = Some(2),
                "DIM_3D" => dimensions = Some(3),
                "WIDTH" => sides[0] = Some(self.lexer.positive("a width")?),
                "HEIGHT" => sides[1] = Some(self.lexer.positive("a height")?),
                "DEPTH" => sides[2] = Some(self.lexer.positive("a depth")?),
                _ => return Err(self.lexer.not_one_of("a setting of the image", IMAGE_SETTINGS).into()),
            }
        }
        if let Some(axis) = sides[..dimensions.unwrap_or(1) as usize].iter().position(Option::is_none) {
            return Err(place.error(format!("the image needs a {}", SIDES[axis])).into());
        }
        (shape.dimensions, shape.extent) = (dimensions.unwrap_or(2), sides.map(|side| side.unwrap_or(1)));
        let DataType { element, format, .. } =
            data_type.ok_or_else(|| place.error("the image needs a FORMAT or a DATA_TYPE"))?;
        let layout = element.layout(Rules::Std430).map_err(|cause| place.error(cause))?;
        let (size, contents) = self.sized_contents(&layout, shape.texels(), &mut shape)?;
        let index =
            self.script.add_buffer(Buffer { format, shape, ..Buffer::new(name, layout, size, contents, place) })?;
        self.buffers.all.insert(name, index);
        Ok(())
    }

    /// Reads `MIP_LEVELS` or `SAMPLES`, if one comes next.
    pub(super) fn levels_or_samples(&mut self, shape: &mut Shape) -> Result<bool> {
        if self.lexer.accept("MIP_LEVELS") {
            shape.levels = self.lexer.count_in("a number of levels", 1..=u32::BITS)?;
        } else if self.lexer.accept("SAMPLES") {
            shape.samples = self.lexer.count("a number of samples")?;
            if !shape.samples.is_power_of_two() || shape.samples > 64 {
                return Err(self.lexer.error("the number of samples is a power of two, up to 64"));
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn sampler(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        let (name, place) = (self.samplers.fresh(lexer)?, lexer.place());
        let mut sampler = Sampler { max_lod: 1.0, ..Sampler::default() };
        let (mut compares, mut compare_op) = (false, CompareOp::Never);
        while !lexer.at_line_end() {
            match lexer.take() {
                "MAG_FILTER" => sampler.mag_filter = lexer.enumerant("a filter", "")?,
                "MIN_FILTER" => sampler.min_filter = lexer.enumerant("a filter", "")?,
                "ADDRESS_MODE_U" => sampler.address_modes[0] = lexer.enumerant("an address mode", "")?,
                "ADDRESS_MODE_V" => sampler.address_modes[1] = lexer.enumerant("an address mode", "")?,
                "ADDRESS_MODE_W" => sampler.address_modes[2] = lexer.enumerant("an address mode", "")?,
                "BORDER_COLOR" => sampler.border = lexer.enumerant("a border color", "")?,
                "MIN_LOD" => sampler.min_lod = lexer.float("a level of detail")?,
                "MAX_LOD" => sampler.max_lod = lexer.float("a level of detail")?,
                "NORMALIZED_COORDS" => sampler.is_unnormalized = false,
                "UNNORMALIZED_COORDS" => (sampler.is_unnormalized, sampler.min_lod, sampler.max_lod) = (true, 0.0, 0.0),
                "COMPARE" => compares = lexer.switch()?,
                "COMPARE_OP" => compare_op = lexer.enumerant("a comparison", "")?,
                _ => return Err(lexer.not_one_of("a setting of the sampler", SAMPLER_SETTINGS)),
            }
        }
        // VUID-VkSamplerCreateInfo-maxLod-01973
        if sampler.max_lod < sampler.min_lod {
            return Err(place.error(format!("MAX_LOD is {}, which is below MIN_LOD", sampler.max_lod)));
        }
        self.samplers.all.insert(name, Sampler { compare: compares.then_some(compare_op), ..sampler });
        Ok(())
    }
}
