//! Climbs from the starts to a few candidates that together reach the most blocks and check the most values.

use super::blame::{Trouble, Unjudged};
use super::candidate::Candidate;
use super::measure::{Gauge, Manner, Measure, Subject};
use super::moves::Moves;
use super::starts::starts;
use super::tally::Tally;
use crate::inputs::trial::Trial;
use cts_gen_input::{Error, Result};
use libm::log2;
use spirv::{Op, Word};
use std::collections::{BTreeSet, HashSet};

pub const TRIALS: usize = 3;
/// The work for the first trial, of which a second holds about 100 million. The later ones get half.
const WORK: u64 = 130_000_000;
/// A search that has too few values goes on for this many times as long.
const PATIENCE: u64 = 10;
/// The work for one candidate: at first, and where no start ends within that.
const WORK_LIMITS: [u64; 2] = [16_000_000, MOST_WORK];
const MOST_WORK: u64 = 200_000_000;
/// A candidate that takes less is no better for it.
const LITTLE_WORK: u64 = 1 << 17;
const ENOUGH_VALUES: u64 = 64;
/// The least rise in a score that counts.
const GAIN: f64 = 0.01;

/// What a search has found.
pub struct Best {
    /// The best comes first.
    pub trials: Vec<Trial>,
    pub blocks_reached: usize,
    pub blocks: usize,
    pub tally: Tally,
    /// A fault of the shader's that leaves other values to check.
    pub remark: Option<Error>,
}

#[derive(Clone)]
struct Point {
    candidate: Candidate,
    measure: Measure,
}

struct Climber<'a> {
    gauge: Gauge<'a>,
    moves: Moves,
    blocks: usize,
    /// By the trials so far.
    reached: BTreeSet<Word>,
    tried: usize,
    /// The best of all that have trouble.
    troubled: Option<Point>,
}

/// `verify` builds a trial's case, and so has the last word on it.
pub fn search(subject: &Subject, seed: u64, verify: &dyn Fn(&Trial) -> Result<()>) -> Result<Best, Unjudged> {
    let (module, entry) = (&subject.module.compiled.module, &subject.module.entry);
    let is_end = |opcode: Op| rspirv::grammar::reflect::is_block_terminator(opcode) && opcode != Op::Unreachable;
    let blocks = module.reachable_code(entry).into_iter().filter(|any| is_end(any.class.opcode)).count();
    let (gauge, moves) = (Gauge::new(subject)?, Moves::new(module, seed));
    if gauge.recipe.buffers.iter().all(|buffer| !buffer.is_written) {
        let error = Error::new("nothing can be checked: the shader writes no buffer, image or attachment");
        return Err(Unjudged::NothingToCheck(error.help("have it store its results")));
    }
    let reached = BTreeSet::new();
    let mut climber = Climber { gauge, moves, blocks, reached, tried: 0, troubled: None };
    let mut best = Best { trials: Vec::new(), blocks_reached: 0, blocks, tally: Tally::default(), remark: None };
    let (mut starts, mut last, mut digests) = (climber.measured_starts(seed)?, None, HashSet::new());
    for number in 0..TRIALS {
        let Some(point) = climber.find(&mut starts, number)? else { break };
        let (point, trial) = climber.trimmed(point)?;
        if point.measure.tally.checked() == 0 {
            last = Some(point);
            break;
        }
        // The same results again would only swell the count.
        if !digests.insert(point.measure.tally.digest) && point.measure.blocks.is_subset(&climber.reached) {
            continue;
        }
        if let Err(error) = verify(&trial) {
            best.remark = Some(error).filter(|_| number == 0);
            break;
        }
        if number == 0 {
            let remark =
                |fault| subject.module.compiled.explain(format!("the shader is at fault for some values: {fault}"));
            best.remark = climber.unwritten(&point)?.map(remark);
        }
        best.tally += point.measure.tally;
        best.trials.push(trial);
        climber.reached.extend(&point.measure.blocks);
        starts.insert(0, point);
        if climber.gauge.knobs.all.is_empty() && climber.reached.len() >= blocks {
            break;
        }
    }
    best.blocks_reached = climber.reached.len().min(blocks);
    match (best.trials.is_empty(), best.remark.clone()) {
        (false, _) => Ok(best),
        (true, Some(refusal)) => {
            Err(Unjudged::NothingToCheck(Error::new(format!("nothing can be checked: {}", refusal.cause()))))
        }
        (true, None) => Err(climber.blame(last)?),
    }
}

impl Measure {
    fn is_defined(&self) -> bool {
        self.trouble.is_none()
    }

    fn is_enough(&self) -> bool {
        self.is_defined() && self.tally.checked() >= ENOUGH_VALUES
    }
}

