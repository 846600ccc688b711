//! Handles of images and samplers, single texels, and sizes (Vulkan, "Images").
//!
//! A handle is a pointer to the start of its view. That of a sampled image has its sampler's view in place of the offset.

use super::Machine;
use super::moment::{Breadth, Kind, Manner};
use super::pointer::{offset_of, to_start_of, view_of};
use super::reach::Spot;
use crate::Error;
use crate::error::{UNSURE_INDEX, UNSURE_OPERAND};
use crate::execution::{Buffer, Picture};
use crate::image::{Colour, texel, unconstrained};
use crate::value::{History, Leaf, Value, lane_count};
use cts_gen_model::image::{Sampler, Texel};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Allowed, Column, Environment, Robustness};
use cts_gen_spirv::image::ImageAccess;
use cts_gen_spirv::opcode::Family;
use rspirv::dr::Instruction;
use spirv::{ImageOperands, Op, Word};
use std::ops::RangeInclusive;

/// What every device has for `minTexelOffset` and `maxTexelOffset`, and for those of gathers.
const OFFSETS: RangeInclusive<i64> = -8..=7;

/// An operand in the active lanes, with the type of its components.
pub(super) struct Components {
    pub leaves: Value,
    pub scalar: Scalar,
}

impl Components {
    /// `None` if it is not pinned down. A component that it lacks is zero.
    pub fn integer(&self, place: usize, index: usize) -> Option<i64> {
        self.leaves.get(place).map_or(Some(0), |leaf| Some(self.scalar.sign_extend(leaf.bits_at(index)?)))
    }

    /// `count` of its components, from `first`.
    pub fn offset(&self, first: usize, count: usize, index: usize) -> Result<[i64; 3], &'static str> {
        let mut offset = [0; 3];
        for (axis, own) in offset.iter_mut().enumerate().take(count) {
            *own = self.integer(first + axis, index).ok_or(UNSURE_OPERAND)?;
        }
        let is_allowed = offset.iter().all(|own| OFFSETS.contains(own));
        is_allowed.then_some(offset).ok_or("has an offset outside -8 to 7, which not every device allows")
    }
}

/// A leaf for each of the first `count` components.
pub(super) fn columns<const N: usize>(lanes: &[[Allowed; N]], count: usize) -> Value {
    (0..count).map(|place| lanes.iter().map(|lane| lane[place].clone()).collect::<Column>().into()).collect()
}

impl<'a> Machine<'a> {
    pub(super) fn on_images(&mut self, instruction: &Instruction, ids: &[Word], leaves: usize) -> Result<Value, Error> {
        let (module, opcode) = (self.context.module, instruction.class.opcode);
        let Some(access) = ImageAccess::of(module, instruction) else { return self.handle(opcode, ids) };
        let image = module.image_type_of(access.image).ok_or_else(|| Error::unknown(instruction))?;
        let scalar = access.texel_type(image);
        // SPIR-V, "Image Operands". The validator that is built in does not yet check it.
        if matches!((image.sampled_type, scalar), (Scalar::Int { signed: true, .. }, Scalar::Int { signed: false, .. }))
        {
            return Err(Error::Invalid("ZeroExtend takes only integers whose type has no sign".into()));
        }
        let value = match opcode {
            Op::ImageQueryLod => self.query_lod(access, scalar)?,
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels => self.query(access, leaves)?,
            _ if module.opcode(instruction).family() == Some(Family::Sample) => self.sample(access, scalar, leaves)?,
            _ => self.at_texels(access, scalar, leaves)?,
        };
        let Some(id) = instruction.result_id else { return Ok(value) };
        Ok(self.context.controls.moved(module, Some(id), value, &self.context.scalars_of(id)?))
    }

