//! Instructions whose precision is inherited from a formula. Each is run on simulated devices
//! that err as far as Vulkan lets them at every step. Their results and the true one must be
//! allowed, and the allowed set must not be much wider than they need.

use crate::precise::{Precise, Ranks, precise};
use crate::program::{F16, F32, Program};
use crate::values::{bits_of, members, one_of, singles, spread};
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Random};
use cts_gen_spirv::opcode::Opcode;
use spirv::{GlslStd450Op as Glsl, Op, Word};
use std::cell::RefCell;
use std::f64::consts::PI;

const ROWS: usize = 40;
const DEVICES: u64 = 400;

/// Takes either end of every bound, at random.
struct Device(FloatFormat, RefCell<Random>);

impl Device {
    fn coin(&self) -> bool {
        self.1.borrow_mut().below(2) == 0
    }

    fn flush(&self, bits: u64) -> f64 {
        if self.0.is_denormal(bits) && self.coin() { 0.0 } else { self.0.to_f64(bits) }
    }

    fn round(&self, exact: f64) -> f64 {
        self.flush(self.0.round_f64(exact, if self.coin() { Rounding::TowardZero } else { Rounding::AwayFromZero }))
    }

    fn off_by(&self, exact: f64, error: f64) -> f64 {
        let end = if self.coin() { exact + error } else { exact - error };
        let is_outer = (end > exact) == (end > 0.0);
        self.flush(self.0.round_f64(end, if is_outer { Rounding::TowardZero } else { Rounding::AwayFromZero }))
    }

    fn ulps(&self, exact: f64, count: f64) -> f64 {
        self.off_by(exact, count * self.0.ulp(exact))
    }

    fn by_width(&self, half: f64, single: f64) -> f64 {
        if self.0 == FloatFormat::F16 { half } else { single }
    }

    fn add(&self, a: f64, b: f64) -> f64 {
        self.round(a + b)
    }

    fn mul(&self, a: f64, b: f64) -> f64 {
        self.round(a * b)
    }

    fn mad(&self, a: f64, b: f64, c: f64) -> f64 {
        if self.1.borrow_mut().below(4) == 0 { self.round(a.mul_add(b, c)) } else { self.add(self.mul(a, b), c) }
    }

    fn div(&self, a: f64, b: f64) -> f64 {
        if self.coin() { self.ulps(a / b, 2.5) } else { self.mul(a, self.ulps(1.0 / b, 2.5)) }
    }

    fn inverse_sqrt(&self, x: f64) -> f64 {
        self.ulps(1.0 / x.sqrt(), 2.0)
    }

    fn sqrt(&self, x: f64) -> f64 {
        self.ulps(1.0 / self.inverse_sqrt(x), 2.5)
    }

    fn exp(&self, x: f64, function: fn(f64) -> f64) -> f64 {
        self.ulps(function(x), self.by_width(1.0, 3.0) + 2.0 * x.abs())
    }

    fn log(&self, x: f64, function: fn(f64) -> f64) -> f64 {
        match x {
            0.5..=2.0 => self.off_by(function(x), self.by_width(-7.0, -21.0).exp2()),
            _ => self.ulps(function(x), 3.0),
        }
    }

    fn sinusoid(&self, exact: f64) -> f64 {
        self.off_by(exact, self.by_width(-7.0, -11.0).exp2())
    }

    fn atan2(&self, y: f64, x: f64) -> f64 {
        self.ulps(y.atan2(x), self.by_width(5.0, 4096.0))
    }

    fn hyperbolic(&self, x: f64, sign: f64) -> f64 {
        self.mul(self.add(self.exp(x, f64::exp), sign * self.exp(-x, f64::exp)), 0.5)
    }

    /// `(a + b) / divisor`, or each term on its own.
    fn sum_over(&self, a: f64, b: f64, divisor: f64) -> f64 {
        match self.coin() {
            true => self.div(self.add(a, b), divisor),
            false => self.add(self.div(a, divisor), self.div(b, divisor)),
        }
    }

