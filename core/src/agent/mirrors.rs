//! Agents that stand for those of another shard.

use serde::{Deserialize, Serialize};

use super::agents::maps;
use super::bearing::Bearing;
use super::facts::{self, AgentFacts};
use super::table::{Arrival, Placement};
use super::{Agent, AgentHost, Agents, ClassId, LayerId, Status};
use crate::ids::AgentIndex;
use crate::sim::{EntityId, Sim};
use crate::tile::{Coord, Schema, World};

/// What other agents meet of one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Figure {
    pub tile: Coord,
    class: ClassId,
    /// Its layer, its team and whether it holds its ground, unless it is a plain one.
    bearing: Option<(LayerId, u8, bool)>,
    pub gait: Gait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Gait {
    Resting,
    UnderWay,
    /// It is under way in a crowd that has no room for more. To push its mirror would make none.
    Packed,
}

impl<S: AgentHost, T: Schema> Agents<S, T> {
    /// Starts to load the rows of those of these entities that are agents.
    pub(crate) fn prefetch(&self, entities: &mut dyn Iterator<Item = S::Entity>) {
        let agents = entities.filter_map(|it| self.index(it).ok());
        agents.for_each(|it| self.engine.table().prefetch_rows(it));
    }

    /// What others meet of an agent, if it is on the board.
    pub(crate) fn figure(&self, entity: S::Entity) -> Option<Figure> {
        let (table, agent) = (self.engine.table(), self.index(entity).ok()?);
        Some(self.figure_on(agent, table.tile(agent)?))
    }

    fn figure_on(&self, agent: AgentIndex, tile: Coord) -> Figure {
        let table = self.engine.table();
        let (body, mut it) = (table.body(agent), table.bearings().of(agent));
        // Its mirror has no route, and would hold its ground where the agent does not.
        it.holds_ground &= !body.status().has_route();
        Figure {
            tile,
            gait: match body.status().is_under_way() {
                true => Gait::UnderWay,
                false => Gait::Resting,
            },
            class: ClassId(body.class),
            bearing: (it != Bearing::PLAIN).then_some((it.layer, it.team, it.holds_ground)),
        }
    }

    /// Takes a mirror off the board, until a letter says where it stands.
    pub(crate) fn take_off(&mut self, mirror: S::Entity) {
        if let Ok(agent) = self.index(mirror) {
            self.engine.placer(&[]).take_off(agent, Placement::Parked);
            self.engine.settle(&[]);
        }
    }

    /// Takes a mirror off the board unless it stands as `figure` says. Returns false if it is an
    /// agent that cannot stand for that figure at all. If it is one that can, it has to be
    /// [stood](Self::stand_mirror) again before the next tick.
    pub(crate) fn lift_mirror(&mut self, entity: S::Entity, figure: Option<Figure>) -> bool {
        let Ok(agent) = self.index(entity) else {
            return true;
        };
        let is_alike = |new: &Figure| {
            let old = self.figure_on(agent, new.tile);
            (old.class, old.bearing) == (new.class, new.bearing)
        };
        let Some(figure) = figure.filter(is_alike) else {
            return false;
        };
        if (self.engine.table().tile(agent)).is_some_and(|it| it != figure.tile) {
            self.engine.placer(&[]).take_off(agent, Placement::Parked);
        }
        true
    }

    /// Makes a mirror an agent without a goal, which stands on the figure's tile if that is free.
    pub(crate) fn stand_mirror(
        &mut self,
        sim: &mut Sim<S>,
        world: &mut S::World,
        tiles: &World<T>,
        (id, entity): (EntityId, S::Entity),
        figure: Figure,
    ) {
        let agent = self.index(entity).unwrap_or_else(|_| {
            let mut component = Agent::new().with_class(figure.class);
            if let Some((layer, team, holds_ground)) = figure.bearing {
                component.bearing = Bearing {
                    layer,
                    team,
                    holds_ground,
                };
            }
            let facts = AgentFacts {
                id,
                class: figure.class,
                interval: component.interval,
                bearing: component.bearing,
                due_in: 0,
                placement: facts::Placement::Parked,
                is_present: true,
                has_moved: false,
                status: Status::Parked,
                goal: None,
                goal_age: 0,
                arrival: Arrival::NotYet,
                arrived_on: None,
                failure: None,
            };
            sim.storage
                .write_agent(world, entity, Some((component, None)));
            self.peek(sim, world, (&[entity], &[[true; 2]]), |_, _| {});
            self.engine.add_traveller(S::to_bits(entity), &facts, &[])
        });
        self.engine.set_gait(agent, figure.gait, figure.tile);
        if self.engine.table().tile(agent).is_none()
            && let Ok(maps) = maps(&mut self.pathfinders, tiles)
        {
            _ = self.engine.placer(&maps).place(agent, figure.tile);
            // Its position comes from its owner.
            (self.engine.table_mut().outbox_mut().moved_mut()).remove(agent);
            self.engine.settle(&maps);
        }
    }
}
