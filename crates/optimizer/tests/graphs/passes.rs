use rung_events::TrapReason;
use rung_optimizer::Options;

use crate::{Fake, Ir, optimize, optimize_with};

const LOAD_X: &str = "Load Int field+8";
const NULL_CHECK: &str = "Guard NullPointer";
const BOUNDS_CHECK: &str = "Guard IndexOutOfBounds";

/// Loops are left on one trip in 100.
fn with_long_loops(name: &str, failed: &[TrapReason]) -> Ir {
    let host = Fake { branches: Some([10, 990]), failed: failed.to_vec(), ..Fake::default() };
    let disabled_passes = ["peel-loops", "unroll-loops"].map(String::from).to_vec();
    optimize_with(name, &host, Options { disabled_passes, ..Default::default() })
}

#[test]
fn constants_and_identities_fold() {
    optimize("constants").has(0, "Add").has(0, "Mul").has(0, "And");
}

#[test]
fn equal_values_are_shared_only_where_one_dominates() {
    optimize("repeatedProduct").has(1, "Mul");
    optimize("productsInBothArms").has(2, "Mul");
}

#[test]
fn dead_arithmetic_goes_but_its_check_stays() {
    optimize("unusedResults").has(0, "Mul").has(0, "Div").has(1, "Guard DivideByZero");
}

#[test]
fn a_variable_that_is_only_copied_needs_no_phi() {
    optimize("unchangedInLoop").has(1, "Phi");
}

#[test]
fn a_constant_divisor_becomes_a_factor_unless_the_pass_is_off() {
    optimize("byTen").has(0, "Div").has(1, "Mul");
    let options = Options { disabled_passes: vec!["multiply-to-divide".to_owned()], ..Options::default() };
    optimize_with("byTen", &Fake::default(), options).has(1, "Div");
}

#[test]
fn loads_are_reused() {
    optimize("readTwice").has(1, LOAD_X);
    optimize("readAfterStore").has(0, LOAD_X);
}

#[test]
fn loads_are_not_reused_across_what_may_write() {
    for name in ["readAroundVolatile", "readAroundCall", "readAroundAlias", "readAroundLock"] {
        optimize(name).has(2, LOAD_X);
    }
}

#[test]
fn a_check_goes_only_if_every_path_has_made_it() {
    optimize("checkedTwice").has(2, NULL_CHECK);
    optimize("checkedInOneArm").has(2, NULL_CHECK);
}

#[test]
fn instanceof_answers_a_cast_to_the_same_class_only() {
    optimize("castAfterTest").has(0, "Guard").has(2, "Branch");
    optimize("castToAnother").has(1, "Guard ClassCast");
}

#[test]
fn a_counter_within_the_length_needs_no_bounds_check() {
    optimize("sum").has(0, BOUNDS_CHECK).has(0, "Guard HoistedGuard unless Lt");
    with_long_loops("sumDown", &[]).has_in_loops(0, "Guard");
    with_long_loops("sumOneTooFar", &[TrapReason::HoistedGuard]).has_in_loops(1, BOUNDS_CHECK);
}

#[test]
fn a_linear_index_is_checked_ahead_of_the_loop_until_that_fails() {
    with_long_loops("sumWindow", &[]).has_in_loops(0, "Guard").has(1, "Guard HoistedGuard unless Lt");
    with_long_loops("sumWindow", &[TrapReason::HoistedGuard]).has_in_loops(1, BOUNDS_CHECK);
    with_long_loops("gather", &[]).has_in_loops(1, BOUNDS_CHECK);
}

#[test]
fn an_invariant_load_leaves_its_loop_but_never_its_guard() {
    with_long_loops("invariant", &[]).has(1, LOAD_X).has_in_loops(0, LOAD_X);
    with_long_loops("invariant", &[TrapReason::HoistedGuard]).has_in_loops(1, LOAD_X);
}

#[test]
fn a_load_stays_in_a_loop_that_may_change_it() {
    with_long_loops("written", &[]).has_in_loops(1, LOAD_X);
    optimize("spin").has_in_loops(1, "Load Int field+24 Ordered").has_in_loops(1, "Poll");
}

#[test]
fn objects_that_stay_local_are_not_allocated() {
    optimize("localObjects").has(0, "New").has(0, "Load");
    optimize("localArray").has(0, "New").has(0, "Store");
    optimize("escapingObject").has(1, "New");
}

#[test]
fn an_inlined_predicate_is_tested_once() {
    optimize("testsFlag").has(1, "Branch").has(0, "Phi").has(0, "Select");
}
