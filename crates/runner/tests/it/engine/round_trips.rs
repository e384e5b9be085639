//! Seeded values of every column type go from each database to a file or another database, and come back unchanged.

use longshore_model::SourceType;
use longshore_testkit::{FileServer, Landing};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::exporting::{databases, export};
use super::rig::Rig;

const ROWS: u64 = 60;
const SEED: u64 = 17;

/// Makes values as SQL.
struct Dice {
    random: StdRng,
    database: SourceType,
}

impl Dice {
    /// An end of the range as often as not.
    fn within(&mut self, min: i128, max: i128) -> i128 {
        match self.random.random_range(0..4) {
            0 => min,
            1 => max,
            _ => self.random.random_range(min..=max),
        }
    }

    fn signed(&mut self, bits: u32) -> String {
        self.within(-(1 << (bits - 1)), (1 << (bits - 1)) - 1).to_string()
    }

    fn unsigned(&mut self, bits: u32) -> String {
        self.within(0, (1 << bits) - 1).to_string()
    }

    fn decimal(&mut self, whole: u32, scale: u32) -> String {
        let max = 10_i128.pow(whole) - 1;
        format!("{}.{:02$}", self.within(-max, max), self.within(0, 10_i128.pow(scale) - 1), scale as usize)
    }

    fn float(&mut self, max_exponent: i32) -> String {
        format!("{}e{}", self.random.random_range(-9.9..9.9), self.random.random_range(-max_exponent..=max_exponent))
    }

    fn one_of(&mut self, texts: &[&str]) -> String {
        let text = texts[self.random.random_range(0..texts.len())];
        self.quoted(text)
    }

    fn text(&mut self) -> String {
        let parts =
            ["a", "甲", "😀", " ", ",", "\"", "'", "\\", "\\N", "\\x41", "\t", "\n", "\r\n", "007", "\u{8}", "\\."];
        let count = self.random.random_range(0..4);
        let text: String = (0..count).map(|_| parts[self.random.random_range(0..parts.len())]).collect();
        self.quoted(&text)
    }

    fn quoted(&self, text: &str) -> String {
        match self.database {
            SourceType::Mysql => format!("convert(x'{}' using utf8mb4)", hex(text.as_bytes())),
            _ => format!("'{}'", text.replace('\'', "''")),
        }
    }

    fn bytes(&mut self, max_length: usize) -> String {
        let length = self.random.random_range(0..=max_length);
        let digits = hex(&(0..length).map(|_| self.random.random()).collect::<Vec<u8>>());
        if self.database == SourceType::Postgres { format!("'\\x{digits}'") } else { format!("x'{digits}'") }
    }

    fn day(&mut self, first_year: i128, last_year: i128) -> String {
        format!("{:04}-{:02}-{:02}", self.within(first_year, last_year), self.within(1, 12), self.within(1, 28))
    }

    fn clock(&mut self, max_hour: i128) -> String {
        let [minute, second] = [self.within(0, 59), self.within(0, 59)];
        format!("{:02}:{minute:02}:{second:02}.{:06}", self.within(0, max_hour), self.within(0, 999_999))
    }

    fn date(&mut self) -> String {
        format!("'{}'", self.day(1000, 9999))
    }

    fn timestamp(&mut self) -> String {
        format!("'{} {}'", self.day(1000, 9998), self.clock(23))
    }

    /// From the years that MySQL's type holds, and in which the job's zone repeats no hour.
    fn instant(&mut self) -> String {
        format!("'{} {}'", self.day(1992, 2037), self.clock(23))
    }

