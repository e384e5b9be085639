//! The channel `email`.

use async_trait::async_trait;
use lettre::message::Mailbox;
use lettre::message::header::{ContentType, HeaderName, HeaderValue, MIME_VERSION_1_0};
use longshore_messages::Audience;
use longshore_model::RecordText;
use longshore_store::{Alert, Store};

use super::smtp::SmtpServer;
use super::{Channel, Message, Undelivered};
use crate::config::SmtpConfig;

pub struct Mail {
    server: SmtpServer,
    from: Mailbox,
    includes_record_text: bool,
    /// Addresses are looked up at each try, so that correcting one releases the mail that waits for it.
    store: Store,
}

impl Mail {
    pub fn new(config: &SmtpConfig, store: Store) -> anyhow::Result<Self> {
        Ok(Self {
            server: SmtpServer::new(config)?,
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
            .header(MIME_VERSION_1_0)
            .header(ContentType::TEXT_PLAIN);
        Ok(letter.body(message.text())?)
    }
}

#[async_trait]
impl Channel for Mail {
    async fn audience(&self, alert: &Alert) -> Audience {
        let user = self.store.account(&alert.recipient).await.ok().flatten().map(|account| account.user);
        let role = user.as_ref().map(|user| user.role).filter(|_| self.includes_record_text);
        Audience {
            language: user.and_then(|user| user.language).unwrap_or_default(),
            record_text: role.map_or(RecordText::Hidden, RecordText::for_role),
        }
    }

    async fn send(&self, alert: &Alert, message: &Message) -> Result<(), Undelivered> {
        let name = &alert.recipient;
        let account = self.store.account(name).await.map_err(|error| Undelivered::unavailable(error.to_string()))?;
        let address = account.and_then(|account| account.user.email);
        let address = address.ok_or_else(|| Undelivered::Refused(format!("no user `{name}` has an `email`")))?;
        let letter = self.letter(&address, alert, message).map_err(|error| Undelivered::Refused(error.to_string()))?;
        self.server.send(&letter).await
    }
}
