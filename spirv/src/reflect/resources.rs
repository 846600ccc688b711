//! The memory that an entry point uses.

use super::Shader;
use crate::Error;
use crate::module::{Module, id_operands};
use crate::opcode::Family;
use crate::types::{Footprint, MAX_LEAVES, Rules, Type};
use cts_gen_model::layout::Layout;
use cts_gen_model::pipeline::Descriptor;
use rspirv::dr::{Instruction, Operand};
use spirv::{Decoration, Dim, Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};
use std::fmt;

/// The `Sampled` operand of an image that is used without a sampler.
const STORAGE_IMAGE: u32 = 2;

/// Push constants, or the `VkDescriptorType` that a variable takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    PushConstants,
    StorageBuffer,
    UniformBuffer,
    StorageTexelBuffer,
    UniformTexelBuffer,
    StorageImage,
    SampledImage,
    Sampler,
    CombinedImageSampler,
    InputAttachment,
    AccelerationStructure,
    /// Such as a tensor.
    Other,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub id: Word,
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    /// The variable's type, which may be an array of descriptors. `None` for an untyped variable.
    pub of: Option<Type>,
    /// Some instruction may store to it.
    pub written: bool,
    /// The variable, or each of its members, is decorated `NonWritable`.
    pub non_writable: bool,
}

impl ResourceKind {
    pub fn of(descriptor: &Descriptor) -> Self {
        match descriptor {
            Descriptor::StorageBuffer(_) => Self::StorageBuffer,
            Descriptor::UniformBuffer(_) => Self::UniformBuffer,
            Descriptor::StorageTexelBuffer(_) => Self::StorageTexelBuffer,
            Descriptor::UniformTexelBuffer(_) => Self::UniformTexelBuffer,
            Descriptor::StorageImage(_) => Self::StorageImage,
            Descriptor::SampledImage(_) => Self::SampledImage,
            Descriptor::CombinedImageSampler(..) => Self::CombinedImageSampler,
            Descriptor::Sampler(_) => Self::Sampler,
        }
    }

    pub fn is_storage(self) -> bool {
        matches!(self, Self::StorageBuffer | Self::StorageTexelBuffer | Self::StorageImage)
    }

    pub fn has_sampler(self) -> bool {
        matches!(self, Self::Sampler | Self::CombinedImageSampler)
    }

    pub fn is_texel_buffer(self) -> bool {
        matches!(self, Self::StorageTexelBuffer | Self::UniformTexelBuffer)
    }

    /// As the names of the features and capabilities for arrays of descriptors have it.
    pub fn array_name(self) -> String {
        match self {
            Self::Sampler | Self::CombinedImageSampler => "SampledImage".into(),
            _ => format!("{self:?}"),
        }
    }

    /// Whether its variable is a block of values.
    pub fn is_block(self) -> bool {
        matches!(self, Self::PushConstants | Self::StorageBuffer | Self::UniformBuffer)
    }
}

impl fmt::Display for ResourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PushConstants => "a block of push constants",
            Self::StorageBuffer => "a storage buffer",
            Self::UniformBuffer => "a uniform buffer",
            Self::StorageTexelBuffer => "a storage texel buffer",
            Self::UniformTexelBuffer => "a uniform texel buffer",
            Self::StorageImage => "a storage image",
            Self::SampledImage => "a sampled image",
            Self::Sampler => "a sampler",
            Self::CombinedImageSampler => "a combined image sampler",
            Self::InputAttachment => "an input attachment",
            Self::AccelerationStructure => "an acceleration structure",
            Self::Other => "an opaque resource",
        })
    }
}

impl Resource {
    /// How many descriptors it takes. `None` for a runtime array of them.
    pub fn descriptors(&self) -> Option<usize> {
        match &self.of {
            Some(Type::Array(array)) => array.length,
            _ => Some(1),
        }
    }

    /// What it is, unless it is a single block of plain numbers, which a list of values can fill.
    pub fn beyond_numbers(&self) -> Option<String> {
        let kind = self.kind;
        match &self.of {
            _ if !kind.is_block() => Some(kind.to_string()),
            None => Some(format!("{kind} with no type")),
            Some(Type::Array(_)) => Some("an array of buffers".into()),
            Some(block) if block.has_pointer() => Some(format!("{kind} that holds pointers")),
            Some(block) if block.has_opaque() => Some(format!("{kind} that holds an unknown type")),
            Some(_) => None,
        }
    }

