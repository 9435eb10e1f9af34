//! One window while it is being edited. A track's span is copied when an edit first needs it, and stays in the cache.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::spec::{Edit, Place, Statistic, Steps, Track};
use super::window::Window;
use crate::error::{Error, Result};
use crate::loader::{Element, HostArray};
use crate::memory::{filled, reserved};

/// One track's steps.
struct Sheet<'a> {
    rows: &'a [u8],
    columns: usize,
    step_bytes: usize,
    /// The span's own rows, until they are copied.
    unedited: Option<&'a [u8]>,
    /// The copy, as words so that it is aligned for any type.
    words: Vec<u64>,
}

pub(super) struct Draft<'a> {
    arrays: &'a [HostArray],
    sheets: Vec<Sheet<'a>>,
    /// The row of each step, if the span has gaps, and else nothing.
    rows: Vec<usize>,
    column: Vec<f32>,
    /// The centre and scale that were last fitted.
    fitted: [f32; 2],
    /// Those that the edits asked to have reported, in order.
    pub(super) reports: Vec<[f32; 2]>,
}

/// How many values an array has for each row or series.
pub(super) fn columns(array: &HostArray) -> usize {
    array.shape.iter().skip(1).product()
}

impl<'a> Draft<'a> {
    /// Room for spans of up to `steps`.
    pub(super) fn new(arrays: &'a [HostArray], tracks: &[Track], steps: usize) -> Result<Self> {
        const WHAT: &str = "a window";
        let sheet = |track: &Track| {
            let array = &arrays[track.array];
            let step_bytes = columns(array) * array.dtype.bytes();
            let words = filled(steps.saturating_mul(step_bytes).div_ceil(8), 0, WHAT)?;
            Ok(Sheet { rows: array.bytes(), columns: columns(array), step_bytes, unedited: None, words })
        };
        let sheets = tracks.iter().map(sheet).collect::<Result<_>>()?;
        let (rows, column) = (reserved(steps, WHAT)?, reserved(steps, WHAT)?);
        Ok(Self { arrays, sheets, rows, column, fitted: [0.0, 1.0], reports: Vec::new() })
    }

    /// Starts again from the rows of `window`. A step with no row repeats the one before.
    pub(super) fn cut(&mut self, window: &Window, time: &[i64]) -> Result<()> {
        self.reports.clear();
        self.rows.clear();
        if window.has_gaps() {
            window.carry_forward(time, &mut self.rows)?;
        }
        for Sheet { rows, step_bytes, unedited, words, .. } in &mut self.sheets {
            let (size, steps) = (*step_bytes, cast_slice_mut::<_, u8>(words));
            *unedited = (!window.has_gaps()).then(|| &rows[window.rows.start * size..window.rows.end * size]);
            for (step, row) in self.rows.iter().enumerate() {
                steps[step * size..][..size].copy_from_slice(&rows[row * size..][..size]);
            }
        }
        Ok(())
    }

    pub(super) fn bytes(&self, track: usize, steps: Range<usize>) -> &[u8] {
        let Sheet { step_bytes, unedited, words, .. } = &self.sheets[track];
        &unedited.unwrap_or(cast_slice(words))[steps.start * step_bytes..steps.end * step_bytes]
    }

    pub(super) fn edit(&mut self, edit: &Edit, window: &Window) -> Result<()> {
        let [center, scale] = self.fitted;
        match *edit {
            Edit::Set { output, steps, values } => return self.set(output, steps, &self.arrays[values], window),
            Edit::Line { output } if window.has_gaps() => {
                self.read(output, 0..window.steps);
                let (first, last, end) = (self.column[0], self.column[window.steps - 1], window.steps - 1);
                let slope = (last - first) / end as f32;
                // Each half is measured from its own end, so that both ends are exact.
                self.sheets[output.track].write(output.column, window.kept(), |step| match step < window.steps / 2 {
                    true => slope.mul_add(step as f32, first),
                    false => (-slope).mul_add((end - step) as f32, last),
                });
            }
            Edit::Line { .. } => {}
            Edit::Distance { output, unit } => {
                let distance = |step: usize| (step as i32 - window.origin as i32) as f32 / unit;
                self.sheets[output.track].write(output.column, window.kept(), distance);
            }
            Edit::PastLength { output, full } => {
                let length = (window.past().len() as f64 - 0.5 * full) / full * 2.0;
                self.sheets[output.track].write(output.column, window.kept(), |_| length as f32);
            }
            Edit::Fit { input, scaler, ref report } => {
                self.read(input, window.past());
                self.fitted = scaler.fit(&mut self.column, window.has_gaps());
                self.reports.extend(report.as_ref().map(|_| self.fitted));
            }
            Edit::Rescale { input, output } => {
                self.read(input, window.kept());
                let scaled = |step: usize| (self.column[step - window.start] - center) / scale;
                self.sheets[output.track].write(output.column, window.kept(), scaled);
            }
            Edit::Statistic { output, statistic, shift, unit } => {
                let value = match statistic {
                    Statistic::Center => center,
                    Statistic::Scale => scale,
                };
                let scaled = (f64::from(value) - shift) / unit;
                self.sheets[output.track].write(output.column, window.kept(), |_| scaled as f32);
            }
        }
        Ok(())
    }

    /// Copies some steps of a column to `self.column`.
    fn read(&mut self, place: Place, steps: Range<usize>) {
        let sheet = &mut self.sheets[place.track];
        let (columns, values) = (sheet.columns, sheet.copy::<f32>());
        self.column.clear();
        self.column.extend(steps.map(|step| values[step * columns + place.column]));
    }

    fn set(&mut self, output: Place, which: Steps, values: &HostArray, window: &Window) -> Result<()> {
        let steps = match which {
            Steps::All => window.kept(),
            Steps::Past => window.past(),
            Steps::Future => window.future(),
            Steps::Gaps if window.has_gaps() => window.kept(),
            Steps::ColdStart if window.past().is_empty() => window.kept(),
            Steps::Gaps | Steps::ColdStart => return Ok(()),
        };
        let (size, count) = (values.dtype.bytes(), values.shape.iter().product::<usize>());
        if count != 1 && count != steps.len() {
            return Err(Error::data(format!("`{}` has {count} values for {} steps", values.name, steps.len())));
        }
        let sheet = &mut self.sheets[output.track];
        let (step_bytes, bytes) = (sheet.step_bytes, sheet.copy::<u8>());
        for (step, value) in steps.zip(values.bytes().chunks_exact(size).cycle()) {
            if !matches!(which, Steps::Gaps) || (step > 0 && self.rows[step] == self.rows[step - 1]) {
                bytes[step * step_bytes + output.column * size..][..size].copy_from_slice(value);
            }
        }
        Ok(())
    }
}

impl Sheet<'_> {
    fn copy<T: Element>(&mut self) -> &mut [T] {
        if let Some(rows) = self.unedited.take() {
            cast_slice_mut(&mut self.words)[..rows.len()].copy_from_slice(rows);
        }
        cast_slice_mut(&mut self.words)
    }

    fn write(&mut self, column: usize, steps: Range<usize>, value: impl Fn(usize) -> f32) {
        let (columns, values) = (self.columns, self.copy());
        for step in steps {
            values[step * columns + column] = value(step);
        }
    }
}
