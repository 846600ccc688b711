//! `RUN`, `CLEAR`, `COPY`, `EXPECT` and `REPEAT`.

use super::Parser;
use crate::image::Shape;
use crate::probe::{Comparison, Probe, Tolerances};
use crate::script::{Command, Parsed, within};
use crate::values;
use cts_gen_input::limits;
use cts_gen_input::{Place, Result};
use cts_gen_model::case::Step;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Extent, Likeness};

const COMPARISONS: [(&str, Comparison); 6] = [
    ("EQ", Comparison::Equal),
    ("NE", Comparison::NotEqual),
    ("LT", Comparison::Less),
    ("LE", Comparison::AtMost),
    ("GT", Comparison::Greater),
    ("GE", Comparison::AtLeast),
];

impl Parser<'_> {
    /// `keyword` has been taken. `known` is all that may stand in its place.
    pub(super) fn command(&mut self, keyword: &str, known: &[&str]) -> Parsed {
        let (line, place) = (self.lexer.line(), self.lexer.place());
        let steps = match keyword {
            "RUN" => vec![self.run()?],
            "COPY" => vec![self.copy()?],
            "EXPECT" => vec![self.expect()?],
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => self.clear(keyword)?,
            _ => return Err(self.lexer.not_one_of("a statement", known).into()),
        };
        for step in steps {
            self.script.add_command(Command { step, line, place: place.clone() })?;
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self) -> Parsed {
        let mut times = self.lexer.count("a count")? as usize;
        let (start, mut first) = (self.lexer.place(), self.script.commands.len());
        if times == 0 {
            return Err(start.error("REPEAT needs a count of at least 1").into());
        }
        let beginning = self.lexer.clone();
        // Later turns clear with the values that the first leaves behind.
        if self.turn(&start)? && times > 1 {
            (self.lexer, first, times) = (beginning, self.script.commands.len(), times - 1);
            self.turn(&start)?;
        }
        let body = self.script.commands.split_off(first);
        let unrolled = body.len().saturating_mul(times);
        within(limits::SCRIPT_STEPS, first.saturating_add(unrolled), "commands, counting each repetition", &start)?;
        self.script.commands.extend(body.into_iter().cycle().take(unrolled));
        Ok(())
    }

    /// Reads the body of a `REPEAT`. Gives whether it sets a value to clear with.
    fn turn(&mut self, start: &Place) -> Parsed<bool> {
        let mut sets_value = false;
        while self.lexer.within_block(start)? {
            let keyword = self.lexer.take();
            sets_value |= keyword.starts_with("CLEAR_");
            self.command(keyword, &["RUN", "CLEAR", "COPY", "EXPECT", "END"])?;
            self.lexer.end_line()?;
        }
        Ok(sets_value)
    }

    fn run(&mut self) -> Result<Step> {
        self.lexer.accept("TIMED_EXECUTION");
        let pipeline = *self.pipelines.find(&mut self.lexer)?;
        if self.script.pipelines[pipeline].is_graphics {
            return self.draw(pipeline);
        }
        let mut side = || self.lexer.count("a number of workgroups");
        Ok(Step::Dispatch { pipeline, groups: Extent::Fixed([side()?, side()?, side()?]) })
    }

    fn copy(&mut self) -> Result<Step> {
        let from = *self.buffers.find(&mut self.lexer)?;
        self.lexer.keyword("TO")?;
        let to = *self.buffers.find(&mut self.lexer)?;
        if from == to {
            return Err(self.lexer.error("a buffer cannot be copied to itself"));
        }
        // As in Amber, the destination has the size of the source from the start.
        let size = self.script.buffers[from].size;
        if self.script.buffers[from].layout.stride == self.script.buffers[to].layout.stride {
            let Shape { is_image, extent: [width, height, _], .. } = self.script.buffers[from].shape;
            let shape = &mut self.script.buffers[to].shape;
            (shape.is_image, shape.extent) = (shape.is_image || is_image, [width, height, shape.extent[2]]);
        }
        let before = std::mem::replace(&mut self.script.buffers[to].size, size);
        self.script.reserve(size.saturating_sub(before), &self.lexer.place())?;
        Ok(Step::Copy { from, to, offset: 0 })
    }

    fn expect(&mut self) -> Parsed<Step> {
        let buffer = *self.buffers.find(&mut self.lexer)?;
        match self.lexer.take() {
            "IDX" => self.probe(buffer),
            kind @ ("EQ_BUFFER" | "RMSE_BUFFER" | "EQ_HISTOGRAM_EMD_BUFFER") => Ok(self.compare(buffer, kind)?),
            _ => {
                let known = ["IDX", "EQ_BUFFER", "RMSE_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER"];
                Err(self.lexer.not_one_of("the kind of expectation", known).into())
            }
        }
    }

    fn compare(&mut self, buffer: usize, kind: &str) -> Result<Step> {
        let other = *self.buffers.find(&mut self.lexer)?;
        let [one, two] = [buffer, other].map(|index| &self.script.buffers[index]);
        if one.layout != two.layout {
            return Err(self.lexer.error(format!("`{}` and `{}` have different types", one.name, two.name)));
        }
        if kind == "EQ_BUFFER" {
            return Ok(Step::Compare { buffer, other, likeness: Likeness::Identical });
        }
        let byte = Scalar::Int { width: 8, signed: false };
        let is_rgba8 = one.layout.element.iter().map(|field| field.scalar).eq([byte; 4]);
        if kind != "RMSE_BUFFER" && !is_rgba8 {
            return Err(self.lexer.error("histograms are compared only for elements of four unsigned bytes"));
        }
        self.lexer.keyword("TOLERANCE")?;
        let most = f64::from(self.lexer.margin()? as f32);
        let likeness = if kind == "RMSE_BUFFER" { Likeness::RootMeanSquare(most) } else { Likeness::Histogram(most) };
        Ok(Step::Compare { buffer, other, likeness })
    }

    fn probe(&mut self, buffer: usize) -> Parsed<Step> {
        let offset = self.lexer.count("an offset in bytes")?;
        let place = self.lexer.place();
        if self.lexer.at_number() {
            return self.expect_pixels(buffer, offset, place);
        }
        let tolerances = self.lexer.accept("TOLERANCE").then(|| Tolerances::read(&mut self.lexer)).transpose()?;
        let tolerance = tolerances.and_then(|all| all.of_values(&mut self.script.warnings));
        let comparison = match (self.lexer.choose("a comparison", &COMPARISONS)?, tolerance) {
            (comparison, None) => comparison,
            (Comparison::Equal, Some(tolerance)) => Comparison::Within(tolerance),
            _ => return Err(self.lexer.error("only EQ takes a TOLERANCE").into()),
        };
        let layout = self.script.buffers[buffer].layout.clone();
        let values = values::read_line(&mut self.lexer, &layout)?;
        Ok(self.script.add_probe(Probe { buffer, offset: offset as usize, layout, comparison, values, place })?)
    }
}
