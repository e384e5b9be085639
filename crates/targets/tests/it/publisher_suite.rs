//! What every `Publisher` must do. Each is reached through a job that chooses it. A new one is one line at the end.

use std::collections::BTreeMap;

use longshore_engine::Resolution;
use longshore_model::{Commit, CommitPhase, DataSource, ErrorCode};
use longshore_testkit::FileServer;
use serde_json::{Value, json};

use crate::loading::{Loading, Written};

const OUT: &str = "d/out.csv";
/// They have one size, so that the old file could pass for the new one.
const OLD: &str = "0,old\n";
const NEW: &str = "1,new\n";

type Answer = Result<Resolution, ErrorCode>;

struct Subject {
    server: FileServer,
    /// As the stored intent names it.
    method: &'static str,
    upload: Value,
    /// What `resolve` always says, where nothing on the server can tell what happened.
    fixed_answer: Option<Answer>,
}

impl Subject {
    fn new(server: FileServer, method: &'static str, upload: Value) -> Self {
        server.put(OUT, OLD);
        Self { server, method, upload, fixed_answer: None }
    }

    fn always_answering(self, answer: Answer) -> Self {
        Self { fixed_answer: Some(answer), ..self }
    }

    fn job(&self, mode: &str) -> Loading {
        self.job_with(json!({"writeMode": mode}))
    }

    fn job_with(&self, mut writer: Value) -> Loading {
        if !self.upload.is_null() {
            writer["upload"] = self.upload.clone();
        }
        // Only a copy is sent in one request.
        if self.method == "put" {
            writer["path"] = json!("/d");
            return Loading::new(self.server.source.clone(), writer).copying();
        }
        writer["path"] = json!(format!("/{OUT}"));
        Loading::new(self.server.source.clone(), writer).columns(&["id:long", "name"])
    }

    /// A load that is ready to commit, and what the engine has stored of it.
    async fn seal(&self, job: &Loading) -> (Written, Commit) {
        let sealed = job.write(NEW).await.unwrap().sealed().await.unwrap();
        let commit = sealed.stored(CommitPhase::Committing);
        let method = &commit.intent.get(0).unwrap_or(&commit.intent)["method"];
        assert!(method.to_string().contains(&format!("\"{}\"", self.method)), "the job chose {method}");
        (sealed, commit)
    }

    /// Asks twice, each time as another process, since recovery may itself be cut short.
    async fn assert_resolves(&self, job: &Loading, commit: &Commit, truth: Answer) {
        for _ in 0..2 {
            let answer = job.open().unwrap().resolve(commit).await.map_err(|error| error.code);
            assert_eq!(answer, self.fixed_answer.unwrap_or(truth));
        }
    }

    /// Temporary files and open uploads count too.
    #[track_caller]
    fn assert_holds(&self, expected: &[(&str, &str)]) {
        let files = self.server.files();
        let found: BTreeMap<_, _> =
            files.iter().map(|(path, bytes)| (&**path, str::from_utf8(bytes).unwrap())).collect();
        assert_eq!(found, expected.iter().copied().collect::<BTreeMap<_, _>>());
        assert_eq!(self.server.open_uploads(), [""; 0]);
    }
}

/// With so few connections the output is spooled, and reaches the publisher through `stage`.
fn with_one_connection(mut server: FileServer) -> FileServer {
    server.source = DataSource { max_connections: Some(1), ..server.source.clone() };
    server
}

async fn sweep_twice(job: &Loading, commit: Commit) {
    let commit = Commit { phase: CommitPhase::Abandoned, ..commit };
    for _ in 0..2 {
        job.open().unwrap().sweep(&commit).await.unwrap();
    }
}

async fn the_old_file_stays_until_the_commit(subject: &Subject) {
    let (sealed, _) = subject.seal(&subject.job("replace")).await;
    assert_eq!(subject.server.files()[OUT], OLD.as_bytes());
    sealed.commit().await.unwrap();
    subject.assert_holds(&[(OUT, NEW)]);
}

async fn an_empty_output_is_a_file_too(subject: &Subject) {
    subject.job("replace").lands("").await;
    subject.assert_holds(&[(OUT, "")]);
}

async fn a_commit_that_was_not_made_is_swept_away(subject: &Subject) {
    let job = subject.job("replace");
    let (sealed, commit) = subject.seal(&job).await;
    drop(sealed);
    subject.assert_resolves(&job, &commit, Ok(Resolution::NotLanded)).await;
    sweep_twice(&job, commit).await;
    subject.assert_holds(&[(OUT, OLD)]);
}

