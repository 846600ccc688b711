//! What `EXPECT` and `probe ssbo` allow, as sets of bits.

use crate::lexer::Lexer;
use crate::number::Number;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::Allowed;
use cts_gen_model::case::Expected;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::layout::{Field, Layout};
use cts_gen_model::scalar::Scalar;
use std::cmp::Ordering;

/// How near two floats are when Amber calls them equal.
pub const FLOAT_EQUALITY: Tolerance = Tolerance::Percent(0.000_001);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Within(Tolerance),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    Absolute(f64),
    /// Of the expected value.
    Percent(f64),
}

#[derive(Debug)]
pub struct Probe {
    pub buffer: usize,
    /// In bytes.
    pub offset: usize,
    pub layout: Layout,
    pub comparison: Comparison,
    pub values: Vec<Number>,
    pub place: Place,
}

/// Up to four, one for each channel of a pixel.
#[derive(Clone, Default)]
pub struct Tolerances(Vec<(Tolerance, Place)>);

impl Tolerances {
    pub fn read(lexer: &mut Lexer) -> Result<Self> {
        let (mut all, mut has_commas) = (Vec::new(), false);
        while all.is_empty() || all.len() < 4 && (lexer.at_number() || lexer.peek().text == ",") {
            has_commas |= !all.is_empty() && lexer.accept(",");
            let margin = lexer.margin()?;
            let tolerance = if lexer.accept("%") { Tolerance::Percent(margin) } else { Tolerance::Absolute(margin) };
            all.push((tolerance, lexer.place()));
        }
        if has_commas && all.len() < 4 {
            return Err(lexer.error("a list of tolerances has four").help("a fraction is written with a point: 0.5"));
        }
        Ok(Self(all))
    }

    /// Amber applies the first to all of a buffer's values.
    pub fn of_values(&self, warnings: &mut Vec<Error>) -> Option<Tolerance> {
        let (first, _) = self.0.first()?;
        let unused = self.0.iter().filter(|(other, _)| other != first);
        let message = "the first tolerance applies to all values, so this has no effect";
        warnings.extend(unused.map(|(_, place)| place.warning(message)));
        Some(*first)
    }

    /// For red, green, blue and alpha. Amber tells them apart only if there are four.
    pub fn of_channels(&self, warnings: &mut Vec<Error>) -> Option<[Tolerance; 4]> {
        match &self.0[..] {
            [red, green, blue, alpha] => Some([red.0, green.0, blue.0, alpha.0]),
            _ => self.of_values(warnings).map(|first| [first; 4]),
        }
    }
}

impl Probe {
    pub fn expected(&self) -> Expected {
        let moved = |field: &Field| Field { offset: field.offset + self.offset, ..*field };
        let layout = Layout::array(self.layout.element.iter().map(moved).collect(), self.layout.stride);
        let values = self.values.iter().zip(layout.fields());
        let values = values.map(|(&value, field)| allowed(field.scalar, self.comparison, value)).collect();
        Expected::new(layout, values)
    }
}

/// The set may be empty: no float16 equals 2.4.
fn allowed(scalar: Scalar, comparison: Comparison, number: Number) -> Allowed {
    use Comparison::*;
    let line = NumberLine(scalar);
    let bits = number.bits(scalar);
    // A float16 is compared with the number as a float.
    let target =
        if scalar == Scalar::Float(FloatFormat::F16) { (number.to_f64() as f32).into() } else { scalar.to_f64(bits) };
    let nan = scalar.format().map(Allowed::any_nan);
    let tolerance = match comparison {
        Equal if nan.is_none() => return Allowed::Exact(bits),
        Equal | NotEqual if nan.is_some() => Some(FLOAT_EQUALITY),
        Within(tolerance) => Some(tolerance),
        _ => None,
    };
    let margin = match tolerance {
        Some(Tolerance::Absolute(margin)) => Some(margin),
        Some(Tolerance::Percent(percent)) => Some(percent / 100.0 * target.abs()),
        None => None,
    };
    let order = |other: u64| {
        let value = scalar.to_f64(other);
        match margin.filter(|_| target.is_finite()) {
            Some(margin) if (value - target).abs() <= margin => Ordering::Equal,
            _ if nan.is_none() => line.0.rank(other).cmp(&line.0.rank(bits)),
            _ => value.partial_cmp(&target).unwrap_or(Ordering::Less),
        }
    };
    let (first_equal, first_greater) = (line.first(|bits| order(bits).is_ge()), line.first(|bits| order(bits).is_gt()));
    let all = line.ranks();
    let (less, equal, greater) = (all.start..first_equal, first_equal..first_greater, first_greater..all.end);
    let ranks = match comparison {
        Equal | Within(_) if target.is_nan() => return nan.unwrap_or(Allowed::Any),
        NotEqual if target.is_nan() => vec![all],
        _ if target.is_nan() => Vec::new(),
        Equal | Within(_) => vec![equal],
        NotEqual => vec![less, greater],
        Less => vec![less],
        AtMost => vec![less, equal],
        Greater => vec![greater],
        AtLeast => vec![equal, greater],
    };
    let intervals = ranks.into_iter().filter(|ranks| !ranks.is_empty());
    let intervals =
        intervals.map(|ranks| Allowed::interval(scalar, line.0.at_rank(ranks.start), line.0.at_rank(ranks.end - 1)));
    let sets: Vec<Allowed> = intervals.chain(nan.filter(|_| comparison == NotEqual && !target.is_nan())).collect();
    Allowed::from_ranges(sets.iter().flat_map(Allowed::ranges))
}

