# GLSL.std.450's packing and unpacking.
format: 1
suite: spirv.packing

values:
  normalized: 0 signs(1 0.5 2 100 near(1, 1) range(0, 1, 0.001953125) uniform(4096, 0, 1.25))
  halves: edges from(f16, all) ties(f16, 1024)
  # Every 16-bit value in the low half, and many in the high one.
  words: edges 0x80008000 0x80808080 0x7f7f7f7f 0x81818181 range(0, 0xffffffff, 65539) random(8192)

cases:
  - template: instruction.spvasm
    matrix:
      op:
        PackSnorm4x8: &pack4 {signature: v4f32 -> u32, domain: normalized}
        PackUnorm4x8: *pack4
        PackSnorm2x16: &pack2 {signature: v2f32 -> u32, domain: normalized}
        PackUnorm2x16: *pack2
        PackHalf2x16: {signature: v2f32 -> u32, domain: halves}
        PackDouble2x32: {signature: v2u32 -> f64, domain: values}
        UnpackSnorm4x8: &unpack4 {signature: u32 -> v4f32, domain: words}
        UnpackUnorm4x8: *unpack4
        UnpackSnorm2x16: &unpack2 {signature: u32 -> v2f32, domain: words}
        UnpackUnorm2x16: *unpack2
        UnpackHalf2x16: *unpack2
        UnpackDouble2x32: {signature: f64 -> v2u32, domain: values}
      source: [buffer, constant]
      stage: stages
    vars: {extended: true, count: 32}
    buffers: {a: "{{ domain }}"}
