//! Scalar, vector and matrix types, and their short names: `i32`, `v3f16`, `m2v3f32` (two columns of three).

use cts_gen_model::scalar::Scalar;
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    pub scalar: Scalar,
    pub components: usize,
    pub columns: usize,
}

impl Numeric {
    pub fn scalar(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }

    /// The scalar itself, for one component.
    pub fn vector(scalar: Scalar, components: usize) -> Self {
        Self { scalar, components, columns: 1 }
    }

    pub fn leaves(self) -> usize {
        self.components * self.columns
    }

    /// A matrix's column, or a vector's scalar.
    pub fn part(self) -> Option<(Self, usize)> {
        match (self.columns, self.components) {
            (1, 1) => None,
            (1, components) => Some((Self { components: 1, ..self }, components)),
            (columns, _) => Some((Self { columns: 1, ..self }, columns)),
        }
    }
}

impl FromStr for Numeric {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        fn count(text: &str, letter: u8) -> (usize, &str) {
            match text.as_bytes() {
                [first, digit @ b'2'..=b'4', ..] if *first == letter => ((digit - b'0').into(), &text[2..]),
                _ => (1, text),
            }
        }
        let (columns, rest) = count(name, b'm');
        let (components, rest) = count(rest, b'v');
        match rest.parse() {
            Ok(scalar) if columns == 1 || components > 1 => Ok(Self { scalar, components, columns }),
            _ => Err(format!("`{name}` is not a type such as i32, v3f16 or m2v3f32")),
        }
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (letter, count) in [('m', self.columns), ('v', self.components)] {
            if count > 1 {
                write!(f, "{letter}{count}")?;
            }
        }
        self.scalar.fmt(f)
    }
}
