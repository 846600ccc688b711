//! Image types, and the operands of the instructions that take images.

use crate::module::{Module, id_operands, literal};
use crate::opcode::{Domain, Family};
use cts_gen_model::image::ViewKind;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;
use rspirv::dr::{Instruction, Operand};
use spirv::{Dim, ImageFormat, ImageOperands as Mask, Op, Word};

/// An `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    pub sampled_type: Scalar,
    pub dim: Dim,
    pub is_depth: bool,
    pub is_array: bool,
    pub is_multisampled: bool,
    /// It is used without a sampler.
    pub is_storage: bool,
    pub format: ImageFormat,
}

/// What an image instruction is given.
#[derive(Clone, Copy, Debug)]
pub struct ImageAccess {
    /// An image, a sampled image, or for `OpImageTexelPointer` a pointer to an image.
    pub image: Word,
    pub coordinate: Option<Word>,
    pub is_projective: bool,
    pub reference: Option<Word>,
    /// Of a gather.
    pub component: Option<Word>,
    /// Of a write.
    pub texel: Option<Word>,
    pub mask: Mask,
    pub bias: Option<Word>,
    /// Also that of `OpImageQuerySizeLod`.
    pub lod: Option<Word>,
    pub gradients: Option<[Word; 2]>,
    /// Constant or not.
    pub offset: Option<Word>,
    /// One for each texel of a gather.
    pub offsets: Option<Word>,
    pub min_lod: Option<Word>,
    /// Of `MakeTexelAvailable` or `MakeTexelVisible`.
    pub scope: Option<Word>,
}

/// Vulkan, "Compatibility Between SPIR-V Image Formats and Vulkan Formats". SPIR-V's names spell the others out.
const PACKED: [(&str, &str); 3] = [
    ("rgb10a2", "A2B10G10R10_UNORM_PACK32"),
    ("rgb10a2ui", "A2B10G10R10_UINT_PACK32"),
    ("r11fg11fb10f", "B10G11R11_UFLOAT_PACK32"),
];

/// The format that SPIR-V or GLSL calls `name`, such as `Rgba8Snorm` or `rg16f`.
pub fn format_named(name: &str) -> Option<TexelFormat> {
    let name = name.to_ascii_lowercase().replace('_', "");
    if let Some((_, packed)) = PACKED.iter().find(|(own, _)| *own == name) {
        return TexelFormat::named(packed);
    }
    let (letters, rest) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
    let (bits, suffix) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
    let numerics = [("", "UNORM"), ("snorm", "SNORM"), ("f", "SFLOAT"), ("i", "SINT"), ("ui", "UINT")];
    let (_, numeric) = numerics.into_iter().find(|(own, _)| *own == suffix)?;
    let order: String = letters.chars().map(|letter| format!("{letter}{bits}")).collect();
    TexelFormat::named(&format!("{order}_{numeric}"))
}

impl ImageType {
    pub fn declared_format(self) -> Option<TexelFormat> {
        format_named(&format!("{:?}", self.format))
    }

    /// A texel buffer counts as a line. `None` for what no case can supply, such as an input attachment.
    pub fn view_kind(self) -> Option<ViewKind> {
        Some(match (self.dim, self.is_array) {
            _ if self.is_multisampled => return None,
            (Dim::Dim1D | Dim::DimBuffer, false) => ViewKind::Line,
            (Dim::Dim1D, true) => ViewKind::LineArray,
            (Dim::Dim2D, false) => ViewKind::Plane,
            (Dim::Dim2D, true) => ViewKind::PlaneArray,
            (Dim::Dim3D, false) => ViewKind::Volume,
            (Dim::DimCube, false) => ViewKind::Cube,
            (Dim::DimCube, true) => ViewKind::CubeArray,
            _ => return None,
        })
    }
}

impl ImageAccess {
    /// `None` for an instruction that neither reaches a texel nor asks about an image.
    pub fn of(module: &Module, instruction: &Instruction) -> Option<Self> {
        let family = module.opcode(instruction).family();
        family.filter(|family| family.domain() == Domain::Image && *family != Family::ImageHandle)?;
        let (opcode, name) = (instruction.class.opcode, instruction.class.opname);
        let mask = instruction.operands.iter().find_map(|operand| match operand {
            Operand::ImageOperands(mask) => Some(*mask),
            _ => None,
        });
        let mask = mask.unwrap_or(Mask::NONE);
        // The optional operands follow in the order of their bits.
        let mut ids = id_operands(instruction);
        let mut next_if = |is_there: bool| is_there.then(|| ids.next()).flatten();
        Some(Self {
            image: next_if(true)?,
            coordinate: next_if(family != Some(Family::ImageQuery) || opcode == Op::ImageQueryLod),
            is_projective: name.contains("Proj"),
            reference: next_if(name.contains("Dref")),
            component: next_if(opcode == Op::ImageGather),
            texel: next_if(opcode == Op::ImageWrite),
            mask,
            bias: next_if(mask.contains(Mask::BIAS)),
            lod: next_if(mask.contains(Mask::LOD) || opcode == Op::ImageQuerySizeLod),
            gradients: next_if(mask.contains(Mask::GRAD)).zip(next_if(mask.contains(Mask::GRAD))).map(Into::into),
            offset: next_if(mask.intersects(Mask::CONST_OFFSET | Mask::OFFSET)),
            offsets: next_if(mask.contains(Mask::CONST_OFFSETS)),
            min_lod: next_if(mask.contains(Mask::MIN_LOD)),
            scope: next_if(mask.intersects(Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE)),
        })
    }

    /// The type as which it takes a texel's components (Vulkan, "Signedness of SPIR-V Image Accesses").
    pub fn texel_type(&self, image: ImageType) -> Scalar {
        match image.sampled_type {
            Scalar::Int { width, .. } if self.mask.contains(Mask::SIGN_EXTEND) => Scalar::signed(width),
            Scalar::Int { width, .. } if self.mask.contains(Mask::ZERO_EXTEND) => Scalar::unsigned(width),
            own => own,
        }
    }
}

impl Module {
    /// That of an image or a sampled image, of an array of them, or of a pointer to either.
    pub fn image_type(&self, type_id: Word) -> Option<ImageType> {
        let declaration = self.global(type_id)?;
        let first = id_operands(declaration).next()?;
        match (declaration.class.opcode, &declaration.operands[..]) {
            (Op::TypePointer | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeSampledImage, _) => {
                self.image_type(first)
            }
            (
                Op::TypeImage,
                [_, Operand::Dim(dim), depth, array, samples, sampled, Operand::ImageFormat(format), ..],
            ) => Some(ImageType {
                sampled_type: self.scalar(first)?,
                dim: *dim,
                is_depth: literal(depth) == Some(1),
                is_array: literal(array) == Some(1),
                is_multisampled: literal(samples) == Some(1),
                is_storage: literal(sampled) == Some(2),
                format: *format,
            }),
            _ => None,
        }
    }

    pub fn image_type_of(&self, value: Word) -> Option<ImageType> {
        self.image_type(self.type_of(value)?)
    }

    /// Whether some instruction takes differences within a quad.
    pub fn has_derivatives(&self) -> bool {
        self.code().any(|any| {
            let is_implicit = any.class.opname.ends_with("ImplicitLod") || any.class.opcode == Op::ImageQueryLod;
            is_implicit || self.opcode(any).family() == Some(Family::Derivative)
        })
    }
}
