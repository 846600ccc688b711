//! Random float programs, against a compiler that rewrites them at random and rounds as it likes.

use crate::program::Program;
use crate::values::{bits_of, config, edgy, spread};
use cts_gen_model::float::{FloatFormat, Rounding};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column, Random};
use proptest::prelude::*;
use spirv::{Decoration, GlslStd450Op as Glsl, Op, Word};
use std::rc::Rc;

const INPUTS: usize = 5;
const ROWS: usize = 12;

type Tree = Rc<Node>;

#[derive(Debug, PartialEq)]
enum Node {
    Input(usize),
    One,
    Negation(Tree),
    Sum(Tree, Tree),
    Product(Tree, Tree),
    Quotient(Tree, Tree),
    Max(Tree, Tree),
    Function(Glsl, Tree),
}
use Node::*;

fn sum(a: &Tree, b: &Tree) -> Tree {
    Sum(a.clone(), b.clone()).into()
}

fn product(a: &Tree, b: &Tree) -> Tree {
    Product(a.clone(), b.clone()).into()
}

fn quotient(a: &Tree, b: &Tree) -> Tree {
    Quotient(a.clone(), b.clone()).into()
}

fn negation(a: &Tree) -> Tree {
    Negation(a.clone()).into()
}

/// `kinds` says how many of the kinds of step it may have: sums, products, negations, quotients and then functions.
fn random_tree(random: &mut Random, steps: usize, kinds: usize) -> Tree {
    if steps == 0 {
        return Input(random.below(INPUTS)).into();
    }
    let (kind, left) = (random.below(kinds), random.below(steps));
    let mut part = |steps| random_tree(random, steps, kinds);
    match kind {
        0 | 1 => sum(&part(left), &part(steps - 1 - left)),
        2 => product(&part(left), &part(steps - 1 - left)),
        3 => negation(&part(steps - 1)),
        4 => quotient(&part(left), &part(steps - 1 - left)),
        5 => Max(part(left), part(steps - 1 - left)).into(),
        _ => {
            let functions = [Glsl::FAbs, Glsl::Floor, Glsl::Exp2, Glsl::Log2, Glsl::InverseSqrt, Glsl::Sin];
            Function(functions[left % functions.len()], part(steps - 1)).into()
        }
    }
}

/// The identities of the reals that apply at the root.
fn identities(tree: &Tree) -> Vec<Tree> {
    let mut all = vec![tree.clone()];
    match &**tree {
        Sum(a, b) => {
            all.push(sum(b, a));
            match (&**a, &**b) {
                (Sum(x, y), Negation(z)) if x == z => all.push(y.clone()),
                (Sum(x, y), _) => all.push(sum(x, &sum(y, b))),
                (Product(x, y), Product(z, w)) if x == z => all.push(product(x, &sum(y, w))),
                (Product(x, y), _) if x == b => all.push(product(x, &sum(y, &One.into()))),
                (Quotient(x, y), Quotient(z, w)) if y == w => all.push(quotient(&sum(x, z), y)),
                (Max(x, y), _) => all.push(Max(sum(x, b), sum(y, b)).into()),
                _ => {}
            }
        }
        Product(a, b) => {
            all.push(product(b, a));
            match &**a {
                Sum(x, y) => all.push(sum(&product(x, b), &product(y, b))),
                Product(x, y) => all.push(product(x, &product(y, b))),
                Quotient(x, y) => all.push(quotient(&product(x, b), y)),
                Negation(x) => all.push(negation(&product(x, b))),
                _ => {}
            }
        }
        Quotient(a, b) if **a != One => {
            all.push(product(a, &quotient(&One.into(), b)));
            match (&**a, &**b) {
                (Product(x, y), _) if x == b => all.push(y.clone()),
                (_, Product(x, y)) => all.push(quotient(&quotient(a, x), y)),
                (_, Quotient(x, y)) => all.push(quotient(&product(a, y), x)),
                (Sum(x, y), _) => all.push(sum(&quotient(x, b), &quotient(y, b))),
                (Quotient(x, y), _) => all.push(quotient(x, &product(y, b))),
                _ => {}
            }
        }
        Negation(a) if let Sum(x, y) = &**a => all.push(sum(&negation(x), &negation(y))),
        Function(Glsl::Exp2, a) if let Sum(x, y) = &**a => {
            all.push(product(&Function(Glsl::Exp2, x.clone()).into(), &Function(Glsl::Exp2, y.clone()).into()));
        }
        _ => {}
    }
    all
}

