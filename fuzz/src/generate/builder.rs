//! A program while it grows, and what all rules share.

use super::{Features, Rule, values};
use crate::code;
use cts_gen_model::Random;
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Opcode;
use cts_gen_spirv::types::Numeric;

/// With its `%`.
pub type Id = String;

/// Each input is a buffer. Past this many, a type that has one gets no second.
const INPUTS: usize = 4;

/// What one program is made of.
pub struct Mix {
    /// A rule stands here as often as its weight says.
    pub rules: Vec<Rule>,
    pub integers: Vec<Scalar>,
    /// Empty in most programs.
    pub floats: Vec<Scalar>,
    /// Of the inputs and the outputs.
    pub components: usize,
    /// How often a second operand is a constant.
    pub constant_percent: usize,
}

pub struct Builder<'a> {
    pub random: Random,
    pub features: &'a Features,
    pub mix: Mix,
    /// Decorations, specialization constants and the functions that are finished.
    pub globals: Vec<String>,
    /// The function that is growing.
    pub body: Vec<String>,
    /// Its current block.
    pub block: Id,
    /// The values that may be used again here.
    pub scope: Vec<(Id, Numeric)>,
    /// In a called function, which cannot see the inputs.
    pub parameters: Option<Vec<(Id, Numeric)>>,
    pub inputs: Vec<(Id, Numeric)>,
    pub constants: Vec<u64>,
    pub specialization: Vec<Specialization>,
    outputs: Vec<Id>,
    ids: usize,
}

pub fn of(scalar: Scalar, components: usize) -> Numeric {
    Numeric { scalar, components, columns: 1 }
}

pub fn truth(kind: Numeric) -> Numeric {
    of(Scalar::Bool, kind.components)
}

impl<'a> Builder<'a> {
    pub fn new(random: Random, features: &'a Features, mix: Mix) -> Self {
        Self {
            random,
            features,
            mix,
            globals: Vec::new(),
            body: Vec::new(),
            block: "%entry".into(),
            scope: Vec::new(),
            parameters: None,
            inputs: Vec::new(),
            constants: Vec::new(),
            specialization: Vec::new(),
            outputs: Vec::new(),
            ids: 0,
        }
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.random.below(100) < percent
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        values::pick(&mut self.random, items)
    }

    pub fn fresh(&mut self) -> Id {
        self.ids += 1;
        format!("%t{}", self.ids)
    }

    /// Adds an instruction, which may be one of GLSL.std.450.
    pub fn op(&mut self, name: &str, kind: impl std::fmt::Display, operands: &[&str]) -> Id {
        let (id, operands) = (self.fresh(), operands.join(" "));
        self.body.push(match Opcode::named(name) {
            Some(Opcode::Glsl(_)) => format!("{id} = OpExtInst %{kind} %glsl {name} {operands}"),
            _ => format!("{id} = Op{name} %{kind} {operands}"),
        });
        id
    }

    pub fn any_op(&mut self, names: &[&str], kind: Numeric, operands: &[&str]) -> Id {
        let name = self.pick(names);
        self.op(name, kind, operands)
    }

    pub fn label(&mut self, label: &str) {
        self.body.push(format!("{label} = OpLabel"));
        self.block = label.into();
    }

    /// Stores the value, and says whether it is one that can have a buffer of its own.
    pub fn output(&mut self, kind: Numeric, value: &Id) -> bool {
        let is_new = value.starts_with("%t") && !self.outputs.contains(value);
        if is_new {
            self.body.push(format!("{} %{kind} {value}", code::OUTPUT));
            self.outputs.push(value.clone());
        }
        self.scope.clear();
        is_new
    }

    pub fn any_integer(&mut self, components: usize) -> Numeric {
        of(values::pick(&mut self.random, &self.mix.integers), components)
    }

