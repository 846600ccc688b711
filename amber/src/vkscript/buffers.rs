//! `ssbo`, `uniform` and `probe ssbo`.

use super::Parser;
use crate::lexer::Lexer;
use crate::number::Number;
use crate::probe::{Comparison, FLOAT_EQUALITY, Probe};
use crate::script::{Buffer, check_offset};
use crate::values::{self, Contents};
use crate::{placement, types};
use cts_gen_input::Result;
use cts_gen_model::case::Step;
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::{BufferRange, Descriptor};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::{Numeric, Rules, Type};

/// More than any device has.
const PUSH_CONSTANT_BYTES: usize = 1 << 16;

/// A buffer at a set and binding.
pub struct Slot {
    pub buffer: usize,
    pub descriptor: fn(BufferRange) -> Descriptor,
    /// Whether a command has given the buffer a type. Until then it holds bytes.
    is_typed: bool,
    /// What `ssbo BINDING SIZE` gave. Amber counts it in elements of the type that comes later.
    pub elements: usize,
}

impl Parser {
    /// Reads a binding, and gives it a buffer if it has none.
    pub(super) fn slot(
        &mut self,
        lexer: &mut Lexer,
        kind: &str,
        descriptor: fn(BufferRange) -> Descriptor,
    ) -> Result<usize> {
        let (set, binding) = set_and_binding(lexer)?;
        if let Some(known) = self.slots.get_index_of(&(set, binding)) {
            return Ok(known);
        }
        let name = format!("{kind} {set}:{binding}");
        let layout = Layout::packed(Scalar::Int { width: 8, signed: true }, 0);
        let buffer = Buffer::new(name, layout, 0, Contents::ZEROS, lexer.place());
        let slot = Slot { buffer: self.script.add_buffer(buffer)?, descriptor, is_typed: false, elements: 0 };
        Ok(self.slots.insert_full((set, binding), slot).0)
    }

    /// Gives the slot's buffer, with `layout` as its type if it had none.
    fn typed(&mut self, slot: usize, layout: &Layout) -> usize {
        let slot = &mut self.slots[slot];
        if !std::mem::replace(&mut slot.is_typed, true) {
            self.script.buffers[slot.buffer].layout = layout.clone();
        }
        slot.buffer
    }

    /// Before the first step, the values are first contents. Later, a step copies them in.
    pub(super) fn write(&mut self, lexer: &mut Lexer, slot: usize, rules: Rules) -> Result<Option<Step>> {
        let (layout, offset, bytes) = piece(lexer, rules)?;
        let (to, place) = (self.typed(slot, &layout), lexer.place());
        let buffer = &mut self.script.buffers[to];
        buffer.size = buffer.size.max(offset + bytes.len().next_multiple_of(layout.stride));
        if let (Contents::Pieces(pieces), []) = (&mut buffer.contents, &self.script.commands[..]) {
            pieces.push((offset, bytes));
            return Ok(None);
        }
        let from = self.script.add_constants(format!("the values on line {}", lexer.line()), layout, bytes, &place)?;
        Ok(Some(Step::Copy { from, to, offset }))
    }

    pub(super) fn push(&mut self, lexer: &mut Lexer) -> Result<()> {
        let (_, offset, bytes) = piece(lexer, Rules::Std430)?;
        let end = offset + bytes.len();
        if end > PUSH_CONSTANT_BYTES {
            return Err(lexer.error(format!("push constants are past the limit of {PUSH_CONSTANT_BYTES} bytes")));
        }
        self.push_constants.resize(self.push_constants.len().max(end), 0);
        self.push_constants[offset..end].copy_from_slice(&bytes);
        self.pipeline.push_constants = None;
        Ok(())
    }

    pub(super) fn probe_buffer(&mut self, lexer: &mut Lexer) -> Result<Step> {
        let (numeric, layout) = data_type(lexer, Rules::Std430)?;
        let (set, binding) = set_and_binding(lexer)?;
        let slot = self.slots.get_index_of(&(set, binding));
        let slot = slot.ok_or_else(|| lexer.error(format!("no command above gives {set}:{binding} a buffer")))?;
        let (offset, place) = (lexer.count("an offset in bytes")? as usize, lexer.place());
        let comparisons = [
            ("==", Comparison::Equal),
            ("!=", Comparison::NotEqual),
            ("<", Comparison::Less),
            ("<=", Comparison::AtMost),
            (">", Comparison::Greater),
            (">=", Comparison::AtLeast),
            ("~=", Comparison::Within(FLOAT_EQUALITY)),
        ];
        let mut comparison = lexer.choose("a comparison", &comparisons)?;
        if let Comparison::Within(tolerance) = &mut comparison {
            *tolerance = self.tolerances.of_values(&mut self.script.warnings).unwrap_or(*tolerance);
            self.unused_tolerance = None;
        }
        let values = columns(lexer, numeric, &layout)?;
        let buffer = self.typed(slot, &layout);
        self.script.add_probe(Probe { buffer, offset, layout, comparison, values, place })
    }
}

/// `3`, or `1:3` for a set other than 0.
fn set_and_binding(lexer: &mut Lexer) -> Result<(u32, u32)> {
    let first = lexer.count("a binding")?;
    if lexer.accept(":") { Ok((first, lexer.count("a binding")?)) } else { Ok((0, first)) }
}

fn data_type(lexer: &mut Lexer, rules: Rules) -> Result<(Numeric, Layout)> {
    let known = ["int", "uint", "float", "double", "int8_t", "uint16_t", "int64_t", "vec4", "ivec4", "uvec4", "mat4"];
    let numeric = types::of_vkscript(lexer.take()).ok_or_else(|| lexer.not_one_of("a data type", known))?;
    Ok((numeric, placement::layout(&Type::Numeric(numeric), rules).map_err(|cause| lexer.error(cause))?))
}

/// The rest of the line, which holds whole vectors or columns.
fn columns(lexer: &mut Lexer, numeric: Numeric, layout: &Layout) -> Result<Vec<Number>> {
    let (values, rows) = (values::read_line(lexer, layout)?, numeric.components);
    if !values.len().is_multiple_of(rows) {
        return Err(lexer.error(format!("{} values are not a whole number of vectors of {rows}", values.len())));
    }
    Ok(values)
}

/// Reads a type, an offset and values.
fn piece(lexer: &mut Lexer, rules: Rules) -> Result<(Layout, usize, Vec<u8>)> {
    let (numeric, layout) = data_type(lexer, rules)?;
    let offset = lexer.count("an offset in bytes")? as usize;
    check_offset(offset, &layout, &lexer.place())?;
    let bytes = values::encode(&layout, &columns(lexer, numeric, &layout)?);
    Ok((layout, offset, bytes))
}
