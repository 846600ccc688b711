//! Writes a case as a standalone AmberScript that allows exactly what the case allows.

mod bindings;
mod buffers;
mod checks;
mod needs;
mod pipeline;

use crate::amberscript::STAGES;
use buffers::Declared;
use checks::Checks;
use cts_gen_model::case::{Case, Step};
use cts_gen_model::graphics::Vertices;
use cts_gen_model::pipeline::Module;
use cts_gen_model::scalar::Scalar;
use needs::Needs;

/// A longer script is of no use in a bug report. It also keeps `IDX`, which Amber reads as a float, exact.
const SCRIPT_BYTES: usize = 4 << 20;
const VALUES_PER_LINE: usize = 8;

/// The script, or why Amber cannot express the case.
pub fn export(case: &Case) -> Result<String, String> {
    let plan = &case.plan;
    let too_long = || format!("the script would be past the limit of {} MiB", SCRIPT_BYTES >> 20);
    if plan.steps.iter().any(|step| matches!(step, Step::DrawMeshTasks { .. })) {
        return Err("Amber has no mesh shaders".into());
    }
    if plan.subgroup_record.is_some() {
        return Err("its results depend on the device's subgroups, which Amber cannot follow".into());
    }
    if plan.record.is_some() || !plan.addressed.is_empty() {
        return Err(
            "its results depend on device addresses or on the order of atomics, which Amber cannot follow".into()
        );
    }
    let needs = Needs::of(&case.requirements())?;
    if case.data.contents.iter().map(Vec::len).sum::<usize>() > SCRIPT_BYTES {
        return Err(too_long());
    }
    let buffers = Declared::all(case)?;
    let mut sections = vec![header(case, &needs), needs.statements()];
    for (index, module) in plan.modules.iter().enumerate() {
        sections.push(shader(index, module)?);
    }
    sections.extend(buffers.iter().zip(&case.data.contents).map(|(buffer, bytes)| buffer.declaration(bytes)));
    for index in 0..plan.pipelines.len() {
        sections.push(pipeline::declaration(case, index, &buffers)?);
    }
    for (number, step) in plan.steps.iter().enumerate() {
        sections.push(match *step {
            Step::Dispatch { pipeline, groups } => {
                let [x, y, z] = groups.groups(case.data.rows);
                format!("RUN pipeline{pipeline} {x} {y} {z}\n")
            }
            Step::Draw { pipeline } => pipeline::draw(plan, pipeline, Vertices::first(case.data.rows))?,
            Step::DrawVertices { pipeline, vertices } => pipeline::draw(plan, pipeline, vertices)?,
            Step::Check { buffer, expected } => Checks::write(number, &buffers[buffer], &case.data.expected[expected])?,
            _ => {
                return Err("only dispatches, draws and checks of values are exported".into());
            }
        });
    }
    sections.retain(|section| !section.is_empty());
    let script = sections.join("\n");
    if script.len() > SCRIPT_BYTES { Err(too_long()) } else { Ok(script) }
}

fn header(case: &Case, needs: &Needs) -> String {
    let name = &case.plan.name;
    let mut text = format!(
        "#!amber\n\
         # The test case {name}, exported by cts-gen {}.\n\
         # It checks {} results, and a correct Vulkan driver passes. Floats are written as their bits.\n\
         # Run it with Amber (https://github.com/google/amber):\n\
         #   amber -d -v {} {name}.amber\n",
        env!("CARGO_PKG_VERSION"),
        case.values_to_check(),
        needs.vulkan,
    );
    text.extend(
        needs
            .unchecked
            .iter()
            .map(|need| format!("# It holds only on a device with {need}, which Amber does not check.\n")),
    );
    text
}

fn shader(index: usize, module: &Module) -> Result<String, String> {
    let stage = STAGES.iter().find(|(_, stage)| *stage == module.stage);
    let (stage, _) = stage.ok_or_else(|| format!("Amber has no {} shaders", module.stage.name()))?;
    // Amber ends a shader at these three letters, even within a word. A string may escape any letter.
    let hide_end = |word: &str| word.replace("END", if word.starts_with('%') { "E_N_D" } else { "E\\ND" });
    let assembly: String = module.assembly.trim_end().split_inclusive(char::is_whitespace).map(hide_end).collect();
    let minor = module.version().1;
    Ok(format!("SHADER {stage} shader{index} SPIRV-ASM TARGET_ENV spv1.{minor}\n{assembly}\nEND\n"))
}

fn spell(integer: Scalar, as_hex: bool, values: &[u64]) -> String {
    let one = |&bits: &u64| if as_hex { integer.hex(bits) } else { integer.decimal(bits) };
    values.iter().map(one).collect::<Vec<_>>().join(" ")
}

fn type_name(integer: Scalar) -> String {
    let is_signed = matches!(integer, Scalar::Int { signed: true, .. });
    format!("{}int{}", if is_signed { "" } else { "u" }, integer.width())
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
        && !["nan", "inf", "infinity"].contains(&name.to_ascii_lowercase().as_str())
}
