# Variables: the order of loads and stores, large arrays and initializers. And shaders that are very large.
format: 1
suite: spirv.storage

axes:
  memories: {buffer: StorageBuffer, workgroup: Workgroup, function: Function, private: Private}
  own_memories: [Function, Private]

values:
  # Random bits, which choose the cells and the number of passes.
  values: uniform(256, 0, max)
  # Few enough that two of them often meet.
  indices: set(0 umax 1 6 33 101)

defaults:
  template: stage.spvasm
  max_rows: 256

cases:
  # A load in a loop, from a cell that the loop also stores to. The cell is in a buffer that the host has filled.
  - name: load_after_store
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        {{ <buffer name="cells" type="u32" /> }}
        %passes = OpUMod %u32 %a %u32_8
        OpBranch %head
        %head = OpLabel
        %left = OpPhi %u32 %passes %entry %next %body
        %sum = OpPhi %u32 %u32_0 %entry %next_sum %body
        %more = OpINotEqual %bool %left %u32_0
        OpLoopMerge %done %body None
        OpBranchConditional %more %body %done
        %body = OpLabel
        %cell = OpAccessChain %ptr_StorageBuffer_u32 %cells_buffer %u32_0 %row
        %old = OpLoad %u32 %cell
        %new = OpIAdd %u32 %old %u32_1
        OpStore %cell %new
        %seen = OpLoad %u32 %cell
        %next_sum = OpIAdd %u32 %sum %seen
        %next = OpISub %u32 %left %u32_1
        OpBranch %head
        %done = OpLabel
        {{ <output name="sum" type="u32" /> }}
    buffers: {a: [3, 0, 0x8000000f], cells: [10, 20, 30]}
    expect: {sum: [36, 0, 238], cells: [13, 20, 37]}

  - name: order
    template: storage_order.spvasm
    matrix:
      body:
        increment: "%old = OpLoad %T %fixed  %new = OpIAdd %T %old %x  OpStore %fixed %new  %seen = OpLoad %T %fixed"
        load_then_store: "%seen = OpLoad %T %one  OpStore %other %x"
        store_then_load: "OpStore %one %x  %seen = OpLoad %T %other"
        moving_store: "OpStore %moving %x  %seen = OpLoad %T %fixed"
        store_between_loads: "%old = OpLoad %T %one  OpStore %other %x  %new = OpLoad %T %one  %seen = OpISub %T %new %old"
        load_between_stores: "OpStore %one %x  %seen = OpLoad %T %other  OpStore %one %hash"
        swap: "%seen = OpLoad %T %one  %held = OpLoad %T %moving  OpStore %one %held  OpStore %moving %seen"
        copy_memory: "OpStore %moving %x  OpCopyMemory %fixed %one  %seen = OpLoad %T %other"
        whole_load: "OpStore %one %x  %all = OpLoad %cells_row %whole  %seen = OpCompositeExtract %T %all 2"
        whole_store: |
          %old = OpLoad %T %one
          %all = OpCompositeConstruct %cells_row %x %old %hash %start
          OpStore %whole %all
          %seen = OpLoad %T %other
        conditional_store: |
          %bit = OpBitwiseAnd %u32 %pass %u32_1
          %is_odd = OpIEqual %bool %bit %u32_1
          OpSelectionMerge %joined None
          OpBranchConditional %is_odd %odd %joined
          %odd = OpLabel
          OpStore %one %x
          OpBranch %joined
          %joined = OpLabel
          %seen = OpLoad %T %fixed
        callee_stores: "%poked = OpFunctionCall %void %poke %handle %i %x  %seen = OpLoad %T %other"
        callee_loads: "OpStore %other %x  %seen = OpFunctionCall %T %peek %handle %i  OpStore %other %hash"
      memory: memories

  - name: order.atomic
    template: storage_order.spvasm
    matrix: {memory: {buffer: StorageBuffer, workgroup: Workgroup}}
    vars: {body: "%old = OpAtomicIAdd %T %one %u32_2 %u32_0 %x  %seen = OpLoad %T %other"}

  # A store of one lane changes the vector, and a store of the vector each lane.
  - name: order.lane
    template: storage_order.spvasm
    matrix: {memory: memories}
    vars:
      type: v3u32
      body: |
        %lane = OpUMod %u32 %a %u32_3
        %lane_at = OpAccessChain %ptr_{{ memory }}_u32 %one %lane
        OpStore %other %x
        %old = OpLoad %u32 %lane_at
        %new = OpNot %u32 %old
        OpStore %lane_at %new
        %seen = OpLoad %T %other

  - name: order.width
    template: storage_order.spvasm
    matrix: {type: [u8, u16, u64], memory: {workgroup: Workgroup, private: Private}}
    vars: {body: "OpStore %one %x  %seen = OpLoad %T %other"}

  # Compilers keep a short array in registers and a long one in memory, so the lengths lie on both sides.
  # A fill of the whole array at once becomes a store for each element, which is slow to compile. So those are shorter.
  - name: array
    <<: &array
      template: storage_array.spvasm
      buffers: {i: indices, j: indices, k: indices}
      max_rows: 128
    matrix: {fill: [loop, partial, copy, whole, table, zero], memory: own_memories, size: [short, long]}
    vars: {length: "{{ 14 if size == 'short' else (300 if fill in ['loop', 'partial'] else 70) }}"}

  - name: array.of
    <<: *array
    matrix:
      of:
        u8: {scalar: u8, length: 131, fill: loop}
        u16: {scalar: u16, length: 67, fill: table}
        u64: {scalar: u64, length: 40, fill: partial}
        v3u32: {element: v3u32, parts: 3, length: 33, fill: loop}
        v4u32: {element: v4u32, parts: 4, length: 256, fill: partial}
        v3u16: {scalar: u16, element: v3u16, parts: 3, length: 9, fill: copy}
        arrays: {element: arr5_u32, parts: 5, length: 11, fill: table}
      memory: own_memories

  - name: array.stage
    <<: *array
    matrix: {stage: [vertex, tess_control, tess_eval, geometry, fragment]}
    vars: {memory: Private, length: 70, fill: loop}

  # The callee runs three times. It returns a part of its variable and then overwrites one: a Function variable must
  # be initialized again for each call, also once the callee is inlined in the loop, and a Private one must not.
  - name: initializer
    spread: {debug: [none, full]}
    debug_info: "{{ debug }}"
    matrix:
      of:
        scalar: {type: u32, value: "%u32_41", path: ""}
        vector: {type: v4u32, value: "%v4u32_5_6_7_8", path: INDEX}
        array: {type: arr2_u32, value: "%pair", path: INDEX, header: "%pair = OpConstantComposite %arr2_u32 %u32_5 %u32_6"}
        zero: {type: arr3_v2u32, value: "%null_arr3_v2u32", path: "%u32_2 INDEX"}
        struct:
          type: mixed
          value: "%nested"
          path: "%u32_1 INDEX INDEX"
          header: |
            %mixed = OpTypeStruct %bool %arr2_v2u32 %f32
            %rows = OpConstantComposite %arr2_v2u32 %v2u32_5_6 %null_v2u32
            %nested = OpConstantComposite %mixed %true %rows %f32_1p5
        spec_constant:
          type: v2u32
          value: "%special"
          path: INDEX
          header: "%special = OpSpecConstantComposite %v2u32 %spec_k_0_u32 %spec_k_1_u32"
      memory: own_memories
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        %callee = OpFunction %u32 None %fn_u32_u32
        %given = OpFunctionParameter %u32
        %callee_entry = OpLabel
        %variable = OpVariable %ptr_{{ memory }}_{{ type }} {{ memory }} {{ value }}
        {% if path %}%index = OpShiftRightLogical %u32 %given %u32_31{% endif %}
        %part = OpAccessChain %ptr_{{ memory }}_u32 %variable {{ path | replace(from="INDEX", to="%index") }}
        %found = OpLoad %u32 %part
        OpStore %part %given
        OpReturnValue %found
        OpFunctionEnd
        OpBranch %head
        %head = OpLabel
        %pass = OpPhi %u32 %u32_0 %entry %next %head
        %before = OpPhi %u32 %a %entry %hash %head
        %seen = OpFunctionCall %u32 %callee %before
        %scaled = OpIMul %u32 %before %u32_2654435769
        %hash = OpIAdd %u32 %scaled %seen
        %next = OpIAdd %u32 %pass %u32_1
        %more = OpINotEqual %bool %next %u32_3
        OpLoopMerge %done %head None
        OpBranchConditional %more %head %done
        %done = OpLabel
        {{ <output name="hash" type="u32" /> }}

  # Each workgroup must find zeros, and not what the one before it left.
  - name: initializer.workgroup
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        %shared = OpVariable %ptr_Workgroup_arr64_u32 Workgroup %null_arr64_u32
        %local = OpLoad %u32 %LocalInvocationIndex
        %own = OpAccessChain %ptr_Workgroup_u32 %shared %local
        %found = OpLoad %u32 %own Volatile
        OpStore %own %a Volatile
        {{ <output name="found" type="u32" /> }}

  # More values live across a loop than any register file holds.
  - name: large.pressure
    matrix: {count: [72, 264]}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        {% for n in range(end=count) %}%start_{{ n }} = OpIMul %u32 %a %u32_{{ 2 * n + 3 }} {% endfor %}
        %passes = OpShiftRightLogical %u32 %a %u32_30
        OpBranch %head
        %head = OpLabel
        %pass = OpPhi %u32 %u32_0 %entry %next %head
        {% for n in range(end=count) %}%old_{{ n }} = OpPhi %u32 %start_{{ n }} %entry %new_{{ n }} %head {% endfor %}
        {% for n in range(end=count) %}
          %new_{{ n }} = {{ "OpBitwiseXor" if n % 2 else "OpISub" }} %u32 %old_{{ n }} %old_{{ (7 * n + 1) % count }}
        {% endfor %}
        %next = OpIAdd %u32 %pass %u32_1
        %more = OpINotEqual %bool %pass %passes
        OpLoopMerge %done %head None
        OpBranchConditional %more %head %done
        %done = OpLabel
        {{ <output name="new" type="u32" count={count} /> }}
    max_rows: 64

  # Each step can be undone, so a wrong one anywhere changes the result.
  - name: large.chain
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        %x0 = OpCopyObject %u32 %a
        {% for n in range(end=750) %}
          %high{{ n }} = OpShiftRightLogical %u32 %x{{ n }} %u32_{{ 7 + n % 13 }}
          %mixed{{ n }} = OpBitwiseXor %u32 %x{{ n }} %high{{ n }}
          %scaled{{ n }} = OpIMul %u32 %mixed{{ n }} %u32_{{ 40503 + 2 * (n % 61) }}
          %x{{ n + 1 }} = OpIAdd %u32 %scaled{{ n }} %a
        {% endfor %}
        {{ <output name="x750" type="u32" /> }}
    max_rows: 64

  # Each entry is read. lavapipe takes most of a minute to compile a table of 1,024.
  - name: large.table
    matrix: {memory: own_memories}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        %entries = OpConstantComposite %arr256_u32 {% for n in range(end=256) %} %u32_{{ (n + 9) ** 5 % 4294967291 }}{% endfor %}
        %table = OpVariable %ptr_{{ memory }}_arr256_u32 {{ memory }} %entries
        %entry_at = OpAccessChain %ptr_{{ memory }}_u32 %table %a
        %result = OpLoad %u32 %entry_at
        {{ <output name="result" type="u32" /> }}
    buffers: {a: "shuffled(range(0, 255))"}

  - name: large.switch
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        OpSelectionMerge %done None
        OpSwitch %a %done {% for n in range(end=300) %} {{ n + n // 7 }} %case{{ n }}{% endfor %}
        {% for n in range(end=300) %}
          %case{{ n }} = OpLabel
          %value{{ n }} = OpIMul %u32 %a %u32_{{ n + 2 }}
          OpBranch %done
        {% endfor %}
        %done = OpLabel
        %result = OpPhi %u32 %u32_1 %entry {% for n in range(end=300) %} %value{{ n }} %case{{ n }}{% endfor %}
        {{ <output name="result" type="u32" /> }}
    buffers: {a: "shuffled(range(0, 383))"}
    max_rows: 384

  - name: large.branches
    template: flow.spvasm
    vars:
      graph: |
        {% for n in range(end=60) %}if{{ n }} if if{{ n + 1 }} -> then{{ n }} if{{ n + 1 }}, then{{ n }} -> if{{ n + 1 }}
        {% endfor %}if60 -> return
    max_rows: 64

  - name: large.calls
    template: flow.spvasm
    vars: {nest: "{% for n in range(end=40) %}call {% endfor %} if return", carry: Function}
    max_rows: 64
