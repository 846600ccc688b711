//! The pixels of a PNG file.

use cts_gen_input::limits;
use png::{ColorType, Decoder, Limits, Transformations};
use std::io::Cursor;

/// Its width and height, and a byte each of red, green, blue and alpha for each pixel.
pub fn decode(file: &[u8]) -> Result<([u32; 2], Vec<u8>), String> {
    let mut decoder = Decoder::new_with_limits(Cursor::new(file), Limits { bytes: limits::BUFFER_BYTES });
    decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
    let invalid = |error: png::DecodingError| format!("it is not a valid PNG file: {error}");
    let mut reader = decoder.read_info().map_err(invalid)?;
    let (width, height) = reader.info().size();
    if u64::from(width) * u64::from(height) > limits::BUFFER_BYTES as u64 / 4 {
        return Err(format!("its {width}x{height} pixels are past the limit of {} MiB", limits::BUFFER_BYTES >> 20));
    }
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(invalid)?;
    bytes.truncate(frame.buffer_size());
    if frame.color_type == ColorType::GrayscaleAlpha {
        bytes = bytes.as_chunks().0.iter().flat_map(|&[gray, alpha]| [gray, gray, gray, alpha]).collect();
    }
    Ok(([frame.width, frame.height], bytes))
}
