//! Lays out the library's JSON for people: aligned fields and tables.

use serde_json::{Map, Value};

/// A longer table shows its start and end. JSON output is never cut.
const MAX_ROWS: usize = 30;

/// A number to five significant digits.
pub(crate) fn number(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-4..1e15).contains(&size) {
        return format!("{value:.3e}");
    }
    let decimals = (4.0 - size.log10().floor()).clamp(0.0, 8.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// A value on one line.
pub(crate) fn cell(value: &Value) -> String {
    let joined = |parts: Vec<String>| if parts.is_empty() { "-".into() } else { parts.join(", ") };
    match value {
        Value::Null => "-".into(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.into(),
        Value::Number(float) if float.is_f64() => float.as_f64().map(number).unwrap_or_default(),
        Value::Number(whole) => whole.to_string(),
        Value::String(text) => text.replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r"),
        Value::Array(items) => joined(items.iter().map(cell).collect()),
        Value::Object(fields) => joined(fields.iter().map(|(key, value)| format!("{key} {}", cell(value))).collect()),
    }
}

/// An object as aligned names and values. Objects and lists of objects within it follow, indented under their names.
pub(crate) fn fields(object: &Value) -> String {
    let is_block = |value: &Value| value.is_object() || value[0].is_object();
    let entries = || object.as_object().into_iter().flatten();
    let width = entries().filter(|(_, value)| !is_block(value)).map(|(key, _)| key.chars().count()).max().unwrap_or(0);
    let mut lines: Vec<String> = entries()
        .filter(|(_, value)| !is_block(value))
        .map(|(key, value)| format!("{}  {}", padded(key, width, false), cell(value)))
        .collect();
    for (key, value) in entries().filter(|(_, value)| is_block(value)) {
        if !lines.is_empty() {
            lines.push(String::new());
        }
        lines.push(format!("{key}:"));
        let block = if value.is_object() { fields(value) } else { table(value) };
        lines.extend(block.lines().map(|line| format!("  {line}").trim_end().to_owned()));
    }
    lines.join("\n")
}

/// A list of objects as a table, with numbers to the right.
pub(crate) fn table(rows: &Value) -> String {
    let rows: Vec<&Map<String, Value>> = rows.as_array().into_iter().flatten().filter_map(Value::as_object).collect();
    let hidden = rows.len().saturating_sub(MAX_ROWS);
    let (start, rest) = rows.split_at(rows.len().min(MAX_ROWS - 5));
    let shown = || start.iter().chain(&rest[hidden..]);

    let mut names: Vec<&str> = Vec::new();
    for (name, value) in shown().copied().flatten() {
        if !value.is_null() && !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let mut lines = vec![String::new(); 1 + shown().count()];
    for name in names {
        let values = || shown().map(|row| row.get(name).unwrap_or(&Value::Null));
        let cells: Vec<String> = [cell(&name.into())].into_iter().chain(values().map(cell)).collect();
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let is_numeric = values().any(Value::is_number);
        for (line, cell) in lines.iter_mut().zip(&cells) {
            *line += &(padded(cell, width, is_numeric) + "  ");
        }
    }
    if hidden > 0 {
        lines.insert(1 + start.len(), format!("... {hidden} more; --json lists them all"));
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

fn padded(text: &str, width: usize, to_the_right: bool) -> String {
    let gap = " ".repeat(width - text.chars().count());
    if to_the_right { gap + text } else { text.to_owned() + &gap }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_keep_five_digits_at_any_scale() {
        let spelled = [0.0, 100.0, -0.0123456, 1234.567, 1234567.8, 1.23456e-9, 2e20].map(number);
        assert_eq!(spelled, ["0", "100", "-0.012346", "1234.6", "1234568", "1.235e-9", "2.000e20"]);
    }

    #[test]
    fn a_table_aligns_its_columns_and_leaves_out_empty_ones() {
        let rows = json!([{ "store": "Zürich", "mae": 1.5, "none": null }, { "store": "A", "mae": 120, "none": null }]);
        assert_eq!(table(&rows), "store   mae\nZürich  1.5\nA       120");
    }

    #[test]
    fn a_long_table_shows_its_start_and_end() {
        let text = table(&(1..=100).map(|step| json!({ "step": step })).collect());
        assert!(text.contains("  25\n... 70 more; --json lists them all\n  96") && text.ends_with(" 100"), "{text}");
    }
}
