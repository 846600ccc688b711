//! The templates of whole programs, the audit of their mistakes, and their tables of coverage.

use crate::support::{BUILT_IN, assert_refused, case_with, file_with};
use cts_gen_analysis::Fate;
use cts_gen_analysis::audit::{Trial, audit_structure};
use cts_gen_analysis::coverage::Coverage;
use cts_gen_analysis::tables::{Fact, tables};
use cts_gen_model::Random;
use cts_gen_model::case::Case;
use rayon::prelude::*;

const SEEDS: &str = "uniform(256, 0, max)";

fn flow(vars: &str, inputs: &str) -> Case {
    case_with(&format!("template: flow.spvasm, vars: {{{vars}}}, buffers: {{a: '{inputs}'}}"))
}

fn results(case: &Case) -> Vec<u64> {
    case.data.expected[0].values.iter().map_while(|value| value.exact()).collect()
}

#[track_caller]
fn fate(trials: &[Trial], fault: &str) -> Fate {
    trials.iter().find(|trial| trial.fault == fault).unwrap_or_else(|| panic!("no `{fault}` in {trials:#?}")).fate
}

#[test]
fn the_trace_is_that_of_the_same_program_in_rust() {
    let run = |mut trace: u32| {
        let mut visit = |block: u32| {
            trace = trace.wrapping_mul(2_654_435_769).wrapping_add(block);
            (trace, trace >> 28 < 9)
        };
        while visit(2).1 {
            if visit(3).1 {
                if !visit(4).1 {
                    visit(5);
                    break;
                }
                visit(6);
            }
            visit(7);
            visit(8);
        }
        u64::from(visit(9).0)
    };
    for carry in ["phi", "Function", "Private"] {
        let case = flow(&format!("nest: while if break, carry: {carry}"), "list(range(0, 127))");
        assert_eq!(results(&case), (0..128).map(run).collect::<Vec<_>>(), "{carry}");
    }
}

#[test]
fn a_sum_may_take_a_step_apart_unless_that_is_forbidden() {
    let allows_rounding = |more: &str| {
        let body = "%step = OpExtInst %f16 %glsl Step %a %f16_1  %result = OpFAdd %f16 %step %f16_0x31db";
        let case = case_with(&format!("vars: {{signature: f16 -> f16, body: '{body}', {more}}}, buffers: {{a: [9]}}"));
        // (1 + 0.18298) - 1, rounded at each step.
        case.data.expected[0].values.get(0).contains(0x31d8)
    };
    assert!(allows_rounding("") && !allows_rounding("decoration: NoContraction"));
}

#[test]
fn a_rounding_that_changes_nothing_may_be_dropped() {
    let body = "%step = OpExtInst %f16 %glsl Step %a %f16_1  %whole = OpExtInst %f16 %glsl Ceil %step \
        %result = OpFAdd %f16 %whole %f16_0x31db";
    let case = case_with(&format!("vars: {{signature: f16 -> f16, body: '{body}'}}, buffers: {{a: [9]}}"));
    assert!(case.data.expected[0].values.get(0).contains(0x31d8));
}

#[test]
fn a_mix_may_take_out_a_number_that_all_of_its_terms_have() {
    let body = "%result = OpExtInst %f16 %glsl FMix %a %f16_1 %a";
    let case = case_with(&format!("vars: {{signature: f16 -> f16, body: '{body}'}}, buffers: {{a: [0.85009766]}}"));
    // a * (2 - a), where the difference rounds up.
    let allowed = case.data.expected[0].values.get(0);
    assert!(allowed.contains(0x3bd3) && !allowed.contains(0x3bd6), "{allowed:?}");
}

