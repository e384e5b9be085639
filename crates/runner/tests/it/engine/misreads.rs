//! What a run does about lines and files that are no data, where the target or several files are concerned.

use longshore_model::{ErrorCode, RecordText, record_text};
use serde_json::json;

use super::inspecting::zip;
use super::rig::Rig;

#[tokio::test]
async fn ten_records_all_dirty_fail_whatever_the_limits() {
    let mut rig = Rig::new(json!({"limits": {"dirtyRecords": 100}}));
    rig.deliver("in/a.csv", 0..50);
    rig.inbox.put("in/b.csv", "x,a\n".repeat(10));
    rig.fails(ErrorCode::DirtyLimit, &["all 10 records of /in/b.csv"]).await;
    rig.inbox.put("in/b.csv", "x,a\n".repeat(9));
    assert_eq!(rig.next_run().succeeds().await.records_dirty, 9);
}

#[tokio::test]
async fn what_windows_leaves_is_no_data_and_an_entry_left_out_by_default_is_named() {
    for (keys, warnings) in [(json!({}), 1), (json!({"entryFilter": "*.csv"}), 0)] {
        let rig = Rig::new(json!({"reader": keys}));
        rig.inbox.put("in/Thumbs.db", "x");
        rig.inbox.put("in/Desktop.ini", "x");
        rig.inbox
            .put("in/a.zip", zip(&[("a.csv", "1,a\n"), ("d/~$a.csv", "x"), ("Thumbs.db", "x"), ("b.del", "2,b\n")]));
        rig.succeeds().await;
        assert_eq!(rig.landed(), [1]);
        let given = rig.journal.written().warnings.clone();
        assert_eq!(given.len(), warnings);
        assert!(given.iter().all(|warning| warning.contains("/in/a.zip!b.del;") && !warning.contains("Thumbs")));
    }
}

#[tokio::test]
async fn dropped_lines_are_kept_with_their_file_and_hidden_from_viewers() {
    let rig = Rig::new(json!({"reader": {"skipLines": 1, "skipHeader": true, "skipFooter": 1}}));
    rig.inbox.put("in/a.csv", format!("Orders\nid,name\n1,a\n{}\n", "终".repeat(400)));
    rig.inbox.put("in/b.zip", zip(&[("b.csv", "More\nid,name\n2,b\nEND\n")]));
    rig.succeeds().await;
    let files = rig.journal.written().files.clone();
    let shown = |text: &Option<String>| RecordText::Shown.apply(text.as_ref().unwrap()).into_owned();
    assert_eq!(shown(&files["/in/a.csv"].header_text), "Orders\nid,name");
    assert_eq!(shown(&files["/in/a.csv"].footer_text), "终".repeat(341));
    let entry = &files["/in/b.zip!b.csv"];
    assert_eq!(shown(&entry.footer_text), "END");
    assert!(!RecordText::Hidden.apply(entry.footer_text.as_ref().unwrap()).contains("END"));
}

#[tokio::test]
async fn every_channel_compares_its_headers_with_the_first_file_s() {
    let rig = Rig::new(json!({"reader": {"skipHeader": true}, "writer": {"commit": "file"}}));
    rig.inbox.put("in/a.csv", "x,y\n1,2\n");
    for name in ["b", "c", "d"] {
        rig.inbox.put(format!("in/{name}.csv"), "y,x\n3,4\n");
    }
    rig.fails(ErrorCode::BadFile, &["/in/b.csv", "`id`", "3 files failed"]).await;
    assert_eq!(rig.landed(), [1]);
}

#[tokio::test]
async fn an_existing_table_s_names_and_types_tell_titles_and_footers_from_data() {
    let mut rig = Rig::new(json!({}));
    rig.deliver("in/a.csv", 0..1);
    rig.succeeds().await;
    rig.job["reader"]["path"] = json!("/in/b.csv");
    rig.job["reader"]["column"] = json!(["*"]);
    rig.job["reader"]["skipFooter"] = json!(1);
    rig.inbox.put("in/b.csv", "Orders\nNAME;ID\na;1\nb;2\n");
    rig.next_run().fails(ErrorCode::DirtyLimit, &["line 4", "skipFooter"]).await;
    rig.inbox.put("in/b.csv", "Orders\nNAME;ID\na;1\nb;2\n2;END\n");
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed(), [0, 1, 2]);
}

#[tokio::test]
async fn files_that_share_a_header_keep_their_own_names_lines_and_order_of_columns() {
    let column = json!([{"name": "id", "type": "long"}, {"name": "name", "meta": "file"}]);
    let rig = Rig::new(json!({"reader": {"column": column}, "limits": {"channels": 1, "dirtyRecords": 1}}));
    rig.inbox.put("in/a.csv", "id,other\n1,9\n");
    rig.inbox.put("in/bb.csv", "id,other\n2,9\n");
    rig.inbox.put("in/c.csv", "other,id\n9,3\n");
    rig.inbox.put("in/d.csv", "\nother,id\n9,4\n9,5,6\n");
    rig.succeeds().await;
    assert_eq!(rig.target.lines("out"), ["1,/in/a.csv", "2,/in/bb.csv", "3,/in/c.csv", "4,/in/d.csv"]);
    let written = rig.journal.written();
    assert_eq!((written.dirty[0].file.as_str(), written.dirty[0].line), ("/in/d.csv", 4));
    assert_eq!(written.files["/in/bb.csv"].header_text, Some(record_text("id,other")));
}
