//! Cases that are judged by what the device chose: its addresses, and its order of atomics.

use crate::support::{Sandbox, assert_has};
use cts_gen_fault_layer::Fault;

const OP_ATOMIC_I_ADD: u16 = 234;
const OP_ATOMIC_OR: u16 = 241;
const COMPACT: &str = "spirv.ordered.counter.compact.buffer.glsl450.64x1x1.none";

#[test]
fn a_list_that_is_filled_by_tickets_passes_in_the_order_that_the_device_took() {
    let sandbox = Sandbox::new();
    sandbox.expect(0, &format!("run --case {COMPACT} --validate --out out"));
    let result = sandbox.result("out", COMPACT);
    assert_eq!(result["status"], "Pass");
    assert!(result["values_checked"].as_u64().unwrap() > 100);
}

#[test]
fn tickets_that_no_order_explains_fail() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: OP_ATOMIC_I_ADD, to: OP_ATOMIC_OR }]);
    let printed = sandbox.expect(1, &format!("run --case {COMPACT}"));
    assert_has(&printed, &["no order explains the atomics", "OpAtomicIAdd at %ticket"]);
}

#[test]
fn the_runner_fills_in_addresses_and_emit_says_where_they_go() {
    let sandbox = Sandbox::new();
    sandbox.write("link.comp", include_str!("../fixtures/reports/address_in_struct.comp"));
    sandbox.write("link.yaml", "cases: [{name: link, shader: link.comp, buffers: {links: [5, address(words)]}}]");
    sandbox.expect(0, "run link.yaml --validate --out out");
    assert_eq!(sandbox.result("out", "link")["status"], "Pass");

    sandbox.expect(0, "emit link.yaml --data --out emitted");
    let description: serde_json::Value = serde_json::from_str(&sandbox.read("emitted/link.json")).unwrap();
    assert_eq!(description["addressed"], serde_json::json!([2]));
    let relocation = &description["data"]["relocations"][1];
    assert_eq!((&relocation["offset"], &relocation["target"]), (&24.into(), &2.into()));
}

#[test]
fn a_race_under_a_stated_expectation_is_a_warning() {
    let sandbox = Sandbox::new();
    let shader = "#version 450\nlayout(local_size_x = 2) in;\nlayout(binding = 0) buffer B { uint cell; };\n\
                  void main() { cell = 4; }";
    sandbox.write("race.comp", shader);
    sandbox.write("race.yaml", "cases: [{name: race, shader: race.comp, expect: {cell: 4}}]");
    assert_has(&sandbox.expect(0, "check race.yaml"), &["warning", "data race on `cell`", "race.comp:4"]);
    sandbox.expect(2, "check race.yaml --strict");
}
