//! What each path answers.

use super::catalog::Follower;
use super::child::{PLOT, ROWS, without_flags};
use super::draft::{self, REFUSED};
use super::order::{Order, Refusal};
use super::pages;
use super::tasks::{State, Task, Tasks};
use crate::form::Form;
use crate::guard::{Guard, own_path};
use crate::http::{self, Request, Response, challenge, with_header};
use anyhow::{Context, Result};
use oxhttp::model::StatusCode;
use std::fs::File;
use tickgate_config::notify;
use tickgate_data::store::Manifest;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; \
    img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// A longer address might not fit a request's headers.
const MAX_ADDRESS_BYTES: usize = 6 << 10;

pub struct Portal {
    pub guard: Guard,
    pub store: Follower,
    pub tasks: Tasks,
    pub port: u16,
}

impl Portal {
    pub fn answer(&self, request: &mut Request) -> Response {
        let response = http::refuse_body(request).unwrap_or_else(|| self.respond(request));
        http::confined(response, POLICY)
    }

    fn respond(&self, request: &mut Request) -> Response {
        if let Err(refusal) = self.guard.check_source(request) {
            return http::text(StatusCode::FORBIDDEN, refusal);
        }
        self.route(request).unwrap_or_else(|error| {
            notify!(Warning, "{error:#}");
            http::text(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"))
        })
    }

    fn route(&self, request: &mut Request) -> Result<Response> {
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let path = uri.path().strip_prefix('/').unwrap_or_default();
        let parts: Vec<&str> = path.split('/').collect();
        let allowed = match parts[..] {
            ["sign-in" | "tasks"] => "GET, POST",
            ["tasks", _, "cancel"] => "POST",
            _ => "GET",
        };
        if !allowed.split(", ").any(|it| method == it) {
            let refusal = http::text(StatusCode::METHOD_NOT_ALLOWED, format!("use {allowed}"));
            return Ok(with_header(refusal, "allow", allowed));
        }
        let is_post = method == "POST";
        let form = if is_post { Form::in_body(request)? } else { Form::in_link(request) };
        let is_admitted = self.guard.admits(request, self.port);
        let next = own_path(form.text("next"));
        match parts[..] {
            ["sign-in"] if is_post => self.sign_in(request, form.text("token"), next),
            ["sign-in"] if is_admitted => Ok(http::see_other(next)),
            ["sign-in"] => Ok(ask_for_token(next, form.get(REFUSED).is_some())),
            _ if !is_admitted => turn_away(request, &parts, &form),
            [""] => match draft::clicked(&form) {
                Some(form) => Ok(http::see_other(&draft::address(&form))),
                None => self.home(StatusCode::OK, &form, self.refusal_of(&form)?),
            },
            [pages::SCRIPT_PATH] => Ok(http::script(pages::SCRIPT)),
            ["patch.js"] => Ok(http::script(http::PATCH)),
            ["tasks"] if is_post => self.add_task(request, &form),
            ["tasks"] => Ok(http::html(StatusCode::OK, pages::tasks(&self.tasks.all()))),
            ["tasks", id, ref rest @ ..] => match self.tasks.get(id) {
                Some(task) => self.task(&task, rest),
                None if is_post => refuse(request, &format!("/tasks/{id}"), || Ok(no_task())),
                None => Ok(no_task()),
            },
            _ => self.stored_file(path),
        }
    }

    fn sign_in(&self, request: &Request, token: &str, next: &str) -> Result<Response> {
        if let Some(cookie) = self.guard.sign_in(request, token, self.port) {
            return Ok(with_header(http::see_other(next), "set-cookie", &cookie));
        }
        let again = Form::default().with(REFUSED, 1).with("next", next).link();
        refuse(request, &again.replacen('/', "/sign-in", 1), || Ok(ask_for_token(next, true)))
    }

    fn home(&self, status: StatusCode, form: &Form, refusal: Option<Refusal>) -> Result<Response> {
        let name = self.store.folder().file_name().unwrap_or_default().to_string_lossy();
        let (catalog, tasks) = (self.store.catalog()?, self.tasks.all());
        Ok(http::html(status, pages::home(&name, &catalog, form, &tasks, refusal.as_ref())))
    }

    /// It is worked out again, so that no link can put words on the page.
    fn refusal_of(&self, form: &Form) -> Result<Option<Refusal>> {
        if form.get(REFUSED).is_none() {
            return Ok(None);
        }
        let refusal = Order::new(form, &*self.store.catalog()?).err();
        let refusal = refusal.or_else(|| self.tasks.require_room().err().map(Refusal::new));
        Ok(refusal.or_else(|| Some(Refusal::new("the server can take it now: press Run again"))))
    }

    fn add_task(&self, request: &Request, form: &Form) -> Result<Response> {
        let (status, refusal) = match Order::new(form, &*self.store.catalog()?) {
            Ok(order) => match self.tasks.add(order) {
                Ok(id) => return Ok(http::see_other(&format!("/tasks/{id}"))),
                Err(full) => (StatusCode::TOO_MANY_REQUESTS, Refusal::new(full)),
            },
            Err(refusal) => (StatusCode::BAD_REQUEST, refusal),
        };
        let again = draft::address(&form.clone().with(REFUSED, 1));
        refuse(request, &again, || self.home(status, form, Some(refusal)))
    }

    fn task(&self, task: &Task, rest: &[&str]) -> Result<Response> {
        let (folder, is_done) =
            (self.tasks.folder_of(task), matches!(task.state, State::Done { .. }));
        Ok(match rest {
            [] => {
                let plot = is_done.then(|| std::fs::read_to_string(folder.join(PLOT)));
                let plot =
                    plot.transpose().context("cannot read the task's plot")?.map(without_flags);
                http::html(StatusCode::OK, pages::task(task, plot.as_deref()))
            }
            ["cancel"] => {
                self.tasks.cancel(&task.id);
                http::see_other(&format!("/tasks/{}", task.id))
            }
            [ROWS] if is_done => {
                let file = File::open(folder.join(ROWS)).context("cannot read the task's rows")?;
                let saved_as = format!("attachment; filename=\"{}.csv\"", task.order.query);
                let rows = http::file("text/csv; charset=utf-8", file)?;
                with_header(rows, "content-disposition", &saved_as)
            }
            [ROWS] if task.has_ended() => http::text(StatusCode::GONE, pages::verdict(task)),
            [ROWS] => http::text(StatusCode::CONFLICT, pages::verdict(task)),
            _ => http::text(StatusCode::NOT_FOUND, "a task has no such part"),
        })
    }

    fn stored_file(&self, encoded: &str) -> Result<Response> {
        let path = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
        let media_type = if path == Manifest::FILE {
            "application/json"
        } else if self.store.catalog()?.paths.contains(&*path) {
            "application/vnd.apache.parquet"
        } else {
            return Ok(http::text(StatusCode::NOT_FOUND, "the manifest lists no such block"));
        };
        File::open(self.store.folder().join(&*path))
            .and_then(|file| http::file(media_type, file))
            .with_context(|| {
                format!("cannot read {path}; run `tickgate store verify` on the server")
            })
    }
}

/// Answers a POST that is not taken. A browser could not go back to such an answer, so it is sent
/// to the `address` of a page that says the same.
fn refuse(
    request: &Request,
    address: &str,
    answer: impl FnOnce() -> Result<Response>,
) -> Result<Response> {
    match http::wants_page(request) && address.len() <= MAX_ADDRESS_BYTES {
        true => Ok(http::see_other(own_path(address))),
        false => answer(),
    }
}

/// Answers whoever lacks the token. Signing in leads to what was asked for, but starts or cancels nothing.
fn turn_away(request: &Request, parts: &[&str], form: &Form) -> Result<Response> {
    let next = match parts {
        ["tasks"] if request.method() == "POST" => draft::address(form),
        ["tasks", id, "cancel"] => format!("/tasks/{id}"),
        _ if matches!(parts, [""] | ["tasks", ..]) || http::wants_page(request) => {
            let asked = request.uri().path_and_query().map_or("/", |it| it.as_str());
            return Ok(ask_for_token(asked, false));
        }
        _ => {
            let advice = "the token is missing or wrong: set TICKGATE_TOKEN to the server's";
            return Ok(challenge(http::text(StatusCode::UNAUTHORIZED, advice)));
        }
    };
    refuse(request, &next, || Ok(ask_for_token(&next, false)))
}

fn ask_for_token(next: &str, was_wrong: bool) -> Response {
    challenge(http::html(StatusCode::UNAUTHORIZED, pages::sign_in(next, was_wrong)))
}

fn no_task() -> Response {
    http::html(StatusCode::NOT_FOUND, pages::no_task())
}
