//! What an evaluation finds out beside its results, for a search for inputs and for the blame of a wrong value.

use crate::Error;
use cts_gen_model::Allowed;
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::record::{Entry, Sites};
use spirv::Word;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Asks for [`Findings`]. A race then ends nothing, so the results must not judge.
#[derive(Clone, Debug)]
pub struct Survey {
    /// The one that is surveyed, of a draw.
    pub stage: Stage,
    /// These instructions give zeros, at next to no cost.
    pub skipped: HashSet<Word>,
    /// These variables begin as zeros.
    pub zeroed: HashSet<Word>,
    /// The buffer and the value whose last store is wanted.
    pub watched: Option<(usize, usize)>,
    /// Asks for [`Findings::first_unbounded`].
    pub seeks_unbounded: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The labels of those that some invocation reached.
    pub blocks: BTreeSet<Word>,
    /// By buffer.
    pub uses: Vec<Use>,
    /// How many accesses race, or show their order.
    pub races: u64,
    pub first_race: Option<Error>,
    /// By variable, the first load that found nothing known in it.
    pub blank_loads: BTreeMap<Word, String>,
    /// Of the watched value: the invocation, and the instruction in words.
    pub last_store: Option<(u32, String)>,
    /// In words, the first instruction that may give anything, and its operands.
    pub first_unbounded: Option<String>,
    /// The steps of all passes, where one on floats counts for many.
    pub work: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Use {
    /// By value, up to the last that was read.
    pub read: Vec<bool>,
    /// The bytes that would hold every access past its end.
    pub wanted: usize,
    /// The shader asked for the length of its array.
    pub is_measured: bool,
}

/// What a device wrote down as it ran the module, to be compared instruction by instruction.
#[derive(Clone, Debug)]
pub struct Trace {
    pub sites: Sites,
    /// By invocation. Each may end early, or be missing.
    pub entries: Vec<Vec<Entry>>,
}

/// The first thing in a trace that no correct device does.
#[derive(Clone, Debug)]
pub struct Departure {
    pub invocation: u32,
    /// A block, and the place of the instruction within it.
    pub place: (Word, usize),
    pub kind: DepartureKind,
    /// The values that the device had, where they are known.
    pub operands: Vec<(Word, Vec<(Scalar, u64)>)>,
}

#[derive(Clone, Debug)]
pub enum DepartureKind {
    Value {
        component: Option<usize>,
        scalar: Scalar,
        actual: u64,
        allowed: Allowed,
    },
    /// The branch should have led to this block.
    Way {
        expected: Word,
    },
    /// The invocation has ended, or lost its stores, though no branch has gone wrong.
    Stopped,
    /// Even the entry point's first block is not there, so the trace itself is wrong.
    Garbled,
}

impl Survey {
    pub fn of(stage: Stage) -> Self {
        Self { stage, skipped: HashSet::new(), zeroed: HashSet::new(), watched: None, seeks_unbounded: false }
    }
}
