//! Instructions on images, and derivatives. Their operands are optional, so [`crate::image::ImageAccess`] reads them,
//! and they have a coverage table and mistakes of their own in place of widths.

use super::{ONE, TWO};
use crate::opcode::{Family, FloatModes, Row};
use spirv::Op::{self, *};

pub fn rows() -> Vec<Row> {
    let families: [(Family, &[Op]); 7] = [
        (Family::ImageHandle, &[SampledImage, Image]),
        (Family::Texel, &[ImageRead, ImageWrite, ImageTexelPointer, ImageFetch]),
        (Family::Sample, &[ImageSampleImplicitLod, ImageSampleExplicitLod]),
        (Family::Sample, &[ImageSampleDrefImplicitLod, ImageSampleDrefExplicitLod, ImageGather, ImageDrefGather]),
        (Family::Sample, &[ImageSampleProjImplicitLod, ImageSampleProjExplicitLod]),
        (Family::Sample, &[ImageSampleProjDrefImplicitLod, ImageSampleProjDrefExplicitLod]),
        (Family::ImageQuery, &[ImageQuerySize, ImageQuerySizeLod, ImageQueryLevels, ImageQueryLod]),
    ];
    let derivatives = [DPdx, DPdy, Fwidth, DPdxFine, DPdyFine, FwidthFine, DPdxCoarse, DPdyCoarse, FwidthCoarse];
    let mut rows = Vec::new();
    for (family, opcodes) in families {
        rows.extend(opcodes.iter().map(|opcode| Row::family(family, TWO, &[]).row(*opcode)));
    }
    rows.extend(derivatives.map(|opcode| Row::family(Family::Derivative, ONE, &[]).row(opcode)));
    rows.into_iter().map(|row| row.obeys(FloatModes::NONE)).collect()
}
