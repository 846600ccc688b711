# Kernels whose invocations hand values to each other across barriers, in workgroup memory and in a buffer, under both
# memory models. templates/workgroup.spvasm explains the words.
format: 1
suite: spirv.barrier

axes:
  memories:
    workgroup: {class: Workgroup}
    buffer: {class: StorageBuffer}
  models: [glsl450, by_access, by_fence]
  fences:
    joined: {split: false}
    split: {split: true}
    queue_family: {split: false, scope: 5}
    device: {split: true, scope: 1}
  # Some leave their last subgroup partly empty, whatever its size.
  workgroups:
    64x1x1: {shape: [64, 1, 1]}
    8x16x1: {shape: [8, 16, 1]}
    7x5x3: {shape: [7, 5, 3]}
    33x1x1: {shape: [33, 1, 1]}
    1x2x48: {shape: [1, 2, 48]}
    3x2x1: {shape: [3, 2, 1]}
    16x16x1: {shape: [16, 16, 1]}
  cell_types: [u32, u64, u16, u8, v3u32, v2u16, i32]

values:
  mixed: shuffled(random(1024))
  trips: 3 0 1 5 2

defaults:
  matrix: {memory: memories, model: models}
  spread: {fence: fences, workgroup: workgroups, type: cell_types, debug: debug_levels}
  # Only the Vulkan memory model has that scope.
  when: model != "glsl450" or fence != "queue_family"
  debug_info: "{{ debug }}"
  dispatch: 5
  buffers: {value: mixed}
  lengths: {cells: "{{ 5 if memory == 'buffer' else '' }}"}

