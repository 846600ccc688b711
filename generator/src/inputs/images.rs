//! The shapes and formats of a case's images: what the module says of them, then the `images` key.

use crate::inputs::buffers::{BufferRecipe, Preset, assign};
use crate::inputs::case_keys::CaseKeys;
use crate::inputs::values::Word;
use cts_gen_input::{Error, Result, limits};
use cts_gen_model::image::{FormatFeature, Image, ViewKind};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;
use cts_gen_reference::execution::Picture;
use cts_gen_spirv::image::{ImageType, format_named};
use cts_gen_spirv::{Resource, Shader};
use spirv::{Dim, Op};
use std::collections::BTreeSet;

const DEFAULT_LAYERS: u32 = 3;
const DEFAULT_CUBES: u32 = 2;
const DEFAULT_LEVELS: u32 = 3;

/// What the instructions do with an image, or with the images that a sampler is joined to.
#[derive(Clone)]
pub struct Usage {
    /// `None` for an attachment or an attribute, and for a sampler that nothing uses.
    pub declared: Option<ImageType>,
    /// The type as which they take a texel's components.
    pub scalar: Scalar,
    /// The fewest components that a write gives.
    pub components: usize,
    pub features: BTreeSet<FormatFeature>,
}

impl Usage {
    pub fn of(shader: &Shader, resource: &Resource) -> Self {
        let (module, accesses) = (shader.module, shader.accesses_to(resource.id));
        let declared = module.image_type_of(resource.id).or_else(|| module.image_type_of(accesses.first()?.1.image));
        let mut usage = Self::plain(declared.map_or(Scalar::U32, |image| image.sampled_type), 4);
        usage.declared = declared;
        for (instruction, access) in accesses {
            let Some(image) = declared.filter(|_| access.coordinate.is_some()) else { continue };
            let (opcode, has_no_format) = (instruction.class.opcode, image.declared_format().is_none());
            usage.scalar = access.texel_type(image);
            let written = access.texel.and_then(|texel| Some(shader.declared(module.type_of(texel)?)?.leaves()));
            usage.components = usage.components.min(written.unwrap_or(4));
            let features = [
                (FormatFeature::Atomic, opcode == Op::ImageTexelPointer),
                (FormatFeature::ReadWithoutFormat, opcode == Op::ImageRead && has_no_format),
                (FormatFeature::WriteWithoutFormat, opcode == Op::ImageWrite && has_no_format),
                (FormatFeature::DepthComparison, access.reference.is_some()),
            ];
            usage.features.extend(features.into_iter().filter_map(|(feature, is_needed)| is_needed.then_some(feature)));
        }
        usage
    }

    pub fn plain(scalar: Scalar, components: usize) -> Self {
        Self { declared: None, scalar, components, features: BTreeSet::new() }
    }

    pub fn compares(&self) -> bool {
        self.features.contains(&FormatFeature::DepthComparison)
    }

    /// One that holds the shader's values as they are. Devices have no images of three channels.
    fn default_format(&self) -> Option<TexelFormat> {
        let components = match self.components {
            _ if self.compares() => return TexelFormat::named("D32_SFLOAT"),
            _ if self.scalar.width() == 64 => 1,
            3 => 2,
            count => count,
        };
        self.declared.and_then(ImageType::declared_format).or_else(|| TexelFormat::holding(self.scalar, components))
    }

    /// Its sides are unequal, so that a swapped coordinate shows.
    pub fn default_picture(&self) -> Option<Picture> {
        let (declared, format) = (self.declared?, self.default_format()?);
        let kind = declared.view_kind()?;
        let extent = match declared.dim {
            Dim::DimBuffer => [256, 1, 1],
            Dim::Dim1D => [48, 1, 1],
            Dim::Dim3D => [12, 8, 5],
            Dim::DimCube => [12, 12, 1],
            _ => [24, 16, 1],
        };
        let layers = match kind {
            ViewKind::Cube => 6,
            ViewKind::CubeArray => 6 * DEFAULT_CUBES,
            _ if kind.is_array() => DEFAULT_LAYERS,
            _ => 1,
        };
        let levels = if self.has_levels() { DEFAULT_LEVELS } else { 1 };
        Some(Picture {
            image: Image { format, dimensions: kind.dimensions(), extent, levels, layers, samples: 1 },
            kind,
        })
    }

    fn has_levels(&self) -> bool {
        self.declared.is_some_and(|image| !image.is_storage && image.dim != Dim::DimBuffer)
    }

