//! Tells Cargo of the files that `include_dir!` embeds, and gives a Windows binary the stack that it has elsewhere.

use std::env;

/// The limits on nesting are set for Linux's main thread. Windows gives it one or two MiB.
const STACK_BYTES: u32 = 8 << 20;

fn main() {
    println!("cargo::rerun-if-changed=cases");
    println!("cargo::rerun-if-changed=templates");
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|name| name == "msvc");
        println!("cargo::rustc-link-arg-bins={}{STACK_BYTES}", if is_msvc { "/STACK:" } else { "-Wl,--stack," });
    }
}
