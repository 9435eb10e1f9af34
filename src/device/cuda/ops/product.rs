//! Matrix products. cuBLAS takes the large ones. A small one lasts about as long as its launch, so our own
//! kernel, which needs no second launch for the bias, takes those.

use super::{Call, Source, Tasks, View, arguments};
use crate::device::cuda::api::Gemm;
use crate::device::cuda::source::WARP;
use crate::device::cuda::task::{TICKETS, Work};
use crate::graph::Product;

const TILE: usize = WARP;
/// The least depth that repays a block of its own.
const MIN_REACH: usize = 4 * TILE;
/// The last block adds the others' sums alone.
const MAX_SPLITS: usize = 64;

pub(super) fn multiply(
    tasks: &mut Tasks,
    call: &Call,
    op: Product,
    [left, right, out]: [View; 3],
    bias: Option<View>,
    adds: bool,
) {
    let (View { rows, cols, .. }, limits) = (out, &call.storage.limits);
    let depth = if op.left_transposed { left.rows } else { left.cols };
    if rows * cols * depth >= limits.large_product && rows.min(cols).min(depth) >= limits.narrow_product {
        let (strides, transposed) = ([left.stride, right.stride], [op.left_transposed, op.right_transposed]);
        let (bf16, workspace_len) = (call.storage.bf16, limits.workspace_len);
        let gemm = Gemm { rows, cols, depth, strides, transposed, adds, bf16, workspace_len };
        tasks.push(Work::Product(gemm), arguments![left, right, out, tasks.temporary(workspace_len)]);
        if bias.is_some() || op.relu {
            tasks.each(Source::Product, c"epilogue", out.len(), arguments![out, out.len(), cols, bias, op.relu]);
        }
        return;
    }
    let tiles = rows.div_ceil(TILE) * cols.div_ceil(TILE);
    let wanted = (depth / MIN_REACH).min(TICKETS / tiles.max(1)).clamp(1, MAX_SPLITS);
    let reach = depth.div_ceil(wanted).next_multiple_of(TILE).max(TILE);
    let splits = depth.div_ceil(reach);
    let partials = (splits > 1).then(|| tasks.temporary(tiles * splits * TILE * TILE));
    let factors = arguments![left, left.stride, op.left_transposed, right, right.stride, op.right_transposed];
    let all = arguments![..factors, bias, op.relu, out, adds, rows, cols, depth, reach, partials, tasks.tickets()];
    tasks.launch(Source::Product, c"product", [tiles, splits], all);
}
