//! Gives a type each offset and stride that its author left out.

use super::rules::{relaxed_offset, round_up};
use super::{Array, Footprint, Member, Numeric, Rules, Type};
use cts_gen_input::limits;
use cts_gen_model::Random;
use cts_gen_model::scalar::Scalar;
use std::str::FromStr;

/// Written as words, such as `std140 relaxed scattered(7)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub rules: Rules,
    /// A vector that is a member needs only its scalar's alignment.
    pub is_relaxed: bool,
    /// Every matrix is.
    pub is_row_major: bool,
    /// The seed with which members are shuffled, and gaps and strides widened, within the rules.
    pub scatter: Option<u64>,
}

impl FromStr for Placement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.to_ascii_lowercase().replace(['(', ')', ','], " ");
        let mut placement = Self { rules: Rules::Std430, is_relaxed: false, is_row_major: false, scatter: None };
        let (mut words, mut rules) = (lower.split_whitespace(), Vec::new());
        while let Some(word) = words.next() {
            match word {
                "std140" => rules.push(Rules::Std140),
                "std430" => rules.push(Rules::Std430),
                "scalar" => rules.push(Rules::Scalar),
                "relaxed" => placement.is_relaxed = true,
                "row_major" => placement.is_row_major = true,
                "scattered" => match words.next().and_then(|seed| seed.parse().ok()) {
                    Some(seed) => placement.scatter = Some(seed),
                    None => {
                        return Err(format!("in the layout `{text}`: `scattered` takes a seed, as in `scattered(7)`"));
                    }
                },
                _ => {
                    let known = "std140, std430, scalar, relaxed, row_major or scattered(SEED)";
                    return Err(format!("in the layout `{text}`: `{word}` is not {known}"));
                }
            }
        }
        match rules[..] {
            [] => Ok(placement),
            [rules] => Ok(Self { rules, ..placement }),
            _ => Err(format!("in the layout `{text}`: choose one of std140, std430 and scalar")),
        }
    }
}

/// A type with all of its offsets and strides.
#[derive(Clone, Debug)]
pub struct Placed {
    pub member: Member,
    /// Of an array of it.
    pub stride: usize,
    /// From its start to the end of its last scalar.
    pub extent: usize,
}

impl Placement {
    /// What is placed by hand stays, if it obeys the scalar rules, which are the most lenient.
    pub fn place(self, whole: &Member) -> Result<Placed, String> {
        let mut placer = Placer { how: self, random: self.scatter.map(Random::new), path: Vec::new() };
        let piece = placer.member(whole).map_err(|cause| match placer.path.is_empty() {
            true => format!("in the type `{whole}`: {cause}"),
            false => {
                let path: Vec<String> = placer.path.iter().map(usize::to_string).collect();
                format!("in the type `{whole}`, at member {}: {cause}", path.join("."))
            }
        })?;
        let stride = placer.free_stride(piece.footprint) as usize;
        Ok(Placed { member: piece.member, stride, extent: piece.tight.size as usize })
    }
}

struct Piece {
    member: Member,
    /// What it takes under the chosen rules.
    footprint: Footprint,
    /// Its scalar alignment, and its size with no padding at the end.
    tight: Footprint,
}

struct Placer {
    how: Placement,
    random: Option<Random>,
    /// The indices of the members that lead to the current one. An error leaves it as it is.
    path: Vec<usize>,
}

impl Placer {
    fn member(&mut self, member: &Member) -> Result<Piece, String> {
        let piece = match &member.of {
            Type::Numeric(numeric) if numeric.scalar == Scalar::Bool => {
                return Err("a bool has no size in a buffer: write u32".into());
            }
            Type::Numeric(numeric) if numeric.columns > 1 => self.matrix(*numeric, member)?,
            Type::Numeric(numeric) => self.vector(*numeric, member),
            Type::Array(array) => self.array(array, member)?,
            Type::Struct(structure) => self.structure(&structure.members, member)?,
            Type::Pointer | Type::Opaque(_) => return Err("only numbers can be laid out".into()),
        };
        if piece.footprint.size > limits::BUFFER_BYTES as u64 {
            return Err(format!("it is past the limit of {} MiB", limits::BUFFER_BYTES >> 20));
        }
        Ok(piece)
    }

    fn vector(&self, vector: Numeric, within: &Member) -> Piece {
        Piece {
            member: within.clone(),
            footprint: self.how.rules.numeric(vector),
            tight: Rules::Scalar.numeric(vector),
        }
    }

    /// A matrix is an array of its columns, or of its rows.
    fn matrix(&mut self, matrix: Numeric, within: &Member) -> Result<Piece, String> {
        let is_row_major = within.is_row_major || self.how.is_row_major;
        let (length, components) = match is_row_major {
            true => (matrix.components, matrix.columns),
            false => (matrix.columns, matrix.components),
        };
        let vector = self.vector(Numeric::vector(matrix.scalar, components), within);
        let (mut piece, stride) = self.repeat(vector, length, within.matrix_stride)?;
        (piece.member.matrix_stride, piece.member.is_row_major) = (Some(stride), is_row_major);
        Ok(piece)
    }

