//! An SFTP server for what OpenSSH won't do here: it logs in by prompt only, answers reads short, gives no modes,
//! and allows one open handle. It has the folders `/` and `/sub`, each with the files `0.csv` to `9.csv`.

use std::sync::Arc;
use std::time::Duration;

use longshore_model::DataSource;
use longshore_testkit::{HOST, PASSWORD, USERNAME, data_source};
use russh::keys::ssh_key::private::Ed25519Keypair;
use russh::server::{Auth, ChannelOpenHandle, Config, Msg, Response, Session};
use russh::{Channel, ChannelId, MethodKind};
use russh_sftp::protocol::{Attrs, Data, File, FileAttributes, Handle, Name, OpenFlags, Status, StatusCode};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub struct OddSftp {
    pub source: DataSource,
    _accepting: AbortOnDropHandle<()>,
}

/// Every path that ends in `.csv` leads to this file.
#[derive(Clone)]
struct OneFile {
    content: Arc<[u8]>,
    most_read: usize,
    has_open_handle: bool,
    has_listed: bool,
}

impl OddSftp {
    pub async fn start(content: Vec<u8>, most_read: usize) -> Self {
        let mut config = Config::default();
        config.keys = vec![Ed25519Keypair::from_seed(&[7; 32]).into()];
        config.methods = [MethodKind::KeyboardInteractive].as_slice().into();
        config.auth_rejection_time = Duration::ZERO;
        let (config, file) = (
            Arc::new(config),
            OneFile { content: content.into(), most_read, has_open_handle: false, has_listed: false },
        );

        let listener = TcpListener::bind((HOST, 0)).await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let accepting = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                tokio::spawn(russh::server::run_stream(config.clone(), socket, file.clone()).await.unwrap());
            }
        });
        let source = data_source(
            json!({"name": "odd", "type": "sftp", "host": HOST, "port": port, "username": USERNAME, "password": PASSWORD}),
        );
        Self { source, _accepting: AbortOnDropHandle::new(accepting) }
    }
}

impl OneFile {
    fn take_handle(&mut self, id: u32, handle: String) -> Result<Handle, StatusCode> {
        if std::mem::replace(&mut self.has_open_handle, true) {
            Err(StatusCode::Failure)
        } else {
            Ok(Handle { id, handle })
        }
    }
}

impl russh::server::Handler for OneFile {
    type Error = russh::Error;

    async fn auth_keyboard_interactive<'a>(
        &'a mut self,
        _user: &str,
        _submethods: &str,
        response: Option<Response<'a>>,
    ) -> Result<Auth, Self::Error> {
        let prompts = vec![("Password: ".into(), false)].into();
        Ok(match response.and_then(|mut answers| answers.next()) {
            None => Auth::Partial { name: "".into(), instructions: "".into(), prompts },
            Some(answer) if answer == PASSWORD => Auth::Accept,
            Some(_) => Auth::reject(),
        })
    }

    async fn channel_open_session(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _session: &mut Session,
    ) -> Result<(), Self::Error> {
        reply.accept().await;
        russh_sftp::server::run(channel.into_stream(), self.clone()).await;
        Ok(())
    }

    async fn subsystem_request(
        &mut self,
        channel: ChannelId,
        _: &str,
        session: &mut Session,
    ) -> Result<(), Self::Error> {
        session.channel_success(channel)
    }
}

impl russh_sftp::server::Handler for OneFile {
    type Error = StatusCode;

    fn unimplemented(&self) -> StatusCode {
        StatusCode::OpUnsupported
    }

    async fn stat(&mut self, id: u32, _path: String) -> Result<Attrs, StatusCode> {
        Ok(Attrs { id, attrs: FileAttributes { size: Some(self.content.len() as u64), ..FileAttributes::empty() } })
    }

    async fn open(&mut self, id: u32, path: String, _: OpenFlags, _: FileAttributes) -> Result<Handle, StatusCode> {
        self.take_handle(id, path)
    }

    async fn opendir(&mut self, id: u32, path: String) -> Result<Handle, StatusCode> {
        if path.ends_with(".csv") {
            return Err(StatusCode::NoSuchFile);
        }
        self.take_handle(id, path)
    }

    async fn readdir(&mut self, id: u32, handle: String) -> Result<Name, StatusCode> {
        if std::mem::replace(&mut self.has_listed, true) {
            return Err(StatusCode::Eof);
        }
        let names = (0..10).map(|number| format!("{number}.csv")).chain((handle == "/").then(|| "sub".to_owned()));
        let file = |name: String| File { longname: name.clone(), filename: name, attrs: FileAttributes::empty() };
        Ok(Name { id, files: names.map(file).collect() })
    }

    async fn close(&mut self, id: u32, _handle: String) -> Result<Status, StatusCode> {
        self.has_open_handle = false;
        self.has_listed = false;
        Ok(Status { id, status_code: StatusCode::Ok, error_message: String::new(), language_tag: String::new() })
    }

    async fn read(&mut self, id: u32, _handle: String, offset: u64, length: u32) -> Result<Data, StatusCode> {
        let rest = self.content.get(offset as usize..).filter(|rest| !rest.is_empty()).ok_or(StatusCode::Eof)?;
        Ok(Data { id, data: rest[..rest.len().min(length as usize).min(self.most_read)].to_vec() })
    }
}
