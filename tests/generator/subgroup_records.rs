//! A case is judged by the subgroups that the device recorded, if those are legal.

use crate::glsl::allowed_in;
use crate::support::case_with;
use cts_gen_model::case::Case;
use cts_gen_model::observation::{Observed, Records};
use cts_gen_model::subgroup::HEAD_WORDS;

/// `SubgroupSize`, `SubgroupId`, `SubgroupLocalInvocationId` and `NumSubgroups`, and then the ballots.
type Recorded<'a> = ([u32; 4], &'a [u32]);

/// The results that are allowed, with `None` for anything, or why the record is refused.
fn judged(case: &Case, invocations: &[Recorded]) -> Result<Vec<Option<u64>>, String> {
    let record = case.plan.subgroup_record.as_ref().unwrap();
    let mut words = vec![0; record.stride() * invocations.len()];
    for (own, (head, ballots)) in words.chunks_mut(record.stride()).zip(invocations) {
        own[..4].copy_from_slice(head);
        own[4] = ballots.len() as u32;
        own[HEAD_WORDS..].chunks_mut(4).zip(*ballots).for_each(|(place, ballot)| place[0] = *ballot);
    }
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    match case.data.observer.as_ref().unwrap().observe(case, Records { subgroups: &bytes, ..Records::default() }) {
        Observed::Expected(all, _) => Ok(allowed_in(case, &all, "result").iter().map(|set| set.exact()).collect()),
        Observed::Unexplained(cause) => Err(cause),
        Observed::Unjudged(cause) => Err(format!("unjudged: {cause}")),
    }
}

/// One workgroup of four invocations, whose inputs are 1, 2, 4 and 8.
fn four(vars: &str, keys: &str) -> Case {
    let vars = format!("vars: {{signature: u32 -> u32, local_size: 4, {vars}}}");
    case_with(&format!("{vars}, buffers: {{a: [1, 2, 4, 8]}}, requires: subgroupSize == 4, {keys}"))
}

const SCAN: &str = "op: GroupNonUniformIAdd, operation: InclusiveScan";

fn seated(case: &Case, heads: [[u32; 4]; 4]) -> Result<Vec<u64>, String> {
    Ok(judged(case, &heads.map(|head| (head, &[][..])))?.into_iter().flatten().collect())
}

#[test]
fn a_legal_but_unusual_order_of_lanes_passes_with_results_of_its_own() {
    let case = four(SCAN, "");
    assert_eq!(seated(&case, [[4, 0, 0, 1], [4, 0, 1, 1], [4, 0, 2, 1], [4, 0, 3, 1]]), Ok(vec![1, 3, 7, 15]));
    assert_eq!(seated(&case, [[4, 0, 3, 1], [4, 0, 2, 1], [4, 0, 1, 1], [4, 0, 0, 1]]), Ok(vec![15, 14, 12, 8]));
    // Two subgroups that take turns, both with holes.
    assert_eq!(seated(&case, [[4, 1, 3, 2], [4, 0, 1, 2], [4, 1, 0, 2], [4, 0, 2, 2]]), Ok(vec![5, 2, 4, 10]));
}

#[test]
fn an_illegal_order_of_lanes_fails_with_the_rule_that_it_breaks() {
    let table = [
        ("", [[4, 0, 0, 1], [4, 0, 1, 1], [4, 0, 1, 1], [4, 0, 3, 1]], "are both in lane 1"),
        ("", [[4, 0, 0, 1], [4, 0, 1, 1], [4, 0, 2, 1], [4, 0, 4, 1]], "SubgroupLocalInvocationId 4 at SubgroupSize 4"),
        ("", [[8, 0, 0, 1], [8, 0, 1, 1], [8, 0, 2, 1], [8, 0, 3, 1]], "SubgroupSize 8, and not 4"),
        ("", [[4, 0, 0, 1], [4, 0, 1, 1], [4, 1, 0, 1], [4, 1, 1, 1]], "has 2 subgroups, but NumSubgroups is 1"),
        ("", [[4, 0, 0, 2], [4, 0, 1, 2], [4, 2, 0, 2], [4, 2, 1, 2]], "SubgroupId 2, but NumSubgroups is 2"),
        ("", [[4, 0, 0, 1], [4, 0, 1, 1], [4, 0, 2, 1], [0; 4]], "invocation 3 of workgroup 0 did not run"),
        ("subgroups: full", [[4, 0, 0, 2], [4, 0, 1, 2], [4, 1, 0, 2], [4, 1, 1, 2]], "must have full subgroups"),
        ("spirv: 1.6", [[4, 0, 0, 2], [4, 0, 1, 2], [4, 1, 0, 2], [4, 1, 1, 2]], "must have full subgroups"),
    ];
    for (keys, heads, rule) in table {
        let cause = seated(&four(SCAN, keys), heads).unwrap_err();
        assert!(cause.starts_with("the subgroups are not legal") && cause.contains(rule), "{cause}");
    }
}

fn with_ballots(case: &Case, ballots: [&[u32]; 4]) -> Result<Vec<Option<u64>>, String> {
    judged(case, &std::array::from_fn::<_, 4, _>(|lane| ([4, 0, lane as u32, 1], ballots[lane])))
}

