//! `--cost-table` measures the rows that are asked for. No test looks at how long anything took.

use crate::support;

#[test]
fn each_chosen_row_has_a_time_for_each_tier_and_a_pipe_gets_no_progress_bar() {
    let outcome = support::run(support::rung().args(["--cost-table", "--cost-only", "long divide,LAMBDA"]));
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    let rows: Vec<Vec<_>> = outcome
        .stdout
        .lines()
        .skip(1)
        .map(|line| line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect())
        .collect();
    let rows: Vec<_> = rows.iter().filter(|row| !row.is_empty()).collect();
    assert_eq!(rows.iter().map(|row| row[0]).collect::<Vec<_>>(), ["Arithmetic", "long divide", "Calls", "lambda"]);
    assert_eq!(rows[0][1..], ["tier 0", "tier 1", "tier 2"]);
    for row in [rows[1], rows[3]] {
        assert_eq!(row[1..].iter().filter(|cell| cell.parse::<f64>().is_ok_and(f64::is_finite)).count(), 3, "{row:?}");
    }
}

#[test]
fn a_word_that_no_row_has_is_refused() {
    let outcome = support::run(support::rung().args(["--cost-table", "--cost-only", "teleport"]));
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(1), ""));
    assert!(outcome.stderr.contains("--cost-only teleport: no row") && outcome.stderr.contains("Calls"), "{outcome:?}");
}
