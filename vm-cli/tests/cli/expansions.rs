//! The log says which library calls were spelled out, and which were not.

fn reasons(options: &str, method: &str) -> Vec<String> {
    let (outcome, events) = crate::run_line(&format!("--sync-compile {options} Expansions"));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    let decisions = events.iter().filter(|it| it["pass"] == "expand-library-calls" && it["method"] == method);
    decisions.map(|decision| decision["reason"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn calls_are_expanded_where_their_operands_are_known() {
    let expanded = ["clone_unrolled", "rows_allocated_inline", "chosen_without_branch", "power_as_product"];
    assert_eq!(reasons("", "Expansions::known"), expanded);
    assert_eq!(reasons("", "Expansions::unknown"), ["clone_called", "rows_allocated_by_runtime"]);
    assert!(reasons("--disable-pass expand-library-calls", "Expansions::known").is_empty());
}
