//! Reading and showing numbers.

use crate::F16;
use crate::scalar;
use cts_gen_model::scalar::NumberError;
use proptest::prelude::*;

const TYPES: [&str; 12] = ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"];

#[test]
fn every_spelling_is_read() {
    let table = [
        ("i8", "-128", 0x80),
        ("i8", "0xFF", 0xff),
        ("i16", "-0x10", 0xfff0),
        ("u8", "0b1010", 10),
        ("u8", "0o17", 15),
        ("u8", "-0", 0),
        ("u32", " 1_000 ", 1000),
        ("u32", "+1.2e1", 12),
        ("u64", "18446744073709551615", u64::MAX),
        ("i64", "-9223372036854775808", 1 << 63),
        ("bool", "true", 1),
        ("f16", "-0", 0x8000),
        ("f16", "65519.99", 0x7bff),
        ("f16", "0x1p-24", 1),
        ("f16", "bits(0x7c01)", 0x7c01),
        ("f32", "-0x1.8p1", 0xc040_0000),
        ("f32", ".5", 0x3f00_0000),
        ("f32", "-.inf", 0xff80_0000),
        ("f32", "NaN", 0x7fc0_0000),
        ("f64", "5e-324", 1),
    ];
    for (name, text, bits) in table {
        assert_eq!(scalar(name).parse(text), Ok(bits), "{name} {text}");
    }
}

#[test]
fn each_mistake_has_its_own_error() {
    let error = |name, text| scalar(name).parse(text).unwrap_err();
    let too_large = [("i8", "128"), ("i8", "-129"), ("u8", "-1"), ("u8", "0x100"), ("u64", "1e20"), ("f16", "65520")];
    for (name, text) in too_large.into_iter().chain([("f64", "1e309"), ("f16", "bits(0x10000)")]) {
        assert!(matches!(error(name, text), NumberError::DoesNotFit { .. }), "{name} {text}");
    }
    for (name, text) in
        [("i32", ""), ("i32", "1.5"), ("i32", "--1"), ("u8", "0x+1"), ("bool", "2"), ("f32", "1e"), ("f32", "0x")]
    {
        assert!(matches!(error(name, text), NumberError::Malformed { .. }), "{name} {text}");
    }
    assert!(matches!(error("f32", "0x3f800000"), NumberError::HexWithoutExponent { .. }));
    assert!(matches!(error("i32", "010"), NumberError::LeadingZero { .. }));
    assert_eq!(error("i8", "200").to_string(), "`200` does not fit i8, which holds -128 to 127");
}

#[test]
fn text_beside_a_tie_is_rounded_only_once() {
    for below in (0..F16.max_finite()).step_by(7) {
        let tie = F16.to_f64(below).midpoint(F16.to_f64(below + 1));
        let digits = (tie * 2f64.powi(25)) as u128 * 5u128.pow(25);
        let parse = |text: String| scalar("f16").parse(&text).unwrap();
        assert_eq!(parse(format!("{digits}e-25")), below + below % 2);
        assert_eq!(parse(format!("{digits}.000000000000000000001e-25")), below + 1);
        assert_eq!(parse(format!("{}.999999999999999999999e-25", digits - 1)), below);
    }
}

#[test]
fn values_are_shown_in_decimal_and_hex() {
    assert_eq!(scalar("i16").show(0xd440), "-11200 (0xd440)");
    assert_eq!(scalar("f16").show(0x8000), "-0.0 (0x8000)");
    assert_eq!(TYPES.map(|name| scalar(name).to_string()), TYPES);
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn what_is_shown_is_read_back(name in prop::sample::select(&TYPES[..]), bits: u64) {
        let (scalar, bits) = (scalar(name), bits & scalar(name).mask());
        prop_assert_eq!(scalar.parse(&format!("bits({})", scalar.hex(bits))), Ok(bits));
        prop_assert!(scalar.to_f64(bits).is_nan() || scalar.parse(&scalar.decimal(bits)) == Ok(bits));
    }

    #[test]
    fn singles_are_read_as_rust_reads_them(text in "[0-9]{1,12}\\.[0-9]{0,20}e-?[0-4]?[0-9]") {
        let rust = text.parse::<f32>().ok().filter(|value| value.is_finite());
        prop_assert_eq!(scalar("f32").parse(&text).ok(), rust.map(|value| value.to_bits().into()));
    }

    #[test]
    fn any_text_gives_a_value_of_the_type_or_an_error(
        name in prop::sample::select(&TYPES[..]),
        text in "[-+]?(0x|0b|bits\\()?[0-9a-f.é]{0,40}([ep]-?[0-9]{0,11})?\\)?",
    ) {
        prop_assert!(scalar(name).parse(&text).unwrap_or(0) <= scalar(name).mask());
    }
}
