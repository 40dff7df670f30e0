// What Tuff adds to OpenCL's API, for applications that link it in place of libOpenCL.
#ifndef TUFF_H
#define TUFF_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Gives a TUFF_* setting this value, in place of the environment's. Both strings are UTF-8, and an empty value is none.
// Call it before any other OpenCL function.
//
// Returns CL_SUCCESS, CL_INVALID_VALUE for a null pointer or an unknown name, or CL_INVALID_OPERATION if the setting has
// been set or read already.
int32_t clSetSettingTUFF(const char *name, const char *value);

#ifdef __cplusplus
}
#endif

#endif
