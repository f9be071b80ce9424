//! The rules of docs/architecture.md that the compiler does not know.

use std::fs;
use std::path::{Path, PathBuf};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

/// Each Rust file at or below `path`, without its unit tests.
fn code_in(path: &Path) -> Vec<(PathBuf, String)> {
    match fs::read_dir(path) {
        _ if path.file_stem().is_some_and(|name| name == "tests") => Vec::new(),
        Ok(children) => children.flat_map(|child| code_in(&child.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => {
            let text = fs::read_to_string(path).unwrap();
            vec![(
                path.to_owned(),
                text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned(),
            )]
        }
        Err(_) => Vec::new(),
    }
}

fn module_of(file: &Path) -> &str {
    file.strip_prefix(SOURCE)
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .to_str()
        .unwrap()
        .trim_end_matches(".rs")
}

/// The modules that `code` names after `crate::`.
fn imports(code: &str) -> impl Iterator<Item = &str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| path.trim_start().split(|c: char| !c.is_ascii_lowercase()).next())
}

#[test]
fn imports_only_point_down_the_table_of_layers() {
    let (_, layers) = include_str!("../../docs/architecture.md").split_once("## Layers").unwrap();
    let rows =
        layers.split("\n## ").next().unwrap().lines().filter_map(|row| row.split('|').nth(1));
    let order: Vec<_> = rows.flat_map(|modules| modules.split('`').skip(1).step_by(2)).collect();
    let place = |module: &str| order.iter().position(|listed| *listed == module);
    for (file, code) in code_in(Path::new(SOURCE)) {
        let module = module_of(&file);
        assert!(
            place(module).is_some() || matches!(module, "lib" | "main"),
            "{module} has no layer"
        );
        for import in imports(&code).filter(|import| !import.is_empty()) {
            assert!(place(import) >= place(module), "{} imports {import}", file.display());
        }
    }
}

#[test]
fn only_the_command_line_prints_and_only_the_platform_is_unix() {
    let homes = [
        ("cli", ["println!", "print!(", "anstream::std"]),
        ("platform", ["os::unix", "rustix::", "signal::unix"]),
    ];
    for (file, code) in code_in(Path::new(SOURCE)) {
        for (_, marks) in homes.iter().filter(|(home, _)| *home != module_of(&file)) {
            assert_eq!(
                marks.iter().find(|mark| code.contains(*mark)),
                None,
                "in {}",
                file.display()
            );
        }
    }
}
