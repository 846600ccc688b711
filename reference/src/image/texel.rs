//! Between the values that a texel or an attribute holds, and those that a shader sees (Vulkan, "Texel Decode" and
//! "Texel Encode").

use super::{Colour, FIXED_FUNCTION_ERROR, carried, floats_around, whole};
use crate::ops::Interval;
use cts_gen_model::Allowed;
use cts_gen_model::float::power_of_two;
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::{Channel, Component, Numeric, TexelFormat};

/// A set with more members than this is not taken one by one.
const FEW: usize = 256;
/// Vulkan gives no precision for a normalized value, so it may be anything that is clearly nearest to its own integer.
const STEPS_OF_ERROR: f64 = 0.25;
/// That of a shared exponent, with the bits of its mantissas.
const SHARED_BIAS: i32 = 15 + 9;

/// `fields` are a texel's values.
pub(crate) fn decode(format: &TexelFormat, fields: &[Allowed], to: Scalar) -> Colour {
    let seen = format.seen();
    std::array::from_fn(|place| match seen[place] {
        None => whole(u64::from(place == 3), to),
        Some(channel) if is_as_it_is(channel, to) => carried(fields[channel.field].clone(), to),
        Some(channel) => for_each(&fields[channel.field], |value| decoded(format, channel, value, to)),
    })
}

/// What robust access reads outside an image.
pub(crate) fn outside(to: Scalar) -> Colour {
    let zero = whole(0, to);
    [zero.clone(), zero.clone(), zero.clone(), zero.union(&whole(1, to))]
}

/// A texel's values. A channel that `components` do not reach is undefined.
pub(crate) fn encode(format: &TexelFormat, components: &[Allowed], from: Scalar) -> Vec<Allowed> {
    let seen = format.seen();
    let encoded = |channel: &Channel| {
        let place = seen.iter().position(|own| *own == Some(*channel));
        place.and_then(|place| components.get(place)).map_or(Allowed::Any, |value| encoded(*channel, value, from))
    };
    let channels = format.channels().iter().map(encoded);
    if !format.is_packed() {
        return channels.collect();
    }
    let add = |word: Allowed, (bits, channel): (Allowed, &Channel)| {
        for_each(&word, |word| for_each(&bits, |bits| Allowed::Exact(word | bits << channel.shift)))
    };
    vec![channels.zip(format.channels()).fold(Allowed::Exact(0), add)]
}

/// What a field of an attachment may hold after a draw that leaves it alone. A device may keep the attachment in a
/// wider format meanwhile (Vulkan, "Render Pass Load Operations"), so a number need not come back with the same bits.
pub(crate) fn kept(format: &TexelFormat, field: usize, value: u64) -> Allowed {
    let mut all = Allowed::Exact(value);
    for channel in format.channels().iter().filter(|channel| channel.field == field) {
        let bits = channel.extract(value);
        match channel.numeric {
            Numeric::Sfloat => all = carried(all, channel.scalar()),
            Numeric::Snorm if bits == 1 << (channel.bits - 1) => {
                all = for_each(&all, |word| Allowed::Exact(word).union(&Allowed::Exact(word | 1 << channel.shift)));
            }
            Numeric::Ufloat if matches!(bits >> (channel.bits - 5), 0 | 31) => return Allowed::Any,
            _ => {}
        }
    }
    all
}

fn is_as_it_is(channel: Channel, scalar: Scalar) -> bool {
    channel.bits == scalar.width() && (channel.numeric.is_integer() || channel.numeric == Numeric::Sfloat)
}

fn for_each(set: &Allowed, result: impl Fn(u64) -> Allowed) -> Allowed {
    let members: Vec<u64> = set.ranges().flat_map(|(low, high)| low..=high).take(FEW + 1).collect();
    let results = members.iter().filter(|_| members.len() <= FEW).map(|bits| result(*bits));
    results.reduce(|all, one| all.union(&one)).unwrap_or(Allowed::Any)
}

