//! Layers the configuration file and the variables.
//!
//! Variables enter as text and become numbers only where a key wants one, so a password such as `007` is left alone.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use figment::Figment;
use figment::providers::{Format, Serialized, Toml};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// The top-level keys. Other `LONGSHORE_*` variables belong to the command line, or to someone else.
const KEYS: [&str; 22] = [
    "listen",
    "max_api_connections",
    "api_timeout",
    "data_dir",
    "database_url",
    "database_password",
    "local_roots",
    "max_active_runs",
    "memory_budget",
    "dirty_records_kept",
    "public_url",
    "secret_key_file",
    "retention",
    "empty_run_retention",
    "audit_retention",
    "tls",
    "log_format",
    "admin_token",
    "admin_password",
    "smtp",
    "webhooks",
    "temporal",
];

/// Keys, at any depth, whose value may be read from the file that `<key>_file` names.
const FILE_KEYS: [&str; 9] = [
    "database_url",
    "database_password",
    "admin_token",
    "admin_password",
    "password",
    "url",
    "secret",
    "api_key",
    "client_key",
];

type Table = Map<String, Value>;

/// The settings, and every file that they came from.
pub fn read<T: DeserializeOwned>(
    file: Option<&Path>,
    variables: impl Iterator<Item = (String, String)>,
) -> anyhow::Result<(T, Vec<PathBuf>)> {
    let (mut layers, mut files) = (Figment::new(), Vec::from_iter(file.map(PathBuf::from)));
    for mut table in [file.map(from_file).transpose()?.unwrap_or_default(), from_variables(variables)?] {
        read_secret_files(&mut table, &mut files)?;
        layers = layers.merge(Serialized::defaults(table));
    }
    Ok((layers.extract_lossy().map_err(|error| anyhow!("`{}`: {}", error.path.join("."), error.kind))?, files))
}

fn from_file(path: &Path) -> anyhow::Result<Table> {
    let text = std::fs::read_to_string(path).with_context(|| format!("can't read {}", path.display()))?;
    Toml::from_str(&text).map_err(|error| {
        // The parser's own report quotes the line, which may hold a password.
        let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
        anyhow!("{}, line {}: {}", path.display(), line + 1, error.message())
    })
}

fn from_variables(variables: impl Iterator<Item = (String, String)>) -> anyhow::Result<Table> {
    let mut root = Table::new();
    // Container tools pass a variable that was never set as an empty one.
    for (name, text) in variables.filter(|(_, text)| !text.is_empty()) {
        let Some(path) = name.strip_prefix("LONGSHORE_").map(str::to_lowercase) else { continue };
        let mut keys: Vec<&str> = path.split("__").collect();
        if !KEYS.contains(&secret_of(keys[0]).unwrap_or(keys[0])) {
            continue;
        }
        let last = keys.pop().unwrap_or_default();
        let mut table = &mut root;
        for key in keys {
            match table.entry(key).or_insert_with(|| Table::new().into()) {
                Value::Object(inner) => table = inner,
                _ => bail!("{name}: another variable sets `{key}` to a single value"),
            }
        }
        let value = if path == "local_roots" { folders(&text) } else { text.into() };
        table.insert(last.to_owned(), value);
    }
    Ok(root)
}

/// A list as TOML writes it, or as `PATH` does.
fn folders(text: &str) -> Value {
    let as_path = || std::env::split_paths(text).map(|folder| folder.to_string_lossy().into_owned()).collect();
    serde_json::from_str::<Vec<String>>(text).unwrap_or_else(|_| as_path()).into()
}

fn secret_of(key: &str) -> Option<&str> {
    key.strip_suffix("_file").filter(|secret| FILE_KEYS.contains(secret))
}

fn read_secret_files(table: &mut Table, files: &mut Vec<PathBuf>) -> anyhow::Result<()> {
    for key in table.keys().cloned().collect::<Vec<_>>() {
        match (secret_of(&key), &mut table[&key]) {
            (_, Value::Object(inner)) => read_secret_files(inner, files)?,
            (Some(secret), Value::String(path)) => {
                let text = std::fs::read_to_string(&path).with_context(|| format!("`{key}`: can't read {path}"))?;
                files.push(PathBuf::from(&path));
                table.remove(&key);
                let earlier = table.insert(secret.to_owned(), text.trim_end_matches(['\r', '\n']).into());
                ensure!(earlier.is_none(), "set `{secret}` or `{key}`, not both");
            }
            _ => {}
        }
    }
    Ok(())
}
