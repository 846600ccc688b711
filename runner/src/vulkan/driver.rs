//! The chosen physical device: gates a case, finds it a logical device and executes it.

use super::choice::{Choice, listing};
use super::device::Device;
use super::formats::Formats;
use super::instance::Instance;
use super::pipeline::Pipelines;
use super::{CallError, DeviceOptions, Unusable, commands, executables, failed};
use crate::capture::Executable;
use crate::execution::{Execution, Placement};
use crate::{extras, float_environment};
use ash::vk;
use cts_gen_model::case::{Case, Data, Plan, Step};
use cts_gen_model::outcome::Outcome;
use cts_gen_model::{DeviceInfo, Enabled, Phase, Requirement, Status};
use std::time::{Duration, Instant};

/// A logical device takes up to 0.3 s to create, and tens of MiB to keep.
const DEVICES_KEPT: usize = 4;
/// A CPU's driver creates one in the time of a case.
const CPU_DEVICES_KEPT: usize = 2;

pub(crate) struct Driver {
    /// The most recently used comes last. They are dropped before `instance`.
    logical: Vec<Device>,
    instance: Instance,
    physical: vk::PhysicalDevice,
    queue_family: u32,
    can_draw: bool,
    /// It then takes no device memory and submits nothing.
    compiles_only: bool,
    /// What each logical device has, besides the needs of its case.
    extras: Enabled,
    pub(crate) devices: Vec<DeviceInfo>,
    pub(crate) chosen: usize,
    /// Gets each case's executables before they run, so that a crash or a hang does not lose them.
    on_compiled: Option<Box<dyn Fn(Vec<Executable>)>>,
}

#[derive(Default)]
struct Times {
    copying: Duration,
    compiling: Duration,
}

