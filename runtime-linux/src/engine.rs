//! Runs the core's pipeline over files.

use crate::clock::Calibration;
use crate::cores::Visit;
use crate::io_stages::{ReadStage, WriteStage, Written};
use crate::memory::Mapping;
use crate::placement::Placement;
use crate::tg::{Ending, Remains, Writer};
use crate::threads::{self, Crew, Disturbances, Grants, Idle};
use crate::{Cores, Error, Inputs, Refusal, Tally, Tuning, tuning};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tickgate_core::Arena;
use tickgate_core::pipeline::{
    Config, Fault, Layout, Memory, Parts, Pipeline, Rules, Start, Windows,
};
use tickgate_core::pricing::{Method, Pricer, SimdLevel, StandardPricer};
use tickgate_core::terms::Terms;
use tickgate_core::tg::{Columns, Header};
use tickgate_core::volatility::Estimator;

/// How a run matches its requests, and how it uses the machine.
#[derive(Clone, Debug)]
pub struct Setup<'a> {
    /// The curve, dividends and trading hours, with symbols numbered as [`Inputs::symbols`] has them.
    pub terms: Terms<'a>,
    /// How requests are matched.
    pub rules: Rules,
    /// The windows and their memory.
    pub windows: Windows,
    /// The stages.
    pub layout: Layout,
    /// Requests a second, or with a book the last market file's records; or `None` for full speed.
    pub pace: Option<f64>,
    /// The cores that it may take. It takes no more than the layout can use.
    pub cores: Cores,
    /// What its threads do without work.
    pub idle: Idle,
    /// What it asks of the kernel.
    pub tuning: Tuning,
}

/// Where each stage that prices gets its pricer.
pub enum Pricing<'a> {
    /// The core's own.
    Standard(Method, SimdLevel),
    /// Any other, which fills these optional columns.
    Custom(&'a dyn Fn() -> Box<dyn Pricer + Send>, Columns),
}

/// How a run went.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The results that it gave, and any that it resumed from.
    pub tally: Tally,
    /// The prints that [`Rules::max_jump`] held back.
    pub jumps_held: u64,
    /// Those of them that the next trade confirmed.
    pub jumps_confirmed: u64,
    /// Whether those are all of them.
    pub ending: Ending,
    /// How long its threads ran.
    pub elapsed: Duration,
    /// What its hot threads suffered, if it had any.
    pub disturbances: Option<Disturbances>,
}

/// A run that has its memory and has not started.
pub struct Engine<'a, E> {
    inputs: Inputs,
    headers: Vec<Header>,
    setup: Setup<'a>,
    estimator: E,
    pricing: Pricing<'a>,
    mapping: Mapping,
    needed: Memory<usize>,
    start: Start,
    tally: Tally,
    calibration: Calibration,
    grants: Grants,
    warnings: Vec<Refusal>,
}

impl<'a, E: Estimator> Engine<'a, E> {
    /// Takes all the memory that the run will need, or refuses at once.
    pub fn new(
        inputs: Inputs,
        setup: Setup<'a>,
        estimator: E,
        pricing: Pricing<'a>,
    ) -> Result<Self, Error> {
        if inputs.symbols().len() > setup.windows.max_symbols {
            return Err(Fault::SymbolsFull.into());
        }
        let calibration = Calibration::begin();
        let headers = inputs.headers();
        let config = setup.config(&headers, inputs.contracts(), &pricing);
        let needed = Pipeline::memory_needed::<E>(&config, estimator.history_len());
        let pricers = pricing.bytes_each().saturating_mul(setup.layout.pricer_count());
        let parts = [needed.gates, needed.pools, pricers, Arena::SLACK_BYTES];
        let bytes = parts.into_iter().fold(0, usize::saturating_add);
        let (Tuning { lock_memory, huge_pages, realtime }, mut warnings) =
            (setup.tuning, Vec::new());
        let mapping = Mapping::new(bytes, setup.cores.node, huge_pages, &mut warnings)?;
        let grants = Grants {
            locked: lock_memory.ask(&mut warnings, tuning::lock_memory)?,
            realtime: tuning::grant_realtime(realtime, setup.crews().len() > 1, &mut warnings)?,
        };
        let (start, tally) = (Start::BEGINNING, Tally::new(inputs.contracts()));
        Ok(Self {
            start,
            tally,
            inputs,
            headers,
            setup,
            estimator,
            pricing,
            mapping,
            needed,
            calibration,
            grants,
            warnings,
        })
    }

    /// What [`Setup::tuning`] tried for and the run will do without.
    pub fn warnings(&self) -> &[Refusal] {
        &self.warnings
    }

    /// What the results will hold.
    pub fn output(&self) -> Header {
        self.setup.config(&self.headers, self.inputs.contracts(), &self.pricing).output()
    }

    /// The cores that the run will take, apart from a housekeeping core.
    pub fn cores_used(&self) -> &[usize] {
        &self.setup.cores.numbers()[..self.setup.placement().cores_used]
    }

    /// Keeps the whole results in `remains`, and gives the output to which [`Self::run`] adds the
    /// rest. The caller vouches that they came from the same inputs and settings.
    pub fn resume(&mut self, remains: Remains) -> Result<Writer, Error> {
        let header = self.output();
        let writer = remains.into_writer(header, self.inputs.symbols(), |block| {
            self.tally.add(block, header.record_lines());
            let last = block.iter().step_by(header.record_lines()).next_back();
            self.start.time_ns = last.map_or(self.start.time_ns, |line| line.head().time_ns);
        })?;
        self.start.seq = writer.record_count();
        Ok(writer)
    }

