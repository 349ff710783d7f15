//! The connection to NATS, for threads that wait on it.

use super::refusal;
use anyhow::{Context as _, Result, bail, ensure};
use async_nats::jetstream::stream::{ClusterInfo, Info};
use async_nats::jetstream::{Context, ContextBuilder, ErrorCode};
use async_nats::{Client, ConnectErrorKind, ConnectOptions, ServerAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fmt, fs};
use tickgate_config::duration::Duration as Lasting;
use tickgate_config::{Failed, notify};
use tokio::runtime::Runtime;

/// What a server takes in one message unless it is told otherwise.
pub const MESSAGE_BYTES_MAX: usize = 1 << 20;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const RECONNECT_AFTER: Duration = Duration::from_millis(500);
const RETRY_AFTER: Duration = Duration::from_millis(100);

pub struct BusOptions {
    pub nats: Vec<ServerAddr>,
    pub creds: Option<PathBuf>,
    pub nkey: Option<PathBuf>,
    pub tls_ca: Option<PathBuf>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub replicas: Option<usize>,
    pub patience: Lasting,
}

/// The work was told to stop.
#[derive(Debug)]
pub struct Stopped;

/// The cluster has failed for longer than `--patience`.
#[derive(Debug)]
pub struct Unanswered {
    pub cause: String,
    advice: &'static str,
}

#[derive(Clone)]
pub struct Bus {
    pub jetstream: Context,
    pub client: Client,
    replicas: Option<usize>,
    /// A leaf node names a cluster even when it is alone, so only its refusal of replicas tells.
    is_alone: Arc<AtomicBool>,
    /// Ends every wait with [`Stopped`].
    pub stop: Arc<AtomicBool>,
    patience: Lasting,
    runtime: Arc<Runtime>,
}

impl BusOptions {
    /// For a cluster without credentials, whose every failure is to be told at once.
    pub fn impatient(urls: &str) -> Result<Self> {
        let nats = urls.split(',').map(str::parse).collect::<Result<_, _>>()?;
        let [creds, nkey, tls_ca, tls_cert, tls_key] = Default::default();
        let (replicas, patience) = (Some(3), Lasting { ns: 0 });
        Ok(Self { nats, creds, nkey, tls_ca, tls_cert, tls_key, replicas, patience })
    }

    /// Ctrl-C and SIGTERM stop the bus.
    pub fn connect(&self) -> Result<Bus> {
        self.open(false)
    }

    /// As [`Self::connect`], but waits for as long as no server is up.
    pub fn connect_when_up(&self) -> Result<Bus> {
        self.open(true)
    }

    fn open(&self, waits: bool) -> Result<Bus> {
        let stop = tickgate_linux::stop_on_interrupt()?;
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build()?;
        let hosts = self.nats.iter().map(|server| format!("{}:{}", server.host(), server.port()));
        let hosts = hosts.collect::<Vec<_>>().join(", ");
        let mut has_waited = false;
        let client = loop {
            let error = match runtime.block_on(self.options()?.connect(&self.nats[..])) {
                Ok(client) => break client,
                Err(error) => error,
            };
            use ConnectErrorKind::{Dns, Io, TimedOut};
            ensure!(
                waits && matches!(error.kind(), Dns | Io | TimedOut),
                Failed(format!(
                    "cannot connect to NATS at {hosts}: {error}. Check --nats and the credentials, or start a cluster with `tickgate cluster local DIR`"
                ))
            );
            if !std::mem::replace(&mut has_waited, true) {
                notify!(Warning, "waiting for NATS at {hosts}: {error}");
            }
            std::thread::sleep(RECONNECT_AFTER);
            ensure!(!stop.load(Relaxed), Stopped);
        };
        let server = client.server_info();
        ensure!(
            server.jetstream,
            "the server at {hosts} has no JetStream: start it with --jetstream"
        );
        ensure!(
            client.is_server_compatible(2, 10, 0),
            "the server at {hosts} is NATS {}: upgrade it to 2.10 or later",
            server.version
        );
        ensure!(
            server.max_payload >= MESSAGE_BYTES_MAX,
            "the server at {hosts} takes only small messages: raise its max_payload to 1MB"
        );
        let jetstream = {
            let _within = runtime.enter();
            ContextBuilder::new().timeout(REQUEST_TIMEOUT).build(client.clone())
        };
        Ok(Bus {
            jetstream,
            client,
            replicas: self.replicas,
            is_alone: Arc::new(server.cluster.is_none().into()),
            stop,
            patience: self.patience,
            runtime: Arc::new(runtime),
        })
    }

