//! Drives headless Chromium over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: [&str; 10] = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1280,900",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

/// A browser with one page.
pub struct Page {
    chromium: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Page {
    /// Loads `file`, which must fetch nothing and raise no error.
    pub fn open(file: &Path) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium listens on descriptor 3 and answers on 4.
        let mut chromium = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh"])
            .args(FLAGS)
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(chromium.stdout.take().unwrap());
        let mut page =
            Self { chromium, replies, session: None, events: Vec::new(), _profile: profile };
        let target =
            page.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let attached =
            page.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        page.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            page.call(&format!("{domain}.enable"), json!({}));
        }
        let url = format!("file://{}", file.display());
        page.call("Page.navigate", json!({ "url": url }));
        page.eval("new Promise(done => document.readyState == 'complete' ? done() : addEventListener('load', () => done()))");
        let requests =
            page.events.iter().filter_map(|event| event["params"]["request"]["url"].as_str());
        assert_eq!(requests.filter(|url| !url.starts_with("data:")).collect::<Vec<_>>(), [url]);
        for event in &page.events {
            // The log has whatever the page's security policy had to block.
            assert!(
                event["method"] != "Log.entryAdded" && event["method"] != "Runtime.exceptionThrown",
                "{event}"
            );
        }
        page
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        let _ = write!(self.chromium.stdin.as_ref().unwrap(), "{request}\0");
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "no answer: is `chromium` installed?");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// The value of a JavaScript expression.
    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let params =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].take()
    }

    /// The text of each element that `selector` matches, with its white space collapsed.
    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let text = r"e.textContent.trim().replace(/\s+/g, ' ')";
        serde_json::from_value(
            self.eval(&format!("[...document.querySelectorAll({selector:?})].map(e => {text})")),
        )
        .unwrap()
    }
}

impl Drop for Page {
    /// Chromium ends when its pipe closes, which waiting does.
    fn drop(&mut self) {
        let _ = self.chromium.wait();
    }
}
