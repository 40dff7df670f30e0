// The one function of this library that Rust's own needs, for Wine before version 9.

#include <windows.h>

BOOLEAN NTAPI SystemFunction036(void *buffer, ULONG bytes);

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T bytes) { return SystemFunction036(buffer, bytes); }
