//! The value of `--listen` and `--metrics`.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

/// An address to listen on, as `[HOST:]PORT`.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let advice = "write a port from 0 to 65535, or HOST:PORT such as 0.0.0.0:7000 or [::1]:7000";
    let mut addresses = text.to_socket_addrs().map_err(|error| format!("{error}; {advice}"))?;
    addresses.next().ok_or_else(|| advice.to_owned())
}
