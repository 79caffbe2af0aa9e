// The command line, and the exit status.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "audit/audit.hpp"
#include "commands/devices.hpp"
#include "commands/doctor.hpp"
#include "commands/eigh.hpp"
#include "commands/lstsq.hpp"
#include "commands/matrix_command.hpp"
#include "commands/qr.hpp"
#include "commands/reduce.hpp"
#include "commands/solve.hpp"
#include "finding.hpp"
#include "io/refusal.hpp"
#include "io/text.hpp"
#include "system.hpp"
#include "verla/error.hpp"

namespace verla::cli {
namespace {

constexpr int exit_right = 0;
constexpr int exit_no_answer = 1;
constexpr int exit_refused = 2;

constexpr const char* exit_status_help = "Exit status: 0 right; 1 no trustworthy answer; 2 bad usage or input.";

constexpr const char* finding_status_help = "Exit status: 0 all right; 1 something is wrong; 2 bad usage.";

constexpr const char* files_help =
    R"(A file is recognised by its content: Matrix Market, .npy, SciPy's .npz, HDF5, or text with
commas, semicolons, tabs or spaces; all but .npz and HDF5 may be gzipped. A stack in .npy or HDF5 is a batch.

Examples:
)";

constexpr const char* eigh_examples = R"(  verla eigh matrix.mtx
  verla eigh hamiltonian.mtx --subset-by-index 0 9 -o results
  verla eigh stiffness.mtx --b mass.mtx -o results
  verla eigh stack.npy --device cuda --dtype float32 -o results
  verla eigh from_julia.h5 --dataset H --transposed -o results --format h5
  verla eigh covariance.csv --uplo lower --values-only --json
)";

constexpr const char* qr_examples = R"(  verla qr matrix.mtx -o results
  verla qr stack.npy --device cuda --mode r -o results
  verla qr design.csv --pivot --json
)";

constexpr const char* lstsq_examples = R"(  verla lstsq design.csv observed.csv
  verla lstsq a.npy b.npy --rcond 1e-8 -o results
  verla lstsq data.h5 data.h5 --dataset A --b-dataset b --json
)";

constexpr const char* solve_examples = R"(  verla solve stiffness.mtx loads.csv -o results
  verla solve a.npy b.npy --assume positive-definite --uplo lower --device cuda -o results
  verla solve data.h5 data.h5 --dataset A --b-dataset b --json
)";

constexpr const char* singular_rcond_help =
    "A matrix is singular if, once scaled, its reciprocal condition is below this;\n"
    "by default the type's epsilon. With 0, only a pivot of zero is";

constexpr const char* reduce_examples = R"(  verla reduce matrix.mtx --op sum --axis 1
  verla reduce graph.npz --op count_nonzero --axis 0 -o results
  verla reduce matrix.mtx.gz --op max --map abs --dtype float16 --json
)";

constexpr const char* audit_examples = R"(Examples:
  verla audit /usr/lib/x86_64-linux-gnu/liblapack.so.3
  verla audit cusolver -o failures
)";

/// The enumerators up to `last`, by their names.
template <class Enum>
std::vector<std::pair<std::string, Enum>> enumerators(Enum last) {
  std::vector<std::pair<std::string, Enum>> choices;
  for (int value = 0; value <= static_cast<int>(last); ++value)
    choices.emplace_back(to_string(static_cast<Enum>(value)), static_cast<Enum>(value));
  return choices;
}

/// An option that takes one of `choices`, in either case.
template <class Value, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : ", ") + choice.first;
  const auto store = [&target, choices, name, names](const std::string& given) {
    const auto found = std::ranges::find(choices, lowercase(given), &std::pair<std::string, Value>::first);
    if (found == choices.end())
      throw CLI::ValidationError(name, "expected one of " + names + "; got " + excerpt(given));
    target = found->second;
  };
  return command.add_option_function<std::string>(name, store, help + "\nOne of: " + names);
}

void add_json_flag(CLI::App& command, Options& options) {
  command.add_flag("--json", options.json, "Print one JSON object and nothing else on standard output");
}

