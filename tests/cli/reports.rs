//! The files that a run leaves, and the page in a real browser.

use crate::support::{Sandbox, assert_has, installed, printed, strike};
use assert_cmd::assert::OutputAssertExt;
use cts_gen_fault_layer::Action::{Abort, Print};
use cts_gen_fault_layer::Moment::Submit;
use serde_json::{Value, json};
use std::fs;

/// What a driver might print, and what a case file might name a feature.
const AWKWARD: &str = "</script><img src=x onerror=\"document.title='broken'\"> a&b, 'c' ]]> <!--\n#endTestCaseResult";

fn awkward_run() -> Sandbox {
    let printed = format!("\u{1b}[31m{AWKWARD}\u{1b}[0m\u{7}\r\n");
    let sandbox = Sandbox::with_faults(&[strike(1002, Submit, Print(printed)), strike(1002, Submit, Abort)]);
    fs::rename(sandbox.path("wrong.yaml"), sandbox.path("<b>&\"wrong\",.yaml")).unwrap();
    let output = sandbox.expect(1, "run demo.yaml '<b>&\"wrong\",.yaml' --out out");
    assert!(!output.contains(['\u{1b}', '\u{7}', '\r']), "{output:?}");
    sandbox
}

/// Opens the report in a browser, runs `script` in it and gives what that returns.
fn in_browser(sandbox: &Sandbox, script: &str) -> Value {
    let helpers = "const all = (selector) => [...document.querySelectorAll(selector)];
        const texts = (selector) => all(selector).map((node) => node.textContent);
        const search = (text) => {
            all('#search')[0].value = text;
            all('#search')[0].dispatchEvent(new Event('input'));
            return texts('#cases .name');
        };";
    let probe = format!(
        "<script>{{ {helpers} const result = JSON.stringify((() => {{ {script} }})());
        document.body.textContent = 'RESULT' + new TextEncoder().encode(result) + 'RESULT'; }}</script></body>"
    );
    sandbox.write("page.html", sandbox.read("out/report.html").replace("</body>", &probe));
    let mut browser = sandbox.program(installed(&["chromium", "google-chrome", "chromium-browser"]));
    // The sandbox cannot start as root, which is how containers run.
    browser.args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]);
    browser.arg(format!("--user-data-dir={}", sandbox.path("browser").display())).env_remove("VK_INSTANCE_LAYERS");
    let page = printed(browser.arg(format!("file://{}", sandbox.path("page.html").display())).assert().success());
    let bytes = page.split("RESULT").nth(1).and_then(|list| list.split(',').map(|byte| byte.parse().ok()).collect());
    let bytes: Vec<u8> = bytes.unwrap_or_else(|| panic!("the script did not run:\n{page}"));
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
fn a_failure_leaves_its_module_inputs_and_actual_outputs() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "run wrong.yaml demo.yaml --filter wrong --filter n1001 --out out");
    assert_eq!(fs::read_dir(sandbox.path("out/failures")).unwrap().count(), 1);
    let read = |name: &str| fs::read(sandbox.path(&format!("out/failures/wrong.negate/{name}"))).unwrap();
    let words = |values: [i32; 3]| values.map(i32::to_le_bytes).concat();
    assert_eq!(read("actual.step1.result.bin")[..12], words([-1, -2, -3]));
    assert_eq!(read("wrong.negate.buffer0.bin")[..12], words([1, 2, 3]));
    sandbox.expect(0, "emit wrong.yaml --out emitted");
    assert_eq!(read("wrong.negate.spv"), fs::read(sandbox.path("emitted/wrong.negate.spv")).unwrap());
    assert_has(&String::from_utf8(read("wrong.negate.spvasm")).unwrap(), &["OpSNegate"]);
    assert_has(&String::from_utf8(read("failure.txt")).unwrap(), &["llvmpipe", "allowed  20", "rerun: "]);
}