    /// Multiplies the factors of each term, and adds the terms, both in any order.
    fn polynomial(&self, terms: Vec<Vec<f64>>) -> f64 {
        let reduce = |mut values: Vec<f64>, step: fn(&Self, f64, f64) -> f64| {
            self.1.borrow_mut().shuffle(&mut values);
            values.into_iter().reduce(|a, b| step(self, a, b)).unwrap()
        };
        reduce(terms.into_iter().map(|factors| reduce(factors, Self::mul)).collect(), Self::add)
    }

    /// Adds the products in any order.
    fn dot(&self, a: &[f64], b: &[f64]) -> f64 {
        let mut order: Vec<usize> = (0..a.len()).collect();
        self.1.borrow_mut().shuffle(&mut order);
        order.iter().fold(0.0, |sum, index| self.mad(a[*index], b[*index], sum))
    }
}

/// An operand's number of components, and their range.
type Operand = (usize, f64, f64);

type Exact = fn(&dyn Fn(usize) -> Precise) -> Precise;
type Simulation = fn(&Device, &[f64]) -> f64;

fn check(code: impl Into<Opcode>, operands: &[Operand], components: usize, exact: Exact, simulate: Simulation) {
    check_with_slack(3.0, code, operands, components, exact, simulate);
}

/// Checks the first component of the result. The functions take all components of all operands.
/// In most rows the bound may reach only `slack` times as far as the worst simulated device.
fn check_with_slack(
    slack: f64,
    code: impl Into<Opcode>,
    operands: &[Operand],
    components: usize,
    exact: Exact,
    simulate: Simulation,
) {
    let code = code.into();
    for format in [FloatFormat::F16, FloatFormat::F32] {
        let (scalar, ranks, mut program) = (Scalar::Float(format), Ranks(format), Program::new(ROWS));
        let columns: Vec<Vec<u64>> = (1..)
            .zip(operands)
            .map(|(seed, &(count, low, high))| spread(format, (low, high), count * ROWS, seed))
            .collect();
        let ids: Vec<_> = columns.iter().map(|values| program.input(scalar, values)).collect();
        let result_type = program.vector(scalar, components);
        let result = program.op(code, result_type, &ids);
        program.output(result, components);
        let (results, mut tight) = (program.run(), 0);
        for row in 0..ROWS {
            let bits = columns.iter().flat_map(|values| values.chunks(values.len() / ROWS).nth(row).unwrap());
            let inputs: Vec<f64> = bits.map(|bits| format.to_f64(*bits)).collect();
            let (allowed, exact) = (results.at(row * components), exact(&|index| precise(inputs[index])));
            let outcomes = (0..DEVICES).map(|seed| simulate(&Device(format, Random::new(seed).into()), &inputs));
            let (lowest, highest) = outcomes.fold((f64::MAX, f64::MIN), |(low, high), x| (low.min(x), high.max(x)));
            let errors = [lowest, highest].map(|outcome| (precise(outcome) - exact.clone()).abs());
            let worst = errors[usize::from(errors[1] > errors[0])].clone();
            // Vulkan's range is symmetric about the true result.
            let (low, high) =
                (ranks.above(&(exact.clone() - worst.clone())), ranks.below(&(exact.clone() + worst.clone())));
            let needed = Allowed::interval(scalar, ranks.bits(low), ranks.bits(high));
            assert!(needed.is_subset_of(&allowed), "{code:?} of {scalar} {inputs:?}: {needed:x?}, {allowed:x?}");
            let far = worst * precise(slack);
            let beyond = [ranks.below(&(exact.clone() - far.clone())) - 1, ranks.above(&(exact + far)) + 1];
            tight += usize::from(beyond.iter().all(|rank| !allowed.contains(ranks.bits(*rank))));
        }
        assert!(tight >= ROWS * 4 / 5, "{code:?} of {scalar} is tight in only {tight} rows");
    }
}

