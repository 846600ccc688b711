//! What is known of the control flow at some place in a program: who is there, and where they may go.

use cts_gen_spirv::types::Numeric;

#[derive(Clone, Default)]
pub struct Flow {
    /// Whether all of a workgroup is here together.
    pub is_uniform: bool,
    /// Whether invocations in different turns of a loop may be here.
    pub is_in_divergent_loop: bool,
    /// Whether Workgroup memory is read by all, and so written by none.
    pub is_exchanging: bool,
    /// What can be left, the innermost last.
    pub targets: Vec<Target>,
    pub depth: usize,
    /// The most times that an invocation comes here, as a power of two.
    pub repeats: u32,
}

#[derive(Clone, Copy)]
pub struct Target {
    pub construct: Construct,
    /// Whether all of a workgroup must leave it together, since it may hold a barrier.
    pub stays_uniform: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Construct {
    Loop,
    Switch,
    /// With what it returns.
    Function(Option<Numeric>),
}

impl Flow {
    /// Within a construct that is entered by all together, if `is_uniform`.
    pub fn within(&self, is_uniform: bool) -> Self {
        Self { is_uniform: self.is_uniform && is_uniform, depth: self.depth + 1, ..self.clone() }
    }

    /// The same, where the construct can be left.
    pub fn entering(&self, construct: Construct, is_uniform: bool) -> Self {
        let mut inner = self.within(is_uniform);
        inner.targets.push(Target { construct, stays_uniform: inner.is_uniform });
        inner
    }

    /// The constructs that may be left from here. SPIR-V has no way out of a loop but its own, or a return.
    pub fn exits(&self) -> Vec<Construct> {
        let mut exits = Vec::new();
        for target in self.targets.iter().rev().take_while(|target| self.is_uniform || !target.stays_uniform) {
            if exits.is_empty() || !exits.contains(&Construct::Loop) && target.construct == Construct::Loop {
                exits.push(target.construct);
            } else if let Construct::Function(_) = target.construct {
                exits.push(target.construct);
            }
        }
        exits
    }
}
