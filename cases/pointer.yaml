# Buffer device addresses, variable pointers, and accesses that may meet through either.
format: 1
suite: spirv.pointer

axes:
  forms: [pointer, u64, v2u32]
  carriers: {push_constant: PushConstant, uniform: Uniform, storage: StorageBuffer}
  some_stages: [compute, vertex, fragment]
  # Where variable pointers point. The capability for storage buffers alone keeps them within one buffer.
  places:
    one_buffer: {class: StorageBuffer, capability: VariablePointersStorageBuffer}
    workgroup: {class: Workgroup, capability: VariablePointers}

values:
  few: first(12, edges) random(20)
  links: {u64: address(words) address(words.1), other: few}

defaults:
  template: addresses.spvasm
  debug_info: "{{ debug }}"
  max_rows: 256
  vars:
    debug: none
    P: ptr_PhysicalStorageBuffer
    words: '{{ <buffer name="words" type="u32" class="PhysicalStorageBuffer" length={16} read_only={true} /> }}'
    operands: '{{ <input name="a" type="u32" /> }} {{ <input name="b" type="u32" /> }}'
    output: '{{ <output name="result" type="u32" /> }}'
    # A bit of `a` that differs from row to row.
    odd: "%low_bit = OpBitwiseAnd %u32 %a %u32_1  %odd = OpINotEqual %bool %low_bit %u32_0"

