//! Buffers and images as a script declares them. Their contents are integers, since Amber's floats lose bits.

use super::{VALUES_PER_LINE, is_identifier, spell, type_name};
use cts_gen_model::case::{Buffer, Case};
use cts_gen_model::image::Image;
use cts_gen_model::layout::Layout;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;

/// Amber's own buffer, and the beginnings of the names that the export adds.
const RESERVED: [&str; 5] = ["framebuffer", "buffer", "check", "pipeline", "bits_of"];

pub struct Declared {
    pub name: String,
    pub integer: Scalar,
    /// Its values are not numbers of that type, so they are written in hex.
    holds_bits: bool,
    /// That of an image or a texel buffer.
    pub format: Option<TexelFormat>,
    image: Option<Image>,
}

impl Declared {
    pub fn all(case: &Case) -> Result<Vec<Self>, String> {
        (0..case.plan.buffers.len()).map(|index| Self::new(case, index)).collect()
    }

    fn new(case: &Case, index: usize) -> Result<Self, String> {
        let (plan, bytes) = (&case.plan, case.data.contents[index].len());
        let Buffer { name, layout, image, .. } = &plan.buffers[index];
        let views = plan.texel_buffers().filter(|(view, _)| view.range.buffer == index);
        let formats = views.filter_map(|(view, _)| TexelFormat::named(&view.format));
        let mut formats = image.iter().map(|image| image.format.clone()).chain(formats);
        let format = formats.next();
        if formats.any(|other| Some(other) != format) {
            return Err(format!("Amber cannot see `{name}` in two formats"));
        }
        if let Some(format) = &format {
            check_texels(format, image.as_ref(), bytes)?;
        }
        let layout = format.as_ref().map_or_else(|| layout.clone(), TexelFormat::layout);
        let scalars = || layout.fixed.iter().chain(&layout.element).map(|field| field.scalar);
        let mut size = scalars().map(Scalar::bytes).min().unwrap_or(4);
        // Amber asks whether the buffer's own type is a vertex format, and few devices have those of 64 bits.
        let mut attributes = plan.pipelines.iter().flat_map(|one| &one.graphics).flat_map(|one| &one.attributes);
        if format.is_none() && attributes.any(|attribute| attribute.buffer == index) {
            size = size.min(4);
        }
        let size = if bytes.is_multiple_of(size) { size } else { 1 };
        let own = scalars().next().filter(|&first| {
            matches!(first, Scalar::Int { .. }) && first.bytes() == size && scalars().all(|other| other == first)
        });
        // Amber's keywords are in capitals.
        let is_free = is_identifier(name)
            && name.contains(char::is_lowercase)
            && !RESERVED.iter().any(|taken| name.starts_with(taken))
            && plan.buffers.iter().filter(|other| other.name == *name).count() == 1;
        Ok(Self {
            name: if is_free { name.clone() } else { format!("buffer{index}") },
            integer: own.unwrap_or(Scalar::unsigned(size as u32 * 8)),
            holds_bits: own.is_none() || format.as_ref().is_some_and(TexelFormat::is_packed),
            format,
            image: image.clone(),
        })
    }

    /// The values in one of its elements.
    pub fn lanes(&self) -> usize {
        self.format.as_ref().map_or(1, |format| format.layout().element.len())
    }

    /// Whether Amber takes its values as `integer`s.
    pub fn is_read_as(&self, integer: Scalar) -> bool {
        integer == self.integer
            && self.format.as_ref().is_none_or(|format| format.layout().element[0].scalar == integer)
    }

    /// The type whose elements are as large as its own, and hold `integer`s.
    pub fn type_of(&self, integer: Scalar) -> String {
        match self.lanes() {
            1 => type_name(integer),
            lanes => format!("vec{lanes}<{}>", type_name(integer)),
        }
    }

    pub fn declaration(&self, bytes: &[u8]) -> String {
        let values = Layout::packed(self.integer, 0).read(bytes, bytes.len() / self.integer.bytes());
        let (name, integers) = (&self.name, self.type_of(self.integer));
        match &self.format {
            None => self.statement(name, &integers, &values),
            Some(format) if self.is_read_as(self.integer) => self.statement(name, format.name(), &values),
            Some(format) => {
                let bits = self.statement(&format!("bits_of_{name}"), &integers, &values);
                let floats = self.statement(name, format.name(), &vec![0; values.len()]);
                format!("{bits}{floats}COPY bits_of_{name} TO {name}\n")
            }
        }
    }

    fn statement(&self, name: &str, data_type: &str, values: &[u64]) -> String {
        let (start, size) = match &self.image {
            Some(image) => {
                let sides = ["WIDTH", "HEIGHT", "DEPTH"].into_iter().zip(image.extent).take(image.dimensions as usize);
                let sides: String = sides.map(|(side, texels)| format!(" {side} {texels}")).collect();
                (format!("IMAGE {name} DATA_TYPE {data_type} DIM_{}D{sides}", image.dimensions), String::new())
            }
            None => (format!("BUFFER {name} DATA_TYPE {data_type}"), format!(" SIZE {}", values.len() / self.lanes())),
        };
        match *values {
            [first, _, ..] if values.iter().all(|&value| value == first) => {
                format!("{start}{size} FILL {}\n", self.integer.decimal(first))
            }
            _ => {
                let line = |values: &[u64]| format!("  {}\n", spell(self.integer, self.holds_bits, values));
                format!("{start} DATA\n{}END\n", values.chunks(VALUES_PER_LINE).map(line).collect::<String>())
            }
        }
    }
}

fn check_texels(format: &TexelFormat, image: Option<&Image>, bytes: usize) -> Result<(), String> {
    let refusal = match image {
        Some(image) if image.layers > 1 => "Amber has no layered images",
        Some(image) if image.levels > 1 => "Amber cannot give each level of an image its own texels",
        Some(image) if image.samples > 1 => "images of several samples are not exported",
        Some(image) if image.bytes() != bytes => "an image whose buffer has another size is not exported",
        _ if format.has_stencil() || format.layout().element.len() == 3 => {
            return Err(format!("Amber does not lay out {format} as Vulkan does"));
        }
        _ => return Ok(()),
    };
    Err(refusal.into())
}
