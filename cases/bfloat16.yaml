# bfloat16, which is only converted, moved and multiplied out. Its matrices are in cooperative_matrix.yaml.
format: 1
suite: spirv.bfloat16

axes:
  # Only FPFastMathDefault keeps its zeros, infinities and NaNs.
  float_controls: {default: {modes: ""}, controls2: {modes: "0"}}

values:
  narrowing: edges ties(bf16, 2048) from(bf16, random(2048)) values
  stored: {int: random(256), float: "signs(uniform(256, 0.001, 1000))"}
  narrowing_constants: ties(bf16, 8) constants

defaults:
  template: instruction.spvasm

cases:
  - name: "fconvert.{{ from }}_to_{{ to }}.{{ mode }}.{{ source }}"
    matrix: {from: [bf16, f16, f32, f64], to: [bf16, f16, f32, f64], mode: float_controls, source: [buffer, constant, spec_constant, spec_constant_op]}
    when: (from == "bf16") != (to == "bf16")
    spread: &spread {shape: shapes, stage: stages}
    vars: {op: FConvert, signature: "{{ from }} -> {{ to }}"}
    buffers: {a: "{{ 'values' if from == 'bf16' else 'narrowing' }}"}
    constants: {a: "{{ 'constants' if from == 'bf16' else 'narrowing_constants' }}"}

  - name: "from_integer.{{ type }}.{{ source }}"
    matrix: {type: integers, source: [buffer, constant]}
    spread: *spread
    vars: {op: "Convert{{ 'S' if 'i' in type else 'U' }}ToF", signature: "{{ type }} -> bf16"}

  - name: "to_integer.{{ type }}.{{ source }}"
    matrix: {type: integers, source: [buffer, constant]}
    spread: *spread
    vars: {op: "ConvertFTo{{ 'S' if 'i' in type else 'U' }}", signature: "bf16 -> {{ type }}"}
    constants: {a: 200 40000 3e9 1e19 constants}

  - name: bitcast
    matrix:
      cast: {to_u16: bf16 -> u16, from_i16: i16 -> bf16, to_f16: bf16 -> f16, to_u32: v2bf16 -> u32, from_u64: u64 -> v4bf16}
      mode: float_controls
      source: [buffer, constant]
    spread: {stage: stages}
    vars: {op: Bitcast, signature: "{{ cast }}"}

  - name: move
    matrix:
      move:
        copy: {op: CopyObject, signature: bf16 -> bf16}
        select: {op: Select, signature: bool bf16 bf16 -> bf16}
        construct: {op: CompositeConstruct, signature: bf16 v2bf16 bf16 -> v4bf16}
        extract: {op: CompositeExtract, signature: v4bf16 -> bf16, literals: 3}
        insert: {op: CompositeInsert, signature: bf16 v3bf16 -> v3bf16, literals: 1}
        shuffle: {op: VectorShuffle, signature: v2bf16 v3bf16 -> v4bf16, literals: 4 0 3 1}
      source: [buffer, constant, spec_constant, spec_constant_op]
    when: move not in ["copy", "construct"] or source != "spec_constant_op"
    spread: {mode: float_controls}
    buffers: {a: "{{ 'booleans' if move == 'select' else 'values' }}"}
    constants: {a: constants}

  - name: dot
    matrix: {size: [2, 3, 4], terms: [exact, rounding], source: [buffer, constant, constant_b]}
    spread: {stage: stages}
    vars: {op: Dot, signature: "v{{ size }}bf16 v{{ size }}bf16 -> bf16"}
    buffers: {a: &terms "{{ 'signs(range(0, 7))' if terms == 'exact' else 'moderate' }}", b: *terms}

  # In structs, beside other types, in each kind of memory.
  - name: storage
    template: layout.spvasm
    matrix:
      class: [StorageBuffer, Uniform, PushConstant]
      type:
        vectors: struct(bf16, v3bf16, u16, v2bf16, v4bf16)
        arrays: struct(bf16[3], f32, struct(v2bf16, bf16)[2])
      access: [scalars, vectors, dynamic_scalars, logical, private]
    spread: {layout: [std430, scalar, relaxed]}
    spirv: 1.4
    requires: "{{ 'scalarBlockLayout' if layout == 'scalar' else 'Vulkan 1.1' }}"
    rows: 16
    buffers: {a: picks(stored)}

  # An invocation hands its value to the next through workgroup memory.
  - name: workgroup
    matrix: {type: [bf16, v2bf16, v3bf16, v4bf16]}
    dispatch: 3
    vars: {class: Workgroup, model: glsl450, shape: [33, 1, 1]}
    buffers: {value: picks(stored)}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type={type} /> }}
      %own = {{ at }} %local
      OpStore %own %value
      {{ sync }}
      %after = OpIAdd %u32 %local %u32_1
      %next = OpUMod %u32 %after %u32_{{ size }}
      %other = {{ at }} %next
      %result = OpLoad %{{ type }} %other
      {{ <output name="result" type={type} /> }}
      {% endblock %}
