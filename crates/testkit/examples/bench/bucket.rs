//! MinIO as a target, beside rclone, and as a source, beside SFTP.

use longshore_testkit::{HOST, PASSWORD, USERNAME};
use serde_json::json;

use crate::contest::{Contest, Side, Sink};
use crate::lab::{Lab, ROWS_PER_SMALL_FILE};
use crate::orders::typed_reader;

const SMALL_FILES: usize = 2000;

/// rclone, with its own defaults, and the folder of the bucket that both sides write to.
pub fn rclone(lab: &Lab) -> (String, String) {
    let source = &lab.s3.source;
    let command = format!(
        "env -u AWS_CA_BUNDLE rclone --config /dev/null --quiet --s3-provider Minio --s3-endpoint {} \
         --s3-access-key-id {USERNAME} --s3-secret-access-key {PASSWORD}",
        source.endpoint()
    );
    (command, format!(":s3:{}{}/got", source.bucket.as_deref().unwrap(), source.root_path()))
}

fn copy(lab: &Lab, path: &str, mode: &str, rows: usize) -> bool {
    let job = json!({"reader": {"path": path, "fileFormat": "binary"}, "writer": {"path": "/got", "writeMode": mode}});
    let ours = lab.longshore(&lab.sftp.source, &lab.s3.source, job);
    let source = &lab.sftp.source;
    lab.save_key(source);
    let (rclone, folder) = rclone(lab);
    let peer = format!(
        "{rclone} --sftp-host {HOST} --sftp-port {} --sftp-user {} --sftp-key-file key --sftp-disable-hashcheck \
         copy :sftp:{} {folder}",
        source.port(),
        source.username(),
        lab.sftp.path(path).display()
    );
    Contest::new(Sink::Bucket, rows, ours, ("rclone", peer), 1.0).holds(lab)
}

pub fn copy_big(lab: &Lab) -> bool {
    copy(lab, &lab.one_file(&lab.sftp, lab.rows), "append", lab.rows)
}

/// It replaces a taken name, as rclone does.
pub fn copy_small(lab: &Lab) -> bool {
    let folder = lab.many_files(&lab.sftp, SMALL_FILES, ROWS_PER_SMALL_FILE);
    copy(lab, &folder, "replace", SMALL_FILES * ROWS_PER_SMALL_FILE)
}

pub fn from_s3(lab: &Lab) -> bool {
    let path = lab.one_file(&lab.sftp, lab.rows);
    lab.s3.put(&path, std::fs::read(lab.sftp.path(&path)).unwrap());
    let job = json!({"reader": typed_reader(&path), "writer": {"path": "/got/out.csv"}});
    let side = |source| Side { script: lab.longshore(source, &lab.local.source, job.clone()), rows: lab.rows };
    let ours = side(&lab.s3.source);
    let peer = side(&lab.sftp.source);
    Contest { sink: Sink::Files, ours, peer, peer_name: "the same from SFTP", bar: 1.0 }.holds(lab)
}
