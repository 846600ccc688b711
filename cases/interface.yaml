# Values that pass from stage to stage, and from vertex attributes.
format: 1
suite: spirv.interface

axes:
  pipelines:
    vertex: vertex fragment
    geometry: vertex geometry fragment
    tessellation: vertex tess_control tess_eval fragment
    all: vertex tess_control tess_eval geometry fragment
    mesh: mesh fragment
  grains: [whole, scalars]

  layouts:
    gaps:
      ports: [{type: v4f32, location: 9}, {type: v3u32, location: 2}, {type: f32, location: 13}, {type: v2i32, location: 5}]
    packed_floats:
      ports:
        - {type: f32, location: 0, component: 3}
        - {type: v2f32, location: 0, component: 1}
        - {type: f32, location: 0}
        - {type: v3f32, location: 1, component: 1}
    packed_integers:
      ports: [{type: v2u32, location: 3, component: 2}, {type: u32, location: 3}, {type: i32, location: 4, component: 1}]
    packed_arrays:
      ports: [{type: "v2f32[3]", location: 1}, {type: "f32[2]", location: 2, component: 3}, {type: f32, location: 1, component: 2}]
    packed_64:
      ports: [{type: f64, location: 0, component: 2}, {type: f64, location: 0}, {type: v3f64, location: 1}, {type: f64, location: 3, component: 2}]
    packed_16:
      ports: [{type: v2f16, location: 0, component: 2}, {type: f16, location: 0}, {type: u16, location: 1, component: 1}, {type: v2u16, location: 1, component: 2}]
    # A compiler packs these anew, and must keep each one's way of interpolating.
    mixed_interpolation:
      ports:
        - {type: f32, location: 0}
        - {type: f32, location: 1, with: Flat}
        - {type: v2f32, location: 2, with: NoPerspective}
        - {type: f32, location: 3, with: Centroid}
        - {type: u32, location: 4}
        - {type: v3f32, location: 5}
    mixed_widths:
      ports: [{type: v3f16, location: 0}, {type: v3u64, location: 1}, {type: i16, location: 3}, {type: v3f32, location: 4}]
    many:
      ports: [{type: "v4f32[4]", location: 0}, {type: "v4u32[3]", location: 4}, {type: m4v4f32, location: 7, with: Flat}]
    block:
      ports: [{type: "struct(v2f32, f32[2], v3f32)", members: [0, 1, 3]}]
    block_out_of_order:
      ports: [{type: "struct(v4u32, m2v2f32, i32)", members: [7, 2, 0]}, {type: v2f32, location: 5}]
    block_of_structs:
      ports: [{type: "struct(struct(u32, v2f32)[2], v3i32)", members: [3, 1]}]
    two_blocks:
      ports: [{type: "struct(f32, v3f32)", members: [0, 2]}, {type: "struct(v2f64, u32)", members: [3, 1]}]

  aggregates:
    array: "v3f32[3]"
    array_of_integers: "v2i32[4]"
    array_of_arrays: "f32[2][3]"
    array_of_long_vectors: "v3f64[2]"
    array_of_halves: "v3f16[2]"
    array_of_matrices: "m2v3f32[2]"
    matrix: m3v2f32
    square_matrix: m4v4f32
    matrix_of_doubles: m2v4f64
    matrix_of_halves: m3v3f16
    struct: struct(f32, v4f32, v2f32)
    mixed_struct: struct(u32, v3f32, v2i32[2], m2v2f32)
    wide_struct: struct(v3f64, u16, i64, v2f16)
    nested_struct: struct(struct(f32, v2u32), struct(v3f32[2]), i32)
    array_of_structs: "struct(v2f32, u32)[3]"

values:
  # An f16 holds each of these.
  reals: signs(range(0.25, 8, 0.03125))

defaults:
  template: interface.spvasm
  stages: "{{ pipeline }}"
  dispatch: "{{ '4' if 'task' in pipeline else '16' if 'mesh' in pipeline else '' }}"
  vars:
    text: "{{ [port.type for port in ports | default(value=[])] | join(sep=' ') }}"
  buffers:
    corners: triangles
    reals: "{{ 'picks(reals)' if 'f32' in text or 'f16' in text else '' }}"
    words: "{{ 'picks(random(4096))' if [1 for word in ['i32', 'u32', 'i16', 'u16'] if word in text] else '' }}"
    pairs: "{{ 'picks(uniform(4096, 0x10000000, 0x6fffffff))' if '64' in text else '' }}"

