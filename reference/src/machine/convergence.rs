//! Which lanes Vulkan promises to be together (SPIR-V, "Uniform Control Flow"; SPV_KHR_maximal_reconvergence).
//!
//! Each lane has a token. Lanes of one subgroup that are in lockstep must be together if their tokens are equal,
//! unless that is [`NO_PROMISE`].

use super::Machine;
use crate::ops::Tangle;
use crate::value::Leaf;
use cts_gen_model::subgroup::Mask;
use cts_gen_spirv::id_operands;
use cts_gen_spirv::subgroup::Reconvergence;
use rspirv::dr::Block;
use spirv::{Op, Word};
use std::collections::HashMap;

type Token = usize;
const NO_PROMISE: Token = 0;
const AT_ENTRY: Token = 1;

pub(super) struct Promises {
    reconvergence: Reconvergence,
    /// By lane of the batch.
    tokens: Vec<Token>,
    /// What each token becomes with each selector of a switch.
    refined: HashMap<(Token, Option<u64>), Token>,
    /// Whether a switch has had lanes with different selectors.
    has_parted: bool,
}

/// Within one call: the tokens that lanes get back at each label, and on return.
#[derive(Default)]
pub(super) struct Rejoining {
    at_labels: HashMap<Word, Vec<Token>>,
    on_return: Vec<Token>,
}

impl Promises {
    pub fn new(reconvergence: Reconvergence) -> Self {
        Self { reconvergence, tokens: Vec::new(), refined: HashMap::new(), has_parted: false }
    }

    pub fn is_maximal(&self) -> bool {
        self.reconvergence == Reconvergence::Maximal
    }

    /// Whether lanes that a ballot shows apart, though they are in lockstep, may meet before the next instruction.
    /// Only maximal reconvergence forbids that, and a device has been seen to do it in the case of a switch.
    pub fn may_meet_unseen(&self) -> bool {
        self.has_parted && !self.is_maximal()
    }

    /// For each lane of a tangle in lockstep, the lanes that must be with it.
    pub fn companions(&self, tangle: &Tangle, active: &[u32]) -> Vec<Mask> {
        let token = |place: usize| self.tokens[active[place] as usize];
        let mut by_token = HashMap::<Token, Mask>::new();
        tangle.lanes.iter().for_each(|(lane, place)| *by_token.entry(token(*place)).or_default() |= 1 << lane);
        by_token.remove(&NO_PROMISE);
        tangle.lanes.iter().map(|(lane, place)| by_token.get(&token(*place)).copied().unwrap_or(1 << lane)).collect()
    }
}

impl Machine<'_> {
    fn promises(&mut self) -> Option<&mut Promises> {
        self.subgroups.as_mut()?.promises.as_mut()
    }

    /// In a graphics stage, the code that writes the record has already diverged.
    pub(super) fn begin_together(&mut self) {
        let (lanes, has_workgroups) = (self.lanes, self.has_workgroups());
        if let Some(promises) = self.promises() {
            promises.tokens = vec![if has_workgroups || promises.is_maximal() { AT_ENTRY } else { NO_PROMISE }; lanes];
        }
    }

    pub(super) fn enter_call(&mut self) -> Rejoining {
        let on_return =
            self.promises().filter(|promises| promises.is_maximal()).map(|promises| promises.tokens.clone());
        Rejoining { on_return: on_return.unwrap_or_default(), ..Rejoining::default() }
    }

    /// The callers are active again.
    pub(super) fn leave_call(&mut self, rejoining: Rejoining) {
        match self.promises() {
            Some(promises) if promises.is_maximal() => promises.tokens = rejoining.on_return,
            Some(_) => self.require_whole_scope(),
            None => {}
        }
    }

    /// The active lanes begin a block.
    pub(super) fn rejoin(&mut self, block: &Block, is_by_back_edge: bool, rejoining: &mut Rejoining) {
        let active = self.active.clone();
        let copy =
            |from: &[Token], to: &mut [Token]| active.iter().for_each(|lane| to[*lane as usize] = from[*lane as usize]);
        let Some(promises) = self.promises() else { return };
        if let Some(saved) = block.label_id().and_then(|label| rejoining.at_labels.get(&label)) {
            copy(saved, &mut promises.tokens);
        }
        if !promises.is_maximal() {
            self.require_whole_scope();
        }
        let (Some(promises), Some(merge)) = (self.promises(), block.instructions.iter().rev().nth(1)) else { return };
        let labels: Vec<Word> = match merge.class.opcode {
            Op::SelectionMerge => id_operands(merge).collect(),
            Op::LoopMerge => {
                let is_wanted = [!is_by_back_edge, promises.is_maximal()];
                id_operands(merge).zip(is_wanted).filter_map(|(label, is_wanted)| is_wanted.then_some(label)).collect()
            }
            _ => return,
        };
        for label in labels {
            copy(
                &promises.tokens,
                rejoining.at_labels.entry(label).or_insert_with(|| vec![NO_PROMISE; promises.tokens.len()]),
            );
        }
    }

    /// Lanes with different selectors may part, even where they take one case.
    pub(super) fn part_by(&mut self, selector: &Leaf) {
        let active = self.active.clone();
        let Some(Promises { tokens, refined, has_parted, .. }) = self.promises() else { return };
        *has_parted |= (1..active.len()).any(|place| selector.bits_at(place) != selector.bits_at(0));
        for (place, token) in active.iter().enumerate().map(|(place, lane)| (place, *lane as usize)) {
            let unused = AT_ENTRY + 1 + refined.len();
            if tokens[token] != NO_PROMISE {
                tokens[token] = *refined.entry((tokens[token], selector.bits_at(place))).or_insert(unused);
            }
        }
    }

    /// Without maximal reconvergence, a promise holds only while all of a workgroup, or of a subgroup, are together.
    fn require_whole_scope(&mut self) {
        let group_size = self.group_size();
        let Some(subgroups) = &mut self.subgroups else { return };
        let Some(promises) = &mut subgroups.promises else { return };
        let scope = |lane: usize| match promises.reconvergence {
            Reconvergence::OfSubgroups => {
                let subgroup = subgroups.seats[self.first as usize + lane].subgroup as usize;
                (subgroup, subgroups.present[subgroup].count_ones() as usize)
            }
            _ => (lane / group_size, group_size),
        };
        let lanes = || self.active.iter().map(|lane| *lane as usize);
        let mut counts = HashMap::<(usize, Token), usize>::new();
        lanes().for_each(|lane| *counts.entry((scope(lane).0, promises.tokens[lane])).or_default() += 1);
        for lane in lanes() {
            let (number, size) = scope(lane);
            if counts[&(number, promises.tokens[lane])] < size {
                promises.tokens[lane] = NO_PROMISE;
            }
        }
    }
}
