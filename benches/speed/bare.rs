//! The floor for one case: a process that only creates a device and runs one pipeline of two storage buffers.
//! It prints its peak memory.

use ash::vk;

pub fn run(module: &[u8]) {
    let words = ash::util::read_spv(&mut std::io::Cursor::new(module)).unwrap();
    // SAFETY: each handle is used with the instance or device that made it, and lives until the process ends.
    unsafe {
        let entry = ash::Entry::load().unwrap();
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None).unwrap();
        let is_cpu =
            |device: &_| instance.get_physical_device_properties(*device).device_type == vk::PhysicalDeviceType::CPU;
        let physical = instance.enumerate_physical_devices().unwrap().into_iter().min_by_key(is_cpu).unwrap();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let features = vk::PhysicalDeviceFeatures::default().shader_int16(true);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        let device = instance.create_device(physical, &info, None).unwrap();

        let kind = vk::DescriptorType::STORAGE_BUFFER;
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(kind).descriptor_count(1);
        let bindings = [0, 1].map(|number| binding.binding(number).stage_flags(vk::ShaderStageFlags::COMPUTE));
        let layouts = [device
            .create_descriptor_set_layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings), None)
            .unwrap()];
        let layout = device
            .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts), None)
            .unwrap();
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None).unwrap();
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        let pipeline = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).unwrap()[0];

        let buffer = device
            .create_buffer(&vk::BufferCreateInfo::default().size(512).usage(vk::BufferUsageFlags::STORAGE_BUFFER), None)
            .unwrap();
        let needs = device.get_buffer_memory_requirements(buffer);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(needs.memory_type_bits.trailing_zeros());
        device.bind_buffer_memory(buffer, device.allocate_memory(&info, None).unwrap(), 0).unwrap();
        let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 2 }];
        let pool = device
            .create_descriptor_pool(&vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes), None)
            .unwrap();
        let sets = device
            .allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )
            .unwrap();
        let halves = [0, 256].map(|offset| vk::DescriptorBufferInfo { buffer, offset, range: 256 });
        device.update_descriptor_sets(
            &[vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(kind).buffer_info(&halves)],
            &[],
        );

        let pool = device.create_command_pool(&vk::CommandPoolCreateInfo::default(), None).unwrap();
        let commands = device
            .allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
            )
            .unwrap();
        device.begin_command_buffer(commands[0], &vk::CommandBufferBeginInfo::default()).unwrap();
        device.cmd_bind_pipeline(commands[0], vk::PipelineBindPoint::COMPUTE, pipeline);
        device.cmd_bind_descriptor_sets(commands[0], vk::PipelineBindPoint::COMPUTE, layout, 0, &sets, &[]);
        device.cmd_dispatch(commands[0], 3, 1, 1);
        device.end_command_buffer(commands[0]).unwrap();
        let queue = device.get_device_queue(0, 0);
        device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null()).unwrap();
        device.queue_wait_idle(queue).unwrap();
        println!("{}", crate::measure::peak("self"));
        std::process::exit(0);
    }
}
