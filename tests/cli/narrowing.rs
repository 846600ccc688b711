//! From a miscompiled opcode in a user's shader to its instruction, and to a reduced case.

use crate::support::{Sandbox, assert_has};
use cts_gen_fault_layer::{Action, Fault, Moment, Target};
use spirv::Op;

const PARTICLES: &str = include_str!("../../examples/particles.comp");

fn miscompiling(from: Op, to: Op) -> Sandbox {
    let sandbox = Sandbox::with_faults(&[Fault::ReplaceOpcode { from: from as u16, to: to as u16 }]);
    sandbox.write("particles.comp", PARTICLES);
    sandbox
}

/// As a failure names the first line of `particles.comp` that has the text.
fn line_with(text: &str) -> String {
    format!("(particles.comp:{})", PARTICLES.lines().position(|line| line.contains(text)).unwrap() + 1)
}

/// The instructions of a module's functions.
fn instructions(assembly: &str) -> usize {
    let code = assembly.lines().skip_while(|line| !line.contains("= OpFunction "));
    code.filter(|line| line.contains("Op") && !line.contains("OpLine")).count()
}

#[test]
fn one_wrong_opcode_among_300_instructions_is_named_and_reduced_to_a_few() {
    let sandbox = miscompiling(Op::BitwiseXor, Op::BitwiseOr);
    assert!(instructions(&sandbox.expect(0, "show particles.comp")) >= 300);
    let parts =
        ["the first wrong instruction is OpBitwiseXor", &line_with("return bits ^"), "operand", "actual", "allowed"];
    assert_has(&sandbox.expect(1, "run particles.comp"), &parts);

    assert_has(&sandbox.expect(0, "reduce particles.comp --out found"), &["1 instruction and 1 row", "input "]);
    assert!(sandbox.read("found/shader.particles.reduced.md").starts_with("# Wrong result: BitwiseXor\n"));
    sandbox.expect(1, "run found/shader.particles.reduced.yaml");
}

#[test]
fn a_float_in_a_loop_is_named_though_what_leads_to_it_may_be_fused() {
    let sandbox = miscompiling(Op::FDiv, Op::FMul);
    assert_has(&sandbox.expect(1, "run particles.comp"), &["the first wrong instruction is OpFDiv"]);
    assert_has(&sandbox.expect(0, "reduce particles.comp --out found"), &["1 instruction and 1 row", "OpFDiv"]);
}

#[test]
fn a_wrong_condition_is_named_and_not_what_it_leads_to() {
    let sandbox = miscompiling(Op::FOrdLessThan, Op::FOrdGreaterThan);
    let parts = ["the first wrong instruction is OpFOrdLessThan", &line_with("< world.floor")];
    assert_has(&sandbox.expect(1, "run particles.comp"), &parts);
}

#[test]
fn a_specialized_conversion_gives_a_report_its_title() {
    let target = Target::Opcode(Op::SpecConstantOp as u16);
    let sandbox =
        Sandbox::with_faults(&[Fault::Strike { moment: Moment::CreatePipeline, target, action: Action::Refuse }]);
    let case = "name: wide, template: instruction.spvasm, max_rows: 4";
    let vars = "op: FConvert, signature: f32 -> f64, source: spec_constant_op";
    sandbox.write("mine.yaml", format!("cases: [{{{case}, vars: {{{vars}}}}}]"));
    sandbox.expect(0, "reduce wide mine.yaml --out found");
    let report = sandbox.read("found/wide.reduced.md");
    assert!(report.lines().next().unwrap().ends_with(": FConvert"), "{report}");
}
