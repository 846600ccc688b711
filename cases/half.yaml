# 16-bit floats in memory. A module that only loads, stores and converts them declares no Float16, and so runs on
# devices that have 16-bit storage alone.
format: 1
suite: spirv.half

defaults:
  template: instruction.spvasm
  spread: {shape: shapes, stage: stages}
  vars:
    modes: ""
    # The disassembler's names.
    called: {f16: half, f32: float, f64: double, u8: uchar, i16: short, u16: ushort, i32: int, u32: uint}
  # One instruction stands between the load and the store, each at its own width, with no detour through another.
  checks: |
    CHECK-NOT: Convert
    CHECK: [[LOADED:%[0-9]+]] = OpLoad %{{(v[234])?}}$<FROM> %
    CHECK-NOT: Convert
    CHECK: [[RESULT:%[0-9]+]] = Op$<OP> %{{(v[234])?}}$<TO> [[LOADED]]{{( |$)}}
    CHECK-NOT: Convert
    CHECK: OpStore {{%[0-9]+}} [[RESULT]]{{$}}
    CHECK-NOT: Convert

cases:
  - name: load_store
    vars: {op: CopyObject, signature: f16 -> f16}
    checks: |
      CHECK-NOT: {{Convert|OpCapability Float16}}
      CHECK: OpLoad %{{(v[234])?}}half
      CHECK-NOT: Convert
      CHECK: [[AT:%[0-9]+]] = OpAccessChain %_ptr_StorageBuffer_{{(v[234])?}}half
      CHECK-NOT: Convert
      CHECK: OpStore [[AT]] %

  - name: bitcast_to
    matrix: {type: [i16, u16]}
    vars: {op: Bitcast, signature: "f16 -> {{ type }}"}
    slots: &from_half {FROM: half, OP: "{{ op }}", TO: "{{ called[type] }}"}

  - name: bitcast_from
    matrix: {type: [i16, u16]}
    vars: {op: Bitcast, signature: "{{ type }} -> f16"}
    slots: &to_half {FROM: "{{ called[type] }}", OP: "{{ op }}", TO: half}

  - name: extend_to
    matrix: {type: [f32, f64]}
    vars: {op: FConvert, signature: "f16 -> {{ type }}"}
    slots: *from_half

  - name: truncate_from
    matrix: {type: [f32, f64]}
    vars: {op: FConvert, signature: "{{ type }} -> f16"}
    slots: *to_half
    buffers: {a: "edges from(f16, all) ties(f16, 1024)"}

  - name: constant_array
    template: stage.spvasm
    spread: {shape: {scalar: 1}}
    vars:
      body: |
        %halves = OpConstantComposite %arr4_f16 %f16_0x0201 %f16_0x0403 %f16_0x0605 %f16_0x0807
        %kept = OpVariable %ptr_Private_arr4_f16 Private %halves
        %at = OpAccessChain %ptr_Private_f16 %kept %row
        %half = OpLoad %f16 %at
        %bytes = OpBitcast %v2u8 %half
        {{ <output name="bytes" type="v2u8" /> }}
      local_size: 4
    checks: |
      CHECK: OpTypeArray %half %uint_4
      CHECK-NOT: Convert
      CHECK: [[HALF:%[0-9]+]] = OpLoad %half
      CHECK-NEXT: OpBitcast %v2uchar [[HALF]]{{$}}
    expect:
      bytes: [1, 2, 3, 4, 5, 6, 7, 8]

  # A graphics stage may run twice, and would double twice.
  - name: double_in_place
    template: stage.spvasm
    spread: {stage: [compute]}
    vars:
      type: "{{ 'f16' | vector(size=shape) }}"
      body: |
        {{ <buffer name="data" type={type} /> }}
        %at = OpAccessChain %ptr_StorageBuffer_{{ type }} %data_buffer %u32_0 %row
        %value = OpLoad %{{ type }} %at
        %doubled = OpFMul %{{ type }} %value %{{ type }}_2
        OpStore %at %doubled
    slots: {FROM: half, OP: FMul, TO: half}
    buffers: {data: values}

  - name: storage
    template: stage.spvasm
    matrix:
      memory:
        storage_buffer: {class: StorageBuffer, length: 0, stride: 0}
        uniform: {class: Uniform, length: 1024, stride: 16}
        uniform_std430: {class: Uniform, length: 1024, stride: 0}
        push_constant: {class: PushConstant, length: 16, stride: 0}
      type: [f16, i16, u8]
      # Arithmetic in the narrow type needs Float16, Int16 or Int8. A conversion does not.
      use:
        converted: {wide: "{{ type[0] }}32", op: "{{ type[0] | replace(from='i', to='s') | upper }}Convert"}
        computed: {wide: "{{ type }}", op: "{{ 'F' if type == 'f16' else 'I' }}Mul"}
    rows: "{{ length or 4096 }}"
    vars:
      local_size: 16
      from: "{{ type | vector(size=shape) }}"
      to: "{{ wide | vector(size=shape) }}"
      body: |
        {{ <input name="a" type={from} class={class} length={length} stride={stride} /> }}
        %result = Op{{ op }} %{{ to }} %a {% if use == "computed" %}%{{ to }}_3{% endif %}
        {{ <output name="result" type={to} /> }}
    slots: {FROM: "{{ called[type] }}", OP: "{{ op }}", TO: "{{ called[wide] }}"}
    buffers: {a: "random(8192)"}
