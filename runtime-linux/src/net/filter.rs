//! Compiles addresses into the classic BPF program that the kernel runs on every frame.

use libc::{
    BPF_ABS, BPF_ADD, BPF_ALU, BPF_AND, BPF_B, BPF_H, BPF_IMM, BPF_IND, BPF_JEQ, BPF_JMP, BPF_JSET,
    BPF_LD, BPF_LDX, BPF_LSH, BPF_MEM, BPF_MISC, BPF_RET, BPF_ST, BPF_TAX, BPF_TXA, BPF_W, BPF_X,
};
use socket2::SockFilter;
use std::net::SocketAddrV4;

const ETHER_TYPE_AT: u32 = 12;
const TAG_BYTES: u32 = 4;
/// Places in a frame without tags.
const IP_AT: u32 = 14;
const FRAGMENT_AT: u32 = IP_AT + 6;
const PROTOCOL_AT: u32 = IP_AT + 9;
const DESTINATION_AT: u32 = IP_AT + 16;
const FRAGMENT_OFFSET_MASK: u32 = 0x1fff;
/// From the start of the UDP header.
const PORT_AT: u32 = 2;
/// Slots of the program's scratch memory.
const IP_SLOT: u32 = 0;
const PORT_SLOT: u32 = 1;

const DROP: SockFilter = step(BPF_RET, 0);
const KEEP: SockFilter = step(BPF_RET, u32::MAX);

/// Keeps the incoming UDP datagrams for `addresses`. Of one in fragments it keeps the first.
pub fn compile(addresses: &[SocketAddrV4]) -> Vec<SockFilter> {
    let mut program = vec![
        // Loopback shows each frame twice: as it leaves and as it arrives.
        step(BPF_LD | BPF_W | BPF_ABS, (libc::SKF_AD_OFF + libc::SKF_AD_PKTTYPE) as u32),
        jump(BPF_JEQ, libc::PACKET_OUTGOING.into(), 0, 1),
        DROP,
        // The kernel has taken off the outer VLAN tag. X becomes the length of an inner one.
        step(BPF_LDX | BPF_IMM, 0),
        step(BPF_LD | BPF_H | BPF_ABS, ETHER_TYPE_AT),
        jump(BPF_JEQ, libc::ETH_P_8021Q as u32, 1, 0),
        jump(BPF_JEQ, libc::ETH_P_8021AD as u32, 0, 1),
        step(BPF_LDX | BPF_IMM, TAG_BYTES),
        step(BPF_LD | BPF_H | BPF_IND, ETHER_TYPE_AT),
        jump(BPF_JEQ, libc::ETH_P_IP as u32, 1, 0),
        DROP,
        step(BPF_LD | BPF_B | BPF_IND, PROTOCOL_AT),
        jump(BPF_JEQ, libc::IPPROTO_UDP as u32, 1, 0),
        DROP,
        step(BPF_LD | BPF_H | BPF_IND, FRAGMENT_AT),
        jump(BPF_JSET, FRAGMENT_OFFSET_MASK, 0, 1),
        DROP,
        step(BPF_LD | BPF_W | BPF_IND, DESTINATION_AT),
        step(BPF_ST, IP_SLOT),
        // X grows by the IP header's length, which is given in words.
        step(BPF_LD | BPF_B | BPF_IND, IP_AT),
        step(BPF_ALU | BPF_AND, 0xf),
        step(BPF_ALU | BPF_LSH, 2),
        step(BPF_ALU | BPF_ADD | BPF_X, 0),
        step(BPF_MISC | BPF_TAX, 0),
        step(BPF_LD | BPF_H | BPF_IND, IP_AT + PORT_AT),
        step(BPF_ST, PORT_SLOT),
        step(BPF_LDX | BPF_MEM, IP_SLOT),
        step(BPF_MISC | BPF_TXA, 0),
    ];
    for address in addresses {
        program.extend([
            jump(BPF_JEQ, address.ip().to_bits(), 0, 4),
            step(BPF_LD | BPF_MEM, PORT_SLOT),
            jump(BPF_JEQ, address.port().into(), 0, 1),
            KEEP,
            step(BPF_MISC | BPF_TXA, 0),
        ]);
    }
    program.push(DROP);
    program
}

const fn step(code: u32, operand: u32) -> SockFilter {
    SockFilter::new(code as u16, 0, 0, operand)
}

/// Skips that many steps if `test` holds of A and `operand`, or if it does not.
const fn jump(test: u32, operand: u32, if_true: u8, if_false: u8) -> SockFilter {
    SockFilter::new((BPF_JMP | test) as u16, if_true, if_false, operand)
}
