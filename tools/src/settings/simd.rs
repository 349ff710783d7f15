//! The flag that chooses vector instructions. It changes no bit of a result, so no file records it.

use anyhow::Context;
use tickgate_core::pricing::SimdLevel;
use tickgate_linux::simd;

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct Simd {
    /// The vector instructions to use. They change the speed, never a price
    #[arg(long, value_enum, default_value_t, help_heading = "Pricing")]
    simd: Choice,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default)]
enum Choice {
    #[default]
    Auto,
    Scalar,
    Avx2,
    Avx512,
}

impl Simd {
    pub fn level(self) -> anyhow::Result<SimdLevel> {
        let lacks = |name| format!("this machine cannot run {name}: use --simd auto");
        match self.simd {
            Choice::Auto => Ok(simd::best()),
            Choice::Scalar => Ok(SimdLevel::SCALAR),
            Choice::Avx2 => simd::avx2().with_context(|| lacks("AVX2")),
            Choice::Avx512 => simd::avx512().with_context(|| lacks("AVX-512")),
        }
    }
}
