# The axes and value sets that every case file can use.
format: 1

axes:
  integers: [i8, u8, i16, u16, i32, u32, i64, u64]
  signed_integers: [i8, i16, i32, i64]
  unsigned_integers: [u8, u16, u32, u64]
  floats: [f16, f32, f64]
  numbers: [i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64]
  shapes: {scalar: 1, vec2: 2, vec3: 3, vec4: 4}
  vectors: {vec2: 2, vec3: 3, vec4: 4}
  stages: [compute, vertex, tess_control, tess_eval, geometry, fragment]
  promises: [workgroup, subgroup, maximal]
  debug_levels: [none, lines, full]
  float_modes:
    default: {modes: ""}
    preserve: {modes: SignedZeroInfNanPreserve}
    rte: {modes: SignedZeroInfNanPreserve RoundingModeRTE}
    rtz: {modes: SignedZeroInfNanPreserve RoundingModeRTZ}
    denorm_preserve: {modes: SignedZeroInfNanPreserve DenormPreserve}
    denorm_flush: {modes: SignedZeroInfNanPreserve DenormFlushToZero}
    controls2: {modes: "0"}

# Where there is no room to cross two sets in full, their first values are. So each begins with what matters most.
values:
  edges:
    bool: false true
    int: >-
      0 signs(1) smin smax 2 3 -width smin+1 smax-1 signs(2 3) width
      signs(near(1, powers(7 8 15 16 31 32 10 11 23 24 52 53 62)))
      bits_of(u64, 0x5555555555555555 0xaaaaaaaaaaaaaaaa 0x0123456789abcdef 0xffffffff00000000 0x80000000ffffffff)
    float: >-
      0 1 -1 nan 2.5 -0 inf bits(1) max -inf signs(min_normal bits(1) min_normal-1 max 0.5 1.5 2 2.5 3 0.1)
      signs(near(1, 1 0.5 powers(10 11 23 24 52 53)))
      signs(from(f16, max min_normal bits(1)) fitting(65519 65520 65536))
      ties(f16, 8) ties(f32, 8)

  # What an input buffer gets unless the case says otherwise.
  values:
    int8: edges all
    int16: edges all
    f16: edges all
    bf16: edges all
    int: edges signs(near(1, powers)) random(8192)
    float: edges signs(powers) random(8192)

  # What a constant operand gets.
  constants:
    bool: edges
    other: edges random(32)

  # A bool is kept in a buffer as a u32.
  booleans: {bool: edges, int: 0 1}

  shift_counts: 1 width-1 0 within(0, width-1, 8 16 32 7 15 31 33 range(0, 63))

  # Floats of a size at which sums and products neither overflow nor vanish.
  moderate: signs(1 0.5 3) 0 signs(uniform(2048, 0.25, 8))

  # Mostly denormals, with the normal numbers just above them.
  denormals: >-
    signs(bits(3) min_normal-1 min_normal) 0
    signs(bits(1) near(2, min_normal) sweep(1024, bits(1), min_normal))
