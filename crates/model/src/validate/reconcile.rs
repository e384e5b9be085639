use super::Findings;
use crate::{ColumnSource, ColumnType, ControlTotal, CountSource, Reader, ReaderFormat, Violation};

impl Reader {
    pub(super) fn check_reconcile(&self, found: &mut Findings) {
        let Some(reconcile) = &self.reconcile else { return };
        let is_idle = reconcile.record_count.is_none() && reconcile.totals.is_empty() && reconcile.checksum.is_none();
        found.refuse_if(is_idle, "/reconcile", "needs `recordCount`, `totals` or `checksum`");
        if let Some(count) = &reconcile.record_count {
            found.include("/reconcile/recordCount", self.declaration_violations(count.from, &count.pattern));
        }
        for (position, total) in reconcile.totals.iter().enumerate() {
            let pointer = format!("/reconcile/totals/{position}");
            found.include(&pointer, self.declaration_violations(total.from, &total.pattern));
            found.include(&pointer, self.total_violations(total));
        }
    }

    fn declaration_violations(&self, from: CountSource, pattern: &str) -> Vec<Violation> {
        let mut found = Findings::default();
        let has_comments = self.comment_prefix.is_some();
        match from {
            // What stands before and after the array is its header and its footer.
            CountSource::Header | CountSource::Footer if self.format() == ReaderFormat::Json => {}
            CountSource::Header | CountSource::Footer
                if matches!(self.format(), ReaderFormat::Jsonl | ReaderFormat::Parquet) =>
            {
                found.refuse("/from", format!("must be `marker`: `{}` has no header or footer", self.format()));
            }
            CountSource::Header => {
                let seeks_header = self.column.iter().any(|column| matches!(column.source(), ColumnSource::Header(_)));
                let drops_none = self.skip_lines == 0 && !self.skip_header && !seeks_header && !has_comments;
                found.refuse_if(drops_none, "/from", "`header` needs `skipLines` or `skipHeader`");
            }
            CountSource::Footer => {
                let drops_none = self.skip_footer == 0 && self.footer_pattern.is_none() && !has_comments;
                found.refuse_if(drops_none, "/from", "`footer` needs `skipFooter` or `footerPattern`");
            }
            CountSource::Marker => {
                found.refuse_if(self.success_marker.is_none(), "/from", "`marker` needs `successMarker`");
            }
        }
        let lacks_group = found.regex("/pattern", pattern).is_some_and(|regex| regex.captures_len() < 2);
        found.refuse_if(lacks_group, "/pattern", r"needs a group around the number, as in `TOTAL,(\d+)`");
        found.0
    }

    fn total_violations(&self, total: &ControlTotal) -> Vec<Violation> {
        let mut found = Findings::default();
        found.within("/scale", total.scale, 0..=18);
        let wanted = total.column.trim().to_lowercase();
        let mut columns = self.column.iter().enumerate();
        match columns.find(|(position, column)| column.name_at(*position).trim().to_lowercase() == wanted) {
            Some((_, column)) => {
                let may_be_number = column.kind.is_number() || column.kind == ColumnType::String;
                found.refuse_if(
                    !(column.takes_field() && may_be_number),
                    "/column",
                    "must be a field of the file, and a number",
                );
            }
            // With no `column`, only the file's header can tell.
            None => found.refuse_if(!self.column.is_empty(), "/column", "is not the name of any `column`"),
        }
        found.0
    }
}