impl Driver {
    pub(crate) fn open(options: &DeviceOptions, compiles_only: bool) -> Result<Self, Unusable> {
        float_environment::remember();
        let choice = Choice::new(options);
        float_environment::restore();
        let Choice { instance, physical, devices, chosen } = choice?;
        // SAFETY: `physical` came from this instance.
        let families = unsafe { instance.raw.get_physical_device_queue_family_properties(physical) };
        let family_with = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
        let universal = family_with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS);
        let queue_family = universal
            .or(family_with(vk::QueueFlags::COMPUTE))
            .ok_or_else(|| Unusable::new(format!("{} has no compute queue", devices[chosen].name), listing(&devices)))?
            as u32;
        // What the layer made of the queries is no case's fault.
        instance.take_validation_errors();
        Ok(Self {
            logical: Vec::new(),
            instance,
            physical,
            queue_family,
            can_draw: universal.is_some(),
            compiles_only,
            extras: Enabled::default(),
            devices,
            chosen,
            on_compiled: None,
        })
    }

    /// Cases that differ only in these features and extensions then share a logical device.
    pub(crate) fn add_extras(&mut self, names: &[String]) {
        self.extras = extras::enabled(self.info(), names);
    }

    /// It has no effect on a device without VK_KHR_pipeline_executable_properties.
    pub(crate) fn capture_executables(&mut self, on_compiled: impl Fn(Vec<Executable>) + 'static) {
        if self.info().features.contains_key(executables::FEATURE) {
            self.on_compiled = Some(Box::new(on_compiled));
        }
    }

    pub(crate) fn info(&self) -> &DeviceInfo {
        &self.devices[self.chosen]
    }

    /// It tells apart two devices of one model.
    pub(crate) fn uuid(&self) -> [u8; vk::UUID_SIZE] {
        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut ids);
        // SAFETY: the chosen device has Vulkan 1.1, which defines the struct.
        unsafe { self.instance.raw.get_physical_device_properties2(self.physical, &mut all) };
        ids.device_uuid
    }

    /// Whether the device does work that holds no shader, and so that no case could be blamed for.
    pub(crate) fn probe(&mut self) -> Result<(), Unusable> {
        let mut nothing = Case::new(Plan::new("probe"), Data::default());
        let mut placement = Placement::of(&nothing);
        let enabled = self.info().gate([]).unwrap_or_default();
        let result = self.run(&mut nothing, enabled, &mut placement, &mut Times::default(), |_| ());
        float_environment::restore();
        self.instance.take_validation_errors();
        result.map(drop).map_err(|error| Unusable::new(format!("with no shader at all, {error}"), ""))
    }

    /// Calls `enter` before each phase, so that a crash can be placed.
    pub(crate) fn execute(&mut self, mut case: Case, mut enter: impl FnMut(Phase)) -> Execution {
        let name = &case.plan.name.clone();
        let enabled = match self.gate(&case) {
            Ok(enabled) => enabled,
            Err(missing) => return Execution::ended(Outcome::skip(name, missing)),
        };
        let mut placement = Placement::of(&case);
        let (started, mut times, mut phase) = (Instant::now(), Times::default(), Phase::Setup);
        let result = self.run(&mut case, enabled, &mut placement, &mut times, |next| {
            phase = next;
            enter(next);
        });
        float_environment::restore();
        let mut outcome = Outcome::new(name, Status::Pass, "");
        outcome.seconds = started.elapsed().as_secs_f64();
        outcome.driver_seconds = outcome.seconds - times.copying.as_secs_f64();
        outcome.compile_seconds = times.compiling.as_secs_f64();

        if let Some(skip) = self.skip_for_old_layer(&case.plan) {
            return Execution::ended(skip);
        }
        self.add_validation_errors(&mut outcome);
        match result {
            Ok(Some(memory)) => Execution::completed(outcome, case, placement, memory),
            Ok(None) => Execution::only_compiled(outcome),
            Err(error) => {
                outcome.status = if error.is_device_lost() { Status::Crash } else { Status::Fail };
                outcome.reason = error.to_string();
                Execution::ended(outcome.in_phase(phase))
            }
        }
    }

    /// A layer that is older than one of a case's extensions finds errors in a correct module.
    pub(super) fn skip_for_old_layer(&self, plan: &Plan) -> Option<Outcome> {
        (self.instance.is_layer_too_old() || self.instance.has_layer_misjudged(plan)).then(|| {
            self.instance.take_validation_errors();
            Outcome::skip(&plan.name, vec!["a newer validation layer".to_owned()])
        })
    }

    pub(super) fn add_validation_errors(&self, outcome: &mut Outcome) {
        let errors = self.instance.take_validation_errors();
        if let Some((vuid, _)) = errors.first() {
            (outcome.status, outcome.reason) = (Status::Fail, format!("validation error {vuid}"));
            outcome.log = errors.iter().map(|(_, message)| format!("{message}\n")).collect();
        }
    }

    pub(super) fn gate(&self, case: &Case) -> Result<Enabled, Vec<String>> {
        let needs_graphics = |step: &Step| step.is_draw() || matches!(step, Step::Clear { .. });
        if !self.can_draw && case.plan.steps.iter().any(needs_graphics) {
            return Err(vec!["VK_QUEUE_GRAPHICS_BIT".to_owned()]);
        }
        let formats =
            Formats { instance: &self.instance.raw, physical: self.physical, info: self.info() }.missing(&case.plan);
        if !formats.is_empty() {
            return Err(formats);
        }
        let capturing = self.on_compiled.as_ref().map(|_| Requirement::Feature(executables::FEATURE.into()));
        self.info().gate(case.requirements().iter().chain(&capturing))
    }

    /// Gives the staging memory as the case left it, unless it was only compiled. After an error, the logical device
    /// is not used again.
    fn run(
        &mut self,
        case: &mut Case,
        enabled: Enabled,
        placement: &mut Placement,
        Times { copying, compiling }: &mut Times,
        mut enter: impl FnMut(Phase),
    ) -> Result<Option<Vec<u8>>, CallError> {
        enter(Phase::Setup);
        let mut device = self.take_device(enabled)?;
        if !self.compiles_only {
            make_room(&mut device, case, placement)?;
            timed(copying, || placement.fill(device.staging.bytes(), case));
        }

        enter(Phase::Compile);
        let mut pipelines = Pipelines::compile(&device, case)?;
        *compiling = pipelines.all.iter().map(|pipeline| pipeline.compiling).sum();
        if let Some(on_compiled) = &self.on_compiled {
            on_compiled(pipelines.executables(&device)?);
        }

        if !self.compiles_only {
            pipelines.bind(&device, case, placement)?;
            enter(Phase::Execute);
            commands::submit(&device, case, &pipelines, placement)?;
        }
        drop(pipelines);
        let read_back = || device.staging.bytes()[..placement.staging_bytes].to_vec();
        let memory = (!self.compiles_only).then(|| timed(copying, read_back));
        device.trim();
        self.logical.push(device);
        Ok(memory)
    }

    pub(super) fn take_device(&mut self, own: Enabled) -> Result<Device, CallError> {
        let mut shared = self.extras.clone();
        shared.features.extend(own.features.iter().cloned());
        shared.extensions.extend(own.extensions.iter().cloned());
        let has_extras = shared != own;
        match self.take_device_with(shared) {
            // A driver that refuses a feature which it offers fails the cases that need it, and no others.
            Err(error) if has_extras && error.is_refusal_of_features() => {
                self.extras = Enabled::default();
                self.take_device_with(own)
            }
            taken => taken,
        }
    }

    fn take_device_with(&mut self, enabled: Enabled) -> Result<Device, CallError> {
        if let Some(place) = self.logical.iter().position(|device| device.enabled == enabled) {
            return Ok(self.logical.remove(place));
        }
        if self.logical.len() == if self.info().kind == "cpu" { CPU_DEVICES_KEPT } else { DEVICES_KEPT } {
            self.logical.remove(0);
        }
        let device = Device::new(&self.instance.raw, self.physical, self.queue_family, self.info(), enabled)?;
        if self.instance.is_layer_too_old() {
            return Err(failed("vkCreateDevice")(vk::Result::ERROR_VALIDATION_FAILED_EXT));
        }
        Ok(device)
    }
}

/// Reserves the case's memory, and tells the case and its placement what only that shows.
fn make_room(device: &mut Device, case: &mut Case, placement: &mut Placement) -> Result<(), CallError> {
    device.reserve(placement.staging_bytes, placement.storage_bytes)?;
    for bytes in &mut placement.pens {
        *bytes = device.storage.bytes_taken_by(&device.raw, *bytes)?;
    }
    if !case.plan.addressed.is_empty() {
        let start = device.storage_address();
        case.relocate(placement.buffers.iter().map(|place| start + place.start as u64).collect());
    }
    Ok(())
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = work();
    *total += started.elapsed();
    result
}
