//! Walking a graph that may have cycles, and chains of any length.

use foldhash::HashSet;
use std::hash::Hash;

/// All that can be reached from the roots, each once and after its successors, but for cycles. Roots and successors are
/// taken in their order.
pub fn post_order<N: Copy + Eq + Hash>(
    roots: impl IntoIterator<Item = N>,
    successors: impl Fn(N) -> Vec<N>,
) -> Vec<N> {
    let mut order = Vec::new();
    let mut met = HashSet::default();
    let mut pending: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
    pending.reverse();
    while let Some((node, has_its_successors)) = pending.pop() {
        if has_its_successors {
            order.push(node);
        } else if met.insert(node) {
            pending.push((node, true));
            pending.extend(successors(node).into_iter().rev().map(|successor| (successor, false)));
        }
    }
    order
}