/// The first three lanes add their inputs in a case of a switch, and all four do after its merge block.
fn switching(promise: &str) -> Case {
    let body = "OpSelectionMerge %end None  OpSwitch %a %end 1 %case 2 %case 4 %case  %case = OpLabel \
        %inner = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %a  OpBranch %end  %end = OpLabel \
        %kept = OpPhi %u32 %inner %case %u32_0 %entry  %outer = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %u32_100 \
        %result = OpIAdd %u32 %kept %outer";
    four(&format!("reconvergence: {promise}, body: '{body}'"), "")
}

#[test]
fn lanes_may_stay_apart_in_a_switch_but_not_after_it() {
    for promise in ["workgroup", "subgroup", "maximal"] {
        let case = switching(promise);
        let together = with_ballots(&case, [&[7, 15], &[7, 15], &[7, 15], &[15]]);
        assert_eq!(together, Ok([407, 407, 407, 400].map(Some).into()));
        let apart = with_ballots(&case, [&[1, 15], &[6, 15], &[6, 15], &[15]]);
        // Unless it is forbidden, they may meet between the ballot and the addition.
        let sums = [401, 406, 406].map(|sum| (promise == "maximal").then_some(sum));
        assert_eq!(apart, Ok([&sums[..], &[Some(400)]].concat()));
        let late = with_ballots(&case, [&[7, 7], &[7, 7], &[7, 7], &[8]]).unwrap_err();
        assert!(late.contains("at %outer") && late.contains("lanes 0x7, but 0xf must be"), "{late}");
        let skipped = with_ballots(&case, [&[7, 15], &[7, 15], &[7, 15], &[15, 15]]).unwrap_err();
        assert!(skipped.contains("executed 2 subgroup operations, where its values lead to 1"), "{skipped}");
    }
}

/// Two subgroups of two. The second skips a selection, within which the first diverges and then adds.
#[test]
fn only_the_subgroup_s_own_promise_holds_where_the_workgroup_has_diverged() {
    let body = "%is_low = OpULessThan %bool %a %u32_4  OpSelectionMerge %end None  OpBranchConditional %is_low %low %end \
        %low = OpLabel  %is_one = OpIEqual %bool %a %u32_1  OpSelectionMerge %met None \
        OpBranchConditional %is_one %one %met  %one = OpLabel  OpBranch %met  %met = OpLabel \
        %sum = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %a  OpBranch %end  %end = OpLabel \
        %result = OpPhi %u32 %sum %met %u32_0 %entry";
    let apart: [Recorded; 4] = [([4, 0, 0, 2], &[1]), ([4, 0, 1, 2], &[2]), ([4, 1, 0, 2], &[]), ([4, 1, 1, 2], &[])];
    let under = |promise: &str| four(&format!("reconvergence: {promise}, body: '{body}'"), "");
    assert_eq!(judged(&under("workgroup"), &apart), Ok([1, 2, 0, 0].map(Some).into()));
    assert!(judged(&under("subgroup"), &apart).unwrap_err().contains("lanes 0x1, but 0x3 must be"));
    // Nothing is left to record, since just one set of lanes is right.
    assert_eq!(under("maximal").plan.subgroup_record.unwrap().capacity, 0);
}

/// Lanes 0 and 1 run a loop three times, where nothing is promised. Lane 1 lags a turn behind lane 0.
#[test]
fn equal_ballots_of_different_turns_leave_the_results_unconstrained() {
    let body = "%is_low = OpULessThan %bool %a %u32_4  OpSelectionMerge %end None  OpBranchConditional %is_low %turn %end \
        %turn = OpLabel  %count = OpPhi %u32 %u32_0 %entry %more %turn  %before = OpPhi %u32 %u32_0 %entry %kept %turn \
        %more = OpIAdd %u32 %count %u32_1  %sum = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %more \
        %is_second = OpIEqual %bool %more %u32_2  %kept = OpSelect %u32 %is_second %sum %before \
        %again = OpULessThan %bool %more %u32_3  OpLoopMerge %done %turn None  OpBranchConditional %again %turn %done \
        %done = OpLabel  OpBranch %end  %end = OpLabel  %result = OpPhi %u32 %kept %done %u32_0 %entry";
    let case = four(&format!("body: '{body}'"), "");
    assert_eq!(with_ballots(&case, [&[3, 3, 3], &[3, 3, 3], &[], &[]]), Ok([4, 4, 0, 0].map(Some).into()));
    assert_eq!(with_ballots(&case, [&[1, 3, 3], &[3, 3, 2], &[], &[]]), Ok(vec![None, None, Some(0), Some(0)]));
    assert!(with_ballots(&case, [&[1, 1, 1], &[3, 3, 2], &[], &[]]).unwrap_err().contains("lanes 0 and 1"));
}

#[test]
fn in_a_graphics_stage_any_rows_may_share_a_subgroup() {
    let vars = format!("vars: {{signature: u32 -> u32, stage: vertex, {SCAN}}}");
    let case = case_with(&format!("{vars}, buffers: {{a: [1, 2, 4]}}, requires: subgroupSize == 4"));
    // The subgroups go by their first lanes' rows, and count their members.
    let legal: [Recorded; 3] = [([4, 2, 3, 2], &[10]), ([4, 1, 0, 1], &[1]), ([4, 2, 1, 2], &[10])];
    assert_eq!(judged(&case, &legal), Ok([5, 2, 4].map(Some).into()));
    let miscounted = [legal[0], ([4, 1, 0, 2], &[1]), legal[2]];
    assert!(judged(&case, &miscounted).unwrap_err().contains("row 1 has a ballot of 2 lanes, but its subgroup has 1"));
}
