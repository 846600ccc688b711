//! Edits that take one thing out of any program. Most keep its results, so that any other bug in it still shows.

use super::marks::{self, Marks, Need, SMALL_WORKGROUP, Shape};
use crate::Program;
use crate::code::{self, Line};
use crate::program::{Buffer, Frame, Keeper};
use crate::reduce::{edits, flow};
use crate::tree::{Kind, Memory, Plainer, Statement, Tree};
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::opcode::Domain;
use cts_gen_spirv::text::Section;
use cts_gen_spirv::types::{Grain, Numeric, Type};
use std::collections::{HashMap, HashSet};

/// A buffer that holds a zero, which no compiler can know.
const ZERO: &str = "%zero_block = OpTypeStruct %u32  OpDecorate %zero_block Block
    OpMemberDecorate %zero_block 0 Offset 0  OpMemberDecorate %zero_block 0 NonWritable
    %zero_buffer = OpVariable %ptr_StorageBuffer_zero_block StorageBuffer";

/// The gentlest come first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cure {
    /// Hides where a value comes from, so that no rewrite can join the instruction with those that use it.
    VeilResult(Need),
    VeilConstants(Need),
    Without(Shape),
    /// Puts an unknown number in the place of the result.
    Remove(Need),
}

impl Cure {
    /// How much of a program it touches.
    pub fn reach(&self, marks: &Marks) -> usize {
        match self {
            Self::VeilResult(own) | Self::VeilConstants(own) | Self::Remove(own) => marks.places(own).len(),
            Self::Without(_) => 3,
        }
    }

    /// Control flow and barriers cannot be taken out and leave much of a program.
    pub fn has_edit(&self) -> bool {
        !matches!(self, Self::Without(Shape::Loop | Shape::Switch | Shape::Selection | Shape::Barrier))
    }

    /// Whether it is an edit of lines, and so can be tried on any program.
    pub fn is_on_lines(&self) -> bool {
        !matches!(self, Self::Without(shape) if !matches!(shape, Shape::Hint(_) | Shape::Neighbours | Shape::LargeWorkgroup))
    }

    pub fn apply_to_tree(&self, tree: &mut Tree) {
        let Self::Without(shape) = self else { return };
        match shape {
            Shape::Graphics => Plainer::Compute.apply(tree),
            Shape::LargeWorkgroup => tree.local_size = tree.local_size.min(SMALL_WORKGROUP),
            Shape::Mode(_) => Plainer::NoModes.apply(tree),
            Shape::Specialization => Plainer::Constants.apply(tree),
            Shape::Call => {
                let whole = tree.clone();
                tree.rewrite(|_, statement| whole.inlined(statement));
            }
            Shape::VariablePointer | Shape::VariablePointers => {
                tree.visit(|one| one.places_mut().into_iter().for_each(|place| place.otherwise = None))
            }
            Shape::Class(class) => {
                if class == "Function" || class == "Private" {
                    Plainer::Phis.apply(tree);
                }
                void(tree, |_, memory| format!("{:?}", memory.class) == *class);
            }
            Shape::RowMajor => void(tree, |_, memory| has_row_major(&memory.element)),
            Shape::Composite => void(tree, |statement, memory| match statement {
                Statement::Load { result, .. } => !matches!(result.kind, Kind::Numeric(Numeric { columns: 1, .. })),
                // A copy that fills a variable must stay.
                Statement::Copy { to, .. } => {
                    to.steps.len() > 1 || memory.class.has_layout() && memory.name == to.memory
                }
                _ => false,
            }),
            _ => {}
        }
        tree.prune();
    }

    /// `row` is one that is wrong.
    pub fn apply_to_lines(&self, program: &mut Program, row: usize) {
        match self {
            Self::Without(Shape::Neighbours) => repeat_row(program, row),
            Self::Without(Shape::LargeWorkgroup) => narrow(program),
            Self::Without(Shape::Hint(hint)) => {
                for line in &mut program.code {
                    if let Some(at) = marks::hint_place(line).filter(|at| line.operand(*at) == hint) {
                        line.operands[at] = "None".into();
                    }
                }
            }
            Self::Without(_) => {}
            Self::VeilResult(own) | Self::VeilConstants(own) | Self::Remove(own) => {
                let places = Marks::of(program).places(own);
                self.edit(program, &places);
            }
        }
    }

