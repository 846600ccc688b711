//! Adds to a compute shader the code that writes what its atomics return into a [`Record`].

use crate::opcode::Family;
use crate::text::{self, Instruction, Section};
use crate::{Compiled, EntryPoint};
use cts_gen_input::Result;
use cts_gen_model::Version;
use cts_gen_model::observation::Record;
use cts_gen_model::scalar::Scalar;
use spirv::{Op, Word};
use std::collections::HashMap;

/// Each atomic that returns a value, with that value's type. `None` if a record cannot hold one of them.
pub fn returning_atomics(compiled: &Compiled) -> Option<Vec<(Word, Scalar)>> {
    let module = &compiled.module;
    let atomics = module.code().filter(|any| module.opcode(any).family() == Some(Family::Atomic));
    let typed = |(id, type_id): (Word, Word)| {
        let is_vector = module.global(type_id)?.class.opcode == Op::TypeVector;
        module.scalar(type_id).filter(|scalar| scalar.width() >= 32 && !is_vector).map(|scalar| (id, scalar))
    };
    atomics.filter_map(|atomic| atomic.result_id.zip(atomic.result_type)).map(typed).collect()
}

/// The record is bound to `binding` of set 0.
pub fn with_record(compiled: &Compiled, entry: &EntryPoint, record: Record, binding: u32) -> Result<Compiled> {
    let instructions = text::parse(&compiled.text);
    let version = compiled.module.version;
    let mut additions = Additions::new(&instructions, version, record, binding);
    let atomics: HashMap<String, Scalar> = (returning_atomics(compiled).into_iter().flatten())
        .map(|(id, scalar)| (format!("%{}", compiled.names.name(id)), scalar))
        .collect();
    let function = format!("%{}", compiled.names.name(entry.function));
    let mut text = String::new();
    for mut instruction in instructions.iter().cloned() {
        if Section::of(&instruction.opcode) > Section::Annotations {
            text += &std::mem::take(&mut additions.annotations);
        }
        if instruction.opcode == "OpFunction" {
            text += &std::mem::take(&mut additions.globals);
        }
        if instruction.opcode == "OpEntryPoint" && instruction.operand(1) == function {
            // From SPIR-V 1.4 it lists every global variable.
            let buffer = (version >= Version(1, 4)).then_some("%cts_record".to_owned());
            let ids = [additions.invocation.clone()].into_iter().chain(buffer);
            let missing: Vec<String> = ids.filter(|id| instruction.ids().all(|listed| listed != id)).collect();
            instruction.operands.extend(missing.into_iter().map(Into::into));
        }
        instruction.write(&mut text);
        if let Some((id, scalar)) = instruction.result.as_deref().and_then(|id| atomics.get_key_value(id)) {
            text::parse(&additions.recording(id, *scalar)).iter().for_each(|added| added.write(&mut text));
        }
    }
    Compiled::new(text, version)
}

struct Additions {
    annotations: String,
    globals: String,
    record: Record,
    /// The ids of types, and of the variable with `GlobalInvocationId` and its type. The module may have them already.
    bool: String,
    u32: String,
    v2u32: String,
    v3u32: String,
    invocation: String,
    invocation_type: String,
}

