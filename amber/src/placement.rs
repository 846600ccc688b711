//! Where Amber puts the values of a data type. Scripts are written against Amber, so this follows it even where it
//! pads otherwise than the standard does: see `docs/amber.md`. Only the alignments are the standard's.
//!
//! A type with `[]` is an array with no length, which holds one element. A struct with a `STRIDE` is an array of one.

use cts_gen_input::limits;
use cts_gen_model::layout::{Field, Layout};
use cts_gen_spirv::types::{Numeric, Rules, Struct, Type};

/// The layout of an array of this type.
pub fn layout(of: &Type, rules: Rules) -> Result<Layout, String> {
    let mut cursor = Cursor { rules, fields: Vec::new(), end: 0, takes_scalars: false };
    cursor.place(of, None)?;
    if cursor.end > limits::BUFFER_BYTES {
        return Err(format!("one element is past the limit of {} MiB for a buffer", limits::BUFFER_BYTES >> 20));
    }
    Ok(Layout::array(cursor.fields, cursor.end))
}

struct Cursor {
    rules: Rules,
    fields: Vec<Field>,
    /// After the last field and its padding.
    end: usize,
    /// A following scalar may go into that padding.
    takes_scalars: bool,
}

impl Cursor {
    fn last_field_end(&self) -> usize {
        self.fields.last().map_or(0, |field| field.end())
    }

    fn pad_to(&mut self, end: usize, what: &str) -> Result<(), String> {
        if end < self.last_field_end() {
            let missing = self.last_field_end() - end;
            return Err(format!("{what} is too small: the values before it need {missing} more bytes"));
        }
        (self.end, self.takes_scalars) = (end, false);
        Ok(())
    }

    fn place(&mut self, of: &Type, matrix_stride: Option<usize>) -> Result<(), String> {
        let start = self.end;
        let (element, stride) = match of {
            Type::Array(array) => (&array.element, array.stride),
            _ => (of, None),
        };
        match element {
            Type::Numeric(numeric) => {
                self.place_numeric(*numeric, matches!(of, Type::Array(_)), matrix_stride)?;
                stride.map_or(Ok(()), |stride| self.pad_to(start + stride, "ARRAY_STRIDE"))
            }
            Type::Struct(members) => self.place_struct(members, stride),
            Type::Array(_) | Type::Pointer | Type::Opaque(_) => Err("Amber has no such type".into()),
        }
    }

    fn place_numeric(&mut self, numeric: Numeric, in_array: bool, matrix_stride: Option<usize>) -> Result<(), String> {
        let Numeric { scalar, components, columns } = numeric;
        let size = scalar.bytes();
        if self.takes_scalars && components == 1 && !in_array && self.last_field_end() + size <= self.end {
            self.fields.push(Field { offset: self.last_field_end(), scalar });
            return Ok(());
        }
        let is_padded = components == 3 || self.rules == Rules::Std140 && (in_array || columns > 1);
        let column_bytes = matrix_stride.unwrap_or(size * if is_padded { 4 } else { components });
        for _ in 0..columns {
            let start = self.end;
            self.fields.extend((0..components).map(|row| Field { offset: start + row * size, scalar }));
            self.pad_to(start + column_bytes, "MATRIX_STRIDE")?;
        }
        self.takes_scalars = columns == 1;
        Ok(())
    }

    fn place_struct(&mut self, of: &Struct, stride: Option<usize>) -> Result<(), String> {
        let start = self.end;
        let alignments = of.members.iter().map(|member| member.of.footprint(self.rules).alignment as usize);
        let alignment = alignments.max().unwrap_or(1);
        self.takes_scalars = false;
        for member in &of.members {
            if let Some(offset) = member.offset {
                self.pad_to(start + offset, "a member's OFFSET")?;
            }
            let before = self.end;
            self.place(&member.of, member.matrix_stride)?;
            if (before + 1..before + alignment).contains(&self.end) {
                (self.end, self.takes_scalars) = (before + alignment, true);
            }
        }
        let size = self.end - start;
        match stride {
            Some(stride) => self.pad_to(start + stride, "the struct's STRIDE"),
            None if self.rules == Rules::Std140 && !size.is_multiple_of(16) => {
                self.pad_to(start + size.next_multiple_of(16), "the struct")
            }
            None => Ok(()),
        }
    }
}
