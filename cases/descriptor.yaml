# Arrays of buffers, descriptor sets, and accesses out of range under the robustness features.
format: 1
suite: spirv.descriptor

axes:
  indices:
    constant: {}
    spec_constant: {specialized: 3}
    push_constant: {pushed: 1}
    workgroup: {}
    non_uniform: {}
  rules: {robust: robustBufferAccess, robust2: robustBufferAccess2}
  some_stages: [compute, vertex, fragment]

values:
  # Indices on both sides of a short buffer's end, and far past it. No offset reaches 2^31.
  strays: range(0, 47) 63 64 255 256 1023 1024 65535 65536 0xffffff

defaults:
  template: buffer_array.spvasm
  debug_info: "{{ debug }}"
  rows: 256
  vars:
    debug: none
    type: u32
    # VUID-RuntimeSpirv-None-10148: the pointer that is accessed carries the decoration.
    mark: "{{ 'OpDecorate %at NonUniform' if index | default(value='') == 'non_uniform' else '' }}"

cases:
  - name: array.load
    matrix: {class: {storage: StorageBuffer, uniform: Uniform}, index: indices}
    when: index != "workgroup" or stage == "compute"
    spread: {type: [u32, v4f32, u64], stage: some_stages, debug: debug_levels}
    <<: &indexed
      specialize: {0: "{{ specialized | default(value='') }}"}
      buffers: {a: "random(256)", chosen: "{{ pushed | default(value='') }}", bins: "random(256)"}
    vars: &load
      length: 16
      read_only: true
      body: |
        %element = OpUMod %u32 %row %u32_16
        %at = OpAccessChain %ptr_{{ class }}_{{ type }} %bins_buffer %k %u32_0 %element  {{ mark }}
        %result = OpLoad %{{ type }} %at
        {{ <output name="result" type={type} /> }}

  - name: runtime_array.load
    matrix: {class: {storage: StorageBuffer, uniform: Uniform}, index: indices}
    descriptors: {bins: 5}
    <<: *indexed
    vars: {<<: *load, size: runtime}

  # The other three buffers must keep their values.
  - name: array.store
    matrix: {index: indices}
    when: index != "workgroup" or stage == "compute"
    spread: {type: [u32, v3u32, u8], stage: some_stages, debug: debug_levels}
    <<: *indexed
    vars:
      body: |
        {{ <input name="b" type={type} /> }}
        %at = OpAccessChain %ptr_StorageBuffer_{{ type }} %bins_buffer %k %u32_0 %row  {{ mark }}
        OpStore %at %b

  # Many invocations update one counter in each buffer.
  - name: array.atomic.contended
    matrix: {op: [IAdd, UMax, SMin, Xor], index: [workgroup, non_uniform]}
    spread: {debug: [none, full]}
    buffers: {a: "random(256)", bins: "random(4)"}
    vars:
      length: 1
      body: |
        %at = OpAccessChain %ptr_StorageBuffer_u32 %bins_buffer %k %u32_0 %u32_0  {{ mark }}
        %old = OpAtomic{{ op }} %u32 %at %u32_1 %u32_0 %a

  - name: array.atomic.own
    matrix:
      op:
        exchange: OpAtomicExchange %u32 %at %u32_1 %u32_0 %a
        compare_exchange: OpAtomicCompareExchange %u32 %at %u32_1 %u32_0 %u32_0 %a %k
        increment: OpAtomicIIncrement %u32 %at %u32_1 %u32_0
        load: OpAtomicLoad %u32 %at %u32_1 %u32_0
      index: [workgroup, non_uniform]
    buffers: {a: "random(256)", bins: "range(0, 4)"}
    vars:
      body: |
        %at = OpAccessChain %ptr_StorageBuffer_u32 %bins_buffer %k %u32_0 %row  {{ mark }}
        %result = {{ op }}
        {{ <output name="result" type="u32" /> }}

  - name: array.length
    matrix: {index: indices}
    <<: *indexed
    lengths: {bins.0: 3, bins.1: 64, bins.2: 1, bins.3: 77}
    vars:
      read_only: true
      body: |
        %at = OpAccessChain %ptr_StorageBuffer_bins_block %bins_buffer %k  {{ mark }}
        %result = OpArrayLength %u32 %at 0
        {{ <output name="result" type="u32" /> }}

  # Hardware loops over the distinct indices of a subgroup, and that loop must fit into the shader's own control flow.
  - name: array.non_uniform
    matrix:
      class: {storage: StorageBuffer, uniform: Uniform}
      within:
        branch: |
          %is_small = OpULessThan %bool %a %u32_0x40000000
          OpSelectionMerge %joined None
          OpBranchConditional %is_small %taken %joined
          %taken = OpLabel
          %at = OpAccessChain %pointer %bins_buffer %k %u32_0 %element
          %loaded = OpLoad %u32 %at
          OpBranch %joined
          %joined = OpLabel
          %result = OpPhi %u32 %loaded %taken %a %entry
        loop: |
          OpBranch %turn
          %turn = OpLabel
          %bin = OpPhi %u32 %k %entry %next %turn  OpDecorate %bin NonUniform
          %sum = OpPhi %u32 %u32_0 %entry %result %turn
          %at = OpAccessChain %pointer %bins_buffer %bin %u32_0 %element
          %loaded = OpLoad %u32 %at
          %result = OpIAdd %u32 %sum %loaded
          %next = OpIAdd %u32 %bin %u32_1
          %more = OpULessThan %bool %next %u32_4
          OpLoopMerge %done %turn None
          OpBranchConditional %more %turn %done
          %done = OpLabel
        callee: |
          %result = OpFunctionCall %u32 %fetch %k %element
          %fetch = OpFunction %u32 None %fn_u32_u32_u32
          %bin = OpFunctionParameter %u32  OpDecorate %bin NonUniform
          %place = OpFunctionParameter %u32
          %start = OpLabel
          %at = OpAccessChain %pointer %bins_buffer %bin %u32_0 %place
          %loaded = OpLoad %u32 %at
          OpReturnValue %loaded
          OpFunctionEnd
        dependent: |
          %first_at = OpAccessChain %pointer %bins_buffer %k %u32_0 %element  OpDecorate %first_at NonUniform
          %first = OpLoad %u32 %first_at
          %bin = OpBitwiseAnd %u32 %first %u32_3  OpDecorate %bin NonUniform
          %at = OpAccessChain %pointer %bins_buffer %bin %u32_0 %element
          %result = OpLoad %u32 %at
        two_chains: |
          %bin_at = OpAccessChain %bin_pointer %bins_buffer %k  OpDecorate %bin_at NonUniform
          %at = OpAccessChain %pointer %bin_at %u32_0 %element
          %result = OpLoad %u32 %at
    spread: {stage: [compute, fragment], debug: [none, full]}
    buffers: {a: "random(256)", bins: "random(256)"}
    vars:
      index: non_uniform
      length: 16
      read_only: true
      body: |
        %pointer = OpTypePointer {{ class }} %u32
        %bin_pointer = OpTypePointer {{ class }} %bins_block
        %element = OpUMod %u32 %row %u32_16
        {{ within }} {{ mark }}
        {{ <output name="result" type="u32" /> }}

  # Three inputs and the output, each at its [set, binding]. Every device has four sets.
  - name: sets
    template: stage.spvasm
    matrix:
      placed:
        one_each: {at: [[0, 0], [1, 0], [2, 0], [3, 0]]}
        reversed: {at: [[3, 3], [2, 2], [1, 1], [0, 0]]}
        last_only: {at: [[3, 2], [3, 0], [3, 3], [3, 1]]}
        empty_between: {at: [[0, 1], [3, 1], [0, 0], [3, 0]]}
        sparse: {at: [[1, 200], [1, 7], [0, 31], [1, 32]]}
    spread: {stage: some_stages, debug: debug_levels}
    buffers: {a: "random(256)", b: "random(256)", c: "random(16)"}
    vars:
      body: |
        {% for name in ["a", "b", "c", "result"] %}
          OpDecorate %{{ name }}_buffer DescriptorSet {{ at[loop.index0][0] }}
          OpDecorate %{{ name }}_buffer Binding {{ at[loop.index0][1] }}
        {% endfor %}
        {{ <input name="a" type="u32" /> }} {{ <input name="b" type="u32" /> }}
        %element = OpUMod %u32 %row %u32_16
        {{ <input name="c" type="u32" class="Uniform" length={16} stride={16} index="%element" /> }}
        %difference = OpISub %u32 %a %b
        %result = OpBitwiseXor %u32 %difference %c
        {{ <output name="result" type="u32" /> }}

  # The buffer ends after 24 elements, or its descriptor does.
  - name: out_of_range.load
    template: stage.spvasm
    matrix: {rule: rules, end: [buffer, range], type: [u8, u32, v3u32, v4f32, u64]}
    requires: "{{ rule }}"
    rows: 64
    lengths: {data: "{{ 24 if end == 'buffer' else 64 }}"}
    ranges: {data: "{{ 24 * (type | stride) }}"}
    buffers: {a: strays, data: "random(256)"}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }} {{ <input name="data" type={type} index="%a" /> }}
        %result = OpCopyObject %{{ type }} %data
        {{ <output name="result" type={type} /> }}

  # The range ends within a vector, whose 32-bit parts may be checked one by one.
  - name: out_of_range.load.partial
    template: stage.spvasm
    matrix: {rule: rules, bytes: [100, 104, 108]}
    requires: "{{ rule }}"
    rows: 64
    lengths: {data: 16}
    ranges: {data: "{{ bytes }}"}
    buffers: {a: "range(0, 15)", data: "random(256)"}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }} {{ <input name="data" type="v4u32" index="%a" /> }}
        %result = OpVectorShuffle %v4u32 %data %data 3 2 1 0
        {{ <output name="result" type="v4u32" /> }}

  # The index is within the array's type, but not within the range.
  - name: out_of_range.load.uniform
    template: stage.spvasm
    matrix: {rule: rules, bytes: [256, 272]}
    spread: {stage: some_stages, type: [u32, v4f32, v2u32]}
    requires: "{{ rule }}"
    rows: 64
    ranges: {data: "{{ bytes }}"}
    buffers: {a: "range(0, 63)", data: "random(256)"}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        {{ <input name="data" type={type} class="Uniform" length={64} stride={16} index="%a" /> }}
        %result = OpCopyObject %{{ type }} %data
        {{ <output name="result" type={type} /> }}

  # Each buffer of the array has a length of its own.
  - name: out_of_range.load.array
    matrix: {rule: rules, index: [workgroup, non_uniform]}
    requires: "{{ rule }}"
    lengths: {bins.0: 9, bins.1: 64, bins.2: 20, bins.3: 33}
    buffers: {a: "random(256)", bins: "random(256)"}
    vars:
      read_only: true
      body: |
        %element = OpUMod %u32 %row %u32_47
        %at = OpAccessChain %ptr_StorageBuffer_u32 %bins_buffer %k %u32_0 %element  {{ mark }}
        %result = OpLoad %u32 %at
        {{ <output name="result" type="u32" /> }}

  # Rows from 24 on write past the range: just past it, or far. The buffers on either side must get only their own values.
  - name: out_of_range.write
    template: stage.spvasm
    matrix:
      rule: rules
      access:
        store: {type: u32}
        store_byte: {type: u8}
        store_vector: {type: v4u32}
        atomic: {type: u32}
      reach: {near: 1, far: 4099}
    requires: "{{ rule }}"
    rows: 64
    lengths: {data: 64}
    ranges: {data: "{{ 24 * (type | stride) }}"}
    buffers: {a: "random(256)", data: "random(256)"}
    vars:
      body: |
        {{ <input name="a" type={type} /> }}
        %before = OpNot %u32 %row  {{ <output name="before" type="u32" /> }}
        {{ <buffer name="data" type={type} /> }}
        %is_within = OpULessThan %bool %row %u32_24
        %stray = OpIMul %u32 %row %u32_{{ reach }}
        %element = OpSelect %u32 %is_within %row %stray
        %at = OpAccessChain %ptr_StorageBuffer_{{ type }} %data_buffer %u32_0 %element
        {% if access == "atomic" %}%old = OpAtomicIAdd %u32 %at %u32_1 %u32_0 %a{% else %}OpStore %at %a{% endif %}
        %after = OpIAdd %u32 %row %u32_7  {{ <output name="after" type="u32" /> }}

  # The length of a runtime array follows the descriptor's range, rounded down to whole elements.
  - name: range.array_length
    template: stage.spvasm
    matrix: {type: [u32, v4u32], bytes: [16, 100]}
    rows: 64
    lengths: {data: 64}
    ranges: {data: "{{ bytes }}"}
    vars:
      body: |
        {{ <buffer name="data" type={type} read_only={true} /> }}
        %result = OpArrayLength %u32 %data_buffer 0
        {{ <output name="result" type="u32" /> }}

  # `array.non_uniform.*.loop` without its descriptors: an invocation that leaves a loop early keeps its last sum.
  - name: value_after_loop
    template: stage.spvasm
    rows: 4
    buffers: {a: [3, 2, 1, 0]}
    expect: {result: [3, 5, 6, 6]}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        OpBranch %turn
        %turn = OpLabel
        %count = OpPhi %u32 %a %entry %next %turn
        %sum = OpPhi %u32 %u32_0 %entry %result %turn
        %term = OpLoad %u32 %a_at
        %step = OpISub %u32 %count %a
        %whole = OpIAdd %u32 %term %step
        %result = OpIAdd %u32 %sum %whole
        %next = OpIAdd %u32 %count %u32_1
        %more = OpULessThan %bool %next %u32_4
        OpLoopMerge %done %turn None
        OpBranchConditional %more %turn %done
        %done = OpLabel
        {{ <output name="result" type="u32" /> }}
