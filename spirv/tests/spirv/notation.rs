//! Types that are written in one line.

use cts_gen_spirv::types::{Grain, Member, Step, random_struct};

fn parsed(text: &str) -> Member {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn a_type_as_people_type_it_has_one_text_and_one_id() {
    let clean = "struct(u32 offset=16, m2v3f16[2 stride=64][3] row_major matrix_stride=4, f32[])";
    let typed = " Struct (U32 offset = 0x10 ,\r\n\tm2v3f16 [2, stride=64] [ 3 ] matrix_stride=4 ROW_MAJOR, f32[],)\n";
    assert_eq!(parsed(typed).to_string(), clean);
    assert_eq!(parsed(typed).of.id(), parsed(clean).of.id());
    assert_ne!(parsed(clean).of.id(), parsed(&clean.replace("16,", "20,")).of.id());
    assert_eq!(parsed(clean).of.plain().to_string(), "struct(u32, m2v3f16[2][3], f32[])");
}

#[test]
fn an_error_names_the_place_and_the_cause() {
    let table = [
        ("", "1: expected a type such as i32, v3f16, m2v3f32 or struct(...), but the type ends"),
        ("struct(u32, v5f32)", "13: expected a type such as i32, v3f16, m2v3f32 or struct(...), but found `v5f32`"),
        ("struct(u32 f32)", "12: expected `,` or `)`, but found `f32`"),
        ("struct(u32))", "12: expected the end of the type, but found `)`"),
        ("u32[0]", "5: expected a length from 1 to 134217728, but found `0`"),
        ("u32[4] stride=8", "8: a `stride` stands within its array's brackets: `u32[4 stride=16]`"),
        ("v3f32 row_major", "7: only a matrix or an array of matrices has `row_major`"),
        ("m2v2f32 rowmajor", "9: expected `row_major`, but found `rowmajor`"),
        ("u32 offset=4", "5: only a member of a struct has an `offset`"),
        ("struct(u8 offset=1 offset=2)", "20: `offset` is given twice"),
        ("struct(u8[], u8)", "14: no member may follow a runtime array"),
        ("struct(u8[])[2]", "14: only the last member of the outermost struct may be a runtime array"),
        ("struct(u8,\u{a0}u8)", "11: this is a no-break space (U+00A0): write a plain space"),
        ("struct(u8[2000][2000])", "8: this is past the limit of 1048576 scalars"),
    ];
    for (text, expected) in table {
        assert_eq!(text.parse::<Member>().unwrap_err(), format!("in the type `{text}`, at character {expected}"));
    }
}

#[test]
fn a_type_past_a_limit_is_refused() {
    let table = [
        ("struct(".repeat(5000), "16 levels"),
        (format!("u8{}", "[1]".repeat(5000)), "16 levels"),
        (format!("struct({})", "u8,".repeat(1025)), "1024 members"),
        (" ".repeat(70_000), "64 KiB"),
    ];
    for (text, limit) in table {
        let error = text.parse::<Member>().unwrap_err();
        assert!(error.ends_with(limit) && error.len() < 250, "{error}");
    }
}

#[test]
fn parts_go_as_deep_as_asked() {
    let whole = parsed("struct(u32, m2v3f32[2])").of;
    let counts =
        [Grain::Members, Grain::Matrices, Grain::Vectors, Grain::Scalars].map(|grain| whole.parts(grain).len());
    assert_eq!(counts, [2, 3, 5, 13]);
    let steps = [(1, None), (1, Some(2)), (1, Some(2)), (2, Some(3))].map(|(index, length)| Step { index, length });
    assert_eq!(whole.parts(Grain::Scalars)[12].steps, steps);
}

#[test]
fn a_seed_keeps_its_struct() {
    let scalars = ["u8", "f32"].map(|name| name.parse().unwrap());
    assert_eq!(
        random_struct(2, &scalars, 32).to_string(),
        "struct(m4v2f32, v3f32, struct(v2f32[3], f32[5], u8), struct(u8, f32)[4], f32)"
    );
}