fn decoded(format: &TexelFormat, channel: Channel, value: u64, to: Scalar) -> Allowed {
    let bits = channel.extract(value);
    let Some(float) = to.format() else { return fitted(channel.integer(bits), to.width(), channel.is_signed()) };
    let (number, step) = (channel.number(bits), 1.0 / channel.one());
    let values = match (channel.numeric, format.channel(Component::SharedExponent)) {
        (_, Some(shared)) => Interval::point(bits as f64 * power_of_two(shared.extract(value) as i32 - SHARED_BIAS)),
        (Numeric::Srgb, _) if channel.component != Component::Alpha => {
            Interval::point(number).widened(step).map(to_linear)
        }
        (Numeric::Unorm | Numeric::Snorm | Numeric::Srgb, _) if number.fract() != 0.0 => {
            Interval::point(number).widened(FIXED_FUNCTION_ERROR.max(STEPS_OF_ERROR * step))
        }
        _ => Interval::point(number),
    };
    let is_small_float = matches!(channel.numeric, Numeric::Sfloat | Numeric::Ufloat) && channel.bits <= 16;
    match floats_around(values, float) {
        floats if is_small_float && values.least() < smallest_normal_f16() => floats.union(&whole(0, to)),
        floats => floats,
    }
}

fn encoded(channel: Channel, value: &Allowed, from: Scalar) -> Allowed {
    let values = Interval::spanned_by(value, from);
    let between = |scaled: Interval| integers(scaled.low.floor() as i64, scaled.high.ceil() as i64, channel);
    let clamped = |least: f64| values.map(|number| number.clamp(least, 1.0));
    match channel.numeric {
        _ if is_as_it_is(channel, from) => carried(value.clone(), from),
        Numeric::Uint | Numeric::Sint => for_each(value, |bits| {
            let number = if channel.is_signed() { from.sign_extend(bits).into() } else { bits.into() };
            fitted(number, channel.bits, channel.is_signed())
        }),
        _ if !values.is_bounded() => Allowed::Any,
        Numeric::Srgb if channel.component != Component::Alpha => {
            let scaled = clamped(0.0).map(|number| from_linear(number) * channel.one()).widened(1.0);
            between(scaled.map(|number| number.clamp(0.0, channel.one())))
        }
        Numeric::Unorm | Numeric::Srgb => between(clamped(0.0) * Interval::point(channel.one())),
        Numeric::Snorm => between(clamped(-1.0) * Interval::point(channel.one())),
        Numeric::Sfloat => channel.scalar().format().map_or(Allowed::Any, |format| floats_around(values, format)),
        Numeric::Ufloat if channel.bits >= 10 => unsigned_floats(values, channel),
        Numeric::Ufloat | Numeric::Uscaled | Numeric::Sscaled => Allowed::Any,
    }
}

/// An integer that does not fit is undefined.
fn fitted(number: i128, bits: u32, is_signed: bool) -> Allowed {
    let least = if is_signed { -(1 << (bits - 1)) } else { 0 };
    match (least..least + (1 << bits)).contains(&number) {
        true => Allowed::Exact(number as u64 & u64::MAX >> (64 - bits)),
        false => Allowed::Any,
    }
}

fn integers(low: i64, high: i64, channel: Channel) -> Allowed {
    let sides = [(low, high.min(-1)), (low.max(0), high)].into_iter().filter(|(low, high)| low <= high);
    Allowed::from_ranges(sides.map(|(low, high)| (low as u64 & channel.mask(), high as u64 & channel.mask())))
}

/// Vulkan, "Unsigned 11-Bit Floating-Point Numbers": negative numbers become zero.
fn unsigned_floats(values: Interval, channel: Channel) -> Allowed {
    let (half, dropped) = (FloatFormat::F16, 15 - channel.bits);
    let low = half.round_f64(values.low.max(0.0), Rounding::TowardZero) & !half.sign_bit();
    let high = half.round_f64(values.high.max(0.0), Rounding::AwayFromZero) & !half.sign_bit();
    let (low, high) = (if low < half.min_normal() { 0 } else { low >> dropped }, high.div_ceil(1 << dropped));
    if high << dropped < half.infinity() { Allowed::between(low, high) } else { Allowed::Any }
}

fn smallest_normal_f16() -> f64 {
    FloatFormat::F16.to_f64(FloatFormat::F16.min_normal())
}

/// The sRGB transfer functions (Khronos Data Format Specification).
fn to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }
}

fn from_linear(linear: f64) -> f64 {
    if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055 }
}
