//! How a reader knows that a file is whole, and what it does with one that it has seen before.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::ToSchema;

use crate::{Span, paths};

/// A file whose presence says that a delivery is whole. It has either `path` or `perFile`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct SuccessMarker {
    /// The one marker of all the files.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// The name of each file's own marker, such as `{file}.ok`. `{stem}` is the file's name without its extension.
    pub per_file: Option<String>,
    /// The longest that one check may take, in milliseconds.
    pub timeout_ms: u64,
    /// Checks after the first, at most 1,440.
    pub retries: u32,
    /// The wait between checks.
    pub interval: Span,
}

impl Default for SuccessMarker {
    fn default() -> Self {
        Self { path: String::new(), per_file: None, timeout_ms: 60_000, retries: 60, interval: Span::from_secs(60) }
    }
}

impl SuccessMarker {
    pub const FILE: &str = "{file}";
    pub const STEM: &str = "{stem}";

    /// The marker, as messages name it.
    pub fn name(&self) -> &str {
        self.per_file.as_deref().unwrap_or(&self.path)
    }

    /// The path of this file's own marker, if each file has one.
    pub fn of_file(&self, path: &str) -> Option<String> {
        let name = paths::file_name(path);
        let stem = paths::split_extension(name).0;
        // Split first, so that braces in a file's name are not filled in too.
        let parts = self.per_file.as_ref()?.split(Self::FILE).map(|part| part.replace(Self::STEM, stem));
        Some(paths::join(paths::parent(path), &parts.collect::<Vec<_>>().join(name)))
    }
}

/// What is done with other bytes under a path that was loaded before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum OnRevised {
    #[default]
    Fail,
    Load,
    Skip,
    Replace,
}

/// What is done with the same bytes under another path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum OnDuplicate {
    Fail,
    Skip,
    Load,
}

/// What one run does with files that have been loaded before, whatever its job says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RunMode {
    /// It skips them, as with `reader.onlyNew`.
    pub only_new: bool,
    /// It loads them again.
    pub reload: bool,
}

impl RunMode {
    pub const RELOAD: Self = Self { only_new: false, reload: true };

    /// What tells a request for it from one for the usual mode.
    pub fn suffix(self) -> &'static str {
        match self {
            Self { reload: true, .. } => " reload",
            Self { only_new: true, .. } => " onlyNew",
            _ => "",
        }
    }
}
