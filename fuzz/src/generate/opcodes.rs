//! The integer opcodes that rules choose from. They come from the opcode table, so a new row is fuzzed at once,
//! unless it needs a capability, or has a hazard that its rule does not guard against.

use cts_gen_spirv::opcode::{self, Family, Hazard, Opcode, Row};
use spirv::Op;
use std::sync::LazyLock;

/// Names without `Op`. A name stands as often as it should be drawn.
type Names = LazyLock<Vec<&'static str>>;

/// Compilers have the most rewrites for these, so they are drawn twice as often.
const FAVOURITES: [Op; 3] = [Op::BitwiseAnd, Op::IEqual, Op::INotEqual];

pub static ARITHMETIC: Names = LazyLock::new(|| names(Family::Arithmetic, 2, &[]));
pub static BITWISE: Names = LazyLock::new(|| names(Family::Bitwise, 2, &[]));
pub static MIN_MAX: Names = LazyLock::new(|| names(Family::Bound, 2, &[]));
/// Those three together.
pub static BINARY: Names = LazyLock::new(|| [&ARITHMETIC[..], &BITWISE, &MIN_MAX].concat());
pub static UNARY: Names =
    LazyLock::new(|| [names(Family::Arithmetic, 1, &[]), names(Family::Bitwise, 1, &[])].concat());
pub static SHIFTS: Names = LazyLock::new(|| names(Family::Shift, 2, &[Hazard::ShiftPastWidth]));
pub static DIVISIONS: Names = LazyLock::new(|| {
    names(Family::Division, 2, &[Hazard::DivisionByZero, Hazard::MinimumByMinusOne, Hazard::NegativeRemainder])
});
pub static COMPARISONS: Names = LazyLock::new(|| names(Family::Comparison, 2, &[]));
pub static CONNECTIVES: Names = LazyLock::new(|| names(Family::Logical, 2, &[]));
pub static EXTENDED: Names = LazyLock::new(|| names(Family::Extended, 2, &[]));
pub static BIT_SCANS: Names = LazyLock::new(|| names(Family::BitScan, 1, &[]));

pub fn row(name: &str) -> &'static Row {
    Opcode::named(name).and_then(Opcode::row).expect("rules name rows of the table")
}

/// Those of `names` whose rows are `wanted`.
pub fn only(names: &[&'static str], wanted: impl Fn(&Row) -> bool) -> Vec<&'static str> {
    names.iter().copied().filter(|name| wanted(row(name))).collect()
}

/// `guarded` are the hazards that the rule keeps clear of.
fn names(family: Family, operands: usize, guarded: &[Hazard]) -> Vec<&'static str> {
    let mut names = Vec::new();
    for row in opcode::rows().iter().filter(|row| row.family == family && row.operands.len() == operands) {
        if !row.opcode.needs_capability() && row.hazards.iter().all(|hazard| guarded.contains(hazard)) {
            let is_favourite = FAVOURITES.map(Opcode::Core).contains(&row.opcode);
            names.extend([row.opcode.name()].repeat(1 + usize::from(is_favourite)));
        }
    }
    names
}
