//! A case's requirements in Amber's terms.

use crate::amber::features;
use cts_gen_model::registry::Registry;
use cts_gen_model::{Requirement, Version};
use std::collections::BTreeSet;

/// What Amber asks for when it is not given `-v`.
const DEFAULT_VULKAN: Version = Version(1, 1);

#[derive(Clone)]
pub struct Needs {
    pub vulkan: Version,
    /// Limits and properties that need no enabling, and for which Amber has no statement.
    pub unchecked: Vec<String>,
    statements: BTreeSet<String>,
}

impl Needs {
    pub fn of(requirements: &BTreeSet<Requirement>) -> Result<Self, String> {
        let mut needs = Self { vulkan: DEFAULT_VULKAN, unchecked: Vec::new(), statements: BTreeSet::new() };
        let refused: Vec<_> = requirements.iter().filter(|need| !needs.add(need)).map(Requirement::to_string).collect();
        if refused.is_empty() { Ok(needs) } else { Err(format!("Amber cannot enable {}", refused.join(", "))) }
    }

    pub fn statements(&self) -> String {
        // Without it, older releases of Amber enable only the features of Vulkan 1.0.
        let chains_structs = self.statements.iter().any(|statement| statement.contains('.'));
        let instance = chains_structs.then_some("INSTANCE_EXTENSION VK_KHR_get_physical_device_properties2");
        instance.into_iter().chain(self.statements.iter().map(String::as_str)).flat_map(|line| [line, "\n"]).collect()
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
                Some(statement) => {
                    self.statements.insert(statement);
                    // VUID-VkPhysicalDeviceVariablePointersFeatures-variablePointers-01431
                    if *need == Requirement::feature("variablePointers") {
                        self.add(&Requirement::feature("variablePointersStorageBuffer"));
                    }
                }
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

fn statement(need: &Requirement) -> Option<String> {
    let features = features::features().map(|known| ("DEVICE_FEATURE", known));
    let mut all = features.chain(features::properties().map(|known| ("DEVICE_PROPERTY", known)));
    all.find(|(_, (_, known))| known == need).map(|(keyword, (name, _))| format!("{keyword} {name}"))
}
