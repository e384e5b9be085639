//! Which field goes to which column, and the SQL that all databases share for putting it there.

use longshore_db::{Column, Dialect, Syntax, Table, TableName};
use longshore_model::{Error, ErrorCode, Job, Result, TableWriteMode, TableWriter};
use longshore_records::{Field, Schema};

use crate::mapping::{self, Names, Placement, listed};
use crate::typing::Rules;

pub const FILL_REQUIRED: &str = "a `NOT NULL` column with no default needs one, from `mapping` or from a `value` in \
    `reader.column`";

pub struct Plan {
    pub dialect: &'static Dialect,
    pub name: TableName,
    pub table: Table,
    /// The columns that are written, in the order in which rows are encoded.
    pub slots: Vec<Slot>,
    pub collision: Collision,
    /// The slots by which an upsert finds a row.
    pub keys: Vec<usize>,
    pub rules: Rules,
}

/// What becomes of a row whose unique key is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collision {
    Refuse,
    /// It updates the row with the same keys, and is refused by any other unique index.
    Update,
    /// It updates the row that it meets in any unique index.
    UpdateAny,
    /// The row that it meets in any unique index stays as it is.
    KeepAny,
    /// The rows that it meets in any unique index are deleted.
    ReplaceAny,
}

pub struct Slot {
    /// The field's position in a row.
    pub position: usize,
    pub field: Field,
    pub column: Column,
}

impl Plan {
    pub fn new(
        dialect: &'static Dialect,
        name: TableName,
        table: Table,
        schema: &Schema,
        job: &Job,
        writer: &TableWriter,
    ) -> Result<Self> {
        let by_position = mapping::is_by_position(schema, job.mapping.as_ref());
        let reachable: Vec<&Column> =
            table.columns.iter().filter(|column| !(by_position && column.is_invisible)).collect();
        let columns: Vec<&str> = reachable.iter().map(|column| column.name.as_str()).collect();
        let slot = |Placement { field, column }| Slot {
            position: field,
            field: schema.fields[field].clone(),
            column: reachable[column].clone(),
        };
        // Empty files have no columns, so there is nothing for a `mapping` to take.
        let mapping = job.mapping.as_ref().filter(|_| !schema.fields.is_empty());
        let placements = mapping::placements(schema, mapping, &name.to_string(), &columns).map_err(|mut error| {
            if !table.generated.is_empty() {
                let generated: Vec<&str> = table.generated.iter().map(String::as_str).collect();
                error.message += &format!(" (the database computes {})", listed(&generated));
            }
            error
        })?;
        let slots: Vec<Slot> = placements.into_iter().map(slot).collect();
        let collision = match writer.write_mode {
            TableWriteMode::Upsert if slots.is_empty() => Collision::Refuse,
            TableWriteMode::Upsert if writer.replace_rows => Collision::ReplaceAny,
            TableWriteMode::Upsert if writer.keep_rows => Collision::KeepAny,
            TableWriteMode::Upsert if writer.uses_own_keys() && dialect.syntax == Syntax::Mysql => Collision::UpdateAny,
            TableWriteMode::Upsert => Collision::Update,
            TableWriteMode::Append | TableWriteMode::Overwrite => Collision::Refuse,
        };
        let rules = Rules {
            zone: job.zone(),
            allow_rounding: writer.allow_rounding,
            decode_hex: writer.decode_hex,
            syntax: dialect.syntax,
        };
        let mut plan = Self { dialect, name, table, slots, collision, keys: Vec::new(), rules };
        plan.keys = match collision {
            Collision::Refuse | Collision::KeepAny | Collision::ReplaceAny => Vec::new(),
            Collision::UpdateAny => plan.loaded_keys().next().unwrap_or_default(),
            Collision::Update if writer.uses_own_keys() => plan.only_loaded_key()?,
            Collision::Update => plan.named_key(writer)?,
        };
        plan.check_required()?;
        Ok(plan)
    }

    /// No row could be inserted without these, and MySQL's `LOAD DATA` would invent their values.
    fn check_required(&self) -> Result<()> {
        let lacking = self.left_out().filter(|column| !column.may_be_filled);
        let lacking: Vec<&str> = lacking.map(|column| column.name.as_str()).collect();
        if lacking.is_empty() || self.slots.is_empty() || !self.keys.is_empty() {
            return Ok(());
        }
        let message = format!("no field goes to {} of the table {}; {FILL_REQUIRED}", listed(&lacking), self.name);
        Err(ErrorCode::InvalidConfig.because(message))
    }

    /// The columns that a new row must have, and that get no field.
    pub fn left_out(&self) -> impl Iterator<Item = &Column> {
        self.table.columns.iter().filter(|column| column.is_required && self.slot_of(&column.name).is_none())
    }

    /// Whether the rows of two open transactions could each wait for the other's keys.
    pub fn rows_can_collide(&self) -> bool {
        let is_from_fields = |name: &String| self.slot_of(name).is_some() || self.table.generated.contains(name);
        self.is_upsert() || self.table.has_other_keys || self.table.unique_keys.iter().flatten().any(is_from_fields)
    }

    pub fn is_upsert(&self) -> bool {
        self.collision != Collision::Refuse
    }

