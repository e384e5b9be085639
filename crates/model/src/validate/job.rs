use std::collections::HashSet;

use chrono::{DateTime, Utc};

use super::Findings;
use crate::{
    AlertEvent, AlertRule, CommitScope, CountSource, DataDateOffset, Expect, Job, JobFile, Limits, Mapping, OnRevised,
    OnlyNew, SourceType, Span, UploadMethod, Violation, Writer, WriterFormat,
};

impl JobFile {
    /// All that is wrong within the file. Its jobs may name data sources that it doesn't hold.
    pub fn violations(&self) -> Vec<Violation> {
        let (mut found, mut names) = (Findings::default(), HashSet::new());
        let sources = self.data_sources.iter().map(|source| ("dataSources", &source.name, source.violations()));
        let jobs = self.jobs.iter().map(|job| ("jobs", &job.name, job.violations()));
        let calendars = self.calendars.iter().map(|calendar| ("calendars", &calendar.name, calendar.violations()));
        for (index, (list, name, violations)) in
            calendars.enumerate().chain(sources.enumerate()).chain(jobs.enumerate())
        {
            found.include(&format!("/{list}/{index}"), violations);
            found.refuse_if(
                !names.insert((list, name)),
                &format!("/{list}/{index}/name"),
                "is taken by an earlier one",
            );
        }
        found.0
    }
}

impl Job {
    /// All that is wrong with the job alone. See also [`Job::source_violations`].
    pub fn violations(&self) -> Vec<Violation> {
        let mut found = Findings::default();
        found.name("/name", &self.name, &['_', '-']);
        found.include("/workerGroup", self.worker_group.as_deref().map(Self::group_violations).unwrap_or_default());
        found.description(self.description.as_deref());
        self.check_labels(&mut found);
        if let DataDateOffset::Days(days) = self.data_date_offset {
            found.within("/dataDateOffset", days, -3660..=3660);
            let is_idle = self.schedule.is_manual() && self.schedule.calendar().is_some();
            found.refuse_if(
                is_idle,
                "/schedule/calendar",
                "on a manual schedule, needs `dataDateOffset: previousWorkingDay`",
            );
        }
        found.within("/maxActiveRuns", self.max_active_runs, 1..=1000);
        found.within("/retry/attempts", self.retry.map(|retry| retry.attempts), 1..=10_000);
        found.include("/reader", self.reader.violations());
        found.include("/writer", self.writer.violations(self.reader.is_copy()));
        found.include("/limits", limit_violations(&self.limits));
        found.include("/schedule", self.schedule.violations());
        for (index, rule) in self.alerts.iter().enumerate() {
            found.include(&format!("/alerts/{index}"), alert_violations(rule));
        }
        found.include("/expect", self.expect.as_ref().map(expect_violations).unwrap_or_default());
        self.check_after(&mut found);
        self.check_reader_against_writer(&mut found);
        self.check_mapping(&mut found);
        self.check_copy(&mut found);
        found.0
    }

    /// What is valid, but probably not meant.
    pub fn warnings(&self, now: DateTime<Utc>) -> Vec<Violation> {
        let mut found = Findings(self.unread_days_warning(now).into_iter().collect());
        let has_deadline = self.expect.as_ref().is_some_and(|expect| expect.by.is_some() || expect.every.is_some());
        let tells_of_misses = self.alerts.iter().any(|rule| rule.on.contains(&AlertEvent::NoDelivery));
        found.refuse_if(
            has_deadline && !tells_of_misses,
            "/expect",
            "nobody is told of a miss; add `noDelivery` to an alert rule",
        );
        found.refuse_if(
            tells_of_misses && !has_deadline,
            "/alerts",
            "`noDelivery` is never sent without `expect.by` or `expect.every`",
        );
        found.0
    }

    /// What is wrong with `name` as the name of a worker group or a project.
    pub fn group_violations(name: &str) -> Vec<Violation> {
        let mut found = Findings::default();
        found.name("", name, &['_', '-']);
        found.0
    }