fn dot(v: &dyn Fn(usize) -> Precise, left: usize, right: usize) -> Precise {
    (0..3).fold(precise(0.0), |sum, index| sum + v(left + index) * v(right + index))
}

fn mix(d: &Device, v: &[f64]) -> f64 {
    match (d.coin(), d.coin()) {
        (true, true) => d.mad(v[0], d.add(1.0, -v[2]), d.mul(v[1], v[2])),
        (true, false) => d.mad(d.add(v[1], -v[0]), v[2], v[0]),
        (false, _) => d.dot(&[v[0], -v[0], v[1]], &[1.0, v[2], v[2]]),
    }
}

const SMALL: Operand = (1, -3.0, 3.0);
const UNIT: Operand = (1, -0.95, 0.95);
const VECTOR: Operand = (3, -3.0, 3.0);

#[test]
fn roots_and_powers() {
    check(Glsl::Sqrt, &[(1, 0.0, 1000.0)], 1, |v| v(0).sqrt(), |d, v| d.sqrt(v[0]));
    let pow = |d: &Device, v: &[f64]| d.exp(d.mul(v[1], d.log(v[0], f64::log2)), f64::exp2);
    check(Glsl::Pow, &[(1, 0.1, 9.0), SMALL], 1, |v| (v(1) * v(0).ln()).exp(), pow);
}

#[test]
fn trigonometry() {
    check(
        Glsl::Radians,
        &[(1, -720.0, 720.0)],
        1,
        |v| v(0) * Precise::pi() / precise(180.0),
        |d, v| d.mul(v[0], d.round(PI / 180.0)),
    );
    check(
        Glsl::Degrees,
        &[SMALL],
        1,
        |v| v(0) * precise(180.0) / Precise::pi(),
        |d, v| d.mul(v[0], d.round(180.0 / PI)),
    );
    check(Glsl::Tan, &[SMALL], 1, |v| v(0).tan(), |d, v| d.div(d.sinusoid(v[0].sin()), d.sinusoid(v[0].cos())));
    check(Glsl::Asin, &[UNIT], 1, |v| v(0).asin(), |d, v| d.atan2(v[0], d.sqrt(d.mad(-v[0], v[0], 1.0))));
    check(Glsl::Acos, &[UNIT], 1, |v| v(0).acos(), |d, v| d.atan2(d.sqrt(d.mad(-v[0], v[0], 1.0)), v[0]));
}

#[test]
fn hyperbolic_functions() {
    check(Glsl::Sinh, &[SMALL], 1, |v| v(0).sinh(), |d, v| d.hyperbolic(v[0], -1.0));
    check(Glsl::Cosh, &[SMALL], 1, |v| v(0).cosh(), |d, v| d.hyperbolic(v[0], 1.0));
    check(
        Glsl::Tanh,
        &[SMALL],
        1,
        |v| v(0).tanh(),
        |d, v| {
            let cosh = d.hyperbolic(v[0], 1.0);
            d.sum_over(d.mul(d.exp(v[0], f64::exp), 0.5), d.mul(d.exp(-v[0], f64::exp), -0.5), cosh)
        },
    );
    check(
        Glsl::Asinh,
        &[SMALL],
        1,
        |v| v(0).asinh(),
        |d, v| d.log(d.add(v[0], d.sqrt(d.mad(v[0], v[0], 1.0))), f64::ln),
    );
    check(
        Glsl::Acosh,
        &[(1, 1.1, 9.0)],
        1,
        |v| v(0).acosh(),
        |d, v| d.log(d.add(v[0], d.sqrt(d.mad(v[0], v[0], -1.0))), f64::ln),
    );
    check(
        Glsl::Atanh,
        &[UNIT],
        1,
        |v| v(0).atanh(),
        |d, v| d.mul(d.log(d.sum_over(1.0, v[0], d.add(1.0, -v[0])), f64::ln), 0.5),
    );
}

