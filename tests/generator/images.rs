//! Images and samplers, with right values that are worked out from Vulkan's formulas.

use crate::glsl::{allowed, assert_refused, case, exact, float_bounds, floats, index, one_of};
use cts_gen_model::case::Case;

/// Four texels a row. Texel (x, y) holds 1 + x + 4y, and the levels below go on with 9, 10 and 11.
const COUNTING: &str = "images: {picture: 4x2 r32f}, buffers: {picture: 'list(range(1, 11))'";

/// A shader of one invocation, which stores `value`.
fn storing(declaration: &str, of: &str, value: &str) -> String {
    format!(
        "layout(binding = 0{declaration} picture;
        layout(binding = 1) buffer Result {{ {of} result; }};
        void main() {{ result = {value}; }}"
    )
}

fn sampled(value: &str, sampler: &str) -> Case {
    let keys = format!("{COUNTING}}}, samplers: {{picture: 'nearest {sampler}'}}");
    case(&storing(") uniform sampler2D", "vec4", &format!("vec4({value})")), &keys)
}

fn red(value: &str, sampler: &str) -> f32 {
    floats(&sampled(&format!("{value}.r"), sampler), "result")[0]
}

#[test]
fn an_image_has_a_default_shape_and_texels_that_all_differ() {
    let case = case(&storing(") uniform usampler2DArray", "ivec4", "ivec4(textureSize(picture, 1), 0)"), "");
    assert_eq!(exact(&case, "result"), [12, 8, 3, 0]);
    let picture = index(&case, "picture");
    assert_eq!(case.plan.buffers[picture].image.as_ref().unwrap().format.name(), "R32G32B32A32_UINT");
    let texels: std::collections::HashSet<&[u8]> = case.data.contents[picture].chunks(16).collect();
    assert_eq!(texels.len(), 3 * (24 * 16 + 12 * 8 + 6 * 4));
}

#[test]
fn a_read_decodes_its_format_and_fills_missing_components() {
    let read = |format: &str, of: &str, texel: &str| {
        let shader = storing(
            &format!(", {format}) readonly uniform {of}image1D"),
            &format!("{of}vec4"),
            "imageLoad(picture, 0)",
        );
        case(&shader, &format!("images: {{picture: 1}}, buffers: {{picture: [{texel}]}}"))
    };
    assert_eq!(floats(&read("rg8_snorm", "", "-128, 127"), "result"), [-1.0, 1.0, 0.0, 1.0]);
    assert_eq!(exact(&read("r8i", "i", "-2"), "result"), [0xffff_fffe, 0, 0, 1]);
    assert_eq!(exact(&read("rgb10_a2ui", "u", "0x80300801"), "result"), [1, 2, 3, 2]);
    // 51 / 255, and nothing that is as near to 50 or 52.
    let [low, high] = float_bounds(&read("r8", "", "51"), "result")[0];
    assert!(50.5 / 255.0 < low && low < 0.2 && 0.2 < high && high < 51.5 / 255.0);
}

#[test]
fn a_write_clamps_and_rounds_either_way_and_is_discarded_out_of_range() {
    let shader = "layout(binding = 0, rgba8) uniform image1D picture;
        void main() { imageStore(picture, 1, vec4(0.5, 2, -1, 1)); imageStore(picture, 2, vec4(1)); }";
    let case = case(shader, "images: {picture: 2}, buffers: {picture: 7}");
    let right = [&[7][..], &[7], &[7], &[7], &[127, 128], &[255], &[0], &[255]];
    assert_eq!(allowed(&case, "picture"), right.map(one_of));
}

#[test]
fn a_read_out_of_range_is_undefined_behaviour() {
    let shader = storing(", r32f) readonly uniform image2D", "vec4", "imageLoad(picture, ivec2(16, 16))");
    assert_refused(&shader, "", &["undefined"]);
}

#[test]
fn atomics_on_a_texel_add_up() {
    let shader = "layout(local_size_x = 8) in;
        layout(binding = 0, r32i) uniform iimage2D picture;
        void main() { imageAtomicAdd(picture, ivec2(gl_LocalInvocationIndex % 2, 1), -int(gl_LocalInvocationIndex)); }";
    let case = case(shader, "images: {picture: 2x2}, buffers: {picture: 100}, dispatch: 1");
    assert_eq!(exact(&case, "picture"), [100, 100, 88, 84]);
}

#[test]
fn a_fetch_takes_its_level_and_its_offset() {
    assert_eq!(red("texelFetch(picture, ivec2(2, 1), 0)", ""), 7.0);
    assert_eq!(red("texelFetch(picture, ivec2(1, 0), 1)", ""), 10.0);
    assert_eq!(red("texelFetchOffset(picture, ivec2(3, 0), 0, ivec2(-2, 1))", ""), 6.0);
}

