//! The layer itself. It serves one driver, and takes the live shader modules for those of the current case.
//!
//! The loader calls each `extern` function with the valid arguments of the Vulkan command of that name.

use crate::{Action, FAULTS_VARIABLE, Fault, Moment, Target, executables, process};
use ash::vk::{self, Handle};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::Duration;

const OP_CONSTANT: u16 = 43;
/// That of `VkPhysicalDeviceMaintenance9FeaturesKHR`, from Vulkan 1.4.317.
const NEW_STRUCTURE_TYPE: i32 = 1_000_584_000;
const MADE_UP_STRUCTURE_TYPE: i32 = 1_999_999_000;
const HEADER_WORDS: usize = 5;

static FAULTS: LazyLock<Vec<Fault>> =
    LazyLock::new(|| std::env::var(FAULTS_VARIABLE).map_or(Vec::new(), |text| serde_json::from_str(&text).unwrap()));
static NEXT_INSTANCE: OnceLock<(vk::PFN_vkGetInstanceProcAddr, ash::Instance)> = OnceLock::new();
static NEXT_DEVICE: OnceLock<(vk::PFN_vkGetDeviceProcAddr, ash::Device)> = OnceLock::new();
static MODULES: Mutex<BTreeMap<u64, Vec<u32>>> = Mutex::new(BTreeMap::new());
static HAS_FLOAT64: AtomicBool = AtomicBool::new(false);
static LOST: AtomicBool = AtomicBool::new(false);

fn next_instance() -> &'static ash::Instance {
    &NEXT_INSTANCE.get().unwrap().1
}

fn next_device() -> &'static ash::DeviceFnV1_0 {
    NEXT_DEVICE.get().unwrap().1.fp_v1_0()
}

/// Where each instruction begins.
fn instructions(words: &[u32]) -> impl Iterator<Item = usize> {
    let next = |&at: &usize| Some(at + (*words.get(at)? >> 16).max(1) as usize);
    std::iter::successors(Some(HEADER_WORDS), next).take_while(|&at| at < words.len())
}

/// How often the result of the instruction at `at` recurs. A later literal of that value counts too.
fn uses(words: &[u32], at: usize) -> usize {
    words[at + 3..].iter().filter(|word| **word == words[at + 2]).count()
}

fn is_live(target: Target) -> bool {
    let any = |wanted: &dyn Fn(&[u32]) -> bool| {
        MODULES.lock().unwrap().values().any(|words| instructions(words).any(|at| wanted(&words[at..])))
    };
    match target {
        Target::Everything => true,
        Target::Opcode(opcode) => any(&|words| words[0] as u16 == opcode),
        Target::Constant(bits) => any(&|words| words[0] as u16 == OP_CONSTANT && words[3] == bits),
    }
}

/// The faults that `applies` picks, without those that have had their one turn.
fn faults(applies: impl Fn(&Fault) -> bool) -> impl Iterator<Item = &'static Fault> {
    FAULTS.iter().filter_map(move |fault| match fault {
        Fault::Once(marker, fault) => (applies(fault) && std::fs::File::create_new(marker).is_ok()).then_some(&**fault),
        Fault::After { marker, milliseconds, fault } => {
            let age = std::fs::metadata(marker).ok()?.modified().unwrap().elapsed().unwrap_or_default();
            (applies(fault) && age < Duration::from_millis(*milliseconds)).then_some(&**fault)
        }
        Fault::IfFloat64(has, fault) => {
            (applies(fault) && *has == HAS_FLOAT64.load(Ordering::Relaxed)).then_some(&**fault)
        }
        _ => applies(fault).then_some(fault),
    })
}

fn is_set(applies: impl Fn(&Fault) -> bool) -> bool {
    faults(applies).next().is_some()
}

fn describes_executables() -> bool {
    is_set(|fault| matches!(fault, Fault::DescribeExecutables))
}