impl Climber<'_> {
    /// Trouble costs about as much as a tenfold in values, so that a climb can pass through it.
    fn score(&self, measure: &Measure, is_quick: bool) -> f64 {
        let Tally { exact, tight, loose, unconstrained, variety, .. } = measure.tally;
        let values = (exact + tight) as f64 + loose as f64 / 4.0;
        let mut score = log2(1.0 + values.min(256.0)) + log2(1.0 + values.min(1024.0)) / 4.0;
        score += if measure.is_enough() { 2.0 } else { 0.0 };
        score -= 2.0 * unconstrained as f64 / (1 + unconstrained + measure.tally.checked()) as f64;
        score += if is_quick { 0.0 } else { log2(1.0 + variety as f64) / 2.0 };
        let new = measure.blocks.difference(&self.reached).count();
        score += (2 * measure.blocks.len() + 8 * new) as f64 / self.blocks.max(1) as f64;
        score -= log2(measure.work.max(LITTLE_WORK) as f64 / LITTLE_WORK as f64) / 4.0;
        score
            - match measure.trouble {
                None => 0.0,
                // It comes of the search's own moves, so any other trouble says more of the shader.
                Some(Trouble::Unfit(_)) => 16.0,
                Some(Trouble::TooLong | Trouble::Unknown(_)) => 12.0,
                Some(_) => 3.0 + 3.0 * measure.undefined.sqrt() + log2(1.0 + measure.races as f64) / 4.0,
            }
    }

    fn measure(&mut self, mut candidate: Candidate, is_quick: bool, work_limit: u64) -> Result<Point> {
        let (measure, _) = self.gauge.measure(&mut candidate, &Manner { is_quick, work_limit, ..Manner::default() })?;
        // Room to spare saves most neighbours a second evaluation.
        for (length, reached) in candidate.lengths.iter_mut().zip(&measure.reached) {
            *length = (*length).min(4 * reached.max(&64));
        }
        self.tried += 1;
        let (score, point) = (self.score(&measure, true), Point { candidate, measure });
        if !point.measure.is_defined()
            && self.troubled.as_ref().is_none_or(|own| self.score(&own.measure, true) < score)
        {
            self.troubled = Some(point.clone());
        }
        Ok(point)
    }

    fn measured_starts(&mut self, seed: u64) -> Result<Vec<Point>> {
        let (candidates, mut points) = (starts(&self.gauge, seed), Vec::new());
        for limit in WORK_LIMITS {
            let end = self.gauge.spent + 2 * WORK.max(limit);
            points.clear();
            for candidate in &candidates {
                if self.gauge.spent < end {
                    points.push(self.measure(candidate.clone(), true, limit)?);
                }
            }
            if !points.iter().all(|point| matches!(point.measure.trouble, Some(Trouble::TooLong))) {
                break;
            }
        }
        Ok(points)
    }

    /// The best defined point for the trial of this number: first its sizes, then its data.
    fn find(&mut self, starts: &mut [Point], number: usize) -> Result<Option<Point>> {
        let (began, work) = (self.gauge.spent, if number == 0 { WORK } else { WORK / 2 });
        starts.sort_by(|a, b| self.score(&b.measure, true).total_cmp(&self.score(&a.measure, true)));
        let (mut best, mut last_gain) = (None::<Point>, 0);
        for (round, start) in starts.iter().cycle().enumerate() {
            let is_enough = best.as_ref().is_some_and(|own| own.measure.is_enough());
            let (end, rounds) =
                if number == 0 && !is_enough { (began + PATIENCE * work, 2 * starts.len()) } else { (began + work, 1) };
            if round > 0 && (self.gauge.spent >= end || round > last_gain + rounds) {
                break;
            }
            let mut start = start.clone();
            start.candidate.seed = start.candidate.seed.wrapping_add(number as u64);
            let Some(sized) = self.climb(start, true, self.gauge.spent + work * 2 / 3)? else { continue };
            let full = self.measure(sized.candidate, false, MOST_WORK)?;
            let end = self.gauge.spent + if full.measure.is_enough() { work / 3 } else { work };
            let found = self.climb(full, false, end)?;
            let score = |point: &Option<Point>| point.as_ref().map_or(f64::MIN, |own| self.score(&own.measure, false));
            if score(&found) > score(&best) + GAIN {
                (best, last_gain) = (found, round);
            }
        }
        Ok(best)
    }

    /// Gives the best defined point on its way. It ends when the work is at `end`, or long after its last gain.
    /// A quick one is for sizes, and any other for data.
    fn climb(&mut self, mut here: Point, is_quick: bool, end: u64) -> Result<Option<Point>> {
        let (mut best, mut idle) = (Some(here.clone()).filter(|own| own.measure.is_defined()), 0);
        while self.gauge.spent < end && idle < self.patience(&here.measure, is_quick) {
            idle += 1;
            let candidate = self.moves.next(&self.gauge, &here.candidate, &here.measure, !is_quick);
            if candidate == here.candidate {
                continue;
            }
            // A neighbour may be some times as much work, which lets a loop begin or a dispatch grow.
            let limit = if here.measure.is_enough() { 4 } else { 32 } * here.measure.work.max(LITTLE_WORK);
            let next =
                self.measure(candidate, is_quick, limit.min(WORK_LIMITS[0].max(2 * here.measure.work)).min(MOST_WORK))?;
            let score = |point: &Point| self.score(&point.measure, is_quick);
            if next.measure.is_defined() && best.as_ref().is_none_or(|own| score(own) < score(&next) - GAIN) {
                best = Some(next.clone());
            }
            if score(&next) > score(&here) + GAIN {
                idle = 0;
            }
            // A move that changes nothing may prepare for one that does.
            if score(&next) > score(&here) - GAIN / 4.0 {
                here = next;
            }
        }
        Ok(best)
    }

    /// How many moves without gain end a climb.
    fn patience(&self, measure: &Measure, is_quick: bool) -> usize {
        let has_all_blocks = self.reached.union(&measure.blocks).count() >= self.blocks;
        let Tally { exact, tight, loose, unconstrained, variety, .. } = measure.tally;
        let is_sharp = is_quick || 10 * (loose + unconstrained) < exact + tight && variety >= 32;
        let each_knob = if has_all_blocks && is_sharp && measure.is_enough() { 1 } else { 12 };
        (2 + measure.live.len()) * each_knob
    }

    /// With buffers no longer than the shader needs, and no values in those that it only writes.
    fn trimmed(&mut self, point: Point) -> Result<(Point, Trial)> {
        let manner = Manner { work_limit: MOST_WORK, ..Manner::default() };
        let mut short = Candidate { lengths: point.measure.reached.clone(), ..point.candidate.clone() };
        let (measure, trial) = self.gauge.measure(&mut short, &manner)?;
        let mut trial = trial.ok_or_else(|| Error::new("a candidate that was defined has no trial"))?;
        for (supplied, _) in trial.buffers.iter_mut().zip(&measure.is_read).filter(|(_, is_read)| !**is_read) {
            supplied.values = None;
        }
        Ok((Point { candidate: short, measure }, trial))
    }

    /// A load of unwritten memory that shows in the results. They are then better if the variable begins as zeros.
    fn unwritten(&mut self, point: &Point) -> Result<Option<String>> {
        const MOST_VARIABLES: usize = 8;
        let Point { candidate, measure } = point;
        let harm = |own: &Measure| (matches!(own.trouble, Some(Trouble::Unsure(_))), own.tally.unconstrained);
        let mut is_mended_by = |zeroed: HashSet<Word>| -> Result<bool> {
            let manner = Manner { zeroed, work_limit: MOST_WORK, ..Manner::default() };
            Ok(harm(&self.gauge.measure(&mut candidate.clone(), &manner)?.0) < harm(measure))
        };
        let mut suspects = &measure.blank_loads[..];
        let variables = |loads: &[(Word, String)]| loads.iter().map(|(variable, _)| *variable).collect();
        if harm(measure) == (false, 0) || suspects.is_empty() || !is_mended_by(variables(suspects))? {
            return Ok(None);
        }
        for _ in 0..MOST_VARIABLES {
            if suspects.len() > 1 {
                let (first, second) = suspects.split_at(suspects.len() / 2);
                suspects = if is_mended_by(variables(first))? { first } else { second };
            }
        }
        Ok(Some(format!("{} reads %{}, where nothing was written", suspects[0].1, suspects[0].0)))
    }

    /// `defined` is the best point without trouble, which checks nothing.
    fn blame(&mut self, defined: Option<Point>) -> Result<Unjudged> {
        let is_unfit = |point: &Point| matches!(point.measure.trouble, Some(Trouble::Unfit(_)));
        let troubled = self.troubled.take().filter(|point| defined.is_none() || !is_unfit(point));
        let writes = defined.filter(|point| point.measure.tally.unconstrained > 0);
        let Some(point) = writes.or(troubled) else {
            let error = Error::new(format!(
                "nothing can be checked: with each of {} inputs, the shader writes nothing",
                self.tried
            ));
            return Ok(Unjudged::NothingToCheck(error.help("give it the parameters that it waits for, with --set")));
        };
        let Some(trouble) = self.unwritten(&point)?.map(Trouble::Unwritten).or(point.measure.trouble) else {
            return self.unbounded(point.candidate);
        };
        let (subject, tried) = (self.gauge.subject, self.tried);
        let has_inputs = ["buffers", "files", "specialize", "dispatch", "lengths", "images"]
            .iter()
            .any(|key| subject.case.keys.get(key).is_some());
        Ok(trouble.blame(has_inputs, tried, |text| subject.module.compiled.explain(text)))
    }

    /// Why a candidate that is defined checks nothing.
    fn unbounded(&mut self, mut candidate: Candidate) -> Result<Unjudged> {
        let manner = Manner { seeks_unbounded: true, work_limit: MOST_WORK, ..Manner::default() };
        let first = self.gauge.measure(&mut candidate, &manner)?.0.first_unbounded;
        let first = first.map_or(String::new(), |first| format!("; the first result with no bound is that of {first}"));
        let cause = format!("nothing can be checked: Vulkan bounds none of the values that the shader writes{first}");
        let error = self.gauge.subject.module.compiled.explain(cause);
        let error = error.help("give it data for which its functions have bounds, with --set or --file");
        Ok(Unjudged::NothingToCheck(error.more_help("an infinity has no bound without SignedZeroInfNanPreserve")))
    }
}
