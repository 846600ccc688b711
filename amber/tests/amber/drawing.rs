//! Images, draws and checks of pixels.

use crate::{assert_refused, case, judge, requirements};
use cts_gen_model::case::Step;
use cts_gen_model::graphics::{ClearValue, Topology};
use cts_gen_model::image::ViewKind;

/// Declares the 4x2 buffer `c`, the three vertices `v` and the pipeline `p`, before `rest`.
fn drawing(declarations: &str, settings: &str, rest: &str) -> String {
    format!(
        "SHADER vertex pass PASSTHROUGH\nBUFFER c FORMAT R8G8B8A8_UNORM\nBUFFER v DATA_TYPE vec2<float> SIZE 3 FILL 0\n\
         {declarations}\nPIPELINE graphics p\nATTACH pass\nFRAMEBUFFER_SIZE 4 2\nBIND BUFFER c AS color LOCATION 0\n\
         {settings}\nEND\n{rest}\n"
    )
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|word| f32::from_le_bytes(*word)).collect()
}

#[test]
fn a_pixel_is_compared_as_a_shader_would_read_it() {
    for (format, data, expectation, passes) in [
        ("B8G8R8A8_UNORM", "1 2 3 4", "EQ_RGBA 3 2 1 4", true),
        ("B8G8R8A8_UNORM", "1 2 3 4", "EQ_RGBA 1 2 3 4", false),
        ("R8G8B8A8_UNORM", "1 2 3 4", "EQ_RGB 1 2 3", true),
        ("R8G8B8A8_UNORM", "1 2 3 4", "EQ_RGBA 1 2 3 5", false),
        ("R8G8B8A8_UNORM", "1 2 3 4", "EQ_RGBA 1 2 3 6 TOLERANCE 0.001 0.001 0.001 0.01", true),
        ("R8G8B8A8_UNORM", "1 2 3 4", "EQ_RGBA 3 2 3 4 TOLERANCE 0.001 0.01 0.01 0.01", false),
        // The percentage is of the pixel.
        ("R8_UNORM", "200", "EQ_RGB 101 0 0 TOLERANCE 50%", true),
        ("R8_UNORM", "101", "EQ_RGB 200 0 0 TOLERANCE 50%", false),
        ("R8G8B8A8_SRGB", "188 0 255 188", "EQ_RGBA 128 0 255 188", true),
        ("R8G8B8A8_SRGB", "128 0 255 188", "EQ_RGBA 128 0 255 188", false),
        ("R16G16_SNORM", "32767 -60", "EQ_RGB 255 0 0", true),
        ("R16G16_SNORM", "32767 -70", "EQ_RGB 255 0 0", false),
        ("R32_SFLOAT", "1.0019", "EQ_RGB 255 0 0", true),
        ("R32_SFLOAT", "1.0021", "EQ_RGB 255 0 0", false),
        ("R32_SFLOAT", "nan", "EQ_RGB 255 0 0 TOLERANCE 1000", false),
        ("R32_UINT", "1", "EQ_RGB 255 0 0", true),
        ("R5G6B5_UNORM_PACK16", "0xf81f", "EQ_RGB 255 0 255", true),
        ("R5G6B5_UNORM_PACK16", "0xf83f", "EQ_RGB 255 0 255", false),
        ("A2B10G10R10_UNORM_PACK32", "0x400003fe", "EQ_RGB 255 0 0", true),
        ("A2B10G10R10_UNORM_PACK32", "0x400003fe", "EQ_RGBA 255 0 0 255", false),
    ] {
        let script =
            format!("IMAGE i FORMAT {format} WIDTH 1 DATA {data} END\nEXPECT i IDX 0 0 SIZE 1 1 {expectation}");
        assert_eq!(judge(&case(&script)).mismatches.is_empty(), passes, "{script}");
    }
}

