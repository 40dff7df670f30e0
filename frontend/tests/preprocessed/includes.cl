#define str(v) #v
#define header(name) str(name.h)
#include "once.h"
#include "./once.h"
#include header(again)
#include "again.h" // a comment
__LINE__ \
__LINE__ __COUNTER__ __COUNTER__
#line 100 "other.cl"
__LINE__ __FILE__
#define X 1
#pragma push_macro("X")
#undef X
X
#pragma pop_macro("X")
X spl\
iced ??( ??)
// gives:
once again again 7 8 0 1 100 "other.cl" X 1 spliced [ ]
