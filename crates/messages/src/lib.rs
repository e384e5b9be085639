//! Messages in the reader's language.
//!
//! Messages are made, stored and passed between processes in English. One is translated when it is shown, by finding
//! the `format!` templates that it was made from in the gettext catalogues under `zh/`.

mod catalogue;
mod reading;
mod search;
mod template;

use std::borrow::Cow;
use std::sync::LazyLock;

pub use catalogue::Catalogue;
use longshore_model::{Language, RecordText, record_text};
pub use template::placeholders;

/// The catalogue of each crate that has messages.
pub const CHINESE_CATALOGUES: &[&str] = &[
    include_str!("../zh/cli.po"),
    include_str!("../zh/daemon.po"),
    include_str!("../zh/datax.po"),
    include_str!("../zh/db.po"),
    include_str!("../zh/engine.po"),
    include_str!("../zh/formats.po"),
    include_str!("../zh/model.po"),
    include_str!("../zh/pgp.po"),
    include_str!("../zh/records.po"),
    include_str!("../zh/remote.po"),
    include_str!("../zh/runner.po"),
    include_str!("../zh/sources.po"),
    include_str!("../zh/store.po"),
    include_str!("../zh/targets.po"),
    include_str!("../zh/temporal.po"),
];

/// The message in that language. What the catalogue lacks stays English, and record text keeps its marks.
pub fn translate(message: &str, language: Language) -> Cow<'_, str> {
    static CHINESE: LazyLock<Catalogue> =
        LazyLock::new(|| Catalogue::parse(CHINESE_CATALOGUES).expect("the built-in catalogues are valid"));
    match language {
        Language::En => message.into(),
        Language::Zh => CHINESE.translate(message),
    }
}

/// Who a message is shown to.
#[derive(Clone, Copy, Debug)]
pub struct Audience {
    pub language: Language,
    pub record_text: RecordText,
}

impl Audience {
    /// The message in their language, with its record text shown or hidden.
    pub fn show(self, message: &str) -> String {
        let translated = translate(message, self.language);
        match self.record_text.apply(&translated) {
            Cow::Owned(shown) if self.record_text == RecordText::Hidden => {
                let stand_in = RecordText::Hidden.apply(&record_text("")).into_owned();
                shown.replace(&stand_in, &translate(&stand_in, self.language))
            }
            shown => shown.into_owned(),
        }
    }
}
