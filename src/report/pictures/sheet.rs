//! Lays an image's levels, layers and slices out in one picture, with a pixel for each texel.

use cts_gen_model::image::Image;
use std::io;

pub(super) type Color = [u8; 3];

/// Slices that would make a row wider than this go on in the next.
const ROW_PIXELS: usize = 1024;
/// The clear pixels between two tiles.
const GAP: usize = 1;

pub(super) struct Sheet {
    tiles: Vec<Tile>,
    width: usize,
    height: usize,
}

/// One slice of one layer of one level.
struct Tile {
    view: usize,
    first_texel: usize,
    corner: [usize; 2],
    size: [usize; 2],
}

impl Sheet {
    /// Layers and slices go from left to right, and levels from top to bottom. Further views of it all lie below.
    pub(super) fn new(image: &Image, views: usize) -> Self {
        let (mut tiles, mut top) = (Vec::new(), 0);
        for view in 0..views {
            for level in 0..image.levels {
                let [width, height, depth] = image.extent_at(level).map(|side| side as usize);
                let (count, per_row) = (depth * image.layers as usize, (ROW_PIXELS / (width + GAP)).max(1));
                for slice in 0..count {
                    let corner = [slice % per_row * (width + GAP), top + slice / per_row * (height + GAP)];
                    let first_texel = image.texels_before(level) + slice * width * height;
                    tiles.push(Tile { view, first_texel, corner, size: [width, height] });
                }
                top += count.div_ceil(per_row) * (height + GAP);
            }
        }
        let end = |axis: usize| tiles.iter().map(|tile| tile.corner[axis] + tile.size[axis]).max().unwrap_or(1);
        Self { width: end(0), height: end(1), tiles }
    }

    /// `color` takes the numbers of a view and of a texel.
    pub(super) fn png(&self, color: impl Fn(usize, usize) -> Color) -> io::Result<Vec<u8>> {
        let mut pixels = vec![[0; 4]; self.width * self.height];
        for &Tile { view, first_texel, corner: [left, top], size: [width, height] } in &self.tiles {
            for index in 0..width * height {
                let [red, green, blue] = color(view, first_texel + index);
                pixels[(top + index / width) * self.width + left + index % width] = [red, green, blue, u8::MAX];
            }
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }
}
