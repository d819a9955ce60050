//! What a user is told when the VM crashes or runs out of room.

use crate::run_line;

#[test]
fn a_crash_names_the_java_frames_and_leaves_the_log_whole() {
    let (outcome, events) = run_line("--sync-compile Ending crash");
    assert_eq!(outcome.status, None, "{outcome:?}");
    assert!(outcome.stderr.starts_with("vm-cli: crashed with signal 11"), "{outcome:?}");
    assert!(outcome.stderr.contains("called from Ending::main"), "{outcome:?}");
    assert!(events.iter().any(|event| event["method"] == "Ending::hot"));
}

#[test]
fn a_stale_address_faults_only_under_the_heap_verifier() {
    assert_eq!(run_line("Ending stale").0.status, Some(0));
    let (outcome, _) = run_line("--verify heap Ending stale");
    assert!(outcome.status.is_none() && outcome.stderr.contains("the reference is stale"), "{outcome:?}");
}

#[test]
fn full_metadata_is_an_error_that_unloading_cures() {
    let (outcome, _) = run_line("-Xmx1g HugeClasses");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(0), "Metaspace after 3 classes\nHuge\n"), "{outcome:?}");
}
