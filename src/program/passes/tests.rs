//! Each pass on graphs that are made by hand, with no device.

use super::*;
use crate::backend::{Dialect, Limits};
use crate::base::Result;
use crate::kernel::{Description, Operand, Options, define};
use crate::layout::{Address, Axes, Dtype, Layout};
use crate::ops::{BoundRoutine, Effect, Fusion, Joined, Key, Operation, Outputs, Parts, Plan, Side};
use crate::program::graph::{Bindings, Node, Place, Region, Source};
use crate::runtime::{Stream, Work};
use std::sync::Arc;

/// A device on which everything compiles, but for fused kernels with a step of the name "odd".
struct Anywhere;

/// An anchor that overwrites its last operand.
struct Anchor;

impl Target for Anywhere {
    fn is_cpu(&self) -> bool {
        false
    }

    fn limits(&self) -> Limits {
        Dialect::Cuda.limits()
    }

    fn compile(&self, node: &Node, _: &Bindings) -> Result<()> {
        require!(!node.operation.describe().contains("odd"), "error: it is odd");
        Ok(())
    }

    fn join(&self, anchors: &[&Node], _: Vec<Side>, _: &[Operand], _: bool) -> Joined {
        Ok(anchors[0].operation.clone())
    }

    fn split(&self, _: &Node, _: &[Operand], _: bool) -> Option<Parts> {
        None
    }

    fn remember(&self, _: &Node, _: &Bindings) {}
}

impl Operation for Anchor {
    fn key(&self) -> Option<Key> {
        None
    }

    fn operand_name(&self, position: usize) -> String {
        position.to_string()
    }

    fn describe(&self) -> String {
        "anchor".to_owned()
    }

    fn effect(&self, position: usize) -> Effect {
        if position == 0 { Effect::READ } else { Effect::OVERWRITE }
    }

    fn infer(&self, _: &[Operand]) -> Result<Outputs> {
        Ok(Outputs::new())
    }

    fn retain(&self, _: &Stream, _: &[Operand]) -> Result<Arc<dyn Operation>> {
        Ok(Arc::new(Self))
    }

    fn fusion(&self, _: &[Operand]) -> Result<Fusion> {
        Ok(Fusion::Anchor(Arc::new(())))
    }

    fn plan(&self, _: &mut Work, _: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        bail!(Unsupported, "a pass plans nothing")
    }
}

impl Graph {
    fn array(&mut self, length: i64, is_temporary: bool) -> Place {
        let region = self.bindings.regions.len();
        let base = Address::of_pointer((region as u64 + 1) << 20);
        self.bindings.regions.push(Region { base, temporary_bytes: is_temporary.then_some(4 * length as u64) });
        let layout = Layout::contiguous(&[length]).unwrap();
        Place { region, offset: 0, dtype: Dtype::Float32, layout, effect: Effect::READ }
    }

    fn visible<const N: usize>(&mut self, length: i64) -> [Place; N] {
        std::array::from_fn(|_| self.array(length, false))
    }

    fn temporaries<const N: usize>(&mut self, length: i64) -> [Place; N] {
        std::array::from_fn(|_| self.array(length, true))
    }

    fn add(&mut self, operation: Arc<dyn Operation>, sources: Vec<Source>) {
        self.nodes.push(Node::new(operation, sources, &[self.nodes.len() + 1], &self.bindings).unwrap());
    }

    fn kernel(&mut self, name: &str, operation: &str, x: &Place, y: &Place) {
        let options = Options { name, ..Options::default() };
        let definition = define(&Description { inputs: "T x", outputs: "T y", code: &[operation], options }).unwrap();
        let sources = vec![Source::Array(x.clone()), Source::Array(y.clone())];
        let bound = definition.bind(&self.bindings.operands(&sources), Axes::NONE).unwrap();
        self.add(Arc::new(BoundRoutine(bound)), sources);
    }

    fn double(&mut self, x: &Place, y: &Place) {
        self.kernel("double", "y = x + x", x, y);
    }

    fn anchor(&mut self, x: &Place, y: &Place) {
        self.add(Arc::new(Anchor), vec![Source::Array(x.clone()), Source::Array(y.clone())]);
    }

    /// The recorded steps of each node.
    fn steps(&self) -> Vec<Vec<usize>> {
        self.nodes.iter().map(|node| node.steps.to_vec()).collect()
    }
}

fn first_half(place: &Place) -> Place {
    Place { layout: Layout::contiguous(&[place.layout.count() / 2]).unwrap(), ..place.clone() }
}

#[test]
fn dead_steps_go_and_their_inputs_with_them() {
    let mut graph = Graph::default();
    let ([x, y], [a, b, printed]) = (graph.visible(8), graph.temporaries(8));
    graph.double(&x, &a);
    graph.double(&a, &b);
    // A step that is not pure may look at `y`, so only the write after it is dead.
    graph.double(&x, &y);
    graph.kernel("print", "y = printf(\"%f\", x)", &x, &printed);
    graph.double(&x, &y);
    graph.kernel("negate", "y = -x", &x, &y);
    dead::remove_dead_steps(&mut graph);
    assert_eq!(graph.steps(), [[3], [4], [6]]);
}

