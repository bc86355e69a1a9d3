//! Chains of views from any numbers. Nothing may overflow, and small views must match a list of their elements.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use spry_fuzz::layout::{Address, Axis, Dims, Dtype, Layout, Space, View, broadcast_into, division_magic};
use std::collections::BTreeSet;

const MAX_LISTED: i64 = 256;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = explore(&mut Unstructured::new(bytes));
});

/// Mostly small, often near a power of two, sometimes anything.
fn number(input: &mut Unstructured) -> Result<i64> {
    Ok(match input.arbitrary::<u8>()? {
        small @ 0..192 => i64::from(small % 8),
        signed @ 192..240 => i64::from(signed) - 216,
        240..252 => (input.int_in_range(-1..=1i64)? << input.int_in_range(0..=63)?).wrapping_add(number(input)?),
        _ => input.arbitrary()?,
    })
}

fn numbers(input: &mut Unstructured, count: usize) -> Result<Vec<i64>> {
    (0..count).map(|_| number(input)).collect()
}

fn any_shape(input: &mut Unstructured) -> Result<Vec<i64>> {
    let most = if input.ratio(1, 16)? { 34 } else { 4 };
    let rank = input.int_in_range(0..=most)?;
    numbers(input, rank)
}

/// The offset of each element, in C order.
fn offsets(shape: &[i64], strides: &[i64]) -> Vec<i64> {
    if shape.contains(&0) {
        return Vec::new();
    }
    shape.iter().zip(strides).fold(vec![0], |outer, (&length, &stride)| {
        outer.iter().flat_map(|start| (0..length).map(move |index| start + index * stride)).collect()
    })
}

fn listed(layout: &Layout) -> Option<Vec<i64>> {
    (layout.count() <= MAX_LISTED).then(|| offsets(layout.shape(), layout.strides()))
}

fn half_bytes(view: View) -> Option<Vec<u64>> {
    let of_element = |element| (0..view.dtype.nibbles()).map(move |part| view.offset(element).half_bytes() + part);
    Some(listed(view.layout)?.into_iter().flat_map(of_element).collect())
}

fn check_facts(layout: &Layout) {
    let axes = layout.shape().iter().enumerate().map(|(axis, &length)| Axis {
        length,
        strides: [layout.broadcast_stride(axis, layout.rank())].into_iter().collect(),
    });
    let space = (layout.count() > 0).then(|| Space::new(axes, 1, 0));
    space.iter().for_each(|space| assert_eq!(space.reach(0), layout.span().end - 1 - layout.span().start));
    let (Some(mut elements), Some(space)) = (listed(layout), space) else { return };
    assert_eq!(elements.len() as i64, layout.count());
    assert_eq!(layout.is_contiguous(), elements.iter().copied().eq(0..layout.count()));
    assert_eq!(layout.overlaps_itself(), BTreeSet::from_iter(&elements).len() < elements.len());
    elements.sort_unstable();
    assert_eq!(layout.span(), elements[0]..elements[elements.len() - 1] + 1);

    let (shape, strides): (Vec<_>, Vec<_>) = space.axes.iter().map(|axis| (axis.length, axis.strides[0])).unzip();
    let mut visited: Vec<_> = offsets(&shape, &strides).iter().map(|offset| offset + space.origins[0]).collect();
    visited.sort_unstable();
    assert_eq!(visited, elements);
}

/// A view of `base` and its offset, or `None` if it is refused.
fn derive(input: &mut Unstructured, base: &Layout) -> Result<Option<(Layout, i64)>> {
    let in_place = |layout: Option<Layout>| layout.map(|layout| (layout, 0));
    Ok(match input.int_in_range(0..=4)? {
        0 => base.slice(number(input)? as i32, number(input)?, number(input)?, number(input)?).ok(),
        1 => in_place(base.permute(&any_shape(input)?.iter().map(|&axis| axis as i32).collect::<Vec<_>>()).ok()),
        2 => in_place(base.windows(number(input)? as i32, number(input)?, number(input)?).ok()),
        3 => in_place(base.reshape(&any_shape(input)?).ok().inspect(|view| assert_eq!(listed(view), listed(base)))),
        _ => {
            let shape = any_shape(input)?;
            let mut common = Dims::from(base.shape());
            let fits = broadcast_into(&mut common, &shape) && *common == *shape;
            in_place(base.broadcast(&shape).ok().inspect(|view| assert!(fits && view.shape() == shape)))
        }
    })
}

fn check_within(view: &Layout, offset: i64, base: &Layout) {
    if view.count() > 0 {
        assert!(base.span().start <= view.span().start + offset && view.span().end + offset <= base.span().end);
    }
    if let (Some(ours), Some(theirs)) = (listed(view), listed(base)) {
        assert!(ours.iter().all(|element| theirs.contains(&(element + offset))));
    }
}

fn check_as_memory(input: &mut Unstructured, first: &Layout, second: &Layout) -> Result<()> {
    let mut place = |layout| {
        let (dtype, shift) = (*input.choose(Dtype::ALL)?, input.arbitrary::<u8>()?);
        Ok(View { at: Address::of_pointer(1 << 61).offset(shift.into()), dtype, layout })
    };
    let (first, second) = (place(first)?, place(second)?);
    let overlaps = first.overlaps(&second);
    if let (Some(ours), Some(theirs)) = (half_bytes(first), half_bytes(second)) {
        let ours = BTreeSet::from_iter(ours);
        assert_eq!(overlaps, theirs.iter().any(|place| ours.contains(place)));
    }
    if let Ok(layout) = &first.layout.reinterpret(first.dtype, second.dtype)
        && let (Some(before), Some(after)) =
            (half_bytes(first), half_bytes(View { dtype: second.dtype, layout, ..first }))
    {
        assert_eq!(before, after);
    }
    Ok(())
}

fn check_division(dividend: u64, divisor: u64) {
    for bits in [32, 64] {
        let [dividend, divisor] = [dividend, divisor].map(|value| value & (u64::MAX >> (65 - bits)));
        if divisor > 0 {
            let high = ((u128::from(dividend) * u128::from(division_magic(divisor, bits))) >> bits) as u64;
            assert_eq!((high + dividend) >> divisor.next_power_of_two().ilog2(), dividend / divisor);
        }
    }
}

fn explore(input: &mut Unstructured) -> Result<()> {
    check_division(number(input)? as u64, number(input)? as u64);
    let shape = any_shape(input)?;
    let start = match input.arbitrary()? {
        true => Layout::new(&shape, &numbers(input, shape.len())?),
        false => Layout::contiguous(&shape),
    };
    let Ok(mut base) = start else { return Ok(()) };
    check_facts(&base);
    for _ in 0..input.int_in_range(0..=6)? {
        if let Some((view, offset)) = derive(input, &base)? {
            check_facts(&view);
            check_within(&view, offset, &base);
            check_as_memory(input, &view, &base)?;
            base = view;
        }
    }
    Ok(())
}
