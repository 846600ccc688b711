//! Where a type's decorations put each of its leaves.

use super::{MAX_LEAVES, Member, Numeric, Type};
use cts_gen_model::layout::{Field, Layout};

impl Type {
    /// `None` if it has more than [`MAX_LEAVES`], or an element of its runtime array has.
    pub fn layout(&self) -> Option<Layout> {
        Member::new(self.clone()).layout()
    }
}

impl Member {
    /// The same for its type, with its own matrix decorations and from its own offset.
    pub fn layout(&self) -> Option<Layout> {
        let mut layout = Layout::default();
        place(&self.of, 0, self, &mut layout)?;
        Some(layout)
    }
}

/// `within` is the innermost member that holds the type.
fn place(of: &Type, offset: usize, within: &Member, layout: &mut Layout) -> Option<()> {
    if of.leaves() > MAX_LEAVES {
        return None;
    }
    match of {
        Type::Struct(structure) => {
            for member in &structure.members {
                place(&member.of, offset + member.offset.unwrap_or(0), member, layout)?;
            }
        }
        Type::Array(array) => {
            let stride = array.stride.unwrap_or(0);
            let mut element = Layout::default();
            place(&array.element, offset, within, &mut element)?;
            match array.length {
                Some(length) => layout.fixed.extend(repeated(&element.fixed, length, stride)),
                None => (layout.element, layout.stride) = (element.fixed, stride),
            }
        }
        _ => layout.fixed.extend(of.stored_as().into_iter().flat_map(|numeric| fields(numeric, offset, within))),
    }
    Some(())
}

fn repeated(first: &[Field], length: usize, stride: usize) -> impl Iterator<Item = Field> {
    (0..length * first.len()).map(move |index| {
        let (element, field) = (index / first.len(), first[index % first.len()]);
        Field { offset: field.offset + element * stride, ..field }
    })
}

/// Column by column, wherever they lie.
fn fields(numeric: Numeric, offset: usize, within: &Member) -> impl Iterator<Item = Field> {
    let scalar = numeric.scalar;
    let matrix_stride = within.matrix_stride.unwrap_or(0);
    let (column_stride, row_stride) = match within.is_row_major && numeric.columns > 1 {
        true => (scalar.bytes(), matrix_stride),
        false => (matrix_stride, scalar.bytes()),
    };
    (0..numeric.leaves()).map(move |leaf| {
        let (column, row) = (leaf / numeric.components, leaf % numeric.components);
        Field { offset: offset + column * column_stride + row * row_stride, scalar }
    })
}
