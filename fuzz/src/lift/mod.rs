//! Turns any case into a program, so that it can be reduced.

mod buffers;

use crate::Program;
use crate::code::{self, Line};
use crate::program::{Frame, WholeModule};
use cts_gen_generator::emit::restated::Restated;
use cts_gen_model::case::Case;
use cts_gen_model::pipeline::{Module, Stage};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Environment, Requirement};
use cts_gen_spirv::text::Section;
use cts_gen_spirv::{EntryPoint, Shader, link};
use std::collections::HashMap;

/// What a case must state, since it changes what is defined and no module shows it.
const STATED_FEATURES: [&str; 5] =
    ["maintenance8", "robustBufferAccess", "robustBufferAccess2", "robustImageAccess", "robustImageAccess2"];

/// The case's module under test with its inputs spelt out, or why the evaluator cannot judge that.
/// `build` is as [`Bench::build`](crate::bench::Bench::build).
pub fn lift(case: &Case, build: impl Fn(&Program) -> Result<Case, String>) -> Result<Program, String> {
    let plan = &case.plan;
    // The generator adds the records to each candidate anew.
    let module = plan.tested().filter(|_| plan.pipelines.len() == 1 && plan.lines.is_empty());
    let module = module.ok_or("it is not a case file's single pipeline")?;
    let Restated { dispatch, draw, resources } = Restated::of(case);
    let read = |module: &Module| without_additions(code::parse(&module.assembly), !plan.addressed.is_empty());
    let others = if draw.is_some() { &plan.modules[1..] } else { &[] };
    let (mut code, others_code) = (of_entry_point(read(module), module), others.iter().map(read).collect::<Vec<_>>());
    let has_rows = dispatch.is_none() && draw.is_none();
    let buffers = buffers::lifted(case, resources, &mut code, &others_code, has_rows);
    let (code, has_own_id) = with_implicit_id(as_fragment(code));
    let whole = WholeModule {
        entry_point: module.entry_point.clone(),
        stage: module.stage,
        dispatch,
        local_size: local_size(module).filter(|_| module.stage == Stage::Compute && !has_own_id),
        draw,
        others: others.iter().map(|other| other.stage).zip(others_code).collect(),
    };
    let mut program = Program {
        name: format!("{}.reduced", plan.name),
        frame: Frame::Module(Box::new(whole)),
        code,
        spirv: module.version(),
        specialization: module.specialization.clone(),
        subgroups: plan.pipelines[0].subgroups,
        requires: Vec::new(),
        buffers,
        rows: case.data.rows as usize,
        suspect: None,
        keeps_interface: true,
    };
    // What the case states itself is what is left when the derived requirements are taken away.
    let is_stated = |need: &&Requirement| !matches!(need, Requirement::AnyOf(_) | Requirement::Unsupported(_));
    let stated = STATED_FEATURES.iter().filter_map(|name| plan.requirements.get(&Requirement::feature(*name)));
    program.requires.extend(stated.map(ToString::to_string));
    let derived = build(&program)?.plan.requirements;
    program.requires.extend(plan.requirements.difference(&derived).filter(is_stated).map(ToString::to_string));
    Ok(program)
}

fn local_size(module: &Module) -> Option<[u32; 3]> {
    let loaded = cts_gen_spirv::Module::load(&module.words).ok()?;
    let entry = loaded
        .entry_points()
        .into_iter()
        .find(|entry| entry.name == module.entry_point && entry.stage() == Some(module.stage))?;
    Shader::new(&loaded, entry, &module.specialization, &Environment::default()).ok()?.local_size().ok()
}

/// Without debug information, and without the code that records atomics. A buffer with no descriptor goes by the names
/// of its block, so with `has_addresses` those stay.
fn without_additions(mut code: Vec<Line>, has_addresses: bool) -> Vec<Line> {
    let is_added = |id: &str| id.strip_prefix('%').is_some_and(cts_gen_spirv::record::is_added);
    code.iter_mut().filter(|line| line.is("OpEntryPoint")).for_each(|line| line.operands.retain(|id| !is_added(id)));
    code.retain(|line| !is_added(&line.result) && !line.ids().any(is_added));
    let structs: Vec<String> =
        code.iter().filter(|line| line.is("OpTypeStruct")).map(|line| line.result.clone()).collect();
    let imports = code.iter().filter(|line| line.is("OpExtInstImport") && line.operand(0).contains("NonSemantic."));
    let sets: Vec<String> = imports.map(|line| line.result.clone()).collect();
    code.retain(|line| match line.section() {
        Section::Names => has_addresses && structs.iter().any(|id| id == line.operand(0)),
        Section::Sources | Section::Processes => false,
        Section::Extensions => !line.operand(0).contains("SPV_KHR_non_semantic_info"),
        _ if line.is("OpLine") || line.is("OpNoLine") => false,
        _ => !sets.iter().any(|set| *set == line.result || set == line.operand(1)),
    });
    code
}

