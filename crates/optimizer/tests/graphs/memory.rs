use rung_events::TrapReason;
use rung_optimizer::Options;

use crate::{Fake, Ir, optimize, optimize_on, optimize_with};

const LOAD_X: &str = "Load Int field+8";
const STORE_X: &str = "Store Int field+8";

/// How often each branch is taken and not taken. A loop is left by a branch that is taken.
fn with_profile(name: &str, branches: [u32; 2]) -> Ir {
    optimize_on(name, &Fake { branches: Some(branches), ..Fake::default() })
}

#[test]
fn objects_that_meet_in_a_variable_are_not_allocated() {
    optimize("mergedObjects").has(0, "New");
    with_profile("carriedObject", [10, 990]).has(0, "New");
    with_profile("linkedObjects", [10, 990]).has_in_loops(1, "New");
}

#[test]
fn an_allocation_moves_only_to_a_path_that_is_rarer() {
    let frequency_of_allocation = |branches| {
        let graph = with_profile("escapesInOneArm", branches).0.graph;
        let allocates = |block: &&rung_optimizer::ir::BlockData| {
            block.nodes.iter().any(|&it| graph[it].op.to_string().starts_with("New"))
        };
        graph.blocks.values().filter(allocates).map(|block| block.frequency).sum::<f32>()
    };
    assert!(frequency_of_allocation([990, 10]) < 0.02);
    assert_eq!(frequency_of_allocation([10, 990]), 1.0);
}

#[test]
fn a_value_that_every_path_knows_is_not_loaded() {
    optimize("storedInBothArms").has(0, LOAD_X);
    with_profile("keptRoundLoop", [10, 990]).has_in_loops(0, LOAD_X);
}

#[test]
fn where_memory_is_as_quick_a_field_that_is_only_added_to_stays_there() {
    let host = Fake { branches: Some([10, 990]), ..Fake::default() };
    let ir = |name| optimize_with(name, &host, Options { renames_memory: true, ..Options::default() });
    assert!(ir("keptRoundLoop").count(LOAD_X, 1) > 0);
    ir("alsoReadRoundLoop").has_in_loops(0, LOAD_X);
}

#[test]
fn a_dear_value_that_the_hot_path_has_is_made_on_the_other() {
    let divisions_per_call = |branches| {
        let graph = with_profile("quotientInOneArm", branches).0.graph;
        let count = |nodes: &[_]| nodes.iter().filter(|&&it| graph.nodes[it].op.to_string().starts_with("Div")).count();
        graph.blocks.values().map(|block| block.frequency * count(&block.nodes) as f32).sum::<f32>()
    };
    assert!(divisions_per_call([10, 990]) < 1.01);
    assert!(divisions_per_call([990, 10]) > 1.005);
}

#[test]
fn a_sum_is_not_kept_through_a_loop_but_a_product_is() {
    let of_parameters = |name, op: &str| {
        let graph = optimize(name).0.graph;
        let nodes = graph.blocks.values().flat_map(|block| &block.nodes).map(|&node| &graph[node]);
        let is_parameter = |&input| matches!(graph.nodes[input].op, rung_optimizer::ir::Op::Parameter(_));
        nodes.filter(|node| node.op.to_string().starts_with(op) && node.inputs.iter().all(is_parameter)).count()
    };
    assert_eq!(of_parameters("sumAroundLoop", "Add"), 2);
    assert_eq!(of_parameters("productAroundLoop", "Mul"), 1);
}

#[test]
fn nothing_else_writes_an_array_that_was_never_handed_out() {
    optimize("readAroundPrivate").has(0, "Load Int element");
    optimize("readAroundShared").has(1, "Load Int element");
}

#[test]
fn an_overwritten_store_goes_unless_it_can_be_seen() {
    optimize("overwritten").has(2, STORE_X);
    optimize("overwrittenAfterCheck").has(2, STORE_X);
    optimize("overwrittenAfterRead").has(2, STORE_X);
}

#[test]
fn an_element_goes_back_into_its_array_unchecked() {
    let host = Fake { failed: vec![TrapReason::UnseenClass], ..Fake::default() };
    optimize_on("swapInField", &host).has(0, "Guard ArrayStore");
    optimize_on("storeInField", &host).has(1, "Guard ArrayStore");
}
