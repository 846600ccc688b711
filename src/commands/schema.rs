use crate::Result;
use crate::exit::Exit;
use std::io::{self, Write};

pub fn run() -> Result {
    io::stdout().write_all(include_bytes!("../../cases/schema.json"))?;
    Ok(Exit::Success)
}