    /// One of the program's integer types whose width is `wanted`.
    pub fn integer_where(&mut self, components: usize, wanted: impl Fn(u32) -> bool) -> Option<Numeric> {
        let fitting: Vec<Scalar> = self.mix.integers.iter().copied().filter(|one| wanted(one.width())).collect();
        (!fitting.is_empty()).then(|| of(self.pick(&fitting), components))
    }

    pub fn number(&mut self, kind: Numeric, bits: u64) -> Id {
        self.constant_from(kind, |_| bits)
    }

    pub fn constant(&mut self, kind: Numeric) -> Id {
        self.constant_from(kind, |random| values::value(random, kind.scalar))
    }

    /// A vector's components are equal half of the time, since many rewrites ask for that.
    pub fn constant_from(&mut self, kind: Numeric, draw: impl Fn(&mut Random) -> u64) -> Id {
        let count = if self.chance(50) { 1 } else { kind.components };
        let values: Vec<u64> = (0..count).map(|_| draw(&mut self.random) & kind.scalar.mask()).collect();
        self.constants.extend(&values);
        code::constant(kind, &values)
    }

    /// An integer that a rule has made.
    pub fn grow(&mut self, kind: Numeric, depth: u32) -> Id {
        loop {
            let rule = values::pick(&mut self.random, &self.mix.rules);
            if let Some(id) = rule(self, kind, depth.saturating_sub(1)) {
                self.scope.push((id.clone(), kind));
                return id;
            }
        }
    }

    /// An integer that is at most `depth` rules deep.
    pub fn value(&mut self, kind: Numeric, depth: u32) -> Id {
        if depth == 0 || self.chance(12) { self.leaf(kind) } else { self.grow(kind, depth) }
    }

    /// A second operand: a constant, or a value that is often shallower. Chains find more than bushes of their size.
    pub fn operand(&mut self, kind: Numeric, depth: u32) -> Id {
        if self.chance(self.mix.constant_percent) {
            return self.constant(kind);
        }
        let depth = self.random.below(depth as usize + 1) as u32;
        self.value(kind, depth)
    }

    /// A value and an operand, in either order.
    pub fn pair(&mut self, kind: Numeric, depth: u32) -> [Id; 2] {
        let (first, second) = (self.value(kind, depth), self.operand(kind, depth));
        if self.chance(25) { [second, first] } else { [first, second] }
    }

    /// An input, a parameter or an earlier value.
    pub fn leaf(&mut self, kind: Numeric) -> Id {
        let fitting = |all: &[(Id, Numeric)]| -> Vec<Id> {
            all.iter().filter(|(_, own)| *own == kind).map(|(id, _)| id.clone()).collect()
        };
        let earlier = fitting(&self.scope);
        if !earlier.is_empty() && self.chance(30) {
            return self.pick(&earlier);
        }
        if let Some(parameters) = &self.parameters {
            let own = fitting(parameters);
            return if own.is_empty() { self.constant(kind) } else { self.pick(&own) };
        }
        if kind.components != self.mix.components {
            let (vector, component) =
                (self.leaf(of(kind.scalar, self.mix.components)), self.random.below(self.mix.components));
            return self.op("CompositeExtract", kind, &[&vector, &component.to_string()]);
        }
        let inputs = fitting(&self.inputs);
        if !inputs.is_empty() && (self.inputs.len() >= INPUTS || self.chance(70)) {
            return self.pick(&inputs);
        }
        let id = format!("%in{}", self.inputs.len());
        self.inputs.push((id.clone(), kind));
        id
    }

    /// Changes an integer's width, with or without its sign.
    pub fn resize(&mut self, value: &str, to: Numeric) -> Id {
        self.any_op(&["UConvert", "SConvert"], to, &[value])
    }

    /// Values that `grow` makes cannot be used after it: they are in a block that may not run.
    pub fn enclosed<T>(&mut self, grow: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let grown = grow(self);
        self.scope.truncate(outer);
        grown
    }
}
