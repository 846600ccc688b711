//! The little language of values: numbers, named sets, and functions of them.

mod draw;
mod expression;
mod functions;
mod literal;
mod numbers;
mod sets;

pub use draw::Draw;
pub use expression::Expression;
pub use literal::ExpectedList;
pub use sets::Sets;
