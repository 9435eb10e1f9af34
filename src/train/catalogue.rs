//! Which windows a fit has, without a list of them. It counts those of each block of a series' rows, and scales the
//! rows of the blocks that are asked for.

use std::ops::Range;
use std::sync::Arc;

use super::windows::{ELSEWHERE, Windows, with_targets};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::loader::{EventTable, Identity, Layout, Recipe, Rows, Stratum, Tally};
use crate::memory;
use crate::models::Blueprint;
use crate::random::Random;

/// A block is so many windows long, so that the rows which it shares with the next add little.
const WINDOWS_PER_BLOCK: usize = 4;
const LEAST_BLOCK: usize = 256;
const MOST_BLOCKS: usize = 1 << 20;
const LEAST_BLOCKS_PER_PAGE: usize = 16;

/// How rows become a frame.
pub(super) struct Encoder {
    pub(super) blueprint: Arc<Blueprint>,
    pub(super) recipe: Recipe,
    pub(super) trained: Dataset,
    pub(super) identities: Vec<Identity>,
    /// The most rows in a frame, unless it holds all.
    pub(super) page_rows: Option<usize>,
    /// Of all shards, held-out ones included.
    pub(super) total_rows: usize,
}

/// Consecutive origins of one series.
#[derive(Clone, Copy)]
struct Block {
    /// None if another rank holds it.
    series: Option<u32>,
    start: usize,
    len: usize,
    /// The origins that have something to learn from. There is at least one.
    windows: usize,
}

impl Block {
    /// Its series and its origins, if it is on this rank.
    fn here(self) -> Option<(usize, Range<usize>)> {
        Some((self.series? as usize, self.start..self.start + self.len))
    }
}

/// The blocks of one table of a corpus, or all of them.
#[derive(Clone)]
struct Shelf {
    blocks: Range<usize>,
    windows: usize,
    share: f64,
}

pub(super) struct Catalogue {
    encoder: Arc<Encoder>,
    dataset: Dataset,
    blocks: Vec<Block>,
    shelves: Vec<Shelf>,
}

/// The blocks in the order of one pass, each with the number of windows up to its end on its shelf.
pub(super) struct Order(Vec<(usize, usize)>);

impl Catalogue {
    /// The windows of `dataset` at each series' `origins`.
    pub(super) fn new(
        encoder: &Arc<Encoder>,
        dataset: &Dataset,
        origins: impl Fn(usize) -> Range<usize>,
    ) -> Result<Self> {
        let geometry = encoder.blueprint.geometry();
        let block_len = encoder.page_rows.map_or(usize::MAX, |page_rows| {
            let usual = (WINDOWS_PER_BLOCK * geometry.reach.rows()).max(LEAST_BLOCK);
            let least = encoder.total_rows / MOST_BLOCKS;
            usual.min(page_rows / LEAST_BLOCKS_PER_PAGE).max(least).max(1)
        });
        let mut counts = dataset.census(|series| {
            let Range { start, end } = origins(series);
            let blocks = (start..end).step_by(block_len).map(|start| {
                let len = block_len.min(end - start);
                (start, len, with_targets(dataset.series(series), start..start + len, geometry.reach.horizon).count())
            });
            let blocks: Box<[_]> = blocks.filter(|&(.., windows)| windows > 0).collect();
            Ok((blocks, encoder.identities[series].scale.width > 0.0))
        })?;
        // A constant's forecast needs no deep model, and its likelihood has no bound.
        if geometry.min_lags.is_some() && counts.iter().any(|(blocks, varies)| *varies && !blocks.is_empty()) {
            counts.iter_mut().filter(|(_, varies)| !varies).for_each(|(blocks, _)| *blocks = Box::default());
        }

        let mut tables: Vec<_> = dataset.parts().iter().map(|part| (part.series.len(), part.share)).collect();
        if tables.is_empty() {
            tables.push((counts.len(), 1.0));
        }
        let mut blocks = memory::reserved(counts.iter().map(|(blocks, _)| blocks.len()).sum(), "the windows")?;
        let (mut all, mut shelves) = (dataset.places().into_iter().zip(counts), Vec::new());
        for (series, share) in tables {
            let first = blocks.len();
            for (place, (own, _)) in all.by_ref().take(series) {
                let series = place.map(|series| series as u32);
                blocks.extend(own.into_iter().map(|(start, len, windows)| Block { series, start, len, windows }));
            }
            let windows = blocks[first..].iter().map(|block| block.windows).sum();
            shelves.push(Shelf { blocks: first..blocks.len(), windows, share });
        }
        Ok(Self { encoder: encoder.clone(), dataset: dataset.clone(), blocks, shelves })
    }

    pub(super) fn len(&self) -> usize {
        self.shelves.iter().map(|shelf| shelf.windows).sum()
    }

    /// The first table of a corpus that has no window.
    pub(super) fn idle_part(&self) -> Option<usize> {
        self.shelves.iter().position(|shelf| shelf.windows == 0).filter(|_| self.dataset.is_corpus())
    }

    /// Whether windows are drawn by their tables' shares, rather than once in each pass.
    pub(super) fn is_stratified(&self) -> bool {
        self.dataset.is_corpus()
    }

    /// How many windows a page holds, if all do not fit in one.
    pub(super) fn page_windows(&self) -> Option<usize> {
        let margin = self.encoder.blueprint.geometry().reach.rows() - 1;
        let rows: usize = self.blocks.iter().map(|block| block.len + margin).sum();
        let page_rows = self.encoder.page_rows.filter(|&page_rows| page_rows < rows)?;
        Some(((self.len() as f64 * page_rows as f64 / rows as f64) as usize).max(1))
    }

