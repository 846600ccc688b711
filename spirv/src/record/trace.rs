//! Has a compute shader write down the blocks that each invocation enters, and the results of its instructions.
//!
//! The added code does no arithmetic, since that may be just what the compiler gets wrong. A table says where each
//! invocation's next entry goes, and which place follows each. That cursor is volatile and in a buffer, since lavapipe
//! 22 loses a variable's value in an invocation that leaves a loop early.

use super::additions::Additions;
use crate::text::{self, Instruction};
use crate::types::Numeric;
use crate::{Compiled, Module, Shader, id_operands};
use cts_gen_input::Result;
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use spirv::{Op, Word};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// A larger value is seen only as its parts are taken out.
const MOST_SCALARS: usize = 16;

/// A block takes one, and a value as many as its words fill.
pub type Entry = [u32; 4];

/// What each entry holds at first. No block gives it, nor any value that leaves a word unused.
pub const UNWRITTEN: Entry = [0x6e6f_7420, 0x7772_6974, 0x7465_6e20, 0x7965_742e];

/// What is written down.
#[derive(Clone, Debug)]
pub struct Sites {
    /// The scalars of each result.
    pub values: BTreeMap<Word, Vec<Scalar>>,
    pub has_blocks: bool,
}

impl Sites {
    pub fn all(shader: &Shader) -> Self {
        let module = shader.module;
        let site = |any: &rspirv::dr::Instruction| {
            let (id, type_id) = any.result_id.zip(any.result_type).filter(|_| any.class.opcode != Op::Undef)?;
            let of = shader.declared(type_id).filter(|of| (1..=MOST_SCALARS).contains(&of.leaves()))?;
            vectors_in(shader, type_id).map(|_| (id, of.scalars()))
        };
        Self { values: module.reachable_code(&shader.entry).into_iter().filter_map(site).collect(), has_blocks: true }
    }

    /// Only the values, and of those the ones from `part.start` to `part.end` in `whole`.
    pub fn part(self, part: Range<usize>, whole: usize) -> Self {
        let [start, end] = [part.start, part.end].map(|place| place * self.values.len() / whole);
        Self { values: self.values.into_iter().take(end).skip(start).collect(), has_blocks: false }
    }
}

pub fn block_entry(label: Word) -> Entry {
    [label; 4]
}

/// The type as which a scalar is written down.
pub fn traced_scalar(scalar: Scalar) -> Scalar {
    if scalar.format().is_some() && scalar.width() < 32 { Scalar::Float(FloatFormat::F32) } else { scalar }
}

fn words_of(scalar: Scalar) -> usize {
    scalar.width().div_ceil(32) as usize
}

pub fn entries_of(scalars: &[Scalar]) -> usize {
    scalars.iter().map(|scalar| words_of(*scalar)).sum::<usize>().div_ceil(4)
}

/// Each is of its [`traced_scalar`].
pub fn traced_values(scalars: &[Scalar], entries: &[Entry]) -> Vec<u64> {
    let mut words = entries.as_flattened().iter().map(|word| u64::from(*word));
    let value = |scalar: &Scalar| {
        let bits =
            words.by_ref().take(words_of(*scalar)).zip([0, 32]).fold(0, |all, (word, shift)| all | word << shift);
        bits & traced_scalar(*scalar).mask()
    };
    scalars.iter().map(value).collect()
}

/// A scalar or a vector within a value: its indices, the id of its type, and that type.
type Vector = (Vec<usize>, Word, Numeric);

/// `None` if the type holds anything but numbers.
fn vectors_in(shader: &Shader, type_id: Word) -> Option<Vec<Vector>> {
    let (declaration, of) = (shader.module.global(type_id)?, shader.declared(type_id)?);
    let parts: Vec<Word> = match declaration.class.opcode {
        Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector => {
            return Some(vec![(Vec::new(), type_id, of.numeric()?)]);
        }
        Op::TypeStruct => id_operands(declaration).collect(),
        Op::TypeMatrix | Op::TypeArray => vec![id_operands(declaration).next()?; of.elements()?.1?],
        _ => return None,
    };
    let mut all = Vec::new();
    for (index, part) in parts.into_iter().enumerate() {
        let within = vectors_in(shader, part)?.into_iter();
        all.extend(within.map(|(indices, id, numeric)| ([&[index], &indices[..]].concat(), id, numeric)));
    }
    Some(all)
}

