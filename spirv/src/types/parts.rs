//! What is within a type.

use super::{Member, Numeric, Type};

/// How far a type is taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// One step: a struct's members, an array's elements, a matrix's columns or a vector's components.
    Members,
    /// Until no struct or array is left.
    Matrices,
    Vectors,
    Scalars,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub of: Type,
    pub steps: Vec<Step>,
}

/// One index of an access chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub index: usize,
    /// What the index could range over at run time. A struct has none.
    pub length: Option<usize>,
}

impl Type {
    /// In the order of the leaves. A type that is too fine to take apart is its own part, and a runtime array has none.
    pub fn parts(&self, grain: Grain) -> Vec<Part> {
        let mut parts = Vec::new();
        self.add_parts(grain, &mut Vec::new(), &mut parts);
        parts
    }

    fn add_parts(&self, grain: Grain, steps: &mut Vec<Step>, parts: &mut Vec<Part>) {
        let is_whole = match (grain, self) {
            (Grain::Members, _) if !steps.is_empty() => true,
            (_, Self::Struct(_) | Self::Array(_)) => false,
            (Grain::Members | Grain::Scalars, Self::Numeric(numeric)) => numeric.leaves() == 1,
            (Grain::Vectors, Self::Numeric(numeric)) => numeric.columns == 1,
            _ => true,
        };
        if is_whole {
            return parts.push(Part { of: self.clone(), steps: steps.clone() });
        }
        let length = self.elements().and_then(|(_, length)| length);
        for (index, (part, _)) in (0..).map_while(|index| self.part(index)).enumerate() {
            steps.push(Step { index, length });
            part.add_parts(grain, steps, parts);
            steps.pop();
        }
    }

    /// The element within all of its arrays, or the type itself.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Array(array) => array.element.innermost(),
            _ => self,
        }
    }

    /// The matrix that it is, or that its arrays hold.
    pub fn matrix(&self) -> Option<Numeric> {
        self.innermost().numeric().filter(|numeric| numeric.columns > 1)
    }

    pub fn is_runtime_array(&self) -> bool {
        matches!(self, Self::Array(array) if array.length.is_none())
    }

    /// Whether it is a struct that ends in one.
    pub fn has_runtime_array(&self) -> bool {
        matches!(self, Self::Struct(structure) if structure.members.last().is_some_and(|last| last.of.is_runtime_array()))
    }

    /// With no layout, as Function and Private variables need it (VUID-StandaloneSpirv-None-10684).
    pub fn plain(&self) -> Self {
        match self {
            Self::Array(array) => Self::array(array.element.plain(), array.length, None),
            Self::Struct(structure) => {
                Self::structure(structure.members.iter().map(|member| Member::new(member.of.plain())).collect())
            }
            _ => self.clone(),
        }
    }
}
