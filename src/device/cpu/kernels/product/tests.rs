//! Every way through the product, held against a sum in f64. What lies between the rows of an
//! operand is NaN, so a stray read or write shows.

use super::*;
use crate::device::cpu::simd::Wide;
use crate::random::Random;
use crate::threads::Threads;

/// Rows, the depth of each term, and columns. They straddle the tiles, panels, strips and blocks.
const SIZES: [(usize, &[usize], usize); 18] = [
    (1, &[1], 1),
    (3, &[9], 7),
    (9, &[2], 8),
    (7, &[17], 13),
    (13, &[8], 24),
    (8, &[21], 35),
    (10, &[33], 50),
    (11, &[5], 64),
    (1, &[600], 70),
    (5, &[1031], 3),
    (25, &[70], 128),
    (50, &[131], 135),
    (14, &[515], 83),
    (2, &[256], 300),
    (128, &[67], 40),
    (6, &[3, 1, 4], 5),
    (27, &[129, 129, 7], 18),
    (53, &[16, 15], 100),
];

struct Operand {
    values: Vec<f32>,
    stride: usize,
}

impl Operand {
    fn new(random: &mut Random, rows: usize, cols: usize, stride: usize) -> Self {
        let cell = |at: usize| if at % stride < cols { random.normal() as f32 } else { f32::NAN };
        Self { values: (0..(rows - 1) * stride + cols).map(cell).collect(), stride }
    }

    fn factor(random: &mut Random, rows: usize, cols: usize, transposed: bool) -> Self {
        let (rows, cols) = if transposed { (cols, rows) } else { (rows, cols) };
        let stride = [cols, cols + 3, cols.next_multiple_of(128)][random.below(3)];
        Self::new(random, rows, cols, stride)
    }

    fn read(&self, transposed: bool) -> Factor<'_> {
        Factor { values: &self.values, stride: self.stride, transposed }
    }
}

/// The nearest number with eight significant bits.
fn nearest_bf16(value: f64) -> f64 {
    let unit = (value.abs().log2().floor() - 7.0).exp2();
    (value / unit).round_ties_even() * unit
}

fn check(name: &str, bf16: Option<Bf16>, multiply: impl Fn(&Multiplication, (&mut [f32], &mut [f32]))) {
    let random = &mut Random::new(3, 0);
    let turns = [(false, false), (false, true), (true, false), (true, true)];
    for ((rows, depths, cols), turned) in SIZES.into_iter().flat_map(|size| turns.map(|turned| (size, turned))) {
        let factors = depths.iter().map(|&depth| {
            (Operand::factor(random, rows, depth, turned.0), Operand::factor(random, depth, cols, turned.1), depth)
        });
        let factors: Vec<_> = factors.collect();
        let terms =
            factors.iter().map(|(a, b, depth)| Term { left: a.read(turned.0), right: b.read(turned.1), depth: *depth });
        let terms: &[Term] = &terms.collect::<Vec<_>>();
        let (stride, depth) = (cols + random.below(3), depths.iter().sum());
        let [bias, mask, old] = [1, rows, rows].map(|rows| Operand::new(random, rows, cols, stride).values);
        let [biased, adds, relu, masked] = [2, 2, 4, 4].map(|odds| random.below(odds) == 0);
        let (bias, mask): (&[f32], &[f32]) = (if biased { &bias } else { &[] }, if masked { &mask } else { &[] });
        let product = Multiplication { terms, rows, cols, stride, epilogue: Epilogue { bias, adds, relu, mask }, bf16 };
        let (mut out, mut scratch) = (old.clone(), vec![f32::NAN; scratch_len(rows, depth, cols)]);
        multiply(&product, (&mut out, &mut scratch));

        let case = format!("{name}: {rows} × {depths:?} × {cols}, transposed {turned:?}");
        let widen = |values: &Vec<f32>| -> Vec<f64> {
            values.iter().map(|&value| if bf16.is_some() { nearest_bf16(value.into()) } else { value.into() }).collect()
        };
        let exact: Vec<_> =
            factors.iter().map(|(left, right, _)| (widen(&left.values), widen(&right.values))).collect();
        for (at, &got) in out.iter().enumerate() {
            let (row, col) = (at / stride, at % stride);
            if col >= cols {
                assert!(got.is_nan(), "{case}: wrote between the rows");
                continue;
            }
            let mut sum = f64::from(*bias.get(col).unwrap_or(&0.0)) + if adds { old[at].into() } else { 0.0 };
            for (term, (left, right)) in terms.iter().zip(&exact) {
                let (a, b) = (term.left.strides(), term.right.strides());
                sum += (0..term.depth).map(|k| left[row * a.0 + k * a.1] * right[k * b.0 + col * b.1]).sum::<f64>();
            }
            let expected = if (relu && sum < 0.0) || (masked && mask[at] <= 0.0) { 0.0 } else { sum };
            let error = (f64::from(got) - expected).abs();
            assert!(error < 1e-5 * (depth as f64).sqrt(), "{case}: [{row}, {col}] is {got}, not {expected}");
        }

        // Alone, a row takes other tiles, and mostly another way to them.
        let (mut alone, row) = (old[..cols].to_vec(), Multiplication { rows: 1, ..product });
        multiply(&row, (&mut alone, &mut scratch));
        assert_eq!(alone, out[..cols], "{case}: a row depends on the others");
    }
}

#[test]
fn products_match_sums_in_f64() {
    for isa in Isa::available() {
        check(isa.name(), None, |product, buffers| isa.run(product, buffers));
    }
}

