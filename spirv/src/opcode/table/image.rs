//! Instructions on images, and derivatives. Some operands are optional, so [`crate::image::ImageAccess`] reads them,
//! and they have a coverage table and mistakes of their own in place of widths.

use super::{ONE, THREE, TWO};
use crate::opcode::{Family, FloatModes, Role, Row};
use spirv::Op::{self, *};

pub fn rows() -> Vec<Row> {
    let families: [(Family, &[Role], &[Op]); 9] = [
        (Family::ImageHandle, ONE, &[Image]),
        (Family::ImageHandle, TWO, &[SampledImage]),
        (Family::Texel, TWO, &[ImageRead, ImageFetch]),
        (Family::Texel, THREE, &[ImageWrite, ImageTexelPointer]),
        (
            Family::Sample,
            TWO,
            &[ImageSampleImplicitLod, ImageSampleExplicitLod, ImageSampleProjImplicitLod, ImageSampleProjExplicitLod],
        ),
        (
            Family::Sample,
            THREE,
            &[ImageSampleDrefImplicitLod, ImageSampleDrefExplicitLod, ImageGather, ImageDrefGather],
        ),
        (Family::Sample, THREE, &[ImageSampleProjDrefImplicitLod, ImageSampleProjDrefExplicitLod]),
        (Family::ImageQuery, ONE, &[ImageQuerySize, ImageQueryLevels]),
        (Family::ImageQuery, TWO, &[ImageQuerySizeLod, ImageQueryLod]),
    ];
    let derivatives = [DPdx, DPdy, Fwidth, DPdxFine, DPdyFine, FwidthFine, DPdxCoarse, DPdyCoarse, FwidthCoarse];
    let mut rows = Vec::new();
    for (family, roles, opcodes) in families {
        rows.extend(opcodes.iter().map(|opcode| Row::family(family, roles, &[]).row(*opcode)));
    }
    rows.extend(derivatives.map(|opcode| Row::family(Family::Derivative, ONE, &[]).row(opcode)));
    rows.into_iter().map(|row| row.obeys(FloatModes::NONE)).collect()
}
