//! A case in a form that can be made and edited. It runs, and is saved, as an ordinary case file.

use crate::case_file::{CaseEntry, StageVars};
use crate::code::{INPUT, Line, OUTPUT};
use crate::ports;
use cts_gen_generator::emit::restated::{number, subgroup_words};
use cts_gen_model::pipeline::{Specialization, Stage};
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{Subgroups, Version};

/// What a case file assumes.
pub(crate) const USUAL_SPIRV: Version = Version(1, 3);

#[derive(Clone, Debug)]
pub struct Program {
    pub name: String,
    pub(crate) frame: Frame,
    pub(crate) code: Vec<Line>,
    pub(crate) spirv: Version,
    pub(crate) specialization: Vec<Specialization>,
    pub(crate) subgroups: Subgroups,
    pub(crate) requires: Vec<String>,
    pub(crate) buffers: Vec<Buffer>,
    pub(crate) rows: usize,
    /// The id of the instruction that a trace has blamed.
    pub(crate) suspect: Option<String>,
    /// Whether reduction leaves its workgroups as they are, and adds no [inputs and outputs](crate::ports).
    pub(crate) keeps_interface: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Frame {
    /// The code ends with `%main`, which `stage.spvasm` begins and ends.
    Stage { stage: Stage, local_size: u32 },
    /// The code is all of the module.
    Module(Box<WholeModule>),
}

#[derive(Clone, Debug)]
pub(crate) struct WholeModule {
    pub entry_point: String,
    pub stage: Stage,
    pub dispatch: Option<[u32; 3]>,
    /// Of a compute shader that can be given [inputs and outputs](crate::ports).
    pub local_size: Option<[u32; 3]>,
    pub draw: Option<String>,
    /// The other stages of a draw, which stay as they are.
    pub others: Vec<(Stage, Vec<Line>)>,
}

/// What a buffer stays for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Keeper {
    /// The input of its name.
    Input,
    /// Any of these.
    Variables(Vec<String>),
    /// Another that holds its address.
    Address,
    Pipeline,
}

#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub name: String,
    /// The values that do not go by rows.
    pub fixed: Vec<String>,
    /// The types of a row's values.
    pub element: Vec<Scalar>,
    pub by_row: Vec<u64>,
    /// The length of an array that does not go by rows.
    pub length: Option<usize>,
    /// Each is a key of the case, the name under it, and its value.
    pub settings: Vec<(&'static str, String, String)>,
    pub keeper: Keeper,
}

impl Buffer {
    pub fn named(name: &str) -> Self {
        let (fixed, element, by_row, settings) = Default::default();
        Self { name: name.into(), fixed, element, by_row, length: None, settings, keeper: Keeper::Input }
    }

    /// An input, whose `id` has its `%`.
    pub fn input(id: &str, element: Vec<Scalar>, by_row: Vec<u64>) -> Self {
        Self { element, by_row, ..Self::named(&id[1..]) }
    }

    fn values(&self) -> Vec<String> {
        let by_row = self.element.iter().cycle().zip(&self.by_row).map(|(scalar, bits)| number(*scalar, *bits));
        self.fixed.iter().cloned().chain(by_row).collect()
    }
}

