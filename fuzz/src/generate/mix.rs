//! What one program is made of. Each uses its own few rules and widths (swarm testing: Groce and others, 2012), since a
//! rewrite fires only where its instructions crowd together.

use super::builder::{Builder, Id};
use super::values::pick;
use super::{Features, calls, control, exact, idioms, image, integer, memory, shared, subgroup, variables, vector};
use crate::tree::{Class, Home};
use cts_gen_model::Random;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;
use cts_gen_spirv::uses::Word;

/// Grows a value of the type, with operands of at most the depth. `None` if the rule does not apply.
pub type Rule = fn(&mut Builder, Numeric, u32) -> Option<Id>;
/// Adds a statement. `None` if none of its kind can stand here.
pub type Step = fn(&mut Builder) -> Option<()>;

#[derive(Clone, Copy)]
enum Maker {
    /// A rule that a program of expressions alone may use.
    Arithmetic(Rule),
    Value(Rule),
    Statement(Step),
}

/// What must be there for a rule to apply.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Nothing,
    Floats,
    Memories,
    Shared,
    Subgroups,
    Images,
}

use Maker::{Arithmetic, Statement, Value};
use Need::{Floats, Images, Memories, Nothing, Shared, Subgroups};

/// Each with the percentage of programs that use it, among those that have what it needs, and its weight in those.
const INGREDIENTS: [(Maker, Need, usize, usize); 53] = [
    (Arithmetic(integer::convert), Nothing, 90, 8),
    (Arithmetic(integer::arithmetic), Nothing, 70, 5),
    (Arithmetic(integer::bitwise), Nothing, 70, 5),
    (Arithmetic(integer::unary), Nothing, 50, 2),
    (Arithmetic(integer::shift), Nothing, 70, 5),
    (Arithmetic(integer::min_max), Nothing, 50, 4),
    (Arithmetic(integer::clamp), Nothing, 20, 2),
    (Arithmetic(integer::abs_sign), Nothing, 30, 2),
    (Arithmetic(integer::select), Nothing, 60, 4),
    (Arithmetic(integer::divide), Nothing, 25, 2),
    (Arithmetic(integer::bit_field), Nothing, 30, 3),
    (Arithmetic(integer::bit_scan), Nothing, 20, 2),
    (Arithmetic(integer::two_results), Nothing, 15, 2),
    (Arithmetic(integer::specialized), Nothing, 10, 2),
    (Arithmetic(idioms::from_truth), Nothing, 35, 3),
    (Arithmetic(idioms::field), Nothing, 35, 3),
    (Arithmetic(idioms::round_trip), Nothing, 35, 3),
    (Arithmetic(idioms::funnel), Nothing, 20, 2),
    (Arithmetic(idioms::widened), Nothing, 25, 2),
    (Arithmetic(idioms::twice), Nothing, 30, 3),
    (Arithmetic(idioms::compare_and_pick), Nothing, 30, 3),
    (Arithmetic(idioms::shared_operand), Nothing, 30, 3),
    (Arithmetic(exact::detour), Nothing, 12, 3),
    (Arithmetic(vector::rearrange), Nothing, 40, 3),
    (Arithmetic(control::selected), Nothing, 15, 2),
    (Arithmetic(control::switched), Nothing, 8, 1),
    (Arithmetic(control::repeated), Nothing, 12, 2),
    (Arithmetic(calls::expression), Nothing, 8, 2),
    (Arithmetic(memory::array), Nothing, 8, 1),
    (Value(memory::uniform_value), Nothing, 35, 5),
    (Value(memory::load), Memories, 90, 16),
    (Value(shared::own_atomic), Shared, 35, 5),
    (Value(shared::tally), Shared, 30, 3),
    (Value(subgroup::reduction), Subgroups, 65, 8),
    (Value(subgroup::vote), Subgroups, 45, 5),
    (Value(subgroup::ballot), Subgroups, 65, 8),
    (Value(subgroup::shuffle), Subgroups, 65, 8),
    (Value(image::sampled), Images, 70, 6),
    (Value(image::read), Images, 35, 3),
    (Statement(variables::output), Nothing, 30, 1),
    (Statement(variables::accumulate_float), Floats, 100, 6),
    (Statement(variables::swap), Nothing, 30, 2),
    (Statement(control::selection), Nothing, 75, 4),
    (Statement(control::switch), Nothing, 35, 3),
    (Statement(control::repetition), Nothing, 60, 4),
    (Statement(control::way_out), Nothing, 55, 3),
    (Statement(calls::statement), Nothing, 35, 3),
    (Statement(memory::store), Memories, 90, 5),
    (Statement(memory::copy), Memories, 55, 3),
    (Statement(shared::exchange), Shared, 80, 4),
    (Statement(shared::count), Shared, 40, 2),
    (Statement(image::write), Images, 50, 2),
    (Statement(image::count), Images, 25, 2),
];
pub const INGREDIENT_COUNT: usize = INGREDIENTS.len();

