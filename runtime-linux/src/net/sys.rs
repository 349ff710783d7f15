//! Safe forms of the socket calls that `socket2` lacks, and of the kernel's packet ring.

#![allow(unsafe_code)]

use memmap2::{MmapOptions, MmapRaw};
use socket2::Socket;
use std::ffi::{CString, c_int};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{array, io, mem, ptr};

const SECOND_NS: i64 = 1_000_000_000;
const BATCH_DATAGRAMS: usize = 32;
/// A jumbo frame's.
const DATAGRAM_BYTES: usize = 9216;
/// Loopback's frames are up to 64 KiB. A block closes each millisecond, full or not.
const BLOCK_BYTES: usize = 128 << 10;
const BLOCKS: usize = 512;

fn checked(status: c_int) -> io::Result<usize> {
    usize::try_from(status).map_err(|_| io::Error::last_os_error())
}

fn set_option<T>(socket: &Socket, level: c_int, name: c_int, value: &T) -> io::Result<()> {
    let (value, bytes) = (ptr::from_ref(value).cast(), size_of::<T>() as _);
    // SAFETY: the call only reads the value, which is that long and holds no pointer.
    checked(unsafe { libc::setsockopt(socket.as_raw_fd(), level, name, value, bytes) }).map(drop)
}

fn counters<const N: usize>(socket: &Socket, level: c_int, name: c_int) -> io::Result<[u32; N]> {
    let (mut counters, mut bytes) = ([0; N], size_of::<[u32; N]>() as libc::socklen_t);
    let start = counters.as_mut_ptr().cast();
    // SAFETY: the call writes at most `bytes`, and any bytes make integers.
    checked(unsafe { libc::getsockopt(socket.as_raw_fd(), level, name, start, &mut bytes) })?;
    Ok(counters)
}

pub fn interface_index(name: &str) -> io::Result<u32> {
    let name = CString::new(name)?;
    // SAFETY: the name ends in a zero, and outlives the call.
    match unsafe { libc::if_nametoindex(name.as_ptr()) } {
        0 => Err(io::Error::last_os_error()),
        index => Ok(index),
    }
}

pub fn stamp_arrivals(socket: &Socket) -> io::Result<()> {
    set_option::<c_int>(socket, libc::SOL_SOCKET, libc::SO_TIMESTAMPNS, &1)
}

/// Goes past `net.core.rmem_max`, which takes `CAP_NET_ADMIN`.
pub fn force_receive_buffer(socket: &Socket, bytes: usize) -> io::Result<()> {
    set_option(socket, libc::SOL_SOCKET, libc::SO_RCVBUFFORCE, &(bytes as c_int))
}

/// Since the socket was opened. `SO_RXQ_OVFL` would tell only with the next datagram.
pub fn socket_drops(socket: &Socket) -> io::Result<u32> {
    const DROPS: usize = libc::SK_MEMINFO_DROPS as usize;
    Ok(counters::<{ DROPS + 1 }>(socket, libc::SOL_SOCKET, libc::SO_MEMINFO)?[DROPS])
}

/// Since the last call.
pub fn take_ring_drops(socket: &Socket) -> io::Result<u32> {
    let [_frames, drops, _freezes] = counters(socket, libc::SOL_PACKET, libc::PACKET_STATISTICS)?;
    Ok(drops)
}

pub fn bind_to_ethernet(socket: &Socket, interface: u32) -> io::Result<()> {
    let mut bytes = size_of::<libc::sockaddr_ll>() as libc::socklen_t;
    // SAFETY: the address is all integers, is `bytes` long and outlives both calls.
    let hardware = unsafe {
        let mut address: libc::sockaddr_ll = mem::zeroed();
        address.sll_family = libc::AF_PACKET as u16;
        address.sll_protocol = (libc::ETH_P_ALL as u16).to_be();
        address.sll_ifindex = interface as c_int;
        checked(libc::bind(socket.as_raw_fd(), (&raw const address).cast(), bytes))?;
        checked(libc::getsockname(socket.as_raw_fd(), (&raw mut address).cast(), &mut bytes))?;
        address.sll_hatype
    };
    match hardware {
        libc::ARPHRD_ETHER | libc::ARPHRD_LOOPBACK => socket.take_error()?.map_or(Ok(()), Err),
        _ => Err(io::Error::other("it is not Ethernet")),
    }
}

/// Until the socket is closed.
pub fn be_promiscuous(socket: &Socket, interface: u32) -> io::Result<()> {
    let (mr_ifindex, mr_type) = (interface as c_int, libc::PACKET_MR_PROMISC as u16);
    let request = libc::packet_mreq { mr_ifindex, mr_type, mr_alen: 0, mr_address: [0; 8] };
    set_option(socket, libc::SOL_PACKET, libc::PACKET_ADD_MEMBERSHIP, &request)
}

/// The datagrams of one `recvmmsg`.
pub struct Batch {
    payloads: Vec<u8>,
    /// Each one's time of arrival, and its length unless it was cut short.
    received: [(i64, Option<usize>); BATCH_DATAGRAMS],
    unread: std::ops::Range<usize>,
}

/// The one control message that a socket is asked for.
#[repr(C)]
struct Stamp {
    header: libc::cmsghdr,
    time: libc::timespec,
}

impl Batch {
    pub fn new() -> Self {
        let payloads = vec![0; BATCH_DATAGRAMS * DATAGRAM_BYTES];
        Self { payloads, received: [(0, None); BATCH_DATAGRAMS], unread: 0..0 }
    }

