// What the Python bindings of every model share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <atomic>
#include <cstdint>
#include <future>
#include <vector>

namespace mavevo {

namespace py = pybind11;
using namespace py::literals;

using Floats = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Keys = py::array_t<std::uint64_t, py::array::c_style>;

enum class InstructionSet { kBaseline, kAvx2, kAvx512 };
InstructionSet chosen_set();

// The chosen instruction set's copy of a table of kernels.
#if defined(__x86_64__)
#define MAVEVO_CHOSEN(table)                               \
  (chosen_set() == InstructionSet::kAvx512 ? avx512::table \
   : chosen_set() == InstructionSet::kAvx2 ? avx2::table   \
                                           : baseline::table)
#else
#define MAVEVO_CHOSEN(table) baseline::table
#endif

inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

// Runs `work(cursor)` on this thread and `threads - 1` others, without the GIL.
template <class Work>
void share_work(std::int64_t threads, Work work) {
  py::gil_scoped_release unlocked;
  std::atomic<std::int64_t> cursor{0};
  std::vector<std::future<void>> helpers;
  for (int i = 1; i < threads; ++i) {
    helpers.push_back(std::async(std::launch::async, [&] { work(cursor); }));
  }
  work(cursor);
  for (auto& helper : helpers) helper.get();
}

void bind_flight(py::module_& module);
void bind_single_flight(py::module_& module);
void bind_forage(py::module_& module);

}  // namespace mavevo
