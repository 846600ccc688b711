# Cooperative matrices, in the shapes that devices list. A device skips the others. See docs/subgroups.md.
format: 1
suite: spirv.cooperative_matrix

axes:
  float_shapes:
    8x8x8: {m: 8, n: 8, k: 8}
    16x16x16: {m: 16, n: 16, k: 16}
    16x8x16: {m: 16, n: 8, k: 16}
    16x8x8: {m: 16, n: 8, k: 8}
    8x8x16: {m: 8, n: 8, k: 16}
    8x16x16: {m: 8, n: 16, k: 16}
  integer_shapes:
    8x8x8: {m: 8, n: 8, k: 8}
    16x16x16: {m: 16, n: 16, k: 16}
    16x16x32: {m: 16, n: 16, k: 32}
    16x8x32: {m: 16, n: 8, k: 32}
    8x8x32: {m: 8, n: 8, k: 32}
    8x16x32: {m: 8, n: 16, k: 32}
  matrices: [
    a_8x8_f16, b_8x8_f16, c_8x8_f16, c_8x8_f32, a_8x8_u8, b_8x8_i8, c_8x8_i32,
    a_16x16_f16, b_16x16_f16, c_16x16_f16, c_16x16_f32, a_16x16_u8, b_16x16_i8, c_16x16_u32,
    a_16x8_f16, b_16x8_f16, c_16x8_f32, a_16x32_i8, b_32x16_u8, b_32x8_i8, a_8x32_u8, a_8x16_f16,
    a_16x16_bf16, b_16x16_bf16]
  accumulators: [8x8, 16x16, 16x8]
  memories: [buffer, workgroup, address]
  # In bytes. Each line of a matrix must stay aligned.
  placements:
    packed: {}
    padded: {padding: 16}
    offset: {offset: 48, padding: 80}
    loaded: {offset: 16, padding: 32, loaded_stride: true}
  orders: {rows: {layouts: row}, columns: {layouts: column}, to_columns: {layouts: row column}, to_rows: {layouts: column row}}
  arrangements: {rows: {layouts: row}, columns: {layouts: column}, mixed: {layouts: row column column row}}
  versions: [1.3, 1.6]

values:
  mixed: {int: edges random(512), float: "signs(1 max min_normal) moderate within(min, max, random(256))"}
  # With these, no order of a multiply-add rounds, even in f16.
  factors: {int: values, float: signs(0 1 2 3 0.5)}
  terms: {int: "near(3, 0 smin smax umax) random(64)", float: "signs(range(0, 12, 0.25))"}
  nonzero: {int: "without(mixed, 0 umax smin)", float: moderate}

defaults:
  template: cooperative_matrix.spvasm
  spirv: 1.6
  dispatch: 2
  buffers:
    a: picks(mixed)
    a_address: "{{ 'address(a)' if memory | default(value='') == 'address' else '' }}"
    result_address: "{{ 'address(result)' if memory | default(value='') == 'address' else '' }}"

