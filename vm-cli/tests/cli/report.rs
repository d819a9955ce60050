//! `--report`, in a browser. The screenshots are left in `target/tmp`.

use std::path::Path;

use crate::browser::Browser;
use crate::explain::RECORDED;
use crate::support::{compile, java_sources, run, rung};
use crate::{SOURCES, assert_has};

/// The page has asked for nothing but itself, and nothing has gone wrong in it.
fn assert_self_contained(browser: &Browser) {
    let events = |name: &str| browser.events.iter().filter(|event| event["method"] == name).collect::<Vec<_>>();
    assert_eq!(events("Network.requestWillBeSent").len(), 1);
    assert_eq!([events("Runtime.exceptionThrown"), events("Log.entryAdded")], [[&serde_json::Value::Null; 0]; 2]);
}

fn search(browser: &mut Browser, words: &str) {
    browser.press("/");
    words.chars().for_each(|key| browser.press(&key.to_string()));
    browser.press("Enter");
}

#[test]
fn the_report_of_the_javac_workload_is_small_and_works_by_keyboard() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    let workload = Path::new(env!("CARGO_MANIFEST_DIR")).join("../workloads/javac");
    let classes = compile(&java_sources(&workload), "javac-workload");
    let outcome = run(rung().arg("--report").arg(&page).arg("-cp").arg(classes).args(["Driver", "5"]));
    assert_eq!(outcome.status, Some(0), "{outcome:?}");
    assert!(page.metadata().unwrap().len() < 10_000_000);

    let browser = &mut Browser::open(&page);
    browser.prefer("light");
    assert_has(&browser.text("#findings"), &["Findings", "tier 2 compiles", "samples"]);
    browser.screenshot("report-findings");

    search(browser, "javatokenizer::readtoken");
    assert_eq!(browser.text("#method-name"), "com.sun.tools.javac.parser.JavaTokenizer::readToken");
    assert_has(&browser.text("#view"), &["public Token readToken()"]);
    browser.screenshot("report-source");

    search(browser, "inlined:");
    let first = browser.text("#method-name");
    browser.press("ArrowDown");
    assert_ne!(browser.text("#method-name"), first);
    browser.press("Tab");
    browser.press("ArrowRight");
    assert_has(&browser.text("#view"), &["The calls in ", "inlined: "]);
    browser.screenshot("report-inlining");
    browser.evaluate("methods.open(data.methods.findIndex((method) => method.code.length > 0))");
    browser.evaluate("byId('tab-code').click()");
    assert_has(&browser.text("#view"), &["; tier 2 code", " mov ", "%"]);

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = browser.evaluate(background);
    browser.prefer("dark");
    assert_ne!(browser.evaluate(background), light);
    browser.screenshot("report-code");

    browser.press("Tab");
    browser.evaluate("byId('chart').focus()");
    browser.press("ArrowRight");
    assert_has(&browser.text("#moment"), &["At 0", "compiles for tier 1"]);
    browser.press("Tab");
    let widest = "[...byId('frames').children].filter((frame) => frame.style.width === '100%').length";
    browser.press("ArrowDown");
    browser.press("Enter");
    assert!(browser.evaluate(widest).as_u64() > Some(1));
    assert_has(&browser.text("#frame"), &["% of the time"]);
    browser.press("Escape");
    assert_eq!(browser.text("#frame"), "all: 100.0% of the time");
    browser.evaluate("byId('timeline').scrollIntoView()");
    browser.screenshot("report-flame");

    browser.evaluate("byId('theme').click()");
    assert_eq!(browser.evaluate(background), light);
    assert_self_contained(browser);
}

#[test]
fn names_and_source_text_stay_text_in_a_report_from_a_log() {
    let folder = tempfile::tempdir().unwrap();
    let (log, page) = (folder.path().join("<b>.jsonl"), folder.path().join("report.html"));
    let markup = "</script><img src=x><!--/*DATA*/";
    let recorded = std::fs::read_to_string(&RECORDED.1).unwrap();
    std::fs::write(&log, recorded.replace("Explained::twice", &format!("Explained::{markup}"))).unwrap();
    let outcome =
        run(rung().arg("--from-log").arg(&log).arg("--report").arg(&page).arg("--source-path").arg(&*SOURCES));
    assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (Some(0), "", ""));

    let browser = &mut Browser::open(&page);
    search(browser, "explained::busy");
    let source = "// </script><img src=x onerror=\"document.title='forged'\"><!--";
    let remark = format!("Explained::{markup} inlined: ");
    assert_has(&browser.text("#view"), &["sink = far;", "new Explained$Point kept", source, &remark]);
    assert_has(&browser.text("h1"), &["<b>.jsonl"]);
    assert_has(&browser.text("#flame"), &["The log has no samples"]);
    assert_eq!(browser.evaluate("document.querySelectorAll('img, b').length"), 0);
    assert_self_contained(browser);
}

#[test]
fn a_report_that_cannot_be_finished_is_an_error() {
    let outcome = run(rung().arg("--from-log").arg(&RECORDED.1).args(["--report", "/dev/full"]));
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.stderr, &["error: cannot write the --report file '/dev/full': No space left"]);
}
