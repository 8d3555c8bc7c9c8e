use fastrand::Rng;

use super::*;
use crate::space::Grid;

const SLOTS: u32 = 5000;

fn grid() -> Grid {
    Grid::flat([0.0; 2], [8.0; 2], 1.0).unwrap()
}

/// Moves, adds and removes entries, most of them in one cell, and returns the order of some hits.
fn tick(index: &mut Index, slots: u32, rng: &mut Rng) -> Vec<Slot> {
    for slot in (0..slots).map(Slot::new) {
        match (index.get(slot), rng.u32(..40)) {
            (Some(_), 0) => _ = index.remove(slot),
            (Some(_), 1) => index.set_categories(slot, rng.u32(..)),
            (Some(Entry { at: [x, y, z], .. }), _) => {
                let [x, y] = [x, y].map(|at| at + 0.04 * (rng.f64() - 0.5));
                index.write(slot, [x, y, z]);
            }
            (None, ..20) => {
                let side = if slot.get() % 20 == 0 { 8.0 } else { 1.0 };
                index.insert(Entry {
                    at: [side * rng.f64(), side * rng.f64(), 0.0],
                    handle: slot.get().into(),
                    id: slot.get().into(),
                    slot,
                    categories: 1,
                });
            }
            (None, _) => {}
        }
    }
    index.commit();
    index.audit(&mut |fault| panic!("{fault}"));
    let (near, mut hits) = (crate::space::Neighbours::<()>::new(index), Vec::new());
    for radius in [0.3, 20.0] {
        near.within([0.9; 2], radius, |hit| hits.push(hit.entry.slot))
            .unwrap();
    }
    hits
}

fn encode(index: &Index) -> Vec<u8> {
    postcard::to_allocvec(&index.hints()).unwrap()
}

/// An index of the shape in `bytes`, with the settings and entries of `original`.
fn decode(bytes: &[u8], original: &Index) -> Option<Index> {
    let mut index = Index::new(&grid(), original.upkeep).unwrap();
    let hints = postcard::from_bytes(bytes).ok()?;
    index.restore(&hints, |_, slot| original.get(slot)).ok()?;
    Some(index)
}

#[test]
fn an_index_that_is_restored_at_every_commit_equals_one_that_never_is() {
    let upkeep = Upkeep {
        repair_budget: 100,
        resort_candidates: 3.0,
        cooldown: 2,
        ..Upkeep::default()
    };
    let mut kept = Index::new(&grid(), upkeep).unwrap();
    let (mut restored, mut rng) = (kept.clone(), Rng::with_seed(1));
    let mut tallest = 0;
    for _ in 0..80 {
        restored = decode(&encode(&restored), &restored).unwrap();
        let hits = tick(&mut restored, SLOTS, &mut rng.clone());
        assert!(tick(&mut kept, SLOTS, &mut rng) == hits);
        assert!(encode(&kept) == encode(&restored));
        tallest = (kept.hints().trees.iter()).fold(tallest, |most, tree| most.max(tree.height));
    }
    let stats = kept.stats();
    assert!(
        tallest >= 2 && stats.resorts > 0 && stats.starved_commits > 0,
        "{tallest} {stats:?}"
    );
}

#[test]
fn damaged_data_is_refused_or_gives_a_sound_index() {
    let upkeep = Upkeep {
        repair_budget: 4,
        ..Upkeep::default()
    };
    let (mut index, mut rng) = (Index::new(&grid(), upkeep).unwrap(), Rng::with_seed(2));
    (0..30).for_each(|_| _ = tick(&mut index, 300, &mut rng));
    let (bytes, mut refused) = (encode(&index), 0);
    for place in (0..bytes.len()).step_by(3) {
        let mut damaged = bytes.clone();
        damaged[place] = [0, 0x7f, 0xff, bytes[place] ^ 1 << rng.u8(..8)][rng.usize(..4)];
        match decode(&damaged, &index) {
            Some(mut index) => _ = tick(&mut index, 300, &mut rng),
            None => refused += 1,
        }
    }
    assert!(refused > bytes.len() / 30 && refused < bytes.len().div_ceil(3));
}

#[test]
fn an_audit_notices_a_write_that_was_never_committed() {
    let mut index = Index::new(&grid(), Upkeep::default()).unwrap();
    (0..10).for_each(|seed| _ = tick(&mut index, 50, &mut Rng::with_seed(seed)));
    let Entry { slot, id, .. } = index.entries().next().unwrap();
    index.write(slot, [7.5, 7.5, 0.0]);
    let mut faults = Vec::new();
    index.audit(&mut |fault| faults.push(fault));
    assert!(faults[0].starts_with(&format!("entity {id} stands too far out")));
    assert!(faults[1].contains("out of date"));
}
