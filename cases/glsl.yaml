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
  controls2: {controls2: {modes: "0"}}
  denorm_preserve: {denorm_preserve: {modes: DenormPreserve}}

values:
  halves: edges signs(near(1, range(0, 40, 0.5))) signs(uniform(2048, 0, 1000)) values
  positive:
    f16: within(min_normal, max, edges all) within(0, min_normal, all)
    float: 1 2 4 0.5 within(0, max, edges powers) uniform(4096, 0.25, 4) sweep(4096, min_normal, max)
  # Sqrt divides by the inverse root, and an f64 divisor has a bound only in the range of f32.
  radicands: {f64: "within(0x1p-250, 0x1p250, positive) sweep(4096, 0x1p-250, 0x1p250) 0 min_normal max", float: positive}
  # Their squares, and their numbers of degrees, are finite.
  cosines: {f16: "within(1, 255, positive)", float: "within(1, 1e19, positive)"}
  radians: {f16: "moderate within(-1100, 1100, values)", float: moderate values}
  # An infinity or a NaN counts only under float_controls2, and there not as a bound of a clamp.
  finite: within(-max, max, values) inf -inf nan
  specials: 0 -0 inf -inf nan -1
  # The bounds of a clamp, of which few pairs cross.
  lows: >-
    0 -1 -0 -2.5 0.5 -max within(-max, 0, edges) within(0, 1, edges) shuffled(within(-max, 1, values))
    uniform(256, 1, 8)
  highs: 1 2.5 max 0 3 within(1, max, edges) 5 100 1000 -0 0.5 within(1, max, values) -1 uniform(64, -8, 1)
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

  - matrix: {op: &roots {Sqrt: {domain: radicands}, InverseSqrt: {domain: positive}}, type: floats, source: sources}
    buffers: {a: "{{ domain }}"}

  - matrix:
      op:
        Radians: {domain: moderate values}
        Degrees: {domain: radians}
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
        Acosh: {domain: cosines}
        Atanh: {domain: unit}
        Exp: {domain: exponents}
        Exp2: {domain: exponents}
        Log: {domain: positive}
        Log2: {domain: positive}
      type: narrow_floats
      source: sources
    buffers: {a: "{{ domain }}"}

  # With no fast-math flags, zeros, infinities and NaNs have results of their own.
  - matrix: {op: *roots, type: floats, mode: controls2, source: sources}
    buffers: &with_specials {a: "specials first(1024, shuffled({{ domain }}))"}

  - matrix:
      op:
        Exp: {domain: exponents}
        Exp2: {domain: exponents}
        Log: {domain: positive}
        Log2: {domain: positive}
        Sin: {domain: angles}
        Cos: {domain: angles}
        Tan: {domain: angles}
        Asin: {domain: unit}
        Acos: {domain: unit}
        Sinh: {domain: exponents}
        Cosh: {domain: exponents}
        Tanh: {domain: exponents}
        Asinh: {domain: moderate}
        Acosh: {domain: cosines}
        Atanh: {domain: unit}
      type: narrow_floats
      mode: controls2
      source: sources
    buffers: *with_specials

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
    buffers:
      a: "{{ 'values' if mode == 'controls2' else 'finite' }}"
      b: "{{ '-inf' if mode == 'controls2' else '' }} lows"
      c: "{{ 'inf' if mode == 'controls2' else '' }} highs"

  - matrix:
      op:
        Fma: {first: moderate, second: moderate, third: moderate}
        FMix: {first: moderate, second: moderate, third: unit}
        # The first edge must be below the second.
        SmoothStep:
          first: 0 -1 0.5 -3 uniform(2048, -8, 0.75) uniform(128, 1, 4)
          second: 1 3 0.75 8 uniform(2048, 1, 8) uniform(128, -4, 0.75)
          third: moderate
      type: floats
      source: [buffer, constant, constant_a, constant_b, constant_c]
    vars: *ternary
    buffers: {a: "{{ first }}", b: "{{ second }}", c: "{{ third }}"}
    max_rows: 4096

  # All the functions that DenormPreserve applies to.
  - matrix: {op: [FAbs, FSign, Radians, Degrees], type: floats, mode: denorm_preserve, source: sources}
    when: type != "f64" or op not in ["Radians", "Degrees"]
    buffers: {a: denormals}

  - matrix: {op: [FMin, FMax, NMin, NMax], type: floats, mode: denorm_preserve, source: [buffer, constant, constant_b]}
    vars: *binary
    buffers: {a: denormals, b: denormals}
    max_rows: 4096

  - matrix:
      op:
        FClamp: &tiny_bounds {second: "within(-1, 0, denormals)", third: "within(0, 1, denormals)"}
        NClamp: *tiny_bounds
        Fma: {second: moderate, third: denormals}
        FMix: {second: denormals, third: "0.5 0 1 uniform(1024, 0, 1)"}
      type: floats
      mode: denorm_preserve
      source: [buffer, constant, constant_b]
    vars: *ternary
    buffers: {a: denormals, b: "{{ second }}", c: "{{ third }}"}
    max_rows: 4096

  - matrix: {op: [Ldexp], type: floats, source: [buffer, constant, constant_a, constant_b]}
    vars: {signature: "{{ type }} i32 -> {{ type }}"}
    # An overflow is undefined, so large exponents are few.
    buffers:
      a: finite
      b: >-
        {% if type == "f16" %} 0 signs(1 2) range(-40, 8) 14 15 16
        {% elif type == "f32" %} 0 signs(range(1, 30)) near(2, 126 -126 -149 -1022)
        {% else %} 0 signs(range(1, 30) near(2, 126 149 1022)) near(2, -1074) {% endif %}
    constants: {a: constants, b: "0 signs(1 2 14 15 16 range(0, 30) near(2, 126 149 1022 1074))"}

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
