//! `include_dir!` does not tell Cargo about the files that it embeds.

fn main() {
    println!("cargo::rerun-if-changed=cases");
    println!("cargo::rerun-if-changed=templates");
}