    /// Whether the data sources that the job names exist, and are of a type that fits their use.
    pub fn source_violations(&self, type_of: impl Fn(&str) -> Option<SourceType>) -> Vec<Violation> {
        let mut found = Findings::default();
        let ends = [
            ("/reader/dataSource", self.reader.data_source.as_str(), !self.reader.is_query()),
            ("/writer/dataSource", self.writer.data_source(), matches!(self.writer, Writer::File(_))),
        ];
        for (pointer, name, needs_files) in ends.into_iter().filter(|(_, name, _)| !name.is_empty()) {
            match type_of(name) {
                None => found.refuse(pointer, format!("there is no data source called `{name}`")),
                Some(kind) if kind.holds_files() == needs_files => {}
                Some(kind) if needs_files => {
                    found.refuse(pointer, format!("`{name}` is a {kind} database, which has no `path`"))
                }
                Some(kind) if pointer.starts_with("/reader") => found
                    .refuse(pointer, format!("`{name}` is a {kind} source: read a `path`, not a `query` or a `table`")),
                Some(kind) => {
                    found.refuse(pointer, format!("`{name}` is a {kind} source: write to a `path`, not a `table`"))
                }
            }
        }
        if let Writer::File(writer) = &self.writer {
            let has_temp_name =
                matches!(writer.upload, Some(UploadMethod::TempSuffix(_) | UploadMethod::TempFolder(_)));
            let detail = "needs no temporary name on `s3`, where an upload shows only once it is whole";
            found.refuse_if(
                has_temp_name && type_of(&writer.data_source) == Some(SourceType::S3),
                "/writer/upload",
                detail,
            );
        }
        if let Writer::Table(writer) = &self.writer {
            let is_elsewhere = type_of(&writer.data_source).is_some_and(|kind| kind != SourceType::Mysql);
            found.refuse_if(writer.replace_rows && is_elsewhere, "/writer/replaceRows", "is only for MySQL");
            found.refuse_if(writer.keep_rows && is_elsewhere, "/writer/keepRows", "is only for MySQL");
        }
        found.0
    }

    fn check_after(&self, found: &mut Findings) {
        found.distinct_names("/after", &self.after, &['_', '-']);
        found.refuse_if(self.after.contains(&self.name), "/after", "names the job itself, which is a cycle");
        found.refuse_if(self.after_timeout.is_some() && self.after.is_empty(), "/afterTimeout", "needs `after`");
        found.longer_than_zero("/afterTimeout", self.after_timeout);
    }

    fn check_labels(&self, found: &mut Findings) {
        if let Some(former) = &self.renamed_from {
            found.name("/renamedFrom", former, &['_', '-']);
            found.refuse_if(*former == self.name, "/renamedFrom", "is the job's present name");
        }
        found.distinct_names("/tags", &self.tags, &['_', '-', '.', ':', '/']);
    }

    fn check_reader_against_writer(&self, found: &mut Findings) {
        let reader = &self.reader;
        let per_file = self.commit_scope() == CommitScope::File;
        found.refuse_if(reader.on_bad_file.is_some() && !per_file, "/reader/onBadFile", "needs `writer.commit: file`");
        let count = reader.reconcile.as_ref().and_then(|reconcile| reconcile.record_count.as_ref());
        let counts_the_run = count.is_some_and(|count| count.from == CountSource::Marker);
        let detail = "`marker` counts the whole run, so it can't go with `writer.commit: file`";
        found.refuse_if(counts_the_run && per_file, "/reader/reconcile/recordCount/from", detail);
        for (position, total) in reader.reconcile.iter().flat_map(|reconcile| &reconcile.totals).enumerate() {
            let pointer = format!("/reader/reconcile/totals/{position}/from");
            found.refuse_if(total.from == CountSource::Marker && per_file, &pointer, detail);
        }
        let detail = "with `overwrite` or `preSql`, skipping a file could erase its rows: say \"set\" to reload all \
                      the files when one changes, or \"file\" to skip them all the same";
        found.refuse_if(reader.only_new == OnlyNew::Yes && self.erases(), "/reader/onlyNew", detail);
        self.check_on_revised(found);
        let takes_types = match &self.writer {
            Writer::Table(table) => table.create_table,
            Writer::File(file) => file.format() == WriterFormat::Parquet,
        };
        for (position, column) in reader.column.iter().enumerate() {
            let pointer = format!("/reader/column/{position}/sqlType");
            let detail = "needs `writer.createTable`, or a Parquet file to write";
            found.refuse_if(column.sql_type.is_some() && !takes_types, &pointer, detail);
        }
    }

    fn check_on_revised(&self, found: &mut Findings) {
        let pointer = "/reader/onRevised";
        if self.reader.on_revised != Some(OnRevised::Replace) {
            return;
        }
        let is_table = matches!(self.writer, Writer::Table(_));
        found.refuse_if(!is_table, pointer, "`replace` deletes rows, so it needs a table");
        let names_file = self.reader.column.iter().any(|column| column.names_file());
        found.refuse_if(!names_file, pointer, "`replace` needs a column with `meta: file`, to find the file's rows by");
    }

