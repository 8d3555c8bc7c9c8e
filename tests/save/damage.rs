//! No damage makes the loader panic, or leaves a game half restored.

use fastrand::Rng;
use tierra::save;

use crate::game::{Game, LABEL, Saved};

fn damage(bytes: &mut Vec<u8>, from: usize, rng: &mut Rng) {
    let at = rng.usize(from..bytes.len());
    match rng.u32(..8) {
        0 => bytes.truncate(at),
        1 => _ = bytes.remove(at),
        2 => _ = bytes.splice(at..=at, [0xff; 9].into_iter().chain([rng.u8(..2)])),
        3 => _ = bytes.splice(at..=at, [0xff, 0xff, 0xff, 0xff, rng.u8(..16)]),
        4 => bytes[at] = bytes[at].wrapping_add(rng.u8(1..)),
        _ => bytes[at] ^= 1 << rng.u32(..8),
    }
}

fn good_file() -> Vec<u8> {
    save::to_bytes(LABEL, &Game::at_the_saved_tick().save()).unwrap()
}

#[test]
fn all_damage_to_a_file_is_noticed() {
    let (good, mut rng) = (good_file(), Rng::with_seed(1));
    for _ in 0..2000 {
        let mut bytes = good.clone();
        damage(&mut bytes, 0, &mut rng);
        assert!(save::from_bytes::<Saved>(LABEL, &bytes).is_err());
    }
}

/// As a buggy or hostile writer would: the checksum fits the damaged contents.
#[test]
fn damage_behind_a_good_checksum_is_refused_or_runs() {
    let (good, mut rng) = (good_file(), Rng::with_seed(2));
    let rounds = std::env::var("TIERRA_DAMAGE_ROUNDS").map_or(1500, |it| it.parse().unwrap());
    let mut outcomes = [0; 3];
    for _ in 0..rounds {
        let mut bytes = good.clone();
        damage(&mut bytes, 24, &mut rng);
        let (checksum, length) = (crc32fast::hash(&bytes[24..]), bytes.len() as u64 - 24);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
        bytes[16..24].copy_from_slice(&length.to_le_bytes());
        let Ok(saved) = save::from_bytes::<Saved>(LABEL, &bytes) else {
            outcomes[0] += 1;
            continue;
        };
        match Game::load(&saved) {
            Err(_) => outcomes[1] += 1,
            Ok(mut game) => {
                (0..6).for_each(|_| _ = game.tick());
                outcomes[2] += 1;
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}
