//! Trading the agents' facts and hints with a save, on any host.

use super::agents::{current_maps, maps};
use super::edits::{Edits, MapWatch, agents_in_walls};
use super::engine::{Engine, EngineHints};
use super::facts::{Components, Facts, GoalNumbers, Report, Unfit};
use super::host::Reading;
use super::orders::facts::{OrderHints, OrderWriter, Orders};
use super::orders::{HostSight, OrderBook};
use super::table::GONE;
use super::watch::Watch;
use super::{Agent, AgentHost, AgentReport, Agents, Destination, Event, Jump};
use crate::host::Presence;
use crate::ids::AgentIndex;
use crate::path::{Goal, Pathfinder};
use crate::sim::{EntityId, Sim};
use crate::tile::{Bounds, Coord, Schema, World};
use crate::util::ensure;
use serde::{Deserialize, Serialize};

type Parts = (Agent, Option<Destination>);

/// What lets agents resume tick for tick.
#[derive(Serialize, Deserialize)]
pub(crate) struct AgentHints {
    engine: EngineHints,
    /// By class.
    unseen: Vec<UnseenEdits>,
    orders: Option<OrderHints>,
}

/// Edits that no tick has seen.
#[derive(Serialize, Deserialize)]
struct UnseenEdits {
    /// Two corners of each.
    areas: Vec<[Coord; 2]>,
    new_portals: Vec<(Coord, Coord)>,
}

impl Components {
    pub(super) fn of<P>(id: EntityId, reading: &Reading<P>, goals: &mut GoalNumbers) -> Self {
        Self {
            id,
            class: reading.class,
            interval: reading.interval,
            bearing: reading.bearing,
            goal: reading.goal.as_ref().map(|goal| goals.number(goal)),
            is_urgent: reading.is_urgent,
            is_agent_read: !reading.is_new_agent,
            is_goal_read: !reading.is_new_goal,
        }
    }

    /// The components themselves. The facts must have been checked.
    pub(super) fn open(&self, goals: &[Goal], orders: &Orders) -> Parts {
        let agent = Agent {
            class: self.class,
            interval: self.interval,
            bearing: self.bearing,
            watch: Watch::NONE,
        };
        let destination = |goal: u32| Destination {
            is_urgent: self.is_urgent,
            order: orders.components.get(&self.id).cloned(),
            ..Destination::new(&goals[goal as usize])
        };
        (agent, self.goal.map(destination))
    }
}

