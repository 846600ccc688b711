//! Shaders that come with no case file: how they are found and named, their inputs, and who is blamed.

use crate::support::{Sandbox, assert_has};
use std::fs;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// It does nothing unless `count` and `mode` suit it, and races unless `stride` does.
const GATHER: &str = "#version 450
layout(local_size_x = 32) in;
layout(constant_id = 1) const uint factor = 1;
layout(push_constant) uniform Push { uint count; uint stride; uint mode; } pc;
layout(binding = 0) readonly buffer Table { uint table[]; };
layout(binding = 1) readonly buffer Places { uint places[]; };
layout(binding = 2) writeonly buffer Result { uint result[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= pc.count || pc.mode != 77) return;
  result[i * pc.stride] = table[places[i]] * factor;
}
";

fn with_gather() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("gather.comp", GATHER);
    sandbox
}

fn compute(declarations: &str, body: &str) -> String {
    let head = "#version 450\nlayout(local_size_x = 64) in;\nlayout(binding = 0) buffer Result { uint result[]; };";
    format!("{head}\n{declarations}\nvoid main() {{\n  uint i = gl_GlobalInvocationID.x;\n{body}\n}}\n")
}

fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn values_checked(sandbox: &Sandbox, name: &str) -> u64 {
    sandbox.result("out", name)["values_checked"].as_u64().unwrap()
}

#[test]
fn parameters_are_found_that_reach_every_block_and_check_many_values() {
    let sandbox = with_gather();
    assert_has(
        &sandbox.expect(0, "run gather.comp --validate --out out"),
        &["3 trials, 5 of 5 blocks reached", "exact"],
    );
    assert!(values_checked(&sandbox, "shader.gather") >= 3 * 64);
}

#[test]
fn shaders_like_those_of_games_and_bug_reports_pass_as_they_are() {
    let sandbox = Sandbox::new();
    let paths = ["tests/fixtures/reports", "tests/fixtures/lights.comp", "examples/particles.comp"];
    let paths = paths.map(|path| format!("'{ROOT}/{path}'")).join(" ");
    sandbox.expect(0, &format!("run {paths} --out out"));
    assert_eq!(sandbox.statuses("out").len(), 10);
    for name in sandbox.statuses("out").keys() {
        let result = sandbox.result("out", name);
        let is_gated = result["missing"].as_array().is_some_and(|missing| !missing.is_empty());
        assert!(is_gated || result["status"] == "Pass", "{result}");
    }
    assert!(values_checked(&sandbox, "shader.lights") >= 64 && values_checked(&sandbox, "shader.particles") >= 1000);
}

#[test]
fn a_seed_decides_the_inputs() {
    let sandbox = with_gather();
    let [first, again, other] = [("first", 0), ("again", 0), ("other", 1)].map(|(out, seed)| {
        sandbox.expect(0, &format!("emit gather.comp --data --seed {seed} --out {out}"));
        fs::read(sandbox.path(&format!("{out}/shader.gather.buffer0.bin"))).unwrap()
    });
    assert!(first == again && first != other);
}

#[test]
fn what_the_user_gives_is_kept_and_the_rest_is_found() {
    let sandbox = with_gather();
    sandbox.write("table.bin", words([5, 6, 7, 8]));
    let given = "--set pc.count=0x14 --specialize factor=3 --file table=table.bin --dispatch 1";
    sandbox.expect(0, &format!("emit gather.comp {given} --format case --out kept"));
    let case = sandbox.read("kept/shader.gather.yaml");
    assert_has(&case, &["pc.count: 20", "pc.mode: 77", "factor: 3", "table: 5 6 7 8", "dispatch: 1 1 1"]);
    assert_has(&sandbox.expect(0, "run kept/shader.gather.yaml --strict"), &["1 Pass"]);
}