/// The percentage of whole programs that have each.
const NEEDS: [(Need, usize); 5] = [(Floats, 20), (Memories, 35), (Shared, 20), (Subgroups, 22), (Images, 12)];
const CLASSES: [Class; 6] = [
    Class::Function,
    Class::Private,
    Class::Workgroup,
    Class::StorageBuffer,
    Class::PhysicalStorageBuffer,
    Class::Uniform,
];

pub struct Mix {
    /// A rule or a step stands here as often as its weight says.
    pub rules: Vec<Rule>,
    pub steps: Vec<Step>,
    pub stage: Stage,
    pub integers: Vec<Scalar>,
    /// Empty in most programs.
    pub floats: Vec<Scalar>,
    /// Whether floats are correctly rounded instructions under `NoContraction`, or any chain.
    pub is_precise: bool,
    /// Of the inputs and the outputs.
    pub components: usize,
    /// Those of its memories. With none it has no memories.
    pub classes: Vec<Class>,
    pub homes: Vec<Home>,
    /// Decides the shape and the format of its images.
    pub image: usize,
    /// Whether it asks for maximal reconvergence.
    pub is_maximal: bool,
    pub has_subgroups: bool,
    /// How often a second operand is a constant.
    pub constant_percent: usize,
    /// How often a branch goes the same way throughout a workgroup.
    pub uniform_percent: usize,
    /// How often an arm ends in a way out.
    pub exit_percent: usize,
    pub inline_percent: usize,
    /// How often an access is through a choice of two pointers.
    pub pointer_percent: usize,
    /// The opcodes that it is steered to.
    pub wanted: Vec<&'static str>,
}

/// What a program is steered to.
#[derive(Clone, Copy, Default)]
pub struct Aim<'a> {
    pub words: &'a [Word],
    /// One that has been seen to give them.
    pub ingredient: Option<usize>,
}

impl Aim<'_> {
    fn stage(self) -> Option<Stage> {
        self.words.iter().find_map(|word| if let Word::Stage(stage) = word { Some(*stage) } else { None })
    }

    fn types(self) -> impl Iterator<Item = Numeric> {
        self.words.iter().filter_map(|word| if let Word::Type(numeric) = word { Some(*numeric) } else { None })
    }

    /// An integer's sign does not count.
    fn has_scalar(self, own: Scalar) -> bool {
        self.types().any(|one| {
            one.scalar == own || one.scalar.is_integer() && own.is_integer() && one.scalar.width() == own.width()
        })
    }

    fn has_class(self, class: Class) -> bool {
        self.words.iter().any(|word| matches!(word, Word::StorageClass(_)) && word.to_string() == format!("{class:?}"))
    }
}

