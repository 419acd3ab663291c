//! The compressed file that holds the elements of large arrays.
//!
//! After [`MAGIC`] come the arrays in order, in pieces of [`PIECE`] elements so that all cores can
//! work. A piece has a plane for each byte of its type, lowest first, since exponents and high bytes
//! compress well apart from the rest. A plane is a little-endian `u32` length and a deflate stream.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use kernjob_array::Array;
use rayon::prelude::*;

/// The zero tells Git that the file is binary.
const MAGIC: &[u8] = b"kernjob snapshot data\0";
const LFS_POINTER: &[u8] = b"version https://git-lfs";
const PIECE: usize = 1 << 18;
/// How much of a plane is compressed on trial.
const SAMPLE: usize = 1 << 13;

/// A data file in memory.
pub struct Packed {
    /// The digest of the elements, which does not depend on how they compress.
    pub digest: blake3::Hash,
    planes: Vec<Vec<u8>>,
}

impl Packed {
    pub fn of(arrays: &[&Array]) -> Self {
        let planes = arrays.par_iter().flat_map(|array| {
            let size = array.scalar().size();
            array.bytes().par_chunks(PIECE * size).flat_map_iter(move |piece| {
                (0..size).map(move |byte| {
                    pack(&piece.chunks_exact(size).map(|value| value[byte]).collect::<Vec<_>>())
                })
            })
        });
        Self { digest: digest(arrays.iter().copied()), planes: planes.collect() }
    }

    pub fn write(&self, file: &mut impl Write) -> std::io::Result<()> {
        file.write_all(MAGIC)?;
        self.planes.iter().try_for_each(|plane| {
            file.write_all(&(plane.len() as u32).to_le_bytes())?;
            file.write_all(plane)
        })
    }
}

fn digest<'a>(arrays: impl Iterator<Item = &'a Array>) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for array in arrays {
        hasher.update(array.bytes());
    }
    hasher.finalize()
}

/// The low bytes of floats are mostly noise, which is stored: deflating it is slow and gains nothing.
fn pack(plane: &[u8]) -> Vec<u8> {
    let deflate = |bytes: &[u8], level| {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(level));
        encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory takes any write")
    };
    let sample = &plane[..plane.len().min(SAMPLE)];
    let is_noise = deflate(sample, 2).len() * 10 > sample.len() * 9;
    deflate(plane, if is_noise { 0 } else { 2 })
}

/// Fills `arrays` from the bytes of a data file, which must give the digest `expected`.
pub fn unpack(
    file: &[u8],
    arrays: &mut [(String, Array)],
    expected: &blake3::Hash,
) -> Result<(), String> {
    if file.starts_with(LFS_POINTER) {
        return Err("it is a Git LFS pointer, not the data; run `git lfs pull`".to_owned());
    }
    let damaged = || format!("it is cut short or damaged; {}", crate::REMEDY);
    let mut rest = file.strip_prefix(MAGIC).ok_or_else(damaged)?;
    let mut next_plane = || {
        let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
        rest.split_off(..length as usize)
    };
    let mut pieces = Vec::new();
    for (_, array) in arrays.iter_mut() {
        let size = array.scalar().size();
        for piece in array.bytes_mut().chunks_mut(PIECE * size) {
            let planes: Option<Vec<_>> = (0..size).map(|_| next_plane()).collect();
            pieces.push((piece, planes.ok_or_else(damaged)?));
        }
    }
    let is_whole =
        pieces.into_par_iter().all(|(piece, planes)| unpack_piece(piece, &planes).is_ok());
    let is_intact = is_whole && digest(arrays.iter().map(|(_, array)| array)) == *expected;
    if is_intact { Ok(()) } else { Err(damaged()) }
}

fn unpack_piece(piece: &mut [u8], planes: &[&[u8]]) -> std::io::Result<()> {
    let mut plane = vec![0; piece.len() / planes.len()];
    for (byte, packed) in planes.iter().enumerate() {
        DeflateDecoder::new(*packed).read_exact(&mut plane)?;
        for (value, &part) in piece.chunks_exact_mut(planes.len()).zip(&plane) {
            value[byte] = part;
        }
    }
    Ok(())
}
