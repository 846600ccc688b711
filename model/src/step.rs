//! What a case does, in order.

use crate::graphics::{ClearValue, Vertices};
use serde::{Deserialize, Serialize};

/// It is exhaustive, so that a new step is a compile error wherever steps are carried out. That is also why it is no
/// part of the public interface.
#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    Dispatch {
        pipeline: usize,
        groups: Extent,
    },
    /// Draws one point or one-vertex patch for each row.
    Draw {
        pipeline: usize,
    },
    DrawVertices {
        pipeline: usize,
        vertices: Vertices,
    },
    /// Launches workgroups of the task stage, or of the mesh stage if there is none.
    DrawMeshTasks {
        pipeline: usize,
        groups: Extent,
    },
    /// Fills one level of an image that can be an attachment.
    Clear {
        buffer: usize,
        level: u32,
        value: ClearValue,
    },
    Check {
        buffer: usize,
        expected: usize,
    },
    /// Copies all of one buffer into another, from that one's byte `offset` on.
    Copy {
        from: usize,
        to: usize,
        offset: usize,
    },
    /// Judges a buffer by another of the same size and layout.
    Compare {
        buffer: usize,
        other: usize,
        likeness: Likeness,
    },
}

impl Step {
    /// The buffers whose contents the step judges. A step that judges none may write any.
    pub fn judged(&self) -> Vec<usize> {
        match *self {
            Self::Check { buffer, .. } => vec![buffer],
            Self::Compare { buffer, other, .. } => vec![buffer, other],
            Self::Copy { .. } | Self::Clear { .. } | Self::Dispatch { .. } => Vec::new(),
            Self::Draw { .. } | Self::DrawVertices { .. } | Self::DrawMeshTasks { .. } => Vec::new(),
        }
    }

    /// The pipeline that it runs.
    pub fn pipeline(&self) -> Option<usize> {
        match *self {
            Self::Dispatch { pipeline, .. } | Self::Draw { pipeline } => Some(pipeline),
            Self::DrawVertices { pipeline, .. } | Self::DrawMeshTasks { pipeline, .. } => Some(pipeline),
            Self::Check { .. } | Self::Clear { .. } | Self::Copy { .. } | Self::Compare { .. } => None,
        }
    }

    pub fn is_draw(&self) -> bool {
        matches!(self, Self::Draw { .. } | Self::DrawVertices { .. } | Self::DrawMeshTasks { .. })
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Fixed([u32; 3]),
    /// As many workgroups along x as the rows fill.
    Rows {
        per_group: u32,
    },
}

impl Extent {
    pub fn groups(self, rows: u32) -> [u32; 3] {
        match self {
            Self::Fixed(groups) => groups,
            Self::Rows { per_group } => [rows.div_ceil(per_group), 1, 1],
        }
    }
}

/// How alike two buffers must be.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    /// Every byte, padding too.
    Identical,
    /// The most that the root mean square of the values' differences may be.
    RootMeanSquare(f64),
    /// The most that the earth mover's distance between the histograms of an 8-bit channel may be, from 0 to 1.
    Histogram(f64),
}
