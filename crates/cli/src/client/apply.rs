//! `longshore apply`. The daemon saves all the files in one transaction, so a mistake in one changes nothing.

use anyhow::Result;
use clap::Args;
use longshore_model::{Applied, AppliedAction, Change, ObjectKind, Violation};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Api, Connection, Problem};
use crate::job_file::{FileArguments, FileSet, Purpose};
use crate::output::{Exit, Format, printable, remark, table};

#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    files: FileArguments,
    /// Make the objects this project's, so that a later --prune may delete them
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Delete the project's objects that the files no longer have
    #[arg(long, requires = "project")]
    prune: bool,
    /// Show what would change, with old and new values, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// As --dry-run, but the exit status is 1 if anything would change
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Deserialize)]
struct Reply {
    items: Vec<Applied>,
    warnings: Vec<Violation>,
}

impl Apply {
    pub async fn execute(self) -> Result<Exit> {
        let files = self.files.load(Purpose::Use)?;
        let dry_run = self.dry_run || self.check;
        let options = json!({"project": self.project, "prune": self.prune, "dryRun": dry_run});
        let items = apply_files(&self.connection.open()?, &files, options).await?;
        let with_keys = |item: &Applied| {
            let mut shown = json!(item);
            shown["changed"] = item.changes.iter().map(|change| change.pointer.as_str()).collect();
            shown
        };
        let result = json!({"dryRun": dry_run, "items": items.iter().map(with_keys).collect::<Vec<_>>()});
        self.format.show(&result, || describe(&items, dry_run))?;
        Ok(Exit::success_if(!self.check || items.iter().all(|item| item.action == AppliedAction::Unchanged)))
    }
}

/// `request` has the options, and gets the objects.
pub async fn apply_files(api: &Api, files: &FileSet, mut request: Value) -> Result<Vec<Applied>> {
    for kind in ObjectKind::ALL {
        request[kind.key()] = json!(files.bodies(kind));
    }
    let reply: Reply = api.post(&["apply"], &request).await.map_err(|error| match error.downcast_ref() {
        Some(Problem { errors, .. }) if !errors.is_empty() => files.invalid(errors.clone()).into(),
        _ => error,
    })?;
    let warnings = reply.warnings.into_iter().map(|warning| files.describe(warning));
    warnings.chain(files.warnings()).for_each(|warning| remark("warning", warning));
    Ok(reply.items)
}

fn describe(items: &[Applied], dry_run: bool) -> String {
    let row = |item: &Applied| {
        let done = match item.action {
            AppliedAction::Create => "created",
            AppliedAction::Update => "updated",
            AppliedAction::Rename => "renamed",
            AppliedAction::Delete => "deleted",
            AppliedAction::Unchanged => "unchanged",
        };
        let mood = if dry_run && item.action != AppliedAction::Unchanged { "would be " } else { "" };
        let keys: Vec<&str> = item.changes.iter().map(|change| change.pointer.as_str()).collect();
        [item.kind.noun().to_owned(), item.name.clone(), format!("{mood}{done}"), keys.join(" ")]
    };
    let mut text = table(&["KIND", "NAME", "RESULT", "KEYS"], items.iter().map(row));
    for item in items.iter().filter(|item| dry_run && !item.changes.is_empty()) {
        text += &format!("\n\n{} {}", item.kind.noun(), item.name);
        text.extend(item.changes.iter().map(|change| format!("\n  {}", printable(&describe_change(change)))));
    }
    text
}

pub fn describe_change(change: &Change) -> String {
    let Change { pointer, from, to } = change;
    match (from, to) {
        _ if change.is_secret() => format!("{pointer}: changed (a secret)"),
        (Value::Null, _) => format!("{pointer}: {to}"),
        (_, Value::Null) => format!("{pointer}: {from} -> not set"),
        _ => format!("{pointer}: {from} -> {to}"),
    }
}
