//! What is exported, and what is refused. The tests of the binary run exported scripts.

use crate::{case, shader, with_pipeline};
use cts_gen_amber::export;
use cts_gen_model::case::{Case, Step};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::image::Image;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;
use cts_gen_model::verdict::Verdict;
use cts_gen_model::{Allowed, Column, Extent, Requirement, Version};

fn stores_seven() -> Case {
    case(&with_pipeline(&shader("", "", ""), "", "RUN run 1 1 1\nEXPECT out IDX 0 EQ 7"))
}

#[test]
fn bounds_allow_exactly_a_set_with_one_range_of_each_sign() {
    let half = Scalar::Float(FloatFormat::F16);
    for set in [
        Allowed::Exact(0x7e01),
        Allowed::any_nan(FloatFormat::F16),
        Allowed::either_zero(FloatFormat::F16),
        Allowed::interval(half, 0x8003, 0x0005),
        Allowed::between(0x7ff0, 0x8010),
        Allowed::from_ranges([(0, 2), (0xfffe, 0xffff)]),
    ] {
        let mut original = case("BUFFER b DATA_TYPE float16 DATA 0 END\nEXPECT b IDX 0 EQ 0");
        original.data.expected[0].values = Column::Loose(vec![set.clone()]);
        let exported = case(&export(&original).unwrap());
        for bits in (0..=u16::MAX).filter(|bits| (bits.wrapping_add(32) & 0x3ff) < 64 || bits & 0x1f0 == 0) {
            // Every buffer is the first, or a copy of it.
            let bytes = bits.to_le_bytes();
            let passes = Verdict::of(&exported, |_, _| &bytes).mismatches.is_empty();
            assert_eq!(passes, set.contains(bits.into()), "{bits:#06x} in {set:?}");
        }
    }
}

#[test]
fn what_amber_cannot_express_is_refused() {
    let reason = |change: fn(&mut Case)| {
        let mut case = stores_seven();
        change(&mut case);
        export(&case).unwrap_err()
    };
    let wide = |case: &mut Case| {
        let constant =
            cts_gen_model::pipeline::Specialization { id: 3, scalar: Scalar::Float(FloatFormat::F64), bits: 0 };
        case.plan.modules[0].specialization.push(constant);
    };
    assert_eq!(reason(wide), "Amber cannot specialize 64-bit constants");
    let feature = |case: &mut Case| case.plan.requirements.extend([Requirement::feature("maintenance8")]);
    assert_eq!(reason(feature), "Amber cannot enable maintenance8");
    assert_eq!(reason(|case| case.data.expected[0].any_order = true), "Amber cannot expect values in any order");
    let mesh =
        |case: &mut Case| case.plan.steps[0] = Step::DrawMeshTasks { pipeline: 0, groups: Extent::Fixed([1; 3]) };
    assert_eq!(reason(mesh), "Amber has no mesh shaders");
    fn plane() -> Image {
        Image::plane(TexelFormat::named("R8_UINT").unwrap(), [4, 2])
    }
    let layered = |case: &mut Case| case.plan.buffers[0].image = Some(Image { layers: 2, ..plane() });
    assert_eq!(reason(layered), "Amber has no layered images");
    let levels = |case: &mut Case| case.plan.buffers[0].image = Some(Image { levels: 2, ..plane() });
    assert_eq!(reason(levels), "Amber cannot give each level of an image its own texels");
    let large = |case: &mut Case| case.data.contents[0] = (0..3 << 20).map(|byte: u32| byte as u8).collect();
    assert_eq!(reason(large), "the script would be past the limit of 4 MiB");
}

#[test]
fn a_script_states_what_its_case_needs() {
    let mut case = stores_seven();
    let spirv_1_4 = vec![Requirement::Vulkan(Version(1, 2)), Requirement::Extension("VK_KHR_spirv_1_4".into())];
    case.plan.requirements.extend([
        Requirement::AnyOf(spirv_1_4),
        Requirement::feature("shaderFloat16"),
        Requirement::Property("shaderDenormPreserveFloat16".into()),
    ]);
    let script = export(&case).unwrap();
    for line in [
        "#   amber -d -v 1.1 amber.test.amber",
        "# It holds only on a device with shaderDenormPreserveFloat16, which Amber does not check.",
        "DEVICE_EXTENSION VK_KHR_shader_float_controls",
        "DEVICE_EXTENSION VK_KHR_spirv_1_4",
        "DEVICE_FEATURE Float16Int8Features.shaderFloat16",
    ] {
        assert!(script.lines().any(|written| written == line), "{line} is not in:\n{script}");
    }
}

#[test]
fn assembly_that_holds_ambers_closing_word_survives() {
    let named = shader("", "", "%APPEND = OpIAdd %u32 %zero %zero ; THE END, nearly");
    let named = named.replace("OpDecorate %Block", "OpName %out \"BLEND\"\nOpDecorate %Block");
    let original = case(&with_pipeline(&named, "", "RUN run 1 1 1"));
    let script = export(&original).unwrap();
    assert_eq!(script.matches("END").count(), script.lines().filter(|line| *line == "END").count());
    assert_eq!(case(&script).plan.modules[0].words, original.plan.modules[0].words);
}
