//! The operator of one daemon, who disturbs it, follows the way on that each refusal names, and checks every step.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use longshore_model::DataSource;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::feed::Feed;
use super::sender::Findings;
use crate::{Daemon, FileServer, Landing, Proxy, command, eventually};

const CRASH_POINTS: [&str; 6] =
    ["written", "intent-stored", "committed", "commit-stored", "file-taken-away", "finished"];
/// How long a sender pauses in mid-file: long enough for a run to read the start, and well within what it must wait.
const SENDERS_PAUSE: Duration = Duration::from_millis(1200);
/// A run is refused once for each file at the most, and few files wait at a time.
const MAX_REFUSALS: u32 = 30;

/// Something that must never happen.
type Checked = Result<(), String>;

#[derive(Debug, Default)]
pub struct Summary {
    pub events: u32,
    pub runs: usize,
    pub refusals: usize,
    pub records: u64,
    pub findings: Findings,
    /// What went wrong first, with the seed and the steps that led there.
    pub fault: Option<String>,
}

pub struct Operator {
    daemon: Daemon,
    inbox: Arc<FileServer>,
    target: Landing,
    /// Between the daemon and the target, if that is a server.
    proxy: Option<Proxy>,
    feeds: Vec<Feed>,
    generation: u32,
    seed: u64,
    random: StdRng,
    events: u32,
    steps: Vec<String>,
    runs: BTreeSet<String>,
    /// Each end of a run that has been judged, by id and time.
    endings: BTreeSet<String>,
    refusals: usize,
}

impl Operator {
    pub fn new(binary: impl Into<PathBuf>, inbox: FileServer, target: Landing, seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let inbox = Arc::new(inbox);
        Self {
            daemon: Daemon::new(binary),
            proxy: target.source().host.is_some().then(|| Proxy::to(&target.source())),
            feeds: Feed::all(&inbox, &target, &mut random),
            inbox,
            target,
            generation: 0,
            seed,
            random,
            events: 0,
            steps: Vec::new(),
            runs: BTreeSet::new(),
            endings: BTreeSet::new(),
            refusals: 0,
        }
    }

    /// Goes on for at least that many events, or to the first fault.
    pub fn play(mut self, events: u32) -> Summary {
        let fault = self.play_until_fault(events).err().map(|fault| format!("{fault}\n{}", self.history()));
        let mut findings = Findings::default();
        for feed in &self.feeds {
            findings += feed.sender.audit(&feed.landed(&self.target));
        }
        Summary {
            events: self.events,
            runs: self.runs.len(),
            refusals: self.refusals,
            records: self.feeds.iter().map(|feed| feed.sender.records_sent).sum(),
            findings,
            fault,
        }
    }

    fn play_until_fault(&mut self, events: u32) -> Checked {
        self.daemon.start(&[]);
        self.define();
        for feed in 0..self.feeds.len() {
            self.note(feed, self.feeds[feed].describe());
            let done = self.feeds[feed].sender.send_new(&mut self.random);
            self.note(feed, done);
            self.catch_up(feed)?;
        }
        while self.events < events {
            self.step()?;
        }
        (0..self.feeds.len()).try_for_each(|feed| self.catch_up(feed))
    }

    fn step(&mut self) -> Checked {
        let feed = self.random.random_range(0..self.feeds.len());
        for _ in 0..self.random.random_range(0..3) {
            self.let_sender_act(feed);
        }
        self.events += 1;
        // A file target has no ledger of its own, so it depends on the state.
        let may_lose_state = !matches!(self.target, Landing::Files(_));
        match self.random.random_range(0..20) {
            0..3 => self.run_twice(feed),
            3..5 => self.rename(feed),
            5..10 => self.kill(feed, may_lose_state),
            10..12 if may_lose_state => self.restore(feed),
            12 if may_lose_state => self.lose_state(feed),
            13..15 => self.cut_link(feed),
            15 => self.run_on_half_a_file(feed),
            _ => drop(self.trigger(feed)),
        }
        self.check()?;
        self.define();
        // Now and then a refusal is left unanswered, for later events to pile up on.
        if self.random.random_ratio(3, 4) { self.catch_up(feed) } else { Ok(()) }
    }

    fn let_sender_act(&mut self, feed: usize) {
        let landed = self.feeds[feed].landed(&self.target);
        let done = self.feeds[feed].sender.act(&mut self.random, &landed);
        self.events += 1;
        self.note(feed, done);
    }

    fn run_twice(&mut self, feed: usize) {
        self.trigger(feed);
        self.trigger(feed);
    }

    fn rename(&mut self, feed: usize) {
        self.note(feed, "all jobs and data sources are renamed");
        self.generation += 1;
        self.define();
        self.trigger(feed);
    }

