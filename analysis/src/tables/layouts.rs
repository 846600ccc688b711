//! The features of explicit layouts, by storage class and kind of access. An access has those of the members and
//! elements that it passes through, and of all that it moves.

use super::{Access, Found, Mark, Table, accesses, reachable_code};
use crate::program::Program;
use crate::program::place::Step;
use cts_gen_spirv::types::{Footprint, Numeric, Rules};
use cts_gen_spirv::{id_operands, literal};
use spirv::{Decoration, Op, StorageClass, Word};
use std::collections::{BTreeSet, HashMap};

const LOAD: Mark = ('l', "load of a scalar or vector");
const STORE: Mark = ('s', "store of a scalar or vector");
const WHOLE_LOAD: Mark = ('L', "whole load");
const WHOLE_STORE: Mark = ('S', "whole store");
const COPY: Mark = ('c', "OpCopyMemory");
const LOGICAL: Mark = ('g', "OpCopyLogical");
const DYNAMIC: Mark = ('d', "dynamic index");
const LANE: Mark = ('n', "one lane of a vector");

const ROWS: [&str; 15] = [
    "std140",
    "std430",
    "relaxed",
    "scalar",
    "offsets out of order",
    "gap",
    "wide stride",
    "odd stride",
    "column major",
    "row major",
    "nested struct",
    "array of arrays",
    "8-bit",
    "16-bit",
    "64-bit",
];

pub fn table() -> Table {
    Table {
        name: "Layouts",
        rows: super::rows(&ROWS),
        columns: &["storage buffer", "uniform buffer", "push constants", "workgroup", "address"],
        marks: &[LOAD, STORE, WHOLE_LOAD, WHOLE_STORE, COPY, LOGICAL, DYNAMIC, LANE],
        is_legal: |_, column, mark| {
            !(matches!(column, "uniform buffer" | "push constants") && matches!(mark, STORE | WHOLE_STORE))
        },
    }
}

pub fn find(program: &Program, found: &mut Found) {
    let mut layouts = Layouts { program, footprints: HashMap::new() };
    let copies = program.module.code().filter(|any| any.class.opcode == Op::CopyLogical);
    let copied: Vec<Word> = copies.flat_map(|copy| id_operands(copy).chain(copy.result_id)).collect();
    for (_, instruction) in reachable_code(program) {
        for (pointer, access) in accesses(instruction) {
            let place = program.place(pointer);
            let (Some((_, moved)), Some((_, root))) = (program.pointer(pointer), program.pointer(place.root)) else {
                continue;
            };
            let column = match program.class(pointer) {
                Some(StorageClass::StorageBuffer) => "storage buffer",
                Some(StorageClass::Uniform) => "uniform buffer",
                Some(StorageClass::PushConstant) => "push constants",
                Some(StorageClass::Workgroup) if program.module.decoration(root, Decoration::Block).is_some() => {
                    "workgroup"
                }
                Some(StorageClass::PhysicalStorageBuffer) => "address",
                _ => continue,
            };
            let steps = &place.steps[usize::from(program.is_descriptor_array(place.root)).min(place.steps.len())..];
            let is_whole = matches!(program.kind(moved), Some(Op::TypeMatrix | Op::TypeArray | Op::TypeStruct));
            let value = instruction.result_id.or(id_operands(instruction).nth(1));
            // The index into a runtime array is only the row.
            let is_dynamic = |step: &Step| {
                program.module.global(step.index).is_none() && program.kind(step.within) != Some(Op::TypeRuntimeArray)
            };
            let marks = [
                (if is_whole { WHOLE_LOAD } else { LOAD }, matches!(access, Access::Load | Access::Atomic)),
                (if is_whole { WHOLE_STORE } else { STORE }, matches!(access, Access::Store | Access::Atomic)),
                (COPY, matches!(access, Access::CopyFrom | Access::CopyTo)),
                (LOGICAL, value.is_some_and(|value| copied.contains(&value))),
                (DYNAMIC, steps.iter().any(is_dynamic)),
                (LANE, steps.last().is_some_and(|step| program.kind(step.within) == Some(Op::TypeVector))),
            ];
            for row in layouts.features(steps, moved) {
                marks.iter().filter(|(_, holds)| *holds).for_each(|(mark, _)| found.add(row, column, *mark));
            }
        }
    }
}

