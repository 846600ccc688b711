//! A driver may leave its thread flushing denormals or rounding another way, and new threads inherit that.
//! The evaluator and the judge count on IEEE 754's defaults.

use std::sync::OnceLock;

/// Room for C's `fenv_t` on any platform.
#[repr(C, align(16))]
struct Environment([u8; 128]);

unsafe extern "C" {
    fn fegetenv(environment: *mut Environment) -> std::ffi::c_int;
    fn fesetenv(environment: *const Environment) -> std::ffi::c_int;
}

static BEFORE_ANY_DRIVER: OnceLock<Environment> = OnceLock::new();

/// Call it before a driver is loaded.
pub(crate) fn remember() {
    BEFORE_ANY_DRIVER.get_or_init(|| {
        let mut environment = Environment([0; 128]);
        // SAFETY: it writes one `fenv_t`, for which there is room.
        unsafe { fegetenv(&mut environment) };
        environment
    });
}

/// Call it on each thread that has been in the driver.
pub(crate) fn restore() {
    if let Some(environment) = BEFORE_ANY_DRIVER.get() {
        // SAFETY: `fegetenv` filled it, in the state that Rust code assumes.
        unsafe { fesetenv(environment) };
    }
    // MinGW's `fesetenv` leaves MXCSR as it is.
    #[cfg(all(windows, target_arch = "x86_64"))]
    // SAFETY: it is the value that a thread begins with, and that Rust code assumes.
    unsafe {
        std::arch::asm!("ldmxcsr [{}]", in(reg) &0x1f80u32, options(nostack, readonly));
    }
}
