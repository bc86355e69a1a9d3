// Overloads that CUDA has and HIP lacks.
template <class = void> SPRY_FN void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
template <class = void> SPRY_FN void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
