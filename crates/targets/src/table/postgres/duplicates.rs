//! Finding many duplicate keys at once.
//!
//! A `COPY` stops at its first duplicate, so a delivery with thousands would cost thousands of them. Here the rows'
//! keys are cut out of their binary form and looked up in the table's index, in one query for each index.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use longshore_db::Fault;
use longshore_db::postgres::{PostgresSession, fault};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgTypeInfo};
use sqlx::{AssertSqlSafe, Encode, Postgres, Type};

use super::wire;
use crate::table::bulk::Verdict;
use crate::table::plan::Plan;

/// The types whose keys are looked up, with their object ids and those of their arrays.
const TYPES: [(&str, u32, u32); 13] = [
    ("bool", 16, 1000),
    ("bytea", 17, 1001),
    ("int8", 20, 1016),
    ("int2", 21, 1005),
    ("int4", 23, 1007),
    ("text", 25, 1009),
    ("bpchar", 1042, 1014),
    ("varchar", 1043, 1015),
    ("date", 1082, 1182),
    ("timestamp", 1114, 1115),
    ("timestamptz", 1184, 1185),
    ("numeric", 1700, 1231),
    ("uuid", 2950, 2951),
];
const NULL: [u8; 4] = (-1i32).to_be_bytes();

#[derive(Default)]
pub struct DuplicateCheck {
    indexes: Vec<Index>,
}

struct Index {
    /// Each key column's slot, with the ids of its type and of that type's array.
    columns: Vec<(usize, u32, u32)>,
    /// Gives the positions, from 1, of the keys that the table has.
    query: String,
    refusal: Verdict,
}

impl DuplicateCheck {
    pub fn new(plan: &Plan) -> Self {
        Self { indexes: plan.checkable_keys().filter_map(|slots| Index::new(plan, &slots)).collect() }
    }

    pub async fn check(&self, session: &mut PostgresSession, rows: &[&[u8]]) -> Result<Vec<Verdict>, Fault> {
        let mut verdicts = vec![Verdict::Unknown; rows.len()];
        for index in &self.indexes {
            let mut query = sqlx::query_scalar::<_, i64>(AssertSqlSafe(index.query.as_str())).persistent(false);
            for array in index.cut_keys(rows, &mut verdicts) {
                query = query.bind(array);
            }
            let found = session.watchdog.watch(query.fetch_all(&mut session.connection)).await?.map_err(fault)?;
            for position in found {
                verdicts[position as usize - 1] = index.refusal.clone();
            }
        }
        Ok(verdicts)
    }
}

impl Index {
    fn new(plan: &Plan, slots: &[usize]) -> Option<Self> {
        let typed = |&slot: &usize| {
            let (_, element, array) = TYPES.iter().find(|(name, ..)| *name == plan.slots[slot].column.base_type)?;
            Some((slot, *element, *array))
        };
        let arrays: Vec<String> = (1..=slots.len()).map(|number| format!("unnest(${number})")).collect();
        let names: String = slots.iter().map(|slot| format!("key{slot}, ")).collect();
        // OFFSET keeps the planner from reading the whole table, whose statistics know nothing of this load.
        let query = format!(
            "SELECT place FROM ROWS FROM ({}) WITH ORDINALITY AS given ({names}place) \
             WHERE EXISTS (SELECT FROM {} present WHERE {} OFFSET 0)",
            arrays.join(", "),
            plan.quoted_table(),
            plan.matching(slots, |slot| format!("given.key{slot}"))
        );
        let refusal = Verdict::duplicate(plan, slots);
        Some(Self { columns: slots.iter().map(typed).collect::<Option<_>>()?, query, refusal })
    }

    /// An array for each key column. It also marks the rows that repeat an earlier one's key.
    fn cut_keys(&self, rows: &[&[u8]], verdicts: &mut [Verdict]) -> Vec<Array> {
        let mut arrays: Vec<Array> =
            self.columns.iter().map(|&(_, element, id)| Array::new(id, element, rows.len())).collect();
        let hasher = RandomState::new();
        let mut seen = HashSet::with_capacity(rows.len());
        let mut key = Vec::new();
        for (row, verdict) in rows.iter().zip(verdicts) {
            key.clear();
            key.extend(self.columns.iter().filter_map(|&(slot, ..)| wire::fields(row).nth(slot)));
            arrays.iter_mut().zip(&key).for_each(|(array, field)| array.bytes.extend_from_slice(field));
            let is_repeat = !key.contains(&NULL.as_slice()) && !seen.insert(hasher.hash_one(&key));
            if is_repeat && matches!(verdict, Verdict::Unknown) {
                *verdict = Verdict::Repeat;
            }
        }
        arrays
    }
}

/// An array parameter in its binary form.
struct Array {
    id: u32,
    bytes: Vec<u8>,
}

impl Array {
    fn new(id: u32, element: u32, length: usize) -> Self {
        let dimensions = 1;
        let has_nulls = 1;
        let lower_bound = 1;
        let header = [dimensions, has_nulls, element, length as u32, lower_bound];
        Self { id, bytes: header.map(u32::to_be_bytes).concat() }
    }
}

impl Type<Postgres> for Array {
    fn type_info() -> PgTypeInfo {
        <Vec<String> as Type<Postgres>>::type_info()
    }
}

impl Encode<'_, Postgres> for Array {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        buffer.extend_from_slice(&self.bytes);
        Ok(IsNull::No)
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_oid(Oid(self.id)))
    }
}
