//! `debug_info` adds to a module, and changes nothing that it computes.

use crate::support::{LIBRARY, assert_refused, case_with, file_with, shown};
use cts_gen_generator::suite::Suite;
use cts_gen_generator::{CaseFile, parse_assembly};
use cts_gen_model::case::Case;

const LOOP: &str = "max_rows: 64, vars: {signature: u32 -> u32, body: '\
    %kept = OpVariable %ptr_Function_u32 Function  OpBranch %turn  %turn = OpLabel \
    %one = OpPhi %u32 %a %entry %other %turn  %other = OpPhi %u32 %u32_1 %entry %one %turn \
    %more = OpULessThan %bool %one %other  OpLoopMerge %done %turn None  OpBranchConditional %more %turn %done \
    %done = OpLabel  OpStore %kept %one  %result = OpLoad %u32 %kept'}";

fn opcodes(case: &Case) -> Vec<String> {
    let module = parse_assembly(&case.plan.modules[0].assembly);
    module.iter().map(|any| if any.opcode == "OpExtInst" { any.operand(2) } else { &any.opcode }.to_owned()).collect()
}

#[test]
fn lines_stand_before_phis_and_variables_and_need_nothing_of_the_device() {
    let (plain, case) = (case_with(LOOP), case_with(&format!("{LOOP}, debug_info: lines")));
    let opcodes = opcodes(&case);
    for wanted in ["OpPhi", "OpVariable", "OpLoopMerge", "OpTypeInt"] {
        let is_after_line = |pair: &[String]| pair[0].ends_with("Line") && pair[1] == wanted;
        assert!(opcodes.windows(2).any(is_after_line), "{wanted}");
    }
    for wanted in ["OpLine", "OpNoLine", "OpName", "OpMemberName"] {
        assert!(opcodes.iter().any(|opcode| opcode == wanted), "{wanted}");
    }
    assert_eq!(case.plan.requirements, plain.plan.requirements);
}

#[test]
fn full_information_describes_the_code_and_keeps_clear_of_phis_and_merges() {
    let case = case_with(&format!("{LOOP}, debug_info: Full"));
    let mut opcodes = opcodes(&case);
    for wanted in ["FunctionDefinition", "Scope", "Declare", "Value", "Line", "GlobalVariable", "TypeComposite"] {
        assert!(opcodes.contains(&format!("Debug{wanted}")), "{wanted}");
    }
    opcodes.retain(|opcode| opcode != "OpLine" && opcode != "OpNoLine");
    for pair in opcodes.windows(2) {
        assert!(!(pair[0].starts_with("Debug") && ["OpPhi", "OpVariable"].contains(&&*pair[1])), "{pair:?}");
        assert!(!(pair[0].ends_with("Merge") && pair[1].starts_with("Debug")), "{pair:?}");
    }
    assert!(case.plan.requirements.iter().any(|need| need.to_string().contains("VK_KHR_shader_non_semantic_info")));
}

#[test]
fn built_in_cases_get_the_same_inputs_and_results_at_every_level() {
    for file in ["control", "memory", "contraction", "chain", "spec_constant", "by_constant", "decoration_group"] {
        let path = format!("{}/cases/{file}.yaml", crate::support::ROOT);
        let text = std::fs::read_to_string(&path).unwrap();
        let sample = |level: &str| -> Vec<Case> {
            let defaults = if text.contains("\ndefaults:\n") { "" } else { "\ndefaults:\n" };
            let text =
                format!("{text}{defaults}").replace("\ndefaults:\n", &format!("\ndefaults:\n  debug_info: {level}\n"));
            let suite = Suite::new(LIBRARY.clone(), vec![CaseFile::new(&path, text)]);
            let sources = suite.sources().0;
            let cases = sources.iter().step_by(sources.len().div_ceil(5)).map(|source| suite.plan(source)?.case());
            cases.collect::<Result<_, _>>().unwrap_or_else(|error| panic!("{}", shown(&error)))
        };
        let plain = sample("none");
        for level in ["lines", "full"] {
            for (plain, case) in plain.iter().zip(sample(level)) {
                assert!(case.plan.modules[0].words.len() > plain.plan.modules[0].words.len());
                assert!(format!("{:?}", case.data) == format!("{:?}", plain.data), "{} with {level}", plain.plan.name);
            }
        }
    }
}

#[test]
fn a_wrong_level_and_a_wrong_module_are_explained() {
    assert_refused(&file_with(&format!("{LOOP}, debug_info: all")), &["`none`, `lines` or `full`, not `all`"]);
    let wrong = "debug_info: full, vars: {signature: u32 -> u32, body: '%result = OpNot %u32 %lost'}";
    assert_refused(&file_with(wrong), &["%lost is not defined", "OpNot"]);
}
