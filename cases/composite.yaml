# Building, taking apart, shuffling and indexing vectors, arrays and structs.
format: 1
suite: spirv.composite

axes:
  types: [i8, u16, f16, i32, f32, u64, f64, bool]
  sources: [buffer, constant, constant_a, spec_constant_op]

values:
  parts: {bool: edges, other: edges random(256)}

defaults:
  template: instruction.spvasm
  spread: {shape: vectors, stage: stages}
  vars:
    count: 8
    domain: "{{ 'booleans' if type == 'bool' else 'parts' }}"
  buffers: {a: "{{ domain }}"}
  max_rows: 1024

cases:
  - matrix: {op: [CompositeExtract], type: types, source: [buffer, constant, spec_constant_op]}
    vars: {signature: "{{ type }} -> {{ type }}!", literals: "{{ shape - 1 }}"}

  - matrix: {op: [CompositeInsert], type: types, source: sources}
    vars: {signature: "{{ type }}! {{ type }} -> {{ type }}", literals: 1}
    buffers: &two {b: "{{ domain }}"}

  - matrix: {op: [CompositeConstruct], type: types, source: [buffer, constant, constant_b]}
    vars: {signature: "{{ type }}! {{ type | vector(size=shape - 1) }}! -> {{ type }}"}
    buffers: *two

  - matrix:
      op: [VectorShuffle]
      pattern:
        reverse: {size: "{{ shape }}", literals: "{{ range(end=shape) | reverse | join(sep=' ') }}"}
        interleave: {size: 4, literals: "0 {{ shape }} 1 {{ shape + 1 }}"}
        splat_last: {size: 3, literals: "{{ 2 * shape - 1 }} {{ 2 * shape - 1 }} {{ 2 * shape - 1 }}"}
        undefined_lane: {size: 3, literals: "{{ shape }} 0xffffffff 1"}
      type: types
      source: sources
    when: pattern != "undefined_lane" or source == "buffer"
    vars: {signature: "{{ type }} {{ type }} -> v{{ size }}{{ type }}"}
    buffers: *two

  - matrix: {op: [VectorExtractDynamic], type: types, index: [u32, i8, u64], source: [buffer, constant_a, constant_b, constant]}
    when: index == "u32" or source == "buffer"
    vars: {signature: "{{ type }} {{ index }}! -> {{ type }}!"}
    buffers: {b: &lanes "range(0, {{ shape - 1 }})"}

  - matrix: {op: [VectorInsertDynamic], type: types, index: [u32, i16, i64], source: [buffer, constant_a, constant_c, constant]}
    when: index == "u32" or source == "buffer"
    vars: {signature: "{{ type }} {{ type }}! {{ index }}! -> {{ type }}"}
    buffers: {b: "{{ domain }}", c: *lanes}

  - name: nested
    matrix: {type: types, source: [buffer, constant_a]}
    buffers: *two
    vars:
      signature: "{{ type }} {{ type }}! -> {{ type }} {{ type }}!"
      vector: "v{{ shape }}{{ type }}"
      header: "%inner = OpTypeStruct %{{ type }} %arr2_{{ vector }}  %outer = OpTypeStruct %u32 %inner"
      body: |
        %pair = OpCompositeConstruct %arr2_{{ vector }} %null_{{ vector }} %a
        %part = OpCompositeConstruct %inner %b %pair
        %whole = OpCompositeConstruct %outer %row %part
        %edited = OpCompositeInsert %outer %b %whole 1 1 1 0
        %copied = OpCopyObject %outer %edited
        %result = OpCompositeExtract %{{ vector }} %copied 1 1 1
        %second = OpCompositeExtract %{{ type }} %whole 1 1 1 0

  - name: copy_logical
    spirv: 1.4
    matrix: {type: types}
    buffers: *two
    vars:
      signature: "{{ type }} {{ type }} -> {{ type }} {{ type }}"
      body: |
        %one = OpTypeStruct %vN{{ type }} %vN{{ type }}
        %other = OpTypeStruct %vN{{ type }} %vN{{ type }}
        %whole = OpCompositeConstruct %one %a %b
        %copied = OpCopyLogical %other %whole
        %result = OpCompositeExtract %vN{{ type }} %copied 1
        %second = OpCompositeExtract %vN{{ type }} %copied 0
