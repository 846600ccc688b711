//! The functions that make and shape sets. `docs/values.md` describes each.

use super::expression::Item;
use super::numbers::{check_count, distinct, negate, number};
use cts_gen_input::Result;
use cts_gen_model::Random;
use cts_gen_model::float::{FloatFormat, Real, Rounding};
use cts_gen_model::scalar::{NumberError, Scalar};
use std::collections::HashSet;

pub const FUNCTIONS: [&str; 23] = [
    "address", "all", "bits", "bits_of", "first", "fitting", "from", "list", "near", "picks", "powers", "random",
    "range", "repeat", "set", "shuffled", "signs", "sparse", "sweep", "ties", "uniform", "within", "without",
];

/// Evaluates a call's arguments, which may name sets and call functions in turn.
pub(super) trait Arguments {
    fn items(&mut self, items: &[Item], scalar: Scalar) -> Result<Vec<u64>>;

    fn random(&mut self) -> &mut Random;

    /// The default device address of a buffer.
    fn address(&self, name: &Item) -> Option<u64>;

    fn one(&mut self, call: &Item, argument: &[Item], scalar: Scalar) -> Result<u64> {
        match self.items(argument, scalar)?[..] {
            [only] => Ok(only),
            _ => Err(call.error(format!("`{}` takes a single number there: put a comma after it", call.word))),
        }
    }

    fn count(&mut self, call: &Item, argument: &[Item]) -> Result<usize> {
        check_count(call, self.one(call, argument, Scalar::Int { width: 64, signed: false })?)
    }
}

pub(super) fn call(evaluator: &mut impl Arguments, call: &Item, scalar: Scalar) -> Result<Vec<u64>> {
    let everything = || call.arguments.as_deref().unwrap_or_default().concat();
    let type_in = |argument: &[Item]| match argument {
        [name] => name.word.parse::<Scalar>().map_err(|cause| name.error(cause)),
        _ => Err(call.error(format!("the first argument of `{}` is a type, such as f16", call.word))),
    };
    Ok(match call.word.to_ascii_lowercase().as_str() {
        "address" => addresses(evaluator, call, scalar)?,
        "all" if scalar.width() > 16 => return Err(call.error(format!("`all` is for up to 16 bits, not {scalar}"))),
        "all" => (0..=scalar.mask()).collect(),
        "bits" => {
            let pattern =
                |item: &Item| scalar.parse(&format!("bits({})", item.word)).map_err(|error| item.error(error));
            everything().iter().map(pattern).collect::<Result<_>>()?
        }
        "list" | "set" | "picks" | "sparse" => evaluator.items(&everything(), scalar)?,
        "fitting" => {
            let fits = |item: &Item| !matches!(number(&item.word, scalar), Err(NumberError::DoesNotFit { .. }));
            evaluator.items(&everything().into_iter().filter(fits).collect::<Vec<_>>(), scalar)?
        }
        "signs" => {
            evaluator.items(&everything(), scalar)?.into_iter().flat_map(|bits| [bits, negate(bits, scalar)]).collect()
        }
        "shuffled" => {
            let mut values = distinct(evaluator.items(&everything(), scalar)?, scalar);
            evaluator.random().shuffle(&mut values);
            values
        }
        "powers" => {
            let exponents = evaluator.items(&everything(), Scalar::Int { width: 16, signed: true })?;
            let exponents: Vec<i32> = exponents.into_iter().map(|bits| (bits as i16).into()).collect();
            let exponents = if exponents.is_empty() { (-1074..1024).collect() } else { exponents };
            exponents.into_iter().filter_map(|exponent| power(exponent, scalar)).collect()
        }
        "repeat" => {
            let ([count], rest) = call.split_arguments("repeat(COUNT, VALUES)")?;
            let (count, values) = (evaluator.count(call, count)?, evaluator.items(&rest, scalar)?);
            check_count(call, (count * values.len()) as u64)?;
            values.repeat(count)
        }
        "first" => {
            let ([count], rest) = call.split_arguments("first(COUNT, VALUES)")?;
            let count = evaluator.count(call, count)?;
            distinct(evaluator.items(&rest, scalar)?, scalar).into_iter().take(count).collect()
        }
        "near" => {
            let ([steps], rest) = call.split_arguments("near(STEPS, VALUES)")?;
            let (steps, values) = (evaluator.count(call, steps)?, evaluator.items(&rest, scalar)?);
            check_count(call, (2 * steps * values.len()) as u64)?;
            values.into_iter().flat_map(|bits| near(bits, steps as i128, scalar)).collect()
        }
        "without" => {
            let ([values], rest) = call.split_arguments("without(VALUES, LEFT_OUT)")?;
            let left_out: HashSet<u64> = evaluator.items(&rest, scalar)?.into_iter().collect();
            evaluator.items(values, scalar)?.into_iter().filter(|bits| !left_out.contains(bits)).collect()
        }
        "within" => {
            let ([low, high], rest) = call.split_arguments("within(LOW, HIGH, VALUES)")?;
            let (low, high) = bounds(evaluator, call, low, high, scalar)?;
            evaluator
                .items(&rest, scalar)?
                .into_iter()
                .filter(|&bits| (low..=high).contains(&scalar.rank(bits)))
                .collect()
        }
        "range" => {
            let ([low, high], step) = call.split_arguments("range(LOW, HIGH) or range(LOW, HIGH, STEP)")?;
            let (low, high) = bounds(evaluator, call, low, high, scalar)?;
            let step =
                if step.is_empty() { power(0, scalar).unwrap_or(1) } else { evaluator.one(call, &step, scalar)? };
            range(call, low, high, step, scalar)?
        }
        "sweep" => {
            let ([count, low, high], _) = call.split_arguments("sweep(COUNT, LOW, HIGH)")?;
            let (count, (low, high)) =
                (evaluator.count(call, count)? as i128, bounds(evaluator, call, low, high, scalar)?);
            (0..count).map(|index| scalar.at_rank(low + (high - low) * index / (count - 1).max(1))).collect()
        }
        "uniform" => {
            let ([count, low, high], _) = call.split_arguments("uniform(COUNT, LOW, HIGH)")?;
            let (count, (low, high)) = (evaluator.count(call, count)?, bounds(evaluator, call, low, high, scalar)?);
            (0..count).map(|_| uniform(evaluator.random(), low, high, scalar)).collect()
        }
        "random" => {
            let ([count], rest) = call.split_arguments("random(COUNT)")?;
            if !rest.is_empty() {
                return Err(call.error("`random` takes only a count").help("write `uniform(COUNT, LOW, HIGH)`"));
            }
            (0..evaluator.count(call, count)?).map(|_| random(evaluator.random(), scalar)).collect()
        }
        "ties" => {
            let ([format, count], _) = call.split_arguments("ties(FLOAT_TYPE, COUNT)")?;
            let format = type_in(format)?.format().ok_or_else(|| call.error("`ties` takes f16, bf16, f32 or f64"))?;
            let count = evaluator.count(call, count)?;
            check_count(call, 6 * count as u64)?;
            ties(evaluator.random(), format, count, scalar)
        }
        "from" => {
            let ([other], rest) = call.split_arguments("from(TYPE, VALUES)")?;
            let other = type_in(other)?;
            evaluator.items(&rest, other)?.into_iter().filter_map(|bits| convert(bits, other, scalar)).collect()
        }
        "bits_of" => {
            let ([other], rest) = call.split_arguments("bits_of(TYPE, VALUES)")?;
            evaluator.items(&rest, type_in(other)?)?.into_iter().map(|bits| bits & scalar.mask()).collect()
        }
        _ => return Err(call.error(format!("unknown function `{}`", call.word)).suggest(&call.word, FUNCTIONS)),
    })
}

