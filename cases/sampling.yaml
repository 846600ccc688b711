# Sampled images: fetches, samples, gathers, comparisons and queries. Every texel of every level and layer differs.
format: 1
suite: spirv.sampling

axes:
  image_shapes: {1d: 1D, 1d_array: 1DArray, 2d: 2D, 2d_array: 2DArray, 3d: 3D, cube: Cube, cube_array: CubeArray}
  flat_shapes: {1d: 1D, 1d_array: 1DArray, 2d: 2D, 2d_array: 2DArray, 3d: 3D}
  gathered_shapes: {2d: 2D, 2d_array: 2DArray, cube: Cube, cube_array: CubeArray}
  types: [f32, u32, i32]
  bindings: [combined, separate]
  some_stages: [compute, vertex, fragment]
  # `_` is a constant.
  uses: [x___, _y__, ___x, w___, __zy, wzyx, y_w_]
  explicit:
    lod: {op: SampleExplicitLod, operands: Lod}
    lod_offset: {op: SampleExplicitLod, operands: Lod|ConstOffset}
    grad: {op: SampleExplicitLod, operands: Grad}
    grad_offset: {op: SampleExplicitLod, operands: Grad|ConstOffset}
    grad_min_lod: {op: SampleExplicitLod, operands: Grad|MinLod}
    proj_lod: {op: SampleProjExplicitLod, operands: Lod}
    proj_grad_offset: {op: SampleProjExplicitLod, operands: Grad|ConstOffset}
  compared:
    lod: {op: SampleDrefExplicitLod, operands: Lod}
    lod_offset: {op: SampleDrefExplicitLod, operands: Lod|ConstOffset}
    grad: {op: SampleDrefExplicitLod, operands: Grad}
    proj_lod: {op: SampleProjDrefExplicitLod, operands: Lod}
  implicit:
    plain: {op: SampleImplicitLod}
    bias: {op: SampleImplicitLod, operands: Bias}
    offset: {op: SampleImplicitLod, operands: ConstOffset}
    bias_min_lod: {op: SampleImplicitLod, operands: Bias|MinLod}
    proj: {op: SampleProjImplicitLod}
    dref: {op: SampleDrefImplicitLod}
    proj_dref: {op: SampleProjDrefImplicitLod}
    query_lod: {op: QueryLod}
  gather_offsets: {plain: "", offset: ConstOffset, dynamic_offset: Offset, offsets: ConstOffsets}

values:
  # Past both ends of the image, and of its layers.
  places: uniform(4096, -1.5, 2.5)
  lods: 0 1 2 uniform(64, -0.5, 2.5)
  # Mostly one component decides the level, which leaves a device the least room.
  gradients: "0 0 0 0 signs(0.03 0.036 0.07 0.075 0.14 0.15 0.3)"

defaults:
  template: sampled_image.spvasm
  rows: 512
  vars:
    operands: ""
    takes_coordinate: "{{ op is starting_with(pat='Sample') and 'Explicit' in op or 'Gather' in op }}"
  buffers:
    coordinate: "{{ 'picks(places)' if takes_coordinate else '' }}"
    dice: "{{ 'picks(random(4096))' if op == 'Fetch' else '' }}"
    level: "{{ 'picks(0 1 2)' if op in ['Fetch', 'QuerySizeLod'] and fixed_level is undefined else '' }}"
    lod: "{{ 'picks(lods)' if operands is starting_with(pat='Lod') and op != 'Fetch' and fixed_level is undefined else '' }}"
    along_x: "{{ 'sparse(0, gradients)' if 'Grad' in operands else '' }}"
    along_y: "{{ 'picks(gradients)' if 'Grad' in operands else '' }}"
    min_lod: "{{ 'picks(0 0.25 0.75 1 1.25 2)' if 'MinLod' in operands else '' }}"
    bias: "{{ 'picks(-1 0 0.5 1 1.5)' if 'Bias' in operands else '' }}"
    divisor: "{% if 'Proj' in op %}{{ 'set(-2)' if 'Implicit' in op else 'picks(signs(uniform(64, 0.5, 2)))' }}{% endif %}"
    reference: "{{ 'picks(uniform(512, -0.125, 1.125))' if 'Dref' in op else '' }}"
    offset: "{{ 'picks(range(-8, 7))' if operands == 'Offset' else '' }}"