/// `recorded` is `original`, perhaps with other records added. The trace is bound to `binding` of set 0, and the table
/// to the next: a word for each of the invocations of `extent`, with x the fastest, and then one for each entry.
pub fn with_trace(
    recorded: &Compiled,
    (original, shader): (&Compiled, &Shader),
    sites: &Sites,
    extent: [u32; 3],
    binding: u32,
) -> Result<Compiled> {
    let (instructions, version) = (text::parse(&recorded.text), recorded.module.version);
    let mut additions = Additions::new(&instructions, version, "trace", binding, 4);
    declare(&mut additions, extent, binding + 1);
    let name = |id: Word| format!("%{}", original.names.name(id));
    let mut notes: HashMap<String, String> = HashMap::new();
    for &id in sites.values.keys() {
        notes.insert(name(id), of_value(&mut additions, shader, id, &name));
    }
    for label in labels(&original.module).filter(|_| sites.has_blocks) {
        additions.constants(&[(&format!("label_{label}"), label)]);
        let words = vec![format!("$label_{label}"); 4];
        notes.insert(name(label), noting(&format!("$at_{label}"), &words));
    }
    let (main, mut edited, mut pending) = (name(shader.entry.function), Vec::new(), String::new());
    for (at, instruction) in instructions.iter().enumerate() {
        edited.push(instruction.clone());
        pending.extend(instruction.result.as_deref().and_then(|id| notes.remove(id)));
        if may_be_followed(&instructions[at..]) {
            edited.extend(additions.resolve(&std::mem::take(&mut pending)));
        }
    }
    let note = note_function(&mut additions);
    edited.extend(additions.resolve(&note));
    Compiled::new(additions.merge(edited, &main), version)
}

fn labels(module: &Module) -> impl Iterator<Item = Word> {
    module.ir.functions.iter().flat_map(|function| &function.blocks).filter_map(|block| block.label_id())
}

/// Phis and variables come first in their block.
fn may_be_followed(from: &[Instruction]) -> bool {
    let next = from[1..].iter().find(|any| !["OpLine", "OpNoLine"].contains(&&*any.opcode));
    let is_early = |any: &Instruction| ["OpPhi", "OpVariable", "OpLabel"].contains(&&*any.opcode);
    next.is_some_and(|next| !is_early(next))
}

fn note_function(additions: &mut Additions) -> String {
    let id = additions.load_input("$id", "$v3u32", "BuiltIn GlobalInvocationId", false);
    format!(
        "$note = OpFunction $void None $noting
         $entry = OpFunctionParameter $v4u32
         $body = OpLabel
         {id}
         $x = OpCompositeExtract $u32 $id 0
         $y = OpCompositeExtract $u32 $id 1
         $z = OpCompositeExtract $u32 $id 2
         $cursor = OpAccessChain $to_word $table $0 $z $y $x
         $place = OpLoad $u32 $cursor Volatile
         $entry_at = OpAccessChain $to_entry $record $0 $place
         OpStore $entry_at $entry
         $next_at = OpAccessChain $to_word $table $1 $place
         $next = OpLoad $u32 $next_at
         OpStore $cursor $next Volatile
         OpReturn
         OpFunctionEnd"
    )
}

fn declare(additions: &mut Additions, [width, height, depth]: [u32; 3], binding: u32) {
    additions.constants(&[("0", 0), ("1", 1), ("width", width), ("height", height), ("depth", depth)]);
    let (class, block) = additions.storage();
    additions.unique("$noting = OpTypeFunction $void $v4u32");
    additions.declare(&format!(
        "$to_entry = OpTypePointer {class} $v4u32
         $line = OpTypeArray $u32 $width
         $plane = OpTypeArray $line $height
         $cursors = OpTypeArray $plane $depth
         $links = OpTypeRuntimeArray $u32
         $table_block = OpTypeStruct $cursors $links
         OpDecorate $line ArrayStride 4
         OpDecorate $plane ArrayStride {}
         OpDecorate $cursors ArrayStride {}
         OpDecorate $links ArrayStride 4
         OpDecorate $table_block {block}
         OpMemberDecorate $table_block 0 Offset 0
         OpMemberDecorate $table_block 1 Offset {}
         OpDecorate $table DescriptorSet 0
         OpDecorate $table Binding {binding}",
        4 * width,
        4 * width * height,
        4 * width * height * depth
    ));
    additions.variable("$table", class, "$table_block");
}

