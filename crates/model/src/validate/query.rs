use super::Findings;
use crate::Reader;

/// All that a reader on a database takes.
const KEYS: [&str; 10] = [
    "dataSource",
    "query",
    "table",
    "where",
    "waitFor",
    "column",
    "fieldCount",
    "maxRecordBytes",
    "onlyNew",
    "onRevised",
];

impl Reader {
    pub(super) fn check_query(&self, found: &mut Findings) {
        found.refuse_if(self.query.is_some() && self.table.is_some(), "/table", "can't go with `query`");
        found.refuse_if(self.condition.is_some() && self.table.is_none(), "/where", "needs `table`");
        found.refuse_if(self.wait_for.is_some() && !self.is_query(), "/waitFor", "needs `query` or `table`");
        let texts = [
            ("/query", self.query.as_ref()),
            ("/table", self.table.as_ref()),
            ("/where", self.condition.as_ref()),
            ("/waitFor/query", self.wait_for.as_ref().map(|wait_for| &wait_for.query)),
        ];
        for (pointer, text) in texts {
            let is_blank = text.is_some_and(|text| text.trim().is_empty() || text.contains('\0'));
            found.refuse_if(is_blank, pointer, "can't be empty or hold a NUL");
        }
        if let Some(wait_for) = &self.wait_for {
            found.within("/waitFor/retries", wait_for.retries, 0..=1440);
            found.longer_than_zero("/waitFor/interval", wait_for.interval);
            found.longer_than_zero("/waitFor/timeout", wait_for.timeout);
        }
        if self.is_query() {
            let given = self.compact();
            let keys = given.as_object().into_iter().flat_map(|members| members.keys());
            for key in keys.filter(|key| !KEYS.contains(&key.as_str())) {
                found.refuse(&format!("/{key}"), "is for files, so it can't go with `query` or `table`");
            }
        }
    }
}
