//! From a direction to a place on a cube's face (Vulkan, "Cube Map Face Selection and Transformations").

use super::FIXED_FUNCTION_ERROR;
use crate::ops::Interval;

pub(super) struct Face {
    pub layer: u32,
    /// The axis and the sign of s, of t and of the major axis.
    picks: [(usize, f64); 3],
    direction: [Interval; 3],
}

const PICKS: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

impl Face {
    /// `None` if two axes may tie, which each device settles in its own way.
    pub fn towards(direction: [Interval; 3]) -> Option<Self> {
        let mut faces = (0..).zip(PICKS).map(|(layer, picks)| Self { layer, picks, direction });
        faces.find(|face| {
            let [s, t, major] = face.picked(direction);
            major.low > s.most().max(t.most()) * (1.0 + FIXED_FUNCTION_ERROR)
        })
    }

    fn picked(&self, vector: [Interval; 3]) -> [Interval; 3] {
        self.picks.map(|(axis, sign)| vector[axis] * Interval::point(sign))
    }

    pub fn coordinate(&self) -> [Interval; 3] {
        let ([s, t, major], half) = (self.picked(self.direction), Interval::point(0.5));
        [half * s / major + half, half * t / major + half, Interval::ZERO]
    }

    /// The change of the place for a change of the direction.
    pub fn gradient(&self, change: [Interval; 3]) -> [Interval; 3] {
        let ([s, t, major], [ds, dt, d_major]) = (self.picked(self.direction), self.picked(change));
        let along =
            |own: Interval, change: Interval| Interval::point(0.5) * (major * change - own * d_major) / (major * major);
        [along(s, ds), along(t, dt), Interval::ZERO]
    }
}