fn of_value(additions: &mut Additions, shader: &Shader, id: Word, name: &dyn Fn(Word) -> String) -> String {
    let vectors = shader.module.type_of(id).and_then(|of| vectors_in(shader, of)).unwrap_or_default();
    let (mut code, mut words) = (String::new(), Vec::new());
    for (number, (indices, type_id, numeric)) in vectors.into_iter().enumerate() {
        let (own, mut value) = (format!("$of_{id}_{number}"), name(id));
        if !indices.is_empty() {
            let indices: Vec<String> = indices.iter().map(usize::to_string).collect();
            code += &format!("{own} = OpCompositeExtract {} {value} {}\n", name(type_id), indices.join(" "));
            value = own.clone();
        }
        let declaration = shader.module.global(type_id);
        let scalar_type = name(declaration.and_then(|vector| id_operands(vector).next()).unwrap_or(type_id));
        code += &as_words(additions, &own, (&value, numeric, &scalar_type), &mut words);
    }
    code + &noting(&format!("$for_{id}"), &words)
}

/// A narrow type may be one that can only be converted, so a vector is widened before it is taken apart.
fn as_words(
    additions: &mut Additions,
    own: &str,
    (value, numeric, scalar_type): (&str, Numeric, &str),
    words: &mut Vec<String>,
) -> String {
    let (mut code, mut value, mut scalar_type) = (String::new(), value.to_owned(), scalar_type.to_owned());
    let Numeric { scalar, components, .. } = numeric;
    if scalar != Scalar::Bool && scalar.width() < 32 {
        let (conversion, wide) = if scalar.is_integer() { ("OpUConvert", "u32") } else { ("OpFConvert", "f32") };
        additions.unique("$f32 = OpTypeFloat 32");
        (2..=4).for_each(|size| additions.unique(&format!("$v{size}f32 = OpTypeVector $f32 {size}")));
        let vector = if components > 1 { format!("v{components}") } else { String::new() };
        code += &format!("{own}_wide = {conversion} ${vector}{wide} {value}\n");
        (value, scalar_type) = (format!("{own}_wide"), format!("${wide}"));
    }
    for component in 0..components {
        let (own, mut part) = (format!("{own}_{component}"), value.clone());
        if components > 1 {
            code += &format!("{own} = OpCompositeExtract {scalar_type} {value} {component}\n");
            part = own.clone();
        }
        match scalar {
            Scalar::Bool => code += &format!("{own}_0 = OpSelect $u32 {part} $1 $0\n"),
            _ if scalar.width() == 64 => {
                code += &format!(
                    "{own}_halves = OpBitcast $v2u32 {part}
                     {own}_0 = OpCompositeExtract $u32 {own}_halves 0
                     {own}_1 = OpCompositeExtract $u32 {own}_halves 1\n"
                )
            }
            _ if scalar == Scalar::U32 || scalar_type == "$u32" => {
                code += &format!("{own}_0 = OpCopyObject $u32 {part}\n")
            }
            _ => code += &format!("{own}_0 = OpBitcast $u32 {part}\n"),
        }
        words.extend((0..words_of(scalar)).map(|word| format!("{own}_{word}")));
    }
    code
}

fn noting(own: &str, words: &[String]) -> String {
    let call = |(number, words): (usize, &[String])| {
        let (words, padding) = (words.join(" "), " $0".repeat(4 - words.len()));
        format!(
            "{own}_entry_{number} = OpCompositeConstruct $v4u32 {words}{padding}
             {own}_call_{number} = OpFunctionCall $void $note {own}_entry_{number}\n"
        )
    };
    words.chunks(4).enumerate().map(call).collect()
}
