//! The one mapping that holds all of a run's state.

#![allow(unsafe_code)]

use crate::Error;
use memmap2::{Advice, MmapMut};
use std::mem::MaybeUninit;

const HUGE_PAGE_BYTES: usize = 2 << 20;
const PAGE_BYTES: usize = 4 << 10;

/// Memory whose every page is in place, so that using it takes no fault.
pub(crate) struct Mapping {
    map: MmapMut,
    start: usize,
    bytes: usize,
}

impl Mapping {
    pub fn new(bytes: usize) -> Result<Self, Error> {
        let available_bytes = machine_bytes();
        let too_much = || Error::Memory { needed_bytes: bytes as u64, available_bytes };
        if bytes as u64 > available_bytes {
            return Err(too_much());
        }
        let bytes = bytes.next_multiple_of(HUGE_PAGE_BYTES);
        let mut map = MmapMut::map_anon(bytes + HUGE_PAGE_BYTES).map_err(|_| too_much())?;
        let start = map.as_ptr().addr().wrapping_neg() % HUGE_PAGE_BYTES;
        // Only a hint: without transparent huge pages the run is a little slower.
        let _ = map.advise_range(Advice::HugePage, start, bytes);
        map[start..][..bytes].iter_mut().step_by(PAGE_BYTES).for_each(|byte| *byte = 1);
        Ok(Self { map, start, bytes })
    }

    pub fn as_uninit(&mut self) -> &mut [MaybeUninit<u8>] {
        let bytes = &mut self.map[self.start..][..self.bytes];
        // SAFETY: the two types have one layout, and the mapping is never read as `u8` again.
        unsafe { &mut *(std::ptr::from_mut(bytes) as *mut [MaybeUninit<u8>]) }
    }
}

/// The machine's memory, or the limit of the container that the process is in.
fn machine_bytes() -> u64 {
    let machine = rustix::system::sysinfo();
    let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
    (machine.totalram * u64::from(machine.mem_unit)).min(limit.trim().parse().unwrap_or(u64::MAX))
}
