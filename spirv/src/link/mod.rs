//! Makes a module of a fragment: assembly without an `OpMemoryModel`, in which anything may stand anywhere.
//!
//! Instructions move to their sections, ids such as `%v3f16` and `%i32_7` are declared on first use, and
//! bindings, interfaces and capabilities are filled in. So the module declares just what it uses.

mod capabilities;
mod globals;
mod images;
mod implicit;
mod sections;
mod subgroups;

pub use implicit::{Baked, BakedUse, literal};

use crate::text::{self, Instruction};
use cts_gen_input::{Error, Result};
use cts_gen_model::Version;
use sections::Sections;
use std::collections::{HashMap, HashSet};

/// A fragment's `OpMemoryModel`. That opcode itself marks a whole module, which is taken as it is.
pub const CHOSEN_MEMORY_MODEL: &str = "OpFragmentMemoryModel";

pub fn is_fragment(assembly: &str) -> bool {
    !text::tokens(assembly).any(|range| &assembly[range] == "OpMemoryModel")
}

/// `error` is why `assembly` is no whole module. It may have been meant as a fragment.
pub fn blame_memory_model(error: Error, assembly: &str) -> Error {
    let advice = format!("a fragment, such as the built-in templates, chooses its model with `{CHOSEN_MEMORY_MODEL}`");
    let mut words = text::tokens(assembly).map(|range| &assembly[range]);
    if words.find(|word| ["OpEntryPoint", "OpMemoryModel"].contains(word)) == Some("OpEntryPoint") {
        let cause = "an `OpMemoryModel` makes the text a whole module, and must then stand before `OpEntryPoint`";
        return Error::new(cause).help(advice);
    }
    let undefined = error.cause().strip_suffix(" is not defined").and_then(|rest| rest.rsplit_once('%'));
    if undefined.is_some_and(|(_, id)| matches!(implicit::declare(id, &Baked::new()), Ok(Some(_)))) {
        return error.help(format!("`OpMemoryModel` makes the text a whole module, which declares every id; {advice}"));
    }
    error
}

/// The module's text. `baked` gives the values of the constants that the case supplies.
pub fn link(fragment: &str, version: Version, baked: &Baked) -> Result<String> {
    link_beside(fragment, version, baked, &[])
}

/// A variable of another stage of the pipeline.
pub struct Neighbour {
    /// With its `%`.
    pub id: String,
    pub set: u32,
    pub binding: u32,
}

/// The same, where a resource has the binding of the neighbour with its id, and no other's.
pub fn link_beside(fragment: &str, version: Version, baked: &Baked, neighbours: &[Neighbour]) -> Result<String> {
    let mut sections = Sections::default();
    sections.add_all(text::parse(fragment).into_iter().map(with_real_opcode));
    declare_implicit(&mut sections, baked)?;
    settle_memory_model(&mut sections)?;
    globals::order(&mut sections);
    bind_resources(&mut sections, neighbours);
    subgroups::flatten_built_ins(&mut sections);
    list_interface(&mut sections, version);
    let needed = capabilities::needed(&sections, version);
    sections.add_text(&needed);
    let mut linked = String::with_capacity(fragment.len() * 2);
    sections.iter().for_each(|instruction| instruction.write(&mut linked));
    Ok(linked)
}

fn with_real_opcode(mut instruction: Instruction) -> Instruction {
    if instruction.opcode == CHOSEN_MEMORY_MODEL {
        instruction.opcode = "OpMemoryModel".into();
    }
    instruction
}

fn settle_memory_model(sections: &mut Sections) -> Result<()> {
    match sections.memory_models() {
        [] => {
            let has_addresses = sections.globals.iter().any(is_physical_pointer);
            let has_matrices = sections.globals.iter().any(|global| global.opcode == "OpTypeCooperativeMatrixKHR");
            let addressing = if has_addresses { "PhysicalStorageBuffer64" } else { "Logical" };
            sections
                .add_text(&format!("OpMemoryModel {addressing} {}", if has_matrices { "Vulkan" } else { "GLSL450" }));
        }
        [_] => {}
        [one, other, ..] => {
            let (one, other) = (one.operands.join(" "), other.operands.join(" "));
            return Err(Error::new(format!("the fragment chooses two memory models: `{one}` and `{other}`")));
        }
    }
    Ok(())
}

