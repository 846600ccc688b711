//! From a script to a case, in the same two stages as any other: the plan, then the data.

use crate::lexer::Lexer;
use crate::script::{Buffer, Command, Expectation, Parsed, Script, Stop, unsupported, within};
use crate::{amberscript, draw_checks, idle, pipeline, shader, values, vkscript};
use cts_gen_input::limits;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::case::{Data, Plan, Step};
use cts_gen_model::pipeline::Module;
use cts_gen_model::{self as model, Requirement};
use cts_gen_spirv::requirements;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// What makes a script's data.
#[derive(Default)]
pub struct ScriptData {
    buffers: Vec<Buffer>,
    probes: Vec<Expectation>,
}

impl ScriptData {
    pub fn data(&self) -> Data {
        let contents = self.buffers.iter().map(|buffer| buffer.contents.bytes(&buffer.layout, buffer.size));
        let expected = |probe: &Expectation| match probe {
            Expectation::Values(probe) => probe.expected(),
            Expectation::Pixels(probe) => probe.expected(&self.buffers[probe.buffer]),
        };
        Data::new(contents.collect(), self.probes.iter().map(expected).collect())
    }
}

/// A script that uses what we lack gives a plan with no steps, which no device can run. The files that it names are
/// looked for beside `path`.
pub fn plan(name: &str, path: &Path, text: &str) -> Result<(Plan, ScriptData)> {
    let mut plan = Plan::new(name);
    match parse(path, text).and_then(|script| fill(script, plan.clone())) {
        Ok(planned) => Ok(planned),
        Err(Stop::Invalid(error)) => Err(error.in_case(name)),
        Err(Stop::Needs(what)) => {
            plan.requirements.insert(Requirement::Unsupported(what));
            Ok((plan, ScriptData::default()))
        }
    }
}

/// What has no effect on the script's verdict. A script with an error, or one that is skipped, gets none.
pub fn warnings(name: &str, path: &Path, text: &str) -> Vec<Error> {
    let Ok(script) = parse(path, text) else { return Vec::new() };
    let mut warnings = idle::warnings(&script, &Place::start_of(&path.to_string_lossy(), text));
    warnings.extend(script.warnings);
    warnings.sort_by_key(|warning| warning.place().map(Place::offset));
    warnings.dedup_by(|later, earlier| (later.place(), later.cause()) == (earlier.place(), earlier.cause()));
    warnings.into_iter().map(|warning| warning.in_case(name)).collect()
}

/// The other files that the script reads.
pub fn named_files(path: &Path, text: &str) -> Vec<PathBuf> {
    parse(path, text).map(|script| script.files).unwrap_or_default()
}

/// Both languages go by the ending `.amber`, so the first statement tells them apart.
fn parse(path: &Path, text: &str) -> Parsed<Script> {
    let document = Place::start_of(&path.to_string_lossy(), text);
    let mut lexer = Lexer::new(text, &document);
    if !lexer.find_token() {
        return Err(document.error("the script is empty").into());
    }
    if lexer.peek().text.starts_with('[') {
        vkscript::parse(lexer)
    } else {
        amberscript::parse(lexer, path.parent().unwrap_or(Path::new("")))
    }
}

fn fill(script: Script, mut plan: Plan) -> Parsed<(Plan, ScriptData)> {
    script.commands.iter().try_for_each(|command| check_sizes(&script, command))?;
    check_work(&script)?;
    draw_checks::check(&script)?;
    plan.requirements = script.needs.clone();
    let pipelines = add_pipelines(&script, &mut plan)?;
    for command in &script.commands {
        plan.lines.push(command.line);
        plan.steps.push(match command.step {
            Step::Dispatch { pipeline, groups } => Step::Dispatch { pipeline: pipelines[&pipeline], groups },
            Step::DrawVertices { pipeline, vertices } => {
                Step::DrawVertices { pipeline: pipelines[&pipeline], vertices }
            }
            ref other => other.clone(),
        });
    }
    check_push_constants(&plan)?;
    requirements::simplify(&mut plan.requirements);
    let Script { buffers, probes, .. } = script;
    plan.buffers = buffers.iter().map(describe).collect();
    Ok((plan, ScriptData { buffers, probes }))
}

fn describe(buffer: &Buffer) -> model::case::Buffer {
    let mut described = model::case::Buffer::new(&buffer.name, buffer.layout.clone());
    // Where a device is to make the image, a fault has been reported.
    described.image = buffer.shape.is_image.then(|| buffer.image(&buffer.place).ok()).flatten();
    described.levels_overlap = described.image.as_ref().is_some_and(|image| image.levels > 1);
    described
}