cases:
  - name: vector
    matrix: {type: [f32, f16, f64, i32, u32, i16, u16, i64, u64], shape: shapes}
    spread: {pipeline: pipelines, grain: grains}
    vars:
      ports: [{type: "{{ type | vector(size=shape) }}", location: 1}]

  - name: interpolation
    matrix: {with: {flat: Flat, linear: NoPerspective, centroid: Centroid}, type: [f32, v4f32, v3f16, m2v3f32]}
    spread: {pipeline: pipelines, grain: grains}
    vars:
      ports: [{type: "{{ type }}", location: 0, with: "{{ with }}"}]

  # A scalar after it shows how many locations it took.
  - name: aggregate
    matrix: {type: aggregates, pipeline: pipelines, grain: grains}
    vars:
      ports: [{type: "{{ type }}", location: 1}, {type: u32, location: 0}, {type: f32, location: 12}]

  - name: layout
    matrix: {layout: layouts, pipeline: pipelines, grain: grains}

  - name: per_patch
    matrix:
      type: &shared {scalar: u32, vector: v3f32, array: "v2f32[3]", matrix: m2v3f32, doubles: v3f64, halves: v2f16, struct: "struct(u32, v3f32[2])"}
      pipeline: {tessellation: vertex tess_control tess_eval fragment, all: vertex tess_control tess_eval geometry fragment}
      grain: grains
    vars:
      ports: [{type: "{{ type }}", location: 2, per: patch}, {type: v2f32, location: 0}, {type: i32, location: 1, per: patch}]

  - name: per_primitive
    matrix: {type: *shared, pipeline: {mesh: mesh fragment, task: task mesh fragment}, grain: grains}
    vars:
      ports: [{type: "{{ type }}", location: 2, per: primitive}, {type: v2f32, location: 0}, {type: i32, location: 1, per: primitive}]

  # The rest show their results in an attachment, so they need no stores.
  - name: attribute
    template: pipeline.spvasm
    matrix:
      format: [R32G32B32A32_SFLOAT, R32G32B32_SFLOAT, R32G32_SFLOAT, R32_SFLOAT, R16G16B16A16_SFLOAT, R16G16_SFLOAT,
               R16G16B16A16_UNORM, R16G16_SNORM, R16G16_USCALED, R8G8B8A8_UNORM, B8G8R8A8_UNORM, R8G8B8A8_SNORM, R8G8B8_UNORM,
               R8G8_SSCALED, A2B10G10R10_UNORM_PACK32, A2R10G10B10_SNORM_PACK32, B10G11R11_UFLOAT_PACK32,
               R32G32B32A32_UINT, R32G32B32_SINT, R32_UINT, R16G16B16A16_SINT, R16G16_UINT, R8G8B8A8_SINT, R8G8_UINT,
               A2B10G10R10_UINT_PACK32, A2B10G10R10_SINT_PACK32]
    attributes: {given: "{{ format }}"}
    vars: &attribute
      pipeline: vertex fragment
      type: "v4{{ 'u32' if 'UINT' in format else 'i32' if 'SINT' in format else 'f32' }}"
      vertex: |
        {{ <port name="given" class="Input" type={type} location={3} /> }}
        {{ <port name="passed" class="Output" type={type} location={0} /> }}
        %value = OpLoad %{{ type }} %given
        OpStore %passed %value
      fragment: &shown |
        {{ <port name="passed" class="Input" type={type} location={0} with="Flat" /> }}
        %value = OpLoad %{{ type }} %passed
        {{ <attachment name="result" type={type} value="%value" /> }}

  # Each part of the attribute goes into a component of the result.
  - name: attribute_parts
    template: pipeline.spvasm
    matrix:
      given:
        matrix: {of: m2v2f32, wide: f32}
        array: {of: "u32[4]", wide: u32}
        halves: {of: v4f16, wide: f32}
        shorts: {of: v4i16, wide: i32}
        doubles: {of: v4f64, wide: f32}
        longs: {of: "v2u64[2]", wide: u32}
    vars:
      pipeline: vertex fragment
      type: "v4{{ wide }}"
      vertex: |
        {{ of | declare }}
        {{ <port name="given" class="Input" type={of | type_id} location={1} /> }}
        {{ <port name="passed" class="Output" type={type} location={0} /> }}
        {% for part in of | parts(down_to="scalars") %}
          %at_{{ loop.index0 }} = OpAccessChain %ptr_Input_{{ part.type }} %given {{ part.chain }}
          %part_{{ loop.index0 }} = OpLoad %{{ part.type }} %at_{{ loop.index0 }}
          %wide_{{ loop.index0 }} = {{ "OpCopyObject" if part.type == wide else {"f32": "OpFConvert", "i32": "OpSConvert", "u32": "OpUConvert"}[wide] }}
            %{{ wide }} %part_{{ loop.index0 }}
        {% endfor %}
        %value = OpCompositeConstruct %{{ type }} %wide_3 %wide_0 %wide_2 %wide_1
        OpStore %passed %value
      fragment: *shown

  - name: attribute_components
    template: pipeline.spvasm
    matrix: {scalar: [f32, u32]}
    vars:
      pipeline: vertex fragment
      type: "v4{{ scalar }}"
      vertex: |
        {{ <port name="last" class="Input" type={scalar} location={1} component={3} /> }}
        {{ <port name="middle" class="Input" type={"v2" ~ scalar} location={1} component={1} /> }}
        {{ <port name="other" class="Input" type={scalar} location={6} component={2} /> }}
        {{ <port name="passed" class="Output" type={type} location={0} /> }}
        %a = OpLoad %{{ scalar }} %last
        %b = OpLoad %v2{{ scalar }} %middle
        %c = OpLoad %{{ scalar }} %other
        %value = OpCompositeConstruct %{{ type }} %a %b %c
        OpStore %passed %value
      fragment: *shown

  # Both ends index an array with values that the compiler cannot know.
  - name: dynamic_index
    template: pipeline.spvasm
    matrix: {type: [f32, v3f32, v2u32, v4f32], last: {vertex: {pipeline: vertex fragment}, geometry: {pipeline: vertex geometry fragment}}}
    buffers: {turn: picks(0 1 2 3), choice: picks(0 1 2 3), value: "picks({{ 'reals' if 'f' in type else 'random(512)' }})"}
    vars:
      vertex: |
        {{ <port name="passed" class="Output" type={"arr4_" ~ type} location={1} /> }}
        {{ <input name="turn" type="u32" index="%vertex" /> }}
        {{ <begin_for name="i" limit="%u32_4" /> }}
          %turned = OpIAdd %u32 %i %turn
          %slot = OpBitwiseAnd %u32 %turned %u32_3
          %first = OpIMul %u32 %vertex %u32_4
          %number = OpIAdd %u32 %first %i
          {{ <input name="value" type={type} index="%number" /> }}
          %to = OpAccessChain %ptr_Output_{{ type }} %passed %slot
          OpStore %to %value
        {{ <end_for name="i" /> }}
      geometry: |
        {{ <port name="taken" class="Input" type={"arr3_arr4_" ~ type} location={1} /> }}
        {{ <port name="passed" class="Output" type={"arr4_" ~ type} location={1} /> }}
        {{ <begin_for name="i" limit="%u32_4" /> }}
          %turned = OpIAdd %u32 %i %primitive
          %slot = OpBitwiseAnd %u32 %turned %u32_3
          %from = OpAccessChain %ptr_Input_{{ type }} %taken %corner %slot
          %value = OpLoad %{{ type }} %from
          %to = OpAccessChain %ptr_Output_{{ type }} %passed %i
          OpStore %to %value
        {{ <end_for name="i" /> }}
      fragment: |
        {{ <port name="passed" class="Input" type={"arr4_" ~ type} location={1} with={"" if "f" in type else "Flat"} /> }}
        {{ <input name="choice" type="u32" /> }}
        %from = OpAccessChain %ptr_Input_{{ type }} %passed %choice
        %value = OpLoad %{{ type }} %from
        {{ <attachment name="result" type={type} value="%value" /> }}

  # After the barrier, each invocation of a patch reads what its neighbour gave.
  - name: patch_barrier
    template: pipeline.spvasm
    matrix: {type: [f32, v4f32, v2f32]}
    buffers: {value: picks(reals)}
    vars:
      pipeline: vertex tess_control tess_eval fragment
      tess_control: |
        {{ <port name="early" class="Output" type={"arr3_" ~ type} location={0} /> }}
        {{ <port name="late" class="Output" type={"arr3_" ~ type} location={1} /> }}
        {{ <input name="value" type={type} index="%vertex" /> }}
        %own_early = OpAccessChain %ptr_Output_{{ type }} %early %corner
        OpStore %own_early %value
        OpControlBarrier %u32_2 %u32_4 %u32_0
        %after = OpIAdd %u32 %corner %u32_1
        %next = OpUMod %u32 %after %u32_3
        %next_early = OpAccessChain %ptr_Output_{{ type }} %early %next
        %seen = OpLoad %{{ type }} %next_early
        %own_late = OpAccessChain %ptr_Output_{{ type }} %late %corner
        OpStore %own_late %seen
      tess_eval: |
        {{ <port name="late" class="Input" type={"arr3_" ~ type} location={1} /> }}
        {{ <port name="passed" class="Output" type={type} location={0} /> }}
        %from = OpAccessChain %ptr_Input_{{ type }} %late %corner
        %value = OpLoad %{{ type }} %from
        OpStore %passed %value
      fragment: |
        {{ <port name="passed" class="Input" type={type} location={0} /> }}
        %value = OpLoad %{{ type }} %passed
        {{ <attachment name="result" type={type} value="%value" /> }}

  # A stage that comes before gives it, or else the device counts.
  - name: primitive_id
    template: pipeline.spvasm
    matrix: {pipeline: pipelines}
    vars:
      geometry: |
        %own_id = OpVariable %ptr_Output_u32 Output
        OpDecorate %own_id BuiltIn PrimitiveId
        %changed = OpIMul %u32 %primitive %u32_5
        OpStore %own_id %changed
      per_primitive: |
        %own_block = OpTypeStruct %i32
        OpDecorate %own_block Block
        OpMemberDecorate %own_block 0 BuiltIn PrimitiveId
        OpMemberDecorate %own_block 0 PerPrimitiveEXT
        %own_ids = OpVariable %ptr_Output_arr4_own_block Output
        %own_id = OpAccessChain %ptr_Output_i32 %own_ids %corner %u32_0
        %changed = OpIMul %i32 %primitive %u32_3
        OpStore %own_id %changed
      fragment: |
        OpCapability Geometry
        OpDecorate %PrimitiveId Flat
        %value = OpLoad %u32 %PrimitiveId
        {{ <attachment name="result" type="u32" value="%value" /> }}
