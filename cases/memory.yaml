# Arrays in Function, Private and Workgroup memory, with indices known only at run time.
format: 1
suite: spirv.memory

axes:
  types: [i8, u16, f16, i32, f32, u64, f64, bool]

defaults:
  template: instruction.spvasm
  vars:
    T: "{{ type | vector(size=shape) }}"
    domain: "{{ 'booleans' if type == 'bool' else 'edges random(256)' }}"
  buffers: {a: "{{ domain }}"}
  max_rows: 4096

cases:
  # Fills an array with a, overwrites element c with b, and reads element d. Short arrays stay in registers, and long
  # ones go to scratch memory.
  - name: array
    matrix:
      class: [Function, Private]
      length: [3, 40]
      type: types
      copy: {direct: {}, loaded: {}, copy_memory: {}}
    when: copy == "direct" or length == 3
    spread: {shape: shapes, stage: stages}
    buffers: {b: "{{ domain }}", c: &places "range(0, {{ length - 1 }})", d: *places}
    vars:
      signature: "{{ type }} {{ type }} u32! i32! -> {{ type }}"
      array: "arr{{ length }}_{{ T }}"
      body: |
        %kept = OpVariable %ptr_{{ class }}_{{ array }} {{ class }}
        %filled = OpCompositeConstruct %{{ array }} {% for _ in range(end=length) %}%a {% endfor %}
        OpStore %kept %filled
        %to = OpAccessChain %ptr_{{ class }}_{{ T }} %kept %c
        OpStore %to %b
        {% if copy != "direct" %}%copy = OpVariable %ptr_{{ class }}_{{ array }} {{ class }}{% endif %}
        {% if copy == "loaded" %}%whole = OpLoad %{{ array }} %kept  OpStore %copy %whole{% endif %}
        {% if copy == "copy_memory" %}OpCopyMemory %copy %kept{% endif %}
        %from = OpInBoundsAccessChain %ptr_{{ class }}_{{ T }} {{ "%kept" if copy == "direct" else "%copy" }} %d
        %result = OpLoad %{{ T }} %from

  - name: vector_component
    matrix: {class: [Function, Private], type: types}
    spread: {shape: vectors, stage: stages}
    buffers: {b: "{{ domain }}", c: "range(0, {{ shape - 1 }})"}
    vars:
      signature: "{{ type }} {{ type }}! u32! -> {{ type }}"
      body: |
        %kept = OpVariable %ptr_{{ class }}_{{ T }} {{ class }}
        OpStore %kept %a
        %to = OpAccessChain %ptr_{{ class }}_{{ type }} %kept %c
        OpStore %to %b
        %result = OpLoad %{{ T }} %kept

  - name: pointer_parameter
    matrix: {class: [Function, Private], type: types}
    spread: {shape: shapes, stage: stages}
    buffers: {b: "{{ domain }}"}
    vars:
      signature: "{{ type }} {{ type }} -> {{ type }} {{ type }}"
      body: |
        %kept = OpVariable %ptr_{{ class }}_{{ T }} {{ class }}
        OpStore %kept %a
        %result = OpFunctionCall %{{ T }} %exchange %kept %b
        %second = OpLoad %{{ T }} %kept
        %signature = OpTypeFunction %{{ T }} %ptr_{{ class }}_{{ T }} %{{ T }}
        %exchange = OpFunction %{{ T }} None %signature
        %pointer = OpFunctionParameter %ptr_{{ class }}_{{ T }}
        %new = OpFunctionParameter %{{ T }}
        %start = OpLabel
        %old = OpLoad %{{ T }} %pointer
        OpStore %pointer %new
        OpReturnValue %old
        OpFunctionEnd

  # Each invocation takes the value of the one n places on in workgroup n, then of the one that mirrors it.
  - name: workgroup_exchange
    matrix: {local_size: [8, 64, 128], type: types}
    spread: {shape: shapes}
    rows: 1024
    vars:
      signature: "{{ type }} -> {{ type }}"
      body: |
        %shared = OpVariable %ptr_Workgroup_arr{{ local_size }}_{{ T }} Workgroup
        %local = OpLoad %u32 %LocalInvocationIndex
        %own = OpAccessChain %ptr_Workgroup_{{ T }} %shared %local
        OpStore %own %a
        {{ <barrier /> }}
        %group = OpUDiv %u32 %row %u32_{{ local_size }}
        %ahead = OpIAdd %u32 %local %group
        %next = OpBitwiseAnd %u32 %ahead %u32_{{ local_size - 1 }}
        %from = OpAccessChain %ptr_Workgroup_{{ T }} %shared %next
        %taken = OpLoad %{{ T }} %from
        {{ <barrier /> }}
        OpStore %own %taken
        {{ <barrier /> }}
        %mirror = OpISub %u32 %u32_{{ local_size - 1 }} %local
        %across = OpAccessChain %ptr_Workgroup_{{ T }} %shared %mirror
        %result = OpLoad %{{ T }} %across

  # A running sum over half the workgroup, with barriers inside a loop.
  - name: workgroup_scan
    matrix: {local_size: [32, 128], type: [u8, i16, u32, i64]}
    spread: {shape: shapes}
    vars:
      signature: "{{ type }} -> {{ type }}"
      body: |
        %shared = OpVariable %ptr_Workgroup_arr{{ local_size }}_{{ T }} Workgroup
        %local = OpLoad %u32 %LocalInvocationIndex
        %own = OpAccessChain %ptr_Workgroup_{{ T }} %shared %local
        OpBranch %step
        %step = OpLabel
        %reach = OpPhi %u32 %u32_1 %entry %further %step
        %sum = OpPhi %{{ T }} %a %entry %result %step
        OpStore %own %sum
        {{ <barrier /> }}
        %back = OpISub %u32 %local %reach
        %index = OpBitwiseAnd %u32 %back %u32_{{ local_size - 1 }}
        %from = OpAccessChain %ptr_Workgroup_{{ T }} %shared %index
        %other = OpLoad %{{ T }} %from
        {{ <barrier /> }}
        %result = OpIAdd %{{ T }} %sum %other
        %further = OpShiftLeftLogical %u32 %reach %u32_1
        %more = OpULessThan %bool %further %u32_{{ local_size // 2 }}
        OpLoopMerge %done %step None
        OpBranchConditional %more %step %done
        %done = OpLabel

  - name: workgroup_zero_initialized
    matrix: {type: types}
    spread: {shape: shapes}
    buffers: {b: booleans}
    vars:
      signature: "{{ type }} bool -> {{ type }}"
      body: |
        %shared = OpVariable %ptr_Workgroup_arr64_{{ T }} Workgroup %null_arr64_{{ T }}
        %local = OpLoad %u32 %LocalInvocationIndex
        %own = OpAccessChain %ptr_Workgroup_{{ T }} %shared %local
        %zero = OpLoad %{{ T }} %own
        OpStore %own %a
        %result = OpSelect %{{ T }} %b %a %zero

  - name: array_length
    template: stage.spvasm
    matrix: {type: [u8, i16, v3u32, f64], length: [1, 77]}
    spread: {shape: {scalar: 1}, stage: stages}
    lengths: {a: "{{ 4 * length }}"}
    vars:
      body: |
        {{ <buffer name="a" type={type} read_only={true} /> }}
        %result = OpArrayLength %u32 %a_buffer 0
        {{ <output name="result" type="u32" /> }}
