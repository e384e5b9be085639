//! What an alert says. Every channel carries the same plain text.

use chrono::{DateTime, FixedOffset};
use longshore_messages::{Audience, translate};
use longshore_model::{AlertDetail, AlertEvent, Language, Miss, Run, RunState};
use longshore_store::Alert;

#[derive(Clone, Debug)]
pub struct Message {
    /// The job, its data date and the event. It names Longshore, which chat robots can take as their keyword.
    pub subject: String,
    pub what_happened: String,
    pub what_to_do: String,
    pub link: String,
    pub language: Language,
}

/// In English, with a link that starts at the console's root.
struct Draft {
    subject: String,
    what_happened: String,
    what_to_do: String,
    link: String,
}

impl Message {
    pub fn about(alert: &Alert, base_url: &str, audience: Audience) -> Self {
        let Draft { subject, what_happened, what_to_do, link } = Draft::about(alert);
        Self {
            subject: one_line(&format!("[Longshore] {}", audience.show(&subject))),
            what_happened: one_line(&audience.show(&what_happened)),
            what_to_do: one_line(&audience.show(&what_to_do)),
            link: format!("{base_url}{link}"),
            language: audience.language,
        }
    }

    pub fn text(&self) -> String {
        let heading = translate("What to do: ", self.language);
        format!("{}\n{}\n{heading}{}\n{}", self.subject, self.what_happened, self.what_to_do, self.link)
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

impl Draft {
    fn about(alert: &Alert) -> Self {
        match (&alert.run, &alert.detail) {
            (Some(run), _) => Self::about_run(alert, run),
            (None, Some(AlertDetail::Calendar { name, through })) => Self {
                subject: format!("the calendar {name} ends on {through}"),
                what_happened: format!("After {through}, holidays that `{name}` doesn't list count as working days."),
                what_to_do:
                    "Add the coming holidays, by hand or with `longshore calendars import`, and move `through` on."
                        .to_owned(),
                link: format!("/calendars/{}", in_url(name)),
            },
            (None, Some(AlertDetail::MailRefused(reply))) => Self {
                subject: "the mail server refuses the login".to_owned(),
                what_happened: format!("No mail is going out, and the login is tried every 15 minutes: {reply}"),
                what_to_do: "Correct the login under `[smtp]` and restart the daemon. The waiting mail then goes."
                    .to_owned(),
                link: "/inbox".to_owned(),
            },
            (None, detail) => Self {
                subject: format!("{} has had no delivery", alert.job),
                what_happened: if let Some(AlertDetail::Miss(miss)) = detail { missing(miss) } else { String::new() },
                what_to_do: "Look at the job's last runs. If they found nothing, ask the sender.".to_owned(),
                link: format!("/jobs/{}", in_url(&alert.job)),
            },
        }
    }

    fn about_run(alert: &Alert, run: &Run) -> Self {
        let deadline = alert.deadline.map_or("its deadline".to_owned(), with_offset);
        let job = &alert.job;
        let date = run.data_date;
        let (subject, what_happened, what_to_do) = match alert.event {
            AlertEvent::Success => (format!("{job} succeeded for {date}"), counts(run), after_success(run)),
            AlertEvent::Dirty => (format!("{job} has dirty records for {date}"), counts(run), after_success(run)),
            AlertEvent::Warning => {
                (format!("{job} succeeded with a warning for {date}"), counts(run), after_success(run))
            }
            AlertEvent::Recovered => (format!("{job} has recovered for {date}"), counts(run), after_success(run)),
            AlertEvent::FinalFailure | AlertEvent::EveryFailure => failure(job, run, alert.detail.as_ref()),
            AlertEvent::LateStart => (
                format!("{job} is late to start for {date}"),
                format!("The run had not begun reading by {deadline}. {}", whereabouts(run)),
                "If it waits for files, ask the sender. If it is queued, look at the runs ahead of it.".to_owned(),
            ),
            AlertEvent::LateFinish => (
                format!("{job} is late to finish for {date}"),
                format!("The run had not ended by {deadline}. {}", whereabouts(run)),
                "Look at the run's progress and log, and tell those who depend on its data.".to_owned(),
            ),
            AlertEvent::NoDelivery | AlertEvent::CalendarEnding | AlertEvent::MailRefused => {
                (format!("{job} needs a look for {date}"), whereabouts(run), String::new())
            }
        };
        Self { subject, what_happened, what_to_do, link: format!("/runs/{}", run.id) }
    }
}

/// File names and servers' replies are quoted in errors, and must not pass for lines of ours.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn in_url(name: &str) -> String {
    url::form_urlencoded::byte_serialize(name.as_bytes()).collect()
}

fn with_offset(time: DateTime<FixedOffset>) -> String {
    time.format("%F %T %:z").to_string()
}

fn missing(Miss { due_at, files_landed, files_expected, last_delivery_at }: &Miss) -> String {
    let due_at = with_offset(*due_at);
    let shortfall = match files_expected {
        1 => format!("A delivery was due by {due_at}."),
        _ => format!("By {due_at}, {files_landed} of {files_expected} files had landed."),
    };
    match last_delivery_at {
        Some(time) => format!("{shortfall} The last delivery landed at {}.", with_offset(*time)),
        None => format!("{shortfall} None has landed yet."),
    }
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

fn failure(job: &str, run: &Run, detail: Option<&AlertDetail>) -> (String, String, String) {
    let date = run.data_date;
    let (cause, hint) = run.error.as_ref().map(|error| (error.to_string(), error.hint.clone())).unwrap_or_default();
    if let Some(AlertDetail::Failures { count, since }) = detail {
        let since = with_offset(since.fixed_offset());
        let subject = format!("{job} keeps failing for {date}");
        return (subject, format!("{count} runs have failed since {since}. The last: {cause}"), hint);
    }
    let (subject, outlook) = match run.state {
        RunState::Failed => (format!("{job} failed for {date}"), "and was the last"),
        _ => (format!("{job} had a failed attempt for {date}"), "and another will follow"),
    };
    (subject, format!("Attempt {} failed, {outlook}. {cause}", run.attempt), hint)
}

fn whereabouts(run: &Run) -> String {
    match &run.reason {
        Some(reason) => format!("It is {}: {reason}", run.state),
        None => format!("It is {}.", run.state),
    }
}
