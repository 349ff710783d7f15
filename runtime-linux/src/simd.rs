//! Finds the vector instructions that both the processor and the kernel support.

#![allow(unsafe_code)]

use tickgate_core::pricing::SimdLevel;

/// The widest level that this machine can run.
pub fn best() -> SimdLevel {
    avx512().or_else(avx2).or(SimdLevel::neon()).unwrap_or(SimdLevel::SCALAR)
}

/// AVX2 with FMA, if this machine can run it.
pub fn avx2() -> Option<SimdLevel> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the standard library reports AVX2 only if the kernel has enabled its registers.
        return unsafe { SimdLevel::avx2() };
    }
    None
}

/// AVX-512, if this machine can run it.
pub fn avx512() -> Option<SimdLevel> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the standard library reports AVX-512 only if the kernel has enabled its registers.
        return unsafe { SimdLevel::avx512() };
    }
    None
}