/// The options of one file, whose names start with its prefix.
void add_file_options(CLI::App& command, ReadOptions& read, const std::string& file) {
  const std::string prefix(read.prefix);
  command
      .add_option(prefix + "dataset", read.dataset, "HDF5: the dataset to read from " + file + ", if there are several")
      ->type_name("NAME");
  add_choice<Labels>(command, prefix + "labels", read.labels,
                     {{"auto", Labels::automatic},
                      {"none", Labels::none},
                      {"top", Labels::top},
                      {"left", Labels::left},
                      {"both", Labels::both}},
                     "Text: whether the top row and the left column of " + file + " are labels")
      ->type_name("WHERE");
  add_choice<char>(command, prefix + "separator", read.separator,
                   {{",", ','}, {";", ';'}, {"|", '|'}, {"tab", '\t'}, {"space", ' '}},
                   "Text: what separates the cells of " + file + "; by default what gives the most numbers")
      ->type_name("MARK");
  add_choice<bool>(command, prefix + "comments", read.comments, {{"yes", true}, {"no", false}},
                   "Text: whether #, % and // start a comment in " + file + ", even on a line like a row")
      ->type_name("ANSWER");
  command.add_flag(prefix + "skip-empty", read.skip_empty,
                   "Text: empty rows and margins of " + file + " are no missing values");
}

void add_dtype_option(CLI::App& command, Options& options) {
  std::vector<std::pair<std::string, Dtype>> dtypes;
  for (const Dtype dtype : {Dtype::float32, Dtype::float64, Dtype::complex64, Dtype::complex128}) {
    dtypes.emplace_back(name_of(dtype), dtype);
  }
  add_choice(command, "--dtype", options.dtype, dtypes, "The type to compute in; by default the file's")
      ->type_name("TYPE");
}

void add_output_options(CLI::App& command, Options& options, const std::string& what) {
  CLI::Option* output = command.add_option("-o,--output", options.directory, "Write " + what + " into this folder");
  output->type_name("DIR")->check([](const std::string& path) { return path.empty() ? "the name is empty" : ""; });
  std::vector<std::pair<std::string, Format>> formats;
  for (const Format format :
       {Format::npy, Format::mtx, Format::mtx_gz, Format::csv, Format::tsv, Format::txt, Format::h5}) {
    formats.emplace_back(extension_of(format), format);
  }
  formats.emplace_back("hdf5", Format::h5);
  add_choice(command, "--format", options.format, formats, "The format that -o writes; by default npy")
      ->type_name("FORMAT")
      ->needs(output);
}

void add_shared_options(CLI::App& command, Options& options, const char* examples, const std::string& file = "FILE") {
  command.footer(std::string(files_help) + examples + '\n' + exit_status_help);
  command.add_option("--device", options.device, "auto (the default), cpu, cuda, cuda:N, sycl or sycl:N")
      ->type_name("NAME");
  add_json_flag(command, options);
  add_output_options(command, options, "the results");
  command.add_flag("--transposed", options.read.transposed,
                   "HDF5: read and write matrices transposed, as Julia and MATLAB do");
  add_file_options(command, options.read, file);
}

/// An option that takes the two ends of a Kind.
template <class Kind, class End>
CLI::Option* add_subset(CLI::App& command, const std::string& name, Subset& subset, const std::string& help) {
  const auto store = [&subset](const std::pair<End, End>& ends) { subset = Kind{ends.first, ends.second}; };
  return command.add_option_function<std::pair<End, End>>(name, store, help)->delimiter(',');
}

void add_triangle_option(CLI::App& command, Triangle& triangle) {
  add_choice<Triangle>(
      command, "--uplo", triangle,
      {{"lower", Triangle::lower}, {"upper", Triangle::upper}, {"l", Triangle::lower}, {"u", Triangle::upper}},
      "Read only this triangle; by default both, and they must agree")
      ->type_name("TRIANGLE");
}

CLI::Option* add_rcond_option(CLI::App& command, std::optional<double>& rcond, const std::string& help,
                              const char* name = "--rcond") {
  const auto store = [&rcond, name](const std::string& given) {
    rcond = parse_real(given).value_or(missing_number).value.real();
    if (!(*rcond >= 0 && *rcond < 1))
      throw CLI::ValidationError(name, "expected a number from 0 to below 1; got " + excerpt(given));
  };
  return command.add_option_function<std::string>(name, store, help)->type_name("SHARE");
}

