//! Amber's data types, their names in each language, and where their values lie.

use crate::limits;
use cts_gen_model::{Field, Layout, Scalar};
use regex::Regex;
use std::rc::Rc;
use std::sync::LazyLock;

#[derive(Clone, Debug)]
pub enum Type {
    Numeric(Numeric),
    Struct(Rc<Struct>),
}

/// A scalar, a vector or a column-major matrix.
#[derive(Clone, Copy, Debug)]
pub struct Numeric {
    pub scalar: Scalar,
    pub rows: usize,
    pub columns: usize,
    /// Written with `[]`, so that std140 pads it as an array's element.
    pub in_array: bool,
}

#[derive(Debug, Default)]
pub struct Struct {
    pub members: Vec<Member>,
    pub stride: Option<usize>,
    /// How many members it has at all depths, which bounds the work of laying it out.
    pub weight: usize,
}

#[derive(Debug)]
pub struct Member {
    pub of: Type,
    pub offset: Option<usize>,
    pub array_stride: Option<usize>,
    pub matrix_stride: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Std140,
    Std430,
}

pub const AMBERSCRIPT_SCALARS: [(&str, &str); 11] = [
    ("int8", "i8"),
    ("int16", "i16"),
    ("int32", "i32"),
    ("int64", "i64"),
    ("uint8", "u8"),
    ("uint16", "u16"),
    ("uint32", "u32"),
    ("uint64", "u64"),
    ("float16", "f16"),
    ("float", "f32"),
    ("double", "f64"),
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl Numeric {
    fn new(scalar: Scalar, columns: usize, rows: usize) -> Self {
        Self { scalar, rows, columns, in_array: false }
    }

    /// `uint8`, `vec3<float>`, `mat2x4<double>` or `int32[]`.
    pub fn of_amberscript(name: &str) -> Option<Self> {
        static SHAPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:vec|mat([2-4])x)([2-4])<(\w+)>$"));
        let scalar = |name: &str| AMBERSCRIPT_SCALARS.iter().find(|(known, _)| *known == name)?.1.parse().ok();
        let element = name.strip_suffix("[]").unwrap_or(name);
        let plain = match SHAPED.captures(element) {
            Some(parts) => Self::new(scalar(&parts[3])?, side(parts.get(1)).unwrap_or(1), side(parts.get(2))?),
            None => Self::new(scalar(element)?, 1, 1),
        };
        Some(Self { in_array: element != name, ..plain })
    }

    /// GLSL's names: `uint`, `int64_t`, `u8vec3` or `dmat2x3`.
    pub fn of_vkscript(name: &str) -> Option<Self> {
        static SHAPED: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(|d|i|u|[iuf](?:8|16|32|64))(?:(vec)([2-4])?|mat(?:([2-4])(?:x([2-4]))?)?)$"));
        let Some(parts) = SHAPED.captures(name) else {
            let sized = name.strip_suffix("_t").unwrap_or(name);
            let own = match sized {
                "int" => "int32",
                "uint" => "uint32",
                other => other,
            };
            return Self::of_amberscript(own).filter(|scalar| scalar.rows == 1 && !scalar.in_array);
        };
        let scalar = match &parts[1] {
            "" => "f32",
            "d" => "f64",
            "i" => "i32",
            "u" => "u32",
            sized => sized,
        };
        // To Amber, a bare `vec` has four values and a bare `mat` one.
        let columns = side(parts.get(4)).unwrap_or(1);
        let rows = side(parts.get(3).or(parts.get(5))).unwrap_or(if parts.get(2).is_some() { 4 } else { columns });
        Some(Self::new(scalar.parse().ok()?, columns, rows))
    }

    /// A `VkFormat` such as `R8G8B8A8_UNORM`. Its values are the stored integers or floats; a packed one is one integer.
    pub fn of_format(name: &str) -> Option<Self> {
        static FORMAT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^((?:[RGBADEX][0-9]+){1,4})_(SRGB|([US])(NORM|SCALED|INT|FLOAT))(?:_PACK(8|16|32))?$")
        });
        let parts = FORMAT.captures(name)?;
        if let Some(width) = parts.get(5) {
            return Some(Self::new(format!("u{}", width.as_str()).parse().ok()?, 1, 1));
        }
        let widths: Vec<&str> = parts[1].split(char::is_alphabetic).skip(1).collect();
        let letter = match (parts.get(3).map(|sign| sign.as_str()), parts[2].ends_with("FLOAT")) {
            (_, true) => 'f',
            (Some("S"), _) => 'i',
            _ => 'u',
        };
        let scalar = format!("{letter}{}", widths[0]).parse().ok()?;
        widths.iter().all(|width| *width == widths[0]).then(|| Self::new(scalar, 1, widths.len()))
    }

    /// The `VkFormat` whose texels are this scalar or vector.
    pub fn format_name(self) -> Option<String> {
        let channels: String =
            "RGBA".chars().take(self.rows).map(|name| format!("{name}{}", self.scalar.width())).collect();
        let mode = match self.scalar {
            Scalar::Float(_) => "SFLOAT",
            Scalar::Int { signed: true, .. } => "SINT",
            _ => "UINT",
        };
        (self.columns == 1).then(|| format!("{channels}_{mode}"))
    }
}

