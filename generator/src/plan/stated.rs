//! Requirements that a case states itself.

use cts_gen_input::{Error, Result};
use cts_gen_model::registry::Registry;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Requirement, Version};

/// Reads a feature, an extension, a property, `Vulkan 1.2` or `maxPushConstantsSize >= 256`.
pub fn stated(text: &str) -> Result<Option<Requirement>> {
    let text = text.trim();
    if let Some((name, number)) = text.split_once(">=") {
        let name = name.trim();
        let Some(limit) = Requirement::limit_names().find(|limit| limit.eq_ignore_ascii_case(name)) else {
            return Err(Error::new(format!("unknown limit `{name}`")).suggest(name, Requirement::limit_names()));
        };
        let at_least = Scalar::Int { width: 64, signed: false }.parse(number).map_err(Error::new)?;
        return Ok(Requirement::limit(limit, at_least));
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
    match known.iter().find(|need| need.to_string().eq_ignore_ascii_case(text)) {
        Some(need) => Ok(Some(need.clone())),
        None => Err(Error::new(format!("Vulkan has no feature, extension or property `{text}`"))
            .suggest(text, known.iter().map(Requirement::to_string))),
    }
}
