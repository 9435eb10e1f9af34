//! Seasons: sums of sines and cosines of local time, each times its condition if it has one.

use serde::{Deserialize, Serialize};

use super::builder::{Builder, Term};
use super::roles::covariate_number;
use crate::config::Mode;
use crate::graph::{Read, Shrinkage, Tensor};
use crate::loader::{Season, Source};

/// A season with every choice settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Seasonality {
    pub(super) name: String,
    /// In days, or in the times' own unit.
    pub(super) period: f64,
    pub(super) harmonics: usize,
    pub(super) mode: Mode,
    pub(super) local: bool,
    pub(super) condition: Option<String>,
}

/// Seasons that repeat together, as days do within a week, and so are read from one table.
struct Group<'a> {
    leader: &'a Seasonality,
    seasons: Vec<Season>,
    weights: Vec<Tensor>,
}

impl Group<'_> {
    fn admits(&self, settings: &Seasonality, season: Season) -> bool {
        // A longer cycle has so many entries that more features for each would cost more than they save.
        let (period, leader) = (self.seasons[0].period, self.leader);
        period % season.period == 0
            && period / season.period <= 7
            && (leader.mode, leader.local, &leader.condition) == (settings.mode, settings.local, &settings.condition)
    }
}

impl Builder<'_> {
    pub(super) fn seasons(&mut self) -> Vec<Term> {
        let mut groups: Vec<Group> = Vec::new();
        for settings in &self.additive.seasons {
            let count = 2 * settings.harmonics;
            let weights = self.weights(&format!("season.{}", settings.name), count, settings.local);
            self.shrink(&weights, 0..count, Shrinkage::LASSO, self.config.seasonality_penalty / count as f64);
            self.tie(&weights, 0..count, self.config.seasonality_sharing_penalty);

            let season = Season::new(settings.period, settings.harmonics, &self.blueprint.schema.calendar);
            match groups.iter_mut().find(|group| !self.itemised && group.admits(settings, season)) {
                Some(group) => {
                    group.seasons.push(season);
                    group.weights.push(weights.row);
                }
                None => groups.push(Group { leader: settings, seasons: vec![season], weights: vec![weights.row] }),
            }
        }
        groups.into_iter().map(|group| self.season_term(group)).collect()
    }

    fn season_term(&mut self, Group { leader, seasons, weights }: Group) -> Term {
        let (table, weights) = (self.recipe.fourier(seasons), self.graph.concat(&weights));
        let condition = leader.condition.as_ref().and_then(|name| covariate_number(&self.blueprint.schema, name));
        let condition = condition.map(|index| self.recipe.column(Source::Condition(index)));
        Term {
            name: format!("season_{}", leader.name),
            mode: leader.mode,
            curve: Box::new(move |graph, span| {
                let season = graph.basis(table, span, weights);
                condition.map_or(season, |condition| {
                    let applies = graph.gather(condition, span, Read::Value);
                    graph.multiply(season, applies, 1.0)
                })
            }),
        }
    }
}
