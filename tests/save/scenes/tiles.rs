//! A sparse world with evicted chunks, queued edits, a schedule and a clock.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tierra::save::{SavedBatch, SavedTiles};
use tierra::schedule::{Cadence, Clock, Phase, Schedule, ScheduleState, Task};
use tierra::tile::{
    Batch, Bounds, ChunkData, ChunkKey, ChunkStore, Dirty, Domain, Execution, MemoryStore, Op,
    Schema, World, WritePolicy, schema, shape,
};

use super::{Outcome, Scene};

schema! { pub struct Mine { Rock: bool, Ore: u16, Gas: [f32; 2] } }

pub const ALARM: Dirty = Dirty::tags(1 << 40);
const DT: Duration = Duration::from_nanos(33_333_333);

/// Eight chunks in two layers, the last ones cut to fit, of which three can be resident.
pub fn world<S: Schema>(
    generate: impl Fn(&mut ChunkData<S>) + Send + Sync + 'static,
) -> Outcome<World<S>> {
    let shape = shape!([7, 2, 2], [2, 2, 1], origin = [-4, -1, -1]);
    let budget = 3 * World::<S>::chunk_bytes(&shape);
    Ok(World::generated(
        shape,
        budget,
        MemoryStore::new(),
        generate,
    )?)
}

pub struct Tiles {
    world: World<Mine>,
    edits: Batch<Mine>,
    /// Its tasks write their names in the context.
    schedule: Schedule<Mine, Vec<&'static str>>,
    clock: Clock,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub world: SavedTiles,
    pub edits: SavedBatch,
    schedule: ScheduleState,
    clock: Clock,
}

impl Tiles {
    fn empty() -> Outcome<Self> {
        let mut schedule = Schedule::new();
        for (name, cadence) in [
            ("seep", Cadence::staggered(4, 2)?),
            ("assay", Cadence::on_dirty(Dirty::field::<Ore>())),
            ("siren", Cadence::on_dirty(ALARM)),
        ] {
            let task = Task::new(name, cadence, move |_, log: &mut Vec<_>, _| {
                log.push(name);
                Ok(())
            });
            schedule.add(Phase::Derive, task)?;
        }
        Ok(Self {
            world: world(|chunk| chunk.slice_mut::<Rock>()[0] = true)?,
            edits: Batch::new(),
            schedule,
            clock: Clock::new(30.0)?,
        })
    }

    fn tick(&mut self) -> Outcome<Vec<&'static str>> {
        let mut log = Vec::new();
        self.schedule.tick(&mut self.world, &mut log, DT)?;
        Ok(log)
    }
}

impl Scene for Tiles {
    const NAME: &'static str = "tiles";
    type Saved = Saved;

    fn play() -> Outcome<Self> {
        let mut game = Self::empty()?;
        game.world.pin(ChunkKey::new([0, 0, 0]))?;
        game.world.pin(ChunkKey::new([0, 0, 0]))?;
        let tiles = [[-4, 0, -1], [-1, 0, -1], [2, -1, -1], [-3, 0, 0], [1, 0, 0]];
        for (n, at) in (1..).zip(tiles) {
            game.world.set::<Ore>(at, 1000 * n)?;
            game.world.set::<Gas>(at, [0.1 * f32::from(n), -2.5])?;
            game.tick()?;
        }
        // This one is resident and unchanged, and the store has it too.
        game.world.load(ChunkKey::new([1, 0, 0]))?;
        game.world.set::<Ore>([0, 0, 0], 65_535)?;
        game.clock.set_speed(1.5)?;
        _ = game.clock.advance(0.13)?;

        let ordered = |name, domain: Domain| Op::new(name, domain).policy(WritePolicy::Ordered);
        let seam = ordered("seam", Bounds::new([0, -1, 0], [1, -1, 0]).into());
        let leak = ordered("leak", Domain::Chunks(vec![ChunkKey::new([1, 0, 0])]));
        let marks = ALARM.union(Dirty::field::<Rock>());
        game.edits.set::<Rock>([-3, -1, -1], true);
        game.edits.push(seam.margin(0).dirty(marks).fill::<Ore>(77));
        game.edits.push(leak.margin(1).fill::<Gas>([9.0, 0.5]));
        let vent = ordered("vent", Domain::Resident);
        game.edits.push(vent.fill::<Gas>([0.0, 1.0]));
        Ok(game)
    }

