//! Writes a compute case as a standalone AmberScript that allows exactly what the case allows.

mod checks;
mod needs;

use checks::Checks;
use cts_gen_model::Subgroups;
use cts_gen_model::case::{Case, Step};
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::{Binding, Descriptor, Module, Pipeline};
use cts_gen_model::scalar::Scalar;
use needs::Needs;

/// A longer script is of no use in a bug report. It also keeps `IDX`, which Amber reads as a float, exact.
const SCRIPT_BYTES: usize = 4 << 20;
const VALUES_PER_LINE: usize = 8;

/// The script, or why Amber cannot express the case.
pub fn export(case: &Case) -> Result<String, String> {
    let plan = &case.plan;
    let too_long = || format!("the script would be past the limit of {} MiB", SCRIPT_BYTES >> 20);
    if plan.steps.iter().any(Step::is_draw) {
        return Err("only compute cases are exported".into());
    }
    if plan.subgroup_record.is_some() {
        return Err("its results depend on the device's subgroups, which Amber cannot follow".into());
    }
    if plan.record.is_some() || !plan.addressed.is_empty() {
        return Err(
            "its results depend on device addresses or on the order of atomics, which Amber cannot follow".into()
        );
    }
    let has_array = |one: &Pipeline| one.bindings.windows(2).any(|pair| pair[0].slot() == pair[1].slot());
    if plan.pipelines.iter().any(has_array) {
        return Err("arrays of descriptors are not exported".into());
    }
    let needs = Needs::of(&case.requirements())?;
    if case.data.contents.iter().map(Vec::len).sum::<usize>() > SCRIPT_BYTES {
        return Err(too_long());
    }
    let buffers = declared_buffers(case);
    let mut sections = vec![header(case, &needs), needs.statements()];
    sections.extend(plan.modules.iter().enumerate().map(|(index, module)| shader(index, module)));
    sections.extend(buffers.iter().zip(&case.data.contents).map(|(buffer, bytes)| buffer.declaration(bytes)));
    for (index, one) in plan.pipelines.iter().enumerate() {
        sections.push(pipeline(index, one, &plan.modules, &buffers)?);
    }
    for (number, step) in plan.steps.iter().enumerate() {
        sections.push(match *step {
            Step::Dispatch { pipeline, groups } => {
                let [x, y, z] = groups.groups(case.data.rows);
                format!("RUN pipeline{pipeline} {x} {y} {z}\n")
            }
            Step::Check { buffer, expected } => Checks::write(number, &buffers[buffer], &case.data.expected[expected])?,
            _ => {
                return Err("only dispatches and checks of values are exported".into());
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

fn shader(index: usize, module: &Module) -> String {
    // Amber ends a shader at these three letters, even within a word. A string may escape any letter.
    let hide_end = |word: &str| word.replace("END", if word.starts_with('%') { "E_N_D" } else { "E\\ND" });
    let assembly: String = module.assembly.trim_end().split_inclusive(char::is_whitespace).map(hide_end).collect();
    let minor = module.version().1;
    format!("SHADER compute shader{index} SPIRV-ASM TARGET_ENV spv1.{minor}\n{assembly}\nEND\n")
}

fn pipeline(index: usize, pipeline: &Pipeline, modules: &[Module], buffers: &[Declared]) -> Result<String, String> {
    let is_array = |pair: &[Binding]| pair[0].slot() == pair[1].slot();
    let not_plain = || "only pipelines that bind whole, single buffers are exported".to_owned();
    if pipeline.bindings.windows(2).any(is_array) || pipeline.subgroups != Subgroups::default() {
        return Err(not_plain());
    }
    let mut text = format!("PIPELINE compute pipeline{index}\n");
    for &number in &pipeline.modules {
        let module = &modules[number];
        let entry = &module.entry_point;
        if !is_identifier(entry) {
            return Err(format!("Amber cannot name the entry point {entry:?}"));
        }
        text += &format!("  ATTACH shader{number} ENTRY_POINT {entry}");
        for constant in &module.specialization {
            if constant.scalar.bytes() != 4 {
                return Err(format!("Amber cannot specialize {}-bit constants", constant.scalar.width()));
            }
            // Amber reads hex as 0 here.
            let scalar = if let Scalar::Int { .. } = constant.scalar { constant.scalar } else { Scalar::U32 };
            let (name, value) = (type_name(scalar), scalar.decimal(constant.bits));
            text += &format!(" \\\n    SPECIALIZE {} AS {name} {value}", constant.id);
        }
        text.push('\n');
    }
    for binding in &pipeline.bindings {
        let (kind, range) = match &binding.descriptor {
            Descriptor::StorageBuffer(range) if range.is_whole() => ("storage", range),
            Descriptor::UniformBuffer(range) if range.is_whole() => ("uniform", range),
            _ => return Err(not_plain()),
        };
        let (name, set, number) = (&buffers[range.buffer].name, binding.set, binding.binding);
        text += &format!("  BIND BUFFER {name} AS {kind} DESCRIPTOR_SET {set} BINDING {number}\n");
    }
    if let Some(buffer) = pipeline.push_constants {
        text += &format!("  BIND BUFFER {} AS push_constant\n", buffers[buffer].name);
    }
    Ok(text + "END\n")
}

/// A buffer as the script has it: an array of integers, since Amber's floats lose bits.
struct Declared {
    name: String,
    integer: Scalar,
    /// Its values are not numbers of that type, so they are written in hex.
    holds_bits: bool,
}

fn declared_buffers(case: &Case) -> Vec<Declared> {
    let buffers = &case.plan.buffers;
    let declare = |(index, (buffer, bytes)): (usize, (&cts_gen_model::case::Buffer, &Vec<u8>))| {
        let scalars = || buffer.layout.fixed.iter().chain(&buffer.layout.element).map(|field| field.scalar);
        let divides = |size: &usize| bytes.len().is_multiple_of(*size);
        let size = Some(scalars().map(Scalar::bytes).min().unwrap_or(4)).filter(divides).unwrap_or(1);
        let own = scalars().next().filter(|&first| {
            matches!(first, Scalar::Int { .. }) && first.bytes() == size && scalars().all(|other| other == first)
        });
        // Amber's keywords are in capitals, and the names that the checks add begin with `check`.
        let is_free = is_identifier(&buffer.name)
            && buffer.name.contains(char::is_lowercase)
            && !["check", "buffer", "framebuffer"].iter().any(|taken| buffer.name.starts_with(taken))
            && buffers.iter().filter(|other| other.name == buffer.name).count() == 1;
        Declared {
            name: if is_free { buffer.name.clone() } else { format!("buffer{index}") },
            integer: own.unwrap_or(Scalar::Int { width: size as u32 * 8, signed: false }),
            holds_bits: own.is_none(),
        }
    };
    buffers.iter().zip(&case.data.contents).enumerate().map(declare).collect()
}

impl Declared {
    fn declaration(&self, bytes: &[u8]) -> String {
        let values = Layout::packed(self.integer, 0).read(bytes, bytes.len() / self.integer.bytes());
        let start = format!("BUFFER {} DATA_TYPE {}", self.name, type_name(self.integer));
        match values[..] {
            [first, _, ..] if values.iter().all(|&value| value == first) => {
                format!("{start} SIZE {} FILL {}\n", values.len(), self.integer.decimal(first))
            }
            _ => {
                let line = |values: &[u64]| format!("  {}\n", spell(self.integer, self.holds_bits, values));
                format!("{start} DATA\n{}END\n", values.chunks(VALUES_PER_LINE).map(line).collect::<String>())
            }
        }
    }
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
