//! Two commands, timed in turns. Each starts from an empty target, and must leave the right number of rows in it.

use std::time::Instant;

use longshore_testkit::Database;

use crate::bucket::rclone;
use crate::lab::Lab;
use crate::orders;

pub const MEMORY_BAR_MIB: u64 = 128;

/// Where the rows go: the table `orders`, or files in the local folder `got`.
pub enum Sink<'a> {
    /// With this after the table's columns.
    Postgres(&'a str),
    /// With a primary key, and half of the rows already there.
    HalfFullPostgres,
    Mysql(&'a Database),
    /// With a primary key and a `NOT NULL` column, and that many rows already there.
    FullMysql(&'a Database, usize),
    Sqlite,
    Files,
    Parquet,
    /// The folder `sent` of the SFTP server.
    Sftp,
    /// The folder `got` in MinIO.
    Bucket,
}

impl Sink<'_> {
    fn reset(&self, lab: &Lab) {
        let create =
            |more: &str| format!("drop table if exists orders; create table orders ({}{more});", orders::sql_columns());
        lab.shell("rm -rf got orders.db*");
        match self {
            Self::Postgres(more) => lab.postgres.sql(&(create(more) + "checkpoint")),
            Self::HalfFullPostgres => {
                let half = format!("insert into orders (id, crates) select generate_series(1, {}, 2), 0;", lab.rows);
                lab.postgres.sql(&(create(", primary key (id)") + &half + "vacuum analyze orders; checkpoint"))
            }
            Self::Mysql(database) => database.sql(&create("").replace("timestamp", "datetime")),
            Self::FullMysql(database, rows) => database.sql(&format!(
                "drop table if exists orders; set cte_max_recursion_depth = {rows};
                 create table orders (id int primary key, name varchar(40) not null, amount decimal(12,2));
                 insert into orders with recursive ids (id) as (select 1 union all select id + 1 from ids where id < {rows})
                 select id, concat('name ', id), null from ids"
            )),
            Self::Sqlite => lab.shell(&format!("sqlite3 orders.db '{}'", create(""))),
            Self::Files | Self::Parquet => String::new(),
            Self::Sftp => lab.shell(&format!("rm -rf {0}; mkdir -m 777 {0}", lab.sftp.path("sent").display())),
            Self::Bucket => {
                let (rclone, folder) = rclone(lab);
                lab.shell(&format!("rm -rf data; {rclone} delete {folder}"))
            }
        };
        lab.shell("sync");
    }

    fn rows(&self, lab: &Lab) -> usize {
        let count = match self {
            Self::Postgres(_) | Self::HalfFullPostgres => lab.postgres.sql("select count(ordered_at) from orders"),
            Self::Mysql(database) => database.sql("select count(*) from orders"),
            Self::FullMysql(database, _) => database.sql("select count(amount) from orders"),
            Self::Sqlite => lab.shell("sqlite3 orders.db 'select count(*) from orders'"),
            Self::Bucket => {
                let (rclone, folder) = rclone(lab);
                lab.shell(&format!("{rclone} cat {folder} | grep -c '^[0-9]'"))
            }
            Self::Parquet => {
                lab.shell(&lab.python("import duckdb\nprint(len(duckdb.read_parquet('got/out.parquet')))"))
            }
            Self::Sftp => lab.shell(&format!("cat {}/* | wc -l", lab.sftp.path("sent").display())),
            Self::Files => lab.shell("cat got/* | grep -c '^[0-9]'"),
        };
        count.trim().parse().unwrap()
    }
}

/// A shell script, and the rows that it must leave.
pub struct Side {
    pub script: String,
    pub rows: usize,
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub peak_mib: u64,
}

impl Side {
    pub fn measure(&self, lab: &Lab, sink: &Sink) -> Cost {
        sink.reset(lab);
        lab.local.put("side.sh", &self.script);
        let began = Instant::now();
        let peak_kib = lab.shell("command time -f %M -o peak bash -eo pipefail side.sh >&2; cat peak");
        let seconds = began.elapsed().as_secs_f64();
        assert_eq!(sink.rows(lab), self.rows, "rows after {}", self.script);
        Cost { seconds, peak_mib: peak_kib.trim().parse::<u64>().unwrap() / 1024 }
    }
}

pub struct Contest<'a> {
    pub sink: Sink<'a>,
    pub ours: Side,
    pub peer: Side,
    pub peer_name: &'a str,
    /// The most that our time may be, as a multiple of the peer's.
    pub bar: f64,
}

impl<'a> Contest<'a> {
    /// Two scripts that leave the same rows.
    pub fn new(sink: Sink<'a>, rows: usize, ours: String, peer: (&'a str, String), bar: f64) -> Self {
        let (peer_name, script) = peer;
        Self { sink, ours: Side { script: ours, rows }, peer: Side { script, rows }, peer_name, bar }
    }

    pub fn ten_times(sink: Sink<'a>, whole: Side, tenth: Side) -> Self {
        Self { sink, ours: whole, peer: tenth, peer_name: "a tenth", bar: 11.0 }
    }

    pub fn holds(&self, lab: &Lab) -> bool {
        let turn = |_| (self.ours.measure(lab, &self.sink), self.peer.measure(lab, &self.sink));
        let turns: Vec<(Cost, Cost)> = (0..lab.turns).map(turn).collect();
        let ratio = median(turns.iter().map(|(ours, peer)| ours.seconds / peer.seconds));
        let (ours, peer) =
            (median(turns.iter().map(|turn| turn.0.seconds)), median(turns.iter().map(|turn| turn.1.seconds)));
        let peak = turns.iter().map(|(ours, _)| ours.peak_mib).max().unwrap();
        let peer_peak = turns.iter().map(|(_, peer)| peer.peak_mib).max().unwrap();
        let Self { bar, peer_name, .. } = self;
        verdict(
            ratio <= *bar && peak <= MEMORY_BAR_MIB,
            &format!("{ratio:.2} (bar {bar}): {ours:.2} s in {peak} MiB; {peer_name}: {peer:.2} s in {peer_peak} MiB"),
        )
    }
}

pub fn verdict(holds: bool, figures: &str) -> bool {
    println!("{figures}{}", if holds { "" } else { "  MISSED" });
    holds
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
