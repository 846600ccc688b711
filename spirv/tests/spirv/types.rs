//! The layout rules.

use cts_gen_spirv::types::{Member, Rules, Type};

fn named(name: &str) -> Type {
    Type::Numeric(name.parse().unwrap())
}

fn structure(members: impl IntoIterator<Item = Type>) -> Type {
    Type::structure(members.into_iter().map(Member::new).collect())
}

/// Size and alignment under std140, then under std430.
fn footprints(of: &Type) -> [(u64, u64); 2] {
    [Rules::Std140, Rules::Std430].map(|rules| of.footprint(rules)).map(|taken| (taken.size, taken.alignment))
}

#[test]
fn std140_rounds_aggregates_up_to_sixteen_and_std430_does_not() {
    let array = |name, length| Type::array(named(name), Some(length), None);
    let table = [
        (named("bool"), [(4, 4), (4, 4)]),
        (named("v3f32"), [(12, 16), (12, 16)]),
        (named("v3f64"), [(24, 32), (24, 32)]),
        (named("m3v2f32"), [(48, 16), (24, 8)]),
        (named("m2v3f16"), [(32, 16), (16, 8)]),
        (array("u8", 3), [(48, 16), (3, 1)]),
        (array("v3f32", 2), [(32, 16), (32, 16)]),
        // A scalar fills the end of a vector of three.
        (structure([named("v3f32"), named("f32")]), [(16, 16), (16, 16)]),
        (structure([named("f32"), named("v3f32")]), [(32, 16), (32, 16)]),
        (structure([structure([named("u16")]), named("u8")]), [(32, 16), (4, 2)]),
    ];
    for (of, expected) in table {
        assert_eq!(footprints(&of), expected, "{of:?}");
    }
}

#[test]
fn a_type_that_doubles_at_each_level_costs_only_its_levels() {
    let huge = (0..100).fold(named("u32"), |half, _| structure([half.clone(), half]));
    assert_eq!((huge.leaves(), huge.footprint(Rules::Std430).size), (usize::MAX, u64::MAX));
    assert!(huge.layout().is_none());
}
