//! Everyone and everything in the colony beside its haulers.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tierra::agent::{Agent, AgentError, ClassId, Destination, LayerId};
use tierra::tile::World;
use tierra_support::Colour;

use crate::Trade;
use crate::land::{self, DEPOT, Land, Place, Tile};

/// The categories by which orders find entities. Each trade's goods have one of the higher bits.
pub(crate) const PREY: u32 = 1;
pub(crate) const RAIDER: u32 = 2;

/// What an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A colonist.
    Hauler(Trade),
    /// A load that lies in a yard. It is no agent.
    Goods(Trade),
    /// It covers 2 × 2 tiles, and shuttles between two depots.
    Cart,
    /// It flies over walls and walkers.
    Bird,
    /// It holds a door during a raid.
    Guard,
    /// It hunts colonists during a raid.
    Raider,
}

impl Role {
    /// The colour in which it is drawn.
    pub fn colour(self) -> Colour {
        match self {
            Self::Hauler(trade) | Self::Goods(trade) => trade.colour(),
            Self::Cart => [214, 168, 116],
            Self::Bird => [240, 244, 255],
            Self::Guard => [176, 140, 255],
            Self::Raider => [255, 56, 48],
        }
    }

    pub(crate) fn categories(self) -> u32 {
        match self {
            Self::Hauler(_) => PREY,
            Self::Raider => RAIDER,
            Self::Goods(trade) => 4 << trade as u32,
            Self::Cart | Self::Bird | Self::Guard => 0,
        }
    }

    /// Speeds are over tiles of cost 1. Open ground costs 3, so there 60 is a tile a tick.
    pub(crate) fn agent(self) -> Result<Option<Agent>, AgentError> {
        let (agent, speed) = match self {
            Self::Goods(_) => return Ok(None),
            Self::Hauler(trade) => (Agent::new(), [45.0, 60.0, 52.5, 37.5][trade as usize]),
            Self::Cart => (Agent::new().with_class(ClassId::new(1)), 30.0),
            Self::Bird => (
                Agent::new()
                    .with_class(ClassId::new(2))
                    .with_layer(LayerId::AIR),
                16.0,
            ),
            Self::Guard => (Agent::new().holding_ground(), 54.0),
            Self::Raider => (Agent::new().with_team(1), 63.0),
        };
        agent.with_tiles_per_second(speed).map(Some)
    }
}

/// An entity that is no hauler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Extra {
    pub role: Role,
    /// It starts on the first. They are its round, or for goods the tiles of their yard.
    pub haunts: Vec<Tile>,
}

impl Extra {
    /// What it does during a raid, or between two.
    pub fn order(&self, is_raid: bool) -> Option<Destination> {
        let first = Destination::new(self.haunts[0]);
        let further = |order: Destination, &stop| order.then(stop).or_closest();
        Some(match self.role {
            Role::Hauler(_) | Role::Goods(_) => return None,
            Role::Raider if is_raid => Destination::claim_nearest(PREY).repeat(),
            Role::Guard if is_raid => first,
            _ => (self.haunts[1..].iter().fold(first.or_closest(), further)).repeat(),
        })
    }
}

/// Goods, carts and birds in proportion to the haulers, and with `raids` guards and raiders too.
pub(crate) fn hire(
    tiles: &World<Land>,
    places: &[Place],
    haulers: usize,
    raids: bool,
    rng: &mut Rng,
) -> Vec<Extra> {
    let (mut extras, [width, height, _]) = (Vec::new(), tiles.shape().size().map(|it| it as i32));
    let mut add = |role, haunts| extras.push(Extra { role, haunts });
    let (depots, yards): (Vec<_>, Vec<_>) = places.iter().partition(|it| it.kind == DEPOT);
    for yard in yards.iter().cycle().take((haulers / 2).max(yards.len())) {
        let spots = [(); 4].map(|()| *pick(&yard.tiles, rng));
        add(
            Role::Goods(Trade::ALL[usize::from(yard.kind) - 1]),
            spots.into(),
        );
    }
    for depot in depots.iter().cycle().take(haulers / 100) {
        let others = [(); 3].map(|()| *pick(&pick(&depots, rng).tiles, rng));
        let start = *pick(&depot.tiles, rng);
        let elsewhere = others.into_iter().filter(|it| !depot.tiles.contains(it));
        let end = elsewhere.min_by_key(|&it| land::distance(start, it));
        add(Role::Cart, [start].into_iter().chain(end).collect());
    }
    let near = |[x, y]: Tile, reach: i32, rng: &mut Rng| {
        [(x, width), (y, height)]
            .map(|(at, side)| (at + rng.i32(-reach..=reach)).clamp(0, side - 1))
    };
    for _ in 0..haulers / 50 {
        let roost = [rng.i32(0..width), rng.i32(0..height)];
        add(Role::Bird, [(); 4].map(|()| near(roost, 40, rng)).into());
    }
    if raids {
        let (mut doors, band) = (land::doors(tiles), 3 + haulers / 100);
        shuffle(&mut doors, rng);
        for post in doors.into_iter().take(band).flatten() {
            add(Role::Guard, vec![post, near(post, 8, rng)]);
        }
        for _ in 0..band {
            add(
                Role::Raider,
                vec![[rng.i32(0..width), [0, height - 1][usize::from(rng.bool())]]],
            );
        }
    }
    extras
}

/// It draws the same on every processor, as a draw of a `usize` would not.
pub(crate) fn pick<'a, T>(from: &'a [T], rng: &mut Rng) -> &'a T {
    &from[rng.u32(..from.len() as u32) as usize]
}

/// As `Rng::shuffle`, which draws a `usize` and so differs on a 32-bit processor.
pub(crate) fn shuffle<T>(items: &mut [T], rng: &mut Rng) {
    for last in 1..items.len() {
        items.swap(last, rng.u64(..=last as u64) as usize);
    }
}