void add_matrix_command(CLI::App& app, const MatrixCommand& declared, MatrixArguments& arguments, Options& options) {
  CLI::App* command = app.add_subcommand(declared.name, declared.description);
  command->add_option("FILE", arguments.path, "The matrix, or a stack of matrices")->required()->type_name("");
  for (const MatrixCommand::Flag& flag : declared.flags)
    command->add_flag_callback(flag.name, [&arguments, flag] { arguments.flags.insert(flag.name); }, flag.help);
  for (const MatrixCommand::Flag& count : declared.counts) {
    const auto store = [&arguments, count](Index given) {
      if (given < 1) throw CLI::ValidationError(count.name, "expected at least 1; got " + std::to_string(given));
      arguments.counts[count.name] = given;
    };
    command->add_option_function<Index>(count.name, store, count.help)->type_name("K");
  }
  if (declared.inverts) add_rcond_option(*command, arguments.rcond, singular_rcond_help);
  if (declared.hermitian) add_triangle_option(*command, arguments.triangle);
  add_dtype_option(*command, options);
  add_shared_options(*command, options, declared.examples);
}

CLI::App* add_eigh(CLI::App& app, EighArguments& arguments, Options& options) {
  CLI::App* command =
      app.add_subcommand("eigh", "Eigenvalues and eigenvectors of a Hermitian or real symmetric matrix");
  command->add_option("FILE", arguments.path, "The matrix, or a stack of matrices")->required()->type_name("");
  command->add_flag("--values-only", arguments.values_only, "Compute no eigenvectors");
  CLI::Option* by_index = add_subset<IndexRange, Index>(*command, "--subset-by-index", arguments.subset,
                                                        "Only eigenvalues FIRST to LAST, where 0 is the lowest");
  by_index->type_name("FIRST LAST");
  add_subset<ValueInterval, double>(*command, "--subset-by-value", arguments.subset,
                                    "Only the eigenvalues above LOW and up to HIGH; -inf and inf will do")
      ->type_name("LOW HIGH")
      ->excludes(by_index);
  add_triangle_option(*command, arguments.triangle);
  add_dtype_option(*command, options);
  add_shared_options(*command, options, eigh_examples);
  CLI::Option* second = command->add_option_function<std::string>(
      "--b", [&arguments](const std::string& path) { arguments.b_path = path; },
      "A positive definite matrix, or one for each of FILE: solve A v = w B v");
  second->type_name("B");
  add_choice<Pencil>(*command, "--type", arguments.type,
                     {{"1", Pencil::a_over_b}, {"2", Pencil::a_times_b}, {"3", Pencil::b_times_a}},
                     "As in LAPACK: 2 solves A B v = w v, and 3 solves B A v = w v")
      ->type_name("TYPE")
      ->needs(second);
  add_rcond_option(*command, arguments.rtol,
                   "Drop the directions in which B is at most this share of its largest\n"
                   "eigenvalue. Each leaves an infinite eigenvalue, with a vector of zeros",
                   "--rtol")
      ->needs(second);
  arguments.b_read.prefix = "--b-";
  add_file_options(*command, arguments.b_read, "B");
  return command;
}

CLI::App* add_qr(CLI::App& app, QrArguments& arguments, Options& options) {
  CLI::App* command = app.add_subcommand("qr", "The factors Q and R of a matrix of any shape");
  command->add_option("FILE", arguments.path, "The matrix, or a stack of matrices")->required()->type_name("");
  add_choice<QrMode>(*command, "--mode", arguments.mode,
                     {{"reduced", QrMode::reduced}, {"complete", QrMode::complete}, {"r", QrMode::r}},
                     "Q with min(m, n) columns (the default), a square Q, or R alone")
      ->type_name("MODE");
  command->add_flag("--pivot", arguments.pivot, "Reorder the columns so that the diagonal of R does not grow");
  add_dtype_option(*command, options);
  add_shared_options(*command, options, qr_examples);
  return command;
}

