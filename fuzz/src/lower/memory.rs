//! Declares memories, and loads and stores through them. Values have no layout, so they are copied to and from it.

use super::Lowering;
use crate::code;
use crate::program::{Buffer, Keeper};
use crate::tree::{Class, Extent, Id, Index, Kind, Memory, Place};
use cts_gen_generator::emit::restated::number;
use cts_gen_model::Version;
use cts_gen_spirv::types::{Member, Type};

/// The version that has `OpCopyLogical`.
const COPY_LOGICAL: Version = Version(1, 4);

/// A memory's element with its layout, and the type of its variable.
fn types(memory: &Memory, local_size: u32) -> (Type, Type) {
    if !memory.class.has_layout() {
        let (element, is_array) = (memory.element.plain(), memory.extent == Extent::Invocations);
        let whole =
            if is_array { Type::array(element.clone(), Some(local_size as usize), None) } else { element.clone() };
        return (element, whole);
    }
    let placed = memory.placement.place(&Member::new(memory.element.clone())).expect("nothing is placed by hand");
    let element = placed.member.of.clone();
    let is_array = memory.extent == Extent::Rows;
    let of = if is_array { Type::array(element.clone(), None, Some(placed.stride)) } else { element.clone() };
    (element, Type::structure(vec![Member { of, offset: Some(0), ..placed.member }]))
}

fn buffer(memory: &Memory, variable: &str) -> Buffer {
    let scalars = memory.element.scalars();
    let keeper = match memory.class {
        Class::PhysicalStorageBuffer => Keeper::Address,
        _ => Keeper::Variables(vec![variable.into()]),
    };
    let empty = Buffer { keeper, ..Buffer::named(&memory.name) };
    if memory.extent == Extent::Rows {
        return Buffer { element: scalars, by_row: memory.values.clone(), ..empty };
    }
    Buffer { fixed: scalars.iter().zip(&memory.values).map(|(scalar, bits)| number(*scalar, *bits)).collect(), ..empty }
}

