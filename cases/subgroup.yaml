# Each subgroup operation by itself. See docs/subgroups.md.
format: 1
suite: spirv.subgroup

axes:
  # A compiler has a path for each: an operand that differs between lanes, one that does not, and one that it knows.
  sources: [buffer, uniform, constant]
  activity: [all, some]
  scans:
    reduce: {operation: Reduce}
    inclusive: {operation: InclusiveScan}
    exclusive: {operation: ExclusiveScan}
    clustered: {cluster: 4}
  widths: {8bit: 8, 16bit: 16, 32bit: 32, 64bit: 64}
  moved_types: [bool, i8, f16, u32, f32, u64]

  # Most lanes hold the identity where a few operands would otherwise decide the result.
  integer_reductions:
    IAdd: {sign: u, identity: 0, others: mixed}
    IMul: {sign: i, identity: 1, others: factors}
    UMin: {sign: u, identity: umax, others: mixed}
    UMax: {sign: u, identity: 0, others: mixed}
    SMin: {sign: i, identity: smax, others: mixed}
    SMax: {sign: i, identity: smin, others: mixed}
    BitwiseAnd: {sign: u, identity: umax, others: dense}
    BitwiseOr: {sign: i, identity: 0, others: "powers random(16)"}
    BitwiseXor: {sign: u, identity: 0, others: mixed}
  float_reductions:
    FAdd: {identity: 0.25 -1, others: terms}
    FMul: {identity: 1 -1, others: factors}
    FMin: {identity: max 1, others: finite}
    FMax: {identity: min -1, others: finite}
  special_modes: {preserve: {modes: SignedZeroInfNanPreserve}, controls2: {modes: "0"}}
  shuffles: [Broadcast, Shuffle, ShuffleXor, ShuffleUp, ShuffleDown, RotateKHR, QuadBroadcast]

  # One of each kind, for the families that vary something else.
  samples:
    elect: {name: Elect, signature: "-> bool", fill: ""}
    all: {name: All, signature: bool -> bool, fill: "sparse(1, 0)"}
    any: {name: Any, signature: bool -> bool, fill: "sparse(0, 1)"}
    allequal: {name: AllEqual, signature: u32 -> bool, fill: "sparse(7 9, mixed)"}
    ballot: {name: Ballot, signature: bool -> v4u32, fill: "picks(0 1)"}
    inverseballot: {name: InverseBallot, signature: v4u32 -> bool, fill: picks(masks)}
    bitcount: {name: BallotBitCount, operation: InclusiveScan, signature: v4u32 -> u32, fill: picks(masks)}
    broadcast: {name: Broadcast, signature: u32 u32! -> u32, source: constant_b, fill: picks(mixed)}
    broadcastfirst: {name: BroadcastFirst, signature: v2f32 -> v2f32, fill: picks(finite)}
    shuffle: {name: Shuffle, signature: u32 u32! -> u32, fill: picks(mixed)}
    shufflexor: {name: ShuffleXor, signature: u64 u32! -> u64, source: constant_b, fill: picks(mixed)}
    shuffleup: {name: ShuffleUp, signature: i16 u32! -> i16, source: constant_b, fill: picks(mixed)}
    shuffledown: {name: ShuffleDown, signature: u32 u32! -> u32, fill: picks(mixed)}
    rotate: {name: RotateKHR, signature: u32 u32! -> u32, fill: picks(mixed)}
    quadbroadcast: {name: QuadBroadcast, signature: u32 u32! -> u32, source: constant_b, fill: picks(mixed)}
    quadswap: {name: QuadSwap, signature: u32 -> u32, literals: "%u32_2", fill: picks(mixed)}
    quadany: {name: QuadAnyKHR, signature: bool -> bool, fill: "sparse(0, 1)"}
    iadd: {name: IAdd, signature: u32 -> u32, fill: picks(mixed)}
    iadd_uniform: {name: IAdd, operation: ExclusiveScan, signature: u32 -> u32, source: uniform, fill: picks(mixed)}
    iadd_64: {name: IAdd, operation: InclusiveScan, signature: u64 -> u64, fill: picks(mixed)}
    smin_8: {name: SMin, operation: ExclusiveScan, signature: i8 -> i8, fill: picks(mixed)}
    umax_clustered: {name: UMax, cluster: 4, signature: u32 -> u32, fill: picks(mixed)}
    xor_constant: {name: BitwiseXor, signature: u32 -> u32, source: constant, fill: picks(mixed)}
    fadd: {name: FAdd, operation: InclusiveScan, signature: f32 -> f32, fill: "picks(terms)"}
    fmax: {name: FMax, signature: f32 -> f32, fill: picks(finite)}

