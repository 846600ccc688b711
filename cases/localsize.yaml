# The ways to give a workgroup its size.
format: 1
suite: spirv.localsize

defaults:
  template: local_size.spvasm

axes:
  sizes:
    3x5x7: {sides: [3, 5, 7]}
    8x2x4: {sides: [8, 2, 4]}
    1x64x2: {sides: [1, 64, 2]}
    128x1x1: {sides: [128, 1, 1]}
    16x8x2: {sides: [16, 8, 2]}
    4x4x64: {sides: [4, 4, 64]}
    1024x1x1: {sides: [1024, 1, 1]}
  # 64 groups of one invocation, or one group of 64 along an axis.
  lines:
    - localsize: {sides: [1, 1, 1], groups: 64}
    - localsize_x: {sides: [64, 1, 1], groups: 1}
    - localsize_y: {sides: [1, 64, 1], groups: 1}
    - localsize_z: {sides: [1, 1, 64], groups: 1}

cases:
  - &negation
    name: "literal_{{ line }}"
    matrix: {line: lines}
    vars: {negate: true, literal: &sides ["{{ sides[0] }}", "{{ sides[1] }}", "{{ sides[2] }}"]}
    dispatch: "{{ groups }}"
    buffers: &floats {input: "uniform(64, -10000, 10000)"}

  - <<: *negation
    name: "literal_and_specid_{{ line }}"
    vars: {negate: true, literal: *sides, by_builtin: [x, y, z]}
    specialize: &all {x: "{{ sides[0] }}", y: "{{ sides[1] }}", z: "{{ sides[2] }}"}

  - <<: *negation
    name: "specid_{{ line }}"
    vars: {negate: true, by_builtin: [x, y, z]}
    specialize: *all

  - &grid
    name: literal
    matrix: {size: sizes}
    vars: {literal: *sides}
    dispatch: [4, 3, 2]

  - {<<: *grid, name: specialized, vars: {by_builtin: [x, y, z]}, specialize: *all}
  - {<<: *grid, name: constant_over_literal, vars: {literal: [2, 3, 1], by_builtin: *sides}}
  - {<<: *grid, name: specialized_over_literal, vars: {literal: [2, 3, 1], by_builtin: [x, y, z]}, specialize: *all}
  - {<<: *grid, name: id_constant, vars: {by_id: *sides}}
  - {<<: *grid, name: id_specialized, vars: {by_id: [x, y, z]}, specialize: *all}
  - {<<: *grid, name: id_spirv_1_6, spirv: 1.6, vars: {by_id: [x, y, z]}, specialize: *all}
  - {<<: *grid, name: constant_over_id, vars: {by_id: [2, 3, 1], by_builtin: *sides}}

  - {name: specialized_alone.x, dispatch: [4, 3, 2], vars: {by_builtin: [x, 3, 4]}, specialize: {x: 9}}
  - {name: specialized_alone.y, dispatch: [4, 3, 2], vars: {by_builtin: [3, y, 4]}, specialize: {y: 9}}
  - {name: specialized_alone.z, dispatch: [4, 3, 2], vars: {by_builtin: [3, 4, z]}, specialize: {z: 9}}
  - {name: id_specialized_alone.x, dispatch: [4, 3, 2], vars: {by_id: [x, 3, 4]}, specialize: {x: 9}}
  - {name: id_specialized_alone.y, dispatch: [4, 3, 2], vars: {by_id: [3, y, 4]}, specialize: {y: 9}}
  - {name: id_specialized_alone.z, dispatch: [4, 3, 2], vars: {by_id: [3, 4, z]}, specialize: {z: 9}}
  - {name: others_keep_default, dispatch: [4, 3, 2], vars: {by_builtin: [x, y, z]}, specialize: {y: 5}}
