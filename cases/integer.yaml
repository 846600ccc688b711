# Integer instructions at every width. An opcode, not its type, says whether it is signed, so each meets both.
format: 1
suite: spirv.integer

axes:
  unary_sources: [buffer, constant, spec_constant_op]
  binary_sources: [buffer, constant, constant_a, constant_b, spec_constant_op]
  # For opcodes that OpSpecConstantOp does not take.
  binary_code_sources: [buffer, constant, constant_a, constant_b]

values:
  # With -1 in the module, MIN could be no row's dividend.
  divisors: without(constants, 0 umax)
  # Without maintenance8 a signed remainder is defined only for these.
  naturals: within(0, smax, constants)
  field_bounds: 0 1 32 31 8 16 24 range(0, 32)

defaults:
  template: instruction.spvasm
  spread: {shape: shapes, stage: stages}
  vars: {signature: "{{ type }} {{ type }} -> {{ type }}"}

cases:
  - matrix: {op: [IAdd, ISub, IMul, BitwiseAnd, BitwiseOr, BitwiseXor], type: integers, source: binary_sources}

  - matrix: {op: [SNegate, Not], type: integers, source: unary_sources}
    vars: &unary {signature: "{{ type }} -> {{ type }}"}

  - matrix: {op: [UDiv, UMod], type: unsigned_integers, source: binary_sources}

  - matrix: {op: [SDiv], type: integers, source: binary_sources}
    constants: {b: "{{ 'divisors' if source == 'constant_b' else 'constants' }}"}

  - matrix: {op: [SRem, SMod], type: integers, source: binary_sources}
    buffers: {a: &natural_values "within(0, smax, values)", b: *natural_values}
    constants: {a: naturals, b: naturals}

  - name: maintenance8
    requires: maintenance8
    matrix: {op: [SRem, SMod], type: integers, source: binary_sources}
    constants: {b: "{{ 'divisors' if source == 'constant_b' else 'constants' }}"}

  - matrix: {op: [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic], type: integers, source: binary_sources}
    buffers: {b: shift_counts}

  # The count may have any width.
  - name: "{{ op | lower }}_by_{{ by }}.{{ type }}.{{ source }}"
    matrix:
      op: [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic]
      by: [u8, i16, u32, i64]
      type: [i8, u16, i32, u64]
      source: [buffer, constant_b, spec_constant_op]
    when: by | width != type | width
    vars: {signature: "{{ type }} {{ by }} -> {{ type }}"}
    buffers: {b: "from({{ type }}, shift_counts)"}

  - matrix:
      op: [IEqual, INotEqual, ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual,
           SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual]
      type: integers
      source: binary_sources
    vars: {signature: "{{ type }} {{ type }} -> bool"}

  - matrix: {op: [Select], type: numbers, source: [buffer, constant, constant_a, constant_b, constant_c, spec_constant_op]}
    vars: {signature: "bool {{ type }} {{ type }} -> {{ type }}"}
    buffers: {a: booleans}

  - matrix: {op: [Select], type: [bool], source: [buffer, constant, constant_b, spec_constant_op]}
    vars: {signature: "bool {{ type }} {{ type }} -> {{ type }}"}
    buffers: {a: booleans, b: booleans, c: booleans}

  - name: select_by_scalar
    spirv: 1.4
    matrix: {type: numbers}
    spread: {shape: vectors, stage: stages}
    vars: {op: Select, signature: "bool! {{ type }} {{ type }} -> {{ type }}"}
    buffers: {a: booleans}

  - matrix: {op: [LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual], source: binary_sources}
    vars: {type: bool}
    buffers: {a: booleans, b: booleans}

  - matrix: {op: [LogicalNot], source: unary_sources}
    vars: {signature: bool -> bool}
    buffers: {a: booleans}

  - matrix: {op: [Any, All], source: [buffer, constant]}
    spread: {shape: vectors, stage: stages}
    vars: {signature: bool -> bool!, count: 24}
    buffers: {a: "0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 1 1 1 1 0 1 1 1 1 0 1 1 1 1 0 1 1 1 1 0 0 0 0 0 0 1 1 1"}

  - matrix: {op: [IAddCarry, ISubBorrow, UMulExtended], type: unsigned_integers, source: binary_code_sources}
    vars: &two_results {signature: "{{ type }} {{ type }} -> {{ type }} {{ type }}"}

  - matrix: {op: [SMulExtended], type: integers, source: binary_code_sources}
    vars: *two_results

  # A compiler may lean on the promise, so rows that break it are left out.
  - name: "{{ op | lower }}_{{ decoration | lower }}.{{ type }}"
    spirv: 1.4
    matrix: {op: [IAdd, ISub, IMul], decoration: [NoSignedWrap, NoUnsignedWrap], type: signed_integers}

  # Bit instructions on other than 32 bits need maintenance9, which is derived.
  - matrix: {op: [BitReverse, BitCount], type: integers, source: [buffer, constant]}
    vars: *unary

  - name: bitcount_to_u32
    matrix: {type: [u8, i16, i64], source: [buffer, constant]}
    vars: {op: BitCount, signature: "{{ type }} -> u32"}

  - matrix:
      op: [BitFieldSExtract, BitFieldUExtract]
      type: integers
      source: [buffer, constant, constant_a, constant_b, constant_c]
    vars: {signature: "{{ type }} u32! u32! -> {{ type }}"}
    buffers: {b: &bounds "0 1 {{ type | width }} {{ type | width - 1 }} range(0, {{ type | width }})", c: *bounds}

  - matrix: {op: [BitFieldInsert], type: integers, source: [buffer, constant, constant_b, constant_c, constant_d]}
    vars: {signature: "{{ type }} {{ type }} u32! u32! -> {{ type }}"}
    buffers: {c: *bounds, d: *bounds}

  - name: "{{ op | lower }}_bounds_{{ by }}.{{ type }}"
    matrix: {op: [BitFieldSExtract, BitFieldUExtract], by: [u8, i16, i64], type: [i32, u32]}
    vars: {signature: "{{ type }} {{ by }}! {{ by }}! -> {{ type }}"}
    buffers: {b: field_bounds, c: field_bounds}

  - name: glsl
    matrix: {op: [SAbs, SSign], type: integers, source: [buffer, constant]}
    vars: {extended: true, signature: "{{ type }} -> {{ type }}"}

  - name: glsl
    matrix: {op: [FindILsb, FindSMsb, FindUMsb], type: [i32, u32], source: [buffer, constant]}
    vars: {extended: true, signature: "{{ type }} -> {{ type }}"}

  - name: glsl
    matrix: {op: [UMin, UMax, SMin, SMax], type: integers, source: binary_code_sources}
    vars: {extended: true}

  - name: glsl
    matrix: {op: [UClamp, SClamp], type: integers, source: [buffer, constant, constant_a, constant_b, constant_c]}
    vars: {extended: true, signature: "{{ type }} {{ type }} {{ type }} -> {{ type }}"}
