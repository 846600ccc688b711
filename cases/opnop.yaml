# Instructions that must change nothing, and those that stand for a constant or merge values.
format: 1
suite: spirv

defaults:
  max_rows: 1024

cases:
  - name: "opnop.{{ place }}.{{ stage }}"
    template: placement.spvasm
    vars: {filler: OpNop}
    matrix:
      place:
        [all, entry, straight_line, before_selection_merge, then, before_branch, empty_else, after_phi, before_loop,
         loop_header, before_loop_merge, loop_body, after_call, before_break, before_continue, continue_block,
         before_back_edge, after_loop, before_switch, before_fall_through, case, default, after_switch, before_return,
         after_variables, before_return_value, empty_function, uncalled_function, unreachable_block]
      stage: stages

  - name: "{{ what }}.{{ stage }}"
    template: placement.spvasm
    vars: {place: all, filler: "", header: '%file = OpString "shader.glsl"'}
    matrix:
      what:
        opnop.repeated: {filler: OpNop OpNop OpNop OpNop OpNop OpNop OpNop OpNop}
        opline.all: {filler: OpLine %file 12 3}
        opline.extreme_numbers: {filler: OpLine %file 0 0 OpLine %file 4294967295 4294967295}
        opline.empty_file_name: {filler: OpLine %file 1 1, header: '%file = OpString ""'}
        opline.long_file_name:
          filler: OpLine %file 1 1
          header: '%file = OpString "{% for _ in range(end=6000) %}directory/{% endfor %}shader.glsl"'
        opnoline.all: {filler: OpLine %file 12 3 OpNoLine}
        opnoline.without_opline: {filler: OpNoLine OpNoLine}
        opsource.unknown_language: {header: OpSource Unknown 0}
        opsource.other_language: {header: OpSource OpenCL_C 210}
        opsource.file: {header: '%file = OpString "shader.glsl" OpSource GLSL 450 %file'}
        opsource.empty_text: {header: '%file = OpString "" OpSource GLSL 450 %file ""'}
        opsource.wrong_text: {header: '%file = OpString "a" OpSource GLSL 450 %file "#error \"no\"; void main() {"'}
        opsource.utf8: {header: '%file = OpString "größe.glsl" OpSource GLSL 450 %file "// ∑ 日本語 🙂"'}
        opsourcecontinued.several:
          header: '%file = OpString "a" OpSource GLSL 450 %file "void " OpSourceContinued "main" OpSourceContinued "() {}"'
        opsourcecontinued.empty: {header: '%file = OpString "a" OpSource GLSL 450 %file "" OpSourceContinued ""'}
        opsourcecontinued.long:
          header: >-
            {% set text %}{% for _ in range(end=26000) %}int x = 0;{% endfor %}{% endset %}
            %file = OpString "a" OpSource GLSL 450 %file "{{ text }}" OpSourceContinued "{{ text }}"
        opname.misleading: {header: 'OpName %main "other" OpName %a "main" OpName %result "" OpMemberName %a_block 0 "gl_Position"'}
        opmoduleprocessed.several: {header: 'OpModuleProcessed "client vulkan100" OpModuleProcessed ""'}
        opsourceextension.known: {header: 'OpSource GLSL 450 OpSourceExtension "GL_ARB_separate_shader_objects"'}
        opsourceextension.unknown: {header: 'OpSourceExtension "GL_NO_such_extension" OpSourceExtension ""'}
      stage: stages

  - name: "opundef.{{ use }}.{{ type }}"
    template: instruction.spvasm
    vars: {signature: "{{ type }} {{ type }} bool -> {{ type }}"}
    buffers: {c: booleans}
    spread: {stage: stages}
    matrix:
      type: [i32, u32, f32, i16, u64, f16]
      use:
        unused:
          body: "%unused = OpUndef %{{ type }}  %result = OpSelect %{{ type }} %c %a %b"
        unselected:
          body: "%result = OpSelect %{{ type }} %c %a %undef_{{ type }}"
        overwritten:
          body: |
            %first = OpCompositeInsert %v3{{ type }} %a %undef_v3{{ type }} 0
            %both = OpCompositeInsert %v3{{ type }} %b %first 2
            %index = OpSelect %u32 %c %u32_0 %u32_2
            %result = OpVectorExtractDynamic %{{ type }} %both %index
        in_phi:
          body: |
            OpSelectionMerge %joined None
            OpBranchConditional %c %then %joined
            %then = OpLabel
            OpBranch %joined
            %joined = OpLabel
            %maybe = OpPhi %{{ type }} %a %then %undef_{{ type }} %entry
            %result = OpSelect %{{ type }} %c %maybe %b

  - name: "opconstantnull.{{ holder }}.{{ type }}"
    template: instruction.spvasm
    vars:
      signature: "{{ type }} bool -> {{ type }}"
      body: "{{ take }}  %result = OpSelect %{{ type }} %b %a %zero"
    buffers: {b: booleans}
    spread: {stage: stages}
    matrix:
      type: numbers
      holder:
        scalar: {take: "%zero = OpCopyObject %{{ type }} %null_{{ type }}"}
        vector: {take: "%zero = OpCompositeExtract %{{ type }} %null_v3{{ type }} 2"}
        array: {take: "%zero = OpCompositeExtract %{{ type }} %null_arr5_v2{{ type }} 4 1"}
        struct: {take: "%zero = OpCompositeExtract %{{ type }} %null_struct_bool_m2v2f32_{{ type }} 2"}
        initializer:
          take: "%kept = OpVariable %ptr_Private_{{ type }} Private %null_{{ type }}  %zero = OpLoad %{{ type }} %kept"

  - name: "opconstantcomposite.{{ holder }}.{{ type }}"
    template: instruction.spvasm
    vars:
      signature: "u32 -> {{ type }}"
      body: |
        {{ declare }}
        %kept = OpVariable %ptr_Function_{{ whole }} Function %constant
        %at = OpAccessChain %ptr_Function_{{ type }} %kept {{ path }}
        %result = OpLoad %{{ type }} %at
    buffers: {a: [0, 1, 2]}
    spread: {stage: stages}
    matrix:
      type: numbers
      holder:
        vector:
          whole: "v3{{ type }}"
          path: "%a"
          declare: "%constant = OpConstantComposite %{{ whole }} %{{ type }}_7 %null_{{ type }} %{{ type }}_100"
        array_of_vectors:
          whole: "arr3_v2{{ type }}"
          path: "%a %u32_1"
          declare: "%constant = OpConstantComposite %{{ whole }} %v2{{ type }}_1_2 %v2{{ type }}_3_4 %null_v2{{ type }}"
        nested_struct:
          whole: outer
          path: "%u32_1 %u32_1 %a"
          declare: |
            %outer = OpTypeStruct %bool %struct_u32_v3{{ type }} %f32
            %inner = OpConstantComposite %struct_u32_v3{{ type }} %u32_9 %v3{{ type }}_11_22_33
            %constant = OpConstantComposite %outer %true %inner %f32_0p5

  - name: "opphi.{{ flow }}.{{ type }}"
    template: instruction.spvasm
    vars: {signature: "{{ type }} {{ type }} u32! -> {{ type }}"}
    buffers: {c: "range(0, 3)"}
    spread: {shape: {scalar: 1, vec3: 3}, stage: stages}
    matrix:
      type: [i8, i16, i32, u32, i64, f16, f32, f64, bool]
      flow:
        switch:
          body: |
            OpSelectionMerge %joined None
            OpSwitch %c %joined 0 %zero 2 %two
            %zero = OpLabel
            OpBranch %joined
            %two = OpLabel
            OpBranch %joined
            %joined = OpLabel
            %result = OpPhi %vN{{ type }} %a %zero %b %two %vN{{ type }}_1 %entry
        # The phis of a block take their values at once, so these two swap on each turn.
        swap:
          body: |
            OpBranch %header
            %header = OpLabel
            %result = OpPhi %vN{{ type }} %a %entry %other %header
            %other = OpPhi %vN{{ type }} %b %entry %result %header
            %turn = OpPhi %u32 %u32_0 %entry %next %header
            %next = OpIAdd %u32 %turn %u32_1
            %more = OpULessThan %bool %turn %c
            OpLoopMerge %done %header None
            OpBranchConditional %more %header %done
            %done = OpLabel
