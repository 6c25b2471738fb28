use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::{Value as Json, json};

use super::Served;
use crate::support::servers::{Server, free_port};
use crate::support::{Scratch, eventually};

const JOBS: &str = r#"j:
  name: "Nightly\r\nBcc: thief@example.com"
  email_notifications: {on_failure: [team@example.com], on_success: [nobody@example.com]}
  webhook_notifications: {on_failure: [{id: chat}]}
  tasks:
    - task_key: t
      max_retries: 2
      email_notifications: {on_failure: [owner@example.com]}
      notification_settings: {alert_on_last_attempt: true}
      command_task: {command: ['false']}"#;

/// Answers one request, and returns its body.
fn receive(listener: &TcpListener, status: u16) -> Json {
    let mut stream = BufReader::new(listener.accept().unwrap().0);
    let headers: Vec<String> =
        (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let mut body = vec![
        0;
        headers
            .iter()
            .find_map(|it| it.strip_prefix("content-length: "))
            .unwrap()
            .parse()
            .unwrap()
    ];
    stream.read_exact(&mut body).unwrap();
    write!(
        stream.get_mut(),
        "HTTP/1.1 {status} X\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
    )
    .unwrap();
    serde_json::from_slice(&body).unwrap()
}

#[test]
fn notices_outlast_a_dead_mail_server_and_a_restart() {
    let (port, hook) = (free_port(), TcpListener::bind("127.0.0.1:0").unwrap());
    let settings = format!(
        "[smtp]\nhost = '127.0.0.1'\nport = {port}\nfrom = 'bundle@example.com'\n[webhooks]\nchat = 'http://{}/'",
        hook.local_addr().unwrap()
    );
    let bundle = Scratch::jobs(JOBS).file("bundle.toml", settings);
    let server = Served::deployed(&bundle);
    let statuses = |run: &Json| {
        run["notifications"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["status"].as_str().unwrap().to_string())
            .collect::<Vec<_>>()
    };
    assert!(
        statuses(&bundle.json("run j", 1)).iter().all(|it| it.starts_with("recorded")),
        "a run of the working tree sends nothing"
    );

    let run = server.run_now("");
    assert_eq!(server.ended(&run)["state"]["result_state"], "FAILED");
    let posted = receive(&hook, 503);
    assert_eq!(
        (&posted["event_type"], &posted["run"]),
        (&json!("jobs.on_failure"), &json!({ "run_id": "2" }))
    );
    assert_eq!(receive(&hook, 200), posted);
    eventually("the webhook to count as sent", || statuses(&server.run(&run))[2] == "sent");
    drop(server);

    let sink = [
        "-m",
        "aiosmtpd",
        "-n",
        "-l",
        &format!("127.0.0.1:{port}"),
        "-c",
        "aiosmtpd.handlers.Mailbox",
        "mail",
    ];
    let (_sink, server) =
        (Server::start(bundle.program("python").args(sink), port), Served::start(&bundle));
    eventually("the mail", || statuses(&server.run(&run)) == ["sent"; 3]);
    let mail = bundle.shell("cat mail/new/*").says("run 2 failed").says("/runs/2");
    assert_eq!(
        bundle.shell("grep -h X-RcptTo mail/new/* | sort").stdout,
        "X-RcptTo: owner@example.com\nX-RcptTo: team@example.com\n"
    );
    assert!(!mail.stdout.lines().any(|line| line.starts_with("Bcc")), "{}", mail.stdout);
}

#[test]
fn mail_goes_over_tls_and_only_to_a_trusted_server() {
    let bundle = Scratch::jobs(JOBS).env("BUNDLE_SECRET_SMTP_PASSWORD", "mail-password");
    let sink = Server::with_tls("mail.py", &bundle);
    let login = "tls = true\nuser = 'jobs'\npassword = '{{secrets/smtp/password}}'";
    bundle.write(
        "bundle.toml",
        format!(
            "[smtp]\nhost = '127.0.0.1'\nport = {}\nfrom = 'b@example.com'\n{login}",
            sink.port
        ),
    );
    let server = Served::deployed(&bundle);
    let run = server.run_now("");
    let status = |server: &Served| server.run(&run)["notifications"][0]["status"].to_string();
    eventually("the certificate to be refused", || status(&server).contains("certificate"));
    drop(server);

    let bundle = bundle.env("SSL_CERT_FILE", "authority.pem");
    let server = Served::start(&bundle);
    eventually("the mail", || status(&server) == "\"sent\"");
    bundle.shell("cat mail/new/*").says("failed");
}
