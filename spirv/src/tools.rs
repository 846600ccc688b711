//! Khronos' assembler, disassembler, validator and optimizer, through their C interface: the `spirv-tools` crate binds
//! neither the option for `LocalSizeId` nor the one for maintenance9. All of this crate's `unsafe` is here.

use spirv_tools_sys::assembler;
use spirv_tools_sys::diagnostics::{Diagnostic, diagnostic_destroy};
use spirv_tools_sys::shared::{self, Binary, SpirvResult, TargetEnv, ToolContext};
use spirv_tools_sys::val::{self, ValidatorOptions};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

unsafe extern "C" {
    safe fn spvSoftwareVersionString() -> *const c_char;
    fn spvValidatorOptionsSetAllowLocalSizeId(options: *mut ValidatorOptions, allow: bool);
    fn spvValidatorOptionsSetAllowVulkan32BitBitwise(options: *mut ValidatorOptions, allow: bool);
    fn spvValidatorOptionsSetWorkgroupScalarBlockLayout(options: *mut ValidatorOptions, allow: bool);
    fn spvValidatorOptionsSetFriendlyNames(options: *mut ValidatorOptions, friendly: bool);
    fn spvOptimizerCreate(environment: TargetEnv) -> *mut c_void;
    fn spvOptimizerDestroy(optimizer: *mut c_void);
    fn spvOptimizerRegisterPassFromFlag(optimizer: *mut c_void, flag: *const c_char) -> bool;
    fn spvOptimizerRun(
        optimizer: *mut c_void,
        words: *const u32,
        count: usize,
        optimized: *mut *mut Binary,
        options: *mut c_void,
    ) -> SpirvResult;
    fn spvOptimizerOptionsCreate() -> *mut c_void;
    fn spvOptimizerOptionsDestroy(options: *mut c_void);
    fn spvOptimizerOptionsSetRunValidator(options: *mut c_void, run: bool);
}

/// A rule of the validator that a Vulkan feature lifts.
#[derive(Clone, Copy, Debug)]
pub struct Relaxation {
    /// The option of `spirv-val`.
    pub flag: &'static str,
    pub feature: &'static str,
    set: unsafe extern "C" fn(*mut ValidatorOptions, bool),
}

/// Where either of two would do, the earlier is the one to do without.
pub const RELAXATIONS: [Relaxation; 5] = [
    Relaxation {
        flag: "--scalar-block-layout",
        feature: "scalarBlockLayout",
        set: val::validator_options_set_scalar_block_layout,
    },
    Relaxation {
        flag: "--uniform-buffer-standard-layout",
        feature: "uniformBufferStandardLayout",
        set: val::validator_options_set_uniform_buffer_standard_layout,
    },
    Relaxation {
        flag: "--workgroup-scalar-block-layout",
        feature: "workgroupMemoryExplicitLayoutScalarBlockLayout",
        set: spvValidatorOptionsSetWorkgroupScalarBlockLayout,
    },
    Relaxation { flag: "--allow-localsizeid", feature: "maintenance4", set: spvValidatorOptionsSetAllowLocalSizeId },
    Relaxation {
        flag: "--allow-vulkan-32-bit-bitwise",
        feature: "maintenance9",
        set: spvValidatorOptionsSetAllowVulkan32BitBitwise,
    },
];

#[derive(Debug)]
pub struct Refusal {
    pub message: String,
    /// The assembler's byte offset, or the validator's instruction, counted from 1.
    pub index: usize,
}

struct Context(*mut ToolContext);

impl Context {
    fn new(environment: &str) -> Result<Self, Refusal> {
        let unknown = |_| Refusal { message: format!("there is no target environment `{environment}`"), index: 0 };
        let environment: TargetEnv = environment.parse().map_err(unknown)?;
        // SAFETY: each `TargetEnv` is one that the linked library knows.
        Ok(Self(unsafe { shared::context_create(environment) }))
    }

    /// Makes a call that may leave a diagnostic. If the call succeeds, that is a warning.
    fn call(
        &self,
        call: impl FnOnce(*const ToolContext, *mut *mut Diagnostic) -> SpirvResult,
    ) -> Result<Option<String>, Refusal> {
        let mut diagnostic = null_mut();
        let result = call(self.0, &mut diagnostic);
        // SAFETY: the library left either null, or a diagnostic with a C string that is ours to free.
        let refusal = unsafe {
            let read =
                |found: &Diagnostic| (CStr::from_ptr(found.error).to_string_lossy().into_owned(), found.position.index);
            let refusal = diagnostic.as_ref().map(read);
            diagnostic_destroy(diagnostic);
            refusal
        };
        if result == SpirvResult::Success {
            return Ok(refusal.map(|(warning, _)| warning));
        }
        let (message, index) = refusal.unwrap_or_else(|| (result.to_string(), 0));
        Err(Refusal { message, index })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context was created in `new`, and is destroyed only here.
        unsafe { shared::context_destroy(self.0) }
    }
}

