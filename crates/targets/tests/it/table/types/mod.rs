//! Every column type of every database: a value comes back equal to what was sent, or its record is dirty.
//!
//! Each type gets its listed edge values and seeded ones of its family. What became of the listed ones is the
//! manual's table of types, which `LONGSHORE_UPDATE_GENERATED=1` rewrites.

mod family;
mod lists;

use std::collections::HashMap;
use std::sync::Mutex;

use longshore_model::SourceType;
use longshore_testkit::Landing;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use self::family::Family;
use self::lists::Type;
use super::sql;
use crate::loading::Loading;

const SEED: u64 = 20_260_102;
const MANUAL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/targets.md");

/// Loads one type's values, and gives the manual's cells for those that were kept and those that were dirty.
async fn try_type(landing: &Landing, table: &str, name: &str, kind: &Type) -> Result<String, String> {
    let edges = kind.edges.iter().map(|edge| edge.split_once(" => ").unwrap_or((edge, edge)));
    let mut cases: Vec<(String, String)> = edges.map(|(sent, meant)| (sent.to_owned(), meant.to_owned())).collect();
    let (open, close) = kind.brackets;
    let seeded = kind.family.values(&mut StdRng::seed_from_u64(SEED));
    cases.extend(seeded.iter().map(|value| format!("{open}{value}{close}")).map(|value| (value.clone(), value)));

    sql(landing, &format!("create table {table} (id int, v {name})"));
    let record = |(id, (sent, _)): (usize, &(String, String))| format!("{id},\"{}\"\n", sent.replace('"', "\"\""));
    let text: String = cases.iter().enumerate().map(record).collect();
    let load = Loading::table(landing, json!({"table": table})).columns(&["id:long", "v"]);
    let dirty = load.run(&text).await.map_err(|error| format!("{name}: {error}"))?;
    let held = read_back(landing, table, name, kind.family);
    assert_eq!(held.len() + dirty.len(), cases.len(), "{name}: {dirty:?}");

    let bare = |text: &str| text.trim_start_matches(open).trim_end_matches(close).to_owned();
    for (id, back) in &held {
        let (sent, meant) = &cases[*id];
        if back != meant && !kind.family.is_equal(&bare(meant), &bare(back)) {
            return Err(format!("{name}: {sent:?} came back as {back:?}"));
        }
    }
    let cell = |is_kept: bool| {
        let listed = (0..kind.edges.len()).filter(|id| held.contains_key(id) == is_kept);
        listed.map(|id| shown(&cases[id].0)).collect::<Vec<_>>().join(", ")
    };
    Ok(format!("{} | {}", cell(true), cell(false)))
}

fn read_back(landing: &Landing, table: &str, name: &str, family: Family) -> HashMap<usize, String> {
    let value = match (landing.source().kind, family) {
        (SourceType::Postgres, Family::Bytes) => "upper(encode(v, 'hex'))",
        (SourceType::Postgres, _) if name == "money" => "v::numeric",
        (SourceType::Mysql, Family::Single) => "cast(v as double)",
        (SourceType::Mysql, _) if name.starts_with("bit") => "v + 0",
        (_, Family::Bytes) => "hex(v)",
        _ => "v",
    };
    let rows = match landing {
        Landing::Database(database) => database.rows(&format!("select id, {value} from {table}")),
        _ => {
            let rows =
                super::sqlite_lines(&landing.source().path.unwrap(), &format!("select id, {value} from {table}"));
            rows.unwrap().iter().map(|row| row.splitn(2, '|').map(str::to_owned).collect()).collect()
        }
    };
    rows.into_iter().map(|row| (row[0].parse().unwrap(), row[1].clone())).collect()
}

fn shown(value: &str) -> String {
    format!("`{}`", value.strip_suffix(' ').map_or(value.to_owned(), |start| format!("{start}␣")).replace('\0', "␀"))
}

