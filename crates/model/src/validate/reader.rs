use super::Findings;
use crate::{
    Compression, CsvReaderConfig, FileAction, FileActionKind, Parser, Reader, ReaderFormat, SuccessMarker, Violation,
    limits,
};

impl Reader {
    pub fn violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        found.refuse_if(self.data_source.is_empty(), "/dataSource", "is required");
        found.dates(self.clone().dated_texts());
        self.check_query(&mut found);
        self.check_finding(&mut found);
        self.check_waiting(&mut found);
        self.check_packing(&mut found);
        self.check_format(&mut found);
        self.check_splitting(&mut found);
        self.check_columns(&mut found);
        self.check_dropped_lines(&mut found);
        self.check_reconcile(&mut found);
        found.0
    }

    fn check_finding(&self, found: &mut Findings) {
        match &self.path[..] {
            [] => found.refuse_if(!self.is_query(), "/path", "is required"),
            [only] => found.path("/path", only),
            list => list.iter().enumerate().for_each(|(index, path)| found.path(&format!("/path/{index}"), path)),
        }
        found.refuse_if(
            self.include.as_ref().is_some_and(|list| list.is_empty()),
            "/include",
            "can't be an empty list",
        );
        for (pointer, patterns) in [("/include", &self.include), ("/exclude", &self.exclude)] {
            let has_folder = patterns.iter().flat_map(|list| list.iter()).any(|pattern| pattern.contains('/'));
            found.refuse_if(has_folder, pointer, "is matched against file names, so it can't hold a `/`; use `path`");
        }
        if let Some(action) = &self.after_load {
            check_action("/afterLoad/to", action, found);
        }
        if let Some(action) = &self.on_bad_file {
            match action.action {
                FileActionKind::Move => check_action("/onBadFile/to", action, found),
                FileActionKind::Delete => {
                    found.refuse("/onBadFile/action", "must be `move`: a bad file's records are kept")
                }
            }
        }
    }

    fn check_waiting(&self, found: &mut Findings) {
        if let Some(marker) = &self.success_marker {
            match &marker.per_file {
                Some(name) => check_per_file_marker(name, &marker.path, found),
                None => found.path("/successMarker/path", &marker.path),
            }
            found.refuse_if(
                marker.path.contains(['*', '?']),
                "/successMarker/path",
                "must name one file, with no wildcard",
            );
            found.within("/successMarker/retries", marker.retries, 0..=1440);
            found.within("/successMarker/timeoutMs", marker.timeout_ms, 1..=86_400_000);
            found.longer_than_zero("/successMarker/interval", marker.interval);
        }
        match self.stable_for {
            None => {
                let is_idle = self.stable_timeout.is_some() && !self.watches_fresh_files();
                found.refuse_if(is_idle, "/stableTimeout", "needs `stableFor`")
            }
            Some(span) => {
                found.refuse_if(span > self.stable_timeout(), "/stableFor", "can't be longer than `stableTimeout`")
            }
        }
    }

    fn check_packing(&self, found: &mut Findings) {
        let may_be_zip = |compression| matches!(compression, Compression::Auto | Compression::Zip);
        let disagree = self.file_format == ReaderFormat::Zip && !may_be_zip(self.compress);
        found.refuse_if(disagree, "/compress", "disagrees with `fileFormat: zip`");
        let is_idle = self.archive_password.is_some() && !may_be_zip(self.compress);
        found.refuse_if(is_idle, "/archivePassword", "is for zips, which `compress` rules out");
        found.refuse_if(self.entry_filter.is_empty(), "/entryFilter", "can't be an empty list");
        found.include("/pgp", self.pgp.as_ref().map(crate::ReaderPgp::violations).unwrap_or_default());
        found.within("/maxExpansion", self.max_expansion, 1..=1_000_000_000);
    }

    fn check_splitting(&self, found: &mut Findings) {
        found.within("/maxRecordBytes", self.max_record_bytes, 1..=limits::RECORD_BYTES);
        found.within("/fieldCount", self.field_count, 1..=limits::COLUMNS);
        found.within("/skipFooter", self.skip_footer, 0..=10_000);
        let delimiter = self.delimiter();
        found.refuse_if(delimiter.len() > 256, "/fieldDelimiter", "must be at most 256 bytes");
        let ends_records_otherwise = self.csv_reader_config.as_ref().is_some_and(|csv| csv.record_delimiter.is_some());
        let is_line_break = delimiter.contains(['\r', '\n']) && !ends_records_otherwise;
        found.refuse_if(is_line_break, "/fieldDelimiter", "can't hold a line break, which ends a record");
        match self.parser() {
            Parser::Csv(config) => {
                found.refuse_if(self.text_reader_config.is_some(), "/textReaderConfig", "needs `fileFormat: text`");
                found.include("/csvReaderConfig", csv_violations(&config, &delimiter));
            }
            Parser::Text(config) => {
                let detail = "is not in use: `fileFormat: text` with a long delimiter or a `textReaderConfig` is the text reader";
                found.refuse_if(self.csv_reader_config.is_some(), "/csvReaderConfig", detail);
                let is_empty = config.use_text_qualifier && config.text_qualifier.0.is_empty();
                found.refuse_if(is_empty, "/textReaderConfig/textQualifier", "can't be empty");
            }
        }
    }

    fn check_dropped_lines(&self, found: &mut Findings) {
        if let Some(pattern) = &self.footer_pattern {
            found.refuse_if(self.skip_footer > 0, "/footerPattern", "can't go with `skipFooter`; keep one of them");
            found.regex("/footerPattern", pattern);
        }
        match &self.record_filter {
            Some(pattern) => drop(found.regex("/recordFilter", pattern)),
            None => found.refuse_if(self.ignore_other_records, "/ignoreOtherRecords", "needs `recordFilter`"),
        }
        if let Some(prefix) = &self.comment_prefix {
            let holds_quote = match self.parser() {
                Parser::Csv(csv) => csv.use_text_qualifier && prefix.contains(&*csv.text_qualifier.text()),
                Parser::Text(_) => false,
            };
            let is_unfit = prefix.is_empty() || prefix.contains(['\r', '\n']) || holds_quote;
            found.refuse_if(is_unfit, "/commentPrefix", "can't be empty, or hold a line break or the quote");
        }
    }
}