fn is_physical_pointer(instruction: &Instruction) -> bool {
    // The class also has a name that ends in EXT.
    instruction.opcode == "OpTypePointer" && instruction.operand(0).starts_with("PhysicalStorageBuffer")
}

fn declare_implicit(sections: &mut Sections, baked: &Baked) -> Result<()> {
    let mut known: HashSet<String> = sections.iter().filter_map(|any| any.result.as_deref()).map(Into::into).collect();
    let unknown = sections.iter().flat_map(Instruction::ids).filter(|id| !known.contains(*id));
    let mut pending: std::collections::VecDeque<String> = unknown.map(Into::into).collect();
    while let Some(id) = pending.pop_front() {
        if known.contains(&id) {
            continue;
        }
        // An id that means nothing is left for the validator, whose error shows the line.
        let declaration = implicit::declare(&id[1..], baked).map_err(|cause| Error::new(format!("{id}: {cause}")))?;
        for instruction in text::parse(&declaration.unwrap_or_default()) {
            known.extend(instruction.result.as_deref().map(Into::into));
            pending.extend(instruction.ids().filter(|id| !known.contains(*id)).map(Into::into));
            sections.add_all([instruction.into_owned()]);
        }
        known.insert(id);
    }
    Ok(())
}

/// A resource is in set 0 unless it says otherwise. Those without a binding take the free ones of their set, in order.
fn bind_resources(sections: &mut Sections, neighbours: &[Neighbour]) {
    let (sets, bindings) = (sections.decorated("DescriptorSet"), sections.decorated("Binding"));
    let set_of = |id: &str| sets.get(id).copied().unwrap_or("0");
    let mut taken: HashSet<(String, String)> =
        neighbours.iter().map(|other| (other.set.to_string(), other.binding.to_string())).collect();
    for (id, _) in sections.variables() {
        taken.extend(bindings.get(id).map(|binding| (set_of(id).to_owned(), binding.to_string())));
    }
    let mut next: HashMap<&str, u32> = HashMap::new();
    let mut added = String::new();
    for (id, _) in
        sections.variables().filter(|(_, class)| matches!(*class, "StorageBuffer" | "Uniform" | "UniformConstant"))
    {
        if !sets.contains_key(id) {
            added += &format!("OpDecorate {id} DescriptorSet 0\n");
        }
        if bindings.contains_key(id) {
            continue;
        }
        if let Some(same) = neighbours.iter().find(|other| other.id == id) {
            added += &format!("OpDecorate {id} Binding {}\n", same.binding);
        } else {
            let free = next.entry(set_of(id)).or_default();
            while !taken.insert((set_of(id).to_owned(), free.to_string())) {
                *free += 1;
            }
            added += &format!("OpDecorate {id} Binding {free}\n");
        }
    }
    sections.add_text(&added);
}

/// From SPIR-V 1.4 an entry point lists every global variable, and before that its inputs and outputs.
fn list_interface(sections: &mut Sections, version: Version) {
    let listed =
        sections.variables().filter(|(_, class)| version >= Version(1, 4) || matches!(*class, "Input" | "Output"));
    let interface: Vec<String> = listed.map(|(id, _)| id.to_owned()).collect();
    for entry in sections.entry_points.iter_mut().filter(|entry| entry.operands.len() == 3) {
        entry.operands.extend(interface.iter().map(|id| id.clone().into()));
    }
}

/// The least version of SPIR-V that a fragment's stage has.
pub fn least_version(assembly: &str) -> Version {
    let has_mesh =
        text::tokens(assembly).any(|range| ["MeshEXT", "TaskEXT", "PerPrimitiveEXT"].contains(&&assembly[range]));
    if has_mesh { Version(1, 4) } else { Version(1, 0) }
}