    fn array(&mut self, array: &Array, within: &Member) -> Result<Piece, String> {
        let element = self.member(&Member { of: array.element.clone(), ..within.clone() })?;
        let (mut piece, stride) = self.repeat(element, array.length.unwrap_or(1), array.stride)?;
        piece.member.of = Type::array(piece.member.of, array.length, Some(stride));
        Ok(piece)
    }

    /// The piece with the footprints of `length` of it, and their stride.
    fn repeat(&mut self, element: Piece, length: usize, stated: Option<usize>) -> Result<(Piece, usize), String> {
        let stride = stated.map_or_else(|| self.free_stride(element.footprint), |stride| stride as u64);
        let Footprint { size, alignment } = element.tight;
        if stride < size {
            return Err(format!("the stride {stride} is less than the {size} bytes of an element"));
        }
        if !stride.is_multiple_of(alignment) {
            return Err(format!("the stride {stride} is not a multiple of {alignment}, the size of its widest scalar"));
        }
        let tight = Footprint { size: stride * (length as u64 - 1) + size, alignment };
        let mut footprint = self.how.rules.strided(element.footprint, length as u64, stride);
        footprint.size = footprint.size.max(tight.size);
        Ok((Piece { member: element.member, footprint, tight }, stride as usize))
    }

    fn free_stride(&mut self, element: Footprint) -> u64 {
        let rules = self.how.rules;
        rules.stride(element) + self.slack() * rules.aggregate_alignment(element.alignment)
    }

    /// How many steps of alignment to waste.
    fn slack(&mut self) -> u64 {
        self.random.as_mut().map_or(0, |random| [0, 0, 1, 1, 2, 3][random.below(6)])
    }

    fn structure(&mut self, members: &[Member], within: &Member) -> Result<Piece, String> {
        let mut pieces = Vec::new();
        for (index, member) in members.iter().enumerate() {
            self.path.push(index);
            pieces.push(self.member(member)?);
            self.path.pop();
        }
        let widest = pieces.iter().map(|piece| piece.footprint.alignment).max().unwrap_or(1);
        let alignment = self.how.rules.aggregate_alignment(widest);
        let mut end = 0;
        for index in self.order(members) {
            let piece = &mut pieces[index];
            let offset = piece.member.offset.unwrap_or_else(|| self.free_offset(piece, end, alignment) as usize);
            piece.member.offset = Some(offset);
            end = end.max(offset as u64 + piece.footprint.size);
        }
        let tight = self.check(&pieces)?;
        let of = Type::structure(pieces.into_iter().map(|piece| piece.member).collect());
        let footprint = self.how.rules.padded(Footprint { size: end, alignment });
        Ok(Piece { member: Member { of, ..within.clone() }, footprint, tight })
    }

    /// The order in which members get their places. A runtime array stays last (VUID-StandaloneSpirv-04680).
    fn order(&mut self, members: &[Member]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..members.len()).collect();
        if let Some(random) = &mut self.random {
            random.shuffle(&mut order);
            order.sort_by_key(|&index| (members[index].of.is_runtime_array(), members[index].offset.is_none()));
        }
        order
    }

    /// A place at or after `end`, in a struct of this alignment.
    fn free_offset(&mut self, piece: &Piece, end: u64, struct_alignment: u64) -> u64 {
        let vector = piece.member.of.numeric().filter(|numeric| numeric.columns == 1);
        match vector.filter(|_| self.how.is_relaxed && self.how.rules != Rules::Scalar) {
            Some(vector) => relaxed_offset(vector, end + self.slack() * piece.tight.alignment, struct_alignment),
            None => round_up(end, piece.footprint.alignment) + self.slack() * piece.footprint.alignment,
        }
    }

    /// The struct's tight footprint. The validator misses some overlaps where offsets are out of order.
    fn check(&mut self, pieces: &[Piece]) -> Result<Footprint, String> {
        let mut order: Vec<usize> = (0..pieces.len()).collect();
        order.sort_by_key(|&index| pieces[index].member.offset);
        let (mut whole, mut previous) = (Footprint::EMPTY, None);
        for index in order {
            let Piece { member, tight, .. } = &pieces[index];
            let (offset, alignment) = (member.offset.unwrap_or(0) as u64, tight.alignment);
            self.path.push(index);
            if !offset.is_multiple_of(alignment) {
                return Err(format!(
                    "the offset {offset} is not a multiple of {alignment}, the size of its widest scalar"
                ));
            }
            if let Some(previous) = previous.replace(index) {
                if pieces[previous].member.of.is_runtime_array() {
                    return Err(format!("at offset {offset} it lies behind the start of the runtime array"));
                }
                if offset < whole.size {
                    return Err(format!(
                        "at offset {offset} it overlaps member {previous}, which ends at {}",
                        whole.size
                    ));
                }
            }
            self.path.pop();
            whole = Footprint { size: offset + tight.size, alignment: whole.alignment.max(alignment) };
        }
        Ok(whole)
    }
}
