//! Go's `With` functions, and the types that they take.

use serde_json::{Value, json};

use crate::schema::{self, Item, Key, Record, Section};
use crate::{pascal_case, wrap};

pub(crate) fn emit(sections: &[Section]) -> String {
    let mut text =
        "// Code generated from src/config by `make options`. DO NOT EDIT.\n\npackage ferrocast\n".to_owned();
    for section in sections {
        text.extend(section.keys.iter().map(|key| option(&section.name, key)));
    }
    text.extend(schema::records(sections).map(|(list, record)| structure(list, record)));
    text.extend(schema::choices(sections).into_iter().map(|(name, words)| constants(&name, words)));
    text
}

fn item(key: &Key) -> String {
    match &key.item {
        Item::Boolean => "bool".into(),
        Item::Integer => "int".into(),
        Item::BooleanOrInteger => "T".into(),
        Item::Number => "float64".into(),
        Item::Text => "string".into(),
        Item::Choice(_) => key.type_name(),
        Item::Record(record) => record.title.clone(),
    }
}

/// A setter's type parameters and parameter, and the value that it stores.
pub(crate) fn signature(key: &Key) -> (&'static str, String, &'static str) {
    let (generics, item) = (if key.item == Item::BooleanOrInteger { "[T bool | int]" } else { "" }, item(key));
    if key.list {
        (generics, format!("values ...{item}"), "list(values)")
    } else {
        (generics, format!("value {item}"), "value")
    }
}

fn option(section: &str, key: &Key) -> String {
    let name = &key.name;
    let (title, (generics, parameter, value)) = (pascal_case(name), signature(key));
    let manual = wrap(&format!("With{title} sets {section}.{name}. {}", key.manual()), "// ", 120);
    format!(
        "\n{manual}func With{title}{generics}({parameter}) Config {{\n\
         \treturn Config{{\"{section}\": {{\"{name}\": {value}}}}}\n}}\n"
    )
}

fn structure(list: &Key, Record { title, description, name, fields }: &Record) -> String {
    let field = |key: &Key| {
        // Zero must not be the only way to say something other than the default.
        let zeros = [Value::Null, json!(0), json!(0.0), json!(false), json!([])];
        assert!(key.default.is_string() || zeros.contains(&key.default), "`{}` needs a pointer", key.name);
        let (manual, slice) = (wrap(&key.description, "\t// ", 117), if key.list { "[]" } else { "" });
        format!("{manual}\t{} {slice}{} `json:\"{},omitempty\"`\n", pascal_case(&key.name), item(key), key.name)
    };
    let option = pascal_case(&list.name);
    let manual = format!("{title} is a value for [With{option}]. {description} A field left at zero has its default.");
    let fields: String = [&**name].into_iter().chain(fields).map(field).collect();
    format!("\n{}type {title} struct {{\n\t_ keyed\n{fields}}}\n", wrap(&manual, "// ", 120))
}

/// The type and constants of a key that takes one of several words.
pub(crate) fn constants(title: &str, words: &[String]) -> String {
    let width = words.iter().map(|word| pascal_case(word).len()).max().unwrap_or(0);
    let constant = |word: &String| format!("\t{title}{:width$} {title} = \"{word}\"\n", pascal_case(word));
    let constants: String = words.iter().map(constant).collect();
    format!(
        "\n// {title} is one of the words that a setting takes.\ntype {title} string\n\
         \n// The values of {title}.\nconst (\n{constants})\n"
    )
}