#[test]
fn remainders() {
    let operands = &[(1, -300.0, 300.0), SMALL];
    check(
        Op::FRem,
        operands,
        1,
        |v| v(0) - v(1) * (v(0) / v(1)).trunc(),
        |d, v| d.mad(-v[1], d.div(v[0], v[1]).trunc(), v[0]),
    );
    check(
        Op::FMod,
        operands,
        1,
        |v| v(0) - v(1) * (v(0) / v(1)).floor(),
        |d, v| d.mad(-v[1], d.div(v[0], v[1]).floor(), v[0]),
    );
}

#[test]
fn blends() {
    check(Glsl::Fma, &[SMALL; 3], 1, |v| v(0) * v(1) + v(2), |d, v| d.mad(v[0], v[1], v[2]));
    check(Glsl::FMix, &[SMALL, SMALL, UNIT], 1, |v| v(0) + (v(1) - v(0)) * v(2), mix);
    let smooth = |v: &dyn Fn(usize) -> Precise| {
        let t = (v(2) - v(0)) / (v(1) - v(0));
        t.clone() * t.clone() * (precise(3.0) - precise(2.0) * t)
    };
    // The bound lets each of the three uses of t err on its own.
    check_with_slack(6.0, Glsl::SmoothStep, &[(1, -3.0, -1.0), (1, 1.0, 3.0), UNIT], 1, smooth, |d, v| {
        let t = d.sum_over(v[2], -v[0], d.add(v[1], -v[0])).clamp(0.0, 1.0);
        if d.coin() {
            d.mul(d.mul(t, t), d.mad(-2.0, t, 3.0))
        } else {
            d.mad(d.mul(-2.0 * t, t), t, d.mul(d.mul(3.0, t), t))
        }
    });
}

#[test]
fn geometry() {
    check(Op::Dot, &[VECTOR; 2], 1, |v| dot(v, 0, 3), |d, v| d.dot(&v[..3], &v[3..]));
    check(Glsl::Length, &[VECTOR], 1, |v| dot(v, 0, 0).sqrt(), |d, v| d.sqrt(d.dot(v, v)));
    // These two have many more rewritings than the devices try.
    check_with_slack(
        8.0,
        Glsl::Distance,
        &[VECTOR; 2],
        1,
        |v| dot(&|index| v(index) - v(3 + index), 0, 0).sqrt(),
        |d, v| {
            let difference = [0, 1, 2].map(|index| d.add(v[index], -v[3 + index]));
            d.sqrt(if d.coin() {
                d.dot(&difference, &difference)
            } else {
                d.mad(-2.0, d.dot(&v[..3], &v[3..]), d.dot(v, v))
            })
        },
    );
    check(Glsl::Cross, &[VECTOR; 2], 3, |v| v(1) * v(5) - v(4) * v(2), |d, v| d.dot(&[v[1], -v[4]], &[v[5], v[2]]));
    check(
        Glsl::Normalize,
        &[VECTOR],
        3,
        |v| v(0) / dot(v, 0, 0).sqrt(),
        |d, v| d.mul(v[0], d.inverse_sqrt(d.dot(v, v))),
    );
    let facing = |v: &dyn Fn(usize) -> Precise| if dot(v, 3, 6) < precise(0.0) { v(0) } else { -v(0) };
    check(Glsl::FaceForward, &[VECTOR; 3], 3, facing, |d, v| if d.dot(&v[3..6], &v[6..]) < 0.0 { v[0] } else { -v[0] });
    check_with_slack(
        8.0,
        Glsl::Reflect,
        &[VECTOR; 2],
        3,
        |v| v(0) - precise(2.0) * dot(v, 0, 3) * v(3),
        |d, v| d.mad(-2.0 * d.dot(&v[..3], &v[3..]), v[3], v[0]),
    );
}

