//! The order of the training windows, and the frame that holds them.
//!
//! Where all rows do not fit in one frame, a pass shuffles blocks of rows, takes them a page at a time, and shuffles the
//! windows of each page. So a row is read and scaled about once a pass, and a disk is read in runs.

use std::ops::Range;

use super::catalogue::{Catalogue, Order};
use super::course::Course;
use super::windows::Windows;
use crate::config::{Auto, Solver, TrainConfig};
use crate::dataset::Dataset;
use crate::device::Plan;
use crate::error::Result;
use crate::loader::{Reach, Recipe, Sampler, Tally};
use crate::random::Random;

/// Scaling one more row for each so much arithmetic adds a few hundredths to a step.
const FLOPS_PER_ROW: u64 = 40_000;
const MOST_THINNING: u64 = 256;

/// A dataset on disk is scaled whole if that takes no more than this, and otherwise in pages of about the second size.
const WHOLE_BYTES: usize = 128 << 20;
const PAGE_BYTES: usize = 48 << 20;
/// A window's origin stands in the list and in the shuffled order, and a long series' times are worked out at once.
const BYTES_PER_ROW: usize = 8;
const BYTES_PER_TIME: usize = 24;

/// Settles `train.page_rows`. None is all rows.
pub(super) fn page_rows(
    dataset: &Dataset,
    train: &TrainConfig,
    recipe: &Recipe,
    reach: Reach,
) -> Result<Option<usize>> {
    let is_on_disk = dataset.path().is_some() || dataset.parts().iter().any(|part| part.dataset.path().is_some());
    let is_on_disk = dataset.group().map_or(Ok(vec![is_on_disk]), |group| group.gather(&is_on_disk))?.contains(&true);
    if !is_on_disk || train.solver == Solver::Direct || train.page_rows != Auto::Auto {
        return Ok(train.page_rows.given());
    }
    let bytes = |rows: usize| recipe.bytes(rows, &dataset.schema().calendar) + rows * BYTES_PER_ROW;
    let rows = dataset.whole_lengths().into_iter().map(|len| len + reach.rows()).sum();
    let fitting = || (16..32).map(|power| 1 << power).take_while(|&rows| bytes(rows) <= PAGE_BYTES).last();
    let is_large = bytes(rows) + dataset.longest() * BYTES_PER_TIME > WHOLE_BYTES;
    Ok(is_large.then(|| fitting().unwrap_or(1 << 16)))
}

pub(super) struct Feed {
    sampler: Sampler,
    pages: Option<Pages>,
}

/// What a fit needs of its windows to start.
pub(super) struct Opening {
    /// All the windows, or the first page of them.
    pub(super) first: Windows,
    pub(super) events: Vec<Tally>,
    pages: Option<Pages>,
}

struct Pages {
    catalogue: Catalogue,
    seed: u64,
    /// The windows in a page, and how many of them are drawn. Both are whole steps.
    size: usize,
    drawn: usize,
    order: Option<(u64, Order)>,
    /// The pass and the number of the page that was last loaded.
    loaded: Option<(u64, usize)>,
}

impl Opening {
    pub(super) fn new(catalogue: Catalogue, course: &Course, flops_per_step: u64, seed: u64) -> Result<Self> {
        let Some(size) = catalogue.page_windows() else {
            let first = catalogue.all()?;
            return Ok(Self { events: catalogue.tally_events(&first)?, first, pages: None });
        };
        let steps = (size / course.step_size).max(1);
        // A fit that is counted in steps may never finish a pass. If it can afford to, it draws only some of each page
        // and so meets more series.
        let affordable = (flops_per_step / course.step_size as u64 / FLOPS_PER_ROW).clamp(1, MOST_THINNING);
        let thinning = course.epoch_steps.map_or(1, |_| affordable as usize);
        let [size, drawn] = [steps, steps.div_ceil(thinning)].map(|steps| steps * course.step_size);
        let mut pages = Pages { catalogue, seed, size, drawn, order: None, loaded: None };
        let first = pages.load(0, 0)?;
        Ok(Self {
            events: pages.catalogue.tally_events(&first)?,
            first,
            pages: Some(Pages { loaded: Some((0, 0)), ..pages }),
        })
    }
}

impl Pages {
    fn load(&mut self, pass: u64, number: usize) -> Result<Windows> {
        let order = match self.order.take().filter(|&(of_pass, _)| of_pass == pass) {
            Some((_, order)) => order,
            None => self.catalogue.order(Random::new(self.seed.rotate_left(32) ^ 1, pass))?,
        };
        let (start, is_exact) = (number * self.size, self.drawn == self.size && !self.catalogue.is_stratified());
        let count = if is_exact { self.size.min(self.catalogue.len() - start) } else { self.size };
        self.catalogue.page(&self.order.insert((pass, order)).1, start, count)
    }

    fn sampler(&self, windows: Windows, number: usize) -> Result<Sampler> {
        Sampler::new(windows.origins, windows.strata, Random::new(self.seed, number as u64).bits())
    }
}

impl Feed {
    pub(super) fn new(plan: &mut dyn Plan, Opening { first, pages, .. }: Opening, seed: u64) -> Result<Self> {
        plan.bind(first.frame.clone())?;
        let sampler = match &pages {
            Some(pages) => pages.sampler(first, 0)?,
            None => Sampler::new(first.origins, first.strata, seed)?,
        };
        Ok(Self { sampler, pages })
    }

    /// How many steps the page has left, from step number `first` on.
    pub(super) fn steps_left(&self, course: &Course, first: u64) -> u64 {
        self.pages.as_ref().map_or(u64::MAX, |pages| {
            let steps = (pages.drawn / course.step_size) as u64;
            steps - first % course.pass_steps() % steps
        })
    }

    /// The origins at `positions` of a pass, which lie in one page. It gives `plan` the frame that they refer to.
    pub(super) fn draw(&mut self, plan: &mut dyn Plan, pass: u64, positions: Range<usize>) -> Result<&[u32]> {
        let Some(pages) = &mut self.pages else { return Ok(self.sampler.draw(pass, positions)) };
        let (number, start) = (positions.start / pages.drawn, positions.start % pages.drawn);
        if pages.loaded.take() != Some((pass, number)) {
            let windows = pages.load(pass, number)?;
            plan.bind(windows.frame.clone())?;
            self.sampler = pages.sampler(windows, number)?;
        }
        pages.loaded = Some((pass, number));
        Ok(self.sampler.draw(pass, start..start + positions.len()))
    }
}
