//! What one checked run sees, turned from the runtime's numbers into the job's names.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use kernjob_array::unravel;
use kernjob_clc::Space;
use kernjob_events::finding::{Deed, Finding, Rival, Target, Verb};
use kernjob_events::{Cause, Failure, FindingClass as Class};
use kernjob_expr::Value;
use kernjob_job::{Excerpt, Plan};
use kernjob_sanitizer::{Action, Detail, Map, Record};

use crate::bind::Binding;
use crate::observation::round_text;
use crate::programs::Programs;

/// More than these would bury the first.
const MOST_FINDINGS: usize = 20;

/// What a finding must know of its launch.
pub(crate) struct Launch<'a> {
    pub binding: Rc<Binding<'a>>,
    /// Each parameter's position, with that of its buffer, and the bytes of it that it got.
    pub buffers: Vec<(usize, usize, Option<Range<usize>>)>,
    pub round: Vec<(&'a str, Value)>,
    pub local_shift: u32,
}

#[derive(Default)]
pub(crate) struct Sightings {
    /// The byte of each cell of shadow that the run follows.
    pub phase: u32,
    /// Whether a word may be partly unset. Looking for that raises many suspects.
    pub watches_bytes: bool,
    /// If accesses are narrower than cells: the size of the narrowest, and of the widest cell.
    pub phases: Cell<Option<(u32, u32)>>,
    /// Whether the reads of unset memory are findings.
    pub unset_matters: bool,
    pub lacks_clang: Cell<bool>,
    pub(super) found: RefCell<BTreeMap<Key, Sighting>>,
    pub(super) has_allowed: Cell<bool>,
    pub(super) missed: RefCell<Option<String>>,
}

/// A program's position, one site or the two of a race, and the class.
type Key = (usize, [usize; 2], u8);

pub(super) struct Sighting {
    launch: u32,
    finding: Finding,
    places: Vec<(Excerpt, String)>,
}

impl Sightings {
    /// Notes why a launch goes unchecked.
    pub(crate) fn miss(&self, why: String) {
        self.missed.borrow_mut().get_or_insert(why);
    }

    pub(crate) fn need_phases(&self, narrowest: u32, cell: u32) {
        let known = self.phases.get().unwrap_or((narrowest, cell));
        self.phases.set(Some((known.0.min(narrowest), known.1.max(cell))));
    }

    pub(crate) fn add(
        &self,
        record: &Record,
        map: &Map,
        launch: &Launch<'_>,
        plan: &Plan<'_>,
        programs: &Programs<'_>,
    ) {
        let (program, kernel) = (launch.binding.found.program, &launch.binding.found.kernel.name);
        let (site, other) = (record.site, record.other_site());
        let place = |site: usize, label: &str| {
            (programs.place(program, &map.sites[site]), label.to_owned())
        };
        let places = match (record.class, other) {
            (Class::Barrier, Some(barrier)) => {
                vec![place(barrier, "not all reach this"), place(site, "they part here")]
            }
            (_, Some(other)) => vec![place(site, "this access"), place(other, "the other access")],
            _ => vec![place(site, "")],
        };
        if places
            .iter()
            .any(|(place, _)| plan.allows(record.class, kernel, &place.path, place.position().0))
        {
            return self.has_allowed.set(true);
        }
        let mut sites = [site, other.unwrap_or(site)];
        sites.sort_unstable();
        let sighting = || {
            let finding = Finding {
                class: record.class,
                kernel: kernel.clone(),
                step: file_and_line(&programs.files.excerpt(launch.binding.launch.kernel.span)),
                round: round_text(&launch.round),
                item: record.item[..record.item.iter().rposition(|&id| id != 0).unwrap_or(0) + 1]
                    .to_vec(),
                count: 0,
                deed: deed(record, map, launch, plan, &places),
            };
            let mut places = places.clone();
            places.dedup_by(|a, b| {
                record.class == Class::Barrier && file_and_line(&a.0) == file_and_line(&b.0)
            });
            Sighting { launch: record.launch, finding, places }
        };
        let mut found = self.found.borrow_mut();
        found.entry((program, sites, record.class as u8)).or_insert_with(sighting).finding.count +=
            u64::from(record.count);
    }

    /// Adds the races that `other` has seen, and its suspects if there are no better ones.
    pub(super) fn add_all(&mut self, other: Self) {
        let is_wanted = |class| class == Class::Race || class == Class::Unset && !self.has_unset();
        let wanted = other
            .found
            .into_inner()
            .into_iter()
            .filter(|(_, sighting)| is_wanted(sighting.finding.class));
        for (key, sighting) in Vec::from_iter(wanted) {
            self.found.get_mut().entry(key).or_insert(sighting);
        }
    }

    fn keys_of(&self, class: Class) -> Vec<Key> {
        self.found.borrow().keys().filter(|key| key.2 == class as u8).copied().collect()
    }

    pub(super) fn has_unset(&self) -> bool {
        !self.keys_of(Class::Unset).is_empty()
    }

    /// Keeps those reads of unset memory that `other` has seen too.
    pub(super) fn keep_unset_of(&self, other: &Self) {
        self.found
            .borrow_mut()
            .retain(|key, _| key.2 != Class::Unset as u8 || other.found.borrow().contains_key(key));
    }

