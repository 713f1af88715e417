/* A stand-in libamdhip64.so. The bindings look each function up by name. */
#include "stand_in.h"

/* The offset is that of gcnArchName in hipDeviceProp_tR0600. */
enum { L2_CACHE_SIZE = 19, ARCH_NAME_OFFSET = 1160 };

static const Attribute attributes[] = {
    {5, {1500000, 0}},        /* ClockRate */
    {16, {0, 1}},             /* Integrated */
    {L2_CACHE_SIZE, {40 << 20, 4 << 20}},
    {23, {9, 11}},            /* ComputeCapabilityMajor */
    {26, {1000, 500}},        /* MaxBlockDimX */
    {27, {900, 400}},         /* MaxBlockDimY */
    {28, {64, 32}},           /* MaxBlockDimZ */
    {56, {1024, 512}},        /* MaxThreadsPerBlock */
    {59, {4096, 128}},        /* MemoryBusWidth */
    {60, {2000000, 1000000}}, /* MemoryClockRate */
    {61, {4, 0}},             /* ComputeCapabilityMinor */
    {63, {100, 20}},          /* MultiprocessorCount */
    {74, {49152, 16384}},     /* MaxSharedMemoryPerBlock */
    {87, {64, 32}},           /* WarpSize */
    {0},
};

int hipGetDeviceCount(int *count) { *count = device_count(); return start(); }
int hipDriverGetVersion(int *version) { *version = 70151831; return SUCCESS; }
int hipDeviceGetName(char *name, int length, int device) { return device_name(name, length, device); }
int hipDeviceTotalMem(size_t *bytes, int device) { return total_memory(bytes, device); }
int hipDeviceGetAttribute(int *value, int number, int device) {
    return look_up(attributes, L2_CACHE_SIZE, value, number, device);
}
int hipGetDevicePropertiesR0600(char *properties, int device) {
    strcpy(properties + ARCH_NAME_OFFSET, device ? "gfx1100" : "gfx942:sramecc+:xnack-");
    return SUCCESS;
}
