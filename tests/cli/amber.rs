//! Amber scripts on a device: the ones that people write, and the ones that we export.

use crate::support::{Sandbox, assert_has, printed};
use assert_cmd::assert::OutputAssertExt;
use cts_gen_generator::suite::Suite;
use cts_gen_generator::{CaseFile, Library};
use cts_gen_model::{Allowed, Column};
use serde_json::{Value, json};
use std::fs;

const FLOAT16: &str = include_str!("../../examples/float16.amber");
const BINDINGS: &str = include_str!("../fixtures/amber/bindings.amber");
const TEXTURES: &str = include_str!("../fixtures/amber/textures.amber");
const STATE: &str = include_str!("../fixtures/amber/state.amber");
const PATCHES: &str = include_str!("../fixtures/amber/patches.vkscript");
const REWRITE: &str = include_str!("../fixtures/amber/rewrite.amber");

fn with_scripts(scripts: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("scripts")).unwrap();
    scripts.iter().for_each(|(name, text)| sandbox.write(&format!("scripts/{name}"), text));
    sandbox
}

#[test]
fn scripts_of_both_languages_pass_with_no_validation_error() {
    let sandbox = with_scripts(&[("float16.amber", FLOAT16), ("bindings.amber", BINDINGS), ("rewrite.amber", REWRITE)]);
    assert_has(&sandbox.expect(0, "run scripts --validate --out out"), &["3 Pass", "30 values checked"]);
    assert_has(&sandbox.expect(0, "check scripts"), &["3 cases", "30 values"]);
    sandbox.expect(0, "emit scripts --out emitted");
    assert_has(&sandbox.read("emitted/amber.float16.spvasm"), &["OpCapability Float16"]);
}

#[test]
fn scripts_that_draw_pass_with_no_validation_error() {
    let sandbox = with_scripts(&[("textures.amber", TEXTURES), ("state.amber", STATE), ("patches.vkscript", PATCHES)]);
    assert_has(&sandbox.expect(0, "run scripts --validate --strict"), &["3 Pass", "260 values checked"]);
    assert_has(&sandbox.expect(0, "bench scripts"), &["textures"]);
}

#[test]
fn each_setting_of_a_draw_reaches_the_device() {
    let changes = [
        ("filter", TEXTURES, "MAG_FILTER linear MIN_FILTER linear", "", "numbers(0, 0): red"),
        ("border", TEXTURES, "float_opaque_white", "float_opaque_black", "numbers(0, 0): red"),
        ("lod", TEXTURES, "SAMPLER nearest\n", "SAMPLER nearest MAX_LOD 0.0\n", "picture(1, 0): blue"),
        ("depth", STATE, "COMPARE_OP less", "COMPARE_OP always", "picture(0, 0): red"),
        ("stencil", STATE, "PASS_OP replace", "PASS_OP keep", "picture(0, 0): blue"),
        ("blend", STATE, "DST_COLOR_FACTOR one", "DST_COLOR_FACTOR zero", "picture(0, 0): red"),
        ("viewport", STATE, "SIZE 2 3\n", "SIZE 2 2\n", "picture(0, 2): red"),
        ("cull", PATCHES, "VK_CULL_MODE_FRONT_AND_BACK", "VK_CULL_MODE_NONE", "framebuffer(0, 0): green"),
        ("mask", PATCHES, "G_BIT |", "R_BIT |", "framebuffer(4, 2): red"),
    ];
    let sandbox = with_scripts(&[]);
    for (name, script, from, to, _) in changes {
        sandbox.write(&format!("scripts/{name}.amber"), script.replace(from, to));
    }
    assert_has(&sandbox.expect(1, "run scripts --out out"), &["9 Fail"]);
    for (name, .., place) in changes {
        let result = sandbox.result("out", &format!("amber.{name}"));
        let firsts = result["mismatches"].as_array().unwrap().iter().map(|mismatch| &mismatch["first"][0]["place"]);
        assert_has(&firsts.map(Value::to_string).collect::<String>(), &[place]);
    }
}

