//! Writes `src/registry.json` from the Vulkan registry:
//! `cargo run --release -p cts-gen-model --example registry -- vk.xml > model/src/registry.json`

use cts_gen_model::registry::{FeatureStruct, Registry};
use cts_gen_model::{Requirement, Version};
use roxmltree::{Document, Node};
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;

const BASE_FEATURES: &str = "VkPhysicalDeviceFeatures";

fn tagged<'a, 'x>(node: Node<'a, 'x>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |child| child.has_tag_name(tag))
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> &'a str {
    node.attribute(name).unwrap_or_default()
}

fn child_text<'a>(node: Node<'a, '_>, tag: &'static str) -> &'a str {
    tagged(node, tag).next().and_then(|child| child.text()).unwrap_or_default()
}

fn is_for_vulkan(node: Node, key: &str) -> bool {
    node.attribute(key).is_none_or(|apis| apis.split(',').any(|api| api == "vulkan"))
}

fn version(name: &str) -> Option<Version> {
    name.split_once("VERSION_")?.1.replace('_', ".").try_into().ok()
}

/// A `depends` expression as alternatives, each a list of names. `+` and `,` bind left to right.
fn alternatives(text: &mut &str) -> Vec<Vec<String>> {
    let operand = |text: &mut &str| match text.strip_prefix('(') {
        Some(mut inner) => {
            let value = alternatives(&mut inner);
            *text = &inner[1..];
            value
        }
        None => {
            let (name, rest) = text.split_at(text.find(['+', ',', ')']).unwrap_or(text.len()));
            *text = rest;
            vec![vec![name.to_owned()]]
        }
    };
    let mut value = operand(text);
    while let Some(operator @ ('+' | ',')) = text.chars().next() {
        *text = &text[1..];
        let right = operand(text);
        value = match operator {
            ',' => [value, right].concat(),
            _ => value.iter().flat_map(|left| right.iter().map(|more| [&left[..], more].concat())).collect(),
        };
    }
    value
}

struct Xml<'a, 'x> {
    root: Node<'a, 'x>,
    extensions: Vec<Node<'a, 'x>>,
    aliases: BTreeMap<&'a str, &'a str>,
}

