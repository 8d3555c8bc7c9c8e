//! Games get patched, and their players' saves must load.

use tierra::agent::{Agent, Destination};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::prelude::*;
use tierra::save::{self, Migration, SaveError, SavedTiles};
use tierra::tile::{
    Batch, ChunkData, ChunkKey, ChunkStore, DecodeError, Dirty, Execution, Schema, StoreError,
    Value, World, schema, shape,
};

use crate::released::file;
use crate::scenes::agents::{Mud, Role, Town, Walkers, Wall, classes};
use crate::scenes::tiles::{self, ALARM, Mine, Tiles};
use crate::scenes::{Outcome, Scene};

/// The scene's save in format 2, and the one that the first release wrote.
fn both_formats<S: Scene>() -> Outcome<[S::Saved; 2]> {
    let bytes = save::to_bytes("", &S::play()?.save()?)?;
    let first = save::read(file(1, S::NAME, "tierra"), S::NAME)?;
    Ok([save::from_bytes("", &bytes)?, first])
}

/// The tiles of the scene, under the schema that wrote them.
fn original(saved: &SavedTiles) -> Outcome<World<Mine>> {
    let mut world = tiles::world(|chunk| chunk.slice_mut::<tiles::Rock>()[0] = true)?;
    world.restore(saved)?;
    Ok(world)
}

fn refusal<S: Schema>(saved: &tiles::Saved, migration: &Migration<S>) -> String {
    let mut world = tiles::world::<S>(|_| {}).unwrap();
    let version = world.version();
    let error = world.restore_with(&saved.world, migration).unwrap_err();
    assert_eq!((world.version(), world.chunks().count()), (version, 0));
    let of_the_batch = Batch::new().restore_with(&saved.edits, migration);
    assert_eq!(of_the_batch.unwrap_err().to_string(), error.to_string());
    error.to_string()
}

#[test]
fn added_and_reordered_fields_need_nothing() -> Outcome {
    mod old {
        tierra::tile::schema! { pub struct Land { Wall: bool, Cost: u8 } }
    }
    schema! { struct Land { Snow: u16, Cost: u8, Wall: bool } }
    let mut old = World::<old::Land>::dense(shape!([9, 5], [4, 4]))?;
    for at in old.shape().bounds().tiles() {
        old.set::<old::Cost>(at, (7 * at.x + at.y) as u8)?;
        old.set::<old::Wall>(at, at.x % 3 == at.y)?;
    }
    let mut edits = Batch::new();
    edits.set::<old::Wall>([8, 4], true);

    let (mut world, mut batch) = (World::<Land>::dense(*old.shape())?, Batch::new());
    world.set::<Snow>([1, 1], 9)?;
    world.restore(&old.save()?)?;
    batch.restore(&edits.save()?)?;
    batch.apply(&mut world, Execution::Serial)?;
    edits.apply(&mut old, Execution::Serial)?;
    let all = old.shape().bounds();
    assert_eq!(world.read::<Cost>(all)?, old.read::<old::Cost>(all)?);
    assert_eq!(world.read::<Wall>(all)?, old.read::<old::Wall>(all)?);
    assert_eq!(world.read::<Snow>(all)?, [0; 45]);
    Ok(())
}

