//! Rounding in integer arithmetic, against the host and the `half` crate.

use crate::{F16, F32, F64};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::float::Rounding::{AwayFromZero, NearestEven, TowardZero};
use cts_gen_model::float::{Real, power_of_two};
use half::f16;
use proptest::prelude::*;

/// Finite doubles, often of like size and with few digits.
fn doubles() -> impl Strategy<Value = f64> {
    (any::<u64>(), prop_oneof![0..2047u64, 860..1160u64, 1020..1026u64], 0..53u32)
        .prop_map(|(bits, exponent, zeros)| f64::from_bits(bits >> zeros << zeros & !(0x7ff << 52) | exponent << 52))
}

fn real(value: f64) -> Real {
    F64.real(value.to_bits())
}

#[test]
fn every_half_widens_exactly() {
    for bits in 0..=u16::MAX {
        let (half, wide) = (f16::from_bits(bits), u64::from(bits));
        assert_eq!((F16.is_nan(wide), F16.is_finite(wide)), (half.is_nan(), half.is_finite()));
        assert_eq!(F16.is_denormal(wide), half.classify() == std::num::FpCategory::Subnormal);
        if !half.is_nan() {
            assert_eq!(F16.to_f64(wide).to_bits(), half.to_f64().to_bits());
            assert_eq!(F16.convert(wide, F32, TowardZero), u64::from(half.to_f32().to_bits()));
        }
    }
}

#[test]
fn every_tie_between_halves_and_its_neighbours_round_right() {
    for below in 0..F16.infinity() {
        let value = F16.to_f64(below);
        let tie = (value + F16.ulp(value.next_up()) / 2.0) as f32;
        for single in [tie.next_down(), tie, tie.next_up()] {
            let round = |rounding| F32.convert(single.to_bits().into(), F16, rounding);
            assert_eq!(round(NearestEven), u64::from(f16::from_f32(single).to_bits()));
            assert_eq!((round(TowardZero), round(AwayFromZero)), (below, below + 1));
        }
    }
}

#[test]
fn an_overflow_toward_zero_stays_finite() {
    assert_eq!(F16.neighbours(real(-1e9)), (0xfbff, 0xfc00));
    assert_eq!(F16.round_f64(1e9, NearestEven), F16.infinity());
    assert_eq!(F16.round_f64(f64::INFINITY, TowardZero), F16.infinity());
}

#[test]
fn the_ulp_of_a_power_of_two_is_the_smaller_gap() {
    assert_eq!([1.0, 1.5, -2.0].map(|value| F32.ulp(value)), [-24, -23, -23].map(|power| 2f64.powi(power)));
    assert_eq!([0.0, 1e9, f64::INFINITY].map(|value| F16.ulp(value)), [2f64.powi(-24), 32.0, 32.0]);
    assert_eq!([power_of_two(-1074), power_of_two(-1022)], [f64::from_bits(1), f64::MIN_POSITIVE]);
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn narrowing_matches_the_host(value in doubles()) {
        prop_assert_eq!(F32.round_f64(value, NearestEven), u64::from((value as f32).to_bits()));
        let (inner, outer) = F32.neighbours(real(value));
        prop_assert!(F32.to_f64(inner).abs() <= value.abs() && value.abs() <= F32.to_f64(outer).abs());
        prop_assert_eq!(outer - inner, u64::from(F32.to_f64(inner) != value));
    }

    #[test]
    fn narrowing_the_bit_pattern_matches_the_general_way(value in doubles()) {
        for to in [F16, F32, F64, FloatFormat::BF16] {
            for rounding in [NearestEven, TowardZero, AwayFromZero] {
                prop_assert_eq!(to.round_f64(value, rounding), F64.convert(value.to_bits(), to, rounding));
            }
        }
    }

    #[test]
    fn sums_and_products_match_the_host(a in doubles(), b in doubles(), c in doubles()) {
        let round = |exact| F64.round(exact, NearestEven);
        prop_assert_eq!(round(real(a).plus(real(b))), (a + b).to_bits());
        prop_assert_eq!(round(real(a).times(real(b))), (a * b).to_bits());
        for addend in [c, -(a * b)].into_iter().filter(|addend| addend.is_finite()) {
            prop_assert_eq!(round(real(a).times(real(b)).plus(real(addend))), a.mul_add(b, addend).to_bits());
        }
    }

    #[test]
    fn integers_round_as_the_host_does(whole: i64, shift in 0..64u32) {
        let whole = whole >> shift;
        let round = |format: FloatFormat| format.round(Real::from_integer(whole.into()), NearestEven);
        prop_assert_eq!((round(F32), round(F64)), ((whole as f32).to_bits().into(), (whole as f64).to_bits()));
    }

    #[test]
    fn the_ulp_is_the_gap_below_the_next_float_outward(value in doubles()) {
        for format in FloatFormat::IEEE {
            let outer = format.round_f64(value.abs(), AwayFromZero).clamp(1, format.max_finite());
            prop_assert_eq!(format.ulp(value), format.to_f64(outer) - format.to_f64(outer - 1));
        }
    }
}

#[test]
fn a_format_is_its_exponent_and_fraction_and_not_its_width() {
    let brain = FloatFormat::new(8, 7).unwrap();
    assert!(brain.width() == F16.width() && brain != F16);
    assert!(F32.includes(brain) && !F16.includes(brain) && !brain.includes(F16));
    for bits in (0..=u16::MAX).filter(|bits| !brain.is_nan((*bits).into())) {
        assert_eq!(brain.to_f64(bits.into()).to_bits(), half::bf16::from_bits(bits).to_f64().to_bits());
        // At a tie with the next one, and just beside it.
        for single in [0x7fff, 0x8000, 0x8001].map(|low| f32::from_bits(u32::from(bits) << 16 | low)) {
            if !single.is_nan() {
                let rounded = F32.convert(single.to_bits().into(), brain, NearestEven);
                assert_eq!(rounded, u64::from(half::bf16::from_f32(single).to_bits()), "{single}");
            }
        }
    }
    assert!(cts_gen_model::float::Format::try_from(brain).is_err());
    assert_eq!([FloatFormat::new(5, 10), FloatFormat::new(5, 9), FloatFormat::new(15, 48)], [Some(F16), None, None]);
}
