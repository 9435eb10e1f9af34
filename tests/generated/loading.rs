//! The options of loaders in each language. They are flat, and share names with a job's, so each section is a type.

use crate::schema::{self, Item, Key, Section};
use crate::{cpp, go, pascal_case, python, wrap};

fn type_name(section: &Section) -> String {
    pascal_case(&section.name) + "Options"
}

/// The words of a choice that needs a type of its own. One that a `job` has too shares the job's.
fn own_choice<'a>(job: &[Section], key: &'a Key) -> Option<&'a [String]> {
    let Item::Choice(words) = &key.item else { return None };
    let shared = schema::choices(job).into_iter().find(|(name, _)| *name == key.type_name());
    assert!(shared.as_ref().is_none_or(|(_, known)| *known == words), "two choices are called `{}`", key.name);
    shared.is_none().then_some(words)
}

pub(crate) fn cpp(job: &[Section], sections: &[Section]) -> String {
    let mut text = "// The options of loaders, as typed setters. Include ferrocast.hpp, not this file.\n\
        // Generated from src/config by `make options`.\n\
        #pragma once\n\n#include \"ferrocast_config.hpp\"\n\nnamespace ferrocast {\n"
        .to_owned();
    for section in sections {
        let (class, mut setters) = (type_name(section), String::new());
        for key @ Key { name, .. } in &section.keys {
            if let Some(words) = own_choice(job, key) {
                text += &cpp::enumeration(&key.type_name(), words);
            }
            setters += &cpp::overloads(&class, key, &format!("with(\"{name}\", value)"));
        }
        text += &format!("\n/// {}\nclass {class} : public detail::FlatSettings<{class}> {{\n", section.description);
        text += &format!("public:\n{setters}}};\n");
    }
    text + "\n} // namespace ferrocast\n"
}

pub(crate) fn go(job: &[Section], sections: &[Section]) -> String {
    let mut text =
        "// Code generated from src/config by `make options`. DO NOT EDIT.\n\npackage ferrocast\n".to_owned();
    for section in sections {
        let (class, description) = (type_name(section), &section.description);
        let about =
            format!("{class} holds options by name, and each method returns a copy with one more. {description}");
        text += &format!("\n{}type {class} map[string]any\n", wrap(&about, "// ", 120));
        for key @ Key { name, .. } in &section.keys {
            let title = pascal_case(name);
            let (_, parameter, value) = go::signature(key);
            text += &format!("\n{}", wrap(&format!("{title} sets {name}. {}", key.manual()), "// ", 120));
            text += &format!("func (o {class}) {title}({parameter}) {class} {{\n");
            text += &format!("\treturn with(o, \"{name}\", {value})\n}}\n");
            if let Some(words) = own_choice(job, key) {
                text += &go::constants(&key.type_name(), words);
            }
        }
    }
    text
}

/// `data` is a job's section of that name, which Python's loader takes beside the rest.
pub(crate) fn python(data: &Section, sections: &[Section]) -> String {
    let mut text = "# Generated from src/config by `make options`.\n\
        \"\"\"The options of loaders, as keyword arguments.\"\"\"\n\n\
        from __future__ import annotations\n\n\
        from collections.abc import Sequence\nfrom typing import Literal, TypedDict\n"
        .to_owned();
    for section in [data].into_iter().chain(sections) {
        text += &format!("\n\nclass {}(TypedDict, total=False):\n", type_name(section));
        text += &format!("    \"\"\"{}\"\"\"\n\n", section.description);
        for key in &section.keys {
            text += &wrap(&key.manual(), "    #: ", 120);
            text += &python::field(key, "");
        }
    }
    text
}
