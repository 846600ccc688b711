use crate::Result;
use crate::catalog::Catalog;
use crate::exit::Failure;

pub fn run() -> Result {
    let Err(error) = cts_gen_runner::pool::serve::<Catalog>();
    Err(Failure::new(format!("only cts-gen itself starts a worker, with a socket as its input: {error}")))
}