    fn edit(&self, program: &mut Program, places: &[usize]) {
        let (code, defined) = (&program.code, code::definitions(&program.code));
        // A loop must still end.
        let steering = if let Self::Remove(_) = self { flow::loop_conditions(code) } else { HashSet::new() };
        let (mut veils, mut new) = (Veils { lines: Vec::new(), count: code.len() }, HashMap::new());
        for &at in places.iter().filter(|at| !steering.contains(at) && code[**at].section() == Section::Functions) {
            let mut line = code[at].clone();
            match (self, line.value_type()) {
                (Self::VeilResult(_), Some(kind)) => {
                    let result = std::mem::replace(&mut line.result, veils.fresh());
                    veils.lines.push(line.clone());
                    veils.veil(&result, kind, &line.result);
                }
                (Self::Remove(_), Some(kind)) => veils.veil(&line.result, kind, &format!("%{kind}_1")),
                (Self::Remove(_), None) if line.result.is_empty() => {}
                (Self::VeilConstants(_), _) => {
                    let domain = line.row().map(|row| row.family.domain());
                    let is_arithmetic = matches!(domain, Some(Domain::Integer | Domain::Float | Domain::AnyType));
                    let is_constant = |id: &str| defined.get(id).is_none_or(|at| code[*at].section().is_declaration());
                    for operand in line.operands.iter_mut().skip(1).filter(|id| is_arithmetic && is_constant(id)) {
                        if let Some(kind) = marks::type_of(code, &defined, operand) {
                            let constant = std::mem::replace(operand, veils.fresh());
                            veils.veil(operand, kind, &constant);
                        }
                    }
                    veils.lines.push(line);
                }
                _ => veils.lines.push(line),
            }
            new.insert(at, std::mem::take(&mut veils.lines));
        }
        let lines = std::mem::take(&mut program.code).into_iter().enumerate();
        program.code = lines.flat_map(|(at, line)| new.remove(&at).unwrap_or_else(|| vec![line])).collect();
        let is_used = program.code.iter().any(|line| line.operand(1) == "%zero_buffer");
        if is_used && program.buffers.iter().all(|buffer| buffer.name != "zero") {
            program.code.splice(0..0, code::parse(ZERO));
            program.buffers.push(Buffer { fixed: vec!["0".into()], keeper: Keeper::Pipeline, ..Buffer::named("zero") });
        }
    }
}

/// Gives all rows the inputs of one, and fills the subgroups with them.
fn repeat_row(program: &mut Program, row: usize) {
    const FULL: u32 = 64;
    if matches!(&program.frame, Frame::Module(whole) if whole.dispatch.is_some() || whole.draw.is_some()) {
        return;
    }
    program.keep_rows(row..row + 1);
    program.buffers.iter_mut().for_each(|buffer| buffer.by_row = buffer.by_row.repeat(FULL as usize));
    program.rows = FULL as usize;
    // Workgroup memory has room for only so many invocations.
    if program.code.iter().all(|line| !line.is("OpVariable") || line.operand(1) != "Workgroup") {
        edits::widen(program, FULL);
    }
}

/// Spreads the same rows over more workgroups.
fn narrow(program: &mut Program) {
    match &mut program.frame {
        Frame::Stage { local_size, .. } => *local_size = SMALL_WORKGROUP.min(*local_size),
        Frame::Module(whole) if whole.dispatch.is_none() && whole.draw.is_none() => {
            let is_large = |line: &&mut Line| marks::workgroup_width(line) > Some(SMALL_WORKGROUP);
            for line in program.code.iter_mut().filter(is_large) {
                line.operands[2] = SMALL_WORKGROUP.to_string();
                whole.local_size.iter_mut().for_each(|size| size[0] = SMALL_WORKGROUP);
            }
        }
        Frame::Module(_) => {}
    }
}

fn has_row_major(whole: &Type) -> bool {
    matches!(whole, Type::Struct(own) if own.members.iter().any(|member| member.is_row_major))
        || whole.depth() > 0 && whole.parts(Grain::Members).iter().any(|part| has_row_major(&part.of))
}

/// Takes out the accesses that `is_it` picks, and the atomics on them.
fn void(tree: &mut Tree, is_it: impl Fn(&Statement, &Memory) -> bool) {
    let (whole, mut pointers) = (tree.clone(), HashSet::new());
    tree.rewrite(|_, statement| {
        let is_picked = statement.places().iter().any(|place| is_it(&statement, whole.memory(&place.memory)));
        let is_lost = match &statement {
            Statement::Point { result, .. } => is_picked && pointers.insert(result.clone()),
            Statement::Instruction(own) => own.operands.first().is_some_and(|first| pointers.contains(first)),
            _ => is_picked,
        };
        if is_lost { statement.voided() } else { vec![statement] }
    });
}

/// Lines that give a value anew, in a way that a compiler cannot see through.
struct Veils {
    lines: Vec<Line>,
    count: usize,
}

impl Veils {
    fn fresh(&mut self) -> String {
        self.count += 1;
        format!("%veil{}", self.count)
    }

    fn op(&mut self, opcode: &str, operands: &[&str]) -> String {
        let id = self.fresh();
        self.lines.push(Line::new(&id, opcode, operands));
        id
    }

    fn veil(&mut self, result: &str, kind: Numeric, value: &str) {
        let at = self.op("OpAccessChain", &["%ptr_StorageBuffer_u32", "%zero_buffer", "%u32_0"]);
        let mut zero = self.op("OpLoad", &["%u32", &at]);
        let scalar = if kind.scalar.is_integer() { kind.scalar } else { Scalar::Bool };
        zero = match scalar {
            Scalar::Bool => self.op("OpINotEqual", &["%bool", &zero, "%u32_0"]),
            _ if scalar.width() == 32 => zero,
            _ => self.op("OpSConvert", &[&format!("%{scalar}"), &zero]),
        };
        if kind.components > 1 {
            let of = format!("%{}", Numeric::vector(scalar, kind.components));
            zero = self.op("OpCompositeConstruct", &[vec![&*of], vec![&*zero; kind.components]].concat());
        }
        let (of, other) = (format!("%{kind}"), format!("%{kind}_1"));
        self.lines.push(match kind.scalar {
            Scalar::Bool => Line::new(result, "OpLogicalNotEqual", &[&of, value, &zero]),
            Scalar::Int { .. } => Line::new(result, "OpBitwiseXor", &[&of, value, &zero]),
            _ if value == other => Line::new(result, "OpSelect", &[&of, &zero, &format!("%{kind}_0"), value]),
            _ => Line::new(result, "OpSelect", &[&of, &zero, &other, value]),
        });
    }
}
