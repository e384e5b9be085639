//! Counts, totals and checksums that the sender declares.

use longshore_model::{ErrorCode, RunMode};
use serde_json::json;

use super::rig::Rig;

#[tokio::test]
async fn a_footer_counts_its_own_file_with_dirty_records_and_without_blank_ones() {
    let count = json!({"from": "footer", "pattern": "TOTAL,(\\d+)"});
    let reader = json!({"skipHeader": true, "skipFooter": 1, "reconcile": {"recordCount": count}});
    let mut rig = Rig::new(json!({"reader": reader, "limits": {"dirtyRecords": 1}}));
    rig.inbox.put("in/a.csv", "id,name\r\n1,a\r\n\r\nx,b\r\n,\r\nTOTAL,2\r\n\r\n");
    rig.inbox.put("in/b.csv", "id,name\nTOTAL,0");
    assert_eq!(rig.succeeds().await.records_read, 2);

    rig.mode = RunMode::RELOAD;
    rig.inbox.put("in/b.csv", "id,name\n2,a\nTOTAL,2\n");
    rig.next_run().fails(ErrorCode::Reconcile, &["/in/b.csv", "declares 2 records, but 1"]).await;
    for cut_short in ["id,name\n2,a\n3,b\n", ""] {
        rig.inbox.put("in/b.csv", cut_short);
        rig.next_run().fails(ErrorCode::Reconcile, &["/in/b.csv", "does not match"]).await;
    }
    assert_eq!(rig.landed(), [1]);
}

#[tokio::test]
async fn a_marker_counts_the_whole_run() {
    let count = json!({"from": "marker", "pattern": "^rows=(\\d+)$"});
    let reader = json!({"successMarker": {"path": "/in/ok"}, "reconcile": {"recordCount": count}});
    let mut rig = Rig::new(json!({"reader": reader}));
    rig.deliver("in/a.csv", 0..2);
    rig.deliver("in/b.csv", 2..5);
    for (marker, complaint) in [("rows=6\n", "declares 6"), ("rows=2\nrows=3\n", "more than once"), ("", "not match")] {
        rig.inbox.put("in/ok", marker);
        rig.next_run().fails(ErrorCode::Reconcile, &["/in/ok", complaint]).await;
    }
    rig.inbox.put("in/ok", "files=2\r\nrows=5\r\n");
    assert_eq!(rig.next_run().succeeds().await.records_written, 5);
}

#[tokio::test]
async fn a_count_may_have_commas_between_thousands() {
    let count = json!({"from": "marker", "pattern": "^rows=(.+)$"});
    let reader = json!({"successMarker": {"path": "/in/ok"}, "reconcile": {"recordCount": count}});
    let mut rig = Rig::new(json!({"reader": reader}));
    rig.deliver("in/a.csv", 0..1200);
    rig.inbox.put("in/ok", "rows=12,00\n");
    rig.next_run().fails(ErrorCode::Reconcile, &["finds no number"]).await;
    rig.inbox.put("in/ok", "rows=1,200\n");
    assert_eq!(rig.next_run().succeeds().await.records_written, 1200);
}

#[tokio::test]
async fn a_checksum_is_found_however_its_tool_lays_it_out() {
    const MD5: &str = "51dd0bbde3cd7e00cb70607dd31a6109";
    const SHA256: &str = "eba9741678765ab6fc4e631a0fd787adea681beb31961d0197fd4be035e0cb7e";
    for (kind, sum) in [("md5", MD5), ("sha256", SHA256)] {
        let mut rig = Rig::new(json!({"reader": {"reconcile": {"checksum": kind}}}));
        rig.mode = RunMode::RELOAD;
        let sum_path = format!("in/a.csv.{kind}");
        rig.inbox.put("in/a.csv", "1,a\n");
        rig.fails(ErrorCode::Reconcile, &[&sum_path, "is missing"]).await;
        for layout in [format!("{sum}  a.csv\n"), format!("SUM (a.csv) = {sum}"), sum.to_uppercase() + "\r\n"] {
            rig.inbox.put(&sum_path, layout);
            assert_eq!(rig.next_run().succeeds().await.files_read, 1);
        }
        rig.inbox.put("in/a.csv", "2,a\n");
        rig.next_run().fails(ErrorCode::Reconcile, &["/in/a.csv has the checksum"]).await;
        assert_eq!(rig.landed(), [1, 1, 1]);
    }
}

#[tokio::test]
async fn a_header_may_count_its_file_and_a_marker_s_counts_may_be_summed() {
    let count = json!({"from": "header", "pattern": "^H,(\\d+)"});
    let mut rig = Rig::new(json!({"reader": {"skipLines": 1, "reconcile": {"recordCount": count}}}));
    rig.inbox.put("in/a.csv", "H,2\n1,a\n");
    rig.fails(ErrorCode::Reconcile, &["the header of /in/a.csv declares 2 records, but 1"]).await;
    rig.inbox.put("in/a.csv", "H,1\n1,a\n");
    rig.next_run().succeeds().await;

    let count = json!({"from": "marker", "pattern": "csv (\\d+)", "sum": true});
    let rig = Rig::new(json!({"reader": {"successMarker": {"path": "/in/ok"}, "reconcile": {"recordCount": count}}}));
    rig.deliver("in/a.csv", 0..2);
    rig.deliver("in/b.csv", 2..5);
    rig.inbox.put("in/ok", "a.csv 2\nb.csv 3\n");
    assert_eq!(rig.succeeds().await.records_written, 5);
}

#[tokio::test]
async fn a_total_is_exact_and_counts_the_dirty_records_that_have_a_value() {
    let total = json!({"column": "name", "from": "footer", "pattern": "^T,(\\d+)", "scale": 2});
    let reader = json!({"footerPattern": "^T,", "reconcile": {"totals": [total]}});
    let mut rig = Rig::new(json!({"reader": reader, "limits": {"dirtyRecords": 1}}));
    let records = "1,90071992547409.93\nx,0.1\n2,(0.05)\n3,\n";
    rig.inbox.put("in/a.csv", format!("{records}T,9007199254740999\n"));
    rig.fails(ErrorCode::Reconcile, &["`name`", "90071992547409.99", "90071992547409.98"]).await;
    rig.inbox.put("in/a.csv", format!("{records}T,9007199254740998\n"));
    rig.next_run().succeeds().await;
    assert_eq!(rig.landed(), [1, 2, 3]);
}

#[tokio::test]
async fn a_marker_s_total_is_the_whole_run_s() {
    let total = json!({"column": "id", "from": "marker", "pattern": "sum=(.*)"});
    let mut rig = Rig::new(json!({"reader": {"successMarker": {"path": "/in/ok"}, "reconcile": {"totals": [total]}}}));
    rig.deliver("in/a.csv", 0..2);
    rig.deliver("in/b.csv", 2..5);
    rig.inbox.put("in/ok", "sum=11\n");
    rig.fails(ErrorCode::Reconcile, &["the marker /in/ok", "`id`"]).await;
    rig.inbox.put("in/ok", "sum=10.0\n");
    assert_eq!(rig.next_run().succeeds().await.records_written, 5);
}
