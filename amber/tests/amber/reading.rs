//! What valid scripts mean.

use crate::{case, judge, read, requirements, shader, with_pipeline};
use cts_gen_model::case::Step;
use cts_gen_model::pipeline::BufferRange;

fn passes(text: &str) -> bool {
    judge(&case(text)).mismatches.is_empty()
}

/// The offset of each value of an element, and the stride.
fn layout(declarations: &str, data_type: &str) -> (Vec<usize>, usize) {
    let layout =
        case(&format!("{declarations}\nBUFFER b DATA_TYPE {data_type} SIZE 1 FILL 0")).plan.buffers.remove(0).layout;
    (layout.element.iter().map(|field| field.offset).collect(), layout.stride)
}

#[test]
fn vectors_matrices_and_arrays_are_padded_as_their_layout_says() {
    for (data_type, offsets, stride) in [
        ("int8", &[0][..], 1),
        ("float STD140", &[0], 4),
        ("float[] STD140", &[0], 16),
        ("float[] STD430", &[0], 4),
        ("vec3<float16>", &[0, 2, 4], 8),
        ("mat2x2<float>", &[0, 4, 8, 12], 16),
        ("mat2x2<float> STD140", &[0, 4, 16, 20], 32),
        ("mat2x3<double>", &[0, 8, 16, 32, 40, 48], 64),
        ("R16G16_SFLOAT", &[0, 2], 4),
        ("A2B10G10R10_UNORM_PACK32", &[0], 4),
    ] {
        assert_eq!(layout("", data_type), (offsets.to_vec(), stride), "{data_type}");
    }
}

#[test]
fn struct_members_pack_and_take_their_stated_places() {
    let inner = "STRUCT inner\nvec3<float> v\nfloat w\nEND\n";
    assert_eq!(layout(inner, "inner"), (vec![0, 4, 8, 12], 16));
    let outer = format!("{inner}STRUCT outer\nuint32 a\nuint32 b\ninner c\nEND");
    assert_eq!(layout(&outer, "outer"), (vec![0, 4, 16, 20, 24, 28], 32));
    assert_eq!(layout("STRUCT s\nfloat a\nEND", "s STD140"), (vec![0], 16));
    let placed = "STRUCT s STRIDE 96\nuint8 a OFFSET 4\nmat2x2<float> m OFFSET 16 MATRIX_STRIDE 32\nEND";
    assert_eq!(layout(placed, "s"), (vec![4, 16, 20, 48, 52], 96));
}

#[test]
fn each_initializer_gives_its_bytes() {
    for (declaration, bytes) in [
        ("int16 DATA -2 0x1234\n# a comment\n 65537 END", &[0xfe, 0xff, 0x34, 0x12, 1, 0][..]),
        ("vec3<uint8> SIZE 2 FILL 9", &[9, 9, 9, 0, 9, 9, 9, 0]),
        ("int8 SIZE 3 SERIES_FROM 1 INC_BY -2", &[1, 0xff, 0xfd]),
        ("uint8 WIDTH 2 HEIGHT 2 \\\n SERIES_FROM 1 INC_BY 1", &[1, 2, 3, 4]),
        ("float16 SIZE 2 SERIES_FROM 1.0 INC_BY 0.5", &[0x00, 0x3c, 0x00, 0x3e]),
        ("float16 DATA 2.4 -0.0 END", &[0xcc, 0x40, 0x00, 0x80]),
        ("float SIZE 1 FILL 2", &[0, 0, 0, 0x40]),
        ("float DATA 0x10 END", &[0, 0, 0x80, 0x41]),
        ("uint8 SIZE 2 DATA 5 6 END", &[5, 6]),
    ] {
        assert_eq!(case(&format!("BUFFER b DATA_TYPE {declaration}")).data.contents[0], bytes, "{declaration}");
    }
}

#[test]
fn expectations_pass_and_fail_at_their_edges() {
    let buffers = "BUFFER f DATA_TYPE float DATA 100 -0.0 NaN END\nBUFFER g DATA_TYPE float DATA 103 4 NaN END\n\
                   BUFFER i DATA_TYPE vec3<int32> DATA 1 2 3 -4 5 6 END\nBUFFER j DATA_TYPE vec3<int32> DATA 1 2 3 -4 5 6 END\n\
                   BUFFER p DATA_TYPE R8G8B8A8_UNORM DATA 0 0 0 0 END\nBUFFER q DATA_TYPE R8G8B8A8_UNORM DATA 0 64 0 0 END";
    for (right, wrong) in [
        ("f IDX 0 EQ 100 0 nan", "f IDX 0 EQ 100.00001"),
        ("f IDX 0 TOLERANCE 1 EQ 101", "f IDX 0 TOLERANCE 1 EQ 101.1"),
        ("f IDX 0 TOLERANCE 20% EQ 125", "f IDX 0 TOLERANCE 20 % EQ 80"),
        ("f IDX 8 NE 1", "f IDX 8 LT 1"),
        ("i IDX 16 LT -3 6", "i IDX 16 LT -4"),
        ("i IDX 0 GE 1 2 3 -4", "i IDX 0 GT 0 1 3"),
        ("i EQ_BUFFER j", "f EQ_BUFFER g"),
        ("f RMSE_BUFFER g TOLERANCE 2.89", "f RMSE_BUFFER g TOLERANCE 2.88"),
        ("p EQ_HISTOGRAM_EMD_BUFFER q TOLERANCE 0.25", "p EQ_HISTOGRAM_EMD_BUFFER q TOLERANCE 0.24"),
    ] {
        assert!(passes(&format!("{buffers}\nEXPECT {right}")), "{right}");
        assert!(!passes(&format!("{buffers}\nEXPECT {wrong}")), "{wrong}");
    }
}

