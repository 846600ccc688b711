//! Turns any case into a program, so that it can be reduced.

use crate::Program;
use crate::code::{self, Line};
use crate::program::{Buffer, Frame};
use cts_gen_model::case::{Case, Plan, Step};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Extent, FILL_BYTE, Requirement};
use cts_gen_spirv::text::Section;
use std::collections::HashMap;

/// The case's module under test with its inputs spelt out, or why the evaluator cannot judge that.
/// `build` is as [`Bench::build`](crate::bench::Bench::build).
pub fn lift(case: &Case, build: impl Fn(&Program) -> Result<Case, String>) -> Result<Program, String> {
    // The generator adds the record to each candidate anew.
    let mut plan = case.plan.clone();
    plan.forget_subgroups();
    let (plan, rows) = (&plan, case.data.rows as usize);
    let module = plan.modules.first().filter(|_| plan.pipelines.len() == 1 && plan.lines.is_empty());
    let module = module.ok_or("it is not a case file's single pipeline")?;
    let descriptors = || plan.pipelines[0].bindings.iter().map(|binding| &binding.descriptor);
    let has_image = descriptors().any(|one| one.range().is_none() || one.texel_format().is_some());
    if has_image || plan.pipelines[0].graphics.is_some() {
        return Err("a reduced case can keep neither images nor a pipeline of several stages".into());
    }
    let has_range = descriptors().filter_map(|one| one.range()).any(|range| range.size.is_some());
    if has_range || !plan.addressed.is_empty() {
        return Err("a reduced case can keep neither device addresses nor `ranges`".into());
    }
    let dispatch = plan.steps.iter().find_map(|step| match step {
        Step::Dispatch { groups: Extent::Fixed(groups), .. } => Some(*groups),
        _ => None,
    });
    let buffer = |(buffer, bytes): (&cts_gen_model::case::Buffer, &Vec<u8>)| {
        let (layout, by_rows) = (&buffer.layout, buffer.row_input && dispatch.is_none());
        let goes_by_rows = layout.size(rows).next_multiple_of(4) == bytes.len() && !buffer.read_only;
        let held = layout.length_in(bytes.len());
        let length = if by_rows || goes_by_rows { rows } else { held };
        let is_filled = buffer.read_only || bytes.iter().any(|byte| *byte != FILL_BYTE);
        let mut values = layout.read(bytes, if is_filled { layout.value_count(length) } else { 0 });
        let by_row = values.split_off(if by_rows { layout.fixed.len().min(values.len()) } else { values.len() });
        Buffer {
            name: buffer.name.clone(),
            fixed: layout.fields().map(|field| field.scalar).zip(values).collect(),
            element: layout.element.iter().map(|field| field.scalar).filter(|_| !by_row.is_empty()).collect(),
            length: (layout.has_array() && !by_rows && (is_filled || !goes_by_rows)).then_some(length),
            by_row,
        }
    };
    let mut program = Program {
        name: format!("{}.reduced", plan.name),
        frame: Frame::Module { entry_point: module.entry_point.clone(), dispatch },
        code: as_fragment(
            with_buffer_names(without_debug_info(code::parse(&module.assembly)), plan),
            &module.entry_point,
        ),
        spirv: module.version(),
        specialization: module.specialization.clone(),
        subgroups: plan.pipelines[0].subgroups,
        requires: Vec::new(),
        buffers: plan.buffers.iter().zip(&case.data.contents).map(buffer).collect(),
        rows,
    };
    // What the case states itself is what is left when the derived requirements are taken away.
    let is_stated = |need: &&Requirement| !matches!(need, Requirement::AnyOf(_) | Requirement::Unsupported(_));
    program.requires.extend(plan.requirements.get(&Requirement::feature("maintenance8")).map(ToString::to_string));
    let derived = build(&program)?.plan.requirements;
    program.requires.extend(plan.requirements.difference(&derived).filter(is_stated).map(ToString::to_string));
    Ok(program)
}

fn without_debug_info(mut code: Vec<Line>) -> Vec<Line> {
    let imports = code.iter().filter(|line| line.is("OpExtInstImport") && line.operand(0).contains("NonSemantic."));
    let sets: Vec<String> = imports.map(|line| line.result.clone()).collect();
    code.retain(|line| match line.section() {
        Section::Sources | Section::Names | Section::Processes => false,
        Section::Extensions => !line.operand(0).contains("SPV_KHR_non_semantic_info"),
        _ if line.is("OpLine") || line.is("OpNoLine") => false,
        _ => !sets.iter().any(|set| *set == line.result || set == line.operand(1)),
    });
    code
}

/// A `shader`'s buffers go by their debug names, and a template's by their ids.
fn with_buffer_names(mut code: Vec<Line>, plan: &Plan) -> Vec<Line> {
    let has = |variable: &Line, decoration: &str, number: u32| {
        let operands = [&variable.result, decoration, &number.to_string()];
        code.iter().any(|line| line.is("OpDecorate") && line.operands == operands)
    };
    let (pipeline, variables) = (&plan.pipelines[0], || code.iter().filter(|line| line.is("OpVariable")));
    let bound = pipeline.bindings.iter().filter_map(|one| {
        let variable =
            variables().find(|line| has(line, "DescriptorSet", one.set) && has(line, "Binding", one.binding));
        Some((variable, one.descriptor.buffer()?))
    });
    let pushed =
        pipeline.push_constants.map(|buffer| (variables().find(|line| line.operand(1) == "PushConstant"), buffer));
    let rename = |(variable, buffer): (Option<&Line>, usize)| {
        // `bins.1` is an element of `bins`, and `0:1` is a binding, which needs no id.
        let name = plan.buffers[buffer].name.split('.').next().filter(|name| !name.contains(':'))?;
        let id = variable?.result.clone();
        (id[1..] != *name).then(|| (id, format!("%{name}_buffer")))
    };
    let names = bound.chain(pushed).filter_map(rename).collect();
    code::rename(&mut code, &names);
    code
}

/// Leaves out what the linker fills in, and names types and constants so that they declare themselves.
fn as_fragment(mut code: Vec<Line>, entry_point: &str) -> Vec<Line> {
    let is_chosen = |line: &Line| line.is("OpEntryPoint") && line.operand(2).trim_matches('"') == entry_point;
    let main = code.iter().find(|line| is_chosen(line)).map(|line| line.operand(1).to_owned()).unwrap_or_default();
    code.retain(|line| match line.opcode.as_str() {
        "OpEntryPoint" => is_chosen(line),
        "OpExecutionMode" | "OpExecutionModeId" => line.operand(0) == main,
        _ => true,
    });
    let Some(model) = code.iter().position(|line| line.is("OpMemoryModel") && line.operands == ["Logical", "GLSL450"])
    else {
        return code;
    };
    code.remove(model);
    code.iter_mut().filter(|line| line.is("OpEntryPoint")).for_each(|line| line.operands.truncate(3));
    let annotated: Vec<String> =
        code.iter().filter(|line| line.is_annotation()).map(|line| line.operand(0).into()).collect();
    let mut names = HashMap::<String, String>::new();
    code.retain(|line| {
        let implicit = implicit_name(line, &names).filter(|_| !annotated.contains(&line.result));
        // The generator would choose new values for ids that begin like these.
        let own =
            ["%baked_", "%spec_"].iter().find_map(|start| Some(format!("%given_{}", line.result.strip_prefix(start)?)));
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
