# OpUConvert extends with zeros, even from a signed type. Its result is always unsigned.
format: 1
suite: spirv.uconvert

cases:
  - name: "{{ from }}_to_{{ to }}.{{ source }}"
    template: instruction.spvasm
    vars: {op: UConvert, signature: "{{ from }} -> {{ to }}", count: "{{ 16 if shape == 1 else 8 }}"}
    # Each constant costs compile time. A conversion treats its bits alike, but at the limits of the two types.
    constants:
      a: >-
        first(16, 0 signs(1) smin smax bits_of(u64, 0x0123456789abcdef 0xaaaaaaaaaaaaaaaa)
        signs(near(1, powers({{ (to | width) - 1 }}))) near(1, powers({{ to | width }})) random(64))
    spirv: "{{ 1.4 if source == 'spec_constant_op' else 1.3 }}"
    matrix:
      from: integers
      to: unsigned_integers
      source: [buffer, constant, spec_constant_op]
    when: from | width != to | width
    spread: {shape: shapes, stage: stages}
