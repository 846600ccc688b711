# One piece of memory under two types: two variables on one binding, and explicitly laid out Workgroup blocks.
format: 1
suite: spirv.layout

axes:
  types:
    vectors: struct(u32, v3f32, f32, v2u32[2], struct(i32, v2f32)[2])
    matrices: struct(m2v3f32 row_major, u32, m3v2f32[2], m2v2f32[2] row_major)
    bits8: struct(u8, v3i8, u8[5], u32, struct(i8, v2u8)[3])
    bits16: struct(u16, v3f16, i16[3], m2v3f16 row_major, f32, struct(v2u16, f16)[2])
    bits64: struct(u32, v3f64, i64, m2v2f64 row_major, f32, v2u64[2])
  layouts: {std430: std430, scalar: scalar, scattered: relaxed scattered(1), std140: std140}

values:
  distinct:
    int8: first(251, shuffled(without(all, 0 bits(0xcd))))
    int: first(251, uniform(300, min, max))
    float: first(251, shuffled(signs(uniform(150, 0.001, 1000))))
  # Each byte, but for its top bit, is from 0x08 to 0x77. So any float that lies on such words is a normal number.
  normal_words: >-
    first(251, shuffled(
      range(0x0c1d2e3f, 0x44556677, 0x01010101) range(0xbfae9d8c, 0xf7e6d5c4, 0x01010101)
      range(0x2e8c3f9d, 0x66c477d5, 0x01010101) range(0x9d3f8c2e, 0xd577c466, 0x01010101)
      range(0x1dbfae0c, 0x55f7e644, 0x01010101)))

defaults:
  template: layout_alias.spvasm
  rows: 16

cases:
  - &binding
    name: one_binding
    matrix: {access: [load_whole, load_scalars], type: types}
    spread: {layout: layouts}
    vars: {class: StorageBuffer}
    requires: "{{ 'scalarBlockLayout' if layout == 'scalar' else 'Vulkan 1.1' }}"
    buffers: {words: normal_words}

  - <<: *binding
    matrix: {access: [store_vectors, store_scalars], type: types}
    buffers: {words: normal_words, a: distinct}
    lengths: {a: 16}

  - &workgroup
    name: workgroup
    matrix: {access: [load_whole, load_scalars], type: types}
    spread: {layout: layouts}
    vars: {class: Workgroup}
    spirv: 1.4
    requires: "{{ 'workgroupMemoryExplicitLayoutScalarBlockLayout' if layout == 'scalar' else 'Vulkan 1.1' }}"
    buffers: {words: normal_words}

  - <<: *workgroup
    matrix: {access: [store_vectors, store_scalars], type: types}
    buffers: {words: normal_words, a: distinct}
    lengths: {a: 16}

  # Column 0 of a row-major matrix is words 0 and 2.
  - name: workgroup.row_major_column
    template: stage.spvasm
    spirv: "1.4"
    rows: 1
    buffers: {a: [1, 2]}
    vars:
      local_size: 1
      body: |
        {{ <input name="a" type="v2f32" /> }}
        %typed_block = OpTypeStruct %m2v2f32  OpDecorate %typed_block Block  OpMemberDecorate %typed_block 0 Offset 0
        OpMemberDecorate %typed_block 0 RowMajor  OpMemberDecorate %typed_block 0 MatrixStride 8
        %raw_block = OpTypeStruct %v4f32  OpDecorate %raw_block Block  OpMemberDecorate %raw_block 0 Offset 0
        %typed = OpVariable %ptr_Workgroup_typed_block Workgroup  OpDecorate %typed Aliased
        %raw = OpVariable %ptr_Workgroup_raw_block Workgroup  OpDecorate %raw Aliased
        %words = OpAccessChain %ptr_Workgroup_v4f32 %raw %u32_0
        OpStore %words %v4f32_9
        %column = OpAccessChain %ptr_Workgroup_v2f32 %typed %u32_0 %u32_0
        OpStore %column %a
        %result = OpLoad %v4f32 %words
        {{ <output name="result" type="v4f32" /> }}
