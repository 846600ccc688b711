# The core float instructions, under each float mode.
format: 1
suite: spirv.float

axes:
  binary_sources: [buffer, constant, constant_a, constant_b]

values:
  # Sums and products of these fall on and beside ties, and in the denormal range.
  operands: edges signs(near(2, powers(-1 0 1 -11 -12 -24 -25 -53 -54))) random(8192)
  tiny: min_normal 0.5 -min_normal+1 0 min_normal+3 bits(1) 1 signs(near(2, min_normal)) constants
  # With no mode, an infinity or a NaN leaves its row unconstrained, so these come last.
  finite_operands: within(-max, max, operands) moderate inf -inf nan
  # Division has a bound only for a divisor from the one to the other, or of 0.
  least_divisor: {f16: min_normal, float: 0x1p-126}
  largest_divisor: {f16: 16384, float: 0x1p126}
  divisors: >-
    signs(within(least_divisor, largest_divisor, operands near(2, least_divisor largest_divisor)))
    signs(sweep(1024, least_divisor, largest_divisor)) bits(1) max

defaults:
  template: instruction.spvasm
  spread: {shape: shapes, stage: stages}
  vars: {signature: "{{ type }} {{ type }} -> {{ type }}"}
  buffers: {a: operands}
  constants: {a: constants}

cases:
  - matrix: {op: [FAdd, FSub, FMul], type: floats, mode: float_modes, source: binary_sources}
    vars: &arithmetic
      # Without the decoration a compiler may fold x + 0 or x * 0, whatever the mode.
      decoration: "{{ 'NoContraction' if source != 'buffer' and mode not in ['default', 'controls2'] else '' }}"
      baked: "{{ 'tiny' if 'denorm' in mode else 'constants' }}"
      loaded: "{{ 'finite_operands' if mode == 'default' else 'operands' }}"
    buffers: {a: "{{ loaded }}", b: "{{ loaded }}"}
    constants: {a: "{{ baked }}", b: "{{ baked }}"}

  # Only float_controls2 says what an infinite divisor gives.
  - matrix: {op: [FDiv], type: floats, mode: float_modes, source: binary_sources}
    vars: *arithmetic
    buffers:
      a: "{{ loaded }}"
      b: &divisors >-
        {% if mode != "default" %} 0 1 -1 nan 2.5 -0 {% endif %}
        {% if mode == "controls2" %} -inf inf {% endif %}
        divisors
    constants: {a: "{{ baked }}", b: *divisors}

  # Undecorated, a division may go through the reciprocal, which about doubles its bound.
  - name: fdiv_no_contraction
    matrix: {type: floats}
    vars: {op: FDiv, decoration: NoContraction}
    buffers: {a: finite_operands, b: divisors}

  # A remainder is only as good as a - b * trunc(a / b), which says little unless the quotient is modest.
  - matrix: {op: [FRem, FMod], type: floats, source: binary_sources}
    buffers: {a: "moderate signs(uniform(2048, 0, 200))", b: "without(moderate, 0)"}
    constants: {a: moderate}

  - matrix: {op: [FNegate], type: floats, mode: float_modes, source: [buffer, constant]}
    vars: {signature: "{{ type }} -> {{ type }}"}
    buffers: {a: values}

  - matrix:
      op: [FOrdEqual, FOrdNotEqual, FOrdLessThan, FOrdLessThanEqual, FOrdGreaterThan, FOrdGreaterThanEqual,
           FUnordEqual, FUnordNotEqual, FUnordLessThan, FUnordLessThanEqual, FUnordGreaterThan, FUnordGreaterThanEqual]
      type: floats
      mode: float_modes
      source: binary_sources
    when:
      - mode not in ["rte", "rtz"]
      - mode == "preserve" or source == "buffer"
    vars: {signature: "{{ type }} {{ type }} -> bool"}

  - matrix: {op: [IsNan, IsInf], type: floats, mode: float_modes, source: [buffer, constant]}
    when: mode in ["default", "preserve", "controls2"]
    vars: {signature: "{{ type }} -> bool"}
    buffers: {a: "values signs(near(2, inf nan))"}

  - matrix: {op: [QuantizeToF16], mode: float_modes, source: [buffer, constant, spec_constant_op]}
    when: mode in ["default", "preserve", "controls2"]
    vars: {signature: f32 -> f32}
    buffers: {a: "edges from(f16, all) ties(f16, 1024) random(4096)"}

  # Values that do not fit the integer are undefined behaviour, and are left out.
  - name: "{{ op | lower }}.{{ from }}_to_{{ to }}.{{ source }}"
    matrix: {op: [ConvertFToS, ConvertFToU], from: floats, to: integers, source: [buffer, constant]}
    when: op == "ConvertFToS" or to == to | unsigned
    vars:
      signature: "{{ from }} -> {{ to }}"
      meant: "{{ to | signed if op == 'ConvertFToS' else to }}"
    buffers: {a: "edges near(2, from({{ meant }}, edges)) from({{ meant }}, random(4096)) signs(range(0, 130, 0.25)) values"}
    constants: {a: "1.5 -1.5 0.75 2.5 near(1, from({{ meant }}, edges))"}

  - name: "{{ op | lower }}.{{ from }}_to_{{ to }}.{{ mode }}.{{ source }}"
    matrix: {op: [ConvertSToF, ConvertUToF], from: integers, to: floats, mode: float_modes, source: [buffer, constant]}
    when:
      - mode in ["default", "rte", "rtz"]
      # A mode shows only where the conversion is inexact.
      - mode == "default" or (from | width >= to | width and from == (from | signed if op == "ConvertSToF" else from | unsigned))
    vars:
      signature: "{{ from }} -> {{ to }}"
      meant: "{{ from | signed if op == 'ConvertSToF' else from | unsigned }}"
      # Few wide integers are finite as an f16.
      usual: "{{ 'edges bits_of(' ~ meant ~ ', from(f16, all))' if to == 'f16' and from | width > 16 else 'values' }}"
    buffers: {a: "{{ usual }} bits_of({{ meant }}, ties({{ to }}, 2048) from({{ to }}, random(2048)))"}
    constants: {a: "first(16, edges) bits_of({{ meant }}, ties({{ to }}, 8)) edges"}
