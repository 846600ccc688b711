//! Barriers, races, atomics whose order shows, and branches that the allowed values do not decide.

use crate::glsl::{allowed, allowed_in, assert_refused, case, exact, index, one_of};
use cts_gen_model::Allowed;
use cts_gen_model::case::{Case, Expected};
use cts_gen_model::observation::{Observed, Records};

fn handover(qualifier: &str, between: &str) -> String {
    format!(
        "layout(local_size_x = 2) in;
         layout(binding = 0) {qualifier} buffer Cells {{ uint cells[]; }};
         layout(binding = 1) buffer Result {{ uint result[]; }};
         void main() {{
           uint i = gl_GlobalInvocationID.x;
           cells[i] = i + 10;
           {between}
           result[i] = cells[i ^ 1];
         }}"
    )
}

#[test]
fn a_buffer_is_ordered_by_a_barrier_only_if_it_is_coherent_and_fenced() {
    let both = "memoryBarrierBuffer(); barrier();";
    assert_eq!(exact(&case(&handover("coherent", both), "dispatch: 2"), "result"), [11, 10, 13, 12]);
    assert_refused(&handover("", both), "dispatch: 2", &["only buffers that are Coherent"]);
    for between in ["barrier();", "memoryBarrierBuffer();", "barrier(); memoryBarrierBuffer();"] {
        assert_refused(&handover("coherent", between), "dispatch: 2", &["data race on `cells`"]);
    }
    assert_refused(&handover("coherent", both).replace("^ 1", "^ 2"), "dispatch: 2", &["data race", "workgroup 1"]);
}

#[test]
fn a_race_names_both_accesses_with_their_lines() {
    let parts =
        ["OpStore to %", "mine.comp:8) in invocation 1 of workgroup 0", "OpLoad at %", "mine.comp:10) in invocation 0"];
    assert_refused(&handover("coherent", ""), "dispatch: 1", &parts);
}

#[test]
fn the_vulkan_model_needs_availability_and_visibility() {
    let with = |qualifier, more| {
        let barrier = format!(
            "controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease{more});"
        );
        format!("#pragma use_vulkan_memory_model\n{}", handover(qualifier, &barrier))
    };
    let both = " | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible";
    for shader in [with("workgroupcoherent", ""), with("nonprivate", both)] {
        assert_eq!(exact(&case(&shader, "dispatch: 1"), "result"), [11, 10]);
    }
    assert_refused(&with("", both), "dispatch: 1", &["NonPrivatePointer"]);
    for more in ["", " | gl_SemanticsMakeAvailable", " | gl_SemanticsMakeVisible"] {
        assert_refused(&with("nonprivate", more), "dispatch: 1", &["data race"]);
    }
}

/// What a case expects if the atomics of each invocation returned these values.
fn observed(case: &Case, returned: &[&[u32]]) -> Result<Vec<Expected>, String> {
    let record = case.plan.record.unwrap();
    let mut words = vec![0; record.stride() * returned.len()];
    for (own, values) in words.chunks_mut(record.stride()).zip(returned) {
        own[0] = values.len() as u32;
        own[1..].iter_mut().zip(*values).for_each(|(word, value)| *word = *value);
    }
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    match case.data.observer.as_ref().unwrap().observe(case, Records { atomics: &bytes, ..Records::default() }) {
        Observed::Expected(all, _) => Ok(all),
        Observed::Unexplained(cause) => Err(cause),
        Observed::Unjudged(cause) => Err(format!("unjudged: {cause}")),
    }
}

fn on_counter(body: &str) -> Case {
    let shader = format!(
        "layout(local_size_x = 1) in;
         layout(binding = 0) buffer Counter {{ uint counter; }};
         layout(binding = 1) buffer List {{ uint list[]; }};
         void main() {{ uint i = gl_WorkGroupID.x; {body} }}"
    );
    case(&shader, "dispatch: 3, buffers: {counter: 0}")
}

#[test]
fn any_order_of_tickets_is_followed_to_its_results() {
    let case = on_counter("list[atomicAdd(counter, 1)] = i + 10;");
    assert_eq!(exact(&case, "list"), [10, 11, 12]);
    let all = observed(&case, &[&[2], &[0], &[1]]).unwrap();
    assert_eq!(allowed_in(&case, &all, "list"), [11, 12, 10].map(Allowed::Exact));
    assert_eq!(allowed_in(&case, &all, "counter"), [Allowed::Exact(3)]);
}

