//! The solver's inner loops, in f64.

use pulp::{Arch, Simd, WithSimd};

/// Rows of [`add_outer_products`] are padded to a multiple of this: two of the widest vectors.
pub(super) const PADDING: usize = 8;

/// Runs `work`, which must be inlined, compiled for the widest vectors that the CPU has.
#[inline(always)]
pub(super) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    Arch::new().dispatch(work)
}

#[inline(always)]
pub(super) fn add_multiple<T: Copy + Into<f64>>(sum: &mut [f64], factor: f64, values: &[T]) {
    for (sum, &value) in sum.iter_mut().zip(values) {
        *sum += factor * value.into();
    }
}

#[inline(always)]
pub(super) fn dot<T: Copy + Into<f64>>(left: &[T], right: &[f64]) -> f64 {
    // Separate sums let the compiler use vectors without reordering anything.
    let mut sums = [0.0; 16];
    let ((lefts, left_rest), (rights, right_rest)) = (left.as_chunks::<16>(), right[..left.len()].as_chunks::<16>());
    for (left, right) in lefts.iter().zip(rights) {
        for lane in 0..16 {
            sums[lane] += left[lane].into() * right[lane];
        }
    }
    let rest: f64 = left_rest.iter().zip(right_rest).map(|(&left, right)| left.into() * right).sum();
    rest + sums.iter().sum::<f64>()
}

/// Adds `weight × row × rowᵀ` for each row to the lower triangle of the square `sum`, and spoils
/// some of the upper one. faer's product would first read the caches' sizes from the file system
/// and reserve twice the largest, which takes longer than a small fit and cannot fail gracefully.
pub(super) fn add_outer_products(sum: &mut [f64], width: usize, rows: &[f64], weights: &[f64]) {
    Arch::new().dispatch(OuterProducts { sum, width, rows, weights });
}

struct OuterProducts<'a> {
    sum: &'a mut [f64],
    width: usize,
    rows: &'a [f64],
    weights: &'a [f64],
}

impl WithSimd for OuterProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Another crate in the build may have switched on wider vectors than the padding allows for.
        if self.width.is_multiple_of(2 * S::F64_LANES) { self.add(simd) } else { self.add(pulp::Scalar::new()) }
    }
}

impl OuterProducts<'_> {
    /// Keeps a block of four columns by two vectors in registers while it goes over the rows.
    #[inline(always)]
    fn add<S: Simd>(self, simd: S) {
        let Self { sum, width, rows, weights } = self;
        let height = 2 * S::F64_LANES;
        for left in (0..width).step_by(4) {
            for top in (left / height * height..width).step_by(height) {
                let mut block = [[simd.splat_f64s(0.0); 2]; 4];
                for (row, &weight) in rows.chunks_exact(width).zip(weights) {
                    let (across, down) = (&row[left..left + 4], S::as_simd_f64s(&row[top..top + height]).0);
                    let weight = simd.splat_f64s(weight);
                    let down = [simd.mul_f64s(weight, down[0]), simd.mul_f64s(weight, down[1])];
                    for (column, &value) in block.iter_mut().zip(across) {
                        let value = simd.splat_f64s(value);
                        *column = [
                            simd.mul_add_e_f64s(value, down[0], column[0]),
                            simd.mul_add_e_f64s(value, down[1], column[1]),
                        ];
                    }
                }
                for (col, column) in block.iter().enumerate() {
                    let sums = S::as_mut_simd_f64s(&mut sum[(left + col) * width + top..][..height]).0;
                    sums[0] = simd.add_f64s(sums[0], column[0]);
                    sums[1] = simd.add_f64s(sums[1], column[1]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn outer_products_are_those_of_their_definition() {
        let (width, mut random) = (3 * PADDING, Random::new(0, 0));
        let mut noise = |len: usize| (0..len).map(|_| random.normal()).collect::<Vec<_>>();
        let (rows, weights) = (noise(5 * width), noise(5));
        let (mut widest, mut scalar) = (vec![1.0; width * width], vec![1.0; width * width]);
        add_outer_products(&mut widest, width, &rows, &weights);
        OuterProducts { sum: &mut scalar, width, rows: &rows, weights: &weights }.add(pulp::Scalar::new());
        for (col, row) in (0..width).flat_map(|col| (col..width).map(move |row| (col, row))) {
            let sum: f64 =
                rows.chunks(width).zip(&weights).map(|(values, weight)| weight * values[row] * values[col]).sum();
            assert!([&widest, &scalar].iter().all(|found| (found[col * width + row] - 1.0 - sum).abs() < 1e-12));
        }
    }
}
