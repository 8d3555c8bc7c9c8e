//! The header, and replacing a file.

use std::fs;
use std::path::{Path, PathBuf};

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
