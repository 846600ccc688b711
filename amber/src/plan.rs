//! From a script to a case, in the same two stages as any other: the plan, then the data.

use crate::lexer::Lexer;
use crate::probe::Probe;
use crate::script::{Buffer, Command, Parsed, Script, Stop, unsupported, within};
use crate::{amberscript, idle, pipeline, shader, values, vkscript};
use cts_gen_input::limits;
use cts_gen_input::{Error, Place, Result};
use cts_gen_model::case::{Data, Plan, Step};
use cts_gen_model::{self as model, Requirement};
use cts_gen_spirv::requirements;
use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// What makes a script's data.
#[derive(Default)]
pub struct ScriptData {
    buffers: Vec<Buffer>,
    probes: Vec<Probe>,
}

impl ScriptData {
    pub fn data(&self) -> Data {
        let contents = self.buffers.iter().map(|buffer| buffer.contents.bytes(&buffer.layout, buffer.size));
        Data::new(contents.collect(), self.probes.iter().map(Probe::expected).collect())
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
    plan.requirements = script.needs.clone();
    let pipelines = add_pipelines(&script, &mut plan)?;
    for command in &script.commands {
        plan.lines.push(command.line);
        plan.steps.push(match command.step {
            Step::Dispatch { pipeline, groups } => Step::Dispatch { pipeline: pipelines[&pipeline], groups },
            ref other => other.clone(),
        });
    }
    check_push_constants(&plan)?;
    requirements::simplify(&mut plan.requirements);
    let Script { buffers, probes, .. } = script;
    let describe = |buffer: &Buffer| model::case::Buffer::new(&buffer.name, buffer.layout.clone());
    plan.buffers = buffers.iter().map(describe).collect();
    Ok((plan, ScriptData { buffers, probes }))
}

/// Compiles the shaders of all pipelines, and adds the pipelines that run. Gives the places of those in the plan.
fn add_pipelines(script: &Script, plan: &mut Plan) -> Parsed<HashMap<usize, usize>> {
    let dispatched = script.dispatched();
    let (mut shaders, mut places, mut assembly_bytes) = (HashMap::new(), HashMap::new(), 0);
    for (index, one) in script.pipelines.iter().enumerate() {
        let attached = one.shader.ok_or_else(|| one.place.error("there is no compute shader to run"))?;
        let compiled = match shaders.entry((attached, &one.optimizations)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(shader::compile(&script.shaders[attached], &one.optimizations, &script.needs)?)
            }
        };
        if !dispatched.contains(&index) {
            continue;
        }
        let module = pipeline::link(script, one, compiled, &mut plan.requirements)?;
        let known = plan.modules.iter().position(|other| {
            (&other.specialization, &other.entry_point, &other.words)
                == (&module.specialization, &module.entry_point, &module.words)
        });
        let number = known.unwrap_or(plan.modules.len());
        if known.is_none() {
            assembly_bytes += module.assembly.len();
            within(
                limits::BUFFER_BYTES >> 20,
                assembly_bytes >> 20,
                "MiB in the modules of its pipelines",
                &one.place,
            )?;
            plan.modules.push(if number > 0 { module.labelled(format!("module{number}")) } else { module });
        }
        places.insert(index, plan.pipelines.len());
        let mut planned = model::pipeline::Pipeline::new(vec![number]);
        planned.bindings = one.bindings.iter().map(|(binding, _)| binding.clone()).collect();
        planned.push_constants = one.push_constants;
        planned.subgroups = one.subgroups;
        plan.pipelines.push(planned);
    }
    Ok(places)
}

/// Sizes are known only at the end, since later commands change them.
fn check_sizes(script: &Script, Command { step, place, .. }: &Command) -> Result<()> {
    let describe = |index: usize| format!("`{}` has {} bytes", script.buffers[index].name, script.buffers[index].size);
    let size = |index: usize| script.buffers[index].size;
    match *step {
        Step::Check { buffer, expected } => {
            let probe = &script.probes[expected];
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
            Step::Check { expected, .. } => judged_bytes += script.probes[expected].values.len() * 4,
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
            Step::Copy { to, .. } => drop(written.insert(to)),
            Step::Dispatch { pipeline: index, .. } => {
                let pipeline = &plan.pipelines[index];
                if pipeline.push_constants.is_some_and(|buffer| written.contains(&buffer)) {
                    return unsupported("push constants that an earlier RUN or COPY may have written");
                }
                if has_run.insert(index) {
                    let storage = pipeline.bindings.iter().filter(|binding| binding.descriptor.is_storage());
                    written.extend(storage.filter_map(|binding| binding.descriptor.buffer()));
                }
            }
            _ => {}
        }
    }
    Ok(())
}