cases:
  # A load and a store, each by rows and by columns.
  - name: copy
    matrix: {matrix: matrices, order: orders}
    spread: {memory: memories, placement: placements}
    vars: &copy {op: CopyObject, signature: "{{ matrix }} -> {{ matrix }}"}

  # The array's element has another type than the matrix's, and the stride counts in those.
  - name: through
    matrix:
      matrix: [a_8x8_f16, c_8x8_f32, b_8x8_i8, a_16x16_f16, c_16x16_f32, b_32x16_u8, b_16x16_i8]
      element: [u32, v2u32, v4u32]
    when: element != "v4u32" or matrix != "b_8x8_i8"
    spread: {memory: memories, placement: placements, arrangement: arrangements}
    vars: *copy
    # The halves and the whole of each word are normal numbers.
    buffers: {a: "picks(uniform(64, 0x3c003c00, 0x3c007000) uniform(64, 0xc2c18400, 0xc2c1f000))"}

  # A stride of zero loads one line over and over.
  - name: repeated_line
    matrix: {matrix: [a_8x8_f16, c_8x8_i32, b_16x16_f16, c_16x16_f32], layouts: [row, column], memory: [buffer, workgroup]}
    vars: {<<: *copy, repeat_line: true}

  - name: "muladd.{{ shape }}.{{ from }}_to_{{ to }}.{{ arrangement }}"
    matrix: {shape: float_shapes, from: [f16, bf16], to: [f16, bf16, f32], arrangement: arrangements}
    when: to == "f32" or to == from
    spread: {memory: [buffer, workgroup], version: versions}
    spirv: "{{ version }}"
    vars:
      op: CooperativeMatrixMulAddKHR
      signature: &product "a_{{ m }}x{{ k }}_{{ from }} b_{{ k }}x{{ n }}_{{ other }} c_{{ m }}x{{ n }}_{{ to }} -> c_{{ m }}x{{ n }}_{{ to }}"
      other: "{{ from }}"
    buffers:
      a: &few "picks({{ 'signs(0 1 2)' if to == 'bf16' else 'factors' }})"
      b: *few
      c: "picks({{ 'signs(range(0, 12))' if to == 'bf16' else 'terms' }})"

  # The operands say which matrices are signed.
  - name: "muladd.{{ shape }}.{{ signs }}.{{ overflow }}"
    matrix:
      shape: integer_shapes
      signs:
        u8_u8: {from: u8, other: u8, to: u32, signed: []}
        i8_i8: {from: i8, other: i8, to: i32, signed: [A, B, C, Result]}
        u8_i8: {from: u8, other: i8, to: i32, signed: [B, C, Result]}
        i8_u8: {from: i8, other: u8, to: i32, signed: [A, C, Result]}
      overflow: [wrapping, saturating]
    spread: {arrangement: arrangements, memory: [buffer, workgroup], version: versions}
    spirv: "{{ version }}"
    vars:
      op: CooperativeMatrixMulAddKHR
      signature: *product
      literals: >-
        {{ ["NoneKHR", ...["Matrix" ~ one ~ "SignedComponentsKHR" for one in signed],
        ...(["SaturatingAccumulationKHR"] if overflow == "saturating" else [])] | join(sep="|") }}
    buffers: {a: picks(factors), b: picks(factors), c: picks(terms)}

  # The accumulator lives across the turns of a loop, as in a tiled product: in a phi, or in an array.
  - name: "accumulate.{{ shape }}.{{ to }}.{{ carry }}"
    matrix: {shape: float_shapes, to: [f16, f32], carry: [phi, array]}
    vars:
      from: f16
      other: f16
      signature: *product
      body: |
        {% if carry == "array" %}
        %kept = OpVariable %ptr_Function_pair Function
        %pair = OpTypeArray %Result %u32_2
        %both = OpCompositeConstruct %pair %c %c
        OpStore %kept %both
        {% endif %}
        OpBranch %before
        %before = OpLabel
        OpBranch %turn
        %turn = OpLabel
        %turns = OpPhi %u32 %u32_0 %before %next %turn
        {% if carry == "array" %}
        %ptr_Function_matrix = OpTypePointer Function %Result
        %odd = OpBitwiseAnd %u32 %turns %u32_1
        %place = OpAccessChain %ptr_Function_matrix %kept %odd
        %sum = OpLoad %Result %place
        {% else %}
        %sum = OpPhi %Result %c %before %result %turn
        {% endif %}
        %result = OpCooperativeMatrixMulAddKHR %Result %a %b %sum
        {% if carry == "array" %}OpStore %place %result{% endif %}
        %next = OpIAdd %u32 %turns %u32_1
        %again = OpULessThanEqual %bool %next %u32_2
        OpLoopMerge %after %turn None
        OpBranchConditional %again %turn %after
        %after = OpLabel
    buffers: {a: picks(signs(0 1 2)), b: picks(factors), c: picks(terms)}

  - name: "{{ op | lower }}.{{ matrix }}"
    matrix: {op: [FAdd, FSub, FMul, FDiv], matrix: &float_matrices [a_8x8_f16, c_8x8_f16, c_8x8_f32, a_16x16_f16, b_16x16_f16, c_16x16_f16, c_16x16_f32, c_16x8_f32]}
    vars: &binary {signature: "{{ matrix }} {{ matrix }} -> {{ matrix }}"}
    buffers: {a: picks(moderate), b: picks(moderate)}

  - name: "{{ op | lower }}.{{ matrix }}"
    matrix: {op: [IAdd, ISub, IMul, SDiv, UDiv], matrix: &integer_matrices [a_8x8_u8, b_8x8_i8, c_8x8_i32, c_8x8_u32, a_16x32_i8, b_32x16_u8, a_16x16_u8, c_16x16_i32, c_16x16_u32]}
    when: op != "UDiv" or "_u" in matrix
    vars: *binary
    buffers: {b: picks(nonzero)}

  - name: "negate.{{ matrix }}"
    matrix: {matrix: [*float_matrices, *integer_matrices]}
    vars: {op: "{{ 'F' if '_f' in matrix else 'S' }}Negate", signature: "{{ matrix }} -> {{ matrix }}"}

  # A scalar fills a matrix, or multiplies one.
  - name: "{{ scalar }}.{{ matrix }}"
    matrix: {scalar: [times, constructed, constant, specialized], matrix: [*float_matrices, *integer_matrices]}
    specialize: {three: "{{ 5 if scalar == 'specialized' else '' }}"}
    vars:
      signature: "{{ matrix }} -> {{ matrix }}"
      body: |
        {% set T = matrix | split(pat="_") | last %}
        {% if scalar in ["times", "constructed"] %}{{ <input name="by" type={T} index="%tile" length={3} /> }}{% endif %}
        {% if scalar == "times" %}
        %result = OpMatrixTimesScalar %Result %a %by
        {% else %}
        {% if scalar == "constructed" %}%filled = OpCompositeConstruct %Result %by
        {% elif scalar == "constant" %}%filled = OpConstantComposite %Result %{{ T }}_3
        {% else %}%three = OpSpecConstant %{{ T }} 3  OpDecorate %three SpecId 0  %filled = OpSpecConstantComposite %Result %three{% endif %}
        %result = Op{{ "F" if "f" in T else "I" }}Sub %Result %a %filled
        {% endif %}
    buffers: {a: picks(nonzero), by: "{{ 'picks(without(nonzero, 1))' if scalar in ['times', 'constructed'] else '' }}"}

  - name: "convert.{{ shape }}.{{ conversion }}"
    matrix:
      shape: accumulators
      conversion:
        f16_to_f32: {op: FConvert, fill: mixed}
        f32_to_f16: {op: FConvert, fill: "moderate ties(f16, 32)"}
        f32_to_i32: {op: ConvertFToS, fill: "signs(uniform(256, 0, 2e9) uniform(256, 0, 100))"}
        f32_to_u32: {op: ConvertFToU, fill: "uniform(256, 0, 4e9) uniform(256, 0, 100)"}
        f16_to_i32: {op: ConvertFToS, fill: mixed}
        i32_to_f32: {op: ConvertSToF, fill: mixed}
        u32_to_f32: {op: ConvertUToF, fill: mixed}
        i32_to_f16: {op: ConvertSToF, fill: "signs(uniform(256, 0, 60000))"}
        i32_to_u32: {op: Bitcast, fill: mixed}
    vars: {signature: "c_{{ shape }}_{{ conversion | replace(from='_to_', to=' -> c_' ~ shape ~ '_') }}"}
    buffers: &converted {a: "picks({{ fill }})"}

  # Between widths, the elements that an invocation holds may change.
  - name: "convert.{{ operand }}.{{ conversion }}"
    matrix:
      operand: [a_8x8, b_8x8, a_16x16, b_16x16]
      conversion:
        f16_to_i8: {op: ConvertFToS, fill: "signs(uniform(256, 0, 127))"}
        f16_to_u8: {op: ConvertFToU, fill: "uniform(256, 0, 255)"}
        i8_to_f16: {op: ConvertSToF, fill: all}
        u8_to_f16: {op: ConvertUToF, fill: all}
    vars: {signature: "{{ operand }}_{{ conversion | replace(from='_to_', to=' -> ' ~ operand ~ '_') }}"}
    buffers: *converted

  # Each invocation changes every element that it holds, whichever those are.
  - name: "each_element.{{ matrix }}"
    matrix: {matrix: [*float_matrices, *integer_matrices]}
    vars:
      signature: "{{ matrix }} {{ matrix }} -> {{ matrix }}"
      body: |
        {% set T = matrix | split(pat="_") | last %}
        %ptr_Function_matrix = OpTypePointer Function %Result
        %left = OpVariable %ptr_Function_matrix Function
        %right = OpVariable %ptr_Function_matrix Function
        OpStore %left %a
        OpStore %right %b
        %length = OpCooperativeMatrixLengthKHR %u32 %Result
        {{ <begin_for name="each" limit="%length" /> }}
        %left_at = OpAccessChain %ptr_Function_{{ T }} %left %each
        %right_at = OpAccessChain %ptr_Function_{{ T }} %right %each
        %x = OpLoad %{{ T }} %left_at
        %y = OpLoad %{{ T }} %right_at
        %z = Op{{ "F" if "f" in T else "I" }}Sub %{{ T }} %x %y
        OpStore %left_at %z
        {{ <end_for name="each" /> }}
        %result = OpLoad %Result %left
    buffers: {a: picks(nonzero), b: picks(nonzero)}
