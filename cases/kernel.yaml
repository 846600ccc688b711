# Modules for OpenCL. Vulkan cannot run them, so they test tools: `cts-gen check --through`.
format: 1
suite: spirv.kernel

cases:
  # k1 forbids fusing its multiply and its add. k2 and k3 ask for a fused one by name, and must not gain the mode.
  - name: contraction_off
    spirv: "1.0"
    inline: |
      OpCapability Addresses
      OpCapability Kernel
      %opencl = OpExtInstImport "OpenCL.std"
      OpMemoryModel Physical64 OpenCL
      OpEntryPoint Kernel %k1 "k1"
      OpEntryPoint Kernel %k2 "k2"
      OpEntryPoint Kernel %k3 "k3"
      OpExecutionMode %k1 ContractionOff
      OpSource OpenCL_C 102000
      %void = OpTypeVoid
      %f32 = OpTypeFloat 32
      %pointer = OpTypePointer CrossWorkgroup %f32
      %signature = OpTypeFunction %void %pointer %f32 %f32 %f32

      {% for k in ["k1", "k2", "k3"] %}
      %{{ k }} = OpFunction %void None %signature
      %{{ k }}_out = OpFunctionParameter %pointer
      %{{ k }}_a = OpFunctionParameter %f32
      %{{ k }}_b = OpFunctionParameter %f32
      %{{ k }}_c = OpFunctionParameter %f32
      %{{ k }}_entry = OpLabel
      {% if k == "k1" %}
      %k1_product = OpFMul %f32 %k1_a %k1_b
      %k1_result = OpFAdd %f32 %k1_product %k1_c
      {% elif k == "k2" %}
      %k2_result = OpExtInst %f32 %opencl fma %k2_a %k2_b %k2_c
      {% else %}
      %k3_product = OpFMul %f32 %k3_a %k3_b
      %k3_negated = OpFNegate %f32 %k3_product
      %k3_result = OpExtInst %f32 %opencl fma %k3_a %k3_c %k3_negated
      {% endif %}
      OpStore %{{ k }}_out %{{ k }}_result Aligned 4
      OpReturn
      OpFunctionEnd
      {% endfor %}
    checks: |
      CHECK-DAG: OpEntryPoint Kernel [[K1:%[0-9A-Za-z_]+]] "k1"
      CHECK-DAG: OpEntryPoint Kernel {{%[0-9A-Za-z_]+}} "k2"
      CHECK-DAG: OpEntryPoint Kernel {{%[0-9A-Za-z_]+}} "k3"
      CHECK-NOT: ContractionOff
      CHECK: OpExecutionMode [[K1]] ContractionOff
      CHECK-NOT: ContractionOff
      COM: k1
      CHECK: [[PRODUCT:%[0-9A-Za-z_]+]] = OpFMul %float
      CHECK-NEXT: OpFAdd %float [[PRODUCT]] %
      COM: k2
      CHECK: OpExtInst %float {{%[0-9A-Za-z_]+}} fma
      COM: k3
      CHECK: [[NEGATED:%[0-9A-Za-z_]+]] = OpFNegate %float
      CHECK-NEXT: OpExtInst %float {{%[0-9A-Za-z_]+}} fma {{.*}} [[NEGATED]]{{$}}
