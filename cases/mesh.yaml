# Task and mesh shaders: a sample of the arithmetic, payloads, and what they launch and cull.
# interface.yaml has their outputs for each vertex and each primitive.
format: 1
suite: spirv.mesh

axes:
  mesh_stages: [task, mesh]
  sources: [buffer, constant_b]
  pipelines: {mesh: mesh fragment, task: task mesh fragment}

values:
  divisors: without(constants, 0 umax)

defaults:
  template: instruction.spvasm
  spread: {shape: {scalar: 1, vec3: 3}}
  max_rows: 2048

cases:
  - name: integer
    matrix:
      op: [IAdd, IMul, SDiv, BitwiseXor, ShiftLeftLogical, ShiftRightArithmetic]
      type: [i8, u16, i32, u64]
      stage: mesh_stages
    spread: {source: sources}
    buffers: {b: "{{ 'shift_counts' if 'Shift' in op else 'values' if source == 'buffer' else 'divisors' }}"}
    vars: {signature: "{{ type }} {{ type }} -> {{ type }}"}

  - name: float
    matrix: {op: [FAdd, FMul, FDiv], type: floats, stage: mesh_stages}
    vars: {signature: "{{ type }} {{ type }} -> {{ type }}"}

  - name: compare
    matrix: {test: {less: {op: SLessThan, type: i16}, at_least: {op: UGreaterThanEqual, type: u64}, ordered: {op: FOrdLessThan, type: f32}}, stage: mesh_stages}
    vars: {signature: "{{ type }} {{ type }} -> bool"}

  - name: convert
    matrix:
      conversion:
        i8_to_i64: {op: SConvert, signature: i8 -> i64}
        u32_to_u16: {op: UConvert, signature: u32 -> u16}
        f32_to_f16: {op: FConvert, signature: f32 -> f16}
        f32_to_i32: {op: ConvertFToS, signature: f32 -> i32}
        u64_to_f64: {op: ConvertUToF, signature: u64 -> f64}
      stage: mesh_stages

  - name: glsl
    matrix:
      function:
        sqrt: {op: Sqrt, signature: f32 -> f32}
        floor: {op: Floor, signature: f16 -> f16}
        fma: {op: Fma, signature: f32 f32 f32 -> f32}
        find_msb: {op: FindSMsb, signature: i32 -> i32}
        clamp: {op: UClamp, signature: u32 u32 u32 -> u32}
      stage: mesh_stages
    vars: {extended: true}

  # Each reads what another invocation of its workgroup has stored.
  - name: workgroup
    template: stage.spvasm
    matrix: {type: [u32, v3f32, u64], stage: mesh_stages}
    spread: {}
    vars:
      body: |
        {{ <input name="a" type={type} /> }}
        %shared = OpVariable %ptr_Workgroup_arr64_{{ type }} Workgroup
        %lane = OpLoad %u32 %LocalInvocationIndex
        %own = OpAccessChain %ptr_Workgroup_{{ type }} %shared %lane
        OpStore %own %a
        {{ <barrier /> }}
        %far = OpBitwiseXor %u32 %lane %u32_45
        %other = OpAccessChain %ptr_Workgroup_{{ type }} %shared %far
        %result = OpLoad %{{ type }} %other
        {{ <output name="result" type={type} /> }}

  # Each invocation of a task fills the element of one mesh, which shows a hash of it at each primitive.
  - name: payload
    matrix:
      element:
        word: u32
        vector: v3u32
        array: "u32[5]"
        struct: struct(u32, v3u32, v2u32[2])
        byte: u8
        short: u16
        bytes: v3u8
        mixed: struct(u8, u32)
        padded: struct(u16, v3u8)
        narrow: struct(u8, u16, v3u8, u32)
        wide: struct(u32, u64, v3u64)
      grain: [scalars, whole]
    <<: &drawn
      template: pipeline.spvasm
      stages: "{{ pipeline }}"
      dispatch: "{{ 4 if 'task' in pipeline else 16 }}"
      spread: {}
    buffers: {corners: triangles, words: picks(random(4096))}
    vars:
      pipeline: task mesh fragment
      payload: "struct({{ element }})[4]"
      task: |
        {% set id = element | type_id %}
        %element = OpAccessChain %ptr_TaskPayloadWorkgroupEXT_{{ id }} %payload %u32_1 %slot %u32_0
        {% set class = "Function" if grain == "whole" else "TaskPayloadWorkgroupEXT" %}
        {% if grain == "whole" %}%copy = OpVariable %ptr_Function_{{ id }} Function{% endif %}
        %first_word = OpIMul %u32 %mesh %u32_16
        {% for part in element | parts(down_to="scalars") %}{% set n = loop.index0 %}
          %number_{{ n }} = OpIAdd %u32 %first_word %u32_{{ n }}
          {{ <buffer name="words" type="u32" read_only={true} /> }}
          %from_{{ n }} = OpAccessChain %ptr_StorageBuffer_u32 %words_buffer %u32_0 %number_{{ n }}
          %word_{{ n }} = OpLoad %u32 %from_{{ n }}
          %part_{{ n }} = {{ "OpCopyObject" if part.type == "u32" else "OpSConvert" }} %{{ part.type }} %word_{{ n }}
          %to_{{ n }} = OpAccessChain %ptr_{{ class }}_{{ part.type }} {{ "%copy" if grain == "whole" else "%element" }} {{ part.chain }}
          OpStore %to_{{ n }} %part_{{ n }}
        {% endfor %}
        {% if grain == "whole" %}%whole = OpLoad %{{ id }} %copy  OpStore %element %whole{% endif %}
      per_primitive: |
        {% set id = element | type_id %}
        %element = OpAccessChain %ptr_TaskPayloadWorkgroupEXT_{{ id }} %payload %u32_1 %slot %u32_0
        {% if grain == "whole" %}%copy = OpVariable %ptr_Function_{{ id }} Function  %whole = OpLoad %{{ id }} %element  OpStore %copy %whole{% endif %}
        {% set class = "Function" if grain == "whole" else "TaskPayloadWorkgroupEXT" %}
        %sum_0 = OpCopyObject %u32 %corner
        {% for part in element | parts(down_to="scalars") %}{% set n = loop.index0 %}
          %from_{{ n }} = OpAccessChain %ptr_{{ class }}_{{ part.type }} {{ "%copy" if grain == "whole" else "%element" }} {{ part.chain }}
          %part_{{ n }} = OpLoad %{{ part.type }} %from_{{ n }}
          {% if part.type == "u64" %}
            %halves_{{ n }} = OpBitcast %v2u32 %part_{{ n }}
            %low_{{ n }} = OpCompositeExtract %u32 %halves_{{ n }} 0
            %high_{{ n }} = OpCompositeExtract %u32 %halves_{{ n }} 1
            %word_{{ n }} = OpISub %u32 %low_{{ n }} %high_{{ n }}
          {% else %}
            %word_{{ n }} = {{ "OpCopyObject" if part.type == "u32" else "OpUConvert" }} %u32 %part_{{ n }}
          {% endif %}
          %scaled_{{ n }} = OpIMul %u32 %sum_{{ n }} %u32_31
          %sum_{{ n + 1 }} = OpIAdd %u32 %scaled_{{ n }} %word_{{ n }}
        {% endfor %}
        {{ <port name="passed" class="Output" type="arr4_u32" location={0} with="PerPrimitiveEXT" /> }}
        %to = OpAccessChain %ptr_Output_u32 %passed %corner
        OpStore %to %sum_{{ element | parts(down_to="scalars") | length }}
      fragment: &shown |
        {{ <port name="passed" class="Input" type="u32" location={0} with="PerPrimitiveEXT Flat" /> }}
        %value = OpLoad %u32 %passed
        {{ <attachment name="result" type="u32" value="%value" /> }}

  - name: cull
    matrix: {pipeline: pipelines}
    <<: *drawn
    buffers: {corners: triangles, is_culled: picks(0 0 1)}
    vars:
      per_primitive: |
        {{ <input name="is_culled" type="bool" index="%primitive" /> }}
        %cull_block = OpTypeStruct %bool
        OpDecorate %cull_block Block
        OpMemberDecorate %cull_block 0 BuiltIn CullPrimitiveEXT
        OpMemberDecorate %cull_block 0 PerPrimitiveEXT
        %culls = OpVariable %ptr_Output_arr4_cull_block Output
        %cull = OpAccessChain %ptr_Output_bool %culls %corner %u32_0
        OpStore %cull %is_culled
        {{ <port name="passed" class="Output" type="arr4_u32" location={0} with="PerPrimitiveEXT" /> }}
        %to = OpAccessChain %ptr_Output_u32 %passed %corner
        OpStore %to %primitive
      fragment: *shown

  # The tasks launch grids of their own shapes, some empty. One invocation of a mesh writes as many triangles as it likes.
  - name: launch
    matrix: {axis: {x: 0, y: 1, z: 2}}
    stages: task mesh fragment
    dispatch: 8
    spread: {}
    buffers: {corners: triangles, meshes: picks(0 1 2 2), count: picks(0 1 2 3 4 4)}
    inline: |
      {{ <entry_point stage={stage} vertices={12} primitives={4} /> }}
      {% if stage != "fragment" %}
        OpExecutionMode %main LocalSize 1 1 1
        %payload = OpVariable %ptr_TaskPayloadWorkgroupEXT_u32 TaskPayloadWorkgroupEXT
        %groups = OpLoad %v3u32 %WorkgroupId
      {% endif %}
      {% if stage == "task" %}
        %task = OpCompositeExtract %u32 %groups 0
        {{ <input name="meshes" type="u32" index="%task" /> }}
        %first = OpIMul %u32 %task %u32_2
        OpStore %payload %first
        OpEmitMeshTasksEXT {% for own in [0, 1, 2] %}{{ "%meshes" if own == axis else "%u32_1" }} {% endfor %}%payload
      {% elif stage == "mesh" %}
        %first = OpLoad %u32 %payload
        %place = OpCompositeExtract %u32 %groups {{ axis }}
        %mesh = OpIAdd %u32 %first %place
        %grid = OpLoad %v3u32 %NumWorkgroups
        %side = OpCompositeExtract %u32 %grid {{ axis }}
        {{ <input name="count" type="u32" index="%mesh" /> }}
        %vertices = OpIMul %u32 %count %u32_3
        OpSetMeshOutputsEXT %vertices %count
        %positions = OpVariable %ptr_Output_arr12_v4f32 Output
        OpDecorate %positions BuiltIn Position
        %triangles = OpVariable %ptr_Output_arr4_v3u32 Output
        OpDecorate %triangles BuiltIn PrimitiveTriangleIndicesEXT
        {{ <port name="passed" class="Output" type="arr4_u32" location={0} with="PerPrimitiveEXT" /> }}
        %first_vertex = OpIMul %u32 %mesh %u32_12
        {{ <begin_for name="corner" limit="%vertices" /> }}
          %vertex = OpIAdd %u32 %first_vertex %corner
          {{ <input name="corners" type="v4f32" index="%vertex" /> }}
          %position = OpAccessChain %ptr_Output_v4f32 %positions %corner
          OpStore %position %corners
        {{ <end_for name="corner" /> }}
        {{ <begin_for name="i" limit="%count" /> }}
          %index = OpIMul %u32 %i %u32_3
          %same = OpCompositeConstruct %v3u32 %index %index %index
          %indices = OpIAdd %v3u32 %same %v3u32_2_0_1
          %triangle = OpAccessChain %ptr_Output_v3u32 %triangles %i
          OpStore %triangle %indices
          %scaled = OpIMul %u32 %side %u32_1000
          %number = OpIAdd %u32 %first_vertex %i
          %mark = OpIAdd %u32 %scaled %number
          %to = OpAccessChain %ptr_Output_u32 %passed %i
          OpStore %to %mark
        {{ <end_for name="i" /> }}
        OpReturn
      {% else %}
        {{ <port name="passed" class="Input" type="u32" location={0} with="PerPrimitiveEXT Flat" /> }}
        %value = OpLoad %u32 %passed
        {{ <attachment name="result" type="u32" value="%value" /> }}
        OpReturn
      {% endif %}
      OpFunctionEnd
