//! Image instructions, by their images' shapes and formats, and by their operands.

use super::{Found, Mark, PRESENT, Table, reachable_code};
use crate::program::Program;
use cts_gen_model::image::ViewKind;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::image::{ImageAccess, ImageType};
use cts_gen_spirv::opcode::{self, Domain, Family};
use spirv::{Dim, ImageFormat, ImageOperands, Op, Word};

const FLOAT: Mark = ('f', "float");
const SIGNED: Mark = ('i', "signed");
const UNSIGNED: Mark = ('u', "unsigned");
const OPERANDS: [(&str, ImageOperands); 9] = [
    ("Lod", ImageOperands::LOD),
    ("Grad", ImageOperands::GRAD),
    ("Bias", ImageOperands::BIAS),
    ("MinLod", ImageOperands::MIN_LOD),
    ("ConstOffset", ImageOperands::CONST_OFFSET),
    ("Offset", ImageOperands::OFFSET),
    ("ConstOffsets", ImageOperands::CONST_OFFSETS),
    ("SignExtend", ImageOperands::SIGN_EXTEND),
    ("ZeroExtend", ImageOperands::ZERO_EXTEND),
];
const NARROW: [&str; 2] = ["16-bit coordinate", "16-bit texel"];

pub fn instructions() -> Table {
    let own = opcode::rows().iter().filter(|row| row.family.domain() == Domain::Image);
    Table {
        name: "Images",
        rows: own.filter(|row| row.family != Family::ImageHandle).map(|row| row.opcode.to_string()).collect(),
        columns: &["1D", "2D", "3D", "cube", "1D array", "2D array", "cube array", "buffer"],
        marks: &[FLOAT, SIGNED, UNSIGNED],
        is_legal: has_shape,
    }
}

fn has_shape(row: &str, column: &str, mark: Mark) -> bool {
    let of_shape = match row {
        "OpImageRead" | "OpImageWrite" | "OpImageTexelPointer" | "OpImageQuerySize" => true,
        "OpImageFetch" => !column.starts_with("cube"),
        _ if row.contains("Gather") => column.starts_with("2D") || column.starts_with("cube"),
        _ if row.contains("Proj") => matches!(column, "1D" | "2D" | "3D"),
        _ => column != "buffer",
    };
    // VUID-StandaloneSpirv-OpImage-04777, and a depth format is seen as floats.
    of_shape && !(row.contains("Dref") && (column == "3D" || mark != FLOAT))
}

pub fn operands() -> Table {
    Table {
        name: "Image operands",
        rows: OPERANDS.iter().map(|(name, _)| *name).chain(NARROW).map(Into::into).collect(),
        columns: &["read", "write", "fetch", "explicit", "implicit", "gather"],
        marks: &[PRESENT],
        is_legal: |row, column, _| match row {
            "Lod" => matches!(column, "fetch" | "explicit"),
            "Grad" => column == "explicit",
            "Bias" => column == "implicit",
            "MinLod" => matches!(column, "explicit" | "implicit"),
            "ConstOffset" => !matches!(column, "read" | "write"),
            // Without maintenance8: VUID-RuntimeSpirv-Offset-10213.
            "Offset" | "ConstOffsets" => column == "gather",
            _ => true,
        },
    }
}

pub fn formats() -> Table {
    Table {
        name: "Storage image formats",
        rows: (0..).map_while(ImageFormat::from_u32).map(|format| format!("{format:?}")).collect(),
        columns: &["read", "write", "atomic"],
        marks: &[PRESENT],
        // VUID-StandaloneSpirv-OpImageTexelPointer-04658
        is_legal: |row, column, _| column != "atomic" || row.starts_with("R32") || row.starts_with("R64"),
    }
}

pub fn find(program: &Program, [instructions, operands, formats]: [&mut Found; 3]) {
    let module = program.module;
    for (_, instruction) in reachable_code(program) {
        let Some(access) = ImageAccess::of(module, instruction) else { continue };
        let Some(image) = module.image_type_of(access.image) else { continue };
        let mark = match access.texel_type(image) {
            Scalar::Int { signed: true, .. } => SIGNED,
            Scalar::Int { .. } => UNSIGNED,
            _ => FLOAT,
        };
        if let Some(shape) = shape(image) {
            instructions.add(&module.opcode(instruction).to_string(), shape, mark);
        }
        let column = match instruction.class.opcode {
            Op::ImageRead => "read",
            Op::ImageWrite => "write",
            Op::ImageTexelPointer => "atomic",
            Op::ImageFetch => "fetch",
            Op::ImageGather | Op::ImageDrefGather => "gather",
            _ if instruction.class.opname.ends_with("ExplicitLod") => "explicit",
            _ if instruction.class.opname.ends_with("ImplicitLod") => "implicit",
            _ => continue,
        };
        formats.add(&format!("{:?}", image.format), column, PRESENT);
        for (row, _) in OPERANDS.iter().filter(|(_, flag)| access.mask.contains(*flag)) {
            operands.add(row, column, PRESENT);
        }
        let width = |id: Option<Word>| Some(module.scalar(module.type_of(id?)?)?.width());
        let widths = [access.coordinate, access.texel.or(instruction.result_id)].map(width);
        for (row, _) in NARROW.iter().zip(widths).filter(|(_, width)| *width == Some(16)) {
            operands.add(row, column, PRESENT);
        }
    }
}

fn shape(image: ImageType) -> Option<&'static str> {
    Some(match image.view_kind()? {
        _ if image.dim == Dim::DimBuffer => "buffer",
        ViewKind::Line => "1D",
        ViewKind::Plane => "2D",
        ViewKind::Volume => "3D",
        ViewKind::Cube => "cube",
        ViewKind::LineArray => "1D array",
        ViewKind::PlaneArray => "2D array",
        ViewKind::CubeArray => "cube array",
    })
}
