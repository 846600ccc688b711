//! Measures how far inexact float results are from the infinitely precise ones.

use super::Accuracy;
use crate::Column;
use crate::case::{Case, Expected};

/// The error plot keeps the worst error in each of this many bands of the first input.
const PLOT_BANDS: usize = 96;

/// In ULPs.
#[derive(Default)]
pub(super) struct Errors {
    worst: Option<f64>,
    /// The finite values of the first input, in the order of its buffer, each with the worst error that it led to.
    by_input: Vec<(f32, f64)>,
}

impl Errors {
    pub(super) fn add(&mut self, case: &Case, buffer: usize, expected: &Expected, actual: &[u64]) {
        let (Column::Loose(sets), layout) = (&expected.values, &expected.layout) else { return };
        let first_input = case.plan.buffers.iter().zip(&case.data.contents).find(|(buffer, _)| buffer.row_input);
        let lanes = first_input.map_or(1, |(input, _)| input.layout.element.len().max(1));
        let mut by_input = Vec::new();
        for ((index, set), field) in sets.iter().enumerate().zip(layout.fields()) {
            let (Some(ideal), Some(format)) = (set.ideal(), field.scalar.format()) else { continue };
            let error = (format.to_f64(actual[index]) - ideal).abs() / format.ulp(ideal);
            if !(error as f32).is_finite() {
                continue;
            }
            self.worst = Some(self.worst.map_or(error, |worst| worst.max(error)));
            let Some((row, place)) = layout.locate(index) else { continue };
            by_input.resize((row + 1) * lanes, None);
            let worst = &mut by_input[row * lanes + place % lanes];
            *worst = Some(worst.map_or(error, |worst: f64| worst.max(error)));
        }
        let Some((input, bytes)) = first_input else { return };
        let skipped = expected.elements_skipped(&case.plan.buffers[buffer]);
        for (error, field) in by_input.into_iter().zip(input.layout.from_element(skipped).fields()) {
            let Some(error) = error.filter(|_| field.end() <= bytes.len()) else { continue };
            let value = field.scalar.to_f64(field.read(bytes)) as f32;
            self.by_input.extend(value.is_finite().then_some((value, error)));
        }
    }

    pub(super) fn accuracy(&self) -> Option<Accuracy> {
        let worst = self.worst?;
        // Bands follow the input's bit pattern, in which every binade is equally wide.
        let rank = |input: f32| f64::from(input.abs().to_bits()).copysign(input.into());
        let ranks = self.by_input.iter().map(|(input, _)| rank(*input));
        let (low, high) = ranks.fold((f64::MAX, f64::MIN), |(low, high), rank| (low.min(rank), high.max(rank)));
        let mut bands: [Option<(f32, f64)>; PLOT_BANDS] = [None; PLOT_BANDS];
        for &(input, error) in &self.by_input {
            let band = &mut bands[((rank(input) - low) / (high - low + 1.0) * PLOT_BANDS as f64) as usize];
            if band.is_none_or(|(_, other)| other < error) {
                *band = Some((input, error));
            }
        }
        let rounded = |error: f64| ((error * 1000.0).round() / 1000.0) as f32;
        let plot = bands.into_iter().flatten().map(|(input, error)| (input, rounded(error)));
        Some(Accuracy { worst_ulps: rounded(worst), plot: plot.collect() })
    }
}
