//! Float modes are properties of each width, though one capability stands for all three.

use super::Needs;
use crate::Shader;
use cts_gen_model::Requirement;
use rspirv::dr::Operand;
use spirv::ExecutionMode::*;
use spirv::{Decoration, ExecutionMode, FPFastMathMode, FPRoundingMode, Op, Word};
use std::collections::BTreeMap;

pub fn add(shader: &Shader, needs: &mut Needs) {
    let module = shader.module;
    let float_width = |type_id: Word| Some(module.scalar(type_id)?.format()?.width());
    let property = |mode: ExecutionMode, width: u32| Requirement::Property(format!("shader{mode:?}Float{width}"));
    // VUID-RuntimeSpirv-shaderSignedZeroInfNanPreserveFloat16-09559 to 09564
    let preserves = |flags: FPFastMathMode| {
        !flags.contains(FPFastMathMode::NSZ | FPFastMathMode::NOT_INF | FPFastMathMode::NOT_NAN)
    };
    let declared = module.ir.types_global_values.iter().filter(|global| global.class.opcode == Op::TypeFloat);
    let unset: BTreeMap<u32, Option<ExecutionMode>> =
        declared.filter_map(|global| Some((float_width(global.result_id?)?, None))).collect();
    let (mut denormals, mut roundings) = (unset.clone(), unset);
    for (mode, operands) in module.execution_modes(&shader.entry) {
        match (mode, operands) {
            (
                DenormPreserve | DenormFlushToZero | RoundingModeRTE | RoundingModeRTZ | SignedZeroInfNanPreserve,
                &[Operand::LiteralBit32(width)],
            ) => {
                needs.insert(property(mode, width));
                match mode {
                    DenormPreserve | DenormFlushToZero => denormals.insert(width, Some(mode)),
                    RoundingModeRTE | RoundingModeRTZ => roundings.insert(width, Some(mode)),
                    _ => None,
                };
            }
            (FPFastMathDefault, [target, flags]) => {
                let flags = flags.id_ref_any().and_then(|id| shader.number(id)).unwrap_or(0);
                if preserves(FPFastMathMode::from_bits_truncate(flags as u32)) {
                    needs.extend(
                        target
                            .id_ref_any()
                            .and_then(float_width)
                            .map(|width| property(SignedZeroInfNanPreserve, width)),
                    );
                }
            }
            _ => {}
        }
    }
    needs.extend(independence("denormBehaviorIndependence", &denormals));
    needs.extend(independence("roundingModeIndependence", &roundings));
    // Once any type has a default, the others have no fast-math flags at all.
    let has_default = module.execution_modes(&shader.entry).any(|(mode, _)| mode == FPFastMathDefault);
    for width in denormals.keys().filter(|_| has_default) {
        let mut targets = module.execution_modes(&shader.entry).filter(|(mode, _)| *mode == FPFastMathDefault);
        if !targets.any(|(_, operands)| operands[0].id_ref_any().and_then(float_width) == Some(*width)) {
            needs.insert(property(SignedZeroInfNanPreserve, *width));
        }
    }
    for instruction in module.code().filter(|_| !denormals.is_empty()) {
        let Some(id) = instruction.result_id else { continue };
        if let Some(&[Operand::FPFastMathMode(flags)]) = module.decoration(id, Decoration::FPFastMathMode)
            && preserves(flags)
        {
            let operands = instruction.operands.iter().filter_map(|operand| module.type_of(operand.id_ref_any()?));
            let widths = operands.chain(instruction.result_type).filter_map(float_width);
            needs.extend(widths.map(|width| property(SignedZeroInfNanPreserve, width)));
        }
        // Vulkan ties the decoration to no property, but a device without the mode has no such rounding to give.
        if let Some(&[Operand::FPRoundingMode(rounding)]) = module.decoration(id, Decoration::FPRoundingMode) {
            let mode = if rounding == FPRoundingMode::RTZ { RoundingModeRTZ } else { RoundingModeRTE };
            needs.extend(instruction.result_type.and_then(float_width).map(|width| property(mode, width)));
        }
    }
}

/// VUID-RuntimeSpirv-denormBehaviorIndependence-06289 to 06292. They do not say whether a width that is used
/// with no mode differs from one with a mode. It is taken to, which can only cost a skip.
fn independence(member: &str, modes: &BTreeMap<u32, Option<ExecutionMode>>) -> Option<Requirement> {
    let differ = |one, other| modes.get(&one).zip(modes.get(&other)).is_some_and(|(one, other)| one != other);
    let level = |name| Requirement::Property(format!("{member}=VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_{name}"));
    if differ(16, 64) {
        Some(level("ALL"))
    } else {
        (differ(32, 16) || differ(32, 64)).then(|| Requirement::AnyOf(vec![level("32_BIT_ONLY"), level("ALL")]))
    }
}
