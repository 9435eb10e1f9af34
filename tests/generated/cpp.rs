//! The setters of C++'s `ferrocast::Config`.

use crate::schema::{Item, Key, Section};
use crate::{pascal_case, wrap};

pub(crate) fn emit(sections: &[Section]) -> String {
    let (mut enums, mut setters) = (String::new(), String::new());
    for section in sections {
        setters += &format!("\n    // The {} section. {}\n", section.name, section.description);
        for key in &section.keys {
            if let Item::Choice(words) = &key.item {
                enums += &enumeration(&pascal_case(&key.name), words);
            }
            setters +=
                &format!("\n{}", wrap(&format!("{} Default: {}.", key.description, key.default), "    /// ", 120));
            for parameter in parameters(key) {
                let (method, section, name) = (identifier(&key.name), &section.name, &key.name);
                setters += &format!(
                    "    Config &{method}({parameter}value) {{ return with(\"{section}\", \"{name}\", value); }}\n"
                );
            }
        }
    }
    format!(
        r#"// Every setting, as a typed setter. Include ferrocast.hpp, not this file.
// Generated from src/config by `make options`.
#pragma once

#include "ferrocast_settings.hpp"

namespace ferrocast {{
{enums}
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
pub(crate) fn parameters(key: &Key) -> Vec<String> {
    let items = match &key.item {
        Item::Boolean => vec!["bool".into()],
        Item::Integer => vec!["std::int64_t".into()],
        // A literal would convert to bool and to std::int64_t equally well.
        Item::BooleanOrInteger => vec!["bool".into(), "int".into()],
        Item::Number => vec!["double".into()],
        Item::Text => vec!["std::string".into()],
        Item::Choice(_) => vec![pascal_case(&key.name)],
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
