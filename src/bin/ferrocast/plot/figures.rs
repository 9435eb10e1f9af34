//! What each plot shows of the library's tables.

use std::collections::HashMap;
use std::path::Path;

use ferrocast::{Column, Table};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use plotters::prelude::RGBAColor;

use super::axis::Scale;
use super::{Figure, Layer, Panel, Shape};
use crate::layout::number;

const MAX_SERIES: usize = 12;
const MAX_TERMS: usize = 11;
const MAX_BANDS: usize = 4;
const MAX_PATHS: usize = 30;
/// The steps of a backtest that can be told apart across the figure.
const MAX_BACKTEST_STEPS: usize = 1000;

const DARK: RGBAColor = RGBAColor(0x3b, 0x43, 0x4d, 1.0);
const GREY: RGBAColor = RGBAColor(0xa9, 0xb1, 0xbb, 1.0);
pub(super) const BLUE: RGBAColor = RGBAColor(0x1b, 0x6e, 0xd1, 1.0);
pub(super) const ORANGE: RGBAColor = RGBAColor(0xe0, 0x7b, 0x14, 1.0);

/// Each series' forecast and intervals, after its recent history.
pub(crate) fn forecast(data: &Path, history: &Table, forecast: &Table) -> Figure {
    let (panels, count) = after_history(history, forecast, false, |outputs, rows, x| {
        let mut layers = intervals(&outputs[1..], rows, x);
        layers.push(line("forecast", BLUE, 3, points(rows, x, &outputs[0])));
        layers
    });
    Figure::new(title("Forecast", data, count), panels)
}

/// Each series' first sample paths, after its recent history. Those of a hindcast start at its last origin.
pub(crate) fn paths(data: &Path, history: &Table, paths: &Table, is_hindcast: bool) -> Figure {
    let (panels, count) = after_history(history, paths, is_hindcast, |paths, rows, x| {
        let name = format!("{} of {} sample paths", paths.len().min(MAX_PATHS), paths.len());
        let faint = RGBAColor(BLUE.0, BLUE.1, BLUE.2, 0.3);
        paths.iter().take(MAX_PATHS).map(|path| line(&name, faint, 1, points(rows, x, path))).collect()
    });
    Figure::new(title("Sample paths", data, count), panels)
}

/// A panel for each series that there is room for, and how many there are in all. Each has the recent history, and
/// what `draw` makes of the outputs in `ahead`, given the rows from the series' last origin and each row's x.
fn after_history(
    history: &Table,
    ahead: &Table,
    is_hindcast: bool,
    draw: impl Fn(&[Column], &[usize], &dyn Fn(usize) -> f64) -> Vec<Layer>,
) -> (Vec<Panel>, usize) {
    let [past_keys @ .., past_time, actual] = history.columns() else { unreachable!("a history has times and values") };
    let (keys, columns) = ahead.columns().split_at(past_keys.len());
    let (time, step, outputs) = time_and_values(columns, is_hindcast);
    let (series, count) = first_series(keys, ahead.rows());
    let (known, _) = first_series(past_keys, history.rows());
    let (scale, x_ahead) = time_axis(time, None);
    let (_, x_past) = time_axis(past_time, Some(&scale));

    let panel = |Series { label, rows }: Series| {
        let last_origin = step.and_then(|step| rows.iter().rposition(|&row| value(step, row) == 1.0));
        let rows = &rows[last_origin.unwrap_or(0)..];
        let known = known.iter().find(|series| series.label == label).map_or(&[][..], |series| &series.rows);
        let recent = &known[known.len().saturating_sub((3 * rows.len()).max(60))..];
        let mut layers = vec![line("history", DARK, 2, points(recent, &x_past, actual))];
        layers.extend(draw(outputs, rows, &x_ahead));
        Panel { title: label, x: scale.clone(), y: Scale::Linear, layers }
    };
    (series.into_iter().map(panel).collect(), count)
}

/// The columns that follow a forecast's keys: the time, a hindcast's step, and the values.
fn time_and_values(columns: &[Column], is_hindcast: bool) -> (&Column, Option<&Column>, &[Column]) {
    match columns {
        [_, time, step, values @ ..] if is_hindcast => (time, Some(step), values),
        [time, values @ ..] => (time, None, values),
        [] => unreachable!("a forecast has a time"),
    }
}

