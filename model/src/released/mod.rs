//! The closed types of release 0.1. Each keeps its fields and its serde form, and leaves all work to its successor.

/// Converts a struct field by field: those that stay, those with a successor, lists of those, and the details
/// that only the successor has. A function may refuse the values that need those.
macro_rules! convert_fields {
    ($old:ident, $new:ty, same: [$($same:ident),*], one: [$($one:ident),*], each: [$($each:ident),*] $(, $gained:ident)* $(; refusing $refusal:ident)?) => {
        impl From<$old> for $new {
            fn from(old: $old) -> Self {
                Self {
                    $($same: old.$same,)*
                    $($one: old.$one.into(),)*
                    $($each: old.$each.into_iter().map(Into::into).collect(),)*
                    $($gained: Default::default(),)*
                }
            }
        }

        impl TryFrom<$new> for $old {
            type Error = TooNew;

            fn try_from(new: $new) -> Result<Self, TooNew> {
                $($refusal(&new)?;)?
                Ok(Self {
                    $($same: new.$same,)*
                    $($one: new.$one.try_into()?,)*
                    $($each: new.$each.into_iter().map(TryInto::try_into).collect::<Result<_, TooNew>>()?,)*
                })
            }
        }
    };
}

/// Methods that call the successor's method of the same name.
macro_rules! forward {
    ($(fn $name:ident(self $(, $argument:ident: $kind:ty)*) -> $result:ty;)*) => {
        $(pub fn $name(self $(, $argument: $kind)*) -> $result {
            self.successor().$name($($argument.into()),*)
        })*
    };
    ($(fn $name:ident(&self $(, $argument:ident: $kind:ty)*) -> $result:ty;)*) => {
        $(pub fn $name(&self $(, $argument: $kind)*) -> $result {
            self.successor().$name($($argument),*)
        })*
    };
}

mod case;
mod outcome;
mod sweep;
mod values;

pub use case::{
    Binding, BindingKind, Buffer, Case, Constants, Data, Expected, Module, Pipeline, Plan, Specialization, Stage, Step,
    View,
};
pub use outcome::{Mismatch, Outcome, Verdict, WrongValue};
pub use sweep::{Chunk, Sweep};
pub use values::{Field, Format, Layout, NumberError, Scalar};

/// A value that the types of release 0.1 cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the types of release 0.1 cannot hold {0}")]
pub struct TooNew(String);

/// For what was made of released values alone.
fn back<New, Old: TryFrom<New, Error = TooNew>>(new: New) -> Old {
    new.try_into().expect("it came from a released type")
}
