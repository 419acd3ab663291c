//! BLAKE3 digests of files and arrays, worked out on all cores.

use std::convert::Infallible;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use blake3::Hasher;
use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};
use kernjob_array::Array;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many bytes one core takes at a time.
const PIECE: u64 = 1 << 18;

/// `blake3:`, then the digits that `b3sum` prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Digest(#[schemars(regex(pattern = "^blake3:[0-9a-f]{64}$"))] String);

/// Feeds a hasher the bytes from an offset on, so many of them.
type Feed<'a, E> = &'a (dyn Fn(&mut Hasher, u64, usize) -> Result<(), E> + Sync);

impl Digest {
    /// Of an array's elements: row-major, little-endian and without padding.
    pub fn of_array(array: &Array) -> Self {
        Self::of_bytes(array.bytes())
    }

    /// Of bytes in memory.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let Ok(digest) = Self::of::<Infallible>(bytes.len() as u64, &|hasher, start, len| {
            hasher.update(&bytes[start as usize..][..len]);
            Ok(())
        });
        digest
    }

    /// Of an open file.
    pub fn of_file(file: &File) -> io::Result<Self> {
        Self::of(file.metadata()?.len(), &|hasher, start, len| {
            let mut piece = vec![0; len];
            file.read_exact_at(&mut piece, start)?;
            hasher.update(&piece);
            Ok(())
        })
    }

    /// Of the regular file at `path`.
    pub fn of_path(path: &Path) -> io::Result<Self> {
        Self::of_file(&kernjob_os::open(path)?)
    }

    fn of<E: Send>(len: u64, feed: Feed<'_, E>) -> Result<Self, E> {
        let hash = if len <= PIECE {
            let mut hasher = Hasher::new();
            feed(&mut hasher, 0, len as usize)?;
            hasher.finalize()
        } else {
            let (left, right) = halves(0, len, feed)?;
            hazmat::merge_subtrees_root(&left, &right, Mode::Hash)
        };
        Ok(Self(format!("blake3:{hash}")))
    }
}

fn halves<E: Send>(
    start: u64,
    len: u64,
    feed: Feed<'_, E>,
) -> Result<(ChainingValue, ChainingValue), E> {
    let split = hazmat::left_subtree_len(len);
    let (left, right) =
        rayon::join(|| subtree(start, split, feed), || subtree(start + split, len - split, feed));
    Ok((left?, right?))
}

fn subtree<E: Send>(start: u64, len: u64, feed: Feed<'_, E>) -> Result<ChainingValue, E> {
    if len > PIECE {
        let (left, right) = halves(start, len, feed)?;
        return Ok(hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash));
    }
    let mut hasher = Hasher::new();
    feed(hasher.set_input_offset(start), start, len as usize)?;
    Ok(hasher.finalize_non_root())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn pieces_give_the_digest_of_the_whole() {
        for len in [0, 1, PIECE, PIECE + 1, 2 * PIECE, 5 * PIECE + 1025] {
            let bytes: Vec<u8> = (0..len).map(|index| (index % 251) as u8).collect();
            let whole = Digest(format!("blake3:{}", blake3::hash(&bytes)));
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&bytes).unwrap();
            assert_eq!(Digest::of_file(&file).unwrap(), whole);
            assert_eq!(Digest::of_array(&Array::from_slice(&bytes).unwrap()), whole);
        }
    }
}
