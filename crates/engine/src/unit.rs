//! What lands together: the whole run or, with `commit: "file"`, one file.

use longshore_model::{ErrorCode, SourceFile};

use crate::arrival::Arrival;
use crate::context::{Context, Halt};
use crate::ledger::{Admitted, FileLedger, Reviewer};
use crate::{Feed, Source, is_of_one_file};

pub(crate) struct Unit<'a> {
    /// Empty for the whole run, else the file's path.
    pub name: String,
    /// A replay has none.
    pub files: &'a [Admitted],
    /// How many units may land at once, this one included.
    pub loads: usize,
    pub feed: &'a dyn Feed,
    pub ledger: &'a FileLedger,
    /// For looking at the files again after a failure.
    pub source: &'a dyn Source,
}

impl Unit<'_> {
    /// A load may fail on its content only because a file is still arriving, because its rows are there already, or
    /// because a PGP file was changed, which shows as dirty records long before the check at its end.
    pub async fn true_cause(
        &self,
        context: &Context,
        halt: Halt,
        files: &[SourceFile],
        has_refused_rows: bool,
    ) -> Halt {
        let Halt::Failed(error) = &halt else { return halt };
        let is_of_rows = matches!(error.code, ErrorCode::DirtyLimit | ErrorCode::TooFewRecords);
        let was_seen = self.files.iter().any(|admitted| !admitted.candidate.earlier.is_empty());
        let may_be_repeat = is_of_rows && (has_refused_rows || was_seen) && self.ledger.rules.may_turn_files_away();
        let reviewer = Reviewer { context, ledger: self.ledger };
        let checking = async {
            if is_of_rows || is_of_one_file(error) {
                Arrival::of(context).unless_arriving(files, self.source, Some(error)).await?;
            }
            if may_be_repeat && reviewer.would_turn_away(self.files, self.source).await? {
                return Err(Halt::Again);
            }
            if error.code == ErrorCode::DirtyLimit && context.job.reader.pgp.is_some() {
                return Ok(reviewer.examine(files.to_vec(), Some(self.source)).await?);
            }
            Ok(None)
        };
        match context.unless_stopped(checking).await {
            Ok(Some(damage)) if damage.code == ErrorCode::BadFile => Halt::Failed(damage),
            Ok(_) | Err(Halt::Failed(_)) => halt,
            Err(other) => other,
        }
    }
}
