# Compilers turn division by a constant into a multiplication and shifts, and multiplication into shifts and sums.
# Each constant takes its own path, so there are many.
format: 1
suite: spirv.by_constant

values:
  small: range(2, 65)
  near_powers: first(64, without(near(1, powers(6 7 8 10 12 14 15 16 17 20 24 28 30 31 32 33 40 48 56 62 63)), 0 umax))
  negative: first(64, without(signs(range(2, 33) powers(6 7 15 16 31 32 63)), within(0, smax, range(2, 33))))
  # Powers of ten, primes, and divisors whose reciprocals need one bit more than the type has.
  awkward: >-
    first(64, without(fitting(7 14 19 21 27 28 31 35 37 100 101 107 112 125 127 255 641 1000 3329 10000 12289 65521
    86400 102807 1000000 6700417 1000000007 2147483647 4294967291 10000000000 67280421310721 1000000000000000000)
    random(64), 0 umax))
  dividends: edges signs(near(1, powers)) near(40, smin smax umax) random(4096)
  # Without maintenance8 a signed remainder is defined only for these.
  natural_dividends: within(0, smax, dividends)

cases:
  - template: instruction.spvasm
    matrix:
      op: [UDiv, UMod, SDiv, SRem, SMod, IMul]
      type: [u8, i16, u16, i32, u32, i64, u64, i8]
      constants: [small, near_powers, negative, awkward]
    when: op not in ["UDiv", "UMod"] or type == type | unsigned
    vars: {source: constant_b, count: 64, signature: "{{ type }} {{ type }} -> {{ type }}"}
    # A negative divisor gives a defined remainder only with maintenance8.
    requires: "{{ 'maintenance8' if op in ['SRem', 'SMod'] and constants == 'negative' else '' }}"
    constants: {b: "{{ constants }}"}
    buffers: {a: "{{ 'natural_dividends' if op in ['SRem', 'SMod'] and constants != 'negative' else 'dividends' }}"}
    max_rows: 2048
