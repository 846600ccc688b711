//! Mistakes, limits, and files that are typed loosely.

use crate::{assert_refused, case, read, shader, with_pipeline};

#[test]
fn a_mistake_is_placed_and_explained() {
    let buffer = "#!amber\nBUFFER b DATA_TYPE int32 DATA 1 2 END\n";
    for (line, parts) in [
        ("EXPCT b IDX 0 EQ 1", &["did you mean `EXPECT`?"][..]),
        ("EXPECT c IDX 0 EQ 1", &["no buffer `c`"]),
        ("EXPECT b IDX 1 EQ 2", &["byte 1 is not the start of an element", "counts bytes"]),
        ("EXPECT b IDX 4 EQ 2 3", &["reach to byte 12", "has 8 bytes"]),
        ("EXPECT b IDX 0 EQ 1.5", &["i32 takes only integers"]),
        ("EXPECT b IDX 0 EQ", &["expected a number, but the line ends"]),
        ("EXPECT b IDX 0 TOLERANCE 0,5 EQ 1", &["written with a point"]),
        ("EXPECT b IDX 0 TOLERANCE 1 LT 1", &["only EQ"]),
        ("BUFFER b DATA_TYPE float SIZE 1 FILL 0", &["already a buffer `b`"]),
        ("BUFFER c DATA_TYPE flaot SIZE 1 FILL 0", &["did you mean `float`?"]),
        ("BUFFER c DATA_TYPE float DATA 1,5 END", &["expected a number, not `,`"]),
        ("BUFFER c DATA_TYPE vec2<float> DATA 1 2 3 END", &["3 values are not a whole number"]),
        ("BUFFER c DATA_TYPE float DATA 1 2", &["no END"]),
        ("BUFFER c DATA_TYPE float SIZE 1 FILE TEXT absent.txt", &["absent.txt: cannot read it"]),
        ("DEVICE_FEATURE shaderInt61", &["did you mean `shaderInt16`?"]),
        ("REPEAT 0\nEND", &["at least 1"]),
    ] {
        assert_refused(&format!("{buffer}{line}"), &[&["test.amber:3: case amber.test"], parts].concat());
    }
    assert_refused("# nothing\n", &["the script is empty"]);
    assert_refused("[tets]\n", &["test.amber:1", "did you mean `test`?"]);
    assert_refused("[test]\n\nprobe ssbo int 2 0 == 1", &["test.amber:3", "gives 0:2 a buffer"]);
    assert_refused("[test]\nssbo 0 subdata vec2 0 1", &["test.amber:2", "vectors of 2"]);
}

#[test]
fn what_would_be_invalid_vulkan_never_reaches_a_driver() {
    let script = |settings| with_pipeline(&shader("", "", ""), settings, "RUN run 1 1 1");
    assert_refused(&script("").replace("BINDING 0", "BINDING 1"), &["uses set 0, binding 0, but nothing is bound"]);
    assert_refused(&script("").replace("AS storage", "AS uniform"), &["the shader has a storage buffer"]);
    assert_refused(&script("").replace("BINDING 0", "BINDING 0 DESCRIPTOR_RANGE 17"), &["bytes 0..17", "has 16"]);
    assert_refused(&script("").replace("SIZE 4", "SIZE 0"), &["`out` is empty"]);
    assert_refused(&script("ATTACH store ENTRY_POINT mian"), &["no compute entry point `mian`", "`main`"]);
    assert_refused(&script("ATTACH store SPECIALIZE 3 AS double 1"), &["SpecId 3 is u32, but is given f64"]);
    assert_refused(&script("SHADER_OPTIMIZATION store\n-o\nEND"), &["no pass `-o`"]);
    let mistyped = with_pipeline(&shader("", "%out", "%sum = OpFAdd %u32 %zero %zero"), "", "");
    assert_refused(&mistyped, &["invalid SPIR-V", "FAdd"]);
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_made() {
    let nested: String = (1..60).map(|level| format!("STRUCT s{level}\ns{0} a\ns{0} b\nEND\n", level - 1)).collect();
    let many: String = (0..5000).map(|number| format!("BUFFER b{number} DATA_TYPE int8 SIZE 1 FILL 0\n")).collect();
    let large = "BUFFER a DATA_TYPE uint32 SIZE 8000000 FILL 0\nBUFFER b DATA_TYPE uint32 SIZE 8000000 FILL 0\n";
    let pipeline = |settings, rest| with_pipeline(&shader("", "", ""), settings, rest);
    for (script, limit) in [
        ("BUFFER b DATA_TYPE mat4x4<double> SIZE 4000000000 FILL 0".into(), "128 MiB in its buffers"),
        ("BUFFER b DATA_TYPE int8 WIDTH 4000000000 HEIGHT 4000000000".into(), "128 MiB in its buffers"),
        ("BUFFER b DATA_TYPE int8 SIZE 100000000000 FILL 0".into(), "4294967295"),
        ("STRUCT s STRIDE 100000000\nint8 a\nEND\nBUFFER b DATA_TYPE s DATA 1 2 END".into(), "128 MiB in its buffers"),
        ("[test]\nssbo 0 subdata int 4000000000 1".into(), "128 MiB in its buffers"),
        ("[test]\nssbo 0 100000000\nssbo 0 subdata dvec4 0 1 2 3 4".into(), "128 MiB in its buffers"),
        ("[test]\nuniform int 4000000000 1".into(), "65536 bytes"),
        (format!("STRUCT s0\nint8 a\nEND\n{nested}"), "1024 members"),
        (many, "4096 buffers"),
        (pipeline("", "REPEAT 4000000000\nRUN run 1 1 1\nEND"), "250000 commands"),
        (format!("{large}REPEAT 100\nCOPY a TO b\nEXPECT b IDX 0 EQ 0\nEND"), "256 MiB of buffers"),
        (format!("{large}REPEAT 100\nEXPECT a EQ_BUFFER b\nEND"), "256 MiB of buffers"),
        (pipeline("BIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 70000", "RUN run 1 1 1"), "65535"),
    ] {
        assert_refused(&script, &["past the limit", limit]);
    }
}

#[test]
fn a_script_saved_on_windows_or_typed_loosely_is_the_same_case() {
    let vkscript = format!(
        "[require]\nshaderInt64\n[compute shader spirv]\n{}\n[test]\nssbo 0:0 subdata uint 0 1 \\\n 2\ncompute 1 1 1\n\
         probe ssbo uint 0:0 0 == 7 2\n",
        shader("", "", "")
    );
    let amberscript = with_pipeline(&shader("", "", ""), "", "RUN run 1 1 1\nEXPECT out IDX 0 EQ 7 \\\n 0");
    let folder = tempfile::tempdir().unwrap();
    let meaning = |mut case: cts_gen_model::case::Case| {
        case.plan.lines.clear();
        case.plan.modules[0].assembly.clear();
        serde_json::to_string(&case).unwrap()
    };
    for clean in [vkscript, amberscript] {
        for loose in [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace(' ', "\t"),
            clean.replace('\n', "  \n  "),
            format!("\n\n{}", clean.trim_end()),
        ] {
            let path = folder.path().join("test.AMBER");
            std::fs::write(&path, &loose).unwrap();
            assert!(cts_gen_amber::is_script(&path));
            let read = read(&cts_gen_input::read_text(path).unwrap());
            assert_eq!(meaning(read.unwrap_or_else(|error| panic!("{error}\n{loose}"))), meaning(case(&clean)));
        }
    }
}
