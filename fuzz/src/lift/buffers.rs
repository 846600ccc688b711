//! A case's buffers, images and samplers, each with the variables that it stays for.

use crate::code::{self, Line};
use crate::program::{Buffer, Keeper};
use cts_gen_generator::emit::restated::{self, Resource, Slot};
use cts_gen_model::case::Case;
use std::collections::HashMap;

/// Renames variables of `code` after their buffers, which a `shader` calls by their debug names. `others` are the
/// further stages of a draw. With `has_rows`, the dispatch follows the rows.
pub fn lifted(
    case: &Case,
    mut resources: Vec<Resource>,
    code: &mut [Line],
    others: &[Vec<Line>],
    has_rows: bool,
) -> Vec<Buffer> {
    let (mut names, mut keepers) = (HashMap::new(), Vec::new());
    for resource in &mut resources {
        let is_shared = !matches!(resource.slot, Slot::Attribute(_))
            && others.iter().any(|code| !variables(code, resource.slot).is_empty());
        let mut own = if is_shared { Vec::new() } else { variables(code, resource.slot) };
        if let ([id], Some(name)) = (&mut own[..], own_name(case, resource)) {
            let (stem, is_block) =
                (name.split('.').next().unwrap_or(name), resource.settings.iter().all(|(key, ..)| *key != "images"));
            let new = format!("%{stem}_{}", if is_block { "buffer" } else { "descriptor" });
            let new = if id[1..] == *stem { id.clone() } else { new };
            if new == *id || code.iter().all(|line| line.result != new) {
                names.insert(std::mem::replace(id, new.clone()), new);
                resource.rename(name);
            }
        }
        keepers.push(match resource.slot {
            Slot::Nowhere => Keeper::Address,
            _ if own.is_empty() => Keeper::Pipeline,
            _ => Keeper::Variables(own),
        });
    }
    code::rename(code, &names);
    let buffer = |(resource, keeper): (&Resource, Keeper)| {
        let empty = Buffer { settings: resource.settings.clone(), keeper, ..Buffer::named(&resource.key) };
        resource.buffer.into_iter().fold(empty, |empty, index| filled(empty, case, (index, &resources), has_rows))
    };
    resources.iter().zip(keepers).map(buffer).collect()
}

/// Its name, if an id can hold that and no other binding has it.
fn own_name<'c>(case: &'c Case, resource: &Resource) -> Option<&'c str> {
    let buffers = &case.plan.buffers;
    let name = &buffers[resource.buffer.filter(|_| !matches!(resource.slot, Slot::Attribute(_)))?].name;
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter));
    (is_plain && buffers.iter().filter(|own| own.name == *name).count() == 1).then_some(name)
}

fn variables(code: &[Line], slot: Slot) -> Vec<String> {
    let number = |variable: &Line, decoration: &str| {
        let is_it =
            |line: &&Line| line.is("OpDecorate") && line.operand(0) == variable.result && line.operand(1) == decoration;
        code.iter().find(is_it)?.operand(2).parse::<u32>().ok()
    };
    let all = code.iter().filter(|line| line.is("OpVariable") && line.operand(1) != "Function");
    let is_vertex = code.iter().any(|line| line.is("OpEntryPoint") && line.operand(0) == "Vertex");
    let found: Vec<&Line> = match slot {
        Slot::Descriptor { set, binding } => all
            .filter(|own| (number(own, "DescriptorSet"), number(own, "Binding")) == (Some(set), Some(binding)))
            .collect(),
        Slot::PushConstants => all.filter(|own| own.operand(1) == "PushConstant").collect(),
        // A matrix or an array takes several locations.
        Slot::Attribute(location) if is_vertex => {
            let inputs = all.filter(|own| {
                own.operand(1) == "Input" && number(own, "Location").is_some_and(|first| first <= location)
            });
            inputs.max_by_key(|own| number(own, "Location")).into_iter().collect()
        }
        Slot::Attribute(_) | Slot::Attachment | Slot::Nowhere => Vec::new(),
    };
    found.into_iter().map(|line| line.result.clone()).collect()
}

fn filled(mut new: Buffer, case: &Case, (index, all): (usize, &[Resource]), has_rows: bool) -> Buffer {
    let (own, bytes, rows) = (&case.plan.buffers[index], &case.data.contents[index], case.data.rows as usize);
    let (layout, is_filled) = (&own.layout, restated::has_values(case, index));
    let has_addresses = case.data.relocations.iter().any(|relocation| relocation.buffer == index);
    let (length, by_rows) = (layout.length_in(bytes.len()), own.row_input && has_rows && !has_addresses);
    let is_sized = new.settings.iter().any(|(key, ..)| ["images", "attributes"].contains(key));
    let follows_rows = by_rows || has_rows && length == rows && !is_filled;
    new.length = (layout.has_array() && !is_sized && !follows_rows).then_some(length);
    if is_filled {
        new.fixed = restated::values(case, index, all);
    }
    if by_rows {
        new.fixed.truncate(layout.fixed.len());
        new.by_row = layout.read(bytes, layout.value_count(rows.min(length))).split_off(layout.fixed.len());
        new.element = layout.element.iter().map(|field| field.scalar).collect();
    }
    new
}
