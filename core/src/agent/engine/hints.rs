//! What the engine saves beside its facts, so that a resumed run equals an uninterrupted one.
//!
//! Raise [`HINTS_REVISION`](crate::agent::facts::HINTS_REVISION) whenever a type that is saved here
//! changes its layout or its meaning.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Engine;
use crate::agent::Maps;
use crate::agent::facts::{BoardFacts, GoalNumbers};
use crate::agent::mover::MoverHints;
use crate::agent::planner::PlannerHints;
use crate::agent::route::{Route, is_well_formed};
use crate::agent::table::{GONE, Progress, Table};
use crate::ids::{AgentIndex, EntityId};
use crate::path::{Goal, NavMap};
use crate::tier::Tier;
use crate::tile::Coord;
use crate::util::{Invalid, MAX_COUNT, ensure};

const PART: &str = "the agents' hints";

#[derive(Serialize, Deserialize)]
pub(in crate::agent) struct EngineHints {
    /// How each class moves and how large it is, which must not have changed.
    classes: Vec<(u16, bool, [u32; 3])>,
    /// By row. Those that are not vacant are in the order of the facts.
    rows: Vec<Option<Box<RowHints>>>,
    /// The reservations that have ended since the latest tick.
    released: Vec<Coord>,
    planner: PlannerHints,
    mover: MoverHints,
}

#[derive(Serialize, Deserialize)]
struct RowHints {
    tier: Tier,
    ready: u64,
    owed: u64,
    /// The tick until which the mover has postponed it.
    turn: Option<u64>,
    is_overdue: bool,
    steps: ByteBuf,
    setback: u8,
    is_guided: bool,
    heading: u8,
    departure: Option<Coord>,
    stuck: u16,
    alert: u8,
    frustration: u8,
    progress: Progress,
    is_urgent: bool,
    is_kept_awake: bool,
    has_sought_room: bool,
}

fn gait(map: &NavMap) -> (u16, bool, [u32; 3]) {
    let directions = map.moves().direction_bits();
    (directions, map.is_weighted(), map.body().sides())
}

impl Engine {
    pub fn hints(&self, maps: Maps<'_>, goals: &mut GoalNumbers) -> EngineHints {
        let rows = (0..self.table.rows() as u32).map(AgentIndex::new);
        let row = |agent| {
            self.table
                .live()
                .contains(agent)
                .then(|| self.row_hints(agent))
        };
        EngineHints {
            classes: maps.iter().copied().map(gait).collect(),
            rows: rows.map(row).collect(),
            released: self.table.outbox().released().to_vec(),
            planner: self.planner.hints(&self.table, goals),
            mover: self.mover.hints(&self.table),
        }
    }

    fn row_hints(&self, agent: AgentIndex) -> Box<RowHints> {
        let (body, record, agenda) = (
            self.table.body(agent),
            self.table.record(agent),
            self.table.agenda(),
        );
        Box::new(RowHints {
            tier: body.tier(),
            ready: body.ready,
            owed: self.table.owed(agent),
            turn: Some(agenda.turn(agent)).filter(|&it| it > 0 && !agenda.due().contains(agent)),
            is_overdue: self.overdue.contains(agent),
            steps: body.route.ahead().to_vec().into(),
            setback: body.route.setback(),
            is_guided: body.route.is_guided(),
            heading: body.heading,
            departure: self.table.departure(agent),
            stuck: body.stuck,
            alert: body.alert,
            frustration: body.frustration,
            progress: record.progress,
            is_urgent: record.is_urgent,
            is_kept_awake: record.is_kept_awake,
            has_sought_room: record.has_sought_room,
        })
    }

    /// Fills an engine that has its classes and nothing else, from checked facts and their hints.
    /// It refuses hints that no engine could have given, and is then of no use.
    pub fn resume_from(
        &mut self,
        maps: Maps<'_>,
        (saved, goals): (&BoardFacts, &[Goal]),
        hints: EngineHints,
        handle: impl Fn(EntityId) -> u64,
    ) -> Result<(), Invalid> {
        let gaits = maps.iter().copied().map(gait).take(hints.classes.len());
        let is_complete = hints.rows.iter().flatten().count() == saved.agents.len();
        ensure(gaits.eq(hints.classes) && is_complete, PART)?;
        self.table = Table::new(&self.settings, saved.tick);
        self.table.expect(hints.rows.len());
        let (mut all_facts, mut vacant) = (saved.agents.iter(), Vec::new());
        for row in &hints.rows {
            match row.as_ref().and_then(|row| Some((row, all_facts.next()?))) {
                None => vacant.push(self.table.add(EntityId::new(0), GONE)),
                Some((row, facts)) => {
                    let agent = self.table.add(facts.id, handle(facts.id));
                    self.table.set_tier(agent, row.tier);
                    self.start_agent(agent, facts, goals);
                    self.put_back(maps, agent)?;
                    self.resume_agent(agent, row)?;
                }
            }
        }
        vacant
            .into_iter()
            .for_each(|agent| self.table.remove(agent));
        self.start_motion(&saved.motion);
        self.start_reservations(saved)?;
        (hints.released.into_iter()).for_each(|tile| self.table.outbox_mut().note_release(tile));
        self.mover.resume(&self.table, hints.mover)?;
        self.planning(maps).resume(hints.planner, goals)?;
        let mut is_sound = true;
        self.audit(maps.len(), |_, _| is_sound = false);
        ensure(is_sound, PART)
    }

    fn resume_agent(&mut self, agent: AgentIndex, row: &RowHints) -> Result<(), Invalid> {
        let (tick, now) = (self.table.tick(), self.table.now());
        let clocks_fit =
            row.ready.max(row.owed) <= MAX_COUNT && row.turn.is_none_or(|it| it >= tick);
        ensure(clocks_fit && is_well_formed(&row.steps), PART)?;
        let (body, record) = self.table.rows_mut(agent);
        body.route = Route::new(&row.steps);
        body.route.set_setback(row.setback);
        body.route.set_guided(row.is_guided);
        (body.ready, body.heading) = (row.ready, row.heading);
        (body.stuck, body.alert, body.frustration) = (row.stuck, row.alert, row.frustration);
        record.progress = row.progress;
        (record.is_urgent, record.has_sought_room) = (row.is_urgent, row.has_sought_room);
        record.is_kept_awake = row.is_kept_awake;
        *self.table.owed_mut(agent) = row.owed;
        (row.departure.into_iter()).for_each(|tile| self.table.set_departure(agent, tile));
        // A patch may have changed the periods, so that one is frozen, or is near and behind.
        self.table.wake(agent);
        let walks = self.table.agenda().due().contains(agent);
        let is_behind = walks && row.ready < now && !self.table.far().contains(agent);
        if is_behind && !row.is_overdue {
            // Its first step then drops the time that it is behind.
            self.table.body_mut(agent).alert = row.alert.max(1);
        }
        if row.is_overdue {
            self.overdue.insert(agent);
        }
        if let Some(turn) = row.turn.filter(|_| walks && (row.is_overdue || !is_behind)) {
            self.table.agenda_mut().postpone(agent, turn);
        }
        Ok(())
    }
}
