//! A device's limits, under the names that requirements use.

use ash::vk;
use std::collections::BTreeMap;

pub(super) fn limits(
    limits: &vk::PhysicalDeviceLimits,
    subgroup_size: u32,
    sizes: &vk::PhysicalDeviceSubgroupSizeControlProperties,
    mesh: &vk::PhysicalDeviceMeshShaderPropertiesEXT,
) -> BTreeMap<String, u64> {
    // A device without size control has one size.
    let [least, most] =
        [sizes.min_subgroup_size, sizes.max_subgroup_size].map(|size| if size == 0 { subgroup_size } else { size });
    let subgroups = sizes.max_compute_workgroup_subgroups;
    let (count, size) = (limits.max_compute_work_group_count, limits.max_compute_work_group_size);
    let named = [
        ("maxBoundDescriptorSets", limits.max_bound_descriptor_sets),
        ("maxColorAttachments", limits.max_color_attachments),
        ("maxComputeSharedMemorySize", limits.max_compute_shared_memory_size),
        ("maxComputeWorkGroupCount[0]", count[0]),
        ("maxComputeWorkGroupCount[1]", count[1]),
        ("maxComputeWorkGroupCount[2]", count[2]),
        ("maxComputeWorkGroupInvocations", limits.max_compute_work_group_invocations),
        ("maxComputeWorkGroupSize[0]", size[0]),
        ("maxComputeWorkGroupSize[1]", size[1]),
        ("maxComputeWorkGroupSize[2]", size[2]),
        ("maxComputeWorkgroupSubgroups", subgroups),
        ("maxComputeWorkgroupSubgroups * maxSubgroupSize", subgroups.saturating_mul(most)),
        ("maxComputeWorkgroupSubgroups * minSubgroupSize", subgroups.saturating_mul(least)),
        ("maxDescriptorSetStorageBuffersDynamic", limits.max_descriptor_set_storage_buffers_dynamic),
        ("maxDescriptorSetUniformBuffersDynamic", limits.max_descriptor_set_uniform_buffers_dynamic),
        ("maxFragmentInputComponents", limits.max_fragment_input_components),
        ("maxFragmentOutputAttachments", limits.max_fragment_output_attachments),
        ("maxFramebufferHeight", limits.max_framebuffer_height),
        ("maxFramebufferWidth", limits.max_framebuffer_width),
        ("maxGeometryInputComponents", limits.max_geometry_input_components),
        ("maxGeometryOutputComponents", limits.max_geometry_output_components),
        ("maxGeometryOutputVertices", limits.max_geometry_output_vertices),
        ("maxGeometryShaderInvocations", limits.max_geometry_shader_invocations),
        ("maxGeometryTotalOutputComponents", limits.max_geometry_total_output_components),
        ("maxImageArrayLayers", limits.max_image_array_layers),
        ("maxImageDimension1D", limits.max_image_dimension1_d),
        ("maxImageDimension2D", limits.max_image_dimension2_d),
        ("maxImageDimension3D", limits.max_image_dimension3_d),
        ("maxImageDimensionCube", limits.max_image_dimension_cube),
        ("maxMeshOutputComponents", mesh.max_mesh_output_components),
        ("maxMeshOutputPrimitives", mesh.max_mesh_output_primitives),
        ("maxMeshOutputVertices", mesh.max_mesh_output_vertices),
        ("maxMeshSharedMemorySize", mesh.max_mesh_shared_memory_size),
        ("maxMeshWorkGroupCount[0]", mesh.max_mesh_work_group_count[0]),
        ("maxMeshWorkGroupCount[1]", mesh.max_mesh_work_group_count[1]),
        ("maxMeshWorkGroupCount[2]", mesh.max_mesh_work_group_count[2]),
        ("maxMeshWorkGroupInvocations", mesh.max_mesh_work_group_invocations),
        ("maxMeshWorkGroupTotalCount", mesh.max_mesh_work_group_total_count),
        ("maxPerStageDescriptorSampledImages", limits.max_per_stage_descriptor_sampled_images),
        ("maxPerStageDescriptorSamplers", limits.max_per_stage_descriptor_samplers),
        ("maxPerStageDescriptorStorageBuffers", limits.max_per_stage_descriptor_storage_buffers),
        ("maxPerStageDescriptorStorageImages", limits.max_per_stage_descriptor_storage_images),
        ("maxPerStageDescriptorUniformBuffers", limits.max_per_stage_descriptor_uniform_buffers),
        ("maxPushConstantsSize", limits.max_push_constants_size),
        ("maxSamplerLodBias", limits.max_sampler_lod_bias as u32),
        ("maxStorageBufferRange", limits.max_storage_buffer_range),
        ("maxSubgroupSize", most),
        ("maxTaskPayloadSize", mesh.max_task_payload_size),
        ("maxTaskSharedMemorySize", mesh.max_task_shared_memory_size),
        ("maxTaskWorkGroupCount[0]", mesh.max_task_work_group_count[0]),
        ("maxTaskWorkGroupCount[1]", mesh.max_task_work_group_count[1]),
        ("maxTaskWorkGroupCount[2]", mesh.max_task_work_group_count[2]),
        ("maxTaskWorkGroupInvocations", mesh.max_task_work_group_invocations),
        ("maxTaskWorkGroupTotalCount", mesh.max_task_work_group_total_count),
        ("maxTessellationControlPerPatchOutputComponents", limits.max_tessellation_control_per_patch_output_components),
        ("maxTessellationControlPerVertexInputComponents", limits.max_tessellation_control_per_vertex_input_components),
        (
            "maxTessellationControlPerVertexOutputComponents",
            limits.max_tessellation_control_per_vertex_output_components,
        ),
        ("maxTessellationEvaluationInputComponents", limits.max_tessellation_evaluation_input_components),
        ("maxTessellationEvaluationOutputComponents", limits.max_tessellation_evaluation_output_components),
        ("maxTessellationPatchSize", limits.max_tessellation_patch_size),
        ("maxTexelBufferElements", limits.max_texel_buffer_elements),
        ("maxUniformBufferRange", limits.max_uniform_buffer_range),
        ("maxVertexInputAttributeOffset", limits.max_vertex_input_attribute_offset),
        ("maxVertexInputAttributes", limits.max_vertex_input_attributes),
        ("maxVertexInputBindingStride", limits.max_vertex_input_binding_stride),
        ("maxVertexInputBindings", limits.max_vertex_input_bindings),
        ("maxVertexOutputComponents", limits.max_vertex_output_components),
        ("minSubgroupSize", least),
        ("mipmapPrecisionBits", limits.mipmap_precision_bits),
        ("subTexelPrecisionBits", limits.sub_texel_precision_bits),
        ("subgroupSize", subgroup_size),
    ];
    named.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use cts_gen_model::Requirement;

    #[test]
    fn every_limit_that_a_case_can_need_is_reported() {
        let reported = limits(&vk::PhysicalDeviceLimits::default(), 0, &Default::default(), &Default::default());
        assert_eq!(reported.keys().collect::<Vec<_>>(), Requirement::limit_names().collect::<Vec<_>>());
    }
}