fn is_attached<S: AgentHost>(sim: &Sim<S>, world: &S::World, entity: S::Entity) -> bool {
    sim.storage.presence(world, entity) == Presence::Attached
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// The facts, and the engine's hints. It changes no result.
    pub(crate) fn facts_and_hints(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<(Facts, AgentHints), Unfit> {
        self.check_partners(sim, world, tiles)?;
        let mut tracked = sim.subscribed(&self.lease);
        tracked.retain(|it| is_attached(sim, world, it.1));
        let mut goals = GoalNumbers::default();
        let facts = self.facts(sim, world, tracked, &mut goals);
        maps(&mut self.pathfinders, tiles).map_err(Unfit::Path)?;
        let maps = current_maps(&self.pathfinders, tiles);
        let unseen = |class: usize| {
            let edits = self.watches[class].unseen(tiles, &self.pathfinders[class], maps[class]);
            UnseenEdits {
                areas: edits.areas.iter().map(|it| [it.min(), it.max()]).collect(),
                new_portals: edits.new_portals,
            }
        };
        let hints = AgentHints {
            engine: self.engine.hints(&maps, &mut goals),
            unseen: (0..maps.len()).map(unseen).collect(),
            orders: self.engine.book().map(OrderBook::hints),
        };
        let goals = goals.finish();
        Ok((Facts { goals, ..facts }, hints))
    }

    /// The facts of the entities that are agents already, with each goal's `hash` for its number.
    /// The simulation must have caught up with the host's despawns.
    pub(crate) fn known_facts(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        hash: fn(&Goal) -> u32,
    ) -> Facts {
        let tracked = self
            .iter()
            .filter(|&(id, it)| sim.id(it) == Ok(id))
            .collect();
        self.facts(sim, world, tracked, &mut GoalNumbers::by_hash(hash))
    }

    /// All but the list of goals, with the components of the agents among `tracked`.
    fn facts(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        mut tracked: Vec<(EntityId, S::Entity)>,
        goals: &mut GoalNumbers,
    ) -> Facts {
        tracked.sort_unstable_by_key(|it| it.0);
        let entities: Vec<_> = tracked.iter().map(|it| it.1).collect();
        let mut components = Vec::with_capacity(self.engine.table().live().len());
        let mut orders = Vec::new();
        self.peek(sim, world, (&entities, &[]), |at, reading| {
            orders.extend(reading.order.clone().map(|order| (tracked[at].0, order)));
            components.push(Components::of(tracked[at].0, &reading, goals));
        });
        let board = self.engine.facts(goals);
        let sight = HostSight {
            sim,
            world,
            layout: &self.layout,
            realm: self.engine.settings().realm,
        };
        let book = (self.engine.book(), self.engine.table());
        let orders = OrderWriter::default().finish(&orders, book, goals, &sight);
        let (paths, report) = (self.pathfinders.iter(), &self.report);
        let events = report.events.iter().map(|it| (it.id, it.kind));
        let jumps = report.jumps.iter().map(|it| (it.id, it.from, it.to));
        let is_tracked =
            |id: EntityId| sim.entity(id).is_some_and(|it| is_attached(sim, world, it));
        Facts {
            goals: Vec::new(),
            board,
            orders,
            components,
            portals: paths.map(|it| it.portals().collect()).collect(),
            report: Report {
                moved: report.moved,
                planned: report.planned,
                work: report.work,
                events: events.filter(|it| is_tracked(it.0)).collect(),
                jumps: jumps.filter(|it| is_tracked(it.0)).collect(),
            },
        }
    }

    /// Replaces the state, or changes nothing. Hints that do not fit the present classes and tiles
    /// are dropped, and never refuse a save.
    pub(crate) fn start_from(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        facts: Facts,
        mut hints: Option<AgentHints>,
    ) -> Result<(), Unfit> {
        self.check_partners(sim, world, tiles)?;
        if facts.board.shape != *tiles.shape() {
            return Err(Unfit::Mismatch("the shape of the agents' tiles"));
        }
        facts.check()?;
        let goals = &facts.goals[..];
        let orders = facts.orders.open(goals)?;
        let rebuild = |it: &Components| {
            let entity = sim.entity(it.id).ok_or(Unfit::MissingEntity(it.id))?;
            Ok::<_, Unfit>((entity, it.open(goals, &orders)))
        };
        let components = facts.components.iter().map(rebuild);
        let components: Vec<_> = components.collect::<Result<_, _>>()?;

        let mut pathfinders = self.pathfinders_with(tiles, &facts.portals)?;
        maps(&mut pathfinders, tiles).map_err(Unfit::Path)?;
        let handle = |id| sim.entity(id).map_or(GONE, S::to_bits);
        let of_orders = hints.as_mut().and_then(|it| it.orders.take());
        let (mut engine, watches) =
            self.engine_from(tiles, &pathfinders, (&facts, hints), handle)?;
        if let Some(book) = OrderBook::load(engine.table(), (&facts.orders, &orders), of_orders)? {
            *engine.book_mut() = book;
        }

        let old = std::mem::replace(&mut self.engine, engine);
        // Whatever is an agent and is no longer tracked joins afresh at the next tick.
        let former = old
            .table()
            .handles()
            .map(|handle| (AgentIndex::NONE, handle));
        self.batches.suspects.extend(former);
        sim.discard_changes();
        (self.pathfinders, self.watches) = (pathfinders, watches);
        let event = |&(id, kind)| {
            let entity = sim.entity(id)?;
            Some(Event { entity, id, kind })
        };
        let jump = |&(id, from, to)| {
            let entity = sim.entity(id)?;
            Some(Jump {
                entity,
                id,
                from,
                to,
            })
        };
        self.report = AgentReport {
            jumps: facts.report.jumps.iter().filter_map(jump).collect(),
            strays: Vec::new(),
            moved: facts.report.moved,
            planned: facts.report.planned,
            work: facts.report.work,
            events: facts.report.events.iter().filter_map(event).collect(),
        };
        self.write_components(sim, world, components, &facts.components);
        Ok(())
    }

    /// An engine and its watches, from the facts and the hints if those fit, or else from the facts.
    fn engine_from(
        &self,
        tiles: &World<T>,
        pathfinders: &[Pathfinder<T>],
        (facts, hints): (&Facts, Option<AgentHints>),
        handle: impl Fn(EntityId) -> u64,
    ) -> Result<(Engine, Vec<MapWatch>), Unfit> {
        let (maps, world) = (current_maps(pathfinders, tiles), tiles.shape().bounds());
        let empty = || {
            let settings = self.engine.settings().clone();
            let mut engine = Engine::new(*tiles.shape(), tiles.is_sparse(), settings);
            maps.iter().for_each(|map| engine.add_class(map));
            let watches = pathfinders
                .iter()
                .zip(&maps)
                .map(|(it, map)| MapWatch::new(tiles, it, map));
            (engine, Vec::from_iter(watches))
        };
        let saved = (&facts.board, &facts.goals[..]);
        if let Some(hints) = hints {
            let (mut engine, mut watches) = empty();
            for (watch, unseen) in watches.iter_mut().zip(hints.unseen) {
                let areas = unseen
                    .areas
                    .into_iter()
                    .filter_map(|[a, b]| Bounds::new(a, b).intersection(world));
                watch.carry(Edits {
                    areas: areas.collect(),
                    new_portals: unseen.new_portals,
                    ..Edits::default()
                });
            }
            if engine
                .resume_from(&maps, saved, hints.engine, &handle)
                .is_ok()
                && agents_in_walls(engine.table(), tiles, pathfinders, &watches).is_empty()
            {
                return Ok((engine, watches));
            }
        }
        let (mut engine, mut watches) = empty();
        engine.start_from(&maps, saved, handle)?;
        // Any tile may have changed since the latest tick, so the next one looks at everybody.
        for watch in &mut watches {
            watch.carry(Edits {
                areas: vec![world],
                ..Edits::default()
            });
        }
        Ok((engine, watches))
    }

    pub(crate) fn check_partners(
        &self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
    ) -> Result<(), Unfit> {
        if !sim.serves(&self.lease) {
            return Err(Unfit::Mismatch("the simulation that the agents are of"));
        }
        let shape = self.check_shape(tiles);
        shape.or(Err(Unfit::Mismatch("the shape of the agents' tiles")))?;
        sim.storage.bind(world).map_err(Unfit::Host)
    }

    /// New pathfinders for the present classes, with the saved portals.
    fn pathfinders_with(
        &self,
        tiles: &World<T>,
        portals: &[Vec<(Coord, Coord, u16)>],
    ) -> Result<Vec<Pathfinder<T>>, Unfit> {
        if portals.len() > self.pathfinders.len() {
            return Err(Unfit::Mismatch("the number of movement classes"));
        }
        let rebuild = |(class, old): (usize, &Pathfinder<T>)| {
            let mut new = Pathfinder::new(tiles, old.class().clone()).map_err(Unfit::Path)?;
            // A class that the game has added since the save keeps the portals that it was given.
            let saved = portals.get(class).cloned();
            for (from, to, cost) in saved.unwrap_or_else(|| old.portals().collect()) {
                ensure(new.add_portal(from, to, cost).is_ok(), "the portals")?;
            }
            Ok(new)
        };
        self.pathfinders.iter().enumerate().map(rebuild).collect()
    }

    fn write_components(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        components: Vec<(S::Entity, Parts)>,
        saved: &[Components],
    ) {
        let is_other = |it: &(EntityId, _)| saved.binary_search_by_key(&it.0, |it| it.id).is_err();
        let others: Vec<_> = sim
            .subscribed(&self.lease)
            .into_iter()
            .filter(is_other)
            .map(|it| it.1)
            .collect();
        let mut strays = Vec::new();
        self.peek(sim, world, (&others, &[]), |at, _| strays.push(others[at]));
        for entity in strays {
            sim.storage.write_agent(world, entity, None);
        }
        let entities: Vec<_> = components.iter().map(|it| it.0).collect();
        for (entity, parts) in components {
            sim.storage.write_agent(world, entity, Some(parts));
        }
        let read: Vec<_> = saved
            .iter()
            .map(|it| [it.is_agent_read, it.is_goal_read])
            .collect();
        self.peek(sim, world, (&entities, &read), |_, _| {});

        let mut statuses = Vec::new();
        let (table, mut outdated) = (self.engine.table_mut(), Vec::new());
        table.take_statuses(|handle, status, record| {
            sim.keep_awake(handle, record.is_kept_awake);
            statuses.push((S::from_bits(handle), Some(status)));
            // It was parked or placed just before the save, which only the next tick passes on.
            outdated.extend((record.is_kept_awake != status.has_route()).then_some(handle));
        });
        for handle in outdated {
            table
                .find(handle)
                .into_iter()
                .for_each(|agent| table.show_again(agent));
        }
        sim.storage.write_statuses(world, &statuses);
    }
}
