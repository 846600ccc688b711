# OpSpecConstantOp with each opcode that Shader allows, in each stage. The suites of the instructions cross it with
# every width.
format: 1
suite: spirv.spec_constant

defaults:
  template: instruction.spvasm

cases:
  - name: sconvert
    template: spec_constant_add.spvasm
    vars: {op: SConvert, operand: i32, result: i16}
    slots:
      CAPABILITIES: OpCapability Int16
      OPTYPE_DEFINITIONS: "%i16 = OpTypeInt 16 1"
      TYPE_CONVERT: "%sc_final32 = OpSConvert %i32 %sc_final"
    specialize: {sc_0: -11200}
    buffers:
      input: [1, 2, 3]
    expect:
      output: [-11199, -11198, -11197]

  - name: fconvert
    template: spec_constant_add.spvasm
    vars: {op: FConvert, operand: f32, result: f64}
    slots:
      CAPABILITIES: OpCapability Float64
      OPTYPE_DEFINITIONS: "%f64 = OpTypeFloat 64"
      TYPE_CONVERT: "%sc_final32 = OpConvertFToS %i32 %sc_final"
    specialize: {sc_0: -11200}
    buffers:
      input: [1, 2, 3]
    expect:
      output: [-11199, -11198, -11197]

  - name: op
    vars: {source: spec_constant_op, signature: i32 i32 -> i32, version: 1.3, second: ""}
    spirv: "{{ version }}"
    constants: {b: "{{ second }}"}
    matrix:
      op:
        - [IAdd, ISub, IMul, SDiv, SRem, SMod, BitwiseOr, BitwiseXor, BitwiseAnd]
        - SConvert: {signature: i32 -> i64}
          UConvert: {signature: u32 -> u64, version: 1.4}
          FConvert: {signature: f32 -> f64}
          QuantizeToF16: {signature: f32 -> f32}
          SNegate: &unary {signature: i32 -> i32}
          Not: *unary
          UDiv: &unsigned {signature: u32 u32 -> u32}
          UMod: *unsigned
          ShiftLeftLogical: &shift {second: shift_counts}
          ShiftRightLogical: *shift
          ShiftRightArithmetic: *shift
          LogicalOr: &logical {signature: bool bool -> bool}
          LogicalAnd: *logical
          LogicalEqual: *logical
          LogicalNotEqual: *logical
          LogicalNot: {signature: bool -> bool}
          Select: {signature: bool i32 i32 -> i32}
          IEqual: &comparison {signature: i32 i32 -> bool}
          INotEqual: *comparison
          ULessThan: *comparison
          SLessThan: *comparison
          UGreaterThan: *comparison
          SGreaterThan: *comparison
          ULessThanEqual: *comparison
          SLessThanEqual: *comparison
          UGreaterThanEqual: *comparison
          SGreaterThanEqual: *comparison
          VectorShuffle: {signature: v3i32 v2i32 -> v4i32, literals: 4 0 2 3, count: 16}
          CompositeExtract: {signature: v4i32 -> i32, literals: 2, count: 16}
          CompositeInsert: {signature: i32 v3i32 -> v3i32, literals: 1, count: 16}
      stage: stages

  # Constants that are only stored, so that each size of VkSpecializationMapEntry is seen by itself.
  - name: value
    vars: {source: spec_constant, op: CopyObject, signature: "{{ type }} -> {{ type }}"}
    matrix:
      type: [i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64, bool]
    spread: {shape: shapes, stage: stages}

  - name: "nested.{{ nest }}.{{ type }}"
    vars: {source: spec_constant_op, signature: "{{ type }} {{ type }} {{ type }} -> {{ type }}", count: 16}
    spread: {stage: stages}
    matrix:
      type: [i16, i32, u32, u64]
      nest:
        arithmetic:
          body: |
            %sum = OpIAdd %{{ type }} %a %b
            %scaled = OpIMul %{{ type }} %sum %c
            %moved = OpShiftRightArithmetic %{{ type }} %scaled %u32_3
            %result = OpISub %{{ type }} %moved %a
        choice:
          body: |
            %less = OpSLessThan %bool %a %b
            %above = OpUGreaterThan %bool %b %c
            %differ = OpLogicalNotEqual %bool %less %above
            %not = OpNot %{{ type }} %c
            %result = OpSelect %{{ type }} %differ %a %not
        vector:
          body: |
            %vector = OpCompositeConstruct %v3{{ type }} %a %b %{{ type }}_5
            %edited = OpCompositeInsert %v3{{ type }} %c %vector 2
            %turned = OpVectorShuffle %v3{{ type }} %edited %vector 2 5 1
            %sum = OpIAdd %v3{{ type }} %turned %edited
            %first = OpCompositeExtract %{{ type }} %sum 0
            %last = OpCompositeExtract %{{ type }} %sum 2
            %result = OpIMul %{{ type }} %first %last
        aggregate:
          body: |
            %pair = OpCompositeConstruct %arr2_{{ type }} %a %b
            %whole = OpCompositeConstruct %holder %true %pair
            %edited = OpCompositeInsert %holder %c %whole 1 0
            %kept = OpCompositeExtract %{{ type }} %edited 1 1
            %put = OpCompositeExtract %{{ type }} %edited 1 0
            %result = OpISub %{{ type }} %kept %put
          header: "%holder = OpTypeStruct %bool %arr2_{{ type }}"

  # Fills an array whose length is specialized from 2 to 11 with a, 2a, 3a and so on, then reads element b.
  - name: "array_length.{{ class | lower }}.{{ length }}.{{ stage }}"
    specialize: {size: "{{ size }}"}
    buffers: {a: edges, b: "range(0, 10)"}
    matrix:
      class: [Function, Private]
      length:
        direct: {size: 11, length_id: "%size"}
        computed: {size: 4, length_id: "%computed"}
      stage: stages
    vars:
      signature: u32 u32 -> u32
      body: |
        %size = OpSpecConstant %u32 2
        OpDecorate %size SpecId 7
        %computed = OpSpecConstantOp %u32 IAdd %size %u32_7
        %array = OpTypeArray %u32 {{ length_id }}
        %kept = OpVariable %ptr_{{ class }}_array {{ class }}
        OpBranch %fill
        %fill = OpLabel
        %index = OpPhi %u32 %u32_0 %entry %next %fill
        %next = OpIAdd %u32 %index %u32_1
        %multiple = OpIMul %u32 %a %next
        %to = OpAccessChain %ptr_{{ class }}_u32 %kept %index
        OpStore %to %multiple
        %more = OpINotEqual %bool %next {{ length_id }}
        OpLoopMerge %filled %fill None
        OpBranchConditional %more %fill %filled
        %filled = OpLabel
        %from = OpAccessChain %ptr_{{ class }}_u32 %kept %b
        %result = OpLoad %u32 %from

  - name: booleans
    matrix: {stage: stages}
    specialize: {raised: true, lowered: false}
    vars:
      signature: u32 -> v4u32
      body: |
        %raised = OpSpecConstantFalse %bool
        %lowered = OpSpecConstantTrue %bool
        %still_false = OpSpecConstantFalse %bool
        %still_true = OpSpecConstantTrue %bool
        {% for id in ["raised", "lowered", "still_false", "still_true"] %}OpDecorate %{{ id }} SpecId {{ loop.index }} {% endfor %}
        %flags = OpSpecConstantComposite %v4bool %raised %lowered %still_false %still_true
        %values = OpCompositeConstruct %v4u32 %a %a %a %a
        %result = OpSelect %v4u32 %flags %values %v4u32_7

  - name: default_kept
    matrix: {stage: stages}
    specialize: {given: 1000}
    vars:
      signature: i32 -> i32
      body: |
        %given = OpSpecConstant %i32 3
        %kept = OpSpecConstant %i32 -70
        OpDecorate %given SpecId 4000000
        OpDecorate %kept SpecId 1
        %both = OpSpecConstantOp %i32 ISub %given %kept
        %result = OpIAdd %i32 %a %both