    fn check_mapping(&self, found: &mut Findings) {
        let Some(Mapping::Pairs(pairs)) = &self.mapping else { return };
        found.refuse_if(pairs.is_empty(), "/mapping", "can't be an empty list");
        let columns = self.reader.column.iter().enumerate();
        let known: HashSet<String> =
            columns.map(|(position, column)| column.name_at(position).to_lowercase()).collect();
        let mut filled = HashSet::new();
        for (index, pair) in pairs.iter().enumerate() {
            if !known.is_empty() && !known.contains(&pair.from.to_lowercase()) {
                found
                    .refuse(&format!("/mapping/{index}/from"), format!("`{}` is not among `reader.column`", pair.from));
            }
            let pointer = format!("/mapping/{index}/to");
            found.refuse_if(pair.to.is_empty(), &pointer, "can't be empty");
            found.refuse_if(!filled.insert(&pair.to), &pointer, "is filled by an earlier pair too");
        }
    }
}

fn limit_violations(limits: &Limits) -> Vec<Violation> {
    let mut found = Findings::default();
    found.within("/channels", limits.channels, 1..=1000);
    found.refuse_if(
        limits.bytes_per_second == Some(0),
        "/bytesPerSecond",
        "must be at least 1; leave it out for no limit",
    );
    found.refuse_if(
        limits.records_per_second == Some(0),
        "/recordsPerSecond",
        "must be at least 1; leave it out for no limit",
    );
    found.within("/dirtyRatio", limits.dirty_ratio, 0.0..=1.0);
    found.longer_than_zero("/timeout", limits.timeout);
    found.0
}

fn expect_violations(expect: &Expect) -> Vec<Violation> {
    let mut found = Findings::default();
    let has_deadline = expect.by.is_some() || expect.every.is_some();
    found.refuse_if(!has_deadline && expect.volume_within.is_none(), "", "needs `by`, `every` or `volumeWithin`");
    found.refuse_if(expect.by.is_some() && expect.every.is_some(), "/every", "can't go with `by`");
    found.refuse_if(expect.calendar.is_some() && expect.by.is_none(), "/calendar", "needs `by`");
    found.refuse_if(expect.files.is_some() && expect.by.is_none(), "/files", "needs `by`");
    let is_midnight = expect.by.is_some_and(|by| by.0 == chrono::NaiveTime::MIN);
    found.refuse_if(is_midnight, "/by", "leaves no time after midnight; for the end of the day, write `23:59`");
    found.within("/files", expect.files, 1..=1_000_000);
    found.refuse_if(expect.every.is_some_and(|every| every < Span::from_secs(1)), "/every", "must be at least `1s`");
    found.within("/volumeWithin", expect.volume_within, 0.0..=100.0);
    found.0
}

fn alert_violations(rule: &AlertRule) -> Vec<Violation> {
    let mut found = Findings::default();
    found.refuse_if(rule.on.is_empty(), "/on", "needs at least one moment");
    found.refuse_if(rule.channels.is_empty(), "/channels", "needs at least one channel");
    let reaches_people =
        rule.channels.iter().any(|channel| [AlertRule::IN_APP, AlertRule::EMAIL].contains(&channel.as_str()));
    found.refuse_if(reaches_people && rule.recipients.is_empty(), "/recipients", "is required with `inApp` or `email`");
    let detail = "`calendarEnding` goes to the admins, and needs no rule";
    found.refuse_if(rule.on.contains(&AlertEvent::CalendarEnding), "/on", detail);
    let detail = "`mailRefused` goes to the admins, and needs no rule";
    found.refuse_if(rule.on.contains(&AlertEvent::MailRefused), "/on", detail);
    let is_idle = rule.repeat_after.is_some() && rule.reminder_interval().is_none();
    found.refuse_if(is_idle, "/repeatAfter", "needs `finalFailure` in `on`, without `everyFailure`");
    found.longer_than_zero("/repeatAfter", rule.repeat_after);
    let deadlines =
        [("/startBy", rule.start_by, AlertEvent::LateStart), ("/finishBy", rule.finish_by, AlertEvent::LateFinish)];
    for (pointer, deadline, event) in deadlines {
        match (deadline, rule.on.contains(&event)) {
            (None, true) => found.refuse(pointer, format!("is required with `{event}`")),
            (Some(_), false) => found.refuse(pointer, format!("needs `{event}` in `on`")),
            _ => {}
        }
    }
    found.0
}
