//! The first candidates. Each gives all knobs of a kind one value, since sizes and strides that are all alike mostly fit.

use super::candidate::Candidate;
use super::choice::{Choice, FRACTIONS, MODERATE, POSITIVE};
use super::knobs::{Knob, Role};
use super::measure::Gauge;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;

/// Enough invocations to fill some subgroups, and to write many values.
const INVOCATIONS: u32 = 128;

#[derive(Clone, Copy)]
enum Number {
    Fixed(u64),
    /// The dispatch's extent along a vector component's axis, and otherwise along x.
    Extent,
    /// The same, but otherwise all invocations.
    Total,
    /// The bits of a float.
    Packed,
}

#[derive(Clone, Copy)]
struct Start {
    parameters: Number,
    integers: Choice,
    floats: Choice,
    /// The axes that have more than one invocation. 0 is for those in which a workgroup has.
    axes: usize,
    image_size: u64,
}

const fn start(parameters: Number, integers: Choice, floats: Choice, axes: usize, image_size: u64) -> Start {
    Start { parameters, integers, floats, axes, image_size }
}

const STARTS: [Start; 14] = [
    start(Number::Total, Choice::Bits, MODERATE, 0, 0),
    start(Number::Extent, Choice::Below(16), POSITIVE, 0, 0),
    start(Number::Fixed(4), Choice::Bits, POSITIVE, 0, 1),
    start(Number::Fixed(1), Choice::Below(4), FRACTIONS, 0, 1),
    start(Number::Extent, Choice::Bits, FRACTIONS, 2, 2),
    start(Number::Total, Choice::Ramp(1), POSITIVE, 1, 0),
    start(Number::Fixed(8), Choice::UpTo(4), FRACTIONS, 3, 1),
    start(Number::Fixed(0), Choice::Below(2), FRACTIONS, 0, 3),
    start(Number::Fixed(32), Choice::Bits, POSITIVE, 1, 6),
    start(Number::Fixed(2), Choice::Ramp(1), MODERATE, 3, 0),
    start(Number::Fixed(256), Choice::Packed(FloatFormat::F16), POSITIVE, 1, 7),
    start(Number::Packed, Choice::Packed(FloatFormat::F32), FRACTIONS, 0, 1),
    start(Number::Fixed(16), Choice::Exactly(0), Choice::UpTo(8), 2, 6),
    start(Number::Fixed(64), Choice::Exactly(1), FRACTIONS, 0, 0),
];

pub fn starts(gauge: &Gauge, seed: u64) -> Vec<Candidate> {
    let mut all = Vec::new();
    for start in STARTS {
        let groups = groups(gauge.recipe.local_size, start.axes);
        let mut candidate = Candidate { choices: gauge.usual.clone(), groups, lengths: Vec::new(), seed };
        let extent = gauge.extent(&candidate);
        let open = gauge.knobs.all[gauge.usual.len()..].iter();
        candidate.choices.extend(open.map(|knob| start.choice(knob, extent, gauge)));
        let invocations = extent.iter().fold(1usize, |all, side| all.saturating_mul(*side as usize));
        let length = |values: usize| invocations.min(super::candidate::MOST_VALUES / values.max(1)).max(1);
        candidate.lengths = gauge.recipe.buffers.iter().map(|own| length(own.layout.element.len())).collect();
        if !all.contains(&candidate) {
            all.push(candidate);
        }
    }
    all
}

fn groups(local_size: [u32; 3], axes: usize) -> [u32; 3] {
    let axes = if axes > 0 { axes } else { local_size.iter().rposition(|side| *side > 1).map_or(1, |last| last + 1) };
    let mut groups = [1; 3];
    loop {
        let extent = |axis: &usize| groups[*axis] * local_size[*axis];
        if (0..3).map(|axis| u64::from(extent(&axis))).product::<u64>() >= INVOCATIONS.into() {
            return groups;
        }
        groups[(0..axes).min_by_key(extent).unwrap_or(0)] *= 2;
    }
}

impl Start {
    fn choice(self, knob: &Knob, extent: [u32; 3], gauge: &Gauge) -> Choice {
        let number = |component: Option<usize>| match (self.parameters, component) {
            (Number::Fixed(number), _) => number as f64,
            (_, Some(axis)) => extent.get(axis).copied().unwrap_or(1).into(),
            (Number::Total, None) => extent.iter().map(|side| f64::from(*side)).product(),
            (_, None) => extent[0].into(),
        };
        let target = gauge.recipe.buffers.iter().position(|buffer| buffer.is_addressed);
        match (knob.role, knob.scalar) {
            (Role::Pointer(buffer), _) => Choice::Address(buffer),
            (Role::ImageSize, _) => Choice::Exactly(self.image_size),
            (Role::Pixels, _) => Choice::Bits,
            (Role::Depths, _) => FRACTIONS,
            (Role::Matrix(side), _) if self.floats != MODERATE => Choice::Diagonal(side as u64),
            (_, Scalar::Float(_)) => self.floats,
            (_, Scalar::U64) if let Some(buffer) = target.filter(|_| self.integers == Choice::Bits) => {
                Choice::Address(buffer)
            }
            (Role::Parameter(_), _) if matches!(self.parameters, Number::Packed) => self.integers,
            (Role::Parameter(component), scalar) => Choice::number(number(component), scalar),
            _ => self.integers,
        }
    }
}
