//! An earlier benchmark, and what counts as slower than it.

use super::report::{FORMAT, Report, Timing};
use crate::Result;
use crate::exit::Failure;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// For normal noise, this many spreads are about three standard deviations.
const SPREADS: f64 = 4.5;
/// A cold cache or a page fault costs about this much, however small the shader.
const LEAST_SLOWDOWN_MS: f64 = 0.1;

pub struct Baseline {
    pub path: PathBuf,
    /// The device and its driver.
    pub origin: String,
    timings: HashMap<String, Timing>,
    threshold: f64,
}

impl Baseline {
    pub fn read(path: &Path, percent: u32) -> Result<Self> {
        let refuse = |cause: String| {
            Failure::with_help(format!("{}: {cause}", path.display()), "`cts-gen bench --out FILE` writes such a file")
        };
        let report: Report = serde_json::from_str(&cts_gen_input::read_text(path)?)
            .map_err(|error| refuse(format!("it is not a benchmark's JSON: {error}")))?;
        if report.format != FORMAT {
            return Err(refuse(format!("this release reads format {FORMAT}, not {}", report.format)));
        }
        if let Some(odd) = report.cases.iter().find(|timing| timing.median_ms <= 0.0 || timing.spread_ms < 0.0) {
            return Err(refuse(format!("the times of `{}` are not above 0", odd.name)));
        }
        Ok(Self {
            path: path.to_owned(),
            origin: format!("{}, driver {}", report.device, report.driver),
            timings: report.cases.into_iter().map(|timing| (timing.name.clone(), timing)).collect(),
            threshold: f64::from(percent) / 100.0,
        })
    }

    /// A comparison of nothing must not pass for a quiet one.
    pub fn must_have_one_of<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> Result<()> {
        match names.any(|name| self.timings.contains_key(name)) {
            true => Ok(()),
            false => Err(Failure::new(format!("{}: it has none of the chosen cases", self.path.display()))),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Timing> {
        self.timings.get(name)
    }

    pub fn is_slower(&self, now: &Timing) -> bool {
        self.get(&now.name).is_some_and(|before| is_slower(now, before, self.threshold))
    }
}

/// Noise only adds time, so even the fastest sample must be past the margin.
fn is_slower(now: &Timing, before: &Timing, threshold: f64) -> bool {
    let margin = (before.median_ms * threshold).max(before.spread_ms * SPREADS).max(LEAST_SLOWDOWN_MS);
    now.fastest_ms() > before.median_ms + margin
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slowdown_past_the_threshold_and_the_noise_counts() {
        let slower = |before: &[f64], now: &[f64]| {
            is_slower(&Timing::new("", now.to_vec()), &Timing::new("", before.to_vec()), 0.25)
        };
        assert!(slower(&[10.0, 10.1, 9.9], &[13.0, 13.1, 12.9]));
        assert!(!slower(&[10.0, 10.1, 9.9], &[12.0, 12.1, 11.9]), "within the threshold");
        assert!(!slower(&[10.0, 12.0, 8.0], &[13.0, 13.1, 12.9]), "within the noise");
        assert!(!slower(&[10.0, 10.1, 9.9], &[30.0, 40.0, 10.2]), "a busy machine");
        assert!(!slower(&[0.05], &[0.1]), "too small to measure");
    }
}