    /// Replaces the batch from a socket that does not block. Returns whether it is full.
    #[allow(clippy::useless_conversion, reason = "a timespec is narrower on some targets")]
    pub fn receive(&mut self, socket: &Socket) -> io::Result<bool> {
        let payloads = self.payloads.as_mut_ptr();
        let mut slots: [_; BATCH_DATAGRAMS] = array::from_fn(|index| libc::iovec {
            iov_base: payloads.wrapping_add(index * DATAGRAM_BYTES).cast(),
            iov_len: DATAGRAM_BYTES,
        });
        // SAFETY: both hold only integers and raw pointers, for which zero is valid.
        let (mut messages, mut stamps): (
            [libc::mmsghdr; BATCH_DATAGRAMS],
            [Stamp; BATCH_DATAGRAMS],
        ) = unsafe { mem::zeroed() };
        for ((message, slot), stamp) in messages.iter_mut().zip(&mut slots).zip(&mut stamps) {
            message.msg_hdr.msg_iov = slot;
            message.msg_hdr.msg_iovlen = 1;
            message.msg_hdr.msg_control = ptr::from_mut(stamp).cast();
            message.msg_hdr.msg_controllen = size_of::<Stamp>() as _;
        }
        // SAFETY: each message points to a slot and a stamp of its own, which outlive the call.
        let received = checked(unsafe {
            let (start, most) = (messages.as_mut_ptr(), BATCH_DATAGRAMS as _);
            libc::recvmmsg(socket.as_raw_fd(), start, most, 0, ptr::null_mut())
        });
        self.unread = match received {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => 0..0,
            received => 0..received?,
        };
        for index in self.unread.clone() {
            let (message, time) = (&messages[index], stamps[index].time);
            let is_whole = message.msg_hdr.msg_flags & libc::MSG_TRUNC == 0;
            let arrival_ns = i64::from(time.tv_sec) * SECOND_NS + i64::from(time.tv_nsec);
            self.received[index] = (arrival_ns, is_whole.then_some(message.msg_len as usize));
        }
        Ok(self.unread.len() == BATCH_DATAGRAMS)
    }

    pub fn is_empty(&self) -> bool {
        self.unread.is_empty()
    }

    /// Of the next datagram, which must be there.
    pub fn arrival_ns(&self) -> i64 {
        self.received[self.unread.start].0
    }

    /// The next datagram, unless it was cut short.
    pub fn pop(&mut self) -> Option<&[u8]> {
        let index = self.unread.next()?;
        Some(&self.payloads[index * DATAGRAM_BYTES..][..self.received[index].1?])
    }
}

/// A `TPACKET_V3` ring. A block's status word says whether the kernel or the reader owns it.
pub struct Ring {
    map: MmapRaw,
    block: usize,
    /// The frames of this block that have been read, and the place of the next.
    frames_read: u32,
    frame_at: usize,
}

impl Ring {
    pub fn new(socket: &Socket) -> io::Result<Self> {
        let version = libc::tpacket_versions::TPACKET_V3 as c_int;
        set_option(socket, libc::SOL_PACKET, libc::PACKET_VERSION, &version)?;
        let request = libc::tpacket_req3 {
            tp_block_size: BLOCK_BYTES as _,
            tp_block_nr: BLOCKS as _,
            tp_frame_size: BLOCK_BYTES as _,
            tp_frame_nr: BLOCKS as _,
            tp_retire_blk_tov: 1,
            tp_sizeof_priv: 0,
            tp_feature_req_word: 0,
        };
        set_option(socket, libc::SOL_PACKET, libc::PACKET_RX_RING, &request)?;
        let map = MmapOptions::new().len(BLOCKS * BLOCK_BYTES).map_raw(socket)?;
        Ok(Self { map, block: 0, frames_read: 0, frame_at: 0 })
    }

    /// Gives `each` up to `most` frames, with their times of arrival.
    pub fn read(&mut self, mut most: usize, mut each: impl FnMut(i64, &[u8])) {
        while most > 0 {
            let start = self.map.as_mut_ptr().wrapping_add(self.block * BLOCK_BYTES);
            let header = start.wrapping_add(mem::offset_of!(libc::tpacket_block_desc, hdr));
            // SAFETY: the status starts the header, which is aligned and inside the mapping.
            let status = unsafe { AtomicU32::from_ptr(header.cast()) };
            if status.load(Ordering::Acquire) & libc::TP_STATUS_USER == 0 {
                return;
            }
            // SAFETY: the kernel leaves the block alone until its status is set back.
            let header = unsafe { header.cast::<libc::tpacket_hdr_v1>().read() };
            if self.frames_read == 0 {
                self.frame_at = header.offset_to_first_pkt as usize;
            }
            while self.frames_read < header.num_pkts && most > 0 {
                // SAFETY: as above; and the kernel's offsets and lengths stay inside the block.
                let (frame, bytes) = unsafe {
                    let at = start.add(self.frame_at);
                    let frame = at.cast::<libc::tpacket3_hdr>().read_unaligned();
                    let (bytes, count) = (at.add(frame.tp_mac.into()), frame.tp_snaplen as usize);
                    (frame, std::slice::from_raw_parts(bytes, count))
                };
                self.frame_at += frame.tp_next_offset as usize;
                self.frames_read += 1;
                most -= 1;
                each(i64::from(frame.tp_sec) * SECOND_NS + i64::from(frame.tp_nsec), bytes);
            }
            if self.frames_read == header.num_pkts {
                status.store(libc::TP_STATUS_KERNEL, Ordering::Release);
                (self.block, self.frames_read) = ((self.block + 1) % BLOCKS, 0);
            }
        }
    }
}