/// In 32-bit fields, each address is its low word and then its high word.
fn addresses(evaluator: &mut impl Arguments, call: &Item, scalar: Scalar) -> Result<Vec<u64>> {
    let ([name], offsets) = call.split_arguments("address(BUFFER) or address(BUFFER, BYTE_OFFSETS)")?;
    let start = if let [name] = &name[..] { evaluator.address(name) } else { None };
    let start =
        start.ok_or_else(|| call.error("`address` takes the name of one buffer, and stands only under `buffers`"))?;
    let offsets = if offsets.is_empty() { vec![0] } else { evaluator.items(&offsets, Scalar::U32)? };
    let all = offsets.into_iter().map(|offset| start + offset);
    match scalar {
        Scalar::Int { width: 64, .. } => Ok(all.collect()),
        Scalar::Int { width: 32, .. } => Ok(all.flat_map(|address| [address & 0xffff_ffff, address >> 32]).collect()),
        _ => Err(call.error(format!("an address does not fit a field of type {scalar}"))),
    }
}

fn bounds(
    evaluator: &mut impl Arguments,
    call: &Item,
    low: &[Item],
    high: &[Item],
    scalar: Scalar,
) -> Result<(i128, i128)> {
    let (low, high) = (evaluator.one(call, low, scalar)?, evaluator.one(call, high, scalar)?);
    if scalar.rank(low) > scalar.rank(high) {
        return Err(call.error(format!("{} is above {}", scalar.decimal(low), scalar.decimal(high))));
    }
    Ok((scalar.rank(low), scalar.rank(high)))
}

fn near(bits: u64, steps: i128, scalar: Scalar) -> impl Iterator<Item = u64> {
    let offsets = std::iter::once(0).chain((1..=steps).flat_map(|step| [-step, step]));
    offsets.map(move |offset| scalar.at_rank(scalar.rank(bits) + offset))
}

fn power(exponent: i32, scalar: Scalar) -> Option<u64> {
    match scalar.format() {
        Some(format) => (format.min_exponent() - format.fraction_bits() as i32..=format.max_exponent())
            .contains(&exponent)
            .then(|| format.round(Real { negative: false, significand: 1, exponent }, Rounding::TowardZero)),
        None => (0..scalar.width() as i32).contains(&exponent).then(|| 1 << exponent),
    }
}

