# Atomics whose order the device chooses. Each case records what they returned, and passes if some order explains that
# and all that the shader made of it. No invocation waits for another. templates/workgroup.spvasm explains the words.
format: 1
suite: spirv.ordered

axes:
  memories:
    workgroup: {class: Workgroup}
    buffer: {class: StorageBuffer}
  workgroups:
    64x1x1: {shape: [64, 1, 1]}
    5x3x3: {shape: [5, 3, 3]}
    16x8x1: {shape: [16, 8, 1]}
  models: [glsl450, by_access, by_fence]

values:
  mixed: shuffled(random(512))
  # Every sum of them is exact.
  addends: shuffled(signs(range(1, 40)))
  ordered: without(moderate, 0 -0)

defaults:
  dispatch: 3
  lengths: {cells: "{{ 3 if memory == 'buffer' else '' }}"}

cases:
  # Compilers do one atomic for a whole subgroup where the address is uniform, and work out each lane's old value by
  # a scan, or by a product if the operand is uniform too.
  - name: returned
    matrix:
      op: [IAdd, ISub, SMin, SMax, UMin, UMax, And, Or, Xor, Exchange, CompareExchange, IIncrement, IDecrement]
      memory: memories
      use: [one_cell, uniform_operand, computed_index, some_invocations]
    spread: {type: [u32, i32, u64, i64], workgroup: workgroups}
    when: use != "uniform_operand" or op not in ["IIncrement", "IDecrement"]
    vars: {model: glsl450}
    buffers: {first: mixed, operand: mixed}
    inline: &returned |
      {% extends "workgroup.spvasm" %}{% block work %}
      {% if op == "FAddEXT" %}
        OpCapability AtomicFloat{{ type | width }}AddEXT
        OpExtension "SPV_EXT_shader_atomic_float_add"
      {% elif op is starting_with(pat="F") %}
        OpCapability AtomicFloat{{ type | width }}MinMaxEXT
        OpExtension "SPV_EXT_shader_atomic_float_min_max"
      {% elif type in ["u64", "i64"] %}
        OpCapability Int64Atomics
      {% endif %}
      {{ <input name="first" type={type} /> }}
      {{ <input name="operand" type={type} index={"%group" if use == "uniform_operand" else "%row"} /> }}
      %own = {{ at }} %local
      OpStore %own %first
      {{ sync }}
      {% if use in ["computed_index", "some_invocations"] %}
        {{ <input name="choice" type="u32" /> }}
        %index = OpUMod %u32 %choice %u32_5
        %late = OpISub %u32 %u32_{{ size - 1 }} %index
      {% endif %}
      {# The last invocations fill the cells, so that the first must wait for them. #}
      %target = {{ at }} {{ "%late" if use == "computed_index" else "%u32_" ~ (size - 1) }}
      {% if use == "some_invocations" %}{{ <begin_if name="joins" test="OpULessThan" of="%index %u32_2" /> }}{% endif %}
      {% if op == "CompareExchange" %}%seen = OpAtomicLoad %{{ type }} %target %u32_2 %u32_0{% endif %}
      %old = OpAtomic{{ op }} %{{ type }} %target %u32_2 %u32_0
        {{ {"CompareExchange": "%u32_0 %operand %seen", "IIncrement": "", "IDecrement": ""}[op] | default(value="%operand") }}
      {{ <output name="old" type={type} /> }}
      {% if use == "some_invocations" %}{{ <end_if name="joins" /> }}{% endif %}
      {{ sync }}
      %last = OpLoad %{{ type }} %own
      {{ <output name="last" type={type} /> }}
      {% endblock %}

  - name: returned
    matrix: {op: {fadd: FAddEXT, fmin: FMinEXT, fmax: FMaxEXT}, memory: memories, use: [one_cell, uniform_operand, computed_index]}
    spread: {type: [f32, f64]}
    vars: {model: glsl450, shape: [64, 1, 1], domain: "{{ 'addends' if op == 'FAddEXT' else 'ordered' }}"}
    buffers: {first: "{{ domain }}", operand: "{{ domain }}"}
    inline: *returned

  # What real kernels make of a counter that all workgroups share, or that each has to itself.
  - name: counter
    matrix:
      idiom: [compact, allocate, link, multiply, queue]
      memory: {workgroup: {class: Workgroup, scope: 2}, buffer: {class: StorageBuffer, scope: 1}}
      model: [glsl450, by_access]
    spread: {workgroup: workgroups, debug: debug_levels}
    debug_info: "{{ debug }}"
    vars: {type: u32}
    buffers: {value: mixed}
    lengths: {list: "{{ 2048 if idiom in ['compact', 'allocate', 'queue'] else '' }}"}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {% set relaxed = "%counter %u32_" ~ scope ~ " %u32_0" %}
      {% set start = 1 if idiom == "multiply" else 0 %}
      {{ <input name="value" type="u32" /> }}
      {% if class == "Workgroup" %}
        %counter = {{ at }} %u32_0
        {{ <begin_if name="leads" test="OpIEqual" of={"%local %u32_" ~ (size - 1)} /> }}
          %initial = OpISub %u32 %local %u32_{{ size - 1 - start }}
          OpStore %counter %initial {{ on_store }}
        {{ <end_if name="leads" /> }}
        {{ sync }}
        %base = OpIMul %u32 %group %u32_512
      {% else %}
        {# It holds the pattern at first. #}
        %counter = OpAccessChain %ptr_StorageBuffer_u32 %cells_buffer %u32_0 %u32_0 %u32_0
        %base = OpSNegate %u32 %u32_0xcdcdcdcd
      {% endif %}
      %low = OpBitwiseAnd %u32 %value %u32_3
      {% if idiom == "compact" %}
        {{ <begin_if name="keeps" test="OpINotEqual" of="%low %u32_0" /> }}
          %ticket = OpAtomicIAdd %u32 {{ relaxed }} %u32_1
          %slot = OpIAdd %u32 %ticket %base
          %list = OpCopyObject %u32 %value
          {{ <output name="list" type="u32" index="%slot" /> }}
        {{ <end_if name="keeps" /> }}
      {% elif idiom == "allocate" %}
        %ticket = OpAtomicIAdd %u32 {{ relaxed }} %low
        %begin = OpIAdd %u32 %ticket %base
        {{ <begin_for name="word" limit="%low" /> }}
          %slot = OpIAdd %u32 %begin %word
          %list = OpIAdd %u32 %value %word
          {{ <output name="list" type="u32" index="%slot" /> }}
        {{ <end_for name="word" /> }}
      {% elif idiom == "link" %}
        %node = OpIAdd %u32 %row %u32_1
        %next = OpAtomicExchange %u32 {{ relaxed }} %node
        %link = OpBitwiseXor %u32 %next %value
        {{ <output name="link" type="u32" /> }}
      {% elif idiom == "multiply" %}
        {# A try fails only if another has succeeded. An eighth of the invocations take part. #}
        %eighth = OpBitwiseAnd %u32 %value %u32_0x1c
        %factor = OpBitwiseOr %u32 %value %u32_3
        {{ <begin_if name="joins" test="OpIEqual" of="%eighth %u32_4" /> }}
          {{ <begin_for name="failed" start="%u32_1" test="OpINotEqual" limit="%u32_0" /> }}
            %seen = OpAtomicLoad %u32 {{ relaxed }}
            %product = OpIMul %u32 %seen %factor
            %found = OpAtomicCompareExchange %u32 {{ relaxed }} %u32_0 %product %seen
            %differs = OpINotEqual %bool %found %seen
            %again = OpSelect %u32 %differs %u32_1 %u32_0
            {{ <output name="product" type="u32" /> }}
          {{ <end_for name="failed" step="OpBitwiseAnd" by="%again" /> }}
        {{ <end_if name="joins" /> }}
      {% else %}
        {# Each takes the next item until none of 300 is left. #}
        {{ <begin_for name="busy" start="%u32_1" test="OpINotEqual" limit="%u32_0" /> }}
          %ticket = OpAtomicIIncrement %u32 {{ relaxed }}
          %slot = OpIAdd %u32 %ticket %base
          %item = {{ "OpCopyObject %u32 %ticket" if class == "Workgroup" else "OpCopyObject %u32 %slot" }}
          {{ <begin_if name="is_left" test="OpULessThan" of="%item %u32_300" /> }}
            %list = OpIAdd %u32 %value %item
            {{ <output name="list" type="u32" index="%slot" /> }}
          {{ <end_if name="is_left" /> }}
          %again = OpSelect %u32 %is_left %u32_1 %u32_0
        {{ <end_for name="busy" step="OpBitwiseAnd" by="%again" /> }}
      {% endif %}
      {% endblock %}

  # Each invocation stores its value and raises its flag, and then looks at another's flag a few times. Whoever sees
  # the flag must see the value, and never the stale one.
  - name: message
    matrix:
      route:
        in_workgroup_memory: {class: Workgroup, flags: Workgroup, scope: 2}
        flag_in_buffer: {class: Workgroup, flags: StorageBuffer, scope: 2}
        flag_in_workgroup_memory: {class: StorageBuffer, flags: Workgroup, scope: 2}
        in_buffer: {class: StorageBuffer, flags: StorageBuffer, scope: 2}
        across_workgroups: {class: StorageBuffer, flags: StorageBuffer, scope: 1}
        across_queue_family: {class: StorageBuffer, flags: StorageBuffer, scope: 5}
      model: models
      release: [atomic, fence]
      acquire: [atomic, fence]
    spread: {raise: [Store, Exchange, IAdd], type: [u32, v4u32, u64]}
    when: model != "glsl450" or route != "across_queue_family"
    vars: {shape: [64, 1, 1]}
    dispatch: 8
    buffers: {value: mixed, flags: "{{ 'set(0)' if flags == 'StorageBuffer' else '' }}"}
    lengths: {cells: "{{ 8 if class == 'StorageBuffer' else '' }}"}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {% set classes = class_bit if class == flags else 320 %}
      {% set releasing = "%u32_" ~ scope ~ " %u32_" ~ (4 + classes + available) %}
      {% set acquiring = "%u32_" ~ scope ~ " %u32_" ~ (2 + classes + visible) %}
      {% set relaxed = "%u32_" ~ scope ~ " %u32_0" %}
      {{ <input name="value" type={type} /> }}
      %partner = OpBitwiseXor %u32 %local %u32_37
      %partner_group = OpBitwiseXor %u32 %group %u32_{{ 0 if scope == 2 else 3 }}
      {% if flags == "Workgroup" %}
        %flags = OpVariable %ptr_Workgroup_arr64_u32 Workgroup
        %own_flag = OpAccessChain %ptr_Workgroup_u32 %flags %local
        %flag = OpAccessChain %ptr_Workgroup_u32 %flags %partner
        OpAtomicStore %own_flag {{ relaxed }} %u32_0
        OpControlBarrier %u32_2 %u32_2 %u32_264
      {% else %}
        {{ <buffer name="flags" type="u32" /> }}
        %partner_first = OpIMul %u32 %partner_group %u32_64
        %partner_row = OpIAdd %u32 %partner_first %partner
        %own_flag = OpAccessChain %ptr_StorageBuffer_u32 %flags_buffer %u32_0 %row
        %flag = OpAccessChain %ptr_StorageBuffer_u32 %flags_buffer %u32_0 %partner_row
      {% endif %}
      %own = {{ at }} %local
      OpStore %own %value {{ on_store }}
      {% if release == "fence" %}OpMemoryBarrier {{ releasing }}{% endif %}
      {{ "OpAtomicStore" if raise == "Store" else "%lowered = OpAtomic" ~ raise ~ " %u32" }}
        %own_flag {{ relaxed if release == "fence" else releasing }} %u32_1
      {{ <begin_for name="look" limit="%u32_3" /> }}
        %seen = OpAtomicLoad %u32 %flag {{ relaxed if acquire == "fence" else acquiring }}
        {{ <begin_if name="is_raised" test="OpINotEqual" of="%seen %u32_0" /> }}
          {% if acquire == "fence" %}OpMemoryBarrier {{ acquiring }}{% endif %}
          %other = {{ at | replace(from="%group", to="%partner_group") }} %partner
          %received = OpLoad %{{ type }} %other {{ on_load }}
          {{ <output name="received" type={type} /> }}
        {{ <end_if name="is_raised" /> }}
      {{ <end_for name="look" /> }}
      {% endblock %}

  # Each workgroup stores its values and draws a ticket. The one that draws the last adds up all of them.
  - name: last_workgroup
    matrix: {model: models, workgroup: workgroups}
    vars: {class: StorageBuffer, scope: 1, type: u32}
    dispatch: 6
    buffers: {value: mixed, tickets: 0}
    lengths: {cells: 6, tickets: 1}
    inline: |
      {% extends "workgroup.spvasm" %}{% block work %}
      {% set everything = "OpControlBarrier %u32_2 %u32_1 %u32_" ~ (328 + available + visible) %}
      {{ <input name="value" type="u32" /> }}
      {{ <buffer name="tickets" type="u32" /> }}
      %ticket = OpVariable %ptr_Workgroup_u32 Workgroup
      %own = {{ at }} %local
      OpStore %own %value {{ on_store }}
      {{ everything }}
      {{ <begin_if name="leads" test="OpIEqual" of={"%local %u32_" ~ (size - 1)} /> }}
        %tickets = OpAccessChain %ptr_StorageBuffer_u32 %tickets_buffer %u32_0 %u32_0
        %drawn = OpAtomicIIncrement %u32 %tickets %u32_1 %u32_{{ 72 + available + visible }}
        OpStore %ticket %drawn {{ on_store }}
      {{ <end_if name="leads" /> }}
      {{ everything }}
      %number = OpLoad %u32 %ticket {{ on_load }}
      {{ <begin_if name="is_last" test="OpIEqual" of="%number %u32_5" /> }}
        %total = OpVariable %ptr_Function_u32 Function
        OpStore %total %group
        {{ <begin_for name="each" limit="%u32_6" /> }}
          %part_at = {{ at | replace(from="%group", to="%each") }} %local
          %part = OpLoad %u32 %part_at {{ on_load }}
          %so_far = OpLoad %u32 %total
          %more = OpIAdd %u32 %so_far %part
          OpStore %total %more
        {{ <end_for name="each" /> }}
        %sum = OpLoad %u32 %total
        {{ <output name="sum" type="u32" index="%local" /> }}
      {{ <end_if name="is_last" /> }}
      {% endblock %}
