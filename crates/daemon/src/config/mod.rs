//! The daemon's configuration. `config/longshore.toml` explains every key.

mod sources;
mod temporal;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use bytesize::ByteSize;
use etcetera::BaseStrategy;
use lettre::message::Mailbox;
use longshore_model::{AlertRule, Language, Secret, Span};
use longshore_remote::LocalRoots;
use longshore_store::Location;
use serde::{Deserialize, Deserializer};
pub use temporal::TemporalConfig;
use url::Url;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Config {
    pub listen: String,
    pub max_api_connections: NonZeroU16,
    pub api_timeout: Span,
    pub data_dir: PathBuf,
    /// With none, the state is in [`Self::state_file`].
    pub database_url: Option<Secret>,
    /// Stands in for a password in `database_url`, and needs no escaping.
    pub database_password: Option<Secret>,
    pub local_roots: Option<Vec<PathBuf>>,
    pub max_active_runs: NonZeroUsize,
    pub memory_budget: ByteSize,
    pub dirty_records_kept: u64,
    #[serde(deserialize_with = "some_url")]
    pub public_url: Option<Url>,
    pub secret_key_file: Option<PathBuf>,
    pub retention: Span,
    pub empty_run_retention: Span,
    pub audit_retention: Span,
    pub tls: Option<TlsConfig>,
    pub log_format: LogFormat,
    pub admin_token: Option<Secret>,
    pub admin_password: Option<Secret>,
    pub smtp: Option<SmtpConfig>,
    pub webhooks: BTreeMap<String, WebhookConfig>,
    /// The files that this configuration and its secrets were read from.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// With it, workers do the runs.
    pub temporal: Option<TemporalConfig>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

/// The paths of two PEM files.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsConfig {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SmtpConfig {
    pub host: String,
    /// By default the usual one for `tls`.
    pub port: Option<u16>,
    #[serde(default)]
    pub tls: SmtpTls,
    pub from: String,
    pub username: Option<String>,
    pub password: Option<Secret>,
    /// PEM text, or the path of a file that holds it.
    pub ca_certificate: Option<String>,
    /// Whether mail to operators and admins may quote records.
    #[serde(default)]
    pub include_record_text: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SmtpTls {
    #[default]
    Starttls,
    Implicit,
    None,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookConfig {
    pub kind: WebhookKind,
    /// A secret, since these services put their access token in it.
    pub url: Secret,
    pub secret: Option<Secret>,
    /// Whether its messages may quote records.
    #[serde(default)]
    pub include_record_text: bool,
    #[serde(default)]
    pub language: Language,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WebhookKind {
    Dingtalk,
    Wecom,
    Feishu,
    Slack,
    Json,
}

fn some_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    String::deserialize(deserializer)?.parse().map(Some).map_err(serde::de::Error::custom)
}

impl Default for Config {
    fn default() -> Self {
        let user_data = etcetera::choose_base_strategy().map(|folders| folders.data_dir());
        Self {
            listen: "127.0.0.1:8686".to_owned(),
            max_api_connections: const { NonZeroU16::new(512).unwrap() },
            api_timeout: Span::from_secs(20),
            data_dir: user_data.unwrap_or_default().join("longshore"),
            database_url: None,
            database_password: None,
            local_roots: None,
            max_active_runs: const { NonZeroUsize::new(16).unwrap() },
            memory_budget: ByteSize::mib(512),
            dirty_records_kept: 10_000,
            public_url: None,
            secret_key_file: None,
            retention: Span::from_secs(2160 * 3600),
            empty_run_retention: Span::from_secs(72 * 3600),
            audit_retention: Span::from_secs(3 * 8784 * 3600),
            tls: None,
            log_format: LogFormat::Text,
            admin_token: None,
            admin_password: None,
            smtp: None,
            webhooks: BTreeMap::new(),
            files: Vec::new(),
            temporal: None,
        }
    }
}

impl Config {
    /// The defaults, overridden by `file`, overridden by the process's `LONGSHORE_*` variables.
    pub fn load(file: Option<&Path>) -> anyhow::Result<Self> {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self::load_with(file, std::env::vars_os().filter_map(as_text))
    }

    pub fn load_with(file: Option<&Path>, variables: impl Iterator<Item = (String, String)>) -> anyhow::Result<Self> {
        let read = || {
            let (config, files) = sources::read(file, variables)?;
            let mut config = Self { files, ..config };
            config.data_dir = std::path::absolute(&config.data_dir).context("`data_dir`")?;
            config.join_database_password()?;
            config.check().map(|()| config)
        };
        read().context("the configuration is invalid")
    }

    fn join_database_password(&mut self) -> anyhow::Result<()> {
        let Some(password) = self.database_password.take() else { return Ok(()) };
        let url = self.database_url.as_ref().and_then(|url| Url::parse(url.expose()).ok());
        let mut url = url
            .filter(|url| url.scheme() != "sqlite")
            .context("`database_password` needs a PostgreSQL `database_url`")?;
        ensure!(url.password().is_none(), "set `database_password` or a password in `database_url`, not both");
        url.query_pairs_mut().append_pair("password", password.expose());
        self.database_url = Some(url.as_str().into());
        Ok(())
    }

    fn check(&self) -> anyhow::Result<()> {
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        ensure!(self.public_url.as_ref().is_none_or(is_web), "`public_url` must start with http:// or https://");
        ensure!(self.memory_budget >= ByteSize::mib(32), "`memory_budget` must be at least \"32MiB\"");
        for (key, span) in [
            ("retention", self.retention),
            ("empty_run_retention", self.empty_run_retention),
            ("audit_retention", self.audit_retention),
        ] {
            ensure!(!span.0.is_zero(), "`{key}` must be longer than zero");
        }
        ensure!((1..=3600).contains(&self.api_timeout.0.as_secs()), "`api_timeout` must be from \"1s\" to \"1h\"");
        ensure!(
            !self.open_folders().contains(&self.data_dir),
            "`local_roots` can't list `data_dir`, which is the daemon's own; name a folder inside or outside it"
        );
        if let Some(token) = &self.admin_token {
            let fits_a_header = token.expose().bytes().all(|byte| byte.is_ascii_graphic());
            ensure!(fits_a_header && !token.expose().is_empty(), "`admin_token` must be ASCII text with no spaces");
        }
        if let Some(smtp) = &self.smtp {
            smtp.from.parse::<Mailbox>().context("`smtp.from` is not a mail address")?;
            ensure!(smtp.username.is_some() == smtp.password.is_some(), "set both `smtp.username` and `smtp.password`");
        }
        if let Some(temporal) = &self.temporal {
            temporal.check(self.database_url.as_ref())?;
        }
        for (name, webhook) in &self.webhooks {
            let is_reserved = [AlertRule::IN_APP, AlertRule::EMAIL].contains(&name.as_str());
            ensure!(!is_reserved, "`webhooks.{name}`: that is the name of a built-in channel");
            let is_valid = Url::parse(webhook.url.expose()).is_ok_and(|url| is_web(&url));
            ensure!(is_valid, "`webhooks.{name}.url` must start with http:// or https://");
            let signs = !matches!(webhook.kind, WebhookKind::Wecom | WebhookKind::Slack);
            ensure!(signs || webhook.secret.is_none(), "`webhooks.{name}.secret`: this kind of webhook is not signed");
        }
        Ok(())
    }

    /// The SQLite state database that is used when there is no `database_url`.
    pub fn state_file(&self) -> PathBuf {
        self.data_dir.join("longshore.db")
    }

    pub fn secret_key_file(&self) -> PathBuf {
        self.secret_key_file.clone().unwrap_or_else(|| self.data_dir.join("secret.key"))
    }

    /// Where the first start writes the admin's generated credentials.
    pub fn credentials_file(&self) -> PathBuf {
        self.data_dir.join("admin-credentials.txt")
    }

    pub fn open_folders(&self) -> Vec<PathBuf> {
        self.local_roots.clone().unwrap_or_else(|| vec![self.data_dir.join("files")])
    }

    /// What data sources may reach on this machine: `local_roots`, less everything that is the daemon's own.
    pub fn local_roots(&self) -> LocalRoots {
        let mut private = [&[self.data_dir.clone(), self.secret_key_file()], &self.files[..]].concat();
        private.extend(self.tls.iter().flat_map(|tls| [tls.certificate.clone(), tls.key.clone()]));
        if let Some(Ok(Location::Sqlite(file))) = self.database_url.as_ref().map(|url| Location::from_url(url.expose()))
        {
            private.push(file.with_extension("lock"));
            private.extend(["", "-wal", "-shm", "-journal"].map(|end| format!("{}{end}", file.display()).into()));
        }
        LocalRoots { roots: self.open_folders(), private }
    }

    /// The names that an alert rule may list as `channels`.
    pub fn channels(&self) -> Vec<&str> {
        [AlertRule::IN_APP, AlertRule::EMAIL].into_iter().chain(self.webhooks.keys().map(String::as_str)).collect()
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    /// Where people reach the daemon, with no `/` at the end.
    pub fn base_url(&self) -> String {
        let url =
            self.public_url.as_ref().map_or_else(|| format!("{}://{}", self.scheme(), self.listen), Url::to_string);
        url.trim_end_matches('/').to_owned()
    }

    /// The path of `public_url`, such as `/longshore`, or nothing.
    pub fn path_prefix(&self) -> &str {
        self.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'))
    }
}
