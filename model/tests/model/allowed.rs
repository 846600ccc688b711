//! Allowed sets and columns, against plain lists of members.

use crate::F16;
use crate::scalar;
use cts_gen_model::{Allowed, Column};
use proptest::collection::vec;
use proptest::prelude::*;
use std::collections::BTreeSet;

fn ranges() -> impl Strategy<Value = Vec<(u64, u64)>> {
    vec((0..24u64, 0..4u64).prop_map(|(low, length)| (low, low + length)), 1..5)
}

fn listed(ranges: impl IntoIterator<Item = (u64, u64)>) -> BTreeSet<u64> {
    ranges.into_iter().flat_map(|(low, high)| low..=high).collect()
}

fn values() -> impl Strategy<Value = Vec<Allowed>> {
    let sets = ranges().prop_map(Allowed::from_ranges);
    vec(prop_oneof![8 => any::<u64>().prop_map(Allowed::Exact), 1 => Just(Allowed::Any), 1 => sets], 0..6)
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn sets_behave_as_their_members_do(left in ranges(), right in ranges()) {
        let (a, b) = (Allowed::from_ranges(left.clone()), Allowed::from_ranges(right.clone()));
        let (left, right) = (listed(left), listed(right));
        prop_assert_eq!(&(0..30).filter(|bits| a.contains(*bits)).collect::<BTreeSet<_>>(), &left);
        prop_assert_eq!(a.exact().is_some(), left.len() == 1);
        prop_assert_eq!(a.overlaps(&b), !left.is_disjoint(&right));
        prop_assert_eq!(a.is_subset_of(&b), left.is_subset(&right));
        prop_assert_eq!(a.union(&b), Allowed::from_ranges(left.union(&right).map(|bits| (*bits, *bits))));
        prop_assert!(a.union(&Allowed::Any).is_any() && !Allowed::Any.is_subset_of(&a));
    }

    #[test]
    fn an_interval_of_floats_holds_just_those_within_it(low in -40..40i32, length in 0..40i32) {
        let [low, high] = [low, low + length].map(|quarters| f64::from(quarters) * 2f64.powi(-26));
        let inside = (0..30).chain(0x8000..0x8030).filter(|bits| (low..=high).contains(&F16.to_f64(*bits)));
        let set = Allowed::floats_within(F16, low, high);
        prop_assert_eq!(listed(set.iter().flat_map(Allowed::ranges)), inside.collect::<BTreeSet<_>>());
    }

    #[test]
    fn zeros_join_a_range_as_a_union_would(size in 0..4u64, length in 0..2u64, negative: bool) {
        let [inner, outer] = [size, size + length].map(|size| F16.with_sign(size, negative));
        let union = Allowed::either_zero(F16).union(&Allowed::between(inner, outer));
        prop_assert_eq!(Allowed::zero_or_between(F16, inner, outer), union);
    }

    #[test]
    fn a_column_behaves_as_a_list(first in values(), second in values()) {
        let mut column: Column = first.iter().cloned().collect();
        prop_assert_eq!(matches!(column, Column::Exact(_)), first.iter().all(|value| value.exact().is_some()));
        column.append(second.iter().cloned().collect());
        column.push(Allowed::Exact(1));
        column.set(0, Allowed::Any);
        let mut list = [first, second, vec![Allowed::Exact(1)]].concat();
        list[0] = Allowed::Any;
        list.reverse();
        let reversed = column.gather((0..column.len()).rev());
        prop_assert_eq!(reversed.iter().map(|value| value.into_owned()).collect::<Vec<_>>(), list);
    }
}

#[test]
fn any_nan_is_every_nan_and_nothing_else() {
    assert!((0..1 << 16).all(|bits| Allowed::any_nan(F16).contains(bits) == F16.is_nan(bits)));
}

#[test]
fn a_signed_interval_may_cross_zero() {
    assert_eq!(listed(Allowed::interval(scalar("i8"), 0xfe, 1).ranges()), [0, 1, 0xfe, 0xff].into());
}

#[test]
fn sets_are_described_in_numbers() {
    let table = [
        ("f16", Allowed::Any, "anything"),
        ("f16", Allowed::between(0xbc00, 0xc000), "-2.0 (0xc000) to -1.0 (0xbc00)"),
        ("f16", Allowed::any_nan(F16).union(&Allowed::Exact(0x8000)), "-0.0 (0x8000) or any NaN"),
        ("f16", Allowed::any_nan(F16).union(&Allowed::Exact(0x7c00)), "inf (0x7c00) or any NaN"),
        ("i8", Allowed::between(0x7f, 0x82), "-128 (0x80) to -126 (0x82) or 127 (0x7f)"),
        ("u8", Allowed::between(1, 2), "1 (0x01) or 2 (0x02)"),
    ];
    for (name, set, text) in table {
        assert_eq!(set.describe(scalar(name)), text);
    }
}
