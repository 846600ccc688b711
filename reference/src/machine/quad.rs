//! Quads, and the derivatives that are taken within them (Vulkan, "Derivative Operations").

use super::Machine;
use crate::Error;
use crate::image::floats_around;
use crate::ops::{self, Interval, Tangle};
use crate::value::{Leaf, Value};
use cts_gen_model::{Allowed, Column};
use rspirv::dr::Instruction;
use spirv::{ExecutionMode, Op, Word};
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub(super) enum Axis {
    X,
    Y,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fineness {
    Fine,
    /// As most devices do it: from the quad's first invocation.
    Coarse,
    /// What Vulkan allows of a coarse derivative, and of one that does not say.
    Either,
}

#[derive(Clone, Copy)]
pub(super) struct Quad {
    /// Among the active lanes: upper left, upper right, lower left, lower right.
    pub places: [usize; 4],
    /// Which of them asks.
    own: usize,
}

impl Quad {
    /// The lanes whose difference a derivative may be.
    pub fn pairs(self, axis: Axis, fineness: Fineness) -> Vec<[usize; 2]> {
        let (along, across) = match axis {
            Axis::X => (1, 2),
            Axis::Y => (2, 1),
        };
        let starts = match fineness {
            Fineness::Fine => vec![self.own & across],
            Fineness::Coarse => vec![0],
            Fineness::Either => vec![0, across],
        };
        starts.into_iter().map(|start| [self.places[start], self.places[start + along]]).collect()
    }
}

impl Machine<'_> {
    fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.context.module.has_mode(&self.context.shader.entry, mode)
    }

    /// The lanes of a lane's quad.
    fn quad_of(&self, lane: usize, is_tiled: bool) -> [usize; 4] {
        if !is_tiled {
            return [0, 1, 2, 3].map(|place| (lane & !3) + place);
        }
        let width = self.local_size[0] as usize;
        let first = lane - lane % 2 - lane / width % 2 * width;
        [first, first + 1, first + width, first + width + 1]
    }

    /// The quad of each active lane. A lane has none if its derivative group is not all there, which is undefined
    /// behaviour if that `must_be_uniform`. Nor has it if one of them has taken a branch that was not decided.
    pub(super) fn quads(&mut self, must_be_uniform: bool) -> Result<Vec<Option<Quad>>, Error> {
        let fragments = self.feed.map_or(&[][..], |feed| &feed.fragments);
        let is_tiled = self.has_mode(ExecutionMode::DerivativeGroupQuadsKHR);
        if fragments.is_empty() && !is_tiled && !self.has_mode(ExecutionMode::DerivativeGroupLinearKHR) {
            return Err(Error::Unknown("the derivatives of a point: the case needs `draw`".into()));
        }
        let is_by_primitive = !fragments.is_empty() && !self.has_mode(ExecutionMode::QuadDerivativesKHR);
        let group =
            |lane: usize| if is_by_primitive { fragments[lane].primitive } else { self.quad_of(lane, is_tiled)[0] };
        let mut places = vec![None; self.lanes];
        self.active.iter().enumerate().for_each(|(place, lane)| places[*lane as usize] = Some(place));
        let mut is_whole = HashMap::<usize, bool>::new();
        (0..self.lanes).for_each(|lane| *is_whole.entry(group(lane)).or_insert(true) &= places[lane].is_some());
        let (mut quads, mut faults) = (Vec::new(), Vec::new());
        for (index, lane) in self.active.iter().map(|lane| *lane as usize).enumerate() {
            let lanes = self.quad_of(lane, is_tiled);
            let is_there = is_whole[&group(lane)] && lanes[3] < self.lanes;
            if !is_there && must_be_uniform {
                faults.push((Some(index), "is not reached by its whole derivative group"));
            }
            let is_decided = lanes.iter().all(|lane| !self.hindsight.choices.has_chosen(self.first + *lane as u32));
            let own = lanes.iter().position(|other| *other == lane).unwrap_or(0);
            quads.push(
                (is_there && is_decided).then(|| Quad { places: lanes.map(|lane| places[lane].unwrap_or(0)), own }),
            );
        }
        self.fault(faults);
        Ok(quads)
    }

    pub(super) fn derivative(&mut self, instruction: &Instruction, operand: Word) -> Result<Value, Error> {
        let (name, quads, operand) = (instruction.class.opname, self.quads(true)?, self.components(Some(operand))?);
        let format = operand.scalar.format().ok_or_else(|| Error::unknown(instruction))?;
        let fineness = match name.ends_with("Fine") {
            true => Fineness::Fine,
            false if self.is_lenient => Fineness::Coarse,
            false => Fineness::Either,
        };
        let smallest = format.to_f64(format.min_normal());
        let in_lane = |component: usize, quad: Quad| {
            let real = |place: usize| match operand.real(component, place) {
                denormal if denormal.least() < smallest => denormal.hull(Interval::ZERO),
                normal => normal,
            };
            let along = |axis| quad.pairs(axis, fineness).into_iter().map(|[from, to]| real(to) - real(from));
            let size = |change: Interval| Interval::spanned_by(&floats_around(change, format), operand.scalar);
            let size = |change: Interval| Interval::between(size(change).least(), size(change).most());
            let results: Vec<Interval> = match name {
                _ if name.starts_with("DPdx") => along(Axis::X).collect(),
                _ if name.starts_with("DPdy") => along(Axis::Y).collect(),
                _ => along(Axis::X).flat_map(|x| along(Axis::Y).map(move |y| size(x) + size(y))).collect(),
            };
            results.into_iter().map(|result| floats_around(result, format)).reduce(|all, one| all.union(&one))
        };
        let leaf = |component: usize| {
            let lanes = quads.iter().map(|quad| quad.and_then(|quad| in_lane(component, quad)).unwrap_or(Allowed::Any));
            Leaf::from(lanes.collect::<Column>())
        };
        Ok((0..operand.leaves.len()).map(leaf).collect())
    }

    /// In a drawn fragment shader only the quads are known, and not the subgroups that hold them.
    pub(super) fn within_quads(&mut self, instruction: &Instruction, ids: &[Word]) -> Result<Value, Error> {
        if ![Op::GroupNonUniformQuadBroadcast, Op::GroupNonUniformQuadSwap].contains(&instruction.class.opcode) {
            return Err(Error::Unknown(format!("Op{} in a draw", instruction.class.opname)));
        }
        let firsts = self.quads(false)?.into_iter().flatten().filter(|quad| quad.own == 0);
        let tangle = |quad: Quad| Tangle { size: 4, present: 0xf, lanes: (0..).zip(quad.places).collect() };
        let tangles: Vec<Tangle> = firsts.map(tangle).collect();
        let operands = ids.iter().map(|id| self.get(*id)).collect::<Result<_, _>>()?;
        let (value, faults) = ops::apply_across(self.context, instruction, operands, (&tangles, self.active.len()))?;
        self.fault(faults);
        Ok(value)
    }
}
