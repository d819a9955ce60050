//! Compiles seeded random graphs and runs them, against a plain evaluator of the same graphs.
//!
//! At every safepoint the stand-in runtime moves all objects by the reference maps, and reads the frame state by the
//! deoptimization tables. Both runs must see the same values there, and leave the same heap.

mod evaluator;
mod generator;
mod machine;
mod world;

use std::mem::take;

use rung_masm::Cpu;
use rung_optimizer::ir::verify;

use crate::generator::generate;
use crate::machine::Machine;

fn compare(seeds: std::ops::Range<u64>, statements: usize) {
    let mut machine = Machine::lock();
    let (mut observations, mut polls, mut returns) = (0, 0, 0);
    for seed in seeds.clone() {
        let (graph, arguments) = generate(seed, statements, machine.metadata());
        verify(&graph).unwrap_or_else(|fault| panic!("seed {seed}: {fault}\n{graph}"));
        let mut expected = evaluator::run(&graph, &arguments, machine.metadata());
        let cpu = if seed % 3 == 0 { Cpu::default() } else { Cpu::detect().unwrap() };
        let mut found =
            machine.run(&graph, &arguments, cpu).unwrap_or_else(|fault| panic!("seed {seed}: {fault:?}\n{graph}"));
        // Compiled code may leave out some of a loop's polls.
        let (mut due, made) = (take(&mut expected.polled).into_iter(), take(&mut found.polled));
        assert!(made.iter().all(|poll| due.any(|it| it == *poll)), "seed {seed}: a wrong state at a poll\n{graph}");
        polls += made.len();
        let difference = expected.seen.iter().zip(&found.seen).position(|(a, b)| a != b);
        let difference = difference.map(|index| (index, &expected.seen[index], &found.seen[index]));
        assert!(expected == found, "seed {seed}: expected, found: {difference:x?}\n{graph}");
        observations += expected.seen.len();
        returns += usize::from(expected.result.is_some());
    }
    assert!(
        polls > 0 && observations > seeds.clone().count() && (1..seeds.count()).contains(&returns),
        "the programs are trivial"
    );
}

#[test]
fn small_graphs() {
    compare(0..1500, 8);
}

#[test]
fn graphs_with_more_values_than_registers() {
    compare(2000..2300, 120);
}

#[test]
fn graphs_of_thousands_of_nodes() {
    compare(3000..3006, 3000);
}
