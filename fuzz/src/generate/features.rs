//! The part of a device's abilities that decides what programs may hold.

use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{DeviceInfo, Requirement};

/// The optional types, and the features that it takes to compute with each and to keep it in a buffer.
const TYPES: [(Scalar, &[&str]); 5] = [
    (Scalar::Int { width: 8, signed: false }, &["shaderInt8", "storageBuffer8BitAccess"]),
    (Scalar::Int { width: 16, signed: false }, &["shaderInt16", "storageBuffer16BitAccess"]),
    (Scalar::Int { width: 64, signed: false }, &["shaderInt64"]),
    (Scalar::Float(FloatFormat::F16), &["shaderFloat16", "storageBuffer16BitAccess"]),
    (Scalar::Float(FloatFormat::F64), &["shaderFloat64"]),
];

/// Devices with equal features get equal programs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Features {
    /// Every program requires all of these, so that all share one logical device.
    pub(super) names: Vec<String>,
    pub(super) types: Vec<Scalar>,
    /// The rounding modes that all of the float types have.
    pub(super) roundings: Vec<&'static str>,
}

impl Features {
    pub fn of(device: &DeviceInfo) -> Self {
        let has = |name: &&str| device.gate([&Requirement::feature(*name)]).is_ok();
        let (mut names, mut types) = (Vec::new(), vec![Scalar::U32, Scalar::Float(FloatFormat::F32)]);
        for (scalar, needs) in TYPES.into_iter().filter(|(_, needs)| needs.iter().all(has)) {
            types.push(scalar);
            names.extend(needs);
        }
        names.extend(["maintenance8", "maintenance9"].into_iter().filter(has));
        names.sort_unstable();
        names.dedup();
        let mut roundings = vec!["RoundingModeRTE", "RoundingModeRTZ"];
        roundings.retain(|mode| {
            let mut widths = types.iter().filter_map(|scalar| scalar.format()).map(FloatFormat::width);
            widths.all(|width| device.properties.contains(&format!("shader{mode}Float{width}")))
        });
        Self { names: names.into_iter().map(Into::into).collect(), types, roundings }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }
}