    /// What it is, unless a case can supply it: blocks of numbers and device addresses, images and samplers.
    pub fn beyond_cases(&self, module: &Module) -> Option<String> {
        match module.image_type_of(self.id) {
            Some(image) if image.is_multisampled => Some("a multisampled image".into()),
            Some(image) if image.view_kind().is_some() => None,
            _ if self.kind == ResourceKind::Sampler => None,
            _ if self.kind.is_block() && self.of.as_ref().is_some_and(|of| !of.has_opaque()) => None,
            _ => self.beyond_numbers(),
        }
    }

    /// Where the values of a block lie. Any other resource has none.
    pub fn layout(&self) -> Result<Layout, Error> {
        let block = match self.of.as_ref().filter(|_| self.kind.is_block()) {
            Some(Type::Array(descriptors)) => &descriptors.element,
            Some(block) => block,
            None => return Ok(Layout::default()),
        };
        let too_large = || Error::Limit(format!("the block %{} is past the limit of {MAX_LEAVES} scalars", self.id));
        block.layout().ok_or_else(too_large)
    }
}

impl Shader<'_> {
    /// The resources that the entry point uses statically, in the order of their declaration.
    pub fn resources(&self) -> Vec<Resource> {
        let (used, written) = self.variable_uses();
        let variables = self.variables().filter(|id| used.contains(id));
        variables.filter_map(|id| self.resource(id, written.contains(&id))).collect()
    }

    fn resource(&self, id: Word, written: bool) -> Option<Resource> {
        let module = self.module;
        let (class, pointee) = self.variable_type(id)?;
        let single = pointee.and_then(|pointee| module.without_array(pointee));
        let is_decorated = |id, decoration| module.decoration(id, decoration).is_some();
        let is_buffer_block = single.is_some_and(|(block, _)| is_decorated(block, Decoration::BufferBlock));
        let kind = match class {
            StorageClass::StorageBuffer => ResourceKind::StorageBuffer,
            StorageClass::Uniform if is_buffer_block => ResourceKind::StorageBuffer,
            StorageClass::Uniform => ResourceKind::UniformBuffer,
            StorageClass::PushConstant => ResourceKind::PushConstants,
            StorageClass::UniformConstant => single.map_or(ResourceKind::Other, |(_, of)| self.opaque_kind(of)),
            _ => return None,
        };
        let no_member_is_writable = single.is_some_and(|(block, declaration)| {
            let mut members = 0..declaration.operands.len();
            members.all(|member| module.member_decoration(block, member, Decoration::NonWritable).is_some())
        });
        let non_writable = is_decorated(id, Decoration::NonWritable) || no_member_is_writable;
        let number = |decoration| module.decoration_number(id, decoration).unwrap_or(0);
        let is_typed = module.global(id)?.class.opcode == Op::Variable;
        let writes = |(any, _): &(&Instruction, _)| matches!(any.class.opcode, Op::ImageWrite | Op::ImageTexelPointer);
        let written = match kind {
            // Of a pointer that goes through a call or a phi, only the decoration can tell.
            _ if kind.is_block() => written && !non_writable,
            _ => kind.is_storage() && self.accesses_to(id).iter().any(writes),
        };
        Some(Resource {
            id,
            kind,
            set: number(Decoration::DescriptorSet),
            binding: number(Decoration::Binding),
            of: pointee.filter(|_| is_typed).and_then(|pointee| self.declared(pointee)).cloned(),
            written,
            non_writable,
        })
    }

    /// The storage class and the data type of a global variable. An untyped one need not give the latter.
    fn variable_type(&self, id: Word) -> Option<(StorageClass, Option<Word>)> {
        let variable = self.module.global(id)?;
        match (variable.class.opcode, variable.operands.first()?) {
            (Op::UntypedVariableKHR, Operand::StorageClass(class)) => Some((*class, id_operands(variable).next())),
            _ => self.module.pointer(variable.result_type?).map(|(class, pointee)| (class, Some(pointee))),
        }
    }

    /// Vulkan, "Shader Resource and Descriptor Type Correspondence".
    pub(crate) fn opaque_kind(&self, declaration: &Instruction) -> ResourceKind {
        match (declaration.class.opcode, &declaration.operands[..]) {
            (Op::TypeImage, [_, Operand::Dim(dim), _, _, _, Operand::LiteralBit32(sampled), ..]) => {
                match (dim, *sampled == STORAGE_IMAGE) {
                    (Dim::DimBuffer, true) => ResourceKind::StorageTexelBuffer,
                    (Dim::DimBuffer, false) => ResourceKind::UniformTexelBuffer,
                    (Dim::DimSubpassData, _) => ResourceKind::InputAttachment,
                    (_, true) => ResourceKind::StorageImage,
                    (_, false) => ResourceKind::SampledImage,
                }
            }
            (Op::TypeSampledImage, [Operand::IdRef(image)]) => {
                match self.module.global(*image).map(|image| self.opaque_kind(image)) {
                    Some(ResourceKind::UniformTexelBuffer) => ResourceKind::UniformTexelBuffer,
                    _ => ResourceKind::CombinedImageSampler,
                }
            }
            (Op::TypeSampler, _) => ResourceKind::Sampler,
            (Op::TypeAccelerationStructureKHR, _) => ResourceKind::AccelerationStructure,
            _ => ResourceKind::Other,
        }
    }

    /// The module's global variables.
    pub fn variables(&self) -> impl Iterator<Item = Word> + '_ {
        let is_variable = |global: &&Instruction| matches!(global.class.opcode, Op::Variable | Op::UntypedVariableKHR);
        self.module.ir.types_global_values.iter().filter(is_variable).filter_map(|global| global.result_id)
    }

    /// The variables that are used, and those whose pointers go anywhere but to a load.
    fn variable_uses(&self) -> (HashSet<Word>, HashSet<Word>) {
        let mut roots: HashMap<Word, Word> = self.variables().map(|id| (id, id)).collect();
        let (mut used, mut written) = (HashSet::new(), HashSet::new());
        for instruction in self.module.reachable_code(&self.entry) {
            for (position, id) in id_operands(instruction).enumerate() {
                let Some(&root) = roots.get(&id) else { continue };
                used.insert(root);
                match instruction.class.opcode {
                    Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject => {
                        roots.extend(instruction.result_id.map(|id| (id, root)))
                    }
                    Op::Load
                    | Op::CooperativeMatrixLoadKHR
                    | Op::AtomicLoad
                    | Op::ArrayLength
                    | Op::PtrEqual
                    | Op::PtrNotEqual
                    | Op::PtrDiff => {}
                    _ if self.module.extended(instruction).is_some_and(|(set, _)| set.starts_with("NonSemantic.")) => {}
                    Op::CopyMemory if position == 1 => {}
                    _ => drop(written.insert(root)),
                }
            }
        }
        (used, written)
    }

    /// The Workgroup variables of a `Block` type, which all lie over each other.
    pub fn workgroup_blocks(&self) -> Vec<Word> {
        let is_block = |id: &Word| match self.variable_type(*id) {
            Some((StorageClass::Workgroup, Some(pointee))) => self.module.is_block(pointee),
            _ => false,
        };
        self.variables().filter(is_block).collect()
    }

    /// The bytes of Workgroup memory: those of the largest block, or all counted as std430 with a bool of four.
    pub fn workgroup_bytes(&self) -> u64 {
        let (used, _) = self.variable_uses();
        let types = self.variables().filter(|id| used.contains(id)).filter_map(|id| match self.variable_type(id)? {
            (StorageClass::Workgroup, pointee) => self.declared(pointee?),
            _ => None,
        });
        if !self.workgroup_blocks().is_empty() {
            return types.map(|of| of.layout().map_or(u64::MAX, |layout| layout.size(0) as u64)).max().unwrap_or(0);
        }
        types.map(|of| of.footprint(Rules::Std430)).fold(Footprint::EMPTY, Footprint::followed_by).size
    }

    /// The types that pointers into buffers with device addresses lead to, each with whether it may be stored to.
    pub fn addressed_types(&self) -> Vec<(Word, bool)> {
        let module = self.module;
        let pointee =
            |type_id| module.pointer(type_id).filter(|(class, _)| *class == StorageClass::PhysicalStorageBuffer);
        let stores = |any: &Instruction| {
            let is_write = match any.class.opcode {
                Op::AtomicLoad => false,
                Op::Store | Op::CooperativeMatrixStoreKHR | Op::CopyMemory => true,
                _ => module.opcode(any).family() == Some(Family::Atomic),
            };
            is_write && id_operands(any).next().and_then(|id| pointee(module.type_of(id)?)).is_some()
        };
        let has_stores = module.code().any(stores);
        let pointees = module.ir.types_global_values.iter().filter_map(|global| pointee(global.result_id?));
        let mut types: Vec<Word> = pointees.map(|(_, pointee)| pointee).filter(|id| module.is_block(*id)).collect();
        types.sort_unstable();
        types.dedup();
        types
            .into_iter()
            .map(|id| (id, has_stores && !module.has_on_each_member(id, Decoration::NonWritable)))
            .collect()
    }
}
