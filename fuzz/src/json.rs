//! Mutations that keep JSON whole, and so get past its parser to the code that trusts the values.

use std::sync::LazyLock;

use ferrocast::Config;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};

static SCHEMA: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(&Config::json_schema()).unwrap());

const EXTREMES: &str = "[-1, 0.5, 0.999, 1e-9, 1e-320, 1e30, 1e308, -1e308, 367, 86400, 65536, 1000000, 2147483647,
    4294967295, 4294967296, 4611686018427387904, 9223372036854775807, -9223372036854775808, 18446744073709551615]";
const WORDS: &str = "|auto|ds|y|unique_id|price|promo|heat|region|weight|weekly|US|DE-BY|2024-01-15|2024-01-15 06:00|\
    0001-01-01|9999-12-31|17|15min|h|2h|D|B|W|W-WED|MS|ME|QS|QE-NOV|YS|ns|UTC|+05:45|Europe/Berlin|Pacific/Apia|\
    America/Sao_Paulo|%d/%m/%Y|%m/%d/%y %I:%M %p|%G%V|%Y%j|%s|%Y-%m-%d %H:%M%z|excel|,|;|.|\t| ";

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as usize % end.max(1)
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    fn word(&mut self) -> Value {
        json!(self.pick(WORDS.split('|')))
    }

    fn number(&mut self) -> Value {
        match self.below(3) {
            0 => self.pick(serde_json::from_str::<Vec<Value>>(EXTREMES).unwrap()).unwrap(),
            1 => json!(self.below(3)),
            _ => json!(self.below(50)),
        }
    }

    /// A value that `schema` allows, but for its limits.
    fn fitting(&mut self, schema: &Value) -> Value {
        let options = |key: &str| schema[key].as_array().into_iter().flatten();
        if let Some(option) = self.pick(options("anyOf").chain(options("oneOf"))) {
            return self.fitting(option);
        }
        if let Some(word) = self.pick(options("enum").chain(schema.get("const"))) {
            return word.clone();
        }
        match self.pick(options("type")).unwrap_or(&schema["type"]).as_str() {
            Some("integer") => self.number(),
            Some("number") if self.below(2) == 0 => json!(self.below(100) as f64 / 100.0),
            Some("number") => self.number(),
            Some("string") => self.word(),
            Some("boolean") => json!(self.below(2) == 0),
            Some("array") => (0..=self.below(3)).map(|_| self.fitting(&schema["items"])).collect(),
            Some("object") => {
                let mut record = json!({});
                for (key, entry) in schema["properties"].as_object().into_iter().flatten() {
                    if key == "name" || self.below(2) == 0 {
                        record[key] = self.fitting(entry);
                    }
                }
                record
            }
            _ => Value::Null,
        }
    }
}

/// Sets one key of one of the `sections` of a configuration.
pub fn change_setting(config: &mut Value, sections: &[&str], random: &mut Random) {
    let (section, kind) = (sections[random.below(sections.len())], config["model"].get("kind").cloned());
    let kind = kind.unwrap_or(json!("additive"));
    let keys = SCHEMA["properties"][section]["properties"].as_object().unwrap().iter();
    let fits = |entry: &Value| entry["x-kinds"].as_array().is_none_or(|kinds| kinds.contains(&kind));
    let Some((key, entry)) = random.pick(keys.filter(|(_, entry)| fits(entry))) else { return };
    let Some(config) = config.as_object_mut() else { return };
    if let Some(keys) = config.entry(section).or_insert(json!({})).as_object_mut() {
        keys.insert(key.clone(), random.fitting(entry));
    }
}

/// Changes one value anywhere within `value`.
pub fn change(value: &mut Value, random: &mut Random) {
    fn size(value: &Value) -> usize {
        match value {
            // The many keys of a configuration have a target of their own, and should not crowd out the rest.
            Value::Object(entries) => 1 + entries.values().map(size).sum::<usize>().min(25),
            Value::Array(items) => 1 + items.iter().map(size).sum::<usize>().min(8),
            _ => 1,
        }
    }
    let children: Vec<&mut Value> = match value {
        Value::Object(entries) => entries.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    let tickets = children.iter().enumerate().flat_map(|(at, child)| std::iter::repeat_n(at, size(child)));
    if let Some(at) = random.pick(tickets).filter(|_| random.below(12) > 0) {
        return change(children.into_iter().nth(at).unwrap(), random);
    }
    let way = random.below(8);
    match value {
        Value::Object(entries) if !entries.is_empty() => {
            let key = random.pick(entries.keys().cloned()).unwrap();
            let entry = if way < 4 { entries.shift_remove(&key).unwrap() } else { entries[&key].clone() };
            entries.extend((way >= 2).then(|| (random.word().as_str().unwrap().to_owned(), entry)));
        }
        Value::Array(items) if !items.is_empty() => match (way, random.below(items.len())) {
            (0..3, at) => drop(items.remove(at)),
            (3..6, at) => items.push(items[at].clone()),
            (6, _) => items.reverse(),
            _ => items.clear(),
        },
        Value::Array(items) => items.push(if way < 4 { random.number() } else { random.word() }),
        Value::Bool(flag) => *flag = !*flag,
        Value::Number(number) if way < 2 && number.is_i64() => {
            *value = json!(number.as_i64().unwrap().wrapping_add(2 * way as i64 - 1));
        }
        Value::Number(_) if way < 7 => *value = random.number(),
        Value::String(text) if way < 3 => {
            let mut bytes = text.clone().into_bytes();
            bytes.resize(text.len() + 8, 0);
            let len = fuzzer_mutate(&mut bytes, text.len(), text.len() + 8);
            *text = String::from_utf8_lossy(&bytes[..len]).into_owned();
        }
        Value::Null if way < 5 => *value = random.number(),
        _ if way < 7 => *value = random.word(),
        _ => *value = Value::Null,
    }
}

/// The first line, which is JSON, and the rest.
pub fn split(input: &[u8]) -> (&[u8], &[u8]) {
    input.iter().position(|&byte| byte == b'\n').map_or((input, &[]), |end| (&input[..end], &input[end + 1..]))
}

/// The mutator of inputs that start with a line of JSON, such as settings with these `sections`. Of every ten
/// mutations, `share` change that line.
pub fn mutate_job(data: &mut [u8], size: usize, max_size: usize, seed: u32, sections: &[&str], share: usize) -> usize {
    let (mut random, (line, rest)) = (Random(seed.into()), split(&data[..size]));
    let (start, config) = (size - rest.len(), serde_json::from_slice::<Value>(line));
    let Some(mut config) = config.ok().filter(|_| random.below(30) > 0 && start < max_size && size <= max_size) else {
        return fuzzer_mutate(data, size, max_size);
    };
    if random.below(10) >= share {
        return start + fuzzer_mutate(&mut data[start..], size - start, max_size - start);
    }
    match sections.is_empty() || random.below(3) == 0 {
        true => change(&mut config, &mut random),
        false => change_setting(&mut config, sections, &mut random),
    }
    let input = [config.to_string().as_bytes(), b"\n", rest].concat();
    put(&input, data, max_size)
}

/// Makes `input` the outcome of a mutator.
pub fn put(input: &[u8], data: &mut [u8], max_size: usize) -> usize {
    let size = input.len().min(max_size);
    data[..size].copy_from_slice(&input[..size]);
    size
}
