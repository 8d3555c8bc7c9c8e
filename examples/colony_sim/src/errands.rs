//! The game's rules: the orders that it gives, and what it makes of the agents' events.

use tierra::agent::Destination;
use tierra::prelude::*;
use tierra::sim::EntityId;
use tierra_support::cli::Outcome;

use crate::cast::{PREY, RAIDER, pick};
use crate::hauling::Errand;
use crate::land::{Tile, distance};
use crate::{Colony, Host, Role, Trade};

/// A raid begins in the first of so many ticks.
const RAID_PERIOD: u64 = 600;
const RAID_LENGTH: u64 = 400;
/// The ticks between two looks for raiders, how far colonists see, and how far they run.
const LOOKOUT_PERIOD: u64 = 5;
const SIGHT: f64 = 7.0;
const SAFE_STEPS: u32 = 14;

/// How far from its target a band that was called appears.
const AMBUSH: i32 = 20;

/// When raids begin. It is not saved: a colony that is loaded has regular ones.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RaidTimes {
    Regular,
    Never,
    /// One raid, from this tick.
    Once(u64),
}

impl<H: Host> Colony<H> {
    /// Gives the orders that are due in the tick `now`.
    pub(crate) fn give_orders(&mut self, now: u64) -> Outcome {
        while let Some(who) = self.hauling.pop_due(now) {
            self.begin_errand(who, now)?;
        }
        let Some(time) = self.raid_time(now) else {
            return Ok(());
        };
        if time == 0 || time == RAID_LENGTH {
            self.order_extras(time == 0);
        }
        if time < RAID_LENGTH && now.is_multiple_of(LOOKOUT_PERIOD) {
            self.raise_alarms()?;
        }
        Ok(())
    }

    /// The ticks from the start of the latest raid to `tick`.
    fn raid_time(&self, tick: u64) -> Option<u64> {
        self.raids.and(match self.raid_times {
            RaidTimes::Regular => Some((tick - 1) % RAID_PERIOD),
            RaidTimes::Never => None,
            RaidTimes::Once(first) => tick.checked_sub(first),
        })
    }

    /// Whether the coming tick is part of a raid.
    pub fn is_raided(&self) -> bool {
        let time = self.raid_time(self.sim.current_tick() + 1);
        time.is_some_and(|it| it < RAID_LENGTH)
    }

    /// Ends the regular raids. Raiders then wait for [`start_raid`](Self::start_raid).
    pub fn keep_peace(&mut self) {
        self.raid_times = RaidTimes::Never;
        self.order_extras(false);
    }

    /// Puts the raiders down round a tile, for one raid. No regular one follows it.
    pub fn start_raid(&mut self, [x, y]: Tile) -> Outcome {
        self.raids.ok_or("this colony has no raiders")?;
        let now = self.sim.current_tick() + 1;
        self.raid_times = RaidTimes::Once(now);
        let mut rng = crate::dice(self.hauling.seed, u64::MAX - 2, now);
        let [width, height, _] = self.tiles.shape().size().map(|it| it as i32);
        for (role, entity) in Vec::from_iter(self.everyone()) {
            // Those that the last raid robbed are prey again.
            self.sim.set_categories(entity, role.categories())?;
            if role == Role::Raider {
                let spot = [(x, width), (y, height)]
                    .map(|(at, side)| (at + rng.i32(-AMBUSH..=AMBUSH)).clamp(0, side - 1));
                // One that finds no room there comes on foot.
                _ = self.works.agents.place_near(&self.tiles, entity, spot, 8);
            }
        }
        Ok(())
    }

    /// An order that an agent is carrying out already changes nothing.
    pub(crate) fn order_extras(&mut self, is_raid: bool) {
        let entities = &self.entities[self.hauling.colonists.len()..];
        for (extra, &entity) in self.extras.iter().zip(entities) {
            if let Some(order) = extra.order(is_raid) {
                H::send(&mut self.world, entity, order);
            }
        }
    }

