// The little of the C library that CUDA offers to device code.
extern "C" int printf(const char *format, ...);
SPRY_DEFAULT void *memcpy(void *to, const void *from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
SPRY_DEFAULT void *memset(void *to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }

#ifdef NDEBUG
#define assert(condition) void(0)
#else
#define assert(condition) ((condition) ? void(0) : ::spry::leave(::spry::failed_assertion))
#endif
