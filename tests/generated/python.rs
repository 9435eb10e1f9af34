//! The keyword arguments of Python's forecasters.

use serde_json::Value;

use crate::schema::{Item, Key, Section};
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
    format!(
        r#"# Generated from src/config by `make options`.
"""Every setting, as a keyword argument."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Literal, NoReturn

SECTIONS = {{
{homes}}}


class Options:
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

    def _check(self, names: Iterable[str]) -> None:
        raise NotImplementedError
"#
    )
}

/// The schema cannot tell these from other text.
const PATHS: [&str; 3] = ["checkpoint", "log", "tensorboard"];

pub(crate) fn annotation(key: &Key) -> String {
    let item = match &key.item {
        Item::Boolean => "bool".to_owned(),
        Item::Integer => "int".to_owned(),
        Item::BooleanOrInteger => "bool | int".to_owned(),
        Item::Number => "float".to_owned(),
        Item::Text if PATHS.contains(&key.name.as_str()) => "str | PathLike[str]".to_owned(),
        Item::Text => "str".to_owned(),
        Item::Choice(words) => format!("Literal[\"{}\"]", words.join("\", \"")),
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
