//! The statements of a pipeline that give its vertex input and its fixed state.

use super::Parser;
use crate::lexer::Lexer;
use crate::script::Parsed;
use crate::state::{self, Drawing};
use crate::types;
use cts_gen_input::Result;
use cts_gen_model::graphics::Attribute;
use cts_gen_model::state::{BlendFactor, DepthBias, Stencil, Viewport};

impl Parser<'_> {
    /// `keyword` has been taken. `false` if it begins no such statement.
    pub(super) fn drawing_statement(&mut self, keyword: &str, drawing: &mut Drawing) -> Parsed<bool> {
        let (lexer, graphics) = (&mut self.lexer, &mut drawing.graphics);
        match keyword {
            "FRAMEBUFFER_SIZE" => graphics.extent = [lexer.positive("a width")?, lexer.positive("a height")?],
            "VIEWPORT" => graphics.state.viewport = Some(viewport(lexer)?),
            "POLYGON_MODE" => graphics.state.rasterization.polygon_mode = lexer.enumerant("a polygon mode", "")?,
            "PATCH_CONTROL_POINTS" => graphics.patch_control_points = lexer.positive("a number of control points")?,
            "DEPTH" => depth(lexer, drawing)?,
            "STENCIL" => stencil(lexer, drawing)?,
            "BLEND" => blend(lexer, drawing)?,
            "VERTEX_DATA" => {
                let attribute = self.attribute()?;
                self.settle(format!("the vertex data at location {}", attribute.location));
                graphics.attributes.retain(|other| other.location != attribute.location);
                graphics.attributes.push(attribute);
            }
            "INDEX_DATA" => drawing.indices = Some(self.indices()?),
            _ => return Ok(false),
        }
        if ["FRAMEBUFFER_SIZE", "VIEWPORT", "POLYGON_MODE", "PATCH_CONTROL_POINTS", "INDEX_DATA"].contains(&keyword) {
            self.settle(keyword.into());
        }
        Ok(true)
    }

    fn attribute(&mut self) -> Result<Attribute> {
        let lexer = &mut self.lexer;
        let (buffer, place) = (*self.buffers.find(lexer)?, lexer.place());
        lexer.keyword("LOCATION")?;
        let location = lexer.count("a location")?;
        let own = &self.script.buffers[buffer];
        let (mut format, mut element_bytes) = (own.format.clone(), own.layout.stride);
        let (mut offset, mut stride, mut is_per_instance) = (0, None, false);
        while !lexer.at_line_end() {
            match lexer.take() {
                "RATE" => is_per_instance = lexer.choose("a rate", &[("vertex", false), ("instance", true)])?,
                "OFFSET" => offset = lexer.count("an offset in bytes")?,
                "STRIDE" => stride = Some(lexer.positive("a stride")?),
                "FORMAT" => {
                    let (stated, layout) = types::read_format(lexer)?;
                    (format, element_bytes) = (Some(stated), layout.stride);
                }
                _ => return Err(lexer.not_one_of("a setting", ["RATE", "OFFSET", "STRIDE", "FORMAT"])),
            }
        }
        let no_format = || place.error(format!("the type of `{}` is no format of Vulkan's", own.name));
        let format = format.ok_or_else(|| no_format().help("give the attribute a FORMAT"))?;
        Ok(Attribute {
            location,
            buffer,
            format,
            offset,
            stride: stride.unwrap_or(element_bytes as u32),
            is_per_instance,
        })
    }

    fn indices(&mut self) -> Result<usize> {
        let buffer = *self.buffers.find(&mut self.lexer)?;
        let layout = &self.script.buffers[buffer].layout;
        match layout.element[..] {
            [only] if only.scalar.format().is_none() && only.end() == layout.stride && layout.stride <= 4 => Ok(buffer),
            _ => Err(self.lexer.error("indices are integers of 8, 16 or 32 bits, side by side")),
        }
    }
}

fn viewport(lexer: &mut Lexer) -> Result<Viewport> {
    let corner = [lexer.float("an x")?, lexer.float("a y")?];
    lexer.keyword("SIZE")?;
    let width = lexer.float("a width")?;
    // VUID-VkViewport-width-01770
    if width <= 0.0 {
        return Err(lexer.error("a viewport's width is above 0"));
    }
    let mut viewport = Viewport { corner, size: [width, lexer.float("a height")?], depths: [0.0, 1.0] };
    while !lexer.at_line_end() {
        let end = lexer.choose("MIN_DEPTH or MAX_DEPTH", &[("MIN_DEPTH", 0), ("MAX_DEPTH", 1)])?;
        viewport.depths[end] = lexer.float("a depth")?;
    }
    Ok(viewport)
}

