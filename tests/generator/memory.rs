//! Memory that is seen as several types, through arrays of descriptors, by address, and past its end.

use crate::glsl::{allowed, allowed_in, assert_refused, case, exact, index, one_of};
use cts_gen_model::Allowed;
use cts_gen_model::observation::Observed;

const ONE: &str = "layout(local_size_x = 1) in;\nlayout(binding = 9) buffer Result { uint result[]; };\n";

#[test]
fn two_variables_on_one_binding_see_the_same_bytes() {
    let shader = format!(
        "#extension GL_EXT_shader_explicit_arithmetic_types : require\n{ONE}
         layout(binding = 0) readonly buffer Words {{ uint words[]; }};
         layout(binding = 0) readonly buffer Halves {{ uint16_t halves[]; }};
         layout(binding = 0) readonly buffer Longs {{ uint64_t longs[]; }};
         void main() {{ result[0] = words[1]; result[1] = halves[1]; result[2] = uint(longs[0] >> 24); }}"
    );
    let case = case(&shader, "dispatch: 1, lengths: {result: 3}, buffers: {words: [0x44332211, 0x88776655]}");
    assert_eq!(exact(&case, "result"), [0x8877_6655, 0x4433, 0x7766_5544]);
    assert_eq!(case.plan.pipelines[0].bindings.len(), 2);
}

#[test]
fn variables_that_share_written_memory_must_be_aliased() {
    let shader = format!(
        "{ONE}layout(binding = 9) buffer Other {{ int other[]; }};\nvoid main() {{ other[0] = 1; result[0] += 1; }}"
    );
    assert_refused(&shader, "dispatch: 1", &["data race", "must all be decorated Aliased"]);
}

#[test]
fn a_whole_store_may_write_the_padding_within_it() {
    let shader = "#extension GL_EXT_buffer_reference : require
        layout(local_size_x = 1) in;
        layout(buffer_reference) buffer Words { uint words[8]; };
        layout(buffer_reference, row_major) buffer Matrix { mat3x2 matrix; };
        layout(push_constant) uniform Push { Words target; };
        void main() { Matrix(target).matrix = mat3x2(2, 2, 2, 2, 2, 2); }";
    let words =
        allowed(&case(shader, "dispatch: 1, buffers: {target: address(words), words: 'repeat(8, 9)'}"), "words");
    assert_eq!([2, 3, 4, 7].map(|word| words[word].exact()), [Some(0x4000_0000), None, Some(0x4000_0000), Some(9)]);
}

#[test]
fn a_row_major_matrix_is_indexed_by_its_strides() {
    let shader = format!(
        "{ONE}layout(binding = 0, row_major) readonly buffer M {{ uint column; mat2x3 m; }};
         void main() {{ vec3 whole = m[column]; result[0] = uint(whole.z); result[1] = uint(m[0][column]); }}"
    );
    let case = case(&shader, "dispatch: 1, lengths: {result: 2}, buffers: {column: 1, m: [1, 2, 3, 4, 5, 6]}");
    assert_eq!(exact(&case, "result"), [6, 2]);
    assert_eq!(case.data.contents[index(&case, "M")][8..16], [1f32, 4.0].map(f32::to_le_bytes).concat());
}

#[test]
fn buffers_go_by_block_member_and_binding() {
    let shader = format!(
        "{ONE}layout(set = 1, binding = 2) readonly buffer Table {{ uint bias; uint cells[]; }};
         layout(push_constant) uniform Sizes {{ uint scale; uint shift; }};
         void main() {{ result[gl_WorkGroupID.x] = (cells[gl_WorkGroupID.x] + bias) * scale + shift; }}"
    );
    for buffers in [
        "Table: [1, 2, 3], Sizes: [10, 5]",
        "'1:2': [1, 2, 3], push_constants: [10, 5]",
        "bias: 1, cells: [2, 3], Sizes.scale: 10, shift: 5",
    ] {
        assert_eq!(exact(&case(&shader, &format!("buffers: {{{buffers}}}")), "result"), [35, 45], "{buffers}");
    }
    assert_refused(&shader, "buffers: {_: 1}", &["uses no buffer `_`"]);
    assert_refused(&shader, "buffers: {Table: 1 2, '1:2': 1 2}", &["both name the buffer `Table`"]);
    assert_refused(&shader, "buffers: {scale: [1, 2]}", &["too many values"]);
}

fn array_of_buffers(length: &str, index: &str) -> String {
    format!(
        "#extension GL_EXT_nonuniform_qualifier : require
         layout(local_size_x = 2) in;
         layout(binding = 0) readonly buffer Bin {{ uint count; }} bins[{length}];
         layout(binding = 1) buffer Result {{ uint result[]; }};
         void main() {{ uint i = gl_GlobalInvocationID.x; result[i] = bins[{index}].count; }}"
    )
}

#[test]
fn a_descriptor_index_must_be_uniform_or_say_that_it_is_not() {
    let keys = "dispatch: 2, buffers: {bins: 5, bins.1: 6}";
    let uniform = case(&array_of_buffers("4", "i / 2"), keys);
    assert_eq!(exact(&uniform, "result"), [5, 5, 6, 6]);
    assert!(uniform.plan.requirements.iter().any(|need| need.to_string() == "shaderStorageBufferArrayDynamicIndexing"));
    assert_eq!(exact(&case(&array_of_buffers("4", "nonuniformEXT(i)"), keys), "result"), [5, 6, 5, 5]);
    assert_refused(&array_of_buffers("4", "i"), keys, &["without NonUniform"]);
    assert_refused(&array_of_buffers("3", "nonuniformEXT(i)"), keys, &["index 3 of 3 elements"]);
}

