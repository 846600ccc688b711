# The ways in which real kernels use subgroups. templates/workgroup.spvasm explains the words.
format: 1
suite: spirv.subgroup_kernel

axes:
  # Some leave their last subgroup partly empty, whatever its size.
  workgroups:
    128x1x1: {shape: [128, 1, 1]}
    8x8x1: {shape: [8, 8, 1]}
    7x5x3: {shape: [7, 5, 3]}
    33x1x1: {shape: [33, 1, 1]}
  sizes: {usual: {asked: ""}, min: {asked: min}, max: {asked: max}, varying: {asked: varying}}

values:
  mixed: {int: "uniform(1024, min, max)", float: "signs(range(0.25, 4, 0.25))"}

defaults:
  matrix: {reconvergence: promises}
  spread: {workgroup: workgroups, size: sizes, model: [glsl450, by_access, by_fence]}
  subgroups: "{{ asked }}"
  dispatch: 16
  vars: {class: Workgroup, type: u32}
  buffers: {value: picks(mixed)}

cases:
  # Each subgroup leaves its total in a cell, and every invocation then combines the cells.
  - name: two_level
    matrix:
      total:
        iadd: {op: IAdd, combine: OpIAdd %u32}
        iadd_64: {op: IAdd, combine: OpIAdd %u64, type: u64}
        fadd: {op: FAdd, combine: OpFAdd %f32, type: f32}
        umax: {op: UMax, combine: OpExtInst %u32 %glsl UMax}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type={type} /> }}
      %subgroup = OpLoad %u32 %SubgroupId
      %part = OpGroupNonUniform{{ op }} %{{ type }} %u32_3 Reduce %value
      {{ <begin_if name="elected" test="OpGroupNonUniformElect" of="%u32_3" /> }}
      %own = {{ at }} %subgroup
      OpStore %own %part {{ on_store }}
      {{ <output name="part" type={type} /> }}
      {{ <end_if name="elected" /> }}
      {{ sync }}
      %total = OpVariable %ptr_Function_{{ type }} Function %{{ type }}_0
      %subgroups = OpLoad %u32 %NumSubgroups
      {{ <begin_for name="each" limit="%subgroups" /> }}
      %cell = {{ at }} %each
      %other = OpLoad %{{ type }} %cell {{ on_load }}
      %before = OpLoad %{{ type }} %total
      %after = {{ combine }} %before %other
      OpStore %total %after
      {{ <end_for name="each" /> }}
      %result = OpLoad %{{ type }} %total
      {{ <output name="result" type={type} /> }}
      {% endblock %}

  # A scan within each subgroup, and then the totals of those before it, which its lanes fetch together.
  - name: two_level_scan
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type="u32" /> }}
      %subgroup = OpLoad %u32 %SubgroupId
      %within = OpGroupNonUniformIAdd %u32 %u32_3 InclusiveScan %value
      %rank = OpGroupNonUniformIAdd %u32 %u32_3 ExclusiveScan %u32_1
      %members = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %u32_1
      %next = OpIAdd %u32 %rank %u32_1
      {{ <begin_if name="is_last" test="OpIEqual" of="%next %members" /> }}
      %own = {{ at }} %subgroup
      OpStore %own %within {{ on_store }}
      {{ <end_if name="is_last" /> }}
      {{ sync }}
      %share = OpVariable %ptr_Function_u32 Function %u32_0
      {{ <begin_for name="each" limit="%subgroup" start="%rank" /> }}
      %cell = {{ at }} %each
      %other = OpLoad %u32 %cell {{ on_load }}
      %before = OpLoad %u32 %share
      %after = OpIAdd %u32 %before %other
      OpStore %share %after
      {{ <end_for name="each" by="%members" /> }}
      %fetched = OpLoad %u32 %share
      %earlier = OpGroupNonUniformIAdd %u32 %u32_3 Reduce %fetched
      %result = OpIAdd %u32 %earlier %within
      {{ <output name="result" type="u32" /> }}
      {% endblock %}

  # Each step adds the value of a lane twice as far away: below for a scan, and across for a butterfly.
  - name: by_shuffles
    matrix: {shuffle: {scan: {op: ShuffleUp}, butterfly: {op: ShuffleXor}}}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type="u32" /> }}
      %lane = OpLoad %u32 %SubgroupLocalInvocationId
      %size = OpLoad %u32 %SubgroupSize
      %sum = OpVariable %ptr_Function_u32 Function
      OpStore %sum %value
      {{ <begin_for name="distance" limit="%size" start="%u32_1" test="OpINotEqual" /> }}
      %before = OpLoad %u32 %sum
      %other = OpGroupNonUniform{{ op }} %u32 %u32_3 %before %distance
      {% if shuffle == "scan" %}
      %exists = OpUGreaterThanEqual %bool %lane %distance
      %term = OpSelect %u32 %exists %other %u32_0
      {% endif %}
      %after = OpIAdd %u32 %before {{ "%term" if shuffle == "scan" else "%other" }}
      OpStore %sum %after
      {{ <end_for name="distance" step="OpShiftLeftLogical" /> }}
      %result = OpLoad %u32 %sum
      {{ <output name="result" type="u32" /> }}
      {% endblock %}

  # The odd values are packed into a list. One lane reserves room for its whole subgroup.
  - name: compaction
    buffers: {length: 0}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type="u32" /> }}
      {{ <buffer name="length" type="u32" length={1} /> }}
      {{ <buffer name="list" type="u32" /> }}
      %low = OpBitwiseAnd %u32 %value %u32_1
      %is_odd = OpIEqual %bool %low %u32_1
      %kept = OpGroupNonUniformBallot %v4u32 %u32_3 %is_odd
      %count = OpGroupNonUniformBallotBitCount %u32 %u32_3 Reduce %kept
      %rank = OpGroupNonUniformBallotBitCount %u32 %u32_3 ExclusiveScan %kept
      {{ <begin_if name="elected" test="OpGroupNonUniformElect" of="%u32_3" /> }}
      %length_at = OpAccessChain %ptr_StorageBuffer_u32 %length_buffer %u32_0 %u32_0
      %reserved = OpAtomicIAdd %u32 %length_at %u32_{{ 5 if is_vulkan else 1 }} %u32_0 %count
      {{ <end_if name="elected" /> }}
      %own = OpPhi %u32 %reserved %elected_then %undef_u32 %entry
      %start = OpGroupNonUniformBroadcastFirst %u32 %u32_3 %own
      {{ <begin_if name="keeps" test="OpCopyObject" of="%is_odd" /> }}
      %place = OpIAdd %u32 %start %rank
      %list_at = OpAccessChain %ptr_StorageBuffer_u32 %list_buffer %u32_0 %place
      OpStore %list_at %value
      {{ <end_if name="keeps" /> }}
      {% endblock %}

  # Those lanes that have something to add send one atomic between them.
  - name: elected_atomic
    matrix: {op: [IAdd, BitwiseXor]}
    buffers: {totals: picks(0 5)}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type="u32" /> }}
      {{ <buffer name="totals" type="u32" length={16} /> }}
      %low = OpBitwiseAnd %u32 %value %u32_3
      {{ <begin_if name="has_some" test="OpULessThan" of="%u32_0 %low" /> }}
      %part = OpGroupNonUniform{{ op }} %u32 %u32_3 Reduce %value
      {{ <begin_if name="elected" test="OpGroupNonUniformElect" of="%u32_3" /> }}
      %total_at = OpAccessChain %ptr_StorageBuffer_u32 %totals_buffer %u32_0 %group
      %unused = OpAtomic{{ op | replace(from="Bitwise", to="") }} %u32 %total_at %u32_{{ 5 if is_vulkan else 1 }} %u32_0 %part
      {{ <end_if name="elected" /> }}
      {{ <end_if name="has_some" /> }}
      {% endblock %}

  # Each turn serves the lanes that share the first lane's key, and they leave the loop.
  - name: peel
    matrix: {leaving: [at_once, afterwards]}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type="u32" /> }}
      %key = OpUMod %u32 %value %u32_5
      OpBranch %turn
      %turn = OpLabel
      %turns = OpPhi %u32 %u32_0 %entry %more %again
      %first = OpGroupNonUniformBroadcastFirst %u32 %u32_3 %key
      %is_served = OpIEqual %bool %first %key
      OpLoopMerge %done %again None
      OpBranch %test
      %test = OpLabel
      OpSelectionMerge %tested None
      OpBranchConditional %is_served %serve %tested
      %serve = OpLabel
      %sum = OpGroupNonUniformIAdd %u32 %u32_3 InclusiveScan %value
      {% if leaving == "at_once" %}
      OpBranch %done
      %tested = OpLabel
      OpBranch %again
      {% else %}
      OpBranch %tested
      %tested = OpLabel
      %found = OpPhi %u32 %sum %serve %undef_u32 %test
      OpBranchConditional %is_served %done %again
      {% endif %}
      %again = OpLabel
      %more = OpIAdd %u32 %turns %u32_1
      OpBranch %turn
      %done = OpLabel
      %result = OpCompositeConstruct %v2u32 %turns {{ "%sum" if leaving == "at_once" else "%found" }}
      {{ <output name="result" type="v2u32" /> }}
      {% endblock %}

  # All lanes loop for as long as any has bits left.
  - name: until_all_agree
    buffers: {value: "sparse(1 1 40, mixed)"}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type="u32" /> }}
      OpBranch %turn
      %turn = OpLabel
      %turns = OpPhi %u32 %u32_0 %entry %more %again
      %rest = OpPhi %u32 %value %entry %less %again
      %has_bits = OpUGreaterThan %bool %rest %u32_1
      %any_has = OpGroupNonUniformAny %bool %u32_3 %has_bits
      OpLoopMerge %done %again None
      OpBranchConditional %any_has %again %done
      %again = OpLabel
      %less = OpUDiv %u32 %rest %u32_19
      %more = OpIAdd %u32 %turns %u32_1
      OpBranch %turn
      %done = OpLabel
      {{ <output name="turns" type="u32" /> }}
      {% endblock %}

  # The number of the invocation that has its subgroup's greatest value.
  - name: argmax
    buffers: {value: "picks(range(-12, 12))"}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type="i32" /> }}
      %most = OpGroupNonUniformSMax %i32 %u32_3 Reduce %value
      %has_it = OpIEqual %bool %value %most
      %holders = OpGroupNonUniformBallot %v4u32 %u32_3 %has_it
      %holder = OpGroupNonUniformBallotFindLSB %u32 %u32_3 %holders
      %result = OpGroupNonUniformShuffle %u32 %u32_3 %row %holder
      {{ <output name="result" type="u32" /> }}
      {% endblock %}

  # A barrier for the subgroup alone hands a value to the next lane.
  - name: subgroup_barrier
    matrix: {class: [Workgroup, StorageBuffer]}
    vars: {scope: 3}
    lengths: {cells: "{{ 16 if class == 'StorageBuffer' else '' }}"}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type="u32" /> }}
      %own = {{ at }} %local
      OpStore %own %value {{ on_store }}
      {{ sync | replace(from="OpControlBarrier %u32_2", to="OpControlBarrier %u32_3") }}
      %lane = OpLoad %u32 %SubgroupLocalInvocationId
      %all = OpGroupNonUniformBallot %v4u32 %u32_3 %true
      %last = OpGroupNonUniformBallotFindMSB %u32 %u32_3 %all
      %next = OpGroupNonUniformShuffleDown %u32 %u32_3 %local %u32_1
      %first = OpGroupNonUniformBroadcastFirst %u32 %u32_3 %local
      %is_last = OpIEqual %bool %lane %last
      %neighbour = OpSelect %u32 %is_last %first %next
      %other = {{ at }} %neighbour
      %result = OpLoad %u32 %other {{ on_load }}
      {{ <output name="result" type="u32" /> }}
      {% endblock %}
