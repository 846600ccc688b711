# 16-bit floats in memory. A module that only loads, stores and converts them declares no Float16, and so runs on
# devices that have 16-bit storage alone.
format: 1
suite: spirv.half

defaults:
  template: instruction.spvasm
  spread: {shape: shapes, stage: stages}
  vars: {modes: ""}

cases:
  - {name: load_store, vars: {op: CopyObject, signature: f16 -> f16}}
  - {name: bitcast_to, matrix: {type: [i16, u16]}, vars: {op: Bitcast, signature: "f16 -> {{ type }}"}}
  - {name: bitcast_from, matrix: {type: [i16, u16]}, vars: {op: Bitcast, signature: "{{ type }} -> f16"}}
  - {name: extend_to, matrix: {type: [f32, f64]}, vars: {op: FConvert, signature: "f16 -> {{ type }}"}}

  - name: truncate_from
    matrix: {type: [f32, f64]}
    vars: {op: FConvert, signature: "{{ type }} -> f16"}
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
        converted: {wide: "{{ type[0] }}32"}
        computed: {wide: "{{ type }}"}
    rows: "{{ length or 4096 }}"
    vars:
      local_size: 16
      from: "{{ type | vector(size=shape) }}"
      to: "{{ wide | vector(size=shape) }}"
      body: |
        {{ <input name="a" type={from} class={class} length={length} stride={stride} /> }}
        {% if use == "converted" %}
        %result = Op{{ type[0] | replace(from="i", to="s") | upper }}Convert %{{ to }} %a
        {% else %}
        %result = Op{{ "F" if type == "f16" else "I" }}Mul %{{ to }} %a %{{ to }}_3
        {% endif %}
        {{ <output name="result" type={to} /> }}
    buffers: {a: "random(8192)"}