fn rewritten(tree: &Tree, random: &mut Random) -> Tree {
    let mut part = |part: &Tree| rewritten(part, random);
    let tree = match &**tree {
        Input(_) | One => tree.clone(),
        Negation(a) => negation(&part(a)),
        Sum(a, b) => sum(&part(a), &part(b)),
        Product(a, b) => product(&part(a), &part(b)),
        Quotient(a, b) => quotient(&part(a), &part(b)),
        Max(a, b) => Max(part(a), part(b)).into(),
        Function(op, a) => Function(*op, part(a)).into(),
    };
    let mut all = identities(&tree);
    all.swap_remove(random.below(all.len()))
}

/// How a device treats each step. The host's f64 stands for the reals.
struct Device {
    format: FloatFormat,
    random: Random,
    /// Down, up, not at all as when it is fused, or any of those.
    habit: usize,
}

impl Device {
    fn step(&mut self, exact: f64, ulps: f64) -> f64 {
        let way = if self.habit < 3 { self.habit } else { self.random.below(3) };
        if way == 2 {
            return exact;
        }
        let (up, error) = (way == 1, ulps * self.format.ulp(exact));
        // A correctly rounded step goes to the next float, and any other to the last one within its bound.
        let (target, away) = if up { (exact + error, ulps == 0.0) } else { (exact - error, ulps != 0.0) };
        let rounding = if away == (target > 0.0) { Rounding::AwayFromZero } else { Rounding::TowardZero };
        let bits = self.format.round_f64(target, rounding);
        if self.format.is_denormal(bits) && self.random.below(2) == 0 { 0.0 } else { self.format.to_f64(bits) }
    }

    fn run(&mut self, tree: &Tree, inputs: &[f64]) -> f64 {
        let mut part = |part: &Tree| self.run(part, inputs);
        let (exact, ulps) = match &**tree {
            Input(index) => return inputs[*index],
            One => return 1.0,
            Negation(a) => return -part(a),
            Max(a, b) => return part(a).max(part(b)),
            Sum(a, b) => (part(a) + part(b), 0.0),
            Product(a, b) => (part(a) * part(b), 0.0),
            Quotient(a, b) => (part(a) / part(b), 2.5),
            Function(Glsl::FAbs, a) => return part(a).abs(),
            Function(Glsl::Floor, a) => return part(a).floor(),
            Function(Glsl::Exp2, a) => (part(a).exp2(), 1.0),
            Function(Glsl::Log2, a) => (part(a).log2(), 3.0),
            Function(Glsl::InverseSqrt, a) => (1.0 / part(a).sqrt(), 2.0),
            Function(_, a) => (part(a).sin(), 4.0),
        };
        self.step(exact, ulps)
    }
}

fn emit(program: &mut Program, tree: &Tree, inputs: &[Word], scalar: Scalar, is_relaxed: bool) -> Word {
    let (code, parts): (cts_gen_spirv::opcode::Opcode, _) = match &**tree {
        Input(index) => return inputs[*index],
        One => unreachable!("only a rewriting has it"),
        Negation(a) => (Op::FNegate.into(), vec![a]),
        Sum(a, b) => (Op::FAdd.into(), vec![a, b]),
        Product(a, b) => (Op::FMul.into(), vec![a, b]),
        Quotient(a, b) => (Op::FDiv.into(), vec![a, b]),
        Max(a, b) => (Glsl::FMax.into(), vec![a, b]),
        Function(op, a) => ((*op).into(), vec![a]),
    };
    let ids: Vec<Word> = parts.into_iter().map(|part| emit(program, part, inputs, scalar, is_relaxed)).collect();
    let id = program.compute(code, scalar, &ids);
    if is_relaxed {
        program.builder.decorate(id, Decoration::RelaxedPrecision, []);
    }
    id
}

