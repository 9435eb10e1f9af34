//! The setters of C++'s `ferrocast::Config`.

use crate::schema::{self, Item, Key, Record, Section};
use crate::wrap;

pub(crate) fn emit(sections: &[Section]) -> String {
    let enums = schema::choices(sections).into_iter().map(|(name, words)| enumeration(&name, words));
    let types: String = enums.chain(schema::records(sections).map(|(_, record)| class(record))).collect();
    let mut setters = String::new();
    for section in sections {
        setters += &format!("\n    // The {} section. {}\n", section.name, section.description);
        for key in &section.keys {
            setters += &overloads("Config", key, &format!("with(\"{}\", \"{}\", value)", section.name, key.name));
        }
    }
    format!(
        r#"// Every setting, as a typed setter. Include ferrocast.hpp, not this file.
// Generated from src/config by `make options`.
#pragma once

#include "ferrocast_settings.hpp"

namespace ferrocast {{
{types}
/// The settings of a job, as in `Config().horizon(24).lags(72)`. Everything has a default.
class Config : public detail::Settings {{
public:
    using Settings::Settings;
{setters}
private:
    template <class T> Config &with(const char *section, const char *key, const T &value) {{
        set(section, key, value);
        return *this;
    }}
}};

}} // namespace ferrocast
"#
    )
}

fn class(Record { title, description, name, fields }: &Record) -> String {
    let setter = |field: &Key| overloads(title, field, &format!("with(\"{}\", value)", field.name));
    let setters: String = fields.iter().map(setter).collect();
    let (description, name) = (wrap(description, "/// ", 120), wrap(&name.description, "    /// ", 120));
    format!(
        r#"
{description}class {title} : public detail::FlatSettings<{title}> {{
public:
{name}    explicit {title}(const std::string &name) {{ with("name", name); }}
{setters}}};
"#
    )
}

/// The setters of one key in the class `owner`, each of which returns `body`.
pub(crate) fn overloads(owner: &str, key: &Key, body: &str) -> String {
    let setter = |parameter: String| {
        let head = format!("    {owner} &{}({parameter}value) {{", identifier(&key.name));
        let line = format!("{head} return {body}; }}\n");
        if line.len() <= 121 { line } else { format!("{head}\n        return {body};\n    }}\n") }
    };
    let manual = wrap(&key.manual(), "    /// ", 120);
    format!("\n{manual}{}", parameters(key).into_iter().map(setter).collect::<String>())
}

fn identifier(word: &str) -> &str {
    match word {
        "auto" => "auto_",
        "static" => "static_",
        word => word,
    }
}

pub(crate) fn enumeration(name: &str, words: &[String]) -> String {
    let members: Vec<&str> = words.iter().map(|word| identifier(word)).collect();
    let case = |word: &String| format!("    case {name}::{}: return \"{word}\";\n", identifier(word));
    let (members, cases) = (members.join(", "), words.iter().map(case).collect::<String>());
    format!(
        r#"
enum class {name} {{ {members} }};

constexpr const char *to_string({name} value) {{
    switch (value) {{
{cases}    }}
    return "";
}}
"#
    )
}

/// The parameter type of each overload, ready for a name to follow.
fn parameters(key: &Key) -> Vec<String> {
    let items = match &key.item {
        Item::Boolean => vec!["bool".into()],
        Item::Integer => vec!["std::int64_t".into()],
        // A literal would convert to bool and to std::int64_t equally well.
        Item::BooleanOrInteger => vec!["bool".into(), "int".into()],
        Item::Number => vec!["double".into()],
        Item::Text => vec!["std::string".into()],
        Item::Choice(_) => vec![key.type_name()],
        Item::Record(record) => vec![record.title.clone()],
    };
    let parameter = |item: String| match key.item {
        _ if key.list => format!("const List<{item}> &"),
        Item::Text => format!("const {item} &"),
        _ => item + " ",
    };
    let others = [(key.auto, "Automatic "), (key.optional, "std::nullopt_t ")];
    let others = others.into_iter().filter(|(allowed, _)| *allowed).map(|(_, parameter)| parameter.to_owned());
    items.into_iter().map(parameter).chain(others).collect()
}
