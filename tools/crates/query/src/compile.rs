//! Checks a query's graph, and compiles its nodes in an order in which they can run.

use super::choice::{Choice, When};
use super::nodes::{KINDS, NodeCompiler, period_ns};
use super::scope::{Registers, Scope};
use super::written::{Checked, Entry, File, there_are};
use super::{Node, Operator, Output, Query, Setting};
use jiff::{Timestamp, tz::TimeZone};
use std::collections::BTreeSet;
use tickgate_config::duration::Duration;
use tickgate_config::time::{DAY_NS, SECOND_NS};
use tickgate_config::{calendar, toml_file};
use tickgate_core::query::{Grouping, Instruction, Plan, Register, Schedule, ZoneOffset};
use tickgate_data::input::bare_time_ns;
use tickgate_feeds::Mistake;
use toml::de::{DeTable, DeValue};

const WHENS: [(&str, When); 4] =
    [("data", When::Data), ("time", When::Time), ("hybrid", When::Hybrid), ("end", When::End)];

struct Compiler<'c> {
    choice: &'c Choice,
    written: Vec<Entry<'c>>,
    nodes: Vec<Node>,
    /// The nodes that wait for the one that is being compiled.
    path: Vec<&'c str>,
    /// Those that give their own schedule.
    scheduled: BTreeSet<usize>,
    registers: Registers,
    zone: TimeZone,
    period_ns: i64,
}

pub fn compile(name: &str, text: &str, choice: &Choice) -> Checked<Query> {
    let bare = File::new(text, Vec::new());
    let root = DeTable::parse(text).map_err(|error| Mistake::of_parser(text, &error))?;
    let root = DeValue::Table(root.into_inner());
    let file = File::new(text, Setting::read_all(&Entry::root(&bare, &root).keys()?, &choice.set)?);
    let keys = Entry::root(&file, &root).keys()?;
    keys.get("settings");
    let (written, outputs) = (keys.table("node")?, keys.table("output")?);
    let when = keys.or("schedule", When::Data, |it| it.one_of(&WHENS))?;
    let own_period_ns = keys.or("period", SECOND_NS, |it| it.read(period_ns))?;
    let given_period = choice.period.map(|period| period_ns(&period.to_string())).transpose();
    let period_ns = given_period
        .map_err(|cause| keys.entry.mistake(format!("--period: {cause}")))?
        .unwrap_or(own_period_ns);
    let max_gap_ns = keys.or("max_gap", 3600 * SECOND_NS, Entry::duration_ns)?;
    let zone = keys.or("zone", tickgate_config::time::new_york(), |it| it.read(TimeZone::get))?;
    let origin_ns = keys.or("origin", None, |it| it.read(origin))?;
    keys.finish()?;
    for (entries, most, what) in
        [(&written, Plan::MAX_NODES, "node"), (&outputs, Plan::MAX_OUTPUTS, "output")]
    {
        keys.entry.require(!entries.is_empty(), format!("it has no [{what}.NAME]"))?;
        entries.get(most).map_or(Ok(()), |entry| {
            Err(entry.mistake(format!("a query has at most {most} {what}s")))
        })?;
        for entry in entries {
            let is_plain = !entry.key.is_empty()
                && entry.key.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '-'));
            entry.require(is_plain, "a name has only letters, digits, _ and -")?;
        }
    }

    let (nodes, path, scheduled, registers) = Default::default();
    let mut compiler =
        Compiler { choice, written, nodes, path, scheduled, registers, zone, period_ns };
    for entry in compiler.written.clone() {
        compiler.node(entry)?;
    }
    let output = |entry: &Entry| {
        let keys = entry.keys()?;
        let index = compiler.named(keys.need("input")?)?;
        Output::new(&keys, index, &compiler.nodes[index])
    };
    let outputs = outputs.iter().map(output).collect::<Checked<Vec<_>>>()?;
    let mut notes = compiler.schedule_last_nodes(&outputs, choice.schedule.unwrap_or(when));
    if let Some(origin) = keys.get("origin").filter(|_| origin_ns.is_some()) {
        for ns in compiler.nodes.iter().filter_map(Node::period_ns) {
            let cause = format!(
                "with an origin, an interval or a period is under a day, or whole days: not {}",
                Duration { ns }
            );
            origin.require(ns < DAY_NS || ns % DAY_NS == 0, cause)?;
        }
    }
    let code = || compiler.nodes.iter().flat_map(Node::code);
    let uses_zone = origin_ns.is_some()
        || code().any(|it| matches!(it, Instruction::TimeOfDay { .. }))
        || compiler.nodes.iter().any(|node| match &node.operator {
            Operator::Group { grouping, .. } => {
                matches!(grouping, Grouping::Day | Grouping::TimeOfDay { .. })
            }
            Operator::Source { times_ns, .. } => times_ns.start != i64::MIN,
            _ => false,
        });
    if !uses_zone && choice.set.iter().any(|it| it.0 == "zone") {
        notes.push(
            "the zone changes no row without an origin, such as --set origin=00:00".to_owned(),
        );
    }
    notes.extend(file.notes.take());
    let uses_sessions = code().any(|it| matches!(it, Instruction::TradingDays { .. }));
    let mut query = Query {
        name: name.to_owned(),
        title: if text.starts_with("# ") { toml_file::title(text) } else { "" }.to_owned(),
        time_zone: compiler.zone.clone(),
        settings: file.settings.iter().map(|it| (it.key.clone(), it.value.clone())).collect(),
        zone: if uses_zone { offsets(&compiler.zone) } else { Vec::new() },
        origin_ns,
        sessions: if uses_sessions { calendar::sessions() } else { Vec::new() },
        nodes: compiler.nodes,
        outputs,
        notes,
        constants: compiler.registers.constants,
        max_gap_ns,
    };
    query.order_timers();
    Ok(query)
}

