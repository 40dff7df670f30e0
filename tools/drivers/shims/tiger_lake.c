// A no-op shim for an Intel Tiger Lake GPU (Xe-LP, 96 execution units), which Debian's Mesa does not ship.
//
// It is preloaded before one of Mesa's shims. That one supplies the render node and the sync objects, and this one
// gives the node Intel's name and answers the i915 driver's requests.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <i915_drm.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xf86drm.h>

#define REAL(function) ((typeof(&function))dlsym(RTLD_NEXT, #function))

enum { SUBSLICES = 6, UNITS_PER_SUBSLICE = 16, TIMESTAMP_HERTZ = 19200000 };
static const uint64_t MEMORY_BYTES = 16ull << 30;
static const uint64_t ADDRESS_SPACE_BYTES = 1ull << 48;
// Every buffer is mapped at this offset of the node, which no real file has.
static const off64_t BUFFER_OFFSET = 1ll << 60;

int drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int room) {
    static drmPciBusInfo slot = {.dev = 2};
    static drmPciDeviceInfo identity = {.vendor_id = 0x8086, .device_id = 0x9a49};
    int count = REAL(drmGetDevices2)(flags, devices, room);
    for (int i = 0; devices && i < count; i++) {
        devices[i]->bustype = DRM_BUS_PCI;
        devices[i]->businfo.pci = &slot;
        devices[i]->deviceinfo.pci = &identity;
    }
    return count;
}

int drmGetDevice2(int node, uint32_t flags, drmDevicePtr *device) {
    return drmGetDevices2(flags, device, 1) == 1 ? 0 : -ENODEV;
}

drmVersionPtr drmGetVersion(int node) {
    drmVersionPtr version = REAL(drmGetVersion)(node);
    if (version) {
        free(version->name);
        version->name = strdup("i915");
        version->name_len = strlen(version->name);
    }
    return version;
}

void *mmap64(void *address, size_t bytes, int protection, int flags, int file, off64_t offset) {
    if (offset >= BUFFER_OFFSET)
        return REAL(mmap64)(address, bytes, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return REAL(mmap64)(address, bytes, protection, flags, file, offset);
}

// A query with no room asks only for the size.
static void reply(struct drm_i915_query_item *item, const void *answer, size_t bytes) {
    if (item->length > 0)
        memcpy((void *)item->data_ptr, answer, bytes);
    item->length = bytes;
}

static void reply_with_topology(struct drm_i915_query_item *item) {
    struct {
        struct drm_i915_query_topology_info header;
        uint8_t slice_mask;
        uint8_t subslice_mask;
        uint16_t unit_masks[SUBSLICES];
    } topology = {
        .header = {.max_slices = 1,
                   .max_subslices = SUBSLICES,
                   .max_eus_per_subslice = UNITS_PER_SUBSLICE,
                   .subslice_offset = 1,
                   .subslice_stride = 1,
                   .eu_offset = 2,
                   .eu_stride = sizeof(uint16_t)},
        .slice_mask = 1,
        .subslice_mask = (1 << SUBSLICES) - 1,
    };
    memset(topology.unit_masks, 0xff, sizeof topology.unit_masks);
    reply(item, &topology, sizeof topology);
}

static void reply_with_engines(struct drm_i915_query_item *item) {
    struct {
        struct drm_i915_query_engine_info header;
        struct drm_i915_engine_info engine;
    } engines = {.header.num_engines = 1, .engine.engine.engine_class = I915_ENGINE_CLASS_RENDER};
    reply(item, &engines, sizeof engines);
}

static void reply_with_memory(struct drm_i915_query_item *item) {
    struct {
        struct drm_i915_query_memory_regions header;
        struct drm_i915_memory_region_info region;
    } memory = {
        .header.num_regions = 1,
        .region = {.region.memory_class = I915_MEMORY_CLASS_SYSTEM,
                   .probed_size = MEMORY_BYTES,
                   .unallocated_size = MEMORY_BYTES},
    };
    reply(item, &memory, sizeof memory);
}

static void answer_query(struct drm_i915_query *query) {
    struct drm_i915_query_item *items = (void *)query->items_ptr;
    for (uint32_t i = 0; i < query->num_items; i++) {
        if (items[i].query_id == DRM_I915_QUERY_TOPOLOGY_INFO)
            reply_with_topology(&items[i]);
        else if (items[i].query_id == DRM_I915_QUERY_ENGINE_INFO)
            reply_with_engines(&items[i]);
        else if (items[i].query_id == DRM_I915_QUERY_MEMORY_REGIONS)
            reply_with_memory(&items[i]);
        else
            items[i].length = -EINVAL;
    }
}

static int parameter(int name) {
    switch (name) {
    case I915_PARAM_MMAP_GTT_VERSION:
        return 4; // The first with DRM_I915_GEM_MMAP_OFFSET.
    case I915_PARAM_CS_TIMESTAMP_FREQUENCY:
        return TIMESTAMP_HERTZ;
    default:
        return 1; // Nearly all others ask whether the kernel has a feature.
    }
}

static uint32_t new_handle(void) {
    static atomic_uint handles;
    return ++handles;
}

// Any request that is not named here succeeds and does nothing.
static void answer_i915(unsigned command, void *argument) {
    switch (command) {
    case DRM_I915_GETPARAM: {
        drm_i915_getparam_t *request = argument;
        *request->value = parameter(request->param);
        break;
    }
    case DRM_I915_QUERY:
        answer_query(argument);
        break;
    case DRM_I915_GEM_CREATE:
    case DRM_I915_GEM_CREATE_EXT:
        ((struct drm_i915_gem_create *)argument)->handle = new_handle();
        break;
    case DRM_I915_GEM_USERPTR:
        ((struct drm_i915_gem_userptr *)argument)->handle = new_handle();
        break;
    case DRM_I915_GEM_MMAP_GTT: // DRM_IOCTL_I915_GEM_MMAP_OFFSET has this number too.
        ((struct drm_i915_gem_mmap_offset *)argument)->offset = BUFFER_OFFSET;
        break;
    case DRM_I915_GEM_CONTEXT_CREATE:
        ((struct drm_i915_gem_context_create *)argument)->ctx_id = new_handle();
        break;
    case DRM_I915_GEM_CONTEXT_GETPARAM: {
        struct drm_i915_gem_context_param *request = argument;
        request->value = request->param == I915_CONTEXT_PARAM_GTT_SIZE ? ADDRESS_SPACE_BYTES : 0;
        break;
    }
    }
}

int ioctl(int file, unsigned long request, void *argument) {
    unsigned number = _IOC_NR(request);
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE)
        return REAL(ioctl)(file, request, argument);
    // The shim below does not know our handles.
    if (number == _IOC_NR(DRM_IOCTL_GEM_CLOSE))
        return 0;
    if (number < DRM_COMMAND_BASE || number >= DRM_COMMAND_END)
        return REAL(ioctl)(file, request, argument);
    answer_i915(number - DRM_COMMAND_BASE, argument);
    return 0;
}
