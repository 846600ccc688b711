//! Values across invocations: one column for each scalar leaf.

use cts_gen_model::{Allowed, Column};
use std::borrow::Cow;
use std::rc::Rc;

/// How a float came to be. Vulkan lets a compiler rearrange arithmetic across instructions
/// ("Evaluation of Expressions"), so bounds compose only where that is forbidden.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    /// Loaded, constant or decorated `NoContraction`: there is no rounding to rearrange.
    #[default]
    Given,
    /// The flags of the instruction that takes it decide (SPV_KHR_float_controls2, `AllowContract`).
    Rearrangeable,
}

/// What memory keeps of a value beside its bits.
#[derive(Clone, Debug, Default)]
pub(crate) struct History(Origin);

impl History {
    pub fn is_given(&self) -> bool {
        self.0 == Origin::Given
    }
}

/// A set of the liberties that a float environment may take with a value, a bit for each.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Assumed(pub u32);

#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    /// A value for each lane, or a single one that all lanes share.
    pub column: Rc<Column>,
    pub origin: Origin,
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

    pub fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub fn is_given(&self) -> bool {
        self.origin == Origin::Given
    }

    pub fn history_at(&self, _lane: usize) -> History {
        History(self.origin)
    }

    /// There is one for each lane.
    pub fn with_histories(self, histories: impl Iterator<Item = History>) -> Self {
        self.with_origin(histories.map(|history| history.0).max().unwrap_or_default())
    }

    /// Its values in some of its lanes.
    pub fn gather(&self, lanes: &[u32]) -> Self {
        Self::from(self.column.gather(lanes.iter().map(|lane| *lane as usize))).with_origin(self.origin)
    }

    /// Sets `lanes`, of `count` in all, to the values of `new`.
    pub fn scatter(&mut self, lanes: &[u32], count: usize, new: &Self) {
        if self.column.len() != count {
            self.column = Rc::new(Column::repeat(self.at(0).into_owned(), count));
        }
        let column = Rc::make_mut(&mut self.column);
        for (index, lane) in lanes.iter().enumerate() {
            column.set(*lane as usize, new.at(index).into_owned());
        }
        (self.origin, self.assumed) = (self.origin.max(new.origin), Assumed::default());
    }
}

impl From<Column> for Leaf {
    fn from(column: Column) -> Self {
        Self { column: Rc::new(column), origin: Origin::Given, assumed: Assumed::default() }
    }
}

/// The number of lanes that `leaves` span.
pub(crate) fn lane_count<'a>(leaves: impl IntoIterator<Item = &'a Leaf>) -> usize {
    leaves.into_iter().map(|leaf| leaf.column.len()).max().unwrap_or(1)
}

pub(crate) fn latest_origin<'a>(leaves: impl IntoIterator<Item = &'a Leaf>) -> Origin {
    leaves.into_iter().map(|leaf| leaf.origin).max().unwrap_or_default()
}

/// Whether every value lies in a range of numbers below 2^63. It neither branches nor compares,
/// so that any processor takes several values at a time.
#[inline]
pub(crate) fn all_within(values: impl Iterator<Item = u64>, first: u64, last: u64) -> bool {
    values.fold(0, |signs, value| signs | value.wrapping_sub(first) | last.wrapping_sub(value)) >> 63 == 0
}