    /// While the daemon is dead, the sender may go on and the state may be backed up with the run still open.
    fn kill(&mut self, feed: usize, may_back_up: bool) {
        if self.random.random_ratio(2, 3) {
            let point = *CRASH_POINTS.choose(&mut self.random).unwrap();
            self.note(feed, format!("the daemon is set to crash at {point}"));
            self.daemon.start(&[("LONGSHORE_CRASH_AT", point)]);
            self.trigger(feed);
            eventually("the daemon crashes or its run ends", || {
                let reply = self.daemon.try_api("GET", "/api/v1/runs?limit=1", "", &Value::Null);
                reply.is_none_or(|(_, runs)| runs["items"][0]["finishedAt"].is_string()).then_some(())
            });
        } else {
            self.trigger(feed);
            sleep(Duration::from_millis(self.random.random_range(0..100)));
        }
        self.daemon.kill();
        self.note(feed, "the daemon is dead");
        if may_back_up && self.random.random() {
            self.note(feed, "the state is backed up");
            replace_folder(&self.daemon.data_dir(), &self.backup());
        }
        if self.random.random() {
            self.let_sender_act(feed);
        }
        self.daemon.start(&[]);
    }

    fn backup(&self) -> PathBuf {
        self.daemon.data_dir().with_file_name("backup")
    }

    /// The first time, it only makes the back-up.
    fn restore(&mut self, feed: usize) {
        self.daemon.kill();
        if self.backup().exists() {
            self.note(feed, "the state is restored");
            replace_folder(&self.backup(), &self.daemon.data_dir());
        } else {
            self.note(feed, "the state is backed up");
            replace_folder(&self.daemon.data_dir(), &self.backup());
        }
        self.daemon.start(&[]);
    }

    fn lose_state(&mut self, feed: usize) {
        self.note(feed, "the state is lost");
        self.daemon.kill();
        std::fs::remove_dir_all(self.daemon.data_dir()).unwrap();
        self.daemon.start(&[]);
    }

    fn cut_link(&mut self, feed: usize) {
        let loses_reply = self.random.random();
        let pause = Duration::from_millis(self.random.random_range(0..100));
        self.note(feed, "the link to the target, if any, is to be cut");
        match (&self.proxy, &self.target) {
            (Some(proxy), Landing::Database(_)) if loses_reply => proxy.lose_commit_reply(),
            (Some(proxy), Landing::Database(_)) => proxy.lose_commit(),
            _ => {}
        }
        self.trigger(feed);
        if let (Some(proxy), Landing::Files(_)) = (&self.proxy, &self.target) {
            sleep(pause);
            proxy.cut_all();
        }
    }

    fn run_on_half_a_file(&mut self, feed: usize) {
        let (done, rest) = self.feeds[feed].sender.send_half(&mut self.random);
        self.note(feed, done);
        self.trigger(feed);
        sleep(SENDERS_PAUSE);
        let done = self.feeds[feed].sender.send_rest(rest);
        self.note(feed, done);
    }

    /// Runs the job and answers its refusals until it succeeds. Then all that was sent must be in the target.
    fn catch_up(&mut self, feed: usize) -> Checked {
        let id = self.trigger(feed).ok_or("the daemon started no run")?;
        let mut reader_keys = json!({});
        let mut retry = json!({});
        for _ in 0..MAX_REFUSALS {
            self.check()?;
            let run = self.daemon.api("GET", &format!("/runs/{id}"), &Value::Null);
            if run["state"] == "succeeded" {
                if reader_keys != json!({}) {
                    self.edit_job(feed, &json!({}));
                }
                let lost = self.feeds[feed].sender.audit(&self.feeds[feed].landed(&self.target)).lost;
                return if lost == 0 { Ok(()) } else { Err(format!("{lost} records are missing after {run:#}")) };
            }
            match run["error"]["code"].as_str() {
                Some("alreadyLoaded") => retry["onlyNew"] = json!(true),
                Some("duplicateFile") => reader_keys["onDuplicate"] = json!("skip"),
                _ => self.answer_revision(feed, run["error"]["message"].as_str().unwrap_or_default(), &mut reader_keys),
            }
            self.note(feed, format!("the run is retried with {retry}, and the reader has {reader_keys}"));
            self.edit_job(feed, &reader_keys);
            self.daemon.api("POST", &format!("/runs/{id}/retry"), &retry);
        }
        Err(format!("the run {id} is still refused, though each way on was taken"))
    }

    fn answer_revision(&mut self, feed: usize, message: &str, reader_keys: &mut Value) {
        let landed = self.feeds[feed].landed(&self.target);
        // `replace` would take an earlier delivery's rows along with them.
        for done in self.feeds[feed].sender.rename_reused(&mut self.random, &landed) {
            self.note(feed, done);
        }
        let paths = self.feeds[feed].sender.revisions_in(message);
        if paths.is_empty() {
            return;
        }
        if !matches!(self.target, Landing::Files(_)) && self.random.random() {
            reader_keys["onRevised"] = json!("replace");
            return;
        }
        self.note(feed, format!("{paths:?} is marked as loaded"));
        let path = format!("/api/v1/jobs/{}/files/mark", self.feeds[feed].job_name(self.generation));
        let mark = || self.daemon.try_api("POST", &path, "", &json!({"paths": paths})).filter(|reply| reply.0 < 300);
        // A cut of the link may still be planned.
        mark().or_else(mark).expect("the files are marked");
        self.feeds[feed].sender.waive(&paths, &landed);
    }