/// No step here can give a denormal, though all are near the smallest normal f16.
#[test]
fn small_operands_have_small_errors() {
    const LITTLE: Operand = (1, 0.01, 0.05);
    const LITTLE_VECTOR: Operand = (3, 0.01, 0.05);
    let radians = |d: &Device, v: &[f64]| d.mul(v[0], d.round(PI / 180.0));
    check(Glsl::Radians, &[LITTLE], 1, |v| v(0) * Precise::pi() / precise(180.0), radians);
    check(Glsl::Fma, &[LITTLE; 3], 1, |v| v(0) * v(1) + v(2), |d, v| d.mad(v[0], v[1], v[2]));
    check(Op::Dot, &[LITTLE_VECTOR; 2], 1, |v| dot(v, 0, 3), |d, v| d.dot(&v[..3], &v[3..]));
    check(Glsl::Length, &[LITTLE_VECTOR], 1, |v| dot(v, 0, 0).sqrt(), |d, v| d.sqrt(d.dot(v, v)));
    let cross = |d: &Device, v: &[f64]| d.dot(&[v[1], -v[4]], &[v[5], v[2]]);
    check(Glsl::Cross, &[LITTLE_VECTOR; 2], 3, |v| v(1) * v(5) - v(4) * v(2), cross);
    check(Glsl::FMix, &[LITTLE, LITTLE, (1, 0.1, 0.9)], 1, |v| v(0) + (v(1) - v(0)) * v(2), mix);
}

#[test]
fn a_formula_in_which_no_step_rounds_is_exact() {
    let table: [(Opcode, &[&[f64]], f64); _] = [
        (Op::Dot.into(), &[&[1.0, 2.0, 3.0], &[4.0, -5.0, 6.0]], 12.0),
        (Op::Dot.into(), &[&[3.0, 3.0], &[0.5, 2.0]], 7.5),
        (Op::FRem.into(), &[&[107.0], &[4.0]], 3.0),
        (Glsl::FMix.into(), &[&[2.0], &[10.0], &[0.25]], 4.0),
        (Glsl::SmoothStep.into(), &[&[0.0], &[1.0], &[3.0]], 1.0),
        (Glsl::Reflect.into(), &[&[3.0], &[1.0]], -3.0),
    ];
    for format in FloatFormat::IEEE {
        for (code, operands, expected) in table {
            let (scalar, mut program) = (Scalar::Float(format), Program::new(1));
            let bits = |values: &[f64]| values.iter().map(|value| bits_of(format, *value)).collect::<Vec<_>>();
            let ids: Vec<_> = operands.iter().map(|values| program.input(scalar, &bits(values))).collect();
            let result = program.compute(code, scalar, &ids);
            program.output(result, 1);
            let (allowed, expected) = (program.run().at(0), bits_of(format, expected));
            // In f64 the host's own error shows.
            let near = if format == FloatFormat::F64 { 16 } else { 0 };
            let is_near = allowed.is_subset_of(&Allowed::between(expected - near, expected + near));
            assert!(allowed.contains(expected) && is_near, "{code:?} of {scalar}: {allowed:x?}");
        }
    }
}

#[test]
fn a_factor_that_two_products_share_may_be_taken_out() {
    let format = FloatFormat::F16;
    let [a, b, c] = [1, 2, 3].map(|seed| spread(format, (-3.0, 3.0), 2000, seed));
    let results = Program::single(Glsl::Fma, F16, &[(F16, &a), (F16, &b), (F16, &a)]).run();
    let mut program = Program::new(2000);
    let interleaved = |x: &[u64], y: &[u64]| x.iter().zip(y).flat_map(|(x, y)| [*x, *y]).collect::<Vec<_>>();
    let ids = [interleaved(&a, &a), interleaved(&b, &c)].map(|values| program.input(F16, &values));
    let dot = program.compute(Op::Dot, F16, &ids);
    program.output(dot, 1);
    let dots = program.run();
    for row in 0..2000 {
        let ([a, b, c], device) =
            ([&a, &b, &c].map(|all| format.to_f64(all[row])), Device(format, Random::new(row as u64).into()));
        assert!(results.at(row).contains(bits_of(format, device.mul(a, device.add(b, 1.0)))), "{a} {b}");
        assert!(dots.at(row).contains(bits_of(format, device.mul(a, device.add(b, c)))), "{a} {b} {c}");
    }
}