impl Additions {
    fn new(module: &[Instruction], version: Version, record: Record, binding: u32) -> Self {
        let mut globals = String::new();
        let mut declare = |name: &str, opcode: &str, operands: &[&str]| {
            let found = module.iter().find(|any| any.opcode == opcode && any.operands == operands);
            found.and_then(|any| any.result.as_deref()).map(str::to_owned).unwrap_or_else(|| {
                globals += &format!("%cts_{name} = {opcode} {}\n", operands.join(" "));
                format!("%cts_{name}")
            })
        };
        let (bool, u32) = (declare("bool", "OpTypeBool", &[]), declare("u32", "OpTypeInt", &["32", "0"]));
        let [v2u32, v3u32] = ["2", "3"].map(|size| declare(&format!("v{size}u32"), "OpTypeVector", &[&u32, size]));
        let (class, block) =
            if version >= Version(1, 3) { ("StorageBuffer", "Block") } else { ("Uniform", "BufferBlock") };
        let mut annotations = format!(
            "OpDecorate %cts_words ArrayStride 4\nOpDecorate %cts_block {block}\nOpMemberDecorate %cts_block 0 Offset 0\n\
             OpDecorate %cts_record DescriptorSet 0\nOpDecorate %cts_record Binding {binding}\n"
        );
        globals += &format!(
            "%cts_words = OpTypeRuntimeArray {u32}\n%cts_block = OpTypeStruct %cts_words\n\
             %cts_to_block = OpTypePointer {class} %cts_block\n%cts_to_word = OpTypePointer {class} {u32}\n\
             %cts_record = OpVariable %cts_to_block {class}\n"
        );
        let Record { capacity, words, height, depth, .. } = record;
        let numbers =
            [("0", 0), ("1", 1), ("capacity", capacity), ("size", words), ("height", height), ("depth", depth)];
        for (name, number) in numbers.into_iter().chain([("stride", record.stride() as u32)]) {
            globals += &format!("%cts_{name} = OpConstant {u32} {number}\n");
        }
        let (invocation, invocation_type) = global_invocation_id(module).unwrap_or_else(|| {
            annotations += "OpDecorate %cts_invocation BuiltIn GlobalInvocationId\n";
            globals +=
                &format!("%cts_to_id = OpTypePointer Input {v3u32}\n%cts_invocation = OpVariable %cts_to_id Input\n");
            ("%cts_invocation".into(), v3u32.clone())
        });
        Self { annotations, globals, record, bool, u32, v2u32, v3u32, invocation, invocation_type }
    }

    /// A value past the capacity overwrites the first, and the count shows that.
    fn recording(&self, id: &str, scalar: Scalar) -> String {
        let Self { bool, u32, v2u32, v3u32, invocation, invocation_type, .. } = self;
        let cast = |is_same: bool| if is_same { "OpCopyObject" } else { "OpBitcast" };
        let (own, id_cast) = (format!("%cts_{}", &id[1..]), cast(invocation_type == v3u32));
        let mut text = format!(
            "{own}_loaded = OpLoad {invocation_type} {invocation}
             {own}_id = {id_cast} {v3u32} {own}_loaded
             {own}_x = OpCompositeExtract {u32} {own}_id 0
             {own}_y = OpCompositeExtract {u32} {own}_id 1
             {own}_z = OpCompositeExtract {u32} {own}_id 2
             {own}_columns = OpIMul {u32} {own}_x %cts_height
             {own}_plane = OpIAdd {u32} {own}_columns {own}_y
             {own}_planes = OpIMul {u32} {own}_plane %cts_depth
             {own}_number = OpIAdd {u32} {own}_planes {own}_z
             {own}_start = OpIMul {u32} {own}_number %cts_stride
             {own}_count_at = OpAccessChain %cts_to_word %cts_record %cts_0 {own}_start
             {own}_count = OpLoad {u32} {own}_count_at
             {own}_next = OpIAdd {u32} {own}_count %cts_1
             OpStore {own}_count_at {own}_next
             {own}_fits = OpULessThan {bool} {own}_count %cts_capacity
             {own}_slot = OpSelect {u32} {own}_fits {own}_count %cts_0
             {own}_skipped = OpIMul {u32} {own}_slot %cts_size
             {own}_place_0 = OpIAdd {u32} {own}_start {own}_skipped\n"
        );
        text += &match scalar.width() {
            32 => format!("{own}_word_1 = {} {u32} {id}\n", cast(scalar == Scalar::U32)),
            _ => format!(
                "{own}_halves = OpBitcast {v2u32} {id}
                 {own}_word_1 = OpCompositeExtract {u32} {own}_halves 0
                 {own}_word_2 = OpCompositeExtract {u32} {own}_halves 1\n"
            ),
        };
        for word in 1..=self.record.words.min(scalar.width() / 32) {
            text += &format!(
                "{own}_place_{word} = OpIAdd {u32} {own}_place_{} %cts_1
                 {own}_at_{word} = OpAccessChain %cts_to_word %cts_record %cts_0 {own}_place_{word}
                 OpStore {own}_at_{word} {own}_word_{word}\n",
                word - 1
            );
        }
        text
    }
}

/// The variable and its type.
fn global_invocation_id(module: &[Instruction]) -> Option<(String, String)> {
    let definition = |id: &str| module.iter().find(|any| any.result.as_deref() == Some(id));
    let decoration = module.iter().find(|any| any.opcode == "OpDecorate" && any.operand(2) == "GlobalInvocationId")?;
    let pointer = definition(definition(decoration.operand(0))?.operand(0))?;
    Some((decoration.operand(0).to_owned(), pointer.operand(1).to_owned()))
}
