//! A case in a form that can be made and edited. It runs, and is saved, as an ordinary case file.

use crate::case_file::{CaseEntry, StageVars};
use crate::code::{self, INPUT, Line, OUTPUT};
use cts_gen_model::pipeline::Specialization;
use cts_gen_model::scalar::Scalar;
use cts_gen_model::{SubgroupSize, Subgroups, Version};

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
}

#[derive(Clone, Debug)]
pub(crate) enum Frame {
    /// The code ends with `%main`, which `stage.spvasm` begins and ends. Its buffers are inputs and outputs.
    Stage { local_size: u32 },
    /// The code is all of the module.
    Module { entry_point: String, dispatch: Option<[u32; 3]> },
}

#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub name: String,
    /// The values that do not go by rows.
    pub fixed: Vec<(Scalar, u64)>,
    /// The types of a row's values.
    pub element: Vec<Scalar>,
    pub by_row: Vec<u64>,
    /// The length of an array that does not go by rows.
    pub length: Option<usize>,
}

impl Buffer {
    /// An input, whose `id` has its `%`.
    pub fn input(id: &str, element: Vec<Scalar>, by_row: Vec<u64>) -> Self {
        Self { name: id[1..].into(), fixed: Vec::new(), element, by_row, length: None }
    }

    fn values(&self) -> Vec<String> {
        let by_row = self.element.iter().copied().cycle().zip(self.by_row.iter().copied());
        self.fixed.iter().copied().chain(by_row).map(|(scalar, bits)| code::number(scalar, bits)).collect()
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

    /// A case file that holds this one case.
    pub fn to_yaml(&self) -> String {
        let mut case = CaseEntry::new(&self.name, &self.requires);
        case.spirv = (self.spirv != USUAL_SPIRV).then(|| self.spirv.to_string());
        case.subgroups = subgroup_words(self.subgroups).join(" ");
        match &self.frame {
            Frame::Stage { local_size } => {
                case.template = Some("stage.spvasm");
                case.vars = Some(StageVars { local_size: *local_size, body: block(self.body()) });
            }
            Frame::Module { entry_point, dispatch } => {
                case.inline = Some(block(self.code.iter().map(Line::to_string)));
                case.entry_point = (entry_point != "main").then_some(entry_point);
                case.dispatch = *dispatch;
            }
        }
        case.rows = self.buffers.iter().all(|buffer| buffer.by_row.is_empty()).then_some(self.rows);
        for constant in &self.specialization {
            case.specialize.insert(constant.id, code::number(constant.scalar, constant.bits));
        }
        for buffer in &self.buffers {
            case.lengths.extend(buffer.length.map(|length| (&*buffer.name, length)));
            let values = buffer.values();
            if !values.is_empty() {
                case.buffers.insert(&buffer.name, values.join(" "));
            }
        }
        case.into_file()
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
        self.code.iter().filter(is_shown).filter(|line| line.result != "%entry").map(Line::to_string).collect()
    }
}

fn block(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| line + "\n").collect()
}

fn subgroup_words(subgroups: Subgroups) -> Vec<String> {
    let size = subgroups.size.map(|size| match size {
        SubgroupSize::Smallest => "min".into(),
        SubgroupSize::Largest => "max".into(),
        SubgroupSize::Exactly(size) => size.to_string(),
    });
    let mut words = Vec::from_iter(size);
    words.extend(subgroups.may_vary.then(|| "varying".into()));
    words.extend(subgroups.are_full.then(|| "full".into()));
    words
}
