# OpUConvert extends with zeros, even from a signed type. Its result is always unsigned.
format: 1
suite: spirv.uconvert

cases:
  - name: "{{ from }}_to_{{ to }}.{{ source }}"
    template: instruction.spvasm
    vars: {op: UConvert, signature: "{{ from }} -> {{ to }}"}
    spirv: "{{ 1.4 if source == 'spec_constant_op' else 1.3 }}"
    matrix:
      from: integers
      to: unsigned_integers
      source: [buffer, constant, spec_constant_op]
    when: from | width != to | width
    spread: {shape: shapes, stage: stages}
