//! The listener, and the forms and replies that pass through it.

use anyhow::{Context, Result};
use oxhttp::model::{Body, HeaderValue, StatusCode, header};
use socket2::{Domain, Socket, Type};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::net::SocketAddr;
use std::time::Duration;

pub type Request = oxhttp::model::Request<Body>;
pub type Response = oxhttp::model::Response<Body>;

const MAX_CONNECTIONS: usize = 256;
const MAX_BODY_BYTES: u64 = 64 << 10;
/// A larger file is sent in chunks, and is never in memory.
const MAX_WHOLE_BYTES: u64 = 1 << 20;
/// For each read and each write. The server then writes an error, which Chromium would take for
/// an answer on a connection that it has opened ahead: it keeps those for a minute.
const TIMEOUT: Duration = Duration::from_secs(90);
const ALWAYS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    // With `no-referrer`, a browser would hide a form's origin too.
    ("referrer-policy", "strict-origin"),
    ("cache-control", "no-store"),
];

/// The server cannot say which port it was given for 0, so this socket picks one and holds it.
pub struct Port {
    pub address: SocketAddr,
    _held: Socket,
}

impl Port {
    pub fn reserve(address: SocketAddr) -> Result<Self> {
        let reserve = || {
            let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
            // As it never listens, this lets the server bind beside it.
            socket.set_reuse_address(true)?;
            socket.bind(&address.into())?;
            let address = socket.local_addr()?.as_socket().expect("it is an IP socket");
            io::Result::Ok(Self { address, _held: socket })
        };
        reserve().with_context(|| cannot_listen(address))
    }

    /// Answers on other threads until the process ends.
    pub fn serve(
        self,
        answer: impl Fn(&mut Request) -> Response + Send + Sync + 'static,
    ) -> Result<()> {
        let server = oxhttp::Server::new(move |request| {
            let mut response = refuse_body(request).unwrap_or_else(|| answer(request));
            for (name, value) in ALWAYS {
                response.headers_mut().insert(name, HeaderValue::from_static(value));
            }
            response
        });
        let server = server.bind(self.address).with_global_timeout(TIMEOUT);
        let spawned = server.with_max_concurrent_connections(MAX_CONNECTIONS).spawn();
        spawned.map(drop).with_context(|| cannot_listen(self.address))
    }
}

fn cannot_listen(address: SocketAddr) -> String {
    format!("cannot listen on {address}; choose another with --listen")
}

fn refuse_body(request: &mut Request) -> Option<Response> {
    let status = match request.body().len() {
        Some(..=MAX_BODY_BYTES) => return None,
        Some(_) => StatusCode::PAYLOAD_TOO_LARGE,
        None => StatusCode::LENGTH_REQUIRED,
    };
    // Or the server would read it all, to get to the next request.
    *request.body_mut() = Body::empty();
    request.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    Some(text(status, format!("a body needs a Content-Length of at most {MAX_BODY_BYTES} bytes")))
}

/// The fields of a form or of a link.
#[derive(Clone, Default)]
pub struct Form(pub Vec<(String, String)>);

impl Form {
    pub fn in_link(request: &Request) -> Self {
        Self::parse(request.uri().query().unwrap_or_default().as_bytes())
    }

    pub fn in_body(request: &mut Request) -> io::Result<Self> {
        let mut bytes = Vec::new();
        request.body_mut().read_to_end(&mut bytes)?;
        Ok(Self::parse(&bytes))
    }

    fn parse(bytes: &[u8]) -> Self {
        Self(form_urlencoded::parse(bytes).into_owned().collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.trim())
    }

    /// Empty if there is no such field.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// An empty value takes the field out.
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.0.retain(|(key, _)| key != name);
        self.0.extend(Some((name.to_owned(), value.to_string())).filter(|it| !it.1.is_empty()));
        self
    }

    /// The home page, filled in with these fields.
    pub fn link(&self) -> String {
        let fields = form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.0).finish();
        format!("/?{fields}")
    }
}

pub fn reply(status: StatusCode, media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    with_header(response, "content-type", media_type)
}

pub fn text(status: StatusCode, message: impl Display) -> Response {
    reply(status, "text/plain; charset=utf-8", format!("{message}\n"))
}

pub fn html(status: StatusCode, page: String) -> Response {
    reply(status, "text/html; charset=utf-8", page)
}

pub fn file(media_type: &'static str, mut file: File) -> io::Result<Response> {
    if file.metadata()?.len() > MAX_WHOLE_BYTES {
        return Ok(reply(StatusCode::OK, media_type, Body::from_read(BufReader::new(file))));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(reply(StatusCode::OK, media_type, bytes))
}

pub fn see_other(path: &str) -> Response {
    with_header(text(StatusCode::SEE_OTHER, path), "location", path)
}

/// `value` must not come from a request.
pub fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response.headers_mut().insert(name, value.parse().expect("it is printable"));
    response
}