/// The decorations of the member that holds a matrix, through any arrays.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Matrices {
    stride: Option<u64>,
    is_row_major: bool,
}

struct Layouts<'p, 'm> {
    program: &'p Program<'m>,
    /// By type, and whether the rules are std140's. With each goes whether its decorations are just what they give.
    footprints: HashMap<(Word, Matrices, bool), (Footprint, bool)>,
}

impl Layouts<'_, '_> {
    fn features(&mut self, steps: &[Step], moved: Word) -> BTreeSet<&'static str> {
        let (program, mut features) = (self.program, BTreeSet::new());
        let outermost = steps.first().map_or(moved, |step| step.within);
        for (name, rules) in [("std140", Rules::Std140), ("std430", Rules::Std430)] {
            features.extend(self.footprint(outermost, Matrices::default(), rules).1.then_some(name));
        }
        let passed = steps.iter().filter_map(|step| Some((step.within, program.member(*step)?)));
        let mut members: Vec<(Word, usize)> = passed.collect();
        for inner in program.types_within([moved]) {
            if program.kind(inner) == Some(Op::TypeStruct) {
                members.extend((0..program.parts(inner).len()).map(|member| (inner, member)));
            }
            features.extend(match program.module.scalar(inner).map(|scalar| scalar.width()) {
                Some(8) => Some("8-bit"),
                Some(16) => Some("16-bit"),
                Some(64) => Some("64-bit"),
                _ => None,
            });
        }
        for (structure, member) in members {
            features.extend(
                self.of_member(structure, member).into_iter().filter_map(|(name, holds)| holds.then_some(name)),
            );
        }
        features
    }

    fn of_member(&mut self, structure: Word, member: usize) -> Vec<(&'static str, bool)> {
        let (program, matrices) = (self.program, self.matrices(structure, member));
        let (members, offset) = (program.parts(structure), self.offset(structure, member));
        let Some((element, _)) = members.get(member).and_then(|of| program.module.without_array(*of)) else {
            return Vec::new();
        };
        let (own, _) = self.footprint(members[member], matrices, Rules::Std430);
        let (padded, _) = self.footprint(members[member], matrices, Rules::Std140);
        let before = (0..members.len()).filter(|other| self.offset(structure, *other) < offset);
        let end_before = before.max_by_key(|other| self.offset(structure, *other)).map_or(0, |other| {
            let (footprint, _) = self.footprint(members[other], self.matrices(structure, other), Rules::Std140);
            self.offset(structure, other).saturating_add(footprint.size)
        });
        let is_misaligned = offset % own.alignment != 0;
        // Vulkan, "Offset and Stride Assignment": a vector may be misaligned unless it improperly straddles.
        let is_relaxed = program.kind(members[member]) == Some(Op::TypeVector)
            && if own.size <= 16 { offset % 16 + own.size <= 16 } else { offset % 16 == 0 };
        let is_matrix = program.kind(element) == Some(Op::TypeMatrix);
        let is_block = [Decoration::Block, Decoration::BufferBlock]
            .iter()
            .any(|one| program.module.decoration(structure, *one).is_some());
        let mut features = vec![
            ("relaxed", is_misaligned && is_relaxed),
            ("scalar", is_misaligned && !is_relaxed),
            ("offsets out of order", member > 0 && self.offset(structure, member - 1) > offset),
            ("gap", offset - end_before.min(offset) >= padded.alignment),
            ("column major", is_matrix && !matrices.is_row_major),
            ("row major", is_matrix && matrices.is_row_major),
            ("nested struct", !is_block && program.kind(element) == Some(Op::TypeStruct)),
        ];
        let mut strides = Vec::new();
        let mut array = members[member];
        while array != element {
            let inner = program.parts(array)[0];
            features.push(("array of arrays", inner != element && program.kind(array) == Some(Op::TypeArray)));
            let [tight, wide] = [Rules::Std430, Rules::Std140].map(|rules| self.footprint(inner, matrices, rules).0);
            strides.extend(self.array_stride(array).map(|stride| (stride, tight, wide)));
            array = inner;
        }
        if let Some((stride, (vector, _))) = matrices.stride.zip(self.stored(element, matrices).and_then(Numeric::part))
        {
            strides.push((stride, Rules::Std430.numeric(vector), Rules::Std140.numeric(vector)));
        }
        for (stride, tight, wide) in strides {
            let is_standard = stride == tight.stride() || stride == Rules::Std140.array(wide, 1).size;
            features.push(("scalar", stride % tight.alignment != 0));
            features.push(("wide stride", stride > tight.stride() && !is_standard));
            features.push(("odd stride", !is_standard && stride % 16 != 0 && !stride.is_power_of_two()));
        }
        features
    }

    /// What the type takes under the rules, and whether its decorations place all of it as they do.
    fn footprint(&mut self, of: Word, matrices: Matrices, rules: Rules) -> (Footprint, bool) {
        let (program, key) = (self.program, (of, matrices, rules == Rules::Std140));
        if let Some(known) = self.footprints.get(&key) {
            return *known;
        }
        let result = match (program.kind(of), self.stored(of, matrices)) {
            (_, Some(stored)) => {
                let whole = rules.numeric(stored);
                (whole, stored.columns == 1 || matrices.stride == Some(whole.size / stored.columns as u64))
            }
            (Some(Op::TypeArray | Op::TypeRuntimeArray), _) => {
                let (element, follows) = self.footprint(program.parts(of)[0], matrices, rules);
                let length = program.module.global(of).and_then(|array| program.constant(id_operands(array).nth(1)?));
                let has_stride = self.array_stride(of) == Some(rules.array(element, 1).size);
                (rules.array(element, length.unwrap_or(1)), follows && has_stride)
            }
            (Some(Op::TypeStruct), _) => {
                let (mut so_far, mut all_follow) = (Footprint::EMPTY, true);
                for (member, part) in program.parts(of).into_iter().enumerate() {
                    let (footprint, follows) = self.footprint(part, self.matrices(of, member), rules);
                    so_far = so_far.followed_by(footprint);
                    all_follow &= follows && self.offset(of, member) == so_far.size - footprint.size;
                }
                (rules.structure([so_far]), all_follow)
            }
            // An address.
            _ => (Footprint { size: 8, alignment: 8 }, true),
        };
        self.footprints.insert(key, result);
        result
    }

    /// A row-major matrix lies in memory as its transpose.
    fn stored(&self, of: Word, matrices: Matrices) -> Option<Numeric> {
        let own = self.program.module.numeric(of)?;
        let transpose = Numeric { components: own.columns, columns: own.components, ..own };
        Some(if own.columns > 1 && matrices.is_row_major { transpose } else { own })
    }

    fn matrices(&self, structure: Word, member: usize) -> Matrices {
        let is_row_major = self.program.module.member_decoration(structure, member, Decoration::RowMajor).is_some();
        Matrices { stride: self.number(structure, member, Decoration::MatrixStride), is_row_major }
    }

    fn offset(&self, structure: Word, member: usize) -> u64 {
        self.number(structure, member, Decoration::Offset).unwrap_or(0)
    }

    fn number(&self, structure: Word, member: usize, decoration: Decoration) -> Option<u64> {
        literal(self.program.module.member_decoration(structure, member, decoration)?.first()?)
    }

    fn array_stride(&self, array: Word) -> Option<u64> {
        self.program.module.decoration_number(array, Decoration::ArrayStride).map(Into::into)
    }
}
