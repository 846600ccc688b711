//! The mistakes that a compiler makes of a whole program. Each strikes one place, so that every branch, phi and
//! member of a case has to show in its results.

mod branch;
mod bug;
mod descriptor;
mod edit;
mod fragment;
mod image;
mod interface;
pub mod layout;
mod load;
mod phi;
mod registers;
mod subgroup;

use crate::program::Program;
use cts_gen_spirv::{Module, id_operands};
use edit::Edit;
use image::ImageSlip;
use layout::Placement;
use spirv::{Decoration, Op, Scope, Word};
use std::fmt;
pub use subgroup::{Slip, movable};

/// The most mistakes of one kind in a module. A very large one gets a sample, so that its audit ends.
const MOST_OF_A_KIND: usize = 64;

/// A `block` is a label, and the other words are result ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mistake {
    TargetsSwapped {
        block: Word,
    },
    WrongTarget {
        block: Word,
        right: Word,
        wrong: Word,
        turn: Turn,
    },
    /// It takes each of these parents' values when it comes from the other.
    PhiOperandsSwapped {
        phi: Word,
        parents: [Word; 2],
    },
    PhisInSequence {
        block: Word,
        is_backwards: bool,
    },
    /// To the end of the block that enters the loop.
    LoadHoisted {
        load: Word,
        header: Word,
        block: Word,
    },
    /// To the position of a store, within its own block.
    LoadBeforeStore {
        load: Word,
        position: usize,
    },
    /// By this many bytes, unless it is RowMajor that is lost.
    Misplaced {
        placement: Placement,
        step: u32,
    },
    BarriersDropped,
    DescriptorsSwapped([Word; 2]),
    DescriptorIndexIgnored {
        variable: Word,
    },
    NonUniformIgnored {
        variable: Word,
    },
    /// A block's subgroup operations run at the end of its parent, with the lanes that are active there.
    Speculated {
        block: Word,
        parent: Word,
    },
    /// In the cooperative matrix instruction at this position of the block.
    OfMatrix {
        block: Word,
        position: usize,
        slip: Slip,
    },
    OfImage {
        block: Word,
        position: usize,
        slip: ImageSlip,
    },
    /// A derivative, a discard or the question for a helper invocation is taken for another instruction.
    Confused {
        block: Word,
        position: usize,
        right: Op,
        wrong: Op,
    },
    /// The Location or Component of an input has another number.
    Misrouted {
        target: Word,
        /// Its place among the module's.
        annotation: usize,
        decoration: Decoration,
        wrong: u32,
    },
    /// The input loses this decoration, or gets it.
    Misinterpolated {
        variable: Word,
        toggled: Decoration,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    CaseToNeighbour,
    CaseToDefault,
    DefaultToCase,
    BreakForContinue,
    ContinueForBreak,
    FallThroughLost,
}

pub fn mistakes(program: &Program) -> Vec<Mistake> {
    // A mutant's subgroups run in lockstep, where a barrier of their own cannot be missed.
    let is_for_workgroup = |scope| program.constant(scope) != Some(Scope::Subgroup as u64);
    let mut barriers = program.module.code().filter(|any| any.class.opcode == Op::ControlBarrier);
    let has_barrier = barriers.any(|barrier| id_operands(barrier).next().is_some_and(is_for_workgroup));
    let kinds = [
        branch::swapped(program),
        branch::of_switches(program),
        branch::of_exits(program),
        phi::swapped(program),
        phi::in_sequence(program),
        load::hoisted(program),
        load::before_stores(program),
        layout::misplaced(program),
        Vec::from_iter(has_barrier.then_some(Mistake::BarriersDropped)),
        descriptor::swapped(program),
        descriptor::of_arrays(program),
        subgroup::speculated(program),
        subgroup::of_matrices(program),
        image::slips(program),
        fragment::confused(program),
        interface::misrouted(program),
        interface::misinterpolated(program),
    ];
    kinds.iter().flat_map(|kind| kind.iter().step_by(kind.len().div_ceil(MOST_OF_A_KIND).max(1))).copied().collect()
}

impl Mistake {
    /// Whether it shows only where the stages run in turn.
    pub fn is_between_stages(self) -> bool {
        matches!(self, Self::Misrouted { .. } | Self::Misinterpolated { .. })
    }

