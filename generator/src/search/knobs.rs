//! What a search may turn: specialization constants, single parameters, the columns of arrays, and the sizes of images.

use crate::inputs::buffers::{BufferRecipe, Preset};
use crate::inputs::recipe::Recipe;
use cts_gen_model::layout::Field;
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::texel::Numeric as Encoding;
use cts_gen_reference::execution::Bound;
use cts_gen_spirv::types::{Numeric, Type};
use cts_gen_spirv::{Module, Shader, SpecConstant, id_operands};
use spirv::{Op, Word};
use std::collections::{HashMap, HashSet};

/// Each scalar of a fixed array that has no more is a parameter.
const SHORT_ARRAY: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Knob {
    pub role: Role,
    pub scalar: Scalar,
}

#[derive(Clone, Copy, Debug)]
pub enum Role {
    Constant(SpecConstant),
    /// One scalar, which is this component of a vector.
    Parameter(Option<usize>),
    /// The same member of every element of an array, or all of an image or an attribute.
    Data,
    /// A matrix, or that of every element, with this many rows.
    Matrix(usize),
    /// Texels that any bits suit, or that are depths.
    Pixels,
    Depths,
    /// A device address of this buffer.
    Pointer(usize),
    ImageSize,
}

/// The knobs of one buffer.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// That of each field. Both are empty where the case gives the values.
    pub fixed: Vec<usize>,
    pub element: Vec<usize>,
    pub size: Option<usize>,
}

/// Specialization changes the number of fields, and never that of knobs.
#[derive(Clone, Debug, Default)]
pub struct Knobs {
    /// The constants come first.
    pub all: Vec<Knob>,
    pub by_buffer: Vec<Columns>,
}

/// Those that have an effect, that the case leaves open, and that do not shape a cooperative matrix, for which a device
/// has few choices.
pub fn open_constants(module: &Module, stated: &[Specialization]) -> Vec<Knob> {
    let globals = || module.ir.types_global_values.iter();
    let mut shaping = HashSet::new();
    for global in globals().rev() {
        let is_matrix = global.class.opcode == Op::TypeCooperativeMatrixKHR;
        if is_matrix || global.result_id.is_some_and(|id| shaping.contains(&id)) {
            shaping.extend(id_operands(global));
        }
    }
    let used: HashSet<Word> =
        globals().chain(module.code()).chain(&module.ir.execution_modes).flat_map(id_operands).collect();
    let mut seen: HashSet<u32> = stated.iter().map(|constant| constant.id).collect();
    let constants = module.spec_constants().into_iter();
    let open = constants.filter(|own| used.contains(&own.id) && !shaping.contains(&own.id) && seen.insert(own.spec_id));
    open.map(|constant| Knob { role: Role::Constant(constant), scalar: constant.scalar }).collect()
}

impl Knobs {
    pub fn of(constants: &[Knob], recipe: &Recipe, shader: &Shader) -> Self {
        let mut walk = Walk { shader, recipe, all: constants.to_vec(), pointers: HashMap::new() };
        let by_buffer = recipe.buffers.iter().map(|buffer| walk.buffer(buffer)).collect();
        Self { all: walk.all, by_buffer }
    }
}

struct Walk<'a> {
    shader: &'a Shader<'a>,
    recipe: &'a Recipe,
    all: Vec<Knob>,
    /// How many lead to each block so far.
    pointers: HashMap<Word, usize>,
}

