//! `STRUCT` and `BUFFER`.

use super::{DataType, Parser};
use crate::image::Shape;
use crate::lexer::Lexer;
use crate::number::Number;
use crate::png_file;
use crate::script::{Buffer, Parsed, within};
use crate::types::{self, AMBERSCRIPT_SCALARS, Element};
use crate::values::{self, Contents};
use cts_gen_input::limits;
use cts_gen_input::{Place, Result};
use cts_gen_model::layout::Layout;
use cts_gen_model::texel::TexelFormat;
use cts_gen_spirv::types::{Member, Numeric, Rules, Type};

const MEMBER_SETTINGS: [&str; 3] = ["OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE"];

#[derive(Clone, Copy, PartialEq)]
enum FileKind {
    Text,
    Binary,
    Png,
}

impl Parser<'_> {
    pub(super) fn data_type(&mut self) -> Result<DataType> {
        let name = self.lexer.take();
        if let Some(declared) = self.structs.all.get(name) {
            Ok(declared.clone())
        } else if let Some(of) = types::of_amberscript(name) {
            Ok(DataType { format: types::format_holding(&of), weight: 1, element: Element::Typed(of) })
        } else if let Some((element, format)) = types::format(name) {
            Ok(DataType { element, format, weight: 1 })
        } else if name.contains('_') && !name.contains(char::is_lowercase) {
            Err(self.lexer.not_one_of("a format", TexelFormat::names()))
        } else {
            let scalars = AMBERSCRIPT_SCALARS.iter().map(|(name, _)| *name);
            let known = scalars.chain(["vec4<float>", "mat4x4<float>"]).chain(self.structs.all.keys().copied());
            Err(self.lexer.not_one_of("a data type", known))
        }
    }

    pub(super) fn struct_type(&mut self) -> Result<()> {
        let (start, name) = (self.lexer.place(), self.structs.fresh(&mut self.lexer)?);
        let stride = self.lexer.accept("STRIDE").then(|| self.byte_count()).transpose()?;
        let (mut members, mut weight) = (Vec::new(), 0);
        self.lexer.end_line()?;
        while self.lexer.within_block(&start)? {
            let data_type = self.data_type()?;
            let Element::Typed(of) = data_type.element else {
                return Err(self.lexer.error("a member cannot have a format whose channels differ in type"));
            };
            members.push(self.member(of)?);
            weight += data_type.weight;
            within(limits::STRUCT_MEMBERS, weight, "members in a struct, nested ones included", &start)?;
        }
        if members.is_empty() {
            return Err(start.error("the struct has no members"));
        }
        let of = Type::structure(members);
        let of = if stride.is_some() { Type::array(of, Some(1), stride) } else { of };
        self.structs.all.insert(name, DataType { element: Element::Typed(of), format: None, weight: weight + 1 });
        Ok(())
    }

    fn member(&mut self, of: Type) -> Result<Member> {
        self.lexer.name("a name for the member")?;
        let numeric = types::numeric_in(&of);
        let is_array = matches!(of, Type::Array(_));
        let mut member = Member::new(of);
        while !self.lexer.at_line_end() {
            match (self.lexer.take(), numeric) {
                ("OFFSET", _) => member.offset = Some(self.byte_count()?),
                ("ARRAY_STRIDE", Some(element)) if is_array => {
                    member.of = Type::array(Type::Numeric(element), None, Some(self.byte_count()?))
                }
                ("MATRIX_STRIDE", Some(Numeric { columns: 2.., .. })) => {
                    member.matrix_stride = Some(self.byte_count()?)
                }
                ("ARRAY_STRIDE", _) => return Err(self.lexer.error("only an array has an ARRAY_STRIDE")),
                ("MATRIX_STRIDE", _) => return Err(self.lexer.error("only a matrix has a MATRIX_STRIDE")),
                _ => return Err(self.lexer.not_one_of("a member's layout", MEMBER_SETTINGS)),
            }
        }
        Ok(member)
    }

    fn byte_count(&mut self) -> Result<usize> {
        Ok(self.lexer.count("a number of bytes")? as usize)
    }

    pub(super) fn buffer(&mut self) -> Parsed {
        let name = self.buffers.fresh(&mut self.lexer)?;
        let place = self.lexer.place();
        let has_format = self.lexer.choose("DATA_TYPE or FORMAT", &[("DATA_TYPE", false), ("FORMAT", true)])?;
        let DataType { element, format, .. } = self.data_type()?;
        let rules = if self.lexer.accept("STD140") { Rules::Std140 } else { Rules::Std430 };
        if rules == Rules::Std430 {
            self.lexer.accept("STD430");
        }
        let layout = element.layout(rules).map_err(|cause| self.lexer.error(cause))?;
        let mut shape = Shape::default();
        while has_format && self.levels_or_samples(&mut shape)? {}
        let (size, contents) = match self.lexer.take() {
            "" if has_format => (0, Contents::ZEROS),
            "FILE" => self.file_contents(&layout, &mut shape)?,
            "DATA" => {
                let values = values::read_list(&mut self.lexer, &layout, |lexer| lexer.within_block(&place))?;
                self.listed_contents(&layout, &values, &place)?
            }
            "SIZE" => {
                let elements = self.lexer.count("a number of elements")?;
                self.sized_contents(&layout, elements as usize, &mut shape)?
            }
            "WIDTH" => {
                let width = self.lexer.positive("a width")?;
                self.lexer.keyword("HEIGHT")?;
                shape.extent = [width, self.lexer.positive("a height")?, 1];
                self.sized_contents(&layout, shape.texels(), &mut shape)?
            }
            _ => {
                return Err(self.lexer.not_one_of("the buffer's contents", ["DATA", "SIZE", "WIDTH", "STD140"]).into());
            }
        };
        while has_format && self.levels_or_samples(&mut shape)? {}
        let index =
            self.script.add_buffer(Buffer { format, shape, ..Buffer::new(name, layout, size, contents, place) })?;
        self.buffers.all.insert(name, index);
        Ok(())
    }

    fn listed_contents(&mut self, layout: &Layout, values: &[Number], place: &Place) -> Result<(usize, Contents)> {
        let (count, per_element) = (values.len(), layout.element.len());
        if !count.is_multiple_of(per_element) {
            return Err(place.error(format!("{count} values are not a whole number of elements of {per_element}")));
        }
        let size = values::size_of(layout, count);
        self.script.reserve(size, place)?;
        Ok((size, Contents::Pieces(vec![(0, values::encode(layout, values))])))
    }

    pub(super) fn sized_contents(
        &mut self,
        layout: &Layout,
        elements: usize,
        shape: &mut Shape,
    ) -> Parsed<(usize, Contents)> {
        let place = self.lexer.place();
        // The file decides the size, as it does in Amber.
        if self.lexer.accept("FILE") {
            let (size, contents) = self.file_contents(layout, shape)?;
            if size != elements.saturating_mul(layout.stride) {
                let message = format!("the file decides the size, and holds {} elements", size / layout.stride);
                self.script.warnings.push(place.warning(message));
            }
            return Ok((size, contents));
        }
        let size = elements.saturating_mul(layout.stride);
        if self.lexer.accept("DATA") {
            let values = values::read_list(&mut self.lexer, layout, |lexer| lexer.within_block(&place))?;
            if values::size_of(layout, values.len()) != size {
                return Err(place.error(format!("the {} values are not {elements} elements", values.len())).into());
            }
            return Ok(self.listed_contents(layout, &values, &place)?);
        }
        self.script.reserve(size, &place)?;
        let values = elements * layout.element.len();
        let contents = match self.lexer.take() {
            "" => Contents::ZEROS,
            "FILL" => Contents::Series { first: self.series_number(layout)?, step: None, values },
            "SERIES_FROM" if layout.element.len() > 1 => {
                return Err(self.lexer.error("only a buffer of scalars can be a series").into());
            }
            "SERIES_FROM" => {
                let first = self.series_number(layout)?;
                self.lexer.keyword("INC_BY")?;
                Contents::Series { first, step: Some(self.series_number(layout)?), values }
            }
            _ => return Err(self.lexer.not_one_of("the buffer's contents", ["FILL", "SERIES_FROM", "FILE"]).into()),
        };
        Ok((size, contents))
    }

    /// Scripts fill integer buffers with `0.0` too.
    fn series_number(&mut self, layout: &Layout) -> Result<Number> {
        let number = self.lexer.number()?;
        let has_floats = layout.element.iter().any(|field| field.scalar.format().is_some());
        if !has_floats && number.to_f64().fract() != 0.0 {
            return Err(self.lexer.error(format!("{} takes only integers", layout.element[0].scalar)));
        }
        Ok(number)
    }

    fn file_contents(&mut self, layout: &Layout, shape: &mut Shape) -> Parsed<(usize, Contents)> {
        let kinds = [("TEXT", FileKind::Text), ("BINARY", FileKind::Binary), ("PNG", FileKind::Png)];
        // A name that stands alone is that of a PNG file.
        let mut ahead = self.lexer.clone();
        let is_unstated = !kinds.iter().any(|(kind, _)| ahead.accept(kind)) && !ahead.take().is_empty();
        let is_alone = is_unstated && ["", "MIP_LEVELS", "SAMPLES"].contains(&ahead.take());
        let kind = if is_alone { FileKind::Png } else { self.lexer.choose("the kind of file", &kinds)? };
        let path = self.file()?;
        let place = self.lexer.place();
        if kind == FileKind::Text {
            let text = cts_gen_input::read_text(&path).map_err(|error| error.at(&place))?;
            let document = Place::start_of(&path.to_string_lossy(), &text);
            let has_more = |lexer: &mut Lexer| Ok(lexer.find_token() && !lexer.accept("END"));
            let values = values::read_list(&mut Lexer::new(&text, &document), layout, has_more)?;
            return Ok(self.listed_contents(layout, &values, &place)?);
        }
        let mut bytes = cts_gen_input::read_bytes(&path).map_err(|error| error.at(&place))?;
        if kind == FileKind::Png {
            let decoded = png_file::decode(&bytes).map_err(|cause| place.error(format!("{}: {cause}", path.display())));
            let ([width, height], pixels) = decoded?;
            (shape.is_image, shape.extent, bytes) = (true, [width, height, 1], pixels);
        }
        self.script.reserve(bytes.len(), &place)?;
        if let left @ 1.. = bytes.len() % layout.stride {
            self.script
                .warnings
                .push(place.warning(format!("the file's last {left} bytes fill no element, and are dropped")));
        }
        Ok((bytes.len() - bytes.len() % layout.stride, Contents::Pieces(vec![(0, bytes)])))
    }
}
