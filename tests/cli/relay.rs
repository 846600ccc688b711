//! A device that has no stores in its graphics stages.

use crate::support::{Sandbox, assert_has};
use cts_gen_fault_layer::Fault;

const CASES: &str = "
defaults: {template: instruction.spvasm, max_rows: 300}
cases:
  - name: add
    matrix:
      stage: [vertex, tess_control, tess_eval, geometry, fragment]
      type: [u8, v3i16, v3u64]
    vars: {op: IAdd, signature: '{{ type }} {{ type }} -> {{ type }}'}
  - name: constants
    matrix: {stage: [vertex, fragment]}
    vars: {op: FMul, signature: v2f16 v2f16 -> v2f16, source: constant}
  - name: elsewhere
    template: stage.spvasm
    vars:
      stage: vertex
      body: |
        {{ <input name='a' type='u32' /> }}
        %other = OpBitwiseXor %u32 %row %u32_1
        {{ <output name='other' type='u32' index='%other' /> }}
    buffers: {a: [1, 2]}
";

#[test]
fn results_pass_through_an_attachment() {
    let mut sandbox = Sandbox::new();
    sandbox.write("mine.yaml", CASES);
    sandbox.expect(0, "run mine.yaml --out stored");
    sandbox.set_faults(&[Fault::HideStores]);
    sandbox.expect(0, "run mine.yaml --validate --out relayed");
    assert_eq!(sandbox.not_passed("relayed"), ["elsewhere Skip"]);
    for name in sandbox.statuses("stored").keys().filter(|name| *name != "elsewhere") {
        let checked = |out| sandbox.result(out, name)["values_checked"].clone();
        assert_eq!(checked("relayed"), checked("stored"), "{name}");
    }
    assert_has(&sandbox.expect(0, "devices mine.yaml"), &["can run 17 of 18", "1 need vertexPipelineStoresAndAtomics"]);
}

#[test]
fn a_wrong_result_is_found_and_its_folder_has_the_modules_that_ran() {
    // OpISub is taken for OpBitwiseXor.
    let miscompiled = Fault::ReplaceOpcode { from: 130, to: 198 };
    let sandbox = Sandbox::with_faults(&[Fault::HideStores, miscompiled]);
    sandbox.write("mine.yaml", CASES.replace("IAdd", "ISub"));
    let printed = sandbox.expect(1, "run mine.yaml --filter add --out out");
    assert_has(&printed, &["15 Fail", "values wrong in result", "from a = "]);
    assert_has(&sandbox.read("out/failures/add.geometry.u8/add.geometry.u8.spvasm"), &["%relay_words"]);
}