    /// Whether `other` has left its memory at the same places.
    pub(super) fn strays_like(&self, other: &Self) -> bool {
        self.keys_of(Class::Bounds) == other.keys_of(Class::Bounds)
    }

    /// Whether the kernels as written could crash or hang the device.
    pub(super) fn is_unsafe(&self) -> bool {
        let classes = [Class::Bounds, Class::Alignment, Class::Barrier, Class::Arithmetic];
        classes.into_iter().any(|class| !self.keys_of(class).is_empty())
    }

    /// Whether the run has done just what the kernels say.
    pub(super) fn is_harmless(&self) -> bool {
        !self.has_allowed.get()
            && self.missed.borrow().is_none()
            && self.found.borrow().len() == self.keys_of(Class::Unset).len()
    }

    /// The findings in the order of their launches, and why some accesses were not checked.
    pub(super) fn conclude(self) -> (Vec<Failure>, Option<String>) {
        let mut found: Vec<_> = self.found.into_inner().into_values().collect();
        // Writes do the harm.
        found.sort_by_key(|Sighting { launch, finding, .. }| {
            let reads = matches!(finding.deed, Deed::Access { verb: Verb::Reads, .. });
            (
                *launch,
                finding.class != Class::Unset,
                finding.class == Class::Race,
                reads && finding.class == Class::Bounds,
            )
        });
        // Poison that was copied is read again, so only the first read is the cause.
        let mut wants_unset = self.unset_matters;
        found.retain(|sighting| {
            sighting.finding.class != Class::Unset || std::mem::take(&mut wants_unset)
        });
        let failure = |Sighting { finding, places, .. }| Failure {
            places,
            ..Cause::Finding(Box::new(finding)).into()
        };
        (found.into_iter().take(MOST_FINDINGS).map(failure).collect(), self.missed.into_inner())
    }
}

fn file_and_line(place: &Excerpt) -> String {
    format!("{}:{}", place.path.display(), place.position().0)
}

fn verb(action: Action) -> Verb {
    match action {
        Action::Atomic => Verb::Updates,
        Action::Write | Action::Index { writes: true } | Action::Pixel { writes: true, .. } => {
            Verb::Writes
        }
        _ => Verb::Reads,
    }
}

fn deed(
    record: &Record,
    map: &Map,
    launch: &Launch<'_>,
    plan: &Plan<'_>,
    places: &[(Excerpt, String)],
) -> Deed {
    let site = &map.sites[record.site];
    let (target, rival) = match (record.detail, site.action) {
        (Detail::Bytes { offset, size }, _) => {
            (target(record, offset, size as i64, launch, plan), None)
        }
        (Detail::Race { offset, other, is_in_group, item }, _) => {
            let rival = Rival {
                verb: other.map(|other| verb(map.sites[other].action)),
                place: places.get(1).map(|(place, _)| file_and_line(place)),
                is_in_group,
                item,
            };
            (target(record, offset, i64::MAX, launch, plan), Some(rival))
        }
        (Detail::Index { index, length }, _) => {
            let name =
                site.text.rsplit_once('[').map_or(&*site.text, |(array, _)| array).to_owned();
            (
                Target { name, index: vec![index], allowed: 0..length as i64, ..Target::default() },
                None,
            )
        }
        (Detail::Pixel(at), Action::Pixel { axes, .. }) => {
            let image = target(record, 0, 0, launch, plan).name;
            return Deed::Pixel { verb: verb(site.action), image, at: at[..axes].to_vec() };
        }
        (_, Action::Divide) => return Deed::Division,
        (_, Action::Multiply24) => return Deed::Multiply24,
        _ => return Deed::Barrier,
    };
    Deed::Access { verb: verb(site.action), target, rival }
}

/// The element at the byte `offset` of the record's object, which has `size` bytes.
fn target(record: &Record, offset: i64, size: i64, launch: &Launch<'_>, plan: &Plan<'_>) -> Target {
    let Some((object, element_size)) = &record.object else { return Target::default() };
    let given = launch.buffers.iter().find(|(position, ..)| Some(*position) == object.parameter);
    let (name, unit, shape, part) = match given
        .map(|(_, buffer, part)| (plan.buffer(*buffer), part))
    {
        // With a layout, the index is the place in its memory, as the kernel has it.
        Some((buffer, _)) if buffer.layout.is_some() => {
            (&buffer.name, buffer.element.size(), &Vec::new(), None)
        }
        Some((buffer, part)) => (&buffer.name, buffer.element.size(), &buffer.shape, part.as_ref()),
        None => (&object.name, *element_size, &object.shape, None),
    };
    let (start, unit) = (part.map_or(0, |part| part.start as i64), unit as i64);
    let flat = start.saturating_add(offset).div_euclid(unit);
    let index = match shape.len() {
        0 if object.parameter.is_none() => Vec::new(),
        2.. if record.class != Class::Bounds => {
            unravel(flat as usize, shape).into_iter().map(|at| at as i64).collect()
        }
        _ => vec![flat],
    };
    let local = (object.space == Space::Local).then_some(object.parameter.is_some());
    Target {
        name: name.clone(),
        index,
        allowed: start / unit..start.saturating_add(size) / unit,
        is_part: part.is_some(),
        has_gaps: given.is_some_and(|(_, buffer, _)| plan.buffer(*buffer).layout.is_some()),
        local,
    }
}
