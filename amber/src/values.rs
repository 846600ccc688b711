//! Lists of numbers, and the buffer contents that they make.

use crate::lexer::Lexer;
use crate::number::Number;
use cts_gen_input::Result;
use cts_gen_model::layout::Layout;

/// What a buffer holds at first. Bytes that it does not give are zero.
#[derive(Clone, Debug)]
pub enum Contents {
    /// Bytes at offsets. A later piece overwrites an earlier one.
    Pieces(Vec<(usize, Vec<u8>)>),
    Series {
        first: Number,
        step: Option<Number>,
        values: usize,
    },
}

/// Reads a value for each field of `layout` in turn, for as long as `has_more` says so.
pub fn read_list(
    lexer: &mut Lexer,
    layout: &Layout,
    mut has_more: impl FnMut(&mut Lexer) -> Result<bool>,
) -> Result<Vec<Number>> {
    let mut values = Vec::new();
    for field in layout.element.iter().cycle() {
        if !has_more(lexer)? {
            break;
        }
        values.push(lexer.value_of(field.scalar)?);
    }
    Ok(values)
}

/// Reads the rest of the line, which holds at least one value.
pub fn read_line(lexer: &mut Lexer, layout: &Layout) -> Result<Vec<Number>> {
    let mut is_first = true;
    read_list(lexer, layout, |lexer| Ok(std::mem::take(&mut is_first) || !lexer.at_line_end()))
}

/// The bytes that `count` values take. Only whole elements have their last padding.
pub fn size_of(layout: &Layout, count: usize) -> usize {
    let (whole, rest) = (count / layout.element.len(), count % layout.element.len());
    whole.saturating_mul(layout.stride).saturating_add(layout.element[..rest].last().map_or(0, |field| field.end()))
}

pub fn encode(layout: &Layout, values: &[Number]) -> Vec<u8> {
    let mut bytes = vec![0; size_of(layout, values.len())];
    values.iter().zip(layout.fields()).for_each(|(value, field)| field.write(&mut bytes, value.bits(field.scalar)));
    bytes
}

impl Contents {
    pub const ZEROS: Self = Self::Pieces(Vec::new());

    /// `size` need not be the size that was declared, since `COPY` gives its destination the size of its source.
    pub fn bytes(&self, layout: &Layout, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        match self {
            Self::Pieces(pieces) => {
                for (offset, piece) in pieces {
                    bytes.iter_mut().skip(*offset).zip(piece).for_each(|(byte, value)| *byte = *value);
                }
            }
            &Self::Series { first, step, values } => {
                let mut value = first;
                for field in layout.fields().take(values).take_while(|field| field.end() <= size) {
                    field.write(&mut bytes, value.bits(field.scalar));
                    value = step.map_or(value, |step| value.plus(step));
                }
            }
        }
        bytes
    }
}
