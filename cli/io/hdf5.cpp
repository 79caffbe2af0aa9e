// HDF5, with complex numbers as a compound of r and i (h5py, Julia) or real and imag (MATLAB, Octave).
#include <fmt/format.h>
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "io/dense_walk.hpp"
#include "io/formats.hpp"
#include "io/refusal.hpp"
#include "system.hpp"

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

/// The layout in memory of numbers of the type `real`, or of pairs of them with these names.
Handle memory_type(hid_t real, const PartNames* names, std::string_view context) {
  if (names == nullptr) return {H5Tcopy(real), context};
  Handle pair(H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(real)), context);
  for (const std::size_t k : {0, 1}) checked(H5Tinsert(pair, names->at(k), k * H5Tget_size(real), real), context);
  return pair;
}

std::vector<std::string> list_datasets(hid_t file, std::string_view context) {
  std::vector<std::string> names;
  const auto collect = [](hid_t group, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    // MATLAB keeps its own records under #refs# and #subsystem#.
    if (link->type != H5L_TYPE_HARD || std::string_view(name).find("#/") != nowhere) return 0;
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
    // Octave marks the group that holds a variable.
    const std::string group = options.dataset.substr(0, options.dataset.rfind('/') + 1) + '.';
    const bool marked = H5Aexists(dataset_, "MATLAB_class") > 0 ||
                        H5Aexists_by_name(file_, group.c_str(), "OCTAVE_NEW_FORMAT", H5P_DEFAULT) > 0;
    header_.transposed = options.transposed || marked;
    header_.by_rows = !header_.transposed;
    if (header_.transposed && !header_.vectors) std::swap(header_.rows, header_.cols);
    if (marked) header_.notes.emplace_back("MATLAB or Octave wrote this file, so it is read as with --transposed");
    if (attribute("scale_factor", 1) != std::vector{1.0} || attribute("add_offset", 0) != std::vector{0.0})
      refuse("the dataset is packed with a scale_factor or add_offset; save the numbers that it stands for");
  }

  void read(EntrySink& sink) override {
    if (header_.integers)
      return is_unsigned_ ? read_as<std::uint64_t>(H5T_NATIVE_UINT64, sink) : read_as<Index>(H5T_NATIVE_INT64, sink);
    if (holds_single(header_.dtype)) return read_as<float>(H5T_NATIVE_FLOAT, sink);
    return is_long_ ? read_as<long double>(H5T_NATIVE_LDOUBLE, sink) : read_as<double>(H5T_NATIVE_DOUBLE, sink);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const { throw Refusal(located(path_, 0, cause)); }

  [[nodiscard]] std::vector<double> attribute(const char* name, double otherwise) const {
    if (H5Aexists(dataset_, name) <= 0) return {otherwise};
    const Handle stored(H5Aopen(dataset_, name, H5P_DEFAULT), context_);
    std::vector<double> values(checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(stored), context_)), context_));
    checked(H5Aread(stored, H5T_NATIVE_DOUBLE, values.data()), context_ + ": " + name);
    return values;
  }

  template <class T>
  void read_as(hid_t native, EntrySink& sink) const {
    std::vector<T> values(header_.count() * header_.rows * header_.cols * (parts_ != nullptr ? 2 : 1));
    if (values.empty()) return;
    checked(H5Dread(dataset_, memory_type(native, parts_, context_), H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()),
            context_);
    std::vector<double> fills = attribute("missing_value", NAN);
    for (const double fill : attribute("_FillValue", 0x1.ep122)) fills.push_back(fill);  // netCDF's default
    for (double& fill : fills) fill = std::is_same_v<T, float> ? static_cast<float>(fill) : fill;
    walk_dense(header_, false, sink, [&, next = values.begin()]() mutable {
      const Number first = number_of(*next++);
      if (parts_ != nullptr) return complex_of(first, number_of(*next++));
      return std::ranges::count(fills, first.value.real()) > 0 ? missing_number : first;
    });
  }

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

  void read_type() {
    const Handle type(H5Dget_type(dataset_), context_);
    const bool pair = H5Tget_class(type) == H5T_COMPOUND && H5Tget_nmembers(type) == 2;
    for (const PartNames& names : part_names) {
      if (pair && H5Tget_member_index(type, names[0]) >= 0 && H5Tget_member_index(type, names[1]) >= 0) parts_ = &names;
    }
    bool single = true;
    for (const unsigned k : {0, 1}) {
      const Handle part(parts_ != nullptr ? H5Tget_member_type(type, k) : H5Tcopy(type), context_);
      const H5T_class_t kind = H5Tget_class(part);
      if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM)  // h5py stores a boolean as an enumeration
        refuse("expected a dataset of real numbers, or of complex ones as a compound of r and i or of real and imag");
      single = single && kind == H5T_FLOAT && H5Tget_size(part) <= sizeof(float);
      is_long_ = is_long_ || H5Tget_size(part) > sizeof(double);
      is_unsigned_ = kind == H5T_INTEGER && H5Tget_sign(part) == H5T_SGN_NONE;
      header_.integers = parts_ == nullptr && kind != H5T_FLOAT;
    }
    header_.dtype = make_dtype(parts_ != nullptr, single);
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
  const PartNames* parts_ = nullptr;  ///< Of a complex number.
  bool is_long_ = false;
  bool is_unsigned_ = false;
};

}  // namespace

bool is_hdf5(const std::string& path) {
  silence_library();
  std::error_code ignored;
  return std::filesystem::is_regular_file(path_of(path), ignored) && H5Fis_hdf5(path.c_str()) > 0;
}

std::unique_ptr<Reader> open_hdf5(const std::string& path, const ReadOptions& options) {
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
  const hid_t real = holds_single(array.dtype) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  const Handle type = memory_type(array.dtype == Dtype::int64 ? H5T_NATIVE_INT64 : real,
                                  holds_complex(array.dtype) ? part_names.data() : nullptr, context);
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
