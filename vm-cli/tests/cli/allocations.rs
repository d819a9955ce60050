//! What escape analysis saves, in bytes that a thread really allocates, and what it reports.

use std::sync::LazyLock;

use serde_json::Value;

struct Run {
    stdout: String,
    events: Vec<Value>,
}

fn run(options: &str) -> Run {
    let (outcome, events) =
        crate::run_line(&format!("--sync-compile --dont-inline Escaping$$Lambda*::* {options} Escaping"));
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    Run { stdout: outcome.stdout, events }
}

static OPTIMIZED: LazyLock<Run> = LazyLock::new(|| run(""));

impl Run {
    fn bytes_per_call(&self, method: &str) -> f64 {
        self.stdout.lines().find_map(|line| line.strip_prefix(method)).unwrap().trim().parse().unwrap()
    }

    /// The allocation decisions of the method's last compile.
    fn decisions(&self, method: &str) -> Vec<(&str, &str)> {
        let own = self.events.iter().rev().filter(|event| event["method"] == format!("Escaping::{method}"));
        let last =
            own.take_while(|event| event["event"] != "compile").filter(|event| event["pass"] == "remove-allocations");
        last.map(|event| (event["reason"].as_str().unwrap(), event["detail"].as_str().unwrap())).collect()
    }
}

#[test]
fn objects_that_seldom_or_never_escape_cost_under_a_byte_a_call() {
    let plain = run("--disable-pass remove-allocations");
    for method in ["rarelyEscapes", "carriedRoundLoop", "carriedFromField", "caughtNearby", "lockedLocally"] {
        assert!(OPTIMIZED.bytes_per_call(method) < 1.0, "{}", OPTIMIZED.stdout);
        assert!(plain.bytes_per_call(method).round() >= 24.0, "{}", plain.stdout);
    }
    assert!(OPTIMIZED.bytes_per_call("rarelyEscapes") > 0.0);
    assert!(matches!(plain.decisions("rarelyEscapes")[..], [("allocation_kept", why)] if why.contains("did not look")));
}

#[test]
fn each_allocation_that_is_left_has_one_decision() {
    assert_eq!(OPTIMIZED.bytes_per_call("alwaysEscapes").round(), 24.0);
    for (method, expected) in [("alwaysEscapes", "allocation_kept"), ("rarelyEscapes", "allocation_moved")] {
        let [(reason, detail)] = OPTIMIZED.decisions(method)[..] else { panic!("{:?}", OPTIMIZED.decisions(method)) };
        assert_eq!(reason, expected);
        assert!(detail.starts_with("new Escaping$Point") && detail.contains("static field"), "{detail}");
    }
    let locked = OPTIMIZED.decisions("lockedLocally");
    assert!(locked.contains(&("allocation_removed", "new int[] removed: it never escapes")), "{locked:?}");
    assert!(locked.iter().any(|decision| decision.0 == "lock_removed"), "{locked:?}");
}
