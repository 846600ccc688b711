//! The memory model of a fragment.

use crate::compute;
use cts_gen_model::Version;
use cts_gen_spirv::link::{Baked, link};

fn preamble(version: Version, body: &str) -> Vec<String> {
    let text = compute(version, body).text;
    text.lines().map(|line| line.trim().to_owned()).take_while(|line| !line.starts_with("OpEntryPoint")).collect()
}

#[test]
fn a_fragment_chooses_its_memory_model_and_gets_what_that_needs() {
    assert_eq!(preamble(Version(1, 3), ""), ["OpCapability Shader", "OpMemoryModel Logical GLSL450"]);
    assert_eq!(
        preamble(Version(1, 3), "OpFragmentMemoryModel Logical Vulkan"),
        [
            "OpCapability Shader",
            "OpCapability VulkanMemoryModel",
            "OpExtension \"SPV_KHR_vulkan_memory_model\"",
            "OpMemoryModel Logical Vulkan"
        ]
    );
    // Both extensions are core from 1.5. Two parts of a template may ask for the same.
    assert_eq!(
        preamble(Version(1, 5), &"OpFragmentMemoryModel PhysicalStorageBuffer64 Vulkan ".repeat(2)),
        [
            "OpCapability PhysicalStorageBufferAddresses",
            "OpCapability Shader",
            "OpCapability VulkanMemoryModel",
            "OpMemoryModel PhysicalStorageBuffer64 Vulkan"
        ]
    );
}

#[test]
fn two_different_choices_are_an_error() {
    let both = "OpFragmentMemoryModel Logical Vulkan  OpFragmentMemoryModel Logical GLSL450";
    let error = link(both, Version(1, 3), &Baked::new()).unwrap_err();
    assert_eq!(error.cause(), "the fragment chooses two memory models: `Logical Vulkan` and `Logical GLSL450`");
}
