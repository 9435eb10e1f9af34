//! Forecasts each series with its own model, in parallel. Models with the same graph take turns in one plan.

use std::sync::{Arc, Mutex};

use rayon::iter::{IntoParallelRefMutIterator, ParallelIterator};

use super::fallback;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::device::Choice;
use crate::error::Result;
use crate::forecast::Model;
use crate::forecast::engine::{Outputs, SingleEngine};
use crate::forecast::notes::Note;
use crate::forecast::outlook::Outlook;
use crate::forecast::points::{Points, Request};
use crate::graph::Graph;
use crate::loader::{Encoding, Identity, Recoding};
use crate::memory;
use crate::models::Blueprint;
use crate::threads::{Threads, lock};
use crate::train::fleet::{Fault, Fleet, Member, Status, lone_run};

const WHAT: &str = "the forecasts";

/// The most series that a thread takes at a time.
const RUN: usize = 32;

/// What was noted as a series' own model forecast it, or why that did not.
pub(in crate::forecast) type Verdict = Result<Option<Note>, Fault>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::forecast) enum Purpose {
    Forecast,
    /// It shows what the models make of their history, so nothing stands in for them.
    Hindcast,
    /// Nothing may depend on the rows from an origin on.
    Backtest,
}

pub(in crate::forecast) struct Forecasts {
    /// Those that have forecasts.
    pub(in crate::forecast) requests: Vec<Request>,
    pub(in crate::forecast) outputs: Outputs,
    /// One for each series of the dataset.
    pub(in crate::forecast) verdicts: Vec<Verdict>,
}

pub(in crate::forecast) struct FleetEngine {
    pub(in crate::forecast) model: Model,
    fleet: Arc<Fleet>,
    /// That of each model's engine.
    config: Config,
    threads: Threads,
    /// One for each thread.
    seats: Vec<Seat>,
}

/// The engine of the latest model, and its graph.
#[derive(Default)]
struct Seat(Option<(SingleEngine, Graph)>);

/// One series' work.
struct Task<'a> {
    request: &'a Request,
    member: Result<(&'a str, &'a Member), Fault>,
    /// Each output's values in turn.
    values: &'a mut [f64],
    verdict: &'a mut Verdict,
}

impl FleetEngine {
    pub(in crate::forecast) fn new(model: &Model, fleet: &Arc<Fleet>, config: &Config) -> Result<Self> {
        let (threads, config) = (Threads::new(&config.run), Config { run: lone_run(&config.run), ..config.clone() });
        Choice::to_forecast(&config.run)?;
        let seats = (0..threads.count()).map(|_| Seat::default()).collect();
        Ok(Self { model: model.clone(), fleet: fleet.clone(), config, threads, seats })
    }

    /// From the end of each series or, for a hindcast, from every origin that its own model can.
    pub(in crate::forecast) fn forecast(&mut self, dataset: &Dataset, outlook: Outlook) -> Result<Forecasts> {
        let (fleet, common) = (self.fleet.clone(), &self.model.0.blueprint);
        let members = members(&fleet, dataset);
        let request = |(series, member): (usize, &Result<(&str, &Member), Fault>)| {
            let own = member.as_ref().ok().filter(|_| outlook.rolling).map(|(id, member)| member.blueprint(common, id));
            let outlook = own.map_or(outlook, |own| Outlook::new(&own, outlook.horizon, true));
            Request { series, origins: outlook.origins(dataset.series(series).target().len()), stride: 1 }
        };
        let requests: Vec<Request> = members.iter().enumerate().map(request).collect();
        let purpose = if outlook.rolling { Purpose::Hindcast } else { Purpose::Forecast };
        self.run_members(Points { dataset, requests: &requests, horizon: outlook.horizon }, &members, purpose)
    }

    /// There is at most one request for each series, in their order.
    pub(in crate::forecast) fn run(&mut self, points: Points, purpose: Purpose) -> Result<Forecasts> {
        let fleet = self.fleet.clone();
        self.run_members(points, &members(&fleet, points.dataset), purpose)
    }

