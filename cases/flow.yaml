# Control flow. The input steers the path and the output records it: see docs/control-flow.md.
format: 1
suite: spirv.flow

axes:
  constructs: &common [if, switch, fall, while, do]
  rarer: &rarer [else, default, block, for, loop, once, continuing, call]
  ways: [break, continue, switch_break, return]
  carriers: [phi, Function, Private]
  steering:
    divergent: {steer: divergent}
    uniform: {steer: uniform, local_size: 4}
    mixed: {steer: uniform divergent, local_size: 4}

values:
  seeds: uniform(512, 0, max)
  # What a phi passes on. A NaN or a denormal need not keep its bits, and so would show nothing.
  values: {int: edges random(256), float: moderate}

defaults:
  template: flow.spvasm
  buffers: {a: seeds}

cases:
  # Each construct in each, three deep, with each way out that SPIR-V allows there.
  # The lengths of the words deal out the other choices, which would otherwise multiply the cases.
  - name: nest
    matrix: {outer: constructs, middle: constructs, inner: constructs, way: ways}
    when:
      - way not in ["break", "continue"] or "while" in [outer, middle, inner] or "do" in [outer, middle, inner]
      - way != "switch_break" or [word for word in ["do", outer, middle, inner] if word != "if"] | last in ["switch", "fall"]
    vars:
      nest: "{{ outer }} {{ middle }} {{ inner }} {{ way }}"
      carry: "{{ ['phi', 'Function', 'phi', 'Private', 'phi'][(nest ~ inner) | length % 5] }}"
      exit: "{{ ['guarded', 'direct'][(nest ~ middle) | length % 2] }}"
      steer: "{{ ['divergent', 'uniform divergent', 'divergent', 'divergent uniform', 'uniform'][(nest ~ outer) | length % 5] }}"
      local_size: "{{ 64 if steer == 'divergent' else 4 }}"

  # The rarer constructs in one another, and around and within the common ones.
  - name: pair
    matrix: {outer: [*common, *rarer], inner: [*common, *rarer]}
    when: outer not in ["if", "switch", "fall", "while", "do"] or inner not in ["if", "switch", "fall", "while", "do"]
    vars:
      nest: "{{ outer }} {{ inner }}"
      carry: "{{ ['phi', 'Function', 'phi', 'Private'][nest | length % 4] }}"

  # Each way out, across each of the rarer constructs that it may cross.
  - name: across
    matrix: {inner: rarer, way: ways}
    when:
      - inner != "continuing" and (inner != "call" or way == "return")
      - way != "switch_break" or inner in ["else", "default", "block"]
    spread: {steering: steering, exit: [guarded, direct]}
    vars: {nest: "for fall {{ inner }} {{ way }}"}

  # A continue construct of many blocks, with loops, switches and calls that have their own ways out.
  - name: continue_construct
    matrix:
      inside:
        break: while break
        continue: do continue
        switch_break: fall else switch_break
        return: call while return
        continuing: continuing if
    spread: {carry: carriers}
    vars: {nest: "continuing {{ inside }}"}

  # The way out is always taken, so what follows it is dead.
  - name: always
    matrix: {outer: [while, do, for], inner: [if, fall, block], way: [break, continue, return]}
    vars: {nest: "{{ outer }} {{ inner }} {{ way }}", exit: always}

  - name: stage
    matrix:
      nest:
        break: while switch if break
        continue: do fall else continue
        switch_break: loop default if switch_break
        return: for call while return
        continuing: if continuing switch
      stage: [vertex, tess_control, tess_eval, geometry, fragment]
    vars: {carry: "{{ ['phi', 'Function', 'Private'][(nest ~ stage) | length % 3] }}"}

  # High literals differ only in their top three bits, so a selector that is cut or wrongly extended shows.
  - name: selector
    matrix: {selector: integers, literals: [low, high]}
    spread: {steering: steering}
    vars: {nest: "while {{ 'fall' if literals == 'high' else 'switch' }} default continue"}

  # Hints must change no result. The assertions among the loop controls are true of these loops.
  - name: loop_control
    matrix:
      loop_control:
        unroll: Unroll
        dont_unroll: DontUnroll
        dependency_length: DependencyLength 1
        min_iterations: MinIterations 1
        max_iterations: MaxIterations 8
        iteration_multiple: IterationMultiple 1
        peel_count: PeelCount 2
        partial_count: PartialCount 2
        several: Unroll|MaxIterations|PeelCount 8 1
      nest: {break: for for if break, continue: for switch continue}
    spirv: 1.4
    vars: {passes: 3}

  - name: unbounded_loop_control
    matrix: {loop_control: [Unroll, DontUnroll], outer: [while, do]}
    vars: {nest: "{{ outer }} loop if break"}

  - name: selection_control
    matrix:
      selection_control: [Flatten, DontFlatten]
      nest: {if: if else if, switch: else fall switch, break: while if else break, return: if switch return}
    spread: {carry: [phi, Private]}

  - name: function_control
    matrix: {function_control: [Inline, DontInline], carry: carriers}
    vars: {nest: while call do call if return}

  # The smallest form of `dontinline.private`: a callee's loop calls another, which counts a Private variable up to 8.
  - name: function_control.dontinline.private_counter
    template: stage.spvasm
    buffers: {a: [5]}
    vars:
      local_size: 1
      body: |
        {{ <input name="a" type="u32" /> }}
        %kept = OpVariable %ptr_Private_u32 Private
        %count = OpFunction %void DontInline %fn_void
          %count_entry = OpLabel
          %old = OpLoad %u32 %kept
          %new = OpIAdd %u32 %old %u32_1
          OpStore %kept %new
          OpReturn
        OpFunctionEnd
        %repeat = OpFunction %void DontInline %fn_void
          %repeat_entry = OpLabel
          OpBranch %turn
          %turn = OpLabel
          %counted = OpFunctionCall %void %count
          %seen = OpLoad %u32 %kept
          %more = OpULessThan %bool %seen %u32_8
          OpLoopMerge %done %turn None
          OpBranchConditional %more %turn %done
          %done = OpLabel
          OpReturn
        OpFunctionEnd
        OpStore %kept %a
        %repeated = OpFunctionCall %void %repeat
        %result = OpLoad %u32 %kept
        {{ <output name="result" type="u32" /> }}

  - name: weights
    matrix:
      weights: {likely: 1000 1, unlikely: 1 1000, never: 0 1, largest: 4294967294 1}
      exit: [guarded, direct]
    vars: {nest: do else while break}

  - name: deep
    matrix:
      nest:
        selections: if else fall default if else
        loops: for do once do for continue
        calls: call do call block call for call if return
    spread: {carry: carriers}

  # Shapes that are no chain of constructs.
  - name: graph
    matrix:
      graph:
        unreachable_if_merge: |
          head if merge -> left right, left -> return, right -> return, merge -> unreachable
        unreachable_switch_merge: |
          head loop done next -> pick, pick switch merge -> stay leave leave quit
          stay -> next, leave -> done, quit -> return, merge -> unreachable, next -> head, done -> return
        unreachable_loop_merge: |
          head loop done next -> test, test if stay -> stay quit, quit -> return, stay -> next
          next -> head, done -> unreachable
        unreachable_continue_target: |
          head loop done next -> test, test if merge -> left right, left -> done, right -> return
          merge -> unreachable, next -> head, done -> return
        break_or_continue: |
          head loop done next -> body, body -> done next, next -> head, done -> return
        single_block_loop: |
          head loop between head -> between head, between -> again
          again loop done again -> again done, done -> return
        header_to_continue_target: |
          head loop done next -> body next, body -> next, next -> head done, done -> return
        merge_is_a_header: |
          first if second -> then second, then -> second, second loop third next -> body third, body -> next
          next -> second, third switch done -> done one one two two, one -> two, two -> done, done -> return
        every_way_out: |
          head loop done next -> pick done, pick switch merge -> rest leave again again quit test test
          leave -> done, again -> next, quit -> return, test -> merge next, rest -> merge, merge -> next
          next -> head, done -> return
        conditional_fall_through: |
          pick switch done -> last one one two two three, one -> two done, two -> done three, three -> last
          last -> done, done -> return
        default_falls_into_first_case: |
          pick switch done -> default one one two two, default -> one, one -> two, two -> done, done -> return
        default_shares_a_case: |
          pick switch done -> both one one both two two, one -> both, both -> two, two -> done, done -> return
        else_if_chain: |
          a if a_end -> a_then b, a_then -> a_end, b if b_end -> b_then c, b_then -> b_end
          c if c_end -> c_then c_else, c_then -> c_end, c_else -> c_end, c_end -> b_end, b_end -> a_end, a_end -> return
        loops_in_both_arms: |
          head if done -> left right, left loop left_end left_next -> left_next left_end, left_next -> left
          left_end -> done, right loop right_end right -> right_end right, right_end -> done, done -> return
        callee_with_two_callers: |
          head if done -> left right, left call shared -> done, right call shared -> again, again call shared -> done
          done -> return
          function shared, top loop end next -> test end, test if stay -> stay quit, quit -> return, stay -> next
          next -> top, end -> return
    spread: {steering: steering, carry: carriers}

  # Phis that read one another.
  - name: phi
    template: flow_phi.spvasm
    matrix:
      order: {swap: 1 0, rotate_left: 1 2 0, rotate_right: 3 0 1 2, two_swaps: 2 3 0 1, shift: 1 2 3 0 3}
      form: [while, do, single_block, sometimes, nested]
    spread: {type: [u32, u8, u64, f32, v3i16, m2v2f32]}
    buffers: {a: "uniform(64, 0, max)"}
    max_rows: 256

  # Lines stand before the phis too.
  - name: debug_info
    matrix: {level: [lines, full], outer: constructs, inner: [if, fall, do, continuing, call]}
    debug_info: "{{ level }}"
    vars: {nest: "while {{ outer }} {{ inner }}"}
