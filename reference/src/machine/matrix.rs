//! Cooperative matrices. Which elements an invocation holds is the device's choice, so a module is run under two
//! unlike [`Mapping`]s, and only what they agree on counts.

use super::Machine;
use super::moment::Kind;
use super::reach::Spot;
use crate::Error;
use crate::ops::{self, Tangle};
use crate::value::{History, Leaf, Value};
use cts_gen_model::cooperative::Matrix;
use cts_gen_model::layout::Field;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use cts_gen_spirv::{MATRIX_COPIES, id_operands};
use rspirv::dr::Instruction;
use spirv::{CooperativeMatrixLayout, Op, Word};

/// Each line of a matrix in memory is aligned to this, or to its own length if that is less.
const ALIGNMENT: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Mapping {
    /// Each lane has a run of the elements.
    #[default]
    Runs,
    /// The lanes take turns, from the last element down, and two hold each element.
    Doubled,
}

/// One subgroup's matrix.
#[derive(Clone, Copy)]
struct Spread<'t> {
    matrix: Matrix,
    tangle: &'t Tangle,
    mapping: Mapping,
}

impl Spread<'_> {
    fn share(self) -> usize {
        self.matrix.elements().div_ceil(self.tangle.size as usize)
    }

    /// Each component of each lane: its number, the lane's place, and the element that it holds, counted row by row.
    fn holders(self) -> impl Iterator<Item = (usize, usize, usize)> {
        let (count, size, share) = (self.matrix.elements(), self.tangle.size as usize, self.share());
        let element = move |lane: usize, component: usize| match self.mapping {
            Mapping::Runs => (lane * share + component % share) % count,
            Mapping::Doubled => count - 1 - (component * size + lane) % count,
        };
        (0..MATRIX_COPIES * share).flat_map(move |component| {
            self.tangle.lanes.iter().map(move |(lane, place)| (component, *place, element(*lane as usize, component)))
        })
    }

    /// For each element, the component and the place of the first that holds it.
    fn first_holders(self) -> Vec<(usize, usize)> {
        let mut first = vec![None; self.matrix.elements()];
        self.holders()
            .for_each(|(component, place, element)| first[element] = first[element].or(Some((component, place))));
        first.into_iter().flatten().collect()
    }

    fn gather(self, value: &Value) -> Vec<Allowed> {
        self.first_holders().into_iter().map(|(component, place)| value[component].at(place).into_owned()).collect()
    }

    fn scatter(self, elements: &[Allowed], components: &mut [Vec<Allowed>]) {
        self.holders().for_each(|(component, place, element)| components[component][place] = elements[element].clone());
    }
}

/// A scalar of memory, and the elements that it holds from its low bits up.
struct Piece {
    field: Field,
    elements: Vec<usize>,
}

