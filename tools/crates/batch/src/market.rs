//! A market's files as one stream of events, in a run's order and with its numbers for symbols.

use tickgate_core::record::Event;
use tickgate_core::symbol::Name;
use tickgate_data::loan::Recall;
use tickgate_linux::tg::{MarketRecord, Reader};
use tickgate_linux::{Error, Inputs};

pub struct Market {
    /// In order, each at the place of its number.
    pub names: Vec<Name>,
    pub records: u64,
    pub option_quotes: u64,
    /// The records that have been taken.
    pub taken: u64,
    files: Vec<File>,
    recall: Recall,
}

struct File {
    next: Option<Event>,
    rest: Box<dyn Iterator<Item = Result<Event, Error>>>,
}

impl Market {
    pub fn new(readers: Vec<Reader>) -> Result<Self, Error> {
        let inputs = Inputs::of_market(readers.clone())?;
        let names = inputs.symbols().to_vec();
        let open = |reader: Reader| {
            let number = |name| names.partition_point(|it| *it < name) as u32;
            let numbers: Vec<u32> = reader.names().map(number).collect();
            let mut rest = reader.market_records().map(move |record| {
                let mut event = match record? {
                    MarketRecord::Tick(tick) => Event::of_tick(&tick, None),
                    MarketRecord::OptionQuote(quote) => Event::of_option_quote(&quote, None),
                };
                event.head_mut().symbol = numbers[event.head().symbol as usize];
                Ok(event)
            });
            Ok(File { next: rest.next().transpose()?, rest: Box::new(rest) })
        };
        let files = readers.into_iter().map(open).collect::<Result<_, Error>>()?;
        let (records, option_quotes) = (inputs.record_count(), inputs.option_quote_count());
        Ok(Self { names, records, option_quotes, taken: 0, files, recall: Recall::current() })
    }

    pub fn next_time_ns(&self) -> Option<i64> {
        self.earliest().map(|(time_ns, _)| time_ns)
    }

    /// The next event, unless it is later than `end_ns`.
    pub fn take_up_to(&mut self, end_ns: i64) -> anyhow::Result<Option<Event>> {
        self.recall.check()?;
        let Some((_, place)) = self.earliest().filter(|it| it.0 <= end_ns) else { return Ok(None) };
        let File { next, rest } = &mut self.files[place];
        self.taken += 1;
        Ok(std::mem::replace(next, rest.next().transpose()?))
    }

    /// The next time, and the first file that has it.
    fn earliest(&self) -> Option<(i64, usize)> {
        let files = self.files.iter().enumerate();
        files.filter_map(|(place, file)| Some((file.next.as_ref()?.head().time_ns, place))).min()
    }
}