/// The values that `order` calls equal. It never falls as they rise.
pub fn equal_under(scalar: Scalar, order: impl Fn(u64) -> Ordering) -> Allowed {
    let line = NumberLine(scalar);
    let (first, end) = (line.first(|bits| order(bits).is_ge()), line.first(|bits| order(bits).is_gt()));
    if first < end {
        Allowed::interval(scalar, line.0.at_rank(first), line.0.at_rank(end - 1))
    } else {
        Allowed::from_ranges([])
    }
}

/// A scalar's values in numeric order, without the NaNs. -0 has rank -1.
struct NumberLine(Scalar);

impl NumberLine {
    fn ranks(&self) -> std::ops::Range<i128> {
        let infinities = self.0.format().map(|format| (format.with_sign(format.infinity(), true), format.infinity()));
        let (lowest, highest) = infinities.unwrap_or_else(|| self.0.limits());
        self.0.rank(lowest)..self.0.rank(highest) + 1
    }

    /// The first rank from which on `holds` is true.
    fn first(&self, holds: impl Fn(u64) -> bool) -> i128 {
        let mut open = self.ranks();
        while !open.is_empty() {
            let middle = (open.start + open.end) >> 1;
            open = if holds(self.0.at_rank(middle)) { open.start..middle } else { middle + 1..open.end };
        }
        open.start
    }
}

#[cfg(test)]
mod tests {
    use super::Comparison::*;
    use super::*;

    #[test]
    fn every_value_of_the_narrow_types_is_judged_by_its_number() {
        for (scalar, numbers) in [
            ("i8", ["-128", "-1", "0", "127"]),
            ("u8", ["0", "1", "128", "255"]),
            ("f16", ["-0.0", "2.5", "-2.4", "inf"]),
        ] {
            let scalar: Scalar = scalar.parse().unwrap();
            for number in numbers.map(|text| Number::parse(text).unwrap()) {
                let target = f64::from(number.to_f64() as f32);
                let near = move |margin: f64| move |value: f64| value == target || (value - target).abs() <= margin;
                let tenth = if target.is_finite() { 0.1 * target.abs() } else { 0.0 };
                let rules: [(Comparison, &dyn Fn(f64) -> bool); 8] = [
                    (Equal, &|value| value == target),
                    (NotEqual, &|value| value != target),
                    (Less, &|value| value < target),
                    (AtMost, &|value| value <= target),
                    (Greater, &|value| value > target),
                    (AtLeast, &|value| value >= target),
                    (Within(Tolerance::Absolute(3.0)), &near(3.0)),
                    (Within(Tolerance::Percent(10.0)), &near(tenth)),
                ];
                for (comparison, holds) in rules {
                    let set = allowed(scalar, comparison, number);
                    let wrong = (0..=scalar.mask()).find(|&bits| set.contains(bits) != holds(scalar.to_f64(bits)));
                    assert_eq!(wrong, None, "{scalar} {comparison:?} {number:?}");
                }
            }
        }
    }

    #[test]
    fn nan_equals_only_nan() {
        let (float, nan) = (Scalar::Float(FloatFormat::F32), Number::Real(f64::NAN));
        assert_eq!(allowed(float, Equal, nan), Allowed::any_nan(FloatFormat::F32));
        let others = allowed(float, NotEqual, nan);
        assert!(others.contains(0xff80_0000) && !others.contains(0x7fc0_0000));
    }

    #[test]
    fn wide_integers_are_ordered_exactly() {
        let set = allowed("u64".parse().unwrap(), Greater, Number::Integer((u64::MAX - 1).into()));
        assert_eq!(set, Allowed::Exact(u64::MAX));
    }
}
