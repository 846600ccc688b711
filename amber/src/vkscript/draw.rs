//! `draw`, `clear`, and `probe` of pixels.

use super::Parser;
use crate::draw::{Draw, Rectangle};
use crate::lexer::Lexer;
use crate::pixels::Pixels;
use crate::script::Parsed;
use crate::state;
use cts_gen_input::{Place, Result};
use cts_gen_model::case::Step;
use cts_gen_model::graphics::{ColorAttachment, Topology, Vertices};

impl Parser {
    /// Gives the color buffer. The first command that needs the attachments makes them.
    fn target(&mut self, place: &Place) -> Result<usize> {
        let drawing = &mut self.pipeline.drawing;
        if let Some(color) = self.framebuffer.take() {
            let buffer = self.script.add_buffer(color)?;
            drawing.graphics.colors.push(ColorAttachment { location: 0, buffer, level: 0 });
            drawing.depth_buffer = self.depth_buffer.take().map(|depth| self.script.add_buffer(depth)).transpose()?;
            self.script.size_attachments(drawing, place)?;
        }
        Ok(drawing.graphics.colors[0].buffer)
    }

    pub(super) fn draw(&mut self, lexer: &mut Lexer, place: &Place) -> Result<Step> {
        let is_rectangle = lexer.choose("rect or arrays", &[("rect", true), ("arrays", false)])?;
        let draw = if is_rectangle { self.rectangle(lexer)? } else { self.arrays(lexer)? };
        self.target(place)?;
        let pipeline = self.current_pipeline(true, place)?;
        self.script.draw(pipeline, draw, place)
    }

    fn rectangle(&self, lexer: &mut Lexer) -> Result<Draw> {
        let [is_in_pixels, is_patch] = flags(lexer, ["ortho", "patch"]);
        let corner = [lexer.float("an x")?, lexer.float("a y")?];
        let area = Rectangle { corner, size: [lexer.float("a width")?, lexer.float("a height")?] };
        let area = if is_in_pixels { area.normalized(self.pipeline.drawing.graphics.extent) } else { area };
        Ok(Draw::Rectangle(area, if is_patch { Topology::PatchList } else { Topology::TriangleStrip }))
    }

    fn arrays(&self, lexer: &mut Lexer) -> Result<Draw> {
        let [is_indexed, is_instanced] = flags(lexer, ["indexed", "instanced"]);
        let indices = self.pipeline.drawing.indices.filter(|_| is_indexed);
        if is_indexed && indices.is_none() {
            return Err(lexer.error("the script has no [indices]"));
        }
        let topology = state::topology(lexer)?;
        let first = lexer.count_in("the first vertex", 0..=i32::MAX as u32)?;
        let count = lexer.count("a number of vertices")?;
        let instances = if is_instanced && !lexer.at_line_end() { lexer.count("a number of instances")? } else { 1 };
        Ok(Draw::Arrays(topology, Vertices { first, count, first_instance: 0, instances, indices }))
    }

    pub(super) fn clear(&mut self, lexer: &mut Lexer) -> Result<Vec<Step>> {
        let (place, values) = (lexer.place(), &mut self.pipeline.drawing.clear);
        match lexer.take() {
            "color" => {
                values.color.iter_mut().try_for_each(|one| lexer.float("a channel's value").map(|it| *one = it))?
            }
            "depth" => values.depth = lexer.float("a depth")?,
            "stencil" => values.stencil = lexer.count("a stencil value")?,
            "" => {
                self.target(&place)?;
                self.pipeline.is_parent = true;
                return Ok(self.pipeline.drawing.clear_steps());
            }
            _ => return Err(lexer.not_one_of("what to clear with", ["color", "depth", "stencil"])),
        }
        Ok(Vec::new())
    }

    /// A relative probe counts in fractions of the framebuffer.
    pub(super) fn probe_pixels(&mut self, lexer: &mut Lexer, is_relative: bool) -> Parsed<Step> {
        let (place, extent) = (lexer.place(), self.pipeline.drawing.graphics.extent);
        let coordinates = if lexer.accept("all") {
            0
        } else if lexer.accept("rect") {
            4
        } else {
            2
        };
        let channels = lexer.choose("rgb, rgba or ssbo", &[("rgb", 3), ("rgba", 4)])?;
        let numbers = tuple(lexer, coordinates, "a coordinate")?;
        if numbers.iter().any(|number| *number < 0.0) {
            return Err(lexer.error("the place and the size of a probe are not negative").into());
        }
        let scale = if is_relative { extent.map(|side| side as f32) } else { [1.0; 2] };
        let in_pixels = |pair: [f32; 2]| [0, 1].map(|axis| (pair[axis] * scale[axis]) as u32);
        let (corner, size) = match numbers[..] {
            [x, y, width, height] => (in_pixels([x, y]), in_pixels([width, height])),
            [x, y] => (in_pixels([x, y]), [1, 1]),
            _ => ([0, 0], extent),
        };
        let color = tuple(lexer, channels, "a channel's value")?;
        let buffer = self.target(&place)?;
        self.unused_tolerance = None;
        self.script.probe_pixels(buffer, Pixels { corner, size, color: &color, tolerances: &self.tolerances }, place)
    }
}

/// Which of two words come next, in either order.
fn flags(lexer: &mut Lexer, words: [&str; 2]) -> [bool; 2] {
    let mut found = [false; 2];
    while let Some(index) = words.iter().position(|word| lexer.accept(word)) {
        found[index] = true;
    }
    found
}

/// Numbers, with or without commas and parentheses.
fn tuple(lexer: &mut Lexer, count: usize, what: &str) -> Result<Vec<f32>> {
    let is_enclosed = count > 0 && lexer.accept("(");
    let mut numbers = Vec::new();
    while numbers.len() < count {
        if !numbers.is_empty() {
            lexer.accept(",");
        }
        numbers.push(lexer.float(what)?);
    }
    if is_enclosed {
        lexer.keyword(")")?;
    }
    Ok(numbers)
}
