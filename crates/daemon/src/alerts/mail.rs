//! The channel `email`.

use anyhow::Context;
use async_trait::async_trait;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::transport::smtp::{SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use lettre::{AsyncSmtpTransport, AsyncTransport, Tokio1Executor};
use longshore_model::RecordText;
use longshore_store::{Alert, Store};

use super::{Channel, Message, Undelivered};
use crate::config::{SmtpConfig, SmtpTls};

pub struct Mail {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    includes_record_text: bool,
    /// Addresses are looked up at each try, so that correcting one releases the mail that waits for it.
    store: Store,
}

impl Mail {
    pub fn new(config: &SmtpConfig, store: Store) -> anyhow::Result<Self> {
        let (tls, usual_port) = match config.tls {
            SmtpTls::Starttls => (Tls::Required(tls_parameters(config)?), SUBMISSION_PORT),
            SmtpTls::Implicit => (Tls::Wrapper(tls_parameters(config)?), SUBMISSIONS_PORT),
            SmtpTls::None => (Tls::None, SMTP_PORT),
        };
        let port = config.port.unwrap_or(usual_port);
        let mut transport = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(&config.host).port(port).tls(tls);
        if let (Some(username), Some(password)) = (&config.username, &config.password) {
            transport = transport.credentials((username, password.expose()).into());
        }
        Ok(Self {
            transport: transport.build(),
            from: config.from.parse()?,
            includes_record_text: config.include_record_text,
            store,
        })
    }

    fn letter(&self, to: &str, alert: &Alert, message: &Message) -> anyhow::Result<lettre::Message> {
        let automatic = HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".to_owned());
        let letter = lettre::Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, to.parse()?))
            .subject(&message.subject)
            // The same at every try, so that mail programs can drop a repeat.
            .message_id(Some(format!("<{}@{}>", alert.id, self.from.email.domain())))
            .raw_header(automatic)
            .header(ContentType::TEXT_PLAIN);
        Ok(letter.body(message.text())?)
    }
}

fn tls_parameters(config: &SmtpConfig) -> anyhow::Result<TlsParameters> {
    let mut parameters = TlsParameters::builder(config.host.clone());
    if let Some(given) = &config.ca_certificate {
        let pem = match given.contains("-----BEGIN") {
            true => given.clone(),
            false => {
                std::fs::read_to_string(given).with_context(|| format!("`smtp.ca_certificate`: can't read {given}"))?
            }
        };
        anyhow::ensure!(pem.contains("-----BEGIN CERTIFICATE-----"), "`smtp.ca_certificate` holds no PEM certificate");
        parameters = parameters.add_root_certificate(Certificate::from_pem(pem.as_bytes())?);
    }
    parameters.build().context("`smtp`: can't set up TLS")
}

#[async_trait]
impl Channel for Mail {
    async fn record_text(&self, alert: &Alert) -> RecordText {
        match self.store.account(&alert.recipient).await {
            Ok(Some(account)) if self.includes_record_text => RecordText::for_role(account.user.role),
            _ => RecordText::Hidden,
        }
    }

    async fn send(&self, alert: &Alert, message: &Message) -> Result<(), Undelivered> {
        let name = &alert.recipient;
        let account = self.store.account(name).await.map_err(|error| Undelivered::unavailable(error.to_string()))?;
        let address = account.and_then(|account| account.user.email);
        let address = address.ok_or_else(|| Undelivered::Refused(format!("no user `{name}` has an `email`")))?;
        let letter = self.letter(&address, alert, message).map_err(|error| Undelivered::Refused(error.to_string()))?;
        self.transport.send(letter).await.map(drop).map_err(|error| {
            // Replies in the 45x and 55x ranges are about one mailbox or message; the rest are about the session.
            match error.status().map(u16::from) {
                Some(450..=453 | 550..=555) => Undelivered::Refused(error.to_string()),
                _ if error.is_client() => Undelivered::Refused(error.to_string()),
                _ => Undelivered::unavailable(error.to_string()),
            }
        })
    }
}
