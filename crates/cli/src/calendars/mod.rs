//! `longshore calendars`

mod holidays;

use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::NaiveDate;
use clap::{Args, Subcommand};
use longshore_model::{Calendar, Weekday};
use serde_json::json;

use self::holidays::Listing;
use crate::client::{Connection, if_found};
use crate::job_file::{Invalid, read_text};
use crate::local::data_date;
use crate::output::{Exit, Format, Notation, counted, remark, table};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Calendars {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Subcommand)]
enum Action {
    /// Add the holidays of iCalendar files or holiday-cn's JSON to a calendar, which is made if need be
    Import(Import),
}

#[derive(Args)]
struct Import {
    /// The calendar's name, unless --name gives it, and then the files
    #[arg(required = true, value_name = "NAME FILE")]
    arguments: Vec<String>,
    /// The calendar's name
    #[arg(long)]
    name: Option<String>,
    /// The days of the week that are not worked. By default as they are, or sat,sun
    #[arg(long, value_name = "DAYS", value_delimiter = ',', value_parser = weekday)]
    weekend: Option<Vec<Weekday>>,
    /// The last date that the lists cover. By default the end of the last year in the files
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = data_date)]
    through: Option<NaiveDate>,
    /// Save nothing, and only print the job file. It needs no daemon
    #[arg(long)]
    print: bool,
    #[command(flatten)]
    notation: Notation,
    #[command(flatten)]
    connection: Connection,
}

fn weekday(text: &str) -> Result<Weekday, &'static str> {
    serde_json::from_value(text.to_lowercase().into()).map_err(|_| "write days as mon, tue, wed, thu, fri, sat or sun")
}

impl Calendars {
    pub async fn execute(self) -> Result<Exit> {
        if let Some(Action::Import(import)) = self.action {
            return import.execute().await;
        }
        let calendars: Vec<Calendar> = self.connection.open()?.all(&["calendars"]).await?;
        let row = |calendar: &Calendar| {
            let weekend = json!(calendar.weekend).to_string().replace(['"', '[', ']'], "");
            let through = calendar.through.map_or("-".to_owned(), |date| date.to_string());
            [
                calendar.name.clone(),
                weekend,
                calendar.holidays.len().to_string(),
                calendar.workdays.len().to_string(),
                through,
            ]
        };
        let header = ["CALENDAR", "WEEKEND", "HOLIDAYS", "WORKDAYS", "THROUGH"];
        self.format.show(&json!({"items": calendars}), || table(&header, calendars.iter().map(row)))?;
        Ok(Exit::Success)
    }
}

impl Import {
    async fn execute(self) -> Result<Exit> {
        let (name, paths) = self.name_and_files()?;
        let mut listings = Vec::new();
        for path in paths {
            let listing = read_text(&path).and_then(|text| Listing::parse(&text));
            listings.push(listing.map_err(|problem| Invalid(vec![format!("{} {problem}", path.display())]))?);
        }
        let api = if self.print { None } else { Some(self.connection.open()?) };
        let stored = match &api {
            Some(api) => if_found(api.get(&["calendars", &name]).await)?,
            None => None,
        };
        let mut calendar = stored.unwrap_or_else(|| Calendar::named(&name));
        calendar.weekend = self.weekend.unwrap_or(calendar.weekend);
        listings.iter().for_each(|listing| listing.add_to(&mut calendar));
        calendar.through = self.through.or(calendar.through);
        let faults: Vec<String> = calendar.violations().iter().map(|fault| format!("the calendar's {fault}")).collect();
        if !faults.is_empty() {
            return Err(Invalid(faults).into());
        }
        let file = json!({"calendars": [calendar]});
        if let Some(api) = api {
            api.post::<serde_json::Value>(&["apply"], &file).await?;
            let holidays = counted(calendar.holidays.len() as u64, "holiday");
            let workdays = counted(calendar.workdays.len() as u64, "workday");
            remark("saved", format!("the calendar `{name}` has {holidays} and {workdays}"));
        }
        self.notation.show(&file)?;
        Ok(Exit::Success)
    }

    fn name_and_files(&self) -> Result<(String, Vec<PathBuf>)> {
        let mut arguments = self.arguments.iter();
        let name = self.name.as_ref().or_else(|| arguments.next()).cloned();
        let files: Vec<PathBuf> = arguments.map(PathBuf::from).collect();
        let name = name.filter(|_| !files.is_empty());
        Ok((
            name.context("give the calendar's name and then its files: longshore calendars import cn 2026.json")?,
            files,
        ))
    }
}