pub fn assemble(text: &str, environment: &str) -> Result<Vec<u32>, Refusal> {
    // The assembler would stop at a NUL and drop the rest in silence.
    let text = CString::new(text)
        .map_err(|nul| Refusal { message: "the text holds a NUL".into(), index: nul.nul_position() })?;
    let (mut binary, options) = (null_mut::<Binary>(), assembler::BinaryOptions::None as u32);
    Context::new(environment)?.call(|context, diagnostic| {
        // SAFETY: `text` outlives the call, and the length is its own.
        unsafe { assembler::assemble(context, text.as_ptr(), text.count_bytes(), options, &mut binary, diagnostic) }
    })?;
    // SAFETY: on success `binary` holds `size` words, and is ours to free.
    unsafe {
        let words = std::slice::from_raw_parts((*binary).code, (*binary).size).to_vec();
        shared::binary_destroy(binary);
        Ok(words)
    }
}

/// What `spirv-dis --no-header --no-indent` prints.
pub fn disassemble(words: &[u32], environment: &str) -> Result<String, Refusal> {
    use assembler::DisassembleOptions::{FriendlyNames, NoHeader};
    let (mut text, options) = (null_mut::<assembler::Text>(), FriendlyNames as u32 | NoHeader as u32);
    Context::new(environment)?.call(|context, diagnostic| {
        // SAFETY: `words` outlives the call, and the length is its own.
        unsafe { assembler::disassemble(context, words.as_ptr(), words.len(), options, &mut text, diagnostic) }
    })?;
    // SAFETY: on success `text` holds `length` bytes, and is ours to free.
    unsafe {
        let bytes = std::slice::from_raw_parts((*text).data.cast(), (*text).length);
        let disassembly = String::from_utf8_lossy(bytes).into_owned();
        assembler::text_destroy(text);
        Ok(crate::bfloat16::from_the_disassembler(disassembly, words))
    }
}

/// Such as `v2025.3`.
pub fn version() -> String {
    // SAFETY: the library gives a static C string.
    unsafe { CStr::from_ptr(spvSoftwareVersionString()) }.to_string_lossy().into_owned()
}

/// The tools have no list to ask, but the validator warns of an extension that it does not know.
pub fn knows_extension(name: &str) -> bool {
    let module = format!("OpCapability Shader OpCapability Linkage OpExtension {name:?} OpMemoryModel Logical GLSL450");
    let warning = assemble(&module, "spv1.6").and_then(|words| validate_with_warning(&words, "spv1.6", &[]));
    !matches!(warning, Ok(Some(_)))
}

pub fn validate(words: &[u32], environment: &str, relaxations: &[Relaxation]) -> Result<(), Refusal> {
    validate_with_warning(words, environment, relaxations).map(drop)
}

fn validate_with_warning(
    words: &[u32],
    environment: &str,
    relaxations: &[Relaxation],
) -> Result<Option<String>, Refusal> {
    let binary = Binary { code: words.as_ptr(), size: words.len() };
    Context::new(environment)?.call(|context, diagnostic| {
        // SAFETY: the options live from their creation to the end of this block, and `words` outlives the call.
        unsafe {
            let options = val::validator_options_create();
            spvValidatorOptionsSetFriendlyNames(options, false);
            relaxations.iter().for_each(|relaxation| (relaxation.set)(options, true));
            let result = val::validate_with_options(context, options, &binary, diagnostic);
            val::validator_options_destroy(options);
            result
        }
    })
}

/// Runs the passes that `flags` name, as `spirv-opt` would, on a valid module. No flag reaches a file.
pub fn optimize(words: &[u32], environment: &str, flags: &[String]) -> Result<Vec<u32>, String> {
    let environment: TargetEnv = environment.parse().map_err(|_| format!("no target environment `{environment}`"))?;
    // SAFETY: the optimizer and its options live to the end of this block, each pointer outlives its call, and on
    // success `binary` holds `size` words that are ours to free.
    unsafe {
        let (optimizer, options, mut binary) =
            (spvOptimizerCreate(environment), spvOptimizerOptionsCreate(), null_mut());
        spvOptimizerOptionsSetRunValidator(options, false);
        let register = |flag: &str| {
            CString::new(flag).is_ok_and(|flag| spvOptimizerRegisterPassFromFlag(optimizer, flag.as_ptr()))
        };
        let result = if let Some(unknown) = flags.iter().find(|flag| !register(flag)) {
            Err(format!("the optimizer has no pass `{unknown}`"))
        } else if spvOptimizerRun(optimizer, words.as_ptr(), words.len(), &mut binary, options) == SpirvResult::Success
        {
            let optimized = std::slice::from_raw_parts((*binary).code, (*binary).size).to_vec();
            shared::binary_destroy(binary);
            Ok(optimized)
        } else {
            Err(format!("the optimizer failed on {}", flags.join(" ")))
        };
        spvOptimizerOptionsDestroy(options);
        spvOptimizerDestroy(optimizer);
        result
    }
}