impl Walk<'_> {
    fn add(&mut self, role: Role, scalar: Scalar) -> usize {
        self.all.push(Knob { role, scalar });
        self.all.len() - 1
    }

    fn buffer(&mut self, buffer: &BufferRecipe) -> Columns {
        let mut columns = Columns::default();
        let is_attachment = buffer.picture.is_some() && buffer.bound == Bound::Nowhere;
        if is_attachment || buffer.preset == Some(Preset::Triangles) || buffer.has_stated_values && !buffer.fills_array
        {
            return columns;
        }
        let is_own = self.shader.declared(buffer.block).and_then(Type::layout).is_some_and(|own| own == buffer.layout);
        if buffer.usage.is_none() && is_own {
            columns.fixed = self.fields(buffer.block, false, &mut columns.element);
        } else {
            columns = self.by_type(buffer);
        }
        if buffer.fills_array {
            columns.element.clear();
        }
        columns
    }

    /// For texels, and for a block of another stage.
    fn by_type(&mut self, buffer: &BufferRecipe) -> Columns {
        let role = match buffer.picture.as_ref().map(|picture| picture.image.format.numeric()) {
            _ if buffer.holds_depths() && buffer.layout.element[0].scalar.format().is_some() => Role::Depths,
            None | Some(Encoding::Sfloat | Encoding::Uint | Encoding::Sint) => Role::Data,
            Some(_) => Role::Pixels,
        };
        let mut known = HashMap::new();
        let mut knobs = |fields: &[Field]| -> Vec<usize> {
            fields.iter().map(|own| *known.entry(own.scalar).or_insert_with(|| self.add(role, own.scalar))).collect()
        };
        let (fixed, element) = (knobs(&buffer.layout.fixed), knobs(&buffer.layout.element));
        let is_open = buffer.picture.is_some() && !buffer.has_stated_size;
        Columns { fixed, element, size: is_open.then(|| self.add(Role::ImageSize, Scalar::U32)) }
    }

    /// The knob of each leaf. Those of a runtime array's element go to `element`.
    fn fields(&mut self, type_id: Word, is_repeated: bool, element: &mut Vec<usize>) -> Vec<usize> {
        let module = self.shader.module;
        let parts: Vec<Word> = module.global(type_id).into_iter().flat_map(id_operands).collect();
        match self.shader.declared(type_id) {
            Some(Type::Struct(_)) => parts.iter().flat_map(|part| self.fields(*part, is_repeated, element)).collect(),
            Some(whole @ Type::Array(array)) => match array.length {
                None => {
                    *element = self.fields(parts[0], true, &mut Vec::new());
                    Vec::new()
                }
                Some(length) if !is_repeated && whole.leaves() <= SHORT_ARRAY && !is_specialized(module, type_id) => {
                    (0..length).flat_map(|_| self.fields(parts[0], false, element)).collect()
                }
                Some(length) => self.fields(parts[0], true, element).repeat(length),
            },
            Some(&Type::Numeric(numeric @ Numeric { scalar, components, columns })) => match (columns, is_repeated) {
                (2.., _) => vec![self.add(Role::Matrix(components), scalar); numeric.leaves()],
                (_, true) => vec![self.add(Role::Data, scalar); components],
                _ => (0..components)
                    .map(|own| self.add(Role::Parameter((components > 1).then_some(own)), scalar))
                    .collect(),
            },
            _ => {
                let target = module.pointer(type_id).and_then(|(_, block)| self.next_target(block));
                vec![self.add(target.map_or(Role::Data, Role::Pointer), Scalar::U64)]
            }
        }
    }

    /// Pointers to one block take its buffers in turn.
    fn next_target(&mut self, block: Word) -> Option<usize> {
        let buffers = self.recipe.buffers.iter().enumerate();
        let targets: Vec<usize> =
            buffers.filter(|(_, own)| own.is_addressed && own.block == block).map(|own| own.0).collect();
        let count = self.pointers.entry(block).or_default();
        *count += 1;
        targets.get((*count - 1).checked_rem(targets.len())?).copied()
    }
}

/// Whether specialization may change the length of an array within the type.
pub fn is_specialized(module: &Module, type_id: Word) -> bool {
    module.global(type_id).is_some_and(|global| match global.class.opcode {
        Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct => {
            id_operands(global).any(|id| is_specialized(module, id))
        }
        opcode => !opcode.is_type() && opcode != Op::Constant,
    })
}
