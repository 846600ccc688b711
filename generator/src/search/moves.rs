//! From one candidate to a neighbour.

use super::candidate::{Candidate, IMAGE_SIDES};
use super::choice::{Choice, FRACTIONS, MODERATE, POSITIVE};
use super::knobs::{Knob, Role};
use super::measure::{Gauge, Measure};
use cts_gen_model::Random;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Family;
use cts_gen_spirv::{Module, id_operands, literal};
use spirv::Op;

const REALS: [Choice; 9] = [
    MODERATE,
    POSITIVE,
    FRACTIONS,
    Choice::Signed(0.0625, 0.9375),
    Choice::Between(1.0, 8.0),
    Choice::Between(8.0, 64.0),
    Choice::Between(0.001, 0.03),
    Choice::Between(-2.0, -0.25),
    Choice::UpTo(8),
];

pub struct Moves {
    random: Random,
    /// The integers that the shader compares with, or switches on.
    compared: Vec<u64>,
}

/// What a move starts from.
struct Origin<'a> {
    gauge: &'a Gauge<'a>,
    measure: &'a Measure,
    /// The live knobs that are single integers.
    numbers: Vec<usize>,
}

fn is_number(knob: &Knob) -> bool {
    knob.scalar.is_integer() && matches!(knob.role, Role::Constant(_) | Role::Parameter(_))
}

