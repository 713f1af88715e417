/* A stand-in libcuda.so.1. The bindings ask for every function through cuGetProcAddress_v2. */
#include "stand_in.h"

enum { L2_CACHE_SIZE = 38, STUB_LIBRARY = 34, FIRST_HANDLE = 7 };

static const Attribute attributes[] = {
    {1, {1024, 512}},         /* MAX_THREADS_PER_BLOCK */
    {2, {1000, 500}},         /* MAX_BLOCK_DIM_X */
    {3, {900, 400}},          /* MAX_BLOCK_DIM_Y */
    {4, {64, 32}},            /* MAX_BLOCK_DIM_Z */
    {8, {49152, 16384}},      /* MAX_SHARED_MEMORY_PER_BLOCK */
    {10, {32, 32}},           /* WARP_SIZE */
    {13, {1500000, 0}},       /* CLOCK_RATE */
    {16, {100, 20}},          /* MULTIPROCESSOR_COUNT */
    {18, {0, 1}},             /* INTEGRATED */
    {36, {2000000, 1000000}}, /* MEMORY_CLOCK_RATE */
    {37, {4096, 128}},        /* GLOBAL_MEMORY_BUS_WIDTH */
    {L2_CACHE_SIZE, {40 << 20, 4 << 20}},
    {75, {9, 8}},             /* COMPUTE_CAPABILITY_MAJOR */
    {76, {0, 7}},             /* COMPUTE_CAPABILITY_MINOR */
    {0},
};

static int init(unsigned flags) { return mode("stub") ? STUB_LIBRARY : start(); }
static int get_count(int *count) { *count = device_count(); return SUCCESS; }
static int get_version(int *version) { *version = 13020; return SUCCESS; }

/* Handles differ from ordinals, so that mixing the two up shows. */
static int get_device(int *handle, int ordinal) { *handle = ordinal + FIRST_HANDLE; return SUCCESS; }
static int get_name(char *name, int length, int handle) { return device_name(name, length, handle - FIRST_HANDLE); }
static int get_memory(size_t *bytes, int handle) { return total_memory(bytes, handle - FIRST_HANDLE); }
static int get_attribute(int *value, int number, int handle) {
    return look_up(attributes, L2_CACHE_SIZE, value, number, handle - FIRST_HANDLE);
}

static int needs_context(void) { record("context"); return UNKNOWN; }

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status);

static const struct { const char *name; void *function; } functions[] = {
    {"cuGetProcAddress", cuGetProcAddress_v2},
    {"cuInit", init},
    {"cuDeviceGetCount", get_count},
    {"cuDriverGetVersion", get_version},
    {"cuDeviceGet", get_device},
    {"cuDeviceGetName", get_name},
    {"cuDeviceTotalMem", get_memory},
    {"cuDeviceGetAttribute", get_attribute},
    {0},
};

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status) {
    *function = strstr(name, "Ctx") || strstr(name, "cuMem") ? needs_context : NULL;
    for (int i = 0; functions[i].name; i++) {
        if (!strcmp(functions[i].name, name)) *function = functions[i].function;
    }
    return SUCCESS;
}
