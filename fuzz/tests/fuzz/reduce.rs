//! Reduction, and the case files that it gives.

use crate::planted::{Planted, case_of, only_32_bits};
use cts_gen_fuzz::bench::Bench;
use cts_gen_fuzz::lift::lift;
use cts_gen_fuzz::reduce::reduce;
use cts_gen_fuzz::{Program, generate};
use cts_gen_model::Status;

fn failing(bench: &Planted) -> impl Iterator<Item = Program> {
    let programs = (0..200).map(|number| generate(&only_32_bits(), 3, number));
    programs.filter(|program| bench.outcome(program).status == Status::Fail)
}

fn lifted(yaml: &str) -> Program {
    lift(&case_of(yaml).unwrap(), |program| case_of(&program.to_yaml())).unwrap()
}

#[test]
fn a_failing_program_shrinks_to_the_faulty_instruction_and_one_row() {
    for (right, wrong) in [("OpISub", "OpIAdd"), ("OpShiftRightArithmetic", "OpShiftRightLogical")] {
        let mut bench = Planted::new(right, wrong);
        let programs: Vec<Program> = failing(&bench).take(3).collect();
        assert_eq!(programs.len(), 3);
        for program in programs {
            let before = (program.instructions(), program.rows());
            let finding = reduce(program, &mut bench).unwrap();
            let listing = finding.program.listing();
            assert!(matches!(&listing[..], [only] if only.contains(right)), "{listing:#?}");
            assert_eq!((finding.program.rows(), finding.reduced_from), (1, before));
            assert_eq!(bench.outcome(&finding.program).status, Status::Fail);
            assert_eq!(Planted::new(right, right).outcome(&finding.program).status, Status::Pass);
        }
    }
}

#[test]
fn the_result_does_not_depend_on_the_number_of_workers() {
    let bench = Planted::new("OpISub", "OpIAdd");
    let program = failing(&bench).next().unwrap();
    let [one, several] = [1, 5].map(|workers| reduce(program.clone(), &mut Planted { workers, ..bench }).unwrap());
    assert_eq!(one.program.to_yaml(), several.program.to_yaml());
}

#[test]
fn a_passing_program_gives_nothing_and_a_stop_gives_the_smallest_so_far() {
    let bench = Planted::new("OpISub", "OpIAdd");
    let program = failing(&bench).next().unwrap();
    assert!(reduce(program.clone(), &mut Planted::new("OpISub", "OpISub")).is_none());
    // One batch shows the failure, and the next tries the first wrong row.
    let finding = reduce(program.clone(), &mut Planted { batches: 2, ..bench }).unwrap();
    assert_eq!((finding.program.instructions(), finding.program.rows()), (program.instructions(), 1));
}

#[test]
fn a_lifted_case_keeps_its_inputs_and_results_whatever_its_text() {
    // YAML would take these for a bool, a comment and a mapping, if they were not quoted.
    let yaml = r#"
cases:
  - name: "true"
    spirv: 1.4
    specialize: {7: -0x1p-140}
    buffers: {"null": [0x80000000, 1]}
    inline: |
      OpEntryPoint GLCompute %main "a:#{b}"
      OpExecutionMode %main LocalSize 1 1 1
      %main = OpFunction %void None %fn_void
      %entry = OpLabel
      %invocation = OpLoad %v3u32 %GlobalInvocationId
      %row = OpCompositeExtract %u32 %invocation 0
      {{ <input name="null" type="u32" /> }}
      %tiny = OpSpecConstant %f32 1
      OpDecorate %tiny SpecId 7
      %bits = OpBitcast %u32 %tiny
      %sum = OpIAdd %u32 %null %bits
      {{ <output name="sum" type="u32" /> }}
      OpReturn
      OpFunctionEnd
"#;
    let (original, again) = (case_of(yaml).unwrap(), Planted::new("", "").build(&lifted(yaml)).unwrap());
    assert_eq!(again.plan.name, "true.reduced");
    assert_eq!(again.data.contents, original.data.contents);
    assert_eq!(again.data.expected[0].values, original.data.expected[0].values);
    let [before, after] = [&original, &again].map(|case| &case.plan.modules[0]);
    assert_eq!((&after.entry_point, after.version()), (&before.entry_point, before.version()));
    assert_eq!(after.specialization, before.specialization);
}
