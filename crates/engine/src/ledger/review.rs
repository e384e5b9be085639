//! Sorting files into those to load, skip and refuse: before a load, and again before its commit.

use std::collections::HashMap;

use longshore_model::{
    Counts, Error, FileOutcome, FileState, LedgerChange, LedgerEntry, Limits, Lookup, Result, RunFile, SourceFile,
    content_key, member_path,
};

use super::FileLedger;
use super::entries::MemberCounts;
use super::fingerprint::{Fingerprint, Member};
use super::rules::{Candidate, Ruling, Verdict, loaded_by};
use crate::channels::Channels;
use crate::context::Context;
use crate::disposal::after_load;
use crate::{FeedRequest, LargeRecordRoom, Load, Meters, Purpose, Replaced, Source, crash_point, is_of_one_file};

/// The files that one warning names.
const NAMED_IN_A_WARNING: usize = 3;

/// A file that is to be loaded.
#[derive(Clone)]
pub(crate) struct Admitted {
    pub candidate: Candidate,
    /// The effect of each member's ruling, where that is not to load it whole.
    effects: HashMap<Member, (u64, bool)>,
    pub replaced: Vec<Replaced>,
}

#[derive(Default)]
pub(crate) struct Review {
    pub admitted: Vec<Admitted>,
    pub refused: Vec<(SourceFile, Error)>,
    skipped: Vec<(Candidate, Verdict)>,
    refusals: Vec<LedgerEntry>,
}

impl Review {
    pub fn admitted_files(&self) -> Vec<SourceFile> {
        self.admitted.iter().map(|admitted| admitted.candidate.file.clone()).collect()
    }

    /// The files that are skipped or refused.
    pub fn turned_away(&self) -> Vec<SourceFile> {
        let skipped = self.skipped.iter().map(|(candidate, _)| &candidate.file);
        skipped.chain(self.refused.iter().map(|(file, _)| file)).cloned().collect()
    }

    /// As a run shows them. A poll's unchanged files aren't here, since they never get as far as a review.
    pub fn run_files(&self) -> Vec<RunFile> {
        let admitted = self.admitted.iter().map(|admitted| RunFile::of(&admitted.candidate.file, FileState::Listed));
        let refused = self.refused.iter().map(|(file, error)| RunFile {
            refusal: Some(error.code),
            ..RunFile::of(file, FileState::Failed).noting(&error.message)
        });
        let skipped = self.skipped.iter().map(|(candidate, verdict)| {
            let why = match verdict.first().map(|(_, ruling)| ruling) {
                Some(Ruling::Same(entry)) => format!("it has already been {}", loaded_by(entry)),
                Some(Ruling::Copy { of, .. }) => format!("it has the same bytes as {of}"),
                _ => "it has been revised, and `onRevised` is `skip`".to_owned(),
            };
            RunFile::of(&candidate.file, FileState::Skipped).noting(why)
        });
        admitted.chain(refused).chain(skipped).collect()
    }
}

pub(crate) struct Reviewer<'a> {
    pub context: &'a Context,
    pub ledger: &'a FileLedger,
}

