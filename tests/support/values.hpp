#pragma once

// Test data of any element type, held in one type that represents them all exactly.

#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <vector>

#include "vexact/detail/engine.hpp"

namespace vexact::test {

using detail::Graph;
using detail::Scalar;
using detail::Type;
using Value = long double;
using Values = std::vector<Value>;
using Random = std::mt19937_64;

struct Column {
  Type type = Type::f64;
  Values values;
};

/// The bits of a float type's significand.
int precision_of(Type type);

/// The contract's cast, written apart from the library's.
Value cast_to(Type type, Value value);
Values cast_to(Type type, Values values);

/// `value` must be one of the type's.
Scalar scalar_of(Type type, Value value);
Value value_of(const Scalar& scalar);

/// The same type and the same bits.
testing::AssertionResult same(const Scalar& actual, const Scalar& expected);

/// Where an array's elements lie within its allocation.
struct Placement {
  std::int64_t offset = 0;
  std::int64_t stride = 1;
};

/// Memory that one array after another is placed in, since a GPU is slow to allocate and free.
struct Room {
  std::shared_ptr<void> memory;
  std::int64_t bytes = 0;
};

/// An array on the device, with other bits in the gaps and at both ends. It keeps its memory alive.
Graph place(Type type, const Values& values, Device device, Placement placement = {}, Room* room = nullptr);
/// The elements of an expression, computed on the device.
Values fetch(const Graph& expression, Device device);

/// An integer in [low, high].
std::int64_t between(Random& random, std::int64_t low, std::int64_t high);
inline bool one_in(Random& random, std::int64_t count) { return between(random, 1, count) == 1; }

template <class Choice>
Choice one_of(Random& random, std::initializer_list<Choice> choices) {
  return choices.begin()[between(random, 0, std::ssize(choices) - 1)];
}

/// The number in an environment variable.
std::int64_t setting(const char* variable, std::int64_t otherwise);
/// How many cases a random test draws: its `usual` number, times VEXACT_SOAK_SCALE.
inline std::int64_t soaked(std::int64_t usual) { return usual * setting("VEXACT_SOAK_SCALE", 1); }

}  // namespace vexact::test
