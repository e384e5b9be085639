//! A partner who sends numbered records to one folder, and knows which of them the target must hold.
//!
//! The sender never makes two files that share some records but not all their bytes. Both would rightly load.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::{FileServer, numbered_records};

/// Far enough back that no file looks as if it were still arriving.
const CLOCK_START: Duration = Duration::from_secs(30 * 24 * 3600);
/// More than the minute to which a listing may round.
const TICK: Duration = Duration::from_secs(61);

/// How the target and the inbox differ from what was sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub lost: u64,
    /// Second copies, and records that were never sent, such as half of one.
    pub doubled: u64,
    /// Source files that are gone although their records have not all landed.
    pub gone: u64,
}

impl std::ops::AddAssign for Findings {
    fn add_assign(&mut self, other: Self) {
        self.lost += other.lost;
        self.doubled += other.doubled;
        self.gone += other.gone;
    }
}

/// Each line in the target, and how often it is there.
pub struct Landed(BTreeMap<String, u64>);

impl Landed {
    pub fn new(lines: Vec<String>) -> Self {
        let mut copies = BTreeMap::new();
        lines.into_iter().for_each(|line| *copies.entry(line + "\n").or_default() += 1);
        Self(copies)
    }

    fn has(&self, id: u64) -> bool {
        self.0.contains_key(&text_of(&[id]))
    }

    fn has_all(&self, ids: &[u64]) -> bool {
        ids.iter().all(|&id| self.has(id))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    New,
    Copy,
    Revision,
    /// New records under the name of a file that `afterLoad` has taken away.
    ReusedName,
}

struct SentFile {
    ids: Vec<u64>,
    origin: Origin,
    has_copy: bool,
    may_grow: bool,
}

/// The end of a file whose start has been sent.
pub struct Rest {
    name: String,
    text: String,
}

pub struct Sender {
    inbox: Arc<FileServer>,
    folder: String,
    /// By name, the last that was sent under it.
    files: BTreeMap<String, SentFile>,
    /// The records that must land. Those that a revision dropped, or the operator waived, only may.
    due: BTreeSet<u64>,
    pub records_sent: u64,
    names_used: u32,
    clock: SystemTime,
}

impl Sender {
    pub fn new(inbox: Arc<FileServer>, folder: &str) -> Self {
        Self {
            inbox,
            folder: folder.to_owned(),
            files: BTreeMap::new(),
            due: BTreeSet::new(),
            records_sent: 0,
            names_used: 0,
            clock: SystemTime::now() - CLOCK_START,
        }
    }

    /// Does one thing, and says what. No run may be under way, unless its daemon is dead.
    pub fn act(&mut self, random: &mut StdRng, landed: &Landed) -> String {
        let done = match random.random_range(0..8) {
            0 | 1 => self.grow(random),
            2 => self.touch(random),
            3 => self.copy(random, landed),
            4 => self.revise(random),
            5 => self.reuse_name(random),
            _ => None,
        };
        done.unwrap_or_else(|| self.send_new(random))
    }

    pub fn send_new(&mut self, random: &mut StdRng) -> String {
        let name = self.new_name(random);
        let ids = self.new_records(random);
        format!("sends {}", self.send(&name, ids, Origin::New))
    }

    /// Stops inside a record's last field, where what has come looks like a whole record.
    pub fn send_half(&mut self, random: &mut StdRng) -> (String, Rest) {
        let name = self.new_name(random);
        let ids = self.new_records(random);
        let mut start = text_of(&ids);
        let text = start.split_off(text_of(&ids[..=ids.len() / 2]).len() - 3);
        self.inbox.put_at(self.path(&name), &start, SystemTime::now());
        let done = format!("sends the start of {name}: {start:?}");
        self.files.insert(name.clone(), SentFile { ids, origin: Origin::New, has_copy: false, may_grow: true });
        (done, Rest { name, text })
    }

    /// Writes on in place, and then sets the time, as `scp -p` does. A file that was taken away meanwhile stays gone.
    pub fn send_rest(&mut self, Rest { name, text }: Rest) -> String {
        let Ok(mut file) = File::options().append(true).open(self.inbox.path(self.path(&name))) else {
            return format!("finds {name} gone");
        };
        file.write_all(text.as_bytes()).unwrap();
        file.set_modified(self.tick()).unwrap();
        format!("sends the rest of {name}: {text:?}")
    }

    fn grow(&mut self, random: &mut StdRng) -> Option<String> {
        let name = self.choose(random, |file, is_there| is_there && file.may_grow)?;
        let more = self.new_records(random);
        self.files.get_mut(&name)?.ids.extend(more);
        Some(format!("adds to {}", self.write(&name)))
    }

    fn touch(&mut self, random: &mut StdRng) -> Option<String> {
        let name = self.choose(random, |_, _| true)?;
        Some(format!("sends again {}", self.write(&name)))
    }

    fn copy(&mut self, random: &mut StdRng, landed: &Landed) -> Option<String> {
        let name = self.choose(random, |file, _| file.origin != Origin::Revision)?;
        let original = self.files.get_mut(&name)?;
        original.has_copy = true;
        original.may_grow &= landed.has_all(&original.ids);
        let ids = original.ids.clone();
        let copy = self.new_name(random);
        Some(format!("copies {name} to {}", self.send(&copy, ids, Origin::Copy)))
    }

