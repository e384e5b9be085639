use std::collections::HashSet;

use super::Findings;
use crate::{Column, ColumnSource, ColumnType, Meta, Reader, Violation, limits};

impl Reader {
    pub(super) fn check_columns(&self, found: &mut Findings) {
        found.include("", separator_violations(self.decimal_separator.as_deref(), self.group_separator.as_deref()));
        if self.column.len() > limits::COLUMNS {
            return found.refuse("/column", format!("is past the limit of {} columns", limits::COLUMNS));
        }
        let mut names = HashSet::new();
        for (position, column) in self.column.iter().enumerate() {
            let (pointer, name) = (format!("/column/{position}"), column.name_at(position));
            found.include(&pointer, self.column_violations(column));
            if !names.insert(name.to_lowercase()) {
                found.refuse(&format!("{pointer}/name"), format!("an earlier column is called `{name}` too"));
            }
        }
    }

    fn column_violations(&self, column: &Column) -> Vec<Violation> {
        let mut found = Findings::default();
        let sources = [
            column.index.is_some(),
            column.width.is_some(),
            column.pointer.is_some(),
            column.value.is_some(),
            column.meta.is_some(),
            column.header.is_some(),
        ];
        let has_several = sources.iter().filter(|&&is_given| is_given).count() > 1;
        found.refuse_if(has_several, "", "takes only one of `index`, `width`, `pointer`, `value`, `meta` and `header`");
        let is_blank = column.name.as_ref().is_some_and(|name| name.trim().is_empty() || name.contains('\0'));
        found.refuse_if(is_blank, "/name", "can't be empty or hold a NUL");
        match column.source() {
            ColumnSource::Header(header) => {
                found.refuse_if(
                    !is_blank && header.trim().is_empty(),
                    "",
                    "needs a `name`, `index`, `value` or `meta`",
                );
            }
            ColumnSource::Pointer(pointer) => found.json_pointer("/pointer", pointer),
            _ => found.refuse_if(column.optional, "/optional", "is for columns that are found in the header"),
        }
        found.within("/index", column.index, 0..=self.field_count.unwrap_or(limits::COLUMNS).saturating_sub(1));
        if let Some(format) = &column.format {
            found.refuse_if(column.kind != ColumnType::Date, "/format", "needs `type: date`");
            let is_complete = format.has_year() || format.is_time_of_day();
            found.refuse_if(!is_complete, "/format", "needs a year, `yyyy`, unless it is only ever a time of day");
        }
        if let Some(pattern) = &column.pattern {
            found.refuse_if(column.meta != Some(Meta::File), "/pattern", "needs `meta: file`");
            let lacks_group = found.regex("/pattern", pattern).is_some_and(|regex| regex.captures_len() < 2);
            found.refuse_if(lacks_group, "/pattern", r"needs a group around the value, as in `orders_(\d+)`");
        }
        let is_field = column.takes_field();
        if column.implied_scale.is_some() {
            let has_decimals = matches!(column.kind, ColumnType::Decimal | ColumnType::Double);
            found.refuse_if(
                !(is_field && has_decimals),
                "/impliedScale",
                "needs a field of `type: decimal` or `double`",
            );
            found.within("/impliedScale", column.implied_scale, 0..=18);
        }
        for (pointer, texts) in [("/nullFormat", &column.null_format), ("/strip", &column.strip)] {
            found.refuse_if(texts.is_some() && !is_field, pointer, "is for columns that take a field of the file");
        }
        let strips_nothing = column.strip.as_ref().is_some_and(|marks| marks.iter().any(String::is_empty));
        found.refuse_if(strips_nothing, "/strip", "can't hold an empty string");
        let own = [("/decimalSeparator", &column.decimal_separator), ("/groupSeparator", &column.group_separator)];
        if let Some((pointer, _)) = own.iter().find(|(_, separator)| separator.is_some()) {
            let may_be_number = column.kind.is_number() || column.kind == ColumnType::String;
            found.refuse_if(!may_be_number, pointer, "is only for numbers");
            let decimal = column.decimal_separator.as_ref().or(self.decimal_separator.as_ref());
            let group = column.group_separator.as_ref().or(self.group_separator.as_ref());
            found.include("", separator_violations(decimal.map(String::as_str), group.map(String::as_str)));
        }
        found.0
    }
}

fn separator_violations(decimal: Option<&str>, group: Option<&str>) -> Vec<Violation> {
    let mut found = Findings::default();
    let is_mark =
        |text: &str| text.chars().count() == 1 && !text.contains(|c: char| c.is_alphanumeric() || "+-".contains(c));
    found.refuse_if(!decimal.is_none_or(is_mark), "/decimalSeparator", "must be one mark, such as `,`");
    found.refuse_if(
        !group.is_none_or(|group| group.is_empty() || is_mark(group)),
        "/groupSeparator",
        "must be one mark, such as `,`",
    );
    found.refuse_if(group == Some(decimal.unwrap_or(".")), "/groupSeparator", "must differ from `decimalSeparator`");
    found.0
}
