// Work-group copies between global and local memory. An element is `units` pieces of the size in the
// function's name, and the stride applies to the global side.

#define ASYNC_COPY(direction, bytes, T, TO, FROM, to_stride, from_stride)                            \
    void __async_copy_##direction##_##bytes(TO T *to, const FROM T *from, uint units, size_t count,  \
                                            size_t stride) {                                         \
        uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);                      \
        for (uint i = get_local_linear_id(); i < (uint)count * units; i += items) {                  \
            size_t element = i / units;                                                              \
            size_t unit = i % units;                                                                 \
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

// cl_khr_extended_async_copies. Offsets, lengths and areas count elements of `bytes` each.
#define BOX_COPIES(direction, TO, FROM)                                                              \
    event_t __copy_3d_##direction(TO uchar *to, size_t to_offset, const FROM uchar *from,            \
                                  size_t from_offset, size_t bytes, size_t width, size_t lines,      \
                                  size_t planes, size_t from_line, size_t from_area, size_t to_line, \
                                  size_t to_area, event_t event) {                                   \
        uint unit = ((size_t)to | (size_t)from | bytes) % 4 ? 1 : 4;                                 \
        uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);                      \
        uint row = (uint)(width * bytes) / unit;                                                     \
        uint count = row * (uint)(lines * planes);                                                   \
        for (uint i = get_local_linear_id(); i < count; i += items) {                                \
            uint x = i % row * unit;                                                                 \
            uint y = i / row % (uint)lines;                                                          \
            uint z = i / row / (uint)lines;                                                          \
            TO uchar *target = to + (to_offset + y * to_line + z * to_area) * bytes + x;             \
            const FROM uchar *source = from + (from_offset + y * from_line + z * from_area) * bytes + x; \
            if (unit == 4)                                                                           \
                *(TO uint *)target = *(const FROM uint *)source;                                     \
            else                                                                                     \
                *target = *source;                                                                   \
        }                                                                                            \
        return event;                                                                                \
    }                                                                                                \
    event_t __copy_2d_##direction(TO uchar *to, size_t to_offset, const FROM uchar *from,            \
                                  size_t from_offset, size_t bytes, size_t width, size_t lines,      \
                                  size_t from_line, size_t to_line, event_t event) {                 \
        return __copy_3d_##direction(to, to_offset, from, from_offset, bytes, width, lines, 1,       \
                                     from_line, 0, to_line, 0, event);                               \
    }
BOX_COPIES(to_local, local, global)
BOX_COPIES(to_global, global, local)
