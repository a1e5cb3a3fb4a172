// CUDA's math functions and intrinsics, on the host's math library.
#pragma once

#define EMULATOR_UNARY(name)                                                                       \
    inline double name(double x) { return __builtin_##name(x); }                                   \
    inline float name(float x) { return __builtin_##name##f(x); }                                  \
    inline float name##f(float x) { return name(x); }                                              \
    template <class Integer> double name(Integer x) { return name(double(x)); }
#define EMULATOR_BINARY(name)                                                                      \
    inline double name(double x, double y) { return __builtin_##name(x, y); }                      \
    inline float name(float x, float y) { return __builtin_##name##f(x, y); }                      \
    inline float name##f(float x, float y) { return name(x, y); }                                  \
    template <class X, class Y> double name(X x, Y y) { return name(double(x), double(y)); }

// clang-format off
EMULATOR_UNARY(sqrt)  EMULATOR_UNARY(cbrt)  EMULATOR_UNARY(fabs)   EMULATOR_UNARY(erf)
EMULATOR_UNARY(exp)   EMULATOR_UNARY(exp2)  EMULATOR_UNARY(expm1)
EMULATOR_UNARY(log)   EMULATOR_UNARY(log2)  EMULATOR_UNARY(log10)  EMULATOR_UNARY(log1p)
EMULATOR_UNARY(sin)   EMULATOR_UNARY(cos)   EMULATOR_UNARY(tan)
EMULATOR_UNARY(asin)  EMULATOR_UNARY(acos)  EMULATOR_UNARY(atan)
EMULATOR_UNARY(sinh)  EMULATOR_UNARY(cosh)  EMULATOR_UNARY(tanh)
EMULATOR_UNARY(floor) EMULATOR_UNARY(ceil)  EMULATOR_UNARY(trunc)
EMULATOR_UNARY(round) EMULATOR_UNARY(rint)  EMULATOR_UNARY(nearbyint)
EMULATOR_BINARY(fmin) EMULATOR_BINARY(fmax) EMULATOR_BINARY(fmod)  EMULATOR_BINARY(copysign)
EMULATOR_BINARY(pow)  EMULATOR_BINARY(atan2) EMULATOR_BINARY(hypot)
// clang-format on

inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline float fmaf(float x, float y, float z) { return fma(x, y, z); }
template <class X, class Y, class Z> double fma(X x, Y y, Z z) { return __builtin_fma(x, y, z); }
template <class T> T rsqrt(T x) { return 1 / sqrt(x); }
template <class T> T rcbrt(T x) { return 1 / __builtin_cbrtl(x); }
inline float rsqrtf(float x) { return rsqrt(x); }
inline float rcbrtf(float x) { return rcbrt(x); }
template <class T> void sincos(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }
inline void sincosf(float x, float* sine, float* cosine) { sincos(x, sine, cosine); }
inline double nan(const char*) { return __builtin_nan(""); }
inline float nanf(const char*) { return __builtin_nanf(""); }
template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class T> bool isinf(T x) { return __builtin_isinf(x); }
template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }
template <class T> bool signbit(T x) { return __builtin_signbit(x); }

template <class T> T abs(T x) { return x <= 0 ? 0 - x : x; }
// Like fmin and fmax, these two drop a NaN.
template <class X, class Y> auto min(X x, Y y) { return y < x || x != x ? y : x; }
template <class X, class Y> auto max(X x, Y y) { return y > x || x != x ? y : x; }

inline float __fdividef(float x, float y) { return x / y; }
inline float __sinf(float x) { return sin(x); }
inline float __cosf(float x) { return cos(x); }
inline float __tanf(float x) { return tan(x); }
inline float __expf(float x) { return exp(x); }
inline float __logf(float x) { return log(x); }
inline float __log2f(float x) { return log2(x); }
inline float __powf(float x, float y) { return pow(x, y); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline void __sincosf(float x, float* sine, float* cosine) { sincos(x, sine, cosine); }

#define EMULATOR_ROUNDED(prefix, T)                                                                \
    inline T prefix##add_rn(T x, T y) { return x + y; }                                            \
    inline T prefix##sub_rn(T x, T y) { return x - y; }                                            \
    inline T prefix##mul_rn(T x, T y) { return x * y; }                                            \
    inline T prefix##div_rn(T x, T y) { return x / y; }                                            \
    inline T prefix##rcp_rn(T x) { return 1 / x; }                                                 \
    inline T prefix##sqrt_rn(T x) { return sqrt(x); }
EMULATOR_ROUNDED(__f, float)
EMULATOR_ROUNDED(__d, double)
inline float __frsqrt_rn(float x) { return rsqrt(double(x)); }
inline float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

inline unsigned __umulhi(unsigned x, unsigned y) { return (1ull * x * y) >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
    return (static_cast<unsigned __int128>(x) * y) >> 64;
}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double(1ull * unsigned(high) << 32 | unsigned(low));
}
