//! Sends what is in the outbox. Each channel has a thread of its own, so a dead server holds up nothing else.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use lettre::message::header::ContentType;
use lettre::transport::smtp::authentication::Credentials;
use lettre::{Message, SmtpTransport, Transport};

use crate::config::settings::{Settings, Smtp};
use crate::engine::now;
use crate::runtime::Secrets;
use crate::store::{Millis, Notice, Store};

pub const CHANNELS: [&str; 2] = ["email", "webhook"];
const TIME_LIMIT: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Millis = 600_000;
const GIVE_UP_AFTER: Millis = 86_400_000;

pub struct Courier {
    pub settings: Settings,
    pub secrets: Secrets,
    /// The server's address, for links.
    pub url: String,
}

/// A failure that trying again cannot mend.
#[derive(Debug)]
struct Final;

impl std::fmt::Display for Final {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("refused")
    }
}

impl Courier {
    /// Returns once nobody is left to wake it.
    pub fn work(&self, store: &Store, channel: &str, wakes: &Receiver<()>) -> Result<()> {
        loop {
            let notice = store.next_notice(channel)?;
            let wait =
                notice.as_ref().and_then(|it| it.due).map_or(LONGEST_PAUSE, |due| due - now());
            match notice.filter(|_| wait <= 0) {
                Some(notice) => store.put_notice(&self.attempt(notice))?,
                None if wakes.recv_timeout(Duration::from_millis(wait as u64))
                    == Err(RecvTimeoutError::Disconnected) =>
                {
                    return Ok(());
                }
                None => {}
            }
        }
    }

    fn attempt(&self, notice: Notice) -> Notice {
        let is_stale = now() - notice.time > GIVE_UP_AFTER;
        let sent = match (
            notice.channel.as_str(),
            &self.settings.smtp,
            self.settings.webhooks.get(&notice.recipient),
        ) {
            _ if is_stale => {
                return Notice {
                    due: None,
                    status: format!("given up after a day, {}", notice.status),
                    ..notice
                };
            }
            ("email", Some(smtp), _) => self.mail(smtp, &notice),
            ("webhook", _, Some(url)) => self.post(url, &notice),
            _ => {
                return Notice {
                    due: None,
                    status: "recorded: `bundle.toml` has no destination for it".into(),
                    ..notice
                };
            }
        };
        let (due, mut status) = match sent {
            Ok(()) => (None, "sent".into()),
            Err(error) if error.is::<Final>() => (None, format!("{error:#}")),
            Err(error) => (
                Some(now() + (1_000 << notice.tries.min(10)).min(LONGEST_PAUSE)),
                format!("waiting: {error:#}"),
            ),
        };
        self.secrets.masker.mask(&mut status);
        Notice { due, status, tries: notice.tries + 1, ..notice }
    }

    fn mail(&self, smtp: &Smtp, notice: &Notice) -> Result<()> {
        let to = notice.recipient.parse().context("this is not a mail address").context(Final)?;
        let from = smtp.from.parse().context("`smtp.from` is not a mail address")?;
        let message = Message::builder()
            .from(from)
            .to(to)
            .subject(&notice.subject)
            .header(ContentType::TEXT_PLAIN);
        let message = message
            .body(format!("{}\n\n{}/runs/{}\n", notice.text.trim_end(), self.url, notice.run_id))
            .context(Final)?;
        let is_near = smtp.host == "localhost"
            || smtp.host.parse::<std::net::IpAddr>().is_ok_and(|it| it.is_loopback());
        let mut transport = match smtp.port {
            _ if !smtp.tls.unwrap_or(!is_near) => SmtpTransport::builder_dangerous(&smtp.host),
            Some(465) => SmtpTransport::relay(&smtp.host)?,
            _ => SmtpTransport::starttls_relay(&smtp.host)?,
        };
        transport = smtp
            .port
            .into_iter()
            .fold(transport, |it, port| it.port(port))
            .timeout(Some(TIME_LIMIT));
        if let Some(user) = &smtp.user {
            transport = transport
                .credentials(Credentials::new(user.clone(), self.secrets.expand(&smtp.password)?));
        }
        match transport.build().send(&message) {
            Err(error) if error.is_permanent() => Err(anyhow::anyhow!("{error}").context(Final)),
            other => other.map(drop).map_err(|error| anyhow::anyhow!("{error}")),
        }
    }

    fn post(&self, url: &str, notice: &Notice) -> Result<()> {
        let client = reqwest::blocking::Client::builder()
            .timeout(TIME_LIMIT)
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        // The URL of a webhook is often its secret.
        let status = client
            .post(self.secrets.expand(url)?)
            .json(&notice.payload)
            .send()
            .map_err(reqwest::Error::without_url)?
            .status();
        let answer = anyhow::anyhow!("the answer was {status}");
        ensure!(
            status.is_success(),
            if status.is_server_error() || [408, 429].contains(&status.as_u16()) {
                answer
            } else {
                answer.context(Final)
            }
        );
        Ok(())
    }
}
