//! A program while it grows, and what all rules share.

use super::flow::Flow;
use super::mix::Mix;
use super::{Features, values};
use crate::code;
use crate::tree::{Block, Instruction, Kind, Statement, Tree, Value};
use cts_gen_model::Random;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::types::Numeric;
use std::mem;

pub use crate::tree::Id;

/// Each input is a buffer. Past this many, a type that has one gets no second.
const INPUTS: usize = 4;
/// Each output is a buffer too. The variables of `main` get theirs beyond this many.
pub const OUTPUTS: usize = 8;

pub const WORD: Numeric = of(Scalar::U32, 1);
pub const BOOL: Numeric = of(Scalar::Bool, 1);

/// What the code at some place can use.
#[derive(Clone, Default)]
pub struct Scope {
    pub values: Vec<(Id, Numeric)>,
    pub variables: Vec<(Id, Numeric)>,
    /// The names of the memories of general use.
    pub memories: Vec<String>,
    /// In a called function, which cannot see the inputs.
    pub parameters: Option<Vec<(Id, Numeric)>>,
    /// The row's number.
    pub row: Id,
}

pub struct Builder<'a> {
    pub random: Random,
    pub features: &'a Features,
    pub mix: Mix,
    /// All but the block that is growing.
    pub tree: Tree,
    pub body: Block,
    pub scope: Scope,
    pub flow: Flow,
    pub constants: Vec<u64>,
    /// The functions that may be called anywhere.
    pub free_functions: Vec<Id>,
    /// The atomic that updates each set of counters, and their name.
    pub counters: Vec<(&'static str, String)>,
    pub outputs: usize,
    /// About how many instructions there are.
    pub size: usize,
    /// The size at which the block that is growing should end.
    pub limit: usize,
    ids: usize,
}

pub const fn of(scalar: Scalar, components: usize) -> Numeric {
    Numeric { scalar, components, columns: 1 }
}

pub fn truth(kind: Numeric) -> Numeric {
    of(Scalar::Bool, kind.components)
}

pub fn value(id: &str, kind: impl Into<Kind>) -> Value {
    Value { id: id.into(), kind: kind.into() }
}

impl<'a> Builder<'a> {
    pub fn new(random: Random, features: &'a Features, mix: Mix, tree: Tree) -> Self {
        Self {
            random,
            features,
            mix,
            tree,
            body: Block::new(),
            scope: Scope { row: "%row".into(), ..Scope::default() },
            flow: Flow::default(),
            constants: Vec::new(),
            free_functions: Vec::new(),
            counters: Vec::new(),
            outputs: 0,
            size: 0,
            limit: 0,
            ids: 0,
        }
    }

    pub fn chance(&mut self, percent: usize) -> bool {
        self.random.below(100) < percent
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        values::pick(&mut self.random, items)
    }

    /// `None` if there are none.
    pub fn pick_among<T: Clone>(&mut self, items: Vec<T>) -> Option<T> {
        (!items.is_empty()).then(|| self.pick(&items))
    }

