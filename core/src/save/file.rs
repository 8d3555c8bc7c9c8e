//! The file: a header, and one value in postcard.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{SaveError, codec};

/// The format that this release writes. It reads that and every earlier one.
pub const FORMAT_VERSION: u32 = 2;

const MAGIC: &[u8; 8] = b"TIERRA\r\n";
/// The magic, the version, the body's checksum and its length.
const HEADER: usize = 8 + 4 + 4 + 8;

/// The contents of a save that holds `value`.
///
/// `label` names your own type and its revision, as in `"colony/3"`. The encoding has no field
/// names, so change the label whenever you change the type. For the same reason a field
/// that `skip_serializing_if` leaves out is an error. See also [`to_bytes_checked`].
pub fn to_bytes<T: Serialize + ?Sized>(label: &str, value: &T) -> Result<Vec<u8>, SaveError> {
    let mut bytes = codec::encode(&(label, value), vec![0; HEADER])?;
    let (header, body) = bytes.split_at_mut(HEADER);
    header[..8].copy_from_slice(MAGIC);
    header[8..12].copy_from_slice(&FORMAT_VERSION.to_le_bytes());
    header[12..16].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
    header[16..].copy_from_slice(&(body.len() as u64).to_le_bytes());
    Ok(bytes)
}

/// As [`to_bytes`], but also reads the value back, and fails if that does.
///
/// Some types are written without complaint and can never be read, such as an enum with
/// `#[serde(tag)]` or `#[serde(untagged)]`. Only reading shows it. It costs the time of a
/// [`from_bytes`], and the memory of a second value.
pub fn to_bytes_checked<T: Serialize + DeserializeOwned>(
    label: &str,
    value: &T,
) -> Result<Vec<u8>, SaveError> {
    let bytes = to_bytes(label, value)?;
    match from_bytes::<T>(label, &bytes) {
        Err(SaveError::Codec(cause)) => Err(SaveError::Unreadable(cause)),
        other => other.map(|_| bytes),
    }
}

/// Reverses [`to_bytes`]. With another `label` the error names the right one, so a game can fall
/// back on an older type of its own.
pub fn from_bytes<T: DeserializeOwned>(label: &str, bytes: &[u8]) -> Result<T, SaveError> {
    let checksum = check_header(bytes, bytes.len() as u64)?;
    let body = &bytes[HEADER..];
    if crc32fast::hash(body) != checksum {
        return Err(SaveError::Corrupt);
    }
    let (found, rest) = postcard::take_from_bytes::<&str>(body).map_err(codec::error)?;
    if found != label {
        let (expected, found) = (label.to_owned(), found.to_owned());
        return Err(SaveError::Label { expected, found });
    }
    codec::decode(rest)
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

/// As [`write()`], but replaces the file only with a save that [can be read](to_bytes_checked).
pub fn write_checked<T: Serialize + DeserializeOwned>(
    path: impl AsRef<Path>,
    label: &str,
    value: &T,
) -> Result<(), SaveError> {
    let (path, bytes) = (path.as_ref(), to_bytes_checked(label, value)?);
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
    let old = match fs::metadata(path) {
        // A browser has no files, and asking it for the id of the process would panic.
        Err(error) if error.kind() == io::ErrorKind::Unsupported => return Err(error),
        old => old.ok(),
    };
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let path = &follow_links(path)?;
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

/// The file that a write to `path` should replace or create. Unlike `fs::canonicalize`, this also
/// follows a link whose target does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    /// The limit that Linux has.
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MOST_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path.set_file_name(fs::read_link(&path)?);
    }
    Err(io::Error::other("its links form a loop"))
}

fn io_error(path: &Path, source: io::Error) -> SaveError {
    let path = path.to_owned();
    SaveError::Io { path, source }
}
