//! The keyword arguments of Python's forecasters.

use serde_json::Value;

use crate::schema::{self, Item, Key, Record, Section};
use crate::wrap;

pub(crate) fn emit(sections: &[Section]) -> String {
    let [mut homes, mut parameters, mut manual, mut attributes] = [const { String::new() }; 4];
    for section in sections {
        // The class says which kind of model it is.
        for key in section.keys.iter().filter(|key| key.name != "kind") {
            let name = &key.name;
            homes += &format!("    \"{name}\": \"{}\",\n", section.name);
            parameters += &format!("        {name}: {} = {},\n", annotation(key), literal(&key.default));
            manual += &format!("        {name}\n{}", wrap(&key.description, "            ", 100));
            attributes += &format!("        self.{name} = {name}\n");
        }
    }
    let records: String = schema::records(sections).map(|(_, record)| typed_dict(record)).collect();
    format!(
        r#"# Generated from src/config by `make options`.
"""Every setting, as a keyword argument."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Literal, NoReturn, TypeAlias, TypedDict

if TYPE_CHECKING:
    from datetime import date

    from numpy import datetime64

Time: TypeAlias = "str | int | date | datetime64"

SECTIONS = {{
{homes}}}


class _Named(TypedDict):
    name: str
{records}

class Options(ABC):
    """The settings of a forecaster, each kept as it was given."""

    def __init__(
        self,
        *,
{parameters}        **unknown: NoReturn,
    ) -> None:
        """Choose the settings. Nothing is trained until `fit`.

        Parameters
        ----------
{manual}        """
{attributes}        self._check(unknown)

    @abstractmethod
    def _check(self, names: Iterable[str]) -> None:
        """Refuse the unknown `names`, and settings that cannot be used."""
"#
    )
}

fn typed_dict(Record { title, description, name, fields }: &Record) -> String {
    let entry = |key: &Key| format!("    {}\n{}", key.name, wrap(&key.description, "        ", 100));
    let manual: String = [&**name].into_iter().chain(fields).map(entry).collect();
    let fields: String = fields.iter().map(|key| format!("    {}: {}\n", key.name, annotation(key))).collect();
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

pub(crate) fn annotation(key: &Key) -> String {
    let item = match &key.item {
        _ if TIMES.contains(&key.name.as_str()) => return "Time | Collection[Time]".to_owned(),
        Item::Boolean => "bool".to_owned(),
        Item::Integer => "int".to_owned(),
        Item::BooleanOrInteger => "bool | int".to_owned(),
        Item::Number => "float".to_owned(),
        Item::Text if PATHS.contains(&key.name.as_str()) => "str | PathLike[str]".to_owned(),
        Item::Text => "str".to_owned(),
        Item::Choice(words) => format!("Literal[\"{}\"]", words.join("\", \"")),
        Item::Record(record) => record.title.clone(),
    };
    let list = if key.list { format!(" | Sequence[{item}]") } else { String::new() };
    let auto = if key.auto && key.item != Item::Text { " | Literal[\"auto\"]" } else { "" };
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
