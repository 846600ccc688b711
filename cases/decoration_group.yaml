# Each layout differs from the one that a compiler would pick, so ignoring a group reads or writes the wrong bytes.
# The other side of each copy has plain decorations, so that two mistakes cannot cancel.
format: 1
suite: spirv.decoration_group
defaults:
  template: stage.spvasm
  matrix: {stage: [compute, vertex, fragment]}
  max_rows: 1024
cases:
  # The members are out of order, and one group serves a different member of each struct.
  - name: offset.load
    vars:
      body: |
        OpDecorate %at_4 Offset 4
        OpDecorate %at_12 Offset 12
        OpDecorate %at_24 Offset 24
        %at_4 = OpDecorationGroup
        %at_12 = OpDecorationGroup
        %at_24 = OpDecorationGroup
        OpGroupMemberDecorate %at_4 %outer 1 %inner 0
        OpGroupMemberDecorate %at_12 %outer 0 %inner 1
        OpGroupMemberDecorate %at_24 %outer 2
        %inner = OpTypeStruct %u32 %u32
        %outer = OpTypeStruct %u32 %u32 %inner
        %a_array = OpTypeRuntimeArray %outer
        %a_block = OpTypeStruct %a_array
        OpDecorate %a_array ArrayStride 48
        OpDecorate %a_block Block
        OpMemberDecorate %a_block 0 Offset 0
        %a_buffer = OpVariable %ptr_StorageBuffer_a_block StorageBuffer
        %a_at = OpAccessChain %ptr_StorageBuffer_outer %a_buffer %u32_0 %row
        %a = OpLoad %outer %a_at
        %x = OpCompositeExtract %u32 %a 0
        %y = OpCompositeExtract %u32 %a 1
        %z = OpCompositeExtract %u32 %a 2 0
        %w = OpCompositeExtract %u32 %a 2 1
        {{ <output name="x" type="u32" /> }}
        {{ <output name="y" type="u32" /> }}
        {{ <output name="z" type="u32" /> }}
        {{ <output name="w" type="u32" /> }}

  - name: offset.store
    vars:
      body: |
        OpDecorate %at_4 Offset 4
        OpDecorate %at_12 Offset 12
        %at_4 = OpDecorationGroup
        %at_12 = OpDecorationGroup
        OpGroupMemberDecorate %at_4 %pair 1
        OpGroupMemberDecorate %at_12 %pair 0
        %pair = OpTypeStruct %u32 %u32
        {{ <input name="a" type="u32" /> }}
        {{ <input name="b" type="u32" /> }}
        %result_array = OpTypeRuntimeArray %pair
        %result_block = OpTypeStruct %result_array
        OpDecorate %result_array ArrayStride 16
        OpDecorate %result_block Block
        OpMemberDecorate %result_block 0 Offset 0
        %result_buffer = OpVariable %ptr_StorageBuffer_result_block StorageBuffer
        %both = OpCompositeConstruct %pair %a %b
        %at = OpAccessChain %ptr_StorageBuffer_pair %result_buffer %u32_0 %row
        OpStore %at %both

  # One group has two targets.
  - name: array_stride
    vars:
      body: |
        OpDecorate %sparse ArrayStride 12
        %sparse = OpDecorationGroup
        OpGroupDecorate %sparse %two %three
        %two = OpTypeArray %u32 %u32_2
        %three = OpTypeArray %u32 %u32_3
        %a_array = OpTypeRuntimeArray %two
        %a_block = OpTypeStruct %a_array
        OpDecorate %a_array ArrayStride 24
        OpDecorate %a_block Block
        OpMemberDecorate %a_block 0 Offset 0
        %a_buffer = OpVariable %ptr_StorageBuffer_a_block StorageBuffer
        %a_at = OpAccessChain %ptr_StorageBuffer_two %a_buffer %u32_0 %row
        %a = OpLoad %two %a_at
        %b_array = OpTypeRuntimeArray %three
        %b_block = OpTypeStruct %b_array
        OpDecorate %b_array ArrayStride 36
        OpDecorate %b_block Block
        OpMemberDecorate %b_block 0 Offset 0
        %b_buffer = OpVariable %ptr_StorageBuffer_b_block StorageBuffer
        %b_at = OpAccessChain %ptr_StorageBuffer_three %b_buffer %u32_0 %row
        %b = OpLoad %three %b_at
        %x = OpCompositeExtract %u32 %a 0
        %y = OpCompositeExtract %u32 %a 1
        %z = OpCompositeExtract %u32 %b 1
        %w = OpCompositeExtract %u32 %b 2
        {{ <output name="x" type="u32" /> }}
        {{ <output name="y" type="u32" /> }}
        {{ <output name="z" type="u32" /> }}
        {{ <output name="w" type="u32" /> }}

  # One group holds three decorations.
  - name: matrix_layout
    matrix: {order: [RowMajor, ColMajor]}
    vars:
      body: |
        OpDecorate %layout Offset 16
        OpDecorate %layout MatrixStride 32
        OpDecorate %layout {{ order }}
        %layout = OpDecorationGroup
        OpGroupMemberDecorate %layout %holder 0
        %holder = OpTypeStruct %m2v2f32
        %a_array = OpTypeRuntimeArray %holder
        %a_block = OpTypeStruct %a_array
        OpDecorate %a_array ArrayStride 80
        OpDecorate %a_block Block
        OpMemberDecorate %a_block 0 Offset 0
        %a_buffer = OpVariable %ptr_StorageBuffer_a_block StorageBuffer
        %a_at = OpAccessChain %ptr_StorageBuffer_holder %a_buffer %u32_0 %row
        %a = OpLoad %holder %a_at
        %x = OpCompositeExtract %f32 %a 0 0 0
        %y = OpCompositeExtract %f32 %a 0 0 1
        %z = OpCompositeExtract %f32 %a 0 1 0
        %w = OpCompositeExtract %f32 %a 0 1 1
        {{ <output name="x" type="f32" /> }}
        {{ <output name="y" type="f32" /> }}
        {{ <output name="z" type="f32" /> }}
        {{ <output name="w" type="f32" /> }}
    buffers: {a: moderate}

  # The bindings run against the order of declaration, and subtraction shows a swap.
  # It is a whole module, as a fragment would give each buffer a second set and binding.
  - name: binding
    matrix: {stage: [compute], set: {set0: 0, set1: 1}}
    inline: |
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main" %id
      OpExecutionMode %main LocalSize 64 1 1
      OpDecorate %in_set DescriptorSet {{ set }}
      OpDecorate %binding_5 Binding 5
      OpDecorate %binding_3 Binding 3
      %in_set = OpDecorationGroup
      %binding_5 = OpDecorationGroup
      %binding_3 = OpDecorationGroup
      OpGroupDecorate %in_set %a_buffer %b_buffer
      OpGroupDecorate %binding_5 %a_buffer
      OpGroupDecorate %binding_3 %b_buffer
      OpDecorate %result_buffer DescriptorSet 0
      OpDecorate %result_buffer Binding 0
      OpDecorate %id BuiltIn GlobalInvocationId
      OpDecorate %array ArrayStride 4
      OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      %void = OpTypeVoid
      %fn_void = OpTypeFunction %void
      %u32 = OpTypeInt 32 0
      %v3u32 = OpTypeVector %u32 3
      %array = OpTypeRuntimeArray %u32
      %block = OpTypeStruct %array
      %ptr_id = OpTypePointer Input %v3u32
      %ptr_block = OpTypePointer StorageBuffer %block
      %ptr_u32 = OpTypePointer StorageBuffer %u32
      %zero = OpConstant %u32 0
      %id = OpVariable %ptr_id Input
      %a_buffer = OpVariable %ptr_block StorageBuffer
      %b_buffer = OpVariable %ptr_block StorageBuffer
      %result_buffer = OpVariable %ptr_block StorageBuffer
      %main = OpFunction %void None %fn_void
      %entry = OpLabel
      %invocation = OpLoad %v3u32 %id
      %row = OpCompositeExtract %u32 %invocation 0
      %a_at = OpAccessChain %ptr_u32 %a_buffer %zero %row
      %b_at = OpAccessChain %ptr_u32 %b_buffer %zero %row
      %result_at = OpAccessChain %ptr_u32 %result_buffer %zero %row
      %a = OpLoad %u32 %a_at
      %b = OpLoad %u32 %b_at
      %result = OpISub %u32 %a %b
      OpStore %result_at %result
      OpReturn
      OpFunctionEnd

  # The product rounds to a multiple of 2^-23, up or down. Only a fused result keeps its last term, 2^-26 or 3 * 2^-26.
  - name: no_contraction.fuse
    vars:
      body: |
        OpDecorate %precise NoContraction
        %precise = OpDecorationGroup
        OpGroupDecorate %precise %product %result
        {{ <input name="a" type="f32" /> }}
        {{ <input name="b" type="f32" /> }}
        {{ <input name="c" type="f32" /> }}
        %product = OpFMul %f32 %a %b
        %result = OpFAdd %f32 %product %c
        {{ <output name="result" type="f32" /> }}
    buffers: {a: 0x1.0008p0, b: [0x1.0008p0, 0x1.0018p0], c: -1}

  # A large a rounds b away, so a compiler that rewrites (a + b) - a as b is seen.
  - name: no_contraction.cancel
    vars:
      body: |
        OpDecorate %precise NoContraction
        %precise = OpDecorationGroup
        OpGroupDecorate %precise %sum %result
        {{ <input name="a" type="f32" /> }}
        {{ <input name="b" type="f32" /> }}
        %sum = OpFAdd %f32 %a %b
        %result = OpFSub %f32 %sum %a
        {{ <output name="result" type="f32" /> }}
    buffers: {a: [0x1p30, 0x1p40, -0x1p30, 2], b: [1, 3, -5, 7]}
