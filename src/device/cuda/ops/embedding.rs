//! The rows of a table, by their codes.

use super::{Argument, Call, Source, Tasks, View, arguments, zeros};
use crate::device::cuda::source::WARP;
use crate::graph::{Dropout, Embed, Embedding};
use crate::loader::Span;

/// Up to so many entries are too few to give each a block.
const SMALL_TABLE: usize = 16;

pub(super) struct Codes {
    op: Embedding,
    /// The rows of the table before that of code 0.
    skipped: usize,
}

impl From<Embed> for Codes {
    fn from(op: Embed) -> Self {
        let unknown = Dropout { rate: 0.0, salt: 0 };
        Self { op: Embedding { codes: op.codes, span: Span::future(1), unknown }, skipped: 0 }
    }
}

impl From<Embedding> for Codes {
    fn from(op: Embedding) -> Self {
        Self { op, skipped: 1 }
    }
}

impl Codes {
    /// The kernels' `CODES`.
    fn arguments(&self, call: &Call, table: View) -> Vec<Argument> {
        let Embedding { codes, span, unknown } = self.op;
        arguments![call.column(codes), table.rows, self.skipped, ..call.noise(unknown), ..call.span(span)]
    }

    pub(super) fn value(&self, tasks: &mut Tasks, call: &Call) {
        let (table, out) = (call.inputs[0], call.out);
        let first = arguments![table, call.optional(1), out, out.len(), call.adds, out.cols];
        tasks.each(Source::Embedding, c"embed", out.len(), arguments![..first, ..self.arguments(call, table)]);
    }

    pub(super) fn gradient(&self, tasks: &mut Tasks, call: &Call) {
        let (gradient @ View { rows, cols, .. }, table) = (call.inputs[0], call.out);
        if !call.adds {
            zeros(tasks, table);
        }
        let found = tasks.scratch(rows, 1);
        tasks.each(Source::Embedding, c"find_entries", rows, arguments![found, rows, ..self.arguments(call, table)]);
        let first = arguments![gradient, found, table, rows, cols];
        if table.rows <= SMALL_TABLE {
            tasks.sums(
                Source::Embedding,
                c"small_table_gradient",
                [rows, table.len()],
                arguments![..first, table.len()],
            );
        } else {
            let grid = [rows.min(table.rows), cols.div_ceil(WARP)];
            tasks.launch(Source::Embedding, c"large_table_gradient", grid, arguments![..first, rows < table.rows]);
        }
    }
}