/// Does what is due at `now`, and then makes the call unless a fault has failed it.
fn strike(now: Moment, call: impl FnOnce() -> vk::Result) -> vk::Result {
    let due =
        |fault: &Fault| matches!(*fault, Fault::Strike { moment, target, .. } if moment == now && is_live(target));
    for fault in faults(due) {
        let Fault::Strike { action, .. } = fault else { continue };
        match action {
            Action::Abort => std::process::abort(),
            // SAFETY: none. The first page is never mapped, and the crash is the purpose.
            Action::Segfault => unsafe { std::ptr::dangling_mut::<u32>().write_volatile(0) },
            Action::Hang => std::thread::sleep(Duration::MAX),
            Action::Leak { mebibytes } => (0..*mebibytes).for_each(|_| {
                std::hint::black_box(vec![1u8; 1 << 20].leak());
                std::thread::sleep(Duration::from_millis(2));
            }),
            Action::Delay { milliseconds } => std::thread::sleep(Duration::from_millis(*milliseconds)),
            Action::Print(text) => {
                print!("{text}");
                std::io::stdout().flush().unwrap();
            }
            Action::Touch(path) => std::fs::write(path, format!("{}\n", std::process::id())).unwrap(),
            Action::LoseDevice => {
                LOST.store(true, Ordering::Relaxed);
                return vk::Result::ERROR_DEVICE_LOST;
            }
            Action::FlushDenormals => process::flush_denormals(),
            Action::ReportAtExit => process::report_at_exit(),
            Action::Refuse => return vk::Result::ERROR_UNKNOWN,
        }
    }
    call()
}

/// `VkNegotiateLayerInterface`.
#[repr(C)]
struct Interface {
    structure_type: i32,
    next: *mut c_void,
    version: u32,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_device_proc_addr: vk::PFN_vkGetDeviceProcAddr,
}

/// The start of `VkLayerInstanceCreateInfo` and of `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderInfo {
    structure_type: vk::StructureType,
    next: *mut LoaderInfo,
    /// 0 is `VK_LAYER_LINK_INFO`.
    function: i32,
    link: *mut Link,
}

/// `VkLayerInstanceLink` or `VkLayerDeviceLink`. Only the second has `get_device_proc_addr`.
#[repr(C)]
struct Link {
    next: *mut Link,
    get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    get_device_proc_addr: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// Takes this layer's link from the loader's list in a create-info's chain.
unsafe fn take_link<'a>(chain: *const c_void, wanted: vk::StructureType) -> &'a Link {
    let mut info = chain.cast::<LoaderInfo>().cast_mut();
    // SAFETY: the loader puts such a struct in the chain, and each layer advances its list.
    unsafe {
        while (*info).structure_type != wanted || (*info).function != 0 {
            info = (*info).next;
        }
        let link = &*(*info).link;
        (*info).link = link.next;
        link
    }
}

#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
extern "system" fn negotiate(interface: &mut Interface) -> vk::Result {
    interface.version = 2;
    interface.get_instance_proc_addr = get_instance_proc_addr;
    interface.get_device_proc_addr = get_device_proc_addr;
    vk::Result::SUCCESS
}

unsafe fn hook(name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: a command's name is a terminated string.
    let function = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"vkGetInstanceProcAddr" => get_instance_proc_addr as *const (),
        b"vkGetDeviceProcAddr" => get_device_proc_addr as _,
        b"vkCreateInstance" => create_instance as _,
        b"vkGetPhysicalDeviceFeatures2" => get_features as _,
        b"vkGetPhysicalDeviceProperties2" => get_properties as _,
        b"vkCreateDevice" => create_device as _,
        b"vkAllocateMemory" => allocate_memory as _,
        b"vkCreateShaderModule" => create_shader_module as _,
        b"vkDestroyShaderModule" => destroy_shader_module as _,
        b"vkCreateComputePipelines" => create_compute_pipelines as _,
        b"vkCreateGraphicsPipelines" => create_graphics_pipelines as _,
        b"vkEnumerateDeviceExtensionProperties" if describes_executables() => list_extensions as _,
        b"vkGetPipelineExecutablePropertiesKHR" => executables::properties as _,
        b"vkGetPipelineExecutableStatisticsKHR" => executables::statistics as _,
        b"vkGetPipelineExecutableInternalRepresentationsKHR" => executables::representations as _,
        b"vkQueueSubmit" => queue_submit as _,
        _ => return None,
    };
    // SAFETY: the caller casts it back to the command's own type.
    unsafe { transmute(function) }
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader's arguments are passed on.
    unsafe { hook(name).or_else(|| NEXT_INSTANCE.get()?.0(instance, name)) }
}

