//! Made-up inputs, dense with ties, in a few symbols of which some are busy and some silent.

use fastrand::Rng;
use tickgate_core::record::{Contract, Line, Record, Request, Right, Side, Tick};
use tickgate_core::symbol::Name;
use tickgate_core::tg::{Columns, Contents, Header};

#[derive(Clone, Copy)]
pub enum Input {
    Tick(Tick),
    Request(Request),
}

impl Input {
    pub fn lines(&self) -> &[Line] {
        match self {
            Self::Tick(tick) => tick.lines(),
            Self::Request(request) => request.lines(),
        }
    }

    pub fn time_ns(&self) -> i64 {
        self.lines()[0].head().time_ns
    }
}

pub struct Workload {
    pub headers: Vec<Header>,
    pub inputs: Vec<Vec<Input>>,
    pub symbols: u32,
    pub contracts: usize,
    /// Every trade and request lies within this long of [`FIRST_NS`].
    pub duration_ns: i64,
}

/// Before the epoch, so that times and windows of both signs occur.
pub const FIRST_NS: i64 = -40;

impl Workload {
    pub fn pick(rng: &mut Rng) -> Self {
        // Only a long stream fills many chunks of panes, or a whole block.
        let longest = if rng.u8(..16) == 0 { 1200 } else { 8 << rng.u8(..5) };
        let mut workload = Self {
            headers: Vec::new(),
            inputs: Vec::new(),
            symbols: rng.u32(1..7),
            contracts: 0,
            duration_ns: 1 + ((longest as i64 * 4) >> rng.u8(..7)),
        };
        let has_book = rng.u8(..3) == 0;
        if has_book {
            workload.contracts = rng.usize(1..=(2400 / longest).min(90));
            workload.add(rng, Contents::Book, workload.contracts);
        }
        let request_inputs = if has_book { rng.usize(..4) / 3 } else { rng.usize(1..3) };
        let markets = [Contents::Market].repeat(rng.usize(1..4));
        for contents in markets.into_iter().chain([Contents::Requests].repeat(request_inputs)) {
            let len = if rng.u8(..12) == 0 { 0 } else { rng.usize(..=longest) };
            workload.add(rng, contents, len);
        }
        workload
    }

    fn add(&mut self, rng: &mut Rng, contents: Contents, len: usize) {
        let has_ids = contents != Contents::Market && rng.bool();
        // Some inputs start late or end early, and so leave the others alone for long.
        let mut times_ns = FIRST_NS..=FIRST_NS + self.duration_ns;
        if rng.u8(..3) == 0 {
            let from_ns = rng.i64(times_ns.clone());
            times_ns = from_ns..=rng.i64(from_ns..=*times_ns.end());
        }
        let (favourite, tenths_favoured) = (rng.u32(..self.symbols), rng.u8(..=10));
        let record = |place| {
            let symbol =
                if rng.u8(..10) < tenths_favoured { favourite } else { rng.u32(..self.symbols) };
            let time_ns = rng.i64(times_ns.clone());
            let mut request = match contents {
                Contents::Market => return Input::Tick(tick(rng, time_ns, symbol)),
                Contents::Book if rng.u8(..4) == 0 => {
                    Request::standing(Request::ANY_SYMBOL, &contract(rng))
                }
                Contents::Book => Request::standing(symbol, &contract(rng)),
                _ => Request::new(time_ns, symbol, &contract(rng)),
            };
            if has_ids {
                request.id = Name::new(&format!("id{place}")).expect("it is short");
            }
            Input::Request(request)
        };
        let mut records: Vec<_> = (0..len).map(record).collect();
        records.sort_by_cached_key(Input::time_ns);
        self.inputs.push(records);
        let columns = if has_ids { Columns::ID } else { Columns::NONE };
        self.headers.push(Header { contents, columns });
    }
}

fn tick(rng: &mut Rng, time_ns: i64, symbol: u32) -> Tick {
    let price = |rng: &mut Rng| match rng.u8(..40) {
        0 => 0.0,
        1..8 => f64::from(rng.u8(150..153)),
        _ => f64::from(rng.u8(100..103)),
    };
    if rng.u8(..4) == 0 {
        let mut side = || (rng.u8(..8) > 0).then(|| Side { price: price(rng), size: 2.0 });
        Tick::quote(time_ns, symbol, side(), side())
    } else {
        Tick::trade(time_ns, symbol, price(rng), rng.u8(..30).into(), rng.u8(..8) > 0)
    }
}

fn contract(rng: &mut Rng) -> Contract {
    let strike = if rng.u8(..30) == 0 { 0.0 } else { rng.u16(1..).into() };
    let years = if rng.u8(..30) == 0 { -1.0 } else { 1.0 };
    let vol = (rng.u8(..10) == 0).then_some(0.25);
    Contract { vol, ..Contract::european(Right::Call, strike, years, 0.0) }
}
