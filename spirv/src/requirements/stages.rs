//! The limits on what a graphics stage takes in and gives out.

use super::Needs;
use crate::reflect::{Rate, Slot, components_of};
use crate::{Error, Shader};
use cts_gen_model::Requirement;
use cts_gen_model::pipeline::Stage;
use spirv::{ExecutionMode, StorageClass};

pub fn add(shader: &Shader, stage: Stage, needs: &mut Needs) -> Result<(), Error> {
    let input = || components(shader, StorageClass::Input, |_| true);
    let output = || components(shader, StorageClass::Output, |_| true);
    let mode = |wanted| u64::from(shader.mode_number(wanted).unwrap_or(1));
    let invocations = || shader.local_size().map(|size| size.into_iter().map(u64::from).product());
    let limits = match stage {
        Stage::Vertex => vec![("maxVertexOutputComponents", output())],
        Stage::TessControl => {
            let at_rate = |rate| components(shader, StorageClass::Output, |own| own == rate);
            vec![
                ("maxTessellationControlPerVertexInputComponents", input()),
                ("maxTessellationControlPerVertexOutputComponents", at_rate(Rate::Vertex)),
                ("maxTessellationControlPerPatchOutputComponents", at_rate(Rate::Single)),
                ("maxTessellationPatchSize", mode(ExecutionMode::OutputVertices)),
            ]
        }
        Stage::TessEval => vec![
            ("maxTessellationEvaluationInputComponents", input()),
            ("maxTessellationEvaluationOutputComponents", output()),
        ],
        Stage::Geometry => vec![
            ("maxGeometryInputComponents", input()),
            ("maxGeometryOutputComponents", output()),
            ("maxGeometryOutputVertices", mode(ExecutionMode::OutputVertices)),
            ("maxGeometryTotalOutputComponents", output() * mode(ExecutionMode::OutputVertices)),
            ("maxGeometryShaderInvocations", mode(ExecutionMode::Invocations)),
        ],
        Stage::Fragment => {
            vec![("maxFragmentInputComponents", input()), ("maxFragmentOutputAttachments", output() / 4)]
        }
        Stage::Task => {
            vec![("maxTaskWorkGroupInvocations", invocations()?), ("maxTaskSharedMemorySize", shader.workgroup_bytes())]
        }
        Stage::Mesh => vec![
            ("maxMeshWorkGroupInvocations", invocations()?),
            ("maxMeshSharedMemorySize", shader.workgroup_bytes()),
            ("maxMeshOutputVertices", mode(ExecutionMode::OutputVertices)),
            ("maxMeshOutputPrimitives", mode(ExecutionMode::OutputPrimitivesEXT)),
            ("maxMeshOutputComponents", output()),
        ],
        _ => Vec::new(),
    };
    needs.extend(limits.into_iter().filter_map(|(name, count)| Requirement::limit(name, count)));
    Ok(())
}

/// All up to the end of the last location (VUID-RuntimeSpirv-Location-06272), and those of the built-ins of a vertex.
/// A fragment shader's built-in outputs take no attachment.
fn components(shader: &Shader, class: StorageClass, is_counted: impl Fn(Rate) -> bool) -> u64 {
    let variables = shader.interface(class).into_iter().filter(|variable| is_counted(variable.rate));
    let has_attachments = shader.entry.stage() == Some(Stage::Fragment) && class == StorageClass::Output;
    let (mut end, mut built_ins) = (0, 0);
    for port in variables.flat_map(|variable| variable.ports) {
        match port.slot {
            Slot::Location { location, component } => {
                end = end.max(4 * u64::from(location) + u64::from(component + components_of(port.scalar)))
            }
            Slot::BuiltIn(..) => built_ins += u64::from(!has_attachments),
        }
    }
    end.next_multiple_of(4) + built_ins
}