unsafe extern "system" fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader's arguments are passed on.
    unsafe { hook(name).or_else(|| NEXT_DEVICE.get()?.0(device, name)) }
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: &mut vk::Instance,
) -> vk::Result {
    // SAFETY: the pointer is null or valid.
    let asked = unsafe { info.p_application_info.as_ref() }.map_or(0, |about| vk::api_version_minor(about.api_version));
    if is_set(|fault| matches!(*fault, Fault::RefuseNewerThan { minor } if asked > minor)) {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    // SAFETY: the next layer's function has this command's type, and gets the loader's arguments.
    strike(Moment::CreateInstance, || unsafe {
        let get = take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO).get_instance_proc_addr;
        let create: vk::PFN_vkCreateInstance = transmute(get(vk::Instance::null(), c"vkCreateInstance".as_ptr()));
        let result = create(info, allocator, instance);
        if result == vk::Result::SUCCESS {
            let functions = ash::StaticFn { get_instance_proc_addr: get };
            NEXT_INSTANCE.get_or_init(|| (get, ash::Instance::load(&functions, *instance)));
        }
        result
    })
}

unsafe extern "system" fn get_features(physical: vk::PhysicalDevice, features: &mut vk::PhysicalDeviceFeatures2) {
    // SAFETY: the loader's arguments are passed on.
    unsafe { next_instance().get_physical_device_features2(physical, features) };
    if is_set(|fault| matches!(fault, Fault::HideInt16)) {
        features.features.shader_int16 = vk::FALSE;
    }
    if is_set(|fault| matches!(fault, Fault::HideStores)) {
        features.features.vertex_pipeline_stores_and_atomics = vk::FALSE;
        features.features.fragment_stores_and_atomics = vk::FALSE;
    }
    if describes_executables() {
        // SAFETY: the loader's chain is passed on.
        unsafe { executables::set_feature(features.p_next, true) };
    }
}

unsafe extern "system" fn list_extensions(
    physical: vk::PhysicalDevice,
    _layer: *const c_char,
    count: &mut u32,
    list: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: the loader's argument is passed on.
    let mut all = unsafe { next_instance().enumerate_device_extension_properties(physical) }.unwrap();
    all.push(vk::ExtensionProperties::default().extension_name(vk::KHR_PIPELINE_EXECUTABLE_PROPERTIES_NAME).unwrap());
    if !list.is_null() {
        all.truncate(*count as usize);
        // SAFETY: the list has room for `count` entries.
        unsafe { list.copy_from(all.as_ptr(), all.len()) };
    }
    *count = all.len() as u32;
    vk::Result::SUCCESS
}

