//! The kernels before and after an anchor, such as a transform, join it. The values between them then never exist
//! whole.

use super::obstacles::own_obstacle;
use super::target::Target;
use super::wiring::{Wire, Wiring};
use crate::codegen::{Role, Slot};
use crate::kernel::Bound;
use crate::ops::{Fusion, Obstacle, Side, copy_step, effect_on};
use crate::program::flow::Flow;
use crate::program::graph::{Bindings, Graph, Node, Place, Source};

/// The anchor's operands.
const INPUT: usize = 0;
const OUTPUT: usize = 1;

/// One side of an anchor: a kernel with its port, or else the anchor's own array.
#[derive(Clone)]
struct Flank<'a> {
    array: &'a Place,
    kernel: Option<(Bound, usize)>,
    sources: Vec<Source>,
}

struct Joiner<'a> {
    graph: &'a Graph,
    flow: &'a Flow,
    target: &'a dyn Target,
    /// The anchor's position.
    anchor: usize,
}

/// What became of an anchor. For each side, `None` says that the neighbour was joined.
struct Outcome {
    node: Node,
    obstacles: [Option<Obstacle>; 2],
}

pub fn join_anchors(graph: &mut Graph, target: &dyn Target) {
    // A checked program runs node by node.
    if graph.nodes.iter().any(Node::is_checked) {
        return;
    }
    let (flow, mut done) = (Flow::of(graph), Vec::<Node>::new());
    let (mut position, mut previous_is_taken) = (0, true);
    while let Some(node) = graph.nodes.get(position) {
        let (Fusion::Anchor, [Source::Array(input), Source::Array(output)]) = (&node.fusion, &node.sources[..]) else {
            done.push(node.clone());
            (position, previous_is_taken) = (position + 1, false);
            continue;
        };
        let joiner = Joiner { graph, flow: &flow, target, anchor: position };
        let Outcome { mut node, obstacles: [before, after] } = joiner.join([input, output], !previous_is_taken);
        match (before, done.last_mut()) {
            (None, _) => drop(done.pop()),
            (reason, Some(last)) if last.bound().is_some() => last.obstacle = reason,
            _ => {}
        }
        position += 1 + usize::from(after.is_none());
        node.obstacle = after.or_else(|| graph.nodes[position - 1].obstacle.clone());
        done.push(node);
        previous_is_taken = true;
    }
    graph.nodes = done;
}

