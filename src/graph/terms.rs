//! The ops that additive terms are built from: curves over a span that are linear in a row of weights.

use super::{Basis, Covariate, Embed, Events, Graph, Lookup, Op, Residual, Rows, Shape, Tensor, Trend};
use crate::loader::{Column, EventsId, Span, TableId};

impl Graph {
    /// `shared` plus each window's own row of `table`.
    pub(crate) fn embed(&mut self, codes: Column, table: Tensor, shared: Tensor) -> Tensor {
        let cols = self.shape(table).cols;
        assert_eq!(self.shape(shared), Shape::fixed(1, cols), "embed: the shared row");
        self.push(Op::Embed(Embed { codes }), &[table, shared], Shape::batch(cols))
    }

    pub(crate) fn trend(
        &mut self,
        time: Column,
        pace: Option<f32>,
        span: Span,
        lines: Tensor,
        knots: Tensor,
    ) -> Tensor {
        assert_eq!(self.shape(lines).cols, 2 * (self.shape(knots).cols + 1), "trend: a line for each segment");
        self.curve(Op::Trend(Trend { time, pace, span }), span, &[lines, knots])
    }

    pub(crate) fn basis(&mut self, table: TableId, span: Span, weights: Tensor) -> Tensor {
        self.curve(Op::Basis(Basis { table, span }), span, &[weights])
    }

    pub(crate) fn events(&mut self, table: EventsId, span: Span, effects: Tensor) -> Tensor {
        self.curve(Op::Events(Events { table, span }), span, &[effects])
    }

    pub(crate) fn covariate(&mut self, column: Column, span: Span, weight: Tensor) -> Tensor {
        assert_eq!(self.shape(weight).cols, 1, "covariate: one weight");
        self.curve(Op::Covariate(Covariate { column, span }), span, &[weight])
    }

    pub(crate) fn lookup(&mut self, codes: Column, span: Span, effects: Tensor) -> Tensor {
        self.curve(Op::Lookup(Lookup { codes, span }), span, &[effects])
    }

    /// An op that is linear in one row of weights, which is shared or each window's own.
    fn curve(&mut self, op: Op, span: Span, inputs: &[Tensor]) -> Tensor {
        assert!(matches!(self.shape(inputs[0]).rows, Rows::Batch(1) | Rows::Fixed(1)), "{op:?}: one row of weights");
        self.push(op, inputs, Shape::batch(span.len))
    }

    pub(crate) fn residual(&mut self, column: Column, span: Span, baseline: Tensor) -> Tensor {
        assert_eq!(self.shape(baseline), Shape::batch(span.len), "residual: the baseline");
        self.push(Op::Residual(Residual { column, span }), &[baseline], Shape::batch(span.len))
    }
}
