// A Vulkan layer that prints what the driver made of each compute pipeline:
//
//   pipeline RESULT
//   statistic NAME=VALUE     one line for each
//   code TEXT                one line for each of the machine code's
//
// It also does what a no-op shim does not: it answers timestamp queries, and shares memory and semaphores.
// Every instance and device of a process must have the same layers and driver below it.
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan.h>

#define EXTENSION VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME
#define FEATURES_TYPE VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR

static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;
static VkInstance newest_instance;
static bool has_statistics;

#define OF_INSTANCE(instance, name) ((PFN_##name)next_instance_function(instance, #name))
#define OF_DEVICE(device, name) ((PFN_##name)next_device_function(device, #name))

static void *find_in_chain(const void *chain, VkStructureType type) {
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return (void *)link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                VkInstance *instance) {
    VkLayerInstanceCreateInfo *loader = (void *)info;
    do
        loader = find_in_chain(loader->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (loader->function != VK_LAYER_LINK_INFO);
    next_instance_function = loader->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    loader->u.pLayerInfo = loader->u.pLayerInfo->pNext;

    VkResult result = OF_INSTANCE(NULL, vkCreateInstance)(info, allocator, instance);
    if (result == VK_SUCCESS)
        newest_instance = *instance;
    return result;
}

static bool offers_statistics(VkPhysicalDevice gpu) {
    VkExtensionProperties offered[1024];
    uint32_t count = 1024;
    OF_INSTANCE(newest_instance, vkEnumerateDeviceExtensionProperties)(gpu, NULL, &count, offered);
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(offered[i].extensionName, EXTENSION) == 0)
            return true;
    return false;
}

static VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *given,
                              const VkAllocationCallbacks *allocator, VkDevice *device) {
    VkLayerDeviceCreateInfo *loader = (void *)given;
    do
        loader = find_in_chain(loader->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (loader->function != VK_LAYER_LINK_INFO);
    next_device_function = loader->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    loader->u.pLayerInfo = loader->u.pLayerInfo->pNext;

    VkDeviceCreateInfo info = *given;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR features = {FEATURES_TYPE, (void *)info.pNext, VK_TRUE};
    const char *extensions[info.enabledExtensionCount + 1];
    has_statistics = offers_statistics(gpu);
    if (has_statistics) {
        // Drivers take an extension that is named twice, and the validation layer above does not see it.
        memcpy(extensions, info.ppEnabledExtensionNames, info.enabledExtensionCount * sizeof *extensions);
        extensions[info.enabledExtensionCount++] = EXTENSION;
        info.ppEnabledExtensionNames = extensions;
        if (!find_in_chain(info.pNext, FEATURES_TYPE))
            info.pNext = &features;
    }
    return OF_INSTANCE(newest_instance, vkCreateDevice)(gpu, &info, allocator, device);
}

static void print_statistics(VkDevice device, const VkPipelineExecutableInfoKHR *shader) {
    VkPipelineExecutableStatisticKHR statistics[64];
    uint32_t count = 64;
    for (uint32_t i = 0; i < count; i++)
        statistics[i] = (VkPipelineExecutableStatisticKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    if (OF_DEVICE(device, vkGetPipelineExecutableStatisticsKHR)(device, shader, &count, statistics) < 0)
        return;
    for (uint32_t i = 0; i < count; i++) {
        VkPipelineExecutableStatisticFormatKHR format = statistics[i].format;
        if (format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR ||
            format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
            printf("statistic %s=%" PRId64 "\n", statistics[i].name, statistics[i].value.i64);
    }
}

// A driver lists its forms of the shader in the order that it made them, so the last is the machine code.
static void print_machine_code(VkDevice device, const VkPipelineExecutableInfoKHR *shader) {
    PFN_vkGetPipelineExecutableInternalRepresentationsKHR get =
        OF_DEVICE(device, vkGetPipelineExecutableInternalRepresentationsKHR);
    VkPipelineExecutableInternalRepresentationKHR forms[8];
    uint32_t count = 8;
    for (uint32_t i = 0; i < count; i++)
        forms[i] = (VkPipelineExecutableInternalRepresentationKHR){
            VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR};
    if (get(device, shader, &count, forms) < 0 || count == 0)
        return;
    char *text = calloc(forms[count - 1].dataSize + 1, 1);
    forms[count - 1].pData = text;
    get(device, shader, &count, forms);
    char *rest;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        printf("code %s\n", line);
    free(text);
}

static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                 const VkComputePipelineCreateInfo *given, const VkAllocationCallbacks *allocator,
                                 VkPipeline *pipelines) {
    VkComputePipelineCreateInfo infos[count];
    for (uint32_t i = 0; i < count; i++) {
        infos[i] = given[i];
        if (has_statistics)
            infos[i].flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                              VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    }
    VkResult result = OF_DEVICE(device, vkCreateComputePipelines)(device, cache, count, infos, allocator, pipelines);

    flockfile(stdout);
    for (uint32_t i = 0; i < count; i++) {
        VkPipelineExecutableInfoKHR shader = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, NULL, pipelines[i]};
        // An application may be in the middle of a line.
        printf("\npipeline %d\n", result);
        if (result == VK_SUCCESS && has_statistics) {
            print_statistics(device, &shader);
            print_machine_code(device, &shader);
        }
    }
    fflush(stdout);
    funlockfile(stdout);
    return result;
}

// Every timestamp is 1, and so is every word that says whether one is available.
static VkResult get_query_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t size,
                                  void *results, VkDeviceSize stride, VkQueryResultFlags flags) {
    size_t word = flags & VK_QUERY_RESULT_64_BIT ? 8 : 4;
    size_t words = flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT ? 2 : 1;
    for (uint32_t query = 0; query < count; query++)
        for (size_t i = 0; i < words; i++)
            memcpy((char *)results + query * stride + i * word, &(uint64_t){1}, word);
    return VK_SUCCESS;
}

