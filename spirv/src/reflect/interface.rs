//! A stage's Input and Output variables, scalar by scalar (Vulkan, "Shader Input and Output Interfaces").

use super::Shader;
use crate::module::{id_operands, literal};
use crate::types::{MAX_LEAVES, Type};
use cts_gen_model::pipeline::Stage;
use cts_gen_model::scalar::Scalar;
use rspirv::dr::Operand;
use spirv::{BuiltIn, Decoration, StorageClass, Word};

/// What matches an output with an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// A 64-bit scalar takes two components, and those of a long vector go on past 3.
    Location { location: u32, component: u32 },
    /// With the scalar's place in it.
    BuiltIn(BuiltIn, u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Interpolation {
    #[default]
    Perspective,
    Linear,
    Flat,
}

#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub slot: Slot,
    pub scalar: Scalar,
    pub interpolation: Interpolation,
    /// `Centroid` or `Sample`, which is the pixel's centre only where that is covered.
    pub is_off_centre: bool,
    pub is_relaxed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    /// The variable is no array of vertices or primitives.
    Single,
    Vertex,
    Primitive,
}

#[derive(Clone, Debug)]
pub struct InterfaceVariable {
    pub id: Word,
    pub rate: Rate,
    /// The length of the array of vertices or primitives, or 1.
    pub length: usize,
    /// One for each scalar of one vertex or primitive.
    pub ports: Vec<Port>,
}

/// The scalars at one location, as an attribute or an attachment has them.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub number: u32,
    pub scalar: Scalar,
    pub components: usize,
    /// The first that lies there.
    pub variable: Word,
}

/// What a scalar takes from the variable and the members that hold it.
#[derive(Clone, Copy, Default)]
struct Inherited {
    built_in: Option<BuiltIn>,
    component: u32,
    interpolation: Interpolation,
    is_off_centre: bool,
    is_relaxed: bool,
}

struct Walk<'s> {
    shader: &'s Shader<'s>,
    location: u32,
    ports: Vec<Port>,
}

impl Shader<'_> {
    /// Those of a class that the entry point lists. One of a type that has no values here is left out.
    pub fn interface(&self, class: StorageClass) -> Vec<InterfaceVariable> {
        let is_own = |entry: &&rspirv::dr::Instruction| entry.operands[1] == Operand::IdRef(self.entry.function);
        let listed = self.module.ir.entry_points.iter().filter(is_own).flat_map(|entry| id_operands(entry).skip(1));
        listed.filter_map(|id| self.interface_variable(id, class)).collect()
    }

    /// By ascending number.
    pub fn locations(&self, class: StorageClass) -> Vec<Location> {
        let mut all = Vec::<Location>::new();
        for variable in self.interface(class) {
            for Port { slot, scalar, .. } in variable.ports {
                let Slot::Location { location: number, component } = slot else { continue };
                let components = (component / components_of(scalar) + 1) as usize;
                match all.iter_mut().find(|known| known.number == number) {
                    Some(known) => known.components = known.components.max(components),
                    None => all.push(Location { number, scalar, components, variable: variable.id }),
                }
            }
        }
        all.sort_by_key(|location| location.number);
        all
    }

    pub fn writes_built_in(&self, wanted: BuiltIn) -> bool {
        let mut ports = self.interface(StorageClass::Output).into_iter().flat_map(|variable| variable.ports);
        ports.any(|port| port.slot == Slot::BuiltIn(wanted, 0))
    }

    fn interface_variable(&self, id: Word, class: StorageClass) -> Option<InterfaceVariable> {
        let module = self.module;
        let (_, mut of) = module.pointer(module.type_of(id)?).filter(|(own, _)| *own == class)?;
        let whole = self.declared(of).filter(|whole| !whole.has_opaque() && whole.leaves() <= MAX_LEAVES)?;
        let (rate, mut length) = (self.rate(id, class), 1);
        if rate != Rate::Single {
            (length, of) = (whole.elements()?.1?, id_operands(module.global(of)?).next()?);
        }
        let mut walk = Walk { shader: self, location: 0, ports: Vec::new() };
        let inherited = walk.decorated(Inherited::default(), |wanted| module.decoration(id, wanted));
        walk.add(of, inherited)?;
        Some(InterfaceVariable { id, rate, length, ports: walk.ports })
    }

    fn rate(&self, id: Word, class: StorageClass) -> Rate {
        use BuiltIn::*;
        let has = |wanted| self.module.is_decorated_throughout(id, wanted);
        let built_in = self.module.decoration(id, Decoration::BuiltIn).and_then(built_in);
        let is_of_vertex = built_in.is_none_or(|own| [Position, PointSize, ClipDistance, CullDistance].contains(&own));
        match (self.entry.stage(), class) {
            (Some(Stage::Mesh), StorageClass::Output) if has(Decoration::PerPrimitiveEXT) || !is_of_vertex => {
                Rate::Primitive
            }
            _ if has(Decoration::Patch) || !is_of_vertex => Rate::Single,
            (Some(Stage::TessControl), _) | (Some(Stage::Mesh), StorageClass::Output) => Rate::Vertex,
            (Some(Stage::TessEval | Stage::Geometry), StorageClass::Input) => Rate::Vertex,
            _ => Rate::Single,
        }
    }
}