impl Program {
    /// The number of instructions, leaving out loads, stores and declarations.
    pub fn instructions(&self) -> usize {
        self.code.iter().filter(|line| line.is_work()).count()
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// For a user's shader. Reduction adds inputs and outputs at once, and begins with the instruction of this id.
    #[doc(hidden)]
    pub fn suspecting(self, id: Option<String>) -> Self {
        Self { suspect: id, keeps_interface: false, ..self }
    }

    pub(crate) fn keep_rows(&mut self, rows: std::ops::Range<usize>) {
        for buffer in &mut self.buffers {
            let width = buffer.element.len();
            buffer.by_row = buffer.by_row.iter().copied().take(rows.end * width).skip(rows.start * width).collect();
        }
        self.rows = rows.len();
    }

    /// The invocations along each axis, if it can be given inputs and outputs.
    pub(crate) fn extent(&self) -> Option<[u32; 3]> {
        let Frame::Module(whole) = &self.frame else { return Some([self.rows as u32, 1, 1]) };
        let [x, y, z] = whole.local_size?;
        Some(whole.dispatch.map_or([self.rows as u32, y, z], |groups| [groups[0] * x, groups[1] * y, groups[2] * z]))
    }

    /// The name and values of each buffer that has few enough to show.
    pub(crate) fn short_inputs(&self) -> Vec<(String, String)> {
        const MOST_SHOWN: usize = 16;
        let all = self.buffers.iter().map(|buffer| (buffer, buffer.values()));
        let short = all.filter(|(_, values)| (1..=MOST_SHOWN).contains(&values.len()));
        short.map(|(buffer, values)| (buffer.name.clone(), values.join(" "))).collect()
    }

    /// A case file that holds this one case.
    pub fn to_yaml(&self) -> String {
        let mut case = CaseEntry::new(&self.name, &self.requires);
        case.spirv = (self.spirv != USUAL_SPIRV).then(|| self.spirv.to_string());
        case.subgroups = subgroup_words(self.subgroups);
        match &self.frame {
            Frame::Stage { stage, local_size } => {
                case.template = Some("stage.spvasm");
                let local_size = stage.has_workgroups().then_some(*local_size);
                let stage = (*stage != Stage::Compute).then(|| stage.name());
                case.vars = Some(StageVars { stage, local_size, body: block(self.body()) });
            }
            Frame::Module(whole) => self.describe(whole, &mut case),
        }
        let has_rows = case.dispatch.is_none() && case.draw.is_none();
        case.rows = (has_rows && self.buffers.iter().all(|buffer| buffer.by_row.is_empty())).then_some(self.rows);
        for constant in &self.specialization {
            case.specialize.insert(constant.id, number(constant.scalar, constant.bits));
        }
        for buffer in &self.buffers {
            case.lengths.extend(buffer.length.map(|length| (&*buffer.name, length)));
            for (key, name, value) in &buffer.settings {
                case.settings.entry(key).or_default().insert(name, value);
            }
            let values = buffer.values();
            if !values.is_empty() {
                case.buffers.insert(&buffer.name, values.join(" "));
            }
        }
        case.into_file()
    }

    fn describe<'a>(&'a self, whole: &'a WholeModule, case: &mut CaseEntry<'a>) {
        let extent = self.extent().unwrap_or([1; 3]);
        let is_port = |line: &&Line| line.is(INPUT) || line.is(OUTPUT);
        let text = |line: &Line| {
            Some(line)
                .filter(is_port)
                .and_then(|port| ports::spelt_out(port, extent))
                .unwrap_or_else(|| line.to_string())
        };
        let mut inline = block(self.code.iter().map(text));
        for (stage, code) in &whole.others {
            let (name, own) = (stage.name(), block(code.iter().map(Line::to_string)));
            inline = format!("{{% if stage == \"{name}\" %}}\n{own}{{% else %}}\n{inline}{{% endif %}}\n");
        }
        // The last is the one under test.
        if !whole.others.is_empty() {
            case.stages =
                whole.others.iter().map(|(stage, _)| stage).chain([&whole.stage]).map(|own| own.name()).collect();
        }
        for port in self.code.iter().filter(is_port).filter(|_| whole.dispatch.is_some()) {
            case.lengths
                .insert(if port.is(INPUT) { &port.result[1..] } else { &port.operand(1)[1..] }, extent[0] as usize);
        }
        case.entry_point = (whole.entry_point != "main").then_some(&whole.entry_point);
        case.dispatch = whole.dispatch.map(|[x, y, z]| format!("{x} {y} {z}"));
        (case.inline, case.draw) = (Some(inline), whole.draw.as_deref());
    }

    /// The code without the lines that `stage.spvasm` has.
    fn body(&self) -> impl Iterator<Item = String> {
        let own = self.code[..self.code.len().saturating_sub(2)].iter();
        own.filter(|line| line.result != "%main" && line.result != "%entry").map(|line| {
            let port = |kind, id: &str| {
                format!(r#"{{{{ <{kind} name="{}" type="{}" /> }}}}"#, &id[1..], &line.operand(0)[1..])
            };
            match line.opcode.as_str() {
                INPUT => port("input", &line.result),
                OUTPUT => port("output", line.operand(1)),
                _ => line.to_string(),
            }
        })
    }

    /// The instructions that count in its size, a line each.
    pub fn listing(&self) -> Vec<String> {
        let is_shown = |line: &&Line| {
            line.is_work() || matches!(&*line.opcode, "OpLabel" | "OpLoad" | "OpStore" | "OpAccessChain")
        };
        let shown = self.code.iter().filter(is_shown).filter(|line| line.result != "%entry");
        let has_branches = self.code.iter().any(Line::is_branch);
        shown.filter(|line| has_branches || !line.is("OpLabel")).map(Line::to_string).collect()
    }
}

fn block(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| line + "\n").collect()
}
