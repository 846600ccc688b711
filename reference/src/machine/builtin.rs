//! What Input variables hold.

use super::Machine;
use crate::value::{Leaf, Value};
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column};
use rspirv::dr::Operand;
use spirv::{BuiltIn, Decoration, ExecutionMode, Word};

/// The coordinates in a box of place number `first` and those after it, with x the fastest.
fn successive(first: u32, size: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let start = [first % size[0], first / size[0] % size[1], first / size[0] / size[1]];
    std::iter::successors(Some(start), move |&[x, y, z]| match (x + 1 < size[0], y + 1 < size[1]) {
        (true, _) => Some([x + 1, y, z]),
        (false, true) => Some([0, y + 1, z]),
        (false, false) => Some([0, 0, z + 1]),
    })
}

fn built_in(decoration: &[Operand]) -> Option<BuiltIn> {
    match decoration {
        [Operand::BuiltIn(built_in)] => Some(*built_in),
        _ => None,
    }
}

impl Machine<'_> {
    /// What is not modelled is unconstrained. Also gives the built-in, if it is such a one.
    pub(super) fn input(&self, variable: Word, scalars: &[Scalar]) -> (Value, Option<BuiltIn>) {
        let is_integer = matches!(scalars.first(), Some(Scalar::Int { width: 32, .. }));
        let module = self.context.module;
        let group_size = self.group_size() as u32;
        let locals = successive(0, self.local_size).take(group_size as usize).collect::<Vec<_>>();
        let groups = successive(self.first / group_size, self.groups).take(self.lanes / locals.len());
        let groups: Vec<[u32; 3]> = groups.collect();
        // Each built-in is a part that depends on the workgroup plus one that depends on the place in it.
        let column = |of_group: &dyn Fn([u32; 3]) -> u32, of_place: &dyn Fn(usize) -> u32| {
            let places: Vec<u32> = (0..locals.len()).map(of_place).collect();
            let bases: Vec<u32> = groups.iter().copied().map(of_group).collect();
            if places.iter().all(|place| *place == 0) && bases.iter().all(|base| *base == bases[0]) {
                return Leaf::exact(bases[0].into());
            }
            let mut bits = Vec::with_capacity(self.lanes);
            for base in bases {
                bits.extend(places.iter().map(|place| u64::from(base) + u64::from(*place)));
            }
            Leaf::from(Column::Exact(bits))
        };
        let builtin = module.decoration(variable, Decoration::BuiltIn).and_then(built_in);
        let leaf = |axis: usize| {
            Some(match builtin {
                Some(BuiltIn::GlobalInvocationId) => {
                    column(&|group| group[axis] * self.local_size[axis], &|place| locals[place][axis])
                }
                Some(BuiltIn::LocalInvocationId) => column(&|_| 0, &|place| locals[place][axis]),
                Some(BuiltIn::WorkgroupId) => column(&|group| group[axis], &|_| 0),
                Some(BuiltIn::NumWorkgroups) => Leaf::exact(self.groups[axis].into()),
                Some(BuiltIn::LocalInvocationIndex) => column(&|_| 0, &|place| place as u32),
                Some(BuiltIn::VertexIndex | BuiltIn::PrimitiveId) => column(&|group| group[0], &|_| 0),
                Some(BuiltIn::InstanceIndex | BuiltIn::DrawIndex | BuiltIn::BaseVertex | BuiltIn::BaseInstance) => {
                    Leaf::exact(0)
                }
                Some(BuiltIn::InvocationId) if self.runs_once_per_primitive() => Leaf::exact(0),
                // The stages that feed the one under test pass the row on in location 0.
                None if axis == 0
                    && is_integer
                    && module.decoration_number(variable, Decoration::Location) == Some(0) =>
                {
                    column(&|group| group[0], &|_| 0)
                }
                _ => return self.subgroup_input(builtin?, axis),
            })
        };
        let leaves: Vec<Option<Leaf>> = (0..scalars.len()).map(leaf).collect();
        let unmodelled =
            builtin.or_else(|| self.member_built_in(variable)).filter(|_| leaves.iter().any(Option::is_none));
        (leaves.into_iter().map(|leaf| leaf.unwrap_or_else(|| Leaf::uniform(Allowed::Any))).collect(), unmodelled)
    }

    /// The first built-in of a block of them, such as `gl_in`.
    fn member_built_in(&self, variable: Word) -> Option<BuiltIn> {
        let module = self.context.module;
        let (_, pointee) = module.pointer(module.type_of(variable)?)?;
        let (block, _) = module.without_array(pointee)?;
        built_in(module.member_decoration(block, 0, Decoration::BuiltIn)?)
    }

    fn runs_once_per_primitive(&self) -> bool {
        let count = match self.context.shader.entry.stage() {
            Some(Stage::TessControl) => ExecutionMode::OutputVertices,
            _ => ExecutionMode::Invocations,
        };
        let mut modes = self.context.module.execution_modes(&self.context.shader.entry);
        modes.all(|(mode, operands)| mode != count || operands == [Operand::LiteralBit32(1)])
    }
}