impl Reviewer<'_> {
    /// Reads the files that probably won't load whole, and rules on all that have been read. With `are_one_load`, they
    /// land together or not at all. `source` is a channel's own, or else this takes a connection and memory.
    pub async fn review(
        &self,
        candidates: Vec<Candidate>,
        source: Option<&dyn Source>,
        are_one_load: bool,
    ) -> Result<Review> {
        for candidate in &candidates {
            self.context.fingerprints.compare_at(&candidate.file.path, self.ledger.rules.earlier_lengths(candidate));
        }
        let suspects = candidates.iter().filter(|candidate| self.ledger.rules.is_suspect(candidate));
        self.examine(suspects.map(|candidate| candidate.file.clone()).collect(), source).await?;
        let read = self.with_fingerprints(candidates.iter());
        let copies = self.ledger.entries(Lookup::Contents(&content_keys(&read))).await?;
        let verdicts = self.ledger.rules.judge(&read, &copies, are_one_load);
        let paths: Vec<_> = read.into_iter().map(|(candidate, _)| candidate.file.path.clone()).collect();
        let mut verdicts: HashMap<_, _> = paths.into_iter().zip(verdicts).collect();
        if verdicts.len() == candidates.len() && is_repeat_of_schedule(self.ledger, &verdicts) {
            let date = self.ledger.rules.data_date;
            self.context
                .warn(format!("all its files have already been loaded for {date}, so it loaded nothing"))
                .await?;
            for (_, ruling) in verdicts.values_mut().flatten() {
                if let Ruling::Refuse { same: Some(same), .. } = ruling {
                    *ruling = Ruling::Same(same.clone());
                }
            }
        }
        let mut review = Review::default();
        for candidate in candidates {
            let verdict = verdicts.remove(&candidate.file.path).unwrap_or_default();
            self.sort_into(&mut review, candidate, verdict);
        }
        Ok(review)
    }

    fn sort_into(&self, review: &mut Review, candidate: Candidate, verdict: Verdict) {
        let mut first_refusal = None;
        for (print, ruling) in &verdict {
            let Ruling::Refuse { error, same } = ruling else { continue };
            first_refusal.get_or_insert(error);
            // A second click is no delivery.
            if same.is_none() {
                review.refusals.push(self.ledger.entry_of(&candidate, print, FileOutcome::Refused));
            }
        }
        if let Some(error) = first_refusal {
            return review.refused.push((candidate.file, error.clone()));
        }
        if !verdict.is_empty() && !verdict.iter().any(|(_, ruling)| ruling.loads()) {
            return review.skipped.push((candidate, verdict));
        }
        let effects = effects_of(&verdict).unwrap_or_default();
        let loaded_lengths = effects.iter().filter(|(_, (length, _))| *length > 0);
        let loaded_lengths = loaded_lengths.map(|(member, (length, _))| (member.clone(), *length)).collect();
        self.context.fingerprints.skip_loaded(&candidate.file.path, loaded_lengths);
        let replaced = verdict.iter().filter_map(|(_, ruling)| match ruling {
            Ruling::Load(admission) if admission.replaces => admission.follows.as_ref(),
            _ => None,
        });
        let replaced = replaced.map(|last| Replaced { file: last.full_path(), records: last.records_in_target });
        review.admitted.push(Admitted { replaced: replaced.collect(), effects, candidate });
    }

    /// Reads files for their fingerprints alone. One that can't be read is left for its load to fail on, and the
    /// first such error is returned.
    pub(crate) async fn examine(
        &self,
        mut files: Vec<SourceFile>,
        source: Option<&dyn Source>,
    ) -> Result<Option<Error>> {
        files.retain(|file| !self.context.fingerprints.is_known(&file.path));
        if files.is_empty() {
            return Ok(None);
        }
        tracing::info!("reading {} files to compare them with the ledger", files.len());
        let request = FeedRequest {
            purpose: Purpose::Digest,
            files: &files,
            channels: 1,
            meters: Meters::new(
                &Limits { records_per_second: None, ..self.context.job.limits },
                self.context.attempt.progress.uncounted(),
            ),
            fingerprints: self.context.fingerprints.clone(),
            partitioning: None,
        };
        let channels = Channels::new(source.unwrap_or(&*self.context.source), request).await?;
        let _memory = match source {
            None => Some(self.context.engine.budget.reserve(channels.feed.working_set(), self.context.waits()).await),
            Some(_) => None,
        };
        let mut channel = channels.open_first().await?;
        let room = LargeRecordRoom::default();
        let mut first_error = None;
        while let Some(mut file) = channel.next_file() {
            loop {
                match file.next(&room).await {
                    Ok(Some(_)) => {}
                    Ok(None) => break,
                    Err(error) if is_of_one_file(&error) => {
                        first_error.get_or_insert(error);
                        break;
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(first_error)
    }

    fn with_fingerprints<'a>(
        &self,
        candidates: impl Iterator<Item = &'a Candidate>,
    ) -> Vec<(&'a Candidate, Vec<Fingerprint>)> {
        candidates
            .filter_map(|candidate| Some((candidate, self.context.fingerprints.of(&candidate.file.path)?)))
            .collect()
    }

    /// Judges a sealed load's files by the bytes that it read, and enters them in the ledger if that lands with it.
    /// None if the load must be done again: it isn't what the verdict calls for, or another run was there first.
    pub async fn enter_load(
        &self,
        load: &mut dyn Load,
        files: &[Admitted],
        counts_of: impl Fn(&str) -> MemberCounts,
    ) -> Result<Option<LedgerChange>> {
        let read = self.with_fingerprints(files.iter().map(|admitted| &admitted.candidate));
        let keys = content_keys(&read);
        let copies = match load.ledger() {
            Some(own) => own
                .entries(self.ledger.scope, Lookup::Contents(&keys))
                .await
                .map_err(|error| self.context.of_target(error))?,
            None => self.ledger.entries(Lookup::Contents(&keys)).await?,
        };
        let verdicts = self.ledger.rules.judge(&read, &copies, true);
        if read.len() < files.len() || !agree(files, &verdicts) {
            return Ok(None);
        }
        drop(read);
        let warning = warning_of_copies(files, &verdicts);
        let mut change = LedgerChange::new(self.ledger.scope);
        change.added.reserve_exact(verdicts.iter().map(Vec::len).sum());
        for (Admitted { candidate, .. }, verdict) in files.iter().zip(verdicts) {
            let counts_of = |member: &Member| counts_of(&member_path(&candidate.file.path, member.as_deref()));
            self.ledger.enter(&mut change, candidate, &verdict, counts_of);
        }
        let is_entered = match load.ledger() {
            Some(own) => own.write(&change).await.map_err(|error| self.context.of_target(error))?,
            // Only a load with no table to write to gets here, and it has no records that could be lost.
            None if self.ledger.is_in_target() => self.ledger.write(&change).await?,
            None => true,
        };
        if !is_entered {
            return Ok(None);
        }
        crash_point("ledger-written");
        if let Some(warning) = warning {
            self.context.warn(warning).await?;
        }
        Ok(Some(change))
    }

    /// For a load that failed on its rows: whether the ledger would have kept some of them out. A copy fails so in a
    /// table with a unique key, before it has been read to its end.
    pub async fn would_turn_away(&self, files: &[Admitted], source: &dyn Source) -> Result<bool> {
        self.examine(files.iter().map(|admitted| admitted.candidate.file.clone()).collect(), Some(source)).await?;
        let mut candidates: Vec<_> = files.iter().map(|admitted| admitted.candidate.clone()).collect();
        self.ledger.look_up(&mut candidates).await?;
        let read = self.with_fingerprints(candidates.iter());
        let copies = self.ledger.entries(Lookup::Contents(&content_keys(&read))).await?;
        Ok(read.len() == files.len() && !agree(files, &self.ledger.rules.judge(&read, &copies, true)))
    }

    /// Makes refused files searchable.
    pub async fn record_refusals(&self, review: &Review) -> Result<()> {
        if review.refusals.is_empty() {
            return Ok(());
        }
        let change = LedgerChange { added: review.refusals.clone(), ..LedgerChange::new(self.ledger.scope) };
        self.ledger.state.write(&change).await.map(drop)
    }

    /// Counts and records the skipped files, and has `afterLoad` take away those whose bytes are in the target. Whatever
    /// a crash leaves undone, the next run that lists them does.
    pub async fn skip(&self, review: &Review, source: &dyn Source) -> Result<()> {
        let mut change = LedgerChange::new(self.ledger.scope);
        let mut counts = Counts::default();
        let mut unchanged = Vec::new();
        for (candidate, verdict) in &review.skipped {
            self.ledger.enter(&mut change, candidate, verdict, |_| (0, 0));
            let same = verdict
                .iter()
                .filter_map(|(_, ruling)| if let Ruling::Same(same) = ruling { Some(same) } else { None });
            let own: Vec<_> = same.filter(|entry| entry.run_id.as_ref() == Some(&self.ledger.rules.run_id)).collect();
            counts.files_read += u64::from(!own.is_empty());
            counts.files_skipped += u64::from(own.is_empty());
            for entry in own {
                counts.records_read += entry.records_written + entry.records_dirty;
                counts.records_written += entry.records_written;
                counts.records_dirty += entry.records_dirty;
            }
            if verdict.iter().all(|(_, ruling)| ruling.lets_file_go()) {
                unchanged.push(candidate.file.clone());
            }
        }
        *self.context.attempt.progress.lock() += counts;
        if counts.files_read > 0 {
            self.context
                .warn("the ledger shows that this run has landed before, though the state had forgotten it".into())
                .await?;
        }
        // A run that was there first has made the same entries.
        self.ledger.write(&change).await?;
        source.release(&unchanged).await?;
        if !self.ledger.rules.has_after_load {
            return Ok(());
        }
        after_load(self.context, self.ledger, &unchanged, source).await
    }
}

fn warning_of_copies(files: &[Admitted], verdicts: &[Verdict]) -> Option<String> {
    let members = files.iter().zip(verdicts).flat_map(|(file, verdict)| verdict.iter().map(move |it| (file, it)));
    let mut copies = members.filter_map(|(admitted, (print, ruling))| {
        let Ruling::Load(admission) = ruling else { return None };
        let name = member_path(&admitted.candidate.file.path, print.member.as_deref());
        Some(format!("{name} has the same bytes as {}", admission.copy_of.as_ref()?))
    });
    let mut warning = copies.by_ref().take(NAMED_IN_A_WARNING).collect::<Vec<_>>().join("; ");
    match copies.count() {
        _ if warning.is_empty() => return None,
        0 => {}
        more => warning += &format!("; and so have {more} more"),
    }
    Some(format!("{warning}. It is loaded all the same; see `reader.onDuplicate`"))
}

fn content_keys(read: &[(&Candidate, Vec<Fingerprint>)]) -> Vec<i64> {
    let prints = read.iter().flat_map(|(_, prints)| prints).filter(|print| print.content.has_records);
    prints.filter_map(|print| content_key(&print.content.digest)).collect()
}

/// None if a member is refused.
fn effects_of(verdict: &Verdict) -> Option<HashMap<Member, (u64, bool)>> {
    let effects = verdict.iter().map(|(print, ruling)| Some((print, ruling.effect()?))).collect::<Option<Vec<_>>>()?;
    let unusual = effects.into_iter().filter(|(_, effect)| *effect != (0, false));
    Some(unusual.map(|(print, effect)| (print.member.clone(), effect)).collect())
}

fn agree(files: &[Admitted], verdicts: &[Verdict]) -> bool {
    files.iter().zip(verdicts).all(|(file, verdict)| effects_of(verdict).is_some_and(|effects| effects == file.effects))
}

/// A scheduled run whose files have all landed for its own date, as after a restore.
fn is_repeat_of_schedule(ledger: &FileLedger, verdicts: &HashMap<String, Verdict>) -> bool {
    let members = || verdicts.values().flatten();
    let has_landed = |(print, ruling): &(Fingerprint, Ruling)| match ruling {
        Ruling::Refuse { same, .. } => same.as_ref().is_some_and(|same| same.data_date == Some(ledger.rules.data_date)),
        ruling => !ruling.loads() || !print.content.has_records,
    };
    let is_refused = members().any(|(_, ruling)| matches!(ruling, Ruling::Refuse { .. }));
    ledger.rules.is_scheduled && is_refused && members().all(has_landed)
}
