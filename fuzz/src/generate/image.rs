//! Images of integers, whose texels are exact: fetches, samples and gathers at any place, and each row's own texel.

use super::builder::{Builder, Id, WORD, of};
use super::shared::{COMMUTING, DEVICE, RELAXED};
use crate::code;
use crate::program::{Buffer, Keeper};
use crate::tree::Global;
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;

const TEXEL: Numeric = of(Scalar::U32, 4);
const LEVELS: u64 = 3;
/// Each has a texel for each row. With layers, those come last.
const SHAPES: [(&str, &[u64], &str); 4] = [
    ("1D", &[128], "128"),
    ("2D", &[16, 8], "16x8"),
    ("3D", &[8, 4, 4], "8x4x4"),
    ("2DArray", &[8, 4, 4], "8x4 layers=4"),
];
/// Those that Vulkan requires for storage images, with the largest value of a channel.
const FORMATS: [(&str, u64); 4] =
    [("R32ui", u32::MAX as u64), ("Rgba8ui", 0xff), ("Rgba16ui", 0xffff), ("Rgba32ui", u32::MAX as u64)];

/// The program's image for this `purpose`, which is declared on first use.
fn descriptor(b: &mut Builder, purpose: &str, of: &str, size: String) -> Id {
    let id = format!("%{purpose}_descriptor");
    if b.tree.globals.iter().all(|global| global.id != id) {
        let (settings, keeper) = (vec![("images", purpose.into(), size)], Keeper::Variables(vec![id.clone()]));
        b.tree.globals.push(Global {
            id: id.clone(),
            definition: format!("OpVariable %ptr_UniformConstant_{of} UniformConstant"),
            specialization: None,
            image: Some(Buffer { settings, keeper, ..Buffer::named(purpose) }),
        });
    }
    id
}

/// Any coordinate below `sides`, which are powers of two.
fn anywhere(b: &mut Builder, sides: &[u64]) -> (Id, Numeric) {
    let kind = of(Scalar::U32, sides.len());
    let (x, masks) = (b.shaped(kind, 1), sides.iter().map(|side| side - 1).collect::<Vec<_>>());
    (b.op("BitwiseAnd", kind, &[&x, &code::constant(kind, &masks)]), kind)
}

fn floats(values: impl Iterator<Item = f64>) -> Id {
    let bits: Vec<u64> = values.map(|value| FloatFormat::F32.round_f64(value, Rounding::NearestEven)).collect();
    code::constant(of(Scalar::Float(FloatFormat::F32), bits.len()), &bits)
}