    /// Runs to the end of the input, or until `stop` is set and what is under way has drained.
    ///
    /// The results go to `output`, a new file with the header of [`Self::output`], which the caller
    /// then finishes. `watch` is told now and then how many input records have been read.
    pub fn run(
        mut self,
        mut output: Option<&mut Writer>,
        stop: &AtomicBool,
        mut watch: impl FnMut(u64),
    ) -> Result<Outcome, Error> {
        if let Some(writer) = &mut output {
            let missing = &self.inputs.symbols()[writer.symbol_count()..];
            missing.iter().for_each(|name| _ = writer.add_symbol(*name));
            writer.write_new_symbols()?;
        }
        let (placement, mut crews) = (self.setup.placement(), self.setup.crews());
        // This thread shows progress and takes signals. It keeps off cores that are not to be shared.
        let keeps_off = self.setup.cores.housekeeping.is_some() || self.grants.realtime;
        let _visit = keeps_off.then(|| Visit::to(crews[placement.files].core)).transpose()?;
        let config = self.setup.config(&self.headers, self.inputs.contracts(), &self.pricing);
        let config = Config { start: self.start, ..config };
        let (gates, rest) = self.mapping.as_uninit().split_at_mut(self.needed.gates);
        let (pools, rest) = rest.split_at_mut(self.needed.pools);
        let mut custom = Vec::new();
        let pricers =
            self.pricing.make(config.layout.pricer_count(), Arena::new(rest), &mut custom);
        let parts = Parts { estimator: &self.estimator, pricers, terms: self.setup.terms, stop };
        let memory = Memory { gates: Arena::new(gates), pools: Arena::new(pools) };
        let pipeline = Pipeline::new(&config, parts, memory).expect("the core sized its memory");

        let records_read = &AtomicU64::new(0);
        let mut reads: Vec<_> = (self.inputs.files.iter_mut().zip(pipeline.inputs))
            .map(|(input, blocks)| ReadStage { input, blocks, stop, records_read })
            .collect();
        let mut written = Written { tally: self.tally, ending: Ending::StoppedEarly };
        let mut write = WriteStage {
            blocks: pipeline.output,
            writer: output,
            record_lines: config.output().record_lines(),
            written: &mut written,
        };

        reads.iter_mut().for_each(|read| crews[placement.files].jobs.push(read));
        for alike in pipeline.tasks.chunk_by_mut(|a, b| a.role == b.role) {
            for (nth, task) in alike.iter_mut().enumerate() {
                crews[placement.of(task.role, nth)].jobs.push(&mut task.stage);
            }
        }
        crews[placement.files].jobs.push(&mut write);

        let (has_hot_thread, clock) = (crews.len() > 1, self.calibration.finish());
        let started = Instant::now();
        let disturbances =
            threads::run(crews, self.grants, &clock, || watch(records_read.load(Relaxed)))?;
        Ok(Outcome {
            tally: written.tally,
            jumps_held: pipeline.jumps.held(),
            jumps_confirmed: pipeline.jumps.confirmed(),
            ending: written.ending,
            elapsed: started.elapsed(),
            disturbances: has_hot_thread.then_some(disturbances),
        })
    }
}

impl Setup<'_> {
    fn placement(&self) -> Placement {
        Placement::new(&self.layout, self.cores.numbers.len(), self.cores.housekeeping.is_some())
    }

    /// One for each place, still without jobs.
    fn crews<'j>(&self) -> Vec<Crew<'j>> {
        let placement = self.placement();
        // A housekeeping core has other users, so its thread never just spins.
        let can_nap = self.pace.is_some() || self.idle == Idle::Sleep;
        let chores_idle = if can_nap { Idle::Sleep } else { Idle::Yield };
        let stages =
            self.cores.numbers[..placement.cores_used].iter().map(|&core| (core, self.idle));
        let crew = |(place, (core, idle))| Crew {
            core,
            jobs: Vec::new(),
            idle,
            is_hot: place != placement.files,
        };
        let chores = self.cores.housekeeping.map(|core| (core, chores_idle));
        stages.chain(chores).enumerate().map(crew).collect()
    }

    fn config<'c>(&self, inputs: &'c [Header], contracts: usize, pricing: &Pricing) -> Config<'c> {
        let Self { rules, windows, layout, pace, .. } = *self;
        Config {
            inputs,
            contracts,
            pricer_columns: pricing.columns(),
            rules,
            windows,
            layout,
            pace,
            start: Start::BEGINNING,
        }
    }
}

impl Pricing<'_> {
    fn columns(&self) -> Columns {
        match self {
            Self::Standard(method, _) => method.columns(),
            Self::Custom(_, columns) => *columns,
        }
    }

    fn bytes_each(&self) -> usize {
        let Self::Standard(method, _) = self else { return 0 };
        Arena::bytes_for::<StandardPricer>(1)
            + Arena::bytes_for::<f64>(StandardPricer::scratch_len(method))
    }

    fn make<'m>(
        &self,
        count: usize,
        mut arena: Arena<'m>,
        custom: &'m mut Vec<Box<dyn Pricer + Send>>,
    ) -> Vec<&'m mut (dyn Pricer + Send)> {
        match *self {
            Self::Standard(method, simd) => (0..count)
                .map(|_| {
                    let scratch = arena.filled(StandardPricer::scratch_len(&method), 0.0)?;
                    Ok(arena.place(StandardPricer::new(method, simd, scratch))? as _)
                })
                .collect::<Result<_, tickgate_core::OutOfMemory>>()
                .expect("`bytes_each` sized the arena"),
            Self::Custom(make, _) => {
                custom.resize_with(count, make);
                custom.iter_mut().map(|pricer| &mut **pricer as _).collect()
            }
        }
    }
}
