//! The names of release 0.1, over the successors of their types.

use crate::inputs::data::Wanted;
use crate::plan::Origin;
use crate::{CaseFile, Library, Outline, Source, Span, emit, suite};
use cts_gen_input::{Error, Result};
use cts_gen_model::{Case, Data, Plan, Scalar, Sweep};
use cts_gen_spirv::types::{Numeric, Rules};
use std::path::Path;
use std::{fmt, str::FromStr};

/// As [`suite::Suite`].
pub struct Suite(suite::Suite);

impl Suite {
    pub fn new(library: Library, files: Vec<CaseFile>) -> Self {
        Self(suite::Suite::new(library, files))
    }

    pub fn sources(&self) -> (Vec<Source>, Vec<Error>) {
        self.0.sources()
    }

    pub fn sources_with(&self, around: impl FnMut(&Outline, &mut dyn FnMut())) -> (Vec<Source>, Vec<Error>) {
        self.0.sources_with(around)
    }

    pub fn location(&self, source: &Source) -> String {
        self.0.location(source)
    }

    pub fn affinity(&self, source: &Source) -> String {
        self.0.affinity(source)
    }

    /// Fails for a module that cannot be run.
    pub fn plan(&self, source: &Source) -> Result<Planned> {
        let mut planned = self.0.plan(source)?;
        planned.ensure_runnable()?;
        planned.plan.forget_subgroups();
        let plan = Plan::try_from(planned.plan).map_err(|error| Error::new(error).in_case(&source.name))?;
        Ok(Planned { plan, origin: planned.origin })
    }
}

/// As [`suite::Planned`].
pub struct Planned {
    pub plan: Plan,
    origin: Origin,
}

impl Planned {
    pub fn case(&self) -> Result<Case> {
        self.origin.case(self.plan.clone().into(), Wanted::AsStated)?.try_into().map_err(Error::new)
    }

    pub fn case_by_reference(&self) -> Result<Case> {
        self.origin.case(self.plan.clone().into(), Wanted::ByReference)?.try_into().map_err(Error::new)
    }

    pub fn verify_checks(&self) -> Result<()> {
        self.origin.verify_checks(&self.plan.clone().into())
    }

    /// The error is why the case cannot be swept.
    pub fn sweep(self, span: Span) -> Result<Box<dyn Sweep>, String> {
        let sweep = suite::Planned { plan: self.plan.into(), origin: self.origin }.sweep(span)?;
        Box::<dyn Sweep>::try_from(sweep).map_err(|error| error.to_string())
    }
}

/// Replaces module number `index` with `bytes`, and adds what they require. The error completes "the output ...".
pub fn replace_module(plan: &mut Plan, index: usize, bytes: &[u8]) -> Result<(), String> {
    let mut current = plan.clone().into();
    cts_gen_spirv::replace_module(&mut current, index, bytes)?;
    *plan = Plan::try_from(current).map_err(|error| error.to_string())?;
    Ok(())
}

/// As [`emit::files`].
pub fn write(plan: &Plan, data: Option<&Data>, folder: &Path) -> Result<()> {
    emit::files(&plan.clone().into(), data.cloned().map(Into::into).as_ref(), folder)
}

/// As [`emit::script`].
pub fn write_amber(case: &Case, folder: &Path) -> Result<Result<(), String>> {
    emit::script(&case.clone().into(), folder)
}

/// The script, or why Amber cannot express the case.
pub fn export(case: &Case) -> Result<String, String> {
    cts_gen_amber::export(&case.clone().into())
}

/// The short name of a numeric type: `i32`, `v3f16`, `m2v3f32` (two columns of three).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeName {
    pub scalar: Scalar,
    pub components: usize,
    pub columns: usize,
}

impl TypeName {
    fn numeric(self) -> Numeric {
        Numeric { scalar: self.scalar.into(), components: self.components, columns: self.columns }
    }

    pub fn leaves(self) -> usize {
        self.numeric().leaves()
    }

    /// A matrix's column, or a vector's scalar.
    pub fn part(self) -> Option<(Self, usize)> {
        let (Numeric { components, columns, .. }, count) = self.numeric().part()?;
        Some((Self { components, columns, ..self }, count))
    }

    /// The array stride under std430.
    pub fn stride(self) -> usize {
        Rules::Std430.numeric(self.numeric()).stride() as usize
    }
}

impl FromStr for TypeName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let Numeric { scalar, components, columns } = name.parse()?;
        Ok(Self { scalar: Scalar::try_from(scalar).map_err(|error| error.to_string())?, components, columns })
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.numeric().fmt(f)
    }
}
