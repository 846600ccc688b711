//! Instructions that the invocations of a subgroup execute together.

use super::{BOOL, FLOATS, INTEGERS, ONE, THREE};
use crate::opcode::Role::{Index, Pointer, Scope, Setting, Value};
use crate::opcode::{Family, FloatModes, Row};
use spirv::Op::*;

const ANY: &[u32] = &[1, 8, 16, 32, 64];

pub fn rows() -> Vec<Row> {
    [votes(), ballots(), shuffles(), reductions()].concat()
}

fn votes() -> Vec<Row> {
    let vote = Row::family(Family::Vote, &[Scope, Value], BOOL);
    let quad = Row::family(Family::Quad, ONE, BOOL);
    vec![
        vote.row(GroupNonUniformElect).takes(&[Scope]),
        vote.row(GroupNonUniformAll),
        vote.row(GroupNonUniformAny).confused_with(GroupNonUniformAll),
        vote.row(GroupNonUniformAllEqual).at_widths(ANY).obeys(FloatModes::SPECIALS),
        quad.row(GroupNonUniformQuadAllKHR),
        quad.row(GroupNonUniformQuadAnyKHR).confused_with(GroupNonUniformQuadAllKHR),
    ]
}

fn ballots() -> Vec<Row> {
    let mask = Row::family(Family::Ballot, &[Scope, Value], &[32]);
    vec![
        mask.row(GroupNonUniformBallot).at_widths(BOOL),
        mask.row(GroupNonUniformInverseBallot),
        mask.row(GroupNonUniformBallotBitExtract).takes(&[Scope, Value, Index]),
        mask.row(GroupNonUniformBallotBitCount),
        mask.row(GroupNonUniformBallotFindLSB),
        mask.row(GroupNonUniformBallotFindMSB).confused_with(GroupNonUniformBallotFindLSB),
    ]
}

fn shuffles() -> Vec<Row> {
    let shuffle = Row::family(Family::Shuffle, &[Scope, Value, Index], ANY);
    let quad = Row::family(Family::Quad, &[Scope, Value, Index], ANY);
    vec![
        shuffle.row(GroupNonUniformBroadcast).taken_for(GroupNonUniformShuffleXor),
        shuffle.row(GroupNonUniformBroadcastFirst).takes(&[Scope, Value]),
        shuffle.row(GroupNonUniformShuffle),
        shuffle.row(GroupNonUniformShuffleXor).confused_with(GroupNonUniformShuffle),
        shuffle.row(GroupNonUniformShuffleUp).taken_for(GroupNonUniformShuffleXor),
        shuffle.row(GroupNonUniformShuffleDown).confused_with(GroupNonUniformShuffleUp),
        shuffle.row(GroupNonUniformRotateKHR).takes(&[Scope, Value, Index, Setting]),
        quad.row(GroupNonUniformQuadBroadcast).taken_for(GroupNonUniformBroadcast),
        quad.row(GroupNonUniformQuadSwap).takes(&[Scope, Value, Setting]),
    ]
}

fn reductions() -> Vec<Row> {
    let integer = Row::family(Family::Reduction, &[Scope, Value, Setting], INTEGERS);
    let float = integer.clone().at_widths(FLOATS).obeys(FloatModes::NONE);
    let logical = integer.clone().at_widths(BOOL);
    vec![
        integer.row(GroupNonUniformIAdd).taken_for(GroupNonUniformBitwiseXor),
        integer.row(GroupNonUniformIMul).confused_with(GroupNonUniformIAdd),
        integer.row(GroupNonUniformUMin).unsigned(),
        integer.row(GroupNonUniformUMax).unsigned().confused_with(GroupNonUniformUMin),
        integer.row(GroupNonUniformSMin).signed().twin_of(GroupNonUniformUMin),
        integer.row(GroupNonUniformSMax).signed().twin_of(GroupNonUniformUMax).confused_with(GroupNonUniformSMin),
        integer.row(GroupNonUniformBitwiseAnd).taken_for(GroupNonUniformBitwiseOr),
        integer.row(GroupNonUniformBitwiseOr).taken_for(GroupNonUniformBitwiseXor),
        integer.row(GroupNonUniformBitwiseXor).taken_for(GroupNonUniformBitwiseAnd),
        float.row(GroupNonUniformFAdd),
        float.row(GroupNonUniformFMul).confused_with(GroupNonUniformFAdd),
        float.row(GroupNonUniformFMin).obeys(FloatModes::SPECIALS),
        float.row(GroupNonUniformFMax).obeys(FloatModes::SPECIALS).confused_with(GroupNonUniformFMin),
        logical.row(GroupNonUniformLogicalAnd).taken_for(GroupNonUniformLogicalOr),
        logical.row(GroupNonUniformLogicalOr).taken_for(GroupNonUniformLogicalXor),
        logical.row(GroupNonUniformLogicalXor).taken_for(GroupNonUniformLogicalAnd),
    ]
}

/// The device says which types they have.
pub fn matrices() -> Vec<Row> {
    let matrix = Row::family(Family::CooperativeMatrix, THREE, &[]);
    vec![
        matrix.row(CooperativeMatrixLoadKHR).takes(&[Pointer, Setting, Index]),
        matrix.row(CooperativeMatrixStoreKHR).takes(&[Pointer, Value, Setting, Index]),
        matrix.row(CooperativeMatrixMulAddKHR).obeys(FloatModes::NONE),
    ]
}
