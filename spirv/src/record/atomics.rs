//! Has a compute shader write what its atomics return into a [`Record`].

use super::additions::Additions;
use crate::opcode::Family;
use crate::{Compiled, EntryPoint, text};
use cts_gen_input::Result;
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
pub fn with_atomics_record(compiled: &Compiled, entry: &EntryPoint, record: Record, binding: u32) -> Result<Compiled> {
    let (instructions, version) = (text::parse(&compiled.text), compiled.module.version);
    let mut additions = Additions::new(&instructions, version, "atomic", binding, 1);
    let Record { capacity, words, height, depth, .. } = record;
    additions.constants(&[("0", 0), ("1", 1), ("capacity", capacity), ("size", words)]);
    additions.constants(&[("height", height), ("depth", depth), ("stride", record.stride() as u32)]);
    let atomics: HashMap<String, Scalar> = (returning_atomics(compiled).into_iter().flatten())
        .map(|(id, scalar)| (format!("%{}", compiled.names.name(id)), scalar))
        .collect();
    let mut edited = Vec::new();
    for instruction in &instructions {
        edited.push(instruction.clone());
        if let Some((id, scalar)) = instruction.result.as_deref().and_then(|id| atomics.get_key_value(id)) {
            let code = recording(&mut additions, id, *scalar);
            edited.extend(additions.resolve(&code));
        }
    }
    Compiled::new(additions.merge(edited, &format!("%{}", compiled.names.name(entry.function))), version)
}

/// A value past the capacity overwrites the first, and the count shows that.
fn recording(additions: &mut Additions, id: &str, scalar: Scalar) -> String {
    let own = format!("$of_{}", &id[1..]);
    let mut text = additions.start_in_dispatch(&own);
    text += &format!(
        "{own}_count_at = OpAccessChain $to_word $record $0 {own}_start
         {own}_count = OpLoad $u32 {own}_count_at
         {own}_next = OpIAdd $u32 {own}_count $1
         OpStore {own}_count_at {own}_next
         {own}_fits = OpULessThan $bool {own}_count $capacity
         {own}_slot = OpSelect $u32 {own}_fits {own}_count $0
         {own}_skipped = OpIMul $u32 {own}_slot $size
         {own}_place_0 = OpIAdd $u32 {own}_start {own}_skipped\n"
    );
    text += &match scalar.width() {
        32 if scalar == Scalar::U32 => format!("{own}_word_1 = OpCopyObject $u32 {id}\n"),
        32 => format!("{own}_word_1 = OpBitcast $u32 {id}\n"),
        _ => format!(
            "{own}_halves = OpBitcast $v2u32 {id}
             {own}_word_1 = OpCompositeExtract $u32 {own}_halves 0
             {own}_word_2 = OpCompositeExtract $u32 {own}_halves 1\n"
        ),
    };
    for word in 1..=scalar.width() / 32 {
        text += &format!(
            "{own}_place_{word} = OpIAdd $u32 {own}_place_{} $1
             {own}_at_{word} = OpAccessChain $to_word $record $0 {own}_place_{word}
             OpStore {own}_at_{word} {own}_word_{word}\n",
            word - 1
        );
    }
    text
}
