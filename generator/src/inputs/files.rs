//! A case's `files`: the contents of buffers and images, as they were captured.

use crate::inputs::buffers::{BufferRecipe, Part, matching};
use crate::inputs::case_keys::CaseKeys;
use crate::read::yaml::Entry;
use cts_gen_input::{Error, Result, limits, read_up_to};
use cts_gen_model::float::Rounding;
use cts_gen_model::layout::Layout;
use cts_gen_model::texel::{Channel, Numeric, TexelFormat};
use cts_gen_reference::execution::Picture;
use std::io::Cursor;
use std::path::PathBuf;

/// Each entry with its file, but for those that tera leaves out.
pub fn paths<'k>(case: CaseKeys<'k>) -> Result<Vec<(&'k Entry, PathBuf)>> {
    let mut paths = Vec::new();
    for entry in case.keys.entries("files")? {
        let name = case.scope.text(&entry.value)?;
        paths.extend((!name.trim().is_empty()).then(|| (entry, case.folder.join(name.trim()))));
    }
    Ok(paths)
}

/// It follows the keys that give values and sizes.
pub fn read(case: CaseKeys, buffers: &mut [BufferRecipe]) -> Result<()> {
    for (entry, path) in paths(case)? {
        let bytes = read_up_to(&path, limits::BUFFER_BYTES as u64).map_err(|error| error.at(&entry.value.place))?;
        let is_png = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("png"));
        for (index, part) in matching(buffers, &entry.key).map_err(|error| error.at(&entry.place))? {
            let buffer = &mut buffers[index];
            if part != Part::Whole {
                return Err(entry.place.error(format!("a file holds a whole buffer: call it `{}`", buffer.name)));
            }
            if buffer.has_stated_values {
                return Err(entry.place.error(format!("`{}` is given its values twice", buffer.name)));
            }
            let values = if is_png { picture(buffer, &bytes) } else { raw(buffer, &bytes) };
            let values = values.map_err(|error| error.about(path.display()).at(&entry.value.place))?;
            (buffer.contents, buffer.has_stated_values) = (Some(values.into()), true);
        }
    }
    Ok(())
}

/// A capture may end before the padding of its last element, and may go on past a block with no array.
fn raw(buffer: &BufferRecipe, bytes: &[u8]) -> Result<Vec<u64>> {
    let layout = &buffer.layout;
    let end_of = |count: usize| layout.fields().take(count).map(|field| field.end()).max().unwrap_or(0);
    let least = end_of(layout.value_count(1));
    let held = bytes.len().checked_sub(least).map(|rest| 1 + rest.checked_div(layout.stride).unwrap_or(0));
    let (name, size) = (&buffer.name, bytes.len());
    match (held, buffer.length, &buffer.picture) {
        (_, Some(texels), Some(picture)) if size != layout.size(texels) => {
            let error =
                format!("it has {size} bytes, but `{name}` is {} and takes {}", picture.image, layout.size(texels));
            Err(Error::new(error).help("give the image its size and format"))
        }
        (None, ..) => Err(Error::new(format!("it has {size} bytes, but `{name}` takes at least {least}"))),
        (Some(held), Some(length), _) if held < length && layout.has_array() => {
            Err(Error::new(format!("it holds {held} elements, but `{name}` has {length}")))
        }
        (Some(held), length, _) => read_within_limit(layout, bytes, length.unwrap_or(held)),
    }
}

fn read_within_limit(layout: &Layout, bytes: &[u8], length: usize) -> Result<Vec<u64>> {
    match layout.value_count(length) {
        count if count > limits::CASE_VALUES => {
            Err(Error::new(format!("its {count} values are past the limit of {}", limits::CASE_VALUES)))
        }
        count => Ok(layout.read(bytes, count)),
    }
}

/// The image takes the size of the PNG, and one level.
fn picture(buffer: &mut BufferRecipe, bytes: &[u8]) -> Result<Vec<u64>> {
    let plane = buffer.picture.clone().filter(|own| own.image.dimensions == 2 && own.image.layers == 1);
    let Some(Picture { mut image, kind }) = plane else {
        return Err(Error::new(format!("a PNG fills a 2D image of one layer, which `{}` is not", buffer.name)));
    };
    let ([width, height], pixels) =
        decode(bytes).map_err(|cause| Error::new(format!("it is no PNG to use: {cause}")))?;
    let is_attachment = buffer.usage.as_ref().is_some_and(|usage| usage.declared.is_none());
    if (buffer.has_stated_size || is_attachment) && image.extent != [width, height, 1] {
        return Err(Error::new(format!("it is {width}x{height}, but `{}` is {image}", buffer.name)));
    }
    (image.extent, image.levels) = ([width, height, 1], 1);
    let values = pixels.iter().map(|pixel| texel(&image.format, *pixel)).collect::<Option<Vec<_>>>();
    let values = values.ok_or_else(|| Error::new(format!("a PNG cannot fill the format {}", image.format)))?;
    buffer.set_picture(Picture { image, kind });
    buffer.has_stated_size = true;
    Ok(values.concat())
}

/// Red, green, blue and alpha.
type Pixel = [u8; 4];

/// Its size and its pixels.
fn decode(bytes: &[u8]) -> Result<([u32; 2], Vec<Pixel>), Box<dyn std::error::Error>> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8() | png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    if 4 * width as usize * height as usize > limits::VALUES {
        return Err(format!("{width}x{height} is past the limit of {} values", limits::VALUES).into());
    }
    let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let channels = reader.next_frame(&mut samples)?.color_type.samples();
    let pixel = |own: &[u8]| match *own {
        [grey, alpha] => [grey, grey, grey, alpha],
        _ => std::array::from_fn(|place| own.get(place).copied().unwrap_or(u8::MAX)),
    };
    Ok(([width, height], samples.chunks_exact(channels).map(pixel).collect()))
}

/// An integer channel gets the byte, and any other the byte over 255.
fn texel(format: &TexelFormat, pixel: Pixel) -> Option<Vec<u64>> {
    let mut values = vec![0; format.channels().iter().map(|channel| channel.field + 1).max()?];
    for (channel, byte) in format.seen().into_iter().zip(pixel).filter_map(|(channel, byte)| Some((channel?, byte))) {
        values[channel.field] |= bits(channel, byte)? << channel.shift;
    }
    Some(values)
}

fn bits(channel: Channel, byte: u8) -> Option<u64> {
    let fraction = f64::from(byte) / 255.0;
    match channel.numeric {
        Numeric::Unorm | Numeric::Snorm | Numeric::Srgb => Some(libm::round(fraction * channel.one()) as u64),
        Numeric::Sfloat => Some(channel.scalar().format()?.round_f64(fraction, Rounding::NearestEven)),
        Numeric::Ufloat => None,
        _ => Some(u64::from(byte) & channel.mask()),
    }
}
