//! What an image gives and takes: the conversions of its format, and sampling. Nothing here knows of lanes or memory.

mod cube;
mod filter;
mod sampling;
pub(crate) mod texel;

pub(crate) use sampling::{Detail, Request, Texture};

use crate::controls::FloatControls;
use crate::ops::Interval;
use cts_gen_model::Allowed;
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;

/// The error of one step of float arithmetic outside a shader (Vulkan, "Floating-Point Computation").
pub(crate) const FIXED_FUNCTION_ERROR: f64 = 1e-5;

/// Red, green, blue and alpha.
pub(crate) type Colour = [Allowed; 4];

/// What a value may become outside a shader, where no float mode holds.
pub(crate) fn carried(mut value: Allowed, scalar: Scalar) -> Allowed {
    if let Some(format) = scalar.format() {
        FloatControls::for_atomic().assume(&mut value, format, true);
    }
    value
}

/// The floats that a number of the interval may be rounded or flushed to.
pub(crate) fn floats_around(values: Interval, format: FloatFormat) -> Allowed {
    if values.most() > format.to_f64(format.max_finite()) {
        return Allowed::Any;
    }
    let outward = |end: f64, away: bool| {
        format.to_f64(format.round_f64(end, if away { Rounding::AwayFromZero } else { Rounding::TowardZero }))
    };
    let floats =
        Allowed::floats_within(format, outward(values.low, values.low < 0.0), outward(values.high, values.high > 0.0));
    floats.map_or(Allowed::Any, |floats| carried(floats, Scalar::Float(format)))
}

/// A small whole number, as a value of any type.
pub(crate) fn whole(number: u64, scalar: Scalar) -> Allowed {
    match scalar.format() {
        Some(format) => floats_around(Interval::point(number as f64), format),
        None => Allowed::Exact(number),
    }
}

pub(crate) fn unconstrained() -> Colour {
    [const { Allowed::Any }; 4]
}

/// What any of them allows. With none, that is anything.
pub(crate) fn any_of(colours: impl IntoIterator<Item = Colour>) -> Colour {
    let both = |one: Colour, other: Colour| std::array::from_fn(|place| one[place].union(&other[place]));
    colours.into_iter().reduce(both).unwrap_or_else(unconstrained)
}
