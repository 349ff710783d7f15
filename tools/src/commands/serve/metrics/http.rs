//! As much HTTP as one scrape needs: a request, an answer, and the end of the connection.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

const MAX_REQUEST_BYTES: usize = 8 << 10;
const MAX_HEADERS: usize = 64;
/// For the whole request, and again for the whole answer.
const TIMEOUT: Duration = Duration::from_secs(5);

/// A status that has no page, and any header that goes with it.
type Refusal = (&'static str, &'static str);

pub fn answer(
    mut stream: &TcpStream,
    page: impl FnOnce() -> Option<Arc<String>>,
) -> io::Result<()> {
    let page = read_request(stream)?.and_then(|()| page().ok_or(("503 Service Unavailable", "")));
    let (status, header, body) = match &page {
        Ok(page) => ("200 OK", "", page.as_str()),
        Err((status, header)) => (*status, *header, "tickgate serves GET /metrics while it runs\n"),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nConnection: close\r\n{header}\r\n{body}",
        body.len()
    );
    let (mut unsent, started) = (response.as_bytes(), Instant::now());
    while !unsent.is_empty() {
        stream.set_write_timeout(Some(time_left(started)?))?;
        unsent = &unsent[again_if_interrupted(stream.write(unsent))?.unwrap_or(0)..];
    }
    Ok(())
}

fn read_request(mut stream: &TcpStream) -> io::Result<Result<(), Refusal>> {
    let (mut buffer, mut filled, started) = ([0; MAX_REQUEST_BYTES], 0, Instant::now());
    while filled < buffer.len() {
        stream.set_read_timeout(Some(time_left(started)?))?;
        match again_if_interrupted(stream.read(&mut buffer[filled..]))? {
            Some(0) => return Err(ErrorKind::UnexpectedEof.into()),
            bytes => filled += bytes.unwrap_or(0),
        }
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let parsed = request.parse(&buffer[..filled]);
        let path = request.path.and_then(|path| path.split('?').next());
        return Ok(match parsed {
            Ok(httparse::Status::Partial) => continue,
            Err(_) => Err(("400 Bad Request", "")),
            Ok(_) if path != Some("/metrics") => Err(("404 Not Found", "")),
            Ok(_) if request.method != Some("GET") => {
                Err(("405 Method Not Allowed", "Allow: GET\r\n"))
            }
            Ok(_) => Ok(()),
        });
    }
    Ok(Err(("431 Request Header Fields Too Large", "")))
}

fn time_left(started: Instant) -> io::Result<Duration> {
    TIMEOUT.checked_sub(started.elapsed()).ok_or_else(|| ErrorKind::TimedOut.into())
}

fn again_if_interrupted(moved: io::Result<usize>) -> io::Result<Option<usize>> {
    match moved {
        Err(error) if error.kind() == ErrorKind::Interrupted => Ok(None),
        moved => moved.map(Some),
    }
}
