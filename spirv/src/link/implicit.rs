//! Ids that declare themselves by their names.

use super::images;
use crate::types::Numeric;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use std::collections::HashMap;

/// The bits of each scalar that the case bakes in, and its `SpecId` if it has one, by [`BakedUse::leaf`].
pub type Baked = HashMap<String, (u64, Option<u32>)>;

/// An id such as `%baked_a_7_v3i32`: the eighth constant from the case's values for `a`.
/// `%spec_a_7_v3i32` is the same as a specialization constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BakedUse<'a> {
    pub specialized: bool,
    pub name: &'a str,
    pub index: usize,
    pub type_name: Numeric,
}

impl<'a> BakedUse<'a> {
    /// `id` is without its `%`.
    pub fn parse(id: &'a str) -> Option<Self> {
        let (specialized, rest) = match id.split_once('_')? {
            ("baked", rest) => (false, rest),
            ("spec", rest) => (true, rest),
            _ => return None,
        };
        let (rest, type_name) = rest.rsplit_once('_')?;
        let (name, index) = rest.rsplit_once('_')?;
        Some(Self { specialized, name, index: index.parse::<u16>().ok()?.into(), type_name: type_name.parse().ok()? })
    }

    /// The id of one of its scalars.
    pub fn leaf(&self, leaf: usize) -> String {
        let id = format!(
            "{}_{}_{}_{}",
            if self.specialized { "spec" } else { "baked" },
            self.name,
            self.index,
            self.type_name
        );
        if self.type_name.leaves() == 1 { id } else { format!("{id}_{leaf}") }
    }

    fn declare(&self, id: &str, baked: &Baked) -> Option<String> {
        let (scalar, kind) = (self.type_name.scalar, if self.specialized { "OpSpecConstant" } else { "OpConstant" });
        let leaves: Vec<String> = (0..self.type_name.leaves()).map(|leaf| self.leaf(leaf)).collect();
        let mut text = String::new();
        for leaf in &leaves {
            let (bits, spec_id) = baked.get(leaf)?;
            text += &scalar_constant(leaf, kind, scalar, *bits);
            text.extend(spec_id.map(|number| format!("OpDecorate %{leaf} SpecId {number}\n")));
        }
        Some(text + &composite(id, kind, self.type_name, &leaves))
    }
}

const INPUTS: [(&str, &str); 23] = [
    ("GlobalInvocationId", "v3u32"),
    ("LocalInvocationId", "v3u32"),
    ("WorkgroupId", "v3u32"),
    ("NumWorkgroups", "v3u32"),
    ("LocalInvocationIndex", "u32"),
    ("VertexIndex", "u32"),
    ("InstanceIndex", "u32"),
    ("PrimitiveId", "u32"),
    ("InvocationId", "u32"),
    ("PatchVertices", "u32"),
    ("TessCoord", "v3f32"),
    ("FragCoord", "v4f32"),
    ("FrontFacing", "bool"),
    ("HelperInvocation", "bool"),
    ("SubgroupSize", "u32"),
    ("SubgroupLocalInvocationId", "u32"),
    ("SubgroupId", "u32"),
    ("NumSubgroups", "u32"),
    ("SubgroupEqMask", "v4u32"),
    ("SubgroupGeMask", "v4u32"),
    ("SubgroupGtMask", "v4u32"),
    ("SubgroupLeMask", "v4u32"),
    ("SubgroupLtMask", "v4u32"),
];
const OUTPUTS: [(&str, &str); 5] = [
    ("Position", "v4f32"),
    ("PointSize", "f32"),
    ("TessLevelOuter", "arr4_f32"),
    ("TessLevelInner", "arr2_f32"),
    ("FragDepth", "f32"),
];

/// The instructions that declare `%id`, if its name says what it is.
pub fn declare(id: &str, baked: &Baked) -> Result<Option<String>, String> {
    if let Ok(name) = id.parse::<Numeric>() {
        return Ok(Some(format!("%{id} = {}", numeric_type(name))));
    }
    if let Some(constant) = BakedUse::parse(id) {
        return Ok(constant.declare(id, baked));
    }
    for (class, built_ins) in [("Input", &INPUTS[..]), ("Output", &OUTPUTS[..])] {
        if let Some((_, pointee)) = built_ins.iter().find(|(name, _)| *name == id) {
            let patch = if id.starts_with("TessLevel") { format!("OpDecorate %{id} Patch") } else { String::new() };
            return Ok(Some(format!(
                "%{id} = OpVariable %ptr_{class}_{pointee} {class} OpDecorate %{id} BuiltIn {id} {patch}"
            )));
        }
    }
    let ids = |names: &str| names.split('_').map(|name| format!(" %{name}")).collect::<String>();
    let definition = match id.split_once('_').unwrap_or((id, "")) {
        ("void", "") => "OpTypeVoid".into(),
        ("true", "") => "OpConstantTrue %bool".into(),
        ("false", "") => "OpConstantFalse %bool".into(),
        ("glsl", "") => "OpExtInstImport \"GLSL.std.450\"".into(),
        ("sampler", "") => "OpTypeSampler".into(),
        (_, "") => return Ok(None),
        ("sampled", image) if image.starts_with("image_") => format!("OpTypeSampledImage %{image}"),
        ("image", rest) => match images::image_type(rest) {
            Some(definition) => definition,
            None => return Ok(None),
        },
        ("null", of) => format!("OpConstantNull %{of}"),
        ("undef", of) => format!("OpUndef %{of}"),
        ("struct", members) => format!("OpTypeStruct{}", ids(members)),
        ("fn", signature) => format!("OpTypeFunction{}", ids(signature)),
        ("matrix", rest) => match cooperative_matrix(rest) {
            Some(definition) => definition,
            None => return Ok(None),
        },
        ("ptr", rest) => match rest.split_once('_') {
            Some((class, pointee)) => format!("OpTypePointer {class} %{pointee}"),
            None => return Ok(None),
        },
        (first, rest) => match (first.strip_prefix("arr").map(str::parse::<u32>), first.parse()) {
            (Some(Ok(length)), _) => format!("OpTypeArray %{rest} %u32_{length}"),
            (_, Ok(name)) => return constant(id, name, rest).map(Some),
            _ => return Ok(None),
        },
    };
    Ok(Some(format!("%{id} = {definition}")))
}

