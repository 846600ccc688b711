//! VK_KHR_pipeline_executable_properties: the driver's own account of what it has compiled.

use super::{CallError, failed, text};
use crate::capture::{Executable, Representation, Statistic};
use ash::khr::pipeline_executable_properties::Device;
use ash::vk;
use serde_json::Value;

pub(super) const FEATURE: &str = "pipelineExecutableInfo";

/// What a pipeline must be created with.
pub(super) const FLAGS: vk::PipelineCreateFlags = vk::PipelineCreateFlags::from_raw(
    vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR.as_raw()
        | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR.as_raw(),
);

/// `pipeline` is the device's, and was created with [`FLAGS`]. `place` is its own among the case's.
pub(super) fn describe(device: &Device, pipeline: vk::Pipeline, place: usize) -> Result<Vec<Executable>, CallError> {
    // SAFETY: the device has the feature, and the pipeline is alive.
    let all = unsafe { device.get_pipeline_executable_properties(&vk::PipelineInfoKHR::default().pipeline(pipeline)) };
    let all = all.map_err(failed("vkGetPipelineExecutablePropertiesKHR"))?;
    let describe = |(index, properties): (u32, vk::PipelineExecutablePropertiesKHR)| {
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
        Ok(Executable {
            pipeline: place,
            name: text(&properties.name),
            description: text(&properties.description),
            subgroup_size: properties.subgroup_size,
            statistics: statistics(device, &info)?,
            representations: representations(device, &info)?,
        })
    };
    (0..).zip(all).map(describe).collect()
}

fn statistics(device: &Device, info: &vk::PipelineExecutableInfoKHR) -> Result<Vec<Statistic>, CallError> {
    use vk::PipelineExecutableStatisticFormatKHR as Format;
    // SAFETY: `info` names an executable of a pipeline that captures its statistics.
    let all = unsafe { device.get_pipeline_executable_statistics(info) };
    let read = |statistic: &vk::PipelineExecutableStatisticKHR| {
        // SAFETY: `format` says which member of the union the driver wrote.
        let value = unsafe {
            match statistic.format {
                Format::BOOL32 => Value::from(statistic.value.b32 != vk::FALSE),
                Format::INT64 => statistic.value.i64.into(),
                Format::UINT64 => statistic.value.u64.into(),
                Format::FLOAT64 => statistic.value.f64.into(),
                _ => Value::Null,
            }
        };
        Statistic { name: text(&statistic.name), description: text(&statistic.description), value }
    };
    Ok(all.map_err(failed("vkGetPipelineExecutableStatisticsKHR"))?.iter().map(read).collect())
}

fn representations(device: &Device, info: &vk::PipelineExecutableInfoKHR) -> Result<Vec<Representation>, CallError> {
    let failed = failed("vkGetPipelineExecutableInternalRepresentationsKHR");
    // ash gives only the sizes. The data takes another call, with room for each.
    // SAFETY: `info` names an executable of a pipeline that captures its representations.
    let mut all = unsafe { device.get_pipeline_executable_internal_representations(info) }.map_err(&failed)?;
    if all.is_empty() {
        return Ok(Vec::new());
    }
    let mut contents: Vec<Vec<u8>> = all.iter().map(|one| vec![0; one.data_size]).collect();
    for (one, bytes) in all.iter_mut().zip(&mut contents).filter(|(one, _)| one.data_size > 0) {
        one.p_data = bytes.as_mut_ptr().cast();
    }
    let (get, mut count) = (device.fp().get_pipeline_executable_internal_representations_khr, all.len() as u32);
    // SAFETY: there are `count` structs, and each points to the `data_size` bytes that it claims.
    match unsafe { get(device.device(), info, &mut count, all.as_mut_ptr()) } {
        vk::Result::SUCCESS | vk::Result::INCOMPLETE => {}
        error => return Err(failed(error)),
    }
    let read = |(one, mut bytes): (&vk::PipelineExecutableInternalRepresentationKHR, Vec<u8>)| {
        let is_text = one.is_text != vk::FALSE;
        let terminator = bytes.iter().position(|byte| is_text && *byte == 0);
        bytes.truncate(terminator.unwrap_or(one.data_size));
        Representation { name: text(&one.name), description: text(&one.description), is_text, bytes }
    };
    Ok(all.iter().zip(contents).take(count as usize).map(read).collect())
}
