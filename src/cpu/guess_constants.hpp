#pragma once

// Written by scripts/function_constants.py. Polynomials have their lowest coefficient first.

#include "core/portable.hpp"

// clang-format off
namespace vexact::detail::cpu::guesses {

/// ln 2, as a sum
inline constexpr f32 ln2[] = {
    0x1.62e43p-1F, -0x1.05c61p-29F,
};

/// (e^t - 1 - t) / t^2 on [-0.01085, 0.01085], with a relative error of 2^-27.4
inline constexpr f32 exp_tail[] = {
    0x1p-1F, 0x1.5555b8p-3F, 0x1.555598p-5F,
};

/// 2^(j / 32)
inline constexpr f32 powers_of_two[] = {
    0x1p+0F, 0x1.059b0ep+0F, 0x1.0b5586p+0F, 0x1.11301ep+0F, 0x1.172b84p+0F, 0x1.1d4874p+0F, 0x1.2387a6p+0F,
    0x1.29e9ep+0F, 0x1.306fep+0F, 0x1.371a74p+0F, 0x1.3dea64p+0F, 0x1.44e086p+0F, 0x1.4bfdaep+0F, 0x1.5342b6p+0F,
    0x1.5ab07ep+0F, 0x1.6247ecp+0F, 0x1.6a09e6p+0F, 0x1.71f75ep+0F, 0x1.7a1148p+0F, 0x1.82589ap+0F, 0x1.8ace54p+0F,
    0x1.93737cp+0F, 0x1.9c4918p+0F, 0x1.a5503cp+0F, 0x1.ae89fap+0F, 0x1.b7f77p+0F, 0x1.c199bep+0F, 0x1.cb720ep+0F,
    0x1.d5818ep+0F, 0x1.dfc974p+0F, 0x1.ea4afap+0F, 0x1.f50766p+0F,
};

/// ln(2^(j / 32) / powers_of_two[j])
inline constexpr f32 power_shortfalls[] = {
    0x0p+0F, -0x1.947416p-25F, 0x1.8d96d4p-25F, -0x1.dda2fep-25F, -0x1.9c0c22p-27F, -0x1.a2fbb4p-25F, 0x1.964902p-25F,
    -0x1.2b0dbcp-25F, 0x1.125002p-25F, -0x1.cde8cep-26F, 0x1.370be4p-25F, 0x1.336de2p-30F, -0x1.0a3552p-25F,
    -0x1.c541b6p-26F, -0x1.00d8acp-27F, -0x1.6cb284p-25F, 0x1.26055cp-26F, 0x1.8b2bb8p-26F, -0x1.05cb44p-25F,
    -0x1.1c2142p-26F, 0x1.67a1cap-28F, -0x1.348e56p-25F, 0x1.a3b5e4p-28F, -0x1.0b7ec8p-25F, -0x1.f9c306p-27F,
    -0x1.e4c886p-26F, -0x1.6961b4p-28F, -0x1.b5151ep-28F, -0x1.a5217cp-28F, -0x1.ab7132p-26F, 0x1.61428ep-28F,
    -0x1.2ad5f8p-27F,
};

/// ln 2, as a multiple of 2^-17 and the rest
inline constexpr f32 coarse_ln2[] = {
    0x1.62e4p-1F, 0x1.7f7d1cp-20F,
};

/// (ln(1 + t) - t + t^2 / 2) / t^3 on [-0.026, 0.026], with a relative error of 2^-23.9
inline constexpr f32 log_tail[] = {
    0x1.555554p-2F, -0x1p-2F, 0x1.99cc42p-3F, -0x1.5581a8p-3F,
};

/// Short inverses of the 32 f32 from 3 / 4 on whose last 18 bits are 0
inline constexpr f32 inverses[] = {
    0x1.58p+0F, 0x1.5p+0F, 0x1.48p+0F, 0x1.4p+0F, 0x1.38p+0F, 0x1.38p+0F, 0x1.3p+0F, 0x1.28p+0F, 0x1.28p+0F, 0x1.2p+0F,
    0x1.18p+0F, 0x1.18p+0F, 0x1.1p+0F, 0x1.1p+0F, 0x1.08p+0F, 0x1p+0F, 0x1p+0F, 0x1.fp-1F, 0x1.ep-1F, 0x1.d8p-1F,
    0x1.c8p-1F, 0x1.b8p-1F, 0x1.bp-1F, 0x1.a8p-1F, 0x1.98p-1F, 0x1.9p-1F, 0x1.88p-1F, 0x1.8p-1F, 0x1.78p-1F, 0x1.7p-1F,
    0x1.68p-1F, 0x1.6p-1F,
};

/// -ln(inverses[j]), as a multiple of 2^-17
inline constexpr f32 coarse_logs[] = {
    -0x1.2e8ep-2F, -0x1.1676p-2F, -0x1.fb9p-3F, -0x1.c9p-3F, -0x1.9524p-3F, -0x1.9524p-3F, -0x1.5ff4p-3F, -0x1.2954p-3F,
    -0x1.2954p-3F, -0x1.e27p-4F, -0x1.6f1p-4F, -0x1.6f1p-4F, -0x1.f0ap-5F, -0x1.f0ap-5F, -0x1.f82p-6F, 0x0p+0F, 0x0p+0F,
    0x1.041p-5F, 0x1.0858p-4F, 0x1.4d3p-4F, 0x1.da7p-4F, 0x1.366p-3F, 0x1.5bf4p-3F, 0x1.823cp-3F, 0x1.d104p-3F,
    0x1.f99p-3F, 0x1.1178p-2F, 0x1.2696p-2F, 0x1.3c26p-2F, 0x1.522ap-2F, 0x1.68acp-2F, 0x1.7fbp-2F,
};

/// The rest of that
inline constexpr f32 fine_logs[] = {
    -0x1.5d708ep-21F, 0x1.aa2a2cp-21F, -0x1.86d5e4p-19F, 0x1.070cacp-20F, -0x1.a9cf46p-19F, -0x1.a9cf46p-19F,
    0x1.f1eb0ep-20F, -0x1.2f82p-19F, -0x1.2f82p-19F, -0x1.db8abcp-22F, 0x1.6ba8d4p-19F, 0x1.6ba8d4p-19F,
    -0x1.86008cp-20F, -0x1.86008cp-20F, -0x1.361cfp-19F, 0x0p+0F, 0x0p+0F, 0x1.76279ep-19F, 0x1.8b59e4p-20F,
    0x1.15d208p-20F, 0x1.3b1c22p-19F, -0x1.a7f538p-22F, 0x1.ad50f6p-25F, 0x1.6551a4p-23F, -0x1.01b354p-20F,
    0x1.c6cb3cp-19F, 0x1.d044fcp-19F, 0x1.089a6ep-21F, -0x1.b1199ap-19F, 0x1.c0e714p-19F, 0x1.07d38ep-19F,
    -0x1.7109fap-20F,
};

}  // namespace vexact::detail::cpu::guesses
// clang-format on
