//! `STRUCT` and `BUFFER`.

use super::{DataType, Parser};
use crate::lexer::Lexer;
use crate::number::Number;
use crate::placement;
use crate::script::{Buffer, Parsed, unsupported, within};
use crate::types::{self, AMBERSCRIPT_SCALARS};
use crate::values::{self, Contents};
use cts_gen_input::limits;
use cts_gen_input::{Place, Result};
use cts_gen_model::layout::Layout;
use cts_gen_spirv::types::{Member, Numeric, Rules, Type};

const MEMBER_SETTINGS: [&str; 3] = ["OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE"];

impl Parser<'_> {
    fn data_type(&mut self) -> Result<DataType> {
        let name = self.lexer.take();
        if let Some(declared) = self.structs.all.get(name) {
            Ok(declared.clone())
        } else if let Some(of) = types::of_amberscript(name) {
            Ok(DataType { texel_format: types::numeric_in(&of).and_then(types::format_name), weight: 1, of })
        } else if let Some(numeric) = types::of_format(name) {
            Ok(DataType { of: Type::Numeric(numeric), texel_format: Some(name.into()), weight: 1 })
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
            members.push(self.member(data_type.of)?);
            weight += data_type.weight;
            within(limits::STRUCT_MEMBERS, weight, "members in a struct, nested ones included", &start)?;
        }
        if members.is_empty() {
            return Err(start.error("the struct has no members"));
        }
        let of = Type::structure(members);
        let of = if stride.is_some() { Type::array(of, Some(1), stride) } else { of };
        self.structs.all.insert(name, DataType { of, texel_format: None, weight: weight + 1 });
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
        let is_image = self.lexer.choose("DATA_TYPE or FORMAT", &[("DATA_TYPE", false), ("FORMAT", true)])?;
        let DataType { of, texel_format, .. } = match self.data_type() {
            Err(_) if is_image => return unsupported("images"),
            found => found?,
        };
        let rules = if self.lexer.accept("STD140") { Rules::Std140 } else { Rules::Std430 };
        if rules == Rules::Std430 {
            self.lexer.accept("STD430");
        }
        let layout = placement::layout(&of, rules).map_err(|cause| self.lexer.error(cause))?;
        let (size, contents) = match self.lexer.take() {
            "" if is_image => (0, Contents::ZEROS),
            "MIP_LEVELS" | "SAMPLES" if is_image => return unsupported("images"),
            "FILE" => self.file_contents(&layout)?,
            "DATA" => {
                let values = values::read_list(&mut self.lexer, &layout, |lexer| lexer.within_block(&place))?;
                self.listed_contents(&layout, &values, &place)?
            }
            "SIZE" => {
                let elements = self.lexer.count("a number of elements")?;
                self.sized_contents(&layout, elements as usize)?
            }
            "WIDTH" => {
                let width = self.lexer.count("a width")? as usize;
                self.lexer.keyword("HEIGHT")?;
                let height = self.lexer.count("a height")? as usize;
                self.sized_contents(&layout, width.saturating_mul(height))?
            }
            _ => {
                return Err(self.lexer.not_one_of("the buffer's contents", ["DATA", "SIZE", "WIDTH", "STD140"]).into());
            }
        };
        let index = self.script.add_buffer(Buffer { name: name.into(), layout, size, contents, place })?;
        self.buffers.all.insert(name, (index, texel_format));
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

    fn sized_contents(&mut self, layout: &Layout, elements: usize) -> Parsed<(usize, Contents)> {
        let place = self.lexer.place();
        // The file decides the size, as it does in Amber.
        if self.lexer.accept("FILE") {
            let (size, contents) = self.file_contents(layout)?;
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

    fn file_contents(&mut self, layout: &Layout) -> Parsed<(usize, Contents)> {
        let is_text = match self.lexer.take() {
            "TEXT" => true,
            "BINARY" => false,
            png if png == "PNG" || png.ends_with(".png") => return unsupported("PNG files"),
            _ => return Err(self.lexer.not_one_of("the kind of file", ["TEXT", "BINARY", "PNG"]).into()),
        };
        let path = self.file()?;
        let place = self.lexer.place();
        if is_text {
            let text = cts_gen_input::read_text(&path).map_err(|error| error.at(&place))?;
            let document = Place::start_of(&path.to_string_lossy(), &text);
            let has_more = |lexer: &mut Lexer| Ok(lexer.find_token() && !lexer.accept("END"));
            let values = values::read_list(&mut Lexer::new(&text, &document), layout, has_more)?;
            return Ok(self.listed_contents(layout, &values, &place)?);
        }
        let bytes = cts_gen_input::read_bytes(&path).map_err(|error| error.at(&place))?;
        self.script.reserve(bytes.len(), &place)?;
        if let left @ 1.. = bytes.len() % layout.stride {
            self.script
                .warnings
                .push(place.warning(format!("the file's last {left} bytes fill no element, and are dropped")));
        }
        Ok((bytes.len() - bytes.len() % layout.stride, Contents::Pieces(vec![(0, bytes)])))
    }
}