/// Without the module's other entry points.
fn of_entry_point(mut code: Vec<Line>, module: &Module) -> Vec<Line> {
    let is_chosen = |line: &Line| {
        let entry = |model| EntryPoint { name: String::new(), model, function: 0 };
        let stage = line.operand(0).parse().ok().and_then(|model| entry(model).stage());
        line.is("OpEntryPoint")
            && line.operand(2).trim_matches('"') == module.entry_point
            && stage == Some(module.stage)
    };
    let main = code.iter().find(|line| is_chosen(line)).map(|line| line.operand(1).to_owned()).unwrap_or_default();
    code.retain(|line| match line.opcode.as_str() {
        "OpEntryPoint" => is_chosen(line),
        "OpExecutionMode" | "OpExecutionModeId" => line.operand(0) == main,
        _ => true,
    });
    code
}

/// Has `%GlobalInvocationId` declare itself, so that added inputs and outputs can use it too. Also says whether the
/// module keeps one of its own, which is of another type.
fn with_implicit_id(mut code: Vec<Line>) -> (Vec<Line>, bool) {
    let decoration = code.iter().find(|line| line.is("OpDecorate") && line.operand(2) == "GlobalInvocationId");
    let Some(id) = decoration.map(|line| line.operand(0).to_owned()) else { return (code, false) };
    if code.iter().any(|line| line.result == id && line.operand(0) != "%ptr_Input_v3u32") {
        return (code, true);
    }
    code.retain(|line| line.result != id && !(line.is_annotation() && line.operand(0) == id));
    code::replace_uses(&mut code, &id, "%GlobalInvocationId");
    (code, false)
}

/// Leaves out what the linker fills in, and names types and constants so that they declare themselves.
fn as_fragment(mut code: Vec<Line>) -> Vec<Line> {
    code.retain(|line| !line.is("OpMemoryModel") || line.operands != ["Logical", "GLSL450"]);
    code.iter_mut()
        .filter(|line| line.is("OpMemoryModel"))
        .for_each(|line| line.opcode = link::CHOSEN_MEMORY_MODEL.into());
    code.iter_mut().filter(|line| line.is("OpEntryPoint")).for_each(|line| line.operands.truncate(3));
    let annotated: Vec<String> =
        code.iter().filter(|line| line.is_annotation()).map(|line| line.operand(0).into()).collect();
    let mut names = HashMap::<String, String>::new();
    code.retain(|line| {
        let implicit = implicit_name(line, &names).filter(|_| !annotated.contains(&line.result));
        // The generator would choose new values for ids that begin like these.
        let own =
            ["%baked_", "%spec_"].iter().find_map(|start| Some(format!("%given_{}", line.result.strip_prefix(start)?)));
        // A source may call a variable `i8`, which here is a type.
        let is_in_the_way = code::type_named(&line.result).is_some() && !line.opcode.starts_with("OpType");
        let own = own.or(is_in_the_way.then(|| format!("%own_{}", &line.result[1..])));
        let is_kept = implicit.is_none();
        names.extend(implicit.or(own).map(|name| (line.result.clone(), name)));
        is_kept
    });
    code::rename(&mut code, &names);
    code
}

/// `names` has those of the declarations before it.
fn implicit_name(line: &Line, names: &HashMap<String, String>) -> Option<String> {
    let numeric = |index: usize| code::type_named(names.get(line.operand(index))?);
    Some(match line.opcode.as_str() {
        "OpTypeBool" => "%bool".into(),
        "OpTypeVoid" => "%void".into(),
        "OpTypeInt" => format!("%{}{}", if line.operand(1) == "1" { 'i' } else { 'u' }, line.operand(0)),
        "OpTypeFloat" if line.operands.len() == 1 => format!("%f{}", line.operand(0)),
        "OpTypeVector" => format!("%v{}{}", line.operand(1), numeric(0)?),
        "OpTypePointer" => format!("%ptr_{}_{}", line.operand(0), numeric(1)?),
        "OpConstant" => {
            let name = numeric(0)?;
            // The assembler rounds a decimal to f16 in its own way.
            let is_plain = matches!(name.scalar, Scalar::Int { .. }) || line.operand(1).contains("0x");
            code::constant(name, &[name.scalar.parse(line.operand(1)).ok().filter(|_| is_plain)?])
        }
        _ => return None,
    })
}
