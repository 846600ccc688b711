//! Chooses which combinations of several sets are tried.

use cts_gen_model::Random;

/// The most combinations of the sets' first values, which are their edges, that are crossed in full.
const CORNER: usize = 16384;

/// Combinations of values, as a column of indices for each set.
#[derive(Clone, Debug)]
pub struct Tuples {
    columns: Vec<Vec<u32>>,
    count: usize,
}

impl Tuples {
    /// Every combination, if there are at most `cap`. Otherwise the first values of the sets are crossed
    /// in up to half of `cap`, and for the rest each set walks through its values in a shuffled order.
    pub fn cross(sizes: &[usize], cap: usize) -> Self {
        let product = |sides: &[usize]| sides.iter().fold(1usize, |all, side| all.saturating_mul(*side));
        let mut sides = sizes.to_vec();
        if product(sizes) > cap {
            sides.fill(1);
            let room = (cap / 2).min(CORNER);
            while let Some(axis) =
                (0..sides.len()).filter(|&axis| sides[axis] < sizes[axis]).min_by_key(|&axis| sides[axis])
                && product(&sides) / sides[axis] * (sides[axis] + 1) <= room
            {
                sides[axis] += 1;
            }
        }
        let (corner, count) = (product(&sides), product(sizes).min(cap));
        let column = |axis: usize| {
            let run = product(&sides[axis + 1..]);
            let mut column: Vec<u32> = (0..corner).map(|index| (index / run % sides[axis]) as u32).collect();
            let mut random = Random::new(axis as u64);
            // The values that the corner lacks come first.
            let mut start = sides[axis];
            while column.len() < count {
                let mut pass: Vec<u32> = (std::mem::take(&mut start) as u32..sizes[axis] as u32).collect();
                random.shuffle(&mut pass);
                column.extend(pass.into_iter().take(count - column.len()));
            }
            column
        };
        Self { columns: (0..sizes.len()).map(column).collect(), count }
    }

    /// These tuples, then the `others` in a shuffled order.
    pub fn then(mut self, others: &Self, random: &mut Random) -> Self {
        let mut order: Vec<usize> = (0..others.count).collect();
        random.shuffle(&mut order);
        for (column, more) in self.columns.iter_mut().zip(&others.columns) {
            column.extend(order.iter().map(|&tuple| more[tuple]));
        }
        Self { count: self.count + others.count, ..self }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Which value of each tuple the set number `set` gives.
    pub fn column(&self, set: usize) -> &[u32] {
        &self.columns[set]
    }

    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        for column in &mut self.columns {
            *column = column.iter().enumerate().filter(|(tuple, _)| keep(*tuple)).map(|(_, index)| *index).collect();
        }
        self.count = (0..self.count).filter(|&tuple| keep(tuple)).count();
    }
}