    fn handle(&self, opcode: Op, ids: &[Word]) -> Result<Value, Error> {
        let image = self.get(ids[0])?.remove(0);
        if opcode == Op::Image {
            return Ok(vec![image]);
        }
        let sampler = self.get(ids[1])?.remove(0);
        let joined = |index: usize| match image.bits_at(index).zip(sampler.bits_at(index)) {
            Some((image, sampler)) => Allowed::Exact(to_start_of(view_of(image)) + view_of(sampler) as u64 + 1),
            None => Allowed::Any,
        };
        Ok(vec![(0..lane_count([&image, &sampler])).map(joined).collect::<Column>().into()])
    }

    /// An absent operand has no components.
    pub(super) fn components(&self, id: Option<Word>) -> Result<Components, Error> {
        let Some(id) = id else { return Ok(Components { leaves: Vec::new(), scalar: Scalar::U32 }) };
        Ok(Components { leaves: self.get(id)?, scalar: self.context.scalars_of(id)?[0] })
    }

    /// What a lane's handle leads to. `None` after an index that was out of range.
    pub(super) fn picture(&self, handles: &Leaf, index: usize) -> Option<(&'a Buffer, &'a Picture)> {
        let buffer = self.execution.buffers.get(self.views.get(view_of(handles.bits_at(index)?))?.region)?;
        Some((buffer, buffer.picture.as_ref()?))
    }

    pub(super) fn sampler(&self, handles: &Leaf, index: usize) -> Option<Sampler> {
        let handle = handles.bits_at(index)?;
        self.samplers.get(&offset_of(handle).checked_sub(1).unwrap_or(view_of(handle))).copied()
    }

    fn query(&self, access: ImageAccess, leaves: usize) -> Result<Value, Error> {
        let (handles, lod) = (self.get(access.image)?.remove(0), self.components(access.lod)?);
        let mask = self.context.scalars_of(self.current.result_id.unwrap_or(0))?[0].mask();
        let sizes = |index: usize| {
            let (_, Picture { image, kind }) = self.picture(&handles, index)?;
            let level = u32::try_from(lod.integer(0, index)?).ok().filter(|level| *level < image.levels)?;
            let mut sizes = image.extent_at(level)[..image.dimensions as usize].to_vec();
            sizes.push(image.layers / if kind.is_cube() { 6 } else { 1 });
            Some(if self.current.class.opcode == Op::ImageQueryLevels { vec![image.levels] } else { sizes })
        };
        let in_lane = |index: usize| {
            let sizes = sizes(index).unwrap_or_default();
            std::array::from_fn(|place| {
                sizes.get(place).map_or(Allowed::Any, |size| Allowed::Exact(u64::from(*size) & mask))
            })
        };
        Ok(columns(&(0..self.active.len()).map(in_lane).collect::<Vec<Colour>>(), leaves))
    }

