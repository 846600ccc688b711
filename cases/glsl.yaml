# GLSL.std.450's float functions, within Vulkan's bounds. Each gets values where it has a bound.
format: 1
suite: spirv.glsl

axes:
  sources: [buffer, constant]
  # Transcendental functions do not take f64.
  narrow_floats: [f16, f32]
  modes:
    default: {modes: ""}
    denorm_flush: {modes: DenormFlushToZero}
    controls2: {modes: "0"}

values:
  halves: edges signs(near(1, range(0, 40, 0.5))) signs(uniform(2048, 0, 1000)) values
  positive: {f16: "within(0, max, edges all)", float: "1 2 4 0.5 within(0, max, edges powers) uniform(4096, 0.25, 4) sweep(4096, min_normal, max)"}
  angles: 0 1 -1 signs(near(2, 1.5707963) 3.14 uniform(8192, 0, 3.14) sweep(1024, min_normal, 3.14))
  exponents: 0 1 -1 signs(range(0, 10, 0.5) uniform(8192, 0, 10) sweep(1024, min_normal, 80))
  unit: 0 0.5 signs(1 0.5 uniform(4096, 0, 1) sweep(1024, min_normal, 1))

defaults:
  template: instruction.spvasm
  spread: {shape: shapes, stage: stages}
  vars: {extended: true, signature: "{{ type }} -> {{ type }}"}
  max_rows: 32768

cases:
  - matrix: {op: [Round, RoundEven, Trunc, Floor, Ceil, Fract, FAbs, FSign], type: floats, mode: modes, source: sources}
    when: mode == "default" or source == "buffer"
    buffers: {a: halves}
    max_rows: 81920

  - matrix: {op: [Sqrt, InverseSqrt], type: floats, source: sources}
    buffers: {a: positive}

  - matrix:
      op:
        Radians: {domain: moderate values}
        Degrees: {domain: moderate values}
        Sin: {domain: angles}
        Cos: {domain: angles}
        Tan: {domain: angles}
        Asin: {domain: unit}
        Acos: {domain: unit}
        Atan: {domain: moderate values}
        Sinh: {domain: exponents}
        Cosh: {domain: exponents}
        Tanh: {domain: exponents}
        Asinh: {domain: moderate exponents}
        Acosh: {domain: "within(1, max, positive)"}
        Atanh: {domain: unit}
        Exp: {domain: exponents}
        Exp2: {domain: exponents}
        Log: {domain: positive}
        Log2: {domain: positive}
      type: narrow_floats
      source: sources
    buffers: {a: "{{ domain }}"}

  - matrix:
      op:
        Atan2: {first: moderate, second: moderate}
        Pow: {first: "2 0.5 1 10 uniform(2048, 0.125, 16)", second: "2 0.5 0 1 -1 3 4 signs(uniform(2048, 0, 4))"}
      type: narrow_floats
      source: [buffer, constant, constant_a, constant_b]
    vars: &binary {signature: "{{ type }} {{ type }} -> {{ type }}"}
    buffers: {a: "{{ first }}", b: "{{ second }}"}
    max_rows: 8192

  - matrix: {op: [FMin, FMax, NMin, NMax, Step], type: floats, mode: modes, source: [buffer, constant, constant_a, constant_b]}
    when: mode == "default" or source == "buffer"
    vars: *binary

  - matrix: {op: [FClamp, NClamp], type: floats, mode: modes, source: [buffer, constant, constant_a, constant_b, constant_c]}
    when: mode == "default" or source == "buffer"
    vars: &ternary {signature: "{{ type }} {{ type }} {{ type }} -> {{ type }}"}

  - matrix: {op: [Fma, FMix, SmoothStep], type: floats, source: [buffer, constant, constant_a, constant_b, constant_c]}
    vars: *ternary
    buffers: {a: moderate, b: moderate, c: "{{ 'unit' if op == 'FMix' else 'moderate' }}"}
    max_rows: 4096

  - matrix: {op: [Ldexp], type: floats, source: [buffer, constant, constant_a, constant_b]}
    vars: {signature: "{{ type }} i32 -> {{ type }}"}
    buffers: {b: "0 signs(1 2 14 15 16 range(0, 30) near(2, 126 149 1022 1074))"}

  - matrix:
      op:
        ModfStruct: {other: "{{ type }}"}
        FrexpStruct: {other: i32}
      type: floats
      source: sources
    vars: {signature: "{{ type }} -> {{ type }} {{ other }}"}
    buffers: {a: halves}

  - matrix:
      op:
        Modf: {other: "{{ type }}"}
        Frexp: {other: i32}
      type: floats
      source: sources
    vars:
      signature: "{{ type }} -> {{ type }} {{ other }}"
      kept: "{{ other | vector(size=shape) }}"
      body: |
        %to = OpVariable %ptr_Function_{{ kept }} Function
        %result = OpExtInst %vN{{ type }} %glsl {{ op }} %a %to
        %second = OpLoad %{{ kept }} %to
    buffers: {a: halves}

  - matrix:
      op:
        Length: {signature: "{{ type }} -> {{ type }}!"}
        Normalize: {}
      type: floats
      source: sources
    buffers: {a: moderate}
    max_rows: 2048

  - matrix:
      op:
        Distance: {signature: "{{ type }} {{ type }} -> {{ type }}!"}
        Reflect: *binary
      type: floats
      source: [buffer, constant, constant_b]
    buffers: {a: moderate, b: moderate}
    max_rows: 2048

  - matrix:
      op:
        FaceForward: *ternary
        Refract: {signature: "{{ type }} {{ type }} {{ type }}! -> {{ type }}"}
      type: floats
      source: [buffer, constant, constant_c]
    buffers: {a: unit, b: unit, c: "{{ 'unit' if op == 'FaceForward' else 'uniform(256, 0.25, 2)' }}"}
    max_rows: 2048

  - matrix: {op: [Cross], type: floats, source: [buffer, constant, constant_b]}
    spread: {shape: {vec3: 3}}
    vars: *binary
    buffers: {a: moderate, b: moderate}
    max_rows: 2048
