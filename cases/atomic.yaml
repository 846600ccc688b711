# Atomics in buffers and in workgroup memory: the value returned and the value stored.
# Graphics stages may run an invocation twice, so these are compute only.
format: 1
suite: spirv.atomic

axes:
  uses:
    alone: {contended: false, constant: false}
    contended: {contended: true, constant: false}
    # Compilers merge the atomics of a subgroup where the operand is uniform.
    alone_constant: {contended: false, constant: true}
    contended_constant: {contended: true, constant: true}
  integer_types: [i32, u32, i64, u64]

values:
  # Every partial sum of 64 of these is exact, even in f16, so the order of the additions cannot show.
  addends: shuffled(signs(range(0, 31)) 32)
  # No NaN and no zero: which of two zeros wins is left open.
  ordered: without(moderate, 0 -0)

defaults:
  template: atomic.spvasm
  max_rows: 16384

cases:
  - name: "{{ op | lower }}.{{ type }}.{{ class_name }}.{{ source }}"
    matrix:
      op: [IAdd, ISub, SMin, SMax, UMin, UMax, And, Or, Xor, Exchange, CompareExchange, IIncrement, IDecrement, Load, Store]
      type: integer_types
      class_name: &classes {buffer: {class: StorageBuffer}, workgroup: {class: Workgroup}}
      source: uses
    when:
      - not contended or op not in ["Exchange", "CompareExchange", "Load", "Store"]
      - not constant or op not in ["Load", "IIncrement", "IDecrement"]
      # An even number of equal terms cancels.
      - not (contended and constant and op == "Xor")
    buffers: {cell: "{{ 'edges random(256)' if op == 'CompareExchange' else 'values' }}"}

  # Whatever the order, the 64 invocations of a workgroup draw the tickets 0 to 63.
  - name: tickets
    matrix: {op: [IIncrement, IAdd], type: integer_types, class_name: *classes}
    vars: {contended: true, constant: false, returned: true}
    dispatch: 1
    lengths: {cell: 1}
    buffers: {cell: 0, operand: "{{ 'repeat(64, 1)' if op == 'IAdd' else '' }}"}
    expect: {cell: 64, old: "any_order(range(0, 63))"}

  - name: "{{ op | lower }}.{{ type }}.{{ class_name }}.{{ source }}"
    matrix:
      op: [FAdd, FMin, FMax, Exchange, Load, Store]
      type: [f16, f32, f64, v2f16, v4f16]
      class_name: *classes
      source: uses
    when:
      - not constant or op != "Load"
      - not contended or op in ["FAdd", "FMin", "FMax"]
      - type | components == 1 or op not in ["Load", "Store"]
    vars:
      domain: "{{ 'values' if not contended else 'addends' if op == 'FAdd' else 'ordered' }}"
    buffers: {cell: "{{ domain }}", operand: "{{ '' if op == 'Load' or constant else domain }}"}
