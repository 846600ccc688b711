//! Values across invocations: one column for each scalar leaf.

use crate::ops::estimate::Estimate;
use cts_gen_model::{Allowed, Column};
use std::borrow::Cow;
use std::rc::Rc;

/// How a float came to be. Vulkan lets a compiler rearrange arithmetic across instructions ("Evaluation of
/// Expressions"), so a computed value carries an estimate. The default is for a given one: loaded, constant or
/// decorated `NoContraction`, with no rounding to rearrange. Whatever changes a value must replace its history.
#[derive(Clone, Debug, Default)]
pub(crate) struct History(Option<Rc<Estimate>>);

impl History {
    pub fn is_given(&self) -> bool {
        self.0.is_none()
    }

    pub fn estimate(&self) -> Option<&Estimate> {
        self.0.as_deref()
    }
}

impl From<Estimate> for History {
    fn from(estimate: Estimate) -> Self {
        Self(Some(Rc::new(estimate)))
    }
}

/// A set of the liberties that a float environment may take with a value, a bit for each.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Assumed(pub u32);

#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    /// A value for each lane, or a single one that all lanes share.
    pub column: Rc<Column>,
    /// One for each value of the column, unless all are given.
    histories: Option<Rc<Vec<History>>>,
    /// What the values already allow for, so that it need not be applied again.
    pub assumed: Assumed,
}

pub(crate) type Value = Vec<Leaf>;

impl Leaf {
    pub fn uniform(value: Allowed) -> Self {
        Column::repeat(value, 1).into()
    }

    pub fn exact(bits: u64) -> Self {
        Self::uniform(Allowed::Exact(bits))
    }

    #[inline]
    pub fn is_uniform(&self) -> bool {
        self.column.len() == 1
    }

    #[inline]
    fn index(&self, lane: usize) -> usize {
        if self.is_uniform() { 0 } else { lane }
    }

    #[inline]
    pub fn at(&self, lane: usize) -> Cow<'_, Allowed> {
        self.column.get(self.index(lane))
    }

    #[inline]
    pub fn bits_at(&self, lane: usize) -> Option<u64> {
        self.column.exact(self.index(lane))
    }

    pub fn is_given(&self) -> bool {
        self.histories.is_none()
    }

    /// The same values, with no rounding to rearrange.
    pub fn into_given(self) -> Self {
        Self { histories: None, ..self }
    }

    pub fn estimate_at(&self, lane: usize) -> Option<&Estimate> {
        self.histories.as_ref()?[self.index(lane)].estimate()
    }

    pub fn history_at(&self, lane: usize) -> History {
        self.histories.as_ref().map_or_else(History::default, |all| all[self.index(lane)].clone())
    }

    /// There is one for each lane.
    pub fn with_histories(mut self, histories: impl Iterator<Item = History>) -> Self {
        let histories: Vec<History> = histories.collect();
        if histories.iter().all(History::is_given) {
            return self.into_given();
        }
        self.spread(histories.len());
        Self { histories: Some(Rc::new(histories)), ..self }
    }

    /// Gives each of `count` lanes its own copy of a value that they share.
    fn spread(&mut self, count: usize) {
        if self.column.len() != count {
            self.histories = self.histories.as_ref().map(|all| Rc::new(vec![all[0].clone(); count]));
            self.column = Rc::new(Column::repeat(self.at(0).into_owned(), count));
        }
    }

    /// Its values in some of its lanes.
    pub fn gather(&self, lanes: &[u32]) -> Self {
        let lanes = || lanes.iter().map(|lane| *lane as usize);
        let leaf = Self::from(self.column.gather(lanes()));
        if self.is_given() { leaf } else { leaf.with_histories(lanes().map(|lane| self.history_at(lane))) }
    }

    /// Sets `lanes`, of `count` in all, to the values of `new`.
    pub fn scatter(&mut self, lanes: &[u32], count: usize, new: &Self) {
        self.spread(count);
        self.assumed = Assumed::default();
        let column = Rc::make_mut(&mut self.column);
        for (index, lane) in lanes.iter().enumerate() {
            column.set(*lane as usize, new.at(index).into_owned());
        }
        if self.is_given() && new.is_given() {
            return;
        }
        let histories = Rc::make_mut(self.histories.get_or_insert_with(|| Rc::new(vec![History::default(); count])));
        for (index, lane) in lanes.iter().enumerate() {
            histories[*lane as usize] = new.history_at(index);
        }
    }
}

impl From<Column> for Leaf {
    fn from(column: Column) -> Self {
        Self { column: Rc::new(column), histories: None, assumed: Assumed::default() }
    }
}

/// The number of lanes that `leaves` span.
pub(crate) fn lane_count<'a>(leaves: impl IntoIterator<Item = &'a Leaf>) -> usize {
    leaves.into_iter().map(|leaf| leaf.column.len()).max().unwrap_or(1)
}

/// Whether every value lies in a range of numbers below 2^63. It neither branches nor compares,
/// so that any processor takes several values at a time.
#[inline]
pub(crate) fn all_within(values: impl Iterator<Item = u64>, first: u64, last: u64) -> bool {
    values.fold(0, |signs, value| signs | value.wrapping_sub(first) | last.wrapping_sub(value)) >> 63 == 0
}
