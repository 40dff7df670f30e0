// Work-group copies between global and local memory. An element is `units` pieces of the size in the
// function's name, and the stride applies to the global side.

#define ASYNC_COPY(direction, bytes, T, TO, FROM, to_stride, from_stride)                            \
    void __async_copy_##direction##_##bytes(TO T *to, const FROM T *from, uint units, size_t count,  \
                                            size_t stride) {                                         \
        uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);                      \
        for (uint i = get_local_linear_id(); i < (uint)count * units; i += items) {                  \
            size_t element = i / units, unit = i % units;                                            \
            to[element * to_stride * units + unit] = from[element * from_stride * units + unit];     \
        }                                                                                            \
    }

#define ASYNC_COPIES(bytes, T)                                                                       \
    ASYNC_COPY(to_local, bytes, T, local, global, 1, stride)                                         \
    ASYNC_COPY(to_global, bytes, T, global, local, stride, 1)

ASYNC_COPIES(1, uchar)
ASYNC_COPIES(2, ushort)
ASYNC_COPIES(4, uint)
ASYNC_COPIES(8, uint2)
ASYNC_COPIES(16, uint4)