    fn begin_errand(&mut self, who: usize, now: u64) -> Outcome {
        let (entity, home) = (self.entities[who], self.hauling.colonists[who].home);
        let agents = &mut self.works.agents;
        // A wall was built on it, with no free tile near.
        if agents.tile(entity)?.is_none()
            && agents.place_near(&self.tiles, entity, home, 8).is_err()
        {
            self.hauling.set_due(who, Some(now + 60));
            return Ok(());
        }
        let order = match self.hauling.next_errand(who) {
            Errand::Fetch => {
                Destination::claim_nearest(Role::Goods(Trade::of(self.id_of(who))).categories())
            }
            Errand::Deliver => {
                // The nearest of a few keeps most trips short, and spreads the load over all depots.
                let here = H::position(&self.world, entity).map(|it| it as i32);
                let mut rng = crate::dice(self.hauling.seed, who as u64, now);
                let tries = (0..self.depots.len().max(6) / 2).map(|_| pick(&self.depots, &mut rng));
                let depot = tries.min_by_key(|it| distance(it.0, here));
                Destination::new(depot.ok_or("there is no depot")?.1.clone())
            }
            Errand::Rest => Destination::new(home),
        };
        H::send(&mut self.world, entity, order);
        Ok(())
    }

    /// Has every colonist that sees a raider drop its work and run.
    fn raise_alarms(&mut self) -> Outcome {
        let (prey, mut alarmed) = (
            self.sim.neighbours(RealmId::MAIN)?.in_categories(PREY),
            Vec::new(),
        );
        for (_, raider) in self.everyone().filter(|it| it.0 == Role::Raider) {
            prey.within(H::position(&self.world, raider), SIGHT, |it| {
                alarmed.push(it.id())
            })?;
        }
        for who in Vec::from_iter(alarmed.into_iter().filter_map(|id| self.index_of(id))) {
            self.hauling.interrupt(who);
            let order = Destination::flee_category(RAIDER, SAFE_STEPS);
            H::send(&mut self.world, self.entities[who], order);
        }
        Ok(())
    }

    /// Sends some colonists to a tile as a group. Once there they go back to work.
    pub fn send(&mut self, ids: &[EntityId], goal: Tile) -> Outcome {
        let is_at_hand = |&who: &usize| {
            who < self.hauling.colonists.len()
                && self
                    .agents()
                    .tile(self.entities[who])
                    .is_ok_and(|it| it.is_some())
        };
        let group = Vec::from_iter(
            ids.iter()
                .filter_map(|&id| self.index_of(id))
                .filter(is_at_hand),
        );
        let members = Vec::from_iter(group.iter().map(|&who| self.entities[who]));
        if !members.is_empty() {
            self.works.agents.order_group(&members, goal)?;
        }
        group
            .into_iter()
            .for_each(|who| self.hauling.interrupt(who));
        Ok(())
    }

    pub(crate) fn hear_events(&mut self) -> Outcome {
        let now = self.sim.current_tick();
        for event in self.works.agents.report().events.clone() {
            let Some(who) = self.index_of(event.id) else {
                continue;
            };
            match (self.role(who), event.kind) {
                (Role::Raider, EventKind::Contact(victim)) => self.rob(victim)?,
                (Role::Hauler(_), kind) => {
                    if let EventKind::Contact(goods) = kind {
                        self.restock(goods, now)?;
                    }
                    if self.hauling.hear(who, kind, now) {
                        self.sim.sleep(event.entity)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A colonist that has been robbed is of no more interest to raiders.
    fn rob(&mut self, victim: EntityId) -> Outcome {
        self.raids.iter_mut().for_each(|caught| *caught += 1);
        let victim = self
            .entity(victim)
            .ok_or("a raider has caught a stranger")?;
        Ok(self.sim.set_categories(victim, 0)?)
    }

    /// A load that has been picked up is replaced at once, elsewhere in its yard.
    fn restock(&mut self, goods: EntityId, now: u64) -> Outcome {
        let who = self
            .index_of(goods)
            .ok_or("a hauler has picked up a stranger")?;
        let spots = &self.extras[who - self.hauling.colonists.len()].haunts;
        let spot = *pick(spots, &mut crate::dice(self.hauling.seed, who as u64, now));
        let (entity, at) = (self.entities[who], self.agents().centre_of(spot));
        H::put(&mut self.world, entity, at);
        Ok(self.sim.moved(entity)?)
    }
}
