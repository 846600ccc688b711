//! The little language of values: numbers, named sets, and functions of them.

mod draw;
mod expression;
mod functions;
mod literal;
mod numbers;
mod sets;
mod words;

pub use draw::Draw;
pub use expression::Expression;
pub use literal::ExpectedList;
pub use sets::Sets;
pub use words::Word;
