//! What is right and wrong in the values that a device wrote.

mod accuracy;
mod compare;
mod judge;
mod subgroup;

use crate::case::Buffer;
use crate::layout::{Field, Layout};
use serde::{Deserialize, Serialize};

/// How many wrong values of a buffer are kept for reports.
const SHOWN: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Constrained values only.
    pub values_checked: u64,
    pub values_unconstrained: u64,
    pub mismatches: Vec<Mismatch>,
    pub accuracy: Option<Accuracy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mismatch {
    pub buffer: String,
    pub wrong: u64,
    pub total: u64,
    pub first: Vec<WrongValue>,
    /// The subgroup of the first wrong value, if the case records its subgroups.
    #[serde(default)]
    pub subgroup: Vec<Lane>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lane {
    /// Its `SubgroupLocalInvocationId`.
    pub id: u32,
    /// Whether it took part in the wrong lane's last subgroup operation.
    pub is_active: bool,
    pub is_wrong: bool,
    /// Its own value in the place of the wrong one.
    pub value: WrongValue,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WrongValue {
    /// The value's place among all of the buffer's values.
    pub index: usize,
    /// The element of the buffer's array that holds it, which is mostly its row.
    pub element: Option<usize>,
    /// The same place as `buffer[element]` or `buffer[element][value]`, or in an image as `buffer(x, y): green`.
    pub place: String,
    /// The name and the text of each input that the value was computed from.
    pub inputs: Vec<(String, String)>,
    pub actual: String,
    pub allowed: String,
}

/// The distance of inexact float results from the infinitely precise ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Accuracy {
    pub worst_ulps: f32,
    /// Pairs of first input and error in ULPs, by ascending input.
    pub plot: Vec<(f32, f32)>,
}

impl Mismatch {
    pub fn new(buffer: impl Into<String>, wrong: u64, total: u64, first: Vec<WrongValue>) -> Self {
        Self { buffer: buffer.into(), wrong, total, first, subgroup: Vec::new() }
    }
}

impl Lane {
    pub fn new(id: u32, is_active: bool, is_wrong: bool, value: WrongValue) -> Self {
        Self { id, is_active, is_wrong, value }
    }
}

impl WrongValue {
    /// A value of no known element or inputs.
    pub fn new(index: usize, place: String, actual: String, allowed: String) -> Self {
        Self { index, element: None, place, inputs: Vec::new(), actual, allowed }
    }
}

impl std::fmt::Display for Mismatch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} values wrong in {}", self.wrong, self.total, self.buffer)
    }
}

/// `field` is where the value lies, and `index` its place among those of `layout`.
fn place(buffer: &Buffer, field: Field, layout: &Layout, index: usize) -> String {
    if let Some(place) = place_in_image(buffer, field) {
        return place;
    }
    let buffer = &buffer.name;
    match layout.locate(index) {
        Some((element, _)) if layout.element.len() == 1 => format!("{buffer}[{element}]"),
        Some((element, place)) => format!("{buffer}[{element}][{place}]"),
        None => format!("{buffer}[{index}]"),
    }
}

/// Names the channel too, if the value is one of several.
fn place_in_image(buffer: &Buffer, field: Field) -> Option<String> {
    let image = buffer.stored_image()?;
    let (index, within) = image.locator()(field.offset)?;
    let place = format!("{}{}", buffer.name, image.describe(image.texel_at(index)));
    let fields = image.format.layout().element;
    let own = fields.iter().position(|own| own.offset == within && own.scalar.bytes() == field.scalar.bytes());
    Some(match own.filter(|_| fields.len() > 1) {
        Some(own) => format!("{place}: {}", format!("{:?}", image.format.channels()[own].component).to_lowercase()),
        None => place,
    })
}
