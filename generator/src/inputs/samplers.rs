//! A case's samplers: what the module needs of them, then the `samplers` key.

use crate::inputs::buffers::{BufferRecipe, assign};
use crate::inputs::case_keys::CaseKeys;
use crate::inputs::images::Usage;
use crate::inputs::values::Word;
use cts_gen_input::Result;
use cts_gen_model::image::{AddressMode, Border, CompareOp, Filter, Sampler};

/// The least that `maxSamplerLodBias` may be.
const MOST_BIAS: f32 = 2.0;

const FILTERS: [(&str, Filter); 2] = [("nearest", Filter::Nearest), ("linear", Filter::Linear)];
const ADDRESS_MODES: [(&str, AddressMode); 5] = [
    ("repeat", AddressMode::Repeat),
    ("mirrored_repeat", AddressMode::MirroredRepeat),
    ("clamp_to_edge", AddressMode::ClampToEdge),
    ("clamp_to_border", AddressMode::ClampToBorder),
    ("mirror_clamp_to_edge", AddressMode::MirrorClampToEdge),
];
/// For floats, and for integers.
const BORDERS: [(&str, [Border; 2]); 3] = [
    ("transparent_black", [Border::FloatTransparentBlack, Border::IntTransparentBlack]),
    ("opaque_black", [Border::FloatOpaqueBlack, Border::IntOpaqueBlack]),
    ("opaque_white", [Border::FloatOpaqueWhite, Border::IntOpaqueWhite]),
];
const COMPARISONS: [(&str, CompareOp); 8] = [
    ("never", CompareOp::Never),
    ("less", CompareOp::Less),
    ("equal", CompareOp::Equal),
    ("less_or_equal", CompareOp::LessOrEqual),
    ("greater", CompareOp::Greater),
    ("not_equal", CompareOp::NotEqual),
    ("greater_or_equal", CompareOp::GreaterOrEqual),
    ("always", CompareOp::Always),
];
const SETTINGS: [&str; 6] = ["mag", "min", "mipmap", "bias", "min_lod", "max_lod"];

/// With any other border, or the other choice of comparing, every sample would be poison.
pub fn default(usage: &Usage) -> Sampler {
    let border = BORDERS[0].1[usize::from(usage.scalar.is_integer())];
    Sampler { border, compare: usage.compares().then_some(CompareOp::Less), ..Sampler::default() }
}

/// What [`read`] takes for it.
pub fn words(sampler: &Sampler) -> String {
    fn name<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
        table.iter().find(|(_, own)| *own == value).map_or("", |(name, _)| name)
    }
    let Sampler { mag_filter, min_filter, mipmap_mode, lod_bias, min_lod, max_lod, .. } = *sampler;
    let filters = [("mag", mag_filter), ("min", min_filter), ("mipmap", mipmap_mode)];
    let mut words = Vec::from(filters.map(|(key, filter)| format!("{key}={}", name(&FILTERS, filter))));
    words.extend(sampler.address_modes.map(|mode| name(&ADDRESS_MODES, mode).to_owned()));
    words.extend(
        BORDERS.iter().find(|(_, borders)| borders.contains(&sampler.border)).map(|(name, _)| name.to_string()),
    );
    words.extend(sampler.compare.map(|test| name(&COMPARISONS, test).to_owned()));
    let usual = Sampler::default();
    let numbers =
        [("bias", lod_bias, usual.lod_bias), ("min_lod", min_lod, usual.min_lod), ("max_lod", max_lod, usual.max_lod)];
    words.extend(numbers.iter().filter(|(_, own, usual)| own != usual).map(|(key, own, _)| format!("{key}={own}")));
    words.join(" ")
}

fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
}

/// `samplers: {picture: linear mipmap=linear clamp_to_edge}`
pub fn read(case: CaseKeys, buffers: &mut [BufferRecipe]) -> Result<()> {
    for (index, _, entry, value) in assign(buffers, &case.given(case.keys.entries("samplers")?)?)? {
        let BufferRecipe { sampler: Some(sampler), usage: Some(usage), .. } = &mut buffers[index] else {
            return Err(entry.place.error(format!("`{}` is no sampler, and is combined with none", entry.key)));
        };
        let mut axis = 0;
        for word in value.words()? {
            match find(&ADDRESS_MODES, &word.text) {
                Some(_) if axis == 3 => {
                    return Err(word.place.error("a sampler has an address mode for each of three axes"));
                }
                // The last one holds for the remaining axes.
                Some(mode) => {
                    sampler.address_modes[axis..].fill(mode);
                    axis += 1;
                }
                None => apply(&word, usage, sampler)?,
            }
        }
        // VUID-VkSamplerCreateInfo-maxLod-01973 and mipLodBias-01069
        if sampler.min_lod > sampler.max_lod || sampler.lod_bias.abs() > MOST_BIAS {
            return Err(value
                .place
                .error(format!("`min_lod` is at most `max_lod`, and `bias` is from -{MOST_BIAS} to {MOST_BIAS}")));
        }
    }
    Ok(())
}

fn apply(word: &Word, usage: &Usage, sampler: &mut Sampler) -> Result<()> {
    let filter = |name| find(&FILTERS, name).ok_or_else(|| word.place.error("a filter is `nearest` or `linear`"));
    match word.setting() {
        Some(("mag", name)) => sampler.mag_filter = filter(name)?,
        Some(("min", name)) => sampler.min_filter = filter(name)?,
        Some(("mipmap", name)) => sampler.mipmap_mode = filter(name)?,
        Some(("bias", number)) => sampler.lod_bias = word.real(number)?,
        Some(("min_lod", number)) => sampler.min_lod = word.real(number)?,
        Some(("max_lod", number)) => sampler.max_lod = word.real(number)?,
        _ if let Some(both) = find(&FILTERS, &word.text) => (sampler.mag_filter, sampler.min_filter) = (both, both),
        _ if let Some(borders) = find(&BORDERS, &word.text) => {
            sampler.border = borders[usize::from(usage.scalar.is_integer())]
        }
        _ if let Some(test) = find(&COMPARISONS, &word.text) => {
            let idle = || word.place.error("no instruction compares depths with this sampler");
            sampler.compare = Some(Some(test).filter(|_| usage.compares()).ok_or_else(idle)?);
        }
        _ => {
            let words = [
                &FILTERS.map(|one| one.0)[..],
                &ADDRESS_MODES.map(|one| one.0),
                &BORDERS.map(|one| one.0),
                &COMPARISONS.map(|one| one.0),
            ];
            let known = words.concat().into_iter().map(str::to_owned).chain(SETTINGS.map(|name| format!("{name}=")));
            return Err(word.place.error(format!("a sampler has no `{}`", word.text)).suggest(&word.text, known));
        }
    }
    Ok(())
}
