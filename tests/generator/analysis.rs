//! The audit tells strong cases from weak ones, and coverage reads the modules.

use crate::glsl::try_files;
use crate::support::{BUILT_IN, built_in, case_with};
use cts_gen_analysis::audit::audit;
use cts_gen_analysis::coverage::Coverage;
use cts_gen_analysis::{Fate, Source};
use rayon::prelude::*;

fn fate(keys: &str, fault: &str) -> Fate {
    let trials = audit(&case_with(keys)).unwrap();
    trials
        .iter()
        .find(|trial| trial.fault.contains(fault))
        .unwrap_or_else(|| panic!("no `{fault}` in {trials:#?}"))
        .fate
}

#[test]
fn a_mutant_survives_weak_values_and_is_caught_by_the_usual_ones() {
    let faults = [
        ("op: SDiv, signature: i32 i32 -> i32", "a: [7, 100], b: 3", "taken for OpUDiv"),
        ("op: ULessThan, signature: u16 u16 -> bool", "a: [1, 5], b: 3", "taken for OpULessThanEqual"),
        ("op: ISub, signature: u8 u8 -> u8", "a: [1, 5], b: [1, 5]", "operands swapped"),
        ("op: IAdd, signature: u64 u64 -> u64", "a: [1, 5], b: 3", "result's high word"),
        ("op: Not, signature: v2u32 -> v2u32", "a: [4, 4]", "first component's result"),
        ("op: FConvert, signature: f32 -> f16, modes: RoundingModeRTE", "a: [1, 1.0001]", "RTE and RTZ"),
        ("op: Not, signature: u32 -> u32, source: spec_constant_op", "a: 1", "specialization ignored"),
    ];
    for (vars, weak, fault) in faults {
        assert_eq!(fate(&format!("vars: {{{vars}}}, buffers: {{{weak}}}"), fault), Fate::Survived, "{vars}");
        assert_eq!(fate(&format!("vars: {{{vars}}}"), fault), Fate::Caught, "{vars}");
    }
}

#[test]
fn a_mutant_that_no_input_can_catch_is_set_aside_with_its_reason() {
    let narrowing = fate("vars: {op: SConvert, signature: i32 -> i8}", "taken for OpUConvert");
    assert_eq!(narrowing, Fate::Equivalent("a narrowing conversion keeps only the low bits"));
    assert!(matches!(fate("vars: {op: SMod, signature: i8 i8 -> i8}", "taken for OpSRem"), Fate::Equivalent(_)));
    assert_eq!(
        fate("vars: {op: SMod, signature: i8 i8 -> i8}, requires: maintenance8", "taken for OpSRem"),
        Fate::Caught
    );
}

#[test]
fn a_fault_in_bits_that_are_never_set_or_never_read_is_equivalent() {
    let fate_in = |signature: &str, body: &str, fault: &str| {
        fate(&format!("vars: {{signature: {signature}, body: '{body}'}}"), fault)
    };
    let extended = |convert| format!("%wide = Op{convert} %u64 %a  %result = OpSDiv %u64 %wide %u64_3");
    let truncated = |by| format!("%moved = OpShiftRightArithmetic %u64 %a %u64_{by}  %result = OpUConvert %u16 %moved");
    let masked = |mask| format!("%part = OpBitwiseAnd %u8 %a %u8_{mask}  %result = OpULessThan %bool %part %u8_100");
    let chains = [
        ("u32 -> u64", extended("UConvert"), extended("SConvert"), "taken for OpUDiv"),
        ("u32 -> u64", extended("UConvert"), extended("SConvert"), "OpSDiv on u64 without its result's high word"),
        ("u64 -> u16", truncated(16), truncated(17), "Arithmetic on u64 without its operand's high word"),
        ("u64 -> u16", truncated(48), truncated(49), "taken for OpShiftRightLogical"),
        ("u8 -> bool", masked(0xf0), masked(0xf4), "taken for OpULessThanEqual"),
    ];
    for (signature, hiding, showing, fault) in chains {
        assert!(matches!(fate_in(signature, &hiding, fault), Fate::Equivalent(_)), "{hiding}");
        assert_eq!(fate_in(signature, &showing, fault), Fate::Caught, "{showing}");
    }
}