    /// The format that a word names, if the shader can take it.
    pub fn format(&self, word: &Word) -> Result<TexelFormat> {
        let Some(format) = TexelFormat::named(&word.text).or_else(|| format_named(&word.text)) else {
            let error = word.place.error(format!("`{}` is no size, format, `levels=` or `layers=`", word.text));
            return Err(error.suggest(&word.text.to_uppercase(), TexelFormat::names()));
        };
        let cause = match self.declared.and_then(ImageType::declared_format) {
            Some(declared) if declared != format => format!("the module declares the format {declared}"),
            _ if format.has_stencil() => "a shader here sees no stencil".into(),
            _ if !format.suits(self.scalar) => format!("the shader takes its components as {}", self.scalar),
            _ if self.compares() && !format.has_depth() => "the shader compares depths".into(),
            _ => return Ok(format),
        };
        Err(word.place.error(format!("the format cannot be {format}, since {cause}")))
    }
}

impl BufferRecipe {
    /// Its values become texels.
    pub fn set_picture(&mut self, picture: Picture) {
        (self.layout, self.length) = (picture.image.format.layout(), Some(picture.image.texels()));
        (self.picture, self.preset) = (Some(picture), Some(Preset::Distinct));
    }

    pub fn holds_depths(&self) -> bool {
        self.picture.as_ref().is_some_and(|picture| picture.image.format.has_depth())
    }

    /// VUID-vkCmdCopyBufferToImage-pRegions-07931
    pub fn check_depths(&self, values: &[u64]) -> Result<()> {
        let Some(format) =
            self.layout.element.first().filter(|_| self.holds_depths()).and_then(|one| one.scalar.format())
        else {
            return Ok(());
        };
        match values.iter().map(|bits| format.to_f64(*bits)).find(|depth| !(0.0..=1.0).contains(depth)) {
            Some(depth) => {
                Err(Error::new(format!("`{}` holds depths, which are from 0 to 1, and not {depth}", self.name)))
            }
            None => Ok(()),
        }
    }
}

/// `images: {picture: 24x16 rgba8 levels=2 layers=3}`. Each word may be left out.
pub fn read(case: CaseKeys, buffers: &mut [BufferRecipe]) -> Result<()> {
    for (index, _, entry, value) in assign(buffers, &case.given(case.keys.entries("images")?)?)? {
        let buffer = &mut buffers[index];
        let Some((mut picture, usage)) = buffer.picture.clone().zip(buffer.usage.clone()) else {
            return Err(entry.place.error(format!("`{}` is no image, texel buffer or attachment", buffer.name)));
        };
        let (mut levels, mut seen) = (None, Vec::new());
        for word in value.words()? {
            let what = apply(&word, &usage, &mut picture, &mut levels)?;
            if seen.contains(&what) {
                return Err(word.place.error(format!("`{}` is given its {what} twice", buffer.name)));
            }
            seen.push(what);
        }
        let image = &mut picture.image;
        image.levels = levels.unwrap_or(image.levels.min(image.most_levels()));
        check(&picture).map_err(|error| error.at(&value.place))?;
        buffer.set_picture(picture);
        buffer.has_stated_size = seen.iter().any(|what| *what != "format");
    }
    Ok(())
}

/// Gives what the word sets.
fn apply(
    word: &Word,
    usage: &Usage,
    Picture { image, kind }: &mut Picture,
    levels: &mut Option<u32>,
) -> Result<&'static str> {
    let refuse = |cause: &str| Err(word.place.error(cause));
    match word.setting() {
        Some(("levels", _)) if !usage.has_levels() => refuse("only a sampled image has levels"),
        Some(("layers", _)) if !kind.is_array() => refuse("only an image that is arrayed has layers"),
        Some(("levels", count)) => {
            *levels = Some(word.count(count)?);
            Ok("levels")
        }
        Some(("layers", count)) => {
            image.layers = word.count(count)? * if kind.is_cube() { 6 } else { 1 };
            Ok("layers")
        }
        _ if word.is_size() && usage.declared.is_none() => refuse("an attachment has the size that `draw` gives"),
        _ if word.is_size() => {
            let sides = word.sides(image.dimensions as usize)?;
            image.extent[..sides.len()].copy_from_slice(&sides);
            Ok("size")
        }
        _ => {
            let format = usage.format(word)?;
            if usage.declared.is_none() && format.has_depth() != image.format.has_depth() {
                return refuse("a depth format is for the depth attachment, and for no other");
            }
            image.format = format;
            Ok("format")
        }
    }
}

fn check(Picture { image, kind }: &Picture) -> Result<()> {
    let values =
        image.texels_before(image.levels.min(image.most_levels())).saturating_mul(image.format.layout().element.len());
    Err(Error::new(match () {
        () if kind.is_cube() && image.extent[0] != image.extent[1] => "a cube's faces are square".into(),
        () if image.levels > image.most_levels() => {
            format!("that size has room for only {} levels", image.most_levels())
        }
        () if values > limits::VALUES => format!("the image is past the limit of {} values", limits::VALUES),
        () => return Ok(()),
    }))
}
