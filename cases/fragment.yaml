# Triangles into attachments: derivatives, discards, built-ins and outputs.
format: 1
suite: spirv.fragment

axes:
  derivatives: [DPdx, DPdy, Fwidth, DPdxFine, DPdyFine, FwidthFine, DPdxCoarse, DPdyCoarse, FwidthCoarse]
  discards:
    kill: {discard: "OpKill %dead_end = OpLabel OpUnreachable"}
    terminate: {discard: "OpTerminateInvocation %dead_end = OpLabel OpUnreachable"}
    demote: {discard: OpDemoteToHelperInvocation}

values:
  reals: signs(uniform(2048, 0.25, 8))

defaults:
  template: stage.spvasm
  draw: triangles
  vars: {stage: fragment, drawn: true}

cases:
  # Each pixel has a value of its own, so fine and coarse differ.
  - name: derivative
    matrix: {op: derivatives, shape: shapes}
    buffers: {a: picks(reals)}
    vars:
      type: "{{ 'f32' | vector(size=shape) }}"
      body: |
        {{ <input name="a" type={type} /> }}
        %change = Op{{ op }} %{{ type }} %a
        {{ <attachment name="result" type={type} value="%change" /> }}

  - name: derivative
    matrix:
      op: derivatives
      of:
        perspective: {with: "", code: "%a = OpLoad %v2f32 %given"}
        linear: {with: NoPerspective, code: "%a = OpLoad %v2f32 %given"}
        # A compiler knows that this does not change within a triangle.
        flat: {with: Flat, code: "%b = OpLoad %v2f32 %given  %a = OpFMul %v2f32 %b %centre"}
        product: {with: "", code: "%b = OpLoad %v2f32 %given  %a = OpFMul %v2f32 %b %b"}
        second: {with: NoPerspective, code: "%b = OpLoad %v2f32 %given  %c = OpFMul %v2f32 %b %centre  %a = OpDPdyFine %v2f32 %c"}
    vars:
      body: |
        {{ <port name="given" class="Input" type="v2f32" location={0} with={with} /> }}
        {{ code }}
        %change = Op{{ op }} %v2f32 %a
        {{ <attachment name="result" type="v2f32" value="%change" /> }}

  # Control flow differs between triangles, but is uniform within each.
  - name: derivative_in
    matrix: {place: [branch, loop, callee, after_divergence], op: [DPdxFine, DPdyFine, DPdxCoarse, Fwidth]}
    buffers: {a: picks(reals), turns: picks(0 1 2 3)}
    vars:
      body: |
        {{ <port name="turns" class="Input" type="u32" location={0} with="Flat" /> }}
        {{ <input name="a" type="f32" /> }}
        %count = OpLoad %u32 %turns
        %sum = OpVariable %ptr_Function_f32 Function
        OpStore %sum %a
        {% if place == "branch" %}
          {{ <begin_if name="taken" test="OpUGreaterThan" of="%count %u32_0" /> }}
            %change = Op{{ op }} %f32 %a
            OpStore %sum %change
          {{ <end_if name="taken" /> }}
        {% elif place == "loop" %}
          {{ <begin_for name="i" limit="%count" /> }}
            %old = OpLoad %f32 %sum
            %product = OpFMul %f32 %old %a
            %change = Op{{ op }} %f32 %product
            OpStore %sum %change
          {{ <end_for name="i" /> }}
        {% elif place == "callee" %}
          {{ <begin_if name="taken" test="OpUGreaterThan" of="%count %u32_0" /> }}
            %change = OpFunctionCall %f32 %differ %a
            OpStore %sum %change
          {{ <end_if name="taken" /> }}
          %differ = OpFunction %f32 None %fn_f32_f32
            %given = OpFunctionParameter %f32
            %differ_entry = OpLabel
            %found = Op{{ op }} %f32 %given
            OpReturnValue %found
          OpFunctionEnd
        {% else %}
          {{ <begin_if name="is_large" test="OpFOrdGreaterThan" of="%a %f32_1" /> }}
            %counted = OpConvertUToF %f32 %count
            OpStore %sum %counted
          {{ <end_if name="is_large" /> }}
          %joined = OpLoad %f32 %sum
          %change = Op{{ op }} %f32 %joined
          OpStore %sum %change
        {% endif %}
        %value = OpLoad %f32 %sum
        {{ <attachment name="result" type="f32" value="%value" /> }}

  - name: compute_derivative
    matrix: {group: [linear, quads], op: derivatives}
    spread: {shape: shapes}
    draw: "{{ '' }}"
    rows: 1024
    dispatch: 16
    buffers: {a: picks(reals)}
    inline: |
      {% set type = "f32" | vector(size=shape) %}
      {{ <entry_point stage="compute" /> }}
      OpExecutionMode %main LocalSize {{ "8 4 2" if group == "quads" else "16 4 1" }}
      OpExecutionMode %main DerivativeGroup{{ group | capitalize }}KHR
      %groups = OpLoad %v3u32 %WorkgroupId
      %group = OpCompositeExtract %u32 %groups 0
      %first = OpIMul %u32 %group %u32_64
      %place = OpLoad %u32 %LocalInvocationIndex
      %row = OpIAdd %u32 %first %place
      {{ <input name="a" type={type} /> }}
      %result = Op{{ op }} %{{ type }} %a
      {{ <output name="result" type={type} /> }}
      OpReturn
      OpFunctionEnd

  # A discarded fragment keeps its earlier store, and makes no later one. Its pixel stays as it was.
  - name: discard
    matrix:
      how: discards
      place: [branch, else, switch, loop, nested_loop, callee, callee_in_loop, callee_of_callee]
      shown_in: [attachment, stores, depth]
    buffers: {dice: picks(random(256))}
    vars:
      body: |
        {{ <input name="dice" type="u32" /> }}
        %a = OpBitwiseAnd %u32 %dice %u32_15
        %count = OpVariable %ptr_Private_u32 Private
        OpStore %count %a
        {% if shown_in == "stores" %}
          %before = OpIAdd %u32 %a %u32_100
          {{ <output name="before" type="u32" /> }}
        {% endif %}
        {% set discarding %}
          %now = OpLoad %u32 %count
          %next = OpIAdd %u32 %now %u32_5
          OpStore %count %next
          %low = OpBitwiseAnd %u32 %next %u32_7
          {% if place == "switch" %}
            OpSelectionMerge %kept None
            OpSwitch %low %kept 1 %bumped 2 %dropped 6 %dropped
            %bumped = OpLabel
              OpStore %count %u32_77
              OpBranch %kept
          {% else %}
            %is_chosen = {{ "OpINotEqual" if place == "else" else "OpIEqual" }} %bool %low %u32_2
            OpSelectionMerge %kept None
            OpBranchConditional %is_chosen {{ "%kept %dropped" if place == "else" else "%dropped %kept" }}
          {% endif %}
          %dropped = OpLabel
            {{ discard }}
            {% if how == "demote" %}OpBranch %kept{% endif %}
          %kept = OpLabel
        {% endset %}
        {% set inner = "%called = OpFunctionCall %void %maybe_discard" if "callee" in place else discarding %}
        {% if "loop" in place %}
          %turns = OpShiftRightLogical %u32 %a %u32_2
          {{ <begin_for name="i" limit="%turns" /> }}
            {% if place == "nested_loop" %}{{ <begin_for name="j" limit="%i" /> }}{% endif %}
            {{ inner }}
            {% if place == "nested_loop" %}{{ <end_for name="j" /> }}{% endif %}
          {{ <end_for name="i" /> }}
        {% else %}
          {{ inner }}
        {% endif %}
        {% if "callee" in place %}
          %maybe_discard = OpFunction %void None %fn_void
            %outer_entry = OpLabel
            {% if place == "callee_of_callee" %}
              %once = OpFunctionCall %void %deeper
              %twice = OpFunctionCall %void %deeper
              %deeper = OpFunction %void None %fn_void
                %deeper_entry = OpLabel
                {{ discarding }}
                OpReturn
              OpFunctionEnd
            {% else %}
              {{ discarding }}
            {% endif %}
            OpReturn
          OpFunctionEnd
        {% endif %}
        %after = OpLoad %u32 %count
        {% if shown_in == "stores" %}
          {{ <output name="after" type="u32" /> }}
        {% elif shown_in == "attachment" %}
          {{ <attachment name="result" type="u32" value="%after" /> }}
        {% else %}
          OpExecutionMode %main DepthReplacing
          %small = OpBitwiseAnd %u32 %after %u32_127
          %real = OpConvertUToF %f32 %small
          %depth = OpFMul %f32 %real %f32_0p0078125
          OpStore %FragDepth %depth
        {% endif %}

  # A demoted invocation goes on as a helper, and its neighbours see what it computes.
  - name: helper
    matrix:
      seen_by:
        fine_x: {code: "%seen = OpDPdxFine %f32 %own"}
        fine_y: {code: "%seen = OpDPdyFine %f32 %own"}
        coarse: {code: "%seen = OpFwidthCoarse %f32 %own"}
        quad_swap: {code: "%seen = OpGroupNonUniformQuadSwap %f32 %u32_3 %own %u32_2"}
        quad_broadcast: {code: "%seen = OpGroupNonUniformQuadBroadcast %f32 %u32_3 %own %u32_1"}
      asks:
        nothing: {ask: "%is_helper = OpCopyObject %bool %is_low"}
        instruction: {ask: "%is_helper = OpIsHelperInvocationEXT %bool"}
        built_in: {ask: "OpDecorate %HelperInvocation Volatile  %is_helper = OpLoad %bool %HelperInvocation"}
      place: [branch, loop]
    spirv: "{{ 1.6 if asks == 'built_in' else 1.3 }}"
    buffers: {a: "picks(signs(range(0.25, 8, 0.25)))"}
    vars:
      body: |
        {{ <input name="a" type="f32" /> }}
        %is_low = OpFOrdLessThan %bool %a %f32_m3
        {% if place == "loop" %}
          %turns = OpSelect %u32 %is_low %u32_3 %u32_1
          {{ <begin_for name="i" limit="%turns" /> }}
            {{ <begin_if name="demotes" test="OpIEqual" of="%i %u32_1" /> }} OpDemoteToHelperInvocation {{ <end_if name="demotes" /> }}
          {{ <end_for name="i" /> }}
        {% else %}
          {{ <begin_if name="demotes" test="OpCopyObject" of="%is_low" /> }} OpDemoteToHelperInvocation {{ <end_if name="demotes" /> }}
        {% endif %}
        {{ ask }}
        %raised = OpFAdd %f32 %a %f32_100
        %own = OpSelect %f32 %is_helper %raised %a
        {{ code }}
        {{ <attachment name="result" type="f32" value="%seen" /> }}

  # The helpers at a triangle's edge lie on pixels of its neighbour, and must not store there.
  - name: helper_stores
    matrix: {into: [buffer, image]}
    buffers: {a: picks(reals)}
    images: {picture: "{{ '64x32' if into == 'image' else '' }}"}
    vars:
      body: |
        {{ <port name="given" class="Input" type="f32" location={0} with="Flat" /> }}
        {{ <input name="a" type="f32" /> }}
        %offset = OpLoad %f32 %given
        %change = OpDPdxFine %f32 %a
        %result = OpFAdd %f32 %change %offset
        {% if into == "image" %}
          {{ <descriptor name="picture" type="image_f32_2D_R32f" /> }}
          OpImageWrite %picture %pixel %result
        {% else %}
          {{ <output name="result" type="f32" /> }}
        {% endif %}

  # Whole triangles are discarded, so the others may still take derivatives.
  - name: derivative_after
    matrix: {how: discards}
    buffers: {a: picks(reals), turns: picks(0 1 2)}
    vars:
      body: |
        {{ <port name="turns" class="Input" type="u32" location={0} with="Flat" /> }}
        {{ <input name="a" type="v2f32" /> }}
        %count = OpLoad %u32 %turns
        %is_none = OpIEqual %bool %count %u32_0
        OpSelectionMerge %kept None
        OpBranchConditional %is_none %dropped %kept
        %dropped = OpLabel
          {{ discard }}
          {% if how == "demote" %}OpBranch %kept{% endif %}
        %kept = OpLabel
        %change = OpDPdyFine %v2f32 %a
        {{ <attachment name="result" type="v2f32" value="%change" /> }}

  - name: frag_coord
    matrix: {lanes: {xyzw: 0 1 2 3, wzyx: 3 2 1 0, zzww: 2 2 3 3}}
    vars:
      body: |
        %value = OpVectorShuffle %v4f32 %frag_coord %frag_coord {{ lanes }}
        {{ <attachment name="result" type="v4f32" value="%value" /> }}

  - name: frag_coord.indexed
    buffers: {a: picks(0 1 2 3)}
    vars:
      body: |
        {{ <input name="a" type="u32" /> }}
        %at = OpAccessChain %ptr_Input_f32 %FragCoord %a
        %value = OpLoad %f32 %at
        {{ <attachment name="result" type="f32" value="%value" /> }}

  # Compilers have special forms for a sign that is chosen by the face.
  - name: front_facing
    matrix:
      use:
        integer: {type: u32, code: "%value = OpSelect %u32 %faces %u32_7 %u32_0xffffffff"}
        sign: {type: f32, code: "%value = OpSelect %f32 %faces %f32_1 %f32_m1"}
        negated_sign: {type: f32, code: "%value = OpSelect %f32 %faces %f32_m1 %f32_1"}
        negation: {type: v2f32, code: "%back = OpFNegate %v2f32 %centre  %both = OpCompositeConstruct %v2bool %faces %faces  %value = OpSelect %v2f32 %both %centre %back"}
        compared: {type: u32, code: "%is_left = OpULessThan %bool %x %u32_29  %same = OpLogicalEqual %bool %faces %is_left  %value = OpSelect %u32 %same %x %y"}
    vars:
      body: |
        %faces = OpLoad %bool %FrontFacing
        {{ code }}
        {{ <attachment name="result" type={type} value="%value" /> }}

  - name: frag_depth
    matrix:
      value:
        loaded: {code: "%depth = OpCopyObject %f32 %a"}
        own: {code: "%depth = OpCopyObject %f32 %z"}
        greater: {code: "OpExecutionMode %main DepthGreater  %depth = OpExtInst %f32 %glsl FMax %a %further"}
        less: {code: "OpExecutionMode %main DepthLess  %depth = OpFMul %f32 %a %z"}
        overwritten: {code: "OpStore %FragDepth %a  %old = OpLoad %f32 %FragDepth  %depth = OpFSub %f32 %f32_1 %old"}
      format: [D32_SFLOAT, D16_UNORM]
    images: {depth: "{{ format }}"}
    buffers: {a: "picks(uniform(1024, 0.0625, 0.9375))"}
    vars:
      body: |
        OpExecutionMode %main DepthReplacing
        {{ <input name="a" type="f32" /> }}
        %z = OpCompositeExtract %f32 %frag_coord 2
        %further = OpFAdd %f32 %z %f32_0p0625
        {{ code }}
        OpStore %FragDepth %depth
        {{ <attachment name="result" type="f32" value="%a" /> }}

  # With early tests, the depth is written even for a fragment that is then discarded.
  - name: depth_of_discarded
    matrix: {how: discards, tests: [early, late]}
    draw: depth
    buffers: {a: picks(0 1)}
    vars:
      body: |
        {% if tests == "early" %}OpExecutionMode %main EarlyFragmentTests{% endif %}
        {{ <input name="a" type="bool" /> }}
        OpSelectionMerge %kept None
        OpBranchConditional %a %dropped %kept
        %dropped = OpLabel
          {{ discard }}
          {% if how == "demote" %}OpBranch %kept{% endif %}
        %kept = OpLabel
        {{ <attachment name="result" type="u32" value="%row" /> }}

  - name: output
    matrix: {scalar: [f32, i32, u32, f16, i16, u16], shape: shapes}
    buffers: {a: "picks({{ 'reals' if 'f' in scalar else 'edges random(2048)' }})"}
    vars: &passing
      type: "{{ scalar | vector(size=shape) }}"
      body: |
        {{ <input name="a" type={type} /> }}
        {{ <attachment name="result" type={type} value="%a" /> }}

  # Many compilers convert to the attachment's format in the shader.
  - name: output
    matrix:
      format: [R16G16B16A16_SFLOAT, R16G16_SFLOAT, R16G16B16A16_UNORM, R16G16_SNORM, R8G8B8A8_UNORM, B8G8R8A8_UNORM, R8G8B8A8_SNORM,
               R8G8B8A8_SRGB, R8_UNORM, R5G6B5_UNORM_PACK16, A2B10G10R10_UNORM_PACK32, B10G11R11_UFLOAT_PACK32,
               R16G16B16A16_UINT, R16G16_SINT, R8G8B8A8_UINT, R8G8B8A8_SINT, R32G32_UINT]
      width: {wide: 32, narrow: 16}
    images: {result: "{{ format }}"}
    buffers: {a: "picks({{ '0 1 -1 uniform(1024, -1.25, 1.25)' if 'f' in scalar else 'from(' ~ scalar | replace(from=width ~ '', to='8') ~ ', all)' }})"}
    vars: {<<: *passing, shape: 4, scalar: "{{ 'u' if 'UINT' in format else 'i' if 'SINT' in format else 'f' }}{{ width }}"}

  - name: outputs
    matrix:
      layout:
        four: {outputs: [[v4f32, 0, 0], [v2u32, 1, 0], [i32, 2, 0], [v4i32, 3, 0]]}
        gaps: {outputs: [[v2f32, 3, 0], [v4u32, 1, 0]]}
        eight: {outputs: [[f32, 0, 0], [u32, 1, 0], [v2f32, 2, 0], [i32, 3, 0], [v4f32, 4, 0], [u32, 5, 0], [f32, 6, 0], [v2i32, 7, 0]]}
        components: {outputs: [[f32, 0, 3], [v2f32, 0, 1], [f32, 0, 0], [v2u32, 2, 2], [v2u32, 2, 0]]}
        widths: {outputs: [[v4f16, 0, 0], [v4f32, 1, 0], [v2u16, 2, 0], [i16, 3, 0]]}
    buffers: {words: picks(random(4096))}
    vars:
      body: |
        {{ <input name="words" type="v4u32" /> }}
        {% for output in outputs %}
          {% set type = output[0] %}{% set n = loop.index0 %}{% set count = type | components %}
          {% set unsigned = "u32" | vector(size=count) %}
          %turned_{{ n }} = OpShiftRightLogical %v4u32 %words %v4u32_{{ n + 1 }}
          %small_{{ n }} = OpBitwiseAnd %v4u32 %turned_{{ n }} %v4u32_1023
          %own_{{ n }} = {% if count == 1 %}OpCompositeExtract %u32 %small_{{ n }} {{ n % 4 }}
            {% else %}OpVectorShuffle %{{ unsigned }} %small_{{ n }} %v4u32_5 {{ [3, 1, 0, 2][:count] | join(sep=" ") }}{% endif %}
          %value_{{ n }} = {{ "OpConvertUToF" if "f" in type else "OpSConvert" if "16" in type else "OpNot" }} %{{ type }} %own_{{ n }}
          {{ <attachment name={"result" ~ n} type={type} value={"%value_" ~ n} location={output[1]} component={output[2]} /> }}
        {% endfor %}

  # Outputs are variables: they can be indexed, read back and written again.
  - name: output_array
    matrix: {type: [u32, v4f32]}
    buffers: {a: "picks({{ 'reals' if 'f' in type else 'random(2048)' }})", k: picks(0 1 2)}
    vars:
      body: |
        {{ <port name="result" class="Output" type={"arr3_" ~ type} location={1} /> }}
        {{ <input name="a" type={type} /> }}
        {{ <input name="k" type="u32" /> }}
        %start = OpConstantComposite %arr3_{{ type }} %{{ type }}_1 %{{ type }}_2 %{{ type }}_3
        OpStore %result %start
        %chosen = OpAccessChain %ptr_Output_{{ type }} %result %k
        %old = OpLoad %{{ type }} %chosen
        %new = {{ "OpFMul" if "f" in type else "OpIMul" }} %{{ type }} %old %a
        OpStore %chosen %new