cases:
  - name: address.root
    matrix: {form: forms, carrier: carriers}
    spread: {stage: some_stages, debug: debug_levels}
    buffers: {roots: address(source) address(target)}
    vars: &copy
      type: u32
      alignment: 4
      pointers: {from: source, to: target}
      body: |
        {{ <buffer name="source" type={type} class="PhysicalStorageBuffer" read_only={true} /> }}
        {{ <buffer name="target" type={type} class="PhysicalStorageBuffer" /> }}
        {{ <input name="a" type={type} /> }}
        %source_at = OpAccessChain %{{ P }}_{{ type }} %from %u32_0 %row
        %result = OpLoad %{{ type }} %source_at Aligned {{ alignment }}
        %target_at = OpAccessChain %{{ P }}_{{ type }} %to %u32_0 %row
        OpStore %target_at %a Aligned {{ alignment }}
        {{ <output name="result" type={type} /> }}

  # A compiler may widen an access as far as its alignment allows.
  - name: address.access
    matrix: {type: [u8, v3u8, v4i8, i16, v3f16, v2u32, v3f32, v4u32, f64, v2u64], aligned: [component, whole]}
    when: aligned == "component" or type | components > 1
    buffers: {roots: address(source) address(target), a: few, source: few}
    vars:
      <<: *copy
      carrier: StorageBuffer
      alignment: "{{ type | stride if aligned == 'whole' else (type | width) // 8 }}"

  # A struct holds an address, which is followed.
  - name: address.in_struct
    template: stage.spvasm
    matrix:
      layout:
        last: {members: "%u32 %link_target", offsets: [0, 8], bias: [0], target: [1]}
        first: {members: "%link_target %u32", offsets: [0, 8], bias: [1], target: [0]}
        nested: {members: "%v2u32 %inner", offsets: [0, 16], bias: [0, 1], target: [1, 1]}
        in_array: {members: "%u32 %pair", offsets: [24, 0], bias: [0], target: [1, 1]}
      fetch: [whole, member, copied]
    spread: {stage: [compute, fragment], debug: [none, full]}
    buffers: {links: links}
    vars:
      body: |
        {{ words }}
        %link_target = OpTypePointer PhysicalStorageBuffer %words_block
        {% if layout == "nested" %}
          %inner = OpTypeStruct %u32 %link_target
          OpMemberDecorate %inner 0 Offset 0  OpMemberDecorate %inner 1 Offset 8
        {% elif layout == "in_array" %}
          %pair = OpTypeArray %link_target %u32_2  OpDecorate %pair ArrayStride 8
        {% endif %}
        %link = OpTypeStruct {{ members }}
        {% for offset in offsets %}OpMemberDecorate %link {{ loop.index0 }} Offset {{ offset }} {% endfor %}
        %links_array = OpTypeRuntimeArray %link  OpDecorate %links_array ArrayStride 32
        %links_block = OpTypeStruct %links_array  OpDecorate %links_block Block
        OpMemberDecorate %links_block 0 Offset 0  OpMemberDecorate %links_block 0 NonWritable
        %links_buffer = OpVariable %ptr_StorageBuffer_links_block StorageBuffer
        %link_at = OpAccessChain %ptr_StorageBuffer_link %links_buffer %u32_0 %row
        {% if fetch == "member" %}
          %bias_at = OpAccessChain %ptr_StorageBuffer_u32 %link_at %u32_{{ bias | join(sep=" %u32_") }}
          %bias = OpLoad %u32 %bias_at
          %target_at = OpAccessChain %ptr_StorageBuffer_link_target %link_at %u32_{{ target | join(sep=" %u32_") }}
          %target = OpLoad %link_target %target_at
        {% else %}
          %whole = OpLoad %link %link_at
          {% if fetch == "copied" %}%copied = OpCompositeInsert %link %row %whole {{ bias | join(sep=" ") }}{% endif %}
          %bias = OpCompositeExtract %u32 %{{ fetch }} {{ bias | join(sep=" ") }}
          %target = OpCompositeExtract %link_target %{{ fetch }} {{ target | join(sep=" ") }}
        {% endif %}
        %index = OpUMod %u32 %row %u32_16
        %word_at = OpAccessChain %{{ P }}_u32 %target %u32_0 %index
        %word = OpLoad %u32 %word_at Aligned 4
        %result = OpIAdd %u32 %word %bias
        {{ output }}

  # From the middle of a buffer, `a` words forwards or back.
  - name: address.offset
    matrix:
      by:
        add: |
          %start = OpConvertPtrToU %u64 %middle
          %wide = OpSConvert %u64 %bytes
          %sum = OpIAdd %u64 %start %wide
          %moved = OpConvertUToPtr %ptr_PhysicalStorageBuffer_u32 %sum
        bitcast: |
          %start = OpBitcast %i64 %middle
          %wide = OpSConvert %i64 %bytes
          %sum = OpISub %i64 %start %wide
          %moved = OpBitcast %ptr_PhysicalStorageBuffer_u32 %sum
        carry: |
          %start = OpBitcast %v2u32 %middle
          %start_low = OpCompositeExtract %u32 %start 0
          %start_high = OpCompositeExtract %u32 %start 1
          %added = OpIAddCarry %struct_u32_u32 %start_low %bytes
          %low = OpCompositeExtract %u32 %added 0
          %carry = OpCompositeExtract %u32 %added 1
          %sign = OpShiftRightArithmetic %u32 %bytes %u32_31
          %rise = OpIAdd %u32 %sign %carry
          %high = OpIAdd %u32 %start_high %rise
          %sum = OpCompositeConstruct %v2u32 %low %high
          %moved = OpBitcast %ptr_PhysicalStorageBuffer_u32 %sum
    spread: {form: forms, debug: debug_levels}
    buffers: {roots: address(words), a: "range(-7, 7)"}
    vars:
      pointers: {base: words}
      body: |
        {{ words }} {{ <input name="a" type="i32" /> }}
        %middle = OpAccessChain %ptr_PhysicalStorageBuffer_u32 %base %u32_0 %u32_8
        %bytes = OpIMul %u32 %a %u32_4
        {{ by }}
        %result = OpLoad %u32 %moved Aligned 4
        {{ output }}

  # Element is signed, whatever its type, and steps by the pointer's ArrayStride.
  - name: address.ptr_access_chain
    matrix: {index: [i16, i32, u32, i64], stride: [4, 12, 32]}
    buffers: {roots: address(table), a: "bits_of(i64, range(-7, 7))"}
    lengths: {table: 128}
    vars:
      pointers: {base: table}
      body: |
        {{ <buffer name="table" type="u32" class="PhysicalStorageBuffer" read_only={true} /> }}
        {{ <input name="a" type={index} /> }}
        %stepping = OpTypePointer PhysicalStorageBuffer %u32  OpDecorate %stepping ArrayStride {{ stride }}
        %middle = OpAccessChain %stepping %base %u32_0 %u32_64
        %moved = OpPtrAccessChain %stepping %middle %a
        %result = OpLoad %u32 %moved Aligned 4
        {{ output }}

  # The address of a word is itself the result.
  - name: address.stored
    matrix:
      as:
        pointer: {type: ptr_PhysicalStorageBuffer_u32, op: CopyObject}
        u64: {type: u64, op: ConvertPtrToU}
        v2u32: {type: v2u32, op: Bitcast}
    spread: {stage: some_stages, debug: debug_levels}
    buffers: {roots: address(words), a: "range(0, 15)"}
    vars:
      pointers: {base: words}
      body: |
        {{ words }} {{ <input name="a" type="u32" /> }}
        %result_array = OpTypeRuntimeArray %{{ type }}  OpDecorate %result_array ArrayStride 8
        %result_block = OpTypeStruct %result_array  OpDecorate %result_block Block
        OpMemberDecorate %result_block 0 Offset 0
        %result_buffer = OpVariable %ptr_StorageBuffer_result_block StorageBuffer
        %word_at = OpAccessChain %{{ P }}_u32 %base %u32_0 %a
        %result = Op{{ op }} %{{ type }} %word_at
        %result_at = OpAccessChain %ptr_StorageBuffer_{{ type }} %result_buffer %u32_0 %row
        OpStore %result_at %result

  # Words are stored, and a part of them is read back as another type.
  - name: address.reinterpret
    matrix: {type: [u8, v2u8, i16, v2u32, u64]}
    buffers: {roots: address(cells), a: few, b: "range(0, {{ 16 // (type | stride) - 1 }})"}
    vars:
      pointers: {base: cells}
      body: |
        {{ <buffer name="cells" type="v4u32" class="PhysicalStorageBuffer" /> }}
        {{ <input name="a" type="v4u32" /> }} {{ <input name="b" type="u32" /> }}
        {% if type | width < 32 %}OpCapability Int{{ type | width }}{% endif %}
        %parts = OpTypePointer PhysicalStorageBuffer %{{ type }}  OpDecorate %parts ArrayStride {{ type | stride }}
        %cell = OpAccessChain %{{ P }}_v4u32 %base %u32_0 %row
        OpStore %cell %a Aligned 16
        %first = OpBitcast %parts %cell
        %part = OpPtrAccessChain %parts %first %b
        %result = OpLoad %{{ type }} %part Aligned {{ type | stride }}
        {{ <output name="result" type={type} /> }}

  # Each row takes one of two buffers.
  - name: address.choose
    matrix:
      by:
        select: "%chosen = OpSelect %pointer %odd %one %other"
        phi: &by_phi |
          OpSelectionMerge %joined None
          OpBranchConditional %odd %taken %joined
          %taken = OpLabel  OpBranch %joined
          %joined = OpLabel
          %chosen = OpPhi %pointer %one %taken %other %entry
        call: |
          %chosen = OpFunctionCall %pointer %choose %odd %one %other
          %choose = OpFunction %pointer None %fn_pointer_bool_pointer_pointer
          %which = OpFunctionParameter %bool
          %first = OpFunctionParameter %pointer  OpDecorate %first Aliased
          %second = OpFunctionParameter %pointer  OpDecorate %second Aliased
          %start = OpLabel
          OpSelectionMerge %late None
          OpBranchConditional %which %early %late
          %early = OpLabel  OpReturnValue %first
          %late = OpLabel  OpReturnValue %second
          OpFunctionEnd
        function_array: |
          %both = OpVariable %ptr_Function_arr2_pointer Function  OpDecorate %both AliasedPointer
          %pair = OpCompositeConstruct %arr2_pointer %other %one
          OpStore %both %pair
          %chosen_at = OpAccessChain %ptr_Function_pointer %both %low_bit
          %chosen = OpLoad %pointer %chosen_at
        private: |
          %kept = OpVariable %ptr_Private_pointer Private  OpDecorate %kept AliasedPointer
          OpStore %kept %other
          OpSelectionMerge %joined None
          OpBranchConditional %odd %taken %joined
          %taken = OpLabel  OpStore %kept %one  OpBranch %joined
          %joined = OpLabel
          %chosen = OpLoad %pointer %kept
    spread: {stage: [compute, fragment], debug: [none, full]}
    buffers: {roots: address(words) address(words.1), a: few, b: "range(0, 15)"}
    vars:
      pointers: {one: words, other: words}
      body: |
        {{ words }} {{ operands }} {{ odd }}
        %pointer = OpTypePointer PhysicalStorageBuffer %words_block
        {{ by }}
        %word_at = OpAccessChain %{{ P }}_u32 %chosen %u32_0 %b
        %result = OpLoad %u32 %word_at Aligned 4
        {{ output }}

  # Sixteen nodes lie out of order, and each row walks from one of them to a null pointer. In a tree, the bits of `b`
  # choose the child.
  - name: address.walk
    matrix: {structure: [list, tree], cursor: [phi, variable]}
    spread: {stage: some_stages, debug: debug_levels}
    lengths: {nodes: 16}
    buffers:
      roots: address(nodes)
      a: range(0, 15)
      b: first(16, few)
      nodes: >-
        {% for place in range(end=16) %}{% set rank = place * 13 % 16 %}
        {% for next in [rank + 1, rank + 1] if structure == "list" else [2 * rank + 1, 2 * rank + 2] %}
        {% if next < 16 %}address(nodes, {{ next * 5 % 16 * 24 }}){% else %}0{% endif %}
        {% endfor %} {{ 1000 + 37 * place }} {% endfor %}
    vars:
      pointers: {base: nodes}
      body: |
        OpTypeForwardPointer %link PhysicalStorageBuffer
        %node = OpTypeStruct %link %link %u32
        {% for member in range(end=3) %}OpMemberDecorate %node {{ member }} Offset {{ 8 * member }} {% endfor %}
        %link = OpTypePointer PhysicalStorageBuffer %node
        %nodes_array = OpTypeRuntimeArray %node  OpDecorate %nodes_array ArrayStride 24
        %nodes_block = OpTypeStruct %nodes_array  OpDecorate %nodes_block Block
        OpMemberDecorate %nodes_block 0 Offset 0  OpMemberDecorate %nodes_block 0 NonWritable
        {{ operands }}
        %head = OpAccessChain %link %base %u32_0 %a
        {% if cursor == "variable" %}
          %cursor = OpVariable %ptr_Function_link Function  OpDecorate %cursor AliasedPointer
          OpStore %cursor %head
        {% endif %}
        OpBranch %visit
        %visit = OpLabel
        %hash = OpPhi %u32 %b %entry %result %visit
        %at = {% if cursor == "phi" %}OpPhi %link %head %entry %next %visit{% else %}OpLoad %link %cursor{% endif %}
        {% if structure == "list" %}
          %next_at = OpAccessChain %{{ P }}_link %at %u32_0
          %next = OpLoad %link %next_at Aligned 8
          %value_at = OpAccessChain %{{ P }}_u32 %at %u32_2
          %value = OpLoad %u32 %value_at Aligned 4
        {% else %}
          %whole = OpLoad %node %at Aligned 8
          %left = OpCompositeExtract %link %whole 0
          %right = OpCompositeExtract %link %whole 1
          %value = OpCompositeExtract %u32 %whole 2
          %turn = OpBitwiseAnd %u32 %hash %u32_4
          %goes_left = OpIEqual %bool %turn %u32_0
          %next = OpSelect %link %goes_left %left %right
        {% endif %}
        {% if cursor == "variable" %}OpStore %cursor %next{% endif %}
        %scaled = OpIMul %u32 %hash %u32_31
        %result = OpIAdd %u32 %scaled %value
        %address = OpConvertPtrToU %u64 %next
        %is_last = OpIEqual %bool %address %u64_0
        OpLoopMerge %done %visit None
        OpBranchConditional %is_last %done %visit
        %done = OpLabel
        {{ output }}

  - name: address.atomic
    matrix: {op: [IAdd, SMin, UMax, Xor, Exchange], type: [u32, u64]}
    buffers: {roots: address(cells), cells: few, a: few}
    vars:
      pointers: {base: cells}
      body: |
        {% if type == "u64" %}OpCapability Int64Atomics{% endif %}
        {{ <buffer name="cells" type={type} class="PhysicalStorageBuffer" /> }} {{ <input name="a" type={type} /> }}
        %cell = OpAccessChain %{{ P }}_{{ type }} %base %u32_0 %row
        %result = OpAtomic{{ op }} %{{ type }} %cell %u32_1 %u32_0 %a
        {{ <output name="result" type={type} /> }}

  # A buffer that is only read may be reached both ways.
  - name: address.of_bound_buffer
    buffers: {roots: address(a)}
    vars:
      pointers: {base: a}
      body: |
        {{ <input name="a" type="u32" /> }}
        %neighbour = OpBitwiseXor %u32 %row %u32_1
        %other_at = OpAccessChain %{{ P }}_u32 %base %u32_0 %neighbour
        %other = OpLoad %u32 %other_at Aligned 4
        %result = OpISub %u32 %a %other
        {{ output }}

  # Each row has four cells, %cell_0 to %cell_3, in the buffer `cells` or in a Workgroup copy of it.
  - name: variable.choose
    template: stage.spvasm
    matrix:
      place: places
      by:
        select: "%chosen = OpSelect %pointer %odd %one %other"
        phi: *by_phi
        call: |
          %chosen = OpFunctionCall %pointer %choose %odd %one %other
          %choose = OpFunction %pointer None %fn_pointer_bool_pointer_pointer
          %which = OpFunctionParameter %bool
          %first = OpFunctionParameter %pointer
          %second = OpFunctionParameter %pointer
          %start = OpLabel
          %either = OpSelect %pointer %which %first %second
          OpReturnValue %either
          OpFunctionEnd
        variable: |
          %kept = OpVariable %ptr_Function_pointer Function
          OpStore %kept %other
          OpSelectionMerge %joined None
          OpBranchConditional %odd %taken %joined
          %taken = OpLabel  OpStore %kept %one  OpBranch %joined
          %joined = OpLabel
          %chosen = OpLoad %pointer %kept
        swapping_phis: |
          %turns = OpBitwiseAnd %u32 %a %u32_3
          OpBranch %turn
          %turn = OpLabel
          %chosen = OpPhi %pointer %one %entry %spare %turn
          %spare = OpPhi %pointer %other %entry %chosen %turn
          %count = OpPhi %u32 %u32_0 %entry %counted %turn
          %counted = OpIAdd %u32 %count %u32_1
          %again = OpULessThan %bool %count %turns
          OpLoopMerge %done %turn None
          OpBranchConditional %again %turn %done
          %done = OpLabel
        step: |
          %steps = OpBitwiseAnd %u32 %a %u32_3
          %chosen = OpPtrAccessChain %pointer %cell_0 %steps
        step_back: |
          %steps = OpBitwiseOr %i32 %a %i32_m4
          %last = OpPtrAccessChain %pointer %cell_2 %i32_1
          %back = OpExtInst %i32 %glsl SMax %steps %i32_m3
          %chosen = OpPtrAccessChain %pointer %last %back
    spread: {access: [load_store, atomic], debug: [none, full]}
    buffers: &cell_values {a: few, b: "random(8)", cells: "random(64)"}
    vars:
      <<: &cell_vars
        cells: |
          OpCapability {{ capability }}
          {{ operands }} {{ odd }} {{ <buffer name="cells" type="u32" count={4} /> }}
          %pointer = OpTypePointer {{ class }} %u32
          {% if class == "Workgroup" %}
            %shared = OpVariable %ptr_Workgroup_arr64_arr4_u32 Workgroup
            %local = OpLoad %u32 %LocalInvocationIndex
          {% else %}
            OpDecorate %pointer ArrayStride 4
          {% endif %}
          {% for n in range(end=4) %}
            {% if class == "Workgroup" %}
              %cell_{{ n }} = OpAccessChain %pointer %shared %local %u32_{{ n }}
              %home_{{ n }} = OpAccessChain %ptr_StorageBuffer_u32 %cells_buffer %u32_0 %row %u32_{{ n }}
              OpCopyMemory %cell_{{ n }} %home_{{ n }}
            {% else %}
              %cell_{{ n }} = OpAccessChain %pointer %cells_buffer %u32_0 %row %u32_{{ n }}
            {% endif %}
          {% endfor %}
        finish: |
          {% if class == "Workgroup" %}{% for n in range(end=4) %}OpCopyMemory %home_{{ n }} %cell_{{ n }} {% endfor %}{% endif %}
          {{ output }}
      body: |
        {{ cells }}
        {{ by | replace(from="%one", to="%cell_1") | replace(from="%other", to="%cell_3") }}
        {% if access == "atomic" %}
          %result = OpAtomicIAdd %u32 %chosen %u32_2 %u32_0 %b
        {% else %}
          %result = OpLoad %u32 %chosen
          OpStore %chosen %b
        {% endif %}
        {{ finish }}

  - name: variable.compare
    template: stage.spvasm
    spirv: 1.4
    matrix: {place: places, op: [PtrEqual, PtrNotEqual, PtrDiff], with: [cell, null_pointer]}
    when: op != "PtrDiff" or with == "cell"
    buffers: {<<: *cell_values, b: "range(0, 3)"}
    vars:
      <<: *cell_vars
      body: |
        {{ cells }}
        %one = OpSelect %pointer %odd %cell_1 {{ "%cell_2" if with == "cell" else "%null_pointer" }}
        %moved = OpPtrAccessChain %pointer %cell_0 %b
        %is_far = OpUGreaterThan %bool %b %u32_2
        %other = OpSelect %pointer %is_far {{ "%cell_3" if with == "cell" else "%null_pointer" }} %moved
        {% if op == "PtrDiff" %}
          %result = OpPtrDiff %u32 %one %other
        {% else %}
          %holds = Op{{ op }} %bool %one %other
          %result = OpSelect %u32 %holds %u32_1 %u32_0
        {% endif %}
        {{ finish }}

  # A pointer steps through the cells until it equals another.
  - name: variable.walk
    template: stage.spvasm
    spirv: 1.4
    matrix: {place: places}
    spread: {debug: debug_levels}
    buffers: {<<: *cell_values, b: "range(1, 3)"}
    vars:
      <<: *cell_vars
      body: |
        {{ cells }}
        %end = OpPtrAccessChain %pointer %cell_0 %b
        OpBranch %visit
        %visit = OpLabel
        %at = OpPhi %pointer %cell_0 %entry %next %visit
        %sum = OpPhi %u32 %a %entry %result %visit
        %value = OpLoad %u32 %at
        %result = OpIAdd %u32 %sum %value
        OpStore %at %result
        %next = OpPtrAccessChain %pointer %at %u32_1
        %more = OpPtrNotEqual %bool %next %end
        OpLoopMerge %done %visit None
        OpBranchConditional %more %visit %done
        %done = OpLabel
        {{ finish }}

  # The choice is between two buffers. It is dynamically uniform, or else NonUniform (VUID-RuntimeSpirv-None-10148).
  - name: variable.two_buffers
    template: stage.spvasm
    matrix: {choice: [uniform, non_uniform], pointee: [word, array]}
    buffers: {a: few, b: "random(8)", left: "random(4)", right: "random(4)"}
    vars:
      body: |
        OpCapability VariablePointers  OpCapability StorageBufferArrayDynamicIndexing
        {{ operands }} {{ odd }}
        {{ <buffer name="left" type="u32" /> }}
        %right_buffer = OpVariable %ptr_StorageBuffer_left_block StorageBuffer
        {% if choice == "uniform" %}
          %group_bit = OpBitwiseAnd %u32 %row %u32_64
          %goes_left = OpIEqual %bool %group_bit %u32_0
        {% else %}
          OpCapability ShaderNonUniform  OpCapability StorageBufferArrayNonUniformIndexing
          OpExtension "SPV_EXT_descriptor_indexing"  OpDecorate %chosen NonUniform  OpDecorate %cell NonUniform
          %goes_left = OpCopyObject %bool %odd
        {% endif %}
        {% set pointer = "%ptr_StorageBuffer_" ~ ("u32" if pointee == "word" else "left_array") %}
        %one = OpAccessChain {{ pointer }} %left_buffer %u32_0 {{ "%row" if pointee == "word" else "" }}
        %other = OpAccessChain {{ pointer }} %right_buffer %u32_0 {{ "%row" if pointee == "word" else "" }}
        %chosen = OpSelect {{ pointer }} %goes_left %one %other
        %cell = OpAccessChain %ptr_StorageBuffer_u32 %chosen {{ "" if pointee == "word" else "%row" }}
        %result = OpLoad %u32 %cell
        OpStore %cell %b
        {{ output }}

  # %p and %q point to one cell where `a` is even, and to neighbours where it is odd. So no access through one may move
  # over a store through the other. `@` stands for the memory operands.
  - name: alias
    template: "{{ 'addresses' if through is starting_with(pat='address') else 'stage' }}.spvasm"
    matrix:
      through:
        address_indices: {class: PhysicalStorageBuffer, roots: address(cells)}
        address_variables: &two_roots {class: PhysicalStorageBuffer, roots: address(cells) address(cells), pointers: {one: cells, other: cells}}
        address_parameters: *two_roots
        selected: &bound {class: StorageBuffer, roots: ""}
        parameters: *bound
        bindings: *bound
        function_parameters: {class: Function, roots: ""}
      order:
        load_store_load: |
          %before = OpLoad %u32 %p @
          OpStore %q %y @
          %after = OpLoad %u32 %p @
          %value = OpISub %u32 %after %before
        store_store_load: |
          OpStore %p %x @
          OpStore %q %y @
          %value = OpLoad %u32 %p @
        store_load_store: |
          OpStore %p %x @
          %value = OpLoad %u32 %q @
          OpStore %p %y @
        atomic: |
          %before = OpLoad %u32 %p @
          %old = OpAtomicIAdd %u32 %q %u32_1 %u32_0 %y
          %after = OpLoad %u32 %p @
          %value = OpBitwiseXor %u32 %after %before
        branch: |
          %before = OpLoad %u32 %p @
          %is_less = OpULessThan %bool %x %y
          OpSelectionMerge %joined None
          OpBranchConditional %is_less %taken %joined
          %taken = OpLabel  OpStore %q %y @  OpBranch %joined
          %joined = OpLabel
          %after = OpLoad %u32 %p @
          %value = OpISub %u32 %after %before
        loop: |
          %turns = OpUMod %u32 %x %u32_5
          OpBranch %before
          %before = OpLabel  OpBranch %test
          %test = OpLabel
          %count = OpPhi %u32 %u32_0 %before %counted %turn
          %value = OpPhi %u32 %u32_0 %before %sum %turn
          %again = OpULessThan %bool %count %turns
          OpLoopMerge %done %turn None
          OpBranchConditional %again %turn %done
          %turn = OpLabel
          %seen = OpLoad %u32 %p @
          %sum = OpIAdd %u32 %value %seen
          %counted = OpIAdd %u32 %count %u32_1
          %new = OpIAdd %u32 %y %count
          OpStore %q %new @
          OpBranch %test
          %done = OpLabel
    when: class != "Function" or "OpAtomic" not in order
    buffers: {<<: *cell_values, roots: "{{ roots }}"}
    vars:
      pointers: {one: cells}
      pointer: "%ptr_{{ class }}_u32"
      accesses: "{{ order | replace(from='@', to='Aligned 4' if class == 'PhysicalStorageBuffer' else '') }}"
      body: |
        {{ operands }} {{ odd }}
        {{ <buffer name="cells" type="u32" count={2} class={"StorageBuffer" if class == "Function" else class} /> }}
        {% if through == "address_indices" %}
          %first = OpAccessChain {{ pointer }} %one %u32_0 %row %u32_0
          %second = OpAccessChain {{ pointer }} %one %u32_0 %row %low_bit
        {% elif through == "address_parameters" %}
          %first = OpAccessChain {{ pointer }} %one %u32_0 %row %u32_0
          %second = OpAccessChain {{ pointer }} %other %u32_0 %row %low_bit
        {% elif through == "address_variables" %}
          {% for id, root in {"first": "%one %u32_0 %row %u32_0", "second": "%other %u32_0 %row %low_bit"} %}
            %{{ id }}_kept = OpVariable %ptr_Function_{{ P }}_u32 Function  OpDecorate %{{ id }}_kept AliasedPointer
            %{{ id }}_made = OpAccessChain {{ pointer }} {{ root }}
            OpStore %{{ id }}_kept %{{ id }}_made
            %{{ id }} = OpLoad {{ pointer }} %{{ id }}_kept
          {% endfor %}
        {% elif through == "bindings" %}
          %twin_buffer = OpVariable %ptr_StorageBuffer_cells_block StorageBuffer
          {% for id in ["%cells_buffer", "%twin_buffer"] %}OpDecorate {{ id }} Binding 5  OpDecorate {{ id }} Aliased {% endfor %}
          %first = OpAccessChain {{ pointer }} %cells_buffer %u32_0 %row %u32_0
          %second = OpAccessChain {{ pointer }} %twin_buffer %u32_0 %row %low_bit
        {% else %}
          %home = OpAccessChain %ptr_StorageBuffer_u32 %cells_buffer %u32_0 %row %u32_0
          %neighbour = OpAccessChain %ptr_StorageBuffer_u32 %cells_buffer %u32_0 %row %u32_1
          {% if class == "StorageBuffer" %}
            OpCapability VariablePointersStorageBuffer
            %first = OpCopyObject {{ pointer }} %home
            %second = OpSelect {{ pointer }} %odd %neighbour %home
          {% endif %}
        {% endif %}
        {% if class == "Function" %}
          %first = OpVariable {{ pointer }} Function  OpCopyMemory %first %home
          %second = OpVariable {{ pointer }} Function  OpCopyMemory %second %neighbour
          %apart = OpFunctionCall %u32 %work %first %second %a %b
          %result = OpFunctionCall %u32 %work %first %first %apart %a
          OpCopyMemory %home %first  OpCopyMemory %neighbour %second
        {% elif through is ending_with(pat="parameters") %}
          %result = OpFunctionCall %u32 %work %first %second %a %b
        {% else %}
          {{ accesses | copy(suffix="_here", from=["%p", "%q", "%x", "%y"], to=["%first", "%second", "%a", "%b"]) }}
          %result = OpCopyObject %u32 %value_here
        {% endif %}
        {{ output }}
        {% if through is ending_with(pat="parameters") %}
          %signature = OpTypeFunction %u32 {{ pointer }} {{ pointer }} %u32 %u32
          %work = OpFunction %u32 None %signature
          %p = OpFunctionParameter {{ pointer }}  OpDecorate %p Aliased
          %q = OpFunctionParameter {{ pointer }}  OpDecorate %q Aliased
          %x = OpFunctionParameter %u32
          %y = OpFunctionParameter %u32
          %start = OpLabel
          {{ accesses }}
          OpReturnValue %value
          OpFunctionEnd
        {% endif %}

  # The smallest forms of what has crashed a driver: a pointer that passes through another value.
  - name: address.passed
    matrix:
      way:
        struct: |
          %roots = OpLoad %roots_block %roots_buffer
          %passed = OpCompositeExtract %pointer %roots 0
        variable: |
          %both = OpVariable %ptr_Function_arr2_pointer Function  OpDecorate %both AliasedPointer
          %pair = OpCompositeConstruct %arr2_pointer %base %base
          OpStore %both %pair
          %index = OpBitwiseAnd %u32 %row %u32_1
          %passed_at = OpAccessChain %ptr_Function_pointer %both %index
          %passed = OpLoad %pointer %passed_at
        bitcast: |
          %untyped = OpBitcast %ptr_PhysicalStorageBuffer_u32 %base
          %passed = OpBitcast %pointer %untyped
    rows: 1
    buffers: {roots: address(words), words: "list(range(7, 22))"}
    expect: {result: 7}
    vars:
      pointers: {base: words}
      body: |
        {{ words }}
        %pointer = OpTypePointer PhysicalStorageBuffer %words_block
        {{ way }}
        %word_at = OpAccessChain %{{ P }}_u32 %passed %u32_0 %u32_0
        %result = OpLoad %u32 %word_at Aligned 4
        {{ output }}

  # `address.choose.call` once its two returns are inlined as a phi. DontFlatten keeps that from becoming a select.
  - name: address.lone_phi
    buffers: {roots: address(words) address(words.1), words: [7], words.1: [8]}
    rows: 2
    vars:
      local_size: 1
      pointers: {one: words, other: words}
      body: |
        {{ <buffer name="words" type="u32" class="PhysicalStorageBuffer" length={1} read_only={true} /> }}
        %is_first = OpIEqual %bool %row %u32_0
        OpSelectionMerge %joined DontFlatten
        OpBranchConditional %is_first %taken %joined
        %taken = OpLabel  OpBranch %joined
        %joined = OpLabel
        %chosen = OpPhi %{{ P }}_words_block %one %taken %other %entry
        %word_at = OpAccessChain %{{ P }}_u32 %chosen %u32_0 %u32_0
        %result = OpLoad %u32 %word_at Aligned 4
        {{ output }}

  # Each invocation reads back its own row of a Workgroup array. The capability alone is enough to go wrong.
  - name: variable.workgroup_rows
    template: stage.spvasm
    matrix:
      declares: {nothing: "", capability: OpCapability VariablePointers}
      rows:
        nested: {array: arr64_arr4_u32, path: "%local %u32_3"}
        flat: {array: arr64_u32, path: "%local"}
    buffers: {a: "list(range(1, 64))"}
    vars:
      body: |
        {{ declares }} {{ <input name="a" type="u32" /> }}
        %shared = OpVariable %ptr_Workgroup_{{ array }} Workgroup
        %local = OpLoad %u32 %LocalInvocationIndex
        %cell = OpAccessChain %ptr_Workgroup_u32 %shared {{ path }}
        OpStore %cell %a
        {{ <barrier /> }}
        %result = OpLoad %u32 %cell
        {{ output }}

  # One atomic through a pointer, and nothing else.
  - name: variable.lone_atomic
    template: stage.spvasm
    matrix:
      class: [Workgroup, StorageBuffer]
      by:
        chain: "%chosen = OpCopyObject %pointer %cell"
        select: "%chosen = OpSelect %pointer %odd %cell %spare"
        variable: "%kept = OpVariable %ptr_Function_pointer Function  OpStore %kept %cell  %chosen = OpLoad %pointer %kept"
    buffers: {a: "list(range(1, 64))"}
    vars:
      body: |
        OpCapability VariablePointers
        {{ <input name="a" type="u32" /> }} {{ odd }}
        %pointer = OpTypePointer {{ class }} %u32
        {% if class == "Workgroup" %}
          %shared = OpVariable %ptr_Workgroup_arr128_u32 Workgroup
          %upper = OpIAdd %u32 %row %u32_64
          %cell = OpAccessChain %pointer %shared %row
          %spare = OpAccessChain %pointer %shared %upper
        {% else %}
          {{ <buffer name="cells" type="u32" count={2} /> }}
          %cell = OpAccessChain %pointer %cells_buffer %u32_0 %row %u32_0
          %spare = OpAccessChain %pointer %cells_buffer %u32_0 %row %u32_1
        {% endif %}
        OpStore %cell %a  OpStore %spare %u32_7
        {{ by }}
        %result = OpAtomicIAdd %u32 %chosen %u32_2 %u32_0 %u32_1
        {{ output }}