#[test]
fn awkward_text_stays_text_in_junit_json_csv_and_the_deqp_log() {
    let sandbox = awkward_run();
    assert_eq!(sandbox.not_passed("out"), ["demo.add.n1002 Crash", "wrong.negate Fail"]);
    assert_has(sandbox.result("out", "demo.add.n1002")["log"].as_str().unwrap(), &[AWKWARD]);
    let logged = AWKWARD.replace('\n', "\n| ");

    let junit = sandbox.read("out/junit.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let totals = ["tests", "failures", "errors"].map(|name| junit.root_element().attribute(name).unwrap());
    assert_eq!(totals, ["18", "1", "1"]);
    let text_of = |tag| junit.descendants().find(|node| node.has_tag_name(tag)).unwrap().text().unwrap();
    assert_has(text_of("error"), &[&logged]);
    assert_has(text_of("failure"), &["allowed  20", "<b>&\"wrong\",.yaml"]);

    sandbox.expect(1, "run demo.yaml --deqp-case=demo.add.n1002");
    let log = sandbox.read("TestResults.qpa");
    let part = log.split_once("#beginTestCaseResult demo.add.n1002\n").unwrap().1.split_once("#endTestCaseResult");
    let part = roxmltree::Document::parse(part.unwrap().0).unwrap();
    assert_has(part.descendants().find(|node| node.has_tag_name("Text")).unwrap().text().unwrap(), &[&logged]);
}

#[test]
fn the_page_is_searched_in_a_browser_and_awkward_text_stays_text() {
    let sandbox = awkward_run();
    let seen = in_browser(
        &sandbox,
        "const seen = { verdict: texts('#verdict'), first: texts('#cases .name').slice(0, 2), log: texts('#cases pre')[0] };
        seen.byName = search('TESS stage');
        seen.byReason = search('sigabrt');
        seen.none = search('<nothing>');
        search('negate');
        seen.cells = texts('#cases td');
        seen.assembly = texts('#cases pre').at(-1);
        search('');
        all('#map button').find((tile) => tile.dataset.value === 'demo.narrow').click();
        seen.bySuite = texts('#cases .name');
        seen.injected = all('img, main b').length;
        return seen;",
    );
    assert_has(seen["verdict"][0].as_str().unwrap(), &["2 unexpected results in 18 cases"]);
    assert_eq!(seen["first"], json!(["demo.add.n1002", "wrong.negate"]));
    assert_eq!(seen["log"], format!("{AWKWARD}\n"));
    assert_eq!(seen["byName"], json!(["demo.stage.tess_control", "demo.stage.tess_eval"]));
    assert_eq!([&seen["byReason"], &seen["none"]], [&json!(["demo.add.n1002"]), &json!([])]);
    assert_eq!(seen["cells"], json!(["result[1]", "a = 2 (0x00000002)", "-2 (0xfffffffe)", "20 (0x00000014)"]));
    assert_has(seen["assembly"].as_str().unwrap(), &["OpSNegate"]);
    assert_eq!([&seen["bySuite"], &seen["injected"]], [&json!(["demo.narrow.i16"]), &json!(0)]);
}

#[test]
fn the_page_leads_with_the_groups_and_shows_the_cases_of_each() {
    let sandbox = awkward_run();
    let script = "const seen = [all('main section')[0].id, texts('.group > button'), texts('.group pre')[1]];
        all('.group > button')[1].click();
        return [...seen, texts('#cases .name'), all('img, main b').length];";
    let seen = in_browser(&sandbox, script);
    assert_eq!([&seen[0], &seen[3], &seen[4]], [&json!("groups"), &json!(["wrong.negate"]), &json!(0)]);
    assert_has(seen[1][0].as_str().unwrap(), &["demo.add.n1002 (a crash after `</script><img", ": 1 case"]);
    assert_has(seen[2].as_str().unwrap(), &["reduce wrong.negate demo.yaml '<b>&\"wrong\",.yaml'"]);
}

#[test]
fn at_50_000_cases_the_page_draws_only_a_part_and_searches_all() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, "run demo.yaml --filter n1001 --out out");
    // No case file can give the last name, but a report must not count on that.
    let names = (2..50_000).map(|index| format!("big.suite{}.case{index}", index % 40)).chain([AWKWARD.to_owned()]);
    let line = |name| json!({"name": name, "status": "Pass", "values_checked": 1}).to_string() + "\n";
    sandbox.write("out/results.jsonl", sandbox.read("out/results.jsonl") + &names.map(line).collect::<String>());
    sandbox.expect(0, "run demo.yaml --filter n1001 --out out --resume");

    let script =
        "return [texts('#found')[0], all('*').length, search('case49999'), search('onerror'), all('img').length];";
    let seen = in_browser(&sandbox, script);
    assert_eq!(seen[0], "50,000 of 50,000 cases");
    assert!(seen[1].as_u64().unwrap() < 2000, "{} elements", seen[1]);
    assert_eq!([&seen[2], &seen[3], &seen[4]], [&json!(["big.suite39.case49999"]), &json!([AWKWARD]), &json!(0)]);
    let mut csv = csv::ReaderBuilder::new().has_headers(false).from_path(sandbox.path("out/results.csv")).unwrap();
    assert_eq!(&csv.records().next().unwrap().unwrap()[0], AWKWARD);
}

