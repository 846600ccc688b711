//! `[vertex data]` and `[indices]`.

use super::Parser;
use crate::lexer::Lexer;
use crate::number::Number;
use crate::{types, values};
use cts_gen_input::Result;
use cts_gen_model::graphics::Attribute;
use cts_gen_model::layout::Layout;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;

struct Column {
    location: u32,
    format: TexelFormat,
    layout: Layout,
    values: Vec<Number>,
}

impl Parser {
    /// Reads a line of headings such as `0/R32G32_SFLOAT`, and then a line for each vertex.
    pub(super) fn vertex_data(&mut self, lexer: &mut Lexer) -> Result<()> {
        let (mut columns, mut places) = (Vec::<Column>::new(), Vec::new());
        while !lexer.at_line_end() {
            let column = heading(lexer)?;
            let earlier = self.pipeline.drawing.graphics.attributes.iter().map(|attribute| attribute.location);
            if earlier.chain(columns.iter().map(|other| other.location)).any(|other| other == column.location) {
                return Err(lexer.error(format!("location {} already has vertex data", column.location)));
            }
            columns.push(column);
            places.push(lexer.place());
        }
        while lexer.find_token() {
            for column in &mut columns {
                for field in &column.layout.element {
                    column.values.push(lexer.value_of(field.scalar)?);
                }
            }
            lexer.end_line()?;
        }
        for (Column { location, format, layout, values }, place) in columns.into_iter().zip(places) {
            let (bytes, stride) = (values::encode(&layout, &values), layout.stride as u32);
            let buffer = self.script.add_constants(format!("vertex data {location}"), layout, bytes, &place)?;
            let attribute = Attribute { location, buffer, format, offset: 0, stride, is_per_instance: false };
            self.pipeline.drawing.graphics.attributes.push(attribute);
        }
        Ok(())
    }

    pub(super) fn indices(&mut self, lexer: &mut Lexer) -> Result<()> {
        let mut bytes = Vec::from(lexer.count("an index")?.to_le_bytes());
        let place = lexer.place();
        if self.pipeline.drawing.indices.is_some() {
            return Err(place.error("the script already has [indices]"));
        }
        while lexer.find_token() {
            bytes.extend(lexer.count("an index")?.to_le_bytes());
        }
        let buffer = self.script.add_constants("indices".into(), Layout::packed(Scalar::U32, 0), bytes, &place)?;
        self.pipeline.drawing.indices = Some(buffer);
        Ok(())
    }
}

fn heading(lexer: &mut Lexer) -> Result<Column> {
    let parts = lexer.take().split_once('/').and_then(|(location, name)| Some((location.parse::<u8>().ok()?, name)));
    let (location, name) =
        parts.ok_or_else(|| lexer.error("a heading is a location and a format, such as 0/R32G32_SFLOAT"))?;
    let unknown = || lexer.error(format!("`{name:.80}` is no format")).suggest(name, TexelFormat::names());
    let (format, layout) = types::vulkan_format(name).ok_or_else(unknown)?;
    Ok(Column { location: location.into(), format, layout, values: Vec::new() })
}
