//! `bundle lsp` and `bundle schema`, with a small client and with real editors' parts.

mod real;
mod requests;

use std::io::BufReader;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value as Json, json};

use crate::support::Scratch;

/// Stands for the cursor in a test's text.
const CURSOR: char = '‸';

struct Editor<'a> {
    bundle: &'a Scratch,
    server: Child,
    input: ChildStdin,
    messages: Receiver<Message>,
    count: i32,
    /// The file and the position of the last `open`.
    place: Json,
}

impl<'a> Editor<'a> {
    fn ours(bundle: &'a Scratch) -> Editor<'a> {
        Editor::start(bundle, bundle.program("bundle").arg("lsp"))
    }

    fn start(bundle: &'a Scratch, command: &mut Command) -> Editor<'a> {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let ((sender, messages), mut output) =
            (channel(), BufReader::new(server.stdout.take().unwrap()));
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut output).ok()?)
                .all(|it| sender.send(it).is_ok())
        });
        let mut editor = Editor {
            bundle,
            input: server.stdin.take().unwrap(),
            server,
            messages,
            count: 0,
            place: json!({}),
        };
        editor.request("initialize", json!({ "processId": null, "rootUri": editor.uri(""), "capabilities": { "workspace": { "configuration": true } } })).unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, path: &str) -> String {
        reqwest::Url::from_file_path(self.bundle.root.join(path)).unwrap().into()
    }

    fn notify(&mut self, method: &str, params: Json) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    /// Answers the server's own requests on the way. The settings keep `yaml-language-server` off the network.
    fn receive(&mut self) -> Message {
        loop {
            let message =
                self.messages.recv_timeout(Duration::from_secs(60)).expect("the server is silent");
            let Message::Request(request) = message else { return message };
            let yaml = json!({ "validate": true, "completion": true, "hover": true, "schemaStore": { "enable": false }, "kubernetesCRDStore": { "enable": false } });
            let settings = request.params["items"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|it| if it["section"] == "yaml" { yaml.clone() } else { json!({}) });
            Message::from(Response::new_ok(request.id, settings.collect::<Json>()))
                .write(&mut self.input)
                .unwrap();
        }
    }

    fn request(&mut self, method: &str, params: Json) -> Result<Json, String> {
        self.count += 1;
        Message::from(Request::new(self.count.into(), method.into(), params))
            .write(&mut self.input)
            .unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    fn open(&mut self, path: &str, text: &str) -> &mut Self {
        let before = text.split(CURSOR).next().unwrap();
        let position = json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count() });
        self.count += 1;
        self.notify("textDocument/didOpen", json!({ "textDocument": { "uri": self.uri(path), "languageId": "yaml", "version": self.count, "text": text.replace(CURSOR, "") } }));
        self.place = json!({ "textDocument": { "uri": self.uri(path) }, "position": position, "range": { "start": position, "end": position }, "context": { "diagnostics": [] } });
        self
    }

    /// Opens a file as it is on disk, but for one replacement.
    #[track_caller]
    fn edit(&mut self, path: &str, old: &str, new: &str) -> &mut Self {
        assert!(self.bundle.read(path).contains(old), "no `{old}` in {path}");
        self.open(path, &self.bundle.read(path).replacen(old, new, 1))
    }

    fn ask(&mut self, method: &str) -> Json {
        self.request(&format!("textDocument/{method}"), self.place.clone()).unwrap()
    }

    fn labels(&mut self) -> Vec<String> {
        let answer = self.ask("completion");
        answer
            .get("items")
            .unwrap_or(&answer)
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["label"].as_str().unwrap().into())
            .collect()
    }

    /// The next that are published for the file.
    fn diagnostics(&mut self, path: &str) -> Vec<Json> {
        loop {
            if let Message::Notification(Notification { params, .. }) = self.receive()
                && params["uri"] == self.uri(path)
            {
                return params["diagnostics"].as_array().unwrap().clone();
            }
        }
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
