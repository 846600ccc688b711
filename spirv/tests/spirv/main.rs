//! The crate's tests, in one binary so that they link once.

mod link;
mod notation;
mod placement;
mod reflect;
mod table;
mod types;
mod uses;

use cts_gen_model::Version;
use cts_gen_spirv::Compiled;
use cts_gen_spirv::link::{Baked, link};

/// A valid compute shader with this body, which may also declare things.
#[track_caller]
fn compute(version: Version, body: &str) -> Compiled {
    let fragment = format!(
        "OpEntryPoint GLCompute %main \"main\"  OpExecutionMode %main LocalSize 1 1 1
         %main = OpFunction %void None %fn_void  %entry = OpLabel  {body}  OpReturn  OpFunctionEnd"
    );
    let compiled = link(&fragment, version, &Baked::new()).and_then(|text| Compiled::new(text, version));
    compiled.unwrap_or_else(|error| panic!("{error}\n{fragment}"))
}
