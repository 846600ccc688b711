# Storage images and texel buffers: reads, writes, atomics and sizes.
format: 1
suite: spirv.image

axes:
  # Each has a multiple of 64 texels, and a row for each.
  image_shapes:
    1d: {shape: 1D, size: 192, sides: [192], texels: 192}
    1d_array: {shape: 1DArray, size: 64 layers=3, sides: [64, 3], texels: 192}
    2d: &plane {shape: 2D, size: 24x16, sides: [24, 16], texels: 384}
    2d_array: {shape: 2DArray, size: 16x12 layers=3, sides: [16, 12, 3], texels: 576}
    3d: &volume {shape: 3D, size: 12x8x6, sides: [12, 8, 6], texels: 576}
    cube: {shape: Cube, size: 8x8, sides: [8, 8, 6], texels: 384}
    cube_array: {shape: CubeArray, size: 8x8 layers=2, sides: [8, 8, 12], texels: 768}
    buffer: &buffer {shape: Buffer, size: 256, sides: [256], texels: 256}
  some_shapes: {2d: *plane, 3d: *volume, buffer: *buffer}
  formats: [Rgba32f, Rg32f, R32f, Rgba16f, Rg16f, R16f, R11fG11fB10f, Rgba16, Rg16, R16, Rgb10A2, Rgba8, Rg8, R8,
            Rgba16Snorm, Rg16Snorm, R16Snorm, Rgba8Snorm, Rg8Snorm, R8Snorm,
            Rgba32i, Rg32i, R32i, Rgba16i, Rg16i, R16i, Rgba8i, Rg8i, R8i, R64i,
            Rgba32ui, Rg32ui, R32ui, Rgba16ui, Rg16ui, R16ui, Rgb10a2ui, Rgba8ui, Rg8ui, R8ui, R64ui]
  common_formats: [Rgba32f, Rgba8, R32ui, Rgba16i, Rgba16f, Rgba8ui]
  integer_formats: [R32i, Rgba32ui, Rgba16i, Rg16ui, Rgba8i, Rgba8ui]
  declarations: {declared: {is_declared: true}, unknown: {is_declared: false}}
  indices: [i32, u32, i16, u16]
  some_stages: [compute, vertex, fragment]

values:
  # What a write gives. An integer that does not fit its channel would be undefined.
  bits8: {i32: "from(i8, all)", u32: "from(u8, all)"}
  bits10: 0 1 2 3 3 0 1 2 uniform(3, 4, 1023)
  bits16: {i32: "from(i16, edges random(512))", u32: "from(u16, edges random(512))"}
  bits32: edges random(2048)
  reals: {float: "0 1 -1 2 -2 uniform(1024, -1.25, 1.25) uniform(256, 0, 1)"}

defaults:
  template: storage_image.spvasm
  rows: "{{ texels }}"
  images: {picture: "{{ size }} {{ format }}"}
  vars:
    is_declared: true
    declared: "{{ format if is_declared else 'Unknown' }}"
    type: "{{ ('u' if format is ending_with(pat='ui') else 'i' if format is ending_with(pat='i') else 'f') ~ (64 if '64' in format else 32) }}"
    texel: "v4{{ type }}"
    extend: ""
    written: >-
      picks({% if type == 'f32' %}reals{% elif '10' in format %}bits10{% elif '16' in format %}bits16
      {%- elif '8' in format %}bits8{% else %}bits32{% endif %})

