//! The header, and replacing a file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tierra::save::{self, SaveError};

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn the_layout_is_the_documented_one() {
    let body = [1, b'a', 0xac, 0x02];
    let checksum = crc32fast::hash(&body).to_le_bytes();
    let expected = [
        b"TIERRA\r\n",
        &[2, 0, 0, 0][..],
        &checksum,
        &4u64.to_le_bytes(),
        &body,
    ];
    assert_eq!(save::to_bytes("a", &300u32).unwrap(), expected.concat());
}

#[test]
fn each_fault_is_named() {
    let (good, path) = (
        save::to_bytes("a", &300u32).unwrap(),
        folder("faults").join("save"),
    );
    let with = |at: usize, patch: &[u8]| {
        let mut bytes = good.clone();
        bytes[at..][..patch.len()].copy_from_slice(patch);
        bytes
    };
    let cases = [
        (b"type octile\n".to_vec(), "this is not a Tierra save"),
        (
            Vec::new(),
            "the save is truncated: it needs 24 bytes, but has 0",
        ),
        (
            good[..27].to_vec(),
            "the save is truncated: it needs 28 bytes, but has 27",
        ),
        (
            with(8, &[3]),
            "the save has format version 3; this release reads up to 2",
        ),
        (
            with(21, &[1]),
            "the save is truncated: it needs 1099511627804 bytes, but has 28",
        ),
        (
            with(26, &[0xad]),
            "the save is corrupt: it does not match its checksum",
        ),
        (
            [&good[..], b"\n"].concat(),
            "the save is corrupt: it does not match its checksum",
        ),
        (
            save::to_bytes("b", &300u32).unwrap(),
            r#"the save holds "b", not "a""#,
        ),
        (
            save::to_bytes("a", &(1, 2)).unwrap(),
            "the contents do not fit their type: 1 bytes are left",
        ),
    ];
    for (bytes, message) in cases {
        fs::write(&path, &bytes).unwrap();
        assert_eq!(
            save::read::<u32>(&path, "a").unwrap_err().to_string(),
            message
        );
        assert_eq!(
            save::from_bytes::<u32>("a", &bytes)
                .unwrap_err()
                .to_string(),
            message
        );
    }
}

#[test]
fn a_length_that_the_file_cannot_hold_allocates_nothing() {
    let bytes = save::to_bytes("a", &(u64::MAX >> 4)).unwrap();
    let error = save::from_bytes::<Vec<u64>>("a", &bytes).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("a length or a value runs past the end of the data")
    );
}

#[test]
fn a_reader_never_sees_half_a_file() {
    let folder = folder("atomic");
    let path = folder.join("save");
    save::write(&path, "a", &vec![0u8; 50_000]).unwrap();
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            (1..20).for_each(|round| save::write(&path, "a", &vec![round as u8; 50_000]).unwrap());
        });
        while !writer.is_finished() {
            assert_eq!(save::read::<Vec<u8>>(&path, "a").unwrap().len(), 50_000);
        }
    });
    assert_eq!(save::read::<Vec<u8>>(&path, "a").unwrap()[0], 19);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_path_that_cannot_be_used_is_named() {
    let folder = folder("paths");
    for path in [folder.clone(), folder.join("absent").join("save")] {
        let errors = [save::write(&path, "a", &1u8), save::read::<()>(&path, "a")];
        for error in errors {
            assert!(matches!(error, Err(SaveError::Io { path: named, .. }) if named == path));
        }
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn a_skipped_field_is_named_at_any_depth_and_the_old_file_is_kept() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Hero {
        #[serde(skip_serializing_if = "Option::is_none")]
        pet: Option<u8>,
        #[serde(skip)]
        cache: u8,
    }
    #[derive(Serialize)]
    struct Party(Hero);
    #[derive(Serialize)]
    enum Slot {
        One(Party),
        Two(u8, Option<Hero>),
        Chest {
            #[serde(skip_serializing_if = "Vec::is_empty")]
            loot: Vec<u8>,
        },
    }
    let (path, hero) = (folder("skipped").join("save"), |pet| Hero { pet, cache: 0 });
    save::write(&path, "a", &hero(Some(3))).unwrap();
    for (slot, field) in [
        (Slot::One(Party(hero(None))), "pet"),
        (Slot::Two(1, Some(hero(None))), "pet"),
        (Slot::Chest { loot: Vec::new() }, "loot"),
    ] {
        let error = save::write(&path, "a", &BTreeMap::from([(1, vec![slot])])).unwrap_err();
        assert!(matches!(error, SaveError::SkippedField(name) if name == field));
        assert!(error.to_string().contains("skip_serializing_if"));
    }
    assert_eq!(save::read::<Hero>(&path, "a").unwrap(), hero(Some(3)));
}

#[test]
fn a_checked_write_refuses_what_could_never_be_read() {
    #[derive(Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Sword { edge: u8 },
    }
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u8),
    }
    #[derive(Serialize, Deserialize)]
    struct Flat {
        #[serde(flatten)]
        rest: BTreeMap<String, u8>,
    }
    /// Serde does not tell a serializer about this kind of gap.
    #[derive(Serialize, Deserialize)]
    struct Pair(
        u8,
        #[serde(skip_serializing_if = "Option::is_none")] Option<u8>,
    );

    let path = folder("checked").join("save");
    save::write_checked(&path, "a", &300u32).unwrap();
    let flat = Flat { rest: [].into() };
    for (outcome, cause) in [
        (
            save::write_checked(&path, "a", &Tagged::Sword { edge: 1 }),
            "#[serde(tag)]",
        ),
        (
            save::write_checked(&path, "a", &Untagged::Number(1)),
            "#[serde(untagged)]",
        ),
        (
            save::write_checked(&path, "a", &Pair(1, None)),
            "never read",
        ),
        (save::write(&path, "a", &flat), "#[serde(flatten)]"),
    ] {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(
        fs::read(path).unwrap(),
        save::to_bytes("a", &300u32).unwrap()
    );
}

#[cfg(unix)]
#[test]
fn a_write_through_links_reaches_a_target_that_is_not_there_yet() {
    use std::os::unix::fs::symlink;
    let folder = folder("links");
    let [outer, inner, target] = ["outer", "cloud/inner", "cloud/save"].map(|it| folder.join(it));
    fs::create_dir(folder.join("cloud")).unwrap();
    symlink(&inner, &outer).unwrap();
    symlink("../cloud/save", &inner).unwrap();
    for value in [1u8, 2] {
        save::write(&outer, "a", &value).unwrap();
        assert_eq!(save::read::<u8>(&target, "a").unwrap(), value);
        assert!(outer.is_symlink() && inner.is_symlink());
    }
    for (name, target) in [("loop", "loop"), ("lost", "absent/save")] {
        let link = folder.join(name);
        symlink(target, &link).unwrap();
        let error = save::write(&link, "a", &1u8);
        assert!(matches!(error, Err(SaveError::Io { path, .. }) if path == link));
        assert!(link.is_symlink());
    }
}
