#pragma once

#include <cstdint>
#include <cstring>

namespace querist {

/// Sixteen bytes, which fit any processor's vector register. A comparison gives -1 or 0 in each lane.
using Bytes [[gnu::vector_size(16)]] = std::int8_t;

inline Bytes load_bytes(const char* from) {
  Bytes bytes;
  std::memcpy(&bytes, from, sizeof(bytes));
  return bytes;
}

inline void store_bytes(void* to, Bytes bytes) { std::memcpy(to, &bytes, sizeof(bytes)); }

inline Bytes within(Bytes bytes, std::int8_t low, std::int8_t high) {
  return (bytes >= low) & (bytes <= high);
}

}  // namespace querist