fn origin(text: &str) -> Result<Option<i64>, &'static str> {
    match bare_time_ns(text) {
        Some(ns @ 0..DAY_NS) => Ok(Some(ns)),
        _ if text.eq_ignore_ascii_case("none") => Ok(None),
        _ => Err("give a time of day such as 09:30, or none"),
    }
}

/// The zone's clocks, over all the time that a tick can have.
fn offsets(zone: &TimeZone) -> Vec<ZoneOffset> {
    let start = Timestamp::from_nanosecond(i64::MIN.into()).expect("any i64 is in range");
    let changes = zone.following(start).map(|change| (change.timestamp(), change.offset()));
    let offset = |(from, offset): (Timestamp, jiff::tz::Offset)| {
        Some(ZoneOffset {
            from_ns: from.as_nanosecond().try_into().ok()?,
            offset_ns: i64::from(offset.seconds()) * SECOND_NS,
        })
    };
    [(start, zone.to_offset(start))].into_iter().chain(changes).map_while(offset).collect()
}

fn schedule(when: When, period_ns: i64) -> Schedule {
    match when {
        When::Data => Schedule::Data,
        When::Time => Schedule::Time(period_ns),
        When::Hybrid => Schedule::Hybrid(period_ns),
        When::End => Schedule::End,
    }
}

impl<'c> Compiler<'c> {
    /// Compiles the node that `reference` names.
    fn named(&mut self, reference: Entry) -> Checked<usize> {
        let name = reference.text()?;
        if let Some(start) = self.path.iter().position(|it| *it == name) {
            return Err(reference.mistake(format!(
                "it makes a cycle: {} reads {name}",
                self.path[start..].join(" reads ")
            )));
        }
        match self.written.iter().find(|entry| entry.key == name) {
            Some(&entry) => self.node(entry),
            None => Err(reference.mistake(format!(
                "{name} is no node: {}",
                there_are(self.written.iter().map(|it| it.key))
            ))),
        }
    }

