# Floats that pass through many instructions. The bounds hold however a compiler rearranges them.
format: 1
suite: spirv.float_program

values:
  near_one: uniform(16, 0.5, 1.5)
  either_sign: signs(uniform(8, 0.25, 2))

axes:
  # T is the type. float_loop.spvasm says what the operands are.
  steps:
    sum: {step: "%term = OpFMul T %b %n  %part = OpFAdd T %x %term  %next = OpFSub T %part %c"}
    horner: {step: "%product = OpFMul T %x %b  %next = OpFAdd T %product %c"}
    fma: {step: "%next = OpExtInst T %glsl Fma %x %c %n"}
    series: {step: "%divisor = OpFAdd T %n %b  %term = OpFDiv T %c %divisor  %next = OpFAdd T %x %term"}
    heron: {step: "%quotient = OpFDiv T %b %x  %sum = OpFAdd T %x %quotient  %next = OpFMul T %sum T_0p5"}
    fraction: {step: "%divisor = OpFAdd T %x %b  %next = OpFDiv T T_1 %divisor"}
    mix: {step: "%next = OpExtInst T %glsl FMix %x %c T_0p125"}
    clamp: {step: "%moved = OpExtInst T %glsl Fma %b %c %x  %next = OpExtInst T %glsl FClamp %moved T_m2 T_3"}
    root: {step: "%sum = OpFAdd T %x %b  %next = OpExtInst T %glsl Sqrt %sum"}
  carriers:
    phi: {carrier: phi}
    call: {carrier: call}
    function: {carrier: Function}
    workgroup: {carrier: Workgroup}

defaults:
  template: instruction.spvasm
  max_rows: 64

