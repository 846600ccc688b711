//! Finds the cell at a byte offset of explicitly laid out memory.

use cts_gen_model::layout::{Field, Layout};

pub(super) struct CellMap {
    /// By ascending offset, each with its place in the layout.
    fixed: Vec<(Field, usize)>,
    element: Vec<(Field, usize)>,
    /// Of the array's first field.
    start: usize,
    stride: usize,
    length: usize,
}

fn sorted(fields: &[Field]) -> Vec<(Field, usize)> {
    let mut all: Vec<(Field, usize)> = fields.iter().copied().zip(0..).collect();
    all.sort_by_key(|(field, _)| field.offset);
    all
}

fn around(fields: &[(Field, usize)], offset: usize) -> Option<(Field, usize)> {
    let after = fields.partition_point(|(field, _)| field.offset <= offset);
    fields[..after].last().copied().filter(|(field, _)| offset < field.end())
}

impl CellMap {
    pub fn new(layout: &Layout, cells: usize) -> Self {
        let element = sorted(&layout.element);
        let start = element.first().map_or(usize::MAX, |(field, _)| field.offset);
        let length = cells.saturating_sub(layout.fixed.len()).checked_div(element.len()).unwrap_or(0);
        Self { fixed: sorted(&layout.fixed), element, start, stride: layout.stride.max(1), length }
    }

    /// The cell that holds a byte, and where that cell lies. `None` for padding.
    pub fn cell_around(&self, offset: usize) -> Option<(usize, Field)> {
        if offset < self.start {
            return around(&self.fixed, offset).map(|(field, cell)| (cell, field));
        }
        let index = (offset - self.start) / self.stride;
        let (field, place) = around(&self.element, offset - index * self.stride).filter(|_| index < self.length)?;
        let cell = self.fixed.len() + index * self.element.len() + place;
        Some((cell, Field { offset: field.offset + index * self.stride, ..field }))
    }

    /// The cell that has just the bytes of `field`.
    pub fn whole_cell(&self, field: Field) -> Option<usize> {
        let (cell, own) = self.cell_around(field.offset)?;
        (own.offset == field.offset && own.end() == field.end()).then_some(cell)
    }

    /// The same for the field at each of `offsets`.
    pub fn whole_cells(&self, offsets: &[usize], field: Field) -> Option<Vec<usize>> {
        let cell = |offset: &usize| self.whole_cell(Field { offset: offset + field.offset, ..field });
        let (first, stride) = (*offsets.first()?, self.stride);
        // Mostly each lane takes the next element, and then the two ends say it all.
        let gaps = offsets.windows(2).fold(0, |gaps, pair| gaps | pair[1].wrapping_sub(pair[0]) ^ stride);
        if first + field.offset < self.start {
            return offsets.iter().map(cell).collect();
        }
        let (start, width) = (cell(&first)?, self.element.len());
        if gaps != 0 {
            // Runs of lanes still do.
            let (mut last, end) = ((first, start), self.fixed.len() + self.length * width);
            let next = |offset: &usize| {
                let follows = *offset == last.0 + stride && (self.fixed.len()..end - width).contains(&last.1);
                last = (*offset, if follows { last.1 + width } else { cell(offset)? });
                Some(last.1)
            };
            return offsets.iter().map(next).collect();
        }
        cell(offsets.last()?)?;
        Some((0..offsets.len()).map(|index| start.wrapping_add(index.wrapping_mul(width))).collect())
    }
}
