//! The filters, tests and functions that templates get beside tera's own.

mod assembly;
mod numeric;
mod types;

use tera::Tera;

pub fn tera() -> Tera {
    let mut tera = Tera::new();
    assembly::register(&mut tera);
    numeric::register(&mut tera);
    types::register(&mut tera);
    tera
}
