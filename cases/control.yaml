format: 1
suite: spirv.control
defaults:
  template: stage.spvasm
cases:
  # The evaluator refuses OpKill, so these state their results. A 7 is a store that must not happen.
  # Helper invocations may run, but their stores have no effect. A row that runs twice stores the same values.
  - name: kill
    matrix:
      place:
        branch: |
          OpSelectionMerge %alive None
          OpBranchConditional %odd %dead %alive
          %dead = OpLabel
          OpKill
          %alive = OpLabel
        switch: |
          OpSelectionMerge %alive None
          OpSwitch %a %dead 2 %alive 4 %alive 6 %alive
          %dead = OpLabel
          OpKill
          %alive = OpLabel
        # It must end the caller too, unlike OpReturn.
        function: |
          %check = OpFunction %void None %fn_void_bool
          %doomed = OpFunctionParameter %bool
          %check_entry = OpLabel
          OpSelectionMerge %alive None
          OpBranchConditional %doomed %dead %alive
          %dead = OpLabel
          OpKill
          %alive = OpLabel
          OpReturn
          OpFunctionEnd
          %called = OpFunctionCall %void %check %odd
    vars:
      stage: fragment
      body: |
        {{ <input name="a" type="u32" /> }}
        %bit = OpBitwiseAnd %u32 %a %u32_1
        %odd = OpIEqual %bool %bit %u32_1
        %before = OpIAdd %u32 %a %u32_10
        {{ <output name="before" type="u32" /> }}
        {{ place }}
        %after = OpIAdd %u32 %a %u32_20
        {{ <output name="after" type="u32" /> }}
    buffers: {a: [1, 2, 4, 3, 5, 6], after: 7}
    expect:
      before: [11, 12, 14, 13, 15, 16]
      after: [7, 22, 24, 7, 7, 26]

  # No invocation survives, yet the shader is not dead code.
  - name: kill.always
    vars:
      stage: fragment
      body: |
        {{ <input name="a" type="u32" /> }}
        %before = OpIAdd %u32 %a %u32_10
        {{ <output name="before" type="u32" /> }}
        OpKill
        %unreached = OpLabel
        %after = OpIAdd %u32 %a %u32_20
        {{ <output name="after" type="u32" /> }}
    buffers: {a: [1, 2, 3], after: 7}
    expect: {before: [11, 12, 13], after: [7, 7, 7]}

  # Each pass marks its own element, and pass number a leaves first. OpReturn must give the same marks as OpKill.
  - name: kill.loop
    vars:
      stage: fragment
      leave: OpKill
      body: &loop |
        {{ <input name="a" type="u32" /> }}
        {{ <buffer name="marks" type="u32" count={3} /> }}
        OpBranch %start
        %start = OpLabel
        OpBranch %head
        %head = OpLabel
        %pass = OpPhi %u32 %u32_0 %start %next %again
        OpLoopMerge %done %again None
        OpBranch %test
        %test = OpLabel
        %last = OpIEqual %bool %pass %a
        OpSelectionMerge %stay None
        OpBranchConditional %last %go %stay
        %go = OpLabel
        {{ leave }}
        %stay = OpLabel
        %mark = OpAccessChain %ptr_StorageBuffer_u32 %marks_buffer %u32_0 %row %pass
        OpStore %mark %pass
        OpBranch %again
        %again = OpLabel
        %next = OpIAdd %u32 %pass %u32_1
        %more = OpINotEqual %bool %next %u32_3
        OpBranchConditional %more %head %done
        %done = OpLabel
        %after = OpIAdd %u32 %a %u32_20
        {{ <output name="after" type="u32" /> }}
    buffers: &loop_inputs {a: [2, 0, 3, 1], marks: [7, 7, 7], after: 7}
    expect: &loop_results
      marks: 0 1 7  7 7 7  0 1 2  0 7 7
      after: [7, 7, 23, 7]

  - name: return.loop
    matrix: {stage: stages}
    vars: {leave: OpReturn, body: *loop}
    buffers: *loop_inputs
    expect: *loop_results

  - name: return.branch
    matrix: {stage: stages}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        %before = OpNot %u32 %a
        {{ <output name="before" type="u32" /> }}
        %bit = OpBitwiseAnd %u32 %a %u32_1
        %odd = OpIEqual %bool %bit %u32_1
        OpSelectionMerge %stay None
        OpBranchConditional %odd %go %stay
        %go = OpLabel
        OpReturn
        %stay = OpLabel
        %after = OpIAdd %u32 %a %u32_20
        {{ <output name="after" type="u32" /> }}
    buffers: {after: 7}

  # It must end the callee alone.
  - name: return.function
    matrix: {stage: [compute, fragment]}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        %callee = OpFunction %void None %fn_void_u32_u32
        %value = OpFunctionParameter %u32
        %index = OpFunctionParameter %u32
        %callee_entry = OpLabel
        %bit = OpBitwiseAnd %u32 %value %u32_1
        %odd = OpIEqual %bool %bit %u32_1
        OpSelectionMerge %stay None
        OpBranchConditional %odd %go %stay
        %go = OpLabel
        OpReturn
        %stay = OpLabel
        {{ <output name="value" type="u32" index="%index" /> }}
        OpReturn
        OpFunctionEnd
        %called = OpFunctionCall %void %callee %a %row
        %after = OpNot %u32 %a
        {{ <output name="after" type="u32" /> }}
    buffers: {value: 7}

  # A barrier must keep an invocation's own stores in order, also where only some invocations reach it.
  # Scope 1 is Device and 2 is Workgroup. The semantics have UniformMemory, as Vulkan demands a storage class.
  - name: memory_barrier.divergent
    matrix:
      scope: {device: 1, workgroup: 2}
      semantics: {acquire: 0x42, release: 0x44, acquire_release: 0x48}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        %kept = OpNot %u32 %a
        {{ <output name="kept" type="u32" /> }}
        %bit = OpBitwiseAnd %u32 %a %u32_1
        %odd = OpIEqual %bool %bit %u32_1
        OpSelectionMerge %joined None
        OpBranchConditional %odd %fenced %joined
        %fenced = OpLabel
        OpMemoryBarrier %u32_{{ scope }} %u32_{{ semantics }}
        OpStore %kept_at %a
        OpBranch %joined
        %joined = OpLabel
        %result = OpLoad %u32 %kept_at
        {{ <output name="result" type="u32" /> }}

  # Whoever sees a partner's flag must see its data. Nothing waits for the flag, as Vulkan promises no forward progress.
  - name: memory_barrier.message
    matrix:
      reach:
        workgroup: {scope: 2, distance: 32}
        device: {scope: 1, distance: 64}
    vars:
      body: |
        {{ <buffer name="data" type="u32" /> }}
        {{ <buffer name="flag" type="u32" /> }}
        OpDecorate %data_buffer Coherent
        OpDecorate %flag_buffer Coherent
        %my_data = OpAccessChain %ptr_StorageBuffer_u32 %data_buffer %u32_0 %row
        %my_flag = OpAccessChain %ptr_StorageBuffer_u32 %flag_buffer %u32_0 %row
        OpStore %my_data %u32_1
        OpMemoryBarrier %u32_{{ scope }} %u32_0x44
        OpAtomicStore %my_flag %u32_{{ scope }} %u32_0 %u32_1
        %partner = OpBitwiseXor %u32 %row %u32_{{ distance }}
        %its_data = OpAccessChain %ptr_StorageBuffer_u32 %data_buffer %u32_0 %partner
        %its_flag = OpAccessChain %ptr_StorageBuffer_u32 %flag_buffer %u32_0 %partner
        %flagged = OpAtomicLoad %u32 %its_flag %u32_{{ scope }} %u32_0
        %ready = OpIEqual %bool %flagged %u32_1
        OpSelectionMerge %done None
        OpBranchConditional %ready %read %done
        %read = OpLabel
        OpMemoryBarrier %u32_{{ scope }} %u32_0x42
        %received = OpLoad %u32 %its_data
        OpBranch %done
        %done = OpLabel
        %fresh = OpPhi %u32 %u32_1 %entry %received %read
        {{ <output name="fresh" type="u32" /> }}
    rows: 4096
    buffers: {data: 0, flag: 0}
    expect: {fresh: "repeat(4096, 1)", data: "repeat(4096, 1)", flag: "repeat(4096, 1)"}
