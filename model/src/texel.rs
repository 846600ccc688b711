//! The uncompressed formats of texels and vertex attributes (Vulkan, "Formats").

use crate::format::FloatFormat;
use crate::layout::{Field, Layout};
use crate::scalar::Scalar;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A `VkFormat`. Its name says all that there is to know of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TexelFormat {
    name: String,
    channels: Vec<Channel>,
    /// The bits of the one word that holds all channels.
    packed: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel {
    pub component: Component,
    pub bits: u32,
    pub numeric: Numeric,
    /// Which of a texel's values holds it, and from which bit on.
    pub field: usize,
    pub shift: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Component {
    Red,
    Green,
    Blue,
    Alpha,
    Depth,
    Stencil,
    SharedExponent,
    Unused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Ufloat,
    Sfloat,
    Srgb,
}

const COMPONENTS: [(char, Component); 8] = [
    ('R', Component::Red),
    ('G', Component::Green),
    ('B', Component::Blue),
    ('A', Component::Alpha),
    ('D', Component::Depth),
    ('S', Component::Stencil),
    ('E', Component::SharedExponent),
    ('X', Component::Unused),
];

const NUMERICS: [(&str, Numeric); 9] = [
    ("UNORM", Numeric::Unorm),
    ("SNORM", Numeric::Snorm),
    ("USCALED", Numeric::Uscaled),
    ("SSCALED", Numeric::Sscaled),
    ("UINT", Numeric::Uint),
    ("SINT", Numeric::Sint),
    ("UFLOAT", Numeric::Ufloat),
    ("SFLOAT", Numeric::Sfloat),
    ("SRGB", Numeric::Srgb),
];

/// The names of Vulkan 1.0's uncompressed formats, in the order of their numbers, which begin at 1.
fn names() -> Vec<String> {
    const NARROW: &str = "UNORM SNORM USCALED SSCALED UINT SINT SRGB";
    const TEN_BITS: &str = "UNORM SNORM USCALED SSCALED UINT SINT";
    const HALF: &str = "UNORM SNORM USCALED SSCALED UINT SINT SFLOAT";
    const WIDE: &str = "UINT SINT SFLOAT";
    let groups = [
        ("R4G4", "UNORM", "_PACK8"),
        ("R4G4B4A4 B4G4R4A4 R5G6B5 B5G6R5 R5G5B5A1 B5G5R5A1 A1R5G5B5", "UNORM", "_PACK16"),
        ("R8 R8G8 R8G8B8 B8G8R8 R8G8B8A8 B8G8R8A8", NARROW, ""),
        ("A8B8G8R8", NARROW, "_PACK32"),
        ("A2R10G10B10 A2B10G10R10", TEN_BITS, "_PACK32"),
        ("R16 R16G16 R16G16B16 R16G16B16A16", HALF, ""),
        ("R32 R32G32 R32G32B32 R32G32B32A32 R64 R64G64 R64G64B64 R64G64B64A64", WIDE, ""),
        ("B10G11R11 E5B9G9R9", "UFLOAT", "_PACK32"),
        ("D16", "UNORM", ""),
        ("X8_D24", "UNORM", "_PACK32"),
        ("D32", "SFLOAT", ""),
        ("S8 D16_UNORM_S8 D24_UNORM_S8 D32_SFLOAT_S8", "UINT", ""),
    ];
    let mut names = Vec::new();
    for (orders, numerics, suffix) in groups {
        for order in orders.split(' ') {
            names.extend(numerics.split(' ').map(|numeric| format!("{order}_{numeric}{suffix}")));
        }
    }
    names
}

static NAMES: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(names);

impl TexelFormat {
    /// In any letter case, with or without `VK_FORMAT_`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_uppercase();
        let name = NAMES.iter().find(|known| *known == name.strip_prefix("VK_FORMAT_").unwrap_or(&name))?;
        let (mut channels, mut pending, mut packed) = (Vec::new(), Vec::new(), None);
        for word in name.split('_') {
            if let Some(bits) = word.strip_prefix("PACK") {
                packed = bits.parse().ok();
            } else if let Some(&(_, numeric)) = NUMERICS.iter().find(|(own, _)| *own == word) {
                let channel = |(component, bits)| Channel { component, bits, numeric, field: 0, shift: 0 };
                channels.extend(pending.drain(..).map(channel));
            } else {
                let letters = word.chars().filter_map(|letter| COMPONENTS.iter().find(|(own, _)| *own == letter));
                let widths = word.split(char::is_alphabetic).filter_map(|digits| digits.parse::<u32>().ok());
                pending.extend(letters.map(|(_, component)| *component).zip(widths));
            }
        }
        // A packed format lists its channels from the highest bits down.
        let mut rest = packed.unwrap_or(0);
        for (place, channel) in channels.iter_mut().enumerate() {
            match packed {
                Some(_) => (rest, channel.shift) = (rest - channel.bits, rest - channel.bits),
                None => channel.field = place,
            }
        }
        Some(Self { name: name.clone(), channels, packed })
    }

    /// The format whose channels are `count` values of a type, such as `R32G32_SINT`.
    pub fn holding(scalar: Scalar, count: usize) -> Option<Self> {
        let numeric = match scalar {
            Scalar::Int { signed: true, .. } => "SINT",
            Scalar::Int { .. } => "UINT",
            Scalar::Float(format) if FloatFormat::IEEE.contains(&format) => "SFLOAT",
            _ => return None,
        };
        let order: String = "RGBA".get(..count)?.chars().map(|letter| format!("{letter}{}", scalar.width())).collect();
        Self::named(&format!("{order}_{numeric}"))
    }

    pub fn names() -> &'static [String] {
        &NAMES
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its `VkFormat`.
    pub fn number(&self) -> i32 {
        NAMES.iter().position(|name| *name == self.name).map_or(0, |place| place as i32 + 1)
    }

    pub fn channels(&self) -> &[Channel] {
        &self.channels
    }

    pub fn channel(&self, component: Component) -> Option<Channel> {
        self.channels.iter().copied().find(|channel| channel.component == component)
    }

    /// The channels that a shader sees as components 0 to 3. Depth is seen as red.
    pub fn seen(&self) -> [Option<Channel>; 4] {
        let red = self.channel(Component::Red).or(self.channel(Component::Depth)).or(self.channel(Component::Stencil));
        [red, self.channel(Component::Green), self.channel(Component::Blue), self.channel(Component::Alpha)]
    }

    /// Whether a shader may see its components as this type (VUID-vkCmdDispatch-format-07753, and SampledType-04470 to
    /// 04473).
    pub fn suits(&self, scalar: Scalar) -> bool {
        let is_of_kind = match scalar {
            Scalar::Int { signed, .. } => self.numeric() == if signed { Numeric::Sint } else { Numeric::Uint },
            _ => !self.numeric().is_integer(),
        };
        is_of_kind && (self.channels[0].bits == 64) == (scalar.width() == 64)
    }

    pub fn is_packed(&self) -> bool {
        self.packed.is_some()
    }

    pub fn has_depth(&self) -> bool {
        self.channel(Component::Depth).is_some()
    }

    pub fn has_stencil(&self) -> bool {
        self.channel(Component::Stencil).is_some()
    }

    /// That of its first channel. Only formats with both depth and stencil have two.
    pub fn numeric(&self) -> Numeric {
        self.channels[0].numeric
    }

    /// An array of texels side by side. A packed texel is one value, and any other has a value for each channel.
    pub fn layout(&self) -> Layout {
        let scalars: Vec<Scalar> = match self.packed {
            Some(bits) => vec![Scalar::unsigned(bits)],
            None => self.channels.iter().map(|channel| channel.scalar()).collect(),
        };
        let (mut fields, mut end) = (Vec::new(), 0);
        for scalar in scalars {
            fields.push(Field { offset: end, scalar });
            end += scalar.bytes();
        }
        Layout::array(fields, end)
    }

    pub fn bytes(&self) -> usize {
        self.layout().stride
    }
}

impl Channel {
    /// The narrowest type that holds its bits.
    pub fn scalar(self) -> Scalar {
        let width = self.bits.next_power_of_two().max(8);
        match (self.numeric, FloatFormat::ieee(self.bits)) {
            (Numeric::Sfloat, Some(format)) => Scalar::Float(format),
            _ if self.is_signed() => Scalar::signed(width),
            _ => Scalar::unsigned(width),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self.numeric, Numeric::Snorm | Numeric::Sscaled | Numeric::Sint | Numeric::Sfloat)
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// Its own bits, from the value that holds it.
    pub fn extract(self, value: u64) -> u64 {
        value >> self.shift & self.mask()
    }

    pub fn integer(self, bits: u64) -> i128 {
        let is_negative = self.is_signed() && bits >> (self.bits - 1) == 1;
        i128::from(bits) - if is_negative { 1 << self.bits } else { 0 }
    }

    /// The integer that stands for 1 in a normalized channel.
    pub fn one(self) -> f64 {
        (self.mask() >> u32::from(self.is_signed())) as f64
    }

    /// What its bits stand for, before any sRGB decoding or shared exponent (Vulkan, "Fixed-Point Data Conversions").
    pub fn number(self, bits: u64) -> f64 {
        match self.numeric {
            Numeric::Unorm | Numeric::Srgb | Numeric::Snorm => (self.integer(bits) as f64 / self.one()).max(-1.0),
            Numeric::Sfloat => self.scalar().to_f64(bits),
            // An unsigned float is an f16 without its sign and its last bits.
            Numeric::Ufloat => FloatFormat::F16.to_f64(bits << (15 - self.bits)),
            _ => self.integer(bits) as f64,
        }
    }
}

impl Numeric {
    /// Whether a shader sees integers.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Uint | Self::Sint)
    }
}

impl fmt::Display for TexelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl From<TexelFormat> for String {
    fn from(format: TexelFormat) -> Self {
        format.name
    }
}

impl TryFrom<String> for TexelFormat {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::named(&name).ok_or_else(|| format!("`{name}` is not an uncompressed format of Vulkan 1.0"))
    }
}