    /// Waits for all runs to end, and checks what must hold whether they succeeded or not.
    fn check(&mut self) -> Checked {
        let runs = eventually("all runs end", || {
            let runs = self.items("/runs?limit=8");
            runs.iter().all(|run| run["finishedAt"].is_string()).then_some(runs)
        });
        let mut touched = BTreeSet::new();
        for run in runs.iter().rev() {
            let job = run["job"].as_str().unwrap();
            let feed = self.feeds.iter().position(|feed| job.starts_with(feed.name)).unwrap();
            let id = run["id"].as_str().unwrap();
            self.runs.insert(id.to_owned());
            let ending = format!("{id} {}", run["finishedAt"]);
            if self.endings.insert(ending) {
                touched.insert(feed);
                self.judge(feed, run)?;
            }
        }
        for feed in touched.into_iter().map(|feed| &self.feeds[feed]) {
            let Findings { doubled, gone, .. } = feed.sender.audit(&feed.landed(&self.target));
            if doubled + gone > 0 {
                return Err(format!(
                    "{}: {doubled} records are doubled, and {gone} files are gone unloaded",
                    feed.name
                ));
            }
        }
        Ok(())
    }

    /// A run may fail only by refusing a file that the sender has given it cause to.
    fn judge(&mut self, feed: usize, run: &Value) -> Checked {
        let shown = [&run["state"], &run["recordsWritten"], &run["warnings"], &run["error"]["message"]];
        self.note(feed, format!("a run ends: {}", json!(shown)));
        if run["state"] == "succeeded" {
            return Ok(());
        }
        self.refusals += 1;
        let feed = &self.feeds[feed];
        let message = run["error"]["message"].as_str().unwrap_or_default();
        let has_cause = match run["error"]["code"].as_str() {
            Some("alreadyLoaded") => !feed.skips_loaded_files() && message.contains(".csv"),
            Some("duplicateFile") => feed.sender.names_a_copy(message),
            Some("fileRevised") => {
                !feed.sender.revisions_in(message).is_empty() || feed.sender.names_a_reused_name(message)
            }
            _ => false,
        };
        if has_cause { Ok(()) } else { Err(format!("a run failed without cause: {run:#}")) }
    }

    /// The id of the new run, unless the daemon died first. Any date reads the same folder.
    fn trigger(&mut self, feed: usize) -> Option<String> {
        let date = format!("2026-01-0{}", self.random.random_range(1..4));
        self.note(feed, format!("a run is started for {date}"));
        let path = format!("/api/v1/jobs/{}/runs", self.feeds[feed].job_name(self.generation));
        let (_, run) = self.daemon.try_api("POST", &path, "", &json!({"dataDate": date}))?;
        run["id"].as_str().map(str::to_owned)
    }

    fn edit_job(&self, feed: usize, reader_keys: &Value) {
        let job = self.feeds[feed].job(&self.target, self.generation, reader_keys);
        self.daemon.api("PUT", &format!("/jobs/{}", job["name"].as_str().unwrap()), &job);
    }

    /// Replaces whatever jobs and data sources the daemon has by those of the present generation.
    fn define(&self) {
        let named =
            |source: DataSource, name: &str| DataSource { name: format!("{name}_{}", self.generation), ..source };
        let target = named(self.proxy.as_ref().map_or(self.target.source(), |proxy| proxy.source.clone()), "target");
        if self.items("/data-sources").iter().any(|source| source["name"] == target.name) {
            return;
        }
        for list in ["/jobs", "/data-sources"] {
            for old in self.items(list) {
                self.daemon.api("DELETE", &format!("{list}/{}", old["name"].as_str().unwrap()), &Value::Null);
            }
        }
        for source in [named(self.inbox.source.clone(), "inbox"), target] {
            self.daemon.api("POST", "/data-sources", &json!(source));
        }
        for feed in &self.feeds {
            self.daemon.api("POST", "/jobs", &feed.job(&self.target, self.generation, &json!({})));
        }
    }

    fn items(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.daemon.api("GET", path, &Value::Null)["items"].take()).unwrap()
    }

    fn note(&mut self, feed: usize, step: impl AsRef<str>) {
        self.steps.push(format!("{:>4} {:<8} {}", self.events, self.feeds[feed].name, step.as_ref()));
    }

    fn history(&self) -> String {
        let from = self.inbox.source.kind;
        let to = self.target.source().kind;
        format!("from {from} to {to}, with the seed {}:\n{}", self.seed, self.steps.join("\n"))
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.history());
        }
    }
}

fn replace_folder(from: &Path, to: &Path) {
    if to.exists() {
        std::fs::remove_dir_all(to).unwrap();
    }
    assert!(command("cp").arg("-Rp").args([from, to]).status().unwrap().success());
}
