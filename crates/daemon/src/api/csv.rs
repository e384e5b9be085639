//! The CSV that the API itself writes, made to be opened in a spreadsheet.

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use csv_async::{AsyncWriterBuilder, Terminator};
use futures_util::{Stream, stream};
use longshore_store::{Page, PageRequest};
use serde::Deserialize;
use utoipa::ToSchema;

use super::paging::MAX_PAGE_SIZE;

/// Without it, Excel reads UTF-8 in the system's own encoding.
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub async fn header<const N: usize>(names: [&str; N]) -> anyhow::Result<Vec<u8>> {
    Ok([BYTE_ORDER_MARK, &rows(vec![names.map(str::to_owned)]).await?].concat())
}

pub async fn rows<const N: usize>(rows: Vec<[String; N]>) -> anyhow::Result<Vec<u8>> {
    let mut writer = AsyncWriterBuilder::new().terminator(Terminator::CRLF).create_writer(Vec::new());
    for row in rows {
        writer.write_record(row.map(as_text)).await?;
    }
    Ok(writer.into_inner().await?)
}

pub fn download(file_name: &str, body: Body) -> Response {
    let disposition = format!("attachment; filename=\"{file_name}\"");
    ([(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &disposition)], body).into_response()
}

/// Leading apostrophes are looked past, so that [`without_text_mark`] can tell ours from the cell's own.
fn looks_like_formula(cell: &str) -> bool {
    let start = cell.trim_start_matches('\'');
    start.starts_with(['\t', '\r']) || start.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

fn as_text(cell: String) -> String {
    if looks_like_formula(&cell) { format!("'{cell}") } else { cell }
}

pub fn without_text_mark(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(cell)
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Csv,
}

/// The rows of a whole list. It reads a page at a time, so a download holds little memory however long the list is.
pub fn paged_rows<T, F, const N: usize>(
    read_page: impl Fn(PageRequest) -> F + Clone,
    cells: fn(T) -> [String; N],
) -> impl Stream<Item = anyhow::Result<Vec<u8>>>
where
    F: Future<Output = longshore_store::Result<Page<T>>>,
{
    let page_after = |cursor| PageRequest { limit: MAX_PAGE_SIZE, cursor };
    stream::try_unfold(Some(page_after(None)), move |request| {
        let read_page = read_page.clone();
        async move {
            let Some(request) = request else { return Ok(None) };
            let page = read_page(request).await?;
            let rows = rows(page.items.into_iter().map(cells).collect()).await?;
            Ok(Some((rows, page.next_cursor.map(|cursor| page_after(Some(cursor))))))
        }
    })
}
