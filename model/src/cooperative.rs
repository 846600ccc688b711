//! The cooperative matrices that a device lists, as the properties that cases require.

use crate::scalar::Scalar;

/// What the property of each [`MultiplyAdd`] calls it.
pub const MULTIPLY_ADD: &str = "cooperative multiply-add";

/// Of subgroup scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub component: Scalar,
    pub rows: u32,
    pub columns: u32,
    pub usage: Use,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    A,
    B,
    Accumulator,
}

/// A `VkCooperativeMatrixPropertiesKHR`.
#[derive(Clone, Copy, Debug)]
pub struct MultiplyAdd {
    /// M, N and K.
    pub shape: [u32; 3],
    /// Of A, B, C and the result.
    pub components: [Scalar; 4],
    pub saturates: bool,
}

impl Matrix {
    pub fn elements(self) -> usize {
        self.rows as usize * self.columns as usize
    }

    /// VUID-RuntimeSpirv-OpTypeCooperativeMatrixKHR-10163
    pub fn property(self) -> String {
        let Self { component, rows, columns, usage } = self;
        format!("a cooperative matrix of {rows}x{columns} {component} with use {usage:?}")
    }
}

impl MultiplyAdd {
    pub fn matrices(self) -> [Matrix; 4] {
        let ([m, n, k], [a, b, c, result]) = (self.shape, self.components);
        let all = [(a, m, k, Use::A), (b, k, n, Use::B), (c, m, n, Use::Accumulator), (result, m, n, Use::Accumulator)];
        all.map(|(component, rows, columns, usage)| Matrix { component, rows, columns, usage })
    }

    /// VUID-RuntimeSpirv-OpCooperativeMatrixMulAddKHR-10060
    pub fn property(self) -> String {
        let ([m, n, k], [a, b, c, result]) = (self.shape, self.components);
        let manner = if self.saturates { "saturating " } else { "" };
        format!("a {manner}{MULTIPLY_ADD} of {m}x{n}x{k} {a} * {b} + {c} -> {result}")
    }
}
