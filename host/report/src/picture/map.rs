//! A heat map of errors, and small copies of two images.

use base64::prelude::{BASE64_STANDARD, Engine};
use kernjob_array::{Array, Scalar};
use kernjob_events::Evidence;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::grid::{Grid, Table};
use super::scale::{brief, fraction, range};

pub(super) const SIDE: usize = 256;
/// Cells of a grid with no more than this on each side are large enough to see.
const COARSE: usize = 48;
const MOST_RINGS: usize = 60;

// The page's legend has the same colours.
const LEAST: [u8; 4] = [245, 176, 65, 255];
const WORST: [u8; 4] = [214, 31, 70, 255];
const NOT_FINITE: [u8; 4] = [147, 84, 240, 255];

/// PNG files in base64, of one size.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Map {
    /// The first and last index of the last axis.
    pub columns: [usize; 2],
    /// The first and last index of the axes before it.
    pub rows: [String; 2],
    /// The width to draw it at, for a height of 1.
    pub aspect: f64,
    /// Each pixel has the colour of the worst error among its elements, or none.
    pub errors: String,
    /// The errors at the ends of the colour scale, which is logarithmic.
    pub scale: Option<[String; 2]>,
    /// Whether any pixel stands for a wrong NaN or infinity.
    pub has_not_finite: bool,
    /// Where lone errors lie, in percent from the left and the top.
    pub rings: Vec<[f32; 2]>,
    /// For an image.
    pub expected: Option<String>,
    /// For an image.
    pub actual: Option<String>,
}

impl Map {
    pub fn new(evidence: &Evidence, table: Table, grid: &Grid) -> Self {
        let logarithm = |error: f64| error.max(f64::MIN_POSITIVE).ln();
        let scale = grid.range();
        let logarithms =
            scale.map(|(low, high)| (logarithm(low), logarithm(high))).unwrap_or_default();
        let colour = |error: &Option<f64>| match *error {
            None => [0; 4],
            Some(f64::INFINITY) => NOT_FINITE,
            Some(error) => {
                let heat = fraction(logarithm(error), logarithms).unwrap_or(1.0);
                std::array::from_fn(|i| {
                    (f64::from(LEAST[i]) * (1.0 - heat) + f64::from(WORST[i]) * heat).round() as u8
                })
            }
        };
        let (expected, actual) =
            table.is_image(evidence).then(|| images(evidence, table, grid)).unzip();
        Self {
            columns: table.column_ends(evidence),
            rows: table.row_ends(evidence),
            aspect: (table.columns as f64 / table.rows as f64).clamp(0.5, 4.0),
            errors: png(grid, grid.worst.iter().map(colour)),
            scale: scale.map(|(low, high)| [brief(low), brief(high)]),
            has_not_finite: grid.worst.contains(&Some(f64::INFINITY)),
            rings: rings(grid),
            expected,
            actual,
        }
    }

    pub fn bytes(&self) -> usize {
        self.expected.iter().chain(&self.actual).chain([&self.errors]).map(String::len).sum()
    }
}

/// The wrong cells with no wrong neighbour, which are easily overlooked, unless they are everywhere.
fn rings(&Grid { width, height, ref worst }: &Grid) -> Vec<[f32; 2]> {
    let near = |at: usize, size: usize| at.saturating_sub(1)..size.min(at + 2);
    let is_lone = |&(x, y): &(usize, usize)| {
        let around = near(y, height).flat_map(|y| near(x, width).map(move |x| y * width + x));
        worst[y * width + x].is_some() && around.filter(|&cell| worst[cell].is_some()).count() == 1
    };
    let percent = |at: usize, size: usize| (at as f32 + 0.5) * 100.0 / size as f32;
    let lone = (0..worst.len()).map(|cell| (cell % width, cell / width)).filter(is_lone);
    let rings: Vec<_> =
        lone.take(MOST_RINGS + 1).map(|(x, y)| [percent(x, width), percent(y, height)]).collect();
    if width.max(height) <= COARSE || rings.len() > MOST_RINGS { Vec::new() } else { rings }
}

/// The expected and the actual image, on one scale. Alpha is left out, since it would hide colours.
fn images(evidence: &Evidence, table: Table, grid: &Grid) -> (String, String) {
    let sample = |array: &Array| -> Vec<[f64; 3]> {
        let pixel = |cell: usize| {
            let row = (cell / grid.width * table.rows).div_ceil(grid.height);
            let column = (cell % grid.width * table.columns).div_ceil(grid.width);
            let lane =
                |lane| array.get((row * table.columns + column) * table.lanes + lane).to_f64();
            match table.lanes {
                1 => [lane(0); 3],
                2 => [lane(0), lane(1), 0.0],
                _ => [lane(0), lane(1), lane(2)],
            }
        };
        (0..grid.worst.len()).map(pixel).collect()
    };
    let (expected, actual) = (sample(&evidence.expected), sample(&evidence.actual));
    let white = if evidence.expected.scalar() == Scalar::Uchar { 255.0 } else { 1.0 };
    let scale = range(expected.iter().flatten().copied().chain([0.0, white])).unwrap_or_default();
    let colour = |pixel: [f64; 3]| match pixel
        .map(|value| fraction(value, scale).map(|level| (level * 255.0).round() as u8))
    {
        [Some(red), Some(green), Some(blue)] => [red, green, blue, 255],
        _ => NOT_FINITE,
    };
    (png(grid, expected.into_iter().map(colour)), png(grid, actual.into_iter().map(colour)))
}

fn png(grid: &Grid, pixels: impl Iterator<Item = [u8; 4]>) -> String {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, grid.width as u32, grid.height as u32);
    encoder.set_color(png::ColorType::Rgba);
    let pixels: Vec<_> = pixels.flatten().collect();
    (encoder.write_header())
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .expect("there is a pixel for each cell, and memory takes any write");
    BASE64_STANDARD.encode(file)
}