impl<'a> Xml<'a, '_> {
    fn unaliased(&self, name: &'a str) -> &'a str {
        self.aliases.get(name).copied().unwrap_or(name)
    }

    fn provides(&self, provider: Node<'a, '_>, name: &str) -> bool {
        tagged(provider, "type").any(|item| self.unaliased(attribute(item, "name")) == name)
    }

    fn structure_types(&self) -> BTreeMap<&'a str, i32> {
        let value = |item: Node| {
            let Some(offset) = item.attribute("offset") else { return item.attribute("value")?.parse().ok() };
            let number =
                item.attribute("extnumber").or_else(|| item.ancestors().find_map(|node| node.attribute("number")))?;
            Some(1_000_000_000 + (number.parse::<i32>().ok()? - 1) * 1000 + offset.parse::<i32>().ok()?)
        };
        tagged(self.root, "enum").filter_map(|item| Some((item.attribute("name")?, value(item)?))).collect()
    }

    /// Each feature struct under its name, the core ones first.
    fn feature_structs(&self) -> Vec<(&'a str, FeatureStruct)> {
        let structure_types = self.structure_types();
        let mut structs = Vec::new();
        for node in tagged(self.root, "type").filter(|node| node.attribute("alias").is_none()) {
            let name = attribute(node, "name");
            let chained = attribute(node, "structextends").contains("VkPhysicalDeviceFeatures2");
            if !(chained || name == BASE_FEATURES && node.has_attribute("category")) {
                continue;
            }
            let members = || tagged(node, "member").filter(|member| is_for_vulkan(*member, "api"));
            let cores = self.root.children().filter(|core| core.has_tag_name("feature") && is_for_vulkan(*core, "api"));
            let providers = self.extensions.iter().filter(|extension| self.provides(**extension, name));
            let home = FeatureStruct {
                structure_type: members().find_map(|member| structure_types.get(member.attribute("values")?).copied()),
                core: cores
                    .filter(|core| self.provides(*core, name))
                    .filter_map(|core| version(attribute(core, "name")))
                    .min(),
                extensions: providers.map(|extension| attribute(*extension, "name").to_owned()).collect(),
                features: members()
                    .filter(|member| child_text(*member, "type") == "VkBool32")
                    .map(|member| child_text(member, "name").to_owned())
                    .collect(),
            };
            if home.core.is_some() || !home.extensions.is_empty() {
                structs.push((name, home));
            }
        }
        structs.sort_by_key(|(name, home)| {
            (*name != BASE_FEATURES, !name.starts_with("VkPhysicalDeviceVulkan1"), home.core.is_none())
        });
        let mut uses = BTreeMap::<String, usize>::new();
        structs
            .iter()
            .flat_map(|(_, home)| &home.features)
            .for_each(|name| *uses.entry(name.clone()).or_default() += 1);
        for (name, home) in structs.iter_mut().filter(|(_, home)| home.core.is_none()) {
            for feature in home.features.iter_mut().filter(|feature| uses[*feature] > 1) {
                *feature = format!("{name}.{feature}");
            }
        }
        structs
    }

    fn enabled_by(&self, tag: &'static str, features: &BTreeSet<&str>) -> BTreeMap<String, Requirement> {
        let alternative = |enable: Node<'a, '_>| {
            if let Some(name) = enable.attribute("version") {
                return version(name).map(Requirement::Vulkan);
            }
            if let Some(name) = enable.attribute("extension") {
                return Some(Requirement::Extension(name.into()));
            }
            if let Some(name) = enable.attribute("feature") {
                let qualified = format!("{}.{name}", self.unaliased(attribute(enable, "struct")));
                return [qualified.as_str(), name]
                    .into_iter()
                    .find(|name| features.contains(name))
                    .map(Requirement::feature);
            }
            Some(Requirement::Property(match (attribute(enable, "member"), attribute(enable, "value")) {
                (member, "VK_TRUE") => member.into(),
                (member, value) => format!("{member}={value}"),
            }))
        };
        let entries = tagged(self.root, tag).map(|entry| {
            (attribute(entry, "name"), tagged(entry, "enable").filter_map(alternative).collect::<Vec<_>>())
        });
        entries
            .filter(|(_, any)| !any.is_empty())
            .map(|(name, any)| (name.to_owned(), Requirement::any_of(any)))
            .collect()
    }

    fn dependencies(&self) -> BTreeMap<String, Vec<Vec<Requirement>>> {
        let names: BTreeSet<&str> = self.extensions.iter().map(|extension| attribute(*extension, "name")).collect();
        // Instance extensions drop out: the runner's Vulkan 1.1 has those that shaders depend on.
        let need = |name: &String| match version(name) {
            Some(version) => Some(Requirement::Vulkan(version)),
            None => names.contains(name.as_str()).then(|| Requirement::Extension(name.clone())),
        };
        let needs =
            |mut text: &str| alternatives(&mut text).iter().map(|all| all.iter().filter_map(need).collect()).collect();
        self.extensions
            .iter()
            .map(|extension| (attribute(*extension, "name").to_owned(), needs(attribute(*extension, "depends"))))
            .collect()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let text = std::fs::read_to_string(std::env::args().nth(1).ok_or("usage: registry VK_XML")?)?;
    let document = Document::parse(&text)?;
    let root = document.root_element();
    let xml = Xml {
        root,
        extensions: tagged(root, "extension")
            .filter(|node| attribute(*node, "type") == "device" && is_for_vulkan(*node, "supported"))
            .collect(),
        aliases: tagged(root, "type")
            .filter_map(|node| Some((node.attribute("name")?, node.attribute("alias")?)))
            .collect(),
    };
    let mut registry = Registry { extensions: xml.dependencies(), ..Registry::default() };
    registry.feature_structs = xml.feature_structs().into_iter().map(|(_, home)| home).collect();
    let features = registry.feature_names().collect();
    let tables = (xml.enabled_by("spirvcapability", &features), xml.enabled_by("spirvextension", &features));
    (registry.capabilities, registry.spirv_extensions) = tables;

    // One entry a line, so that an update reads well as a diff.
    let mut sections = Vec::new();
    for (key, section) in serde_json::to_value(&registry)?.as_object().into_iter().flatten() {
        sections.push(match section {
            serde_json::Value::Object(entries) => {
                let lines: Vec<_> = entries.iter().map(|(name, value)| format!("{name:?}:{value}")).collect();
                format!("{key:?}:{{\n{}\n}}", lines.join(",\n"))
            }
            list => format!("{key:?}:{}", list.to_string().replace("{\"structure_type", "\n{\"structure_type")),
        });
    }
    println!("{{{}}}", sections.join(",\n"));
    Ok(())
}
