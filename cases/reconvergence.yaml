# Subgroup operations in each block of control flow, under each promise of where invocations are together again.
# See docs/subgroups.md.
format: 1
suite: spirv.reconvergence

axes:
  constructs: [if, else, switch, fall, default, block, while, for, do, loop, once, continuing, call]
  ways: [break, continue, switch_break, return]
  # A promise for a workgroup or a subgroup binds only where all of it takes one way, at least at first.
  steering:
    divergent: {steer: divergent}
    mixed: {steer: uniform divergent}
    inner: {steer: uniform uniform divergent}
  probing:
    sums: {probe: add count scan}
    ballots: {probe: ballot}
    counts: {probe: count}
    firsts: {probe: first elect ballot}

defaults:
  template: flow.spvasm
  rows: 576
  buffers: {a: "picks(uniform(512, 0, max))"}
  # As front ends write it. The other form has a bug of its own (docs/bugs.md), which would hide what these cases are
  # about, so it is left to `loop_as_case` and to the `block` pairs.
  vars: {case_label: own}

cases:
  - name: pair
    matrix: {reconvergence: promises, outer: constructs, inner: constructs}
    when: reconvergence == "maximal" or outer in ["if", "switch", "while", "for", "call"]
    vars: &dealt
      local_size: 48
      uniform_in: &scope "{{ 'workgroup' if reconvergence == 'workgroup' else 'subgroup' }}"
      # The lengths of the words deal out the other choices, which would otherwise multiply the cases.
      probe: "{{ ['add count scan', 'ballot', 'count', 'first elect ballot'][(nest ~ reconvergence) | length % 4] }}"
      steer: "{{ ['uniform divergent', 'divergent', 'uniform uniform divergent'][nest | length % (2 if reconvergence == 'maximal' else 3)] }}"
      exit: "{{ ['guarded', 'direct'][nest | length % 7 % 2] }}"
      nest: "{{ outer }} {{ inner }}"

  - name: exit
    matrix: {reconvergence: promises, outer: [if, while, for, do, call], middle: [if, fall, while, do], inner: [else, switch, for], way: ways}
    when:
      - way not in ["break", "continue"] or inner == "for" or middle in ["while", "do"] or outer in ["while", "for", "do"]
      - way != "switch_break" or inner == "switch" or (inner == "else" and middle == "fall")
      - reconvergence == "maximal" or (outer in ["for", "call"] and middle != "do")
    vars: {<<: *dealt, nest: "{{ outer }} {{ middle }} {{ inner }} {{ way }}"}

  # The shapes that compilers most often get wrong, with each kind of operation and condition.
  - name: shape
    matrix:
      reconvergence: promises
      shape:
        break: {nest: while if break}
        continue: {nest: for if continue}
        inner_break: {nest: for while break}
        return: {nest: for call while return}
        fall: {nest: for fall switch_break}
      probing: probing
    spread: {steering: steering, carry: [phi, Function, Private]}
    vars: {local_size: 48, uniform_in: *scope}

  - name: stage
    matrix:
      reconvergence: [workgroup, maximal]
      shape: {break: {nest: while if break}, return: {nest: for call else return}, fall: {nest: do fall continue}}
      stage: [vertex, tess_control, tess_eval, geometry, fragment]
    vars: {probe: add ballot first scan}

  # Each lane leaves the loop in a turn of its own, and takes along the ballot of that turn, which must have its lane.
  - name: last_turn
    matrix: {reconvergence: promises}
    template: instruction.spvasm
    rows: 64
    buffers: {a: "picks(range(0, 3))"}
    vars:
      signature: u32 -> u32
      body: |
        OpBranch %turn
        %turn = OpLabel
        %turns = OpPhi %u32 %u32_0 %entry %more %again
        %ballot = OpGroupNonUniformBallot %v4u32 %u32_3 %true
        %is_last = OpIEqual %bool %turns %a
        OpLoopMerge %done %again None
        OpBranchConditional %is_last %done %again
        %again = OpLabel
        %more = OpIAdd %u32 %turns %u32_1
        OpBranch %turn
        %done = OpLabel
        %result = OpCompositeExtract %u32 %ballot 0

  # A case label is also the header of a loop. Whoever takes part there, a ballot has the invocation's own lane.
  - name: loop_as_case
    matrix: {reconvergence: promises, judged: [stated, recorded]}
    template: instruction.spvasm
    rows: 64
    buffers: {a: picks(0)}
    expect: {result: "{{ 'repeat(64, 1)' if judged == 'stated' else 'reference' }}"}
    vars:
      signature: u32 -> bool
      source: uniform
      body: |
        %lane = OpLoad %u32 %SubgroupLocalInvocationId
        OpSelectionMerge %end None
        OpSwitch %a %end 0 %turn
        %turn = OpLabel
        %ballot = OpGroupNonUniformBallot %v4u32 %u32_3 %true
        OpLoopMerge %done %again None
        OpBranch %done
        %again = OpLabel
        OpBranch %turn
        %done = OpLabel
        %has_own = OpGroupNonUniformBallotBitExtract %bool %u32_3 %ballot %lane
        OpBranch %end
        %end = OpLabel
        %result = OpPhi %bool %has_own %done %false %entry

  - name: loop_as_case.nest
    matrix: {outer: [switch, fall, default]}
    vars: {nest: "{{ outer }} for", case_label: shared, probe: ballot, reconvergence: maximal, local_size: 48}
