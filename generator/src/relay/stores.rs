//! Finds a module's stores to its outputs, and turns them into stores to private words.

use cts_gen_model::Requirement;
use cts_gen_model::case::{Plan, Step};
use cts_gen_model::pipeline::Descriptor;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::text::{self, Instruction};
use std::collections::HashMap;
use std::fmt::Write;

/// How `stage.spvasm` finds a row, in each stage.
const ROWS: [&[&str]; 3] =
    [&["%u32", "%VertexIndex"], &["%u32", "%PrimitiveId"], &["%u32", "%row_loaded", "%u32_0xffff"]];
/// With these a stage places its own points, or may end before it has passed its results on. A rounding mode holds only
/// on the way to a buffer.
const OBSTACLES: &str = "OpKill OpTerminateInvocation OpDemoteToHelperInvocation OpEmitVertex Position FragCoord \
    InstanceIndex FPRoundingMode";

/// A buffer that the shader writes.
pub struct Output {
    pub buffer: usize,
    pub scalar: Scalar,
    /// Where its values begin among the words of a row.
    pub first_word: usize,
}

/// A pointer to a vector or a scalar of an output.
struct Target {
    scalar: Scalar,
    components: usize,
    first_word: usize,
}

pub struct Stores {
    pub outputs: Vec<Output>,
    /// Those of one row.
    pub words: usize,
    /// By their ids.
    targets: HashMap<String, Target>,
}

/// A narrow scalar has the low bits of a word.
pub fn words_of(scalar: Scalar) -> usize {
    scalar.bytes().div_ceil(4)
}

pub fn is_for_stores(requirement: &Requirement) -> bool {
    ["vertexPipelineStoresAndAtomics", "fragmentStoresAndAtomics"].map(Requirement::feature).contains(requirement)
}

fn is_storage_image(descriptor: &Descriptor) -> bool {
    matches!(descriptor, Descriptor::StorageImage(_) | Descriptor::StorageTexelBuffer(_))
}

impl Stores {
    /// `None` unless each invocation only stores to its own row of each output, as `<output>` does.
    pub fn find(plan: &Plan) -> Option<Self> {
        let is_plain = plan.record.is_none() && plan.subgroup_record.is_none() && plan.addressed.is_empty();
        (is_plain && matches!(plan.steps.first(), Some(Step::Draw { .. }))).then_some(())?;
        let code = text::parse(&plan.modules[0].assembly);
        let definition = |id: &str| code.iter().find(|any| any.result.as_deref() == Some(id));
        let row = definition("%row")?;
        let ports = code.iter().filter(|any| any.opcode == "OpDecorate" && any.operand(1) == "Location");
        let mut words = code.iter().flat_map(|any| any.operands.iter().chain([&any.opcode]));
        let is_free = ROWS.iter().any(|own| row.operands == *own)
            && plan.pipelines[0].bindings.iter().all(|binding| !is_storage_image(&binding.descriptor))
            && ports.map(|any| any.operand(0)).all(|id| id == "%row_input")
            && !words.any(|word| OBSTACLES.split(' ').any(|obstacle| obstacle == word));
        is_free.then_some(())?;

        let mut stores = Self { outputs: Vec::new(), words: 0, targets: HashMap::new() };
        for (index, buffer) in plan.buffers.iter().enumerate().filter(|(_, buffer)| !buffer.read_only) {
            let (scalar, values) = (buffer.layout.element.first()?.scalar, buffer.layout.element.len());
            let variable = definition(&format!("%{}_buffer", buffer.name))?.result.as_deref()?;
            let has_array = definition(&format!("%{}_row", buffer.name)).is_some_and(|of| of.opcode == "OpTypeArray");
            for chain in users(&code, variable) {
                let place = match (&*chain.opcode, chain.operands.get(2..)?) {
                    ("OpAccessChain", [zero, row]) if zero == "%u32_0" && row == "%row" => 0,
                    ("OpAccessChain", [zero, row, place]) if zero == "%u32_0" && row == "%row" && has_array => {
                        place.strip_prefix("%u32_")?.parse().ok()?
                    }
                    _ => return None,
                };
                let pointer = chain.result.as_deref()?;
                users(&code, pointer).all(|any| any.opcode == "OpStore" && any.operand(0) == pointer).then_some(())?;
                let pointee = definition(definition(chain.operand(0))?.operand(1))?;
                let components = match &*pointee.opcode {
                    "OpTypeVector" => pointee.operand(1).parse().ok()?,
                    "OpTypeInt" | "OpTypeFloat" => 1,
                    _ => return None,
                };
                let first_word = stores.words + place * components * words_of(scalar);
                stores.targets.insert(pointer.into(), Target { scalar, components, first_word });
            }
            buffer.layout.fixed.is_empty().then_some(())?;
            stores.outputs.push(Output { buffer: index, scalar, first_word: stores.words });
            stores.words += values * words_of(scalar);
        }
        (stores.words > 0).then_some(stores)
    }