impl Lowering<'_> {
    /// The pointer to all of the memory, and the type of its element.
    fn root(&mut self, memory: &Memory) -> (Id, Type) {
        let (name, class, (element, whole)) = (&memory.name, memory.class, types(memory, self.tree.local_size));
        if !class.has_layout() {
            let pointer = format!("%ptr_{class:?}_{}", &self.type_id(&Kind::of(&whole))[1..]);
            if class != Class::Function {
                self.declare(&format!("%{name} = OpVariable {pointer} {class:?}"));
                return (format!("%{name}"), element);
            }
            // A function that was inlined once, and is also called, has its memories in two places.
            let id = format!("%{name}{}", &self.function[1..]);
            if self.locals.insert(id.clone()) {
                self.define(&id, "OpVariable", &[&pointer, "Function"]);
            }
            return (id, element);
        }
        let (block, variable) = (format!("{name}_block"), format!("%{name}_buffer"));
        if !self.buffers.contains_key(name) {
            self.declare(&whole.declare(&block));
            self.declare(&format!("OpDecorate %{block} Block"));
            if !memory.is_written && matches!(class, Class::StorageBuffer | Class::PhysicalStorageBuffer) {
                self.declare(&format!("OpMemberDecorate %{block} 0 NonWritable"));
            }
            self.buffers.insert(name.clone(), buffer(memory, &variable));
        }
        if class == Class::PhysicalStorageBuffer {
            return (self.address(name), element);
        }
        self.declare(&format!("{variable} = OpVariable %ptr_{class:?}_{block} {class:?}"));
        (variable, element)
    }

    /// Loads the address of a memory from a buffer of its own.
    fn address(&mut self, name: &str) -> Id {
        let (holder, pointer) = (format!("{name}at"), format!("ptr_PhysicalStorageBuffer_{name}_block"));
        let variable = format!("%{holder}_buffer");
        self.declare(&format!(
            "%{holder}_block = OpTypeStruct %{pointer}\nOpDecorate %{holder}_block Block\n\
             OpMemberDecorate %{holder}_block 0 Offset 0\nOpMemberDecorate %{holder}_block 0 NonWritable\n\
             {variable} = OpVariable %ptr_StorageBuffer_{holder}_block StorageBuffer"
        ));
        let (fixed, keeper) = (vec![format!("address({name}, 0)")], Keeper::Variables(vec![variable.clone()]));
        self.buffers.insert(holder.clone(), Buffer { fixed, keeper, ..Buffer::named(&holder) });
        let at = self.op("OpAccessChain", &[&format!("%ptr_StorageBuffer_{pointer}"), &variable, "%u32_0"]);
        self.op("OpLoad", &[&format!("%{pointer}"), &at])
    }

    fn index(&mut self, index: &Index, length: usize) -> Id {
        match index {
            Index::Literal(number) => format!("%u32_{number}"),
            Index::Exact(id) => self.value(id),
            Index::Guarded { id, kind, guard } => {
                let (of, id) = (format!("%{kind}"), self.value(id));
                let limit = |number: usize| code::constant(*kind, &[number as u64]);
                match *guard {
                    "UMin" => self.op("OpExtInst", &[&of, "%glsl", "UMin", &id, &limit(length - 1)]),
                    _ if length.is_power_of_two() => self.op("OpBitwiseAnd", &[&of, &id, &limit(length - 1)]),
                    _ => self.op("OpUMod", &[&of, &id, &limit(length)]),
                }
            }
        }
    }

    fn chain(&mut self, memory: &Memory, steps: &[Index]) -> (Id, Type) {
        let ((root, mut part), class) = (self.root(memory), memory.class);
        let mut indices = Vec::from_iter(class.has_layout().then(|| "%u32_0".to_owned()));
        let (outer, inner) = steps.split_at(usize::from(memory.extent != Extent::One));
        indices.extend(outer.first().map(|index| self.index(index, self.tree.local_size as usize)));
        for index in inner {
            let length = part.elements().and_then(|(_, length)| length).unwrap_or_default();
            indices.push(self.index(index, length));
            let number = if let Index::Literal(number) = index { *number } else { 0 };
            part = part.part(number).expect("a place lies within its memory").0;
        }
        if indices.is_empty() {
            return (root, part);
        }
        let pointer = format!("%ptr_{class:?}_{}", part.id());
        let operands: Vec<&str> = [&pointer, &root].into_iter().chain(&indices).map(String::as_str).collect();
        (self.op("OpAccessChain", &operands), part)
    }

    /// With the type that it points to.
    pub(super) fn pointer(&mut self, place: &Place) -> (Id, Type) {
        let memory = self.tree.memory(&place.memory);
        let (pointer, part) = self.chain(memory, &place.steps);
        let Some((condition, steps)) = &place.otherwise else { return (pointer, part) };
        match memory.class {
            Class::StorageBuffer => self.declare("OpCapability VariablePointersStorageBuffer"),
            Class::Workgroup => self.declare("OpCapability VariablePointers"),
            _ => {}
        }
        let ((other, _), of) = (self.chain(memory, steps), format!("%ptr_{:?}_{}", memory.class, part.id()));
        (self.op("OpSelect", &[&of, &self.value(condition), &pointer, &other]), part)
    }

    /// VUID-StandaloneSpirv-PhysicalStorageBuffer64-04708
    fn alignment(&self, place: &Place, part: &Type) -> Vec<String> {
        let widest = part.scalars().iter().map(|scalar| scalar.bytes()).max().unwrap_or(1);
        let is_physical = self.tree.memory(&place.memory).class == Class::PhysicalStorageBuffer;
        if is_physical { vec!["Aligned".into(), widest.to_string()] } else { Vec::new() }
    }

    fn access(&mut self, result: &str, opcode: &str, operands: [&str; 2], (place, part): (&Place, &Type)) {
        let alignment = self.alignment(place, part);
        let all: Vec<&str> = operands.into_iter().chain(alignment.iter().map(String::as_str)).collect();
        self.define(result, opcode, &all);
    }

    /// Changes a value's layout: at once, or member by member as front ends do before there is an instruction for it.
    fn relaid(&mut self, value: Id, from: &Type, to: &Type) -> Id {
        let of = format!("%{}", to.id());
        if from.id() == to.id() {
            return value;
        }
        self.declare(&to.declare(&of[1..]));
        if self.tree.spirv >= COPY_LOGICAL {
            return self.op("OpCopyLogical", &[&of, &value]);
        }
        let mut operands = vec![of];
        for (index, ((old, _), (new, _))) in (0..).map_while(|index| from.part(index).zip(to.part(index))).enumerate() {
            let member = self.op("OpCompositeExtract", &[&format!("%{}", old.id()), &value, &index.to_string()]);
            operands.push(self.relaid(member, &old, &new));
        }
        self.op("OpCompositeConstruct", &operands.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub(super) fn load(&mut self, result: &str, place: &Place) {
        let (pointer, part) = self.pointer(place);
        self.access(result, "OpLoad", [&format!("%{}", part.id()), &pointer], (place, &part));
        let plain = self.relaid(result.into(), &part, &part.plain());
        self.aliases.insert(result.into(), plain);
    }

    pub(super) fn store(&mut self, place: &Place, value: &str) {
        let (pointer, part) = self.pointer(place);
        let value = self.relaid(self.value(value), &part.plain(), &part);
        self.access("", "OpStore", [&pointer, &value], (place, &part));
    }

    pub(super) fn copy(&mut self, to: &Place, from: &Place) {
        let ((target, new), (source, old), loaded) = (self.pointer(to), self.pointer(from), self.fresh());
        let is_plain = self.alignment(to, &new).is_empty() && self.alignment(from, &old).is_empty();
        if is_plain && old.id() == new.id() {
            return self.emit("OpCopyMemory", &[&target, &source]);
        }
        self.access(&loaded, "OpLoad", [&format!("%{}", old.id()), &source], (from, &old));
        let value = self.relaid(loaded, &old, &new);
        self.access("", "OpStore", [&target, &value], (to, &new));
    }
}
