//! Reads what the runtime has written: a header, and a record for each site and class.

use kernjob_manifest::FindingClass as Class;

use crate::map::{Action, Map, Object};

/// In the runtime's order.
const CLASSES: [Class; 7] = [
    Class::Bounds,
    Class::Alignment,
    Class::Race,
    Class::Barrier,
    Class::Unset,
    Class::Access,
    Class::Arithmetic,
];
const RECORD_BYTES: usize = 48;
/// A cell knows a site's number only modulo this.
const SITES_IN_A_CELL: usize = 1024;

/// The header of a report.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// Whether any record is filled in.
    pub has_records: bool,
    /// The size of the smallest part of a cell that was accessed, if any was.
    pub narrowest: Option<u32>,
}

/// The first finding of one class at one site.
#[derive(Clone, Debug)]
pub struct Record {
    /// The site's number.
    pub site: usize,
    /// The class.
    pub class: Class,
    /// How often it has happened.
    pub count: u32,
    /// The number of its launch.
    pub launch: u32,
    /// The global id of its work-item.
    pub item: [u32; 3],
    /// What was accessed, and the size of its elements in the source.
    pub object: Option<(Object, usize)>,
    /// The rest.
    pub detail: Detail,
}

/// What a finding of each kind tells.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the variants' comments cover their fields")]
pub enum Detail {
    /// An access at this byte of an object of `size` bytes.
    Bytes { offset: i64, size: u64 },
    /// An index into a struct's array.
    Index { index: i64, length: u64 },
    /// A pixel of an image.
    Pixel([i32; 3]),
    /// A race at this byte with the `other` site, if it is still known; in a group, with the work-item of this local id.
    Race { offset: i64, other: Option<usize>, is_in_group: bool, item: Option<u32> },
    /// Nothing more.
    None,
}

impl Report {
    /// The size of the header.
    pub const BYTES: usize = 8;

    /// The size of a whole report.
    pub fn size(map: &Map) -> usize {
        Self::BYTES + map.sites.len() * CLASSES.len() * RECORD_BYTES
    }

    /// Reads a header.
    pub fn new(header: &[u8]) -> Self {
        let [any, parts] = [0, 1].map(|at| word(header, at));
        Self { has_records: any != 0, narrowest: (parts != 0).then(|| 1 << parts.trailing_zeros()) }
    }

    /// The records in the `whole` of a report.
    pub fn records(whole: &[u8], map: &Map) -> Vec<Record> {
        let records = whole[Self::BYTES..].chunks_exact(RECORD_BYTES).enumerate();
        let filled = records.filter(|(_, record)| word(record, 0) != 0);
        filled.map(|(position, bytes)| Record::new(position, bytes, map)).collect()
    }
}

fn word(bytes: &[u8], at: usize) -> u32 {
    bytes.as_chunks().0.get(at).copied().map_or(0, u32::from_le_bytes)
}

impl Record {
    /// The other access of a race, or the barrier that a decision is about.
    pub fn other_site(&self) -> Option<usize> {
        match self.detail {
            Detail::Race { other, .. } => other,
            _ => (self.class == Class::Barrier).then(|| self.site - 1),
        }
    }

    fn new(position: usize, bytes: &[u8], map: &Map) -> Self {
        let (site, class) = (position / CLASSES.len(), CLASSES[position % CLASSES.len()]);
        let word = |at| word(bytes, at);
        let [first, second] = [6, 8].map(|at| u64::from(word(at)) | u64::from(word(at + 1)) << 32);
        let offset = first as i64;
        let detail = match (class, map.sites[site].action) {
            (Class::Race, _) => {
                let namesakes = (word(8) as usize >> 2..map.sites.len()).step_by(SITES_IN_A_CELL);
                let other = namesakes.min_by_key(|other| other.abs_diff(site)).filter(|&other| {
                    // A cell keeps one site, which may have taken the place of the writer's.
                    let action = map.sites[other].action;
                    action == Action::Write || action != map.sites[site].action
                });
                let is_in_group = word(8) & 3 == 1;
                Detail::Race {
                    offset,
                    other,
                    is_in_group,
                    item: Some(word(9)).filter(|&item| item != !0 && is_in_group),
                }
            }
            (Class::Barrier | Class::Arithmetic, _) => Detail::None,
            (_, Action::Index { .. }) => Detail::Index { index: offset, length: second },
            (_, Action::Pixel { .. }) => Detail::Pixel([6, 7, 8].map(|at| word(at) as i32)),
            _ => Detail::Bytes { offset, size: second },
        };
        let object =
            (word(5) as usize & 0xffff).checked_sub(1).and_then(|number| map.objects.get(number));
        let object = object.map(|object| (object.clone(), (word(5) as usize >> 16).max(1)));
        Self {
            site,
            class,
            count: word(0),
            launch: word(1),
            item: [2, 3, 4].map(word),
            object,
            detail,
        }
    }
}
