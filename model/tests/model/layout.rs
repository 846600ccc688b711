//! Where values lie in a buffer's bytes.

use crate::scalar;
use cts_gen_model::layout::{Field, Layout};
use proptest::prelude::*;

/// A u32, then an array of a u8, an f16 and an i64 with padding between them.
fn padded() -> Layout {
    let field = |offset, name| Field { offset, scalar: scalar(name) };
    let mut layout = Layout::array(vec![field(8, "u8"), field(10, "f16"), field(16, "i64")], 24);
    layout.fixed.push(field(0, "u32"));
    layout
}

#[test]
fn values_are_counted_and_located() {
    let layout = padded();
    assert_eq!([0, 2].map(|length| (layout.value_count(length), layout.size(length))), [(1, 8), (7, 56)]);
    assert_eq!([0, 1, 2, 4, 5].map(|values| layout.length_for(values)), [0, 0, 1, 1, 2]);
    assert_eq!([0, 5].map(|index| (layout.locate(index), layout.field(index).offset)), [(None, 0), (Some((1, 1)), 34)]);
}

#[test]
fn without_an_array_the_fields_end() {
    let mut layout = padded();
    layout.element.clear();
    assert_eq!((layout.fields().count(), layout.size(9), layout.locate(1)), (1, 4, None));
}

#[test]
fn bytes_are_little_endian() {
    let mut bytes = [0xcd; 6];
    Layout::packed(scalar("u16"), 1).write(&mut bytes, &[0x0201, 0x0403]);
    assert_eq!(bytes, [0xcd, 1, 2, 3, 4, 0xcd]);
}

proptest! {
    #![proptest_config(crate::config())]

    #[test]
    fn what_is_written_is_read_back_and_padding_is_kept(bits in proptest::collection::vec(any::<u64>(), 0..12)) {
        let layout = padded();
        let values: Vec<u64> = layout.fields().zip(bits).map(|(field, bits)| bits & field.scalar.mask()).collect();
        let mut bytes = vec![0xcd; layout.size(layout.length_for(values.len()))];
        layout.write(&mut bytes, &values);
        prop_assert_eq!(&layout.read(&bytes, values.len()), &values);
        layout.fields().take(values.len()).for_each(|field| bytes[field.offset..field.end()].fill(0xcd));
        prop_assert!(bytes.iter().all(|byte| *byte == 0xcd));
    }
}