#[test]
fn a_probe_judges_its_rectangle_and_no_other_pixel() {
    let script = "IMAGE i FORMAT R8G8_UNORM WIDTH 4 HEIGHT 3 FILL 0\nEXPECT i IDX 1 1 SIZE 2 2 EQ_RGB 0 0 0";
    for byte in 0..24 {
        let mut spoiled = case(script);
        spoiled.data.contents[0][byte] = 1;
        let (x, y, channel) = (byte / 2 % 4, byte / 8, ["red", "green"][byte % 2]);
        let due = ((1..3).contains(&x) && y > 0).then(|| (byte, format!("i({x}, {y}): {channel} (line 2)")));
        let first = judge(&spoiled).mismatches.pop().map(|mut mismatch| mismatch.first.remove(0));
        assert_eq!(first.map(|wrong| (wrong.index, wrong.place)), due);
    }
}

#[test]
fn rectangles_and_grids_have_ambers_vertices() {
    let draws = "RUN p DRAW_RECT POS 1 0 SIZE 2 1\nRUN p DRAW_GRID POS 0 0 SIZE 4 2 CELLS 2 1\nRUN p DRAW_RECT POS 1 0 SIZE 2 1";
    let case = case(&drawing("", "", draws));
    let of = |pipeline: usize| {
        let graphics = case.plan.pipelines[pipeline].graphics.as_ref().unwrap();
        (graphics.topology, floats(&case.data.contents[graphics.attributes[0].buffer]))
    };
    assert_eq!(of(0), (Topology::TriangleStrip, vec![-0.5, 0.0, -0.5, -1.0, 0.5, 0.0, 0.5, -1.0]));
    assert_eq!(of(1).1[12..], [1.0, 1.0, 0.0, 1.0, 0.0, -1.0, 1.0, 1.0, 0.0, -1.0, 1.0, -1.0]);
    assert_eq!(case.plan.steps.iter().map(Step::pipeline).collect::<Vec<_>>(), [Some(0), Some(1), Some(0)]);
}

#[test]
fn a_clear_in_a_loop_takes_the_color_that_the_last_turn_set() {
    let case = case(&drawing("", "", "REPEAT 3\nCLEAR p\nCLEAR_COLOR p 255 0 0 0\nEND"));
    let red = |step: &Step| match step {
        Step::Clear { value: ClearValue::Color(color), .. } => color[0],
        other => panic!("{other:?}"),
    };
    assert_eq!(case.plan.steps.iter().map(red).collect::<Vec<_>>(), [0.0, 1.0, 1.0]);
}

#[test]
fn a_buffer_takes_its_size_from_a_pipeline_or_a_copy() {
    let sizes = |script: &str| {
        let images = case(script).plan.buffers.into_iter().filter_map(|buffer| buffer.image);
        images.map(|image| image.to_string()).collect::<Vec<_>>()
    };
    let declarations = "BUFFER m FORMAT R8_UNORM MIP_LEVELS 3\nBUFFER copy FORMAT R32_UINT";
    let script = drawing(declarations, "BIND BUFFER m AS color LOCATION 2 BASE_MIP_LEVEL 2", "COPY c TO copy");
    assert_eq!(sizes(&script), ["4x2 R8G8B8A8_UNORM", "16x8 R8_UNORM, 3 levels", "4x2 R32_UINT"]);
    let unattached = "SHADER vertex v PASSTHROUGH\nPIPELINE graphics p\nATTACH v\nEND\nCLEAR p";
    assert_eq!(sizes(unattached), ["250x250 B8G8R8A8_UNORM"]);
    assert_eq!(sizes(&format!("BUFFER framebuffer FORMAT R8_SINT\n{unattached}")), ["250x250 R8_SINT"]);
}

