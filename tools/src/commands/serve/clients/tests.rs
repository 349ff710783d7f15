//! Clients on real sockets, with a made-up engine.
