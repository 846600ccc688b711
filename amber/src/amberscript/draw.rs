//! The commands of graphics pipelines, and expectations on pixels.

use super::Parser;
use crate::draw::{Draw, Rectangle};
use crate::lexer::Lexer;
use crate::pixels::Pixels;
use crate::probe::Tolerances;
use crate::script::{Buffer, Parsed};
use crate::state;
use cts_gen_input::{Place, Result};
use cts_gen_model::case::Step;
use cts_gen_model::graphics::{ColorAttachment, Topology, Vertices};

/// The buffer that a pipeline with no color attachment draws into.
const DEFAULT_TARGET: &str = "framebuffer";

impl Parser<'_> {
    pub(super) fn draw(&mut self, pipeline: usize) -> Result<Step> {
        let (kind, place) = (self.lexer.take(), self.lexer.place());
        let draw = match kind {
            "DRAW_RECT" => Draw::Rectangle(self.rectangle(pipeline)?, Topology::TriangleStrip),
            "DRAW_GRID" => {
                let area = self.rectangle(pipeline)?;
                self.lexer.keyword("CELLS")?;
                Draw::Grid(
                    area,
                    [self.lexer.positive("a number of columns")?, self.lexer.positive("a number of rows")?],
                )
            }
            "DRAW_ARRAY" => {
                self.lexer.keyword("AS")?;
                Draw::Arrays(state::topology(&mut self.lexer)?, self.vertices(pipeline, &place)?)
            }
            _ => return Err(self.lexer.not_one_of("a draw", ["DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY"])),
        };
        self.ensure_color(pipeline)?;
        self.script.draw(pipeline, draw, &place)
    }

    fn rectangle(&mut self, pipeline: usize) -> Result<Rectangle> {
        let lexer = &mut self.lexer;
        lexer.keyword("POS")?;
        let corner = [lexer.float("an x")?, lexer.float("a y")?];
        lexer.keyword("SIZE")?;
        let size = [lexer.float("a width")?, lexer.float("a height")?];
        Ok(Rectangle { corner, size }.normalized(self.script.pipelines[pipeline].drawing.graphics.extent))
    }

    fn vertices(&mut self, pipeline: usize, place: &Place) -> Result<Vertices> {
        let (lexer, drawing) = (&mut self.lexer, &self.script.pipelines[pipeline].drawing);
        let (mut vertices, mut count) = (Vertices::first(0), None);
        while !lexer.at_line_end() {
            match lexer.take() {
                "INDEXED" if drawing.indices.is_none() => return Err(lexer.error("the pipeline has no INDEX_DATA")),
                "INDEXED" => vertices.indices = drawing.indices,
                "START_IDX" => vertices.first = lexer.count_in("a vertex", 0..=i32::MAX as u32)?,
                "COUNT" => count = Some(lexer.positive("a number of vertices")?),
                "START_INSTANCE" => vertices.first_instance = lexer.count("an instance")?,
                "INSTANCE_COUNT" => vertices.instances = lexer.positive("a number of instances")?,
                _ => {
                    let known = ["INDEXED", "START_IDX", "COUNT", "START_INSTANCE", "INSTANCE_COUNT"];
                    return Err(lexer.not_one_of("a setting of the draw", known));
                }
            }
        }
        if let Some(count) = count {
            return Ok(Vertices { count, ..vertices });
        }
        let counted = vertices.indices.or(drawing.graphics.attributes.first().map(|attribute| attribute.buffer));
        let counted =
            counted.ok_or_else(|| place.error("the pipeline has no VERTEX_DATA, so the draw needs a COUNT"))?;
        let Buffer { name, size, layout, .. } = &self.script.buffers[counted];
        let elements = (size / layout.stride) as u32;
        let past_end = || place.error(format!("START_IDX is past the {elements} elements of `{name}`"));
        Ok(Vertices { count: elements.checked_sub(vertices.first).ok_or_else(past_end)?, ..vertices })
    }

    /// `keyword` is `CLEAR`, or sets a value for it.
    pub(super) fn clear(&mut self, keyword: &str) -> Result<Vec<Step>> {
        let lexer = &mut self.lexer;
        let index = *self.pipelines.find(lexer)?;
        let pipeline = &mut self.script.pipelines[index];
        if !pipeline.is_graphics {
            return Err(lexer.error(format!("{keyword} takes a graphics pipeline")));
        }
        let values = &mut pipeline.drawing.clear;
        match keyword {
            "CLEAR_COLOR" => values.color = [channel(lexer)?, channel(lexer)?, channel(lexer)?, channel(lexer)?],
            "CLEAR_DEPTH" => values.depth = lexer.float("a depth")?,
            "CLEAR_STENCIL" => values.stencil = lexer.count_in("a stencil value", 0..=255)?,
            _ => {
                pipeline.is_parent = true;
                self.ensure_color(index)?;
                return Ok(self.script.pipelines[index].drawing.clear_steps());
            }
        }
        Ok(Vec::new())
    }

    fn ensure_color(&mut self, index: usize) -> Result<()> {
        let pipeline = &self.script.pipelines[index];
        if !pipeline.drawing.graphics.colors.is_empty() {
            return Ok(());
        }
        let (extent, place) = (pipeline.drawing.graphics.extent, pipeline.place.clone());
        let buffer = match self.buffers.all.get(DEFAULT_TARGET) {
            Some(&declared) => declared,
            None => self.script.add_buffer(Buffer::default_framebuffer(place.clone()))?,
        };
        self.script.pipelines[index].drawing.graphics.colors.push(ColorAttachment { location: 0, buffer, level: 0 });
        self.script.size_attachment(buffer, 0, extent, &place)
    }

    /// Amber attaches it to compute pipelines too, and some scripts size a storage image that way.
    pub(super) fn size_default_framebuffer(&mut self) -> Result<()> {
        let sizeless = self.buffers.all.get(DEFAULT_TARGET).filter(|&&buffer| self.script.buffers[buffer].size == 0);
        let last = self.script.pipelines.iter().rfind(|pipeline| pipeline.drawing.graphics.colors.is_empty());
        let (Some(&buffer), Some(pipeline)) = (sizeless, last) else { return Ok(()) };
        let (extent, place) = (pipeline.drawing.graphics.extent, pipeline.place.clone());
        self.script.size_attachment(buffer, 0, extent, &place)
    }

    /// Reads what follows the x of `IDX`, which is at `place`.
    pub(super) fn expect_pixels(&mut self, buffer: usize, x: u32, place: Place) -> Parsed<Step> {
        let lexer = &mut self.lexer;
        let corner = [x, lexer.count("a y")?];
        lexer.keyword("SIZE").map_err(|error| error.help("a buffer's IDX is one offset, in bytes"))?;
        let size = [lexer.positive("a width")?, lexer.positive("a height")?];
        let channels = lexer.choose("EQ_RGB or EQ_RGBA", &[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
        let color = (0..channels).map(|_| channel(lexer)).collect::<Result<Vec<_>>>()?;
        let tolerances = if lexer.accept("TOLERANCE") { Tolerances::read(lexer)? } else { Tolerances::default() };
        self.script.probe_pixels(buffer, Pixels { corner, size, color: &color, tolerances: &tolerances }, place)
    }
}

fn channel(lexer: &mut Lexer) -> Result<f32> {
    Ok(lexer.count_in("a channel's value", 0..=255)? as f32 / 255.0)
}
