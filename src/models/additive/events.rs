//! Events and holidays: one effect for each step of the window around each.

use super::Additive;
use super::builder::{Builder, Term};
use super::roles::covariate_number;
use crate::config::Mode;
use crate::graph::Shrinkage;
use crate::loader::{Occasions, Timetable};
use crate::models::Blueprint;

/// Events that share one parameter: one of the user's, or all holidays.
pub(super) struct EventGroup {
    pub(super) parameter: String,
    /// The name of each event among the components.
    pub(super) components: Vec<String>,
    pub(super) timetable: Timetable,
    pub(super) mode: Mode,
    penalty: f64,
}

impl Additive {
    pub(super) fn event_groups(&self, blueprint: &Blueprint) -> Vec<EventGroup> {
        let config = &blueprint.config.model;
        let events = config.events.iter().map(|event| {
            let occasions = match covariate_number(&blueprint.schema, &event.name) {
                Some(index) if event.dates.is_empty() => Occasions::Covariate(index),
                _ => Occasions::Times(event.dates.iter().map(|time| time.0.clone()).collect()),
            };
            EventGroup {
                parameter: format!("event.{}", event.name),
                components: vec![format!("event_{}", event.name)],
                timetable: Timetable { occasions, before: event.before, after: event.after },
                mode: event.mode,
                penalty: event.penalty,
            }
        });
        let holidays = (!self.holidays.is_empty()).then(|| EventGroup {
            parameter: "holidays".into(),
            components: self.holidays.iter().map(|name| format!("holiday_{name}")).collect(),
            timetable: Timetable {
                occasions: Occasions::Holidays { regions: config.holidays.to_vec(), names: self.holidays.clone() },
                before: config.holiday_before,
                after: config.holiday_after,
            },
            mode: config.holiday_mode,
            penalty: config.holiday_penalty,
        });
        events.chain(holidays).collect()
    }
}

impl Builder<'_> {
    pub(super) fn events(&mut self) -> Vec<Term> {
        let mut terms = Vec::new();
        for group in self.additive.event_groups(self.blueprint) {
            let (window, mode) = (group.timetable.window(), group.mode);
            let count = group.components.len() * window;
            let weights = self.weights(&group.parameter, count, false);
            self.shrink(&weights, 0..count, Shrinkage::LASSO, group.penalty);

            let table = self.recipe.events(group.timetable);
            let shown = if self.itemised { group.components.len() } else { 1 };
            for (event, name) in group.components.into_iter().enumerate().take(shown) {
                let mut effects = weights.row;
                if shown > 1 {
                    let own = self.graph.constant((0..count).map(|at| f32::from(at / window == event)).collect(), 1);
                    effects = self.graph.multiply(effects, own, 1.0);
                }
                terms.push(Term { name, mode, curve: Box::new(move |graph, span| graph.events(table, span, effects)) });
            }
        }
        terms
    }
}
