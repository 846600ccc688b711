//! Draws, with right values that are worked out by hand.

use crate::glsl::{allowed, exact, float_bounds, floats, try_files};
use cts_gen_model::case::Case;

/// One triangle that covers 8x8 pixels. Its corners are at (0, 0), (20, 0) and (0, 20).
const COVERING: &str = "draw: 8x8 vertices=3, buffers: {position: [-1, -1, 0.5, 1, 4, -1, 0.5, 1, -1, 4, 0.5, 1]";

fn try_drawn(fragment: &str, keys: &str) -> Result<Case, String> {
    try_files("", &[("mine.frag", fragment)], keys)
}

/// `buffers` follow the position.
#[track_caller]
fn drawn(fragment: &str, buffers: &str) -> Case {
    try_drawn(fragment, &format!("{COVERING}, {buffers}}}")).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_near([low, high]: [f32; 2], right: f32) {
    assert!(low <= right && right <= high && high - low < 0.02, "{right} is not just within {low} to {high}");
}

#[test]
fn a_lone_fragment_shader_is_drawn() {
    let case = try_drawn("layout(location = 0) out uint colour;  void main() { colour = 7; }", "").unwrap();
    let colours = exact(&case, "colour");
    // Each cell of 8x8 has two triangles, with a diagonal between them.
    assert_eq!((colours.len(), colours.iter().filter(|colour| **colour == 7).count()), (64 * 32, 32 * 56));
}

#[test]
fn a_fragment_knows_its_place_and_its_face() {
    let shader =
        "layout(location = 0) out vec4 colour;  void main() { colour = vec4(gl_FragCoord.xyz, gl_FrontFacing); }";
    let bounds = float_bounds(&drawn(shader, ""), "colour");
    // With y downwards, these corners go clockwise.
    assert_eq!([0, 1, 3].map(|lane| bounds[4 * (8 * 2 + 5) + lane]), [[5.5; 2], [2.5; 2], [0.0; 2]]);
    assert_near(bounds[2], 0.5);
}

#[test]
fn an_input_is_flat_linear_or_in_perspective() {
    let shader = "layout(location = 0) flat in float first;  layout(location = 1) noperspective in float linear;
        layout(location = 2) in float deep;  layout(location = 0) out vec4 colour;
        void main() { colour = vec4(first, linear, deep, 0); }";
    let keys = "draw: 8x8 vertices=3, buffers: {position: [-1, -1, 0, 1, 2, -2, 0, 2, -1, 1, 0, 1],
        first: [3, 4, 5], linear: [0, 16, 0], deep: [0, 16, 0]}";
    let bounds = float_bounds(&try_drawn(shader, &keys.replace('\n', " ")).unwrap(), "colour");
    // At x = 2.5 the second corner weighs 5/16, or in perspective (5/32) / (5/32 + 11/16).
    assert_eq!(bounds[4 * 2], [3.0; 2]);
    assert_near(bounds[4 * 2 + 1], 5.0);
    assert_near(bounds[4 * 2 + 2], 16.0 * 5.0 / 27.0);
}

#[test]
fn a_fine_derivative_is_taken_in_its_own_row_and_a_coarse_one_in_either() {
    let shader = "layout(location = 0) out vec2 colour;
        void main() { float area = gl_FragCoord.x * gl_FragCoord.y; colour = vec2(dFdxFine(area), dFdxCoarse(area)); }";
    let colours = allowed(&drawn(shader, ""), "colour");
    let allows =
        |lane: usize| [1.5f32, 2.5, 3.5, 4.5].map(|y| colours[2 * (8 * 2 + 4) + lane].contains(y.to_bits().into()));
    assert_eq!(allows(0), [false, true, false, false]);
    // Vulkan does not say whether quads begin at even rows.
    assert_eq!(allows(1), [true, true, true, false]);
}

#[test]
fn a_discarded_fragment_leaves_its_pixel_and_its_depth() {
    let shader = "layout(location = 0) out uint colour;
        void main() { colour = 9; gl_FragDepth = 0.25; if (gl_FragCoord.x < 2) discard; }";
    let case = drawn(shader, "colour: 1, depth: 1");
    assert_eq!(exact(&case, "colour")[..4], [1, 1, 9, 9]);
    assert_eq!(floats(&case, "depth")[..4], [1.0, 1.0, 0.25, 0.25]);
}

