//! A run as people follow it: a bar while it goes, and a summary when it has ended.

use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressStyle};
use longshore_model::{Run, RunState};

use crate::output::{counted, explain, printable, remark};

const READING: &str = "{spinner} {wide_bar} {binary_bytes}/{binary_total_bytes} {binary_bytes_per_sec} {msg}";
const WAITING: &str = "{spinner} {wide_msg}";

/// Drawn on standard error, if that is a terminal.
pub struct RunBar {
    bar: ProgressBar,
    last_state: Option<RunState>,
}

impl RunBar {
    pub fn new() -> Self {
        Self { bar: ProgressBar::no_length(), last_state: None }
    }

    pub fn show(&mut self, run: &Run) {
        let is_new_state = self.last_state.replace(run.state) != Some(run.state);
        if self.bar.is_hidden() {
            // A log should still say why nothing is happening.
            if let (true, RunState::Waiting, Some(reason)) = (is_new_state, run.state, &run.reason) {
                remark("waiting", reason);
            }
            return;
        }
        let total = run.bytes_total.filter(|&total| total > 0 && run.state == RunState::Running);
        let template = if total.is_some() { READING } else { WAITING };
        self.bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
        self.bar.set_length(total.unwrap_or_default());
        self.bar.set_position(run.counts.bytes_done());
        self.bar.set_message(match total {
            Some(_) => counted(run.counts.records_read, "record"),
            None => printable(&run.summary()),
        });
        self.bar.tick();
    }
}

impl Drop for RunBar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// One line.
pub fn summary(run: &Run) -> String {
    let (counts, head) = (run.counts, format!("{} {} {}", run.job, run.data_date, run.state));
    if let Some(reason) = run.reason.as_ref().filter(|_| run.state != RunState::Succeeded) {
        return format!("{head}: {}", printable(reason));
    }
    if !run.state.has_ended() {
        return head;
    }
    let skipped = match counts.files_skipped {
        0 => String::new(),
        files => format!("; skipped {} seen before", counted(files, "file")),
    };
    format!(
        "{head}: {} written, {} dirty, from {} ({}){}{skipped}",
        counted(counts.records_written, "record"),
        HumanCount(counts.records_dirty),
        counted(counts.files_read, "file"),
        HumanBytes(counts.bytes_read),
        duration(run).map(|duration| format!(" in {duration}")).unwrap_or_default(),
    )
}

pub fn duration(run: &Run) -> Option<String> {
    run.finished_at.and(run.duration()).map(|duration| format!("{:.1} s", duration.as_seconds_f64()))
}

pub fn report_troubles(run: &Run) {
    run.warnings.iter().for_each(|warning| remark("warning", warning));
    run.error.iter().filter(|_| run.state == RunState::Failed).for_each(explain);
}
