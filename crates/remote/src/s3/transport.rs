//! HTTP over the source's [`Dialer`].
//!
//! hyper's bare client reads no environment variable and follows no redirect. So a request goes to the data source's
//! endpoint, through its `proxy` if it has one, and nowhere else.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use hyper::Uri;
use hyper::body::{Body, Frame, SizeHint};
use hyper_rustls::HttpsConnector;
use hyper_util::rt::{TokioExecutor, TokioIo};
use longshore_model::{Error, Result};
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::CHUNK_BYTES;
use crate::connect::lock;
use crate::dial::Dialer;

pub(super) type Http = hyper_util::client::legacy::Client<HttpsConnector<Connector>, Payload>;

pub(super) fn http(dialer: Arc<dyn Dialer>, tls: ClientConfig) -> Http {
    hyper_util::client::legacy::Client::builder(TokioExecutor::new()).build((Connector(dialer), tls).into())
}

#[derive(Clone)]
pub(super) struct Connector(Arc<dyn Dialer>);

impl tower_service::Service<Uri> for Connector {
    type Response = TokioIo<TcpStream>;
    type Error = Error;
    type Future = BoxFuture<'static, Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let dialer = self.0.clone();
        let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("http") { 80 } else { 443 });
        Box::pin(async move { dialer.dial(uri.host().unwrap_or_default(), port).await.map(TokioIo::new) })
    }
}

/// A request's body. It notes when its last piece was taken, so that a slow upload isn't mistaken for a stalled one.
pub(super) struct Payload {
    pub bytes: Bytes,
    pub last_progress: Arc<Mutex<Instant>>,
}

impl Body for Payload {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        *lock(&self.last_progress) = Instant::now();
        let length = self.bytes.len().min(CHUNK_BYTES);
        Poll::Ready((length > 0).then(|| Ok(Frame::data(self.bytes.split_to(length)))))
    }

    fn is_end_stream(&self) -> bool {
        self.bytes.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.bytes.len() as u64)
    }
}