#[test]
fn a_record_that_no_order_explains_is_found() {
    let case = on_counter("list[i] = atomicAdd(counter, 1);");
    let cause = |returned| observed(&case, returned).unwrap_err();
    assert!(cause(&[&[0], &[1], &[1]]).contains("got 1 (0x00000001) from the cell, and so did another"));
    assert!(cause(&[&[0], &[1], &[3]]).contains("got 3 (0x00000003) from the cell, which it cannot hold"));
    assert!(cause(&[&[0], &[1], &[]]).contains("workgroup 2 executed 0 atomics"));
    assert!(cause(&[&[0], &[1], &[2; 9]]).starts_with("unjudged"));

    // A ring of exchanges balances, but nothing leads into it.
    let ring = on_counter("list[i] = atomicExchange(counter, i + 1);");
    assert!(observed(&ring, &[&[0], &[3], &[2]]).unwrap_err().contains("cannot hold"));
    let last = observed(&ring, &[&[3], &[0], &[2]]).unwrap();
    assert_eq!(allowed_in(&ring, &last, "counter"), [Allowed::Exact(1)]);
}

#[test]
fn one_invocation_sees_its_own_atomics_in_order() {
    let case = on_counter("list[i] = atomicAdd(counter, 1); list[i] += atomicAdd(counter, 1);");
    assert!(observed(&case, &[&[0, 5], &[1, 2], &[3, 4]]).is_ok());
    assert!(observed(&case, &[&[5, 0], &[1, 2], &[3, 4]]).unwrap_err().contains("after it had seen the later"));
}

#[test]
fn of_contended_stores_any_may_be_the_last() {
    let case = on_counter("atomicStore(counter, i + 5, gl_ScopeDevice, 0, 0); list[i] = i;");
    let all = observed(&case, &[&[], &[], &[]]).unwrap();
    assert_eq!(allowed_in(&case, &all, "counter"), [one_of(&[5, 6, 7])]);
}

/// Workgroup 1 sends, so the evaluator comes to the reader first.
fn message(release: &str, acquire: &str) -> String {
    format!(
        "layout(local_size_x = 1) in;
         layout(binding = 0) coherent buffer Data {{ uint data; }};
         layout(binding = 1) buffer Flag {{ uint flag; }};
         layout(binding = 2) buffer Result {{ uint result; }};
         void main() {{
           if (gl_WorkGroupID.x == 0) {{
             result = 1;
             if (atomicAdd(flag, 0) != 0) {{ {acquire} result = data; }}
           }}
           if (gl_WorkGroupID.x == 1) {{ data = 42; {release} atomicExchange(flag, 1); }}
         }}"
    )
}

#[test]
fn whoever_sees_the_flag_must_see_the_data() {
    let (fence, keys) = ("memoryBarrierBuffer();", "dispatch: 2, buffers: {flag: 0, data: 7}");
    let fenced = case(&message(fence, fence), keys);
    let result = |returned| allowed_in(&fenced, &observed(&fenced, returned).unwrap(), "result");
    assert_eq!(result(&[&[0], &[0]]), [Allowed::Exact(1)]);
    assert_eq!(result(&[&[1], &[0]]), [Allowed::Exact(42)]);
    assert_eq!(index(&fenced, "record"), 3);
    // With a fence missing, the shader is at fault and not the device.
    for shader in [message("", fence), message(fence, "")] {
        assert!(observed(&case(&shader, keys), &[&[1], &[0]]).unwrap_err().contains("unjudged: the result depends"));
    }
}

/// In row 0, the sum may round to either side of the limit.
fn on_the_edge(body: &str) -> String {
    format!(
        "layout(local_size_x = 2) in;
         layout(binding = 0) readonly buffer A {{ float a[]; }};
         layout(binding = 1) buffer Result {{ uint result[]; }};
         shared uint cells[2];
         void main() {{
           uint i = gl_GlobalInvocationID.x;
           precise float sum = a[i] + 16777216.0;
           bool is_above = sum > 16777216.0;
           {body}
         }}"
    )
}

const EDGE: &str = "dispatch: 1, buffers: {a: [1, 4]}";

#[test]
fn a_branch_that_is_not_decided_allows_what_either_way_gives() {
    let case = case(&on_the_edge("if (is_above) result[i] = 7; else result[i] = 9;"), EDGE);
    assert_eq!(allowed(&case, "result"), [one_of(&[7, 9]), one_of(&[7])]);
}

#[test]
fn what_follows_such_a_branch_is_unconstrained_for_other_invocations() {
    let body = "cells[i] = 3; if (is_above) cells[i] = 5; barrier(); result[i] = cells[i ^ 1];";
    assert_eq!(allowed(&case(&on_the_edge(body), EDGE), "result"), [one_of(&[5]), Allowed::Any]);
}

#[test]
fn such_a_branch_is_undefined_if_either_way_is_or_if_the_ways_may_clash() {
    let refused = |body, keys, cause| assert_refused(&on_the_edge(body), keys, &["undefined behaviour", cause]);
    refused("result[i] = 1; if (!is_above) result[i + 2] = 1;", EDGE, "out of range");
    let both = "dispatch: 1, buffers: {a: [1, 1]}";
    refused("result[i] = 1; if (is_above) barrier();", both, "not pinned down");
    refused("if (is_above) result[i] = 1; else result[i ^ 1] = 2;", both, "not pinned down");
}
