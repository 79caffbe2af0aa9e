#include <cusparse.h>

#include <string>

#include "peers/cuda_rig.hpp"
#include "peers/sparse_peers.hpp"

namespace verla::bench {
namespace {

void demand(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw DeviceError(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}

/// One algorithm, with its workspace allocated and the matrix preprocessed.
class Product {
 public:
  Product(Rig& rig, const SparseProduct& job, cusparseSpMVAlg_t algorithm)
      : operation_(job.transposed ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE),
        type_(job.a.values.type == Type::float32 ? CUDA_R_32F : CUDA_R_64F),
        algorithm_(algorithm) {
    const sparse::View& a = job.a;
    demand(cusparseCreate(&handle_));
    demand(cusparseSetStream(handle_, dynamic_cast<CudaRig&>(rig).lanes.front().stream.get()));
    demand(cusparseCreateConstCsr(&a_, a.rows, a.cols, a.values.size, a.outer.data, a.inner.data, a.values.data,
                                  CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type_));
    demand(cusparseCreateDnVec(&x_, job.transposed ? a.rows : a.cols, job.x, type_));
    demand(cusparseCreateDnVec(&y_, job.transposed ? a.cols : a.rows, job.y, type_));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    workspace_.emplace(rig.queue(), static_cast<Index>(bytes));
#if CUDART_VERSION >= 12040
    call(cusparseSpMV_preprocess, workspace_->data);
#endif
  }
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;
  ~Product() {
    cusparseDestroyDnVec(y_);
    cusparseDestroyDnVec(x_);
    cusparseDestroySpMat(a_);
    cusparseDestroy(handle_);
  }

  void run() const { call(cusparseSpMV, workspace_->data); }

 private:
  template <class Routine, class Last>
  void call(Routine routine, Last last) const {
    static constexpr float single_one = 1;
    static constexpr double one = 1;
    static constexpr double zero = 0;  // as a float too
    const void* const alpha = type_ == CUDA_R_32F ? static_cast<const void*>(&single_one) : &one;
    demand(routine(handle_, operation_, alpha, a_, x_, &zero, y_, type_, algorithm_, last));
  }

  cusparseOperation_t operation_;
  cudaDataType type_;
  cusparseSpMVAlg_t algorithm_;
  cusparseHandle_t handle_{};
  cusparseConstSpMatDescr_t a_{};
  cusparseDnVecDescr_t x_{};
  cusparseDnVecDescr_t y_{};
  std::optional<Buffer> workspace_;
};

}  // namespace

std::vector<Contender> cusparse_products(Rig& rig, const SparseProduct& job, const std::function<void()>& verify) {
  const auto route = [&](const char* name, cusparseSpMVAlg_t algorithm) {
    return Contender{name, [product = std::make_shared<Product>(rig, job, algorithm)] { product->run(); }, verify};
  };
  std::vector<Contender> routes{route("cusparseSpMV ALG1", CUSPARSE_SPMV_CSR_ALG1)};
  if (!job.transposed) routes.push_back(route("cusparseSpMV ALG2", CUSPARSE_SPMV_CSR_ALG2));
  return routes;
}

}  // namespace verla::bench
