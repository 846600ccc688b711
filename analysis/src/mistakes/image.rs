//! Mistakes in the operands and results of image instructions.

use super::Mistake;
use super::edit::Edit;
use crate::program::Program;
use cts_gen_model::float::Rounding;
use cts_gen_spirv::image::{ImageAccess, ImageType};
use cts_gen_spirv::{Module, id_operands};
use rspirv::dr::{Instruction, Operand};
use spirv::{Op, Word};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageSlip {
    CoordinatesSwapped,
    LayerIgnored,
    ProjectionIgnored,
    /// The operand at this place among the instruction's ids is taken as zero.
    Ignored(&'static str, usize),
    /// A gather of red takes green.
    NextChannel,
    /// Each component of the result, or of the texel that is written, takes the next one's value.
    Rotated,
}

pub fn slips(program: &Program) -> Vec<Mistake> {
    let mut found = Vec::new();
    for (block, own) in program.graph.blocks() {
        for (position, instruction) in own.instructions.iter().enumerate() {
            let slips = slips_of(program, instruction).unwrap_or_default();
            found.extend(slips.into_iter().map(|slip| Mistake::OfImage { block, position, slip }));
        }
    }
    found
}

fn slips_of(program: &Program, instruction: &Instruction) -> Option<Vec<ImageSlip>> {
    let module = program.module;
    let access = ImageAccess::of(module, instruction)?;
    let image = module.image_type_of(access.image)?;
    let axes = axes(image)?;
    // The level of detail is the same in each layer, and depends on no coordinate but through its changes.
    let has_place = access.coordinate.is_some() && instruction.class.opcode != Op::ImageQueryLod;
    // A cube's two sides are equal.
    let is_square = access.coordinate.is_none() && image.dim == spirv::Dim::DimCube && !image.is_array;
    let candidates = [
        (ImageSlip::CoordinatesSwapped, has_place && axes > 1),
        (ImageSlip::LayerIgnored, has_place && image.is_array),
        (ImageSlip::ProjectionIgnored, access.is_projective),
        (ImageSlip::NextChannel, access.component.is_some_and(|id| program.constant(id) == Some(0))),
        (ImageSlip::Rotated, components(module, moved(instruction, &access)?).is_some() && !is_square),
    ];
    let mut slips: Vec<_> = candidates.into_iter().filter_map(|(slip, applies)| applies.then_some(slip)).collect();
    // In the order in which they follow the image and the coordinate.
    let operands = [
        ("reference", access.reference),
        ("channel", access.component),
        ("", access.texel),
        ("bias", access.bias),
        ("level", access.lod),
        ("gradient along x", access.gradients.map(|[along_x, _]| along_x)),
        ("gradient along y", access.gradients.map(|[_, along_y]| along_y)),
        ("offset", access.offset),
        ("offsets", access.offsets),
        ("least level", access.min_lod),
    ];
    let given = operands.into_iter().filter_map(|(name, id)| Some((name, id?)));
    for (place, (name, id)) in (1 + usize::from(access.coordinate.is_some())..).zip(given) {
        slips.extend((!name.is_empty() && !is_zero(program, id)).then_some(ImageSlip::Ignored(name, place)));
    }
    Some(slips)
}

/// Those of a coordinate, without a layer or a divisor. A storage cube has its face for a layer.
fn axes(image: ImageType) -> Option<u32> {
    let kind = image.view_kind()?;
    Some(if kind.is_cube() && !image.is_storage { 3 } else { kind.dimensions() })
}

fn is_zero(program: &Program, id: Word) -> bool {
    let composite = program.module.global(id).filter(|constant| constant.class.opcode == Op::ConstantComposite);
    program.constant(id) == Some(0)
        || composite.is_some_and(|whole| id_operands(whole).all(|part| is_zero(program, part)))
}

/// The value that comes from the image, or goes to it.
fn moved(instruction: &Instruction, access: &ImageAccess) -> Option<Word> {
    access.texel.or(instruction.result_id)
}

/// The type of a vector's components, and their number.
fn components(module: &Module, value: Word) -> Option<(Word, u32)> {
    let vector = module.global(module.type_of(value)?).filter(|declared| declared.class.opcode == Op::TypeVector)?;
    Some((vector.operands[0].unwrap_id_ref(), vector.operands[1].unwrap_literal_bit32()))
}

pub fn slip(edit: &mut Edit, block: Word, position: usize, slip: ImageSlip) {
    let own = edit.block(block).instructions[position].clone();
    if let Some(code) = slipped(edit, own, slip) {
        edit.block(block).instructions.splice(position..=position, code);
    }
}

fn slipped(edit: &mut Edit, mut own: Instruction, slip: ImageSlip) -> Option<Vec<Instruction>> {
    let module = edit.original;
    let access = ImageAccess::of(module, &own)?;
    let axes = axes(module.image_type_of(access.image)?)?;
    let (place, code) = match slip {
        ImageSlip::Ignored(_, place) => {
            let zero = edit.declare(Op::ConstantNull, module.type_of(id_operands(&own).nth(place)?), Vec::new());
            *id_at(&mut own, place)? = zero;
            return Some(vec![own]);
        }
        ImageSlip::NextChannel => {
            *id_at(&mut own, 2)? = edit.declare(Op::Constant, module.type_of(access.component?), vec![1u32.into()]);
            return Some(vec![own]);
        }
        ImageSlip::Rotated => {
            let value = moved(&own, &access)?;
            let count = components(module, value)?.1;
            let mut rotated = shuffle(edit, value, |lane| (lane + 1) % count)?;
            if access.texel.is_none() {
                std::mem::swap(&mut own.result_id, &mut rotated.result_id);
                rotated.operands[..2].fill(Operand::IdRef(own.result_id?));
                return Some(vec![own, rotated]);
            }
            (2, rotated)
        }
        ImageSlip::CoordinatesSwapped => {
            (1, shuffle(edit, access.coordinate?, |lane| if lane < 2 { 1 - lane } else { lane })?)
        }
        ImageSlip::LayerIgnored => (1, with_lane(edit, access.coordinate?, axes, 0.0)?),
        ImageSlip::ProjectionIgnored => (1, with_lane(edit, access.coordinate?, axes, 1.0)?),
    };
    *id_at(&mut own, place)? = code.result_id?;
    Some(vec![code, own])
}

fn id_at(instruction: &mut Instruction, place: usize) -> Option<&mut Word> {
    instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut).nth(place)
}

