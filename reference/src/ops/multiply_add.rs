//! `OpCooperativeMatrixMulAddKHR`, on whole matrices.

use super::addends::{Addends, exactly, number};
use cts_gen_model::Allowed;
use cts_gen_model::cooperative::MultiplyAdd;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;

/// Each matrix has its elements row by row.
pub(crate) fn multiply_add(operation: MultiplyAdd, [a, b, c]: [&[Allowed]; 3]) -> Vec<Allowed> {
    let ([m, n, k], [of_a, of_b, of_c, of_result]) = (operation.shape.map(|side| side as usize), operation.components);
    let places = |element: usize| (0..k).map(move |inner| (element / n * k + inner, inner * n + element % n));
    if let Some(format) = of_result.format() {
        let [a, b, c] = [(a, of_a), (b, of_b), (c, of_c)].map(|(all, of)| floats(all, of));
        let element = |element: usize| {
            let products = places(element).map(|(left, right)| Some(a[left]? * b[right]?));
            float_sum(products.chain([c[element]]), [format, of_c.format().unwrap_or(format)])
        };
        return (0..m * n).map(element).collect();
    }
    let [a, b, c] = [(a, of_a), (b, of_b), (c, of_c)].map(|(all, of)| integers(all, of));
    let element = |element: usize| {
        let products = places(element).map(|(left, right)| Some(a[left]?.wrapping_mul(b[right]?)));
        integer_sum(products, c[element]?, of_result, operation.saturates)
    };
    (0..m * n).map(|index| element(index).map_or(Allowed::Any, Allowed::Exact)).collect()
}

/// `None` for one that is not known, that may be flushed, or whose products f64 may not hold.
fn floats(all: &[Allowed], of: Scalar) -> Vec<Option<f64>> {
    let format = of.format().filter(|format| *format != FloatFormat::F64);
    let is_normal =
        |value: &f64, format: FloatFormat| *value == 0.0 || value.abs() >= format.to_f64(format.min_normal());
    all.iter()
        .map(|set| number(set, format?).filter(|value| format.is_some_and(|format| is_normal(value, format))))
        .collect()
}

/// The order and the precision are the device's choice, so only a sum that never rounds is known.
fn float_sum(terms: impl Iterator<Item = Option<f64>>, formats: [FloatFormat; 2]) -> Allowed {
    let (addends, sum) =
        terms.fold((Addends::NONE, 0.0), |(addends, sum), term| (addends.with_number(term), sum + term.unwrap_or(0.0)));
    if formats.iter().all(|format| addends.never_round(*format)) { exactly(sum, formats[0]) } else { Allowed::Any }
}

fn integers(all: &[Allowed], of: Scalar) -> Vec<Option<i128>> {
    all.iter().map(|set| set.exact().filter(|_| of.is_integer()).map(|bits| widened(bits, of))).collect()
}

fn widened(bits: u64, of: Scalar) -> i128 {
    if matches!(of, Scalar::Int { signed: true, .. }) { of.sign_extend(bits).into() } else { bits.into() }
}

/// Only the last addition saturates. An overflow before it, in any order, leaves the result undefined.
fn integer_sum(products: impl Iterator<Item = Option<i128>>, c: i128, of: Scalar, saturates: bool) -> Option<u64> {
    let (mut gains, mut losses) = (0i128, 0i128);
    for product in products {
        (gains, losses) = (gains.wrapping_add(product?.max(0)), losses.wrapping_add(product?.min(0)));
    }
    let sum = gains.wrapping_add(losses).wrapping_add(c);
    let (least, most) = (widened(of.limits().0, of), widened(of.limits().1, of));
    match saturates {
        true => (least <= losses.min(c) && gains.max(c) <= most).then(|| sum.clamp(least, most) as u64 & of.mask()),
        false => Some(sum as u64 & of.mask()),
    }
}
