//! Each piece of arithmetic against plain enumeration.

use super::*;
use fastrand::Rng;
use std::collections::HashSet;

fn random_layout(random: &mut Rng) -> Layout {
    let rank = random.usize(0..4);
    let shape: Dims = (0..rank).map(|_| random.i64(1..5)).collect();
    let strides: Dims = (0..rank).map(|_| random.i64(-12..13)).collect();
    Layout::new(&shape, &strides).unwrap()
}

fn offsets(shape: &[i64], strides: &[i64]) -> Vec<i64> {
    shape.iter().zip(strides).fold(vec![0], |outer, (&length, &stride)| {
        outer.iter().flat_map(|start| (0..length).map(move |index| start + index * stride)).collect()
    })
}

fn elements(layout: &Layout) -> Vec<i64> {
    offsets(layout.shape(), layout.strides())
}

#[test]
fn overlap_is_exact() {
    let mut random = Rng::with_seed(1);
    let nibbles = |view: &View| -> HashSet<u64> {
        elements(view.layout).iter().flat_map(|&offset| view.offset(offset)..view.offset(offset + 1)).collect()
    };
    for _ in 0..10_000 {
        let layouts = [random_layout(&mut random), random_layout(&mut random)];
        let [first, second] = layouts.each_ref().map(|layout| {
            let dtype = *random.choice(&[Dtype::Int4, Dtype::Uint8, Dtype::Float32]).unwrap();
            View { at: 4096 + random.u64(0..24) * dtype.nibbles(), dtype, layout }
        });
        assert_eq!(first.overlaps(&second), !nibbles(&first).is_disjoint(&nibbles(&second)), "{first:?} {second:?}");
        let distinct = elements(&layouts[0]).into_iter().collect::<HashSet<_>>().len();
        assert_eq!(layouts[0].overlaps_itself(), distinct < layouts[0].count() as usize, "{first:?}");
    }
}

#[test]
fn a_space_visits_the_same_elements_together() {
    let mut random = Rng::with_seed(2);
    for _ in 0..2_000 {
        let first = random_layout(&mut random);
        let second = Layout::contiguous(first.shape()).unwrap();
        let axes = (0..first.rank()).map(|axis| Axis {
            length: first.shape()[axis],
            strides: [first.strides()[axis], second.strides()[axis]].into_iter().collect(),
        });
        let space = Space::new(axes, 2, random.usize(0..2));
        let walk = |operand: usize| {
            let (shape, strides): (Dims, Dims) =
                space.axes.iter().map(|axis| (axis.length, axis.strides[operand])).unzip();
            let origin = space.origins[operand];
            offsets(&shape, &strides).into_iter().map(move |offset| offset + origin)
        };
        let mut visited: Vec<_> = walk(1).zip(walk(0)).collect();
        visited.sort_unstable();
        assert_eq!(visited, elements(&second).into_iter().zip(elements(&first)).collect::<Vec<_>>());
    }
}

#[test]
fn a_reshape_keeps_the_order_of_elements() {
    let mut random = Rng::with_seed(3);
    let mut strided_successes = 0;
    for _ in 0..5_000 {
        let layout = random_layout(&mut random);
        if let Ok(reshaped) = layout.reshape(&[random.i64(1..5), -1, random.i64(1..4)]) {
            assert_eq!(elements(&reshaped), elements(&layout));
            strided_successes += usize::from(!layout.is_contiguous());
        }
    }
    assert!(strided_successes > 100);
}

#[test]
fn magic_numbers_divide() {
    let mut random = Rng::with_seed(4);
    for word_bits in [32, 64] {
        for _ in 0..100_000 {
            let most = (1u64 << (word_bits - 1)) - 1;
            let divisor = (random.u64(..=most) >> random.u32(..word_bits)).max(1);
            let magic = u128::from(division_magic(divisor, word_bits));
            for n in [random.u64(..=most), most, divisor - 1, divisor] {
                let high = ((u128::from(n) * magic) >> word_bits) as u64;
                assert_eq!((high + n) >> divisor.next_power_of_two().ilog2(), n / divisor);
            }
        }
    }
}
