#include <cusparse.h>

#include <memory>
#include <string>

#include "peers/cuda_rig.hpp"
#include "peers/sparse_peers.hpp"

namespace verla::bench {
namespace {

void demand(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw DeviceError(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
}

using SparseHandle = std::unique_ptr<cusparseContext, decltype(&cusparseDestroy)>;

SparseHandle make_sparse_handle(Rig& rig) {
  cusparseHandle_t made{};
  demand(cusparseCreate(&made));
  SparseHandle handle(made, cusparseDestroy);
  demand(cusparseSetStream(made, dynamic_cast<CudaRig&>(rig).lanes.front().stream.get()));
  return handle;
}

cudaDataType sparse_type(Type type) {
  return type == Type::float32 ? CUDA_R_32F : type == Type::float64 ? CUDA_R_64F : CUDA_C_16F;
}

/// One algorithm, with its workspace allocated and the matrix preprocessed.
class Product {
 public:
  Product(Rig& rig, const SparseProduct& job, cusparseSpMVAlg_t algorithm)
      : operation_(job.transposed ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE),
        type_(sparse_type(job.a.values.type)),
        algorithm_(algorithm),
        handle_(make_sparse_handle(rig)) {
    const sparse::View& a = job.a;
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
  }

  void run() const { call(cusparseSpMV, workspace_->data); }

 private:
  template <class Routine, class Last>
  void call(Routine routine, Last last) const {
    static constexpr float single_one = 1;
    static constexpr double one = 1;
    static constexpr double zero = 0;  // as a float too
    const void* const alpha = type_ == CUDA_R_32F ? static_cast<const void*>(&single_one) : &one;
    demand(routine(handle_.get(), operation_, alpha, a_, x_, &zero, y_, type_, algorithm_, last));
  }

  cusparseOperation_t operation_;
  cudaDataType type_;
  cusparseSpMVAlg_t algorithm_;
  SparseHandle handle_;
  cusparseConstSpMatDescr_t a_{};
  cusparseDnVecDescr_t x_{};
  cusparseDnVecDescr_t y_{};
  std::optional<Buffer> workspace_;
};

/// cuSPARSE has one algorithm. Its workspace and its result are allocated beforehand.
class Conversion {
 public:
  Conversion(Rig& rig, const sparse::View& a)
      : a_(a),
        handle_(make_sparse_handle(rig)),
        offsets_(rig.queue(), a.cols + 1),
        rows_(rig.queue(), a.values.size),
        values_(rig.queue(), a.values.size * size_of(a.values.type)) {
    std::size_t bytes = 0;
    call(cusparseCsr2cscEx2_bufferSize, &bytes);
    workspace_.emplace(rig.queue(), static_cast<Index>(bytes));
  }

  void run() const { call(cusparseCsr2cscEx2, workspace_->data); }

  [[nodiscard]] sparse::View result() const {
    return sparse::csc(a_.rows, a_.cols, offsets_, rows_, {values_.data, a_.values.size, a_.values.type});
  }

 private:
  template <class Routine, class Last>
  void call(Routine routine, Last last) const {
    demand(routine(handle_.get(), static_cast<int>(a_.rows), static_cast<int>(a_.cols),
                   static_cast<int>(a_.values.size), a_.values.data, static_cast<const int*>(a_.outer.data),
                   static_cast<const int*>(a_.inner.data), values_.data, offsets_.data, rows_.data,
                   sparse_type(a_.values.type), CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO,
                   CUSPARSE_CSR2CSC_ALG1, last));
  }

  sparse::View a_;
  SparseHandle handle_;
  Vector<std::int32_t> offsets_;
  Vector<std::int32_t> rows_;
  Buffer values_;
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

Contender cusparse_conversion(Rig& rig, const sparse::View& a,
                              const std::function<void(const sparse::Matrix&)>& verify) {
  const auto conversion = std::make_shared<Conversion>(rig, a);
  return {"cusparseCsr2cscEx2", [conversion] { conversion->run(); },
          [&rig, conversion, verify] { verify(sparse::Matrix::borrow(rig.queue(), conversion->result())); }};
}

}  // namespace verla::bench
