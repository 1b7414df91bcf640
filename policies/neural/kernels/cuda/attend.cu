#include <bit>

#include "policies/neural/kernels/cuda/packs.cuh"
#include "policies/neural/kernels/cuda/threads.cuh"

// Decoding attention in two launches. In the first, a block takes one part of one sequence's keys, for one
// key head and a bundle of its query heads, so that each key and value is read once. The second joins the
// parts. Within a block, a team of threads takes a key, and each thread holds a slice of it.
namespace querist::neural {
namespace {

constexpr unsigned kAttendThreads = 128;
constexpr unsigned kSlice = AttendJob::kMostSize / kWarp;
/// The keys that a team loads before it uses any.
constexpr unsigned kInFlight = 4;

using Slice = std::array<float, kSlice>;
template <unsigned kBundle>
using PartScores = std::array<std::array<float, AttendJob::kPartKeys>, kBundle>;

/// A block's work, and a thread's place in it.
struct Part {
  std::int64_t key_head;
  /// The bundle's first query head, counted over all rows, and the number of heads that it really has.
  std::int64_t first_query;
  unsigned queries;
  std::int64_t number;
  const std::int32_t* slots;
  /// The number of keys, which is 0 beyond the sequence's end.
  unsigned keys;
  unsigned team;

  __device__ Part(const AttendJob& job, unsigned bundle, unsigned team_size) : team(team_size) {
    const std::int64_t bundles = divide_up(job.heads.group, bundle);
    const std::int64_t in_group = blockIdx.x % bundles * bundle;
    key_head = blockIdx.x / bundles % job.heads.key_heads;
    number = blockIdx.x / bundles / job.heads.key_heads % job.parts;
    const std::int64_t row = blockIdx.x / bundles / job.heads.key_heads / job.parts;
    first_query = (((row * job.heads.key_heads) + key_head) * job.heads.group) + in_group;
    queries = static_cast<unsigned>(std::min<std::int64_t>(job.heads.group - in_group, bundle));
    const std::int64_t first =
        std::min<std::int64_t>(job.starts[row] + (number * AttendJob::kPartKeys), job.starts[row + 1]);
    slots = job.slots + first;
    keys = static_cast<unsigned>(std::min(job.starts[row + 1] - first, std::int64_t{AttendJob::kPartKeys}));
  }

  [[nodiscard]] __device__ unsigned teams() const { return kAttendThreads / team; }
  /// The key that this thread's team takes on a turn of the round that starts at `first`.
  [[nodiscard]] __device__ unsigned key_of(unsigned first, unsigned turn) const {
    return first + (turn * teams()) + (threadIdx.x / team);
  }
  /// Where a query head's sums for this part go. Its largest score and its total weight follow them.
  [[nodiscard]] __device__ float* partial(const AttendJob& job, unsigned query) const {
    return job.partials + ((((first_query + query) * job.parts) + number) * (job.heads.size + 2));
  }
};

/// A slice as it is stored, which takes fewer registers.
template <typename Pack>
struct StoredSlice {
  std::array<Pack, kSlice / Pack::kSize> packs;

  /// Loads this thread's slice of a head. Beyond the head's size it repeats the last numbers: with a branch
  /// here, each load would wait for the one before it.
  __device__ void load(const void* heads, std::int64_t head, std::int64_t size, unsigned team) {
    const std::int64_t count = size / Pack::kStep;
#pragma unroll
    for (unsigned at = 0; at < kSlice / Pack::kSize; ++at) {
      const auto place = static_cast<std::int64_t>((threadIdx.x % team * packs.size()) + at);
      packs[at] = static_cast<const Pack*>(heads)[(head * count) + std::min(place, count - 1)];
    }
  }