#[test]
fn a_wrong_value_is_reported_by_element_and_line() {
    let script = "BUFFER b DATA_TYPE vec2<int16> DATA 1 2 3 4 5 6 END\nEXPECT b IDX 0 EQ 1 2\nEXPECT b IDX 8 EQ 5 7";
    let [mismatch] = &judge(&case(script)).mismatches[..] else { panic!("one buffer is wrong") };
    assert_eq!(mismatch.to_string(), "1 of 4 values wrong in b");
    assert_eq!((&*mismatch.first[0].place, &*mismatch.first[0].actual), ("b[2][1] (line 3)", "6 (0x0006)"));
}

#[test]
fn vkscript_sizes_packs_and_probes() {
    let script = |test: &str| format!("# first\n[compute shader spirv]\n{}\n[test]\n{test}", shader("", "", ""));
    let sized = case(&script("ssbo 1:2 3\nssbo 1:2 subdata vec3 16 1 2 3\nuniform ubo 5 mat2 0 1 2 3 4"));
    assert_eq!(sized.data.contents.iter().map(Vec::len).collect::<Vec<_>>(), [48, 32]);
    assert_eq!(sized.data.contents[1][16..20], 3f32.to_le_bytes());
    let probe = |lines: &str| passes(&script(&format!("ssbo 0 subdata double 0 10 20\n{lines}")));
    assert!(probe("probe ssbo double 0:0 8 == 20.0000001") && !probe("probe ssbo double 0 8 == 20.000001"));
    assert!(probe("tolerance 10%\nprobe ssbo double 0 0 ~= 11 19") && !probe("probe ssbo double 0 0 ~= 11"));
    assert!(!probe("tolerance 1, 9, 9, 9\nprobe ssbo double 0 0 ~= 10 22"));
    assert!(probe("probe ssbo double 0 0 <= 10 21") && !probe("probe ssbo double 0 0 != 9 20"));
}

#[test]
fn the_lowest_version_that_a_shader_needs_is_found() {
    let minor = |text: &str| case(text).plan.modules[0].words[1] >> 8 & 0xff;
    let script = |shader: String| with_pipeline(&shader, "", "RUN run 1 1 1");
    assert_eq!(minor(&script(shader("OpExtension \"SPV_KHR_storage_buffer_storage_class\"", "", ""))), 0);
    assert_eq!(minor(&script(shader("", "", ""))), 3);
    let copies = shader("", "%out", "%whole = OpLoad %Block %out\n%same = OpCopyObject %Block %whole");
    assert_eq!(minor(&script(copies.clone())), 4);
    assert_eq!(minor(&script(copies).replace("SPIRV-ASM", "SPIRV-ASM TARGET_ENV vulkan1.2")), 5);
    let compares = shader("OpCapability VariablePointers", "%out", "%same = OpPtrEqual %bool %first %first");
    assert_eq!(minor(&script(compares.replace("%void =", "%bool = OpTypeBool\n%void ="))), 4);
}

#[test]
fn a_shader_in_hex_reaches_the_driver_unchanged() {
    let script = with_pipeline(&shader("", "", ""), "", "RUN run 1 1 1");
    let module = case(&script).plan.modules.remove(0);
    let hex: String = module.bytes().iter().map(|byte| format!("{byte:#04x} ")).collect();
    let from_hex = case(&with_pipeline(&hex, "", "RUN run 1 1 1").replace("SPIRV-ASM", "SPIRV-HEX"));
    assert_eq!(from_hex.plan.modules[0].words, module.words);
}

#[test]
fn requirements_are_those_stated_and_those_forgotten() {
    let stated = "DEVICE_FEATURE Float16Int8Features.shaderInt8\nDEVICE_FEATURE SubgroupSupportedOperations.shuffleRelative\n\
                  DEVICE_PROPERTY FloatControlsProperties.shaderDenormPreserveFloat16\n\
                  INSTANCE_EXTENSION VK_KHR_get_physical_device_properties2\nDEVICE_EXTENSION VK_KHR_8bit_storage\nRUN run 1 1 1";
    let settings = "BIND BUFFER out AS uniform_dynamic DESCRIPTOR_SET 4 BINDING 0 OFFSET 8";
    assert_eq!(
        requirements(&case(&with_pipeline(&shader("OpCapability Int64", "", ""), settings, stated))),
        [
            "Vulkan 1.1",
            "shaderInt64",
            "shaderInt8",
            "VK_KHR_8bit_storage",
            "minUniformBufferOffsetAlignment <= 8",
            "shaderDenormPreserveFloat16",
            "subgroupSupportedOperations=VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT",
            "maxBoundDescriptorSets >= 5",
        ]
    );
}