unsafe extern "system" fn get_properties(physical: vk::PhysicalDevice, all: &mut vk::PhysicalDeviceProperties2) {
    // SAFETY: the loader's arguments are passed on, and every struct in the chain begins with `sType` and `pNext`.
    unsafe {
        next_instance().get_physical_device_properties2(physical, all);
        let mut next = all.p_next.cast::<vk::PhysicalDeviceIDProperties>();
        while let Some(one) = next.as_mut() {
            if one.s_type == vk::StructureType::PHYSICAL_DEVICE_ID_PROPERTIES && is_set(|it| matches!(it, Fault::Twin))
            {
                one.device_uuid[0] ^= 1;
            }
            next = one.p_next.cast();
        }
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: &mut vk::Device,
) -> vk::Result {
    // SAFETY: every struct in the chain begins with `sType` and `pNext`, and the runner's are writable.
    unsafe {
        let get = take_link(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO).get_device_proc_addr.unwrap();
        let features = || {
            let mut one = info.p_next.cast::<vk::PhysicalDeviceFeatures2>().cast_mut();
            while (*one).s_type != vk::StructureType::PHYSICAL_DEVICE_FEATURES_2 {
                one = (*one).p_next.cast();
            }
            &mut *one
        };
        if is_set(|fault| matches!(fault, Fault::DropFeatures)) {
            features().features = vk::PhysicalDeviceFeatures::default();
        }
        if describes_executables() {
            executables::set_feature(info.p_next.cast_mut(), false);
        }
        HAS_FLOAT64.store(features().features.shader_float64 == vk::TRUE, Ordering::Relaxed);
        let has_int16 = features().features.shader_int16 == vk::TRUE;
        if has_int16 && is_set(|fault| matches!(fault, Fault::RefuseInt16)) {
            return vk::Result::ERROR_FEATURE_NOT_PRESENT;
        }
        let is_made_up = is_set(|fault| matches!(fault, Fault::MadeUpStructWithInt16));
        let number = if is_made_up { MADE_UP_STRUCTURE_TYPE } else { NEW_STRUCTURE_TYPE };
        // Any struct with one feature will do for the layout.
        let mut unknown = vk::PhysicalDeviceMaintenance4Features {
            s_type: vk::StructureType::from_raw(number),
            ..Default::default()
        };
        if has_int16 && (is_made_up || is_set(|fault| matches!(fault, Fault::UnknownStructWithInt16))) {
            unknown.p_next = features().p_next.cast();
            features().p_next = (&raw mut unknown).cast();
        }
        let create = next_instance().fp_v1_0().create_device;
        let result = strike(Moment::CreateDevice, || create(physical, info, allocator, device));
        if result == vk::Result::SUCCESS {
            let load = |name: &CStr| get(*device, name.as_ptr()).map_or(std::ptr::null(), |function| function as _);
            NEXT_DEVICE.get_or_init(|| (get, ash::Device::load_with(load, *device)));
        }
        result
    }
}

unsafe extern "system" fn allocate_memory(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    allocator: *const vk::AllocationCallbacks,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    // SAFETY: the loader's arguments are passed on.
    strike(Moment::AllocateMemory, || unsafe { (next_device().allocate_memory)(device, info, allocator, memory) })
}

unsafe extern "system" fn create_shader_module(
    device: vk::Device,
    info: &vk::ShaderModuleCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    module: &mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: `p_code` points to `code_size` bytes.
    let original = unsafe { std::slice::from_raw_parts(info.p_code, info.code_size / 4) };
    let with_opcode = |opcode: u16| instructions(original).filter(move |&at| original[at] as u16 == opcode);
    let mut words = original.to_vec();
    for fault in faults(|fault| matches!(*fault, Fault::ReplaceOpcode { from, .. } if with_opcode(from).count() > 0)) {
        if let Fault::ReplaceOpcode { from, to } = *fault {
            with_opcode(from).for_each(|at| words[at] = words[at] & !0xffff | u32::from(to));
        }
    }
    for fault in faults(|fault| matches!(fault, Fault::ReplaceIfUsedOnce { .. })) {
        if let Fault::ReplaceIfUsedOnce { from, to } = *fault {
            let used_once = with_opcode(from).filter(|at| uses(original, *at) == 1);
            used_once.for_each(|at| words[at] = words[at] & !0xffff | u32::from(to));
        }
    }
    // SAFETY: the loader's arguments are passed on, with code of the same size.
    let result = unsafe { (next_device().create_shader_module)(device, &info.code(&words), allocator, module) };
    MODULES.lock().unwrap().insert(module.as_raw(), original.to_vec());
    result
}

unsafe extern "system" fn destroy_shader_module(
    device: vk::Device,
    module: vk::ShaderModule,
    allocator: *const vk::AllocationCallbacks,
) {
    MODULES.lock().unwrap().remove(&module.as_raw());
    // SAFETY: the loader's arguments are passed on.
    unsafe { (next_device().destroy_shader_module)(device, module, allocator) }
}

unsafe extern "system" fn create_compute_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    let create = next_device().create_compute_pipelines;
    // SAFETY: there is at least one.
    executables::FLAGS.store(unsafe { (*infos).flags.as_raw() }, Ordering::Relaxed);
    // SAFETY: the loader's arguments are passed on.
    strike(Moment::CreatePipeline, || unsafe { create(device, cache, count, infos, allocator, pipelines) })
}

unsafe extern "system" fn create_graphics_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    pipelines: *mut vk::Pipeline,
) -> vk::Result {
    let create = next_device().create_graphics_pipelines;
    // SAFETY: the loader's arguments are passed on.
    strike(Moment::CreatePipeline, || unsafe { create(device, cache, count, infos, allocator, pipelines) })
}

unsafe extern "system" fn queue_submit(
    queue: vk::Queue,
    count: u32,
    submissions: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    if LOST.load(Ordering::Relaxed) {
        return vk::Result::ERROR_DEVICE_LOST;
    }
    // SAFETY: the loader's arguments are passed on.
    strike(Moment::Submit, || unsafe { (next_device().queue_submit)(queue, count, submissions, fence) })
}
