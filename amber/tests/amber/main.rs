//! Amber scripts, in and out, as far as no device is needed.

mod bad_input;
mod drawing;
mod export;
mod fuzz;
mod reading;

use cts_gen_input::Error;
use cts_gen_model::case::Case;
use cts_gen_model::verdict::Verdict;

/// Stores 7 to the first word of binding 0. `{header}` and `{body}` take more instructions.
const SHADER: &str = "OpCapability Shader
{header}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\" {interface}
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %out DescriptorSet 0
OpDecorate %out Binding 0
OpDecorate %seven SpecId 3
%void = OpTypeVoid
%function = OpTypeFunction %void
%u32 = OpTypeInt 32 0
%Block = OpTypeStruct %u32
%to_block = OpTypePointer StorageBuffer %Block
%to_u32 = OpTypePointer StorageBuffer %u32
%zero = OpConstant %u32 0
%seven = OpSpecConstant %u32 7
%out = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %function
%start = OpLabel
%first = OpAccessChain %to_u32 %out %zero
{body}
OpStore %first %seven
OpReturn
OpFunctionEnd";

fn shader(header: &str, interface: &str, body: &str) -> String {
    SHADER.replace("{header}", header).replace("{interface}", interface).replace("{body}", body)
}

/// Declares the shader `store`, the buffer `out` of four words and the pipeline `run`, before `rest`.
fn with_pipeline(shader: &str, settings: &str, rest: &str) -> String {
    format!(
        "#!amber\nSHADER compute store SPIRV-ASM\n{shader}\nEND\n\
         BUFFER out DATA_TYPE uint32 SIZE 4 FILL 0\n\
         PIPELINE compute run\nATTACH store\nBIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 0\n{settings}\nEND\n\
         {rest}\n"
    )
}

fn read(text: &str) -> Result<Case, Error> {
    let (plan, data) = cts_gen_amber::plan("amber.test", "test.amber".as_ref(), text)?;
    Ok(Case::new(plan, data.data()))
}

#[track_caller]
fn case(text: &str) -> Case {
    read(text).unwrap_or_else(|error| panic!("{error}"))
}

/// Judges the buffers as they are at first, which is right for a script that runs nothing.
fn judge(case: &Case) -> Verdict {
    Verdict::of(case, |_, buffer| &case.data.contents[buffer])
}

#[track_caller]
fn assert_refused(script: &str, parts: &[&str]) {
    let Err(error) = read(script) else { panic!("accepted:\n{script:.2000}") };
    let text = format!("{error} {}", miette::Diagnostic::help(&error).map_or(String::new(), |help| help.to_string()));
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} is not in: {text}");
}

fn requirements(case: &Case) -> Vec<String> {
    case.plan.requirements.iter().map(ToString::to_string).collect()
}