async fn a_commit_that_was_made_can_be_finished_by_another_process(subject: &Subject) {
    let job = subject.job("replace");
    let (sealed, mut commit) = subject.seal(&job).await;
    sealed.load.commit(commit.counts).await.unwrap();
    subject.assert_resolves(&job, &commit, Ok(Resolution::Landed)).await;
    commit.phase = CommitPhase::Committed;
    for _ in 0..2 {
        let files = job.open().unwrap().finish(&commit).await.unwrap();
        assert_eq!((files[0].path.as_str(), files[0].size), ("/d/out.csv", Some(NEW.len() as u64)));
    }
    subject.assert_holds(&[(OUT, NEW)]);
}

async fn a_file_that_was_collected_leaves_its_commit_unknown(subject: &Subject) {
    let job = subject.job("replace");
    let (sealed, commit) = subject.seal(&job).await;
    sealed.load.commit(commit.counts).await.unwrap();
    subject.server.remove(OUT);
    subject.assert_resolves(&job, &commit, Err(ErrorCode::CommitUnknown)).await;
}

async fn append_takes_the_next_free_name(subject: &Subject) {
    subject.job("append").lands(NEW).await;
    subject.assert_holds(&[(OUT, OLD), ("d/out__2.csv", NEW)]);
}

async fn a_name_that_is_taken_at_the_last_moment_is_refused(subject: &Subject) {
    subject.server.remove(OUT);
    let job = subject.job("nonConflict");
    let (sealed, commit) = subject.seal(&job).await;
    subject.server.put(OUT, "theirs");
    assert_eq!(sealed.commit().await.unwrap_err().code, ErrorCode::TargetConflict);
    sweep_twice(&job, commit).await;
    subject.assert_holds(&[(OUT, "theirs")]);
}

async fn a_commit_resolved_as_not_landed_cannot_happen_later(subject: &Subject) {
    let old = [(OUT, OLD), ("d/out__2.csv", OLD), ("d/ok", "old marker")];
    old.iter().for_each(|(path, text)| subject.server.put(path, text));
    let job = subject.job_with(json!({"writeMode": "overwrite", "successMarker": {"path": "/d/ok"}}));
    let (stalled, commit) = subject.seal(&job).await;
    subject.assert_resolves(&job, &commit, Ok(Resolution::NotLanded)).await;
    assert!(stalled.load.commit(commit.counts).await.is_err());
    subject.assert_resolves(&job, &commit, Ok(Resolution::NotLanded)).await;
    sweep_twice(&job, commit).await;
    subject.assert_holds(&old);
}

/// `$more` lists the cases for what only some can do: leave a taken name alone, and withdraw a commit.
macro_rules! suite {
    ($more:tt; $($name:ident: $subject:expr,)*) => {$(
        mod $name {
            use super::*;
            cases!($subject; $more);
            cases!($subject; [
                the_old_file_stays_until_the_commit
                an_empty_output_is_a_file_too
                a_commit_that_was_not_made_is_swept_away
                a_commit_that_was_made_can_be_finished_by_another_process
                a_file_that_was_collected_leaves_its_commit_unknown
            ]);
        }
    )*};
}

suite! {
    [];
    put: Subject::new(FileServer::s3(), "put", Value::Null).always_answering(Ok(Resolution::NotLanded)),
}

suite! {
    [append_takes_the_next_free_name a_name_that_is_taken_at_the_last_moment_is_refused];
    direct: Subject::new(FileServer::ftp(), "direct", json!("direct")).always_answering(Err(ErrorCode::CommitUnknown)),
}

suite! {
    [
        append_takes_the_next_free_name
        a_name_that_is_taken_at_the_last_moment_is_refused
        a_commit_resolved_as_not_landed_cannot_happen_later
    ];
    rename_in_a_folder: Subject::new(FileServer::local(), "hidden", Value::Null),
    rename_on_sftp: Subject::new(FileServer::sftp(), "hidden", Value::Null),
    rename_on_ftp: Subject::new(FileServer::ftp(), "hidden", Value::Null),
    rename_from_a_spool: Subject::new(with_one_connection(FileServer::ftp()), "hidden", Value::Null),
    rename_from_a_suffix: Subject::new(FileServer::ftp(), "temporary", json!({"tempSuffix": ".part"})),
    multipart: Subject::new(FileServer::s3(), "multipart", Value::Null),
}
