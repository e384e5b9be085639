//! Keyset paging: a cursor is the key of the last item, so a page costs the same wherever it lies.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::sql::{Db, Row, Sql};
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct PageRequest {
    pub limit: u32,
    pub cursor: Option<String>,
}

impl Default for PageRequest {
    fn default() -> Self {
        Self { limit: 100, cursor: None }
    }
}

impl PageRequest {
    /// The key of the last item of the page before.
    pub(crate) fn after<T: std::str::FromStr>(&self) -> Result<Option<T>> {
        let key = |cursor| String::from_utf8(URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?.parse().ok();
        let refusal = || Error::invalid("/cursor", "pass the `nextCursor` of the page before");
        self.cursor.as_ref().map(|cursor| key(cursor).ok_or_else(refusal)).transpose()
    }

    /// One more than the page holds, which tells whether another follows.
    pub(crate) fn fetch_limit(&self) -> i64 {
        i64::from(self.limit) + 1
    }
}

#[derive(Clone, Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    /// `key` names the text column that the rows are ordered by.
    pub(crate) fn of(rows: Vec<Row>, page: &PageRequest, key: &str, item: impl Fn(&Row) -> Result<T>) -> Result<Self> {
        let mut found = Self { items: Vec::new(), next_cursor: None };
        rows.into_iter().try_for_each(found.filler(page, key, item))?;
        Ok(found)
    }

    /// As [`Self::of`], for items that take long to decode: that is done while the database finds the next rows.
    pub(crate) async fn read(
        list: Sql,
        db: &mut Db,
        page: &PageRequest,
        key: &str,
        item: impl Fn(&Row) -> Result<T>,
    ) -> Result<Self> {
        let mut found = Self { items: Vec::new(), next_cursor: None };
        list.each(db, found.filler(page, key, item)).await?;
        Ok(found)
    }

    fn filler(
        &mut self,
        page: &PageRequest,
        key: &str,
        item: impl Fn(&Row) -> Result<T>,
    ) -> impl FnMut(Row) -> Result<()> {
        let mut last_shown: Option<Row> = None;
        move |row| {
            if self.items.len() < page.limit as usize {
                self.items.push(item(&row)?);
                last_shown = Some(row);
            } else if let Some(last) = last_shown.take() {
                self.next_cursor = Some(URL_SAFE_NO_PAD.encode(last.get::<String>(key)?));
            }
            Ok(())
        }
    }
}
