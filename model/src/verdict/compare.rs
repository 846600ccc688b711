//! Judges one buffer by another.

use super::{Mismatch, SHOWN, Verdict, WrongValue, place};
use crate::Likeness;
use crate::case::Buffer;

impl Verdict {
    /// Each side is a buffer and its contents.
    #[doc(hidden)]
    pub fn compare(&mut self, (buffer, bytes): (&Buffer, &[u8]), other: (&Buffer, &[u8]), likeness: Likeness) {
        let ((other, other_bytes), layout) = (other, &buffer.layout);
        let fields = || layout.fields().take_while(|field| field.end() <= bytes.len());
        let pairs = || fields().map(|field| (field.scalar, field.read(bytes), field.read(other_bytes)));
        let total = fields().count() as u64;
        self.values_checked += total;
        let (measure, distance, most) = match likeness {
            Likeness::Identical => ("", f64::from(bytes != other_bytes), 0.0),
            Likeness::RootMeanSquare(most) => {
                let differing = pairs().filter(|(_, one, two)| one != two);
                let squares = differing.map(|(scalar, one, two)| (scalar.to_f64(one) - scalar.to_f64(two)).powi(2));
                ("root mean square error", (squares.sum::<f64>() / total.max(1) as f64).sqrt(), most)
            }
            Likeness::Histogram(most) => {
                let bytes = pairs().map(|(_, one, two)| (one as u8, two as u8));
                ("histogram distance", histogram_distance(bytes, layout.element.len()), most)
            }
        };
        if distance <= most {
            return;
        }
        let mut first = Vec::new();
        if likeness != Likeness::Identical {
            let place = format!("the {measure} from {}", other.name);
            first.push(WrongValue::new(0, place, format!("{}", distance as f32), format!("at most {}", most as f32)));
        }
        let differing = || pairs().enumerate().filter(|(_, (_, one, two))| one != two);
        first.extend(differing().take(SHOWN).map(|(index, (scalar, one, two))| {
            let allowed = format!("{}, as in {}", scalar.show(two), other.name);
            WrongValue::new(index, place(buffer, layout.field(index), layout, index), scalar.show(one), allowed)
        }));
        if first.is_empty() {
            let at = bytes.iter().zip(other_bytes).take_while(|(one, two)| one == two).count();
            let place = format!("padding byte {at} of {}", buffer.name);
            let allowed = format!("{}, as in {}", other_bytes[at], other.name);
            first.push(WrongValue::new(at, place, bytes[at].to_string(), allowed));
        }
        let wrong = differing().count().max(1) as u64;
        self.mismatches.push(Mismatch::new(&buffer.name, wrong, total, first));
    }
}

/// The worst channel's. In one dimension it is the area between the two cumulative histograms.
fn histogram_distance(pairs: impl Iterator<Item = (u8, u8)>, channels: usize) -> f64 {
    let (mut surplus, mut values) = (vec![[0i64; 256]; channels], 0);
    for (one, two) in pairs {
        surplus[values % channels][usize::from(one)] += 1;
        surplus[values % channels][usize::from(two)] -= 1;
        values += 1;
    }
    let area =
        |bins: &[i64; 256]| bins.iter().fold((0, 0), |(sum, area), bin| (sum + bin, area + i64::abs(sum + bin))).1;
    surplus.iter().map(area).max().unwrap_or(0) as f64 / 256.0 / (values / channels).max(1) as f64
}
