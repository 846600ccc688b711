//! Pictures of a failure in an image: what the device left, what is allowed, and where the two differ.

mod difference;
mod shades;
mod sheet;

use cts_gen_model::case::Case;
use cts_gen_runner::pool::Finished;
use difference::{Difference, Mark};
use shades::Shades;
use sheet::{Color, Sheet};
use std::io;

/// Each ends the name of a file, and is the picture's caption.
pub(super) const KINDS: [&str; 3] = ["actual", "allowed", "difference"];

const WRONG: Color = [230, 30, 30];
/// For a texel that may hold anything.
const UNCHECKED: Color = [120, 135, 165];

/// The name and the bytes of each PNG file.
pub(super) fn files(finished: &Finished, case: &Case) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut files = Vec::new();
    for (buffer, difference) in difference::of_images(finished, case) {
        for (kind, png) in KINDS.into_iter().zip(draw(&difference)?) {
            files.push((file_name(buffer, kind), png));
        }
    }
    Ok(files)
}

pub(super) fn file_name(buffer: &str, kind: &str) -> String {
    format!("{}.{kind}.png", super::text::in_file_name(buffer))
}

fn draw(difference: &Difference) -> io::Result<[Vec<u8>; 3]> {
    let Difference { image, actual, allowed, marks } = difference;
    let shades = Shades::new(image, [actual, allowed]);
    let sheet = Sheet::new(image, shades.views());
    let of_allowed = |view: usize, texel: usize| match marks[texel] {
        Mark::Unchecked => UNCHECKED,
        _ => shades.color(view, allowed, texel),
    };
    // What is right stays as a pale shadow, by which to find one's way.
    let of_difference = |view: usize, texel: usize| match marks[texel] {
        Mark::Unchecked => UNCHECKED,
        Mark::Wrong => WRONG,
        Mark::Right => [190 + shades.color(view, actual, texel).into_iter().map(|part| part / 12).sum::<u8>(); 3],
    };
    Ok([sheet.png(|view, texel| shades.color(view, actual, texel))?, sheet.png(of_allowed)?, sheet.png(of_difference)?])
}