fn side(digit: Option<regex::Match>) -> Option<usize> {
    digit?.as_str().parse().ok()
}

impl Type {
    pub fn weight(&self) -> usize {
        match self {
            Self::Numeric(_) => 1,
            Self::Struct(members) => 1 + members.weight,
        }
    }

    /// An array of this type, as Amber lays it out. Scripts are written against Amber, so this follows it even where
    /// it pads more than the standard does: see `docs/amber.md`.
    pub fn layout(&self, packing: Packing) -> Result<Layout, String> {
        let mut cursor = Cursor { packing, fields: Vec::new(), end: 0, takes_scalars: false };
        cursor.place(self, None)?;
        if cursor.end > limits::BUFFER_BYTES {
            return Err(format!("one element is past the limit of {} MiB for a buffer", limits::BUFFER_BYTES >> 20));
        }
        Ok(Layout { fixed: Vec::new(), element: cursor.fields, stride: cursor.end })
    }

    fn alignment(&self, packing: Packing) -> usize {
        let (own, is_aggregate) = match self {
            Self::Numeric(one) => (one.rows.next_power_of_two() * one.scalar.bytes(), one.in_array || one.columns > 1),
            Self::Struct(members) => (members.widest_alignment(packing), true),
        };
        if is_aggregate && packing == Packing::Std140 { own.next_multiple_of(16) } else { own }
    }
}

impl Struct {
    fn widest_alignment(&self, packing: Packing) -> usize {
        self.members.iter().map(|member| member.of.alignment(packing)).max().unwrap_or(1)
    }
}

struct Cursor {
    packing: Packing,
    fields: Vec<Field>,
    /// After the last field and its padding.
    end: usize,
    /// A following scalar may go into that padding.
    takes_scalars: bool,
}

impl Cursor {
    fn last_field_end(&self) -> usize {
        self.fields.last().map_or(0, |field| field.end())
    }

    fn pad_to(&mut self, end: usize, what: &str) -> Result<(), String> {
        if end < self.last_field_end() {
            return Err(format!(
                "{what} is too small: the values before it need {} more bytes",
                self.last_field_end() - end
            ));
        }
        (self.end, self.takes_scalars) = (end, false);
        Ok(())
    }

    fn place(&mut self, of: &Type, matrix_stride: Option<usize>) -> Result<(), String> {
        match of {
            Type::Numeric(numeric) => self.place_numeric(*numeric, matrix_stride),
            Type::Struct(members) => self.place_struct(members),
        }
    }

    fn place_numeric(&mut self, numeric: Numeric, matrix_stride: Option<usize>) -> Result<(), String> {
        let Numeric { scalar, rows, columns, in_array } = numeric;
        let size = scalar.bytes();
        if self.takes_scalars && rows == 1 && !in_array && self.last_field_end() + size <= self.end {
            self.fields.push(Field { offset: self.last_field_end(), scalar });
            return Ok(());
        }
        let is_padded = rows == 3 || self.packing == Packing::Std140 && (in_array || columns > 1);
        for _ in 0..columns {
            let start = self.end;
            self.fields.extend((0..rows).map(|row| Field { offset: start + row * size, scalar }));
            self.pad_to(start + matrix_stride.unwrap_or(size * if is_padded { 4 } else { rows }), "MATRIX_STRIDE")?;
        }
        self.takes_scalars = columns == 1;
        Ok(())
    }

    fn place_struct(&mut self, of: &Struct) -> Result<(), String> {
        let (start, alignment) = (self.end, of.widest_alignment(self.packing));
        self.takes_scalars = false;
        for member in &of.members {
            if let Some(offset) = member.offset {
                self.pad_to(start + offset, "a member's OFFSET")?;
            }
            let before = self.end;
            self.place(&member.of, member.matrix_stride)?;
            if let Some(stride) = member.array_stride {
                self.pad_to(before + stride, "ARRAY_STRIDE")?;
            }
            if (before + 1..before + alignment).contains(&self.end) {
                (self.end, self.takes_scalars) = (before + alignment, true);
            }
        }
        let size = self.end - start;
        match of.stride {
            Some(stride) => self.pad_to(start + stride, "the struct's STRIDE"),
            None if self.packing == Packing::Std140 && !size.is_multiple_of(16) => {
                self.pad_to(start + size.next_multiple_of(16), "the struct")
            }
            None => Ok(()),
        }
    }
}