/// Compiles the shaders of all pipelines, and adds the pipelines that run. Gives the places of those in the plan.
fn add_pipelines(script: &Script, plan: &mut Plan) -> Parsed<HashMap<usize, usize>> {
    let running = script.running();
    let (mut shaders, mut places) = (HashMap::new(), HashMap::new());
    for (index, one) in script.pipelines.iter().enumerate() {
        if one.stages.is_empty() {
            let stage = if one.is_graphics { "vertex" } else { "compute" };
            return Err(one.place.error(format!("there is no {stage} shader to run")).into());
        }
        let keys = one.stages.iter().map(|attached| (attached.shader, attached.stage, &attached.optimizations));
        for key @ (shader, stage, optimizations) in keys.clone() {
            if let Entry::Vacant(new) = shaders.entry(key) {
                new.insert(shader::compile(&script.shaders[shader], stage, optimizations, &script.needs)?);
            }
        }
        if !running.contains(&index) {
            continue;
        }
        let compiled: Vec<_> = keys.map(|key| &shaders[&key]).collect();
        let (mut planned, modules) = pipeline::link(script, one, &compiled, &mut plan.requirements)?;
        for module in modules {
            planned.modules.push(add_module(plan, module, &one.place)?);
        }
        places.insert(index, plan.pipelines.len());
        plan.pipelines.push(planned);
    }
    Ok(places)
}

/// Gives its place in the plan, which may have it already.
fn add_module(plan: &mut Plan, module: Module, place: &Place) -> Result<usize> {
    let is_same = |other: &Module| {
        (other.stage, &other.specialization, &other.entry_point, &other.words)
            == (module.stage, &module.specialization, &module.entry_point, &module.words)
    };
    if let Some(known) = plan.modules.iter().position(is_same) {
        return Ok(known);
    }
    let number = plan.modules.len();
    plan.modules.push(if number > 0 { module.labelled(format!("module{number}")) } else { module });
    let assembly_bytes: usize = plan.modules.iter().map(|module| module.assembly.len()).sum();
    within(limits::BUFFER_BYTES >> 20, assembly_bytes >> 20, "MiB in the modules of its pipelines", place)?;
    Ok(number)
}

/// Sizes are known only at the end, since later commands change them.
fn check_sizes(script: &Script, Command { step, place, .. }: &Command) -> Result<()> {
    let describe = |index: usize| format!("`{}` has {} bytes", script.buffers[index].name, script.buffers[index].size);
    let size = |index: usize| script.buffers[index].size;
    match *step {
        Step::Check { buffer, expected } => {
            let probe = match &script.probes[expected] {
                Expectation::Values(probe) => probe,
                Expectation::Pixels(probe) => return probe.check_bounds(&script.buffers[buffer]),
            };
            let end = probe.offset.saturating_add(values::size_of(&probe.layout, probe.values.len()));
            if end > size(buffer) {
                return Err(probe.place.error(format!("the values reach to byte {end}, but {}", describe(buffer))));
            }
        }
        Step::Compare { buffer, other, .. } if size(buffer) != size(other) => {
            return Err(place.error(format!("{}, but {}", describe(buffer), describe(other))));
        }
        Step::Copy { from, to, offset } if offset + size(from) > size(to) => {
            return Err(place.error(format!(
                "{}, but a later COPY leaves `{}` fewer",
                describe(from),
                script.buffers[to].name
            )));
        }
        _ => {}
    }
    Ok(())
}

/// The runner keeps a copy of each buffer that is checked between two dispatches, and judges them all at the end.
fn check_work(script: &Script) -> Result<()> {
    let (mut kept, mut pending, mut judged_bytes) = (0, HashSet::new(), 0);
    for Command { step, place, .. } in &script.commands {
        let size = |index: usize| script.buffers[index].size;
        pending.extend(step.judged());
        match *step {
            Step::Check { expected, .. } => match &script.probes[expected] {
                Expectation::Values(probe) => judged_bytes += probe.values.len() * 4,
                Expectation::Pixels(probe) => judged_bytes += probe.values(),
            },
            Step::Compare { buffer, .. } => judged_bytes += size(buffer),
            _ => kept += pending.drain().map(size).sum::<usize>(),
        }
        within(
            limits::CHECKED_BYTES >> 20,
            kept.max(judged_bytes) >> 20,
            "MiB of buffers in all of its checks",
            place,
        )?;
    }
    Ok(())
}

/// Push constants are recorded before anything runs.
fn check_push_constants(plan: &Plan) -> Parsed {
    let (mut written, mut has_run) = (HashSet::new(), HashSet::new());
    for step in &plan.steps {
        match *step {
            Step::Copy { to: buffer, .. } | Step::Clear { buffer, .. } => drop(written.insert(buffer)),
            Step::Dispatch { pipeline: index, .. } | Step::DrawVertices { pipeline: index, .. } => {
                let pipeline = &plan.pipelines[index];
                if pipeline.push_constants.is_some_and(|buffer| written.contains(&buffer)) {
                    return unsupported("push constants that an earlier RUN or COPY may have written");
                }
                if has_run.insert(index) {
                    let storage = pipeline.bindings.iter().filter(|binding| binding.descriptor.is_storage());
                    written.extend(storage.filter_map(|binding| binding.descriptor.buffer()));
                    written.extend(pipeline.written_levels().into_iter().map(|(buffer, _)| buffer));
                }
            }
            _ => {}
        }
    }
    Ok(())
}