    /// The module as a compiler with this fault would understand it. It need not be valid SPIR-V: a wrong target
    /// breaks the rules of structure, and a wrong offset those of layout.
    pub fn apply(self, module: &Module) -> Module {
        let mut edit = Edit::of(module);
        match self {
            Self::TargetsSwapped { block } => branch::swap(&mut edit, block),
            Self::WrongTarget { block, right, wrong, turn } => branch::retarget(&mut edit, block, right, wrong, turn),
            Self::PhiOperandsSwapped { phi, parents } => phi::swap(&mut edit, phi, parents),
            Self::PhisInSequence { block, is_backwards } => phi::assign_in_sequence(&mut edit, block, is_backwards),
            Self::LoadHoisted { load, header, block } => load::hoist(&mut edit, load, header, block),
            Self::LoadBeforeStore { load, position } => load::move_up(&mut edit, load, position),
            Self::Misplaced { placement, step } => layout::misplace(&mut edit, placement, step),
            Self::BarriersDropped => {
                edit.blocks().for_each(|block| block.instructions.retain(|any| any.class.opcode != Op::ControlBarrier))
            }
            Self::DescriptorsSwapped(variables) => descriptor::swap(&mut edit, variables),
            Self::DescriptorIndexIgnored { variable } => descriptor::ignore_index(&mut edit, variable),
            Self::NonUniformIgnored { variable } => descriptor::share_index(&mut edit, variable),
            Self::Speculated { block, parent } => subgroup::speculate(&mut edit, block, parent),
            Self::OfMatrix { block, position, slip } => subgroup::slip(&mut edit, block, position, slip),
            Self::OfImage { block, position, slip } => image::slip(&mut edit, block, position, slip),
            Self::Confused { block, position, wrong, .. } => fragment::confuse(&mut edit, block, position, wrong),
            Self::Misrouted { annotation, wrong, .. } => interface::misroute(&mut edit, annotation, wrong),
            Self::Misinterpolated { variable, toggled } => interface::toggle(&mut edit, variable, toggled),
        }
        edit.finish()
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TargetsSwapped { block } => write!(f, "the targets of %{block} swapped"),
            Self::WrongTarget { block, right, wrong, turn } => {
                write!(f, "{turn}: %{block} goes to %{wrong}, not %{right}")
            }
            Self::PhiOperandsSwapped { phi, .. } => write!(f, "the operands of the phi %{phi} swapped"),
            Self::PhisInSequence { block, is_backwards } => {
                let order = if is_backwards { "last to first" } else { "first to last" };
                write!(f, "the phis of %{block} assigned in sequence, {order}")
            }
            Self::LoadHoisted { load, header, .. } => write!(f, "the load %{load} hoisted out of the loop %{header}"),
            Self::LoadBeforeStore { load, .. } => write!(f, "the load %{load} moved before a store"),
            Self::Misplaced { placement, step } => match placement {
                Placement::Offset(of, member) => write!(f, "the Offset of member {member} of %{of} off by {step}"),
                Placement::ArrayStride(of) => write!(f, "the ArrayStride of %{of} off by {step}"),
                Placement::MatrixStride(of, member) => {
                    write!(f, "the MatrixStride of member {member} of %{of} off by {step}")
                }
                Placement::RowMajor(of, member) => write!(f, "RowMajor taken for ColMajor in member {member} of %{of}"),
            },
            Self::BarriersDropped => write!(f, "every OpControlBarrier dropped"),
            Self::DescriptorsSwapped([one, other]) => write!(f, "the descriptors of %{one} and %{other} swapped"),
            Self::DescriptorIndexIgnored { variable } => write!(f, "the descriptor index of %{variable} ignored"),
            Self::NonUniformIgnored { variable } => {
                write!(f, "the NonUniform index of %{variable} taken from one invocation")
            }
            Self::Speculated { block, parent } => {
                write!(f, "the subgroup operations of %{block} moved up to %{parent}")
            }
            Self::OfMatrix { block, position, slip } => write!(f, "{slip} in instruction {position} of %{block}"),
            Self::OfImage { block, position, slip } => write!(f, "{slip} in instruction {position} of %{block}"),
            Self::Confused { block, position, right, wrong } => {
                write!(f, "Op{right:?} taken for Op{wrong:?} in instruction {position} of %{block}")
            }
            Self::Misrouted { target, decoration, wrong, .. } => {
                write!(f, "a {decoration:?} of %{target} taken for {wrong}")
            }
            Self::Misinterpolated { variable, toggled } => write!(f, "{toggled:?} toggled on %{variable}"),
        }
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CaseToNeighbour => "a case taken for its neighbour",
            Self::CaseToDefault => "a case taken for the default",
            Self::DefaultToCase => "the default taken for a case",
            Self::BreakForContinue => "a continue taken for a break",
            Self::ContinueForBreak => "a break taken for a continue",
            Self::FallThroughLost => "a fall-through lost",
        })
    }
}

#[cfg(test)]
mod tests;