#[test]
fn fixed_state_requires_its_features() {
    let settings = "POLYGON_MODE line\nDEPTH\nCLAMP on\nBIAS constant 1.0 clamp 0.5 slope 0.0\nEND\n\
                    BLEND\nSRC_COLOR_FACTOR src1_color\nCOLOR_OP substract\nEND\nVIEWPORT 0 0 SIZE 1 1 MAX_DEPTH 2\n\
                    INDEX_DATA bytes";
    let draw = "RUN p DRAW_ARRAY AS POINT_LIST INDEXED";
    let case = case(&drawing("BUFFER bytes DATA_TYPE uint8 DATA 0 END", settings, draw));
    let added = case.requirements().difference(&case.plan.requirements).map(ToString::to_string).collect::<Vec<_>>();
    let due = "depthBiasClamp depthClamp dualSrcBlend fillModeNonSolid indexTypeUint8 VK_EXT_depth_range_unrestricted";
    assert_eq!(added.join(" "), due);
}

#[test]
fn a_view_fits_the_shaders_image_or_is_refused() {
    let script = |glsl_type: &str, image: &str| {
        format!(
            "SHADER compute s GLSL\n#version 450\nlayout(binding = 0) uniform {glsl_type} t;\n\
             void main() {{ textureQueryLevels(t); }}\nEND\nIMAGE i FORMAT R8_UNORM {image}\nSAMPLER n\n\
             PIPELINE compute p\nATTACH s\nBIND BUFFER i AS combined_image_sampler SAMPLER n DESCRIPTOR_SET 0 BINDING 0\n\
             END\nRUN p 1 1 1"
        )
    };
    let plan = case(&script("sampler1DArray", "DIM_1D WIDTH 2")).plan;
    assert_eq!(plan.image_views().next().unwrap().kind, ViewKind::LineArray);
    assert_refused(&script("sampler3D", "WIDTH 2"), &["`i` is 2D, but the shader's image is 3D"]);
    assert_refused(&script("sampler2D", "WIDTH 2 SAMPLES 4"), &["`i` has 4 samples, but the shader's image has one"]);
    assert_refused(&script("sampler2D", "WIDTH 2 MIP_LEVELS 3"), &["it has 3 levels, but room for 2"]);
    let padded = case(&script("sampler2D", "WIDTH 2").replace("R8_UNORM", "R8G8B8_UNORM"));
    assert!(requirements(&padded)[0].contains("as Amber pads those of R8G8B8_UNORM"));
}

#[test]
fn a_png_file_gives_its_size_and_four_channels() {
    let folder = tempfile::tempdir().unwrap();
    let mut file = Vec::new();
    let encoder = png::Encoder::new(&mut file, 2, 1);
    encoder.write_header().unwrap().write_image_data(&[7, 9]).unwrap();
    std::fs::write(folder.path().join("gray.png"), &file).unwrap();
    std::fs::write(folder.path().join("cut.png"), &file[..40]).unwrap();
    let read = |rest: &str| {
        let script = format!("BUFFER b FORMAT R8G8B8A8_UNORM FILE {rest}");
        cts_gen_amber::plan("amber.test", &folder.path().join("test.amber"), &script)
    };
    for rest in ["gray.png", "PNG gray.png", "gray.png MIP_LEVELS 1"] {
        let (plan, data) = read(rest).unwrap();
        assert_eq!(plan.buffers[0].image.as_ref().unwrap().extent, [2, 1, 1]);
        assert_eq!(data.data().contents[0], [7, 7, 7, 255, 9, 9, 9, 255]);
    }
    assert!(read("cut.png").err().unwrap().cause().contains("cut.png: it is not a valid PNG file"));
}

