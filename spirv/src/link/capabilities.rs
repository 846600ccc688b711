//! The capabilities and extensions that a fragment's types, decorations, stages, memory model and float modes need.

use super::images::{self, NEVER};
use super::sections::Sections;
use super::subgroups;
use crate::text::Instruction;
use cts_gen_model::Version;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The types of under 32 bits, each a bit of a mask, with their width and their arithmetic capability.
const NARROW: [(u8, u32, &str); 4] = [(1, 8, "Int8"), (2, 16, "Int16"), (4, 16, "Float16"), (8, 16, "BFloat16TypeKHR")];
/// Marks a struct or an array.
const AGGREGATE: u8 = 16;

/// `OpCapability` and `OpExtension` instructions. The sections must be in order.
pub fn needed(sections: &Sections, version: Version) -> String {
    let mut capabilities = BTreeSet::from(["Shader".to_owned()]);
    // Each with the version from which it is core.
    let mut extensions = BTreeSet::new();
    for model in sections.memory_models() {
        // Each model also has a name that ends in KHR or EXT.
        if model.operand(0).starts_with("PhysicalStorageBuffer64") {
            capabilities.insert("PhysicalStorageBufferAddresses".into());
            extensions.insert(("SPV_KHR_physical_storage_buffer", Version(1, 5)));
        }
        if model.operand(1).starts_with("Vulkan") {
            capabilities.insert("VulkanMemoryModel".into());
            extensions.insert(("SPV_KHR_vulkan_memory_model", Version(1, 5)));
        }
    }
    for (capability, extension, core) in images::needed(sections) {
        capabilities.extend((!capability.is_empty()).then(|| capability.to_owned()));
        extensions.extend((!extension.is_empty()).then_some((extension, core)));
    }
    let mut bfloat16 = HashSet::new();
    for instruction in sections.iter() {
        if let Some((capability, extension)) = subgroups::needed_by(instruction, version) {
            capabilities.extend((!capability.is_empty()).then(|| capability.to_owned()));
            extensions.extend((!extension.is_empty()).then_some((extension, NEVER)));
        }
        let capability = match (&*instruction.opcode, instruction.operand(0), instruction.operand(1)) {
            ("OpTypeInt", "64", _) => "Int64",
            ("OpTypeFloat", "64", _) => "Float64",
            ("OpTypeFloat", _, "BFloat16KHR") => {
                bfloat16.extend(instruction.result.as_deref());
                extensions.insert(("SPV_KHR_bfloat16", NEVER));
                "BFloat16TypeKHR"
            }
            ("OpDot", result, _) if bfloat16.contains(result) => "BFloat16DotProductKHR",
            ("OpTypeCooperativeMatrixKHR", component, _) if bfloat16.contains(component) => {
                "BFloat16CooperativeMatrixKHR"
            }
            ("OpEntryPoint", "Geometry", _) => "Geometry",
            ("OpEntryPoint", "TessellationControl" | "TessellationEvaluation", _) => "Tessellation",
            ("OpExecutionModeId", _, "FPFastMathDefault") | ("OpDecorate", _, "FPFastMathMode") => {
                extensions.insert(("SPV_KHR_float_controls2", NEVER));
                "FloatControls2"
            }
            ("OpExecutionMode", _, mode)
                if ["Denorm", "SignedZero", "Rounding"].iter().any(|start| mode.starts_with(start)) =>
            {
                extensions.insert(("SPV_KHR_float_controls", Version(1, 4)));
                mode
            }
            ("OpDecorate", _, "NonUniform" | "NonUniformEXT") => {
                extensions.insert(("SPV_EXT_descriptor_indexing", Version(1, 5)));
                "ShaderNonUniform"
            }
            ("OpTypePointer", "StorageBuffer", _) => {
                extensions.insert(("SPV_KHR_storage_buffer_storage_class", Version(1, 3)));
                continue;
            }
            _ => continue,
        };
        capabilities.insert(capability.to_owned());
    }
    let has_workgroup_block = has_workgroup_block(sections);
    if has_workgroup_block {
        capabilities.insert("WorkgroupMemoryExplicitLayoutKHR".into());
        extensions.insert(("SPV_KHR_workgroup_memory_explicit_layout", NEVER));
    }
    let usage = NarrowUsage::of(sections, has_workgroup_block);
    for (bit, width, arithmetic) in NARROW {
        let stored: Vec<&str> =
            usage.stored.iter().filter(|(_, types)| types & bit != 0).map(|(class, _)| *class).collect();
        if usage.computed & bit != 0 || (usage.declared & bit != 0 && stored.is_empty()) {
            capabilities.insert(arithmetic.to_owned());
        }
        for class in stored {
            if class == "Workgroup" {
                capabilities.insert(format!("WorkgroupMemoryExplicitLayout{width}BitAccessKHR"));
                continue;
            }
            extensions.insert(match width {
                8 => ("SPV_KHR_8bit_storage", Version(1, 5)),
                _ => ("SPV_KHR_16bit_storage", Version(1, 3)),
            });
            capabilities.insert(match class {
                "StorageBuffer" | "PhysicalStorageBuffer" | "PhysicalStorageBufferEXT" => {
                    format!("StorageBuffer{width}BitAccess")
                }
                "Uniform" => format!("UniformAndStorageBuffer{width}BitAccess"),
                "PushConstant" => format!("StoragePushConstant{width}"),
                _ => format!("StorageInputOutput{width}"),
            });
        }
    }
    let extensions =
        extensions.into_iter().filter(|(_, core)| version < *core).map(|(name, _)| format!("OpExtension \"{name}\"\n"));
    capabilities.into_iter().map(|name| format!("OpCapability {name}\n")).chain(extensions).collect()
}