/// A fetch, a sample, a gather or a query.
pub fn sampled(b: &mut Builder, kind: Numeric, _: u32) -> Option<Id> {
    let (shape, sides, size) = SHAPES[b.mix.image % SHAPES.len()];
    let (image_type, spatial) = (format!("image_u32_{shape}"), sides.len() - usize::from(shape.ends_with("Array")));
    let variable = descriptor(b, "sampled", &format!("sampled_{image_type}"), format!("{size} levels={LEVELS}"));
    let both = b.op("Load", format!("sampled_{image_type}"), &[&variable]);
    let level = |b: &mut Builder| {
        if b.chance(50) {
            return format!("%u32_{}", b.random.below(LEVELS as usize));
        }
        let any = b.shaped(WORD, 0);
        b.with_number(&["UMod"], WORD, &any, LEVELS)
    };
    let mut names = vec!["ImageFetch", "ImageFetch", "ImageSampleExplicitLod", "ImageQuerySizeLod"];
    names.extend(shape.starts_with("2D").then_some("ImageGather"));
    let name = b.name(&names);
    if name == "ImageQuerySizeLod" {
        let (image, level, own) = (b.op("Image", image_type, &[&both]), level(b), of(Scalar::U32, sides.len()));
        let size = b.op(name, own, &[&image, &level]);
        return Some(b.adapt(&size, own, kind));
    }
    if name == "ImageFetch" {
        let smallest = |(axis, side): (usize, &u64)| if axis < spatial { side >> (LEVELS - 1) } else { *side };
        let (at, _) = anywhere(b, &sides.iter().enumerate().map(smallest).collect::<Vec<_>>());
        let (image, level) = (b.op("Image", image_type, &[&both]), level(b));
        let texel = b.op(name, TEXEL, &[&image, &at, "Lod", &level]);
        return Some(b.adapt(&texel, TEXEL, kind));
    }
    // A sample is at a texel's centre and a gather at a corner, so that no rounding changes which texels they take.
    let ((at, own), offset) = (anywhere(b, sides), if name == "ImageGather" { 0.0 } else { 0.5 });
    let (real, axes) = (of(Scalar::Float(FloatFormat::F32), own.components), 0..sides.len());
    let at = b.op("ConvertUToF", real, &[&at]);
    let at = b.op("FAdd", real, &[&at, &floats(axes.clone().map(|axis| if axis < spatial { offset } else { 0.0 }))]);
    let scales = floats(axes.map(|axis| if axis < spatial { 1.0 / sides[axis] as f64 } else { 1.0 }));
    let at = b.op("FMul", real, &[&at, &scales]);
    let last = if name == "ImageGather" { format!("%u32_{}", b.random.below(4)) } else { "Lod %f32_0".into() };
    let texel = b.op(name, TEXEL, &[&both, &at, &last]);
    Some(b.adapt(&texel, TEXEL, kind))
}

/// The storage image, the coordinate of the row's texel, and the largest value of a channel.
fn own_texel(b: &mut Builder) -> (Id, Id, u64) {
    let ((shape, sides, size), (format, most)) = (SHAPES[b.mix.image % 4], FORMATS[b.mix.image / 4 % 4]);
    let image_type = format!("image_u32_{shape}_{format}");
    let variable = descriptor(b, "stored", &image_type, size.into());
    let (row, mut before, mut parts) = (b.scope.row.clone(), 1, Vec::new());
    for side in sides {
        let part = b.with_number(&["UDiv"], WORD, &row, before);
        parts.push(b.with_number(&["UMod"], WORD, &part, *side));
        before *= side;
    }
    let at = match &parts[..] {
        [only] => only.clone(),
        _ => b.op("CompositeConstruct", of(Scalar::U32, parts.len()), &[&parts.join(" ")]),
    };
    (b.op("Load", image_type, &[&variable]), at, most)
}

pub fn write(b: &mut Builder) -> Option<()> {
    let ((image, at, most), x) = (own_texel(b), b.shaped(TEXEL, 2));
    let x = b.with_number(&["BitwiseAnd", "UMin"], TEXEL, &x, most);
    b.effect("ImageWrite", &[&image, &at, &x]);
    Some(())
}

pub fn read(b: &mut Builder, kind: Numeric, _: u32) -> Option<Id> {
    b.tree.stage.has_workgroups().then(|| {
        let (image, at, _) = own_texel(b);
        let texel = b.op("ImageRead", TEXEL, &[&image, &at]);
        b.adapt(&texel, TEXEL, kind)
    })
}

/// Updates any texel, with the same atomic throughout the program.
pub fn count(b: &mut Builder) -> Option<()> {
    b.tree.stage.has_workgroups().then(|| {
        let ((shape, sides, size), name) = (SHAPES[b.mix.image % 4], COMMUTING[b.mix.image % COMMUTING.len()]);
        let variable = descriptor(b, "counted", &format!("image_u32_{shape}_R32ui"), size.into());
        let ((at, _), x) = (anywhere(b, sides), b.shaped(WORD, 1));
        let pointer = b.op("ImageTexelPointer", "ptr_Image_u32".to_owned(), &[&variable, &at, "%u32_0"]);
        b.op(name, WORD, &[&pointer, DEVICE, RELAXED, &x]);
    })
}
