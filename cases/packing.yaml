# GLSL.std.450's packing and unpacking.
format: 1
suite: spirv.packing

values:
  normalized: 0 signs(1 0.5 2 100 near(1, 1) range(0, 1, 0.001953125) uniform(4096, 0, 1.25))
  halves: edges from(f16, all) ties(f16, 1024)
  # Every 16-bit value in the low half, and many in the high one.
  words: edges 0x80008000 0x80808080 0x7f7f7f7f 0x81818181 range(0, 0xffffffff, 65539) random(8192)
  # A small negative number in the high word makes a NaN, so most are spread evenly.
  double_halves: values uniform(16384, 0, umax)

cases:
  - template: instruction.spvasm
    matrix:
      op:
        PackSnorm4x8: &pack4 {signature: v4f32 -> u32, domain: normalized}
        PackUnorm4x8: *pack4
        PackSnorm2x16: &pack2 {signature: v2f32 -> u32, domain: normalized}
        PackUnorm2x16: *pack2
        PackHalf2x16: {signature: v2f32 -> u32, domain: halves}
        PackDouble2x32: {signature: v2u32 -> f64, domain: double_halves}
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

  # All that DenormPreserve applies to. It is not said which width's mode governs a half, so both are set.
  - template: instruction.spvasm
    matrix:
      op:
        PackHalf2x16: {signature: v2f32 -> u32, domain: "from(f16, denormals)"}
        UnpackHalf2x16:
          signature: u32 -> v2f32
          domain: bits_of(f16, denormals) range(0x00010003, 0x03ff0bfd, 0x10003) 0x80018001
        PackDouble2x32: {signature: v2u32 -> f64, domain: "0 1 0x80000000 0xfffff uniform(1024, 0, 0xfffff)"}
        UnpackDouble2x32: {signature: f64 -> v2u32, domain: denormals}
      mode: {denorm_preserve: {modes: DenormPreserve}}
      source: [buffer, constant]
    spread: {stage: stages}
    vars:
      extended: true
      count: 32
      header: "{{ 'OpExecutionMode %main DenormPreserve 16' if 'Half' in op else '' }}"
    buffers: {a: "{{ domain }}"}