fn labelled(lexer: &mut Lexer, label: &str) -> Result<f32> {
    lexer.keyword(label)?;
    lexer.float("a number")
}

fn depth(lexer: &mut Lexer, drawing: &mut Drawing) -> Result<()> {
    let start = lexer.place();
    while lexer.within_block(&start)? {
        match lexer.take() {
            "TEST" => drawing.depth_test.is_on = lexer.switch()?,
            "WRITE" => drawing.writes_depth = lexer.switch()?,
            "CLAMP" => drawing.graphics.state.rasterization.clamps_depth = lexer.switch()?,
            "COMPARE_OP" => drawing.depth_test.value = lexer.enumerant("a comparison", "")?,
            // AmberScript has no way to turn their test on.
            "BOUNDS" => drawing.depth_bounds.value = [labelled(lexer, "min")?, labelled(lexer, "max")?],
            "BIAS" => {
                let (constant, clamp) = (labelled(lexer, "constant")?, labelled(lexer, "clamp")?);
                drawing.depth_bias.value = DepthBias { constant, clamp, slope: labelled(lexer, "slope")? };
                drawing.depth_bias.is_on = true;
            }
            _ => return Err(lexer.not_one_of("a setting", ["TEST", "WRITE", "CLAMP", "COMPARE_OP", "BOUNDS", "BIAS"])),
        }
    }
    Ok(())
}

fn stencil(lexer: &mut Lexer, drawing: &mut Drawing) -> Result<()> {
    let start = lexer.place();
    let faces: &[usize] =
        lexer.choose("a face", &[("front", &[0][..]), ("back", &[1]), ("front_and_back", &[0, 1])])?;
    while lexer.within_block(&start)? {
        if lexer.accept("TEST") {
            drawing.stencil.is_on = lexer.switch()?;
            continue;
        }
        let setting = lexer.clone();
        for &face in faces {
            *lexer = setting.clone();
            stencil_setting(lexer, &mut drawing.stencil.value[face])?;
        }
    }
    Ok(())
}

fn stencil_setting(lexer: &mut Lexer, face: &mut Stencil) -> Result<()> {
    match lexer.take() {
        "FAIL_OP" => face.fail = lexer.enumerant("a stencil operation", "")?,
        "PASS_OP" => face.pass = lexer.enumerant("a stencil operation", "")?,
        "DEPTH_FAIL_OP" => face.depth_fail = lexer.enumerant("a stencil operation", "")?,
        "COMPARE_OP" => face.compare = lexer.enumerant("a comparison", "")?,
        "COMPARE_MASK" => face.compare_mask = lexer.count("a mask")?,
        "WRITE_MASK" => face.write_mask = lexer.count("a mask")?,
        "REFERENCE" => face.reference = lexer.count("a reference value")?,
        _ => {
            let known = [
                "TEST",
                "FAIL_OP",
                "PASS_OP",
                "DEPTH_FAIL_OP",
                "COMPARE_OP",
                "COMPARE_MASK",
                "WRITE_MASK",
                "REFERENCE",
            ];
            return Err(lexer.not_one_of("a setting", known));
        }
    }
    Ok(())
}

fn blend(lexer: &mut Lexer, drawing: &mut Drawing) -> Parsed {
    let (start, blend) = (lexer.place(), &mut drawing.blend.value);
    drawing.blend.is_on = true;
    while lexer.within_block(&start)? {
        match lexer.take() {
            "SRC_COLOR_FACTOR" => blend.color.source = blend_factor(lexer)?,
            "DST_COLOR_FACTOR" => blend.color.destination = blend_factor(lexer)?,
            "COLOR_OP" => blend.color.op = state::blend_op(lexer, "")?,
            "SRC_ALPHA_FACTOR" => blend.alpha.source = blend_factor(lexer)?,
            "DST_ALPHA_FACTOR" => blend.alpha.destination = blend_factor(lexer)?,
            "ALPHA_OP" => blend.alpha.op = state::blend_op(lexer, "")?,
            _ => {
                let known = [
                    "SRC_COLOR_FACTOR",
                    "DST_COLOR_FACTOR",
                    "COLOR_OP",
                    "SRC_ALPHA_FACTOR",
                    "DST_ALPHA_FACTOR",
                    "ALPHA_OP",
                ];
                return Err(lexer.not_one_of("a setting", known).into());
            }
        }
    }
    Ok(())
}

fn blend_factor(lexer: &mut Lexer) -> Result<BlendFactor> {
    // Amber misspells it.
    if lexer.accept("costant_alpha") { Ok(BlendFactor::ConstantAlpha) } else { lexer.enumerant("a blend factor", "") }
}
