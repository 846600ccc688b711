# Pairs of integer instructions with a change of width between them, which is where optimisers go wrong.
# A case is one first instruction. The template follows it with each of 16 second ones.
format: 1
suite: spirv.chain

axes:
  # T is the type, and X the operand.
  firsts:
    copy: {first: OpCopyObject T X}
    snegate: {first: OpSNegate T X}
    not: {first: OpNot T X}
    iadd: {first: OpIAdd T X %b}
    isub: {first: OpISub T X %b}
    imul: {first: OpIMul T X %b}
    and: {first: OpBitwiseAnd T X T_0xf0}
    shift_left: {first: OpShiftLeftLogical T X T_7}
    shift_right: {first: OpShiftRightLogical T X T_7}
    shift_right_arithmetic: {first: OpShiftRightArithmetic T X T_7}
    sdiv: {first: OpSDiv T X T_7}
    umod: {first: OpUMod T X T_200}
    smin: {first: OpExtInst T %glsl SMin X %b}
    umax: {first: OpExtInst T %glsl UMax X %b}

defaults:
  template: chain.spvasm
  buffers:
    # Each first instruction turns one of these numbers into the 100 that two followers compare with.
    a: edges signs(fitting(100 101 700 12800)) random(16)
    b: &few "first(8, edges) random(2)"
    c: *few
  max_rows: 8192

cases:
  - name: "{{ fill }}_extended.{{ op }}.{{ from }}_to_{{ to }}"
    matrix:
      fill: {sign: {convert: SConvert}, zero: {convert: UConvert}}
      op: firsts
      from: unsigned_integers
      to: unsigned_integers
    when: from | width < to | width

  # Both conversions truncate alike.
  - name: "truncated.{{ op }}.{{ from }}_to_{{ to }}"
    matrix: {op: firsts, from: unsigned_integers, to: unsigned_integers}
    when: from | width > to | width
    vars: {convert: UConvert}