    /// All the windows, in the order of series and time.
    pub(super) fn all(&self) -> Result<Windows> {
        let whole = |block: usize| (block, 0..self.blocks[block].windows);
        self.load(self.shelves.iter().map(|shelf| shelf.blocks.clone().map(whole).collect()).collect())
    }

    /// All the windows, or one page of them.
    pub(super) fn some(&self) -> Result<Windows> {
        match self.page_windows() {
            Some(count) => self.page(&self.order(Random::new(0, 0))?, 0, count),
            None => self.all(),
        }
    }

    pub(super) fn order(&self, mut random: Random) -> Result<Order> {
        let mut order = memory::reserved(self.blocks.len(), "the order of the windows")?;
        order.extend((0..self.blocks.len()).map(|block| (block, 0)));
        for shelf in &self.shelves {
            let (own, mut end) = (&mut order[shelf.blocks.clone()], 0);
            for position in 0..own.len() {
                own.swap(position, position + random.below(own.len() - position));
                end += self.blocks[own[position].0].windows;
                own[position].1 = end;
            }
        }
        Ok(Order(order))
    }

    /// The `count` windows from position `start` of an order, which goes on from its beginning. Each table of a corpus
    /// gives its share of them.
    pub(super) fn page(&self, order: &Order, start: usize, count: usize) -> Result<Windows> {
        let pieces = |shelf: &Shelf| {
            let part = |windows: usize| (windows as f64 * shelf.share).ceil() as usize;
            let (order, mut pieces) = (&order.0[shelf.blocks.clone()], Vec::new());
            let (mut position, mut left) = (part(start), part(count).min(shelf.windows));
            while left > 0 {
                position %= shelf.windows;
                let (block, end) = order[order.partition_point(|&(_, end)| end <= position)];
                let (skipped, taken) = (self.blocks[block].windows - (end - position), left.min(end - position));
                pieces.push((block, skipped..skipped + taken));
                (position, left) = (position + taken, left - taken);
            }
            // The rows are then read forwards through the dataset.
            pieces.sort_by_key(|&(block, _)| block);
            pieces
        };
        self.load(self.shelves.iter().map(pieces).collect())
    }

    /// The events of all the windows' rows, on all shards. `first` are those of the first page.
    pub(super) fn tally_events(&self, first: &Windows) -> Result<Vec<Tally>> {
        let mut own: Vec<Tally> = first.frame.events.iter().map(EventTable::tally).collect();
        if let Some(windows) = self.page_windows().filter(|_| !own.is_empty()) {
            own.fill(Tally::default());
            for blocks in self.blocks.chunks((self.blocks.len() / self.len().div_ceil(windows)).max(1)) {
                let tables = self.encoder.recipe.event_tables(&self.rows(&self.layout(blocks.iter().copied())?))?;
                own.iter_mut().zip(tables).for_each(|(tally, table)| tally.add(&table.tally()));
            }
        }
        let mut all = vec![Tally::default(); own.len()];
        for shard in self.dataset.gather(own)? {
            all.iter_mut().zip(&shard).for_each(|(tally, part)| tally.add(part));
        }
        Ok(all)
    }

    fn layout(&self, blocks: impl Iterator<Item = Block>) -> Result<Layout> {
        self.encoder.recipe.layout(self.encoder.blueprint.geometry().reach, blocks.filter_map(Block::here))
    }

    fn rows<'a>(&'a self, layout: &'a Layout) -> Rows<'a> {
        let Encoder { blueprint, trained, identities, .. } = &*self.encoder;
        Rows { dataset: &self.dataset, encoding: &blueprint.encoding, identities, layout, trained: Some(trained) }
    }

    /// For each shelf: some of its blocks, and which of their windows.
    fn load(&self, pieces: Vec<Vec<(usize, Range<usize>)>>) -> Result<Windows> {
        let (Self { dataset, blocks, .. }, Encoder { blueprint, recipe, identities, .. }) = (self, &*self.encoder);
        dataset.verify()?;
        let reach = blueprint.geometry().reach;
        let layout = self.layout(pieces.iter().flatten().map(|&(block, _)| blocks[block]))?;
        let frame = Arc::new(recipe.frame(&self.rows(&layout))?);

        let count = pieces.iter().flatten().map(|(_, windows)| windows.len()).sum();
        let (mut origins, mut extents) = (memory::reserved(count, "the list of windows")?, layout.extents.iter());
        let (mut strata, mut up_to) = (Vec::new(), 0.0);
        for (shelf, pieces) in self.shelves.iter().zip(pieces).filter(|(_, pieces)| !pieces.is_empty()) {
            let first = origins.len();
            for (block, windows) in pieces {
                let Some(((series, all), extent)) = blocks[block].here().and_then(|it| Some((it, extents.next()?)))
                else {
                    origins.extend(windows.map(|_| ELSEWHERE));
                    continue;
                };
                let listed = with_targets(dataset.series(series), all, reach.horizon).take(windows.end);
                origins.extend(listed.skip(windows.start).map(|origin| extent.frame_row(origin)));
            }
            up_to += shelf.share;
            strata.push(Stratum { windows: first..origins.len(), up_to });
        }
        strata.retain(|_| self.is_stratified());
        strata.iter_mut().for_each(|stratum| stratum.up_to /= up_to);
        Ok(Windows { strata, ..Windows::new(frame, origins, &layout, identities) }.shared_as(dataset))
    }
}
