//! The times of one benchmark, which are also its JSON file.

use crate::Result;
use crate::exit::Failure;
use cts_gen_model::{DeviceInfo, Status};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub(super) const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub cts_gen: String,
    pub device: String,
    pub driver: String,
    pub cases: Vec<Timing>,
    #[serde(default)]
    pub untimed: Vec<Untimed>,
}

#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub name: String,
    pub median_ms: f64,
    /// The median distance of the samples from their median, which a few slow ones do not move.
    pub spread_ms: f64,
    pub samples_ms: Vec<f64>,
}

/// A case that was skipped, or that the driver failed to compile.
#[derive(Serialize, Deserialize)]
pub struct Untimed {
    pub name: String,
    pub status: Status,
    pub reason: String,
}

impl Report {
    pub fn on(device: &DeviceInfo) -> Self {
        let (cts_gen, driver) = (env!("CARGO_PKG_VERSION").to_owned(), device.driver.clone());
        Self { format: FORMAT, cts_gen, device: device.name.clone(), driver, ..Self::default() }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_string_pretty(self).map_err(Failure::writing(path))?;
        std::fs::write(path, json + "\n").map_err(Failure::writing(path))
    }
}

impl Timing {
    pub fn new(name: &str, samples_ms: Vec<f64>) -> Self {
        let median_ms = median(samples_ms.clone());
        let spread_ms = median(samples_ms.iter().map(|sample| (sample - median_ms).abs()).collect());
        Self { name: name.to_owned(), median_ms, spread_ms, samples_ms }
    }

    pub fn add(&mut self, milliseconds: f64) {
        self.samples_ms.push(milliseconds);
        *self = Self::new(&self.name, std::mem::take(&mut self.samples_ms));
    }

    pub fn fastest_ms(&self) -> f64 {
        self.samples_ms.iter().copied().fold(f64::INFINITY, f64::min)
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    if values.is_empty() { 0.0 } else { values[(values.len() - 1) / 2].midpoint(values[values.len() / 2]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_the_median_nor_the_spread() {
        let summary = |samples: &[f64]| Some(Timing::new("", samples.to_vec())).map(|it| (it.median_ms, it.spread_ms));
        assert_eq!(summary(&[3.0, 1.0, 4.0, 2.0]), Some((2.5, 1.0)));
        assert_eq!(summary(&[3.0, 1.0, 400.0, 2.0]), Some((2.5, 1.0)));
    }
}
