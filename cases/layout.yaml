# Structs, arrays and matrices in buffers, under each set of layout rules and with each kind of access.
format: 1
suite: spirv.layout

axes:
  types:
    # A scalar may fill the end of a vector of three.
    vec3: struct(v3f32, u32, f32, v3i32, v2u32, v3u32[2], i32)
    arrays: struct(u32[3], f32, v2f32[3], i32[2][3], u32[1], v4u32[2])
    nested: struct(u32, struct(f32, struct(v2u32, i32)[2], u32)[2], struct(i32), v3f32)
    columns: struct(f32, m2v2f32, m3v2f32[2], u32, m2v3f32, m4v3f32)
    rows: struct(f32, m2v2f32 row_major, m3v2f32[2] row_major, u32, m2v3f32 row_major, m3v4f32 row_major)
    mixed_matrices: struct(struct(m3v3f32 row_major, u32)[2], m3v3f32, m2v2f32[2][2] row_major)
    bits8: struct(u8, v3i8, u8[5], v2u8, u32, struct(i8, v2u8)[3], v4u8, i8)
    bits16: struct(u16, v3f16, i16[3], m2v3f16 row_major, f32, m3v2f16, struct(v2u16, f16)[2], v4i16)
    bits64: struct(u32, v3f64, i64, u32, v2u64[2], m2v3f64 row_major, f32, m2v2f64, v4i64)
    all_widths: struct(u8, f64, i16, v3u8, f32, struct(u64, i8)[2], v3f16, v2i32, u8)
  # These fit the 128 bytes of push constants that every device has, in most layouts.
  small_types:
    vec3: struct(u32, v3f32, v2u32, i32[3])
    matrices: struct(m2v3f32 row_major, f32, m2v2f32)
    nested: struct(struct(u32, v2f32)[2], v3i32)
    bits8: struct(u8, v3i8, u8[3], struct(v2u8, i8))
    bits16: struct(f16, v3u16, m3v2f16 row_major, i16[3])
    bits64: struct(u32, v3f64, u64[2], i32, v2i64)
  # Legal in a storage buffer with no feature, but for those that are called packed.
  placed_types:
    reversed: struct(u32 offset=44, v3f32 offset=32, v2u32 offset=16, f32[3] offset=0)
    far: struct(u32 offset=260, v4f32 offset=512, v2i32 offset=4)
    wide_strides: struct(u32[3 stride=68], v2f32[2 stride=72][2 stride=24], v3u32[2 stride=48])
    matrix_strides: struct(m3v2f32 matrix_stride=24, m2v3f32[2 stride=136] row_major matrix_stride=40)
    inner_reversed: struct(struct(v2f32 offset=24, u32 offset=4)[3 stride=40] offset=8, i32 offset=0)
    odd_bytes: struct(u8[5 stride=3], v2u8[3 stride=6], struct(u8 offset=2, i8 offset=1)[3 stride=5], u16[3 stride=6])
    packed_vectors: struct(v4f32 offset=4, v3u32[3 stride=20] offset=20, m3v3f32 matrix_stride=12 offset=76)
    packed_bytes: struct(v4u8 offset=13, v3i8[3 stride=3] offset=17, v3f16[2 stride=6] offset=26, v2f64 offset=40)
  layouts:
    std430: std430
    std140: std140
    scalar: scalar
    relaxed: relaxed
    scattered: relaxed scattered(1)
    scattered_std140: std140 relaxed scattered(2)
    scattered_scalar: scalar scattered(3)
  loads: [matrices, vectors, scalars, dynamic_vectors, dynamic_scalars, extract, logical, function, private]
  stores: [matrices, vectors, scalars, dynamic_vectors, dynamic_scalars, insert, logical]
  scalar_sets: {bits32: u32 i32 f32 f32, narrow: u8 i8 u16 f16 f32, all: u8 i16 f16 u32 f32 i64 f64}

values:
  # What every input gets. There is a prime number of each, so that no two scalars of a type in one row are equal.
  # None is 0 or the fill pattern.
  values:
    int8: first(251, shuffled(without(all, 0 bits(0xcd))))
    int: first(251, uniform(300, min, max))
    float: first(251, shuffled(signs(uniform(150, 0.001, 1000))))

defaults:
  template: layout.spvasm
  # OpCopyLogical is from 1.4.
  spirv: "{{ '1.4' if access in ['logical', 'function', 'private'] else '1.3' }}"
  # The validator cannot always tell: it takes a struct to end with its last member, wherever that lies.
  requires: "{{ 'scalarBlockLayout' if 'scalar' in layout else 'Vulkan 1.1' }}"
  rows: 16