/// Each series' values, under their forecasts from the nearest origin.
pub(crate) fn hindcast(data: &Path, hindcast: &Table, keys: usize) -> Figure {
    let (keys, [_, time, step, actual, point, quantiles @ ..]) = hindcast.columns().split_at(keys) else {
        unreachable!("a hindcast has an origin, a time, a step, the actual value and the forecast")
    };
    let (series, count) = first_series(keys, hindcast.rows());
    let (scale, x) = time_axis(time, None);
    let panel = |Series { label, rows }: Series| {
        let rows = nearest(rows, &x, step);
        let mut layers = intervals(quantiles, &rows, &x);
        layers.push(line("actual", DARK, 2, points(&rows, &x, actual)));
        layers.push(line("forecast", BLUE, 2, points(&rows, &x, point)));
        Panel { title: label, x: scale.clone(), y: Scale::Linear, layers }
    };
    Figure::new(title("Hindcast", data, count), series.into_iter().map(panel).collect())
}

/// The first series' forecast and each of its terms, with all events as one and all holidays as another.
pub(crate) fn components(data: &Path, components: &Table, keys: usize, is_hindcast: bool) -> Figure {
    let (keys, columns) = components.columns().split_at(keys);
    let (time, step, [total, terms @ ..]) = time_and_values(columns, is_hindcast) else {
        unreachable!("components have their sum")
    };
    let (scale, x) = time_axis(time, None);
    let (series, count) = first_series(keys, components.rows());
    let Series { label, mut rows } = series.into_iter().next().unwrap_or_default();
    if let Some(step) = step {
        rows = nearest(rows, &x, step);
    }

    let mut curves: Vec<(&str, Vec<(f64, f64)>)> = Vec::new();
    for term in terms {
        let name = match term.name().split_once('_') {
            Some(("event", _)) => "events",
            Some(("holiday", _)) => "holidays",
            _ => term.name(),
        };
        match curves.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => sum.iter_mut().zip(&rows).for_each(|((_, sum), &row)| *sum += value(term, row)),
            None => curves.push((name, points(&rows, &x, term))),
        }
    }
    let mut title = title("Components", data, 1);
    if !label.is_empty() {
        title += &format!(": {label}, the first of {count} series");
    }
    if curves.len() > MAX_TERMS {
        title += &format!("; the {MAX_TERMS} largest of {} terms", curves.len());
        keep_largest(&mut curves, MAX_TERMS, |(_, curve)| {
            let values = || curve.iter().map(|&(_, y)| y);
            values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
        });
    }
    let panel = |name: &str, colour, curve| Panel {
        title: name.into(),
        x: scale.clone(),
        y: Scale::Linear,
        layers: vec![line("", colour, 2, curve)],
    };
    let mut panels = vec![panel(total.name(), DARK, points(&rows, &x, total))];
    panels.extend(curves.into_iter().map(|(name, curve)| panel(name, BLUE, curve)));
    Figure { title, panels, is_stacked: true }
}

/// Each series' actual values, under the forecasts from those origins whose horizons do not overlap.
pub(crate) fn backtest(data: &Path, forecasts: &Table, stride: usize) -> Figure {
    // The columns are the keys, origin, the time, step, actual, forecast, then the quantiles.
    let columns = forecasts.columns();
    let point = columns.iter().rposition(|column| column.name().starts_with("forecast")).unwrap_or(4);
    let (series, count) = first_series(&columns[..point - 4], forecasts.rows());
    let (scale, time) = time_axis(&columns[point - 3], None);
    let (_, origin) = time_axis(&columns[point - 4], Some(&scale));

    let mut is_cut = false;
    let panel = |Series { label, mut rows }: Series| {
        rows.sort_by(|&a, &b| origin(a).total_cmp(&origin(b)).then(time(a).total_cmp(&time(b))));
        // From the last origin back, so that it is the oldest forecasts that a long holdout loses.
        let mut shown: Vec<&[usize]> = Vec::new();
        for window in rows.chunk_by(|&a, &b| origin(a) == origin(b)).rev() {
            if shown.last().is_none_or(|later| time(window[window.len() - 1]) < time(later[0])) {
                if shown.len() * window.len() >= MAX_BACKTEST_STEPS {
                    is_cut = true;
                    break;
                }
                shown.push(window);
            }
        }
        shown.reverse();
        let joined = shown.concat();
        let mut held_out: Vec<usize> = rows.iter().copied().filter(|&row| time(row) >= time(joined[0])).collect();
        held_out.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
        held_out.dedup_by_key(|row| time(*row));
        // A stride longer than the horizon leaves steps that the table knows nothing of.
        let actuals = if stride > shown[0].len() { shown.clone() } else { vec![&held_out[..]] };
        // Forecasts of one step read best as one line.
        let windows = if stride == 1 && joined.len() == shown.len() { vec![&joined[..]] } else { shown };

        let mut layers: Vec<Layer> =
            windows.iter().flat_map(|window| intervals(&columns[point + 1..], window, &time)).collect();
        layers.extend(actuals.iter().map(|rows| line("actual", DARK, 2, points(rows, &time, &columns[point - 1]))));
        layers.extend(windows.iter().map(|window| line("forecast", BLUE, 2, points(window, &time, &columns[point]))));
        Panel { title: label, x: scale.clone(), y: Scale::Linear, layers }
    };
    let panels = series.into_iter().map(panel).collect();
    Figure::new(title(if is_cut { "End of the backtest" } else { "Backtest" }, data, count), panels)
}

