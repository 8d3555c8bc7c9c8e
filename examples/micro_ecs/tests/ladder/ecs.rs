//! The ECS of stages 5 to 7.

use std::sync::Arc;

use micro_ecs::ecs::{AlreadyBorrowed, Applied, Commands, Entity, Stale, World};

#[test]
fn a_slot_is_reused_and_its_old_handle_never_resolves() {
    let mut world = World::new();
    let old = world.spawn((1_u8,));
    world.despawn(old).unwrap();
    let new = world.spawn((2_u8,));

    assert_eq!((new.slot(), new.generation()), (0, 2));
    assert_eq!(world.get::<u8>(old), None);
    assert_eq!(world.get_mut::<u8>(old), None);
    assert_eq!(world.insert(old, 3_u8), Err(Stale(old)));
    assert_eq!(world.remove::<u8>(old), Err(Stale(old)));
    assert_eq!(world.despawn(old), Err(Stale(old)));
    assert_eq!(world.get::<u8>(new), Some(&2));
}

#[test]
fn bits_round_trip_and_forged_handles_fail() {
    let mut world = World::new();
    let entity = world.spawn(());
    assert_eq!(entity.to_bits(), 1 << 32);
    assert_eq!(Entity::from_bits(1 << 32), Some(entity));
    assert_eq!(Entity::from_bits(7), None);

    world.despawn(entity).unwrap();
    for bits in [2 << 32, u64::MAX] {
        let forged = Entity::from_bits(bits).unwrap();
        assert_eq!(forged.to_bits(), bits);
        assert_eq!(world.despawn(forged), Err(Stale(forged)));
    }
}

#[test]
fn removing_a_row_keeps_the_others_findable() {
    let mut world = World::new();
    let [a, b, c] = [10, 20, 30].map(|value: i32| world.spawn((value,)));
    assert_eq!(world.remove::<i32>(a), Ok(Some(10)));
    assert_eq!(world.remove::<i32>(a), Ok(None));
    assert_eq!(world.insert(b, 21), Ok(Some(20)));

    let view = world.view::<i32>();
    assert_eq!(view.iter().collect::<Vec<_>>(), [(c, &30), (b, &21)]);
    assert_eq!(
        [a, b, c].map(|e| view.members.row(e)),
        [None, Some(1), Some(0)]
    );
}

#[test]
fn components_are_dropped_at_once() {
    let token = Arc::new(());
    let mut world = World::new();
    let [a, b, c] = [(); 3].map(|()| world.spawn((token.clone(),)));
    world.despawn(a).unwrap();
    assert_eq!(Arc::strong_count(&token), 3);
    world.remove::<Arc<()>>(b).unwrap();
    assert_eq!(Arc::strong_count(&token), 2);
    world.clear();
    assert_eq!(Arc::strong_count(&token), 1);
    assert!(world.is_empty() && !world.contains(c));
}

#[test]
fn a_store_has_one_writer_or_many_readers() {
    let mut world = World::new();
    let entity = world.spawn((1_u8, 2_u16));
    let mut stores = world.stores();
    let bytes = stores.write::<u8>().unwrap();
    let [first, second] = [(); 2].map(|()| stores.read::<u16>().unwrap());
    assert!(stores.write::<u32>().unwrap().values.is_empty());

    assert_eq!(stores.read::<u8>().unwrap_err(), AlreadyBorrowed("u8"));
    assert_eq!(stores.write::<u8>().unwrap_err(), AlreadyBorrowed("u8"));
    assert_eq!(stores.write::<u16>().unwrap_err(), AlreadyBorrowed("u16"));
    assert_eq!(stores.read::<u32>().unwrap_err(), AlreadyBorrowed("u32"));

    bytes.values[0] += (first.values[0] + second.values[0]) as u8;
    drop(stores);
    assert_eq!(world.get::<u8>(entity), Some(&5));
}

#[test]
fn commands_wait_then_apply_in_order_and_count_the_stale() {
    let mut world = World::new();
    let [kept, doomed] = [(); 2].map(|()| world.spawn((0_u8,)));
    let mut commands = Commands::new();
    commands.insert(kept, 1_u8);
    commands.remove::<u8>(kept);
    commands.insert(kept, 2_u8);
    commands.despawn(doomed);
    commands.spawn((9_u8,));
    // The new entity has `doomed`'s slot by now, and must not be hit.
    commands.insert(doomed, 3_u8);
    commands.despawn(doomed);
    assert_eq!(world.view::<u8>().values, [0, 0]);

    assert_eq!(commands.apply(&mut world), Applied { done: 5, stale: 2 });
    assert_eq!(world.view::<u8>().values, [2, 9]);
    assert_eq!(commands.apply(&mut world), Applied::default());
}
