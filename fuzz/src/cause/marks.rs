//! What a program has that a compiler's bug might need, leaving out names, numbers and inputs.

use crate::Program;
use crate::code::{self, Line};
use crate::program::Frame;
use crate::reduce::flow;
use cts_gen_model::pipeline::Stage;
use cts_gen_spirv::opcode::{Domain, Family};
use cts_gen_spirv::text::Section;
use cts_gen_spirv::types::Numeric;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

/// The family of the additions and comparisons that decide when a loop ends, at any width.
pub const COUNTER: &str = "a loop's test";
/// Some GPUs run a task or a mesh on one subgroup of this size, and must split a larger one into turns.
pub const SMALL_WORKGROUP: u32 = 32;

/// Instructions that a compiler handles as one, at widths that it handles alike.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operation {
    pub family: String,
    /// 16 stands for 8 too.
    pub width: u32,
}

/// All else that is worth telling apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Loop,
    Switch,
    Selection,
    Call,
    Barrier,
    /// Such as `Unroll`.
    Hint(String),
    /// An execution mode that a program can do without.
    Mode(String),
    Class(String),
    /// A load, a store or a copy of a struct, an array or a matrix.
    Composite,
    RowMajor,
    /// A choice between pointers.
    VariablePointer,
    /// The capability for such a choice, which may alone change how a compiler handles all pointers.
    VariablePointers,
    Specialization,
    Graphics,
    /// Invocations whose inputs differ.
    Neighbours,
    LargeWorkgroup,
}

#[derive(Default)]
pub struct Marks {
    /// With their places in the code.
    pub operations: BTreeMap<Operation, Vec<usize>>,
    pub shapes: BTreeSet<Shape>,
}

/// The operations of one width that a finding needs one of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    /// The finding's own.
    pub operation: Operation,
    /// Its family, and those that fail in its place too.
    pub families: BTreeSet<String>,
    /// Whether it is arithmetic, whose bugs mostly keep to one width.
    pub is_ordinary: bool,
}

pub fn family(line: &Line) -> &str {
    let Some(row) = line.row() else { return line.name() };
    match (row.family, row.signed) {
        (Family::Comparison, Some(true)) => "a signed comparison",
        (Family::Comparison, Some(false)) => "an unsigned comparison",
        (Family::Comparison, None) => "an equality",
        (Family::Bound, Some(true)) => "a signed bound",
        (Family::Bound, Some(false)) => "an unsigned bound",
        (Family::Sample, _) => "a texel",
        (Family::Texel, _) if !line.is("OpImageWrite") && !line.is("OpImageTexelPointer") => "a texel",
        (Family::BitField, _) => "a bit field",
        (Family::FloatComparison, _) => "a float comparison",
        _ => line.name(),
    }
}

/// The type of a value, which may be a constant that declares itself.
pub fn type_of(code: &[Line], defined: &HashMap<&str, usize>, id: &str) -> Option<Numeric> {
    defined.get(id).map_or_else(|| Some(code::constant_named(id)?.0), |at| code[*at].value_type())
}

/// The place of a hint among the operands of a line that can have one.
pub fn hint_place(line: &Line) -> Option<usize> {
    match line.opcode.as_str() {
        "OpSelectionMerge" | "OpFunction" => Some(1),
        "OpLoopMerge" => Some(2),
        _ => None,
    }
}

impl Marks {
    pub fn places(&self, need: &Need) -> Vec<usize> {
        let is_met = |own: &Operation| own.width == need.operation.width && need.families.contains(&own.family);
        self.operations.iter().filter(|(own, _)| is_met(own)).flat_map(|(_, places)| places.clone()).collect()
    }

    pub fn of(program: &Program) -> Self {
        let (code, defined, mut marks) = (&program.code, code::definitions(&program.code), Self::default());
        let steering = flow::loop_conditions(code);
        for (at, line) in code.iter().enumerate().filter(|(_, line)| !is_frame(line)) {
            marks.shapes.extend(shapes(line));
            let Some(row) = line.row().filter(|row| row.family != Family::ImageHandle && !line.is("OpCopyObject"))
            else {
                continue;
            };
            let operation = if steering.contains(&at) && (line.is("OpIAdd") || row.family == Family::Comparison) {
                Operation { family: COUNTER.into(), width: 32 }
            } else {
                Operation { family: family(line).into(), width: width(code, &defined, line) }
            };
            // What only takes a composite apart, or puts it together, is a part of that shape.
            let is_part = line.is("OpCompositeExtract") && type_of(code, &defined, line.operand(1)).is_none();
            if line.value_type().is_some() && !is_part || row.family.domain() != Domain::AnyType {
                marks.operations.entry(operation).or_default().push(at);
            }
        }
        let (stage, width) = match &program.frame {
            Frame::Stage { stage, local_size } => (*stage, stage.has_workgroups().then_some(*local_size)),
            Frame::Module(whole) => (whole.stage, code.iter().find_map(workgroup_width)),
        };
        marks.shapes.extend(width.filter(|width| *width > SMALL_WORKGROUP).map(|_| Shape::LargeWorkgroup));
        marks.shapes.extend((stage != Stage::Compute).then_some(Shape::Graphics));
        marks.shapes.extend((program.rows > 1).then_some(Shape::Neighbours));
        marks
    }

