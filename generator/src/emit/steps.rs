//! The `steps` of `NAME.json`.

use cts_gen_model::graphics::{ClearValue, Vertices};
use cts_gen_model::{self as model, case};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "step")]
pub enum Step {
    Dispatch {
        pipeline: usize,
        groups: Groups,
    },
    Draw {
        pipeline: usize,
    },
    DrawVertices {
        pipeline: usize,
        first: u32,
        count: u32,
        first_instance: u32,
        instances: u32,
        indices: Option<usize>,
    },
    DrawMeshTasks {
        pipeline: usize,
        groups: Groups,
    },
    ClearColor {
        buffer: usize,
        level: u32,
        color: [f32; 4],
    },
    ClearDepthStencil {
        buffer: usize,
        level: u32,
        depth: f32,
        stencil: u32,
    },
    Check {
        buffer: usize,
        expected: usize,
    },
    Copy {
        from: usize,
        to: usize,
        offset: usize,
    },
    Compare {
        buffer: usize,
        other: usize,
        likeness: Likeness,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Groups {
    Fixed([u32; 3]),
    Rows { per_group: u32 },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    Identical,
    RootMeanSquare(f64),
    Histogram(f64),
}

impl Step {
    pub fn new(step: &case::Step) -> Self {
        match *step {
            case::Step::Dispatch { pipeline, groups } => Self::Dispatch { pipeline, groups: Groups::new(groups) },
            case::Step::DrawVertices { pipeline, vertices } => {
                let Vertices { first, count, first_instance, instances, indices } = vertices;
                Self::DrawVertices { pipeline, first, count, first_instance, instances, indices }
            }
            case::Step::DrawMeshTasks { pipeline, groups } => {
                Self::DrawMeshTasks { pipeline, groups: Groups::new(groups) }
            }
            case::Step::Draw { pipeline } => Self::Draw { pipeline },
            case::Step::Clear { buffer, level, value } => match value {
                ClearValue::Color(color) => Self::ClearColor { buffer, level, color },
                ClearValue::DepthStencil(depth, stencil) => Self::ClearDepthStencil { buffer, level, depth, stencil },
            },
            case::Step::Check { buffer, expected } => Self::Check { buffer, expected },
            case::Step::Copy { from, to, offset } => Self::Copy { from, to, offset },
            case::Step::Compare { buffer, other, likeness } => {
                let likeness = match likeness {
                    model::Likeness::Identical => Likeness::Identical,
                    model::Likeness::RootMeanSquare(most) => Likeness::RootMeanSquare(most),
                    model::Likeness::Histogram(most) => Likeness::Histogram(most),
                };
                Self::Compare { buffer, other, likeness }
            }
        }
    }
}

impl Groups {
    fn new(groups: model::Extent) -> Self {
        match groups {
            model::Extent::Fixed(counts) => Self::Fixed(counts),
            model::Extent::Rows { per_group } => Self::Rows { per_group },
        }
    }
}
