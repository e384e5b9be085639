//! What becomes of a file that may have been seen before. There is no I/O here.

use std::collections::HashMap;

use chrono::NaiveDate;
use longshore_model::{
    Error, ErrorCode, FileOutcome, LedgerEntry, OnDuplicate, OnRevised, Removal, SourceFile, member_path,
};

use super::fingerprint::{ALL_LOADED, Fingerprint, Member};
use super::keys::hash_text;

/// What the job and the run say about such files.
#[derive(Clone)]
pub(crate) struct Rules {
    pub only_new: bool,
    pub reload: bool,
    pub has_after_load: bool,
    /// A load adds to the target and removes nothing.
    pub appends: bool,
    pub erases: bool,
    pub is_table: bool,
    /// The file stands for a query's rows of one data date, and its digest is that of the query.
    pub is_query: bool,
    /// False where files have a footer, which would end up among the records.
    pub may_grow: bool,
    pub on_revised: OnRevised,
    pub on_duplicate: Option<OnDuplicate>,
    pub is_scheduled: bool,
    /// The files that `path` names outright, with no date.
    pub fixed_names: Vec<String>,
    pub job: String,
    pub ledger_name: String,
    pub run_id: String,
    pub data_date: NaiveDate,
    pub constants: String,
    pub feed: i64,
    pub entry_filter: i64,
}

/// A listed file, and what the ledger has at its location.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub file: SourceFile,
    pub location: String,
    pub location_key: i64,
    /// Oldest first.
    pub earlier: Vec<LedgerEntry>,
}

/// What becomes of one member of a file.
#[derive(Clone)]
pub(crate) enum Ruling {
    Load(Admission),
    /// These very bytes came under this path before.
    Same(Box<LedgerEntry>),
    /// `is_landed` is false for the copy of a file that was only marked.
    Copy {
        of: String,
        is_landed: bool,
    },
    SkippedRevision,
    /// `same` is the entry of these very bytes, if that is the reason.
    Refuse {
        error: Error,
        same: Option<Box<LedgerEntry>>,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Admission {
    /// The bytes at the start whose records are in the target.
    pub loaded_length: u64,
    /// The last entry of the delivery that this goes on from, revises or repeats.
    pub follows: Option<Box<LedgerEntry>>,
    /// That delivery's rows are deleted.
    pub replaces: bool,
    pub claim: Option<i64>,
    /// Where the same bytes came from, if that deserves a warning.
    pub copy_of: Option<String>,
}

impl Ruling {
    /// What reading has to know of it: how many bytes hold no new record, and whether rows are deleted.
    pub fn effect(&self) -> Option<(u64, bool)> {
        match self {
            Self::Load(admission) => Some((admission.loaded_length, admission.replaces)),
            Self::Same(_) | Self::Copy { .. } | Self::SkippedRevision => Some((ALL_LOADED, false)),
            Self::Refuse { .. } => None,
        }
    }

    pub fn loads(&self) -> bool {
        matches!(self, Self::Load(_))
    }

    /// Whether the member's very bytes are in the target, once the run has landed.
    pub fn lets_file_go(&self) -> bool {
        match self {
            Self::Load(_) => true,
            Self::Same(entry) if entry.content.is_none() => entry.removal == Removal::Due,
            Self::Same(entry) => entry.outcome == FileOutcome::Loaded,
            Self::Copy { is_landed, .. } => *is_landed,
            Self::SkippedRevision | Self::Refuse { .. } => false,
        }
    }
}

/// Each member of a file that has been read, with its ruling.
pub(crate) type Verdict = Vec<(Fingerprint, Ruling)>;

/// Where else the files' bytes are, by digest.
struct Copies<'a> {
    in_ledger: HashMap<&'a str, Vec<&'a LedgerEntry>>,
    in_run: HashMap<String, String>,
}

impl Rules {
    /// Whether loading a file again would add the same rows again.
    pub fn guards(&self) -> bool {
        self.appends && (self.is_table || self.only_new)
    }

    pub fn skips_loaded_files(&self) -> bool {
        !self.reload && (self.only_new || self.has_after_load)
    }

    pub fn may_turn_files_away(&self) -> bool {
        self.guards() || self.on_duplicate.is_some_and(|policy| policy != OnDuplicate::Load)
    }

    fn is_of_this_job(&self, entry: &LedgerEntry) -> bool {
        // A renamed job loses its ledger name if it is made anew, or run by hand, without `renamedFrom`.
        let goes_by_name = self.ledger_name == self.job;
        entry.ledger_name == self.ledger_name || (goes_by_name && entry.job == self.job)
    }

    /// False only for the entry of another job with other constants, which loads the same file to another end.
    pub fn is_ours(&self, entry: &LedgerEntry) -> bool {
        self.is_of_this_job(entry) || entry.keys.feed == self.feed || entry.constants == self.constants
    }