    /// Whether an invocation can tell which others are in its workgroup.
    pub fn shares(&self, program: &Program) -> bool {
        let is_of_subgroup = |line: &Line| line.row().is_some_and(|row| row.family.domain() == Domain::Subgroup);
        let shared = [Shape::Barrier, Shape::Class("Workgroup".into())];
        shared.iter().any(|shape| self.shapes.contains(shape)) || program.code.iter().any(is_of_subgroup)
    }
}

pub fn workgroup_width(line: &Line) -> Option<u32> {
    (line.is("OpExecutionMode") && line.operand(1) == "LocalSize").then(|| line.operand(2).parse().ok())?
}

/// What the templates add to find the row, and to keep a bool in a buffer.
fn is_frame(line: &Line) -> bool {
    line.result == "%row" || line.result.ends_with("_kept") || line.operand(1).ends_with("_kept")
}

/// Counts, scopes and indices are mostly of 32 bits, whatever the instruction works on, so any other width comes first.
fn width(code: &[Line], defined: &HashMap<&str, usize>, line: &Line) -> u32 {
    let kinds = line.ids().skip(1).filter_map(|id| type_of(code, defined, id)).take(2).chain(line.value_type());
    let widths = kinds.map(|kind| kind.scalar.width()).filter(|bits| ![1, 32].contains(bits));
    widths.min().map_or(32, |bits| bits.max(16))
}

fn gives_composite(line: &Line) -> bool {
    let is_pair = line.row().is_some_and(|row| row.family == Family::Extended);
    let is_matrix = code::type_named(line.operand(0)).is_some_and(|kind| kind.columns > 1);
    !line.result.is_empty()
        && !is_pair
        && (is_matrix || ["%struct", "%arr"].iter().any(|start| line.operand(0).starts_with(start)))
}

fn shapes(line: &Line) -> Vec<Shape> {
    const USUAL_CLASSES: [&str; 4] = ["StorageBuffer", "Input", "Output", "UniformConstant"];
    let hint = hint_place(line).map(|at| line.operand(at)).filter(|hint| *hint != "None");
    let own = match line.opcode.as_str() {
        "OpLoopMerge" => Some(Shape::Loop),
        "OpSwitch" => Some(Shape::Switch),
        "OpBranchConditional" => Some(Shape::Selection),
        "OpFunctionCall" => Some(Shape::Call),
        "OpControlBarrier" => Some(Shape::Barrier),
        "OpExecutionMode" if line.is_optional_mode() => Some(Shape::Mode(line.operand(1).into())),
        "OpCopyMemory" => Some(Shape::Composite),
        "OpCapability" if line.operand(0).starts_with("VariablePointers") => Some(Shape::VariablePointers),
        "OpVariable" if !USUAL_CLASSES.contains(&line.operand(1)) => Some(Shape::Class(line.operand(1).into())),
        "OpLoad" | "OpStore" if line.operand(2) == "Aligned" => Some(Shape::Class("PhysicalStorageBuffer".into())),
        "OpMemberDecorate" if line.operand(2) == "RowMajor" => Some(Shape::RowMajor),
        "OpSelect" | "OpPhi" if line.operand(0).starts_with("%ptr_") => Some(Shape::VariablePointer),
        _ if line.section() == Section::SpecConstants => Some(Shape::Specialization),
        _ => None,
    };
    let is_whole = gives_composite(line) && line.section() == Section::Functions;
    own.into_iter()
        .chain(hint.map(|hint| Shape::Hint(hint.into())))
        .chain(is_whole.then_some(Shape::Composite))
        .collect()
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Loop => "a loop",
            Self::Switch => "a switch",
            Self::Selection => "a branch",
            Self::Call => "a call",
            Self::Barrier => "a barrier",
            Self::Hint(word) | Self::Mode(word) => word,
            Self::Class(class) => return write!(f, "{class} memory"),
            Self::Composite => "a whole composite",
            Self::RowMajor => "RowMajor",
            Self::VariablePointer => "a variable pointer",
            Self::VariablePointers => "the capability for variable pointers",
            Self::Specialization => "specialization",
            Self::Graphics => "a stage other than compute",
            Self::Neighbours => "invocations that differ",
            Self::LargeWorkgroup => return write!(f, "a workgroup of over {SMALL_WORKGROUP}"),
        })
    }
}