fn built_in(decoration: &[Operand]) -> Option<BuiltIn> {
    decoration.iter().find_map(|operand| if let Operand::BuiltIn(built_in) = operand { Some(*built_in) } else { None })
}

/// The 32-bit components that a scalar takes.
pub fn components_of(scalar: Scalar) -> u32 {
    scalar.width().div_ceil(32)
}

impl Walk<'_> {
    fn decorated<'d>(&mut self, outer: Inherited, find: impl Fn(Decoration) -> Option<&'d [Operand]>) -> Inherited {
        let number = |wanted| Some(literal(find(wanted)?.first()?)? as u32);
        let has = |wanted| find(wanted).is_some();
        self.location = number(Decoration::Location).unwrap_or(self.location);
        let interpolation = match () {
            () if has(Decoration::Flat) || has(Decoration::PerPrimitiveEXT) => Interpolation::Flat,
            () if has(Decoration::NoPerspective) => Interpolation::Linear,
            () => outer.interpolation,
        };
        Inherited {
            built_in: find(Decoration::BuiltIn).and_then(built_in),
            component: number(Decoration::Component).unwrap_or(0),
            interpolation,
            is_off_centre: outer.is_off_centre || has(Decoration::Centroid) || has(Decoration::Sample),
            is_relaxed: outer.is_relaxed || has(Decoration::RelaxedPrecision),
        }
    }

    /// Vulkan, "Location and Component Assignment".
    fn add(&mut self, type_id: Word, inherited: Inherited) -> Option<()> {
        let (module, whole) = (self.shader.module, self.shader.declared(type_id)?);
        let parts: Vec<Word> = id_operands(module.global(type_id)?).collect();
        let Inherited { interpolation, is_off_centre, is_relaxed, .. } = inherited;
        let port = |slot, scalar| Port { slot, scalar, interpolation, is_off_centre, is_relaxed };
        match (whole, inherited.built_in) {
            (_, Some(built_in)) => {
                let scalars = (0..).zip(whole.scalars());
                self.ports.extend(scalars.map(|(place, scalar)| port(Slot::BuiltIn(built_in, place), scalar)));
            }
            (Type::Struct(_), _) => {
                for (member, part) in parts.into_iter().enumerate() {
                    let own = self.decorated(inherited, |wanted| module.member_decoration(type_id, member, wanted));
                    self.add(part, own)?;
                }
            }
            (Type::Numeric(vector), _) if vector.columns == 1 => {
                let (location, step) = (self.location, components_of(vector.scalar));
                let components = (0..vector.components as u32).map(|place| inherited.component + place * step);
                self.ports
                    .extend(components.map(|component| port(Slot::Location { location, component }, vector.scalar)));
                self.location = location.saturating_add((vector.components as u32 * step).div_ceil(4));
            }
            _ => (0..whole.elements()?.1?).try_for_each(|_| self.add(parts[0], inherited))?,
        }
        Some(())
    }
}
