// For a folder's cpu/simd.cpp, which is compiled once for each instruction set, with VERLA_INSTRUCTIONS as its name.
//
// The linker keeps one copy of an inline function, and might pick one built here for a processor that cannot run it.
// So such a file puts everything in an unnamed namespace, and calls only built-ins and VERLA_INLINE functions:
// nothing from the standard library, and no member function of a view.
#pragma once

#include "backends/cpu/simd/lanes.hpp"

namespace verla::detail::cpu {
namespace {

/// The file specialises it for each of its tables, and then exports those.
template <class Table>
constexpr Table table_of = Table::is_not_filled;

}  // namespace

template <class Table, InstructionSet Set>
const Table& built_table() {
  return table_of<Table>;
}

}  // namespace verla::detail::cpu

#define VERLA_EXPORT_TABLE(Table) template const Table& built_table<Table, InstructionSet::VERLA_INSTRUCTIONS>();
#define VERLA_EXPORT_REAL_TABLES(Table) VERLA_EXPORT_TABLE(Table<float>) VERLA_EXPORT_TABLE(Table<double>)
#define VERLA_EXPORT_TABLES(Table) \
  VERLA_EXPORT_REAL_TABLES(Table) VERLA_EXPORT_TABLE(Table<Complex<float>>) VERLA_EXPORT_TABLE(Table<Complex<double>>)