#[test]
fn each_address_mode_wraps_in_its_own_way() {
    // Texel 5 of a row of four.
    let modes =
        [("repeat", 2.0), ("mirrored_repeat", 3.0), ("clamp_to_edge", 4.0), ("clamp_to_border opaque_white", 1.0)];
    for (mode, right) in modes {
        assert_eq!(red("textureLod(picture, vec2(1.375, 0.25), 0)", mode), right, "{mode}");
    }
    assert_eq!(red("textureLod(picture, vec2(-0.375, 0.25), 0)", "mirror_clamp_to_edge"), 2.0);
}

#[test]
fn the_level_follows_the_gradients_and_the_sampler() {
    assert_eq!(red("textureGrad(picture, vec2(0.6, 0.25), vec2(0.45, 0), vec2(0))", ""), 10.0);
    assert_eq!(red("textureLod(picture, vec2(0.6, 0.25), 0)", "bias=2"), 11.0);
    assert_eq!(red("textureLod(picture, vec2(0.6, 0.25), 2)", "max_lod=1"), 10.0);
    assert_eq!(red("textureProjLod(picture, vec3(1.2, 1.5, 2), 0)", ""), 7.0);
}

#[test]
fn a_coordinate_on_an_edge_may_take_either_texel() {
    let result = allowed(&sampled("textureLod(picture, vec2(0.5, 0.25), 0).r", ""), "result");
    assert_eq!(result[0], one_of(&[2f32, 3.0].map(|texel| texel.to_bits().into())));
}

#[test]
fn a_gather_goes_counter_clockwise_from_the_lower_left() {
    assert_eq!(floats(&sampled("textureGather(picture, vec2(0.5, 0.5))", ""), "result"), [6.0, 7.0, 3.0, 2.0]);
}

#[test]
fn a_linear_filter_is_near_the_weighted_sum() {
    let bounds = |value, sampler| float_bounds(&sampled(value, sampler), "result")[0];
    // Without a device, a weight has the 4 bits that Vulkan guarantees.
    let [low, high] = bounds("textureLod(picture, vec2(0.5, 0.5), 0).r", "linear");
    assert!((3.5..4.5).contains(&low) && (4.5..5.5).contains(&high), "{low} {high}");
    let [low, high] = bounds("textureLod(picture, vec2(0.125, 0.25), 0.25).r", "mipmap=linear");
    assert!((2.0..3.0).contains(&low) && (3.0..4.0).contains(&high), "{low} {high}");
}

#[test]
fn a_cube_takes_the_face_of_the_major_axis() {
    let value = "vec4(textureLod(picture, vec3(-2, 1, 1), 0).r, textureLod(picture, vec3(1, -1, -2), 0).r, 0, 0)";
    let keys = "images: {picture: 2x2 r32f levels=1}, buffers: {picture: 'list(range(0, 23))'}";
    // Texel (1, 0) of face 1, and texel (0, 1) of face 5.
    assert_eq!(floats(&case(&storing(") uniform samplerCube", "vec4", value), keys), "result")[..2], [5.0, 22.0]);
}

#[test]
fn the_reference_is_the_left_side_of_a_comparison() {
    let shader = storing(") uniform sampler2DShadow", "float", "textureLod(picture, vec3(0.3, 0.3, 0.25), 0)");
    let compared =
        |test| floats(&case(&shader, &format!("buffers: {{picture: 0.5}}, samplers: {{picture: {test}}}")), "result");
    assert_eq!(["less", "greater"].map(compared), [[1.0], [0.0]]);
}

#[test]
fn a_wrong_word_is_refused_with_its_cause() {
    let shader = storing(") uniform sampler2D", "vec4", "textureLod(picture, vec2(0.3), 0)");
    let refusals = [
        ("images: {picture: rgba8ui}", "the shader takes its components as f32"),
        ("images: {picture: 4x4 layers=2}", "only an image that is arrayed has layers"),
        ("images: {picture: 4x4 levels=4}", "room for only 3 levels"),
        ("images: {picture: 4x4 8x8}", "given its size twice"),
        ("images: {picture: 60000x60000}", "limit"),
        ("images: {picture: R8G8B8A8_UNROM}", "R8G8B8A8_UNORM"),
        ("images: {result: 4x4}", "is no image"),
        ("samplers: {picture: repaet}", "repeat"),
        ("samplers: {picture: less}", "no instruction compares depths"),
        ("samplers: {picture: min_lod=2 max_lod=1}", "at most `max_lod`"),
    ];
    for (keys, cause) in refusals {
        assert_refused(&shader, keys, &["mine.yaml", cause]);
    }
}