fn range(call: &Item, low: i128, high: i128, step: u64, scalar: Scalar) -> Result<Vec<u64>> {
    if scalar.rank(step) <= 0 {
        return Err(call.error("the step of `range` must be above 0"));
    }
    let Some(format) = scalar.format() else {
        let steps = check_count(call, ((high - low) / i128::from(step)) as u64)?;
        return Ok((0..=steps as i128).map(|index| scalar.at_rank(low + index * i128::from(step))).collect());
    };
    let [low, high, step] = [scalar.at_rank(low), scalar.at_rank(high), step].map(|bits| format.to_f64(bits));
    let steps = check_count(call, ((high - low) / step) as u64)?;
    Ok((0..=steps).map(|index| format.round_f64(low + index as f64 * step, Rounding::NearestEven)).collect())
}

fn uniform(random: &mut Random, low: i128, high: i128, scalar: Scalar) -> u64 {
    let Some(format) = scalar.format() else {
        return scalar.at_rank(low + ((u128::from(random.bits()) * (high - low + 1) as u128) >> 64) as i128);
    };
    let fraction = (random.bits() >> 11) as f64 / (1u64 << 53) as f64;
    let value = format.to_f64(scalar.at_rank(low)) * (1.0 - fraction) + format.to_f64(scalar.at_rank(high)) * fraction;
    scalar.at_rank(scalar.rank(format.round_f64(value, Rounding::NearestEven)).clamp(low, high))
}

/// Half are any finite bit pattern. The rest are integers of any length, or floats of moderate size,
/// since two arbitrary patterns hardly ever interact.
fn random(random: &mut Random, scalar: Scalar) -> u64 {
    let (bits, is_any) = (random.bits() & scalar.mask(), random.below(2) == 0);
    match scalar.format() {
        Some(format) if is_any && format.is_finite(bits) => bits,
        Some(format) => {
            let exponent = (format.max_exponent() - 6 + random.below(13) as i32) as u64;
            format.with_sign(
                exponent << format.fraction_bits() | bits & (format.min_normal() - 1),
                format.is_negative(bits),
            )
        }
        None if is_any => bits,
        None => (scalar.sign_extend(bits) >> random.below(scalar.width() as usize)) as u64 & scalar.mask(),
    }
}

/// The numeric value in another type, cut toward zero, if it is within that type's range.
fn convert(bits: u64, from: Scalar, to: Scalar) -> Option<u64> {
    let fitted =
        |value: i128| (to.rank(to.limits().0)..=to.rank(to.limits().1)).contains(&value).then(|| to.at_rank(value));
    match (from.format(), to.format()) {
        (Some(from), Some(to)) => Some(from.convert(bits, to, Rounding::TowardZero)),
        (Some(from), None) => fitted(from.to_f64(bits) as i128).filter(|_| from.is_finite(bits)),
        (None, Some(to)) => Some(to.round(Real::from_integer(from.rank(bits)), Rounding::TowardZero)),
        (None, None) => fitted(from.rank(bits)),
    }
}

/// Values halfway between two neighbours in `narrow`, with the values just beside them. A conversion that
/// rounds twice turns the latter into ties. There are none if `narrow` holds every value of `scalar`.
fn ties(random: &mut Random, narrow: FloatFormat, count: usize, scalar: Scalar) -> Vec<u64> {
    let precision = narrow.fraction_bits() + 1;
    let mut midpoints = Vec::new();
    match scalar {
        Scalar::Float(format) if format != narrow && format.includes(narrow) => {
            let one = (narrow.max_exponent() as u64) << narrow.fraction_bits();
            let edges =
                [one, one + 1, one - 1, narrow.max_finite(), narrow.min_normal() - 1, narrow.min_normal(), 0, 1];
            let drawn = std::iter::repeat_with(|| random.bits() % narrow.max_finite());
            for below in edges.into_iter().chain(drawn).take(count) {
                let below = narrow.to_f64(below);
                let gap = narrow.ulp(below.next_up());
                midpoints.push(format.round_f64(below + gap / 2.0, Rounding::NearestEven));
            }
        }
        Scalar::Int { width, signed } if width - u32::from(signed) > precision => {
            let longest = (width - u32::from(signed)).min(narrow.max_exponent() as u32 + 1);
            for _ in 0..count {
                let odd = random.bits() >> (63 - precision) | 1 << precision | 1;
                midpoints.push(odd << random.below((longest - precision) as usize));
            }
        }
        _ => {}
    }
    let signs =
        |bits| [bits, if matches!(scalar, Scalar::Int { signed: false, .. }) { bits } else { negate(bits, scalar) }];
    midpoints.into_iter().flat_map(|bits| near(bits, 1, scalar)).flat_map(signs).collect()
}
