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

fn with_shader(fault: Fault, declarations: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::with_faults(&[fault]);
    let head = "#version 460\n#extension GL_EXT_buffer_reference : require\nlayout(local_size_x = 64) in;";
    let main = format!("void main() {{\n  uint i = gl_GlobalInvocationID.x;\n  {body}\n}}");
    sandbox.write("mine.comp", format!("{head}\n{declarations}\n{main}\n"));
    sandbox
}

const WORDS: &str = "layout(binding = 0) buffer Words { uint words[]; };";

#[test]
fn where_looking_hides_the_bug_it_is_said_and_reduce_still_finds_it() {
    let fault = Fault::ReplaceIfUsedOnce { from: Op::BitwiseXor as u16, to: Op::BitwiseOr as u16 };
    let sandbox = with_shader(fault, WORDS, "words[i] = ((words[i] ^ i) * 3 + 5) * 7 - i;");
    let output = sandbox.expect(1, "run mine.comp");
    assert_has(&output, &["looking hides the bug", "the fault lies at or before", "(mine.comp:7)"]);
    assert!(!output.contains("the first wrong instruction"), "{output}");
    assert_has(&sandbox.expect(0, "reduce mine.comp"), &["1 instruction", "OpBitwiseXor"]);
}

#[test]
fn a_trace_that_takes_too_long_is_tried_in_parts() {
    let wrong = Fault::ReplaceOpcode { from: Op::BitwiseXor as u16, to: Op::BitwiseOr as u16 };
    let mut sandbox = with_shader(wrong.clone(), WORDS, "words[i] = (words[i] ^ i) * 3;");
    // Only a traced module has a call.
    let target = Target::Opcode(Op::FunctionCall as u16);
    let hang = Fault::Strike { moment: Moment::CreatePipeline, target, action: Action::Hang };
    sandbox.set_faults(&[wrong, Fault::Once(sandbox.path("hung"), Box::new(hang))]);
    let output = sandbox.expect(1, "run mine.comp --timeout 5");
    assert_has(&output, &["takes longer than --timeout", "the fault lies at or before OpBitwiseXor"]);
}

#[test]
fn a_wrong_store_is_suspected_when_every_result_is_right() {
    let fault = Fault::ReplaceOpcode { from: Op::AtomicIAdd as u16, to: Op::AtomicISub as u16 };
    let output = with_shader(fault, WORDS, "atomicAdd(words[i], i + 1);").expect(1, "run mine.comp");
    assert_has(&output, &["every result that was written down is allowed, so suspect the OpAtomicIAdd", "mine.comp:7"]);
}

#[test]
fn shaders_with_addresses_images_or_ordered_atomics_are_narrowed_and_reduced() {
    let addresses = "layout(buffer_reference) buffer W { uint w[]; }; layout(push_constant) uniform P { W from, to; };";
    let image = "layout(binding = 0, r32ui) uniform uimage1D line;";
    for (declarations, body) in [
        (addresses, "to.w[i] = (from.w[i] ^ 0x55) * 3;"),
        (image, "imageStore(line, int(i), (imageLoad(line, int(i)) ^ i) * 3);"),
        ("layout(binding = 0) buffer List { uint count, list[]; };", "list[atomicAdd(count, 1)] = (i ^ 5) * 3;"),
    ] {
        let fault = Fault::ReplaceOpcode { from: Op::BitwiseXor as u16, to: Op::BitwiseOr as u16 };
        let sandbox = with_shader(fault, declarations, body);
        assert_has(&sandbox.expect(1, "run mine.comp"), &["the first wrong instruction is OpBitwiseXor"]);
        assert_has(&sandbox.expect(0, "reduce mine.comp"), &["reduced: 1 instruction", "OpBitwiseXor"]);
    }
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