    fn run_members(
        &mut self,
        points: Points,
        members: &[Result<(&str, &Member), Fault>],
        purpose: Purpose,
    ) -> Result<Forecasts> {
        let (Points { dataset, requests, horizon }, count) = (points, 1 + self.config.model.quantiles.len());
        let len = |request: &Request| request.origins().len() * horizon;
        let mut values = memory::filled(points.len().saturating_mul(count), 0.0, WHAT)?;
        let mut verdicts = memory::filled(dataset.series_count(), Ok(None), WHAT)?;

        let (mut rest, mut tasks) = (&mut values[..], memory::reserved(requests.len(), WHAT)?);
        let mut places = verdicts.iter_mut().enumerate();
        for request in requests {
            let values;
            (values, rest) = rest.split_at_mut(count * len(request));
            let (_, verdict) = places.find(|(series, _)| *series == request.series).expect("requests are in order");
            tasks.push(Task { request, member: members[request.series].clone(), values, verdict });
        }
        // Series that were trained on equally many steps mostly have one graph.
        tasks.sort_by_cached_key(|task| {
            let identity = task.member.as_ref().ok().and_then(|(_, member)| member.particulars.identity());
            identity.map(|identity| identity.last - identity.first)
        });
        let Self { model, config, threads, seats, .. } = self;
        let (is_small, run) = (tasks.len() == 1, (tasks.len() / (4 * seats.len())).clamp(1, RUN));
        let runs = Mutex::new(tasks.chunks_mut(run));
        let work = |seat: &mut Seat| {
            let mut own = std::iter::from_fn(|| lock(&runs).next()).flatten();
            own.try_for_each(|task| seat.complete(task, &model.0.blueprint, config, points, purpose))
        };
        match &mut seats[..] {
            [first, others @ ..] if is_small || others.is_empty() => work(first)?,
            seats => threads.install(|| seats.par_iter_mut().try_for_each(work))??,
        }

        let mut outputs: Outputs = (0..count).map(|_| memory::reserved(points.len(), WHAT)).collect::<Result<_>>()?;
        let (mut rest, mut kept) = (&values[..], memory::reserved(requests.len(), WHAT)?);
        for request in requests.iter().filter(|request| !request.origins.is_empty()) {
            let own;
            (own, rest) = rest.split_at(count * len(request));
            if verdicts[request.series].is_ok() || has_fallback(dataset, request, purpose) {
                outputs.iter_mut().zip(own.chunks(len(request))).for_each(|(all, own)| all.extend_from_slice(own));
                kept.push(request.clone());
            }
        }
        Ok(Forecasts { requests: kept, outputs, verdicts })
    }
}

/// Each series' id in the fleet and its model.
pub(super) fn members<'a>(fleet: &'a Fleet, dataset: &Dataset) -> Vec<Result<(&'a str, &'a Member), Fault>> {
    let member = |(series, place): (usize, Option<usize>)| match place.map(|place| &fleet.outcomes[place]) {
        Some((id, Ok(member))) => Ok((&**id, &**member)),
        _ if dataset.series(series).history().is_empty() => Err(Fault::empty()),
        Some((_, Err(fault))) if fault.status != Status::Empty => Err(fault.clone()),
        _ => Err(Fault::new(Status::Unseen, "the fleet was fitted on none of its values")),
    };
    fleet.find(dataset).into_iter().enumerate().map(member).collect()
}

fn has_fallback(dataset: &Dataset, request: &Request, purpose: Purpose) -> bool {
    purpose != Purpose::Hindcast && dataset.series(request.series).history().start < request.origins.start
}

impl Seat {
    fn complete(
        &mut self,
        task: &mut Task,
        common: &Blueprint,
        config: &Config,
        points: Points,
        purpose: Purpose,
    ) -> Result<()> {
        let Task { request, member, values, verdict } = task;
        **verdict = match member {
            Ok((id, member)) => {
                let dataset = points.dataset.subset(request.series..request.series + 1);
                let own =
                    Points { dataset: &dataset, requests: &[Request { series: 0, ..(*request).clone() }], ..points };
                let engine = self.engine(member, member.blueprint(common, id), config);
                match engine.and_then(|engine| forecast(engine, own, purpose, values)) {
                    Ok(note) => Ok(note),
                    Err(error) => Err(Fault::of(error)?),
                }
            }
            Err(fault) => Err(fault.clone()),
        };
        if verdict.is_err() && has_fallback(points.dataset, request, purpose) {
            let levels = [None].into_iter().chain(config.model.quantiles.iter().copied().map(Some));
            let fallback = levels.flat_map(|level| fallback::values(points, request, level));
            values.iter_mut().zip(fallback).for_each(|(value, fallback)| *value = fallback);
        }
        Ok(())
    }

