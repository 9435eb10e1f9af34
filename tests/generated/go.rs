//! Go's `With` functions.

use crate::schema::{Item, Key, Section};
use crate::{pascal_case, wrap};

pub(crate) fn emit(sections: &[Section]) -> String {
    let mut text =
        "// Code generated from src/config by `make options`. DO NOT EDIT.\n\npackage ferrocast\n".to_owned();
    for section in sections {
        for key in &section.keys {
            text += &option(&section.name, key);
        }
    }
    text
}

fn option(section: &str, key: &Key) -> String {
    let Key { name, description, default, .. } = key;
    let (title, (generics, parameter, value)) = (pascal_case(name), signature(key));
    let manual = wrap(&format!("With{title} sets {section}.{name}. {description} Default: {default}."), "// ", 120);
    format!(
        "\n{manual}func With{title}{generics}({parameter}) Config {{\n\
         \treturn Config{{\"{section}\": {{\"{name}\": {value}}}}}\n}}\n"
    ) + &choices(key, &format!("With{title}"), &format!("{section}.{name}"))
}

/// A setter's type parameters and parameter, and the value that it stores.
pub(crate) fn signature(key: &Key) -> (&'static str, String, &'static str) {
    let title = pascal_case(&key.name);
    let (generics, item) = match &key.item {
        Item::Boolean => ("", "bool"),
        Item::Integer => ("", "int"),
        Item::BooleanOrInteger => ("[T bool | int]", "T"),
        Item::Number => ("", "float64"),
        Item::Text => ("", "string"),
        Item::Choice(_) => ("", title.as_str()),
    };
    if key.list {
        (generics, format!("values ...{item}"), "list(values)")
    } else {
        (generics, format!("value {item}"), "value")
    }
}

/// The type and constants of a key that takes one of several words.
pub(crate) fn choices(key: &Key, setter: &str, path: &str) -> String {
    let (title, mut text) = (pascal_case(&key.name), String::new());
    if let Item::Choice(words) = &key.item {
        text += &format!("\n// {title} is a value for [{setter}].\ntype {title} string\n");
        text += &format!("\n// The values of {path}.\nconst (\n");
        let width = words.iter().map(|word| pascal_case(word).len()).max().unwrap_or(0);
        for word in words {
            text += &format!("\t{title}{:width$} {title} = \"{word}\"\n", pascal_case(word));
        }
        text += ")\n";
    }
    text
}