#[test]
fn a_dropped_or_retyped_field_is_refused_by_name() -> Outcome {
    let [saved, first] = both_formats::<Tiles>()?;
    {
        schema! { struct NoOre { Rock: bool, Gas: [f32; 2] } }
        let plain = Migration::<NoOre>::new;
        assert!(refusal(&saved, &plain()).contains(r#"no field "Ore""#));
        assert!(refusal(&saved, &plain().discard("Oar")).contains(r#"no field "Ore""#));
        assert!(refusal(&first, &plain()).contains("`Migration::formerly`"));
        assert!(refusal(&first, &plain().formerly::<Town>()).contains("`Migration::formerly`"));
        assert!(refusal(&first, &plain().formerly::<Mine>()).contains(r#"no field "Ore""#));
    }
    {
        schema! { struct Signed { Rock: bool, Ore: i16, Gas: [f32; 2] } }
        let from_another_type = Migration::new().convert::<Ore, u8>("Ore", i16::from);
        for migration in [Migration::<Signed>::new(), from_another_type] {
            let message = refusal(&saved, &migration);
            assert!(message.contains(r#""Ore" is saved as 2-byte u16, not 2-byte i16"#));
        }
    }
    schema! { struct Longer { Rock: bool, Ore: u16, Gas: [f32; 3] } }
    let message = refusal(&saved, &Migration::<Longer>::new());
    assert!(message.contains(r#""Gas" is saved as 8-byte f32, not 12-byte f32"#));
    Ok(())
}

mod patched {
    use super::*;

    // `Rock` has become `Solid` and a new field has its name, `Ore` is split, and `Gas` is gone.
    schema! { pub struct Pit { Rich: bool, Rock: bool, Ore: u32, Damp: u8, Solid: bool } }

    pub fn migration() -> Migration<Pit> {
        Migration::new()
            .formerly::<Mine>()
            .rename::<Solid>("Rock")
            .convert::<Ore, u8>("Ore", |_| unreachable!("no save has this type"))
            .convert::<Ore, u16>("Ore", |ore| 1000 * u32::from(ore))
            .convert::<Rich, u16>("Ore", |ore| ore > 2500)
            .discard("Gas")
    }

    pub fn world() -> Outcome<World<Pit>> {
        tiles::world(|chunk| {
            chunk.slice_mut::<Solid>()[0] = true;
            chunk.slice_mut::<Damp>().fill(3);
        })
    }
}

#[test]
fn a_migration_reaches_resident_and_evicted_chunks_of_both_formats() -> Outcome {
    use patched::*;
    for saved in both_formats::<Tiles>()? {
        let (mut old, mut first, mut new) = (original(&saved.world)?, world()?, world()?);
        first.restore_with(&saved.world, &migration())?;
        // The same migration leaves alone a save that the patched game wrote.
        new.restore_with(&first.save()?, &migration())?;
        assert!(new.chunk(ChunkKey::new([0, 0, 0])).unwrap().is_pinned());
        for at in old.shape().bounds().tiles() {
            let ore = old.fetch::<tiles::Ore>(at)?;
            assert_eq!(new.fetch::<Ore>(at)?, 1000 * u32::from(ore));
            assert_eq!(new.fetch::<Rich>(at)?, ore > 2500);
            assert_eq!(new.fetch::<Solid>(at)?, old.fetch::<tiles::Rock>(at)?);
            assert_eq!((new.fetch::<Rock>(at)?, new.fetch::<Damp>(at)?), (false, 3));
        }
    }
    Ok(())
}

#[test]
fn a_migration_reaches_queued_edits_and_their_marks() -> Outcome {
    use patched::*;
    for saved in both_formats::<Tiles>()? {
        let mut batch = Batch::new();
        batch.restore_with(&saved.edits, &migration())?;
        let marks = ALARM | Dirty::field::<Solid>();
        let edits = batch.declarations().map(|it| (it.name(), it.dirty()));
        assert!(edits.eq([("Rock", Dirty::NONE), ("seam", marks), ("seam", marks)]));
        let mut world = World::<Pit>::dense(*saved.world.shape())?;
        world.set::<Rich>([1, -1, 0], true)?;
        batch.apply(&mut world, Execution::Serial)?;
        assert!(world.get::<Solid>([-3, -1, -1])? && !world.get::<Rock>([-3, -1, -1])?);
        assert_eq!(world.get::<Ore>([1, -1, 0])?, 77_000);
        assert!(!world.get::<Rich>([1, -1, 0])?);
    }
    Ok(())
}

#[test]
fn a_migration_reads_the_chunks_of_a_games_own_store() -> Outcome {
    use patched::*;
    /// Holds one chunk, as a file from before the patch would.
    struct Disk(Vec<u8>, Migration<Pit>);
    impl ChunkStore<Pit> for Disk {
        fn load(&mut self, chunk: &mut ChunkData<Pit>) -> Result<bool, StoreError> {
            Ok(self.1.read_chunk(chunk, &self.0).map(|()| true)?)
        }
        fn save(&mut self, chunk: &ChunkData<Pit>) -> Result<(), StoreError> {
            self.0 = chunk.to_bytes();
            Ok(())
        }
        fn keys(&self) -> Result<Vec<ChunkKey>, StoreError> {
            Ok(vec![KEY])
        }
    }
    const KEY: ChunkKey = ChunkKey::new([0, 0, 0]);
    let mut old = original(&Tiles::play()?.save()?.world)?;
    let (shape, bytes) = (*old.shape(), old.load(KEY)?.data().to_bytes());
    let open = |bytes: &[u8], migration| {
        World::sparse(shape, 1 << 20, Disk(bytes.to_vec(), migration)).unwrap()
    };
    let refusal = |mut world: World<Pit>| world.load(KEY).err().unwrap().to_string();
    assert!(refusal(open(&bytes, Migration::new())).contains("`Migration::formerly`"));
    for len in 0..bytes.len() {
        assert!(refusal(open(&bytes[..len], migration())).ends_with(&format!("found {len}")));
    }
    let mut new = open(&bytes, migration());
    new.set::<Ore>([-4, -1, -1], 5)?;
    assert!(new.evict(KEY)?);
    assert_eq!(new.load(KEY)?.slice::<Ore>(), [5, 0, 1_000_000, 0]);
    Ok(())
}

#[test]
fn a_discarded_retyped_field_starts_again_and_a_bad_old_value_is_named() -> Outcome {
    /// It claims the encoding of `Ore`, but refuses its highest value.
    #[derive(Clone, Copy, Debug)]
    struct Small;
    impl Value for Small {
        const ZERO: Self = Self;
        const NAME: &'static str = "u16";
        const BYTES: usize = 2;
        fn encode(self, _: &mut [u8]) {}
        fn decode(bytes: &[u8]) -> Option<Self> {
            (bytes != [255; 2]).then_some(Self)
        }
    }
    schema! { struct Flags { Rock: bool, Ore: bool, Gas: [f32; 2] } }
    let (saved, mut world) = (Tiles::play()?.save()?, tiles::world::<Flags>(|_| {})?);
    let strict = Migration::new().convert::<Ore, Small>("Ore", |_| true);
    let error = world.restore_with(&saved.world, &strict).unwrap_err();
    assert!(matches!(error, SaveError::Chunk(DecodeError::Value("Ore"))));

    world.restore_with(&saved.world, &Migration::new().discard("Ore"))?;
    assert!(!world.fetch::<Ore>([2, -1, -1])?);
    assert_eq!(world.fetch::<Gas>([1, 0, 0])?, [0.5, -2.5]);
    Ok(())
}

#[test]
fn a_game_that_has_added_a_class_loads() -> Outcome {
    let [walker, cart] = classes();
    let ghost = MovementClass::new(Moves::Four, Passable::always());
    let (id, patched) = (ClassId::new(2), [walker, cart, ghost]);
    for saved in both_formats::<Walkers>()? {
        let mut game = Walkers::with_classes(&patched)?;
        game.agents.pathfinder(id)?.add_portal([0, 0], [39, 9], 1)?;
        game.restore(&saved)?;
        assert_eq!(game.facts()?, Walkers::load(&saved)?.facts()?);
        assert_eq!(game.agents.pathfinder(id)?.portals().len(), 1);

        let (ghost, stage) = (
            game.stage.track([33.5, 8.5], Tracking::new())?,
            &mut game.stage,
        );
        stage.world.insert(ghost, Agent::new().with_class(id))?;
        stage.world.insert(ghost, Destination::new([36, 8]))?;
        (0..60).try_for_each(|_| game.tick().map(drop))?;
        assert_eq!(game.agents.tile(ghost)?, Some([36, 8].into()));

        let mut game = Walkers::with_classes(&patched)?;
        game.restore(&saved)?;
        game.play_on()?;
    }
    Ok(())
}

#[test]
fn a_game_that_has_changed_a_class_loads() -> Outcome {
    let (saved, [walker, cart]) = (Walkers::play()?.save()?, classes());
    let nimble = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
    let mut game = Walkers::with_classes(&[walker, nimble])?;
    game.restore(&saved)?;
    game.play_on()?;

    // Walkers now sink in deep mud, where this one stands.
    let firm = Passable::when::<Mud>(|mud| mud < 6);
    let mut game = Walkers::with_classes(&[MovementClass::new(Moves::Eight, firm), cart])?;
    game.restore(&saved)?;
    let from = game.agents.tile(game.the(Role::Jumper))?.unwrap();
    assert_eq!(game.tiles.get::<Mud>(from)?, 6);
    let events = game.tick()?;
    let to = events.iter().find_map(|event| match *event {
        (id, EventKind::Displaced { to, .. }) if id == Role::Jumper as u64 => Some(to),
        _ => None,
    });
    assert_eq!(game.tiles.get::<Mud>(to.unwrap())?, 1);
    Ok(())
}

#[test]
fn a_game_that_has_lost_a_class_is_refused() -> Outcome {
    for saved in both_formats::<Walkers>()? {
        let error = Walkers::with_classes(&classes()[..1])?.restore(&saved);
        let message = error.unwrap_err().to_string();
        assert!(message.ends_with("the number of movement classes"));
    }
    Ok(())
}