    /// Whether the entry's rows are the ones that this run would add.
    pub fn binds(&self, entry: &LedgerEntry) -> bool {
        let is_waiting = self.has_after_load && entry.removal == Removal::Due;
        // Leaving a file out of a load that erases would erase its rows too.
        let is_marked = entry.outcome == FileOutcome::Marked && !self.erases;
        let is_counted = matches!(entry.outcome, FileOutcome::Loaded | FileOutcome::Marked) && self.is_ours(entry);
        is_counted && (self.only_new || entry.constants == self.constants || is_waiting || is_marked)
    }

    fn binding<'a>(&self, candidate: &'a Candidate, member: &Member) -> Vec<&'a LedgerEntry> {
        candidate.earlier.iter().filter(|entry| entry.member == *member && self.binds(entry)).collect()
    }

    /// Whether the listing alone shows that there is nothing to do for the file.
    pub fn trusts_listing(&self, candidate: &Candidate) -> bool {
        let is_known = |entry: &LedgerEntry| {
            let is_read_alike =
                entry.member.is_none() || self.is_of_this_job(entry) || entry.keys.entry_filter == self.entry_filter;
            // A file is taken away only once its bytes have been compared.
            let stays = entry.outcome != FileOutcome::Loaded && entry.removal == Removal::NotWanted;
            self.is_ours(entry)
                && entry.is_listed_as(&candidate.file)
                && is_read_alike
                && (stays || !self.has_after_load)
        };
        self.only_new && !self.reload && candidate.earlier.iter().any(is_known)
    }

    /// Whether the file is unlikely to load whole, so that reading it first saves a load that would be undone.
    pub fn is_suspect(&self, candidate: &Candidate) -> bool {
        let is_checked = self.guards() || self.skips_loaded_files();
        candidate.earlier.iter().any(|entry| {
            let is_alike = entry.size == candidate.file.size;
            if entry.run_id.as_ref() == Some(&self.run_id) || (entry.outcome == FileOutcome::Marked && is_alike) {
                return true;
            }
            let may_conflict = self.guards() && (entry.has_grown || !self.is_new_delivery(candidate, entry, false));
            let is_last = candidate.earlier.last().is_some_and(|last| last.size == entry.size);
            is_checked && self.binds(entry) && (is_alike || (may_conflict && is_last))
        })
    }

    /// The length of each member when it was last loaded.
    pub fn earlier_lengths(&self, candidate: &Candidate) -> HashMap<Member, u64> {
        let copies = candidate.earlier.iter().filter(|entry| self.was_skipped(entry));
        let binding = candidate.earlier.iter().filter(|entry| self.binds(entry));
        let earlier = copies.chain(binding).filter(|entry| self.guards() && has_records(entry));
        earlier.filter_map(|entry| Some((entry.member.clone(), entry.content.as_ref()?.length))).collect()
    }

    fn was_skipped(&self, entry: &LedgerEntry) -> bool {
        entry.outcome == FileOutcome::Skipped
            && self.is_ours(entry)
            && (self.only_new || entry.constants == self.constants)
    }

    /// For a file that has never loaded: the bytes at its start that were skipped as the copy of another, if it has
    /// grown since.
    fn copied_length(&self, candidate: &Candidate, print: &Fingerprint) -> u64 {
        let skipped = candidate.earlier.iter().rfind(|entry| entry.member == print.member && self.was_skipped(entry));
        let start = skipped.and_then(|entry| entry.content.as_ref()).filter(|start| print.extends(start));
        start.filter(|start| start.ends_with_line && self.may_grow && !self.reload).map_or(0, |start| start.length)
    }

    /// Rules on the files that have been read, in their order. With `are_one_load`, they land together or not at all,
    /// so one may be the copy of another. `copies` are the ledger's entries that have any of their digests.
    pub fn judge(
        &self,
        files: &[(&Candidate, Vec<Fingerprint>)],
        copies: &[LedgerEntry],
        are_one_load: bool,
    ) -> Vec<Verdict> {
        let mut known = Copies { in_ledger: HashMap::new(), in_run: HashMap::new() };
        for (digest, entry) in copies.iter().filter_map(|entry| Some((entry.digest()?, entry))) {
            known.in_ledger.entry(digest).or_default().push(entry);
        }
        let mut verdicts = Vec::with_capacity(files.len());
        for (candidate, prints) in files {
            if !are_one_load {
                known.in_run.clear();
            }
            let rule = |print: &Fingerprint| match self.by_path(candidate, print) {
                Ruling::Load(admission) => (print.clone(), self.by_bytes(candidate, print, admission, &mut known)),
                ruling => (print.clone(), ruling),
            };
            let mut verdict: Verdict = prints.iter().map(rule).collect();
            for (_, ruling) in verdict.iter_mut().filter(|_| self.is_query) {
                if let Ruling::Refuse { error, .. } = ruling {
                    *error = self.refusal_of_query(candidate, error.code);
                }
            }
            verdicts.push(verdict);
        }
        // A load that erases would erase the rows for whose sake a copy is skipped.
        let rulings = || verdicts.iter().flatten().map(|(_, ruling)| ruling);
        let skips_copy = rulings().any(|ruling| matches!(ruling, Ruling::Copy { .. }));
        if self.erases && !copies.is_empty() && skips_copy && rulings().any(Ruling::loads) {
            return self.judge(files, &[], are_one_load);
        }
        verdicts
    }

    /// For a query, each of a file's refusals means that its data date is in the target.
    fn refusal_of_query(&self, candidate: &Candidate, as_file: ErrorCode) -> Error {
        let last = self.binding(candidate, &None).into_iter().rfind(|entry| has_records(entry));
        let date = self.data_date;
        let message = match (last.map(loaded_by), as_file) {
            (Some(loaded), ErrorCode::AlreadyLoaded) => format!("the query's rows have already been {loaded}"),
            (Some(loaded), _) => {
                format!("this job's rows have already been {loaded}, with another query (`reader.onRevised`)")
            }
            (None, _) => format!("another job has already loaded the rows of this query for {date} into the target"),
        };
        let hint = "Run with `--reload` if you have deleted those rows. To replace them in every run, delete them in \
                    `writer.preSql`, or choose another `writer.writeMode`.";
        ErrorCode::AlreadyLoaded.because(message).with_hint(hint)
    }

    fn by_path(&self, candidate: &Candidate, print: &Fingerprint) -> Ruling {
        let is_same = |entry: &&LedgerEntry| match entry.digest() {
            Some(digest) => digest == print.content.digest,
            None => entry.is_listed_as(&candidate.file),
        };
        let is_own = |entry: &&LedgerEntry| {
            entry.run_id.as_ref() == Some(&self.run_id)
                && entry.member == print.member
                && entry.outcome == FileOutcome::Loaded
        };
        // Only a state that was restored can have forgotten what its own run did.
        if let Some(own) = candidate.earlier.iter().filter(is_own).find(is_same) {
            return Ruling::Same(own.clone().into());
        }
        let binding = self.binding(candidate, &print.member);
        let same = binding.iter().copied().rfind(is_same);
        if let Some(ruling) = same.filter(|_| !self.reload).and_then(|same| self.on_same(candidate, print, same)) {
            return ruling;
        }
        match binding.into_iter().rfind(|entry| has_records(entry)) {
            Some(last) if self.guards() && print.content.has_records => match same {
                Some(same) => Ruling::Load(self.following(same, self.on_revised == OnRevised::Replace)),
                None => self.on_other_bytes(candidate, print, last),
            },
            Some(_) => Ruling::Load(Admission::default()),
            None => {
                Ruling::Load(Admission { loaded_length: self.copied_length(candidate, print), ..Admission::default() })
            }
        }
    }

    /// None if the file loads again.
    fn on_same(&self, candidate: &Candidate, print: &Fingerprint, same: &LedgerEntry) -> Option<Ruling> {
        let is_guarded = self.guards() && print.content.has_records;
        let is_skipped = (same.outcome == FileOutcome::Marked && !self.erases)
            || (self.has_after_load && (is_guarded || same.removal == Removal::Due))
            || (self.only_new && (self.appends || self.is_query || same.is_listed_as(&candidate.file)));
        if is_skipped {
            return Some(Ruling::Same(same.clone().into()));
        }
        let message = format!("{} has already been {}", name_of(candidate, print), loaded_by(same));
        is_guarded.then(|| Ruling::Refuse {
            error: ErrorCode::AlreadyLoaded.because(message),
            same: Some(same.clone().into()),
        })
    }

    fn on_other_bytes(&self, candidate: &Candidate, print: &Fingerprint, last: &LedgerEntry) -> Ruling {
        let name = name_of(candidate, print);
        let start = last.content.as_ref().filter(|content| print.extends(content));
        let whole_start = start.filter(|content| content.ends_with_line && self.may_grow);
        if let Some(start) = whole_start.filter(|_| !self.reload) {
            if self.only_new || self.has_after_load || last.outcome == FileOutcome::Marked {
                return Ruling::Load(Admission { loaded_length: start.length, ..self.following(last, false) });
            }
            let message = format!("{name} has grown, and its first {} bytes were {}", start.length, loaded_by(last));
            return refuse(ErrorCode::AlreadyLoaded, message);
        }
        if self.is_new_delivery(candidate, last, start.is_some()) {
            return Ruling::Load(Admission::default());
        }
        match self.on_revised {
            OnRevised::Replace => Ruling::Load(self.following(last, true)),
            OnRevised::Load => Ruling::Load(self.following(last, false)),
            OnRevised::Fail if self.reload => Ruling::Load(self.following(last, false)),
            OnRevised::Skip => Ruling::SkippedRevision,
            OnRevised::Fail => {
                let change = match start {
                    None if last.content.is_none() => "has another size or time than",
                    None => "has other bytes than",
                    Some(_) if self.may_grow => "has grown from the middle of a line, where it ended",
                    Some(_) => "has grown past the footer that it had",
                };
                refuse(
                    ErrorCode::FileRevised,
                    format!("{name} {change} when it was {} (`reader.onRevised`)", loaded_by(last)),
                )
            }
        }
    }

    fn is_new_delivery(&self, candidate: &Candidate, last: &LedgerEntry, has_grown: bool) -> bool {
        let is_another_time = self.is_scheduled || last.data_date != Some(self.data_date);
        last.removal == Removal::Done
            || (is_another_time && !has_grown && self.fixed_names.contains(&candidate.file.path))
    }

    fn following(&self, last: &LedgerEntry, replaces: bool) -> Admission {
        Admission { follows: Some(last.clone().into()), replaces, ..Admission::default() }
    }

    fn by_bytes(
        &self,
        candidate: &Candidate,
        print: &Fingerprint,
        admission: Admission,
        copies: &mut Copies,
    ) -> Ruling {
        if !print.content.has_records {
            return Ruling::Load(admission);
        }
        let name = name_of(candidate, print);
        let in_ledger = copies.in_ledger.get(print.content.digest.as_str()).map_or(&[][..], Vec::as_slice);
        let is_counted = |entry: &&LedgerEntry| entry.outcome != FileOutcome::Skipped && self.is_ours(entry);
        let is_here = |entry: &LedgerEntry| entry.location == candidate.location && entry.member == print.member;
        let counted = || in_ledger.iter().copied().filter(is_counted);
        // A file that loads again was let in before, whatever else has its bytes.
        let is_known_here = counted().any(is_here);
        let elsewhere = counted().filter(|_| !is_known_here).max_by_key(|entry| self.binds(entry));
        let original = match (copies.in_run.get(&print.content.digest), elsewhere) {
            (Some(path), _) => Some((format!("{path}, in this run"), true, true)),
            (None, Some(entry)) => {
                let original = format!("{}, which was {}", entry.full_path(), loaded_by(entry));
                Some((original, self.binds(entry), entry.outcome == FileOutcome::Loaded))
            }
            (None, None) => None,
        };
        let mut admission = admission;
        if let Some((of, is_binding, is_landed)) = original {
            match self.on_duplicate.or((is_binding && self.guards()).then_some(OnDuplicate::Fail)) {
                Some(OnDuplicate::Fail) => {
                    let message = format!("{name} has the same bytes as {of} (`reader.onDuplicate`)");
                    return refuse(ErrorCode::DuplicateFile, message);
                }
                Some(OnDuplicate::Skip) => return Ruling::Copy { of, is_landed },
                Some(OnDuplicate::Load) => {}
                None => admission.copy_of = Some(of),
            }
        } else if self.may_turn_files_away() && self.on_duplicate != Some(OnDuplicate::Load) {
            let is_of_feed = self.only_new || self.on_duplicate.is_some();
            let claim = if is_of_feed { self.feed } else { hash_text(&self.constants) };
            admission.claim =
                Some(claim).filter(|&claim| in_ledger.iter().all(|entry| entry.keys.claim != Some(claim)));
        }
        copies.in_run.entry(print.content.digest.clone()).or_insert(name);
        Ruling::Load(admission)
    }
}

fn has_records(entry: &LedgerEntry) -> bool {
    entry.content.as_ref().map_or(entry.size > 0, |content| content.has_records)
}

fn refuse(code: ErrorCode, message: String) -> Ruling {
    Ruling::Refuse { error: code.because(message), same: None }
}

fn name_of(candidate: &Candidate, print: &Fingerprint) -> String {
    member_path(&candidate.file.path, print.member.as_deref())
}

/// Ends a sentence such as "the file was …".
pub(super) fn loaded_by(entry: &LedgerEntry) -> String {
    match (entry.outcome, &entry.run_id, entry.data_date) {
        (FileOutcome::Marked, ..) => "marked as loaded".to_owned(),
        (_, Some(run), Some(date)) => format!("loaded into {} by the run {run} for {date}", entry.target),
        _ => format!("loaded into {} by an earlier run", entry.target),
    }
}
