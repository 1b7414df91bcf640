#include "policies/neural/kernels/ops/sampling.hpp"

#include <ATen/ATen.h>

#include "policies/neural/kernels/ops/arguments.hpp"
#include "policies/neural/kernels/ops/run_rows.hpp"

namespace querist::neural {

void remember(const at::Tensor& memory, const at::Tensor& slots, const at::Tensor& keys,
              const at::Tensor& values) {
  const at::Tensor dense_keys = with_dense_rows(keys);
  const at::Tensor dense_values = with_dense_rows(values);
  run_rows(keys, RememberJob{.precision = precision_of({memory, keys, values}),
                             .rows = keys.size(0),
                             .width = keys.size(1) * keys.size(2),
                             .keys = dense_keys.data_ptr(),
                             .values = dense_values.data_ptr(),
                             .key_stride = dense_keys.stride(0),
                             .value_stride = dense_values.stride(0),
                             .slots = slots.const_data_ptr<std::int64_t>(),
                             .memory = memory.data_ptr()});
}

std::vector<Drawn> draw_tokens(const at::Tensor& logits, std::span<const DrawRule> rules) {
  TORCH_CHECK(logits.size(0) == std::ssize(rules), "each row of logits needs a rule");
  const at::Tensor dense = logits.contiguous();
  const at::Tensor sent_rules = copy_to_device_of(logits, std::as_bytes(rules));
  const at::Tensor drawn = logits.new_empty({logits.size(0), sizeof(Drawn)}, at::kByte);
  run_rows(logits, DrawJob{.rows = logits.size(0),
                           .vocabulary = logits.size(1),
                           .logits = dense.const_data_ptr<float>(),
                           .rules = static_cast<const DrawRule*>(sent_rules.data_ptr()),
                           .drawn = static_cast<Drawn*>(drawn.data_ptr())});
  const at::Tensor received = drawn.cpu();
  const auto* const first = static_cast<const Drawn*>(received.data_ptr());
  return {first, first + rules.size()};
}

}  // namespace querist::neural