/// The losses by epoch, and the range test if there was one.
pub(crate) fn training(history: &Table, range_test: &Table, learning_rate: Option<f64>) -> Figure {
    let curve = |table: &Table, x: &str, y: &str| -> Vec<(f64, f64)> {
        let Some((x, y)) = table.column(x).zip(table.column(y)) else { return Vec::new() };
        (0..table.rows()).map(|row| (value(x, row), value(y, row))).filter(|(_, y)| y.is_finite()).collect()
    };
    let panel = |title: &str, x: Scale, mut layers: Vec<Layer>| {
        layers.retain(|layer| !matches!(&layer.shape, Shape::Line { points, .. } if points.is_empty()));
        let has_log = |layer: &Layer| match &layer.shape {
            Shape::Line { points, .. } => points.iter().all(|&(_, loss)| loss > 0.0),
            _ => true,
        };
        Panel { title: title.into(), x, y: if layers.iter().all(has_log) { Scale::Log } else { Scale::Linear }, layers }
    };

    let losses = vec![
        line("training", BLUE, 3, curve(history, "epoch", "loss")),
        line("validation", ORANGE, 3, curve(history, "epoch", "validation_loss")),
    ];
    let mut panels = vec![panel("Loss by epoch", Scale::Whole, losses)];
    if range_test.rows() > 0 {
        let [mut raw, mut smoothed] = ["loss", "smoothed"].map(|name| curve(range_test, "learning_rate", name));
        // The test ends in an explosion, beside which its useful part would be flat.
        let ceiling = smoothed.first().map_or(f64::INFINITY, |&(_, first)| 10.0 * first.abs());
        let end = raw.iter().find(|&&(_, loss)| loss > ceiling).map_or(f64::INFINITY, |&(rate, _)| rate);
        [&mut raw, &mut smoothed].into_iter().for_each(|points| points.retain(|&(rate, _)| rate < end));
        let mut layers = vec![line("range test", GREY, 2, raw), line("smoothed", DARK, 3, smoothed)];
        layers.extend(learning_rate.map(|rate| Layer {
            name: format!("chosen rate, {}", number(rate)),
            colour: BLUE,
            shape: Shape::Rule(rate),
        }));
        panels.push(panel("Loss by learning rate", Scale::Log, layers));
    }
    Figure::new("Training".into(), panels)
}

pub(super) fn title(subject: &str, data: &Path, series: usize) -> String {
    let source = data.file_name().filter(|name| *name != "-").map(|name| format!(" of {}", name.display()));
    let part = (series > MAX_SERIES).then(|| format!(": the first {MAX_SERIES} of {series} series"));
    format!("{subject}{}{}", source.unwrap_or_default(), part.unwrap_or_default())
}

pub(super) fn line(name: &str, colour: RGBAColor, width: u32, points: Vec<(f64, f64)>) -> Layer {
    Layer { name: name.into(), colour, shape: Shape::Line { points, width } }
}

fn points(rows: &[usize], x: impl Fn(usize) -> f64, y: &Column) -> Vec<(f64, f64)> {
    rows.iter().map(|&row| (x(row), value(y, row))).collect()
}

/// The row with the fewest steps for each time, in order of time.
fn nearest(mut rows: Vec<usize>, time: impl Fn(usize) -> f64, step: &Column) -> Vec<usize> {
    rows.sort_by(|&a, &b| time(a).total_cmp(&time(b)).then(value(step, a).total_cmp(&value(step, b))));
    rows.dedup_by_key(|row| time(*row));
    rows
}