/// Sums and products of a program's inputs, by their indices.
enum Tree {
    Input(usize),
    Node(Op, Box<[Tree; 2]>),
}

impl Tree {
    fn random(random: &mut Random, nodes: usize) -> Self {
        let Some(below) = nodes.checked_sub(1) else { return Self::Input(random.below(5)) };
        let (left, op) = (random.below(nodes), [Op::FAdd, Op::FSub, Op::FMul][random.below(3)]);
        Self::Node(op, Box::new([Self::random(random, left), Self::random(random, below - left)]))
    }

    fn build(&self, program: &mut Program, inputs: &[Word]) -> Word {
        match self {
            Self::Input(index) => inputs[*index],
            Self::Node(op, sides) => {
                let operands = sides.each_ref().map(|side| side.build(program, inputs));
                program.compute(*op, F16, &operands)
            }
        }
    }

    /// The factors of each term. At random, a part is computed first, and is then a single factor.
    fn terms(&self, device: &Device, inputs: &[f64]) -> Vec<Vec<f64>> {
        let (op, [left, mut right]) = match self {
            Self::Input(index) => return vec![vec![inputs[*index]]],
            Self::Node(op, sides) => (*op, sides.each_ref().map(|side| side.terms(device, inputs))),
        };
        right.iter_mut().filter(|_| op == Op::FSub).for_each(|term| term[0] = -term[0]);
        let terms = match op {
            Op::FMul => left.iter().flat_map(|a| right.iter().map(move |b| [&a[..], b].concat())).collect(),
            _ => [left, right].concat(),
        };
        if device.coin() { vec![vec![device.polynomial(terms)]] } else { terms }
    }
}

#[test]
fn sums_and_products_may_be_multiplied_out_and_taken_in_any_order() {
    const ROWS: usize = 60;
    let (format, mut random, mut constrained) = (FloatFormat::F16, Random::new(0), 0);
    for seed in 0..300 {
        let (tree, mut program) = (Tree::random(&mut random, 2 + seed % 7), Program::new(ROWS));
        // Some are small enough to underflow, and some have so few digits that no step rounds.
        let mut value = || {
            let size = [4, 2048][random.below(2)];
            let whole = random.below(2 * size) as f64 - size as f64;
            bits_of(format, whole / size as f64 * 2f64.powi(2 - random.below(1 + seed % 11) as i32))
        };
        let columns = [(); 5].map(|()| (0..ROWS).map(|_| value()).collect::<Vec<_>>());
        let inputs = columns.each_ref().map(|values| program.input(F16, values));
        let result = tree.build(&mut program, &inputs);
        program.output(result, 1);
        let (results, device) = (program.run(), Device(format, Random::new(seed as u64).into()));
        for row in (0..ROWS).filter(|row| !results.at(*row).is_any()) {
            let (inputs, allowed) = (columns.each_ref().map(|values| format.to_f64(values[row])), results.at(row));
            for _ in 0..30 {
                let outcome = device.polynomial(tree.terms(&device, &inputs));
                assert!(allowed.contains(bits_of(format, outcome)), "tree {seed} of {inputs:?}: {outcome}");
            }
            constrained += 1;
        }
    }
    assert!(constrained > 300 * ROWS * 9 / 10, "only {constrained} rows are constrained");
}

#[test]
fn refraction_is_within_its_formula_and_zero_on_total_reflection() {
    let mut program = Program::new(2);
    let operands = [&[0.6, -0.8, 0.6, -0.8][..], &[0.0, 1.0, 0.0, 1.0], &[0.5, 2.0]]
        .map(|values| program.input(F32, &singles(values)));
    let pair = program.vector(F32, 2);
    let result = program.op(Glsl::Refract, pair, &operands);
    program.output(result, 2);
    let results = program.run();
    for (index, value) in [0.3, -0.91f32.sqrt()].into_iter().enumerate() {
        assert!(results.at(index).overlaps(&one_of(&[value])));
        assert!(!results.at(index).overlaps(&one_of(&[value * 0.9999, value * 1.0001])));
    }
    assert_eq!([2, 3].map(|index| members(results.at(index))), [0, 0].map(|_| one_of(&[0.0, -0.0])));
}