#[test]
fn the_page_plots_the_error_of_an_inexact_instruction() {
    let sandbox = Sandbox::new();
    let case = "{name: divide, template: instruction.spvasm, vars: {op: FDiv, signature: f32 f32 -> f32}, \
        buffers: {a: [1, 2, 10, 1000], b: [3, 7, 3, 7]}}";
    sandbox.write("float.yaml", format!("format: 1\nsuite: float\ncases:\n  - {case}\n"));
    sandbox.expect(0, "run float.yaml --out out");
    let seen =
        in_browser(&sandbox, "all('#errors button')[0].click(); return [texts('#errors td'), texts('circle title')];");
    assert_eq!(seen[0][1], "float.divide");
    // 1/3 is a third of a ULP from the nearest float.
    assert_eq!(seen[1][0], "0.333 ULP at 1");
    assert_eq!(seen[1].as_array().unwrap().len(), 4);
}

/// A volume of two slices. The right texel of the second is wrong, and the first row is not checked.
const VOLUME: &str = "IMAGE box FORMAT R32G32_SINT DIM_3D WIDTH 2 HEIGHT 1 DEPTH 2 DATA 0 0  5 0  -9 0  1000000 0 END
    EXPECT box IDX 8 EQ 5 0  -9 0  7 0";

/// Its width, and its pixels.
fn picture(sandbox: &Sandbox, path: &str) -> (u32, Vec<[u8; 4]>) {
    let file = std::io::Cursor::new(fs::read(sandbox.path(path)).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut bytes).unwrap().width, bytes.as_chunks().0.to_vec())
}

#[test]
fn a_failure_in_an_image_has_pictures_in_its_folder_and_in_the_page() {
    let sandbox = Sandbox::new();
    sandbox.write("volume.amber", VOLUME);
    assert_has(&sandbox.expect(1, "run volume.amber --out out"), &["box(1, 0, 1): red (line 2)"]);
    let read = |kind: &str| picture(&sandbox, &format!("out/failures/amber.volume/box.{kind}.png"));
    // Red goes by rank among -9, 0, 5, 7 and 1000000.
    let (red, gap, slate) = (|red| [red, 0, 0, 255], [0; 4], [120, 135, 165, 255]);
    assert_eq!(read("actual"), (5, vec![red(64), red(128), gap, red(0), red(255)]));
    assert_eq!(read("allowed"), (5, vec![slate, red(128), gap, red(0), red(191)]));
    let pale = |gray| [gray, gray, gray, 255];
    assert_eq!(read("difference"), (5, vec![slate, pale(200), gap, pale(190), [230, 30, 30, 255]]));

    let script = "return all('#cases img').map((image) => [image.alt, image.src.split(',')[0]]);";
    let inline = ["actual", "allowed", "difference"].map(|kind| [kind, "data:image/png;base64"]);
    assert_eq!(in_browser(&sandbox, script), json!(inline));
}

#[test]
fn a_wrong_alpha_is_shown_below_the_colors() {
    let sandbox = Sandbox::new();
    let image = |name, alpha| format!("IMAGE {name} FORMAT B8G8R8A8_UNORM WIDTH 1 DATA 10 20 30 {alpha} END\n");
    sandbox.write("alpha.amber", image("one", 40) + &image("other", 90) + "EXPECT one EQ_BUFFER other");
    assert_has(&sandbox.expect(1, "run alpha.amber --out out"), &["one(0, 0): alpha"]);
    let read = |kind: &str| picture(&sandbox, &format!("out/failures/amber.alpha/one.{kind}.png")).1;
    assert_eq!(read("actual"), [[30, 20, 10, 255], [0; 4], [40, 40, 40, 255]]);
    assert_eq!(read("allowed"), [[30, 20, 10, 255], [0; 4], [90, 90, 90, 255]]);
}

#[test]
fn the_page_points_to_the_pictures_that_would_swell_it() {
    let sandbox = Sandbox::new();
    let mut random = cts_gen_model::Random::new(1);
    sandbox.write("noise.bin", (0..1 << 18).flat_map(|_| random.bits().to_le_bytes()).collect::<Vec<u8>>());
    let script = "BUFFER noise DATA_TYPE R8G8B8A8_UNORM WIDTH 1024 HEIGHT 512 FILE BINARY noise.bin
        IMAGE black FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 1024 HEIGHT 512
        EXPECT black EQ_BUFFER noise";
    sandbox.write("noise.amber", script);
    sandbox.expect(1, "run noise.amber --out out");
    let page = sandbox.read("out/report.html");
    assert_has(&page, &["\"failures/amber.noise/black.allowed.png\""]);
    assert!(page.len() < 3 << 20, "{}", page.len());
}
