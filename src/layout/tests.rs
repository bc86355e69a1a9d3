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

fn half_bytes(view: &View) -> HashSet<u64> {
    let of_element = |&offset: &i64| view.offset(offset).half_bytes()..view.offset(offset + 1).half_bytes();
    elements(view.layout).iter().flat_map(of_element).collect()
}

fn random_view<'a>(random: &mut Rng, layout: &'a Layout) -> View<'a> {
    let dtype = *random.choice(&[Dtype::Int4, Dtype::Uint8, Dtype::Float32]).unwrap();
    View { at: Address::of_pointer(2048).offset(random.i64(0..24) * dtype.nibbles() as i64), dtype, layout }
}

/// `matrix[rows, columns]` of a float32 matrix. Each slice is a start, a stop and a step.
fn sliced(shape: [i64; 2], slices: [[i64; 3]; 2]) -> (Layout, i64) {
    let (mut layout, mut offset) = (Layout::contiguous(&shape).unwrap(), 0);
    for (axis, [start, stop, step]) in slices.into_iter().enumerate() {
        let (part, moved) = layout.slice(axis as i32, start, stop, step).unwrap();
        (layout, offset) = (part, offset + moved);
    }
    (layout, offset)
}

fn placed((layout, offset): &(Layout, i64)) -> View<'_> {
    View::new(4096, Dtype::Float32, layout).with(layout, *offset)
}

#[test]
fn overlap_and_containment_are_exact() {
    let (mut random, mut contained) = (Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let layouts = [random_layout(&mut random), random_layout(&mut random)];
        let [first, second] = layouts.each_ref().map(|layout| random_view(&mut random, layout));
        let [ours, theirs] = [&first, &second].map(half_bytes);
        assert_eq!(first.overlaps(&second), !ours.is_disjoint(&theirs), "{first:?} {second:?}");
        assert_eq!(first.contains(&second), ours.is_superset(&theirs), "{first:?} {second:?}");
        contained += usize::from(first.contains(&second));
        let distinct = elements(&layouts[0]).into_iter().collect::<HashSet<_>>().len();
        assert_eq!(layouts[0].overlaps_itself(), distinct < layouts[0].count() as usize, "{first:?}");
    }
    assert!(contained > 200);
}

#[test]
fn slices_of_a_huge_matrix_are_told_apart() {
    let part = |rows, columns| sliced([1 << 40, 4], [rows, columns]);
    let left = part([0, 1 << 39, 2], [0, 2, 1]);
    for step in [1, 3, 7, 1_000_003] {
        assert!(!placed(&left).overlaps(&placed(&part([0, i64::MAX, step], [2, 4, 1]))));
        assert!(placed(&left).overlaps(&placed(&part([step, i64::MAX, step], [1, 4, 1]))));
        assert!(placed(&left).contains(&placed(&part([2, 1 << 38, 2 * step], [1, 2, 1]))));
        assert!(!placed(&left).contains(&placed(&part([2, 1 << 38, step], [1, 2, 1]))));
    }
}

#[test]
fn the_index_misses_no_overlap() {
    let mut random = Rng::with_seed(4);
    let layouts: Vec<_> = (0..400).map(|_| random_layout(&mut random)).collect();
    let views: Vec<_> = layouts.iter().map(|layout| random_view(&mut random, layout)).collect();
    let mut index = ViewIndex::default();
    for (number, view) in views.iter().enumerate() {
        let candidates = index.candidates(*view);
        assert!((0..number).all(|other| candidates.contains(&other) || !view.overlaps(&views[other])), "{view:?}");
        index.insert(*view, number);
    }
}

#[test]
fn the_index_offers_few_candidates_among_rows_or_columns() {
    const SIDE: i64 = 2000;
    for axis in 0..2 {
        let mut index = ViewIndex::default();
        for number in 0..SIDE {
            let mut slices = [[0, SIDE - 1, 1]; 2];
            slices[axis] = [number, number + 1, 1];
            let line = sliced([SIDE, SIDE], slices);
            assert_eq!(index.candidates(placed(&line)), []);
            index.insert(placed(&line), number as usize);
        }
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