#[test]
fn a_value_that_is_only_partly_overwritten_lives() {
    for (operation, is_whole) in [("y = x", false), ("if (x > 0) y = x", true), ("y += x", true)] {
        let mut graph = Graph::default();
        let [x, y] = graph.visible(8);
        graph.double(&x, &y);
        let [x, y] = if is_whole { [x, y] } else { [first_half(&x), first_half(&y)] };
        graph.kernel("later", operation, &x, &y);
        dead::remove_dead_steps(&mut graph);
        assert_eq!(graph.steps(), [[1], [2]], "{operation}");
    }
}

#[test]
fn a_repeated_chain_is_computed_once() {
    let mut graph = Graph::default();
    let ([x, y], [a, b, c, d]) = (graph.visible(8), graph.temporaries(8));
    for (first, second) in [(&a, &b), (&c, &d)] {
        graph.double(&x, first);
        graph.double(first, second);
    }
    graph.kernel("negate", "y = -x", &d, &y);
    repeated::merge_repeated_steps(&mut graph);
    assert_eq!(graph.steps(), [[1], [2], [5]]);
    assert_eq!(graph.nodes[2].sources[0].place().unwrap().region, b.region);
}

#[test]
fn a_step_is_not_repeated_if_its_input_has_changed_or_its_output_is_seen() {
    let mut graph = Graph::default();
    let ([x, y], [a, b]) = (graph.visible(8), graph.temporaries(8));
    graph.double(&x, &a);
    graph.double(&x, &y);
    graph.double(&first_half(&a), &first_half(&x));
    graph.double(&x, &b);
    repeated::merge_repeated_steps(&mut graph);
    assert_eq!(graph.nodes.len(), 4);
}

#[test]
fn steps_of_one_shape_meet_unless_they_depend_on_what_lies_between() {
    for depends in [false, true] {
        let mut graph = Graph::default();
        let ([x, y, between], [short, other]) = (graph.visible(8), graph.visible(4));
        graph.double(&x, &between);
        graph.double(&short, &if depends { first_half(&between) } else { other });
        graph.double(&between, &y);
        reorder::bring_fusible_steps_together(&mut graph);
        assert_eq!(graph.steps(), if depends { [[1], [2], [3]] } else { [[1], [3], [2]] });
    }
}

#[test]
fn fusion_keeps_temporaries_out_of_memory_and_steps_in_place_too() {
    let mut graph = Graph::default();
    let ([x, y], [a]) = (graph.visible(8), graph.temporaries(8));
    graph.double(&x, &a);
    graph.double(&a, &a);
    graph.double(&a, &y);
    fuse::fuse_kernels(&mut graph, &Anywhere);
    assert_eq!(graph.steps(), [[1, 2, 3]]);
    assert_eq!(Vec::from_iter(graph.nodes[0].places().map(|place| place.region)), [x.region, y.region]);
}

#[test]
fn a_step_that_does_not_compile_with_others_parts_only_its_neighbours() {
    let mut graph = Graph::default();
    let [x] = graph.visible(8);
    for name in ["a", "b", "odd", "c"] {
        graph.kernel(name, "y = x + 1", &x, &x);
    }
    fuse::fuse_kernels(&mut graph, &Anywhere);
    assert_eq!(graph.steps(), [&[1, 2][..], &[3], &[4]]);
    assert!(graph.nodes[1].obstacle.as_ref().unwrap().contains("it is odd"));
}

#[test]
fn an_anchor_takes_the_neighbours_whose_values_only_it_needs() {
    for (is_needed, expected) in [(false, vec![vec![1, 2, 3]]), (true, vec![vec![1], vec![2, 3]])] {
        let mut graph = Graph::default();
        let ([x, y], before, after) = (graph.visible(8), graph.array(8, !is_needed), graph.array(8, true));
        graph.double(&x, &before);
        graph.anchor(&before, &after);
        graph.double(&after, &y);
        join::join_anchors(&mut graph, &Anywhere);
        assert_eq!(graph.steps(), expected);
    }
}

#[test]
fn an_anchor_in_place_takes_both_neighbours() {
    let mut graph = Graph::default();
    let ([x, y], [t]) = (graph.visible(8), graph.temporaries(8));
    graph.double(&x, &t);
    graph.anchor(&t, &t);
    graph.double(&t, &y);
    join::join_anchors(&mut graph, &Anywhere);
    assert_eq!(graph.steps(), [[1, 2, 3]]);
    assert!(graph.nodes[0].places().all(|place| place.region != t.region));
}

#[test]
fn temporaries_share_a_block_only_if_their_lives_are_apart() {
    let mut graph = Graph::default();
    let ([x, y], [a, b, c, unused]) = (graph.visible(8), graph.temporaries(8));
    for (from, to) in [(&x, &a), (&a, &b), (&b, &c), (&c, &y)] {
        graph.anchor(from, to);
    }
    let placement = place_temporaries(&graph);
    assert_eq!(placement.block_bytes, [32, 32]);
    let blocks = [x, a, b, c, unused].map(|place| placement.block_of_region[place.region]);
    assert_eq!(blocks, [None, Some(0), Some(1), Some(0), None]);
}
