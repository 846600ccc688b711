# OpBitcast between every two types of one size. The first component takes the lowest bits.
format: 1
suite: spirv.bitcast

axes:
  types:
    [u8, i8, v2u8, i16, u16, f16, v3i8, v3u8, v4i8, v2u16, v2f16, i32, u32, f32, v3i16, v3f16, v4u16, v4f16, v2i32, v2f32,
     i64, u64, f64, v3u32, v3f32, v4i32, v4f32, v2u64, v2f64, v3i64, v3f64, v4u64, v4f64]

cases:
  - name: "{{ from }}_to_{{ to }}.{{ source }}"
    template: instruction.spvasm
    matrix: {from: types, to: types, source: [buffer, constant]}
    when:
      - from != to and (from | width) * (from | components) == (to | width) * (to | components)
    spread: {stage: stages}
    vars: {op: Bitcast, signature: "{{ from }} -> {{ to }}", count: 16}
    # A small negative integer is a NaN as a float, and so unconstrained.
    buffers:
      a: >-
        {% if from | width > 16 and "f" in to and "f" not in from %} edges shuffled(values uniform(32768, min, max))
        {% else %} values {% endif %}
    constants: {a: constants}
