//! One compressed or encrypted CSV, from FTP to PostgreSQL, beside the tools that unpack it into `psql`.

use longshore_testkit::PASSWORD;
use serde_json::{Value, json};

use crate::contest::{Contest, Sink};
use crate::lab::Lab;
use crate::orders::typed_reader;
use crate::peers::COPY;

/// Delivers what `pack` makes of the CSV on its input, and gives its path.
fn deliver(lab: &Lab, suffix: &str, pack: &str) -> String {
    let plain = lab.one_file(&lab.local, lab.rows);
    let path = format!("{plain}.{suffix}");
    lab.shell(&format!("{pack} <{plain} >{}", lab.ftp.path(&path).display()));
    lab.backdate(&lab.ftp, &path);
    path
}

/// `unpack` prints the CSV.
fn holds(lab: &Lab, reader: Value, peer_name: &str, unpack: &str, bar: f64) -> bool {
    let job = json!({"reader": reader, "writer": {"table": "orders"}});
    let ours = lab.longshore(&lab.ftp.source, &lab.postgres.source, job);
    let peer = format!("{unpack} | {} {COPY}", lab.psql());
    Contest::new(Sink::Postgres(""), lab.rows, ours, (peer_name, peer), bar).holds(lab)
}

pub fn zip(lab: &Lab) -> bool {
    let plain = lab.one_file(&lab.local, lab.rows);
    let path = format!("{plain}.zip");
    lab.shell(&format!("zip -q {} {plain}", lab.ftp.path(&path).display()));
    lab.backdate(&lab.ftp, &path);
    let unpack = format!("mkdir got; {} -o got/in.zip; unzip -p got/in.zip", lab.curl(&path));
    holds(lab, typed_reader(&path), "curl, unzip | psql", &unpack, 0.56)
}

pub fn bzip2(lab: &Lab) -> bool {
    let path = deliver(lab, "bz2", "lbzip2");
    holds(lab, typed_reader(&path), "curl | lbzip2 | psql", &format!("{} | lbzip2 -d", lab.curl(&path)), 0.8)
}

pub fn pgp(lab: &Lab) -> bool {
    lab.shell("mkdir -m 700 keyring");
    let gpg = format!(
        "gpg --homedir keyring --no-autostart --batch --quiet --no-symkey-cache --pinentry-mode loopback \
         --passphrase {PASSWORD} --s2k-count 65011712"
    );
    let path = deliver(lab, "gpg", &format!("{gpg} --symmetric"));
    let mut reader = typed_reader(&path);
    reader["pgp"] = json!({"passphrase": PASSWORD});
    holds(lab, reader, "curl | gpg | psql", &format!("{} | {gpg} --decrypt", lab.curl(&path)), 0.6)
}
