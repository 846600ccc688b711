//! Gives each lane's operands of a sample or a gather to its texture.

use super::Machine;
use super::image::{Components, columns};
use super::quad::{Axis, Fineness, Quad};
use crate::Error;
use crate::image::{Colour, Detail, Request, Texture, unconstrained};
use crate::ops::Interval;
use crate::value::{Leaf, Value};
use cts_gen_model::Allowed;
use cts_gen_model::image::ViewKind;
use cts_gen_model::scalar::Scalar;
use cts_gen_spirv::image::ImageAccess;
use spirv::Op;

/// The relative error of a projection, which is that of a division and some more.
const PROJECTION_ERROR: f64 = 1.0 / (1 << 20) as f64;

/// The operands in the active lanes.
struct Operands {
    access: ImageAccess,
    handles: Leaf,
    coordinate: Components,
    reference: Components,
    lod: Components,
    gradients: [Components; 2],
    bias: Components,
    min_lod: Components,
    offset: Components,
    /// For an implicit level of detail. A lane has none where control flow is not uniform.
    quads: Option<Vec<Option<Quad>>>,
}

impl Components {
    /// A component that it lacks is zero.
    pub(super) fn real(&self, place: usize, index: usize) -> Interval {
        self.leaves.get(place).map_or(Interval::ZERO, |leaf| Interval::spanned_by(&leaf.at(index), self.scalar))
    }
}

impl Operands {
    /// Those before the layer, or before the divisor of a projection.
    fn axes(kind: ViewKind) -> usize {
        if kind.is_cube() { 3 } else { kind.dimensions() as usize }
    }

    fn projected(&self, value: Interval, kind: ViewKind, index: usize) -> Interval {
        if !self.access.is_projective {
            return value;
        }
        let quotient = value / self.coordinate.real(Self::axes(kind), index);
        quotient.widened(quotient.most() * PROJECTION_ERROR)
    }

    fn coordinate(&self, axis: usize, kind: ViewKind, index: usize) -> Interval {
        if axis < Self::axes(kind) {
            self.projected(self.coordinate.real(axis, index), kind, index)
        } else {
            Interval::ZERO
        }
    }

    /// `None` where the derivatives are undefined.
    fn detail(&self, kind: ViewKind, index: usize) -> Option<Detail> {
        let Some(quads) = &self.quads else {
            let given = |along: &Components| std::array::from_fn(|axis| along.real(axis, index));
            return Some(match self.access.gradients {
                Some(_) => Detail::Gradients(self.gradients.each_ref().map(given)),
                None => Detail::Level(self.lod.real(0, index)),
            });
        };
        // Otherwise it needs `quadDivergentImplicitLod`.
        let has_one_image =
            |quad: &Quad| quad.places.iter().all(|other| self.handles.at(*other) == self.handles.at(index));
        let quad = quads[index].filter(has_one_image)?;
        let change = |along: Axis, axis: usize| {
            let pairs = quad.pairs(along, Fineness::Either).into_iter();
            let changes = pairs.map(|[from, to]| self.coordinate(axis, kind, to) - self.coordinate(axis, kind, from));
            changes.reduce(Interval::hull).unwrap_or(Interval::UNBOUNDED)
        };
        Some(Detail::Differences([Axis::X, Axis::Y].map(|along| std::array::from_fn(|axis| change(along, axis)))))
    }

    fn request(&self, kind: ViewKind, index: usize) -> Result<Option<Request>, &'static str> {
        let offset = self.offset.offset(0, kind.dimensions() as usize, index)?;
        Ok(self.detail(kind, index).map(|detail| Request {
            coordinate: std::array::from_fn(|axis| self.coordinate(axis, kind, index)),
            layer: if kind.is_array() { self.coordinate.real(Self::axes(kind), index) } else { Interval::ZERO },
            reference: self.access.reference.map(|_| self.projected(self.reference.real(0, index), kind, index)),
            offset,
            detail,
            bias: self.bias.real(0, index),
            min_lod: self.min_lod.real(0, index),
        }))
    }
}

impl Machine<'_> {
    pub(super) fn sample(&mut self, access: ImageAccess, scalar: Scalar, leaves: usize) -> Result<Value, Error> {
        if ![Op::ImageGather, Op::ImageDrefGather].contains(&self.current.class.opcode) {
            return Ok(columns(
                &self.in_each_lane(access, scalar, |texture, request| texture.sample(request))?,
                leaves,
            ));
        }
        // VUID-StandaloneSpirv-OpImageGather-04664: these are constants.
        let component = self.components(access.component)?.integer(0, 0).filter(|own| (0..4).contains(own));
        let all = self.components(access.offsets)?;
        let offsets: Result<Vec<_>, _> = (0..4).map(|texel| all.offset(2 * texel, 2, 0)).collect();
        let offsets = offsets.unwrap_or_else(|cause| {
            self.fault(vec![(None, cause)]);
            Vec::new()
        });
        let offsets = access.offsets.and(offsets.try_into().ok());
        let gather = |texture: &Texture, request: &Request| match component {
            Some(component) => texture.gather(request, component as usize, offsets),
            None => unconstrained(),
        };
        Ok(columns(&self.in_each_lane(access, scalar, gather)?, leaves))
    }

    pub(super) fn query_lod(&mut self, access: ImageAccess, scalar: Scalar) -> Result<Value, Error> {
        let query = |texture: &Texture, request: &Request| {
            let [level, lod] = texture.query_lod(request);
            [level, lod, Allowed::Any, Allowed::Any]
        };
        Ok(columns(&self.in_each_lane(access, scalar, query)?, 2))
    }

    fn in_each_lane(
        &mut self,
        access: ImageAccess,
        scalar: Scalar,
        result: impl Fn(&Texture, &Request) -> Colour,
    ) -> Result<Vec<Colour>, Error> {
        let class = self.current.class;
        let is_implicit = class.opname.ends_with("ImplicitLod") || class.opcode == Op::ImageQueryLod;
        let gradient = |along: usize| self.components(access.gradients.map(|both| both[along]));
        let operands = Operands {
            access,
            handles: self.get(access.image)?.remove(0),
            coordinate: self.components(access.coordinate)?,
            reference: self.components(access.reference)?,
            lod: self.components(access.lod)?,
            gradients: [gradient(0)?, gradient(1)?],
            bias: self.components(access.bias)?,
            min_lod: self.components(access.min_lod)?,
            offset: self.components(access.offset)?,
            quads: is_implicit.then(|| self.quads(false)).transpose()?,
        };
        let mut colours = vec![unconstrained(); self.active.len()];
        for (index, colour) in colours.iter_mut().enumerate() {
            let found = self.picture(&operands.handles, index).zip(self.sampler(&operands.handles, index));
            let Some(((buffer, picture), sampler)) = found else { continue };
            let (image, kind, bits) = (&picture.image, picture.kind, self.context.environment.sampling_bits);
            let texture = Texture { image, kind, values: &buffer.values, sampler, scalar, bits };
            match operands.request(kind, index) {
                Ok(Some(request)) => *colour = result(&texture, &request),
                Ok(None) => {}
                Err(cause) => self.fault(vec![(Some(index), cause)]),
            }
        }
        Ok(colours)
    }
}
