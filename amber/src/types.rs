//! The names of data types in Amber's two languages.

use crate::lexer::Lexer;
use crate::placement;
use cts_gen_model::layout::Layout;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;
use cts_gen_spirv::types::{Numeric, Rules, Type};
use regex::Regex;
use std::sync::LazyLock;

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

const OPENGL_SCALARS: [(&str, &str); 9] = [
    ("byte", "i8"),
    ("ubyte", "u8"),
    ("short", "i16"),
    ("ushort", "u16"),
    ("int", "i32"),
    ("uint", "u32"),
    ("half", "f16"),
    ("float", "f32"),
    ("double", "f64"),
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

fn shaped(scalar: Scalar, columns: usize, components: usize) -> Numeric {
    Numeric { scalar, components, columns }
}

/// The type itself, or the element of one that is written with `[]`.
pub fn numeric_in(of: &Type) -> Option<Numeric> {
    match of {
        Type::Array(array) => array.element.numeric(),
        _ => of.numeric(),
    }
}

/// `uint8`, `vec3<float>`, `mat2x4<double>` or `int32[]`.
pub fn of_amberscript(name: &str) -> Option<Type> {
    static SHAPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:vec|mat([2-4])x)([2-4])<(\w+)>$"));
    let scalar = |name: &str| AMBERSCRIPT_SCALARS.iter().find(|(known, _)| *known == name)?.1.parse().ok();
    let element = name.strip_suffix("[]").unwrap_or(name);
    let plain = match SHAPED.captures(element) {
        Some(parts) => shaped(scalar(&parts[3])?, side(parts.get(1)).unwrap_or(1), side(parts.get(2))?),
        None => shaped(scalar(element)?, 1, 1),
    };
    Some(if element == name { Type::Numeric(plain) } else { Type::array(Type::Numeric(plain), None, None) })
}

/// GLSL's names: `uint`, `int64_t`, `u8vec3` or `dmat2x3`.
pub fn of_vkscript(name: &str) -> Option<Numeric> {
    static SHAPED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(|d|i|u|[iuf](?:8|16|32|64))(?:(vec)([2-4])?|mat(?:([2-4])(?:x([2-4]))?)?)$"));
    let Some(parts) = SHAPED.captures(name) else {
        let sized = name.strip_suffix("_t").unwrap_or(name);
        let own = match sized {
            "int" => "int32",
            "uint" => "uint32",
            other => other,
        };
        return of_amberscript(own)?.numeric().filter(|numeric| numeric.components == 1);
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
    Some(shaped(scalar.parse().ok()?, columns, rows))
}

/// A `VkFormat` such as `R8G8B8A8_UNORM`. Its values are the stored integers or floats; a packed one is one integer.
fn of_format(name: &str) -> Option<Numeric> {
    static FORMAT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^((?:[RGBADEX][0-9]+){1,4})_(SRGB|([US])(NORM|SCALED|INT|FLOAT))(?:_PACK(8|16|32))?$")
    });
    let parts = FORMAT.captures(name)?;
    if let Some(width) = parts.get(5) {
        return Some(shaped(format!("u{}", width.as_str()).parse().ok()?, 1, 1));
    }
    let widths: Vec<&str> = parts[1].split(char::is_alphabetic).skip(1).collect();
    let letter = match (parts.get(3).map(|sign| sign.as_str()), parts[2].ends_with("FLOAT")) {
        (_, true) => 'f',
        (Some("S"), _) => 'i',
        _ => 'u',
    };
    let scalar = format!("{letter}{}", widths[0]).parse().ok()?;
    widths.iter().all(|width| *width == widths[0]).then(|| shaped(scalar, 1, widths.len()))
}

/// What a buffer's elements are.
#[derive(Clone)]
pub enum Element {
    Typed(Type),
    /// A format whose channels differ in type, such as `D32_SFLOAT_S8_UINT`.
    Mixed(Layout),
}

/// A format by Vulkan's name, or by OpenGL's for a stored type and a shader's, such as `ubyte/uvec4`.
/// Amber also takes names that Vulkan lacks, which then serve only as types.
pub fn format(name: &str) -> Option<(Element, Option<TexelFormat>)> {
    if let Some((stored, seen)) = name.split_once('/') {
        let stored = OPENGL_SCALARS.iter().find(|(known, _)| *known == stored)?.1.parse().ok()?;
        return format(TexelFormat::holding(stored, of_vkscript(seen)?.components)?.name());
    }
    let known = TexelFormat::named(name).filter(|known| known.name() == name);
    match of_format(name) {
        Some(numeric) => Some((Element::Typed(Type::Numeric(numeric)), known)),
        None => known.map(|known| (Element::Mixed(known.layout()), Some(known))),
    }
}

/// The format whose texels are this scalar or vector.
pub fn format_holding(of: &Type) -> Option<TexelFormat> {
    let texel = numeric_in(of).filter(|texel| texel.columns == 1)?;
    TexelFormat::holding(texel.scalar, texel.components)
}

impl Element {
    /// That of an array of them.
    pub fn layout(&self, rules: Rules) -> Result<Layout, String> {
        match self {
            Self::Typed(of) => placement::layout(of, rules),
            Self::Mixed(layout) => Ok(layout.clone()),
        }
    }
}

/// Reads the name of one of Vulkan's formats. Gives it with the layout that Amber gives an array of it.
pub fn read_format(lexer: &mut Lexer) -> cts_gen_input::Result<(TexelFormat, Layout)> {
    let found = vulkan_format(lexer.take());
    found.ok_or_else(|| lexer.not_one_of("a format", TexelFormat::names()))
}

pub fn vulkan_format(name: &str) -> Option<(TexelFormat, Layout)> {
    let (element, known) = format(name)?;
    Some((known?, element.layout(Rules::Std430).ok()?))
}

fn side(digit: Option<regex::Match>) -> Option<usize> {
    digit?.as_str().parse().ok()
}
