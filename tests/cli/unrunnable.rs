//! Valid modules that cts-gen cannot judge or run. They can still be shown and emitted.

use crate::support::{Sandbox, assert_has};

/// Each case, a requirement that reflection derives, and why the case cannot run.
const CASES: [(&str, &str, &str); 5] = [
    ("image", "Vulkan 1.1", "%picture is a multisampled image, which a case cannot supply"),
    ("float8", "shaderFloat8", "%bytes is a storage buffer that holds an unknown type"),
    ("rays", "rayTracingPipeline", "the RayGenerationKHR stage cannot be run"),
    ("huge", "maxComputeSharedMemorySize >= 16000000", "past the limit of 1048576 scalars"),
    ("built_in", "Vulkan 1.1", "does not know the built-in DeviceIndex"),
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("beyond.yaml", include_str!("../fixtures/unrunnable.yaml"));
    sandbox
}

#[test]
fn they_are_shown_and_emitted() {
    let sandbox = sandbox();
    sandbox.expect(0, "emit beyond.yaml --out out");
    sandbox.expect(0, "coverage beyond.yaml");
    for (name, requirement, _) in CASES {
        assert_has(&sandbox.expect(0, &format!("show {name} beyond.yaml")), &[requirement, "OpEntryPoint"]);
        assert!(sandbox.path(&format!("out/{name}.spv")).is_file());
    }
    let rays: serde_json::Value = serde_json::from_str(&sandbox.read("out/rays.json")).unwrap();
    assert_eq!((&rays["modules"][0]["stage"], &rays["steps"]), (&"ray_generation".into(), &serde_json::json!([])));
}

#[test]
fn whatever_would_run_them_says_why_it_cannot() {
    let sandbox = sandbox();
    for (name, _, reason) in CASES {
        for command in ["check", "emit --data"] {
            let printed = sandbox.expect(2, &format!("{command} beyond.yaml --case {name}"));
            assert_has(&printed, &["beyond.yaml:", &format!("case {name}"), reason]);
        }
    }
    for command in ["run", "bench"] {
        assert_has(&sandbox.expect(2, &format!("{command} beyond.yaml --case image")), &[CASES[0].2]);
    }
}

#[test]
fn a_case_that_branches_on_an_unknown_built_in_may_state_its_results() {
    let sandbox = sandbox();
    sandbox.expect(0, "run beyond.yaml --case stated --out out");
    let result = sandbox.result("out", "stated");
    assert_eq!((&result["status"], &result["values_checked"]), (&"Pass".into(), &1.into()));
}
