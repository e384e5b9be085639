//! The header that a run's files have in common, worked out once. For a small file that costs more than its records.

use std::sync::{Arc, Mutex, PoisonError};

use super::Layout;
use super::lookout::Lookout;
use crate::Format;

/// The last header that was met, shared by a format's clones.
#[derive(Clone, Default)]
pub(crate) struct HeaderCache(Arc<Mutex<Option<Arc<KnownHeader>>>>);

pub(crate) struct KnownHeader {
    /// What the rest follows from, with an empty cache of its own.
    format: Format,
    text: String,
    pub layout: Layout,
    pub lookout: Arc<Lookout>,
}

impl Format {
    pub(crate) fn known_header(&self, text: &str) -> Option<Arc<KnownHeader>> {
        let last = self.header_cache.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        last.filter(|known| known.text == text && known.format.is_same(self))
    }

    pub(crate) fn cache_header(&self, text: &str, layout: Layout, lookout: Arc<Lookout>) {
        let format = Self { header_cache: HeaderCache::default(), ..self.clone() };
        let known = KnownHeader { format, text: text.to_owned(), layout, lookout };
        *self.header_cache.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(known));
    }

    /// Whether one is an unchanged clone of the other.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        fn same<T: ?Sized>(a: &Option<Arc<T>>, b: &Option<Arc<T>>) -> bool {
            a.as_ref().map(Arc::as_ptr).map(<*const T>::addr) == b.as_ref().map(Arc::as_ptr).map(<*const T>::addr)
        }
        Arc::ptr_eq(&self.rules, &other.rules)
            && same(&self.columns, &other.columns)
            && same(&self.table, &other.table)
            && same(&self.first_header, &other.first_header)
    }
}

impl std::fmt::Debug for HeaderCache {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("HeaderCache")
    }
}