    fn save(&mut self) -> Outcome<Saved> {
        Ok(Saved {
            world: self.world.save()?,
            edits: self.edits.save()?,
            schedule: self.schedule.state(&self.world),
            clock: self.clock.clone(),
        })
    }

    fn load(saved: &Saved) -> Outcome<Self> {
        let mut game = Self::empty()?;
        game.world.restore(&saved.world)?;
        game.edits.restore(&saved.edits)?;
        game.schedule.restore(&game.world, &saved.schedule)?;
        game.clock = saved.clock.clone();
        Ok(game)
    }

    fn facts(&mut self) -> Outcome<Vec<String>> {
        let mut facts = Vec::new();
        for chunk in self.world.chunks() {
            let key = chunk.key().position();
            let (pinned, modified) = (chunk.is_pinned(), chunk.is_modified());
            facts.push(format!(
                "resident {key:?}: pinned {pinned}, modified {modified}"
            ));
        }
        facts.sort();
        let store = self.world.store::<MemoryStore>().unwrap();
        let stored = ChunkStore::<Mine>::keys(store).unwrap();
        let evicted = stored.iter().filter(|&&key| !self.world.is_resident(key));
        facts.extend(evicted.map(|key| format!("evicted {:?}", key.position())));
        // Reading every tile evicts some, so it is done on a copy.
        let mut copy = Self::empty()?.world;
        copy.restore(&self.world.save()?)?;
        for at in copy.shape().bounds().tiles() {
            let (rock, ore) = (copy.fetch::<Rock>(at)?, copy.fetch::<Ore>(at)?);
            let (gas, at) = (copy.fetch::<Gas>(at)?, at.to_array());
            facts.push(format!("tile {at:?}: rock {rock}, ore {ore}, gas {gas:?}"));
        }
        for edit in self.edits.declarations() {
            let fields = edit.writes().indices().map(|at| Mine::FIELDS[at].name);
            let marks = [ALARM, Dirty::field::<Rock>()].map(|it| edit.dirty().intersects(it));
            facts.push(format!(
                "edit {:?}: {:?} = {:?}, margin {}, {:?}, raises the alarm and rock {marks:?}",
                edit.name(),
                Vec::from_iter(fields),
                edit.fill_value().unwrap(),
                edit.margin(),
                edit.policy(),
            ));
        }
        let state = self.schedule.state(&self.world);
        facts.push(format!("schedule: tick {}", state.tick));
        for (name, task) in state.tasks {
            let (tick, nanos, due) = (task.tick, task.elapsed.as_nanos(), task.due);
            facts.push(format!("task {name}: tick {tick}, {nanos} ns, due {due}"));
        }
        let (ticks, fraction) = (self.clock.ticks(), self.clock.fraction());
        let speed = self.clock.speed();
        facts.push(format!("clock: {ticks} + {fraction:.6} at speed {speed}"));
        Ok(facts)
    }

    fn play_on(mut self) -> Outcome {
        assert_eq!(self.tick()?, ["assay"]);
        assert_eq!(self.tick()?, ["seep"]);
        // The unpinned chunk that was used longest ago goes first.
        let oldest = ChunkKey::new([1, 0, 0]);
        self.world.load(ChunkKey::new([3, 0, 1]))?;
        assert!(!self.world.is_resident(oldest));
        let pinned = ChunkKey::new([0, 0, 0]);
        for is_pinned in [true, false] {
            self.world.unpin(pinned)?;
            assert_eq!(self.world.load(pinned)?.is_pinned(), is_pinned);
        }

        // Together the edits need more chunks than the budget holds, so they go to a dense world.
        let mut dense = World::<Mine>::dense(*self.world.shape())?;
        let vent = self.edits.remove(3).unwrap();
        assert_eq!(vent.domain(), &Domain::Resident);
        self.edits.apply(&mut dense, Execution::Serial)?;
        for at in dense.shape().bounds().tiles() {
            let is_seam = Bounds::new([0, -1, 0], [1, -1, 0]).contains(at);
            let is_leak = Bounds::new([-2, -1, -1], [-1, 0, -1]).contains(at);
            assert_eq!(dense.get::<Rock>(at)?, at.to_array() == [-3, -1, -1]);
            assert_eq!(dense.get::<Ore>(at)? == 77, is_seam);
            assert_eq!(dense.get::<Gas>(at)? == [9.0, 0.5], is_leak);
        }
        Ok(())
    }
}
