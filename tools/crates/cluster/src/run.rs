//! A run's own places on the cluster: a stream for its logs, and a store for its plan and snapshots.

use super::board::{Board, Listing};
use super::bus::{Bus, require_leader};
use super::jobs::Jobs;
use super::log::Log;
use super::plan::Plan;
use anyhow::{Context, Result, ensure};
use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::DeleteStreamErrorKind;
use async_nats::jetstream::object_store::{self, GetErrorKind};
use async_nats::jetstream::stream::{Config, Republish, Stream};
use futures_util::TryStreamExt;
use std::collections::HashMap;
use std::time::Duration;
use tokio::io::AsyncReadExt;

/// Short, since a message that an election lost can count as seen until then.
const DUPLICATE_WINDOW: Duration = Duration::from_secs(5);
/// An object that is replaced while it is read never arrives.
const OBJECT_SILENCE_MOST: Duration = Duration::from_secs(5);
const PLAN: &str = "plan";

#[derive(Clone)]
pub struct Run {
    pub bus: Bus,
    pub listing: Listing,
    stream: Stream<()>,
}

/// What a run's stream holds.
pub struct Usage {
    pub bytes: u64,
    pub leader: Option<String>,
    batches: HashMap<String, usize>,
}

impl Run {
    pub fn new(bus: Bus, listing: Listing) -> Result<Self> {
        let stream = bus.wait(bus.jetstream.get_stream_no_info(stream_name(&listing)))?;
        Ok(Self { bus, listing, stream })
    }

    pub fn named(bus: &Bus, board: &Board, name: &str) -> Result<Self> {
        let listing = bus.insist("list the runs", async || board.find(name).await)?;
        let unknown =
            || format!("the cluster has no run {name}: `tickgate cluster status` lists them");
        Self::new(bus.clone(), listing.with_context(unknown)?)
    }

    /// Makes the run, or takes up the one of this name if it has the same plan.
    pub fn begin(bus: &Bus, board: &Board, name: &str, plan: &Plan) -> Result<Self> {
        let text = serde_json::to_vec(plan)?;
        let wanted = Listing {
            name: name.to_owned(),
            id: format!("{name}-{:08x}", fastrand::u32(..)),
            release: plan.notes.release.clone(),
            partitions: plan.sharding.0,
            is_backfill: plan.market.is_some(),
            plan_hash: xxhash_rust::xxh3::xxh3_64(&text),
        };
        let listing = bus.insist("list the run", async || board.claim(&wanted).await)?;
        let run = Self::new(bus.clone(), listing)?;
        if run.listing.plan_hash != wanted.plan_hash {
            let earlier = bus.wait(run.find_plan()).ok().flatten();
            let had =
                earlier.map_or(Ok("other inputs or settings".to_owned()), |it| it.unlike(plan))?;
            anyhow::bail!(
                "the cluster has a run named {name}, with {had}. Choose another name, or drop it with `tickgate cluster remove {name}`"
            );
        }
        bus.insist("make the run's stream", async || run.make(&text).await)?;
        bus.insist("list the run", async || board.forgive(&run.listing).await)?;
        Ok(run)
    }

    async fn make(&self, plan: &[u8]) -> Result<()> {
        let (jetstream, name, id) =
            (&self.bus.jetstream, stream_name(&self.listing), &self.listing.id);
        let logs = format!("tickgate.{id}.>");
        let bells = Republish {
            source: logs.clone(),
            destination: format!("tickgate-bell.{id}.>"),
            headers_only: true,
        };
        let stream = Config {
            name: name.clone(),
            subjects: vec![logs],
            num_replicas: self.bus.replicas(),
            duplicate_window: DUPLICATE_WINDOW,
            allow_direct: true,
            republish: Some(bells),
            ..Default::default()
        };
        jetstream.get_or_create_stream(stream).await?;
        if jetstream.get_object_store(&name).await.is_err() {
            let (bucket, num_replicas) = (name, self.bus.replicas());
            let objects = object_store::Config { bucket, num_replicas, ..Default::default() };
            jetstream.create_object_store(objects).await?;
        }
        // Last, since workers and collectors start when they see it.
        if self.get(PLAN).await?.is_none() {
            self.put(PLAN, plan).await?;
        }
        Ok(())
    }