/// From `a_16x8_f16`: the use (`a`, `b`, or `c` for an accumulator), the rows and columns, and the component.
fn cooperative_matrix(name: &str) -> Option<String> {
    let [usage, shape, component] = name.split('_').collect::<Vec<_>>()[..] else { return None };
    let usage = ["a", "b", "c"].iter().position(|known| *known == usage)?;
    let (rows, columns) = shape.split_once('x')?;
    Some(format!("OpTypeCooperativeMatrixKHR %{component} %u32_3 %u32_{rows} %u32_{columns} %u32_{usage}"))
}

fn numeric_type(name: Numeric) -> String {
    match (name.part(), name.scalar) {
        (Some((column, count)), _) if name.columns > 1 => format!("OpTypeMatrix %{column} {count}"),
        (Some((scalar, count)), _) => format!("OpTypeVector %{scalar} {count}"),
        (None, Scalar::Bool) => "OpTypeBool".into(),
        (None, Scalar::Int { width, signed }) => format!("OpTypeInt {width} {}", u8::from(signed)),
        (None, Scalar::Float(FloatFormat::BF16)) => "OpTypeFloat 16 BFloat16KHR".into(),
        (None, Scalar::Float(format)) => format!("OpTypeFloat {}", format.width()),
    }
}

/// `%i32_m5`, `%f32_1p5`, `%f16_0x3c00` (the bits), `%v3u32_1_2_3`, or `%v3u32_7` with all components equal.
fn constant(id: &str, name: Numeric, numbers: &str) -> Result<String, String> {
    let scalar = name.scalar;
    if name.leaves() == 1 {
        let text = if numbers.starts_with("0x") {
            format!("bits({numbers})")
        } else {
            numbers.replace('m', "-").replace('p', ".")
        };
        return Ok(scalar_constant(id, "OpConstant", scalar, scalar.parse(&text).map_err(|error| error.to_string())?));
    }
    let mut leaves: Vec<String> = numbers.split('_').map(|number| format!("{scalar}_{number}")).collect();
    if leaves.len() == 1 {
        leaves = vec![leaves[0].clone(); name.leaves()];
    }
    if leaves.len() != name.leaves() {
        return Err(format!("{name} takes one number or {}, not {}", name.leaves(), leaves.len()));
    }
    Ok(composite(id, "OpConstant", name, &leaves))
}

fn scalar_constant(id: &str, kind: &str, scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Bool => format!("%{id} = {kind}{} %bool\n", if bits == 0 { "False" } else { "True" }),
        _ => format!("%{id} = {kind} %{scalar} {}\n", literal(scalar, bits)),
    }
}

fn composite(id: &str, kind: &str, name: Numeric, leaves: &[String]) -> String {
    let Some((part, _)) = name.part() else { return String::new() };
    let (mut text, mut parts) = (String::new(), leaves.to_vec());
    if name.columns > 1 {
        parts = (0..name.columns).map(|column| format!("{id}_column{column}")).collect();
        text.extend(
            parts.iter().zip(leaves.chunks(name.components)).map(|(id, leaves)| composite(id, kind, part, leaves)),
        );
    }
    text + &format!("%{id} = {kind}Composite %{name} %{}\n", parts.join(" %"))
}

/// Text that the assembler reads as exactly these bits.
pub fn literal(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        Some(FloatFormat::BF16) => crate::bfloat16::raw(bits),
        Some(format) if !is_short_decimal(format, bits) => hex_float(format, bits),
        _ => scalar.decimal(bits),
    }
}

fn is_short_decimal(format: FloatFormat, bits: u64) -> bool {
    let value = format.to_f64(bits);
    value.abs() < 4096.0 && (value * 16.0).fract() == 0.0
}

/// The assembler takes an exponent one past the largest for infinities and NaNs.
fn hex_float(format: FloatFormat, bits: u64) -> String {
    let (width, magnitude) = (format.fraction_bits(), format.abs(bits));
    let shift = if magnitude < format.min_normal() { magnitude.leading_zeros() + width - 63 } else { 0 };
    let exponent = (magnitude >> width).max(1) as i32 - format.max_exponent() - shift as i32;
    let fraction = ((magnitude << shift) & (format.min_normal() - 1)) << (width.next_multiple_of(4) - width);
    let digits = format!(".{fraction:0digits$x}", digits = width.div_ceil(4) as usize);
    let sign = if format.is_negative(bits) { "-" } else { "" };
    format!("{sign}0x1{}p{exponent:+}", digits.trim_end_matches('0').trim_end_matches('.'))
}