#[test]
fn a_counter_is_never_negative_unless_it_starts_high() {
    let fate_from = |first: u32, bound: &str| {
        let body = format!(
            "OpBranch %before  %before = OpLabel  OpBranch %loop  %loop = OpLabel  \
             %count = OpPhi %u32 %u32_{first} %before %result %loop  %result = OpIAdd %u32 %count %u32_1  \
             %more = OpULessThan %bool %result {bound}  OpLoopMerge %end %loop None  \
             OpBranchConditional %more %loop %end  %end = OpLabel"
        );
        fate(&format!("vars: {{signature: u32 -> u32, body: '{body}'}}, buffers: {{a: 3 5}}"), "taken for OpSLessThan")
    };
    for bound in ["%u32_5", "%a"] {
        assert!(matches!(fate_from(0, bound), Fate::Equivalent(_)), "{bound}");
        assert_eq!(fate_from(u32::MAX - 3, bound), Fate::Caught, "{bound}");
    }
}

#[test]
fn the_lanes_of_constants_differ_where_there_are_few_values() {
    for signature in ["v2bool -> v2bool", "v3bool -> v3bool", "v4bool -> v4bool"] {
        let keys =
            format!("vars: {{op: LogicalNot, signature: {signature}, source: constant}}, buffers: {{a: booleans}}");
        assert_eq!(fate(&keys, "first component's result"), Fate::Caught, "{signature}");
    }
}

#[test]
fn a_sample_of_the_suite_catches_its_mutants_and_refutes_no_equivalence() {
    let (suite, sources) = &*BUILT_IN;
    // By name, so that new cases do not redraw the sample.
    let chosen = sources.par_iter().filter(|source| cts_gen_model::Random::from_text(&source.name).below(31) == 0);
    let sample = chosen.filter_map(|source| audit(&suite.plan(source).unwrap().case().unwrap()).ok());
    let trials: Vec<_> = sample.flatten().collect();
    let refuted: Vec<_> = trials.iter().filter(|trial| matches!(trial.fate, Fate::CaughtDespite(_))).collect();
    assert!(refuted.is_empty(), "{refuted:#?}");
    let [caught, survived] =
        [Fate::Caught, Fate::Survived].map(|fate| trials.iter().filter(|trial| trial.fate == fate).count());
    assert!(caught > 1000 && survived * 99 < caught, "{caught} caught and {survived} survived");
}

#[test]
fn coverage_reads_the_source_of_each_operand_from_the_module() {
    for (source, seen) in [
        ("buffer", Source::Buffer),
        ("constant", Source::Constant),
        ("constant_b", Source::Mixed),
        ("spec_constant_op", Source::SpecConstantOp),
    ] {
        let coverage = Coverage::of(
            &case_with(&format!("vars: {{op: IEqual, signature: i16 i16 -> bool, source: {source}}}")).plan,
        )
        .unwrap();
        let rows = coverage.rows();
        let covered = rows.iter().flat_map(|row| {
            row.covered.iter().filter(|(_, covered)| **covered).map(|(cell, _)| (row.opcode.as_str(), *cell))
        });
        assert_eq!(covered.collect::<Vec<_>>(), [("OpIEqual", (16, seen))]);
        assert!(coverage.absent().contains(&"OpIMul".into()) && !coverage.absent().contains(&"OpIEqual".into()));
    }
}

/// This also validates every module of the suite.
#[test]
fn the_suite_leaves_no_legal_cell_empty() {
    let (suite, sources) = &*BUILT_IN;
    let parts = sources.par_iter().map(|source| Coverage::of(&suite.plan(source).unwrap().plan).unwrap());
    let all = parts.reduce(Coverage::default, |mut all, part| {
        all.add(part);
        all
    });
    for row in all.rows() {
        assert!(row.covered.values().all(|covered| *covered), "{row:?}");
    }
}

#[test]
fn a_fault_in_a_subgroup_operation_needs_lanes_that_differ() {
    let faults = [
        ("op: GroupNonUniformIAdd, operation: InclusiveScan", "0", "taken for ExclusiveScan"),
        ("op: GroupNonUniformUMax, cluster: 4", "7", "taken for Reduce"),
        ("op: GroupNonUniformBitwiseXor, active: some", "0", "moved up to"),
    ];
    for (vars, weak, fault) in faults {
        let vars = format!("vars: {{{vars}, signature: u32 -> u32}}");
        assert_eq!(fate(&format!("{vars}, rows: 64, buffers: {{a: {weak}}}"), fault), Fate::Survived, "{vars}");
        assert_eq!(fate(&vars, fault), Fate::Caught, "{vars}");
    }
    let uniform = |op: &str| {
        fate(
            &format!("vars: {{op: GroupNonUniform{op}, source: uniform, signature: u32 -> u32}}, rows: 256"),
            "skipped",
        )
    };
    assert!(matches!(uniform("UMax"), Fate::Equivalent(_)));
    assert_eq!(uniform("IAdd"), Fate::Caught);
}