cases:
  - name: load
    matrix: {access: loads, type: types}
    spread: {layout: [std430, scalar, relaxed, std140]}

  - name: uniform
    matrix: {layout: layouts, type: types}
    spread: {access: [logical, dynamic_scalars, matrices]}
    vars: {class: Uniform}

  - name: push_constant
    matrix: {layout: layouts, type: small_types}
    spread: {access: [dynamic_scalars, logical]}
    when: ("struct(" ~ type ~ ")") | bytes(layout=layout) <= 128
    vars: {class: PushConstant}

  - name: store
    matrix: {access: stores, type: types}
    spread: {layout: {scattered: relaxed scattered(1), scalar: scalar, std140: std140}}
    vars: {side: result}

  # With no value in between, or none that is taken apart. Only matrices may be copied between two layouts.
  - name: copy
    matrix: {access: [whole, copy_whole, copy_members, copy_matrices], type: types}
    spread:
      from:
        storage: {layout: scalar scattered(3)}
        uniform: {layout: std140 scattered(2), class: Uniform}

  - name: placed
    matrix:
      type: placed_types
      way:
        load: {access: dynamic_scalars}
        load_whole: {access: extract}
        uniform: {access: dynamic_vectors, class: Uniform}
        store: {access: dynamic_scalars, side: result}
        store_whole: {access: insert, side: result}
    vars: {layout: std430}

  # Each seed has a struct and a layout of its own, and the kinds of access take turns.
  - name: random
    matrix:
      way:
        load: {seeds: 0, rules: relaxed}
        uniform: {seeds: 100, rules: std140 relaxed, class: Uniform}
        store: {seeds: 200, rules: scalar, side: result}
      scalars: scalar_sets
      seed: 1..20
    vars:
      type: "{{ random_struct(seed=seeds + seed, scalars=scalars) }}"
      layout: "{{ rules }} scattered({{ seed }})"
      access: >-
        {{ ["logical", "dynamic_scalars", "insert" if way == "store" else "extract", "dynamic_vectors", "matrices"][seed % 5] }}

  - name: stage
    matrix:
      stage: [vertex, tess_control, tess_eval, geometry, fragment]
      way:
        uniform: {class: Uniform, layout: std140, access: dynamic_vectors}
        push_constant: {class: PushConstant, layout: std430, access: dynamic_scalars}
        store: {side: result, layout: relaxed scattered(1), access: insert}
    vars: {type: "struct(u32, m2v3f32 row_major, struct(v2i32, f32)[2], v3u32)"}

  - name: update
    template: layout_update.spvasm
    matrix:
      update: {constant: {layout: scalar}, dynamic: {layout: relaxed}, whole: {layout: std140 scattered(2)}}
      type: types
    spirv: 1.3
    buffers: {result: values}
    lengths: {a: 16, result: 16}

  - name: update
    template: layout_update.spvasm
    matrix:
      update: {rotate: {layout: scalar}, negate: {layout: relaxed}}
      type: types
    spirv: 1.3
    buffers: {result: values}

  # A driver that stores a narrow scalar by rewriting its word loses what another invocation wrote there.
  - name: neighbours
    template: layout_update.spvasm
    matrix:
      update: [one_workgroup, four_workgroups]
      layout: [std430, scalar]
      type:
        bytes: u8[13]
        byte_vectors: v3u8[5]
        halves: struct(u16[5], v3f16, f16)
        half_matrix: m3v3f16 row_major
        words: struct(v3u32, f32, m2v2f32 row_major, v2i32)
        all_widths: struct(u8, i8, u16, v3u8, f32, u8, u64, f16, v2u8)
    spirv: 1.3
    rows: 64
    lengths: {a: 16, result: 16}

  # The block is the struct itself, and ends in a runtime array.
  - name: runtime_array
    template: stage.spvasm
    matrix:
      layout: [std430, std140, scalar, relaxed]
      element: {vec3: v3f32, matrix: m2v3f32, struct: "struct(v2u32, f32)", arrays: "struct(u32[3])", half: v4f16}
    vars:
      local_size: 16
      body: |
        {{ <struct_buffer name="a" type={"struct(u32, v3u32, u32, " ~ element ~ "[])"} layout={layout} /> }}
        %length = OpArrayLength %u32 %a_buffer 3
        {{ <output name="length" type="u32" /> }}
        %last = OpISub %u32 %length %u32_1
        %mirrored = OpISub %u32 %last %row
        {% set id = element | laid_out(layout=layout) | type_id %}
        %at = OpAccessChain %ptr_StorageBuffer_{{ id }} %a_buffer %u32_3 %mirrored
        %loaded = OpLoad %{{ id }} %at
        {{ <buffer name="result" type={element} layout="scattered(0)" /> }}
        {% for part in element | parts(down_to="vectors") %}
          {% set n = loop.index0 %}
          %part_{{ n }} = {{ "OpCompositeExtract" if part.literals else "OpCopyObject" }} %{{ part.id }} %loaded {{ part.literals }}
          %to_{{ n }} = OpAccessChain %ptr_StorageBuffer_{{ part.id }} %result_buffer %u32_0 %row {{ part.chain }}
          OpStore %to_{{ n }} %part_{{ n }}
        {% endfor %}
    spirv: 1.3

  # Reduced from load.function.columns. SwiftShader reads the column from the buffer, with a matrix stride of -1.
  - name: column_of_copied_matrices
    template: stage.spvasm
    vars:
      body: |
        {{ <input name="a" type="m2v2f32[2]" /> }}
        {{ <input name="i" type="u32" /> }}
        %first = OpCompositeExtract %m2v2f32 %a 0
        %second = OpCompositeExtract %m2v2f32 %a 1
        %both = OpCompositeConstruct %arr2_m2v2f32 %first %second
        %kept = OpVariable %ptr_Function_arr2_m2v2f32 Function
        OpStore %kept %both
        %at = OpAccessChain %ptr_Function_v2f32 %kept %i %i
        %result = OpLoad %v2f32 %at
        {{ <output name="result" type="v2f32" /> }}
    spirv: 1.3
    requires: Vulkan 1.1
    rows: 2
    buffers: {a: [1, 2, 3, 4, 5, 6, 7, 8], i: [0, 1]}
    expect: {result: [1, 2, 7, 8]}

  - name: debug_info
    matrix: {level: [lines, full], type: types}
    debug_info: "{{ level }}"
    vars: {access: dynamic_scalars, layout: std430}
