# OpSConvert extends the sign, whatever the signedness of either type.
format: 1
suite: spirv.sconvert

cases:
  - name: "{{ from }}_to_{{ to }}.{{ source }}"
    template: instruction.spvasm
    vars: {op: SConvert, signature: "{{ from }} -> {{ to }}"}
    matrix:
      from: integers
      to: integers
      source: [buffer, constant, spec_constant_op]
    when: from | width != to | width
    spread: {shape: shapes, stage: stages}
