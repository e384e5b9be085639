//! The servers and their files, each made when a workload first asks for it.

use std::cell::{Cell, LazyCell};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use longshore_model::DataSource;
use longshore_testkit::{Database, FileServer, HOST, PASSWORD, command};
use serde_json::{Value, json};

use crate::orders;

const PARTS: usize = 8;
pub const ROWS_PER_SMALL_FILE: usize = 50;

pub struct Lab {
    pub rows: usize,
    pub turns: usize,
    pub ftp: LazyCell<FileServer>,
    pub sftp: LazyCell<FileServer>,
    pub s3: LazyCell<FileServer>,
    /// Also the working folder of every command.
    pub local: FileServer,
    pub postgres: LazyCell<Database>,
    binary: PathBuf,
    job_files: Cell<u32>,
}

impl Lab {
    pub fn new(binary: &str, rows: usize, turns: usize) -> Self {
        let durable_postgres = || Database::private_postgres(&["fsync=on", "full_page_writes=on", "max_wal_size=4GB"]);
        Self {
            rows,
            turns,
            ftp: LazyCell::new(FileServer::ftp),
            sftp: LazyCell::new(FileServer::sftp),
            s3: LazyCell::new(FileServer::s3),
            local: FileServer::local(),
            postgres: LazyCell::new(durable_postgres),
            binary: std::path::absolute(binary).unwrap(),
            job_files: Cell::new(0),
        }
    }

    /// Runs a shell script to its end, and gives what it prints.
    pub fn shell(&self, script: &str) -> String {
        let mut bash = command("bash");
        bash.args(["-eo", "pipefail", "-c", script]).current_dir(&self.local.folder);
        let output = bash.env("LONGSHORE_DATA_DIR", self.local.path("data")).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The command that runs a job, given without its name and data sources.
    pub fn longshore(&self, from: &DataSource, to: &DataSource, mut job: Value) -> String {
        let named = |source: &DataSource, name: &str| DataSource { name: name.to_owned(), ..source.clone() };
        (job["name"], job["reader"]["dataSource"], job["writer"]["dataSource"]) =
            (json!("bench"), json!("from"), json!("to"));
        let file = format!("job-{}.json", self.job_files.replace(self.job_files.get() + 1));
        self.local
            .put(&file, json!({"dataSources": [named(from, "from"), named(to, "to")], "jobs": [job]}).to_string());
        format!("{} run {file}", self.binary.display())
    }

    /// Delivers one file of that many rows, and gives its path.
    pub fn one_file(&self, server: &FileServer, rows: usize) -> String {
        let path = format!("orders-{rows}.csv");
        if !self.local.path(&path).exists() {
            self.local.put(&path, orders::csv(orders::rows(rows)));
        }
        if !server.path(&path).exists() {
            fs::hard_link(self.local.path(&path), server.path(&path)).unwrap();
        }
        path
    }

    /// Delivers that many files of that many rows each, and gives their folder.
    pub fn many_files(&self, server: &FileServer, files: usize, rows_each: usize) -> String {
        let folder = format!("{files}-of-{rows_each}");
        if !server.path(&folder).exists() {
            let mut rows = orders::rows(files * rows_each);
            for file in 0..files {
                server.put(format!("{folder}/{file:05}.csv"), orders::csv(rows.by_ref().take(rows_each)));
            }
        }
        folder
    }

    /// Delivers all the rows as gzips in GBK, and gives their folder.
    pub fn packed_parts(&self, server: &FileServer) -> String {
        let plain = server.path(self.many_files(server, PARTS, self.rows / PARTS));
        self.shell(&format!(
            "cd {}; mkdir -p ../parts; for f in *; do iconv -f utf8 -t gbk $f | gzip >../parts/$f.gz; done",
            plain.display()
        ));
        self.backdate(server, "parts/*");
        "parts".to_owned()
    }

    /// A run waits to see whether a new file is still growing.
    pub fn backdate(&self, server: &FileServer, pattern: &str) {
        self.shell(&format!("touch -d yesterday {}", server.path(pattern).display()));
    }

    /// The peer's command that prints a file of the FTP server.
    pub fn curl(&self, path: &str) -> String {
        format!("curl -sS --noproxy '*' {}/{}/{path}", self.ftp_url(), self.ftp.source.root_path())
    }

    pub fn ftp_url(&self) -> String {
        format!("ftp://ftp:{PASSWORD}@{HOST}:{}", self.ftp.source.port())
    }

    /// The peer's command that fetches files from the SFTP server, or a proxy of it, into a new folder `got`.
    pub fn sftp_get(&self, source: &DataSource, pattern: &str) -> String {
        format!("mkdir got; {}", self.sftp(source, &format!("get {} got/", self.sftp.path(pattern).display())))
    }

    /// Writes the private key to the file `key`, for a peer.
    pub fn save_key(&self, source: &DataSource) {
        self.local.put("key", json!(source)["privateKey"].as_str().unwrap());
        fs::set_permissions(self.local.path("key"), Permissions::from_mode(0o600)).unwrap();
    }

    pub fn sftp(&self, source: &DataSource, order: &str) -> String {
        self.save_key(source);
        let (port, user) = (source.port(), source.username.as_deref().unwrap());
        format!(
            "echo '{order}' | sftp -q -b - -F none -i key -c aes128-gcm@openssh.com -P {port} \
             -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null {user}@{HOST}"
        )
    }

    /// The command that runs this Python, with no version manager's wrapper to start first.
    pub fn python(&self, code: &str) -> String {
        let file = format!("peer-{}.py", self.job_files.replace(self.job_files.get() + 1));
        self.local.put(&file, code);
        // The user's own, which has the peers' packages. The servers' PATH may lead to another.
        let found = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output().unwrap();
        format!("{} {file}", String::from_utf8(found.stdout).unwrap().trim())
    }

    pub fn psql(&self) -> String {
        format!("psql -Xq -v ON_ERROR_STOP=1 {}", self.postgres.url())
    }
}
