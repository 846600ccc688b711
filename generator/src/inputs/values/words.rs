//! The words of a key that describes something, as in `24x16 rgba8 levels=3`.

use super::Expression;
use cts_gen_input::{Place, Result};
use cts_gen_model::float::FloatFormat;
use cts_gen_model::scalar::Scalar;

/// The longest side, and the most of anything else that a word counts.
const MOST: u64 = 1 << 16;

pub struct Word {
    /// In lower case.
    pub text: String,
    pub place: Place,
}

impl Expression {
    pub fn words(&self) -> Result<Vec<Word>> {
        let mut words = Vec::<Word>::new();
        for item in &self.items {
            if item.arguments.is_some() {
                return Err(item.error("this key takes words, and no functions"));
            }
            // `levels = 3` and `24 x 16` are one word each.
            let text = item.word.to_lowercase().replace('×', "x");
            let is_joint = |text: &str| text == "x" || text.starts_with('=');
            match words.last_mut() {
                Some(last)
                    if is_joint(&text) || last.text.ends_with('=') || last.is_size() && last.text.ends_with('x') =>
                {
                    last.text += &text
                }
                _ => words.push(Word { text, place: item.own_place() }),
            }
        }
        Ok(words)
    }
}

impl Word {
    /// The two sides of `name=value`.
    pub fn setting(&self) -> Option<(&str, &str)> {
        self.text.split_once('=')
    }

    pub fn is_size(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
    }

    pub fn sides(&self, dimensions: usize) -> Result<Vec<u32>> {
        let sides: Vec<u32> = self.text.split('x').map(|side| self.count(side)).collect::<Result<_>>()?;
        let example = ["24", "16", "5"][..dimensions].join("x");
        let wrong = || {
            self.place.error(format!("this size has {} sides, but needs {dimensions}, as in `{example}`", sides.len()))
        };
        if sides.len() == dimensions { Ok(sides) } else { Err(wrong()) }
    }

    /// `part` is some of its text.
    pub fn count(&self, part: &str) -> Result<u32> {
        let count = Scalar::U64.parse(part).ok().filter(|count| (1..=MOST).contains(count));
        count
            .map(|count| count as u32)
            .ok_or_else(|| self.place.error(format!("`{part}` is not a count from 1 to {MOST}")))
    }

    pub fn real(&self, part: &str) -> Result<f32> {
        let number = Scalar::Float(FloatFormat::F32).parse(part).map(|bits| f32::from_bits(bits as u32));
        number
            .ok()
            .filter(|number| number.is_finite())
            .ok_or_else(|| self.place.error(format!("`{part}` is not a finite number")))
    }
}
