//! Each database's types, with their edge values. `a => b` says that `a` is the value that the database prints as `b`.

use super::family::Family::{self, Bytes, Double, Interval, Listed, Moment, Number, Padded, Single, Text, Time};

pub struct Type {
    pub names: &'static [&'static str],
    pub family: Family,
    /// What stands around a seeded value.
    pub brackets: (&'static str, &'static str),
    pub edges: &'static [&'static str],
}

const fn of(names: &'static [&'static str], family: Family, edges: &'static [&'static str]) -> Type {
    Type { names, family, brackets: ("", ""), edges }
}

const fn array(names: &'static [&'static str], family: Family, edges: &'static [&'static str]) -> Type {
    Type { brackets: ("{", "}"), ..of(names, family, edges) }
}

const fn json(names: &'static [&'static str], family: Family, edges: &'static [&'static str]) -> Type {
    Type { brackets: ("[", "]"), ..of(names, family, edges) }
}

const JSON: &[&str] = &["[1234567890.123456789]", r#"{"a": 1, "b": {"a": 2}}"#, r#"{"a": 1, "a": 2}"#, "[1,"];
const TEXT: &[&str] = &["a ", "😀", "a\0"];
const SINGLE: &[&str] = &["0.1", "16777216", "16777217", "1e39", "NaN"];
const DOUBLE: &[&str] = &["0.30000000000000004", "9007199254740993", "1e309", "NaN"];
const DATE: &[&str] = &["2026/1/2 => 2026-01-02", "2026-01-02 08:30:00", "2026-02-30", "0000-00-00", "today"];
const TIMESTAMP: &[&str] = &["2026-01-02T08:30+08:00 => 2026-01-02 00:30:00", "2026-01-02 08:30:00.1234567"];

#[rustfmt::skip]
pub const POSTGRES: &[Type] = &[
    of(&["smallint"], Number, &["-32768", "32768", "7.0", "7.5"]),
    of(&["integer"], Number, &["2147483647", "2147483648"]),
    of(&["bigint"], Number, &["9223372036854775807", "9223372036854775808", "1.10101E+17"]),
    of(&["numeric"], Number, &["1234567890.123456789", "1e200000", "NaN"]),
    of(&["numeric(5,2)", "price"], Number, &["999.990", "1000", "1.005"]),
    of(&["numeric(20)"], Number, &["7e2", "7.5", "1.10101E+17"]),
    of(&["real"], Single, SINGLE),
    of(&["double precision"], Double, DOUBLE),
    of(&["money"], Number, &["-12.50", "$12.50 => 12.50", "1,50 => 1.50", "1,500", "1.005", "92233720368547758.08"]),
    of(&["boolean"], Listed, &["yes => t", "0 => f", "2"]),
    of(&["text", "name"], Text, TEXT),
    of(&["varchar(3)"], Text, &["甲乙丙", "abcd", "abc "]),
    of(&["char(3)"], Padded, &["a", "abcd"]),
    of(&["\"char\""], Listed, &["a", "ab", "é"]),
    of(&["bytea"], Bytes, TEXT),
    of(&["date"], Moment, DATE),
    of(&["timestamp", "timestamptz"], Moment, TIMESTAMP),
    of(&["timestamp(0)", "timestamptz(0)"], Moment, &["2026-01-02 08:30:00.0", "2026-01-02 08:30:00.5"]),
    of(&["time"], Time, &["8:30 PM => 20:30:00", "083000 => 08:30:00", "24:00:00", "0830", "08:30.5", "23:59:60", "08:30:00+08:00"]),
    of(&["timetz"], Time, &["08:30:00+08:00 => 08:30:00+08", "0830"]),
    of(&["interval"], Interval, &["1.5 days => 1 day 12:00:00", "P1Y2MT3M => 1 year 2 mons 00:03:00", "0.3 years", "0.1 ms => 00:00:00.0001", "0.1 us", "1 day, 2:03:04 => 1 day 02:03:04", "1,5 hours"]),
    of(&["interval(0)"], Interval, &["1.5 min => 00:01:30", "1500 ms"]),
    of(&["interval day"], Interval, &["2 => 2 days", "1 week => 7 days", "1 day 02:00", "1.5", "24 hours", "P1DT2H"]),
    of(&["interval year"], Interval, &["24 months => 2 years", "1-6"]),
    of(&["interval hour to minute"], Interval, &["2:30 => 02:30:00", "2:30:15"]),
    of(&["uuid"], Listed, &["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99"]),
    json(&["json"], Number, JSON),
    json(&["jsonb"], Number, JSON),
    of(&["jsonpath"], Listed, &["$.a => $.\"a\"", "$."]),
    of(&["xml"], Listed, &["<a>1</a>", "<a>"]),
    of(&["mood"], Listed, &["sad", "Sad", "1"]),
    of(&["pair"], Listed, &["(1,a)", "(1.5,a)"]),
    of(&["bit(3)"], Listed, &["101", "10", "1010"]),
    of(&["varbit(3)"], Listed, &["10", "1010"]),
    of(&["inet"], Listed, &["10.0.0.1/8", "::1", "10.0.0.256"]),
    of(&["cidr"], Listed, &["10.0.0.0/8", "10.0.0.1/8"]),
    of(&["macaddr"], Listed, &["08:00:2b:01:02:03", "08:00"]),
    of(&["macaddr8"], Listed, &["08:00:2b:01:02:03:04:05", "08:00"]),
    of(&["tsvector"], Listed, &["b a => 'a' 'b'", "'a"]),
    of(&["tsquery"], Listed, &["a & b => 'a' & 'b'", "a &"]),
    of(&["point"], Listed, &["(1.5,2)", "(9007199254740993,0)"]),
    of(&["line"], Listed, &["{1,2,3}", "{1,2,9007199254740993}"]),
    of(&["lseg", "path"], Listed, &["[(1,2),(3,4)]", "[(1,2),(3,9007199254740993)]"]),
    of(&["box"], Listed, &["(3,4),(1,2)", "(1,2)"]),
    of(&["polygon"], Listed, &["((0,0),(1,1),(2,0))", "((0,0),(1,1e999))"]),
    of(&["circle"], Listed, &["<(1,2),3>", "<(1,2),-3>"]),
    array(&["integer[]"], Number, &["{{1,2},{3,NULL}}", "{1.5}"]),
    array(&["numeric(4,1)[]"], Number, &["{1.50,NaN} => {1.5,NaN}", "{1.55}", "{155e-2}"]),
    array(&["price[]"], Number, &["{1.5} => {1.50}", "{1.005}", "{-1}"]),
    array(&["real[]"], Single, &["[0:1]={0.1,NULL}", "{16777217}"]),
    array(&["double precision[]"], Double, &["{Infinity}", "{9007199254740993}"]),
    array(&["text[]"], Listed, &[r#"{"a ",NULL}"#, "{a"]),
    array(&["varchar(3)[]"], Listed, &[r#"{"a,b","\"",NULL}"#, r#"{"abc "}"#]),
    array(&["date[]"], Moment, &["{2026-01-02,infinity}", "{2026-01-02 08:30}", "{01/02/2026}"]),
    array(&["timestamp(0)[]", "timestamptz(0)[]"], Moment, &["{2026-01-02T08:30+08} => {2026-01-02 00:30:00}", "{2026-01-02 08:30:00.5}"]),
    array(&["time[]"], Time, &["{8:30} => {08:30:00}", "{0830}"]),
    array(&["interval day[]"], Interval, &["{2 days}", "{1 day 02:00}"]),
    array(&["jsonb[]"], Listed, &[r#"{"{\"a\": 1}"}"#, r#"{"{\"a\":1,\"a\":2}"}"#]),
    of(&["int4range", "int8range"], Listed, &["[1,2] => [1,3)", "[1.5,2)"]),
    of(&["numrange"], Listed, &["(,1.50]", "[2,1]"]),
    of(&["daterange"], Listed, &["[2026-01-02,)", "empty", "[2026-01-02 08:30,)"]),
    of(&["tsrange"], Listed, &["[2026-01-02T08:30+08,) => [\"2026-01-02 00:30:00\",)", "[01/02/2026,)"]),
    of(&["tstzrange"], Listed, &["[2026-01-02T08:30+08,) => [\"2026-01-02 00:30:00+00\",)", "[now,)"]),
    of(&["int4multirange", "int8multirange", "nummultirange"], Listed, &["{[1,2),[4,5)}", "{1}"]),
    of(&["datemultirange", "tsmultirange", "tstzmultirange"], Listed, &["{(,)}", "{[01/02/2026,)}"]),
    of(&["oid", "xid", "cid"], Number, &["4294967295", "4294967296", "-1", "x"]),
    of(&["xid8"], Number, &["9223372036854775807", "-1"]),
    of(&["tid"], Listed, &["(1,2)", "(1,65536)"]),
    of(&["pg_lsn"], Listed, &["16/B374D848", "16"]),
    of(&["pg_snapshot", "txid_snapshot"], Listed, &["10:20:14", "20:10:"]),
    of(&["refcursor"], Listed, &["a"]),
    of(&["aclitem"], Listed, &["=r/pg_monitor", "r"]),
    of(&["regclass", "regtype"], Listed, &["pg_class", "absent"]),
    of(&["regconfig", "regdictionary"], Listed, &["simple", "absent"]),
    of(&["regproc", "regprocedure", "regoper", "regoperator", "regrole", "regnamespace", "regcollation"], Listed, &["4000000000", "a b"]),
];

#[rustfmt::skip]
pub const MYSQL: &[Type] = &[
    of(&["tinyint"], Number, &["-128", "128", "7.0", "7.5"]),
    of(&["tinyint unsigned"], Number, &["255", "256", "-1"]),
    of(&["boolean"], Number, &["yes => 1", "127", "128"]),
    of(&["smallint"], Number, &["32767", "32768"]),
    of(&["mediumint"], Number, &["8388607", "8388608"]),
    of(&["int"], Number, &["2147483647", "2147483648"]),
    of(&["bigint"], Number, &["9223372036854775807", "9223372036854775808", "1.10101E+17"]),
    of(&["bigint unsigned"], Number, &["18446744073709551615", "18446744073709551616", "-1", "1.10101E+17"]),
    of(&["decimal(5,2)", "double(5,2)"], Number, &["999.990", "1000", "1.005"]),
    of(&["decimal(65,30)"], Number, &["1234567890.123456789", "1e35", "1e-31"]),
    of(&["float"], Single, SINGLE),
    of(&["float(9,2)"], Single, &["1.25", "1.255", "1234567.89"]),
    of(&["double"], Double, DOUBLE),
    of(&["bit"], Number, &["true => 1", "2"]),
    of(&["bit(8)"], Number, &["255", "256"]),
    of(&["bit(64)"], Number, &["9223372036854775807", "9223372036854775808"]),
    of(&["year"], Number, &["1901", "2156", "26"]),
    of(&["date"], Moment, DATE),
    of(&["datetime"], Moment, &["9999-12-31 23:59:59", "2026-01-02 08:30:00.5"]),
    of(&["datetime(6)", "timestamp(6) null"], Moment, TIMESTAMP),
    of(&["timestamp null"], Moment, &["1970-01-01 00:00:01", "1970-01-01 00:00:00", "2107-01-01"]),
    of(&["time"], Time, &["8:30 PM => 20:30:00", "083000 => 08:30:00", "-838:59:59", "1 02:00 => 26:00:00", "839:00", "0830", "08:30:00.5", "08:30:00+08:00"]),
    of(&["time(6)"], Time, &["08:30:00.5", "08:30.5"]),
    of(&["char(3)"], Padded, &["a ", "abcd"]),
    of(&["varchar(3)"], Text, &["甲乙丙", "abcd", "abc "]),
    of(&["varchar(3) charset utf8mb3", "varchar(3) charset gbk"], Text, &["甲", "😀"]),
    of(&["varchar(3) charset latin1"], Text, &["é", "甲"]),
    of(&["tinytext", "text", "mediumtext", "longtext"], Text, TEXT),
    of(&["binary(3)"], Bytes, &["甲", "ab", "abcd"]),
    of(&["varbinary(3)"], Bytes, &["ab", "甲a"]),
    of(&["tinyblob", "blob", "mediumblob", "longblob"], Bytes, TEXT),
    of(&["enum('a','it''s','3')"], Listed, &["it's", "3", "1", "A", "á"]),
    of(&["set('a','b')"], Listed, &["b,a => a,b", "a,c", "3", "A"]),
    of(&["geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection"], Listed, &["POINT(1 2)"]),
];

pub const ONLY_MYSQL: &[Type] = &[json(
    &["json"],
    Double,
    &[
        "[0.1]",
        "[6.599809472721821e-10]",
        "[1234567890.123456789]",
        r#"{"a": 1, "b": {"a": 2}}"#,
        r#"{"a": 1, "a": 2}"#,
        "[1,",
    ],
)];

pub const ONLY_MARIADB: &[Type] = &[
    json(&["json"], Number, JSON),
    of(&["uuid"], Listed, &["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99"]),
    of(&["inet4"], Listed, &["10.0.0.1", "10.0.0.256"]),
    of(&["inet6"], Listed, &["::1", "0123456789abcdef"]),
];

pub const SQLITE: &[Type] = &[
    of(&["INTEGER", "TINYINT"], Number, &["9223372036854775807", "9223372036854775808", "7.5", "1.10101E+17"]),
    of(&["REAL", "FLOAT", "DOUBLE"], Double, DOUBLE),
    of(&["NUMERIC", "DECIMAL(5,2)"], Double, &["1000.005", "9007199254740993", "1234567890.123456789", "1.10101E+17"]),
    of(&["BOOLEAN"], Listed, &["yes => 1", "2"]),
    of(&["TEXT", "VARCHAR(1)", "CLOB", ""], Text, &["007", "a ", "😀", "a\0"]),
    of(&["BLOB"], Bytes, TEXT),
    of(&["DATE", "DATETIME", "TIMESTAMP"], Moment, DATE),
    of(&["STRING", "JSON", "TIME"], Text, &["a ", "7", "007", "7 ", "1.50"]),
];
