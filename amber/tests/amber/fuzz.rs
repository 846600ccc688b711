//! Damages valid scripts of both languages. Each result is a case that can be judged or a placed error, never a panic.

use crate::{judge, read, shader, with_pipeline};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

const AMBERSCRIPT: &str = "DEVICE_FEATURE shaderInt64
SET ENGINE_DATA fence_timeout_ms 10
VIRTUAL_FILE \"words\"
0x03 0x02 0x23 0x07
END
SHADER multi hex SPIRV-HEX TARGET_ENV spv1.3 VIRTUAL_FILE words
STRUCT inner STRIDE 64
vec3<float16> a
mat2x3<float> m OFFSET 16 MATRIX_STRIDE 16
int8[] z ARRAY_STRIDE 16
END
STRUCT outer
inner i
double d
END
BUFFER s DATA_TYPE outer STD140 SIZE 2 FILL 1
BUFFER t DATA_TYPE R8G8B8A8_UNORM DATA 1 2 0xff 4 END
BUFFER u FORMAT R8G8B8A8_UNORM
BUFFER v DATA_TYPE float16 WIDTH 2 HEIGHT 3 SERIES_FROM -1.5 INC_BY 1e3
COPY t TO u
REPEAT 3
EXPECT t EQ_BUFFER u
EXPECT t RMSE_BUFFER u TOLERANCE 0.5
EXPECT t EQ_HISTOGRAM_EMD_BUFFER u TOLERANCE 1
EXPECT v IDX 2 TOLERANCE 5 % EQ 1 nan
EXPECT s IDX 0 GE 1 2 \\
 3
END";

const PIPELINES: &str = "DERIVE_PIPELINE other FROM run
ATTACH store TYPE compute ENTRY_POINT main SPECIALIZE 3 AS float 1.5
BIND BUFFER_ARRAY out out AS storage_dynamic DESCRIPTOR_SET 1 BINDING 2 OFFSET 0 4 DESCRIPTOR_OFFSET 4 0 DESCRIPTOR_RANGE 4 -1
BIND BUFFER out AS uniform_texel_buffer DESCRIPTOR_SET 0 BINDING 1
BIND BUFFER out AS push_constant
SUBGROUP store
REQUIRED_SIZE 8
END
END
RUN TIMED_EXECUTION other 1 2 3
EXPECT out IDX 4 NE 7";

const TEST_SECTION: &str = "[require]
fbsize 1 1
VK_KHR_8bit_storage
[test]
ssbo 0 4
ssbo 1:2 subdata mat2x3 32 1 2 3
uniform ubo 0:5 u8vec3 4 1 2 3
uniform dvec2 16 1 2
tolerance 1 % , 2 , 3 , 4
compute entrypoint main
compute 1 1 1
ssbo 0 subdata int 8 -1
probe ssbo mat2x3 1:2 0 ~= 1 2 3
probe ssbo int 0 8 < 0";

const DRAWS: &str = "SHADER vertex v PASSTHROUGH
IMAGE i FORMAT R16G16_SFLOAT DIM_3D WIDTH 2 HEIGHT 3 DEPTH 4 MIP_LEVELS 2 FILL 1
BUFFER c FORMAT A2B10G10R10_UNORM_PACK32 SAMPLES 4
BUFFER r FORMAT A2B10G10R10_UNORM_PACK32
BUFFER d FORMAT D16_UNORM_S8_UINT
BUFFER x DATA_TYPE uint8 DATA 0 1 2 3 4 5 6 7 END
SAMPLER s MAG_FILTER linear MIN_LOD 1 MAX_LOD 2 COMPARE on COMPARE_OP less
PIPELINE graphics p
ATTACH v
FRAMEBUFFER_SIZE 3 2
VIEWPORT 0 0 SIZE 1 2 MAX_DEPTH 3
BIND BUFFER c AS color LOCATION 0 BASE_MIP_LEVEL 0
BIND BUFFER r AS resolve
BIND BUFFER d AS depth_stencil
BIND BUFFER_ARRAY i i AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 1 BASE_MIP_LEVEL 1
INDEX_DATA x
STENCIL back
REFERENCE 3
END
END
DERIVE_PIPELINE q FROM p
VERTEX_DATA x LOCATION 0 OFFSET 0 STRIDE 1 FORMAT R8_SNORM
END
REPEAT 3
CLEAR p
CLEAR_DEPTH p 0.5
RUN p DRAW_GRID POS 0 0 SIZE 1 1 CELLS 2 3
RUN q DRAW_ARRAY AS GL_LINES INDEXED START_IDX 1 COUNT 2 INSTANCE_COUNT 3
END
COPY r TO x
EXPECT r IDX 1 0 SIZE 2 2 EQ_RGB 1 2 3 TOLERANCE 1 %
EXPECT i IDX 1 0 SIZE 1 3 EQ_RGBA 1 2 3 4";

