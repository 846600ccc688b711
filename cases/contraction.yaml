# Fusing and reassociating: forbidden by NoContraction, or by float_controls2 without the bits that allow them.
format: 1
suite: spirv.contraction

axes:
  guards:
    no_contraction: {decoration: NoContraction}
    fast_math_mode: {decoration: FPFastMathMode NotNaN|NotInf|NSZ}
    fast_math_default: {modes: "0x7"}

values:
  # The product of two of these is just beside 1, with low bits that rounding loses. Taking 1 from the exact product
  # keeps those bits, so the fused result is none of the unfused ones, whichever way they round.
  near_one: {f16: "near(24, 1)", f32: "near(64, 1) near(8, 1.0002 0.9997)", f64: "near(64, 1) near(8, 1.00000001)"}

defaults:
  template: instruction.spvasm
  spread: {shape: shapes, stage: stages}
  vars: {signature: "{{ type }} {{ type }} {{ type }} -> {{ type }}", T: "%vN{{ type }}"}
  buffers: {a: near_one, b: near_one, c: set(-1)}
  # Both instructions are still there, and still guarded.
  checks: |
    CHECK-DAG: [[FIRST:%[0-9]+]] = Op$<FIRST> %
    CHECK-DAG: [[SECOND:%[0-9]+]] = Op{{$<SECOND>}} %
    $<GUARDS>
  slots:
    FIRST: FMul
    # Moving a negation into a sum, or out of one, changes no result.
    SECOND: F(Add|Sub)
    GUARDS: |
      {% if decoration is defined %}
      CHECK-DAG: OpDecorate [[FIRST]] {{ decoration }}
      CHECK-DAG: OpDecorate [[SECOND]] {{ decoration }}
      {% else %}
      CHECK-DAG: FPFastMathDefault
      {% endif %}

cases:
  - name: multiply_add
    matrix: {guard: guards, type: floats, source: [buffer, constant_b, constant_c]}
    vars: &multiply_add
      body: "%product = OpFMul {{ T }} %a %b  %result = OpFAdd {{ T }} %product %c"

  # A tool may fold constants, as long as it rounds as the guard says. The device then judges the values.
  - name: multiply_add
    matrix: {guard: guards, type: floats, source: [constant]}
    vars: *multiply_add
    checks: ""
    slots: {}

  - name: multiply_subtract
    matrix: {guard: guards, type: floats}
    vars: {body: "%product = OpFMul {{ T }} %a %b  %result = OpFSub {{ T }} %c %product"}
    buffers: {c: set(1)}

  - name: negated_multiply_add
    matrix: {guard: guards, type: floats}
    vars: {body: "%product = OpFMul {{ T }} %a %b  %negated = OpFNegate {{ T }} %product  %result = OpFAdd {{ T }} %negated %c"}
    buffers: {c: set(1)}

  # Fused or not, either is right here.
  - name: multiply_add_unguarded
    matrix:
      guard: {default: {}, allow_contract: {decoration: FPFastMathMode NotNaN|NotInf|NSZ|AllowContract}}
      type: floats
    vars: *multiply_add
    checks: ""
    slots: {}

  # Unfused, a*c - a*b is 0 where b = c. Fused, it is the product's rounding error.
  - name: difference_of_products
    matrix: {guard: guards, type: floats}
    vars:
      body: "%first = OpFMul {{ T }} %a %c  %other = OpFMul {{ T }} %a %b  %result = OpFSub {{ T }} %first %other"
    buffers: {a: "first(32, near_one)", b: "first(32, near_one)", c: "first(32, near_one)"}

  - name: difference_by_fma
    matrix: {guard: guards, type: floats}
    slots: {SECOND: ExtInst}
    vars:
      body: "%other = OpFMul {{ T }} %a %b  %negated = OpFNegate {{ T }} %other  %result = OpExtInst {{ T }} %glsl Fma %a %c %negated"
    buffers: {a: "first(32, near_one)", b: "first(32, near_one)", c: "first(32, near_one)"}

  # A small b is lost in the first sum, and must stay lost.
  - name: no_reassociation
    matrix:
      form:
        sum: {body: "%sum = OpFAdd {{ T }} %a %b  %result = OpFAdd {{ T }} %sum %c"}
        cancel: {body: "%sum = OpFAdd {{ T }} %a %b  %result = OpFSub {{ T }} %sum %a  %unused = OpCopyObject {{ T }} %c"}
      guard: guards
      type: floats
      source: [buffer, constant_a]
    slots: {FIRST: FAdd}
    buffers: {a: &large "set(1024 1536)", b: "signs(powers(-3 -4 -16 -18 -46 -50) uniform(256, 0.001, 0.1))", c: "set(-1024 -1536)"}

  - name: no_distribution
    matrix: {guard: guards, type: floats}
    slots: {FIRST: FAdd, SECOND: FMul}
    vars: {body: "%sum = OpFAdd {{ T }} %b %c  %result = OpFMul {{ T }} %a %sum"}
