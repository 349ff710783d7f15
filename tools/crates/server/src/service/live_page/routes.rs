//! What each path answers.

use super::snapshot::Latest;
use super::{Origin, view};
use crate::form::Form;
use crate::guard::Guard;
use crate::http::{self, Request, Response, challenge, with_header};
use oxhttp::model::StatusCode;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; \
    img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// A snapshot is due each second, so one of this age is late.
const LATE_S: u64 = 4;
const MAX_KEPT: usize = 64;

pub struct Site {
    guard: Guard,
    port: u16,
    origin: Origin,
    pub latest: Latest,
    /// Its lock lets one view be drawn at a time, so browsers never take more than a core.
    drawn: Mutex<Drawn>,
}

/// The views of one snapshot, by their links' queries.
#[derive(Default)]
struct Drawn {
    /// When it was taken, and its age in seconds if it is late.
    of: Option<(Instant, Option<u64>)>,
    views: HashMap<String, String>,
}

impl Site {
    pub fn new(guard: Guard, port: u16, origin: Origin) -> Self {
        Self { guard, port, origin, latest: Latest::default(), drawn: Mutex::default() }
    }

    pub fn answer(&self, request: &mut Request) -> Response {
        http::confined(http::refuse_body(request).unwrap_or_else(|| self.route(request)), POLICY)
    }

    fn route(&self, request: &mut Request) -> Response {
        if let Err(refusal) = self.guard.check_source(request) {
            return http::text(StatusCode::FORBIDDEN, refusal);
        }
        let allowed = if request.uri().path() == "/sign-in" { "POST" } else { "GET" };
        if request.method() != allowed {
            let refusal = http::text(StatusCode::METHOD_NOT_ALLOWED, format!("use {allowed}"));
            return with_header(refusal, "allow", allowed);
        }
        match request.uri().path() {
            "/sign-in" => self.sign_in(request),
            _ if !self.guard.admits(request, self.port) => ask_for_token(false),
            "/" => http::html(StatusCode::OK, self.view(request)),
            "/refresh.js" => http::script(include_str!("view/refresh.js")),
            "/patch.js" => http::script(http::PATCH),
            _ => http::text(StatusCode::NOT_FOUND, "the page is at /"),
        }
    }

    /// The token comes in a body, since an address would reach histories and logs.
    fn sign_in(&self, request: &mut Request) -> Response {
        let form = Form::in_body(request).unwrap_or_default();
        match self.guard.sign_in(request, form.text("token"), self.port) {
            Some(cookie) => with_header(http::see_other("/"), "set-cookie", &cookie),
            None => ask_for_token(true),
        }
    }

    fn view(&self, request: &Request) -> String {
        let mut drawn = self.drawn.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(snapshot) = self.latest.get() else { return view::starting() };
        let taken = snapshot.now.taken;
        let late_s = Some(taken.elapsed().as_secs()).filter(|age_s| *age_s >= LATE_S);
        if drawn.of != Some((taken, late_s)) || drawn.views.len() > MAX_KEPT {
            *drawn = Drawn { of: Some((taken, late_s)), views: HashMap::new() };
        }
        let kept = drawn.views.entry(request.uri().query().unwrap_or_default().to_owned());
        kept.or_insert_with(|| view::draw(&self.origin, &snapshot, late_s, &Form::in_link(request)))
            .clone()
    }
}

fn ask_for_token(was_wrong: bool) -> Response {
    challenge(http::html(StatusCode::UNAUTHORIZED, view::sign_in(was_wrong)))
}