    /// The slots of each unique index whose columns are all written.
    pub fn loaded_keys(&self) -> impl Iterator<Item = Vec<usize>> {
        self.table.unique_keys.iter().filter_map(|index| index.iter().map(|name| self.slot_of(name)).collect())
    }

    /// The keys in which a query can tell beforehand that a row will be refused.
    pub fn checkable_keys(&self) -> impl Iterator<Item = Vec<usize>> {
        let is_reliable = !self.is_upsert() && self.table.is_searchable && !self.table.has_triggers;
        self.loaded_keys().filter(move |_| is_reliable)
    }

    fn only_loaded_key(&self) -> Result<Vec<usize>> {
        let only = <[Vec<usize>; 1]>::try_from(self.loaded_keys().collect::<Vec<_>>());
        only.map(|[key]| key)
            .map_err(|_| self.wrong_keys("can be `*` only if the columns loaded fill one unique index"))
    }

    fn named_key(&self, writer: &TableWriter) -> Result<Vec<usize>> {
        let keys = find_keys(writer, &self.column_names().collect::<Vec<_>>())?;
        let is_named = |index: &Vec<usize>| index.len() == keys.len() && index.iter().all(|slot| keys.contains(slot));
        self.loaded_keys().find(is_named).ok_or_else(|| self.wrong_keys("must be the columns of a unique index"))
    }

    fn wrong_keys(&self, rule: &str) -> Error {
        let indexes: Vec<String> = self.table.unique_keys.iter().map(|key| format!("({})", key.join(", "))).collect();
        let indexes = if indexes.is_empty() { "none".to_owned() } else { indexes.join(" and ") };
        ErrorCode::InvalidConfig.because(format!("`writer.keys` {rule}, and the table {} has {indexes}", self.name))
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.slots.iter().map(|slot| slot.column.name.as_str())
    }

    pub fn slot_of(&self, column: &str) -> Option<usize> {
        self.column_names().position(|name| name == column)
    }

    pub fn quoted_table(&self) -> String {
        self.dialect.table(&self.name)
    }

    pub fn quoted_column(&self, slot: usize) -> String {
        self.dialect.identifier(&self.slots[slot].column.name)
    }

    pub fn quoted_columns(&self) -> String {
        self.dialect.identifiers(self.column_names())
    }

    pub fn quoted_keys(&self) -> String {
        self.quoted_slots(&self.keys)
    }

    pub fn quoted_slots(&self, slots: &[usize]) -> String {
        self.dialect.identifiers(slots.iter().map(|&slot| &self.slots[slot].column.name))
    }

    /// The columns that an upsert leaves as they are, but that an `INSERT` can't leave out. Databases check those
    /// before they look for the key, so the statement hands them their present values.
    pub fn kept(&self) -> impl Iterator<Item = &Column> {
        self.left_out().filter(|_| !self.keys.is_empty())
    }

    /// The table and columns of an `INSERT`.
    pub fn insert_target(&self) -> String {
        let kept = self.kept().map(|column| column.name.as_str());
        format!("{} ({})", self.quoted_table(), self.dialect.identifiers(self.column_names().chain(kept)))
    }

    /// For each kept column, a query for its value in the row whose keys equal what `value` gives for their slots.
    pub fn kept_values(&self, value: impl Fn(usize) -> String) -> Vec<String> {
        let query = |column: &Column| {
            let column = self.dialect.identifier(&column.name);
            let table = self.quoted_table();
            format!("SELECT present.{column} FROM {table} present WHERE {}", self.matching(&self.keys, &value))
        };
        self.kept().map(query).collect()
    }

    /// A condition on the row called `present`.
    pub fn matching(&self, slots: &[usize], value: impl Fn(usize) -> String) -> String {
        let equal = |&slot: &usize| format!("present.{} = {}", self.quoted_column(slot), value(slot));
        slots.iter().map(equal).collect::<Vec<_>>().join(" AND ")
    }

    /// The quoted columns that an upsert changes.
    pub fn updated_columns(&self) -> impl Iterator<Item = String> {
        let is_updated = |slot: &usize| !self.keys.contains(slot) && !self.slots[*slot].column.is_fixed;
        (0..self.slots.len()).filter(is_updated).map(|slot| self.quoted_column(slot))
    }

    /// The clause that makes an `INSERT` an upsert in PostgreSQL and SQLite. Empty for other write modes.
    pub fn on_conflict(&self) -> String {
        let changes: Vec<String> = self.updated_columns().map(|name| format!("{name} = excluded.{name}")).collect();
        match (self.is_upsert(), changes.is_empty()) {
            (false, _) => String::new(),
            (true, true) => format!("ON CONFLICT ({}) DO NOTHING", self.quoted_keys()),
            (true, false) => format!("ON CONFLICT ({}) DO UPDATE SET {}", self.quoted_keys(), changes.join(", ")),
        }
    }
}

/// The positions of the writer's `keys` among the columns that are written.
pub fn find_keys(writer: &TableWriter, columns: &[&str]) -> Result<Vec<usize>> {
    let known = Names::new(columns);
    let find = |key: &String| {
        known.find(key).ok_or_else(|| {
            let message = format!("`writer.keys` names `{key}`, but the columns loaded are {}", listed(columns));
            ErrorCode::InvalidConfig.because(message)
        })
    };
    writer.keys.iter().map(find).collect()
}