    /// Waits for whoever makes the run.
    pub fn plan(&self) -> Result<Plan> {
        let Listing { name, release, .. } = &self.listing;
        ensure!(
            self.listing.is_of_this_release(),
            "tickgate {release} began the run {name}: use that release, or begin it again"
        );
        let attempt = async || self.find_plan().await?.context("its publisher has not stored it");
        self.bus.insist("read the run's plan", attempt)
    }

    async fn find_plan(&self) -> Result<Option<Plan>> {
        Ok(self.get(PLAN).await?.map(|text| serde_json::from_slice(&text)).transpose()?)
    }

    pub fn inputs(&self, partition: u32) -> Log {
        self.log(&format!("in.{partition}"))
    }

    pub fn results(&self, partition: u32) -> Log {
        self.log(&format!("out.{partition}"))
    }

    fn log(&self, name: &str) -> Log {
        let (bus, stream, id) = (self.bus.clone(), self.stream.clone(), &self.listing.id);
        let [subject, bell] =
            ["tickgate", "tickgate-bell"].map(|root| format!("{root}.{id}.{name}"));
        Log { bus, stream, subject, bell }
    }

    pub(super) async fn put(&self, object: &str, mut bytes: &[u8]) -> Result<()> {
        let objects = self.bus.jetstream.get_object_store(stream_name(&self.listing)).await?;
        objects.put(object, &mut bytes).await?;
        Ok(())
    }

    pub(super) async fn get(&self, object: &str) -> Result<Option<Vec<u8>>> {
        let objects = self.bus.jetstream.get_object_store(stream_name(&self.listing)).await?;
        let mut object = match objects.get(object).await {
            Err(error) if error.kind() == GetErrorKind::NotFound => return Ok(None),
            object => object?,
        };
        let mut bytes = Vec::new();
        while tokio::time::timeout(OBJECT_SILENCE_MOST, object.read_buf(&mut bytes)).await?? > 0 {}
        Ok(Some(bytes))
    }

    pub async fn usage(&self) -> Result<Usage> {
        let subjects = self.stream.info_with_subjects(">").await?;
        let bytes = subjects.info.state.bytes;
        let leader = subjects.info.cluster.clone().and_then(|cluster| cluster.leader);
        Ok(Usage { bytes, leader, batches: subjects.try_collect().await? })
    }

    pub async fn require_leader(&self) -> Result<()> {
        require_leader(&self.stream.get_info().await?)
    }

    async fn erase(&self) -> Result<()> {
        let name = stream_name(&self.listing);
        for stream in [format!("OBJ_{name}"), name] {
            match self.bus.jetstream.delete_stream(stream).await {
                Err(error) if !is_missing(error.kind()) => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Listing {
    /// Another release's prices may differ in their last bits, and its snapshots in anything.
    pub fn is_of_this_release(&self) -> bool {
        self.release == env!("CARGO_PKG_VERSION")
    }
}

impl Usage {
    pub fn batches(&self, log: &Log) -> usize {
        self.batches.get(&log.subject).copied().unwrap_or(0)
    }
}

/// Frees a run's name, and its room on the servers.
pub fn remove(bus: &Bus, name: &str) -> Result<()> {
    let (board, jobs) = (Board::open(bus)?, Jobs::open(bus)?);
    let run = Run::named(bus, &board, name)?;
    // The listing goes last, so that a removal that is cut short can be repeated.
    bus.insist("remove the run", async || {
        jobs.erase(&run.listing).await?;
        run.erase().await?;
        board.erase(&run.listing).await
    })
}

fn stream_name(run: &Listing) -> String {
    format!("tickgate-{}", run.id)
}

fn is_missing(kind: DeleteStreamErrorKind) -> bool {
    matches!(kind, DeleteStreamErrorKind::JetStream(error) if error.error_code() == ErrorCode::STREAM_NOT_FOUND)
}
