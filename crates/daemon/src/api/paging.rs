//! Lists, a page at a time.

use std::num::NonZeroU32;

use longshore_model::Violation;
use longshore_store::{Page, PageRequest};
use serde::Deserialize;
use utoipa::IntoParams;

pub const MAX_PAGE_SIZE: u32 = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The most items in the reply. A page never has more than 1,000.
    #[param(value_type = Option<u32>, minimum = 1, default = 100)]
    limit: Option<NonZeroU32>,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
}

impl From<Paging> for PageRequest {
    fn from(paging: Paging) -> Self {
        let limit = paging.limit.map_or(100, |limit| limit.get().min(MAX_PAGE_SIZE));
        Self { limit, cursor: paging.cursor.filter(|cursor| !cursor.is_empty()) }
    }
}

impl Paging {
    /// A page of a list that its source can only give whole. The cursor is a position.
    pub fn slice<T>(self, items: Vec<T>) -> Result<Page<T>, Violation> {
        let PageRequest { limit, cursor } = self.into();
        let start = cursor.map_or(Ok(0), |cursor| cursor.parse::<u32>());
        let start = start.map_err(|_| Violation::new("/cursor", "is not a `nextCursor` of this list"))? as usize;
        let end = start + limit as usize;
        let next_cursor = (end < items.len()).then(|| end.to_string());
        Ok(Page { items: items.into_iter().take(end).skip(start).collect(), next_cursor })
    }
}

/// Declares the reply that lists `$item`. A generic type would repeat the item's whole schema in the document.
macro_rules! list_of {
    ($list:ident, $item:ty) => {
        #[derive(serde::Serialize, utoipa::ToSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $list {
            items: Vec<$item>,
            /// Pass it as `cursor` to get the next page. Null on the last one.
            next_cursor: Option<String>,
        }

        impl<T: Into<$item>> From<longshore_store::Page<T>> for $list {
            fn from(page: longshore_store::Page<T>) -> Self {
                Self { items: page.items.into_iter().map(Into::into).collect(), next_cursor: page.next_cursor }
            }
        }
    };
}
pub(super) use list_of;

/// A list that is always given whole.
pub fn whole<T>(items: Vec<T>) -> Page<T> {
    Page { items, next_cursor: None }
}
