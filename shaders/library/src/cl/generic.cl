// Casts from generic pointers, for modules that call them by name.

global void *__generic_to_global(void *pointer) { return to_global(pointer); }
local void *__generic_to_local(void *pointer) { return to_local(pointer); }
private void *__generic_to_private(void *pointer) { return to_private(pointer); }

// For `mem_fence` and its weaker forms, where clang leaves them as calls.
void __mem_fence(uint flags) { mem_fence(flags); }