#[test]
fn a_png_fills_an_image() {
    let sandbox = Sandbox::new();
    let image = "layout(binding = 1, rgba8ui) readonly uniform uimage2D picture;";
    sandbox.write("green.comp", compute(image, "if (i < 2) result[i] = imageLoad(picture, ivec2(i, 0)).g;"));
    let mut encoder = png::Encoder::new(fs::File::create(sandbox.path("two.PNG")).unwrap(), 2, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[1, 20, 3, 4, 50, 6]).unwrap();
    sandbox.write(
        "mine.yaml",
        "cases: [{name: one, shader: green.comp, rows: 2, files: {picture: two.PNG}, expect: {result: 20 50}}]",
    );
    assert_has(&sandbox.expect(0, "run mine.yaml green.comp --file picture=two.PNG"), &["2 Pass"]);
}

#[test]
fn a_race_or_a_stray_access_under_the_user_s_inputs_is_the_shader_s_fault() {
    let sandbox = with_gather();
    let race = sandbox.expect(2, "run gather.comp --set pc=64,0,77 --out out");
    assert_has(&race, &["the shader is at fault", "OpStore", "gather.comp:11", "invocation"]);
    assert_eq!(sandbox.not_passed("out"), ["shader.gather Skip"]);

    sandbox.write("places.bin", words(0..32));
    let stray = "run gather.comp --set pc=32,1,77 --file places=places.bin --length table=16 --dispatch 1";
    let parts = ["the shader is at fault", "invocation 16 of workgroup 0", "in `table`", "gather.comp:11", "--robust"];
    assert_has(&sandbox.expect(2, stray), &parts);
    assert_has(&sandbox.expect(0, &format!("{stray} --robust=1")), &["1 Pass"]);
}

#[test]
fn a_read_of_unwritten_memory_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("blank.comp", compute("shared uint sums[64];", "result[i] = sums[i % 64] + 1;"));
    let parts = ["the shader is at fault", "OpLoad", "blank.comp:7", "%sums, where nothing was written"];
    assert_has(&sandbox.expect(2, "run blank.comp --dispatch 1"), &parts);
}

#[test]
fn in_a_folder_a_shader_with_nothing_to_check_is_no_pass_and_stops_no_other() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("game/lib")).unwrap();
    sandbox.write("game/idle.comp", "#version 450\nvoid main() {}\n");
    sandbox.write("game/racy.comp", compute("", "result[0] = i;"));
    sandbox.write("game/scaled.comp", compute("#include \"twice.glsl\"", "result[i] = twice(i) * SCALE;"));
    sandbox.write("game/lib/twice.glsl", "uint twice(uint x) { return 2 * x; }\n");
    let output = sandbox.expect(0, "run game -I game/lib -D SCALE=3 --out out");
    assert_has(&output, &["nothing can be checked", "have it store its results", "racy.comp:7"]);
    assert_eq!(sandbox.statuses("out").len(), 3);
    assert_eq!(sandbox.not_passed("out"), ["shader.idle Skip", "shader.racy Skip"]);
    sandbox.expect(2, "run game/idle.comp");

    sandbox.write("game/cases.yaml", sandbox.read("wrong.yaml"));
    assert!(!sandbox.expect(0, "list game").contains("shader."));
}

#[test]
fn modules_are_taken_in_either_byte_order_and_broken_ones_get_an_error() {
    let sandbox = with_gather();
    sandbox.expect(0, "emit gather.comp --out first");
    let little = fs::read(sandbox.path("first/shader.gather.spv")).unwrap();
    sandbox.write("My Game.SPV", little.chunks(4).flat_map(|word| word.iter().rev().copied()).collect::<Vec<_>>());
    sandbox.write("cut.spv", &little[..little.len() / 8 * 4]);
    sandbox.write("empty.spv", "");
    sandbox.write("invalid.spvasm", sandbox.read("first/shader.gather.spvasm").replace("OpIMul", "OpFMul"));
    let output = sandbox.expect(2, "run 'My Game.SPV' cut.spv empty.spv invalid.spvasm --out out");
    assert_has(&output, &["cut.spv", "empty.spv", "invalid.spvasm:", "invalid SPIR-V"]);
    assert_eq!(sandbox.not_passed("out"), ["shader.cut Fail", "shader.empty Fail", "shader.invalid Fail"]);
    assert!(values_checked(&sandbox, "shader.My_Game") >= 64);
}

