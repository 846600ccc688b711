//! The ids of image types, and what a fragment's images, derivatives and stages need declared.

use super::sections::Sections;
use crate::text::Instruction;
use cts_gen_model::Version;
use std::collections::HashMap;

/// A capability and an extension, either of which may be empty, and the version from which the extension is core.
pub type Declaration = (&'static str, &'static str, Version);

/// The version from which an extension is core, if there is none.
pub const NEVER: Version = Version(u8::MAX, 0);

/// The formats that the capability Shader allows.
const BASIC_FORMATS: &str =
    "Unknown Rgba32f Rgba16f R32f Rgba8 Rgba8Snorm Rgba32i Rgba16i Rgba8i R32i Rgba32ui Rgba16ui Rgba8ui R32ui";

/// From `f32_2DArray`, `f32_Cube_Depth`, or for a storage image `u32_3D_R32ui` and `u32_Buffer_Unknown`.
pub fn image_type(name: &str) -> Option<String> {
    let words: Vec<&str> = name.split('_').collect();
    let (scalar, shape, depth, format) = match words[..] {
        [scalar, shape] => (scalar, shape, 0, None),
        [scalar, shape, "Depth"] => (scalar, shape, 1, None),
        [scalar, shape, format] => (scalar, shape, 0, Some(format)),
        _ => return None,
    };
    let (dim, array) = shape.strip_suffix("Array").map_or((shape, 0), |dim| (dim, 1));
    let (sampled, format) = format.map_or((1, "Unknown"), |format| (2, format));
    let is_known = ["1D", "2D", "3D", "Cube", "Buffer"].contains(&dim);
    is_known.then(|| format!("OpTypeImage %{scalar} {dim} {depth} {array} 0 {sampled} {format}"))
}

pub fn needed(sections: &Sections) -> Vec<Declaration> {
    // The declaration of each image type, and of each image's type.
    let mut images = HashMap::<&str, &Instruction>::new();
    let mut all = Vec::new();
    for instruction in sections.iter() {
        let is_type = instruction.opcode == "OpTypeImage";
        let image = if is_type { Some(instruction) } else { images.get(instruction.operand(0)).copied() };
        images.extend(instruction.result.as_deref().zip(image));
        let has_no_format = |operand| {
            let image = images.get(instruction.operand(operand));
            image.is_some_and(|image| image.operand(6) == "Unknown" && image.operand(1) != "SubpassData")
        };
        let capabilities = match &*instruction.opcode {
            "OpTypeImage" => of_type(instruction),
            "OpImageRead" if has_no_format(1) => vec!["StorageImageReadWithoutFormat"],
            "OpImageWrite" if has_no_format(0) => vec!["StorageImageWriteWithoutFormat"],
            opcode if opcode.starts_with("OpImageQuery") => vec!["ImageQuery"],
            opcode if opcode.starts_with("OpImage") => of_operands(instruction),
            opcode if opcode.ends_with("Fine") || opcode.ends_with("Coarse") => vec!["DerivativeControl"],
            _ => Vec::new(),
        };
        all.extend(capabilities.into_iter().map(|capability| (capability, "", NEVER)));
        all.extend(of_extension(instruction));
    }
    all
}

fn of_type(image: &Instruction) -> Vec<&'static str> {
    let (is_storage, format) = (image.operand(5) == "2", image.operand(6));
    let of_shape = match (image.operand(1), image.operand(3)) {
        ("1D", _) => Some(["Sampled1D", "Image1D"]),
        ("Buffer", _) => Some(["SampledBuffer", "ImageBuffer"]),
        ("Cube", "1") => Some(["SampledCubeArray", "ImageCubeArray"]),
        _ => None,
    };
    let is_extended = !BASIC_FORMATS.split(' ').any(|basic| basic == format) && !format.starts_with("R64");
    let of_shape = of_shape.map(|both| both[usize::from(is_storage)]);
    of_shape.into_iter().chain(is_extended.then_some("StorageImageExtendedFormats")).collect()
}

fn of_operands(instruction: &Instruction) -> Vec<&'static str> {
    let flags = instruction.operands.iter().flat_map(|operand| operand.split('|'));
    let capability = |flag| match flag {
        "Offset" | "ConstOffsets" => Some("ImageGatherExtended"),
        "MinLod" => Some("MinLod"),
        _ => None,
    };
    flags.filter_map(capability).collect()
}

fn of_extension(instruction: &Instruction) -> Option<Declaration> {
    let derivatives = "SPV_KHR_compute_shader_derivatives";
    Some(match (&*instruction.opcode, instruction.operand(0), instruction.operand(1)) {
        ("OpTypeImage", "%u64" | "%i64", _) => ("Int64ImageEXT", "SPV_EXT_shader_image_int64", NEVER),
        ("OpEntryPoint", "MeshEXT" | "TaskEXT", _) | ("OpDecorate", _, "PerPrimitiveEXT") => {
            ("MeshShadingEXT", "SPV_EXT_mesh_shader", NEVER)
        }
        ("OpExecutionMode", _, "DerivativeGroupQuadsKHR") => ("ComputeDerivativeGroupQuadsKHR", derivatives, NEVER),
        ("OpExecutionMode", _, "DerivativeGroupLinearKHR") => ("ComputeDerivativeGroupLinearKHR", derivatives, NEVER),
        ("OpTerminateInvocation", ..) => ("", "SPV_KHR_terminate_invocation", Version(1, 6)),
        ("OpDemoteToHelperInvocation", ..) => {
            ("DemoteToHelperInvocation", "SPV_EXT_demote_to_helper_invocation", Version(1, 6))
        }
        ("OpIsHelperInvocationEXT", ..) => ("DemoteToHelperInvocation", "SPV_EXT_demote_to_helper_invocation", NEVER),
        _ => return None,
    })
}
