//! Who may ask: under which host's name, from which page, and with which token.

use crate::http::Request;
use anyhow::{Context, Result, ensure};
use constant_time_eq::constant_time_eq;
use oxhttp::model::uri::Authority;
use std::net::IpAddr;

pub const MAKE_ONE: &str = "`head -c 24 /dev/urandom | base64` makes one";

type TokenTest = dyn Fn(&[u8]) -> bool + Send + Sync;

pub fn host_name(text: &str) -> Result<String, &'static str> {
    let is_bare = text.parse::<Authority>().is_ok_and(|authority| authority.host() == text);
    is_bare.then(|| text.to_owned()).ok_or("write a name with no scheme or port, such as ticks.lan")
}

/// `address` if it is a path on this server, and else the home page's.
pub fn own_path(address: &str) -> &str {
    // A browser takes `//` and `/\` for the start of a host's name, and skips tabs between them.
    let is_plain = address.bytes().all(|it| it.is_ascii_graphic() && it != b'\\');
    if is_plain && address.starts_with('/') && !address.starts_with("//") { address } else { "/" }
}

pub struct Guard {
    address: IpAddr,
    names: Vec<String>,
    is_token: Option<Box<TokenTest>>,
    /// What a browser keeps in place of the token, as it shows a cookie to every port of a host.
    pass: String,
}

impl Guard {
    /// Without `is_token`, it admits everyone.
    pub fn new(
        address: IpAddr,
        mut names: Vec<String>,
        is_token: Option<impl Fn(&[u8]) -> bool + Send + Sync + 'static>,
    ) -> Result<Self> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("no randomness: {error}"))?;
        let is_token = is_token.map(|test| Box::new(test) as _);
        names.push("localhost".to_owned());
        Ok(Self { address, names, is_token, pass: format!("{:032x}", u128::from_le_bytes(random)) })
    }

    /// Refuses what another site's page could have made a browser send.
    pub fn check_source(&self, request: &Request) -> Result<()> {
        let host = header(request, "host").unwrap_or_default();
        let authority = host.parse::<Authority>().context("the request names no host")?;
        let name = authority.host();
        // Only a name can be pointed at this server by someone else's DNS.
        let is_own = |ip: IpAddr| {
            ip.to_canonical().is_loopback() || ip == self.address || self.address.is_unspecified()
        };
        ensure!(
            self.names.iter().any(|known| known.eq_ignore_ascii_case(name))
                || name.trim_matches(['[', ']']).parse().is_ok_and(is_own),
            "this server does not answer as {name}: if that is its name, start it with --allow-host {name}"
        );
        let is_own_origin = header(request, "origin").is_none_or(|origin| {
            let rest = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
            rest.is_some_and(|rest| rest.eq_ignore_ascii_case(host))
        });
        let site = header(request, "sec-fetch-site");
        ensure!(
            is_own_origin && matches!(site, None | Some("same-origin" | "none")),
            "this server takes no request from another origin: put its address in the address bar"
        );
        Ok(())
    }

    /// Whether the request has the token or the cookie, or needs neither.
    pub fn admits(&self, request: &Request, port: u16) -> bool {
        let bearer = header(request, "authorization").and_then(|it| it.split_once(' '));
        let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let own = self.cookie_pair(port);
        let mut cookies = header(request, "cookie").unwrap_or_default().split(';');
        self.is_token.is_none()
            || bearer.is_some_and(|(_, token)| self.is_token(token.trim()))
            || cookies.any(|cookie| constant_time_eq(cookie.trim().as_bytes(), own.as_bytes()))
    }

    /// The `Set-Cookie` that signs a browser in, if `token` is right.
    pub fn sign_in(&self, request: &Request, token: &str, port: u16) -> Option<String> {
        let has_tls = header(request, "origin").is_some_and(|it| it.starts_with("https://"));
        let secure = if has_tls { "; Secure" } else { "" };
        self.is_token(token).then(|| {
            format!("{}; Path=/; HttpOnly; SameSite=Strict{secure}", self.cookie_pair(port))
        })
    }

    fn is_token(&self, text: &str) -> bool {
        self.is_token.as_ref().is_none_or(|is_token| is_token(text.as_bytes()))
    }

    /// The port keeps apart the cookies of one host's servers.
    fn cookie_pair(&self, port: u16) -> String {
        format!("tickgate-{port}={}", self.pass)
    }
}

/// One that is not ASCII reads as empty, so that it matches nothing.
fn header<'r>(request: &'r Request, name: &str) -> Option<&'r str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}
