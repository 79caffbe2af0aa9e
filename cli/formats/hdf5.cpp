#include "formats/hdf5.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "formats/dense_walk.hpp"
#include "formats/refusal.hpp"

namespace verla::cli {
namespace {

/// Returns `result`, or throws a Refusal with `context` and the deepest cause that HDF5 recorded.
template <class Result>
Result checked(Result result, std::string_view context) {
  if (result >= 0) return result;
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  throw Refusal(fmt::format("{}: {}", context, cause));
}

/// Owns an HDF5 identifier of any kind.
class Handle {
 public:
  Handle(hid_t id, std::string_view context) : id_(checked(id, context)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

void silence_library() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

using PartNames = std::array<const char*, 2>;
constexpr std::array<PartNames, 3> part_names{{{"r", "i"}, {"real", "imag"}, {"re", "im"}}};

/// The layout of `dtype` in memory.
Handle memory_type(Dtype dtype, const PartNames& names, std::string_view context) {
  if (dtype == Dtype::int64) return {H5Tcopy(H5T_NATIVE_INT64), context};
  const hid_t real = holds_single(dtype) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  if (!holds_complex(dtype)) return {H5Tcopy(real), context};
  Handle pair(H5Tcreate(H5T_COMPOUND, size_of(dtype)), context);
  checked(H5Tinsert(pair, names[0], 0, real), context);
  checked(H5Tinsert(pair, names[1], size_of(dtype) / 2, real), context);
  return pair;
}

std::vector<std::string> list_datasets(hid_t file, std::string_view context) {
  std::vector<std::string> names;
  const auto collect = [](hid_t group, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    // MATLAB keeps its own records under #refs# and #subsystem#.
    if (link->type != H5L_TYPE_HARD || name[0] == '#') return 0;
    const hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    if (object < 0) return -1;
    if (H5Iget_type(object) == H5I_DATASET) static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return H5Oclose(object);
  };
  checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &names), context);
  return names;
}

class Hdf5Reader final : public Reader {
 public:
  Hdf5Reader(const std::string& path, const ReadOptions& options)
      : path_(path),
        context_(located(path, 0, "HDF5 cannot read it")),
        file_(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), context_),
        dataset_(open_dataset(options)) {
    header_.kind = FileKind::hdf5;
    read_type();
    read_shape(options);
    const bool matlab = H5Aexists(dataset_, "MATLAB_class") > 0;
    header_.transposed = options.transposed || matlab;
    header_.by_rows = !header_.transposed;
    if (header_.transposed && !header_.vectors) std::swap(header_.rows, header_.cols);
    if (matlab) header_.notes.emplace_back("MATLAB wrote this file, so it is read as with --transposed");
  }

  void read(EntrySink& sink) override {
    const auto entries = static_cast<std::size_t>(header_.count() * header_.rows * header_.cols);
    if (entries == 0) return;
    with_type(header_.dtype, [&]<class T>(T) {
      std::vector<T> values(entries);
      const Handle type = memory_type(header_.dtype, parts_, context_);
      checked(H5Dread(dataset_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), context_);
      walk_dense(header_, header_.by_rows ? StorageOrder::rows : StorageOrder::columns, sink,
                 [next = values.begin()]() mutable { return std::complex<double>(*next++); });
    });
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const { throw Refusal(located(path_, 0, cause)); }

  [[nodiscard]] Handle open_dataset(const ReadOptions& options) const {
    const std::string& wanted = options.dataset;
    if (!wanted.empty()) {
      const hid_t dataset = H5Dopen2(file_, wanted.c_str(), H5P_DEFAULT);
      if (dataset >= 0) return {dataset, context_};
    }
    std::vector<std::string> names = list_datasets(file_, context_);
    if (names.empty()) refuse("the file holds no dataset");
    if (wanted.empty() && names.size() == 1) return {H5Dopen2(file_, names[0].c_str(), H5P_DEFAULT), context_};

    constexpr std::size_t most_shown = 20;
    if (names.size() > most_shown) {
      names.resize(most_shown);
      names.emplace_back("...");
    }
    refuse(fmt::format(
        "{}; choose one with {}dataset: {}",
        wanted.empty() ? "the file holds several datasets" : fmt::format("no dataset is named '{}'", wanted),
        options.prefix, fmt::join(names, ", ")));
  }

  /// Whether numbers of this type fit in a float. Refuses a type that is no real number.
  [[nodiscard]] bool is_single(hid_t type) const {
    const H5T_class_t kind = H5Tget_class(type);
    // h5py stores a boolean as an enumeration.
    if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) {
      refuse("expected a dataset of real numbers, or of complex ones as a compound of r and i or of real and imag");
    }
    return kind == H5T_FLOAT && H5Tget_size(type) <= sizeof(float);
  }

  void read_type() {
    const Handle type(H5Dget_type(dataset_), context_);
    if (H5Tget_class(type) == H5T_COMPOUND && H5Tget_nmembers(type) == 2) {
      for (const PartNames& names : part_names) {
        if (H5Tget_member_index(type, names[0]) < 0 || H5Tget_member_index(type, names[1]) < 0) continue;
        const bool first = is_single(Handle(H5Tget_member_type(type, 0), context_));
        const bool second = is_single(Handle(H5Tget_member_type(type, 1), context_));
        parts_ = names;
        header_.dtype = make_dtype(true, first && second);
        return;
      }
    }
    header_.dtype = make_dtype(false, is_single(type));
  }

  void read_shape(const ReadOptions& options) {
    const Handle space(H5Dget_space(dataset_), context_);
    std::array<hsize_t, H5S_MAX_RANK> extents{};
    const int rank = checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr), context_);
    set_shape(path_, {extents.begin(), extents.begin() + rank}, options);
  }

  std::string path_;
  std::string context_;
  Handle file_;
  Handle dataset_;
  PartNames parts_{};
};

}  // namespace

bool is_hdf5(const std::string& path) {
  silence_library();
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && H5Fis_hdf5(path.c_str()) > 0;
}

std::unique_ptr<Reader> open_hdf5(const std::string& path, const ReadOptions& options) {
  silence_library();
  return std::make_unique<Hdf5Reader>(path, options);
}

// The file is built in memory, because HDF5 cannot close a file on a full disk and then crashes at exit.
void write_hdf5(OutputFile& file, const std::string& dataset, const Array& array) {
  silence_library();
  const std::string context = "HDF5 cannot store " + dataset;
  constexpr std::size_t growth = 1 << 20;
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), context);
  checked(H5Pset_fapl_core(access, growth, false), context);
  // HDF5 looks for a file of this name even so, and none can lie below /dev/null.
  const Handle memory(H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, H5P_DEFAULT, access), context);

  const std::vector<hsize_t> extents(array.shape.begin(), array.shape.end());
  const Handle space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr), context);
  const Handle type = memory_type(array.dtype, part_names[0], context);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE), context);
  checked(H5Pset_obj_track_times(creation, false), context);  // So that the same input gives the same file.
  const Handle data(H5Dcreate2(memory, dataset.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT), context);
  if (!array.bytes().empty()) checked(H5Dwrite(data, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.data), context);
  checked(H5Fflush(memory, H5F_SCOPE_GLOBAL), context);

  std::string image(static_cast<std::size_t>(checked(H5Fget_file_image(memory, nullptr, 0), context)), '\0');
  checked(H5Fget_file_image(memory, image.data(), image.size()), context);
  file.write(image);
}

}  // namespace verla::cli