#[test]
fn a_format_that_the_device_lacks_is_a_skip_that_names_it() {
    let sandbox =
        with_scripts(&[("scaled.amber", &STATE.replace("picture FORMAT R8G8B8A8_UNORM", "picture FORMAT R64_SFLOAT"))]);
    sandbox.expect(0, "run scripts --out out");
    let reason = sandbox.result("out", "amber.scaled")["reason"].to_string();
    assert_has(&reason, &["VK_FORMAT_R64_SFLOAT with VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT"]);
}

#[test]
fn descriptions_have_the_images_samplers_and_state_of_a_script() {
    let sandbox = with_scripts(&[("textures.amber", TEXTURES), ("state.amber", STATE)]);
    sandbox.expect(0, "emit scripts --out emitted");
    let read =
        |name: &str| serde_json::from_str::<Value>(&sandbox.read(&format!("emitted/amber.{name}.json"))).unwrap();
    let (textures, state) = (read("textures"), read("state"));
    let volume =
        json!({"format": "R16_SINT", "dimensions": 3, "extent": [2, 1, 3], "levels": 1, "layers": 1, "samples": 1});
    assert_eq!(textures["buffers"][5]["image"], volume);
    let bindings = &textures["pipelines"][3]["bindings"];
    assert_eq!(bindings[0]["image_view"], json!({"type": "2d", "first_level": 0, "levels": 2}));
    assert_eq!(bindings[4]["sampler"]["address_modes"], json!(["clamp_to_border", "repeat", "repeat"]));
    let graphics = &state["pipelines"][0]["graphics"];
    assert_eq!(graphics["depth"], json!({"buffer": 4, "test": "less", "write": true}));
    assert_eq!(graphics["state"]["stencil"][1]["pass_op"], "replace");
    let draw = json!({"step": "draw_vertices", "pipeline": 1, "first": 4, "count": 6, "first_instance": 1, "instances": 1, "indices": 2});
    assert_eq!(state["steps"][3], draw);
}

#[test]
fn subgroup_settings_add_their_requirements() {
    let sandbox = with_scripts(&[("subgroups.amber", include_str!("../fixtures/amber/subgroups.amber"))]);
    let needs = ["computeFullSubgroups", "subgroupSizeControl", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"];
    assert_has(&sandbox.expect(0, "show amber.subgroups scripts"), &needs);
    assert_has(&sandbox.expect(0, "run scripts --validate"), &["1 Pass", "128 values checked"]);
}

#[test]
fn a_wrong_expectation_fails_at_its_element_and_line_and_the_others_still_run() {
    let sandbox = with_scripts(&[
        ("early.amber", &REWRITE.replace("== 4 2 8 6", "== 4 2 8 7")),
        ("half.amber", &FLOAT16.replace("EQ -4.8", "EQ -4.6")),
        ("rays.amber", "PIPELINE raytracing rays\nEND"),
        ("right.amber", REWRITE),
    ]);
    let output = sandbox.expect(1, "run scripts --out out");
    assert_has(&output, &["ssbo 1:0[1][1] (line 18)", "1 of 3 values wrong in halves", "halves[2] (line 37)"]);
    assert_eq!(sandbox.not_passed("out"), ["amber.early Fail", "amber.half Fail", "amber.rays Skip"]);
    assert_has(sandbox.result("out", "amber.rays")["reason"].as_str().unwrap(), &["ray tracing"]);
}

#[test]
fn files_are_found_beside_the_script() {
    let script = "BUFFER a DATA_TYPE int16 SIZE 2 FILE TEXT a.txt\nBUFFER b DATA_TYPE int16 SIZE 2 FILE BINARY b.bin\n\
                  SHADER compute idle GLSL FILE idle.comp\nPIPELINE compute p\nATTACH idle\nEND\nRUN p 1 1 1\nEXPECT a EQ_BUFFER b";
    let sandbox = with_scripts(&[
        ("files.amber", script),
        ("a.txt", "1\r\n0x302\r\n"),
        ("b.bin", "\x01\x00\x02\x03"),
        ("idle.comp", "#version 450\nvoid main() {}"),
    ]);
    assert_has(&sandbox.expect(0, "run scripts"), &["1 Pass", "2 values checked"]);
}

#[test]
fn glsl_errors_and_a_missing_compiler_are_explained() {
    let sandbox = with_scripts(&[("float16.amber", FLOAT16), ("typo.amber", &FLOAT16.replace("*= 2.0hf", "*= two"))]);
    assert_has(&sandbox.expect(2, "check scripts"), &["typo.amber:21", "'two' : undeclared identifier"]);
    let output = printed(sandbox.command("check scripts/float16.amber").env("PATH", "").assert().code(2));
    assert_has(&output, &["glslangValidator, which is not on PATH", "glslang-tools"]);
}

#[test]
fn exported_cases_run_as_scripts_and_the_rest_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("state.amber", STATE);
    let output = sandbox.expect(0, "emit demo.yaml state.amber --format amber --out scripts");
    assert_has(&output, &["Not exported: amber.state: Amber does not lay out D32_SFLOAT_S8_UINT as Vulkan does"]);
    sandbox.expect(0, "run scripts --validate --out out");
    assert_eq!(
        (sandbox.statuses("out")["amber.demo.narrow.i16"].as_str(), sandbox.not_passed("out")),
        ("Pass", vec![])
    );
    assert_eq!(sandbox.statuses("out")["amber.demo.stage.vertex"], "Pass");
    sandbox.expect(2, "emit state.amber --format amber --out none");
}

