//! The parts of a script that cannot change its verdict.

use crate::script::{Command, Pipeline, Script};
use crate::shader;
use cts_gen_input::{Error, Place};
use cts_gen_model::case::Step;
use std::collections::{HashMap, HashSet};

/// `start` is the script's first line.
pub fn warnings(script: &Script, start: &Place) -> Vec<Error> {
    let run = script.running();
    let mut warnings = Vec::new();
    let mut running = Vec::new();
    for (index, pipeline) in script.pipelines.iter().enumerate() {
        if run.contains(&index) {
            running.push(pipeline);
        } else if !pipeline.is_parent {
            warnings.push(pipeline.place.warning("nothing runs this pipeline"));
        }
    }
    let stages = script.pipelines.iter().flat_map(|pipeline| &pipeline.stages);
    let attached: HashSet<usize> = stages.map(|attached| attached.shader).collect();
    let unattached = script.shaders.iter().enumerate().filter(|(index, _)| !attached.contains(index));
    warnings.extend(unattached.map(|(_, shader)| shader.place.warning("no pipeline has this shader")));
    warnings.extend(unused_buffers(script));
    warnings.extend(unchecked_work(script, start));
    warnings.extend(empty_checks(script, &running));
    warnings.extend(unknown_constants(script, &running));
    warnings
}

fn bound(pipeline: &Pipeline) -> impl Iterator<Item = usize> {
    let drawing = &pipeline.drawing;
    let described = pipeline.bindings.iter().filter_map(|(binding, _)| binding.descriptor.buffer());
    let vertices = drawing.graphics.attributes.iter().map(|attribute| attribute.buffer).chain(drawing.indices);
    described.chain(pipeline.push_constants).chain(vertices).chain(drawing.attachments().map(|(buffer, _)| buffer))
}

fn unused_buffers(script: &Script) -> Vec<Error> {
    let mut used: HashSet<usize> = script.pipelines.iter().flat_map(bound).collect();
    for command in &script.commands {
        match command.step {
            Step::Copy { from, to, .. } => used.extend([from, to]),
            Step::Clear { buffer, .. } => drop(used.insert(buffer)),
            ref other => used.extend(other.judged()),
        }
    }
    let unused = script.buffers.iter().enumerate().filter(|(index, _)| !used.contains(index));
    unused.map(|(_, buffer)| buffer.place.warning(format!("nothing uses the buffer `{}`", buffer.name))).collect()
}

fn unchecked_work(script: &Script, start: &Place) -> Option<Error> {
    let Some(last_check) = script.commands.iter().rposition(|command| !command.step.judged().is_empty()) else {
        return Some(start.warning("the script expects nothing, so it passes whatever the device computes"));
    };
    // Within `REPEAT`, the next turn checks it.
    let checked: HashSet<usize> = script.commands[..last_check].iter().map(|command| command.line).collect();
    let unchecked = script.commands[last_check + 1..].iter().find(|command| !checked.contains(&command.line))?;
    Some(unchecked.place.warning("no expectation follows this command, so its results are not checked"))
}

fn empty_checks(script: &Script, running: &[&Pipeline]) -> Vec<Error> {
    let mut reached: HashSet<usize> = running.iter().flat_map(|pipeline| bound(pipeline)).collect();
    reached.extend(script.commands.iter().filter_map(|command| match command.step {
        Step::Copy { to: buffer, .. } | Step::Clear { buffer, .. } => Some(buffer),
        _ => None,
    }));
    let complaint = |step: &Step| match *step {
        Step::Compare { buffer, other, .. } if buffer == other => Some("this compares a buffer with itself"),
        Step::Check { .. } | Step::Compare { .. } if !step.judged().iter().any(|buffer| reached.contains(buffer)) => {
            Some("no pipeline that runs has this buffer, so this checks only the script's own data")
        }
        _ => None,
    };
    script.commands.iter().filter_map(|Command { step, place, .. }| Some(place.warning(complaint(step)?))).collect()
}

/// Vulkan ignores a value for a `SpecId` that the module lacks.
fn unknown_constants(script: &Script, running: &[&Pipeline]) -> Vec<Error> {
    let (mut warnings, mut known) = (Vec::new(), HashMap::new());
    let stages = running.iter().flat_map(|pipeline| pipeline.stages.iter().map(move |attached| (pipeline, attached)));
    for (pipeline, attached) in stages.filter(|(_, attached)| !attached.specialization.is_empty()) {
        let compile = || shader::compile(&script.shaders[attached.shader], attached.stage, &[], &script.needs).ok();
        let constants = known.entry(attached.shader).or_insert_with(|| Some(compile()?.module.spec_constants()));
        let Some(constants) = constants else { continue };
        for given in attached.specialization.iter().filter(|given| constants.iter().all(|one| one.spec_id != given.id))
        {
            let message = format!("the shader has no SpecId {}, so its SPECIALIZE has no effect", given.id);
            warnings.push(pipeline.place.warning(message));
        }
    }
    warnings
}