void add_system_options(CLI::App& command, SystemArguments& arguments, Options& options, const char* examples) {
  command.add_option("A", arguments.a_path, "The matrix, or a stack of matrices")->required()->type_name("");
  command.add_option("B", arguments.b_path, "For each matrix, a vector b or a matrix of such columns")
      ->required()
      ->type_name("");
  add_dtype_option(command, options);
  add_shared_options(command, options, examples, "A");
  arguments.b_read.prefix = "--b-";
  add_file_options(command, arguments.b_read, "B");
}

CLI::App* add_lstsq(CLI::App& app, SystemArguments& arguments, Options& options) {
  CLI::App* command = app.add_subcommand("lstsq", "Least squares: the shortest x that minimises |A x - b|");
  add_rcond_option(*command, arguments.rcond,
                   "Singular values up to this share of the largest count as zero, as in\n"
                   "NumPy; by default, only what rounding can account for is dependent");
  add_system_options(*command, arguments, options, lstsq_examples);
  return command;
}

CLI::App* add_solve(CLI::App& app, SolveArguments& arguments, Options& options) {
  CLI::App* command = app.add_subcommand("solve", "The x of A x = b, for a square A");
  add_choice<Assume>(*command, "--assume", arguments.assume,
                     {{"general", Assume::general},
                      {"positive-definite", Assume::positive_definite},
                      {"lower-triangular", Assume::lower_triangular},
                      {"upper-triangular", Assume::upper_triangular}},
                     "What A is; by default general. Of a triangular one, only that triangle is read")
      ->type_name("KIND");
  add_triangle_option(*command, arguments.triangle);
  add_rcond_option(*command, arguments.rcond, singular_rcond_help);
  add_system_options(*command, arguments, options, solve_examples);
  return command;
}

CLI::App* add_reduce(CLI::App& app, ReduceArguments& arguments, Options& options) {
  CLI::App* command = app.add_subcommand("reduce", "Sums, norms and the like of a sparse matrix, its zeros included");
  command->add_option("FILE", arguments.path, "The matrix")->required()->type_name("");
  sparse::Reduction& reduction = arguments.reduction;
  add_choice(*command, "--op", reduction.operation, enumerators(sparse::Operation::count_nonzero), "The operation")
      ->type_name("OP")
      ->required();
  add_choice<int>(*command, "--axis", reduction.axis, {{"0", 0}, {"1", 1}},
                  "0 for a result for each column, 1 for each row; by default one for the matrix")
      ->type_name("AXIS");
  add_choice(*command, "--map", reduction.map, enumerators(sparse::Map::exp),
             "Applied first to every element, zeros too")
      ->type_name("MAP");
  add_choice(*command, "--dtype", arguments.type, enumerators(Type::int64),
             "The type to store the entries in; by default the file's")
      ->type_name("TYPE");
  command->add_flag("--wide", arguments.wide, "Do not round the result of a 16-bit type to 16 bits");
  add_shared_options(*command, options, reduce_examples);
  return command;
}

CLI::App* add_doctor(CLI::App& app, std::string& device, Options& options) {
  CLI::App* command = app.add_subcommand("doctor", "Test every routine and type on this machine's devices");
  command->add_option("--device", device, "Only this one; by default all")->type_name("NAME");
  add_json_flag(*command, options);
  command->footer(finding_status_help);
  return command;
}

CLI::App* add_audit(CLI::App& app, AuditArguments& arguments, Options& options) {
  CLI::App* command = app.add_subcommand("audit", "Put another library through the hard matrices and the known faults");
  command->add_option("LIBRARY", arguments.library, "The path of a LAPACK shared library, or cusolver")
      ->required()
      ->type_name("");
  command->add_option("--device", arguments.device, "Where Verla runs beside it, and for cusolver which GPU")
      ->type_name("NAME");
  command->add_option("--sizes", arguments.orders, "The orders of the hard matrices; by default 8,32,48,200")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 2000).description(""))
      ->type_name("N,...");
  command->add_option("--timeout", arguments.patience, "A call that takes longer has hung; by default 30")
      ->check(CLI::Range(0.01, 86400.0).description(""))
      ->type_name("SECONDS");
  add_json_flag(*command, options);
  add_output_options(*command, options, "the smallest failing matrix of each kind");
  command->footer(std::string(audit_examples) + '\n' + finding_status_help);
  return command;
}

