//! The JSON Schema of a configuration, reduced to what an emitter needs.

use serde_json::Value;

use crate::pascal_case;

/// `data`, `model`, `train` or `run`.
pub(crate) struct Section {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) keys: Vec<Key>,
}

/// One setting, whose name is unique across sections, or one field of a record.
#[derive(Debug, PartialEq)]
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) default: Value,
    pub(crate) item: Item,
    /// It takes a list of items, or one item alone.
    pub(crate) list: bool,
    /// It also takes the word `auto`, in place of the item or the whole list. A `Choice` may have that word itself.
    pub(crate) auto: bool,
    /// It may be unset.
    pub(crate) optional: bool,
    /// The kinds of model that have it. Empty if all do.
    pub(crate) kinds: Vec<String>,
}

impl Key {
    /// The name of a choice's type in C++ and Go. Keys that choose the same thing for different terms share one.
    pub(crate) fn type_name(&self) -> String {
        let shared = ["mode", "sharing"].into_iter().find(|word| self.name.rsplit('_').next() == Some(word));
        pascal_case(if self.list { self.name.trim_end_matches('s') } else { shared.unwrap_or(&self.name) })
    }

    /// The description, the default and any limit to some kinds of model, as sentences.
    pub(crate) fn manual(&self) -> String {
        let kinds = if self.kinds.is_empty() { String::new() } else { format!(" For {}.", self.kinds.join(", ")) };
        format!("{} Default: {}.{kinds}", self.description, self.default)
    }
}

/// The type of a key's value, or of each value in its list.
#[derive(Debug, PartialEq)]
pub(crate) enum Item {
    Boolean,
    /// From 0 up.
    Integer,
    BooleanOrInteger,
    Number,
    Text,
    Choice(Vec<String>),
    Record(Record),
}

/// An entry of a list such as `events`: a name, and fields that may be left out.
#[derive(Debug, PartialEq)]
pub(crate) struct Record {
    /// What the bindings call the type, such as `Event`.
    pub(crate) title: String,
    pub(crate) description: String,
    pub(crate) name: Box<Key>,
    pub(crate) fields: Vec<Key>,
}

/// Every record, with the key that lists it.
pub(crate) fn records(sections: &[Section]) -> impl Iterator<Item = (&Key, &Record)> {
    sections.iter().flat_map(|section| &section.keys).filter_map(|key| match &key.item {
        Item::Record(record) => Some((key, record)),
        _ => None,
    })
}

/// The words of every choice, by the name of its type.
pub(crate) fn choices(sections: &[Section]) -> Vec<(String, &[String])> {
    let fields = records(sections).flat_map(|(_, record)| &record.fields);
    let mut choices: Vec<(String, &[String])> = Vec::new();
    for key in sections.iter().flat_map(|section| &section.keys).chain(fields) {
        let Item::Choice(words) = &key.item else { continue };
        match choices.iter().find(|(name, _)| *name == key.type_name()) {
            Some((name, known)) => assert_eq!(known, words, "two choices are called `{name}`"),
            None => choices.push((key.type_name(), words)),
        }
    }
    choices
}

/// Every kind of model.
pub(crate) fn kinds(sections: &[Section]) -> &[String] {
    choices(sections).into_iter().find(|(name, _)| name == "Kind").expect("a job has a kind of model").1
}

pub(crate) fn sections(schema: &Value) -> Vec<Section> {
    let every_kind = &schema["properties"]["model"]["properties"]["kind"]["x-kinds"];
    let setting = |(name, schema): (&String, &Value)| {
        let kinds = schema.get("x-kinds").filter(|&kinds| kinds != every_kind);
        let kinds = kinds.map_or(Vec::new(), |kinds| serde_json::from_value(kinds.clone()).unwrap());
        Key { kinds, ..key(name, schema) }
    };
    let section = |(name, schema): (&String, &Value)| Section {
        name: name.clone(),
        description: description(name, schema),
        keys: properties(schema).map(setting).collect(),
    };
    properties(schema).map(section).collect()
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().expect("an object's schema has properties").iter()
}

fn description(name: &str, schema: &Value) -> String {
    let text = schema["description"].as_str().unwrap_or_else(|| panic!("`{name}` needs a doc comment"));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Gathers the JSON types and the fixed words that `schema` allows, through all its alternatives.
fn gather<'a>(schema: &'a Value, types: &mut Vec<&'a str>, words: &mut Vec<&'a str>) {
    let each = |field: &str| match &schema[field] {
        Value::Array(values) => values.as_slice(),
        Value::Null => &[],
        value => std::slice::from_ref(value),
    };
    let fixed = each("enum").iter().chain(each("const"));
    let is_open = fixed.clone().next().is_none();
    words.extend(fixed.filter_map(Value::as_str));
    types.extend(each("type").iter().filter_map(Value::as_str).filter(|&name| is_open || name == "null"));
    each("anyOf").iter().chain(each("oneOf")).for_each(|alternative| gather(alternative, types, words));
}

fn record(list: &str, schema: &Value) -> Record {
    let singular = list.strip_suffix("ies").map_or(list.trim_end_matches('s').into(), |stem| format!("{stem}y"));
    let mut fields: Vec<Key> = properties(schema).map(|(name, schema)| key(name, schema)).collect();
    let name = Box::new(fields.remove(0));
    assert_eq!(name.name, "name", "an entry of `{list}` starts with its name");
    Record { title: pascal_case(&singular), description: description(list, schema), name, fields }
}

fn key(name: &str, schema: &Value) -> Key {
    let (mut types, mut words) = (Vec::new(), Vec::new());
    gather(schema, &mut types, &mut words);
    let (list, optional) = (types.contains(&"array"), types.contains(&"null"));
    types.retain(|name| !["array", "null"].contains(name));
    let auto = schema["anyOf"][0]["const"] == "auto";
    let words = &words[usize::from(auto)..];
    let item = match (types.as_slice(), words) {
        ([], [_, ..]) => Item::Choice(words.iter().map(|&word| word.to_owned()).collect()),
        (["boolean"], []) => Item::Boolean,
        (["integer"], []) => Item::Integer,
        (["boolean", "integer"], []) => Item::BooleanOrInteger,
        (["number"], []) => Item::Number,
        (["string"], []) => Item::Text,
        (["object"], []) => Item::Record(record(name, &schema["anyOf"][1])),
        _ => panic!("`{name}` has a type that the emitters do not know: {schema}"),
    };
    let (description, default) = (description(name, schema), schema["default"].clone());
    Key { name: name.to_owned(), description, default, item, list, auto, optional, kinds: Vec::new() }
}