values:
  mixed: shuffled(edges random(1024))
  finite: shuffled(signs(1 max min_normal) moderate within(min, max, random(512)))
  any_value: {bool: edges, int: mixed, float: finite}
  # Sums and products of these are exact in any order, so a missing lane cannot hide within a bound.
  terms: signs(range(0.25, 4, 0.25))
  factors:
    int: signs(3 5 2 7) smax 1 bits_of(u64, 0x0123456789abcdef 0xfedcba9876543211) random(8)
    float: signs(0.5 2 1.5)
  dense: without(signs(near(1, powers)), within(0, smax, near(1, powers)) signs(powers))
  masks: shuffled(0 umax powers random(256))
  lanes: shuffled(range(0, 127))
  distances: range(0, 3) range(0, 7) range(0, 3) 12 16 31
  specials: inf -inf 0 -0 nan first(8, finite)
  # Each differs from 1 or from the maximum in one half alone.
  near_misses: {int: 0 smin+1 max-1 smax, float: -1 max-1 min}
  constant_lanes: 1 3 0 2 5 16

defaults:
  template: instruction.spvasm
  rows: 1024
  vars: {op: "GroupNonUniform{{ name | default(value='') }}", signature: "{{ type }} -> {{ type }}"}

cases:
  - name: "{{ name | lower }}.{{ scan }}.{{ sign }}{{ width }}.{{ source }}"
    matrix: {name: integer_reductions, scan: scans, width: widths, source: sources}
    spread: &spread {shape: shapes, active: activity}
    vars:
      type: &integer "{{ sign }}{{ width }}"
      # An even number of equal values would always come to nothing.
      local_size: &odd "{{ 125 if 'Xor' in name and source != 'buffer' else 64 }}"
    buffers: &strewn {a: "{% if source == 'buffer' %}sparse({{ identity }}, {% else %}picks({% endif %}{{ others }})"}
    constants: {a: "first(2, shuffled({{ others }})) 1 umax smin smax"}

  - name: "{{ name | lower }}.{{ scan }}.{{ type }}.{{ source }}"
    matrix: {name: float_reductions, scan: scans, type: floats, source: sources}
    spread: *spread
    # Otherwise the first lane's infinity, which is all that tells such a scan from a copy, would be poison.
    vars: {modes: "{{ 'SignedZeroInfNanPreserve' if name in ['FMin', 'FMax'] and scan == 'exclusive' and source != 'buffer' else '' }}"}
    buffers: *strewn
    constants: {a: set(1 -1 0.5 2 -1.25 3)}

  - name: "{{ name | lower }}.{{ scan }}.{{ source }}"
    matrix: {name: [LogicalAnd, LogicalOr, LogicalXor], scan: scans, source: sources}
    spread: *spread
    vars: {type: bool, local_size: *odd}
    buffers: &votes {a: "{{ 'sparse(0 1, 0 1)' if source == 'buffer' else 'picks(0 1)' }}"}

  # Sums and products that round, within the bound of every order.
  - name: "{{ name | lower }}.rounding.{{ scan }}.{{ type }}"
    matrix: {name: [FAdd, FMul], scan: scans, type: floats}
    spread: {shape: shapes}
    buffers: {a: "picks({{ 'moderate' if name == 'FAdd' else 'signs(uniform(1024, 0.8, 1.25))' }})"}

  # NaNs are passed over, and an exclusive scan begins with an infinity.
  - name: "{{ name | lower }}.special.{{ scan }}.{{ type }}.{{ mode }}"
    matrix: {name: [FMin, FMax], scan: scans, type: floats, mode: special_modes}
    buffers: {a: "sparse(nan 1, specials)"}

  - name: &clustered "{{ name | lower }}.cluster_{{ cluster }}"
    matrix: {name: integer_reductions, cluster: &clusters [1, 2, 8, 16, 32, 64]}
    spread: {width: widths, active: activity}
    vars: {type: *integer}
    buffers: &sparse {a: "sparse({{ identity }}, {{ others }})"}

  - name: *clustered
    matrix: {name: float_reductions, cluster: *clusters}
    spread: {type: floats, active: activity}
    buffers: *sparse

  - name: "{{ name | lower | replace(from='khr', to='') }}.{{ type }}.{{ source }}"
    matrix: {name: shuffles, type: moved_types, source: [buffer, uniform_a, uniform_b, constant_a, constant_b, constant]}
    spread: *spread
    # These take one lane for all in any case.
    when: source != "uniform_b" or name not in ["Broadcast", "RotateKHR", "QuadBroadcast"]
    # Before SPIR-V 1.5, a broadcast's lane is a constant.
    spirv: "{{ 1.5 if 'Broadcast' in name and source not in ['constant', 'constant_b'] else 1.3 }}"
    vars: &by_lane {signature: "{{ type }} u32! -> {{ type }}"}
    buffers:
      a: &moved "picks({{ 'booleans' if type == 'bool' else 'any_value' }})"
      b: "picks({{ 'distances' if name in ['ShuffleUp', 'ShuffleDown'] else 'lanes' }})"
    constants: {b: constant_lanes}

  - name: "rotate.cluster_{{ cluster }}.{{ source }}"
    matrix: {cluster: [1, 2, 4, 8, 16, 32], source: [buffer, constant_b]}
    spread: {type: moved_types, active: activity}
    vars: {<<: *by_lane, name: RotateKHR}
    buffers: {a: *moved, b: picks(lanes)}
    constants: {b: constant_lanes}

  - name: broadcastfirst
    matrix: {type: moved_types, source: sources}
    spread: *spread
    vars: {name: BroadcastFirst}
    buffers: {a: *moved}

  - name: quadswap
    matrix: {direction: {horizontal: 0, vertical: 1, diagonal: 2}, type: moved_types, source: sources}
    spread: *spread
    vars: {name: QuadSwap, literals: "%u32_{{ direction }}"}
    buffers: {a: *moved}

  # A move keeps a zero's sign, an infinity, a NaN and a denormal.
  - name: "{{ name | lower | replace(from='khr', to='') }}.special.{{ type }}"
    matrix: {name: shuffles, type: floats}
    vars: {<<: *by_lane, source: constant_b, modes: SignedZeroInfNanPreserve}
    buffers: {a: picks(edges)}
    constants: {b: constant_lanes}

  - name: elect
    matrix: {active: activity}
    vars: {name: Elect, signature: -> bool}

  - name: "{{ name | lower | replace(from='khr', to='') }}.{{ source }}.{{ active }}"
    matrix: {name: [All, Any, QuadAllKHR, QuadAnyKHR, Ballot], source: sources, active: activity}
    vars: {signature: "bool -> {{ 'v4u32' if name == 'Ballot' else 'bool' }}"}
    buffers: *votes

  - name: allequal
    matrix: {type: [bool, i8, u16, i32, u64, f16, f32, f64], source: sources}
    spread: *spread
    vars: &all_equal {name: AllEqual, signature: "{{ type }} -> bool!"}
    buffers: {a: "sparse({{ '0 1, 0 1' if type == 'bool' else '1 max, near_misses' }})"}

  # The zeros are equal, and a NaN is equal to nothing.
  - name: allequal.special
    matrix: {type: floats, mode: special_modes}
    vars: *all_equal
    buffers: {a: "sparse(0 nan, -0 -0 -0 nan inf)"}

  - name: "{{ reading }}.{{ source }}.{{ active }}"
    matrix:
      reading:
        inverseballot: {name: InverseBallot, signature: v4u32 -> bool}
        bitcount.reduce: {name: BallotBitCount}
        bitcount.inclusive: {name: BallotBitCount, operation: InclusiveScan}
        bitcount.exclusive: {name: BallotBitCount, operation: ExclusiveScan}
        findlsb: {name: BallotFindLSB}
        findmsb: {name: BallotFindMSB}
      source: sources
      active: activity
    when: reading != "inverseballot" or source != "uniform"
    vars: {signature: v4u32 -> u32}
    buffers: {a: picks(masks)}

  - name: bitextract
    matrix: {source: [buffer, uniform_a, uniform_b, constant_a, constant_b, constant], active: activity}
    vars: {name: BallotBitExtract, signature: v4u32 u32 -> bool}
    buffers: {a: picks(masks), b: picks(lanes)}
    constants: {b: constant_lanes}

  - name: stage
    matrix: {sample: samples, stage: [vertex, tess_control, tess_eval, geometry, fragment]}
    # The other three of a point's quad are helper invocations: see `with_helpers`.
    when: stage != "fragment" or sample != "quadswap"
    vars: {active: "{{ 'some' if (sample ~ stage) | length % 2 else 'all' }}"}
    buffers: &sampled {a: "{{ fill }}", b: "{% if 'u32!' in signature %}picks({{ 'distances' if 'Down' in name else 'lanes' }}){% endif %}"}
    constants: &sampled_constants {b: "{{ 'constant_lanes' if 'u32!' in signature else '' }}"}

  # A record leaves helper invocations out, so these state what holds in any quad of a point.
  - name: with_helpers
    matrix:
      quad:
        horizontal: {code: "QuadSwap %u32 %u32_3 %own %u32_0", base: "%own", right: 1}
        vertical: {code: "QuadSwap %u32 %u32_3 %own %u32_1", base: "%own", right: 2}
        diagonal: {code: "QuadSwap %u32 %u32_3 %own %u32_2", base: "%own", right: 3}
        broadcast_0: {code: "QuadBroadcast %u32 %u32_3 %own %u32_0", base: "%first", right: 0}
        broadcast_3: {code: "QuadBroadcast %u32 %u32_3 %own %u32_3", base: "%first", right: 3}
      mode: {plain: "", full_quads: OpExecutionMode %main RequireFullQuadsKHR}
    rows: 256
    vars:
      stage: fragment
      header: "{{ mode }}"
      signature: -> u32
      body: |
        %lane = OpLoad %u32 %SubgroupLocalInvocationId
        %high = OpShiftLeftLogical %u32 %row %u32_8
        %own = OpBitwiseOr %u32 %lane %high
        %first = OpBitwiseAnd %u32 %own %u32_0xfffffffc
        %other = OpGroupNonUniform{{ code }}
        %result = OpBitwiseXor %u32 %other {{ base }}
    expect: {result: "repeat(256, {{ right }})"}

  # With full quads, each vote hears the three helpers.
  - name: with_helpers.vote
    matrix:
      vote:
        any_helper: {name: QuadAnyKHR, predicate: "%is_helper", right: 1}
        all_real: {name: QuadAllKHR, predicate: "%is_real", right: 0}
        any_real: {name: QuadAnyKHR, predicate: "%is_real", right: 1}
        all_helpers: {name: QuadAllKHR, predicate: "%is_helper", right: 0}
    rows: 256
    vars:
      stage: fragment
      header: OpExecutionMode %main RequireFullQuadsKHR
      signature: -> bool
      body: |
        %is_helper = OpLoad %bool %HelperInvocation
        %is_real = OpLogicalNot %bool %is_helper
        %result = Op{{ op }} %bool {{ predicate }}
    expect: {result: "repeat(256, {{ right }})"}

  # Each size that a device can be told to use, and sizes that it chooses.
  - name: size
    matrix:
      sample: samples
      size:
        min: {asked: min}
        max: {asked: max full}
        8: {asked: 8}
        16: {asked: 16 full}
        32: {asked: 32}
        64: {asked: 64}
        full: {asked: full}
        varying: {asked: varying}
        varying_full: {asked: varying full}
        spirv_1_6: {asked: ""}
    subgroups: "{{ asked }}"
    spirv: "{{ 1.6 if size == 'spirv_1_6' else 1.3 }}"
    vars: {local_size: 128, active: "{{ 'some' if (sample ~ size) | length % 2 else 'all' }}"}
    buffers: *sampled
    constants: *sampled_constants

  # The last subgroup is not full, whatever the size.
  - name: partial
    matrix: {sample: samples, local_size: [1, 3, 13, 37, 71]}
    when: local_size > 1 or sample not in ["quadswap", "shuffle", "shufflexor", "shuffleup", "rotate", "bitcount"]
    rows: "{{ 16 * local_size }}"
    buffers: *sampled
    constants: *sampled_constants

  # Each built-in is judged by the lane and the size that the record has, so they must all agree.
  - name: built_in
    matrix:
      built_in: [SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask]
      where:
        whole: {}
        partial: {local_size: 37}
        min: {asked: min}
        max: {asked: max}
        varying: {asked: varying}
        vertex: {stage: vertex}
        tess_control: {stage: tess_control}
        tess_eval: {stage: tess_eval}
        geometry: {stage: geometry}
        fragment: {stage: fragment}
    subgroups: "{{ asked | default(value='') }}"
    vars:
      signature: -> v4u32 v2u32
      body: |
        %result = OpLoad %v4u32 %{{ built_in }}
        %lane = OpLoad %u32 %SubgroupLocalInvocationId
        %size = OpLoad %u32 %SubgroupSize
        %second = OpCompositeConstruct %v2u32 %lane %size

  - name: built_in.numbers
    matrix: {shape: {64x1x1: 64 1 1, 8x8x2: 8 8 2, 7x5x3: 7 5 3, 1x1x1: 1 1 1, 2x33x1: 2 33 1, 16x16x1: 16 16 1}}
    spread: {asked: [varying, min, max]}
    subgroups: "{{ asked }}"
    dispatch: 3
    vars: {}
    inline: |
      {{ <entry_point stage="compute" /> }}
      OpExecutionMode %main LocalSize {{ shape }}
      %local = OpLoad %u32 %LocalInvocationIndex
      %groups = OpLoad %v3u32 %WorkgroupId
      %group = OpCompositeExtract %u32 %groups 0
      %first = OpIMul %u32 %group %u32_256
      %row = OpIAdd %u32 %first %local
      %id = OpLoad %u32 %SubgroupId
      %count = OpLoad %u32 %NumSubgroups
      %members = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %u32_1
      %leader = OpGroupNonUniformBroadcastFirst %u32 %u32_3 %local
      %result = OpCompositeConstruct %v4u32 %id %count %members %leader
      {{ <output name="result" type="v4u32" /> }}
      OpReturn
      OpFunctionEnd
