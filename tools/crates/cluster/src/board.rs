//! The key-value bucket that lists the runs, and how each partition ended.

use super::bus::{Bus, require_leader};
use anyhow::{Context, Result};
use async_nats::jetstream::kv;
use async_nats::jetstream::stream::Stream;
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Duration;

/// What every worker needs to know of a run. Any release can read it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Listing {
    pub name: String,
    /// The name and a random tag, so that a removed run's workers cannot touch its namesake.
    pub id: String,
    pub release: String,
    pub partitions: u32,
    pub is_backfill: bool,
    pub plan_hash: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Open,
    Done,
    Failed,
}

#[derive(Clone)]
pub struct Board(Bucket);

/// The board at one moment.
pub struct Survey {
    pub runs: Vec<Listing>,
    keys: BTreeSet<String>,
}

impl Board {
    pub fn open(bus: &Bus) -> Result<Self> {
        Bucket::open(bus, "tickgate-runs", None).map(Self)
    }

    pub async fn find(&self, name: &str) -> Result<Option<Listing>> {
        let listing = self.0.store.get(format!("run.{name}")).await?;
        let listing = listing.map(|listing| serde_json::from_slice(&listing));
        listing.transpose().with_context(|| format!("the cluster's listing of {name} is damaged"))
    }

    /// Lists the run unless its name is taken, and gives whatever has the name.
    pub async fn claim(&self, listing: &Listing) -> Result<Listing> {
        let (key, value) = (format!("run.{}", listing.name), serde_json::to_vec(listing)?);
        match self.0.store.create(key, value.into()).await {
            Ok(_) => Ok(listing.clone()),
            Err(error) => self.find(&listing.name).await?.ok_or(error.into()),
        }
    }

    pub async fn survey(&self) -> Result<Survey> {
        let (keys, mut runs) = (self.0.keys().await?, Vec::new());
        for name in keys.iter().filter_map(|key| key.strip_prefix("run.")) {
            runs.extend(self.find(name).await?);
        }
        Ok(Survey { runs, keys })
    }

    pub async fn mark_done(&self, run: &Listing, partition: u32) -> Result<()> {
        self.0.store.put(format!("done.{}.{partition}", run.id), "".into()).await?;
        Ok(())
    }

    pub async fn mark_failed(&self, run: &Listing, partition: u32, cause: &str) -> Result<()> {
        let key = format!("failed.{}.{partition}", run.id);
        self.0.store.put(key, cause.to_owned().into()).await?;
        Ok(())
    }

    pub async fn failure(&self, run: &Listing, partition: u32) -> Result<Option<String>> {
        let cause = self.0.store.get(format!("failed.{}.{partition}", run.id)).await?;
        Ok(cause.map(|cause| String::from_utf8_lossy(&cause).into_owned()))
    }

    /// Lets workers try the failed partitions again.
    pub async fn forgive(&self, run: &Listing) -> Result<()> {
        self.0.erase(&format!("failed.{}.*", run.id), None).await
    }

    pub async fn erase(&self, run: &Listing) -> Result<()> {
        self.0.erase(&format!("*.{}.*", run.id), None).await?;
        self.0.erase(&format!("run.{}", run.name), None).await
    }
}

impl Survey {
    pub fn state(&self, run: &Listing, partition: u32) -> State {
        let has = |word| self.keys.contains(&format!("{word}.{}.{partition}", run.id));
        match (has("done"), has("failed")) {
            (true, _) => State::Done,
            (_, true) => State::Failed,
            _ => State::Open,
        }
    }

    pub fn partitions(&self, run: &Listing, state: State) -> impl Iterator<Item = u32> {
        (0..run.partitions).filter(move |partition| self.state(run, *partition) == state)
    }
}

/// A bucket whose keys are erased from its stream, so that one request lists those in use.
#[derive(Clone)]
pub(super) struct Bucket {
    pub store: kv::Store,
    stream: Stream<()>,
}

impl Bucket {
    /// With a `lifetime`, a key that is not written again goes away. Even so it is kept on
    /// disk, since a server may have no memory for streams, and a lone one forgets those there.
    pub fn open(bus: &Bus, name: &str, lifetime: Option<Duration>) -> Result<Self> {
        let config = || kv::Config {
            bucket: name.to_owned(),
            num_replicas: bus.replicas(),
            max_age: lifetime.unwrap_or_default(),
            ..Default::default()
        };
        bus.insist(&format!("open the bucket {name}"), async || {
            let store = match bus.jetstream.get_key_value(name).await {
                Ok(store) => store,
                Err(_) => bus.jetstream.create_key_value(config()).await?,
            };
            Ok(Self { stream: bus.jetstream.get_stream_no_info(&store.stream_name).await?, store })
        })
    }

    pub async fn keys(&self) -> Result<BTreeSet<String>> {
        let subjects = self.stream.info_with_subjects(">").await?;
        require_leader(&subjects.info)?;
        let key = |(subject, _): (String, usize)| subject.replacen(&self.store.prefix, "", 1);
        Ok(subjects.map_ok(key).try_collect().await?)
    }

    /// With a `revision`, what was written after it stays.
    pub async fn erase(&self, keys: &str, revision: Option<u64>) -> Result<()> {
        let purge = self.stream.purge().filter(format!("{}{keys}", self.store.prefix));
        match revision {
            Some(revision) => purge.sequence(revision + 1).await?,
            None => purge.await?,
        };
        Ok(())
    }
}