#[test]
fn a_derived_pipeline_changes_only_what_it_states() {
    let rest = "DERIVE_PIPELINE other FROM run\nATTACH store SPECIALIZE 3 AS int32 -1\n\
                BIND BUFFER_ARRAY out out AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET 0 8 DESCRIPTOR_RANGE 4 -1\nEND\n\
                REPEAT 2\nRUN other 1 2 3\nRUN run 1 1 1\nEND";
    let plan = case(&with_pipeline(&shader("", "", ""), "", rest)).plan;
    let order = plan.steps.iter().map(|step| if let Step::Dispatch { pipeline, .. } = step { *pipeline } else { 9 });
    assert_eq!(order.collect::<Vec<_>>(), [1, 0, 1, 0]);
    assert_eq!((plan.modules[0].specialization.len(), plan.modules[1].specialization[0].bits), (0, 0xffff_ffff));
    let views: Vec<_> = plan.pipelines[1].bindings.iter().map(|binding| *binding.descriptor.range().unwrap()).collect();
    assert_eq!(
        views,
        [BufferRange { size: Some(4), ..BufferRange::whole(0) }, BufferRange { offset: 8, ..BufferRange::whole(0) }]
    );
}

#[test]
fn optimizations_change_the_module_of_their_pipeline() {
    let dead = shader("", "", "%unused = OpIMul %u32 %seven %seven");
    let assembly = |settings| case(&with_pipeline(&dead, settings, "RUN run 1 1 1")).plan.modules.remove(0).assembly;
    assert!(assembly("").contains("OpIMul"));
    assert!(!assembly("SHADER_OPTIMIZATION store\n--eliminate-dead-code-aggressive\nEND").contains("OpIMul"));
}

#[test]
fn what_we_lack_is_a_requirement_that_names_it() {
    for (script, lacked) in [
        ("PIPELINE raytracing p\nEND", "ray tracing"),
        ("[test]\ncolorBlendOp VK_BLEND_OP_HSL_HUE_EXT", "the advanced blend operation VK_BLEND_OP_HSL_HUE_EXT"),
        ("PIPELINE graphics p\nBLEND\nCOLOR_OP soft_light\nEND\nEND", "the advanced blend operation soft_light"),
        ("SHADER compute s HLSL\nvoid main() {}\nEND\nPIPELINE compute p\nATTACH s\nEND", "HLSL"),
        ("SHADER compute s OPENCL-C\nkernel void k() {}\nEND\nPIPELINE compute p\nATTACH s\nEND", "OpenCL C"),
        ("INSTANCE_EXTENSION VK_KHR_surface", "VK_KHR_surface"),
    ] {
        let [need] = &requirements(&case(script))[..] else { panic!("{script}") };
        assert!(need.contains(lacked), "{need}");
    }
}

#[test]
fn a_shader_that_is_newer_than_the_tools_is_a_skip_that_says_so() {
    let with = |extension: &str| {
        let header = format!("OpCapability NotYetKHR OpExtension \"{extension}\"");
        read(&with_pipeline(&shader(&header, "", ""), "", "RUN run 1 1 1"))
    };
    let skipped = with("SPV_KHR_not_yet").unwrap();
    let version = cts_gen_spirv::tools::version();
    assert_eq!(requirements(&skipped), [format!("SPV_KHR_not_yet, which the linked SPIRV-Tools {version} lacks")]);
    assert!(skipped.plan.steps.is_empty());
    // With an extension that the tools know, the fault is the script's.
    assert!(with("SPV_KHR_16bit_storage").unwrap_err().cause().contains("NotYetKHR"));

    let glsl = "#version 450\n#extension GL_EXT_not_yet : require\nvoid main() {}";
    let skipped = case(&format!("SHADER compute a GLSL\n{glsl}\nEND\nPIPELINE compute run\nATTACH a\nEND"));
    assert_eq!(requirements(&skipped), ["GL_EXT_not_yet, which the installed glslangValidator lacks"]);
}

#[test]
fn what_reflection_finds_wrong_is_an_error() {
    let sized =
        shader("", "", "").replace("LocalSize 1 1 1", "LocalSize 1 1 1\nOpDecorate %size BuiltIn WorkgroupSize");
    let size = "%triple = OpTypeVector %u32 3\n%size = OpSpecConstantComposite %triple %seven %seven %seven\n%out =";
    let script = |side: u32| {
        let attach = format!("ATTACH store SPECIALIZE 3 AS uint32 {side}");
        read(&with_pipeline(&sized.replace("%out =", size), &attach, "RUN run 1 1 1"))
    };
    assert!(requirements(&script(6).unwrap()).contains(&"maxComputeWorkGroupInvocations >= 216".into()));
    assert!(script(0).unwrap_err().cause().contains("the workgroup size [0, 0, 0]"));
}