    fn json(&mut self) -> String {
        self.one_of(&[r#"{"a": [1, 2.5, null], "b": "甲\n\\"}"#, "[]", r#""x""#, "null"])
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

type Types = &'static [(&'static str, fn(&mut Dice) -> String)];

const POSTGRES: Types = &[
    ("smallint", |dice| dice.signed(16)),
    ("integer", |dice| dice.signed(32)),
    ("bigint", |dice| dice.signed(64)),
    ("oid", |dice| dice.unsigned(32)),
    ("real", |dice| dice.float(30)),
    ("double precision", |dice| dice.float(300)),
    ("numeric(38,10)", |dice| dice.decimal(28, 10)),
    ("numeric", |dice| dice.decimal(20, 10)),
    ("money", |dice| dice.decimal(12, 2)),
    ("boolean", |dice| dice.one_of(&["t", "f"])),
    ("text", Dice::text),
    ("varchar(20)", Dice::text),
    ("char(20)", Dice::text),
    ("bytea", |dice| dice.bytes(20)),
    ("date", Dice::date),
    ("timestamp", Dice::timestamp),
    ("timestamp(0)", Dice::timestamp),
    ("timestamptz", Dice::instant),
    ("time", |dice| format!("'{}'", dice.clock(23))),
    ("timetz", |dice| format!("'{}-03:30'", dice.clock(23))),
    ("interval", |dice| format!("'{} months {} days {}'", dice.signed(8), dice.signed(8), dice.clock(99))),
    ("json", Dice::json),
    ("jsonb", Dice::json),
    ("xml", |dice| dice.one_of(&["<a b=\"1\">甲</a>", "<b/>"])),
    ("uuid", |dice| format!("'{:032x}'", dice.random.random::<u128>())),
    ("inet", |dice| dice.one_of(&["192.0.2.1/24", "2001:db8::1"])),
    ("macaddr", |dice| format!("'{:012x}'", dice.within(0, (1 << 48) - 1))),
    ("varbit", |dice| format!("'{:b}'", dice.within(0, 1 << 70))),
    ("mood", |dice| dice.one_of(&["ok", "so so"])),
    ("bigint[]", |dice| format!("array[{}, null]::bigint[]", dice.signed(63))),
    ("text[]", |dice| format!("array[{}, {}]", dice.text(), dice.text())),
    ("daterange", |dice| format!("'[{},)'", dice.day(1000, 9999))),
    ("point", |dice| format!("point({}, {})", dice.float(9), dice.float(9))),
    ("tsvector", |dice| dice.one_of(&["a:1 b:2", "甲"])),
];

const MYSQL: Types = &[
    ("tinyint", |dice| dice.signed(8)),
    ("tinyint(1)", |dice| dice.signed(8)),
    ("smallint unsigned", |dice| dice.unsigned(16)),
    ("mediumint", |dice| dice.signed(24)),
    ("int", |dice| dice.signed(32)),
    ("int unsigned", |dice| dice.unsigned(32)),
    ("bigint", |dice| dice.signed(64)),
    ("bigint unsigned", |dice| dice.unsigned(64)),
    ("bit(1)", |dice| dice.unsigned(1)),
    ("bit(40)", |dice| dice.unsigned(40)),
    ("year", |dice| dice.within(1901, 2155).to_string()),
    ("float", |dice| dice.float(30)),
    ("double", |dice| dice.float(300)),
    ("decimal(38,10)", |dice| dice.decimal(28, 10)),
    ("char(20)", Dice::text),
    ("varchar(20)", Dice::text),
    ("text", Dice::text),
    ("varchar(20) character set gbk", |dice| dice.one_of(&["甲", "乗\\"])),
    ("binary(4)", |dice| dice.bytes(4)),
    ("varbinary(20)", |dice| dice.bytes(20)),
    ("blob", |dice| dice.bytes(20)),
    ("date", Dice::date),
    ("datetime", Dice::timestamp),
    ("datetime(6)", Dice::timestamp),
    ("timestamp(6) null", Dice::instant),
    ("time(6)", |dice| format!("'-{}'", dice.clock(837))),
    ("json", Dice::json),
    ("enum('ok', 'so so')", |dice| dice.one_of(&["ok", "so so"])),
    ("set('a', 'b')", |dice| dice.one_of(&["a", "a,b"])),
];

const SQLITE: Types = &[
    ("integer", |dice| dice.signed(64)),
    ("real", |dice| dice.float(300)),
    ("numeric", |dice| dice.decimal(10, 4)),
    ("boolean", |dice| dice.unsigned(1)),
    ("text", Dice::text),
    ("blob", |dice| dice.bytes(20)),
    ("date", Dice::date),
    ("timestamp", Dice::timestamp),
];

/// A database with the table `original`, which has a column of each type.
struct Home {
    database: Landing,
    types: Types,
}

impl Home {
    fn new(database: Landing) -> Self {
        let kind = database.source().kind;
        let types = match kind {
            SourceType::Postgres => POSTGRES,
            SourceType::Mysql => MYSQL,
            _ => SQLITE,
        };
        if kind == SourceType::Postgres {
            database.execute("create type mood as enum ('ok', 'so so')");
        }
        let mut dice = Dice { random: StdRng::seed_from_u64(SEED), database: kind };
        let row = |id| {
            let value = |(_, make): &(_, fn(&mut Dice) -> String)| match dice.random.random_range(0..10) {
                0 => "null".to_owned(),
                _ => make(&mut dice),
            };
            format!("insert into original values ({id}, {});", types.iter().map(value).collect::<Vec<_>>().join(", "))
        };
        let inserts: String = (0..ROWS).map(row).collect();
        let home = Self { database, types };
        home.create("original");
        home.database.execute(&inserts);
        home
    }

    fn create(&self, table: &str) {
        let columns: String = self.types.iter().enumerate().map(|(at, (name, _))| format!(", c{at} {name}")).collect();
        self.database.execute(&format!("drop table if exists {table}; create table {table} (id int{columns})"));
    }

    /// One column's values, as the database's own client spells them.
    fn values(&self, table: &str, position: usize) -> Vec<String> {
        let column = format!("c{position}");
        let exact = match (self.database.source().kind, self.types[position].0) {
            // With no declared digits, MySQL pads the fraction with zeros on the way. So does SQLite's time.
            (SourceType::Postgres, "numeric") => format!("trim_scale({column})"),
            (SourceType::Sqlite, "timestamp") => {
                format!("quote(substr({column} || '.000000', 1, 19) || ltrim(rtrim(substr({column}, 20), '0'), '.'))")
            }
            (SourceType::Postgres, _) => format!("md5({column}::text) || to_json({column}::text)"),
            (SourceType::Mysql, "float") => format!("{column} * 1e0"),
            (SourceType::Mysql, _) => format!("hex(concat({column}))"),
            _ => format!("quote({column})"),
        };
        self.database.execute(&format!(
            "drop view if exists shown; create view shown as select id, {exact} as name from {table}"
        ));
        let mut lines = self.database.lines("shown");
        self.database.execute("drop view shown");
        lines.sort();
        lines
    }

    /// Reads `reader` on the stop into a new table of the same types, and holds that against the original.
    async fn take_back(&self, stop: &Landing, reader: Value, route: &str) {
        self.create("returned");
        self.database.execute("drop table if exists longshore_receipts");
        let mut rig = export(stop, reader, Landing::sqlite(), json!({}));
        self.run(rig.writing_to(&self.database, json!({"table": "returned", "decodeHex": route == "csv"})), route)
            .await;
        for (position, (name, _)) in self.types.iter().enumerate() {
            assert_eq!(self.values("returned", position), self.values("original", position), "{name} by {route}");
        }
    }

    async fn send(&self, reader: Value, stop: &Landing, writer: Value, route: &str) {
        let mut rig = export(&self.database, reader, Landing::sqlite(), json!({}));
        self.run(rig.writing_to(stop, writer), route).await;
    }

    async fn run(&self, rig: &mut Rig, route: &str) {
        rig.job["timezone"] = json!("Asia/Shanghai");
        rig.job["name"] = json!(route);
        assert_eq!(rig.succeeds().await.records_written, ROWS, "{route}");
    }
}

async fn there_and_back(position: usize) {
    let mut others = Vec::from(databases());
    let home = Home::new(others.remove(position));
    let original = || json!({"table": "original"});

    let folder = Landing::Files(FileServer::local());
    home.send(original(), &folder, json!({"path": "/all.csv", "header": true}), "csv").await;
    home.take_back(&folder, json!({"path": "/all.csv", "skipHeader": true, "stableFor": "0s"}), "csv").await;

    // Parquet needs to be told the digits of a decimal that declares none.
    let column = |(position, (name, _)): (usize, &(&str, _))| json!({"name": format!("c{position}"), "sqlType": (*name == "numeric").then_some("decimal(38,10)")});
    let columns: Vec<Value> = [json!("id")].into_iter().chain(home.types.iter().enumerate().map(column)).collect();
    home.send(json!({"table": "original", "column": columns}), &folder, json!({"path": "/all.parquet"}), "parquet")
        .await;
    home.take_back(&folder, json!({"path": "/all.parquet", "stableFor": "0s"}), "parquet").await;

    for other in &others {
        let route = other.source().name;
        home.send(original(), other, json!({"table": "stop", "createTable": true}), &route).await;
        home.take_back(other, json!({"table": "stop"}), &route).await;
    }
}

#[tokio::test]
async fn of_postgres() {
    there_and_back(0).await;
}

#[tokio::test]
async fn of_mariadb() {
    there_and_back(1).await;
}

#[tokio::test]
async fn of_mysql() {
    there_and_back(2).await;
}

#[tokio::test]
async fn of_sqlite() {
    there_and_back(3).await;
}
