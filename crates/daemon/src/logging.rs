//! The daemon's log, on standard error.

use std::io::{self, IsTerminal, Write};

use anyhow::anyhow;
use longshore_model::RecordText;
use tracing::Level;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::config::LogFormat;

/// Sets up the process's log, at the level that `LONGSHORE_LOG` names or else the usual one, and the logs that runs keep.
pub fn init_logging(format: LogFormat, usual_level: Level) -> anyhow::Result<()> {
    let level = match std::env::var("LONGSHORE_LOG") {
        Ok(name) => name.parse().map_err(|_| anyhow!("LONGSHORE_LOG must be `error`, `warn`, `info` or `debug`"))?,
        Err(_) => usual_level,
    };
    // Libraries never go below warnings: their traces of a protocol would hold passwords.
    let filter = Targets::new().with_default(level.min(Level::WARN)).with_target("longshore", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(move || WithoutRecordText(format)).with_target(false);
    let lines = match format {
        LogFormat::Text => lines.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    // Without this, a library that asks whether it may log, and hears no from each layer, silences the next line.
    let for_any_layer = filter.clone().with_target("longshore", level.max(Level::INFO));
    let layers = tracing_subscriber::registry().with(lines.with_filter(filter));
    Ok(layers.with(longshore_runner::run_log_layer()).with(for_any_layer).try_init()?)
}

/// Standard error. A process's log is often shipped to where anyone can search it, so it quotes no records.
struct WithoutRecordText(LogFormat);

impl Write for WithoutRecordText {
    /// The subscriber writes each line in one call.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        let text = match self.0 {
            LogFormat::Text => RecordText::Hidden.apply(&text),
            LogFormat::Json => RecordText::Hidden.apply_to_json(&text),
        };
        io::stderr().write_all(text.as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
