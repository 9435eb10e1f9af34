//! The keyword arguments of Python's forecasters.

use serde_json::Value;

use crate::schema::{self, Item, Key, Record, Section};
use crate::{pascal_case, wrap};

const HOOK: &str = r#"
    def __post_init__(self) -> None:
        """Check the settings. A dataclass calls an override of this only if it has the method itself."""
"#;

/// The keys that every kind of model has make one dataclass, from which each kind's inherits.
pub(crate) fn emit(sections: &[Section]) -> String {
    // The class says which kind of model it is.
    let keys = || sections.iter().flat_map(|section| section.keys.iter().map(move |key| (section, key)));
    let keys = || keys().filter(|(_, key)| key.name != "kind");
    let homes: String = keys().map(|(section, key)| format!("    \"{}\": \"{}\",\n", key.name, section.name)).collect();
    let common: Vec<&Key> = keys().map(|(_, key)| key).filter(|key| key.kinds.is_empty()).collect();
    let mut classes = dataclass("Options", "The settings of every forecaster, each kept as it was given.", &common);
    classes += HOOK;
    for kind in schema::kinds(sections) {
        let own: Vec<&Key> = keys().map(|(_, key)| key).filter(|key| key.kinds.contains(kind)).collect();
        let title = pascal_case(kind);
        classes += &dataclass(&format!("{title}Options(Options)"), &format!("The settings of `{title}`."), &own);
        classes += &format!("\n    _kind = \"{kind}\"\n");
    }
    let records: String = schema::records(sections).map(|(_, record)| typed_dict(record)).collect();
    format!(
        r#"# Generated from src/config by `make options`.
"""Every setting, as a keyword argument."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    from datetime import date

    from numpy import datetime64

Time: TypeAlias = "str | int | date | datetime64"

SECTIONS = {{
{homes}}}


class _Named(TypedDict):
    name: str
{records}{classes}"#
    )
}

fn entry(key: &Key) -> String {
    format!("    {}\n{}", key.name, wrap(&key.description, "        ", 100))
}

fn dataclass(head: &str, summary: &str, keys: &[&Key]) -> String {
    let manual: String = keys.iter().map(|key| entry(key)).collect();
    let fields: String = keys.iter().map(|key| field(key, &format!(" = {}", literal(&key.default)))).collect();
    format!(
        r#"

@dataclass(kw_only=True, eq=False, repr=False)
class {head}:
    """{summary}

    Parameters
    ----------
{manual}    """

{fields}"#
    )
}

/// The line of a class that declares `key`, followed by `assignment`.
pub(crate) fn field(key: &Key, assignment: &str) -> String {
    let (name, annotation) = (&key.name, annotation(key));
    match format!("    {name}: {annotation}{assignment}\n") {
        line if line.len() <= 121 => line,
        _ => format!("    {name}: (\n{}    ){assignment}  # fmt: skip\n", wrap(&annotation, "        ", 120)),
    }
}

fn typed_dict(Record { title, description, name, fields }: &Record) -> String {
    let manual: String = [&**name].into_iter().chain(fields).map(entry).collect();
    let fields: String = fields.iter().map(|key| field(key, "")).collect();
    format!(
        r#"

class {title}(_Named, total=False):
    """{description}

    Attributes
    ----------
{manual}    """

{fields}"#
    )
}

/// The schema cannot tell these from other text.
const PATHS: [&str; 3] = ["checkpoint", "log", "tensorboard"];
const TIMES: [&str; 2] = ["changepoint_times", "dates"];

fn annotation(key: &Key) -> String {
    let item = match &key.item {
        _ if TIMES.contains(&key.name.as_str()) => return "Time | Collection[Time]".to_owned(),
        Item::Boolean => "bool".to_owned(),
        Item::Integer => "int".to_owned(),
        Item::BooleanOrInteger => "bool | int".to_owned(),
        Item::Number => "float".to_owned(),
        Item::Text if PATHS.contains(&key.name.as_str()) => "str | PathLike[str]".to_owned(),
        Item::Text => "str".to_owned(),
        Item::Choice(words) => {
            let auto = if key.auto && words[0] != "auto" { "\"auto\", " } else { "" };
            format!("Literal[{auto}\"{}\"]", words.join("\", \""))
        }
        Item::Record(record) => record.title.clone(),
    };
    let list = if key.list { format!(" | Sequence[{item}]") } else { String::new() };
    let auto = if key.auto && !matches!(key.item, Item::Text | Item::Choice(_)) { " | Literal[\"auto\"]" } else { "" };
    format!("{item}{list}{auto}{}", if key.optional { " | None" } else { "" })
}

fn literal(value: &Value) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Array(items) if items.len() == 1 => format!("({},)", literal(&items[0])),
        Value::Array(items) => format!("({})", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        value => value.to_string(),
    }
}
