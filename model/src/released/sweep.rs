use super::TooNew;
use super::case::{Case, Expected};
use crate::{case, sweep};

pub trait Sweep: Send + Sync {
    fn case(&self) -> &Case;

    fn chunks(&self) -> u64;

    fn chunk(&self, number: u64) -> Result<Chunk, String>;

    fn inputs(&self, chunk: &Chunk) -> Vec<(usize, Vec<u64>)>;
}

#[derive(Clone)]
pub struct Chunk {
    pub first: u32,
    pub inputs_per_row: u32,
    pub parameters: Vec<u8>,
    pub idle_rows: u64,
    pub rows_left_out: u64,
    pub expected: Vec<Expected>,
}

convert_fields!(
    Chunk,
    sweep::Chunk,
    same: [first, inputs_per_row, parameters, idle_rows, rows_left_out],
    one: [],
    each: [expected]
);

/// A sweep of one kind as one of the other, with the case that it lends.
struct Adapter<S: ?Sized, C> {
    sweep: Box<S>,
    case: C,
}

impl From<Box<dyn Sweep>> for Box<dyn sweep::Sweep> {
    fn from(sweep: Box<dyn Sweep>) -> Self {
        Box::new(Adapter { case: case::Case::from(sweep.case().clone()), sweep })
    }
}

impl TryFrom<Box<dyn sweep::Sweep>> for Box<dyn Sweep> {
    type Error = TooNew;

    fn try_from(sweep: Box<dyn sweep::Sweep>) -> Result<Self, TooNew> {
        Ok(Box::new(Adapter { case: Case::try_from(sweep.case().clone())?, sweep }))
    }
}

impl sweep::Sweep for Adapter<dyn Sweep, case::Case> {
    fn case(&self) -> &case::Case {
        &self.case
    }

    fn chunks(&self) -> u64 {
        self.sweep.chunks()
    }

    fn chunk(&self, number: u64) -> Result<sweep::Chunk, String> {
        self.sweep.chunk(number).map(Into::into)
    }

    fn inputs(&self, chunk: &sweep::Chunk) -> Vec<(usize, Vec<u64>)> {
        self.sweep.inputs(&super::back(chunk.clone()))
    }
}

impl Sweep for Adapter<dyn sweep::Sweep, Case> {
    fn case(&self) -> &Case {
        &self.case
    }

    fn chunks(&self) -> u64 {
        self.sweep.chunks()
    }

    fn chunk(&self, number: u64) -> Result<Chunk, String> {
        Chunk::try_from(self.sweep.chunk(number)?).map_err(|error| error.to_string())
    }

    fn inputs(&self, chunk: &Chunk) -> Vec<(usize, Vec<u64>)> {
        self.sweep.inputs(&chunk.clone().into())
    }
}
