//! petgraph's visit traits on the mapping, so that its algorithms run without building a graph.

use std::iter::Map;
use std::ops::Range;

use petgraph::visit::{
    Data, EdgeCount, EdgeRef, GraphBase, GraphProp, IntoEdgeReferences, IntoEdges, IntoEdgesDirected, IntoNeighbors,
    IntoNeighborsDirected, IntoNodeIdentifiers, NodeCompactIndexable, NodeCount, NodeIndexable, Visitable,
};
use petgraph::{Directed, Direction};
use rustc_hash::FxHashSet;

use super::{AllEdges, Edges, Snapshot};
use crate::{Edge, NodeId};

impl GraphBase for Snapshot {
    type NodeId = NodeId;
    type EdgeId = Edge;
}

impl GraphProp for Snapshot {
    type EdgeType = Directed;
}

impl Data for Snapshot {
    type NodeWeight = ();
    type EdgeWeight = Edge;
}

impl EdgeRef for Edge {
    type NodeId = NodeId;
    type EdgeId = Self;
    type Weight = Self;

    fn source(&self) -> NodeId {
        self.src
    }

    fn target(&self) -> NodeId {
        self.dst
    }

    fn weight(&self) -> &Self {
        self
    }

    fn id(&self) -> Self {
        *self
    }
}

impl NodeCount for Snapshot {
    fn node_count(&self) -> usize {
        self.node_count()
    }
}

impl EdgeCount for Snapshot {
    fn edge_count(&self) -> usize {
        self.edge_count()
    }
}

impl NodeIndexable for Snapshot {
    fn node_bound(&self) -> usize {
        self.node_count()
    }

    fn to_index(&self, id: NodeId) -> usize {
        id.index()
    }

    fn from_index(&self, index: usize) -> NodeId {
        NodeId(index as u32)
    }
}

impl NodeCompactIndexable for Snapshot {}

impl Visitable for Snapshot {
    /// A set rather than a bitmap, so that a short walk costs nothing in proportion to the graph.
    type Map = FxHashSet<NodeId>;

    fn visit_map(&self) -> Self::Map {
        FxHashSet::default()
    }

    fn reset_map(&self, map: &mut Self::Map) {
        map.clear();
    }
}

impl IntoNodeIdentifiers for &Snapshot {
    type NodeIdentifiers = Map<Range<u32>, fn(u32) -> NodeId>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        (0..self.node_count() as u32).map(NodeId)
    }
}

impl<'a> IntoNeighbors for &'a Snapshot {
    type Neighbors = Map<Edges<'a>, fn(Edge) -> NodeId>;

    fn neighbors(self, id: NodeId) -> Self::Neighbors {
        self.neighbors_directed(id, Direction::Outgoing)
    }
}

impl<'a> IntoNeighborsDirected for &'a Snapshot {
    type NeighborsDirected = Map<Edges<'a>, fn(Edge) -> NodeId>;

    fn neighbors_directed(self, id: NodeId, direction: Direction) -> Self::NeighborsDirected {
        self.edges_of(id, direction).map(match direction {
            Direction::Outgoing => |edge: Edge| edge.dst,
            Direction::Incoming => |edge: Edge| edge.src,
        })
    }
}

impl<'a> IntoEdgeReferences for &'a Snapshot {
    type EdgeRef = Edge;
    type EdgeReferences = AllEdges<'a>;

    fn edge_references(self) -> AllEdges<'a> {
        self.all_edges()
    }
}

impl<'a> IntoEdges for &'a Snapshot {
    type Edges = Edges<'a>;

    fn edges(self, id: NodeId) -> Edges<'a> {
        self.outgoing(id)
    }
}

impl<'a> IntoEdgesDirected for &'a Snapshot {
    type EdgesDirected = Edges<'a>;

    fn edges_directed(self, id: NodeId, direction: Direction) -> Edges<'a> {
        self.edges_of(id, direction)
    }
}
