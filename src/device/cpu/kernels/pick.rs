//! Chosen columns of each row. Gathering instructions are no quicker than plain loads, so there is one form.

use super::Call;
use crate::graph::Pick;

pub(super) fn pick(op: Pick, call: &mut Call) {
    let [input, indices, ..] = call.inputs;
    let places: &mut [u32] = bytemuck::cast_slice_mut(&mut call.scratch[..call.cols]);
    places.iter_mut().zip(indices.values).for_each(|(place, &index)| *place = index as u32);
    for (row, out) in call.out.chunks_exact_mut(call.cols).enumerate() {
        let values = &input.row(row)[op.offset..];
        out.iter_mut().zip(&*places).for_each(|(out, &place)| *out = values[place as usize]);
    }
}
