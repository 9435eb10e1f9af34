//! docs/options.md.

use serde_json::Value;

use crate::schema::{self, Item, Key, Section};

const INTRODUCTION: &str = "\
<!-- Generated from src/config by `make options`. -->
# Options

Every interface takes the same settings: YAML or JSON on the command line, JSON in C, keyword arguments in Python and
typed options in C++ and Go. Each has a default, and an unknown key is an error. No key stands in two sections, so
`model.horizon` is `horizon=` in Python. A list of one item may be written as that item, and `null` puts a key back to
its default. [config.schema.json](config.schema.json) is the JSON Schema, for editors and validators.
";
const HEADER: &str = "| Key | Values | Default | Meaning |\n|---|---|---|---|\n";
const HEADER_WITH_KINDS: &str = "\
A key that is set for a kind which does not have it is an error.

| Key | Kinds | Values | Default | Meaning |
|---|---|---|---|---|
";

const LOADING: &str = "
# Options of loaders

A [loader](loaders.md) for your own model takes these. They are flat JSON objects, and no part of a job's configuration.
";

pub(crate) fn emit(sections: &[Section], loading: &[Section]) -> String {
    [INTRODUCTION, &tables(sections), LOADING, &tables(loading)].concat()
}

fn tables(sections: &[Section]) -> String {
    let mut page = String::new();
    for section in sections {
        page += &format!("\n## {}\n\n{}\n\n", section.name, section.description);
        let by_kind = section.keys.iter().any(|key| !key.kinds.is_empty());
        page += if by_kind { HEADER_WITH_KINDS } else { HEADER };
        page.extend(section.keys.iter().map(|key| row(key, &default(key), by_kind)));
        for (list, record) in schema::records(std::slice::from_ref(section)) {
            page +=
                &format!("\n### {}\n\n{} In the bindings it is `{}`.\n\n", list.name, record.description, record.title);
            page += &format!("{HEADER}{}", row(&record.name, "required", false));
            page.extend(record.fields.iter().map(|field| row(field, &default(field), false)));
        }
    }
    page
}

fn row(key: &Key, default: &str, by_kind: bool) -> String {
    let kinds = match key.kinds.as_slice() {
        _ if !by_kind => String::new(),
        [] => " all |".to_owned(),
        kinds => format!(" {} |", kinds.join(", ")),
    };
    format!("| `{}` |{kinds} {} | {default} | {} |\n", key.name, values(key), key.description.replace('|', "\\|"))
}

fn default(key: &Key) -> String {
    match &key.default {
        Value::Null => "unset".to_owned(),
        Value::String(word) => format!("`{word}`"),
        value => format!("`{value}`"),
    }
}

fn values(key: &Key) -> String {
    let item = match &key.item {
        Item::Boolean => "`true`, `false`".to_owned(),
        Item::Integer => "integer".to_owned(),
        Item::BooleanOrInteger => "`true`, `false`, integer".to_owned(),
        Item::Number => "number".to_owned(),
        Item::Text => "text".to_owned(),
        Item::Choice(words) => format!("`{}`", words.join("`, `")),
        Item::Record(_) => format!("[entry](#{})", key.name),
    };
    let auto = if key.auto && !item.starts_with("`auto`") { "`auto`, " } else { "" };
    format!("{auto}{item}{}", if key.list { " list" } else { "" })
}
