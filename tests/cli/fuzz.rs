//! Random programs and reduction, against faults that the layer plants.

use crate::support::{Sandbox, assert_has};
use cts_gen_fault_layer::{Action, Fault, Moment, Target};

const UCONVERT: u16 = 113;
const SCONVERT: u16 = 114;
const IADD: u16 = 128;
const ISUB: u16 = 130;
const BIT_REVERSE: u16 = 204;
const ATOMIC_UMIN: u16 = 237;
const ATOMIC_UMAX: u16 = 239;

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
    let listed = printed.lines().filter(|line| line.contains("; needs "));
    listed.filter_map(|line| line.trim().split(':').next()).collect()
}

#[test]
fn a_planted_fault_is_found_reduced_grouped_and_saved() {
    let mut sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: ISUB, to: IADD }]);
    let printed = sandbox.expect(1, "fuzz --seed 1 --count 12 --size 10..60 --jobs 1");
    let names = findings(&printed);
    assert_eq!(names.len(), 1, "{printed}");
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
fn a_night_with_only_known_causes_passes_and_says_when_one_is_mended() {
    let mut sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: ISUB, to: IADD }]);
    let night = |seed: u32| format!("fuzz --seed {seed} --count 12 --size 10..60 --known known --out known");
    assert_has(&sandbox.expect(2, &night(1)), &["known", "cannot"]);
    std::fs::create_dir(sandbox.path("known")).unwrap();
    let first = sandbox.expect(1, &night(1));
    let second = sandbox.expect(0, &night(2));
    assert_eq!(findings(&first), findings(&second));
    assert_has(&second, &["0 findings", "Known\n", "needs ISub"]);
    sandbox.set_faults(&[]);
    assert_has(&sandbox.expect(0, &night(2)), &["Left out of --known", "it passes now"]);
}

#[test]
fn a_finding_of_the_first_release_can_be_known() {
    let findings = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/findings");
    let printed = Sandbox::new().expect(0, &format!("fuzz --count 1 --size 10 --known '{findings}'"));
    assert_has(&printed, &["Left out of --known: fuzz.seed_1.program_10: it passes now"]);
}

#[test]
fn steering_finds_a_rare_instruction_s_fault_at_once() {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: ATOMIC_UMIN, to: ATOMIC_UMAX }]);
    let printed = sandbox.expect(1, "fuzz --count 8 --size 30 --uses OpAtomicUMin+u32");
    assert_has(&printed, &["needs    AtomicUMin"]);
    assert_has(&sandbox.expect(2, "fuzz --uses OpTraceRayKHR"), &["makes no program", "OpTraceRayKHR"]);
    assert_has(&sandbox.expect(2, "fuzz --size 200..100"), &["a range such as 50..200"]);
}

#[test]
fn a_tool_s_fault_is_found_and_reduced_with_its_files() {
    let sandbox = Sandbox::new();
    let assembler = "spirv-as --target-env spv$(spirv-dis $1 | sed -n 's/^; Version: //p') - -o $2";
    sandbox.write("spoil", format!("spirv-dis $1 | sed s/OpISub/OpIAdd/ | {assembler}"));
    sandbox.write("buried.yaml", BURIED);
    let tool = "--through 'sh spoil {in} {out}'";
    let printed = sandbox.expect(1, &format!("fuzz --count 3 --size 10 --uses OpISub+compute --without OpPhi {tool}"));
    assert_has(&printed, &["needs    ISub"]);
    assert_has(&sandbox.expect(0, &format!("reduce buried buried.yaml {tool}")), &["OpISub", "buried.reduced.through"]);
    assert_has(&sandbox.read("findings/buried.reduced.md"), &[&format!("cts-gen run buried.reduced.yaml {tool}")]);
    assert!(sandbox.path("findings/buried.reduced.through/comp.1/out.spv").is_file());
    sandbox.expect(1, &format!("run findings/buried.reduced.yaml {tool}"));
    sandbox.expect(0, "run findings/buried.reduced.yaml");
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