#[test]
fn fma_is_exact_where_neither_step_rounds() {
    let [a, b, c] = [2.0, 3.0, 4.0].map(|value| singles(&[value]));
    assert_eq!(Program::single(Glsl::Fma, F32, &[(F32, &a), (F32, &b), (F32, &c)]).run().at(0), one_of(&[10.0]));
}

#[test]
fn a_number_modulo_itself_may_be_itself() {
    let allowed = Program::single(Op::FMod, F32, &[(F32, &singles(&[3.0])), (F32, &singles(&[3.0]))]).run().at(0);
    assert!(one_of(&[0.0, 3.0, -3.0]).is_subset_of(&allowed) && !allowed.overlaps(&one_of(&[3.1])));
}

#[test]
fn outside_the_domain_the_result_is_poison() {
    let table: [(Opcode, &[f32]); _] = [
        (Glsl::Sqrt.into(), &[-1.0]),
        (Glsl::Pow.into(), &[-2.0, 2.0]),
        (Glsl::Pow.into(), &[0.0, 0.0]),
        (Glsl::Asin.into(), &[1.5]),
        (Glsl::Acosh.into(), &[0.5]),
        (Glsl::Acosh.into(), &[-2.0]),
        (Glsl::Atanh.into(), &[1.0]),
        (Glsl::Tan.into(), &[4.0]),
        (Glsl::Tanh.into(), &[100.0]),
        (Glsl::SmoothStep.into(), &[2.0, 1.0, 1.5]),
        (Op::FRem.into(), &[1.0, 0.0]),
    ];
    for (code, values) in table {
        let bits = singles(values);
        let operands: Vec<_> = bits.chunks(1).map(|bits| (F32, bits)).collect();
        assert_eq!(Program::single(code, F32, &operands).run().at(0), Allowed::Any, "{code:?}");
    }
}

#[test]
fn matrices_are_lists_of_columns() {
    let mut program = Program::new(1);
    let [two, three] = [2, 3].map(|count| program.vector(F32, count));
    let [tall, wide, square] =
        [(three, 2), (two, 3), (two, 2)].map(|(column, count)| program.builder.type_matrix(column, count));
    let matrix = program.input_of(tall, &singles(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    let [scale, pair, triple] =
        [&[2.0][..], &[1.0, 10.0], &[1.0, 10.0, 100.0]].map(|values| program.input(F32, &singles(values)));
    let transposed = program.op(Op::Transpose, wide, &[matrix]);
    let table: [(Op, _, _, &[f32]); _] = [
        (Op::MatrixTimesScalar, wide, [transposed, scale], &[2.0, 8.0, 4.0, 10.0, 6.0, 12.0]),
        (Op::VectorTimesScalar, two, [pair, scale], &[2.0, 20.0]),
        (Op::MatrixTimesVector, three, [matrix, pair], &[41.0, 52.0, 63.0]),
        (Op::VectorTimesMatrix, two, [triple, matrix], &[321.0, 654.0]),
        (Op::MatrixTimesMatrix, square, [transposed, matrix], &[14.0, 32.0, 32.0, 77.0]),
        (Op::OuterProduct, tall, [triple, pair], &[1.0, 10.0, 100.0, 10.0, 100.0, 1000.0]),
    ];
    for (opcode, type_id, operands, expected) in table {
        let result = program.op(opcode, type_id, &operands);
        program.output(result, expected.len());
    }
    for (output, (opcode, _, _, expected)) in program.run().outputs.iter().zip(table) {
        for (set, value) in output.iter().zip(expected) {
            assert!(set.overlaps(&one_of(&[*value])) && !set.overlaps(&one_of(&[value + 0.01])), "{opcode:?}");
        }
    }
}
