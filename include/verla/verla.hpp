// All of Verla's C++ API that needs no vendor's header.
#pragma once

#include "verla/array.hpp"
#include "verla/blas.hpp"
#include "verla/cholesky.hpp"
#include "verla/device.hpp"
#include "verla/doctor.hpp"
#include "verla/eigen.hpp"
#include "verla/error.hpp"
#include "verla/half.hpp"
#include "verla/least_squares.hpp"
#include "verla/operand.hpp"
#include "verla/qr.hpp"
#include "verla/queue.hpp"
#include "verla/report.hpp"
#include "verla/scalar.hpp"
#include "verla/sparse.hpp"
#include "verla/view.hpp"