    /// One of the opcodes, and most often one that the programs are steered to.
    pub fn name<'n>(&mut self, names: &[&'n str]) -> &'n str {
        let wanted: Vec<&str> = names.iter().copied().filter(|name| self.mix.wanted.contains(name)).collect();
        if !wanted.is_empty() && self.chance(60) { self.pick(&wanted) } else { self.pick(names) }
    }

    /// Without a `%`.
    pub fn fresh_name(&mut self, stem: &str) -> String {
        self.ids += 1;
        format!("{stem}{}", self.ids)
    }

    pub fn fresh(&mut self) -> Id {
        self.fresh_name("%t")
    }

    fn instruction(&mut self, result: Option<Value>, name: &str, operands: &[&str]) {
        let operands = operands.iter().flat_map(|text| text.split(' ')).map(String::from).collect();
        self.body.push(Statement::Instruction(Instruction { result, name: name.into(), operands, is_precise: false }));
        self.size += 1;
    }

    /// Adds an instruction, which may be one of GLSL.std.450.
    pub fn op(&mut self, name: &str, kind: impl Into<Kind>, operands: &[&str]) -> Id {
        let id = self.fresh();
        self.instruction(Some(value(&id, kind)), name, operands);
        id
    }

    /// Adds an instruction that has no result.
    pub fn effect(&mut self, name: &str, operands: &[&str]) {
        self.instruction(None, name, operands);
    }

    pub fn any_op(&mut self, names: &[&str], kind: Numeric, operands: &[&str]) -> Id {
        let name = self.name(names);
        self.op(name, kind, operands)
    }

    pub fn with_number(&mut self, names: &[&str], kind: Numeric, x: &str, bits: u64) -> Id {
        let number = self.number(kind, bits);
        self.any_op(names, kind, &[x, &number])
    }

    pub fn output(&mut self, kind: Numeric, id: &str) {
        self.body.push(Statement::Output(value(id, kind)));
        self.outputs += 1;
        self.scope.values.clear();
    }

    /// A variable, which no other rule knows of yet.
    pub fn declare(&mut self, kind: impl Into<Kind>, first: &str) -> Id {
        let (id, home) = (self.fresh_name("%x"), values::pick(&mut self.random, &self.mix.homes));
        self.body.push(Statement::Declare { variable: value(&id, kind), home, value: first.into() });
        id
    }

    pub fn read(&mut self, variable: &str, kind: impl Into<Kind>) -> Id {
        let id = self.fresh();
        self.body.push(Statement::Read { result: value(&id, kind), variable: variable.into() });
        id
    }

    pub fn assign(&mut self, variable: &str, value: &str) {
        self.body.push(Statement::Assign { variable: variable.into(), value: value.into() });
    }

    pub fn any_integer(&mut self, components: usize) -> Numeric {
        of(values::pick(&mut self.random, &self.mix.integers), components)
    }

    /// One of the program's integer types whose width is `wanted`.
    pub fn integer_where(&mut self, components: usize, wanted: impl Fn(u32) -> bool) -> Option<Numeric> {
        let fitting = self.mix.integers.iter().copied().filter(|one| wanted(one.width())).collect();
        Some(of(self.pick_among(fitting)?, components))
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
                self.scope.values.push((id.clone(), kind));
                return id;
            }
        }
    }

    /// An integer that is at most `depth` rules deep.
    pub fn value(&mut self, kind: Numeric, depth: u32) -> Id {
        if depth == 0 || self.chance(12) { self.leaf(kind) } else { self.grow(kind, depth) }
    }

    /// An integer of any shape, made of one of the program's own types.
    pub fn shaped(&mut self, kind: Numeric, depth: u32) -> Id {
        let components = if kind.components == 1 { 1 } else { self.mix.components };
        let own = self.integer_where(components, |width| width == kind.scalar.width());
        let own = own.unwrap_or_else(|| self.any_integer(components));
        let x = self.value(own, depth);
        self.adapt(&x, own, kind)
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

    /// An input, a parameter, an earlier value or what a variable holds.
    pub fn leaf(&mut self, kind: Numeric) -> Id {
        let fitting = |all: &[(Id, Numeric)]| -> Vec<Id> {
            all.iter().filter(|(_, own)| *own == kind).map(|(id, _)| id.clone()).collect()
        };
        let alike = |all: &[(Id, Numeric)]| -> Vec<(Id, Numeric)> {
            all.iter().filter(|(_, own)| own.scalar.is_integer() == kind.scalar.is_integer()).cloned().collect()
        };
        let earlier = fitting(&self.scope.values);
        if !earlier.is_empty() && self.chance(30) {
            return self.pick(&earlier);
        }
        if let Some((variable, own)) = self.pick_among(alike(&self.scope.variables))
            && self.chance(35)
        {
            let x = self.read(&variable, own);
            return self.adapt(&x, own, kind);
        }
        if let Some(parameters) = &self.scope.parameters {
            return match self.pick_among(alike(parameters)) {
                Some((id, own)) => self.adapt(&id, own, kind),
                None => self.constant(kind),
            };
        }
        let own = of(kind.scalar, self.mix.components);
        let inputs = self.tree.inputs.iter().filter(|input| input.1 == own).map(|input| input.0.clone()).collect();
        let input = self.pick_among(inputs).filter(|_| self.tree.inputs.len() >= INPUTS || self.chance(70));
        let input = input.unwrap_or_else(|| {
            let id = format!("%in{}", self.tree.inputs.len());
            self.tree.inputs.push((id.clone(), own, Vec::new()));
            id
        });
        self.adapt(&input, own, kind)
    }

    /// Changes an integer's width, with or without its sign.
    pub fn resize(&mut self, value: &str, to: Numeric) -> Id {
        self.any_op(&["UConvert", "SConvert"], to, &[value])
    }

    /// Gives an integer or a float another width, and another number of components.
    pub fn adapt(&mut self, x: &str, from: Numeric, to: Numeric) -> Id {
        let shaped = of(from.scalar, to.components);
        let picks: Vec<String> = (0..to.components).map(|_| self.random.below(from.components).to_string()).collect();
        let x = match (from.components, to.components) {
            (old, new) if old == new => x.into(),
            (1, count) => self.op("CompositeConstruct", shaped, &vec![x; count]),
            (_, 1) => self.op("CompositeExtract", shaped, &[x, &picks[0]]),
            _ => self.op("VectorShuffle", shaped, &[x, x, &picks.join(" ")]),
        };
        match from.scalar {
            scalar if scalar == to.scalar => x,
            Scalar::Float(_) => self.op("FConvert", to, &[&x]),
            _ => self.resize(&x, to),
        }
    }

    /// The statements that `grow` adds under `flow`. What they define cannot be used after them.
    pub fn block(&mut self, flow: Flow, grow: impl FnOnce(&mut Self)) -> Block {
        let outer = (mem::take(&mut self.body), self.scope.clone(), mem::replace(&mut self.flow, flow));
        grow(self);
        let block = mem::take(&mut self.body);
        (self.body, self.scope, self.flow) = outer;
        block
    }

    /// Adds statements of about `size` instructions, and at least one.
    pub fn statements(&mut self, size: usize) {
        let (outer, before) = (mem::replace(&mut self.limit, self.size + size), self.body.len());
        while self.body.len() == before || self.size < self.limit {
            let step = values::pick(&mut self.random, &self.mix.steps);
            // One that only moves values costs a little too, so that this ends.
            self.size += usize::from(step(self).is_some());
        }
        self.limit = outer;
    }

    /// A part of what the block that is growing still has room for.
    pub fn share(&mut self, parts: usize) -> usize {
        self.random.below(self.limit.saturating_sub(self.size) / parts + 1)
    }
}