#[test]
fn each_entry_point_is_a_case() {
    let sandbox = Sandbox::new();
    for (name, factor) in [("twice", 2), ("thrice", 3)] {
        sandbox.write("one.comp", compute("", &format!("result[i] = {factor} * i;")));
        let arguments = ["-V", "one.comp", "-e", name, "--source-entrypoint", "main", "-o", &format!("{name}.spv")];
        assert!(sandbox.program("glslangValidator").args(arguments).output().unwrap().status.success());
    }
    assert!(
        sandbox.program("spirv-link").args(["twice.spv", "thrice.spv", "-o", "both.spv"]).status().unwrap().success()
    );
    sandbox.expect(0, "run both.spv --out out");
    assert_eq!(Vec::from_iter(sandbox.statuses("out").keys()), ["shader.both.thrice", "shader.both.twice"]);
    assert!(sandbox.not_passed("out").is_empty());
}

#[test]
fn a_lone_fragment_or_vertex_shader_gets_the_stages_that_it_needs() {
    let sandbox = Sandbox::new();
    let ports = "#version 450\nlayout(location = 0) in vec4 given;\nlayout(location = 0) out vec4 made;";
    let block = "layout(binding = 0) uniform Look { mat4 turn; vec4 tint; };";
    sandbox.write("lit.frag", format!("{ports}\n{block}\nvoid main() {{ made = given * tint; }}"));
    sandbox.write("lit.vert", format!("{ports}\n{block}\nvoid main() {{ made = tint; gl_Position = turn * given; }}"));
    assert_has(&sandbox.expect(0, "run lit.frag lit.vert --validate --out out"), &["2 Pass"]);
    assert!(["shader.lit.frag", "shader.lit.vert"].iter().all(|name| values_checked(&sandbox, name) >= 64));
}

#[test]
fn a_mistake_in_an_option_is_named() {
    let sandbox = with_gather();
    sandbox.write("short.bin", [1, 2]);
    for (arguments, message) in [
        ("gather.comp --set pc.cuont=1", "count"),
        ("gather.comp --set pc.count=many", "many"),
        ("gather.comp --set pc.count", "expected a name, `=` and a value"),
        ("gather.comp --set pc.mode=1 --set pc.mode=2", "twice"),
        ("gather.comp --file table=lost.bin", "lost.bin"),
        ("gather.comp --file table=short.bin", "it has 2 bytes, but `table` takes at least 4"),
        ("gather.comp --specialize faktor=1", "factor"),
        ("demo.yaml --robust", "is for a shader that is given as a PATH"),
    ] {
        assert_has(&sandbox.expect(2, &format!("run {arguments}")), &[message]);
    }
}

#[test]
fn results_that_say_little_or_nothing_are_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("clear.comp", compute("", "result[i] = 0;"));
    assert_has(&sandbox.expect(0, "run clear.comp"), &["only 1 distinct"]);
    sandbox.write("steep.comp", compute("", "result[i] = floatBitsToUint(exp2(float(i + 200)));"));
    let parts = ["Vulkan bounds none", "the first result with no bound is that of", "Exp2", "steep.comp:7", "200"];
    assert_has(&sandbox.expect(2, "run steep.comp"), &parts);
}

#[test]
fn the_same_results_are_counted_once() {
    let sandbox = Sandbox::new();
    sandbox.write("fixed.comp", compute("layout(constant_id = 0) const uint idle = 1;", "result[i] = 3 * i;"));
    assert_has(&sandbox.expect(0, "run fixed.comp --dispatch 2 --out out"), &["1 trial,"]);
    assert_eq!(values_checked(&sandbox, "shader.fixed"), 128);
}

#[test]
fn a_shader_that_waits_for_a_parameter_is_said_to_write_nothing() {
    let sandbox = Sandbox::new();
    let key = "layout(push_constant) uniform Push { uint key; };";
    sandbox.write("locked.comp", compute(key, "if (key * 0x9e3779b1u == 12345) result[i] = i;"));
    assert_has(&sandbox.expect(2, "run locked.comp"), &["the shader writes nothing", "--set"]);
}