#[test]
fn an_exported_draw_with_images_passes_and_fails_as_its_case_does() {
    let flat = TEXTURES.replace(" MIP_LEVELS 2", "").replace("RUN small", "# ").replace("BASE_MIP_LEVEL 1", "");
    let flat = flat.replace("SIZE 4 2", "SIZE 8 4").replace("EQ_RGBA 102 0 255 153", "EQ_RGB 250 50 0 TOLERANCE 0.03");
    let sandbox = with_scripts(&[("right.amber", &flat), ("wrong.amber", &flat.replace("250 50 0", "250 40 0"))]);
    sandbox.expect(0, "emit scripts --format amber --out exported");
    sandbox.expect(1, "run exported --validate --out out");
    assert_eq!(sandbox.not_passed("out"), ["amber.amber.wrong Fail"]);
    assert_eq!(sandbox.statuses("out")["amber.amber.right"], "Pass");
}

#[test]
fn a_failure_comes_with_a_script_that_fails_too() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "run wrong.yaml --out out");
    assert_has(&sandbox.expect(1, "run out/failures"), &["values wrong in"]);
}

#[test]
fn an_exported_set_with_gaps_allows_its_members_and_nothing_between() {
    let sandbox = with_scripts(&[]);
    let mut wrong = Vec::new();
    for (width, low, high) in [(16, 0x10, 0x400), (64, 0x1_0000_0005_u64, 0x3_0000_0002)] {
        for value in [low, low + 1, (low + high) / 2, high - 1, high] {
            let size = width / 8;
            let text = format!("BUFFER b DATA_TYPE uint{width} DATA 1 {value} END\nEXPECT b IDX {size} EQ 0");
            let suite = Suite::new(Library::default(), vec![CaseFile::new("set.amber", text)]);
            let mut case = suite.plan(&suite.sources().0[0]).unwrap().case().unwrap();
            case.data.expected[0].values = Column::Loose(vec![Allowed::from_ranges([(0, low), (high, high + 9)])]);
            sandbox.write(&format!("scripts/u{width}_{value}.amber"), cts_gen_amber::export(&case).unwrap());
            wrong.extend((low < value && value < high).then(|| format!("amber.u{width}_{value} Fail")));
        }
    }
    wrong.sort();
    sandbox.expect(1, "run scripts --out out");
    assert_eq!(sandbox.not_passed("out"), wrong);
}

#[test]
fn a_failing_script_is_offered_a_rerun_as_it_cannot_be_reduced() {
    let sandbox = Sandbox::new();
    let script = "#!amber\nBUFFER b DATA_TYPE uint32 DATA 1 END\nEXPECT b IDX 0 EQ 2\n";
    sandbox.write("wrong.amber", script);
    let printed = sandbox.expect(1, "run wrong.amber");
    assert!(printed.contains("1 group") && !printed.contains("reduce:"), "{printed}");
}