const DRAW_SECTIONS: &str = "[require]
fbsize 4 3
depthstencil D32_SFLOAT
[vertex shader passthrough]
[vertex data]
0/R8G8_SNORM 1/half/vec3
1 2 3 4 5
[indices]
0 0 0
[test]
clear depth 1
clear
lineWidth 2
front.failOp VK_STENCIL_OP_ZERO
draw arrays indexed instanced LINE_STRIP 0 3 2
relative probe rect rgb ( 0 , 0 , 1 , 0.5 ) ( 1 , 1 , 1 )
probe rgba 3 2 0 0 0 0";

const ODD_WORDS: [&str; 24] = [
    "",
    "\n",
    "0",
    "1",
    "3",
    "-1",
    "255",
    "65536",
    "4294967295",
    "18446744073709551615",
    "1e999",
    "-0.0",
    "nan",
    "0x",
    "\\",
    "\"",
    "#",
    "[",
    "é",
    "\u{a0}",
    "END",
    "vec",
    "mat",
    "%",
];

/// Replaces words with other words of the script, or with odd ones.
fn damaged(script: &str, from: usize, edits: &[(Index, Index, bool)]) -> String {
    let spaced = script[from..].replace('\n', " \n ");
    let original: Vec<&str> = spaced.split(' ').collect();
    let mut words = original.clone();
    for (at, with, is_odd) in edits {
        let pool = if *is_odd { &ODD_WORDS[..] } else { &original[..] };
        words[at.index(original.len())] = pool[with.index(pool.len())];
    }
    script[..from].to_owned() + &words.join(" ").replace(" \n ", "\n")
}

fn survives(script: &str) -> Result<(), TestCaseError> {
    match read(script) {
        Ok(case) => {
            prop_assert_eq!(case.plan.lines.len(), case.plan.steps.len());
            prop_assert_eq!(case.data.contents.len(), case.plan.buffers.len());
            judge(&case);
            cts_gen_amber::export(&case).ok();
        }
        Err(error) => prop_assert!(error.to_string().starts_with("test.amber:"), "no place in: {error}"),
    }
    Ok(())
}

fn seeds() -> [(String, usize); 5] {
    // The extension makes the first version that is tried valid.
    let shader = shader("OpExtension \"SPV_KHR_storage_buffer_storage_class\"", "", "");
    let after_shader = |script: String| (script.clone(), script.find("OpFunctionEnd\n").unwrap() + 14);
    let vkscript = format!("[compute shader spirv]\n{shader}\n{TEST_SECTION}");
    [
        (AMBERSCRIPT.into(), 0),
        after_shader(with_pipeline(&shader, "", PIPELINES)),
        after_shader(vkscript),
        (DRAWS.into(), 0),
        (DRAW_SECTIONS.into(), 0),
    ]
}

#[test]
fn the_undamaged_scripts_are_valid() {
    for (script, from) in seeds() {
        assert!(!crate::case(&damaged(&script, from, &[])).plan.steps.is_empty());
    }
}

proptest! {
    #![proptest_config(Config { cases: 6000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_scripts(seed in 0..5usize, edits in prop::collection::vec(any::<(Index, Index, bool)>(), 1..4)) {
        let (script, from) = &seeds()[seed];
        survives(&damaged(script, *from, &edits))?;
    }

    #[test]
    fn scripts_cut_short_with_any_character(seed in 0..5usize, at: Index, last: char) {
        let (script, _) = &seeds()[seed];
        survives(&format!("{}{last}", &script[..at.index(script.len())]))?;
    }
}
