//! Says where the model's terms and the data's rows do not meet.

use std::ops::Range;

use super::Additive;
use super::choices::{given_changepoints, missing_season};
use super::events::EventGroup;
use super::roles::covariate_number;
use crate::config::Normalization;
use crate::dataset::{Dataset, Series};
use crate::error::{Error, Result, Warning, listing};
use crate::loader::{Occasions, holidays_near};
use crate::models::Blueprint;

/// Gradient descent seldom takes a weight further than this.
const WITHIN_REACH: f64 = 10.0;

/// Whether a covariate is not 0 on some row that has a target.
fn is_ever_set(dataset: &Dataset, index: usize) -> bool {
    let rows = |series| Series::covariate(series, index).iter().zip(Series::target(series));
    dataset.all_series().flat_map(rows).any(|(value, target)| value.abs() > 0.0 && !target.is_nan())
}

/// Which of `flags` hold on some shard.
fn anywhere(dataset: &Dataset, flags: Vec<bool>) -> Result<Vec<bool>> {
    let (count, shards) = (flags.len(), dataset.gather(flags)?);
    Ok((0..count).map(|at| shards.iter().any(|flags| flags.get(at) == Some(&true))).collect())
}

fn has_target(series: Series, steps: &Range<i64>) -> bool {
    let row = |step: i64| step.saturating_sub(series.start()).clamp(0, series.target().len() as i64) as usize;
    series.target()[row(steps.start)..row(steps.end)].iter().any(|value| !value.is_nan())
}

/// For each event of the group, whether its window holds a row to learn from.
fn are_seen(group: &EventGroup, trained: &Dataset, steps: &Range<i64>) -> Result<Vec<bool>> {
    if let Occasions::Covariate(index) = group.timetable.occasions {
        return Ok(vec![is_ever_set(trained, index)]);
    }
    let mut seen = vec![false; group.components.len()];
    for (feature, steps) in group.timetable.dated(&trained.schema().calendar, steps)? {
        let seen = &mut seen[feature / group.timetable.window()];
        *seen = *seen || trained.all_series().any(|series| has_target(series, &steps));
    }
    Ok(seen)
}

impl Additive {
    fn conditions<'a>(&'a self, dataset: &'a Dataset) -> impl Iterator<Item = (&'a str, usize)> {
        let names = self.seasons.iter().filter_map(|season| season.condition.as_deref());
        names.filter_map(|name| Some((name, covariate_number(dataset.schema(), name)?)))
    }

    pub(in crate::models) fn check_conditions(&self, dataset: &Dataset) -> Result<()> {
        for ((name, index), series) in
            self.conditions(dataset).flat_map(|named| dataset.all_series().map(move |series| (named, series)))
        {
            let mut values = (series.start()..).zip(series.covariate(index));
            let Some((step, value)) = values.find(|(_, value)| (**value - 0.5).abs() > 0.5) else { continue };
            let place = dataset.place(series, step);
            return Err(Error::data(format!(
                "column `{name}` is a season's condition, from 0 to 1, but is {value} {place}"
            )));
        }
        Ok(())
    }

    /// Notes the terms that these rows cannot train. After a warm start, they are newer than the choices.
    pub(in crate::models) fn inspect(&self, blueprint: &Blueprint, trained: &Dataset) -> Result<Vec<Warning>> {
        let (config, calendar, encoding) = (&blueprint.config.model, &blueprint.schema.calendar, &blueprint.encoding);
        let mut warnings = Vec::new();
        let mut warn = |code: &str, what: &str, names: Vec<&str>| {
            if !names.is_empty() {
                warnings.push(Warning::new(code, format!("{what}: {}", listing(names))));
            }
        };
        let spans = trained.all_series().map(|series| series.start()..series.start() + series.target().len() as i64);
        let steps = spans.fold(encoding.steps.clone(), |all, one| all.start.min(one.start)..all.end.max(one.end));

        let seen = self
            .event_groups(blueprint)
            .iter()
            .map(|group| are_seen(group, trained, &steps))
            .collect::<Result<Vec<_>>>()?;
        let names = config.events.iter().map(|event| &event.name).chain(&self.holidays);
        let names = names.zip(anywhere(trained, seen.concat())?);
        let unmatched = names.filter(|(_, seen)| !seen).map(|(name, _)| name.as_str());
        warn("unmatched_event", "events that match no training row learn no effect", unmatched.collect());

        let holidays = holidays_near(&config.holidays, calendar, &steps, 0)?;
        let mut new: Vec<&str> =
            holidays.iter().filter(|(_, name)| !self.holidays.contains(name)).map(|(_, name)| &**name).collect();
        new.sort_unstable();
        new.dedup();
        warn("unmatched_event", "holidays that are newer than the first fit need a fresh one", new);

        let are_set = self.conditions(trained).map(|(_, index)| is_ever_set(trained, index)).collect();
        let conditions = self.conditions(trained).zip(anywhere(trained, are_set)?);
        let unset = conditions.filter(|(_, is_set)| !is_set).map(|((name, _), _)| name);
        warn(
            "hidden_season",
            "seasons learn nothing where their condition is 0 on every training row",
            unset.collect(),
        );
        let too_short = self.seasons.iter().filter(|season| season.period < 1.5 * calendar.mean_step_days());
        let what = format!("seasons that steps of {calendar} are too long to show");
        warn("hidden_season", &what, too_short.map(|season| &*season.name).collect());

        let times = config.changepoint_times.iter().zip(given_changepoints(config, calendar, encoding)?);
        let unused = times.filter(|(_, time)| !self.changepoints.contains(&(*time as f32))).map(|(text, _)| &*text.0);
        warn("unused_changepoint", "changepoints outside the rows of the first fit were left out", unused.collect());

        warnings.extend(missing_season(&self.seasons, blueprint));
        if config.normalization == Normalization::Off
            && let Some(value) = trained.all_series().flat_map(Series::target).find(|value| value.abs() > WITHIN_REACH)
        {
            let risk = "which gradient descent may not reach; use auto unless the data is scaled";
            warnings.push(Warning::new(
                "unscaled",
                format!("model.normalization is off, but the target has values such as {value}, {risk}"),
            ));
        }
        Ok(warnings)
    }
}