    /// Reads, fetches, writes and pointers.
    fn at_texels(&mut self, access: ImageAccess, scalar: Scalar, leaves: usize) -> Result<Value, Error> {
        let (opcode, handles) = (self.current.class.opcode, self.get(access.image)?.remove(0));
        let [coordinate, lod, offset, written] =
            [access.coordinate, access.lod, access.offset, access.texel].map(|id| self.components(id));
        let (coordinate, lod, offset, mut written) = (coordinate?, lod?, offset?, written?);
        written.leaves = self.context.controls.moved(self.context.module, None, written.leaves, &[written.scalar; 4]);
        let (manner, mut lanes) = (self.texel_manner(access), vec![unconstrained(); self.active.len()]);
        for (index, &lane) in self.active.clone().iter().enumerate() {
            let Some((buffer, picture)) = self.picture(&handles, index) else { continue };
            let (format, view) = (&picture.image.format, view_of(handles.bits_at(index).unwrap_or(0)));
            let is_texel_buffer = self.views[view].descriptor.is_some_and(|kind| kind.is_texel_buffer());
            let Environment { robustness, has_robust_images, .. } = self.context.environment;
            let is_robust = if is_texel_buffer { robustness == Robustness::BufferAccess2 } else { has_robust_images };
            let stray = (self.first + lane, self.views[view].region, 0);
            let found = match locate(picture, [&coordinate, &lod, &offset], index) {
                _ if !format.suits(scalar) => Err("takes a texel as a type that its format does not have"),
                // VUID-vkCmdDispatch-OpImageWrite-08795
                _ if opcode == Op::ImageWrite && written.leaves.len() < format.channels().len() => {
                    Err("gives fewer components than the format has")
                }
                // Vulkan, "Image Writes". That does not hold for a texel buffer.
                Ok(None) if opcode == Op::ImageWrite && (is_robust || !is_texel_buffer) => {
                    self.stray_stores.extend(is_robust.then_some(stray));
                    continue;
                }
                // Vulkan, "Robust Image Access". A level that the view lacks, or an earlier store, leaves it open.
                Ok(None) if is_robust && opcode != Op::ImageTexelPointer => {
                    let has_level =
                        lod.integer(0, index).is_some_and(|level| (0..picture.image.levels.into()).contains(&level));
                    if has_level && !self.stray_stores.contains(&stray) {
                        lanes[index] = texel::outside(scalar);
                    }
                    continue;
                }
                Ok(None) => Err("has a coordinate or a level that is out of range"),
                found => found,
            };
            let Ok(Some(texel)) = found else {
                let name = |_: &Self| format!(": {} is {}", buffer.name, picture.image);
                self.fault_with(Some(index), found.err().unwrap_or_default(), name);
                continue;
            };
            let spot = Spot { view, offset: picture.image.index_of(texel) * buffer.layout.stride, is_stray: false };
            match opcode {
                Op::ImageTexelPointer => lanes[index][0] = Allowed::Exact(to_start_of(view) + spot.offset as u64),
                Op::ImageWrite if self.may_write(index, spot) => {
                    let components: Vec<Allowed> =
                        written.leaves.iter().map(|leaf| leaf.at(index).into_owned()).collect();
                    for (field, value) in buffer.layout.element.iter().zip(texel::encode(format, &components, scalar)) {
                        self.write(lane, (spot, *field), manner, (value, History::default()))?;
                    }
                }
                Op::ImageWrite => {}
                _ => {
                    let fields = buffer.layout.element.iter().map(|field| Ok(self.read(lane, spot, *field, manner)?.0));
                    lanes[index] = texel::decode(format, &fields.collect::<Result<Vec<_>, Error>>()?, scalar);
                }
            }
        }
        Ok(columns(&lanes, leaves))
    }

    fn texel_manner(&self, access: ImageAccess) -> Manner {
        Manner {
            kind: if access.texel.is_some() { Kind::Write } else { Kind::Read },
            is_non_private: access.mask.contains(ImageOperands::NON_PRIVATE_TEXEL),
            breadth: access.scope.map_or(Breadth::Invocation, |scope| self.breadth(scope)),
            alignment: 1,
            commuting: None,
        }
    }
}

/// `Ok(None)` out of range. A cube's faces count as layers.
fn locate(
    picture: &Picture,
    [coordinate, lod, offset]: [&Components; 3],
    index: usize,
) -> Result<Option<Texel>, &'static str> {
    let (Picture { image, kind }, dimensions) = (picture, picture.image.dimensions as usize);
    let (offset, mut texel) = (offset.offset(0, dimensions, index)?, Texel::default());
    let below = |number: i64, limit: u32| u32::try_from(number).ok().filter(|number| *number < limit);
    let layer = if kind.is_array() || kind.is_cube() { coordinate.integer(dimensions, index) } else { Some(0) };
    let (layer, level) = layer.zip(lod.integer(0, index)).ok_or(UNSURE_INDEX)?;
    let Some(within) = below(layer, image.layers).zip(below(level, image.levels)) else { return Ok(None) };
    (texel.layer, texel.level) = within;
    for (axis, side) in image.extent_at(texel.level).into_iter().enumerate().take(dimensions) {
        let number = coordinate.integer(axis, index).ok_or(UNSURE_INDEX)?.saturating_add(offset[axis]);
        let Some(number) = below(number, side) else { return Ok(None) };
        texel.at[axis] = number;
    }
    Ok(Some(texel))
}