impl Moves {
    pub fn new(module: &Module, seed: u64) -> Self {
        let mut compared = Vec::new();
        for instruction in module.code().chain(&module.ir.types_global_values) {
            if instruction.class.opcode == Op::Switch {
                compared.extend(instruction.operands.iter().filter_map(literal));
            } else if module.opcode(instruction).family() == Some(Family::Comparison) {
                let constants = id_operands(instruction).filter_map(|id| module.global(id));
                compared.extend(constants.filter_map(|constant| literal(constant.operands.first()?)));
            }
        }
        compared.sort_unstable();
        compared.dedup();
        Self { random: Random::new(seed), compared }
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.below(options.len())]
    }

    /// With `for_data`, it leaves the sizes alone, and turns what decides how tight the results are.
    pub fn next(&mut self, gauge: &Gauge, from: &Candidate, measure: &Measure, for_data: bool) -> Candidate {
        let (all, mut next) = (&gauge.knobs.all, from.clone());
        let live = if measure.live.is_empty() { (0..all.len()).collect() } else { measure.live.clone() };
        let (numbers, others): (Vec<usize>, Vec<usize>) = live.iter().partition(|knob| is_number(&all[**knob]));
        let origin = Origin { gauge, measure, numbers };
        for _ in 0..self.pick(&[1, 1, 1, 1, 2, 2, 3]) {
            let has_numbers = !origin.numbers.is_empty();
            match self.random.below(20) {
                0..=5 if for_data => self.turn_alike(&mut next, &origin, &others),
                6..=17 if for_data && !others.is_empty() => self.turn(&mut next, &origin, &others),
                0 | 1 => self.resize(&mut next, &origin),
                2..=4 if has_numbers => self.turn_alike(&mut next, &origin, &origin.numbers),
                5 => self.turn_alike(&mut next, &origin, &others),
                6..=16 if has_numbers => self.turn(&mut next, &origin, &origin.numbers),
                _ if others.is_empty() && !has_numbers => self.resize(&mut next, &origin),
                _ => self.turn(&mut next, &origin, if others.is_empty() { &origin.numbers } else { &others }),
            }
        }
        next
    }

    fn turn(&mut self, candidate: &mut Candidate, origin: &Origin, among: &[usize]) {
        let knob = self.pick(among);
        candidate.choices[knob] = self.choice(candidate, origin, knob);
    }

    /// Turns all or some of the knobs that are as one of them is.
    fn turn_alike(&mut self, candidate: &mut Candidate, origin: &Origin, among: &[usize]) {
        let Some(&knob) = among.get(self.random.below(among.len())) else { return };
        let (all, old, new) = (&origin.gauge.knobs.all, candidate.choices[knob], self.choice(candidate, origin, knob));
        let kind = |knob: usize| (std::mem::discriminant(&all[knob].role), all[knob].scalar);
        let (one_in, is_a_run) = (self.pick(&[1, 1, 2]), self.random.below(3) == 0);
        // Members that belong together, such as the strides of a tensor, are neighbours.
        let near = if is_a_run { knob..knob + 2 + self.random.below(3) } else { 0..all.len() };
        for &other in among.iter().filter(|other| near.contains(other) && kind(**other) == kind(knob)) {
            if other == knob || is_a_run || candidate.choices[other] == old && self.random.below(one_in) == 0 {
                candidate.choices[other] = new;
            }
        }
    }

    /// The parameters that equal the old size mostly follow.
    fn resize(&mut self, candidate: &mut Candidate, origin: &Origin) {
        let axis = if origin.gauge.recipe.extent.is_some() { self.pick(&[0, 0, 1, 1, 2]) } else { 0 };
        let old = candidate.groups[axis];
        let new = self.pick(&[1, old.div_ceil(2), 2 * old, 2 * old, 4 * old, 8 * old, 64]).min(1 << 12);
        candidate.groups[axis] = new;
        for unit in [1, origin.measure.local_size[axis]].into_iter().filter(|unit| old * unit > 1) {
            let follows = self.random.below(2) == 0;
            for &knob in origin.numbers.iter().filter(|_| follows) {
                if candidate.choices[knob] == Choice::Exactly((old * unit).into()) {
                    candidate.choices[knob] = Choice::Exactly((new * unit).into());
                }
            }
        }
    }

    fn choice(&mut self, candidate: &Candidate, origin: &Origin, index: usize) -> Choice {
        let (knob, old) = (origin.gauge.knobs.all[index], candidate.choices[index]);
        let buffers = origin.gauge.recipe.buffers.iter().enumerate();
        let targets: Vec<usize> = buffers.filter(|(_, buffer)| buffer.is_addressed).map(|(index, _)| index).collect();
        let side = f64::from(self.pick(&origin.measure.extent).max(1));
        match (knob.role, knob.scalar) {
            (Role::ImageSize, _) => Choice::Exactly(self.random.below(IMAGE_SIDES.len()) as u64),
            (Role::Pointer(_) | Role::Depths, _) => old,
            (Role::Pixels, _) => {
                self.pick(&[Choice::Bits, Choice::Bits, Choice::Exactly(0), Choice::Exactly(u64::MAX)])
            }
            (_, Scalar::Bool) => Choice::Exactly((old == Choice::Exactly(0)).into()),
            (Role::Matrix(side), _) => self.pick(&[Choice::Diagonal(side as u64), MODERATE, POSITIVE, FRACTIONS]),
            (_, Scalar::Float(_)) if self.random.below(3) > 0 => self.pick(&REALS),
            (_, Scalar::Float(_)) => {
                Choice::number(self.pick(&[0.0, 1.0, 1.0, 0.5, 2.0, side, 1.0 / side]), knob.scalar)
            }
            (_, Scalar::U64) if !targets.is_empty() && self.random.below(2) == 0 => {
                Choice::Address(self.pick(&targets))
            }
            (Role::Data, _) => {
                let number = self.number(candidate, origin, old).clamp(1, 1 << 16);
                let [half, single] = [FloatFormat::F16, FloatFormat::F32].map(Choice::Packed);
                let small =
                    [Choice::Below(2), Choice::Below(4), Choice::Below(64), Choice::UpTo(4), Choice::Exactly(0)];
                let own =
                    [Choice::Below(number), Choice::Exactly(number), Choice::Ramp(1), Choice::Ramp(number.min(64))];
                self.pick(&[&small[..], &own, &[Choice::Bits, Choice::Bits, half, single]].concat())
            }
            (Role::Parameter(_), _) if self.random.below(16) == 0 => {
                let real = Choice::number(self.pick(&[1.0, 0.5, side, 1.0 / side]), Scalar::Float(FloatFormat::F32));
                self.pick(&[real, real, Choice::Packed(FloatFormat::F16), Choice::Bits])
            }
            _ => Choice::Exactly(self.number(candidate, origin, old) & knob.scalar.mask()),
        }
    }

    /// A size, a stride, an offset or a mode.
    fn number(&mut self, candidate: &Candidate, origin: &Origin, old: Choice) -> u64 {
        let plain = |choice: Choice| if let Choice::Exactly(number @ ..=0xffff) = choice { number } else { 1 };
        let [x, y, z] = origin.measure.extent.map(u64::from);
        let local_size = origin.measure.local_size.map(u64::from);
        let mut other = || {
            origin
                .numbers
                .get(self.random.below(origin.numbers.len()))
                .map_or(x, |knob| plain(candidate.choices[*knob]))
        };
        let (old, one, two) = (plain(old), other(), other());
        match self.random.below(20) {
            0..=2 => 0,
            3..=5 => 1,
            6..=7 => self.pick(&[2, 3, 4]),
            8..=9 => 1 << self.pick(&[3, 4, 5, 6, 7, 8, 10, 12]),
            10..=11 => {
                self.pick(&[x, x, y, z, x * y, x * y * z, local_size.iter().product(), candidate.groups[0].into()])
            }
            12 => one,
            13..=14 => (one * two).max(1),
            15..=17 => self.pick(&[old + 1, old.saturating_sub(1), 2 * old, 4 * old, old / 2, old / 4]),
            _ if self.compared.is_empty() => self.random.below(8) as u64,
            _ => self.compared[self.random.below(self.compared.len())].wrapping_add(self.pick(&[0, 0, 0, 1])),
        }
    }
}
