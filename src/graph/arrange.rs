//! Ops that move values about and change none.

use std::ops::Range;

use super::{Graph, Op, Rows, Shape, Tensor};

/// Each row of the input, so many times in a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Repeat {
    pub(crate) times: usize,
}

/// `input[row][offset + indices[col]]`. The indices are a second input. It has no gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pick {
    pub(crate) offset: usize,
}

impl Rows {
    /// So many rows for each window, or in all.
    fn with(self, count: usize) -> Self {
        match self {
            Self::Batch(_) => Self::Batch(count),
            Self::Fixed(_) => Self::Fixed(count),
        }
    }
}

impl Graph {
    pub(crate) fn zeros(&mut self, shape: Shape) -> Tensor {
        self.push(Op::Zeros, &[], shape)
    }

    /// The parts' columns side by side.
    pub(crate) fn concat(&mut self, parts: &[Tensor]) -> Tensor {
        if let [only] = parts {
            return *only;
        }
        let rows = self.shape(parts[0]).rows;
        assert!(parts.iter().all(|&part| self.shape(part).rows == rows), "concat: parts of one height");
        self.push(Op::Concat, parts, Shape { rows, cols: parts.iter().map(|&part| self.shape(part).cols).sum() })
    }

    pub(crate) fn columns(&mut self, input: Tensor, cols: Range<usize>) -> Tensor {
        let shape = self.shape(input);
        assert!(!cols.is_empty() && cols.end <= shape.cols, "columns: {cols:?} of {shape:?}");
        if cols.len() == shape.cols {
            return input;
        }
        self.push(Op::Columns { first: cols.start }, &[input], Shape { cols: cols.len(), ..shape })
    }

    /// Some of each window's rows.
    pub(crate) fn rows(&mut self, input: Tensor, rows: Range<usize>) -> Tensor {
        let (flat, cols) = (self.flatten(input), self.shape(input).cols);
        let part = self.columns(flat, rows.start * cols..rows.end * cols);
        self.reshape(part, cols)
    }

    /// Each window's rows of one part, and then of the next.
    pub(crate) fn stack(&mut self, parts: &[Tensor]) -> Tensor {
        let flat: Vec<Tensor> = parts.iter().map(|&part| self.flatten(part)).collect();
        let joined = self.concat(&flat);
        self.reshape(joined, self.shape(parts[0]).cols)
    }

    /// `store` with `part` in its columns from `first` on. The store itself is changed, so no op
    /// that is added later may read it. It has no gradient.
    pub(crate) fn overwrite(&mut self, store: Tensor, first: usize, part: Tensor) -> Tensor {
        let (whole, some) = (self.shape(store), self.shape(part));
        assert!(whole.rows == some.rows && first + some.cols <= whole.cols, "overwrite: {some:?} in {whole:?}");
        self.push_alike(Op::Overwrite { first }, &[store, part])
    }

    /// Each window's values in the same order, in rows of `cols`. It costs nothing.
    pub(crate) fn reshape(&mut self, input: Tensor, cols: usize) -> Tensor {
        let shape = self.shape(input);
        assert!(shape.len(1).is_multiple_of(cols), "reshape: {shape:?} by {cols}");
        if cols == shape.cols {
            return input;
        }
        self.push(Op::Reshape, &[input], Shape { rows: shape.rows.with(shape.len(1) / cols), cols })
    }

    /// Each window's values in one row.
    pub(crate) fn flatten(&mut self, input: Tensor) -> Tensor {
        self.reshape(input, self.shape(input).len(1))
    }

    /// The transpose of each window's own rows.
    pub(crate) fn transpose(&mut self, input: Tensor) -> Tensor {
        let shape = self.shape(input);
        assert!(matches!(shape.rows, Rows::Batch(_)), "transpose: {shape:?}");
        if shape.rows(1) == 1 || shape.cols == 1 {
            return self.reshape(input, shape.rows(1));
        }
        self.push(Op::Transpose, &[input], Shape::steps(shape.cols, shape.rows(1)))
    }

    pub(crate) fn repeat(&mut self, input: Tensor, times: usize) -> Tensor {
        let shape = self.shape(input);
        if times == 1 {
            return input;
        }
        self.push(
            Op::Repeat(Repeat { times }),
            &[input],
            Shape { rows: shape.rows.with(shape.rows(1) * times), ..shape },
        )
    }

    /// A row of column numbers for [`Self::pick`].
    pub(crate) fn indices(&mut self, indices: impl IntoIterator<Item = usize>) -> Tensor {
        self.constant(indices.into_iter().map(|index| index as f32).collect(), 1)
    }

    pub(crate) fn pick(&mut self, input: Tensor, indices: Tensor, offset: usize) -> Tensor {
        let shape = Shape { cols: self.shape(indices).cols, ..self.shape(input) };
        self.push(Op::Pick(Pick { offset }), &[input, indices], shape)
    }
}
