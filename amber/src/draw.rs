//! The draws and clears of both languages, as steps.

use crate::script::{Buffer, Pipeline, Script};
use crate::state::Drawing;
use crate::values::Contents;
use cts_gen_input::{Place, Result};
use cts_gen_model::case::Step;
use cts_gen_model::graphics::{Attribute, ClearValue, Topology, Vertices};
use cts_gen_model::texel::TexelFormat;

/// In normalized device coordinates.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub corner: [f32; 2],
    pub size: [f32; 2],
}

#[derive(Clone, Copy)]
pub enum Draw {
    /// Its four corners, as a strip or as patches.
    Rectangle(Rectangle, Topology),
    /// Two triangles for each of so many columns and rows.
    Grid(Rectangle, [u32; 2]),
    Arrays(Topology, Vertices),
}

impl Rectangle {
    /// For one that is given in pixels.
    pub fn normalized(self, extent: [u32; 2]) -> Self {
        let scaled = |pair: [f32; 2]| [0, 1].map(|axis| pair[axis] / extent[axis] as f32 * 2.0);
        Self { corner: scaled(self.corner).map(|coordinate| coordinate - 1.0), size: scaled(self.size) }
    }

    /// The order is Amber's, which decides facing, `VertexIndex` and the provoking vertex.
    fn corners(self, cells: Option<[u32; 2]>) -> Vec<[f32; 2]> {
        let counts = cells.unwrap_or([1, 1]);
        let line = |axis: usize, number: u32| self.corner[axis] + self.size[axis] / counts[axis] as f32 * number as f32;
        let order: &[[u32; 2]] = match cells {
            None => &[[0, 1], [0, 0], [1, 1], [1, 0]],
            Some(_) => &[[1, 1], [0, 1], [0, 0], [1, 1], [0, 0], [1, 0]],
        };
        let mut corners = Vec::new();
        for row in 0..counts[1] {
            for column in 0..counts[0] {
                corners.extend(order.iter().map(|[right, down]| [line(0, column + right), line(1, row + down)]));
            }
        }
        corners
    }
}

impl Script {
    /// Topology and vertex input belong to a Vulkan pipeline, so a draw runs a variant of the script's.
    pub fn draw(&mut self, origin: usize, draw: Draw, place: &Place) -> Result<Step> {
        let mut drawing = self.pipelines[origin].drawing.clone();
        let (topology, vertices) = match draw {
            Draw::Arrays(topology, vertices) => (topology, vertices),
            Draw::Rectangle(area, topology) => (topology, self.feed_corners(&mut drawing, area, None, place)?),
            Draw::Grid(area, cells) => {
                (Topology::TriangleList, self.feed_corners(&mut drawing, area, Some(cells), place)?)
            }
        };
        drawing.graphics.topology = topology;
        let is_alike = |other: &Pipeline| other.origin == Some(origin) && other.drawing.graphics == drawing.graphics;
        let pipeline = match self.pipelines.iter().rposition(is_alike) {
            Some(known) => known,
            None => self.add_pipeline(Pipeline { drawing, origin: Some(origin), ..self.pipelines[origin].clone() })?,
        };
        self.pipelines[origin].is_parent = true;
        Ok(Step::DrawVertices { pipeline, vertices })
    }

    /// The corners take the place of the vertex data, at location 0.
    fn feed_corners(
        &mut self,
        drawing: &mut Drawing,
        area: Rectangle,
        cells: Option<[u32; 2]>,
        place: &Place,
    ) -> Result<Vertices> {
        // Amber refuses these too, since the shader would lose its other inputs.
        if drawing.graphics.attributes.len() > usize::from(cells.is_none()) {
            let error = place.error("this draw brings its own vertices, so the pipeline's vertex data would be lost");
            return Err(error.help("a rectangle replaces one attribute, and a grid takes a pipeline with none"));
        }
        let format = TexelFormat::named("R32G32_SFLOAT").expect("Vulkan has it");
        let measures = area.corner.into_iter().chain(area.size).map(f32::to_bits);
        let key: Vec<u32> = measures.chain(cells.into_iter().flatten()).collect();
        let count =
            cells.map_or(4, |[columns, rows]| (columns as usize).saturating_mul(rows as usize).saturating_mul(6));
        if !self.corners.contains_key(&key) {
            let size = count.saturating_mul(format.bytes());
            self.reserve(size, place)?;
            let bytes = area.corners(cells).into_iter().flatten().flat_map(f32::to_le_bytes).collect();
            let name = format!("corners{}", self.corners.len());
            let buffer = Buffer::new(name, format.layout(), size, Contents::Pieces(vec![(0, bytes)]), place.clone());
            let buffer = self.add_buffer(buffer)?;
            self.corners.insert(key.clone(), buffer);
        }
        let (buffer, stride) = (self.corners[&key], format.bytes() as u32);
        drawing.graphics.attributes =
            vec![Attribute { location: 0, buffer, format, offset: 0, stride, is_per_instance: false }];
        Ok(Vertices::first(count as u32))
    }
}

impl Drawing {
    /// A step for each attachment. Amber clears within a render pass, which also resolves.
    pub fn clear_steps(&self) -> Vec<Step> {
        let colors = self.graphics.colors.iter().chain(&self.graphics.resolves);
        let color = ClearValue::Color(self.clear.color);
        let colors = colors.map(|one| Step::Clear { buffer: one.buffer, level: one.level, value: color });
        let value = ClearValue::DepthStencil(self.clear.depth, self.clear.stencil);
        colors.chain(self.depth_buffer.map(|buffer| Step::Clear { buffer, level: 0, value })).collect()
    }
}
