//! The Cholesky factorisation `A = L Lᵀ`, from faer or from LAPACK. Matrices are square and stored
//! by columns, and only their lower triangles count.

use super::vectors::{add_multiple, dot};

/// Replaces `matrix` by `L`. Returns false if it is not positive definite.
#[cfg(not(feature = "lapack"))]
pub(super) fn factorise(matrix: &mut [f64], order: usize) -> bool {
    use faer::dyn_stack::{MemBuffer, MemStack};
    use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
    use faer::{MatMut, Par};

    let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(order, Par::Seq, Default::default()));
    let matrix = MatMut::from_column_major_slice_mut(matrix, order, order);
    cholesky_in_place(matrix, Default::default(), Par::Seq, MemStack::new(&mut scratch), Default::default()).is_ok()
}

/// Replaces `matrix` by `L`. Returns false if it is not positive definite.
#[cfg(feature = "lapack")]
pub(super) fn factorise(matrix: &mut [f64], order: usize) -> bool {
    use ndarray::{ArrayViewMut2, ShapeBuilder};
    use ndarray_linalg::{CholeskyInplace, UPLO};

    #[link(name = "openblas")]
    unsafe extern "C" {}

    ArrayViewMut2::from_shape((order, order).f(), matrix)
        .is_ok_and(|mut matrix| matrix.cholesky_inplace(UPLO::Lower).is_ok())
}

/// Replaces `vector` by `A⁻¹ vector`.
pub(super) fn solve(factor: &[f64], vector: &mut [f64]) {
    let columns = factor.chunks_exact(vector.len()).enumerate();
    for (at, column) in columns.clone() {
        vector[at] /= column[at];
        let solved = vector[at];
        add_multiple(&mut vector[at + 1..], -solved, &column[at + 1..]);
    }
    for (at, column) in columns.rev() {
        vector[at] = (vector[at] - dot(&column[at + 1..], &vector[at + 1..])) / column[at];
    }
}

/// Replaces the matrix `rows`, which is stored by rows, by `L⁻¹ rows`.
#[inline(always)]
pub(super) fn half_solve(factor: &[f64], order: usize, rows: &mut [f64]) {
    let width = rows.len() / order;
    for (at, column) in factor.chunks_exact(order).enumerate() {
        let (solved, later) = rows[at * width..].split_at_mut(width);
        let pivot = column[at].recip();
        solved.iter_mut().for_each(|value| *value *= pivot);
        for (row, entry) in later.chunks_exact_mut(width).zip(&column[at + 1..]) {
            add_multiple(row, -entry, solved);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_factor_is_found_and_solves_its_system() {
        // The identity plus ones has pivots √((k + 2) / (k + 1)). Large orders take a blocked path.
        for order in [1, 3, 150] {
            let entry = |at: usize| 1.0 + f64::from(at % order == at / order);
            let mut matrix: Vec<f64> = (0..order * order).map(entry).collect();
            assert!(factorise(&mut matrix, order));
            let mut vector: Vec<f64> = (0..order).map(|at| (at + order * (order - 1) / 2) as f64).collect();
            solve(&matrix, &mut vector);
            for at in 0..order {
                assert!((matrix[at * order + at].powi(2) - (at + 2) as f64 / (at + 1) as f64).abs() < 1e-12);
                assert!((vector[at] - at as f64).abs() < 1e-9, "{vector:?}");
            }
        }
    }

    #[test]
    fn an_indefinite_matrix_is_refused() {
        assert!(!factorise(&mut [1.0, 2.0, 2.0, 1.0], 2));
    }
}
