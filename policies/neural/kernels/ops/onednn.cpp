#include "policies/neural/kernels/ops/onednn.hpp"

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>

namespace querist::neural {
namespace {

// libtorch has these two only in its dispatcher, where torch.compile finds them.
constexpr const char* kLayOut = "mkldnn::_reorder_linear_weight";
constexpr const char* kMultiply = "mkldnn::_linear_pointwise";

at::Tensor dispatch(const char* name, std::vector<c10::IValue> arguments, const char* overload = "") {
  const at::AutoDispatchBelowADInplaceOrView no_history;
  c10::Dispatcher::singleton().findSchemaOrThrow(name, overload).callBoxed(arguments);
  return arguments.front().toTensor();
}

}  // namespace

bool has_onednn() { return c10::Dispatcher::singleton().findSchema({kLayOut, ""}).has_value(); }

bool has_bf16_instructions() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

at::Tensor onednn_lay_out(const at::Tensor& weights) {
  constexpr std::int64_t kUsualRows = 64;
  return dispatch(kLayOut, {weights.contiguous(), kUsualRows});
}

at::Tensor onednn_linear(const at::Tensor& rows, const at::Tensor& weights) {
  return dispatch(kMultiply,
                  {rows.contiguous(), weights, {}, "none", c10::List<std::optional<at::Scalar>>(), ""});
}

at::Tensor onednn_add_linear(const at::Tensor& sum, const at::Tensor& rows, const at::Tensor& weights) {
  return dispatch(kMultiply, {rows.contiguous(), sum, weights, {}, "add"}, "binary");
}

}  // namespace querist::neural
