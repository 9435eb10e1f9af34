//! What the plots of a Temporal Fusion Transformer's importances and attention show: the mean over all series.

use std::path::Path;

use ferrocast::{Column, Table};

use super::axis::Scale;
use super::figures::{BLUE, ORANGE, first_series, title, value};
use super::parameters::bars;
use super::{Figure, Layer, Panel, Shape};

/// The inputs of each role, the most important first.
pub(crate) fn importances(data: &Path, table: &Table) -> Figure {
    let Mean { title, labels, shares } = Mean::of("Importances", data, table);
    let [roles, variables] = labels.map(|column| column.as_text().into_iter().flatten().map(Option::unwrap_or_default));
    let inputs: Vec<(&str, (&str, f64))> = roles.zip(variables.zip(shares)).collect();
    let panel = |own: &[(&str, (&str, f64))]| {
        let mut named: Vec<(String, f64)> = own.iter().map(|&(_, (name, share))| (name.into(), share)).collect();
        named.sort_by(|a, b| b.1.total_cmp(&a.1));
        bars(format!("{} inputs", own[0].0), named)
    };
    Figure::new(title, inputs.chunk_by(|a, b| a.0 == b.0).map(panel).collect())
}

/// The attention that each step gets: from all steps ahead, from the first and from the last.
pub(crate) fn attention(data: &Path, table: &Table) -> Figure {
    let Mean { title, labels: [step, attended], shares } = Mean::of("Attention", data, table);
    let width = (0..shares.len()).take_while(|&row| value(step, row) == 1.0).count();
    let horizon = shares.len() / width;
    let panel = |title: String, shares: &[f64]| {
        let (past, ahead) = (0..width).map(|at| (value(attended, at), shares[at])).partition(|&(x, _)| x <= 0.0);
        let layer = |(name, colour, points): (&str, _, _)| Layer {
            name: name.into(),
            colour,
            shape: Shape::Bars { points, upright: true },
        };
        let layers = [("history, whose last row is step 0", BLUE, past), ("steps ahead", ORANGE, ahead)].map(layer);
        Panel { title, x: Scale::Whole, y: Scale::Linear, layers: layers.into() }
    };
    let from = |step: usize| panel(format!("from step {step}"), &shares[(step - 1) * width..]);
    let panels = match horizon {
        1 => vec![from(1)],
        _ => vec![panel("mean over the steps ahead".into(), &mean_of_runs(&shares, width)), from(1), from(horizon)],
    };
    Figure { title, panels, is_stacked: true }
}

/// A table in which every series has the same rows, averaged over the series.
struct Mean<'a> {
    title: String,
    /// The columns that tell a series' rows apart.
    labels: [&'a Column; 2],
    shares: Vec<f64>,
}

impl<'a> Mean<'a> {
    fn of(subject: &str, data: &Path, table: &'a Table) -> Self {
        let [keys @ .., first, second, shares] = table.columns() else { unreachable!("two columns label a share") };
        let (_, count) = first_series(keys, table.rows());
        let note = if count > 1 { format!(": the mean of {count} series") } else { String::new() };
        Self {
            title: title(subject, data, 1) + &note,
            labels: [first, second],
            shares: mean_of_runs(shares.as_floats().unwrap_or_default(), table.rows() / count),
        }
    }
}

/// The mean of the runs of `len` values that make up `values`.
fn mean_of_runs(values: &[f64], len: usize) -> Vec<f64> {
    let runs = (values.len() / len) as f64;
    (0..len).map(|at| values[at..].iter().step_by(len).sum::<f64>() / runs).collect()
}