// No memory has contents that matter and no wait blocks, so any file can stand for memory or for a semaphore.
static VkResult export_file(VkDevice device, const void *info, int *file) {
    *file = open("/dev/null", O_RDWR | O_CLOEXEC);
    return VK_SUCCESS;
}

static VkResult import_semaphore(VkDevice device, const VkImportSemaphoreFdInfoKHR *info) {
    close(info->fd);
    return VK_SUCCESS;
}

// An import becomes a new allocation.
static VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    VkImportMemoryFdInfoKHR *import = find_in_chain(info->pNext, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
    if (!import)
        return OF_DEVICE(device, vkAllocateMemory)(device, info, allocator, memory);

    VkBaseOutStructure *before = (void *)info;
    while (before->pNext != (void *)import)
        before = before->pNext;
    before->pNext = (void *)import->pNext;
    VkResult result = OF_DEVICE(device, vkAllocateMemory)(device, info, allocator, memory);
    before->pNext = (void *)import;
    if (result == VK_SUCCESS)
        close(import->fd);
    return result;
}

#define INTERCEPT(vulkan_name, function) \
    if (strcmp(name, #vulkan_name) == 0) \
    return (PFN_vkVoidFunction)function

PFN_vkVoidFunction statistics_device_function(VkDevice device, const char *name) {
    INTERCEPT(vkGetDeviceProcAddr, statistics_device_function);
    INTERCEPT(vkCreateComputePipelines, create_pipelines);
    INTERCEPT(vkGetQueryPoolResults, get_query_results);
    INTERCEPT(vkGetMemoryFdKHR, export_file);
    INTERCEPT(vkGetSemaphoreFdKHR, export_file);
    INTERCEPT(vkImportSemaphoreFdKHR, import_semaphore);
    INTERCEPT(vkAllocateMemory, allocate_memory);
    return next_device_function(device, name);
}

PFN_vkVoidFunction statistics_instance_function(VkInstance instance, const char *name) {
    INTERCEPT(vkGetInstanceProcAddr, statistics_instance_function);
    INTERCEPT(vkCreateInstance, create_instance);
    INTERCEPT(vkCreateDevice, create_device);
    return next_instance_function ? next_instance_function(instance, name) : NULL;
}