    fn options(&self) -> Result<ConnectOptions> {
        let read = |path: &PathBuf| {
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        if self.nats.iter().any(ServerAddr::has_user_pass) {
            bail!(
                "a password in a URL is not used: set NATS_USER and NATS_PASSWORD, or NATS_TOKEN"
            );
        }
        let mut options = ConnectOptions::new()
            .name("tickgate")
            .ping_interval(REQUEST_TIMEOUT)
            .require_tls(self.tls_ca.is_some() || self.tls_cert.is_some());
        if let Some(user) = variable("NATS_USER") {
            options =
                options.user_and_password(user, variable("NATS_PASSWORD").unwrap_or_default());
        }
        if let Some(token) = variable("NATS_TOKEN") {
            options = options.token(token);
        }
        if let Some(path) = &self.creds {
            let refused = || format!("{} is not a credentials file of NATS", path.display());
            options = options.credentials(&read(path)?).with_context(refused)?;
        }
        if let Some(path) = &self.nkey {
            options = options.nkey(read(path)?.trim().to_owned());
        }
        if let Some(path) = &self.tls_ca {
            options = options.add_root_certificates(path.clone());
        }
        if let Some((cert, key)) = self.tls_cert.clone().zip(self.tls_key.clone()) {
            options = options.add_client_certificate(cert, key);
        }
        Ok(options)
    }
}

impl Bus {
    /// The same connection, with a stop of its own.
    pub fn branch(&self) -> Self {
        Self { stop: Arc::default(), ..self.clone() }
    }

    /// The same connection, on which nothing is tried twice.
    pub fn impatient(&self) -> Self {
        Self { patience: Lasting { ns: 0 }, ..self.clone() }
    }

    /// The copies to keep of a new stream.
    pub fn replicas(&self) -> usize {
        self.replicas.unwrap_or(if self.is_alone.load(Relaxed) { 1 } else { 3 })
    }

    pub fn check_stop(&self) -> Result<()> {
        if self.stop.load(Relaxed) { Err(Stopped.into()) } else { Ok(()) }
    }

    /// Waits for `work` on this thread.
    pub fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// Tries `attempt` until it succeeds, through any election. It must be safe to repeat.
    pub async fn patiently<T>(
        &self,
        doing: &str,
        mut attempt: impl AsyncFnMut() -> Result<T>,
    ) -> Result<T> {
        let mut failing_since = None;
        loop {
            let cause = match attempt().await {
                Ok(value) => return Ok(value),
                Err(cause) => cause,
            };
            let is_alone = refusal::code(&cause) == Some(ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED);
            if is_alone && self.replicas.is_none() && !self.is_alone.swap(true, Relaxed) {
                continue;
            }
            self.bear(doing, &cause, *failing_since.get_or_insert_with(Instant::now))?;
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }

    /// Fails unless it is worth trying again what has failed since then.
    pub fn bear(&self, doing: &str, cause: &anyhow::Error, since: Instant) -> Result<()> {
        self.check_stop()?;
        let (code, patience) = (refusal::code(cause), self.patience);
        if let Some(cure) = code.and_then(refusal::cure) {
            bail!(Failed(format!("cannot {doing}: {cause}. {cure}")));
        }
        ensure!(
            since.elapsed().as_nanos() < patience.ns as u128,
            Unanswered {
                cause: format!("cannot {doing}, after trying for {patience}: {cause}"),
                advice: refusal::advice(code),
            }
        );
        Ok(())
    }

    /// [`Self::patiently`], on this thread.
    pub fn insist<T>(&self, doing: &str, attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
        self.wait(self.patiently(doing, attempt))
    }
}

/// Fails unless a stream has a leader. Without one, a lone replica still answers its readers.
pub fn require_leader(stream: &Info) -> Result<()> {
    let is_leaderless = |it: &ClusterInfo| it.leader.is_none() && !it.replicas.is_empty();
    ensure!(!stream.cluster.as_ref().is_some_and(is_leaderless), "it has no leader");
    Ok(())
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it was stopped")
    }
}

impl fmt::Display for Unanswered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}, and run this again", self.cause, self.advice)
    }
}

impl std::error::Error for Stopped {}
impl std::error::Error for Unanswered {}