/// The manual's rows for these types. The names in one row must all do the same.
async fn rows(landing: &Landing, types: &[Type], suffix: &str) -> String {
    let mut rows = String::new();
    let mut faults = Vec::new();
    for kind in types {
        let mut outcomes = Vec::new();
        for name in kind.names {
            let table: String =
                name.bytes().map(|byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }).collect();
            outcomes.push(try_type(landing, &format!("t_{table}"), name, kind).await);
        }
        let names: Vec<String> =
            kind.names.iter().map(|name| if name.is_empty() { "none".to_owned() } else { shown(name) }).collect();
        match &outcomes[0] {
            Ok(cells) if outcomes.iter().all(|outcome| *outcome == outcomes[0]) => {
                rows += &format!("| {}{suffix} | {cells} |\n", names.join(", "));
            }
            _ => faults.push(format!("{:?}: {outcomes:?}", kind.names)),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    rows
}

#[track_caller]
fn assert_same(rows: &str, others: &str) {
    let differing: Vec<_> = rows.lines().zip(others.lines()).filter(|(row, other)| row != other).collect();
    assert!(differing.is_empty(), "{differing:#?}");
}

fn assert_in_manual(heading: &str, rows: &str) {
    static EDITING: Mutex<()> = Mutex::new(());
    let _editing = EDITING.lock();
    let manual = std::fs::read_to_string(MANUAL).unwrap();
    let head = format!("### {heading}\n\n| Type | Loads | Dirty |\n|---|---|---|\n");
    let (before, rest) = manual.split_once(&head).expect("the table's heading");
    let length = rest.split_inclusive('\n').take_while(|line| line.starts_with('|')).map(str::len).sum();
    if std::env::var_os("LONGSHORE_UPDATE_GENERATED").is_some() {
        std::fs::write(MANUAL, [before, &head, rows, &rest[length..]].concat()).unwrap();
    } else {
        let changed: Vec<&str> = rows.lines().filter(|row| !rest.contains(row)).collect();
        assert!(rest[..length] == *rows, "docs/targets.md differs from what the database did: {changed:#?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_changes_no_value() {
    let landing = super::postgres();
    sql(&landing, "create type mood as enum ('sad'); create domain price as numeric(5,2) check (value > 0)");
    sql(&landing, "create type pair as (a int, b text)");
    assert_in_manual("PostgreSQL", &rows(&landing, lists::POSTGRES, "").await);
    let untried = "select typname from pg_type t where oid < 16384 and typtype in ('b', 'r', 'm')
        and typcategory not in ('A', 'Z') and typname <> 'gtsvector'
        and not exists (select from pg_attribute where atttypid = t.oid and attname = 'v')";
    assert_eq!(sql(&landing, untried), "");
}

#[tokio::test(flavor = "multi_thread")]
async fn mysql_and_mariadb_change_no_value() {
    let servers = [super::mysql(), super::mysql_without_local_files(), super::mariadb()];
    let [by_file, by_insert, mariadb] = &servers;
    let shared = rows(by_file, lists::MYSQL, "").await;
    let own = rows(by_file, lists::ONLY_MYSQL, " in MySQL").await;
    assert_same(&rows(by_insert, lists::MYSQL, "").await, &shared);
    assert_same(&rows(by_insert, lists::ONLY_MYSQL, " in MySQL").await, &own);
    assert_same(&rows(mariadb, lists::MYSQL, "").await, &shared);
    assert_in_manual("MySQL and MariaDB", &(shared + &own + &rows(mariadb, lists::ONLY_MARIADB, " in MariaDB").await));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_double_in_mysqls_json_is_dirty_just_if_the_server_would_change_it() {
    let landing = super::mysql();
    sql(&landing, "create table t (id int, v json)");
    let mut random = StdRng::seed_from_u64(SEED);
    let mut number = |id: usize| {
        let power = if id % 3 == 2 { random.random_range(-300..300) } else { random.random_range(-9..15) };
        let double = random.random_range(1.0..10.0) * 10_f64.powi(power);
        if id.is_multiple_of(3) { double.to_string() } else { format!("{double:e}") }
    };
    let numbers: Vec<String> = (0..3000).map(&mut number).collect();
    let text: String = numbers.iter().enumerate().map(|(id, number)| format!("{id},{number}\n")).collect();
    let load = |writer| Loading::table(&landing, writer).columns(&["id", "v"]);
    let dirty = load(json!({})).dirty_lines(&text).await;
    load(json!({"allowRounding": true, "writeMode": "overwrite"})).lands(&text).await;
    let held = read_back(&landing, "t", "json", Family::Double);
    let is_changed = |id: &usize| held[id].parse::<f64>() != numbers[*id].parse();
    let changed: Vec<u64> = (0..numbers.len()).filter(is_changed).map(|id| id as u64 + 1).collect();
    assert!(!changed.is_empty());
    assert_eq!(dirty, changed);
}

#[tokio::test(flavor = "multi_thread")]
async fn sqlite_changes_no_value() {
    assert_in_manual("SQLite", &rows(&Landing::sqlite(), lists::SQLITE, "").await);
}
