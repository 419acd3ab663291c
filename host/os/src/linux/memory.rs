//! How much memory there is, and how to make it quick to touch.

use std::fs::read_to_string;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// Asks for huge pages, which are three times as fast to touch for the first time. It is only a
/// hint, and changes no contents.
pub fn advise_huge_pages(start: *mut u8, len: usize) {
    let to_page = start.align_offset(rustix::param::page_size()).min(len);
    // SAFETY: this advice reads and writes nothing, whatever the range.
    unsafe {
        libc::madvise(start.wrapping_add(to_page).cast(), len - to_page, libc::MADV_HUGEPAGE)
    };
}

/// Whether even unused reservations count against a limit, as under `ulimit -v`.
pub fn is_address_space_limited() -> bool {
    getrlimit(Resource::As).current.is_some()
}

/// The bytes of memory that this process has now, apart from those of mapped files.
pub fn resident_memory() -> u64 {
    let sizes = read_to_string("/proc/self/statm").unwrap_or_default();
    let pages = |field| sizes.split(' ').nth(field).and_then(|n| n.parse().ok()).unwrap_or(0u64);
    pages(1).saturating_sub(pages(2)) * rustix::param::page_size() as u64
}

/// The bytes that this process may use: the machine's, or those of its container, service or Slurm job.
pub fn usable_memory() -> usize {
    let system = rustix::system::sysinfo();
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = group_limit(&groups, Path::new("/sys/fs/cgroup")).unwrap_or(usize::MAX);
    limit.min(system.totalram as usize * system.mem_unit as usize)
}

/// The least limit of the control `groups` and of those above them, in either version's files.
fn group_limit(groups: &str, mount: &Path) -> Option<usize> {
    let of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let file = match controllers {
            "" => "memory.max",
            _ if controllers.split(',').any(|name| name == "memory") => "memory.limit_in_bytes",
            _ => return None,
        };
        let limit = |group| read_to_string(mount.join(controllers).join(group).join(file));
        Path::new(group)
            .ancestors()
            .filter_map(|group| limit(group).ok()?.trim().parse().ok())
            .min()
    };
    groups.lines().filter_map(of_line).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_of_a_group_above_counts() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("job/memory.max", "800\n"),
            ("job/task/memory.max", "max\n"),
            ("memory/job/memory.limit_in_bytes", "500\n"),
        ] {
            let path = mount.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        assert_eq!(group_limit("0::/job/task\n", mount.path()), Some(800));
        assert_eq!(group_limit("3:cpu:/\n2:memory:/job/task\n0::/\n", mount.path()), Some(500));
        assert_eq!(group_limit("0::/\n", mount.path()), None);
    }
}
