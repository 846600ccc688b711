//! Requirements that a case states itself.

use cts_gen_input::{Error, Result};
use cts_gen_model::registry::Registry;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Requirement, Version};

/// Reads a feature, an extension, a property, `Vulkan 1.2`, or a bound such as `maxPushConstantsSize >= 256`.
pub fn stated(text: &str) -> Result<Option<Requirement>> {
    let text = text.trim();
    if let Some((sign, (name, number))) =
        [">=", "<=", "=="].iter().find_map(|sign| Some((*sign, text.split_once(sign)?)))
    {
        let name = name.trim();
        let Some(limit) = Requirement::limit_names().find(|limit| limit.eq_ignore_ascii_case(name)) else {
            return Err(Error::new(format!("unknown limit `{name}`")).suggest(name, Requirement::limit_names()));
        };
        let bound = Scalar::U64.parse(number).map_err(Error::new)?;
        return Ok(match sign {
            ">=" => Requirement::limit(limit, bound),
            _ => Some(Requirement::Property(format!("{limit} {sign} {bound}"))),
        });
    }
    if let Some(version) =
        text.to_lowercase().strip_prefix("vulkan").and_then(|rest| Version::try_from(rest.trim().to_owned()).ok())
    {
        return Ok(Some(Requirement::Vulkan(version)));
    }
    let registry = Registry::get();
    let mut known: Vec<Requirement> = registry.feature_names().map(Requirement::feature).collect();
    known.extend(registry.extensions.keys().cloned().map(Requirement::Extension));
    for need in registry.capabilities.values() {
        let alternatives = if let Requirement::AnyOf(all) = need { all } else { std::slice::from_ref(need) };
        known.extend(alternatives.iter().filter(|one| matches!(one, Requirement::Property(_))).cloned());
    }
    let named = |name: &str| known.iter().find(|need| need.to_string().eq_ignore_ascii_case(name));
    // Of the structs that share a member's name, Khronos' own is meant.
    let of_vendor = |vendor: &str| {
        let ending = format!("{vendor}.{text}").to_lowercase();
        known.iter().find(|need| need.to_string().to_lowercase().ends_with(&ending))
    };
    match named(text).or_else(|| ["KHR", "EXT", ""].into_iter().find_map(of_vendor)) {
        Some(need) => Ok(Some(need.clone())),
        None => Err(Error::new(format!("Vulkan has no feature, extension or property `{text}`"))
            .suggest(text, known.iter().map(Requirement::to_string))),
    }
}