#[test]
fn a_matrix_of_one_value_hides_its_layout() {
    let copy =
        "template: cooperative_matrix.spvasm, dispatch: 1, vars: {op: CopyObject, signature: a_8x8_u32 -> a_8x8_u32}";
    assert_eq!(fate(&format!("{copy}, buffers: {{a: picks(1)}}"), "rows taken for its columns"), Fate::Survived);
    assert_eq!(fate(copy, "rows taken for its columns"), Fate::Caught);
}

#[test]
fn a_mistake_in_an_image_access_survives_texels_that_are_all_alike() {
    let keys = "template: sampled_image.spvasm, rows: 256, \
        vars: {op: SampleExplicitLod, operands: Lod|ConstOffset, shape: 2DArray}, \
        buffers: {coordinate: 'picks(uniform(64, 0, 2))', lod: picks(0 1 2)";
    for fault in ["coordinates swapped", "layer ignored", "level ignored", "offset ignored", "components rotated"] {
        assert_eq!(fate(&format!("{keys}, picture: 3}}"), fault), Fate::Survived, "{fault}");
        assert_eq!(fate(&format!("{keys}}}"), fault), Fate::Caught, "{fault}");
    }
}

#[test]
fn a_draw_has_mutants_in_each_stage() {
    let shader = "layout(location = 1, component = 2) flat in float given;  layout(location = 0) out vec2 colour;
        void main() { colour = vec2(given, dFdxFine(gl_FragCoord.x * gl_FragCoord.y)); }";
    let fate = |keys: &str, parts: [&str; 2]| {
        let trials = audit(&try_files("", &[("mine.frag", shader)], keys).unwrap()).unwrap();
        let found = trials.iter().find(|trial| parts.iter().all(|part| trial.fault.contains(part)));
        found.unwrap_or_else(|| panic!("no {parts:?} in {trials:#?}")).fate
    };
    let of_input =
        [["Flat toggled", "fragment stage"], ["Component", "fragment stage"], ["taken for 2", "vertex stage"]];
    for fault in of_input {
        assert_eq!(fate("buffers: {given: 0}", fault), Fate::Survived, "{fault:?}");
        assert_eq!(fate("", fault), Fate::Caught, "{fault:?}");
    }
    for wrong in ["taken for OpDPdyFine", "taken for OpDPdxCoarse"] {
        assert_eq!(fate("", ["OpDPdxFine", wrong]), Fate::Caught, "{wrong}");
    }
}

#[test]
fn coverage_has_the_images_of_a_case_and_every_stage_of_a_draw() {
    let facts = |name: &str, table: &str| {
        let coverage = Coverage::of(&built_in(name).plan).unwrap();
        let own = coverage.facts().keys().filter(|fact| fact.table == table);
        own.map(|fact| format!("{} {} {}", fact.row, fact.column, fact.mark.0)).collect::<Vec<_>>()
    };
    assert_eq!(facts("spirv.sampling.extend.gather.r8g8_sint", "Images"), ["OpImageGather 2D i"]);
    let operands = facts("spirv.sampling.extend.gather.r8g8_sint", "Image operands");
    assert_eq!(operands, ["ConstOffset gather x", "SignExtend gather x"]);
    assert_eq!(facts("spirv.image.write_outside.cube.r32ui", "Storage image formats"), ["R32ui write x"]);
    let discards = facts("spirv.fragment.discard.kill.loop.attachment", "Fragments");
    assert_eq!(discards, ["FragCoord fragment x", "OpKill fragment l", "OpKill fragment x"]);
    let mut ports = facts("spirv.interface.per_patch.doubles.tessellation.whole", "Stage interfaces");
    ports.retain(|fact| fact.starts_with("64-bit") || fact.starts_with("Patch"));
    let wide = ["64-bit fragment i", "64-bit tess_control o", "64-bit tess_eval i", "64-bit tess_eval o"];
    assert_eq!(ports, [&wide[..], &["Patch tess_control o", "Patch tess_eval i"]].concat());
}