impl Machine<'_> {
    /// `OpCooperativeMatrixLengthKHR`.
    pub(super) fn matrix_length(&self, instruction: &Instruction) -> Result<Value, Error> {
        let of = id_operands(instruction).next().filter(|_| self.subgroups.is_some());
        let room = self.context.declared(of.ok_or_else(|| Error::unknown(instruction))?)?.leaves();
        let length = if self.hindsight.mapping == Mapping::Runs { room / MATRIX_COPIES } else { room };
        Ok(vec![Leaf::exact(length as u64)])
    }

    /// A load, a store or a multiply-add. A store gives no leaves.
    pub(super) fn on_matrices(&mut self, instruction: &Instruction, ids: &[Word]) -> Result<Value, Error> {
        let shader = &self.context.shader;
        let own = instruction.result_id.unwrap_or(ids[1]);
        let matrix = shader.matrix_of(own).ok_or_else(|| Error::unknown(instruction))?;
        let scalars = self.context.scalars_of(own)?;
        let moved = |value| self.context.controls.moved(self.context.module, instruction.result_id, value, &scalars);
        let operands = match instruction.class.opcode {
            Op::CooperativeMatrixLoadKHR => Vec::new(),
            Op::CooperativeMatrixStoreKHR => vec![moved(self.get(own)?)],
            _ => ids.iter().map(|id| self.get(*id)).collect::<Result<_, _>>()?,
        };
        let mut components = vec![vec![Allowed::Any; self.active.len()]; scalars.len()];
        for tangle in &self.tangles()? {
            self.note_tangle(tangle);
            if tangle.lanes.len() < tangle.size as usize {
                self.fault_in(tangle, "is not reached by a full subgroup");
                continue;
            }
            let spread = Spread { matrix, tangle, mapping: self.hindsight.mapping };
            match instruction.class.opcode {
                Op::CooperativeMatrixLoadKHR => spread.scatter(&self.load_matrix(spread, ids)?, &mut components),
                Op::CooperativeMatrixStoreKHR => self.store_matrix(spread, ids, &operands[0])?,
                _ => {
                    let operation = shader.multiply_add(instruction).ok_or_else(|| Error::unknown(instruction))?;
                    self.spend(matrix.elements() * operation.shape[2] as usize)?;
                    let [a, b, c] = [0, 1, 2]
                        .map(|one| Spread { matrix: operation.matrices()[one], ..spread }.gather(&operands[one]));
                    spread.scatter(&ops::multiply_add(operation, [&a, &b, &c]), &mut components);
                }
            }
        }
        let value = components.into_iter().map(|lanes| Leaf::from(lanes.into_iter().collect::<Column>())).collect();
        Ok(self.context.controls.moved(self.context.module, instruction.result_id, value, &scalars))
    }

    fn fault_in(&mut self, tangle: &Tangle, cause: &'static str) {
        self.fault(tangle.lanes.iter().map(|(_, place)| (Some(*place), cause)).collect());
    }

    fn load_matrix(&mut self, spread: Spread, ids: &[Word]) -> Result<Vec<Allowed>, Error> {
        let (component, holders) = (spread.matrix.component, spread.first_holders());
        let mut elements = vec![Allowed::Any; holders.len()];
        let Some((spot, pieces)) = self.locate(spread, ids[0], &ids[1..], Kind::Read)? else { return Ok(elements) };
        let manner = self.manner(ids[0], Kind::Read);
        for Piece { field, elements: own } in pieces {
            let (set, history) = self.read(self.active[holders[own[0]].1], spot, field, manner)?;
            for (part, element) in (0..).zip(&own) {
                elements[*element] = match set.exact() {
                    _ if field.scalar == component && history.is_given() => set.clone(),
                    Some(bits) if history.is_given() => {
                        Allowed::Exact(bits >> (part * component.width()) & component.mask())
                    }
                    _ => Allowed::Any,
                };
            }
        }
        Ok(elements)
    }

    fn store_matrix(&mut self, spread: Spread, ids: &[Word], value: &Value) -> Result<(), Error> {
        let (component, holders) = (spread.matrix.component, spread.first_holders());
        let Some((spot, pieces)) = self.locate(spread, ids[0], &ids[2..], Kind::Write)? else { return Ok(()) };
        let manner = self.manner(ids[0], Kind::Write);
        for Piece { field, elements } in pieces {
            let (leaf, place) = (&value[holders[elements[0]].0], holders[elements[0]].1);
            let join = |bits: u64, element: &usize| {
                let (component_number, place) = holders[*element];
                let part = value[component_number].bits_at(place).filter(|_| value[component_number].is_given())?;
                Some(bits.unbounded_shl(component.width()) | part)
            };
            let stored = match field.scalar == component {
                true => (leaf.at(place).into_owned(), leaf.history_at(place)),
                false => {
                    (elements.iter().rev().try_fold(0, join).map_or(Allowed::Any, Allowed::Exact), History::default())
                }
            };
            if self.may_write(place, spot) {
                self.write(self.active[place], (spot, field), manner, stored)?;
            }
        }
        Ok(())
    }

    /// Where a matrix lies. `arrangement` is its layout and its stride. `None` if the behaviour is undefined.
    fn locate(
        &mut self,
        spread: Spread,
        pointer: Word,
        arrangement: &[Word],
        kind: Kind,
    ) -> Result<Option<(Spot, Vec<Piece>)>, Error> {
        let (Spread { matrix, tangle, .. }, instruction) = (spread, self.current);
        let (Some(pointee), &[layout, stride, ..]) = (self.context.pointee(pointer)?.numeric(), arrangement) else {
            return Err(Error::unknown(instruction));
        };
        let is_row_major = match self
            .context
            .shader
            .number(layout)
            .and_then(|layout| CooperativeMatrixLayout::from_u32(layout as u32))
        {
            Some(CooperativeMatrixLayout::RowMajorKHR) => true,
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => false,
            _ => return Err(Error::unknown(instruction)),
        };
        let uniform = |leaf: Leaf| {
            leaf.bits_at(tangle.lanes[0].1)
                .filter(|first| tangle.lanes.iter().all(|(_, place)| leaf.bits_at(*place) == Some(*first)))
        };
        let (Some(_), Some(stride)) = (uniform(self.get(pointer)?.remove(0)), uniform(self.get(stride)?.remove(0)))
        else {
            self.fault_in(tangle, "has a pointer or a stride that may differ within the subgroup");
            return Ok(None);
        };
        // Memory with no layout is counted in its own scalars, and cannot be taken apart.
        let unit = if self.counts_bytes(pointer) { 1 } else { pointee.scalar.bytes() };
        let word = if pointee.scalar.width() >= matrix.component.width() { pointee.scalar } else { matrix.component };
        let lines = Lines {
            matrix,
            is_row_major,
            word,
            unit,
            stride: stride.min(u32::MAX.into()) as usize * pointee.leaves() * pointee.scalar.bytes(),
        };
        let pieces = lines.pieces().filter(|_| word == pointee.scalar || self.counts_bytes(pointer));
        let pieces =
            pieces.ok_or_else(|| Error::Unknown(format!("a matrix of {} in memory of {pointee}", matrix.component)))?;
        self.spend(pieces.len())?;

        let shape: Vec<Field> = pieces.iter().map(|piece| piece.field).collect();
        let own =
            tangle.lanes.iter().map(|(_, place)| self.active[*place]).collect::<std::collections::BTreeSet<u32>>();
        let all = std::mem::replace(&mut self.active, own.into_iter().collect());
        let reach = self.reach(pointer, &shape, self.manner(pointer, kind).alignment);
        self.active = all;
        let Some(spot) = reach?.spot(0) else { return Ok(None) };
        // VUID-RuntimeSpirv-OpCooperativeMatrixLoadKHR-08986
        let alignment = ALIGNMENT.min(lines.length() * matrix.component.bytes());
        let cause = match () {
            () if self.is_lenient => return Ok(Some((spot, pieces))),
            () if spot.is_stray => "is out of range",
            () if !((spot.offset * unit) | lines.stride).is_multiple_of(alignment) => {
                "has a pointer or a stride that is not aligned to 16 bytes, or to a line"
            }
            () if kind == Kind::Write && lines.stride < lines.length() * matrix.component.bytes() => {
                "stores lines that overlap"
            }
            () => return Ok(Some((spot, pieces))),
        };
        self.fault_in(tangle, cause);
        Ok(None)
    }
}

/// A matrix in memory, as its rows or its columns.
#[derive(Clone, Copy)]
struct Lines {
    matrix: Matrix,
    is_row_major: bool,
    /// What is read or written at a time.
    word: Scalar,
    /// The bytes that an offset counts in.
    unit: usize,
    /// In bytes.
    stride: usize,
}

impl Lines {
    /// In elements.
    fn length(self) -> usize {
        (if self.is_row_major { self.matrix.columns } else { self.matrix.rows }) as usize
    }

    /// `None` if a line ends within a word.
    fn pieces(self) -> Option<Vec<Piece>> {
        let (bytes, columns) = (self.matrix.component.bytes(), self.matrix.columns as usize);
        let per_word = self.word.bytes() / bytes;
        let piece = |first: usize| {
            let (line, start) = (first / self.length(), first % self.length());
            let element =
                |place: usize| if self.is_row_major { line * columns + place } else { place * columns + line };
            let field = Field { offset: (line * self.stride + start * bytes) / self.unit, scalar: self.word };
            Piece { field, elements: (start..start + per_word).map(element).collect() }
        };
        self.length()
            .is_multiple_of(per_word)
            .then(|| (0..self.matrix.elements()).step_by(per_word).map(piece).collect())
    }
}
