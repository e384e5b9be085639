//! What an alert says. Every channel carries the same plain text.

use longshore_model::{AlertEvent, RecordText, Run, RunState};
use longshore_store::Alert;

#[derive(Clone, Debug)]
pub struct Message {
    /// The job, its data date and the event. It names Longshore, which chat robots can take as their keyword.
    pub subject: String,
    pub what_happened: String,
    pub what_to_do: String,
    pub link: String,
}

impl Message {
    pub fn about(alert: &Alert, base_url: &str, record_text: RecordText) -> Self {
        let run = &alert.run;
        let deadline = alert.deadline.map_or("its deadline".to_owned(), |time| time.format("%F %T %:z").to_string());
        let (event, what_happened, what_to_do) = match alert.event {
            AlertEvent::Success => ("succeeded", counts(run), after_success(run)),
            AlertEvent::FinalFailure | AlertEvent::EveryFailure => failure(run),
            AlertEvent::LateStart => (
                "is late to start",
                format!("The run had not begun reading by {deadline}. {}", whereabouts(run)),
                "If it waits for files, ask the sender. If it is queued, look at the runs ahead of it.".to_owned(),
            ),
            AlertEvent::LateFinish => (
                "is late to finish",
                format!("The run had not ended by {deadline}. {}", whereabouts(run)),
                "Look at the run's progress and log, and tell those who depend on its data.".to_owned(),
            ),
        };
        Self {
            subject: one_line(&format!("[Longshore] {} {event} for {}", run.job, run.data_date)),
            what_happened: one_line(&record_text.apply(&what_happened)),
            what_to_do: one_line(&record_text.apply(&what_to_do)),
            link: format!("{base_url}/runs/{}", run.id),
        }
    }

    pub fn text(&self) -> String {
        format!("{}\n{}\nWhat to do: {}\n{}", self.subject, self.what_happened, self.what_to_do, self.link)
    }

    /// The text in at most `bytes`. Only the account of what happened is cut, so the advice and the link survive.
    pub fn text_within(&self, bytes: usize) -> String {
        let mut shortened = self.clone();
        let excess = self.text().len().saturating_sub(bytes);
        if excess > 0 {
            let kept = self.what_happened.len().saturating_sub(excess + '…'.len_utf8());
            shortened.what_happened.truncate(self.what_happened.floor_char_boundary(kept));
            shortened.what_happened.push('…');
        }
        shortened.text()
    }
}

/// File names and servers' replies are quoted in errors, and must not pass for lines of ours.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn counts(run: &Run) -> String {
    let counts = run.counts;
    let mut text = format!(
        "Files read: {}. Records read: {}, written: {}, dirty: {}.",
        counts.files_read, counts.records_read, counts.records_written, counts.records_dirty
    );
    text.extend(run.warnings.iter().map(|warning| format!(" Warning: {warning}")));
    text
}

fn after_success(run: &Run) -> String {
    let advice = match (run.counts.records_dirty, run.warnings.is_empty()) {
        (0, true) => "Nothing.",
        (0, false) => "Attend to the warnings. The records are loaded.",
        _ => "Look at the dirty records, which were not loaded.",
    };
    advice.to_owned()
}

fn failure(run: &Run) -> (&'static str, String, String) {
    let (cause, hint) = run.error.as_ref().map(|error| (error.to_string(), error.hint.clone())).unwrap_or_default();
    let (event, outlook) = match run.state {
        RunState::Failed => ("failed", "and was the last"),
        _ => ("had a failed attempt", "and another will follow"),
    };
    (event, format!("Attempt {} failed, {outlook}. {cause}", run.attempt), hint)
}

fn whereabouts(run: &Run) -> String {
    match &run.reason {
        Some(reason) => format!("It is {}: {reason}", run.state),
        None => format!("It is {}.", run.state),
    }
}