#[test]
fn a_demoted_invocation_still_gives_its_neighbour_a_derivative() {
    let shader = "#version 450\n#extension GL_EXT_demote_to_helper_invocation : enable
        layout(location = 0) out float colour;
        void main() { if (int(gl_FragCoord.x) % 2 == 0) demote; colour = abs(dFdxFine(helperInvocationEXT() ? 10.0 : 3.0)); }";
    assert_eq!(floats(&drawn(shader, "colour: 1"), "colour")[8 * 2 + 2..][..2], [1.0, 7.0]);
}

const VERTEX: &str = "layout(location = 0) in vec4 position;  layout(location = 2, component = 1) out int number;
    void main() { gl_Position = position; number = 10 + gl_VertexIndex; }";
const SHOWING: &str = "layout(location = 2, component = 1) flat in int number;  layout(location = 0) out int colour;
    void main() { colour = number; }";

#[test]
fn the_stages_run_in_turn() {
    let control = "layout(vertices = 3) out;  layout(location = 2, component = 1) in int number[];
        layout(location = 0) patch out int sum;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            if (gl_InvocationID > 0) return;
            sum = number[1] + number[2];
            gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = gl_TessLevelInner[0] = 1;
        }";
    let evaluation =
        "layout(triangles) in;  layout(location = 0) patch in int sum;  layout(location = 0) out int doubled;
        void main() { gl_Position = gl_in[int(gl_TessCoord.y + 2 * gl_TessCoord.z)].gl_Position; doubled = 2 * sum; }";
    let geometry = "layout(triangles) in;  layout(triangle_strip, max_vertices = 3) out;
        layout(location = 0) in int doubled[];  layout(location = 2, component = 1) out int number;
        void main() {
            for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; number = doubled[i] + 100 * (i + 1); EmitVertex(); }
        }";
    let files =
        [("a.frag", SHOWING), ("a.vert", VERTEX), ("a.tesc", control), ("a.tese", evaluation), ("a.geom", geometry)];
    let case = try_files("", &files, &format!("stages: [a.vert, a.tesc, a.tese, a.geom], {COVERING}}}"));
    assert_eq!(exact(&case.unwrap_or_else(|error| panic!("{error}")), "colour"), [146; 64]);
}

#[test]
fn a_task_passes_its_payload_to_a_mesh_and_that_to_its_primitive() {
    let header = "#version 450\n#extension GL_EXT_mesh_shader : enable\n";
    let task =
        format!("{header} taskPayloadSharedEXT int given;  void main() {{ given = 40; EmitMeshTasksEXT(2, 1, 1); }}");
    let mesh = format!(
        "{header} layout(triangles, max_vertices = 3, max_primitives = 1) out;  taskPayloadSharedEXT int given;
        layout(location = 0) perprimitiveEXT out int number[];
        void main() {{
            SetMeshOutputsEXT(3, gl_WorkGroupID.x);
            for (int i = 0; i < 3; i++) gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 4 : -1, i == 2 ? 4 : -1, 0, 1);
            if (gl_WorkGroupID.x == 0) return;
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
            number[0] = given + int(gl_WorkGroupID.x);
        }}"
    );
    let fragment = format!(
        "{header} layout(location = 0) perprimitiveEXT flat in int number;  layout(location = 0) out int colour;
        void main() {{ colour = number; }}"
    );
    let files = [("a.frag", &*fragment), ("a.task", &task), ("a.mesh", &mesh)];
    let case = try_files("", &files, "stages: [a.task, a.mesh], draw: 8x8, spirv: 1.4");
    assert_eq!(exact(&case.unwrap_or_else(|error| panic!("{error}")), "colour"), [41; 64]);
}

#[test]
fn a_draw_that_vulkan_forbids_is_refused_with_its_cause() {
    let elsewhere = SHOWING.replace("component = 1", "component = 2");
    let files = [("a.frag", &*elsewhere), ("a.vert", VERTEX)];
    let refusals = [
        ("stages: a.vert", "component 2 of location 2, which no output gives"),
        ("stages: [a.vert, a.vert]", "has two vertex stages"),
        ("stages: b.vert", "b.vert"),
        ("stages: vertex", "lists the files of the other stages"),
        ("draw: 8x8 patch=4", "only tessellation has patches"),
        ("draw: 4x4", "a draw is from 8x8 pixels"),
        ("draw: squares", "a draw has no `squares`"),
        ("images: {colour: 8x8}", "the size that `draw` gives"),
        ("attributes: {position: r8i}", "the shader takes its components as f32"),
    ];
    for (keys, cause) in refusals {
        let Err(error) = try_files("", &files, keys) else { panic!("`{keys}` was accepted") };
        assert!(error.contains(cause) && error.contains("mine.yaml"), "`{cause}` is not in:\n{error}");
    }
}