impl<'a> Joiner<'a> {
    fn join(&self, [input, output]: [&'a Place; 2], has_previous: bool) -> Outcome {
        let (anchor, bindings) = (&self.graph.nodes[self.anchor], &self.graph.bindings);
        let alone = || Err("it has no neighbour".to_owned());
        let before = if has_previous { self.flank(INPUT, input) } else { alone() };
        let after = if self.anchor + 1 < self.graph.nodes.len() { self.flank(OUTPUT, output) } else { alone() };
        let bare = [input, output].map(Flank::bare);
        let mut obstacles = [&before, &after].map(|flank| flank.as_ref().err().cloned());

        // Both kernels are tried together, and then each alone.
        for wanted in [[true, true], [true, false], [false, true]] {
            let pick = |side: usize, flank: &'_ Result<Flank<'a>, Obstacle>| {
                if wanted[side] { flank.as_ref().ok().cloned() } else { Some(bare[side].clone()) }
            };
            let (Some(first), Some(second)) = (pick(INPUT, &before), pick(OUTPUT, &after)) else { continue };
            let joined =
                is_in_place(&first, &second, bindings).and_then(|in_place| self.assemble([first, second], in_place));
            match joined {
                Ok(node) => {
                    let obstacles = [INPUT, OUTPUT].map(|side| obstacles[side].take().filter(|_| !wanted[side]));
                    return Outcome { node, obstacles };
                }
                Err(reason) => {
                    (0..2).filter(|&side| wanted[side]).for_each(|side| obstacles[side] = Some(reason.clone()))
                }
            }
        }
        Outcome { node: anchor.clone(), obstacles }
    }

    /// The neighbour that makes the anchor's input, or takes its output, with a port in that array's place.
    fn flank(&self, side: usize, array: &'a Place) -> Result<Flank<'a>, Obstacle> {
        let position = if side == INPUT { self.anchor - 1 } else { self.anchor + 1 };
        let (neighbour, bindings) = (&self.graph.nodes[position], &self.graph.bindings);
        let (None, Fusion::Steps { bound, is_precompiled }) = (own_obstacle(neighbour, bindings), &neighbour.fusion)
        else {
            return Err(own_obstacle(neighbour, bindings).unwrap_or_default());
        };
        let mut wiring = Wiring::of(self.graph, self.flow, position..position + 1);
        let is_the_array = |place: &Place| bindings.same_elements(place, array) && !place.effect.scattered;
        let touches_otherwise = neighbour.places().any(|place| bindings.overlap(place, array) && !is_the_array(place));
        let port = wiring.find(array, bindings).filter(|_| *bound.shape == *array.layout.shape());
        let port = port.filter(|&port| side == OUTPUT || wiring.wires[port].slot.is_written());
        let reason = match port {
            _ if *is_precompiled && self.target.is_cpu() => "a copy or a fill alone needs no compiler",
            _ if bound.routine().is_reduction() => "a reduction does not join a transform",
            None => "the kernel does not pass the transform's array element by element",
            _ if touches_otherwise => "the kernel and the transform overlap in other memory that one writes",
            _ if !self.passes_only_between(side, array) => {
                "the array between them is not a temporary, or a third step uses it too"
            }
            _ if array.layout.overlaps_itself() || array.layout.count() == 0 => {
                "the array between them is empty or overlaps itself"
            }
            Some(port) => {
                self.target.remember(neighbour, bindings);
                open_port(&mut wiring, port, side, array)?;
                let (bound, mut sources) = wiring.finish(bound);
                sources[port] = Source::Absent;
                set_effects(&bound, &mut sources);
                return Ok(Flank { array, kernel: Some((bound, port)), sources });
            }
        };
        Err(reason.to_owned())
    }

    /// Whether the value in the anchor's input, or its output, is read by the next node and by nothing else.
    fn passes_only_between(&self, side: usize, array: &Place) -> bool {
        let producer = if side == INPUT { self.anchor - 1 } else { self.anchor };
        let sources = self.graph.nodes[producer].sources.iter().enumerate();
        let mut holders = sources.filter(|&(operand, source)| match side {
            INPUT => source.place().is_some_and(|place| self.graph.bindings.same_elements(place, array)),
            _ => operand == OUTPUT,
        });
        let is_needed = |operand| {
            self.flow
                .defined_by(producer, operand)
                .is_some_and(|value| value.is_needed_outside(producer + 1..producer + 2))
        };
        !holders.any(|(operand, _)| is_needed(operand))
    }

    fn assemble(&self, flanks: [Flank; 2], in_place: bool) -> Result<Node, Obstacle> {
        let (nodes, bindings) = (&self.graph.nodes, &self.graph.bindings);
        let [first, last] = flanks.each_ref().map(|flank| usize::from(flank.kernel.is_some()));
        let steps: Vec<_> =
            nodes[self.anchor - first..=self.anchor + last].iter().flat_map(|node| node.steps.clone()).collect();
        let mut sources = Vec::new();
        let sides = flanks.map(|Flank { array, kernel, sources: own }| {
            let start = sources.len();
            sources.extend(own);
            Side { dtype: array.dtype, layout: array.layout.clone(), kernel, operands: start..sources.len() }
        });
        let operation = self.target.join(&nodes[self.anchor], sides, &bindings.operands(&sources), in_place)?;
        let node = Node::new(operation, sources, &steps, bindings).map_err(|error| error.to_string())?;
        match self.target.compile(&node, bindings) {
            Ok(()) => Ok(node),
            Err(error) => Err(format!("they cannot be built as one: {}", error.to_string().replace('\n', " "))),
        }
    }
}

impl<'a> Flank<'a> {
    fn bare(array: &'a Place) -> Self {
        Self { array, kernel: None, sources: vec![Source::Array(array.clone())] }
    }
}

/// Keeps a wire as a slot for the anchor to fill or take. If the kernel updates the array in place, a copy between the
/// port and the array does what the slot's own load or store would have done.
fn open_port(wiring: &mut Wiring, port: usize, side: usize, array: &Place) -> Result<(), Obstacle> {
    let (memory, wire) = (wiring.wires.len(), &mut wiring.wires[port]);
    let needs_memory = if side == INPUT { wire.needs_load } else { wire.needs_store };
    wire.needs_store = true;
    if !needs_memory {
        return Ok(());
    }
    let (position, wires) = if side == INPUT { (0, [memory, port]) } else { (wiring.steps.len(), [port, memory]) };
    let copy = copy_step(&wiring.steps[0].text, wires).map_err(|error| error.to_string())?;
    wiring.steps.insert(position, copy);
    let slot = Slot { role: Role::Elements { written: side == OUTPUT }, dtype: array.dtype };
    wiring.wires.push(Wire { slot, source: Source::Array(array.clone()), needs_load: true, needs_store: true });
    Ok(())
}

fn set_effects(bound: &Bound, sources: &mut [Source]) {
    for (slot, source) in sources.iter_mut().enumerate() {
        if let Source::Array(place) = source {
            place.effect = effect_on(bound.routine(), slot);
        }
    }
}

/// Whether the two sides meet in memory that one of them writes. They may do so only element by element, since then
/// each row is finished with before it is written.
fn is_in_place(first: &Flank, second: &Flank, bindings: &Bindings) -> Result<bool, Obstacle> {
    let mut in_place = false;
    for ours in first.sources.iter().filter_map(Source::place) {
        for theirs in second.sources.iter().filter_map(Source::place).filter(|theirs| bindings.conflict(ours, theirs)) {
            let is_by_element = !ours.effect.scattered && !theirs.effect.scattered && !ours.dtype.is_packed();
            let has_one_shape = first.array.dtype == second.array.dtype;
            if !(is_by_element && has_one_shape && bindings.same_elements(ours, theirs)) {
                return Err("the two sides of the transform overlap in memory that one writes".to_owned());
            }
            in_place = true;
        }
    }
    Ok(in_place)
}