    fn engine(&mut self, member: &Member, blueprint: Blueprint, config: &Config) -> Result<&mut SingleEngine> {
        let seated = match self.0.take().filter(|(engine, _)| engine.model().0.blueprint.builds_like(&blueprint)) {
            Some((mut engine, graph)) => {
                engine.adopt(Model::single(member.fitted(blueprint, &graph)?))?;
                (engine, graph)
            }
            None => {
                // The settings may have been changed since the fit.
                blueprint.check_architecture()?;
                let graph = blueprint.network().graph;
                (SingleEngine::new(&Model::single(member.fitted(blueprint, &graph)?), config)?, graph)
            }
        };
        Ok(&mut self.0.insert(seated).0)
    }
}

/// Does for the one series of `points` what a predictor or a backtest of its model alone would.
fn forecast(engine: &mut SingleEngine, points: Points, purpose: Purpose, values: &mut [f64]) -> Result<Option<Note>> {
    let (Points { dataset, requests, horizon }, blueprint) = (points, engine.model().0.blueprint.clone());
    let (outlook, encoding) = (Outlook::new(&blueprint, horizon, purpose == Purpose::Hindcast), &blueprint.encoding);
    dataset.series(0).check_times().and_then(|()| blueprint.check_rows(dataset))?;
    if purpose == Purpose::Forecast {
        dataset.require_future(blueprint.steps_read(horizon))?;
    }
    outlook.check_length(dataset)?;

    let mut store = |first: usize, outputs: Outputs| {
        let all = values.chunks_mut(points.len());
        all.zip(outputs).for_each(|(all, new)| all[first * horizon..][..new.len()].copy_from_slice(&new));
    };
    let has_scale = encoding.series.values().any(|identity| identity.scale.width > 0.0);
    if purpose == Purpose::Backtest && !has_scale {
        for (number, origin) in requests[0].origins().enumerate() {
            let (requests, seen) = (&[Request { series: 0, origins: origin..origin + 1, stride: 1 }], &[origin]);
            store(number, engine.run(Points { requests, ..points }, &encoding.identify(&dataset.truncated(seen)))?);
        }
    } else {
        store(0, engine.run(points, &identities(encoding, dataset))?);
    }
    let is_new = meets_new_category(encoding, points, outlook);
    let notes = [(!has_scale && !blueprint.is_general(), Note::InFleet(Status::Constant)), (is_new, Note::NewCategory)];
    let far =
        || Note::far(encoding, encoding.series.values().next()?, dataset.series(0), outlook, &requests[0].origins);
    Ok(outlook
        .note(dataset.series(0))
        .or(notes.into_iter().find_map(|(holds, note)| holds.then_some(note)))
        .or_else(far))
}

/// That of the one series, whichever way its key is spelled.
pub(super) fn identities(encoding: &Encoding, dataset: &Dataset) -> Vec<Identity> {
    let known = encoding.series.values().next().filter(|identity| identity.scale.width > 0.0);
    known.map_or_else(|| encoding.identify(dataset), |&identity| vec![identity])
}

/// Whether the windows of the one series read a category that its own training rows lacked.
fn meets_new_category(encoding: &Encoding, Points { dataset, requests, .. }: Points, outlook: Outlook) -> bool {
    let mut categorical =
        encoding.covariates.iter().enumerate().filter_map(|(at, coding)| Some((at, coding.levels()?)));
    categorical.any(|(index, levels)| {
        let codes = Recoding::new(levels, dataset, index);
        let mut read = outlook.values_read(dataset.series(0), index, &requests[0].origins).iter();
        read.any(|&value| !value.is_nan() && codes.code(value).is_nan())
    })
}