fn shuffle(edit: &mut Edit, vector: Word, source: impl Fn(u32) -> u32) -> Option<Instruction> {
    let lanes = (0..components(edit.original, vector)?.1).map(|lane| source(lane).into());
    let operands = [vector; 2].map(Operand::IdRef).into_iter().chain(lanes).collect();
    Some(Instruction::new(Op::VectorShuffle, edit.original.type_of(vector), Some(edit.new_id()), operands))
}

fn with_lane(edit: &mut Edit, vector: Word, lane: u32, number: f64) -> Option<Instruction> {
    let (of, _) = components(edit.original, vector)?;
    let format = edit.original.scalar(of)?.format();
    let bits = format.map_or(number as u64, |format| format.round_f64(number, Rounding::NearestEven));
    let constant = edit.declare(Op::Constant, Some(of), vec![(bits as u32).into()]);
    let operands = vec![Operand::IdRef(constant), Operand::IdRef(vector), lane.into()];
    Some(Instruction::new(Op::CompositeInsert, edit.original.type_of(vector), Some(edit.new_id()), operands))
}

impl fmt::Display for ImageSlip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::CoordinatesSwapped => "the first two coordinates swapped",
            Self::LayerIgnored => "the layer ignored",
            Self::ProjectionIgnored => "the projection ignored",
            Self::Ignored(name, _) => return write!(f, "the {name} ignored"),
            Self::NextChannel => "green gathered for red",
            Self::Rotated => "the components rotated",
        })
    }
}
