//! Which weights an output's loss trains.

use std::ops::Range;

use super::{Graph, Op, Tensor};
use crate::loader::Column;

/// A parameter that all windows share.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trained {
    /// Its place in the flat buffer.
    pub(crate) cells: Range<usize>,
    /// If it is an embedding's shared row: the codes, and the place of the table that they index.
    pub(crate) departures: Option<(Column, Range<usize>)>,
}

impl Graph {
    /// The parameters that a gradient reaches from `output`.
    pub(crate) fn trained_by(&self, output: Tensor) -> Vec<Trained> {
        let cells = |tensor: Tensor| match self.nodes[tensor.0].op {
            Op::Parameter { offset } => Some(offset..offset + self.shape(tensor).len(0)),
            _ => None,
        };
        let (mut reached, mut trained) = (vec![false; output.0 + 1], Vec::new());
        reached[output.0] = true;
        for (index, node) in self.nodes[..=output.0].iter().enumerate().rev() {
            match node.op {
                _ if !reached[index] => {}
                Op::Detach => {}
                Op::Parameter { .. } => {
                    trained.extend(cells(Tensor(index)).map(|cells| Trained { cells, departures: None }))
                }
                Op::Embed(embed) => {
                    let [table, shared] =
                        [0, 1].map(|input| cells(node.inputs[input]).expect("embeddings are parameters"));
                    trained.push(Trained { cells: shared, departures: Some((embed.codes, table)) });
                }
                _ => node.inputs.iter().for_each(|input| reached[input.0] = true),
            }
        }
        trained.reverse();
        trained
    }
}
