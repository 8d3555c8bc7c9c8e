//! Saving and validation. The random histories also save, restore and validate as they go.

use std::time::Duration;

use super::rig::{DT, Rig};
use super::{Host, checks};
use crate::diagnostics::{Index, ValidationError};
use crate::save::SaveError;
use crate::sim::{EntityId, RealmId, Settings, Sweep};
use crate::space::Grid;
use crate::tier::{Rates, Sleep, Tier, TierSet, Zone};

checks!(
    timers_pins_and_requests_survive_a_restore,
    a_refused_restore_changes_nothing,
    a_restore_keeps_owed_time_under_new_rates,
    a_restore_replaces_a_running_game,
    validate_names_an_unreported_move,
);

fn timers_pins_and_requests_survive_a_restore<H: Host>() {
    let settings = Settings::new(Sweep::Off).sleep(Sleep::after(2));
    let mut old = Rig::<H>::new(settings.clone());
    let entities = [old.add(1.0, 1.0), old.add(50.0, 1.0), old.add(100.0, 1.0)];
    old.sim.tiers().reset(Tier::Coarse);
    let pin = old.sim.pin(entities[2], Tier::Full, None).unwrap();
    old.sim.wake_at(entities[0], 8).unwrap();
    old.ticks(5);
    old.sim.wake(entities[1]).unwrap();
    let saved = old.sim.save(&mut old.world).unwrap();

    let mut new = Rig::<H>::on(Grid::flat([0.0; 2], [1.0; 2], 1.0).unwrap(), settings);
    let [c, b, a] = [100.0, 50.0, 1.0].map(|x| H::spawn(&mut new.world, [x, 1.0, 0.0]));
    let pairs = [(2, c), (0, a), (1, b)].map(|(id, entity)| (EntityId::new(id), entity));
    new.sim.restore(&mut new.world, &saved, pairs).unwrap();
    let asleep = |rig: &Rig<H>| [a, b, c].map(|entity| rig.at(entity).asleep);
    assert_eq!((new.sim.current_tick(), asleep(&new)), (5, [true; 3]));
    new.tick();
    assert_eq!(asleep(&new), [true, false, true]);
    new.ticks(2);
    assert_eq!(asleep(&new), [false, true, true]);
    assert_eq!(new.at(c).tier, Tier::Full);
    new.sim.unpin(pin).unwrap();
    new.tick();
    assert_eq!(new.at(c).tier, Tier::Coarse);
}

fn a_refused_restore_changes_nothing<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let [a, b] = [rig.add(1.0, 1.0), rig.add(50.0, 1.0)];
    rig.tick();
    let saved = rig.sim.save(&mut rig.world).unwrap();
    let [c, dead] = [rig.add(9.0, 9.0), rig.add(9.0, 9.0)];
    H::despawn(&mut rig.world, dead);
    rig.tick();
    let before = rig.bytes();
    for (pairs, message) in [
        (
            &[(0, a)][..],
            "entity #1 is in the save, but no live entity was given for it",
        ),
        (
            &[(0, a), (1, dead)],
            "entity #1 is in the save, but no live entity was given for it",
        ),
        (&[(0, a), (1, b), (2, c)], "entity #2 is not in the save"),
        (
            &[(0, a), (1, a)],
            "entity #1 was given twice, or with the handle of another",
        ),
        (
            &[(0, a), (0, b)],
            "entity #0 was given twice, or with the handle of another",
        ),
    ] {
        let pairs = pairs.iter().map(|&(id, it)| (EntityId::new(id), it));
        let error = rig.sim.restore(&mut rig.world, &saved, pairs).unwrap_err();
        assert_eq!(error.to_string(), message);
        assert_eq!(rig.bytes(), before);
        rig.sim.validate(&mut rig.world).unwrap();
    }

    let mut sleepy = Rig::<H>::new(Settings::new(Sweep::Off).sleep(Sleep::after(2)));
    let spawn = |id| (id, H::spawn(&mut sleepy.world, [0.0; 3]));
    let pairs: Vec<_> = saved.entities().map(spawn).collect();
    let refused = sleepy.sim.restore(&mut sleepy.world, &saved, pairs);
    assert!(matches!(refused, Err(SaveError::Mismatch(_))));
    assert_eq!(sleepy.sim.stats().entities, 0);
}

fn a_restore_keeps_owed_time_under_new_rates<H: Host>() {
    let mut old = Rig::<H>::new(Sweep::Off);
    old.add(1.0, 1.0);
    old.sim
        .dispatch("grow", Rates::new().every(Tier::Full, 50))
        .unwrap();
    old.ticks(6);
    let saved = old.sim.save(&mut old.world).unwrap();

    for registers_first in [true, false] {
        let mut new = Rig::<H>::new(Sweep::Off);
        let (unsaved, rates) = (new.every(Tier::Full, 1), Rates::new().every(Tier::Full, 1));
        if registers_first {
            new.sim.dispatch("grow", rates.clone()).unwrap();
        }
        let pair = (EntityId::new(0), H::spawn(&mut new.world, [1.0, 1.0, 0.0]));
        new.sim.restore(&mut new.world, &saved, [pair]).unwrap();
        let grow = new.sim.dispatch("grow", rates).unwrap();
        new.tick();
        let delivered = [grow, unsaved].map(|it| Duration::from_nanos(new.run(it)[0].nanos));
        assert_eq!(delivered, [7.0 * DT, DT].map(Duration::from_secs_f64));
    }
}

fn a_restore_replaces_a_running_game<H: Host>() {
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).sleep(Sleep::after(1)).deltas(8));
    let kept = rig.add(1.0, 1.0);
    rig.ticks(4);
    let saved = rig.sim.save(&mut rig.world).unwrap();
    let (later, waker) = (rig.add(2.0, 2.0), rig.sim.waker());
    let area = Zone::sphere([0.0, 0.0], 9.0).unwrap();
    let mut reader = rig.sim.reader(RealmId::MAIN, area).unwrap();
    rig.tick();
    assert_eq!(reader.poll().unwrap().entered().len(), 2);

    rig.sim
        .restore(&mut rig.world, &saved, [(EntityId::new(0), kept)])
        .unwrap();
    assert!(rig.sim.id(later).is_err());
    assert_eq!(H::markers(&rig.world, later), TierSet::EMPTY);
    let frame = reader.poll().unwrap();
    let seen: Vec<_> = frame
        .entered()
        .iter()
        .map(|it| (it.id.get(), it.position))
        .collect();
    assert_eq!((frame.is_snapshot(), frame.version()), (true, 4));
    assert_eq!(seen, [(0, [1.0, 1.0, 0.0])]);

    assert!(rig.at(kept).asleep);
    waker.wake(kept);
    assert_eq!(rig.tick().left, 0);
    assert!(!rig.at(kept).asleep);
    rig.sim.validate(&mut rig.world).unwrap();
}

fn validate_names_an_unreported_move<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let [_, far] = [rig.add(1.0, 1.0), rig.add(2.0, 2.0)];
    rig.sim.tiers().reset(Tier::Dormant);
    rig.tick();
    rig.write(far, 90.0, 2.0);
    let Err(ValidationError::Disagreements(found)) = rig.sim.validate(&mut rig.world) else {
        panic!("the move went unnoticed");
    };
    let found: Vec<_> = found.iter().map(|it| (it.index, it.entity)).collect();
    assert_eq!(found, [(Index::Cells, Some(EntityId::new(1)))]);
    rig.sim.moved(far).unwrap();
    rig.sim.validate(&mut rig.world).unwrap();
}
