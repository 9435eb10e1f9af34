//! Copies windows into a batch, one field at a time. Whatever is missing or padding becomes 0.

use std::ops::Range;

use super::blocks::Block;
use super::origins::Window;
use super::{Content, Side, Windows};
use crate::error::Result;
use crate::loader::{Element, Request, Slot, Span, WindowScale, copy_window, or_zero};

impl Windows {
    pub(super) fn span(&self, side: Side) -> Span {
        match side {
            Side::Past => Span::past(self.options.lags),
            Side::Future => Span::future(self.options.horizon),
            Side::Static => Span::future(1),
        }
    }

    pub(super) fn gather(&self, request: &Request, slots: &mut [Slot]) -> Result<()> {
        let windows = self.locate(request);
        let scales = self.scales(&windows);
        for (&content, slot) in self.contents.iter().zip(slots) {
            match content {
                Content::Values(side, block) if block.is_complete => {
                    self.copy(side, block, &windows, slot, |values, out| out.copy_from_slice(values));
                }
                Content::Values(side, block) => self.copy(side, block, &windows, slot, copy_window),
                Content::Observed(side, block) if block.is_complete => {
                    self.each(side, block.width, &windows, slot, false, |_, _, out| out.fill(1f32));
                }
                Content::Observed(side, block) => {
                    self.copy(side, block, &windows, slot, map(|value| f32::from(!value.is_nan())));
                }
                Content::Codes(side, block) => self.copy(side, block, &windows, slot, map(|code| (code + 1.0) as i64)),
                Content::Dates(side, block) => {
                    let mut scratch = Vec::new();
                    self.each(side, block.width, &windows, slot, true, |at, rows, out| {
                        out.copy_from_slice(self.blocks.cells(block, windows[at].series, rows, &mut scratch));
                    });
                }
                Content::ScaledTarget(side) => self.each(side, 1, &windows, slot, false, |at, rows, out| {
                    let scale = scaler(scales[at]);
                    out.iter_mut().zip(&self.target(&windows[at])[rows]).for_each(|(out, &value)| *out = scale(value));
                }),
                Content::Lagged(side) => {
                    let lags = &self.options.lag_features;
                    self.each(side, lags.len(), &windows, slot, true, |at, rows, out: &mut [f32]| {
                        let (target, scale) = (self.target(&windows[at]), scaler(scales[at]));
                        for (row, out) in rows.zip(out.chunks_exact_mut(lags.len())) {
                            for (out, &lag) in out.iter_mut().zip(lags.iter()) {
                                *out = target.get(row.wrapping_sub(lag)).map_or(0.0, |&value| scale(value));
                            }
                        }
                    });
                }
                Content::IsPad => {
                    let lags = self.options.lags;
                    for (window, out) in windows.iter().zip(slot.values::<f32>().chunks_exact_mut(lags.max(1))) {
                        let (padding, rest) = out.split_at_mut(lags - (window.origin - window.visible.start));
                        padding.fill(1.0);
                        rest.fill(0.0);
                    }
                }
                Content::Loc => write(slot, scales.iter().map(|scale| scale.loc as f32)),
                Content::Scale => write(slot, scales.iter().map(|scale| scale.scale as f32)),
                Content::Series => write(slot, windows.iter().map(|window| window.series as i64)),
                Content::Origin => write(slot, windows.iter().map(|window| window.origin as i64)),
                Content::OriginTime => {
                    let step = |window: &Window| self.dataset.series(window.series).start() + window.origin as i64;
                    let times = self.dataset.time_column(None, &windows.iter().map(step).collect::<Vec<_>>())?;
                    let ticks = times.as_times().map(|(ticks, ..)| ticks).or(times.as_integers());
                    slot.values().copy_from_slice(ticks.unwrap_or_default());
                }
            }
        }
        Ok(())
    }

    fn locate(&self, request: &Request) -> Vec<Window> {
        let mut random = request.random.clone();
        let locate = |(at, &item): (usize, &usize)| {
            let mut window = self.origins.window(item);
            let mut lags = self.options.lags.min(window.origin);
            if let Some(fewest) = self.options.min_lags.filter(|_| self.options.random_lags) {
                let draw = request.draws.as_ref().map_or_else(|| random.uniform(), |draws| draws[at].into());
                lags = lags.min(fewest + (draw * (lags - fewest + 1) as f64) as usize);
            }
            window.visible.start = window.origin - lags;
            window
        };
        request.items.iter().enumerate().map(locate).collect()
    }

    fn scales(&self, windows: &[Window]) -> Vec<WindowScale> {
        let mut scratch = Vec::new();
        let scale = |window: &Window| {
            let past = &self.target(window)[window.visible.start..window.origin];
            WindowScale::of(self.options.scaling, past, &mut scratch)
        };
        windows.iter().map(scale).collect()
    }

    /// In f64, so that a window is centred before it is narrowed.
    fn target(&self, window: &Window) -> &[f64] {
        &self.dataset.series(window.series).target()[..window.visible.end]
    }

    #[inline]
    fn copy<T: Element>(
        &self,
        side: Side,
        block: Block,
        windows: &[Window],
        slot: &mut Slot,
        convert: impl Fn(&[f32], &mut [T]),
    ) {
        let mut scratch = Vec::new();
        self.each(side, block.width, windows, slot, false, |at, rows, out| {
            convert(self.blocks.cells(block, windows[at].series, rows, &mut scratch), out);
        });
    }

    /// Zeroes each window's padding, and has `fill` write the rest, given the window's place in the batch and its rows.
    /// With `open_ended`, the steps past a series' end are not padding.
    #[inline]
    fn each<T: Element>(
        &self,
        side: Side,
        width: usize,
        windows: &[Window],
        slot: &mut Slot,
        open_ended: bool,
        mut fill: impl FnMut(usize, Range<usize>, &mut [T]),
    ) {
        let span = self.span(side);
        let outs = slot.values::<T>().chunks_exact_mut((span.len * width).max(1));
        for (at, (Window { origin, visible, .. }, out)) in windows.iter().zip(outs).enumerate() {
            let (padding, rows) = match side {
                Side::Past => (span.back - (origin - visible.start), visible.start..*origin),
                Side::Future if open_ended => (0, *origin..origin + span.len),
                Side::Future => (0, *origin..visible.end.min(origin + span.len)),
                Side::Static => (0, 0..1),
            };
            if rows.len() == span.len {
                fill(at, rows, out);
            } else {
                let (before, rest) = out.split_at_mut(padding * width);
                let (inside, after) = rest.split_at_mut(rows.len() * width);
                before.fill(T::zeroed());
                fill(at, rows, inside);
                after.fill(T::zeroed());
            }
        }
    }
}

#[inline]
fn map<T>(convert: impl Fn(f32) -> T) -> impl Fn(&[f32], &mut [T]) {
    move |values, out| out.iter_mut().zip(values).for_each(|(out, &value)| *out = convert(value))
}

#[inline]
fn scaler(WindowScale { loc, scale }: WindowScale) -> impl Fn(f64) -> f32 {
    let factor = scale.recip();
    move |value| or_zero(((value - loc) * factor) as f32)
}

fn write<T: Element>(slot: &mut Slot, values: impl Iterator<Item = T>) {
    slot.values().iter_mut().zip(values).for_each(|(out, value)| *out = value);
}