  [[nodiscard]] __device__ Slice widened() const {
    Slice slice;
#pragma unroll
    for (unsigned at = 0; at < kSlice; ++at) {
      slice[at] = packs[at / Pack::kSize].widened()[at % Pack::kSize];
    }
    return slice;
  }
};

/// Loads a round of keys or values: `head` counts the key heads, and then the value heads. The last key
/// stands in for those beyond it, since an unused slot may hold NaN.
template <typename Pack>
__device__ std::array<StoredSlice<Pack>, kInFlight> load_round(const AttendJob& job, const Part& part,
                                                               std::int64_t head, unsigned first) {
  std::array<StoredSlice<Pack>, kInFlight> round;
#pragma unroll
  for (unsigned turn = 0; turn < kInFlight; ++turn) {
    const std::int64_t slot = part.slots[std::min(part.key_of(first, turn), part.keys - 1)];
    round[turn].load(job.memory, (slot * 2 * job.heads.key_heads) + head, job.heads.size, part.team);
  }
  return round;
}

/// Returns this thread's slice of a query. It is 0 beyond the head's size, so a key's repeats add nothing.
template <typename Pack>
__device__ Slice load_query(const AttendJob& job, const Part& part, unsigned query) {
  StoredSlice<Pack> stored;
  stored.load(job.queries, part.first_query + std::min(query, part.queries - 1), job.heads.size, part.team);
  Slice slice = stored.widened();
#pragma unroll
  for (unsigned at = 0; at < kSlice; ++at) {
    const std::int64_t place = (threadIdx.x % part.team * kSlice) + at;
    slice[at] = place < job.heads.size ? slice[at] : 0;
  }
  return slice;
}

template <typename Pack, unsigned kBundle>
__device__ void score_keys(const AttendJob& job, const Part& part, PartScores<kBundle>& scores) {
  std::array<Slice, kBundle> queries;
#pragma unroll
  for (unsigned query = 0; query < kBundle; ++query) {
    queries[query] = load_query<Pack>(job, part, query);
  }
  for (unsigned first = 0; first < part.keys; first += kInFlight * part.teams()) {
    const auto keys = load_round<Pack>(job, part, part.key_head, first);
#pragma unroll
    for (unsigned turn = 0; turn < kInFlight; ++turn) {
      const Slice key = keys[turn].widened();
      std::array<float, kBundle> dots{};
#pragma unroll
      for (unsigned at = 0; at < kBundle * kSlice; ++at) {
        dots[at / kSlice] += queries[at / kSlice][at % kSlice] * key[at % kSlice];
      }
      for (unsigned distance = part.team / 2; distance > 0; distance /= 2) {
#pragma unroll
        for (float& dot : dots) {
          dot += __shfl_xor_sync(~0U, dot, static_cast<int>(distance));
        }
      }
      if (threadIdx.x % part.team == 0 && part.key_of(first, turn) < part.keys) {
#pragma unroll
        for (unsigned query = 0; query < kBundle; ++query) {
          scores[query][part.key_of(first, turn)] = dots[query] * job.heads.scale;
        }
      }
    }
  }
}

/// A warp turns one query head's scores into weights, in place.
__device__ void weigh_keys(const AttendJob& job, unsigned keys, float* scores, float* partial) {
  const float cap = job.heads.cap;
  float most = -INFINITY;
  for (unsigned key = threadIdx.x % kWarp; key < keys; key += kWarp) {
    scores[key] = cap > 0 ? cap * tanhf(scores[key] / cap) : scores[key];
    most = fmaxf(most, scores[key]);
  }
  most = team_most(most, kWarp);
  float total = 0;
  for (unsigned key = threadIdx.x % kWarp; key < keys; key += kWarp) {
    scores[key] = expf(scores[key] - most);
    total += scores[key];
  }
  total = team_sum(total, kWarp);
  if (threadIdx.x % kWarp == 0) {
    partial[job.heads.size] = most;
    partial[job.heads.size + 1] = total;
  }
}

/// Returns this thread's slice of its team's weighted sum of values, for each query head.
template <typename Pack, unsigned kBundle>
__device__ std::array<Slice, kBundle> sum_values(const AttendJob& job, const Part& part,
                                                 const PartScores<kBundle>& weights) {
  std::array<Slice, kBundle> sums{};
  for (unsigned first = 0; first < part.keys; first += kInFlight * part.teams()) {
    const auto values = load_round<Pack>(job, part, job.heads.key_heads + part.key_head, first);
#pragma unroll
    for (unsigned turn = 0; turn < kInFlight; ++turn) {
      const unsigned key = part.key_of(first, turn);
      const Slice value = values[turn].widened();
#pragma unroll
      for (unsigned query = 0; query < kBundle; ++query) {
        const float weight = key < part.keys ? weights[query][key] : 0;
#pragma unroll
        for (unsigned at = 0; at < kSlice; ++at) {
          sums[query][at] += weight * value[at];
        }
      }
    }
  }
  return sums;
}

/// Adds up the teams' sums for one query head. Every thread of the block must call it.
__device__ void join_teams(const Part& part, const Slice& own, unsigned size, float* partial) {
  __shared__ std::array<Slice, kAttendThreads> slices;
  slices[threadIdx.x] = own;
  __syncthreads();
  for (unsigned place = threadIdx.x; place < size; place += kAttendThreads) {
    float sum = 0;
    for (unsigned team = 0; team < part.teams(); ++team) {
      sum += slices[(team * part.team) + (place / kSlice)][place % kSlice];
    }
    partial[place] = sum;
  }
  __syncthreads();
}

template <typename Pack, unsigned kBundle>
__global__ void __launch_bounds__(kAttendThreads) attend_part_kernel(AttendJob job, unsigned team) {
  __shared__ PartScores<kBundle> scores;
  const Part part(job, kBundle, team);
  if (part.keys == 0) {
    return;
  }
  score_keys<Pack, kBundle>(job, part, scores);
  __syncthreads();
  for (unsigned query = threadIdx.x / kWarp; query < part.queries; query += kAttendThreads / kWarp) {
    weigh_keys(job, part.keys, scores[query].data(), part.partial(job, query));
  }
  __syncthreads();
  const std::array<Slice, kBundle> sums = sum_values<Pack, kBundle>(job, part, scores);
#pragma unroll
  for (unsigned query = 0; query < kBundle; ++query) {
    if (query < part.queries) {
      join_teams(part, sums[query], static_cast<unsigned>(job.heads.size), part.partial(job, query));
    }
  }
}

/// A thread takes one number of the output.
template <typename Number>
__global__ void __launch_bounds__(kBlock) join_parts_kernel(AttendJob job) {
  const std::int64_t size = job.heads.size;
  const std::int64_t query = thread_number() / size;
  const std::int64_t row = query / (job.heads.key_heads * job.heads.group);
  if (row >= job.rows) {
    return;
  }
  const float* const first = job.partials + (query * job.parts * (size + 2));
  const float* const end =
      first + (divide_up(job.starts[row + 1] - job.starts[row], AttendJob::kPartKeys) * (size + 2));
  float most = -INFINITY;
  for (const float* partial = first; partial < end; partial += size + 2) {
    most = fmaxf(most, partial[size]);
  }
  float sum = 0;
  float total = 0;
  for (const float* partial = first; partial < end; partial += size + 2) {
    const float shrink = expf(partial[size] - most);
    sum += shrink * partial[thread_number() % size];
    total += shrink * partial[size + 1];
  }
  Packed<Number, 1>::store(job.out, thread_number(), {sum / total});
}

}  // namespace

void launch(const AttendJob& job, Stream stream) {
  const Heads& heads = job.heads;
  if (heads.size > AttendJob::kMostSize) {
    throw std::length_error("a head is too large for the attention kernel");
  }
  const unsigned team = std::bit_ceil(static_cast<unsigned>(divide_up(heads.size, kSlice)));
  const bool is_small = heads.group <= 4;
  with_pack(job.precision, {job.queries, job.memory}, {heads.size}, [&]<typename Pack>(Pack) {
    queue(is_small ? attend_part_kernel<Pack, 4> : attend_part_kernel<Pack, 8>,
          job.rows * job.parts * heads.key_heads * divide_up(heads.group, is_small ? 4 : 8), kAttendThreads,
          stream, job, team);
    queue(join_parts_kernel<typename Pack::Number>,
          divide_up(job.rows * heads.key_heads * heads.group * heads.size, kBlock), kBlock, stream, job);
  });
}

}  // namespace querist::neural