#[test]
fn a_set_gives_each_buffer_of_an_array_other_values() {
    let case = case(&array_of_buffers("4", "nonuniformEXT(i)"), "dispatch: 2, buffers: {bins: 'range(5, 9)'}");
    assert_eq!(exact(&case, "result"), [5, 6, 7, 8]);
}

#[test]
fn a_runtime_array_of_descriptors_needs_its_number() {
    let shader = array_of_buffers("", "nonuniformEXT(i)");
    assert_refused(&shader, "dispatch: 1", &["write `descriptors: {bins: 4}`"]);
    assert_eq!(case(&shader, "dispatch: 1, descriptors: {bins: 3}").plan.pipelines[0].bindings.len(), 4);
}

const READ_AT: &str = "layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Table { uint table[]; };
layout(binding = 1) readonly buffer At { uint at[]; };
layout(binding = 2) buffer Result { uint result[]; };
void main() {
  result[gl_WorkGroupID.x] = table[at[gl_WorkGroupID.x]];
}";
const TABLE: &str = "lengths: {table: 12}, buffers: {table: 'repeat(12, 0x07070707)', at: [0, 11, 12]}";

#[test]
fn an_index_out_of_range_names_the_access_the_buffer_and_the_line() {
    assert_refused(
        READ_AT,
        TABLE,
        &["row 2", "OpAccessChain at %", "index 12 of 12 elements in `table`", "mine.comp:8"],
    );
}

#[test]
fn a_stray_read_follows_the_rule_of_its_feature() {
    let seven = 0x0707_0707;
    let second = case(READ_AT, &format!("{TABLE}, requires: robustBufferAccess2"));
    assert_eq!(exact(&second, "result"), [seven, seven, 0]);
    let shortened = case(READ_AT, &format!("{TABLE}, requires: robustBufferAccess2, ranges: {{table: 44}}"));
    assert_eq!(exact(&shortened, "result"), [seven, 0, 0]);

    let first = allowed(&case(READ_AT, &format!("{TABLE}, requires: robustBufferAccess")), "result");
    assert_eq!(first[0], Allowed::Exact(seven));
    // The read beside the stray one may count as stray too.
    for set in &first[1..] {
        assert!([0, seven, 0xcdcd_cdcd].iter().all(|value| set.contains(*value)) && !set.contains(5), "{set:?}");
    }
}

#[test]
fn a_stray_write_spoils_its_own_buffer_unless_robustness2_drops_it() {
    let shader = format!(
        "{ONE}layout(binding = 0) buffer Table {{ uint table[]; }};
         void main() {{ result[0] = table[0]; table[40] = 9; table[1] = 8; result[1] = 3; result[2] = table[40]; }}"
    );
    let with = |feature| {
        case(&shader, &format!("dispatch: 1, lengths: {{result: 3}}, buffers: {{table: [1, 2]}}, requires: {feature}"))
    };
    let (first, second) = (with("robustBufferAccess"), with("robustBufferAccess2"));
    assert_eq!(allowed(&first, "table"), [Allowed::Any, Allowed::Any]);
    assert_eq!(allowed(&first, "result"), [Allowed::Any, Allowed::Exact(3), Allowed::Any]);
    assert_eq!(exact(&second, "table"), [1, 8]);
    assert_eq!(allowed(&second, "result"), [one_of(&[1]), one_of(&[3]), Allowed::Any]);
}

fn by_address(body: &str) -> String {
    format!(
        "#extension GL_EXT_buffer_reference2 : require
         #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require\n{ONE}
         layout(buffer_reference, buffer_reference_align = 4) readonly buffer Words {{ uint words[4]; }};
         layout(push_constant) uniform Push {{ Words first; }};
         void main() {{ {body} }}"
    )
}

#[test]
fn results_follow_the_addresses_that_the_device_gives() {
    let shader = by_address("result[0] = first.words[1]; result[1] = uint(uint64_t(first));");
    let keys = "dispatch: 1, lengths: {result: 2}, buffers: {first: 'address(words, 0)', words: [5, 6, 7, 8]}";
    let mut case = case(&shader, keys);
    case.relocate((0..case.plan.buffers.len() as u64).map(|buffer| 0x7_0000_1000 + 0x100 * buffer).collect());
    let address = 0x7_0000_1000 + 0x100 * index(&case, "words") as u64;
    assert_eq!(case.data.contents[index(&case, "first")], address.to_le_bytes());
    let Observed::Expected(all, _) = case.data.observer.as_ref().unwrap().observe(&case, Default::default()) else {
        panic!()
    };
    assert_eq!(allowed_in(&case, &all, "result"), [one_of(&[6]), one_of(&[address & 0xffff_ffff])]);
}

#[test]
fn a_bad_address_never_reaches_a_device() {
    let shader = by_address("result[0] = first.words[3];");
    let refused =
        |first, cause| assert_refused(&shader, &format!("dispatch: 1, buffers: {{first: '{first}'}}"), &[cause]);
    refused("address(words, 4)", "it reaches 20 bytes into `words`, which has 16");
    refused("address(words, 2)", "less aligned than it states");
    refused("0", "an address that is in no buffer");
    refused("address(wordz)", "did you mean `words`");
}