void run(std::span<char*> words, Options& options, Summary& summary) {
  CLI::App app("Checked linear algebra on GPUs and CPUs: every answer is right, or you are told that it is not.",
               "verla");
  app.set_version_flag("--version", "verla " + std::string(version()));
  app.require_subcommand(0, 1);
  app.footer(std::string("'verla SUBCOMMAND --help' describes a subcommand.\n") + exit_status_help);
  EighArguments eigh_arguments;
  const CLI::App* eigh = add_eigh(app, eigh_arguments, options);
  QrArguments qr_arguments;
  const CLI::App* qr = add_qr(app, qr_arguments, options);
  SystemArguments lstsq_arguments;
  const CLI::App* lstsq = add_lstsq(app, lstsq_arguments, options);
  SolveArguments solve_arguments;
  const CLI::App* solve = add_solve(app, solve_arguments, options);
  MatrixArguments matrix_arguments;
  for (const MatrixCommand& declared : matrix_commands()) add_matrix_command(app, declared, matrix_arguments, options);
  ReduceArguments reduce_arguments;
  const CLI::App* reduce = add_reduce(app, reduce_arguments, options);
  CLI::App* devices = app.add_subcommand("devices", "List the devices, and say why a back end is missing");
  add_json_flag(*devices, options);
  devices->footer("");
  std::string patient;
  const CLI::App* doctor = add_doctor(app, patient, options);
  AuditArguments audit_arguments;
  const CLI::App* audit = add_audit(app, audit_arguments, options);

  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return;
  } catch (const CLI::ParseError& error) {
    options.json = std::ranges::find(words, std::string_view("--json")) != words.end();
    throw Refusal(std::string(error.what()) + "; see --help", "bad_usage");
  }

  const auto chosen =
      std::ranges::find_if(matrix_commands(), [&](const auto& each) { return app.got_subcommand(each.name); });
  if (chosen != matrix_commands().end()) {
    chosen->run(matrix_arguments, options, summary);
  } else if (eigh->parsed()) {
    run_eigh(eigh_arguments, options, summary);
  } else if (qr->parsed()) {
    run_qr(qr_arguments, options, summary);
  } else if (lstsq->parsed()) {
    run_lstsq(lstsq_arguments, options, summary);
  } else if (solve->parsed()) {
    run_solve(solve_arguments, options, summary);
  } else if (reduce->parsed()) {
    run_reduce(reduce_arguments, options, summary);
  } else if (devices->parsed()) {
    run_devices(summary);
  } else if (doctor->parsed()) {
    run_doctor(patient, summary);
  } else if (audit->parsed()) {
    run_audit(audit_arguments, options, summary);
  } else {
    std::fputs(app.help().c_str(), stderr);
    throw Refusal("name a subcommand", "bad_usage");
  }
  summary.print(options.json);
}

int exit_status_of(std::span<char*> words) {
  Options options;
  Summary summary;
  const auto fail = [&](int exit_status, std::string_view status, std::string_view message) {
    summary.print_failure(options.json, status, message);
    return exit_status;
  };
  try {
    run(words, options, summary);
    return exit_right;
  } catch (const Finding& finding) {
    summary.print_finding(options.json, finding.what());
    return exit_no_answer;
  } catch (const Refusal& error) {
    return fail(exit_refused, error.status(), error.what());
  } catch (const OutOfMemory& error) {
    return fail(exit_refused, "out_of_memory", error.what());
  } catch (const std::bad_alloc&) {
    return fail(exit_refused, "out_of_memory", "too large: the memory ran out");
  } catch (const NumericalError& error) {
    const Status status = error.failures().empty() ? Status::not_run : error.failures().front().report.status;
    return fail(exit_no_answer, to_string(status), error.what());
  } catch (const std::exception& error) {
    return fail(exit_no_answer, "error", error.what());
  }
}

}  // namespace
}  // namespace verla::cli

int main(int argc, char** argv) {
  verla::cli::prepare_process();
  return verla::cli::exit_status_of({argv, static_cast<std::size_t>(argc)});
}
