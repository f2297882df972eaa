// The `mavevo._core` module: the choice of instruction set, random numbers and the models.
#include <algorithm>
#include <string>

#include "bindings.hpp"
#include "flight/kernels.hpp"
#include "random.hpp"

namespace mavevo {
namespace {

const char* const kNames[] = {"baseline", "avx2", "avx512"};

// Every CPU that has one of these sets has those before it.
InstructionSet fastest_set() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    return wide ? InstructionSet::kAvx512 : InstructionSet::kAvx2;
  }
#endif
  return InstructionSet::kBaseline;
}

std::atomic<InstructionSet> chosen{fastest_set()};

// Slowest first.
std::vector<std::string> instruction_sets() {
  return {kNames, kNames + static_cast<int>(fastest_set()) + 1};
}

void use_instruction_set(const std::string& name) {
  const auto names = instruction_sets();
  const auto found = std::find(names.begin(), names.end(), name);
  require(found != names.end(), "this CPU lacks that instruction set");
  chosen = static_cast<InstructionSet>(found - names.begin());
}

Floats uniform(const Keys& keys, py::ssize_t count) {
  require(keys.ndim() == 1 && count >= 0, "give a list of keys and a count");
  Floats values(std::vector<py::ssize_t>{keys.shape(0), count});
  for (py::ssize_t row = 0; row < keys.shape(0); ++row) {
    MAVEVO_CHOSEN(kFlight).uniform(keys.at(row), count, values.mutable_data() + row * count);
  }
  return values;
}

py::array_t<double> draws(std::uint64_t key, std::uint32_t count) {
  py::array_t<double> values(count);
  double* next = values.mutable_data();
  for (std::uint32_t i = 0; i < count; ++i) *next++ = baseline::uniform(key, i);
  return values;
}

}  // namespace

InstructionSet chosen_set() { return chosen; }

}  // namespace mavevo

PYBIND11_MODULE(_core, module) {
  using namespace mavevo;
  // Ubuntu 24.04's pybind11 takes NumPy 2's items to have no size, and says nothing.
  if (PYBIND11_VERSION_HEX < 0x020C0000 &&
      std::stoi(py::str(py::module_::import("numpy").attr("__version__"))) >= 2) {
    throw py::import_error(
        "mavevo was built with a pybind11 that misreads NumPy 2's arrays; go back to NumPy 1, or "
        "build again with pybind11 2.12 or later");
  }
  const auto substream = [](std::uint64_t key, std::uint64_t index) {
    return baseline::substream(key, index);
  };
  module.def("instruction_sets", &instruction_sets);
  module.def("instruction_set", [] { return kNames[static_cast<int>(chosen_set())]; });
  module.def("use_instruction_set", &use_instruction_set, "name"_a);
  module.def("substream", substream, "key"_a, "index"_a);
  module.def("substreams", py::vectorize(substream), "keys"_a, "indices"_a);
  module.def("uniform", &uniform, "keys"_a, "count"_a);
  module.def("draws", &draws, "key"_a, "count"_a);
  bind_flight(module);
  bind_single_flight(module);
  bind_forage(module);
}