fn allowed(tree: &Tree, format: FloatFormat, columns: &[Vec<u64>], is_relaxed: bool) -> Column {
    let (mut program, scalar) = (Program::new(ROWS), Scalar::Float(format));
    let inputs: Vec<Word> = columns.iter().map(|values| program.input(scalar, values)).collect();
    let result = emit(&mut program, tree, &inputs, scalar, is_relaxed);
    program.output(result, 1);
    program.run().outputs.remove(0)
}

fn columns(format: FloatFormat, ends: Option<(f64, f64)>, random: &mut Random) -> Vec<Vec<u64>> {
    let mut column = || match ends {
        Some(ends) => spread(format, ends, ROWS, random.bits()),
        None => edgy(Scalar::Float(format), ROWS, random.bits()),
    };
    (0..INPUTS).map(|_| column()).collect()
}

/// The least and the greatest member of a set of positive f32 values.
fn ends(set: &Allowed) -> [f64; 2] {
    let ranges: Vec<_> = set.ranges().collect();
    [ranges[0].0, ranges[ranges.len() - 1].1].map(|bits| FloatFormat::F32.to_f64(bits))
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn every_rewriting_and_rounding_is_allowed(seed in any::<u64>().no_shrink()) {
        let mut random = Random::new(seed);
        let (format, is_relaxed) = [(FloatFormat::F16, false), (FloatFormat::F32, false), (FloatFormat::F32, true)][random.below(3)];
        let (steps, kinds) = (2 + random.below(24), [2, 4, 5, 7][random.below(4)]);
        let tree = random_tree(&mut random, steps, kinds);
        let range = [Some((0.5, 2.0)), Some((-4.0, 4.0)), Some((-0.01, 0.01)), None][random.below(4)];
        let columns = columns(format, range, &mut random);
        let results = allowed(&tree, format, &columns, is_relaxed);
        let mut other = tree.clone();
        for round in 0..12 {
            for (row, set) in results.iter().enumerate() {
                for habit in 0..4 {
                    let narrows = is_relaxed && random.below(4) > 0;
                    let format_used = if narrows { FloatFormat::F16 } else { format };
                    let mut device = Device { format: format_used, random: Random::new(random.bits()), habit };
                    let inputs: Vec<f64> = columns.iter().map(|values| format.to_f64(values[row])).collect();
                    let inputs: Vec<f64> = inputs.iter().map(|x| if narrows { device.step(*x, 0.0) } else { *x }).collect();
                    let result = device.run(&other, &inputs);
                    prop_assert!(
                        set.contains(bits_of(format, result)),
                        "{tree:?}\nas {other:?} (round {round}, habit {habit}, relaxed {is_relaxed})\non {inputs:?} gives {result}, not {}",
                        set.describe(Scalar::Float(format))
                    );
                }
            }
            other = rewritten(&other, &mut random);
        }
    }
}

proptest! {
    #![proptest_config(config(200))]

    /// With positive operands nothing cancels, so the error is relative to the result.
    #[test]
    fn moderate_inputs_keep_the_intervals_narrow(seed in any::<u64>().no_shrink()) {
        let mut random = Random::new(seed);
        let mut tree = random_tree(&mut random, 12, 3);
        for _ in 0..3 {
            tree = quotient(&sum(&tree, &random_tree(&mut random, 8, 3)), &random_tree(&mut random, 4, 3));
        }
        let columns = columns(FloatFormat::F32, Some((0.5, 2.0)), &mut random);
        for set in allowed(&tree, FloatFormat::F32, &columns, false).iter() {
            let [low, high] = ends(&set);
            prop_assert!(high - low < 1e-4 * low, "{tree:?} is from {low} to {high}");
        }
    }
}