#[test]
fn a_nest_may_be_typed_in_any_case_and_spacing() {
    assert_eq!(results(&flow(r#"nest: " While\tIF \n break ""#, SEEDS)), results(&flow("nest: while if break", SEEDS)));
}

#[test]
fn a_faulty_nest_or_graph_is_refused_with_its_cause() {
    for (vars, cause) in [
        ("nest: whlie if", "`whlie` is no construct"),
        ("nest: if break", "SPIR-V allows no `break` out of `if`"),
        ("nest: while call continue", "SPIR-V allows no `continue`"),
        ("nest: switch while switch_break", "SPIR-V allows no `switch_break`"),
        ("nest: continuing return", "SPIR-V allows no `return`"),
        ("nest: ''", "`nest` is empty"),
        ("nest: if, carry: register", "`carry` is phi, Function or Private"),
        ("nest: if, steer: uniform, stage: vertex", "needs the compute stage"),
        ("nest: switch, literals: wide", "`literals` is low or high"),
        ("graph: 'one -> two'", "`one` names `two`, which the graph does not have"),
        ("graph: 'one if -> one'", "`one if -> one` is no block"),
        ("graph: ''", "`graph` is empty"),
        ("stage: compute", "needs a `nest`"),
    ] {
        assert_refused(&file_with(&format!("template: flow.spvasm, vars: {{{vars}}}")), &[cause]);
    }
}

#[test]
fn a_wrong_turn_survives_an_input_that_never_gets_there() {
    // The input 1 leaves the outer `if` at once.
    let [weak, strong] =
        ["1", SEEDS].map(|inputs| audit_structure(&flow("nest: if for fall continue", inputs)).unwrap());
    for fault in [
        "the targets of %at_body swapped",
        "a case taken for the default: %at_fall2 goes to %at_fall2_default, not %at_fall2_first",
        "a case taken for its neighbour: %at_fall2 goes to %at_body, not %at_fall2_first",
        "the default taken for a case: %at_fall2 goes to %at_fall2_first, not %at_fall2_default",
        "a fall-through lost: %at_fall2_default goes to %at_fall2_merge, not %at_fall2_last",
        "a continue taken for a break: %at_body_exit goes to %at_for1_merge, not %at_for1_continue",
        "the operands of the phi %b_fall2_last_in swapped",
    ] {
        assert_eq!([fate(&weak, fault), fate(&strong, fault)], [Fate::Survived, Fate::Caught], "{fault}");
    }
}

#[test]
fn a_moved_load_survives_inputs_that_never_meet_the_store() {
    let trials = |inputs: &str| {
        let vars = "memory: Private, body: 'OpStore %one %x  %seen = OpLoad %T %other'";
        audit_structure(&case_with(&format!(
            "template: storage_order.spvasm, vars: {{{vars}}}, buffers: {{a: {inputs}, start: 5}}"
        )))
        .unwrap()
    };
    // Two passes, with the cells 1 and 0 or with cell 0 twice.
    let (apart, together) = (trials("0b01010"), trials("0b00010"));
    for fault in ["the load %seen hoisted out of the loop %head", "the load %seen moved before a store"] {
        assert_eq!([fate(&apart, fault), fate(&together, fault)], [Fate::Survived, Fate::Caught], "{fault}");
    }
}

#[test]
fn a_sample_of_the_programs_catches_their_mistakes() {
    let (suite, sources) = &*BUILT_IN;
    let programs = sources
        .par_iter()
        .filter(|source| ["spirv.flow.", "spirv.storage."].iter().any(|part| source.name.starts_with(part)));
    let sample = programs.filter(|source| Random::from_text(&source.name).below(16) == 0);
    let trials: Vec<_> =
        sample.flat_map(|source| audit_structure(&suite.plan(source).unwrap().case().unwrap()).unwrap()).collect();
    let count = |fate| trials.iter().filter(|trial| trial.fate == fate).count();
    assert!(count(Fate::Caught) > 500 && count(Fate::Survived) * 99 < count(Fate::Caught));
    assert!(!trials.iter().any(|trial| matches!(trial.fate, Fate::CaughtDespite(_) | Fate::Invalid)));
}

#[test]
fn the_suite_has_each_way_out_of_each_nest() {
    let (suite, sources) = &*BUILT_IN;
    let mut all = Coverage::default();
    let flows = sources.par_iter().filter(|source| source.name.starts_with("spirv.flow."));
    flows
        .map(|source| Coverage::of(&suite.plan(source).unwrap().plan).unwrap())
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|part| all.add(part));
    let table = tables().into_iter().find(|table| table.name == "Control flow").unwrap();
    for row in &table.rows {
        for &column in table.columns {
            let fact = Fact { table: table.name, row: row.clone(), column, mark: table.marks[0] };
            assert_eq!(all.facts().contains_key(&fact), (table.is_legal)(row, column, fact.mark), "{fact:?}");
        }
    }
}
