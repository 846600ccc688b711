//! Names a mistake apart from its module, so that two cases which catch the same compiler's bug can be told to.

use super::Mistake;
use super::layout::Placement;
use crate::program::Program;
use crate::program::graph::Kind;
use spirv::Word;

/// The constructs around a place that count towards its bug.
const DEPTH: usize = 2;

impl Mistake {
    pub fn bug(self, program: &Program) -> String {
        let within = |block: Word| {
            let name = |kind| match kind {
                Kind::If => " in an if",
                Kind::Switch => " in a switch",
                Kind::Loop { .. } => " in a loop",
                Kind::Continue => " in a continue construct",
            };
            program.graph.around(block).take(DEPTH).map(|construct| name(construct.kind)).collect::<String>()
        };
        let around = |id: Word| program.block_of(id).map_or(String::new(), within);
        let opcode = |block: Word, position: usize| program.graph.block(block).instructions[position].class.opname;
        match self {
            Self::TargetsSwapped { block } => format!("targets swapped{}", within(block)),
            Self::WrongTarget { block, turn, .. } => format!("{turn}{}", within(block)),
            Self::PhiOperandsSwapped { phi, .. } => format!("a phi's operands swapped{}", around(phi)),
            Self::PhisInSequence { block, is_backwards } => {
                format!("phis assigned {}{}", if is_backwards { "backwards" } else { "forwards" }, within(block))
            }
            Self::LoadHoisted { load, .. } => format!("a load hoisted{}", around(load)),
            Self::LoadBeforeStore { load, .. } => format!("a load moved before a store{}", around(load)),
            Self::Misplaced { placement, step } => match placement {
                Placement::Offset(..) => format!("an Offset off by {step}"),
                Placement::ArrayStride(_) => format!("an ArrayStride off by {step}"),
                Placement::MatrixStride(..) => format!("a MatrixStride off by {step}"),
                Placement::RowMajor(..) => "RowMajor taken for ColMajor".into(),
            },
            Self::BarriersDropped => self.to_string(),
            Self::DescriptorsSwapped(_) => "descriptors swapped".into(),
            Self::DescriptorIndexIgnored { .. } => "a descriptor index ignored".into(),
            Self::NonUniformIgnored { .. } => "a NonUniform index taken from one invocation".into(),
            Self::Speculated { block, .. } => format!("subgroup operations moved up{}", within(block)),
            Self::OfMatrix { block, position, slip } => format!("{slip} in Op{}", opcode(block, position)),
            Self::OfImage { block, position, slip } => format!("{slip} in Op{}", opcode(block, position)),
            Self::Confused { right, wrong, .. } => format!("Op{right:?} taken for Op{wrong:?}"),
            Self::Misrouted { decoration, .. } => format!("a wrong {decoration:?}"),
            Self::Misinterpolated { toggled, .. } => format!("{toggled:?} toggled"),
        }
    }
}
