//! How many of a shader's results are checked, and how tightly.

use cts_gen_model::Allowed;
use cts_gen_model::layout::Layout;
use cts_gen_model::scalar::Scalar;
use cts_gen_reference::Written;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::AddAssign;

/// Past this many, more kinds of result add nothing.
const VARIETY: usize = 64;
const FEW_KINDS: u64 = 4;

/// The values that the shader writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub exact: u64,
    /// A float within about 1%, or an integer among a few.
    pub tight: u64,
    pub loose: u64,
    pub unconstrained: u64,
    /// How many differ from each other.
    pub(super) variety: u64,
    /// A hash of them all.
    pub(super) digest: u64,
}

impl Tally {
    pub(super) fn of(written: &Written, layout: &Layout) -> Self {
        let (mut tally, mut seen, mut hasher) = (Self::default(), HashSet::new(), DefaultHasher::new());
        for index in (0..written.stored.len()).filter(|index| written.stored[*index]) {
            let allowed = written.values.get(index);
            *match *allowed {
                Allowed::Any => &mut tally.unconstrained,
                Allowed::Exact(_) => &mut tally.exact,
                _ if is_tight(&allowed, layout.field(index).scalar) => &mut tally.tight,
                _ => &mut tally.loose,
            } += 1;
            (index, allowed.ranges().next()).hash(&mut hasher);
            if seen.len() < VARIETY && !allowed.is_any() {
                seen.extend(allowed.ranges().next());
            }
        }
        Self { variety: seen.len() as u64, digest: hasher.finish(), ..tally }
    }

    /// How many results differ from each other, if so few do that the shader may have done little.
    pub fn few_kinds(&self) -> Option<u64> {
        Some(self.variety).filter(|kinds| *kinds <= FEW_KINDS && self.checked() > 4 * FEW_KINDS)
    }

    pub fn checked(&self) -> u64 {
        self.exact + self.tight + self.loose
    }
}

fn is_tight(allowed: &Allowed, scalar: Scalar) -> bool {
    let members = allowed.ranges().fold(0u64, |all, (low, high)| all.saturating_add(high - low).saturating_add(1));
    members <= scalar.format().map_or(1 << (scalar.width() / 4), |format| (format.min_normal() / 64).max(4))
}

impl AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.exact += more.exact;
        self.tight += more.tight;
        self.loose += more.loose;
        self.unconstrained += more.unconstrained;
        self.variety = self.variety.max(more.variety);
        self.digest = self.digest.rotate_left(1) ^ more.digest;
    }
}