cases:
  - name: read
    matrix: {format: formats}
    spread: {declaration: declarations, dim: some_shapes, stage: some_stages}
    vars: &read
      body: |
        %result = OpImageRead %{{ texel }} %picture %at {{ extend }}
        {{ <output name="result" type={texel} /> }}

  - name: read
    matrix: {dim: image_shapes}
    spread: {index: indices, format: common_formats, declaration: declarations, stage: stages}
    vars: *read

  # The last 64 rows are left out, and their texels must keep their values.
  - name: write
    matrix: {format: formats}
    spread: {declaration: declarations, dim: some_shapes, stage: some_stages}
    <<: &writing
      rows: "{{ texels - 64 }}"
      buffers: {value: "{{ written }}"}
    vars: &write
      body: |
        {{ <input name="value" type={texel} /> }}
        OpImageWrite %picture %at %value {{ extend }}

  - name: write
    matrix: {dim: image_shapes}
    spread: {index: indices, format: common_formats, declaration: declarations, stage: stages}
    <<: *writing
    vars: *write

  # The operand says how an integer is extended, whatever the sampled type does.
  - name: "extend.{{ access }}.{{ format | lower }}.{{ declaration }}.{{ type }}"
    spirv: 1.4
    matrix:
      access: {read: *read, write: *write}
      format: integer_formats
      declaration: declarations
      type: [i32, u32]
    # ZeroExtend takes only a type without a sign.
    when: type == "u32" or format is not ending_with(pat="ui")
    spread: {stage: [compute, fragment]}
    buffers: {value: "{% if access == 'write' %}picks(bits_of({{ own }}, bits{{ bits }})){% endif %}"}
    vars:
      <<: *plane
      own: "{{ 'u32' if format is ending_with(pat='ui') else 'i32' }}"
      bits: "{{ 8 if '8' in format else 16 if '16' in format else 32 }}"
      extend: "{{ 'ZeroExtend' if own == 'u32' else 'SignExtend' }}"

  # Compilers fold these conversions into the access.
  - name: read_16
    matrix: {format: [Rgba16f, Rgba32f, Rgba8, Rgba16i, Rgba8i, Rgba32i, Rgba16ui, Rgba8ui, Rg32ui], declaration: declarations}
    spread: {dim: some_shapes, index: [i32, i16, u16], stage: some_stages}
    vars:
      body: |
        %wide = OpImageRead %{{ texel }} %picture %at
        %result = Op{{ {"f32": "F", "i32": "S", "u32": "U"}[type] }}Convert %{{ texel | replace(from="32", to="16") }} %wide
        {{ <output name="result" type={texel | replace(from="32", to="16")} /> }}

  - name: write_16
    matrix: {format: [Rgba16f, Rgba32f, Rgba8, Rgba16i, Rgba32i, Rgba16ui, Rgba32ui], declaration: declarations}
    spread: {dim: some_shapes, index: [i32, i16, u16], stage: some_stages}
    <<: *writing
    buffers: {value: "picks({{ 'reals' if type == 'f32' else 'bits32' }})"}
    vars:
      body: |
        {{ <input name="value" type={texel | replace(from="32", to="16")} /> }}
        %wide = Op{{ {"f32": "F", "i32": "S", "u32": "U"}[type] }}Convert %{{ texel }} %value
        OpImageWrite %picture %at %wide

  # One component is read, and goes into another lane. Compilers shrink the read to it.
  - name: read_lane
    matrix: {format: [Rgba32f, Rgba8, Rgba16i, Rg32ui], lane: {x: 0, y: 1, z: 2, w: 3}}
    spread: {dim: some_shapes, declaration: declarations, stage: some_stages}
    vars:
      body: |
        %whole_texel = OpImageRead %{{ texel }} %picture %at
        %one = OpCompositeExtract %{{ type }} %whole_texel {{ lane }}
        %result = OpCompositeInsert %{{ texel }} %one %{{ texel }}_5_6_7_8 {{ 3 - lane }}
        {{ <output name="result" type={texel} /> }}

  # A texel of just the format's components.
  - name: write_short
    matrix: {format: [R32f, R32ui, Rg16i, Rg8], declaration: declarations}
    spread: {dim: some_shapes, stage: some_stages}
    <<: *writing
    vars: {<<: *write, texel: "{{ type | vector(size=2 if 'g' in format else 1) }}"}

  - name: fetch_buffer
    matrix: {format: [Rgba32f, R32f, Rg16f, Rgba8, Rgba8Snorm, Rgb10A2, R11fG11fB10f, Rgba32i, Rg16i, R8i, R32ui, Rgba16ui, Rgba8ui]}
    spread: {index: [i32, u16], stage: some_stages}
    vars:
      <<: *buffer
      is_sampled: true
      body: |
        %result = OpImageFetch %{{ texel }} %picture %at
        {{ <output name="result" type={texel} /> }}

  - name: size
    matrix: {dim: image_shapes}
    spread: {result: [i32, u32], format: [Rgba32f, R32ui, Rgba8i], stage: some_stages}
    rows: 64
    vars:
      body: |
        {% set of = result | vector(size=2 if shape == "Cube" else sides | length) %}
        %result = OpImageQuerySize %{{ of }} %picture
        {{ <output name="result" type={of} /> }}

  # An invocation sees its own write.
  - name: update
    matrix: {dim: image_shapes}
    spread: {format: [Rgba32ui, Rgba8i, Rgba16f], declaration: declarations}
    buffers: {value: "{{ written }}"}
    vars:
      body: |
        {{ <input name="value" type={texel} /> }}
        %result = OpImageRead %{{ texel }} %picture %at
        OpImageWrite %picture %at %value
        %second = OpImageRead %{{ texel }} %picture %at
        {{ <output name="result" type={texel} /> }}
        {{ <output name="second" type={texel} /> }}

  # Each reads what the next invocation of its workgroup wrote.
  - name: handover
    matrix: {dim: {2d: {shape: 2D, size: 64x6}, 1d_array: {shape: 1DArray, size: 64 layers=6}}, format: [R32ui, Rgba8ui, Rgba32f]}
    buffers: {value: "{{ written }}"}
    vars:
      sides: [64, 6]
      texels: 384
      body: |
        OpDecorate %picture_descriptor Coherent
        {{ <input name="value" type={texel} /> }}
        %column = OpBitwiseAnd %u32 %row %u32_63
        %line = OpShiftRightLogical %u32 %row %u32_6
        %own = OpCompositeConstruct %v2u32 %column %line
        OpImageWrite %picture %own %value
        OpControlBarrier %u32_2 %u32_2 %u32_0x808 ; AcquireRelease | ImageMemory
        %far_column = OpBitwiseXor %u32 %column %u32_45
        %far = OpCompositeConstruct %v2u32 %far_column %line
        %result = OpImageRead %{{ texel }} %picture %far
        {{ <output name="result" type={texel} /> }}

  # Vulkan, "Image Writes": one that is out of range is discarded.
  - name: write_outside
    matrix: {dim: image_shapes}
    when: dim != "buffer"
    spread: {format: [Rgba32f, R32ui]}
    buffers: {value: "{{ written }}", shift: "sparse(0, -1000 1000 -65536 65536)"}
    vars:
      body: |
        {% set of = "i32" | vector(size=sides | length) %}
        {{ <input name="value" type={texel} /> }}
        {{ <input name="shift" type={of} /> }}
        %moved = OpIAdd %{{ of }} %at %shift
        OpImageWrite %picture %moved %value

  - name: array
    matrix: {access: [read, write], chosen: [constant, uniform, non_uniform], dim: {2d: *plane, buffer: *buffer}}
    spread: {format: [Rgba32f, R32ui]}
    buffers:
      k: "{{ 'picks(0 1 2)' if chosen == 'non_uniform' else '' }}"
      value: "{{ written if access == 'write' else '' }}"
    vars:
      count: 3
      body: |
        {% if chosen == "uniform" %}
          %group = OpShiftRightLogical %u32 %row %u32_6
          %k = OpUMod %u32 %group %u32_3
        {% elif chosen == "non_uniform" %}
          OpCapability {{ "StorageTexelBuffer" if shape == "Buffer" else "StorageImage" }}ArrayNonUniformIndexing
          OpDecorate %picture NonUniform
          {{ <input name="k" type="u32" /> }}
        {% endif %}
        {% set image = "image_" ~ type ~ "_" ~ shape ~ "_" ~ declared %}
        %to_picture = OpAccessChain %ptr_UniformConstant_{{ image }} %picture_descriptor {{ "%u32_2" if chosen == "constant" else "%k" }}
        %picture = OpLoad %{{ image }} %to_picture
        {% if access == "read" %}
          %result = OpImageRead %{{ texel }} %picture %at
          {{ <output name="result" type={texel} /> }}
        {% else %}
          {{ <input name="value" type={texel} /> }}
          OpImageWrite %picture %at %value
        {% endif %}

  - name: callee
    matrix: {dim: image_shapes}
    spread: {format: [Rgba32f, R32ui], stage: [compute, fragment]}
    images: {picture: "{{ size }}", copy: "{{ size }}"}
    vars:
      body: |
        {% set image = "image_" ~ type ~ "_" ~ shape ~ "_" ~ declared %}
        {% set of = "i32" | vector(size=sides | length) %}
        {{ <descriptor name="copy" type={image} /> }}
        %to_image = OpTypePointer UniformConstant %{{ image }}
        %copying = OpTypeFunction %void %to_image %to_image %{{ of }}
        %called = OpFunctionCall %void %copy_texel %picture_descriptor %copy_descriptor %at
        %copy_texel = OpFunction %void None %copying
          %from = OpFunctionParameter %to_image
          %to = OpFunctionParameter %to_image
          %place = OpFunctionParameter %{{ of }}
          %copy_entry = OpLabel
          %source = OpLoad %{{ image }} %from
          %target = OpLoad %{{ image }} %to
          %moved = OpImageRead %{{ texel }} %source %place
          OpImageWrite %target %place %moved
          OpReturn
        OpFunctionEnd

  # Each invocation has a texel of its own, and keeps the old value.
  - name: atomic
    matrix:
      op: [IAdd, ISub, SMin, SMax, UMin, UMax, And, Or, Xor, Exchange, CompareExchange, IIncrement, IDecrement, Load, Store]
      format: [R32i, R32ui, R64i, R64ui]
    spread: {dim: some_shapes}
    buffers: &small
      picture: "picks({{ 'edges' if op != 'CompareExchange' else '1 2 umax' }})"
      value: "{{ 'picks(bits32)' if op not in ['IIncrement', 'IDecrement', 'Load'] else '' }}"
    vars: &atomic
      body: |
        %texel_at = OpImageTexelPointer %ptr_Image_{{ type }} %picture_descriptor %at %u32_0
        {% if op not in ["IIncrement", "IDecrement", "Load"] %}{{ <input name="value" type={type} /> }}{% endif %}
        {% if op == "Store" %}
          OpAtomicStore %texel_at %u32_1 %u32_0 %value
        {% else %}
          %result = OpAtomic{{ op }} %{{ type }} %texel_at %u32_1 %u32_0
          {% if op == "CompareExchange" %}%u32_0 %value %{{ type }}_2{% elif op not in ["IIncrement", "IDecrement", "Load"] %}%value{% endif %}
          {% if old | default(value="") != "unused" %}{{ <output name="result" type={type} /> }}{% endif %}
        {% endif %}
        {% if "64" in type %}OpCapability Int64Atomics{% endif %}
        {% if op == "FAddEXT" %}OpCapability AtomicFloat32AddEXT OpExtension "SPV_EXT_shader_atomic_float_add"{% endif %}
        {% if op in ["FMinEXT", "FMaxEXT"] %}OpCapability AtomicFloat32MinMaxEXT OpExtension "SPV_EXT_shader_atomic_float_min_max"{% endif %}

  - name: atomic
    matrix: {dim: image_shapes}
    spread: {op: [IAdd, SMin, UMax], format: [R32ui, R32i, R64ui], index: indices}
    buffers: *small
    vars: *atomic

  - name: atomic
    matrix: {op: [Exchange, Load, Store, FAddEXT, FMinEXT, FMaxEXT], format: [R32f]}
    spread: {dim: some_shapes}
    buffers: {value: "{{ '' if op == 'Load' else 'picks(uniform(512, -8, 8))' }}"}
    vars: *atomic

  # Three invocations meet at each texel. With the old values, their order shows, and is recorded.
  - name: atomic_contended
    matrix: {op: [IAdd, SMin, UMax, Xor, Exchange], format: [R32i, R32ui, R64ui], old: [unused, kept]}
    when: op != "Exchange" or old == "kept"
    spread: {dim: some_shapes}
    rows: "{{ 3 * texels }}"
    buffers: {value: picks(bits32)}
    vars: *atomic
