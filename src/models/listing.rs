//! A long table of a model's numbers, each with its name and what it is worth in the data's units.

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::table::{Column, MISSING, NO_LABEL, Table};

/// What a run of rows belongs to.
pub(super) struct Heading {
    pub(super) output: String,
    pub(super) component: String,
    pub(super) series: Option<String>,
}

struct Row {
    /// The codes of its output, component, series and feature.
    labels: [u32; 4],
    step: i64,
    value: f64,
    effect: f64,
}

#[derive(Default)]
pub(super) struct Listing {
    rows: Vec<Row>,
    codes: [HashMap<String, u32>; 4],
}

impl Listing {
    /// Adds a value whose effect is `unit` times itself.
    pub(super) fn add(
        &mut self,
        heading: &Heading,
        feature: &str,
        step: Option<i64>,
        value: f64,
        unit: f64,
    ) -> Result<()> {
        self.add_with_effect(heading, feature, step, value, unit * value)
    }

    pub(super) fn add_with_effect(
        &mut self,
        heading: &Heading,
        feature: &str,
        step: Option<i64>,
        value: f64,
        effect: f64,
    ) -> Result<()> {
        self.rows
            .try_reserve(1)
            .map_err(|_| Error::limit("out of memory: the model has too many parameters to list"))?;
        let texts = [Some(&*heading.output), Some(&*heading.component), heading.series.as_deref(), Some(feature)];
        let mut labels = [NO_LABEL; 4];
        for ((label, text), codes) in labels.iter_mut().zip(texts).zip(&mut self.codes) {
            let (Some(text), next) = (text, codes.len() as u32) else { continue };
            *label = codes.get(text).copied().unwrap_or_else(|| *codes.entry(text.to_owned()).or_insert(next));
        }
        self.rows.push(Row { labels, step: step.unwrap_or(MISSING), value, effect });
        Ok(())
    }

    /// `places` turns the columns `feature` and `step` into those that say what each row is.
    pub(super) fn into_table(self, places: impl FnOnce(Column, Column) -> Vec<Column>) -> Result<Table> {
        let text = |index: usize, name: &str| {
            let mut labels = vec![""; self.codes[index].len()];
            self.codes[index].iter().for_each(|(label, &code)| labels[code as usize] = label);
            Column::coded(name, self.rows.iter().map(|row| row.labels[index]).collect(), labels)
        };
        let mut columns = vec![text(0, "output")?, text(1, "component")?, text(2, "series")?];
        columns.extend(places(
            text(3, "feature")?,
            Column::integers("step", self.rows.iter().map(|row| row.step).collect()),
        ));
        columns.push(Column::floats("value", self.rows.iter().map(|row| row.value).collect()));
        columns.push(Column::floats("effect", self.rows.iter().map(|row| row.effect).collect()));
        Table::new(columns)
    }
}
