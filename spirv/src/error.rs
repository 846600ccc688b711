//! What is wrong with a module that the validator has accepted. Messages name SPIR-V ids as `%12`.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A fault that the validator does not look for.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Limit(String),
}