/// Keeps the `most` items of the greatest size, in their order.
pub(super) fn keep_largest<T>(items: &mut Vec<T>, most: usize, size: impl Fn(&T) -> f64) {
    let mut ranked: Vec<(f64, usize)> = items.iter().map(size).zip(0..).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.truncate(most);
    let mut places = 0..;
    items.retain(|_| places.next().is_some_and(|place| ranked.iter().any(|&(_, kept)| kept == place)));
}

/// Bands between the outermost quantiles, then the next, and a line for one that is left without a partner.
fn intervals(quantiles: &[Column], rows: &[usize], x: impl Fn(usize) -> f64) -> Vec<Layer> {
    let level = |column: &Column| column.name().trim_start_matches('q').parse().unwrap_or(0.5f64);
    let mut sorted: Vec<&Column> = quantiles.iter().collect();
    sorted.sort_by(|a, b| level(a).total_cmp(&level(b)));
    let pairs = sorted.len() / 2;
    let band = |pair: usize| {
        let (low, high) = (sorted[pair], sorted[sorted.len() - 1 - pair]);
        Layer {
            name: format!("{} to {}", low.name(), high.name()),
            colour: RGBAColor(BLUE.0, BLUE.1, BLUE.2, 0.2),
            shape: Shape::Band(rows.iter().map(|&row| (x(row), [value(low, row), value(high, row)])).collect()),
        }
    };
    let bands = (0..pairs).step_by(pairs.div_ceil(MAX_BANDS).max(1)).map(band);
    let single =
        (sorted.len() % 2 == 1).then(|| line(sorted[pairs].name(), ORANGE, 2, points(rows, &x, sorted[pairs])));
    bands.chain(single).collect()
}

pub(super) fn value(column: &Column, row: usize) -> f64 {
    let whole = || column.as_integers().map(|values| values[row] as f64);
    column.as_floats().map(|values| values[row]).or_else(whole).unwrap_or(f64::NAN)
}

/// The scale of a time column, and each row's x on it. Columns that share an axis pass its scale as `like`.
fn time_axis<'a>(column: &'a Column, like: Option<&Scale>) -> (Scale, Box<dyn Fn(usize) -> f64 + 'a>) {
    let Some((ticks, unit, zone)) = column.as_times() else {
        return (Scale::Whole, Box::new(|row| value(column, row)));
    };
    let resolution = i128::from(unit.nanos());
    let zero = match like {
        Some(&Scale::Time { zero, .. }) => zero,
        _ => ticks.first().map_or(0, |&tick| i128::from(tick) * resolution),
    };
    let zone = zone.and_then(|name| DateTimeParser::new().parse_time_zone(name).ok()).unwrap_or(TimeZone::UTC);
    (Scale::Time { zero, zone, resolution }, Box::new(move |row| (i128::from(ticks[row]) * resolution - zero) as f64))
}

#[derive(Default)]
pub(super) struct Series {
    label: String,
    rows: Vec<usize>,
}

/// The series that a figure has room for, in order of appearance, and how many there are in all.
pub(super) fn first_series(keys: &[Column], rows: usize) -> (Vec<Series>, usize) {
    let mut cells: Vec<_> = keys.iter().map(cells).collect();
    let mut numbers: HashMap<Vec<String>, usize> = HashMap::new();
    let mut series = Vec::new();
    for row in 0..rows {
        let key: Vec<String> = cells.iter_mut().filter_map(Iterator::next).collect();
        let count = numbers.len();
        let number = *numbers.entry(key).or_insert_with_key(|key| {
            if count < MAX_SERIES {
                series.push(Series { label: key.join(" / "), rows: Vec::new() });
            }
            count
        });
        if let Some(series) = series.get_mut(number) {
            series.rows.push(row);
        }
    }
    (series, numbers.len())
}

fn cells(column: &Column) -> Box<dyn Iterator<Item = String> + '_> {
    if let Some(text) = column.as_text() {
        return Box::new(text.map(|label| label.unwrap_or_default().to_owned()));
    }
    if let Some(values) = column.as_integers().or(column.as_times().map(|(ticks, ..)| ticks)) {
        return Box::new(values.iter().map(i64::to_string));
    }
    Box::new(column.as_floats().unwrap_or_default().iter().map(f64::to_string))
}