cases:
  # Each takes three times the value of the next, and the last that of the first.
  - name: handover
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type={type} /> }}
      %tripled = OpIMul %{{ type }} %value %{{ type }}_3
      %own = {{ at }} %local
      OpStore %own %tripled {{ on_store }}
      {{ sync }}
      %after = OpIAdd %u32 %local %u32_1
      %next = OpUMod %u32 %after %u32_{{ size }}
      %other = {{ at }} %next
      %result = OpLoad %{{ type }} %other {{ on_load }}
      {{ <output name="result" type={type} /> }}
      {% endblock %}

  # Written with x the fastest, and read with z the fastest.
  - name: transpose
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type={type} /> }}
      %own = {{ at }} %local
      OpStore %own %value {{ on_store }}
      {{ sync }}
      %id = OpLoad %v3u32 %LocalInvocationId
      %parts = OpIMul %v3u32 %id %v3u32_{{ shape[1] * shape[2] }}_{{ shape[2] }}_1
      {% for axis in [0, 1, 2] %}%part_{{ axis }} = OpCompositeExtract %u32 %parts {{ axis }}
      {% endfor %}
      %two = OpIAdd %u32 %part_0 %part_1
      %three = OpIAdd %u32 %two %part_2
      %mirrored = OpISub %u32 %u32_{{ size - 1 }} %three
      %other = {{ at }} %mirrored
      %result = OpLoad %{{ type }} %other {{ on_load }}
      {{ <output name="result" type={type} /> }}
      {% endblock %}

  # A tree of sums, with ever fewer invocations at work between the barriers.
  - name: reduce
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type={type} /> }}
      %own = {{ at }} %local
      OpStore %own %value {{ on_store }}
      {{ sync }}
      {{ <begin_for name="half" start="%u32_128" test="OpUGreaterThan" limit="%u32_0" /> }}
        %partner = OpIAdd %u32 %local %half
        {{ <begin_if name="adds" test="OpULessThan" of="%local %half" /> }}
          {{ <begin_if name="has_partner" test="OpULessThan" of={"%partner %u32_" ~ size} /> }}
            %other = {{ at }} %partner
            %left = OpLoad %{{ type }} %own {{ on_load }}
            %right = OpLoad %{{ type }} %other {{ on_load }}
            %sum = OpIAdd %{{ type }} %left %right
            OpStore %own %sum {{ on_store }}
          {{ <end_if name="has_partner" /> }}
        {{ <end_if name="adds" /> }}
        {{ sync }}
      {{ <end_for name="half" step="OpShiftRightLogical" /> }}
      %root = {{ at }} %u32_0
      %result = OpLoad %{{ type }} %root {{ on_load }}
      {{ <output name="result" type={type} /> }}
      {% endblock %}

  # An inclusive scan in place. The second barrier, in the continue target, keeps stores behind the loads.
  - name: scan
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type={type} /> }}
      %own = {{ at }} %local
      OpStore %own %value {{ on_store }}
      %carried = OpVariable %ptr_Function_{{ type }} Function
      {{ sync }}
      {{ <begin_for name="gap" start="%u32_1" limit={"%u32_" ~ size} /> }}
        OpStore %carried %null_{{ type }}
        {{ <begin_if name="reaches" test="OpUGreaterThanEqual" of="%local %gap" /> }}
          %behind = OpISub %u32 %local %gap
          %other = {{ at }} %behind
          %earlier = OpLoad %{{ type }} %other {{ on_load }}
          OpStore %carried %earlier
        {{ <end_if name="reaches" /> }}
        {{ sync }}
        %so_far = OpLoad %{{ type }} %own {{ on_load }}
        %more = OpLoad %{{ type }} %carried
        %sum = OpIAdd %{{ type }} %so_far %more
        OpStore %own %sum {{ on_store }}
      {{ <end_for name="gap" step="OpShiftLeftLogical" last={sync} /> }}
      %result = OpLoad %{{ type }} %own {{ on_load }}
      {{ <output name="result" type={type} /> }}
      {% endblock %}

  # The barriers are in a callee, which a loop calls as often as its workgroup's input says, or never.
  - name: callee
    buffers: {trips: trips}
    lengths: {trips: 5}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {% set pass_on %}
        %own = {{ at }} %local
        OpStore %own %given {{ on_store }}
        {{ sync }}
        %other = {{ at }} %from
        %taken = OpLoad %{{ type }} %other {{ on_load }}
        {{ sync }}
      {% endset %}
      %pass_on = OpFunction %{{ type }} DontInline %fn_{{ type }}_{{ type }}_u32_u32_u32
        %given = OpFunctionParameter %{{ type }}
        %from = OpFunctionParameter %u32
        %own_local = OpFunctionParameter %u32
        %own_group = OpFunctionParameter %u32
        %pass_on_entry = OpLabel
        {{ pass_on | replace(from="%local", to="%own_local") | replace(from="%group", to="%own_group") }}
        OpReturnValue %taken
      OpFunctionEnd
      {{ <input name="value" type={type} /> }}
      {{ <input name="trips" type="u32" index="%group" /> }}
      %held = OpVariable %ptr_Function_{{ type }} Function
      OpStore %held %value
      {{ <begin_for name="trip" limit="%trips" /> }}
        %ahead = OpIAdd %u32 %local %trip
        %opposite = OpIAdd %u32 %ahead %u32_{{ size // 2 }}
        %source = OpUMod %u32 %opposite %u32_{{ size }}
        %old = OpLoad %{{ type }} %held
        %got = OpFunctionCall %{{ type }} %pass_on %old %source %local %group
        %scaled = OpIMul %{{ type }} %old %{{ type }}_5
        %new = OpIAdd %{{ type }} %scaled %got
        OpStore %held %new
      {{ <end_for name="trip" /> }}
      %result = OpLoad %{{ type }} %held
      {{ <output name="result" type={type} /> }}
      {% endblock %}

  # Whole workgroups return early, or meet at different barriers. In each of two nested loops one invocation speaks.
  - name: broadcast
    buffers: {trips: trips}
    lengths: {trips: 5}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type={type} /> }}
      {{ <input name="trips" type="u32" index="%group" /> }}
      {{ <begin_if name="leaves" test="OpIEqual" of="%trips %u32_0" /> }}
        OpReturn
      %leaves_done = OpLabel
      %heard = OpVariable %ptr_Function_{{ type }} Function %null_{{ type }}
      {{ <begin_for name="round" limit="%trips" /> }}
        {{ <begin_for name="turn" start="%round" limit="%u32_3" /> }}
          %draw = OpIMul %u32 %turn %u32_29
          %offset = OpIAdd %u32 %draw %round
          %shifted = OpIAdd %u32 %offset %u32_{{ size - 1 }}
          %speaker = OpUMod %u32 %shifted %u32_{{ size }}
          %board = {{ at }} %turn
          {{ <begin_if name="speaks" test="OpIEqual" of="%local %speaker" /> }}
            OpStore %board %value {{ on_store }}
          {{ <end_if name="speaks" /> }}
          {{ sync }}
          %said = OpLoad %{{ type }} %board {{ on_load }}
          %before = OpLoad %{{ type }} %heard
          %scaled = OpIMul %{{ type }} %before %{{ type }}_3
          %both = OpIAdd %{{ type }} %scaled %said
          OpStore %heard %both
        {{ <end_for name="turn" /> }}
        {{ <begin_if name="goes_on" test="OpULessThan" of="%round %u32_2" /> }}
          {{ sync }}
          %kept = OpLoad %{{ type }} %heard
          %marked = OpNot %{{ type }} %kept
          OpStore %heard %marked
        {{ <end_if name="goes_on" /> }}
      {{ <end_for name="round" /> }}
      %result = OpLoad %{{ type }} %heard
      {{ <output name="result" type={type} /> }}
      {% endblock %}

  # Atomics at indices that the inputs give, between a plain store and a plain load of each bin.
  - name: histogram
    spread: {type: [u32, i32], op: [IAdd, UMax, Xor, SMin]}
    buffers: {bin: mixed}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {{ <input name="value" type={type} /> }}
      {{ <input name="bin" type="u32" /> }}
      %own = {{ at }} %local
      OpStore %own %{{ type }}_7 {{ on_store }}
      {{ sync }}
      %index = OpUMod %u32 %bin %u32_{{ size }}
      %chosen = {{ at }} %index
      %unused = OpAtomic{{ op }} %{{ type }} %chosen %u32_{{ scope }} %u32_0 %value
      {{ sync }}
      %result = OpLoad %{{ type }} %own {{ on_load }}
      {{ <output name="result" type={type} /> }}
      {% endblock %}

  # The smallest handover with the QueueFamily scope: two invocations store their numbers, and both load the second.
  # They lie along y, since lavapipe runs neighbours along x in step, and those need no barrier.
  - name: lone_queue_family
    matrix: {}
    spread: {}
    when: []
    debug_info: none
    dispatch: 1
    buffers: {}
    lengths: {}
    inline: |
      OpFragmentMemoryModel Logical Vulkan
      {{ <entry_point stage="compute" /> }}
      OpExecutionMode %main LocalSize 1 2 1
      {{ <buffer name="cells" type="u32" /> }}
      %row = OpLoad %u32 %LocalInvocationIndex
      %own = OpAccessChain %ptr_StorageBuffer_u32 %cells_buffer %u32_0 %row
      OpStore %own %row NonPrivatePointer
      {# AcquireRelease, UniformMemory, MakeAvailable and MakeVisible. #}
      OpControlBarrier %u32_2 %u32_5 %u32_0x6048
      %second = OpAccessChain %ptr_StorageBuffer_u32 %cells_buffer %u32_0 %u32_1
      %result = OpLoad %u32 %second NonPrivatePointer
      {{ <output name="result" type="u32" /> }}
      OpReturn
      OpFunctionEnd

  # Each invocation passes a number of memory barriers of its own. They wait for nobody.
  - name: uneven_memory_barriers
    matrix: {}
    spread: {}
    when: []
    debug_info: none
    dispatch: 1
    buffers: {}
    lengths: {}
    template: instruction.spvasm
    vars:
      signature: -> u32
      body: |
        {{ <begin_for name="turn" limit="%row" /> }}
        OpMemoryBarrier %u32_2 %u32_0x108
        {{ <end_for name="turn" /> }}
        %result = OpCopyObject %u32 %row