    /// New records come first, and the last old one is dropped.
    fn revise(&mut self, random: &mut StdRng) -> Option<String> {
        let name = self.choose(random, |file, is_there| is_there && file.origin == Origin::New && !file.has_copy)?;
        let mut ids = self.new_records(random);
        ids.extend(&self.files[&name].ids);
        self.due.remove(&ids.pop()?);
        Some(format!("revises {}", self.send(&name, ids, Origin::Revision)))
    }

    fn reuse_name(&mut self, random: &mut StdRng) -> Option<String> {
        let name = self.choose(random, |_, is_there| !is_there)?;
        let ids = self.new_records(random);
        Some(format!("uses again the name of {}", self.send(&name, ids, Origin::ReusedName)))
    }

    /// Whether a refusal of a duplicate names a file that may be one.
    pub fn names_a_copy(&self, message: &str) -> bool {
        self.files.iter().any(|(name, file)| (file.origin == Origin::Copy || file.has_copy) && message.contains(name))
    }

    /// The paths of the revised files that a refusal names.
    pub fn revisions_in(&self, message: &str) -> Vec<String> {
        self.named_in(message, Origin::Revision).map(|name| format!("/{}", self.path(name))).collect()
    }

    /// A crash or a lost state can hide that `afterLoad` took a file away, and its name's next use then looks revised.
    pub fn names_a_reused_name(&self, message: &str) -> bool {
        self.named_in(message, Origin::ReusedName).next().is_some()
    }

    /// Gives fresh names to the files under reused ones that have not landed.
    pub fn rename_reused(&mut self, random: &mut StdRng, landed: &Landed) -> Vec<String> {
        let mut done = Vec::new();
        while let Some(old) = self.choose(random, |file, is_there| {
            is_there && file.origin == Origin::ReusedName && !landed.has_all(&file.ids)
        }) {
            let new = self.new_name(random);
            std::fs::rename(self.inbox.path(self.path(&old)), self.inbox.path(self.path(&new))).unwrap();
            let file = self.files.remove(&old).unwrap();
            self.files.insert(new.clone(), SentFile { origin: Origin::New, ..file });
            done.push(format!("renames {old} to {new}"));
        }
        done
    }

    /// The operator has marked these as loaded, so their records that have not landed need not.
    pub fn waive(&mut self, paths: &[String], landed: &Landed) {
        let files = self.files.iter().filter(|(name, _)| paths.iter().any(|path| path.ends_with(*name)));
        for id in files.flat_map(|(_, file)| &file.ids).filter(|&&id| !landed.has(id)) {
            self.due.remove(id);
        }
    }

    /// Counts as lost even what no run has yet been asked to load.
    pub fn audit(&self, landed: &Landed) -> Findings {
        let sent = numbered_records(0..self.records_sent);
        let sent: BTreeSet<&str> = sent.split_inclusive('\n').collect();
        let is_gone = |(name, file): &(&String, &SentFile)| !self.is_there(name) && !landed.has_all(&file.ids);
        Findings {
            lost: self.due.iter().filter(|&&id| !landed.has(id)).count() as u64,
            doubled: landed.0.iter().map(|(line, copies)| copies - u64::from(sent.contains(line.as_str()))).sum(),
            gone: self.files.iter().filter(is_gone).count() as u64,
        }
    }

    fn named_in(&self, message: &str, origin: Origin) -> impl Iterator<Item = &String> {
        let named = self.files.iter().filter(move |(name, file)| file.origin == origin && message.contains(*name));
        named.map(|(name, _)| name)
    }

    /// `is_fit` is told whether the file is still in the inbox.
    fn choose(&self, random: &mut StdRng, is_fit: impl Fn(&SentFile, bool) -> bool) -> Option<String> {
        let fit: Vec<_> = self.files.iter().filter(|(name, file)| is_fit(file, self.is_there(name))).collect();
        fit.choose(random).map(|(name, _)| (*name).clone())
    }

    /// It sorts anywhere among the earlier ones, and no name is part of another.
    fn new_name(&mut self, random: &mut StdRng) -> String {
        self.names_used += 1;
        format!("{}{:04}.csv", random.random_range('a'..='z'), self.names_used)
    }

    fn new_records(&mut self, random: &mut StdRng) -> Vec<u64> {
        let first = self.records_sent;
        self.records_sent += random.random_range(2..8);
        self.due.extend(first..self.records_sent);
        (first..self.records_sent).collect()
    }

    fn send(&mut self, name: &str, ids: Vec<u64>, origin: Origin) -> String {
        self.files.insert(name.to_owned(), SentFile { ids, origin, has_copy: false, may_grow: origin == Origin::New });
        self.write(name)
    }

    /// Gives the name and the records, for the list of steps.
    fn write(&mut self, name: &str) -> String {
        let time = self.tick();
        let ids = &self.files[name].ids;
        self.inbox.put_at(self.path(name), text_of(ids), time);
        format!("{name}: {ids:?}")
    }

    fn tick(&mut self) -> SystemTime {
        self.clock += TICK;
        self.clock
    }

    fn is_there(&self, name: &str) -> bool {
        self.inbox.path(self.path(name)).exists()
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }
}

fn text_of(ids: &[u64]) -> String {
    ids.iter().map(|&id| numbered_records(id..id + 1)).collect()
}
