//! Makes random programs that are valid and free of undefined behaviour by construction.
//!
//! A program is several expressions, each grown from its root by rules. Each program uses its own few rules and
//! widths (swarm testing: Groce and others, 2012), since a rewrite fires only where its instructions crowd together.

mod builder;
mod control;
mod exact;
mod features;
mod float;
mod idioms;
mod integer;
mod opcodes;
mod values;
mod vector;

pub use features::Features;

use crate::code;
use crate::program::{Buffer, Frame, Program, USUAL_SPIRV};
use builder::{Builder, Id, Mix};
use cts_gen_model::Random;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;

const ROWS: usize = 128;
const LOCAL_SIZE: u32 = 64;
/// Expressions are added until there are this many lines for each component of a vector, or this many outputs.
const LINES: usize = 48;
const OUTPUTS: usize = 8;

/// Grows a value of the type, with operands of at most the depth. `None` if the rule does not apply to the type.
type Rule = fn(&mut Builder, Numeric, u32) -> Option<Id>;

/// Each rule, the percentage of programs that use it, and its weight in those.
const RULES: [(Rule, usize, usize); 29] = [
    (integer::convert, 90, 8),
    (integer::arithmetic, 70, 5),
    (integer::bitwise, 70, 5),
    (integer::unary, 50, 2),
    (integer::shift, 70, 5),
    (integer::min_max, 50, 4),
    (integer::clamp, 20, 2),
    (integer::abs_sign, 30, 2),
    (integer::select, 60, 4),
    (integer::divide, 25, 2),
    (integer::bit_field, 30, 3),
    (integer::bit_scan, 20, 2),
    (integer::two_results, 15, 2),
    (integer::specialized, 10, 2),
    (idioms::from_truth, 35, 3),
    (idioms::field, 35, 3),
    (idioms::round_trip, 35, 3),
    (idioms::funnel, 20, 2),
    (idioms::widened, 25, 2),
    (idioms::twice, 30, 3),
    (idioms::compare_and_pick, 30, 3),
    (idioms::shared_operand, 30, 3),
    (exact::detour, 12, 3),
    (vector::rearrange, 40, 3),
    (control::branch, 15, 2),
    (control::switch, 8, 1),
    (control::repeat, 12, 2),
    (control::call, 8, 2),
    (control::array, 8, 1),
];

/// Program `number` of `seed`.
pub fn generate(features: &Features, seed: u64, number: u64) -> Program {
    let name = format!("fuzz.seed_{seed}.program_{number}");
    let mut random = Random::from_text(&name);
    let mix = mix(&mut random, features);
    let mut builder = Builder::new(random, features, mix);
    let mut outputs = 0;
    while outputs < OUTPUTS && builder.body.len() * builder.mix.components.div_ceil(2) < LINES {
        let depth = 2 + builder.random.below(3) as u32;
        let (kind, value) = if !builder.mix.floats.is_empty() && builder.chance(60) {
            float::root(&mut builder, depth)
        } else {
            let kind = builder.any_integer(builder.mix.components);
            (kind, builder.grow(kind, depth))
        };
        outputs += usize::from(builder.output(kind, &value));
    }
    finish(name, builder)
}

fn mix(random: &mut Random, features: &Features) -> Mix {
    let (floats, mut integers): (Vec<Scalar>, Vec<Scalar>) =
        features.types.iter().partition(|one| one.format().is_some());
    random.shuffle(&mut integers);
    integers.truncate(values::pick(random, &[1, 2, 2, 2, 3, 3, 4, 4]));
    // Plain arithmetic applies to every type, so that growing never runs out of rules.
    let mut rules = vec![integer::arithmetic as Rule];
    for (rule, percent, weight) in RULES {
        if random.below(100) < percent {
            rules.extend([rule].repeat(weight));
        }
    }
    Mix {
        rules,
        integers,
        floats: if random.below(12) == 0 { floats } else { Vec::new() },
        components: values::pick(random, &[1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4]),
        constant_percent: values::pick(random, &[15, 35, 60]),
    }
}

fn finish(name: String, mut builder: Builder) -> Program {
    let mut buffers: Vec<Buffer> = Vec::new();
    let mut text = builder.globals.join("\n") + &float::modes(&mut builder);
    text += "\n%main = OpFunction %void None %fn_void %entry = OpLabel\n";
    for (id, kind) in &builder.inputs {
        let draw = |at: usize| {
            let before = buffers.last().map(|before| before.by_row[at]);
            values::input(&mut builder.random, kind.scalar, &builder.constants, before)
        };
        let by_row = (0..ROWS * kind.components).map(draw).collect();
        buffers.push(Buffer::input(id, vec![kind.scalar; kind.components], by_row));
        text += &format!("{id} = {} %{kind}\n", code::INPUT);
    }
    text += &builder.body.join("\n");
    Program {
        name,
        frame: Frame::Stage { local_size: LOCAL_SIZE },
        code: code::parse(&(text + "\nOpReturn OpFunctionEnd")),
        spirv: USUAL_SPIRV,
        specialization: builder.specialization,
        subgroups: Default::default(),
        requires: builder.features.names.clone(),
        suspect: None,
        keeps_interface: false,
        buffers,
        rows: ROWS,
    }
}