cases:
  - name: loop
    template: float_loop.spvasm
    matrix: {step: steps, carrier: carriers}
    vars: {type: f32}
    buffers: &loop_inputs {a: near_one, b: near_one, c: either_sign, passes: set(6 1 3)}

  - name: loop
    template: float_loop.spvasm
    matrix: {step: steps, type: [f16, f64]}
    vars: {carrier: Private}
    buffers: *loop_inputs

  - name: loop.relaxed
    template: float_loop.spvasm
    matrix: {step: steps}
    vars: {type: f32, carrier: Function, decoration: RelaxedPrecision}
    buffers: *loop_inputs

  # The terms are whole numbers, so every order gives the same sum.
  - name: loop.exact
    template: float_loop.spvasm
    vars: {type: f32, carrier: phi, step: "%term = OpFMul T %b %n  %part = OpFAdd T %x %term  %next = OpFSub T %part %c"}
    buffers: {a: "range(-3, 3)", b: "range(1, 9)", c: "range(5, 8)", passes: set(12 5)}

  # An invocation that leaves the loop first must keep its last %next, though the variable now holds that value too.
  - name: loop.live_out
    template: stage.spvasm
    vars:
      body: |
        {{ <input name="passes" type="u32" /> }}
        %cells = OpVariable %ptr_Function_arr4_f32 Function
        %place = OpBitwiseAnd %u32 %row %u32_3
        %cell = OpAccessChain %ptr_Function_f32 %cells %place
        OpStore %cell %f32_0
        OpBranch %head
        %head = OpLabel
        %pass = OpPhi %u32 %u32_0 %entry %next_pass %head
        %x = OpLoad %f32 %cell
        %next = OpFAdd %f32 %x %f32_1
        OpStore %cell %next
        %next_pass = OpIAdd %u32 %pass %u32_1
        %more = OpULessThan %bool %next_pass %passes
        OpLoopMerge %done %head None
        OpBranchConditional %more %head %done
        %done = OpLabel
        {{ <output name="next" type="f32" /> }}
    buffers: {passes: [1, 3, 2, 5]}

  # Straight-line code, which a compiler is free to regroup.
  - name: long_sum
    matrix: {type: floats}
    vars:
      signature: "{{ type }} {{ type }} {{ type }} -> {{ type }}"
      body: |
        %sum_0 = OpFAdd %{{ type }} %a %b
        {% for k in range(end=24) %}
          %term_{{ k }} = OpFMul %{{ type }} %{{ ["a", "b", "c"][k % 3] }} %{{ type }}_{{ k % 7 }}p25
          %sum_{{ k + 1 }} = Op{{ "FSub" if k % 4 == 3 else "FAdd" }} %{{ type }} %sum_{{ k }} %term_{{ k }}
        {% endfor %}
        %result = OpCopyObject %{{ type }} %sum_24
    buffers: &three {a: near_one, b: near_one, c: either_sign}

  # Each has a form that an identity of the reals gives.
  - name: identity
    matrix:
      form:
        cancel: "%s = OpFAdd T %a %b  %t = OpFAdd T %s %c  %result = OpFSub T %t %a"
        factor: "%s = OpFMul T %a %c  %t = OpFMul T %b %c  %u = OpFAdd T %s %t  %result = OpFDiv T %u %c"
        quotients: "%s = OpFDiv T %a %c  %t = OpFDiv T %b %c  %u = OpFSub T %s %t  %result = OpFDiv T %u %b"
        squares: "%s = OpFAdd T %a %c  %t = OpFSub T %a %c  %u = OpFMul T %s %t  %result = OpFMul T %u %b"
        exponentials: "%s = OpExtInst T %glsl Exp2 %a  %t = OpExtInst T %glsl Exp2 %c  %u = OpFMul T %s %t  %result = OpFMul T %u %b"
        logarithm: "%s = OpExtInst T %glsl Pow %a %c  %t = OpExtInst T %glsl Log2 %s  %result = OpFAdd T %t %b"
        inverse_root: "%s = OpFAdd T %a %b  %t = OpExtInst T %glsl Sqrt %s  %result = OpFDiv T %c %t"
        circle: "%s = OpFSub T %a %b  %t = OpExtInst T %glsl Sin %s  %u = OpExtInst T %glsl Cos %c  %result = OpExtInst T %glsl Fma %t %t %u"
        wrap: "%s = OpFMul T %a %c  %t = OpExtInst T %glsl Fract %s  %result = OpExtInst T %glsl SmoothStep T_0 %b %t"
    vars: {signature: f32 f32 f32 -> f32, shape: 2, body: '{{ form | replace(from=" T", to=" %vNf32") }}'}
    buffers: *three

  - name: geometry
    matrix:
      form:
        lighting: >-
          %normal = OpExtInst %v3f32 %glsl Normalize %a  %ray = OpFSub %v3f32 %b %c
          %bounced = OpExtInst %v3f32 %glsl Reflect %ray %normal  %cosine = OpDot %f32 %bounced %b
          %lit = OpExtInst %f32 %glsl FMax %cosine %f32_0  %result = OpVectorTimesScalar %v3f32 %a %lit
        transform: >-
          %outer = OpOuterProduct %m3v3f32 %a %c  %square = OpMatrixTimesMatrix %m3v3f32 %outer %outer
          %moved = OpMatrixTimesVector %v3f32 %square %b  %result = OpExtInst %v3f32 %glsl Cross %moved %c
    vars: {signature: v3f32 v3f32 v3f32 -> v3f32, body: "{{ form }}"}
    buffers: *three

  - name: narrowed_sum
    matrix: {to: [f16, i32]}
    vars:
      signature: f32 f32 f32 -> {{ to }}
      body: |
        %product = OpFMul %f32 %a %c  %sum = OpFAdd %f32 %product %b  %scaled = OpFMul %f32 %sum %f32_100
        %result = Op{{ "FConvert" if to == "f16" else "ConvertFToS" }} %{{ to }} %scaled
    buffers: *three

  # a * b + a is a multiple of 1/16 or just beside one, and c lies halfway between two, so the branch is decided.
  - name: branch
    matrix:
      test: {less: {test: FOrdLessThan}, not_less: {test: FUnordGreaterThanEqual, stage: fragment}}
      type: floats
    vars:
      signature: "{{ type }} {{ type }} {{ type }} -> {{ type }}"
      body: |
        %product = OpFMul %{{ type }} %a %b
        %sum = OpFAdd %{{ type }} %product %a
        %holds = Op{{ test }} %bool %sum %c
        OpSelectionMerge %merge None
        OpBranchConditional %holds %then %merge
        %then = OpLabel
        %quotient = OpFDiv %{{ type }} %sum %c
        OpBranch %merge
        %merge = OpLabel
        %chosen = OpPhi %{{ type }} %quotient %then %product %entry
        %result = OpFSub %{{ type }} %chosen %b
    buffers: {a: "near(1, 0.5 1.25 1.75)", b: "near(1, 0.25 0.75 -0.5)", c: set(0.65625 1.53125 2.21875)}

  - name: tiled_product
    template: tiled_product.spvasm
    matrix: {type: floats, size: {small: {side: 4, tiles: 3}, large: {side: 8, tiles: 2}}}
    dispatch: [1, 1, 1]
    buffers:
      a: list(uniform({{ side * side * tiles }}, 0.25, 2))
      b: list(uniform({{ side * side * tiles }}, -1, 2))
      result: repeat({{ side * side }}, 0)

  # Integers that fit 16 bits are exact. Others may be cut to any width from 16 bits up.
  - name: relaxed
    matrix:
      op:
        multiply: {op: IMul, signature: i32 i32 -> i32}
        add: {op: IAdd, signature: u32 u32 -> u32}
        smin: {op: SMin, extended: true, signature: i32 i32 -> i32}
        bit_count: {op: BitCount, signature: u32 -> i32}
        find_msb: {op: FindUMsb, extended: true, signature: u32 -> i32}
        unpack: {op: UnpackUnorm4x8, extended: true, signature: u32 -> v4f32}
    vars: {decoration: RelaxedPrecision}
    buffers: {a: "fitting(0 1 -3 100 181 32767 -32768 65535) random(8)"}
