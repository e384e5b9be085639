//! Servers that remove a file once it has been downloaded.

use std::sync::Arc;

use chrono_tz::Tz;
use longshore_model::{ErrorCode, Reader, from_json};
use longshore_remote::HostKeysInMemory;
use longshore_runner::{Connectors, EngineSettings};
use longshore_testkit::{Act, FileServer, Landing, Port, ScriptedFtp, Transfer, numbered_records};
use serde_json::{Value, json};

use super::rig::{Rig, ids};

struct Mailbox {
    server: ScriptedFtp,
    spool: FileServer,
}

impl Mailbox {
    fn new() -> Self {
        Self { server: ScriptedFtp::read_once(), spool: FileServer::local() }
    }

    /// A new process, with the same data folder.
    fn connectors(&self) -> Connectors {
        let settings = EngineSettings { spool_dir: self.spool.folder.clone(), ..EngineSettings::default() };
        Connectors::new(settings, Arc::new(HostKeysInMemory::default()))
    }

    fn rig(&self, target: Landing, mut keys: Value) -> Rig {
        let mut inbox = FileServer::local();
        inbox.source = self.server.source.clone();
        keys["reader"]["path"] = json!("/*.csv");
        let mut rig = Rig::between(inbox, target, keys);
        rig.engine = self.connectors().new_engine();
        rig
    }
}

#[tokio::test]
async fn a_guess_a_preview_and_a_failed_run_all_leave_the_file_to_load() {
    let mailbox = Mailbox::new();
    let source = &mailbox.server.source;
    mailbox.server.put("a.csv", numbered_records(0..20) + "x,bad\n");
    let given: Reader = from_json(&json!({"dataSource": source.name, "path": "/a.csv"})).unwrap();
    mailbox.connectors().guess(source, &given).await.unwrap();
    assert_eq!(mailbox.server.files().len(), 0);
    assert_eq!(mailbox.connectors().preview(source, &given, Tz::UTC).await.unwrap().rows.len(), 21);

    let mut rig = mailbox.rig(Landing::sqlite(), json!({}));
    rig.fails(ErrorCode::DirtyLimit, &[]).await;
    rig.job["limits"] = json!({"dirtyRecords": 1});
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed(), ids(0..20));
    assert_eq!(mailbox.server.heard("RETR").len(), 1);
    assert_eq!(mailbox.spool.files().len(), 0);
    rig.next_run().fails(ErrorCode::NoFiles, &[]).await;
}

#[tokio::test]
async fn a_kept_file_loads_before_a_newer_one_of_its_name() {
    let mailbox = Mailbox::new();
    mailbox.server.put("a.csv", numbered_records(0..3));
    let keys = json!({"reader": {"afterLoad": {"action": "delete"}, "stableFor": "0s"}, "limits": {"minRecords": 4}});
    let mut rig = mailbox.rig(Landing::sqlite(), keys);
    rig.fails(ErrorCode::TooFewRecords, &[]).await;
    mailbox.server.put("a.csv", numbered_records(3..8));
    rig.job["limits"] = json!({});
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed(), ids(0..3));
    rig.job["reader"]["onRevised"] = json!("load");
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed(), ids(0..8));
}

#[tokio::test]
async fn a_bad_file_is_set_aside_among_the_kept_ones() {
    let mailbox = Mailbox::new();
    mailbox.server.put("a.csv", "x,bad\n");
    let keys = json!({"reader": {"onBadFile": {"action": "move", "to": "/bad"}}, "writer": {"commit": "file"}});
    let mut rig = mailbox.rig(Landing::sqlite(), keys);
    rig.fails(ErrorCode::DirtyLimit, &[]).await;
    rig.next_run().fails(ErrorCode::NoFiles, &[]).await;
    let kept: Vec<_> = mailbox.spool.files().into_keys().collect();
    assert!(matches!(&kept[..], [path] if path.ends_with("/files/bad/a.csv")), "{kept:?}");
}

#[tokio::test]
async fn a_download_that_is_cut_short_is_saved_and_never_loaded() {
    let mailbox = Mailbox::new();
    mailbox.server.put("a.csv", "1,a\n2,b\n");
    mailbox.server.once("RETR", Act::Transfer(Transfer { max_bytes: 4, ..Transfer::USUAL }));
    let mut rig = mailbox.rig(Landing::sqlite(), json!({}));
    rig.fails(ErrorCode::BadFile, &["only 4 of the 8 bytes", ".partial"]).await;
    rig.next_run().fails(ErrorCode::NoFiles, &[]).await;
    assert_eq!(mailbox.spool.files().into_values().collect::<Vec<_>>(), [b"1,a\n"]);
}

#[tokio::test]
async fn nothing_is_downloaded_for_a_target_that_is_out_of_reach() {
    let mailbox = Mailbox::new();
    mailbox.server.put("a.csv", "id,name\n1,a\n");
    let closed = Port::reserve();
    let mut outbox = FileServer::ftp();
    outbox.source.port = Some(closed.number);
    let rig = mailbox.rig(Landing::Files(outbox), json!({"reader": {"column": [], "skipHeader": true}}));
    rig.fails(ErrorCode::Connection, &[]).await;
    assert_eq!(mailbox.server.heard("RETR").len(), 0);
}
