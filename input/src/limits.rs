//! What is refused as too large. `docs/cases.md` states these.

pub const FILE_BYTES: u64 = 16 << 20;
pub const YAML_DEPTH: usize = 64;
/// Counted with every alias expanded.
pub const YAML_NODES: usize = 2_000_000;
/// In one matrix, before `when`.
pub const MATRIX_POINTS: usize = 1_000_000;
pub const RENDERED_BYTES: usize = 16 << 20;
/// For one run of a GLSL compiler. It is within the time for building a case, so that no compiler outlives cts-gen.
pub const GLSL_SECONDS: u64 = 4;
/// In one list or set.
pub const VALUES: usize = 1 << 22;
/// Of parentheses and of sets that name other sets.
pub const VALUE_DEPTH: usize = 32;
pub const BUFFER_BYTES: usize = 128 << 20;
/// In all of a case's buffers together.
pub const CASE_VALUES: usize = 1 << 24;
pub const ROWS: usize = 1 << 22;
/// A fragment shader gets one pixel of a 256 by 256 framebuffer for each row.
pub const GRAPHICS_ROWS: usize = 1 << 16;
/// Leaves room for a label and an extension in a file name of 255 bytes.
pub const NAME_BYTES: usize = 200;
/// An Amber script's shaders, buffers, structs or pipelines, and a pipeline's settings. `docs/amber.md` states these.
pub const SCRIPT_PARTS: usize = 4096;
/// With `REPEAT` unrolled. It is more than the longest exported script has room for.
pub const SCRIPT_STEPS: usize = 250_000;
pub const STRUCT_MEMBERS: usize = 1024;
/// Drivers keep tables that are as long as the highest number.
pub const BINDING_NUMBER: usize = 65535;
/// What a script's checks keep and read, all together.
pub const CHECKED_BYTES: usize = 256 << 20;
