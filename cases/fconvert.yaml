# OpFConvert under each float mode, on ties and near-ties that show a wrong or a double rounding.
format: 1
suite: spirv.fconvert

values:
  narrowing: values ties(f16, 2048) ties(f32, 2048) from(f16, random(2048)) from(f32, random(2048))
  # Without SignedZeroInfNanPreserve, an overflow is unconstrained.
  finite_halves: edges within(-65504, 65504, narrowing)
  narrowing_constants: from(f16, bits(3)) from(f32, bits(3)) edges ties(f16, 16) ties(f32, 16)

defaults:
  template: instruction.spvasm
  buffers: {a: narrowing}
  constants: {a: narrowing_constants}
  spread: {shape: shapes, stage: stages}

cases:
  - name: "{{ from }}_to_{{ to }}.{{ mode }}.{{ source }}"
    vars: {op: FConvert, signature: "{{ from }} -> {{ to }}"}
    matrix:
      from: floats
      to: floats
      mode: float_modes
      source: [buffer, constant, spec_constant_op]
    when: from != to
    buffers: {a: "{{ 'finite_halves' if to == 'f16' and mode == 'default' else 'narrowing' }}"}

  # The decoration overrides the execution mode, and is allowed only on a conversion that is stored as f16.
  - name: "{{ from }}_to_f16.decorated_{{ rounding | lower }}.{{ mode }}"
    vars: {op: FConvert, signature: "{{ from }} -> f16", decoration: "FPRoundingMode {{ rounding }}"}
    matrix:
      from: [f32, f64]
      rounding: [RTE, RTZ]
      mode: {default: {modes: ""}, rte: {modes: RoundingModeRTE}, rtz: {modes: RoundingModeRTZ}}
    buffers: {a: finite_halves}
