//! Has the linker put the functions that streaming runs next to each other.
//!
//! The kernel maps a program in large pieces. Scattered over the binary, those functions keep
//! 3 MiB of others resident, and the program's own code is most of its memory.
//! `cargo bench -- layout` writes the list. A stale one costs only memory.

use std::path::Path;
use std::{env, fs};

const HOT: &str = include_str!("hot-functions.txt");

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=.build");
    let setting = |name| env::var(name).unwrap_or_default();
    // Not every linker reads such a script, so one that the user chose is left alone.
    let is_usual_linker =
        setting("RUSTC_LINKER").is_empty() && !setting("CARGO_ENCODED_RUSTFLAGS").contains("link");
    let is_linux = setting("TARGET") == "x86_64-unknown-linux-gnu";
    if is_linux && is_usual_linker && setting("PROFILE") == "release" {
        let rule = |start| format!("*(.text.{start}* .text.unlikely.{start}*)\n");
        let rules: String = HOT.lines().map(rule).collect();
        let script = Path::new(&setting("OUT_DIR")).join("hot.ld");
        fs::write(
            &script,
            format!("SECTIONS {{ .text.hot : {{\n{rules}}} }} INSERT BEFORE .text;\n"),
        )?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}
