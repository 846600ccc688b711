//! What the evaluator makes of a device's trace.

use cts_gen_model::{Environment, Version};
use cts_gen_reference::execution::Execution;
use cts_gen_reference::survey::{DepartureKind, Trace};
use cts_gen_reference::{Evaluator, Invocations};
use cts_gen_spirv::Compiled;
use cts_gen_spirv::record::{Entry, Sites, UNWRITTEN, block_entry};
use std::sync::Arc;

const TWO_BLOCKS: &str = "OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %u32 = OpTypeInt 32 0
    %three = OpConstant %u32 3
    %main = OpFunction %void None %signature
    %first = OpLabel
    %six = OpIAdd %u32 %three %three
    OpBranch %second
    %second = OpLabel
    OpReturn
    OpFunctionEnd";

/// `edit` changes the trace of a correct device: the first block, the sum, and the second block.
fn departure(edit: impl Fn(&mut [Entry; 3])) -> Option<DepartureKind> {
    let module = Compiled::new(TWO_BLOCKS.into(), Version(1, 3)).unwrap().module;
    let evaluator = Evaluator::new(&module, module.entry_points().remove(0), &[], &Environment::default()).unwrap();
    let block = |number: usize| block_entry(module.ir.functions[0].blocks[number].label_id().unwrap());
    let mut entries = [block(0), [6, 0, 0, 0], block(1)];
    edit(&mut entries);
    let mut execution = Execution::new(Invocations::Workgroups([1; 3]), Vec::new());
    execution.trace = Some(Arc::new(Trace { sites: Sites::all(evaluator.shader()), entries: vec![entries.into()] }));
    evaluator.execute(&execution).unwrap().departure.map(|departure| departure.kind)
}

#[test]
fn a_wrong_result_or_branch_is_a_departure() {
    assert!(departure(|_| {}).is_none());
    assert!(matches!(departure(|entries| entries[1][0] = 0), Some(DepartureKind::Value { actual: 0, .. })));
    assert!(matches!(departure(|entries| entries[2] = entries[0]), Some(DepartureKind::Way { .. })));
}

#[test]
fn a_trace_that_only_ends_blames_no_instruction() {
    assert!(matches!(departure(|entries| entries.fill(UNWRITTEN)), Some(DepartureKind::Garbled)));
    for end in [1, 2] {
        assert!(matches!(departure(|entries| entries[end..].fill(UNWRITTEN)), Some(DepartureKind::Stopped)));
    }
}
