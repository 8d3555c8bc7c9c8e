//! The file: a header, and one value in postcard.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::SaveError;

/// The format that this release writes. It reads that and every earlier one.
pub const FORMAT_VERSION: u32 = 2;

const MAGIC: &[u8; 8] = b"TIERRA\r\n";
/// The magic, the version, the body's checksum and its length.
const HEADER: usize = 8 + 4 + 4 + 8;

/// The contents of a save that holds `value`.
///
/// `label` names your own type and its revision, as in `"colony/3"`. The encoding has no field
/// names, so change the label whenever you change the type.
pub fn to_bytes<T: Serialize + ?Sized>(label: &str, value: &T) -> Result<Vec<u8>, SaveError> {
    let mut bytes = postcard::to_extend(&(label, value), vec![0; HEADER]).map_err(codec)?;
    let (header, body) = bytes.split_at_mut(HEADER);
    header[..8].copy_from_slice(MAGIC);
    header[8..12].copy_from_slice(&FORMAT_VERSION.to_le_bytes());
    header[12..16].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    header[16..].copy_from_slice(&(body.len() as u64).to_le_bytes());
    Ok(bytes)
}

/// Reverses [`to_bytes`]. With another `label` the error names the right one, so a game can fall
/// back on an older type of its own.
pub fn from_bytes<T: DeserializeOwned>(label: &str, bytes: &[u8]) -> Result<T, SaveError> {
    let checksum = check_header(bytes, bytes.len() as u64)?;
    let body = &bytes[HEADER..];
    if crc32fast::hash(body) != checksum {
        return Err(SaveError::Corrupt);
    }
    let (found, rest) = postcard::take_from_bytes::<&str>(body).map_err(codec)?;
    if found != label {
        let (expected, found) = (label.to_owned(), found.to_owned());
        return Err(SaveError::Label { expected, found });
    }
    match postcard::take_from_bytes(rest).map_err(codec)? {
        (value, []) => Ok(value),
        (_, rest) => Err(SaveError::Codec(format!("{} bytes are left", rest.len()))),
    }
}

/// Saves `value` as [`to_bytes`] does. Whatever happens, the file is either as it was or complete.
pub fn write<T: Serialize + ?Sized>(
    path: impl AsRef<Path>,
    label: &str,
    value: &T,
) -> Result<(), SaveError> {
    let (path, bytes) = (path.as_ref(), to_bytes(label, value)?);
    replace(path, &bytes).map_err(|source| io_error(path, source))
}

/// Reverses [`write()`]. A file with a wrong header or length is refused before it is read.
pub fn read<T: DeserializeOwned>(path: impl AsRef<Path>, label: &str) -> Result<T, SaveError> {
    let (path, mut bytes) = (path.as_ref(), Vec::new());
    let failed = |source| io_error(path, source);
    let mut file = File::open(path).map_err(failed)?;
    let metadata = file.metadata().map_err(failed)?;
    let mut header = (&file).take(HEADER as u64);
    header.read_to_end(&mut bytes).map_err(failed)?;
    match check_header(&bytes, metadata.len()) {
        // A pipe has no length yet.
        Err(SaveError::Truncated { .. }) if !metadata.is_file() => {}
        checked => _ = checked?,
    }
    file.read_to_end(&mut bytes).map_err(failed)?;
    from_bytes(label, &bytes)
}

/// Returns the checksum of a file of `found` bytes that begins with `start`.
fn check_header(start: &[u8], found: u64) -> Result<u32, SaveError> {
    if !start.iter().zip(MAGIC).all(|(a, b)| a == b) {
        return Err(SaveError::NotASave);
    }
    let number = |range: std::ops::Range<usize>| {
        let expected = HEADER as u64;
        let bytes = start.get(range);
        let bytes = bytes.ok_or(SaveError::Truncated { expected, found })?;
        Ok::<_, SaveError>(bytes.iter().rfold(0, |sum, &it| sum << 8 | u64::from(it)))
    };
    match number(8..12)? as u32 {
        0 => return Err(SaveError::NotASave),
        1..=FORMAT_VERSION => {}
        newer => return Err(SaveError::Newer(newer)),
    }
    match number(16..HEADER)?.saturating_add(HEADER as u64) {
        expected if expected > found => Err(SaveError::Truncated { expected, found }),
        expected if expected < found => Err(SaveError::Corrupt),
        _ => Ok(number(12..16)? as u32),
    }
}

/// Writes a sibling file, and renames it once it is on the disk.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    // Through a link it is the target that is replaced.
    let path = &fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (process, serial) = (std::process::id(), WRITES.fetch_add(1, Relaxed));
    let draft = path.with_file_name(format!(".tierra-{process}-{serial}.tmp"));
    let written = File::create(&draft).and_then(|mut file| {
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        fs::rename(&draft, path)
    });
    written.inspect_err(|_| _ = fs::remove_file(&draft))?;
    // Not every system can sync a folder, and the file is whole either way.
    if let Some(Ok(folder)) = path.parent().map(File::open) {
        _ = folder.sync_all();
    }
    Ok(())
}

fn io_error(path: &Path, source: io::Error) -> SaveError {
    let path = path.to_owned();
    SaveError::Io { path, source }
}

pub(super) fn codec(error: postcard::Error) -> SaveError {
    SaveError::Codec(match error {
        postcard::Error::DeserializeUnexpectedEnd => {
            "a length or a value runs past the end of the data".to_owned()
        }
        postcard::Error::SerdeDeCustom => "a value is out of its range".to_owned(),
        other => other.to_string(),
    })
}
