//! One fork and join, in which each member of a team gets its own part of some buffers.

/// Calls `work` with each member's number, the member, and its part of every buffer, which runs from
/// `start(number)` to where the next member's starts. A lone member stays on the caller's thread.
pub(super) fn fork<Member: Send, const N: usize>(
    members: &mut [Member],
    buffers: [&mut [f32]; N],
    start: impl Fn(usize) -> usize + Sync,
    work: impl Fn(usize, &mut Member, [&mut [f32]; N]) + Sync,
) {
    match members {
        [only] => work(0, only, buffers),
        _ => halve(0, members, buffers, &start, &work),
    }
}

type Work<'a, Member, const N: usize> = dyn Fn(usize, &mut Member, [&mut [f32]; N]) + Sync + 'a;

fn halve<Member: Send, const N: usize>(
    first: usize,
    members: &mut [Member],
    mut buffers: [&mut [f32]; N],
    start: &(dyn Fn(usize) -> usize + Sync),
    work: &Work<Member, N>,
) {
    if let [only] = members {
        return work(first, only, buffers);
    }
    let middle = first + members.len() / 2;
    let (left, right) = members.split_at_mut(middle - first);
    let heads = buffers
        .each_mut()
        .map(|buffer| buffer.split_off_mut(..start(middle) - start(first)).expect("the parts lie within the buffers"));
    rayon::join(|| halve(first, left, heads, start, work), || halve(middle, right, buffers, start, work));
}
