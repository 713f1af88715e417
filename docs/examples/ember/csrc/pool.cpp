#include <cstddef>
#include <cstdlib>

// The most device memory that the pool keeps for reuse, in bytes.
std::size_t pool_limit() {
    const char *megabytes = std::getenv("EMBER_POOL_MB");
    return static_cast<std::size_t>(megabytes ? std::atoi(megabytes) : 512) << 20;
}
