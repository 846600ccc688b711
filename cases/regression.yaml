# Reduced programs that a driver once got wrong. docs/bugs.md has the input and the wrong value of each.
# Most run on the usual values, and not only on that input.
format: 1
suite: spirv.regression

defaults:
  template: instruction.spvasm

cases:
  # The mask that stage.spvasm puts on a fragment's row is left out.
  - name: input_as_offset
    template: stage.spvasm
    vars:
      stage: fragment
      body: |
        {{ <input name="a" type="u8" index="%row_loaded" /> }}
        %result = OpCopyObject %u8 %a
        {{ <output name="result" type="u8" index="%row_loaded" /> }}

  - name: compare_extended_with_constant
    vars:
      signature: u32 -> bool
      body: "%wide = OpSConvert %u64 %a  %result = OpSLessThan %bool %wide %u64_0x7fffffff"

  - name: shift_widened_product
    vars:
      signature: u16 u16 -> u64
      body: |
        %wide_a = OpSConvert %u64 %a
        %wide_b = OpSConvert %u64 %b
        %product = OpIMul %u64 %wide_a %wide_b
        %result = OpShiftRightLogical %u64 %product %u64_16

  - name: top_bit_of_converted
    vars:
      signature: f32 -> i32
      body: "%whole = OpConvertFToS %i32 %a  %result = OpExtInst %i32 %glsl FindSMsb %whole"
    buffers:
      a: [-2147483648, -65536, -256, -4, -3, -2.5, -2, -1, -0.5, 0, 1, 2, 3, 256, 65536, 2147483520]

  # The counter is -127, -128 and then 127, so the body runs twice.
  - name: loop_counter_wraps
    template: stage.spvasm
    vars:
      body: |
        {{ <input name="a" type="u8" /> }}
        {{ <input name="b" type="u8" /> }}
        OpBranch %header
        %header = OpLabel
        %result = OpPhi %u8 %b %entry %less %next
        %counter = OpPhi %u8 %u8_0x81 %entry %stepped %next
        %goes_on = OpSLessThan %bool %counter %u8_0x7c
        OpLoopMerge %merge %next None
        OpBranchConditional %goes_on %turn %merge
        %turn = OpLabel
        %less = OpISub %u8 %result %a
        OpBranch %next
        %next = OpLabel
        %stepped = OpIAdd %u8 %counter %u8_0xff
        OpBranch %header
        %merge = OpLabel
        {{ <output name="result" type="u8" /> }}

  # Each loop turns four times.
  - name: unroll_after_loop
    template: stage.spvasm
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        {{ <input name="b" type="u32" /> }}
        OpBranch %first
        %first = OpLabel
        %chosen = OpPhi %u32 %b %entry %a %first_next
        %down = OpPhi %u32 %u32_0 %entry %lower %first_next
        %more = OpINotEqual %bool %down %u32_0xfffffffc
        OpLoopMerge %between %first_next None
        OpBranchConditional %more %first_next %between
        %first_next = OpLabel
        %lower = OpIAdd %u32 %down %u32_0xffffffff
        OpBranch %first
        %between = OpLabel
        OpBranch %second
        %second = OpLabel
        %up = OpPhi %u32 %u32_0xd13f8c40 %between %higher %second_next
        %rest = OpPhi %u32 %chosen %between %result %second_next
        OpLoopMerge %merge %second_next Unroll
        OpBranch %second_next
        %second_next = OpLabel
        %result = OpISub %u32 %rest %b
        %higher = OpIAdd %u32 %up %u32_3
        %goes_on = OpULessThan %bool %higher %u32_0xd13f8c4c
        OpBranchConditional %goes_on %second %merge
        %merge = OpLabel
        {{ <output name="result" type="u32" /> }}

  - name: "extend_negated_minimum.{{ type }}"
    matrix: {type: [u8, u16]}
    vars:
      signature: "{{ type }} -> u32"
      body: "%negated = OpSNegate %{{ type }} %a  %result = OpSConvert %u32 %negated"

  - name: narrow_negated
    vars:
      signature: u32 -> u8
      body: |
        %negated = OpSNegate %u32 %a
        %narrow = OpUConvert %u8 %negated
        %result = OpExtInst %u8 %glsl SMin %u8_0 %narrow

  - name: swap_bytes
    vars:
      signature: u16 -> u16
      body: |
        %high = OpShiftLeftLogical %u16 %a %u16_8
        %low = OpShiftRightLogical %u16 %a %u16_8
        %result = OpBitwiseOr %u16 %high %low

  - name: not_a_rotation
    vars:
      signature: u64 -> u64
      body: |
        %high = OpShiftLeftLogical %u64 %a %u64_48
        %low = OpShiftRightArithmetic %u64 %a %u64_16
        %result = OpIAdd %u64 %high %low

  - name: minimum_equals_zero
    vars:
      signature: u16 -> bool
      body: "%least = OpExtInst %u16 %glsl SMin %a %u16_0  %result = OpIEqual %bool %least %u16_0"

  - name: maximum_is_not_zero
    vars:
      signature: v2u16 -> v2u16
      body: |
        %most = OpExtInst %v2u16 %glsl UMax %a %v2u16_256_0
        %is_set = OpINotEqual %v2bool %most %v2u16_0
        %result = OpSelect %v2u16 %is_set %v2u16_1 %a
    buffers: {a: [4, 2]}

  - name: signed_then_unsigned_bound
    vars:
      signature: v2u32 -> v2u32
      body: "%least = OpExtInst %v2u32 %glsl SMin %v2u32_0 %a  %result = OpExtInst %v2u32 %glsl UMax %v2u32_0 %least"

  - name: halves_of_extended
    vars:
      signature: u16 -> u16
      body: "%wide = OpSConvert %u32 %a  %halves = OpBitcast %v2u16 %wide  %result = OpCompositeExtract %u16 %halves 1"

  # The index is the low bit of an even number. Reduction cannot drop the 64-bit remainder.
  - name: low_bit_as_index
    requires: maintenance8
    vars:
      signature: u64 v2u64 -> u64
      body: |
        %remainders = OpSRem %v2u64 %b %v2u64_0xcadfea9f6742e62b_22
        %narrow = OpUConvert %u32 %a
        %low = OpUMod %u32 %narrow %u32_2
        %result = OpVectorExtractDynamic %u64 %remainders %low
    buffers: {a: "32", b: "5 3"}

  - name: vector_smod_by_constant
    requires: maintenance8
    vars: {signature: v2u64 -> v2u64, body: "%result = OpSMod %v2u64 %a %v2u64_18_0xc0b06a677ac660fb"}
    buffers: {a: "0xffffffffffffffff 0x0000ffffffffffff"}

  # A saturating subtraction with its condition reversed. Reduction cannot drop the 64-bit remainder.
  - name: not_a_saturating_subtraction
    vars:
      signature: u8 u64 u64 -> u8
      body: |
        %remainder = OpSRem %u64 %c %u64_6
        %factor = OpUConvert %u8 %remainder
        %product = OpIMul %u8 %a %factor
        %narrow = OpUConvert %u8 %b
        %difference = OpISub %u8 %narrow %product
        %fits = OpULessThanEqual %bool %product %narrow
        %result = OpSelect %u8 %fits %u8_0 %difference
    buffers: {a: "0x7f", b: "0x7fffffffffffffff", c: "16"}

  # Here too the remainder is needed, though nothing else uses it.
  - name: clamp_saturating_subtraction
    template: stage.spvasm
    vars:
      body: |
        {{ <input name="a" type="u64" /> }}
        {{ <input name="b" type="u64" /> }}
        %remainder = OpSRem %u64 %a %u64_3
        %beside = OpSConvert %u16 %remainder
        {{ <output name="beside" type="u16" /> }}
        %difference = OpISub %u64 %u64_0x8000000000000001 %b
        %fits = OpULessThan %bool %b %u64_0x8000000000000001
        %saturated = OpSelect %u64 %fits %difference %u64_0
        %clamped = OpExtInst %u64 %glsl SClamp %saturated %u64_0x8000000000000001 %u64_0x7f
        %result = OpSConvert %u16 %clamped
        {{ <output name="result" type="u16" /> }}
    buffers: {a: "0", b: "0xfffeffffffffffff"}

  - name: "extract_top_bit.{{ source }}"
    matrix: {source: [constant, buffer]}
    vars: {op: BitFieldUExtract, signature: u64 u32 u32 -> u64, count: 1}
    buffers: {a: "0x8000000000000000", b: "63", c: "1"}

  # PrimitiveId counts the patches of the whole draw, however a driver divides it.
  - name: many_patches
    matrix: {stage: [tess_control, tess_eval]}
    vars: {op: Not, signature: u32 -> u32}
    rows: 8192

  # Only the first `a` invocations get to a loop with barriers. It has no turns, so nobody executes one.
  - name: barrier_never_reached
    rows: 64
    vars:
      signature: u32 u32 -> u32
      body: |
        %is_kept = OpULessThan %bool %row %a
        OpSelectionMerge %kept None
        OpBranchConditional %is_kept %kept %dropped
        %dropped = OpLabel
        OpReturn
        %kept = OpLabel
        {{ <begin_for name="turn" limit="%b" /> }}
        OpControlBarrier %u32_2 %u32_2 %u32_0x108
        OpControlBarrier %u32_2 %u32_2 %u32_0x108
        {{ <end_for name="turn" /> }}
        %result = OpCopyObject %u32 %row
    buffers: {a: "32", b: "0"}

  # Invocation 0 takes no part. The other loads from a uniform buffer before, between and after two ways to `%joined`.
  - name: uniform_after_break
    template: stage.spvasm
    vars:
      local_size: 2
      body: |
        {{ <input name="takes_part" type="bool" /> }}
        {{ <input name="breaks" type="bool" /> }}
        {{ <buffer name="settings" type="u32" class="Uniform" length={3} stride={16} /> }}
        {{ <buffer name="marks" type="u32" /> }}
        OpSelectionMerge %end None
        OpBranchConditional %takes_part %inside %end
        %inside = OpLabel
        OpSelectionMerge %joined None
        OpSwitch %u32_0 %only_case
        %only_case = OpLabel
        {% for turn in [0, 1] %}
          %setting_at{{ turn }} = OpAccessChain %ptr_Uniform_u32 %settings_buffer %u32_0 %u32_{{ turn }}
          %setting{{ turn }} = OpLoad %u32 %setting_at{{ turn }}
          {{ <begin_if name={"is_zero" ~ turn} test="OpIEqual" of={"%u32_0 %setting" ~ turn} /> }}
          %mark{{ turn }} = OpAccessChain %ptr_StorageBuffer_u32 %marks_buffer %u32_0 %row
          OpStore %mark{{ turn }} %u32_{{ turn + 1 }}
          {% if turn == 0 %}
            OpSelectionMerge %stays None
            OpBranchConditional %breaks %leaves %stays
            %leaves = OpLabel
            OpBranch %joined
            %stays = OpLabel
          {% endif %}
          {{ <end_if name={"is_zero" ~ turn} /> }}
        {% endfor %}
        OpBranch %joined
        %joined = OpLabel
        %last_at = OpAccessChain %ptr_Uniform_u32 %settings_buffer %u32_0 %u32_2
        %last = OpLoad %u32 %last_at
        OpBranch %end
        %end = OpLabel
        %result = OpPhi %u32 %u32_0 %entry %last %joined
        {{ <output name="result" type="u32" /> }}
    buffers: {takes_part: [0, 1], breaks: [1, 1], settings: [0, 5, 9]}

  # Both loads go through a device address, the second at a computed component.
  - name: component_after_vector
    template: stage.spvasm
    rows: 1
    vars:
      local_size: 1
      body: |
        {{ <input name="index" type="u32" /> }}
        %vector_block = OpTypeStruct %v2u32
        OpDecorate %vector_block Block
        OpMemberDecorate %vector_block 0 Offset 0
        %at_block = OpTypeStruct %ptr_PhysicalStorageBuffer_vector_block
        OpDecorate %at_block Block
        OpMemberDecorate %at_block 0 Offset 0
        OpMemberDecorate %at_block 0 NonWritable
        %at_buffer = OpVariable %ptr_StorageBuffer_at_block StorageBuffer
        %address_at = OpAccessChain %ptr_StorageBuffer_ptr_PhysicalStorageBuffer_vector_block %at_buffer %u32_0
        %address = OpLoad %ptr_PhysicalStorageBuffer_vector_block %address_at
        %vector_at = OpAccessChain %ptr_PhysicalStorageBuffer_v2u32 %address %u32_0
        %whole = OpLoad %v2u32 %vector_at Aligned 4
        %component_at = OpAccessChain %ptr_PhysicalStorageBuffer_u32 %address %u32_0 %index
        %result = OpLoad %u32 %component_at Aligned 4
        {{ <output name="whole" type="v2u32" /> }}
        {{ <output name="result" type="u32" /> }}
    buffers: {index: 1, vector: [5, 6], at: "address(vector, 0)"}

  # The second operand is the same in all lanes, so a GPU may keep it in a scalar register.
  - name: subtract_uniform
    template: stage.spvasm
    matrix: {type: [u8, u16]}
    vars:
      body: |
        {{ <input name="a" type={type} /> }}
        {{ <input name="b" type="u32" index="%u32_0" /> }}
        %narrow = OpUConvert %{{ type }} %b
        %result = OpISub %{{ type }} %a %narrow
        {{ <output name="result" type={type} /> }}
    buffers: {a: edges, b: 0x7685bd97}

  # A compiler may fold a conversion into the fetch that it follows.
  - name: widen_fetched
    template: stage.spvasm
    matrix: {op: [SConvert, UConvert]}
    rows: 16
    vars:
      body: |
        {{ <descriptor name="picture" type="image_u32_1D" /> }}
        %at = OpBitwiseAnd %u32 %row %u32_15
        %texel = OpImageFetch %v4u32 %picture %at Lod %u32_0
        %result = Op{{ op }} %v4u64 %texel
        {{ <output name="result" type="v4u64" /> }}

  # No pointer is chosen here. The capability alone must not change where a member lies.
  - name: store_with_variable_pointers
    template: stage.spvasm
    matrix:
      member:
        vector: {type: "struct(u32, u32, v4u32)", layout: scalar}
        row_major: {type: "struct(u32, m2v3f32 row_major)", layout: std140}
    vars:
      local_size: 1
      header: OpCapability VariablePointersStorageBuffer
      body: |
        {{ <input name="a" type={type} layout={layout} /> }}
        {% set whole = type | laid_out(layout=layout) %}
        {% for part in whole | parts %}
          %member{{ loop.index0 }} = OpCompositeExtract %{{ part.id }} %a {{ part.literals }}
        {% endfor %}
        %result = OpCompositeConstruct %{{ whole | type_id }}
          {% for part in whole | parts %}%member{{ loop.index0 }} {% endfor %}
        {{ <output name="result" type={type} layout={layout} /> }}
    rows: 1
    buffers: {a: "range(1, 9)"}

  - name: shift_extended_byte
    vars:
      signature: u8 -> u64
      body: "%wide = OpSConvert %u64 %a  %result = OpShiftLeftLogical %u64 %wide %u64_31"

  - name: shift_selected
    vars:
      signature: bool -> u64
      body: "%mask = OpSelect %u64 %a %u64_0 %u64_0xffffffffffffffff  %result = OpShiftLeftLogical %u64 %mask %u64_31"

  - name: sum_of_high_words
    vars:
      signature: u32 -> u32
      body: |
        OpBranch %header
        %header = OpLabel
        %result = OpPhi %u32 %a %entry %sum %next
        %counter = OpPhi %u32 %u32_0 %entry %stepped %next
        %goes_on = OpULessThanEqual %bool %counter %u32_3
        OpLoopMerge %merge %next None
        OpBranchConditional %goes_on %turn %merge
        %turn = OpLabel
        %product = OpSMulExtended %struct_u32_u32 %a %u32_0xfffffdff
        %high = OpCompositeExtract %u32 %product 1
        %sum = OpIAdd %u32 %result %high
        OpBranch %next
        %next = OpLabel
        %stepped = OpIAdd %u32 %counter %u32_1
        OpBranch %header
        %merge = OpLabel

  - name: sign_to_integer
    vars:
      signature: u64 -> u64
      body: |
        %small = OpShiftRightArithmetic %u64 %a %u64_59
        %real = OpConvertSToF %f32 %small
        %less = OpFSub %f32 %real %f32_3
        %sign = OpExtInst %f32 %glsl FSign %less
        %result = OpConvertFToS %u64 %sign
      decoration: NoContraction

  - name: divide_vector_by_constant
    vars:
      signature: v2u64 -> v2u64
      body: |
        %quotient = OpSDiv %v2u64 %a %v2u64_0x5863b470226987
        %result = OpIAdd %v2u64 %quotient %v2u64_0x800000_0x6feb392ed666bd03
    buffers: {a: "0xf94c6f6edf6acb1b 0xffffffffffffff80"}

  # The next five are in the stages that have workgroups, which a driver may compile in different ways.
  - name: extend_workgroup_byte
    matrix: {stage: [compute, task, mesh]}
    vars:
      signature: u8 -> u32
      body: |
        %bytes = OpVariable %ptr_Workgroup_arr64_u8 Workgroup
        %own = OpLoad %u32 %LocalInvocationIndex
        %own_at = OpAccessChain %ptr_Workgroup_u8 %bytes %own
        OpStore %own_at %a
        {{ <barrier /> }}
        %other = OpBitwiseXor %u32 %own %u32_1
        %other_at = OpAccessChain %ptr_Workgroup_u8 %bytes %other
        %byte = OpLoad %u8 %other_at
        %result = OpSConvert %u32 %byte

  - name: atomic_after_padding
    matrix: {stage: [compute, task, mesh]}
    rows: 2
    vars:
      signature: u32 u64 -> u64
      local_size: 2
      header: OpCapability Int64Atomics
      body: |
        %cell = OpTypeStruct %u32 %u32 %u32 %u64
        %cells = OpVariable %ptr_Workgroup_arr2_cell Workgroup
        %own = OpLoad %u32 %LocalInvocationIndex
        %own_at = OpAccessChain %ptr_Workgroup_cell %cells %own
        %before = OpCompositeConstruct %cell %a %a %a %b
        OpStore %own_at %before
        %last_at = OpAccessChain %ptr_Workgroup_u64 %cells %own %u32_3
        %old = OpAtomicXor %u64 %last_at %u32_2 %u32_0 %u64_1
        %after = OpLoad %cell %own_at
        %result = OpCompositeExtract %u64 %after 3
    buffers: {a: [0, 0], b: [3, 5]}

  - name: array_across_branch
    matrix: {stage: [compute, task, mesh]}
    rows: 64
    vars:
      signature: u64 u32 u32 -> u64
      body: |
        %pair = OpVariable %ptr_Function_arr2_u64 Function
        %first = OpCompositeConstruct %arr2_u64 %a %a
        OpStore %pair %first
        {{ <begin_if name="is_zero" test="OpIEqual" of="%b %u32_0" /> }}
        %chosen = OpAccessChain %ptr_Function_u64 %pair %c
        OpStore %chosen %u64_1
        {{ <end_if name="is_zero" /> }}
        %last = OpLoad %arr2_u64 %pair
        %result = OpCompositeExtract %u64 %last 0
    buffers: {a: "picks(range(2, 99))", b: picks(0 1), c: picks(0 1)}

  - name: call_across_branch
    matrix: {stage: [compute, task, mesh]}
    rows: 64
    vars:
      signature: u32 u64 -> u16
      body: |
        %second = OpFunction %u64 DontInline %fn_u64_u32_u64_u8
        %unused = OpFunctionParameter %u32
        %given = OpFunctionParameter %u64
        %unused_too = OpFunctionParameter %u8
        %second_entry = OpLabel
        OpReturnValue %given
        OpFunctionEnd
        %kept = OpFunctionCall %u64 %second %row %b %u8_0
        {{ <begin_if name="calls_again" test="OpINotEqual" of="%a %u32_0" /> }}
        %dropped = OpFunctionCall %u64 %second %row %u64_1 %u8_255
        {{ <end_if name="calls_again" /> }}
        %result = OpSConvert %u16 %kept
    buffers: {a: 0, b: 4}

  - name: remainder_across_switch
    template: stage.spvasm
    matrix: {stage: [compute, task, mesh]}
    rows: 64
    vars:
      body: |
        {{ <input name="a" type="u16" /> }}
        {{ <input name="b" type="u64" /> }}
        {{ <input name="c" type="u16" /> }}
        {{ <input name="d" type="u32" /> }}
        {{ <buffer name="kept" type="u64" /> }}
        %wide = OpUConvert %u64 %d
        %first = OpSRem %u64 %wide %u64_59
        %kept_at = OpAccessChain %ptr_StorageBuffer_u64 %kept_buffer %u32_0 %row
        OpStore %kept_at %first
        OpSelectionMerge %end None
        OpSwitch %a %other 3 %listed 6 %listed
        %other = OpLabel
        %second = OpUMod %u64 %b %u64_22
        OpStore %kept_at %second
        OpBranch %listed
        %listed = OpLabel
        %is_less = OpSLessThan %bool %wide %first
        OpSelectionMerge %joined None
        OpBranchConditional %is_less %less %joined
        %less = OpLabel
        OpBranch %joined
        %joined = OpLabel
        %result = OpPhi %u16 %a %listed %c %less
        OpBranch %end
        %end = OpLabel
        {{ <output name="result" type="u16" /> }}
    buffers: {a: 3, b: 40, c: 2, d: 1}

  # Two selectors of one target may part the lanes. The sum must then keep to those of the recorded ballot before it.
  - name: cluster_in_switch
    vars:
      signature: u16 u8 -> u8
      local_size: 32
      reconvergence: maximal
      body: |
        OpSelectionMerge %end None
        OpSwitch %a %only_case
        %only_case = OpLabel
        %result = OpGroupNonUniformIAdd %u8 %u32_3 ClusteredReduce %b %u32_4
        OpBranch %end
        %end = OpLabel
    buffers: {a: [1, 97], b: [1, 97]}

  # Neither ballot reaches the output. Reduction can drop nothing more.
  - name: ballot_in_callee
    template: stage.spvasm
    vars:
      local_size: 1
      body: |
        %takes_values = OpTypeFunction %v2u8 %u32 %v2u8 %v2u8
        %takes_pointer = OpTypeFunction %v2u8 %u32 %v2u8 %v2u8 %ptr_Function_v2u16
        %idle = OpFunction %v2u8 Inline %takes_values
        %t2 = OpFunctionParameter %u32
        %t3 = OpFunctionParameter %v2u8
        %t4 = OpFunctionParameter %v2u8
        %idle_entry = OpLabel
        OpReturnValue %v2u8_1
        OpFunctionEnd
        %counting = OpFunction %v2u8 DontInline %takes_pointer
        %t6 = OpFunctionParameter %u32
        %t7 = OpFunctionParameter %v2u8
        %t8 = OpFunctionParameter %v2u8
        %target = OpFunctionParameter %ptr_Function_v2u16
        %counting_entry = OpLabel
        %lanes = OpGroupNonUniformBallot %v4u32 %u32_3 %bool_1
        %below = OpGroupNonUniformBallotBitCount %u32 %u32_3 ExclusiveScan %lanes
        %t12 = OpCompositeConstruct %v2u32 %below %below
        %t13 = OpUConvert %v2u16 %t12
        OpStore %target %t13
        OpReturnValue %v2u8_1
        OpFunctionEnd
        {{ <input name="a" type="v2u16" /> }}
        {{ <input name="b" type="v2u8" /> }}
        %kept = OpVariable %ptr_Function_v2u16 Function
        OpStore %kept %a
        %t15 = OpUConvert %v2u16 %b
        OpStore %kept %t15
        %t16 = OpFunctionCall %v2u8 %idle %row %v2u8_1 %v2u8_245_31
        %result = OpCopyObject %v2u32 %v2u32_1
        {{ <output name="result" type="v2u32" /> }}
        %all = OpGroupNonUniformBallot %v4u32 %u32_3 %bool_1
        %t18 = OpCompositeExtract %u32 %all 0
        %t19 = OpCompositeConstruct %v2u32 %t18 %t18
        %t20 = OpSConvert %v2u8 %t19
        %t21 = OpFunctionCall %v2u8 %counting %row %v2u8_1 %v2u8_1 %kept
    buffers: {a: [0xff00, 0], b: [0, 4]}
