# Integer dot products: of vectors and of packed bytes, alone and with a saturating accumulator.
format: 1
suite: spirv.dot_product

axes:
  # The first operand, the second, and the result.
  ops:
    SDot: &signed {kinds: [i, i, i]}
    UDot: &unsigned {kinds: [u, u, u]}
    SUDot: &mixed {kinds: [i, u, i]}
    SDotAccSat: *signed
    UDotAccSat: *unsigned
    SUDotAccSat: *mixed

defaults:
  template: instruction.spvasm
  spread: {stage: stages}
  vars:
    count: 16
    sum: "{{ kinds[2] }}{{ to }}"
    signature: "{{ left }} {{ right }} {{ sum if 'Acc' in op else '' }} -> {{ sum }}"
    header: |
      OpExtension "SPV_KHR_integer_dot_product"
      OpCapability DotProduct
      OpCapability DotProductInput{{ capability }}

cases:
  - name: "{{ op | lower }}.{{ size }}x{{ from }}_to_{{ to }}.{{ source }}"
    matrix: {op: ops, size: [2, 3, 4], from: [8, 16, 32, 64], to: [8, 16, 32, 64], source: [buffer, constant, constant_b]}
    when:
      - from <= to
      - size == 4 or source == "buffer"
    vars:
      left: "v{{ size }}{{ kinds[0] }}{{ from }}"
      right: "v{{ size }}{{ kinds[1] }}{{ from }}"
      capability: "{{ '4x8Bit' if size == 4 and from == 8 else 'All' }}"
      # Only the last addition saturates. An overflow before it is undefined, so the products are kept small.
      is_tight: "{{ 'Acc' in op and to <= 2 * from }}"
      most_a: "{{ 2 ** (from - 3 if to > from else to * 5 // 8 - 1) }}"
      most_b: "{{ 2 ** (to * 3 // 8 - 2) }}"
    buffers:
      a: "{% if is_tight %}from(i64, signs(0 1 {{ most_a }} uniform(2048, 0, {{ most_a }}))){% else %}values{% endif %}"
      b: "{% if is_tight and to == from %}from(i64, signs(0 1 uniform(2048, 0, {{ most_b }}))){% else %}values{% endif %}"

  - name: "{{ op | lower }}.packed_to_{{ to }}.{{ source }}"
    matrix: {op: ops, to: [8, 16, 32, 64], source: [buffer, constant, constant_b]}
    vars: {left: u32, right: u32, capability: 4x8BitPacked, literals: PackedVectorFormat4x8Bit}
    buffers: {a: &bytes "0x80808080 0x7f7f7f7f 0xffffffff 0x01020304 0x807f01ff 0x0201fffe values", b: *bytes}