    /// The module's text as a fragment, with `%relay_main` for its entry point. It writes no buffer.
    pub fn rewrite(&self, assembly: &str) -> String {
        let mut fragment = String::new();
        for (number, mut instruction) in text::parse(assembly).into_iter().enumerate() {
            match &*instruction.opcode {
                "OpStore" if let Some(target) = self.targets.get(instruction.operand(0)) => {
                    fragment += &target.store(&format!("%relay_{number}"), instruction.operand(1));
                    continue;
                }
                // VUID-RuntimeSpirv-NonWritable-06340 and 06341
                "OpVariable" if let (Some(id), "StorageBuffer") = (&instruction.result, instruction.operand(1)) => {
                    let _ = writeln!(fragment, "OpDecorate {id} NonWritable");
                }
                // The linker lists the interface anew.
                "OpEntryPoint" => {
                    instruction.operands.truncate(3);
                    instruction.operands[1] = "%relay_main".into();
                }
                "OpExecutionMode" | "OpExecutionModeId" => instruction.operands[0] = "%relay_main".into(),
                _ => {}
            }
            instruction.write(&mut fragment);
        }
        fragment
    }
}

/// The instructions that do more than name or decorate it.
fn users<'c>(code: &'c [Instruction<'c>], id: &'c str) -> impl Iterator<Item = &'c Instruction<'c>> {
    let is_use = |any: &&Instruction| !["OpName", "OpDecorate", "OpEntryPoint"].contains(&&*any.opcode);
    code.iter().filter(is_use).filter(move |any| any.ids().any(|own| own == id))
}

impl Target {
    /// The code that stands for a store of `value`. Its ids begin with `id`.
    fn store(&self, id: &str, value: &str) -> String {
        let (mut scalar, mut value, mut code) = (self.scalar, value.to_owned(), String::new());
        // A module may be allowed to do nothing else with a narrow integer than to store or convert it.
        if scalar.is_integer() && scalar.width() < 32 {
            let wide = if self.components > 1 { format!("v{}u32", self.components) } else { "u32".into() };
            let _ = writeln!(code, "{id} = OpUConvert %{wide} {value}");
            (scalar, value) = (Scalar::unsigned(32), id.to_owned());
        }
        for component in 0..self.components {
            let own = format!("{id}_{component}");
            let _ = match self.components {
                1 => writeln!(code, "{own} = OpCopyObject %{scalar} {value}"),
                _ => writeln!(code, "{own} = OpCompositeExtract %{scalar} {value} {component}"),
            };
            let _ = match scalar.width() {
                16 => writeln!(
                    code,
                    "{own}_pair = OpCompositeConstruct %v2{scalar} {own} {own}  {own}_0 = OpBitcast %u32 {own}_pair"
                ),
                64 => writeln!(
                    code,
                    "{own}_pair = OpBitcast %v2u32 {own}
                    {own}_0 = OpCompositeExtract %u32 {own}_pair 0  {own}_1 = OpCompositeExtract %u32 {own}_pair 1"
                ),
                _ if scalar == Scalar::unsigned(32) => writeln!(code, "{own}_0 = OpCopyObject %u32 {own}"),
                _ => writeln!(code, "{own}_0 = OpBitcast %u32 {own}"),
            };
            for half in 0..words_of(scalar) {
                let word = self.first_word + component * words_of(scalar) + half;
                let (chunk, lane) = (word / 4, word % 4);
                let _ = writeln!(
                    code,
                    "{own}_{half}_at = OpAccessChain %ptr_Private_u32 %relay_words %u32_{chunk} %u32_{lane}
                    OpStore {own}_{half}_at {own}_{half}"
                );
            }
        }
        code
    }
}