#[test]
fn bf16_products_match_sums_of_rounded_factors() {
    for isa in Isa::available() {
        let bf16 = match isa {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(simd) => Ok(Bf16::in_software(simd)),
            _ => Bf16::detect(isa),
        };
        match bf16 {
            Ok(bf16) => check(isa.name(), Some(bf16), |product, buffers| isa.run(product, buffers)),
            Err(error) => assert!(error.message().contains("BF16"), "{error}"),
        }
    }
}

#[test]
fn the_shapes_of_avx512_work_on_any_cpu() {
    for bf16 in [None, Some(Bf16::in_software(Wide))] {
        check("wide", bf16, |product, buffers| Wide.enter(product, buffers));
    }
    check_skipping(Wide);
}

/// Holds products of mostly zeros against their rows one by one, which are too few to skip any.
fn check_skipping<S: Simd>(simd: S) {
    let random = &mut Random::new(5, 0);
    let sizes: [(usize, &[usize], usize); 3] = [(33, &[64], 256), (131, &[523], 259), (70, &[65, 30, 41], 300)];
    for ((rows, depths, cols), turn) in sizes.into_iter().flat_map(|size| (0..4).map(move |turn| (size, turn))) {
        let turned = (turn & 1 == 1, turn & 2 == 2);
        let mut factors = Vec::new();
        for &depth in depths {
            let mut left = Operand::factor(random, rows, depth, turned.0);
            left.values.iter_mut().filter(|value| **value < 0.5).for_each(|value| *value = 0.0);
            factors.push((left, Operand::factor(random, depth, cols, turned.1), depth));
        }
        factors[0].0.values[0] = f32::NAN;
        let terms = |row: usize| -> Vec<Term> {
            (factors.iter().map(|(left, right, depth)| (left.read(turned.0), right.read(turned.1), *depth)))
                .map(|(left, right, depth)| Term { left: Factor { values: left.from(row, 0), ..left }, right, depth })
                .collect()
        };
        let (stride, depth) = (cols + random.below(3), depths.iter().sum());
        let [bias, mask, old] = [1, rows, rows].map(|rows| Operand::new(random, rows, cols, stride).values);
        let [biased, adds, relu, masked] = [2; 4].map(|odds| random.below(odds) == 0);
        let (bias, mask): (&[f32], &[f32]) = (if biased { &bias } else { &[] }, if masked { &mask } else { &[] });
        let epilogue = Epilogue { bias, adds, relu, mask };
        let product = Multiplication { terms: &terms(0), rows, cols, stride, epilogue, bf16: None };

        let (mut out, mut alone, mut scratch) = (old.clone(), old, vec![f32::NAN; scratch_len(rows, depth, cols)]);
        assert!(product.sparse_band::<S>(depth.min(blocks::DEPTH), scratch.len()).is_some());
        simd.enter(&product, (&mut out, &mut scratch));
        for row in 0..rows {
            let epilogue = epilogue.from(0, row * stride);
            let product = Multiplication { terms: &terms(row), rows: 1, epilogue, ..product };
            simd.enter(&product, (&mut alone[row * stride..], &mut scratch));
        }
        let is_same = |(a, b): (&f32, &f32)| a == b || (a.is_nan() && b.is_nan());
        assert!(out.iter().zip(&alone).all(is_same), "{rows} × {depths:?} × {cols}, transposed {turned:?}");
    }
}

#[test]
fn skipping_zeros_changes_no_bit() {
    struct Check;
    impl Routine<()> for Check {
        // The reference product skips nothing.
        fn reference(&self, (): ()) {}

        fn fast<S: Simd>(&self, simd: S, (): ()) {
            check_skipping(simd);
        }
    }
    Isa::available().for_each(|isa| isa.run(&Check, ()));
}

#[test]
fn spare_threads_change_no_bit() {
    let (random, isa) = (&mut Random::new(4, 0), Isa::available().next().unwrap());
    let (rows, depth, cols) = (203, 300, 150);
    for transposed in [false, true] {
        let (left, right) =
            (Operand::factor(random, rows, depth, transposed), Operand::factor(random, depth, cols, false));
        let terms = &[Term { left: left.read(transposed), right: right.read(false), depth }];
        let [bias, mask, old] = [1, rows, rows].map(|rows| Operand::new(random, rows, cols, cols).values);
        let epilogue = Epilogue { bias: &bias, adds: true, relu: false, mask: &mask };
        let product = Multiplication { terms, rows, cols, stride: cols, epilogue, bf16: None };
        let [alone, shared] = [0, 3].map(|idle| {
            let (mut out, mut scratch) = (old.clone(), vec![0.0; scratch_len(rows, depth, cols)]);
            let spare = SpareThreads::new(idle, scratch.len()).unwrap();
            spare.reset(idle);
            Threads::exactly(idle + 1).run(|| spare.multiply(isa, &product, &mut out, &mut scratch)).unwrap();
            out
        });
        assert!(alone == shared);
    }
}

#[test]
fn bf16_rounds_ties_to_even_and_keeps_what_is_not_finite() {
    let unit = 1.0 / 128.0;
    assert_eq!([1.0 + unit / 2.0, 1.0 + 1.5 * unit].map(bf16::round), [1.0, 1.0 + 2.0 * unit]);
    assert_eq!([f32::MAX, f32::NEG_INFINITY].map(bf16::round), [f32::INFINITY, f32::NEG_INFINITY]);
    assert!(bf16::round(f32::NAN).is_nan() && bf16::round(-f32::NAN).is_nan());
}