cases:
  - name: fetch
    matrix: {shape: flat_shapes, operands: {lod: Lod, lod_offset: Lod|ConstOffset}, type: types}
    spread: {binding: bindings, stage: some_stages}
    vars: {op: Fetch}

  - name: sample
    matrix: {how: explicit, shape: image_shapes}
    when:
      - shape is not starting_with(pat="Cube") or "offset" not in how
      - shape in ["1D", "2D", "3D"] or "proj" not in how
    spread: {type: types, binding: bindings, stage: stages}

  # Hardware has instructions of its own for level 0.
  - name: fixed_level
    matrix:
      how:
        fetch: {op: Fetch, operands: Lod}
        fetch_offset: {op: Fetch, operands: Lod|ConstOffset}
        sample: {op: SampleExplicitLod, operands: Lod}
        compare: {op: SampleDrefExplicitLod, operands: Lod}
        size: {op: QuerySizeLod}
      fixed_level: [0, 1]
      shape: flat_shapes
    when: how != "compare" or shape != "3D"
    spread: {stage: some_stages}

  - name: sample_16
    matrix: {how: explicit, shape: [2D, 2DArray, 3D]}
    when: shape != "2DArray" or "proj" not in how
    spread: {use: [half, whole], type: types, stage: some_stages}
    vars: {narrow: true}

  - name: compare
    matrix: {how: compared, shape: image_shapes}
    when:
      - shape != "3D"
      - shape is not starting_with(pat="Cube") or "offset" not in how
      - shape in ["1D", "2D"] or "proj" not in how
    spread: {format: [D32_SFLOAT, D16_UNORM], binding: bindings, stage: some_stages}
    images: {picture: "{{ format }}"}

  - name: compare
    matrix: {test: [never, less, equal, less_or_equal, greater, not_equal, greater_or_equal, always]}
    spread: {stage: some_stages}
    samplers: {picture: "{{ test }}"}
    buffers: {picture: picks(0.25 0.5 0.75), reference: picks(0.25 0.5 0.75)}
    vars: {op: SampleDrefExplicitLod, operands: Lod, shape: 2D}

  - name: gather
    matrix: {shape: gathered_shapes, operands: gather_offsets, channel: {x: 0, y: 1, z: 2, w: 3}}
    when: &unshifted_cubes shape is not starting_with(pat="Cube") or not operands
    spread: {type: types, binding: bindings, stage: some_stages}
    vars: {op: Gather}

  - name: compare_gather
    matrix: {shape: gathered_shapes, operands: gather_offsets}
    when: *unshifted_cubes
    spread: {binding: bindings, stage: some_stages}
    vars: {op: DrefGather}

  - name: query
    matrix: {op: {size: QuerySizeLod, levels: QueryLevels}, shape: image_shapes}
    spread: {type: types, binding: bindings, stage: some_stages}
    rows: 64

  - name: extend
    spirv: 1.4
    matrix:
      how:
        fetch: {op: Fetch, first: Lod}
        lod: {op: SampleExplicitLod, first: Lod}
        gather: {op: Gather, first: ConstOffset, channel: 1}
      format: [R8G8_SINT, R16G16_SINT, R8G8_UINT]
    images: {picture: "{{ format }}"}
    vars: {shape: 2D, type: u32, operands: "{{ first }}|{{ 'SignExtend' if 'SINT' in format else 'ZeroExtend' }}"}

  # The level comes from a quad's coordinates.
  - name: implicit
    matrix: {how: implicit, shape: image_shapes, stage: [fragment, compute]}
    when:
      - shape is not starting_with(pat="Cube") or "offset" not in how
      - shape in ["1D", "2D", "3D"] or "proj" not in how
      - shape != "3D" or "dref" not in how
    draw: "{{ 'triangles' if stage == 'fragment' else '' }}"
    rows: "{{ 2048 if stage == 'fragment' else 1024 }}"
    buffers: &tiles {origin: picks(places), scale: picks(signs(0.02 0.036 0.07 0.14 0.2))}
    vars: {drawn: true}

  - name: implicit_integer
    matrix: {op: {plain: SampleImplicitLod, proj: SampleProjImplicitLod}, shape: image_shapes, type: [i32, u32]}
    when: shape in ["1D", "2D", "3D"] or "Proj" not in op
    draw: triangles
    rows: 2048
    buffers: *tiles
    vars: {drawn: true, stage: fragment}

  # A part of the result goes into other lanes.
  - name: lanes
    matrix:
      how:
        fetch: {op: Fetch, operands: Lod}
        lod: {op: SampleExplicitLod, operands: Lod}
        grad: {op: SampleExplicitLod, operands: Grad}
        gather: {op: Gather, channel: 1}
      use: uses
    spread: {shape: [2D, 2DArray], type: types, stage: some_stages}

  - name: format
    matrix:
      format: [R32_SFLOAT, R32G32_SFLOAT, R16G16B16A16_SFLOAT, R16G16_UNORM, R16G16B16A16_SNORM, R8_UNORM, R8G8_SNORM,
               R8G8B8A8_UNORM, B8G8R8A8_UNORM, R8G8B8A8_SRGB, R5G6B5_UNORM_PACK16, A2B10G10R10_UNORM_PACK32,
               B10G11R11_UFLOAT_PACK32, E5B9G9R9_UFLOAT_PACK32, R8G8B8A8_UINT, R8G8_SINT, R16G16_UINT,
               R16G16B16A16_SINT, R32_UINT, R32G32_SINT, A2B10G10R10_UINT_PACK32]
    spread:
      how: {fetch: {op: Fetch, operands: Lod}, lod: {op: SampleExplicitLod, operands: Lod}, gather: {op: Gather, channel: 0}}
      shape: [2D, 2DArray]
      stage: some_stages
    images: {picture: "{{ format }}"}
    vars: {type: "{{ 'u32' if 'UINT' in format else 'i32' if 'SINT' in format else 'f32' }}"}

  # Some drivers compile the sampler's state into the shader.
  - name: address
    matrix:
      mode:
        mirrored: mirrored_repeat
        edge: clamp_to_edge
        mirror_edge: mirror_clamp_to_edge
        transparent: clamp_to_border transparent_black
        black: clamp_to_border opaque_black
        white: clamp_to_border opaque_white
        mixed: clamp_to_edge mirrored_repeat clamp_to_border
      how:
        lod_offset: {op: SampleExplicitLod, operands: Lod|ConstOffset, shape: 3D}
        gather: {op: Gather, channel: 3, shape: 2D}
    spread: {type: types, stage: some_stages}
    samplers: {picture: "{{ mode }}"}

  - name: filter
    matrix:
      filter: {linear: linear, trilinear: linear mipmap=linear, between_levels: mipmap=linear, magnified: mag=linear}
      shape: image_shapes
    spread: {format: [R16G16B16A16_SFLOAT, R8G8B8A8_UNORM, R32G32B32A32_SFLOAT], stage: some_stages}
    images: {picture: "{{ format }}"}
    samplers: {picture: "{{ filter }}"}
    vars: {op: SampleExplicitLod, operands: Lod}

  - name: levels
    matrix:
      bounds: {bias: bias=1, negative_bias: bias=-0.75, least: min_lod=1, most: max_lod=1}
      operands: {lod: Lod, grad: Grad}
    spread: {stage: some_stages}
    samplers: {picture: "{{ bounds }}"}
    vars: {op: SampleExplicitLod, shape: 2D}

  # The three images differ in size, and the three samplers in how they wrap.
  - name: array
    matrix:
      binding: [constant, uniform, non_uniform, separate_constant, separate_uniform, separate_non_uniform]
      how:
        fetch: {op: Fetch, operands: Lod}
        lod: {op: SampleExplicitLod, operands: Lod}
        grad: {op: SampleExplicitLod, operands: Grad}
        gather: {op: Gather, channel: 2}
        size: {op: QuerySizeLod}
    when: binding is not starting_with(pat="separate") or how not in ["fetch", "size"]
    spread: {shape: [2D, 2DArray], type: types}
    images: {picture.1: 20x12, picture.2: 16x28}
    samplers:
      picture.1: "{{ '' if binding is starting_with(pat='separate') else 'clamp_to_edge' }}"
      picture.2: "{{ '' if binding is starting_with(pat='separate') else 'mirrored_repeat' }}"
      filter.0: "{{ 'clamp_to_edge' if binding is starting_with(pat='separate') else '' }}"
      filter.1: "{{ 'mirrored_repeat' if binding is starting_with(pat='separate') else '' }}"

  - name: callee
    matrix: {shape: image_shapes, control: [None, DontInline]}
    spread: {type: types, stage: some_stages}
    vars: {op: SampleExplicitLod, operands: Lod, binding: callee}
