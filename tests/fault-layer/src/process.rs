//! What a driver can do to the process that has loaded it.

use std::arch::asm;
use std::ffi::c_int;

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
    safe fn _exit(code: c_int) -> !;
}

pub fn report_at_exit() {
    extern "C" fn report() {
        eprintln!("ERROR: LeakSanitizer: detected memory leaks");
        _exit(23)
    }
    atexit(report);
}

/// The default MXCSR, with flush-to-zero and denormals-are-zero.
#[cfg(target_arch = "x86_64")]
pub fn flush_denormals() {
    // SAFETY: none for the float code that follows on this thread, which is the purpose.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &0x9fc0u32) };
}

/// FPCR with only flush-to-zero.
#[cfg(target_arch = "aarch64")]
pub fn flush_denormals() {
    // SAFETY: none for the float code that follows on this thread, which is the purpose.
    unsafe { asm!("msr fpcr, {}", in(reg) 1u64 << 24) };
}
