# Dot, vector and matrix products.
format: 1
suite: spirv.matrix

defaults:
  template: instruction.spvasm
  spread: {stage: stages}
  vars: {count: 4}
  max_rows: 512
  buffers: {a: moderate}

cases:
  - name: "{{ op | lower }}.{{ type }}.{{ size }}.{{ source }}"
    matrix:
      op:
        Dot: {signature: "v{{ size }}{{ type }} v{{ size }}{{ type }} -> {{ type }}"}
        VectorTimesScalar: {signature: "v{{ size }}{{ type }} {{ type }} -> v{{ size }}{{ type }}"}
      type: floats
      size: [2, 3, 4]
      source: [buffer, constant, constant_a, constant_b]
    buffers: {b: moderate}

  - name: "{{ op | lower }}.{{ type }}.{{ c }}x{{ r }}.{{ source }}"
    matrix:
      op:
        MatrixTimesScalar: {signature: "{{ m }} {{ type }} -> {{ m }}"}
        MatrixTimesVector: {signature: "{{ m }} v{{ c }}{{ type }} -> v{{ r }}{{ type }}"}
        VectorTimesMatrix: {signature: "v{{ r }}{{ type }} {{ m }} -> v{{ c }}{{ type }}"}
        MatrixTimesMatrix: {signature: "{{ m }} m3v{{ c }}{{ type }} -> m3v{{ r }}{{ type }}"}
        OuterProduct: {signature: "v{{ r }}{{ type }} v{{ c }}{{ type }} -> {{ m }}"}
      type: floats
      c: [2, 3, 4]
      r: [2, 3, 4]
      source: [buffer, constant, constant_b]
    when: source == "buffer" or (c == 3 and r == 2)
    vars: {m: "m{{ c }}v{{ r }}{{ type }}"}
    buffers: {b: moderate}

  - name: "transpose.{{ type }}.{{ c }}x{{ r }}.{{ source }}"
    matrix: {type: floats, c: [2, 3, 4], r: [2, 3, 4], source: [buffer, constant]}
    when: source == "buffer" or (c == 3 and r == 2)
    vars: {op: Transpose, signature: "m{{ c }}v{{ r }}{{ type }} -> m{{ r }}v{{ c }}{{ type }}"}

  # Denormal operands, and products and sums that are denormal too.
  - name: "{{ op | lower }}.{{ type }}.denorm_preserve.{{ source }}"
    matrix:
      op:
        Dot: {signature: "v3{{ type }} v3{{ type }} -> {{ type }}"}
        VectorTimesScalar: {signature: "v3{{ type }} {{ type }} -> v3{{ type }}"}
        MatrixTimesScalar: {signature: "m3v2{{ type }} {{ type }} -> m3v2{{ type }}"}
        MatrixTimesVector: {signature: "m3v2{{ type }} v3{{ type }} -> v2{{ type }}"}
        VectorTimesMatrix: {signature: "v2{{ type }} m3v2{{ type }} -> v3{{ type }}"}
        MatrixTimesMatrix: {signature: "m3v2{{ type }} m2v3{{ type }} -> m2v2{{ type }}"}
        OuterProduct: {signature: "v2{{ type }} v3{{ type }} -> m3v2{{ type }}"}
      type: floats
      source: [buffer, constant, constant_a]
    # Without the decoration a compiler may fold a product with a constant.
    vars: {modes: DenormPreserve, decoration: "{{ '' if source == 'buffer' else 'NoContraction' }}"}
    buffers: {a: denormals, b: "signs(1 0.5 3 uniform(1024, 0.25, 2))"}
