//! Keeps the options reference, the JSON Schema and the bindings' typed options equal to what
//! src/config says. `make options` rewrites them.

mod cpp;
mod go;
mod layers;
mod loading;
mod python;
mod reference;
mod schema;

use std::path::Path;
use std::{env, fs};

use ferrocast::Config;

#[test]
fn the_committed_files_match_the_configuration() {
    let json_schema = Config::json_schema();
    let sections = schema::sections(&serde_json::from_str(&json_schema).unwrap());
    let loading = schema::sections(&serde_json::from_str(&Config::loading_schema()).unwrap());
    let files = [
        ("docs/config.schema.json", json_schema + "\n"),
        ("docs/options.md", reference::emit(&sections, &loading)),
        ("bindings/cpp/include/ferrocast_config.hpp", cpp::emit(&sections)),
        ("bindings/go/options.go", go::emit(&sections)),
        ("bindings/python/ferrocast/_options.py", python::emit(&sections)),
        ("bindings/cpp/include/ferrocast_loader_options.hpp", loading::cpp(&sections, &loading)),
        ("bindings/go/loader_options.go", loading::go(&sections, &loading)),
        ("bindings/python/ferrocast/_loader_options.py", loading::python(&sections[0], &loading)),
    ];

    let mut stale = Vec::new();
    for (name, text) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        if fs::read_to_string(&path).is_ok_and(|committed| committed == text) {
            continue;
        }
        match env::var_os("FERROCAST_WRITE_HEADER") {
            Some(_) => fs::write(&path, text).unwrap(),
            None => stale.push(name),
        }
    }
    assert!(stale.is_empty(), "out of date: {}; run `make options`", stale.join(", "));
}

/// Breaks `text` at spaces into lines of at most `width` characters, each starting with `prefix`.
fn wrap(text: &str, prefix: &str, width: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + word.chars().count() <= width => *line += &format!(" {word}"),
            _ => lines.push(format!("{prefix}{word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// `one_cycle` as `OneCycle`, with initialisms and names as their authors spell them.
fn pascal_case(name: &str) -> String {
    let part = |word: &str| match word {
        "ar" | "bf16" | "mae" | "mse" | "sgd" | "tft" => word.to_uppercase(),
        "adamw" => "AdamW".to_owned(),
        "deepar" => "DeepAR".to_owned(),
        "dlinear" => "DLinear".to_owned(),
        "nhits" => "NHiTS".to_owned(),
        _ => word[..1].to_uppercase() + &word[1..],
    };
    name.split('_').map(part).collect()
}
