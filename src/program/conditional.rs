//! A node that holds a graph of its own, and runs it if, or for as long as, a flag in the device's memory says so.

use super::describe::describe_nodes;
use super::direct::{Arena, Direct};
use super::graph::{Bindings, Graph, Node, Place, Region, Source};
use super::optimise::{Shapes, optimise};
use crate::backend::{Condition, Op};
use crate::base::Result;
use crate::kernel::Operand;
use crate::ops::{Effect, Key, Operation, Outputs, Plan};
use crate::runtime::{Storage, Stream, Work};
use smallvec::SmallVec;
use std::collections::HashMap;
use std::sync::Arc;

/// Its operands are the flag, and then each array and marked scalar that the body shares with the graph around it.
#[derive(Clone)]
struct Conditional(Arc<Body>);

struct Body {
    condition: Condition,
    graph: Graph,
    arena: Arena,
    /// What each operand is to the body's graph.
    ports: Vec<Port>,
}

enum Port {
    Flag,
    Array { region: usize, is_written: bool },
    Scalar { mark: usize },
}

struct ConditionalPlan {
    body: Arc<Body>,
    direct: Direct,
}

/// The operation that runs `nodes` under a condition, and its operands. `temporary_bytes` gives the size of each of the
/// outer regions that only these nodes can see.
pub fn enclose(
    stream: &Stream,
    outer: &Bindings,
    mut nodes: Vec<Node>,
    temporary_bytes: impl Fn(usize) -> Option<u64>,
    (flag, condition): (Source, Condition),
) -> Result<(Arc<dyn Operation>, Vec<Source>)> {
    // The body numbers only the regions that it uses, so that its passes take no longer in a large program.
    let (mut bindings, mut outer_regions) =
        (Bindings { regions: Vec::new(), scalars: outer.scalars.clone() }, Vec::new());
    let mut numbers = HashMap::new();
    for place in nodes.iter_mut().flat_map(Node::places_mut) {
        place.region = *numbers.entry(place.region).or_insert_with(|| {
            bindings
                .regions
                .push(Region { temporary_bytes: temporary_bytes(place.region), ..outer.regions[place.region] });
            outer_regions.push(place.region);
            outer_regions.len() - 1
        });
    }
    let mut graph = optimise(stream, &Graph { nodes, bindings }, Shapes::Varying)?;
    let (ports, sources) = open_ports(&mut graph, &outer_regions, flag);
    let body = Body { condition, arena: Arena::of(&graph), graph, ports };
    Ok((Arc::new(Conditional(Arc::new(body))), sources))
}

/// Gives each view that the body shares a region of its own, which starts at the view's first element.
fn open_ports(graph: &mut Graph, outer_regions: &[usize], flag: Source) -> (Vec<Port>, Vec<Source>) {
    let (mut ports, mut sources) = (vec![Port::Flag], vec![flag]);
    let (mut port_of_view, mut has_port) = (HashMap::new(), vec![false; graph.bindings.scalars.len()]);
    for source in graph.nodes.iter_mut().flat_map(|node| &mut node.sources) {
        match source {
            Source::Marked(mark) if !std::mem::replace(&mut has_port[*mark], true) => {
                ports.push(Port::Scalar { mark: *mark });
                sources.push(source.clone());
            }
            Source::Array(place) if !graph.bindings.is_temporary(place.region) => {
                let view = (place.region, place.offset, place.dtype, place.layout.clone());
                let number = *port_of_view.entry(view).or_insert(ports.len());
                if number == ports.len() {
                    let base = graph.bindings.view(place).at;
                    ports.push(Port::Array { region: graph.bindings.regions.len(), is_written: false });
                    sources.push(Source::Array(Place { region: outer_regions[place.region], ..place.clone() }));
                    graph.bindings.regions.push(Region { base, temporary_bytes: None });
                }
                if let Port::Array { region, is_written } = &mut ports[number] {
                    *is_written |= place.effect.writes;
                    (place.region, place.offset) = (*region, 0);
                }
            }
            _ => {}
        }
    }
    (ports, sources)
}

impl Operation for Conditional {
    fn key(&self) -> Option<Key> {
        None
    }

    fn operand_name(&self, position: usize) -> String {
        if position == 0 { "the condition".to_owned() } else { "an array of the body".to_owned() }
    }

    fn describe(&self) -> String {
        let steps = describe_nodes(&self.0.graph).lines().map(|line| format!("\n     {line}")).collect::<String>();
        format!("{}:{steps}", format!("{:?}", self.0.condition).to_lowercase())
    }

    fn effect(&self, position: usize) -> Effect {
        // The body may not run at all, so even what it overwrites may keep its value.
        let writes = matches!(self.0.ports[position], Port::Array { is_written: true, .. });
        Effect { reads: true, writes, scattered: true }
    }

    fn is_pure(&self) -> bool {
        self.0.graph.nodes.iter().all(|node| node.operation.is_pure())
    }

    fn waits(&self) -> bool {
        self.0.graph.nodes.iter().any(Node::is_checked)
    }

    fn reports_faults(&self) -> bool {
        self.0.graph.nodes.iter().any(|node| node.operation.reports_faults())
    }

    fn infer(&self, _: &[Operand]) -> Result<Outputs> {
        Ok(Outputs::new())
    }

    fn retain(&self, _: &Stream, _: &[Operand]) -> Result<Arc<dyn Operation>> {
        Ok(Arc::new(self.clone()))
    }

    fn plan(&self, _: &mut Work, _: &[Operand], _: Option<Box<dyn Plan>>) -> Result<Box<dyn Plan>> {
        Ok(Box::new(ConditionalPlan { body: self.0.clone(), direct: Direct::new(&self.0.graph) }))
    }
}

impl Plan for ConditionalPlan {
    fn submit(&mut self, work: &mut Work, operands: &[Operand]) -> Result<()> {
        let (Body { condition, graph, arena, ports }, mut flag) = (&*self.body, 0);
        for pair in ports.iter().zip(operands) {
            match pair {
                (Port::Flag, Operand::Array(view)) => flag = view.pointer(),
                (Port::Array { region, .. }, Operand::Array(view)) => {
                    self.direct.bindings.regions[*region].base = view.at
                }
                (Port::Scalar { mark }, Operand::Scalar(scalar)) => self.direct.bindings.scalars[*mark] = *scalar,
                _ => bail!(Internal, "a conditional's operand is not of its port's kind"),
            }
        }
        self.direct.borrow_arena(work, arena)?;
        if !(work.is_live() && graph.nodes.iter().any(Node::is_checked)) {
            let body = work.gather(|work| self.direct.submit(work, &graph.nodes))?;
            // SAFETY: the body's ops use the operands and the work's scratch, and the flag is an operand.
            return unsafe { work.submit(Op::Conditional { condition: *condition, flag, body }) };
        }
        // A checked kernel waits for its verdict, so the host runs the body itself.
        let read_flag = |work: &mut Work| {
            let mut byte = 0u8;
            // SAFETY: the flag is one byte of an operand, and the work is live.
            unsafe { work.download(flag, &raw mut byte as u64, 1).map(|()| byte) }
        };
        condition.drive(work, read_flag, |work| self.direct.submit(work, &graph.nodes))
    }

    fn add_own_storage<'a>(&'a self, found: &mut SmallVec<[&'a Storage; 8]>) {
        self.direct.add_own_storage(found);
    }
}