#[test]
fn a_mistake_in_drawing_is_placed_and_explained() {
    let (rectangle, data) = ("RUN p DRAW_RECT POS 0 0 SIZE 1 1", "VERTEX_DATA v LOCATION 0");
    let (indices, indexed) = ("BUFFER x DATA_TYPE uint16 DATA 0 3 END", "VERTEX_DATA v LOCATION 0\nINDEX_DATA x");
    for (declarations, settings, rest, cause) in [
        ("BUFFER b FORMAT R8G8B8A8_UNROM", "", "", "did you mean `R8G8B8A8_UNORM`?"),
        ("IMAGE i FORMAT R8_UNORM DIM_3D WIDTH 1 HEIGHT 1", "", "", "the image needs a DEPTH"),
        ("IMAGE i FORMAT R8_UNORM WIDTH 99999 HEIGHT 99999", "", "", "limit of 128 MiB"),
        ("SAMPLER s MAG_FILTER liner", "", "", "did you mean `linear`?"),
        ("SAMPLER s MIN_LOD 2.0", "", "", "MAX_LOD is 1, which is below MIN_LOD"),
        ("", "FRAMEBUFFER_SIZE 0 1", "", "a width of at least 1"),
        ("", "FRAMEBUFFER_SIZE 99999 99999", "", "limit of 128 MiB"),
        ("", "BIND BUFFER c AS color LOCATION 0 BASE_MIP_LEVEL 1", "", "a level from 0 to 0"),
        ("", "BIND BUFFER c AS color LOCATION 1", rectangle, "`c` is attached to the pipeline twice"),
        ("", "BIND BUFFER v AS depth_stencil", "CLEAR p", "R32G32_SFLOAT, which cannot be bound as depth_stencil"),
        ("", "BIND BUFFER v AS resolve", rectangle, "resolve several of its own format at location 0"),
        ("", "INDEX_DATA v", "", "indices are integers"),
        ("", "", "RUN p 1 1 1", "expected a draw, not `1`"),
        ("", "", "RUN p DRAW_GRID POS 0 0 SIZE 1 1 CELLS 99999 99999", "limit of 128 MiB"),
        ("", data, "RUN p DRAW_GRID POS 0 0 SIZE 1 1 CELLS 1 1", "the pipeline's vertex data would be lost"),
        ("", data, "RUN p DRAW_ARRAY AS PATCH_LIST", "patches need tessellation shaders"),
        ("", data, "RUN p DRAW_ARRAY AS LINE_LIST COUNT 4", "vertex 3 reaches to byte 32, but `v` has 24 bytes"),
        (indices, indexed, "RUN p DRAW_ARRAY AS LINE_LIST INDEXED", "vertex 3 reaches to byte 32"),
        (indices, indexed, "RUN p DRAW_ARRAY AS LINE_LIST INDEXED COUNT 3", "takes 3 indices, but `x` has 2"),
        ("", "", "CLEAR_COLOR p 0 0 0 256", "a channel's value from 0 to 255"),
        ("", "", "EXPECT c IDX 3 0 SIZE 2 1 EQ_RGB 0 0 0", "the pixels reach to (4, 0), but `c` is 4x2"),
        ("", "", "EXPECT c IDX 0 0 SIZE 9999 9999 EQ_RGB 0 0 0", "limit of 4194304 expected values"),
        ("", "", &format!("DERIVE_PIPELINE q FROM p\nFRAMEBUFFER_SIZE 1 1\nEND\n{rectangle}"), "but 1x1 elsewhere"),
    ] {
        assert_refused(&drawing(declarations, settings, rest), &["test.amber:", cause]);
    }
    for (sections, cause) in [
        ("[vertex data]\n0/R8_UNROM", "did you mean `R8_UNORM`?"),
        ("[vertex data]\n0/R8G8_UNORM\n1", "expected a number, but the line ends"),
        ("[test]\ndraw arrays indexed POINT_LIST 0 1", "the script has no [indices]"),
        ("[test]\nprobe rgb (1, 2 (0, 0, 0)", "expected ), not `(`"),
        ("[test]\ndepthTestEnabel true", "did you mean `depthTestEnable`?"),
        ("[test]\ndraw rect 0 0 1 1", "there is no vertex shader to draw with"),
    ] {
        assert_refused(sections, &["test.amber:", cause]);
    }
}
