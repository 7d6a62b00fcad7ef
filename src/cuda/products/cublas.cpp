// A toolkit may come without cuBLAS's headers, so the little that is needed of them is declared here.

#include "cuda/products/cublas.hpp"

#include <dlfcn.h>
#include <library_types.h>

#include <cstdlib>
#include <string_view>

#include "cuda/pool.hpp"
#include "cuda/toolkit.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::cuda {
namespace {

/// CUBLAS_PEDANTIC_MATH and CUBLAS_COMPUTE_64F_PEDANTIC, which mean IEEE 754's arithmetic at every step.
constexpr int pedantic_math = 2;
constexpr int pedantic_f64 = 71;
constexpr int default_algorithm = -1;
/// What cuBLAS recommends for GPUs before the H100.
constexpr std::size_t workspace_bytes = std::size_t{4} << 20;

class CuBlas final : public Blas {
 public:
  [[nodiscard]] bool is_installed() const { return library_ != nullptr; }

  [[nodiscard]] std::string name() const override {
    int major = 0;
    int minor = 0;
    call("cublasGetProperty", MAJOR_VERSION, &major);
    call("cublasGetProperty", MINOR_VERSION, &minor);
    return "cuBLAS " + std::to_string(major) + "." + std::to_string(minor);
  }

  void multiply(const Call& given, Device device, Stream stream) const override {
    const DeviceScope scope(device);
    void* const handle = handles_.take(context_id(), [&] {
      void* made = nullptr;
      call("cublasCreate_v2", &made);
      call("cublasSetMathMode", made, pedantic_math);
      return made;
    });
    const std::shared_ptr<void> lent(handle,
                                     [&, context = context_id()](void* own) { handles_.put_back(context, own); });
    // A handle's own workspace would be shared by the streams and graphs that it has worked for.
    const StreamBuffer workspace(workspace_bytes, device, stream);
    const f64 one = 1;
    const f64 zero = 0;
    call("cublasSetStream_v2", handle, stream);
    call("cublasSetWorkspace_v2", handle, workspace.data(), workspace_bytes);
    call("cublasGemmEx", handle, int{given.left.transposed}, int{given.right.transposed}, given.rows, given.columns,
         given.depth, &one, given.left.data, CUDA_R_64F, given.left.pitch, given.right.data, CUDA_R_64F,
         given.right.pitch, &zero, given.product, CUDA_R_64F, given.rows, pedantic_f64, default_algorithm);
  }

 private:
  template <class... Argument>
  void call(const char* name, Argument... arguments) const {
    const auto function = reinterpret_cast<int (*)(Argument...)>(dlsym(library_, name));
    if (function == nullptr) throw DeviceError(std::string("the cuBLAS library has no ") + name);
    if (const int status = function(arguments...); status != 0)
      throw DeviceError(std::string(name) + " failed with status " + std::to_string(status));
  }

  void* library_ = open_toolkit_library("cublas");
  mutable Pool<void*> handles_;
};

}  // namespace

const Blas* cublas() {
  // An emulated product drops the low bits of a line's smaller elements. cuBLAS does not say that being pedantic
  // outranks this variable.
  const char* const emulation = std::getenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
  if (emulation != nullptr && std::string_view(emulation) != "0") return nullptr;
  static const CuBlas instance;
  return instance.is_installed() ? &instance : nullptr;
}

}  // namespace vexact::detail::cuda
