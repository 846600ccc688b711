//! Random programs and reduction, against faults that the layer plants.

use crate::support::Sandbox;
use cts_gen_fault_layer::{Action, Fault, Moment, Target};

const UCONVERT: u16 = 113;
const SCONVERT: u16 = 114;
const IADD: u16 = 128;
const ISUB: u16 = 130;
const BIT_REVERSE: u16 = 204;

const BURIED: &str = r#"
cases:
  - name: buried
    template: instruction.spvasm
    vars:
      signature: u32 u32 -> u32
      body: >-
        %p = OpIMul %u32 %a %b  %q = OpBitReverse %u32 %p  %r = OpISub %u32 %q %a
        %s = OpBitwiseXor %u32 %r %b  %result = OpNot %u32 %s
    max_rows: 256
"#;

/// The names in the summary's list of findings.
fn findings(printed: &str) -> Vec<&str> {
    let listed = printed.lines().filter(|line| line.ends_with("of this shape"));
    listed.filter_map(|line| line.trim().split(':').next()).collect()
}

#[test]
fn a_planted_fault_is_found_reduced_grouped_and_saved() {
    let mut sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: ISUB, to: IADD }]);
    let printed = sandbox.expect(1, "fuzz --seed 1 --count 12 --jobs 1");
    let names = findings(&printed);
    assert!(!names.is_empty() && names.len() <= 4, "one finding for each width at most:\n{printed}");
    assert!(printed.contains(&format!("{}: 1 instruction and 1 row", names[0])), "{printed}");
    let file = |extension| format!("findings/{}.{extension}", names[0]);
    assert!(sandbox.read(&file("yaml")).contains("%result = OpISub"));
    let report = sandbox.read(&file("md"));
    assert!(["llvmpipe", "OpEntryPoint", "actual", "allowed"].iter().all(|part| report.contains(part)), "{report}");
    sandbox.expect(1, &format!("run {}", file("yaml")));
    sandbox.set_faults(&[]);
    sandbox.expect(0, &format!("run {}", file("yaml")));
}

#[test]
fn programs_are_valid_and_defined_and_shards_divide_them() {
    let values = |arguments: &str| -> u64 {
        let printed = Sandbox::new().expect(0, &format!("fuzz --seed 1 --count 24 {arguments}"));
        let line = printed.lines().find_map(|line| line.strip_suffix(" values checked")).unwrap();
        line.replace(',', "").parse().unwrap()
    };
    let (all, first, second) = (values(""), values("--shard 1/2"), values("--shard 2/2"));
    assert!(first > 0 && second > 0);
    assert_eq!(all, first + second);
}

#[test]
fn a_crash_is_reduced_to_its_instruction() {
    let crash =
        Fault::Strike { moment: Moment::CreatePipeline, target: Target::Opcode(BIT_REVERSE), action: Action::Abort };
    let sandbox = Sandbox::with_faults(&[crash]);
    sandbox.write("buried.yaml", BURIED);
    let printed = sandbox.expect(0, "reduce buried buried.yaml");
    // The other instruction finds the row, without which the invocations would race.
    assert!(printed.contains("Crash buried.reduced: 2 instructions and 1 row"), "{printed}");
    assert!(sandbox.read("findings/buried.reduced.yaml").contains("OpBitReverse"));
    assert!(sandbox.expect(1, "run findings/buried.reduced.yaml").contains("SIGABRT"));
}

#[test]
fn a_built_in_case_is_reduced_only_if_it_fails() {
    let (mut sandbox, command) = (Sandbox::new(), "reduce spirv.chain.sign_extended.snegate.u16_to_u32");
    assert!(sandbox.expect(2, command).contains("it passes on this device"));
    sandbox.set_faults(&[Fault::ReplaceOpcode { from: SCONVERT, to: UCONVERT }]);
    let printed = sandbox.expect(0, command);
    // They find the row, make a negative value and extend it.
    assert!(printed.contains("OpSConvert") && printed.contains(".reduced: 3 instructions and 1 row"), "{printed}");
}
