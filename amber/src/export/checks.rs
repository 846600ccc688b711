//! Allowed sets as `EXPECT` statements.
//!
//! Bounds on the bits as unsigned and as signed integers together give one range on each side of the sign bit:
//! a float interval round zero, either zero, or any NaN. Amber has no "or", so a small shader tests that no value
//! lies in a gap between further ranges.

use super::{Declared, VALUES_PER_LINE, spell};
use cts_gen_model::Allowed;
use cts_gen_model::case::Expected;
use cts_gen_model::layout::Field;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::TexelFormat;
use std::collections::BTreeMap;

/// Each gap takes one workgroup, and every device allows this many.
const MOST_GAPS: usize = 65535;

pub struct Checks<'a> {
    /// Begins the names of all that this check declares.
    prefix: String,
    buffer: &'a Declared,
    /// The other types as which the buffer is read.
    views: Vec<Scalar>,
    statements: String,
    /// The word that a value begins in, its mask there, and the first and last masked values of a gap.
    gaps: Vec<[u64; 4]>,
}

/// The outermost members of a set, in unsigned and in signed order.
struct Bounds {
    unsigned: (u64, u64),
    signed: (u64, u64),
}

impl<'a> Checks<'a> {
    pub fn write(step: usize, buffer: &'a Declared, expected: &Expected) -> Result<String, String> {
        if expected.any_order {
            return Err("Amber cannot expect values in any order".into());
        }
        let prefix = format!("check{step}");
        let mut checks = Self { prefix, buffer, views: Vec::new(), statements: String::new(), gaps: Vec::new() };
        let values = expected.layout.fields().zip(expected.values.iter().map(|set| set.into_owned()));
        let values: Vec<(Field, Allowed)> = values.filter(|(_, set)| !set.is_any()).collect();
        let values = match &buffer.format {
            Some(format) => whole_texels(format, values)?,
            None => values,
        };
        let adjoin =
            |(one, _): &(Field, _), (next, _): &(Field, _)| one.scalar == next.scalar && one.end() == next.offset;
        for line in values.chunk_by(adjoin).flat_map(|run| run.chunks(VALUES_PER_LINE)) {
            checks.add_line(line)?;
        }
        if checks.gaps.len() > MOST_GAPS {
            return Err(format!("its allowed sets have more than {MOST_GAPS} gaps"));
        }
        Ok(checks.view_declarations() + &checks.statements + &checks.gap_test())
    }

    /// The values lie side by side and have one type.
    fn add_line(&mut self, line: &[(Field, Allowed)]) -> Result<(), String> {
        let first = line[0].0;
        let integer = |signed| Scalar::Int { width: first.scalar.bytes() as u32 * 8, signed };
        if let Some(exact) = line.iter().map(|(_, set)| set.exact()).collect::<Option<Vec<u64>>>() {
            let own = self.buffer.integer;
            self.expect(first, if own.bytes() == first.scalar.bytes() { own } else { integer(false) }, "EQ", &exact);
            return Ok(());
        }
        let bounds = line.iter().map(|(field, set)| self.bounds(*field, set));
        let bounds = bounds.collect::<Option<Vec<Bounds>>>().ok_or("it expects a value that no bits can give")?;
        let mut between = |signed: bool, ends: Vec<(u64, u64)>| {
            let (lows, highs): (Vec<u64>, Vec<u64>) = ends.into_iter().unzip();
            self.expect(first, integer(signed), "GE", &lows);
            self.expect(first, integer(signed), "LE", &highs);
        };
        between(false, bounds.iter().map(|one| one.unsigned).collect());
        if bounds.iter().any(|one| one.signed != one.unsigned) {
            between(true, bounds.iter().map(|one| one.signed).collect());
        }
        Ok(())
    }

    /// Also notes the gaps that the bounds leave open. `None` for an empty set.
    fn bounds(&mut self, field: Field, set: &Allowed) -> Option<Bounds> {
        let (sign, mask) = (field.scalar.sign_bit(), field.scalar.mask());
        let half = |start: u64, end: u64| -> Vec<(u64, u64)> {
            set.ranges().map(|(low, high)| (low.max(start), high.min(end))).filter(|(low, high)| low <= high).collect()
        };
        let (positive, negative) = (half(0, sign - 1), half(sign, mask));
        let shift = field.offset % 4 * 8;
        for pair in positive.windows(2).chain(negative.windows(2)) {
            let (first, last) = (pair[0].1 + 1, pair[1].0 - 1);
            self.gaps.push([field.offset as u64 / 4, mask << shift, first << shift, last << shift]);
        }
        let ends = |lower: &[(u64, u64)], upper: &[(u64, u64)]| {
            Some((lower.first().or(upper.first())?.0, upper.last().or(lower.last())?.1))
        };
        Some(Bounds { unsigned: ends(&positive, &negative)?, signed: ends(&negative, &positive)? })
    }

    fn expect(&mut self, first: Field, integer: Scalar, comparison: &str, values: &[u64]) {
        if !self.buffer.is_read_as(integer) && !self.views.contains(&integer) {
            self.views.push(integer);
        }
        let values = spell(integer, integer != first.scalar, values);
        self.statements += &format!("EXPECT {} IDX {} {comparison} {values}\n", self.name_as(integer), first.offset);
    }

    fn name_as(&self, integer: Scalar) -> String {
        let name = &self.buffer.name;
        if self.buffer.is_read_as(integer) { name.clone() } else { format!("{}_{name}_as_{integer}", self.prefix) }
    }

    fn view_declarations(&self) -> String {
        let declare = |&integer: &Scalar| {
            let (view, name, own) = (self.name_as(integer), self.buffer.type_of(integer), &self.buffer.name);
            format!(
                "# The same bytes, to be compared as {name}.\n\
                 BUFFER {view} DATA_TYPE {name} SIZE 1 FILL 0\n\
                 COPY {own} TO {view}\n"
            )
        };
        self.views.iter().map(declare).collect()
    }

    fn gap_test(&self) -> String {
        if self.gaps.is_empty() {
            return String::new();
        }
        let row = |[word, mask, first, last]: &[u64; 4]| format!("  {word} {mask:#x} {first:#x} {last:#x}\n");
        format!(
            include_str!("gaps.txt"),
            prefix = self.prefix,
            buffer = self.buffer.name,
            count = self.gaps.len(),
            rows = self.gaps.iter().map(row).collect::<String>().trim_end(),
        )
    }
}

/// An expectation begins at an element, so a texel with one channel that is checked needs bounds for the others.
fn whole_texels(format: &TexelFormat, values: Vec<(Field, Allowed)>) -> Result<Vec<(Field, Allowed)>, String> {
    let (layout, mut texels) = (format.layout(), BTreeMap::new());
    for (field, set) in values {
        let is_own =
            |own: &Field| own.offset == field.offset % layout.stride && own.scalar.bytes() == field.scalar.bytes();
        let channel = layout.element.iter().position(is_own);
        let channel = channel.ok_or_else(|| format!("Amber cannot check parts of {format} other than its channels"))?;
        texels.entry(field.offset / layout.stride).or_insert_with(|| vec![Allowed::Any; layout.element.len()])
            [channel] = set;
    }
    let mut whole = Vec::new();
    for (texel, sets) in texels {
        whole.extend(sets.into_iter().enumerate().map(|(channel, set)| (layout.element_field(texel, channel), set)));
    }
    Ok(whole)
}