impl Mix {
    /// Without `is_whole`, a compute shader of expressions.
    pub fn new(random: &mut Random, features: &Features, is_whole: bool, aim: Aim) -> Self {
        let (mut floats, mut integers): (Vec<Scalar>, Vec<Scalar>) =
            features.types.iter().partition(|one| one.format().is_some());
        for types in [&mut integers, &mut floats] {
            random.shuffle(types);
            types.sort_by_key(|own| !aim.has_scalar(*own));
        }
        integers.truncate(pick(random, &[1, 2, 2, 2, 3, 3, 4, 4]));
        floats.truncate(pick(random, &[1, 2, 3]));

        let mut needs = vec![Nothing];
        needs.extend(NEEDS.iter().filter(|(_, percent)| is_whole && random.below(100) < *percent).map(|own| own.0));
        needs.extend(aim.ingredient.map(|at| INGREDIENTS[at].1));
        needs.extend((aim.has_scalar(floats[0]) || !is_whole && random.below(12) == 0).then_some(Floats));
        needs.extend(CLASSES.iter().any(|class| aim.has_class(*class)).then_some(Memories));
        needs.retain(|need| *need != Images || features.has_images);
        if needs.contains(&Shared) {
            needs.push(Memories);
        }
        let stage = match aim.stage().filter(|stage| features.stages.contains(stage)) {
            Some(stage) => stage,
            None if is_whole && random.below(100) < 25 => pick(random, &features.stages),
            None => Stage::Compute,
        };
        let (rules, steps) = makers(random, is_whole, &needs, aim);
        let components = pick(random, &[1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4]);
        let homes: &[&[Home]] = &[&[Home::Phi], &[Home::Function], &[Home::Phi, Home::Function, Home::Private]];
        let opcodes =
            aim.words.iter().filter_map(|word| if let Word::Opcode(one) = word { Some(one.name()) } else { None });
        Self {
            rules,
            steps,
            stage,
            integers,
            floats: if needs.contains(&Floats) { floats } else { Vec::new() },
            is_precise: !is_whole || random.below(3) == 0,
            components: aim.types().map(|own| own.components).find(|count| *count > 1).unwrap_or(components),
            classes: classes(random, features, stage, &needs, aim),
            homes: if is_whole { pick(random, homes).to_vec() } else { vec![Home::Phi] },
            image: random.below(1 << 16),
            is_maximal: needs.contains(&Subgroups)
                && features.has("shaderMaximalReconvergence")
                && random.below(2) == 0,
            has_subgroups: needs.contains(&Subgroups),
            constant_percent: pick(random, &[15, 35, 60]),
            uniform_percent: if is_whole { pick(random, &[0, 25, 50, 80]) } else { 0 },
            exit_percent: pick(random, &[0, 15, 40]),
            inline_percent: if is_whole { pick(random, &[0, 0, 30, 100]) } else { 0 },
            pointer_percent: pick(random, &[0, 0, 0, 30]),
            wanted: opcodes.collect(),
        }
    }
}

fn makers(random: &mut Random, is_whole: bool, needs: &[Need], aim: Aim) -> (Vec<Rule>, Vec<Step>) {
    // These two apply everywhere, so that growing never runs out of rules.
    let mut rules = vec![integer::arithmetic as Rule];
    let mut steps = vec![variables::accumulate as Step; 6];
    for (at, (maker, need, percent, weight)) in INGREDIENTS.into_iter().enumerate() {
        let is_aimed_at = aim.ingredient == Some(at);
        let is_drawn = needs.contains(&need) && random.below(100) < percent || is_aimed_at && needs.contains(&need);
        match maker {
            Arithmetic(rule) | Value(rule) if is_drawn && (is_whole || matches!(maker, Arithmetic(_))) => {
                rules.extend([rule].repeat(if is_aimed_at { 24 } else { weight }));
            }
            Statement(step) if is_drawn => steps.extend([step].repeat(if is_aimed_at { 12 } else { weight })),
            _ => {}
        }
    }
    (rules, steps)
}

fn classes(random: &mut Random, features: &Features, stage: Stage, needs: &[Need], aim: Aim) -> Vec<Class> {
    let mut classes = CLASSES.to_vec();
    classes.retain(|class| match class {
        Class::Workgroup => stage.has_workgroups(),
        Class::PhysicalStorageBuffer => features.has("bufferDeviceAddress"),
        _ => true,
    });
    random.shuffle(&mut classes);
    classes.sort_by_key(|class| !(aim.has_class(*class) || *class == Class::Workgroup && needs.contains(&Shared)));
    classes.truncate(if needs.contains(&Memories) { pick(random, &[1, 2, 2, 3]) } else { 0 });
    classes
}