fn has_workgroup_block(sections: &Sections) -> bool {
    let mut pointers = sections.globals.iter().filter(|any| any.opcode == "OpTypePointer");
    let blocks = sections.decorated("Block");
    pointers.any(|pointer| pointer.operand(0) == "Workgroup" && blocks.contains_key(pointer.operand(1)))
}

/// Storage capabilities allow only loads, stores, `OpCopyObject` and changes of width (specification, 2.16.1).
#[derive(Default)]
struct NarrowUsage<'s> {
    has_workgroup_block: bool,
    declared: u8,
    computed: u8,
    stored: BTreeSet<(&'s str, u8)>,
    /// The narrow types within each type and each value. Pointers have none.
    within: HashMap<&'s str, u8>,
    /// The narrow types behind each pointer type and each pointer.
    behind: HashMap<&'s str, u8>,
}

impl<'s> NarrowUsage<'s> {
    fn of(sections: &'s Sections, has_workgroup_block: bool) -> Self {
        let mut usage = Self { has_workgroup_block, ..Self::default() };
        sections.globals.iter().chain(&sections.functions).for_each(|instruction| usage.see(instruction));
        usage
    }

    fn has_storage_capability(&self, class: &str) -> bool {
        match class {
            "StorageBuffer" | "Uniform" | "PushConstant" | "Input" | "Output" => true,
            "Workgroup" => self.has_workgroup_block,
            _ => class.starts_with("PhysicalStorageBuffer"),
        }
    }

    fn see(&mut self, instruction: &'s Instruction) {
        let within = |id: &str| self.within.get(id).copied().unwrap_or(0);
        let touched = instruction.ids().fold(0, |types, id| types | within(id));
        let (opcode, first) = (&*instruction.opcode, instruction.operand(0));
        let behind = if opcode == "OpTypePointer" { touched } else { self.behind.get(first).copied().unwrap_or(0) };
        self.behind.extend(instruction.result.as_deref().filter(|_| behind != 0).map(|id| (id, behind)));
        let held = match opcode {
            "OpCopyMemory" => {
                self.computed |= behind;
                0
            }
            "OpTypeInt" if first == "8" => 1,
            "OpTypeInt" if first == "16" => 2,
            "OpTypeFloat" if instruction.operand(1) == "BFloat16KHR" => 8,
            "OpTypeFloat" if first == "16" => 4,
            "OpTypeCooperativeMatrixKHR" => {
                self.computed |= touched;
                touched
            }
            "OpTypeArray" | "OpTypeRuntimeArray" => within(first) | AGGREGATE,
            "OpTypeStruct" => touched | AGGREGATE,
            "OpTypePointer" if self.has_storage_capability(first) => {
                self.stored.insert((first, touched));
                0
            }
            "OpTypePointer" | "OpTypeFunction" => {
                self.computed |= touched;
                0
            }
            _ if opcode.starts_with("OpType") => touched,
            "OpLoad" | "OpStore" | "OpCopyObject" | "OpSConvert" | "OpUConvert" | "OpFConvert"
                if touched & AGGREGATE == 0 =>
            {
                within(first)
            }
            _ => {
                let own = within(first);
                self.computed |= touched;
                own
            }
        };
        self.declared |= held;
        self.within.extend(instruction.result.as_deref().map(|id| (id, held)));
    }
}
