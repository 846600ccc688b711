//! A case's requirements in Amber's terms.

use crate::features;
use cts_gen_model::registry::Registry;
use cts_gen_model::{Requirement, Version};
use std::collections::BTreeSet;

/// What Amber asks for when it is not given `-v`.
const DEFAULT_VULKAN: Version = Version(1, 1);

#[derive(Clone)]
pub struct Needs {
    pub vulkan: Version,
    /// Limits and properties that need no enabling, and for which Amber has no working statement.
    pub unchecked: Vec<String>,
    statements: BTreeSet<String>,
}

impl Needs {
    pub fn of(requirements: &BTreeSet<Requirement>) -> Result<Self, String> {
        if let Some(impossible) = requirements.iter().find(|need| matches!(need, Requirement::Unsupported(_))) {
            return Err(format!("it needs {impossible}"));
        }
        let mut needs = Self { vulkan: DEFAULT_VULKAN, unchecked: Vec::new(), statements: BTreeSet::new() };
        let refused: Vec<_> = requirements.iter().filter(|need| !needs.add(need)).map(Requirement::to_string).collect();
        if refused.is_empty() { Ok(needs) } else { Err(format!("Amber cannot enable {}", refused.join(", "))) }
    }

    pub fn statements(&self) -> String {
        let features = self.statements.iter().filter_map(|statement| statement.strip_prefix("DEVICE_FEATURE "));
        let structs = features.filter_map(|name| Some(name.split_once('.')?.0));
        let structs: Vec<&str> = structs.filter(|name| !name.starts_with("SubgroupSupported")).collect();
        let mut lines: Vec<&str> = self.statements.iter().map(String::as_str).collect();
        // Without it, older releases of Amber know only the features of Vulkan 1.0.
        if lines.iter().any(|line| line.contains('.')) {
            lines.insert(0, "INSTANCE_EXTENSION VK_KHR_get_physical_device_properties2");
        }
        // Amber chains the structs in the order of their names, and links one that comes twice to itself.
        if matches!(structs[..], [.., one, last] if one == last) {
            lines.push(
                "# The test does not need this. On some drivers Amber hangs if its last two features share a struct.",
            );
            lines.push("DEVICE_FEATURE ZeroInitializeWorkgroupMemoryFeatures.shaderZeroInitializeWorkgroupMemory");
        }
        lines.into_iter().flat_map(|line| [line, "\n"]).collect()
    }

    fn add(&mut self, need: &Requirement) -> bool {
        match need {
            Requirement::Vulkan(version) => self.vulkan = self.vulkan.max(*version),
            Requirement::Extension(name) => {
                if self.statements.insert(format!("DEVICE_EXTENSION {name}")) {
                    let dependencies = Registry::get().extensions.get(name).into_iter().flatten();
                    self.add_cheapest(dependencies.map(Vec::as_slice));
                }
            }
            Requirement::AnyOf(alternatives) if !alternatives.iter().all(is_unchecked) => {
                return self.add_cheapest(alternatives.iter().map(std::slice::from_ref));
            }
            Requirement::Unsupported(_) => return false,
            _ => match statement(need) {
                Some(statement) => drop(self.statements.insert(statement)),
                None if matches!(need, Requirement::Feature(_)) => return false,
                None => self.unchecked.push(need.to_string()),
            },
        }
        true
    }

    /// Prefers the alternative that plain `amber SCRIPT` can run.
    fn add_cheapest<'a>(&mut self, alternatives: impl Iterator<Item = &'a [Requirement]>) -> bool {
        let possible = alternatives.filter_map(|all| {
            let mut with = self.clone();
            all.iter().all(|need| with.add(need)).then_some(with)
        });
        let cheapest = possible.min_by_key(|with| (with.vulkan, with.statements.len()));
        cheapest.map(|with| *self = with).is_some()
    }
}

fn is_unchecked(need: &Requirement) -> bool {
    matches!(need, Requirement::Property(_)) && statement(need).is_none()
}

/// `DEVICE_PROPERTY` is of no use: the `amber` program queries no properties, and so finds each one missing.
fn statement(need: &Requirement) -> Option<String> {
    features::features().find(|(_, known)| known == need).map(|(name, _)| format!("DEVICE_FEATURE {name}"))
}