fn check_per_file_marker(name: &str, path: &str, found: &mut Findings) {
    let pointer = "/successMarker/perFile";
    let own_text = name.replace(SuccessMarker::FILE, "").replace(SuccessMarker::STEM, "");
    found.refuse_if(!path.is_empty(), pointer, "can't go with `path`");
    let is_of_file = own_text != name && !own_text.is_empty();
    found.refuse_if(!is_of_file, pointer, "needs `{file}` or `{stem}` and some text of its own, as in `{file}.ok`");
    let is_name = !name.contains(['/', '*', '?', '\0', '\r', '\n']);
    found.refuse_if(!is_name, pointer, "names a file in the same folder, so it can't hold a `/` or a wildcard");
}

fn check_action(pointer: &str, action: &FileAction, found: &mut Findings) {
    match action.action {
        FileActionKind::Move => found.path(pointer, action.to.as_deref().unwrap_or_default()),
        FileActionKind::Delete => found.refuse_if(action.to.is_some(), pointer, "is only for `move`"),
    }
}

fn csv_violations(config: &CsvReaderConfig, field_delimiter: &str) -> Vec<Violation> {
    let mut found = Findings::default();
    found.within("/escapeMode", config.escape_mode, 1..=2);
    let qualifier = config.text_qualifier.text();
    let record_delimiter = config.record_delimiter.as_ref().map(|delimiter| delimiter.text());
    if let Some(delimiter) = &record_delimiter {
        found.refuse_if(!(1..=256).contains(&delimiter.len()), "/recordDelimiter", "must be 1 to 256 bytes");
        found.refuse_if(delimiter == field_delimiter, "/recordDelimiter", "must differ from `fieldDelimiter`");
    }
    if config.use_text_qualifier {
        let is_in_delimiter = |delimiter: &str| delimiter.starts_with(qualifier.as_ref());
        if qualifier.chars().count() != 1 || qualifier.contains(['\r', '\n']) {
            found.refuse("/textQualifier", "must be one character; the text reader takes longer ones");
        } else if is_in_delimiter(field_delimiter) || record_delimiter.as_deref().is_some_and(is_in_delimiter) {
            found.refuse("/textQualifier", "also starts a delimiter; set `useTextQualifier` to false");
        }
    }
    found.0
}
