//! Measures the evaluator and the comparison together, in CPU time on one core.
//!
//! `cargo run --release -p cts-gen-reference --example throughput [PART_OF_A_NAME]`

#[allow(dead_code)]
#[path = "../tests/evaluator/program.rs"]
mod program;

use cpu_time::ProcessTime;
use cts_gen_model::case::Expected;
use cts_gen_model::float::Rounding;
use cts_gen_model::layout::Layout;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Column, Random};
use cts_gen_reference::Invocations;
use cts_gen_spirv::opcode::Opcode;
use program::{F16, F32, F64, Program, U32};
use rspirv::dr::Operand;
use spirv::ExecutionMode::{self, RoundingModeRTE, SignedZeroInfNanPreserve};
use spirv::{Decoration, GlslStd450Op as Glsl, Op};
use std::time::Duration;

const ROWS: usize = 1 << 16;
const GROUP_SIZE: u32 = 64;

struct Workload {
    code: Opcode,
    operands: Vec<Scalar>,
    result: Scalar,
    modes: &'static [ExecutionMode],
}

impl Workload {
    /// The time to evaluate and compare `chunks` runs of rows. `value` is given the chunk, the row and the operand.
    fn time(&self, chunks: u64, mut value: impl FnMut(u64, u64, usize) -> u64) -> Duration {
        let blank = vec![0; ROWS];
        let operands: Vec<_> = self.operands.iter().map(|scalar| (*scalar, &blank[..])).collect();
        let mut program = Program::single(self.code, self.result, &operands).with_modes(self.modes);
        program.group_size = GROUP_SIZE;
        // Without bindings the output might be an input too, and each result would get an estimate for later steps.
        for (binding, (variable, _)) in (0..).zip(&program.buffers) {
            program.builder.decorate(*variable, Decoration::Binding, [Operand::LiteralBit32(binding)]);
        }
        let module = program.module();
        let mut total = Duration::ZERO;
        for chunk in 0..chunks {
            let mut buffers = program.buffers.clone();
            for (operand, (_, values)) in buffers[..self.operands.len()].iter_mut().enumerate() {
                (0..).zip(values).for_each(|(row, bits)| *bits = value(chunk, row, operand));
            }
            let start = ProcessTime::now();
            let evaluator = program.evaluator(&module).unwrap();
            let groups = Invocations::Workgroups([ROWS as u32 / GROUP_SIZE, 1, 1]);
            let (_, written) = evaluator.evaluate(groups, buffers).unwrap().buffers.pop_first().unwrap();
            let layout = Layout::packed(self.result, 0);
            let expected = Expected::new(layout, written.values);
            total += start.elapsed();

            // A correct device's output, which is not part of the measurement.
            let actual: Vec<u64> = match &expected.values {
                Column::Exact(bits) => bits.clone(),
                Column::Loose(sets) => sets.iter().map(|set| set.ranges().last().unwrap().0).collect(),
            };
            let start = ProcessTime::now();
            assert!(expected.wrong(&actual).is_empty());
            drop(expected);
            total += start.elapsed();
        }
        total
    }
}

fn main() {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let rounded = &[RoundingModeRTE, SignedZeroInfNanPreserve][..];
    let sweeps: [(&str, Opcode, &[Scalar], Scalar, _); _] = [
        ("FConvert sweep f32 to f16", Op::FConvert.into(), &[F32], F16, rounded),
        ("FMul sweep f16", Op::FMul.into(), &[F16; 2], F16, &[]),
        ("Exp2 sweep f32", Glsl::Exp2.into(), &[F32], F32, &[]),
        ("Sqrt sweep f32", Glsl::Sqrt.into(), &[F32], F32, &[]),
    ];
    for (name, code, operands, result, modes) in sweeps.into_iter().filter(|(name, ..)| name.contains(&filter)) {
        let workload = Workload { code, operands: operands.to_vec(), result, modes };
        // Runs of consecutive inputs for each sign and exponent of an f32, as a whole sweep has them.
        let input = |chunk: u64, row| chunk << 23 | 0x12_0000 | row;
        let time = workload.time(512, |chunk, row, operand| input(chunk, row) >> (16 * operand) & operands[0].mask());
        println!("{name:28}{:7.1} million values a second", (512 * ROWS) as f64 / time.as_secs_f64() / 1e6);
    }
    let table: [(Opcode, &[Scalar], Scalar); _] = [
        (Op::IAdd.into(), &[U32; 2], U32),
        (Op::SDiv.into(), &[U32; 2], U32),
        (Op::ShiftRightArithmetic.into(), &[U32; 2], U32),
        (Op::FAdd.into(), &[F16; 2], F16),
        (Op::FAdd.into(), &[F32; 2], F32),
        (Op::FMul.into(), &[F64; 2], F64),
        (Op::FDiv.into(), &[F32; 2], F32),
        (Op::FOrdLessThan.into(), &[F16; 2], Scalar::Bool),
        (Op::ConvertFToS.into(), &[F32], U32),
        (Glsl::Floor.into(), &[F16], F16),
        (Glsl::Fma.into(), &[F32; 3], F32),
        (Glsl::Exp.into(), &[F16], F16),
        (Glsl::Sqrt.into(), &[F32], F32),
        (Glsl::Pow.into(), &[F32; 2], F32),
    ];
    for (code, operands, result) in table {
        let name = match code {
            Opcode::Core(opcode) => format!("{opcode:?} {}", operands[0]),
            Opcode::Glsl(opcode) => format!("{opcode:?} {}", operands[0]),
        };
        if name.contains(&filter) {
            let (workload, mut random) =
                (Workload { code, operands: operands.to_vec(), result, modes: &[] }, Random::new(1));
            let time = workload.time(20, |_, _, _| operand(operands[0], &mut random)) / 20;
            println!("{name:28}{:7.1} ms for {ROWS} rows", time.as_secs_f64() * 1e3);
        }
    }
}

/// Any bit pattern; but for the wide floats, half are of everyday size.
fn operand(scalar: Scalar, random: &mut Random) -> u64 {
    match scalar.format() {
        Some(format) if scalar != F16 && random.below(2) == 0 => {
            format.round_f64(random.below(1 << 30) as f64 / 1e8, Rounding::NearestEven)
        }
        _ => random.bits() & scalar.mask(),
    }
}
