//! Drives a headless Chromium through the DevTools protocol, over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::Engine;
use serde_json::{Value, json};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --hide-scrollbars --remote-debugging-pipe";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    /// What the browser has told without being asked.
    pub events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// `CHROMIUM` names the program; `cargo xtask test` sets it.
    pub fn open(page: &Path) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        // Chromium listens on descriptor 3 and answers on 4.
        command.args(["-c", "exec \"${CHROMIUM:-chromium}\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", "sh"]);
        command.args(FLAGS.split_whitespace()).arg(format!("--user-data-dir={}", profile.path().display()));
        // SAFETY: `geteuid` has no preconditions.
        if unsafe { libc::geteuid() } == 0 {
            // It does not start as root otherwise.
            command.arg("--no-sandbox");
        }
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, calls: 0, events: Vec::new(), _profile: profile };

        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call("Target.attachToTarget", json!({"targetId": target["targetId"], "flatten": true}));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        let screen = json!({"width": 1400, "height": 1000, "deviceScaleFactor": 1, "mobile": false});
        browser.call("Emulation.setDeviceMetricsOverride", screen);
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.events.clear();
        browser.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        while !browser.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = browser.receive();
            browser.events.push(event);
        }
        browser
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        assert!(message.pop().is_some(), "Chromium has ended or is missing; `cargo xtask test` installs it");
        serde_json::from_slice(&message).unwrap()
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        self.session.iter().for_each(|session| call["sessionId"] = session.clone());
        // If the browser is gone, `receive` says so.
        _ = self.process.stdin.as_ref().unwrap().write_all(format!("{call}\0").as_bytes());
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{call}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// Waits for a frame first, so that the page has dealt with all input.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let expression = format!("new Promise(requestAnimationFrame).then(() => {expression})");
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].take()
    }

    /// The visible text of the first element that the selector finds.
    pub fn text(&mut self, selector: &str) -> String {
        self.evaluate(&format!("document.querySelector({selector:?}).innerText")).as_str().unwrap().to_owned()
    }

    pub fn press(&mut self, key: &str) {
        let text = match key {
            "Enter" => "\r",
            key if key.len() == 1 => key,
            _ => "",
        };
        self.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key, "text": text}));
        self.call("Input.dispatchKeyEvent", json!({"type": "keyUp", "key": key}));
    }

    pub fn prefer(&mut self, scheme: &str) {
        self.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    /// Into `target/tmp`, for people to look at.
    pub fn screenshot(&mut self, name: &str) {
        let reply = self.call("Page.captureScreenshot", json!({}));
        let picture = base64::prelude::BASE64_STANDARD.decode(reply["data"].as_str().unwrap()).unwrap();
        std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png")), picture).unwrap();
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe closes, and `wait` closes it.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
