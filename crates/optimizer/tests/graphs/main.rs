//! From Java source to an optimized graph, over a fake VM. Each test asserts the one fact that it is about.

mod fake;
mod inlining;
mod loops;
mod memory;
mod passes;
mod receivers;
mod speculation;

use fake::Fake;
use rung_optimizer::ir::Cfg;
use rung_optimizer::{Optimized, Options};

struct Ir(Optimized);

fn optimize_with(name: &str, host: &Fake, options: Options) -> Ir {
    let options = Options { verify: true, record_inlining: true, ..options };
    Ir(rung_optimizer::optimize(host, &options, fake::sample(name), None).unwrap())
}

fn optimize_on(name: &str, host: &Fake) -> Ir {
    optimize_with(name, host, Options::default())
}

fn optimize(name: &str) -> Ir {
    optimize_on(name, &Fake::default())
}

impl Ir {
    fn count(&self, op: &str, min_depth: u32) -> usize {
        let (graph, cfg) = (&self.0.graph, Cfg::compute(&self.0.graph));
        let blocks = cfg.order.iter().filter(|&&block| cfg.loop_depth(block) >= min_depth);
        let nodes = blocks.flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes));
        nodes.filter(|&&node| graph[node].op.to_string().starts_with(op)).count()
    }

    /// Asserts how many nodes have an op whose text starts with `op`.
    #[track_caller]
    fn has(&self, count: usize, op: &str) -> &Self {
        assert_eq!(self.count(op, 0), count, "{op} in\n{}", self.0.graph);
        self
    }

    #[track_caller]
    fn has_in_loops(&self, count: usize, op: &str) -> &Self {
        assert_eq!(self.count(op, 1), count, "{op} in the loops of\n{}", self.0.graph);
        self
    }
}
