//! Communities of a weighted graph, by the Louvain method with its levels refined on the way back down.

const SEED: u64 = 1;
/// Bounds the sweeps over one level; nearly all the gain comes in the first few.
const MAX_SWEEPS: usize = 32;

/// Undirected, with each edge listed at both its ends.
pub struct Graph {
    neighbours: Vec<Vec<(usize, f64)>>,
    /// By node: the weight of its edges, those inside it included.
    degrees: Vec<f64>,
}

impl Graph {
    /// From directed edges, whose weights add up. An edge from a node to itself is left out.
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = (usize, usize, f64)>) -> Self {
        let mut neighbours = vec![Vec::new(); nodes];
        for (from, to, weight) in edges.into_iter().filter(|(from, to, _)| from != to) {
            neighbours[from].push((to, weight));
            neighbours[to].push((from, weight));
        }
        for list in &mut neighbours {
            list.sort_unstable_by_key(|&(node, _)| node);
            list.dedup_by(|later, kept| {
                kept.1 += if later.0 == kept.0 { later.1 } else { 0.0 };
                later.0 == kept.0
            });
        }
        let degrees = neighbours.iter().map(|list| list.iter().map(|&(_, weight)| weight).sum()).collect();
        Self { neighbours, degrees }
    }

    pub fn degree(&self, node: usize) -> f64 {
        self.degrees[node]
    }

    /// The share of the weight that stays within communities, less the share that would by chance.
    pub fn modularity(&self, communities: &[usize]) -> f64 {
        let total: f64 = self.degrees.iter().sum();
        if total == 0.0 {
            return 0.0;
        }
        let inside = self.edges().filter(|&(from, to, _)| communities[from] == communities[to]);
        let expected: f64 = self.totals(communities).iter().map(|degree| (degree / total).powi(2)).sum();
        2.0 * inside.map(|(.., weight)| weight).sum::<f64>() / total - expected
    }

    /// Each node's community, numbered from 0: the best of some seeded attempts.
    pub fn communities(&self, attempts: usize) -> Vec<usize> {
        let mut random = fastrand::Rng::with_seed(SEED);
        let found =
            (0..attempts.max(1)).map(|_| self.partition(&mut random)).map(|found| (self.modularity(&found), found));
        found.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, found)| found).unwrap_or_default()
    }

    /// Each edge once.
    fn edges(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let lists = self.neighbours.iter().enumerate();
        lists.flat_map(|(from, list)| {
            list.iter().filter(move |&&(to, _)| from < to).map(move |&(to, weight)| (from, to, weight))
        })
    }

    fn totals(&self, communities: &[usize]) -> Vec<f64> {
        let mut totals = vec![0.0; self.degrees.len()];
        communities.iter().zip(&self.degrees).for_each(|(&community, degree)| totals[community] += degree);
        totals
    }

    fn partition(&self, random: &mut fastrand::Rng) -> Vec<usize> {
        let mut communities: Vec<usize> = (0..self.degrees.len()).collect();
        self.move_nodes(&mut communities, random);
        let count = renumber(&mut communities);
        if count == communities.len() {
            return communities;
        }
        let mut merged =
            Self::new(count, self.edges().map(|(from, to, weight)| (communities[from], communities[to], weight)));
        merged.degrees = self.totals(&communities)[..count].to_vec();
        let coarse = merged.partition(random);
        communities.iter_mut().for_each(|community| *community = coarse[*community]);
        self.move_nodes(&mut communities, random);
        renumber(&mut communities);
        communities
    }

    /// Moves each node to the neighbouring community that gains most from it, until none does.
    fn move_nodes(&self, communities: &mut [usize], random: &mut fastrand::Rng) {
        let total: f64 = self.degrees.iter().sum();
        let mut totals = self.totals(communities);
        let mut order: Vec<usize> = (0..communities.len()).collect();
        random.shuffle(&mut order);
        let mut ties = vec![0.0; communities.len()];
        let mut is_due = vec![true; communities.len()];
        for _ in 0..MAX_SWEEPS {
            for &node in &order {
                if !std::mem::take(&mut is_due[node]) {
                    continue;
                }
                let (own, neighbours) = (communities[node], &self.neighbours[node]);
                neighbours.iter().for_each(|&(other, weight)| ties[communities[other]] += weight);
                totals[own] -= self.degrees[node];
                let gain = |community: usize| ties[community] - totals[community] * self.degrees[node] / total;
                let nearby = neighbours.iter().map(|&(other, _)| communities[other]);
                let best = nearby.fold(own, |best, other| if gain(other) > gain(best) { other } else { best });
                totals[best] += self.degrees[node];
                for &(other, _) in neighbours {
                    ties[communities[other]] = 0.0;
                    is_due[other] |= best != own && communities[other] != best;
                }
                communities[node] = best;
            }
        }
    }
}

/// Numbers the communities in order of appearance, and counts them.
fn renumber(communities: &mut [usize]) -> usize {
    let mut numbers = vec![None; communities.len()];
    let mut count = 0;
    for community in communities {
        *community = *numbers[*community].get_or_insert_with(|| {
            count += 1;
            count - 1
        });
    }
    count
}
