//! What images and attributes hold if a case gives them no values.

use cts_gen_model::Random;
use cts_gen_model::float::Rounding;
use cts_gen_model::layout::Layout;
use cts_gen_model::scalar::Scalar;
use std::collections::HashSet;

/// The side of a square of pixels that holds two triangles.
pub const CELL: u32 = 8;
/// How often a texel that another has already is drawn again. A narrow format has too few for a large image.
const ATTEMPTS: usize = 16;

/// Elements that all differ. Floats are from 0.25 to 8 with either sign, or from 0 to 1 if they are depths.
pub fn distinct(layout: &Layout, length: usize, are_depths: bool, seed: &str) -> Vec<u64> {
    let (mut random, mut seen, mut values) = (Random::from_text(seed), HashSet::new(), Vec::new());
    let mut value = |scalar: Scalar| {
        let (bits, fraction) = (random.bits(), random.below(1 << 24) as f64 / f64::from(1 << 24));
        let number =
            if are_depths { fraction } else { (0.25 + 7.75 * fraction) * if bits & 1 == 0 { 1.0 } else { -1.0 } };
        scalar.format().map_or(bits & scalar.mask(), |format| format.round_f64(number, Rounding::TowardZero))
    };
    for _ in 0..length {
        let mut elements =
            std::iter::repeat_with(|| layout.element.iter().map(|field| value(field.scalar)).collect::<Vec<_>>());
        let new = elements.by_ref().take(ATTEMPTS).find(|element| seen.insert(element.clone()));
        values.extend(new.or_else(|| elements.next()).unwrap_or_default());
    }
    values
}

/// In pixels. Each cell has two triangles, which face opposite ways and leave a diagonal uncovered. So quads have
/// helper invocations, and no pixel's centre is near an edge.
pub fn corners([width, height]: [u32; 2]) -> Vec<[f64; 2]> {
    const IN_CELL: [[f64; 2]; 6] = [[0.25, 0.25], [7.25, 0.25], [0.25, 7.25], [7.75, 7.75], [7.75, 0.75], [0.75, 7.75]];
    let (side, mut all) = (f64::from(CELL), Vec::new());
    for (column, row) in (0..height / CELL).flat_map(|row| (0..width / CELL).map(move |column| (column, row))) {
        let place = |[x, y]: [f64; 2]| {
            let x = if (column + row) % 2 == 0 { x } else { side - x };
            [f64::from(column) * side + x, f64::from(row) * side + y]
        };
        all.extend(IN_CELL.map(place));
    }
    all
}

/// The `Position` of each of `length` corners, in as many components as an element has. Their depths differ, and so do
/// their w if there is one. `None` unless those are floats.
pub fn triangles(layout: &Layout, length: usize, extent: [u32; 2]) -> Option<Vec<u64>> {
    let (corners, mut values) = (corners(extent), Vec::new());
    (2..=4).contains(&layout.element.len()).then_some(())?;
    for (number, pixels) in corners.iter().cycle().take(length).enumerate() {
        let w = if layout.element.len() == 4 { [1.0, 2.0, 1.0, 0.5, 1.0][number % 5] } else { 1.0 };
        let [x, y] = [0, 1].map(|axis| 2.0 * pixels[axis] / f64::from(extent[axis]) - 1.0);
        let depth = (1 + number * 3 % 7) as f64 / 8.0;
        for (field, part) in layout.element.iter().zip([x, y, depth, 1.0]) {
            values.push(field.scalar.format()?.round_f64(part * w, Rounding::NearestEven));
        }
    }
    layout.fixed.is_empty().then_some(values)
}