    fn node(&mut self, entry: Entry<'c>) -> Checked<usize> {
        if let Some(index) = self.nodes.iter().position(|node| node.name == entry.key) {
            return Ok(index);
        }
        let keys = entry.keys()?;
        let kind = keys.need("is")?.one_of(&KINDS.map(|kind| (kind, kind)))?;
        self.path.push(entry.key);
        let input = (kind != "source").then(|| self.named(keys.need("input")?)).transpose()?;
        let with = (kind == "match").then(|| self.named(keys.need("with")?)).transpose()?;
        self.path.pop();
        entry.file.used.take();

        let inputs = input.map_or(Vec::new(), |input| self.nodes[input].columns.clone());
        let (scope, with) =
            (Scope::new(&mut self.registers, inputs), with.map(|at| (at, &self.nodes[at])));
        let mut maker =
            NodeCompiler { keys: &keys, scope, with, zone: &self.zone, choice: self.choice };
        let operator = maker.operator(kind)?;
        let Scope { inputs, mut columns, before, after, .. } = maker.scope;
        let passed = if matches!(operator, Operator::Pass) { &columns } else { &inputs };
        let mut held: BTreeSet<Register> =
            passed.iter().map(|column| column.value.register).collect();
        let has_own_timer = matches!(
            operator,
            Operator::Clock { .. } | Operator::Group { grouping: Grouping::Interval(_), .. }
        );
        if has_own_timer {
            held.clear();
        }
        columns.retain(|column| !column.name.starts_with('_'));

        let mut own = None;
        if !["source", "match"].contains(&kind) && !has_own_timer {
            let period_ns = keys.or("period", self.period_ns, |it| it.read(period_ns))?;
            own =
                keys.or("schedule", None, |it| Ok(Some(schedule(it.one_of(&WHENS)?, period_ns))))?;
            let is_periodic = matches!(own, Some(Schedule::Time(_) | Schedule::Hybrid(_)));
            keys.or("period", (), |it| {
                it.require(is_periodic, "it needs a schedule of time or hybrid")
            })?;
        }
        keys.finish()?;
        self.scheduled.extend(own.map(|_| self.nodes.len()));
        let (name, line, schedule) =
            (entry.key.to_owned(), entry.line(), own.unwrap_or(Schedule::Data));
        let (held, settings) = (held.into_iter().collect(), entry.file.used.take());
        let node = Node {
            name,
            kind,
            line,
            settings,
            input,
            operator,
            before,
            after,
            schedule,
            held,
            columns,
        };
        let is_plain = matches!(node.operator, Operator::Pass) && schedule == Schedule::Data;
        entry.require(
            is_plain || !node.reads().any(|it| self.is_at_end(it)),
            "only a filter or a compute without a schedule can follow the schedule end",
        )?;
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    fn is_at_end(&self, index: usize) -> bool {
        let node = &self.nodes[index];
        node.schedule == Schedule::End || node.input.is_some_and(|input| self.is_at_end(input))
    }

    /// The query's schedule is for the nodes where it loses no event, and changes no other node's input.
    fn schedule_last_nodes(&mut self, outputs: &[Output], when: When) -> Vec<String> {
        let mut notes = Vec::new();
        for output in outputs.iter().filter(|_| when != When::Data) {
            let (index, node) = (output.node, &self.nodes[output.node]);
            let gives_events = ["source", "clock", "match", "filter", "clean"].contains(&node.kind)
                || matches!(node.operator, Operator::Group { grouping: Grouping::Interval(_), .. });
            let reason = if self.scheduled.contains(&index)
                || node.input.is_some_and(|it| self.is_at_end(it))
            {
                "it has its own"
            } else if gives_events {
                "each of its rows is an event"
            } else if node.after.iter().any(|it| {
                matches!(
                    it,
                    Instruction::Lag { .. }
                        | Instruction::Weighted { .. }
                        | Instruction::Elapsed { .. }
                        | Instruction::TradingDays { .. }
                )
            }) {
                "it looks back at its own rows"
            } else if self.nodes.iter().any(|other| other.reads().any(|it| it == index)) {
                "another node reads it"
            } else {
                self.nodes[index].schedule = schedule(when, self.period_ns);
                continue;
            };
            notes.push(format!(
                "the query's schedule does not apply to the node {}: {reason}",
                node.name
            ));
        }
        notes
    }
}
