//! The listener and the replies that the portal, the live page and the metrics share.

use oxhttp::model::{Body, HeaderValue, StatusCode, header};
use socket2::{Domain, Socket, Type};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::net::SocketAddr;
use std::time::Duration;

pub type Request = oxhttp::model::Request<Body>;
pub type Response = oxhttp::model::Response<Body>;

/// The module that pages' scripts import, as `/patch.js`.
pub const PATCH: &str = include_str!("patch.js");

const MAX_BODY_BYTES: u64 = 64 << 10;
/// A larger file is sent in chunks, and is never in memory.
const MAX_WHOLE_BYTES: u64 = 1 << 20;

/// The server cannot say which port it was given for 0, so this socket picks one and holds it.
pub struct Port {
    pub address: SocketAddr,
    _held: Socket,
}

impl Port {
    pub fn reserve(address: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        // As it never listens, this lets the server bind beside it.
        socket.set_reuse_address(true)?;
        socket.bind(&address.into())?;
        let address = socket.local_addr()?.as_socket().expect("it is an IP socket");
        Ok(Self { address, _held: socket })
    }

    /// Answers on other threads until the process ends. `timeout` is for each read and each write.
    pub fn serve(
        self,
        max_connections: usize,
        timeout: Duration,
        answer: impl Fn(&mut Request) -> Response + Send + Sync + 'static,
    ) -> io::Result<()> {
        let server = oxhttp::Server::new(answer).bind(self.address).with_global_timeout(timeout);
        server.with_max_concurrent_connections(max_connections).spawn().map(drop)
    }
}

/// Ends the connection after the response. Or the server would read all of the body, to get to the
/// next request.
pub fn hang_up(request: &mut Request) {
    *request.body_mut() = Body::empty();
    request.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
}

pub fn refuse_body(request: &mut Request) -> Option<Response> {
    let status = match request.body().len() {
        Some(..=MAX_BODY_BYTES) => return None,
        Some(_) => StatusCode::PAYLOAD_TOO_LARGE,
        None => StatusCode::LENGTH_REQUIRED,
    };
    hang_up(request);
    Some(text(status, format!("a body needs a Content-Length of at most {MAX_BODY_BYTES} bytes")))
}

/// Whether a browser will show the answer as a page, and keep the request in its history.
pub fn wants_page(request: &Request) -> bool {
    let accepted = request.headers().get(header::ACCEPT).and_then(|it| it.to_str().ok());
    accepted.is_some_and(|types| types.contains("text/html"))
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

pub fn script(module: &'static str) -> Response {
    reply(StatusCode::OK, "text/javascript; charset=utf-8", module)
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

pub fn challenge(response: Response) -> Response {
    with_header(response, "www-authenticate", "Bearer")
}

/// With the headers that keep it from other sites and from caches. `policy` says what it may load.
pub fn confined(response: Response, policy: &str) -> Response {
    let headers = [
        ("content-security-policy", policy),
        ("cross-origin-resource-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
        // With `no-referrer`, a browser would hide a form's origin too.
        ("referrer-policy", "strict-origin"),
        ("cache-control", "no-store"),
    ];
    headers.iter().fold(response, |response, (name, value)| with_header(response, name, value))
}

/// `value` must be printable ASCII.
pub fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response.headers_mut().insert(name, value.parse().expect("it is printable"));
    response
}
