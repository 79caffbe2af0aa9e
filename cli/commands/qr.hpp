// `verla qr`.
#pragma once

#include <string>

#include "summary.hpp"
#include "verla/qr.hpp"

namespace verla::cli {

struct QrArguments {
  std::string path;
  QrMode mode = QrMode::reduced;
  bool pivot = false;
};

void run_qr(const QrArguments& arguments, const Options& options, Summary& summary);

}  // namespace verla::cli
