//! Whether some floats have one sum in whatever order they are added.

use cts_gen_model::Allowed;
use cts_gen_model::float::FloatFormat;

/// Enough about some floats to tell whether every sum of some of them is exact.
#[derive(Clone, Copy)]
pub(crate) struct Addends {
    /// The sum of their magnitudes.
    size: f64,
    /// The largest power of two that divides them all.
    grain: f64,
}

/// The one finite number in a set, if both zeros count as one.
pub(crate) fn number(set: &Allowed, format: FloatFormat) -> Option<f64> {
    match set.exact() {
        Some(bits) => format.is_finite(bits).then(|| format.to_f64(bits)),
        None => set.is_subset_of(&Allowed::either_zero(format)).then_some(0.0),
    }
}

/// The opposite. `format` holds the number.
pub(crate) fn exactly(number: f64, format: FloatFormat) -> Allowed {
    Allowed::floats_within(format, number, number).unwrap_or(Allowed::Any)
}

/// The largest power of two that divides a number other than zero.
pub(super) fn grain(number: f64) -> f64 {
    let real = FloatFormat::F64.real(number.to_bits());
    libm::scalbn(1.0, real.exponent + real.significand.trailing_zeros() as i32)
}

/// The bits of a significand. It is one less for f64, so that what is worked out about it here is itself exact.
pub(super) fn digits(format: FloatFormat) -> i32 {
    (format.fraction_bits() as i32 + 1).min(52)
}

impl Addends {
    pub const NONE: Self = Self { size: 0.0, grain: f64::INFINITY };

    pub fn with(self, addend: &Allowed, format: FloatFormat) -> Self {
        self.with_number(number(addend, format))
    }

    /// `None` is a number that is not known.
    pub fn with_number(self, addend: Option<f64>) -> Self {
        match addend {
            Some(0.0) => self,
            Some(number) => Self { size: self.size + number.abs(), grain: self.grain.min(grain(number)) },
            None => Self { size: f64::INFINITY, ..self },
        }
    }

    /// What holds of these and of the others alike.
    pub fn or(self, others: Self) -> Self {
        Self { size: self.size.max(others.size), grain: self.grain.min(others.grain) }
    }

    pub fn never_round(self, format: FloatFormat) -> bool {
        self.size <= libm::scalbn(self.grain, digits(format)).min(format.to_f64(format.max_finite()))
            && self.grain >= format.to_f64(format.min_normal())
    }
}
