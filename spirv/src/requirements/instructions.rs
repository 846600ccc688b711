//! Features that depend on an instruction's types, storage class or scope.

use super::Needs;
use crate::opcode::Family;
use crate::{ResourceKind, Shader};
use cts_gen_model::Requirement;
use cts_gen_model::scalar::Scalar;
use rspirv::dr::{Instruction, Operand};
use spirv::{Decoration, Op, Scope, StorageClass};

pub fn add(shader: &Shader, needs: &mut Needs) {
    let module = shader.module;
    let has_memory_model = needs.contains(&Requirement::feature("vulkanMemoryModel"));
    for instruction in module.code() {
        match module.opcode(instruction).family() {
            Some(Family::Atomic) => needs.extend(atomic(shader, instruction)),
            _ => needs.extend(descriptor_indexing(shader, instruction)),
        }
        // VUID-RuntimeSpirv-vulkanMemoryModel-06265
        let is_device = |operand: &Operand| matches!(operand, Operand::IdScope(id) if shader.number(*id) == Some(Scope::Device as u64));
        if has_memory_model && instruction.operands.iter().any(is_device) {
            needs.insert(Requirement::feature("vulkanMemoryModelDeviceScope"));
        }
    }
    // VUID-RuntimeSpirv-shaderZeroInitializeWorkgroupMemory-06372
    let mut variables = module.ir.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable);
    if variables.any(|variable| matches!(variable.operands[..], [Operand::StorageClass(StorageClass::Workgroup), _])) {
        needs.insert(Requirement::feature("shaderZeroInitializeWorkgroupMemory"));
    }
}

/// Vulkan, "Descriptor Set Interface". glslang declares no capability for a dynamically uniform index.
fn descriptor_indexing(shader: &Shader, chain: &Instruction) -> Option<Requirement> {
    let module = shader.module;
    if !matches!(chain.class.opcode, Op::AccessChain | Op::InBoundsAccessChain) {
        return None;
    }
    let [base, index] = [0, 1].map(|place| chain.operands.get(place).and_then(Operand::id_ref_any));
    let (class, pointee) = module.pointer(module.type_of(base?)?)?;
    let element = module.block_of(base?).filter(|element| *element != pointee)?;
    let kind = match class {
        StorageClass::UniformConstant => shader.opaque_kind(module.global(element)?),
        _ if !module.is_block(element) || [StorageClass::Input, StorageClass::Output].contains(&class) => return None,
        StorageClass::Uniform if module.decoration(element, Decoration::BufferBlock).is_none() => {
            ResourceKind::UniformBuffer
        }
        _ => ResourceKind::StorageBuffer,
    };
    let is_known = ![ResourceKind::AccelerationStructure, ResourceKind::Other].contains(&kind);
    let feature = format!("shader{}ArrayDynamicIndexing", kind.array_name());
    (is_known && module.global(index?).is_none()).then_some(Requirement::Feature(feature))
}

/// VUID-RuntimeSpirv-None-06278 to 06287, and 06335 to 06339.
fn atomic(shader: &Shader, instruction: &Instruction) -> Option<Requirement> {
    let module = shader.module;
    let (class, pointee) = module.pointer(module.type_of(instruction.operands.first()?.id_ref_any()?)?)?;
    let memory = match class {
        StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => "Shared",
        StorageClass::Image => "Image",
        _ => "Buffer",
    };
    let operation = match instruction.class.opcode {
        Op::AtomicFAddEXT => "AtomicAdd",
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
        _ => "Atomics",
    };
    Some(Requirement::Feature(match module.scalar(pointee)? {
        Scalar::Float(_) if module.global(pointee)?.class.opcode == Op::TypeVector => {
            "shaderFloat16VectorAtomics".into()
        }
        Scalar::Float(format) => format!("shader{memory}Float{}{operation}", format.width()),
        Scalar::Int { width: 64, .. } => format!("shader{memory}Int64Atomics"),
        _ => return None,
    }))
}
