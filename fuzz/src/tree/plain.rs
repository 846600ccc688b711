//! Changes of form: the same statements, in a more usual stage, layout or spelling.

use super::{Class, Home, Memory, Statement, Test, Tree};
use crate::program::USUAL_SPIRV;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::types::{Placement, Rules};

const USUAL_LAYOUT: Placement =
    Placement { rules: Rules::Std430, is_relaxed: false, is_row_major: false, scatter: None };

#[derive(Clone, Debug, PartialEq)]
pub enum Plainer {
    Compute,
    NoModes,
    Constants,
    UsualSpirv,
    Phis,
    NoHints,
    TestsInHeaders,
    /// Of the memory of this name.
    UsualLayout(String),
    StorageBuffer(String),
}

impl Plainer {
    /// Those that would change the tree.
    pub fn all(tree: &Tree) -> Vec<Self> {
        let statements = tree.statements();
        let has = |is_it: &dyn Fn(&Statement) -> bool| statements.iter().any(|statement| is_it(statement));
        let has_hint = |statement: &Statement| match statement {
            Statement::If(own) => own.control != "None",
            Statement::Loop(own) => own.control != "None",
            _ => false,
        };
        let is_in_memory = |statement: &Statement| match statement {
            Statement::Declare { home, .. } => *home != Home::Phi,
            Statement::Loop(own) => own.home != Home::Phi,
            _ => false,
        };
        let whole = [
            (Self::Compute, tree.stage != Stage::Compute),
            (Self::NoModes, !tree.modes.is_empty()),
            (Self::Constants, tree.is_specialized),
            (Self::UsualSpirv, tree.spirv != USUAL_SPIRV),
            (Self::Phis, has(&is_in_memory)),
            (Self::NoHints, has(&has_hint) || tree.functions.iter().any(|function| function.control != "None")),
            (Self::TestsInHeaders, has(&|one| matches!(one, Statement::Loop(own) if own.test != Test::Header))),
        ];
        let mut all: Vec<Self> = whole.into_iter().filter(|(_, applies)| *applies).map(|(own, _)| own).collect();
        let is_used = |memory: &&Memory| has(&|one| one.places().iter().any(|place| place.memory == memory.name));
        for memory in tree.memories.iter().filter(|memory| memory.class.has_layout()).filter(is_used) {
            all.extend((memory.class != Class::StorageBuffer).then(|| Self::StorageBuffer(memory.name.clone())));
            all.extend((memory.placement != USUAL_LAYOUT).then(|| Self::UsualLayout(memory.name.clone())));
        }
        all
    }

    pub fn apply(&self, tree: &mut Tree) {
        match self {
            Self::Compute => tree.stage = Stage::Compute,
            Self::NoModes => tree.modes.clear(),
            Self::Constants => tree.is_specialized = false,
            Self::UsualSpirv => tree.spirv = USUAL_SPIRV,
            Self::NoHints => tree.functions.iter_mut().for_each(|function| function.control = "None"),
            _ => {}
        }
        for memory in &mut tree.memories {
            match self {
                Self::UsualLayout(name) if *name == memory.name => memory.placement = USUAL_LAYOUT,
                Self::StorageBuffer(name) if *name == memory.name => memory.class = Class::StorageBuffer,
                _ => {}
            }
        }
        tree.visit(|statement| match (self, statement) {
            (Self::Phis, Statement::Declare { home, .. }) => *home = Home::Phi,
            (Self::Phis, Statement::Loop(own)) => own.home = Home::Phi,
            (Self::NoHints, Statement::If(own)) => own.control = "None",
            (Self::NoHints, Statement::Loop(own)) => own.control = "None",
            (Self::TestsInHeaders, Statement::Loop(own)) => own.test = Test::Header,
            _ => {}
        });
    }
}
