//! A module uses only those above it, in the order of docs/architecture.md.

use std::fs;
use std::path::Path;

const ORDER: &str = "error config cancel files memory random threads scratch group calendar arrays table dataset loader \
                     graph device models train forecast capi";

/// The code of a module, without comments and tests, which may use anything.
fn sources(path: &Path, found: &mut Vec<(String, String)>) {
    if path.file_stem().is_some_and(|name| name == "tests") {
        return;
    }
    if let Ok(entries) = fs::read_dir(path) {
        entries.for_each(|entry| sources(&entry.unwrap().path(), found));
    } else if path.extension().is_some_and(|extension| extension == "rs") && path.exists() {
        let text = fs::read_to_string(path).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        found.push((path.display().to_string(), code.join("\n")));
    }
}

/// The names that follow `prefix`: `a` of `prefix::a::b`, and `a` and `d` of `prefix::{a::{b, c}, d}`.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let name = |text: &'a str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let mut names = Vec::new();
    for rest in code.split(&format!("{prefix}::")).skip(1) {
        names.push(name(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (..=0, _) => break,
                (1, '{' | ',') => names.push(name(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn names_are_found_in_paths_and_in_lists() {
    let code = "use crate::a::{b, c};\nuse crate::{\n    D, e::{f, g},\n};\nfn h() { crate::i::j(k, l) }";
    assert_eq!(names_after("crate", code), ["a", "D", "e", "i"]);
}

#[test]
fn no_module_uses_one_below_it() {
    let (src, order) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), ORDER.split(' ').collect::<Vec<_>>());
    let root = fs::read_to_string(src.join("lib.rs")).unwrap();
    // What the root exports counts as the module's that it comes from.
    let exports = |module: &str, name: &str| names_after(&format!("use {module}"), &root).contains(&name);
    let place = |name: &str| {
        let place = order.iter().position(|module| *module == name || exports(module, name));
        place.unwrap_or_else(|| panic!("`{name}` has no place in the order of the modules"))
    };
    let mut faults = Vec::new();
    for module in root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')) {
        let (own, mut files) = (place(module), Vec::new());
        sources(&src.join(module), &mut files);
        sources(&src.join(module).with_extension("rs"), &mut files);
        assert!(!files.is_empty(), "{module}");
        for (file, code) in &files {
            let below = names_after("crate", code).into_iter().filter(|name| place(name) > own);
            faults.extend(below.map(|name| format!("{file} uses crate::{name}")));
        }
    }
    assert!(faults.is_empty(), "against the flow of data:\n{}", faults.join("\n"));
}
