// Checks the cases of whichever GPU this is linked with.
#include <gtest/gtest.h>

#include <bit>
#include <functional>
#include <map>
#include <random>

#include "matrix.hpp"

namespace wave_tests {

// NOLINTNEXTLINE(misc-use-internal-linkage): GoogleTest looks for it beside Case.
void PrintTo(const Case& test, std::ostream* out) {
  *out << format(test.a).name;
  if (test.k > 0) *out << "_" << format(test.b).name << "_" << format(test.c).name;
  *out << "_" << format(test.d).name << "_" << test.m << "x" << test.n << "x" << test.k << "_job"
       << static_cast<int>(test.job);
}

namespace {

using Expected = std::function<double(int row, int col)>;

constexpr Placement kPlacements[] = {
    {.name = "aligned"},
    {.name = "in shared memory", .staged = true},
    {.name = "shifted", .shifted = true},
    {.name = "shifted in shared memory", .shifted = true, .staged = true},
    {.name = "odd ld", .ld_excess = 1},
    {.name = "cut", .rows_cut = 3, .cols_cut = 1},
    {.name = "cut in shared memory", .rows_cut = 1, .staged = true},
    {.name = "cut between runs", .rows_cut = 8, .cols_cut = 8},
    {.name = "past the last row", .rows_cut = 100},
    {.name = "past the last column", .cols_cut = 100},
};

/// The manual's table.
bool exists(const Gpu& gpu, const Case& test) {
  const auto among = [&](std::initializer_list<const char*> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return gpu.arch.starts_with(prefix); });
  };
  const bool rdna = among({"gfx11", "gfx120"}), nvidia = among({"sm_"});
  const bool cdna = among({"gfx908", "gfx90a", "gfx942", "gfx950"});
  if (gpu.fma_only || (!rdna && !cdna && !nvidia)) return true;
  const auto takes = [&](Type type) {
    if (format(type).kind == Format::fnuz) return among({"gfx942"});
    if (format(type).bits == 4) return rdna;
    if (type == Type::e4m3 || type == Type::e5m2) {
      return among({"gfx120", "gfx950", "sm_89", "sm_9", "sm_1"});
    }
    return type == Type::tf32 ? among({"gfx942", "sm_"}) : type != Type::u8 || !cdna;
  };
  return takes(test.a) && takes(test.b) && (!cdna || test.job != Job::clamped);
}

class Behaviour : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    if (!gpu()) GTEST_SKIP() << "there is no GPU that this program is built for";
  }

  /// With integers up to `most`, of either sign unless one is given.
  void fill(Matrix& matrix, std::int64_t most, const Expected& sign = {}) {
    const Format& type = matrix.format();
    const std::int64_t top = std::min(most, type.exact());
    const bool positive = sign || type.kind == Format::unsigned_integer;
    const std::int64_t least = positive ? 0 : std::max(-most, -type.exact() - type.integer());
    matrix.each([&](int row, int col) {
      const bool negate = sign && type.kind != Format::unsigned_integer && sign(row, col) < 0;
      const std::int64_t value = std::uniform_int_distribution(least, top)(random_);
      matrix.set_code(row, col, type.code_of(negate ? -value : value));
    });
  }

  /// Every result is an integer, but RDNA3 is reported to miss those by a little.
  static bool near(double x, double y) { return std::abs(x - y) < 0.5; }

  static void expect_stored(const Matrix& d, const Expected& expected) {
    int wrong = 0;
    d.each([&](int row, int col) {
      if (!near(d(row, col), expected(row, col)) && wrong++ == 0) {
        ADD_FAILURE() << row << ", " << col << " is " << d(row, col) << ", not "
                      << expected(row, col);
      }
    });
    EXPECT_TRUE(d.gaps_untouched());
  }

  struct Seat {
    int team, rank;
  };

  static Seat seat_of(int thread) {
    const int rows = kBlockX / gpu()->wave_size;
    const int row = thread % kBlockX / gpu()->wave_size, col = thread / kBlockX;
    switch (GetParam().sharing) {
      case Sharing::by_rows:
        return {0, row * kBlockY + col};
      case Sharing::by_columns:
        return {0, col * rows + row};
      case Sharing::row_slice:
        return {row, col};
      case Sharing::column_slice:
        return {col, row};
      case Sharing::single:
        return {0, row * kBlockY + col == kSingleWave ? 0 : -1};
      default:
        return {0, 0};
    }
  }

  /// position() tells the truth, and in each team each element has one owner.
  static void expect_held(const std::vector<Held>& held, int rows, int cols,
                          const Expected& expected) {
    const int wave = gpu()->wave_size;
    const int threads = GetParam().sharing == Sharing::none ? wave : kBlockX * kBlockY;
    std::vector owners(seat_of(threads - 1).team + 1, std::vector<int>(rows * cols));
    for (int i = 0; i < std::ssize(held); ++i) {
      const auto [row, col, member, owned, value] = held[i];
      if (row < 0) continue;
      const Seat seat = seat_of(i % threads);
      ASSERT_EQ(member, seat.rank * wave + i % wave);
      if (row < rows && col < cols) {
        ASSERT_PRED2(near, value, expected(row, col)) << "held as " << row << ", " << col;
        owners[seat.team][row * cols + col] += owned;
      } else {
        ASSERT_FALSE(owned) << "padding at " << row << ", " << col;
      }
    }
    for (const auto& team : owners) EXPECT_EQ(std::ranges::count(team, 1), rows * cols);
  }

  /// Runs the case with the rest of its arguments, for a result that is m x n unless transposed.
  static void expect_result(Arguments args, bool row_major, Placement place, Expected expected) {
    const Case& test = GetParam();
    int rows = test.m, cols = test.n;
    if (test.job == Job::swapped || test.job == Job::transposed) {
      std::swap(rows, cols);
      expected = [=](int row, int col) { return expected(col, row); };
    }
    if (format(test.d).bits == 4) place.ld_excess *= 2;
    Matrix d(test.d, rows, cols, row_major, place);
    args.d = d.operand();
    const std::vector<Held> held = run(test, args);
    if (test.k > 0 && !exists(*gpu(), test)) {
      EXPECT_EQ(held[0].row, -1) << "the manual says that this GPU lacks the instruction";
      return;
    }
    expect_stored(d, expected);
    expect_held(held, rows, cols, expected);
  }

  void check_product(const Placement& place, bool a_by_rows, bool b_by_rows);

 private:
  std::mt19937 random_{1};
};

/// Worked out now, for the rows and columns that any case has.
Expected product_of(const Expected& a, const Expected& b, const Case& test) {
  std::vector<double> sums(test.m * test.n);
  for (int i = 0; i < test.m * test.n; ++i) {
    for (int k = 0; k < test.k; ++k) sums[i] += a(i / test.n, k) * b(k, i % test.n);
  }
  return [sums, n = test.n](int row, int col) { return sums[row * n + col]; };
}

void Behaviour::check_product(const Placement& place, bool a_by_rows, bool b_by_rows) {
  const Case& test = GetParam();
  Matrix a(test.a, test.m, test.k, a_by_rows, place), b(test.b, test.k, test.n, b_by_rows, place);
  Matrix c(test.c, test.m, test.n, a_by_rows == b_by_rows, place);
  const std::int64_t room = std::min(c.format().exact(), format(test.d).exact());
  const bool near_limits = test.d == Type::i32 && test.job != Job::chained;
  if (near_limits) {
    // A sum that clamps moves one way only, so that the order of its terms does not matter.
    const bool one_way = test.job == Job::clamped;
    fill(a, room, one_way ? [](int row, int) { return row % 2 - 0.5; } : Expected{});
    fill(b, room, one_way ? [](int, int col) { return col % 3 - 0.5; } : Expected{});
    const int margin = a.format().exact() * b.format().exact() * test.k / 4;
    c.each([&](int row, int col) {
      const int distance = static_cast<int>(random_() % (2 * margin));
      c.set_code(row, col, random_() % 2 == 0 ? room - distance : room + 1 + distance);
    });
  } else {
    // A has as many bits as an exact sum allows.
    const bool chained = test.job == Job::chained;
    fill(a, chained ? 1 : std::max<std::int64_t>(room / 9 / test.k, 1));
    fill(b, chained ? 1 : 3);
    fill(c, std::min<std::int64_t>(room / 8, 100));
  }

  const Expected ab = product_of(a, b, test);
  Expected exact = [&](int row, int col) { return ab(row, col) + c(row, col); };
  if (test.job == Job::chained) {
    exact = [&, abb = product_of(ab, b, test), aab = product_of(a, ab, test)](int row, int col) {
      return abb(row, col) + aab(row, col) + c(row, col);
    };
  }
  expect_result({a.operand(), b.operand(), c.operand()}, a_by_rows, place,
                [&](int row, int col) -> double {
                  const auto sum = static_cast<std::int64_t>(exact(row, col));
                  if (test.job == Job::scaled) return -sum - 4;
                  if (test.job == Job::clamped) return std::clamp(sum, -room - 1, room);
                  return near_limits ? static_cast<int>(sum) : sum;
                });
}

class Products : public Behaviour {};
TEST_P(Products, MatchTheReference) {
  for (const Placement& place : kPlacements) {
    for (int layouts = 0; layouts < 4 && !HasFailure(); ++layouts) {
      SCOPED_TRACE(testing::Message() << place.name << ", layouts " << layouts);
      check_product(place, layouts % 2 == 0, layouts / 2 == 0);
      if (!exists(*gpu(), GetParam())) return;
    }
  }
}

class Transforms : public Behaviour {};
TEST_P(Transforms, KeepTheMatrix) {
  const Case& test = GetParam();
  for (const Placement& place : kPlacements) {
    for (const bool by_rows : {true, false}) {
      SCOPED_TRACE(testing::Message() << place.name << (by_rows ? ", by rows" : ", by columns"));
      const auto row_major = [&](Order order) {
        return order == Order::either ? by_rows : order == Order::rows;
      };
      Matrix a(test.a, test.m, test.n, row_major(test.a_order), place);
      fill(a, format(test.d).exact());
      expect_result({a.operand()}, row_major(test.d_order), place, a);
      if (HasFailure()) return;
    }
  }
}

/// The positive floats at, between and beside the format's numbers, with what each must become.
std::map<float, double> roundings(const Format& to) {
  const bool saturates = to.bits == 8;
  const double overflow = saturates ? to.value_of(to.last_code()) : INFINITY;
  std::map<float, double> results{
      {INFINITY, overflow}, {0x1.fffffep127F, overflow}, {0x1p-149F, 0}};
  const Code step = Code{1} << to.unused_places;
  // tf32 has too many numbers to try them all, and its ties go away from zero.
  for (Code code = 0; code <= to.last_code(); code += step == 1 ? 1 : 61 * step) {
    const double low = to.magnitude_of(code), high = to.magnitude_of(code + step);
    const double up = code + step > to.last_code() ? overflow : high;
    const auto middle = static_cast<float>((low + high) / 2);
    results[static_cast<float>(low)] = results[std::nextafter(middle, 0.F)] = low;
    results[middle] = code % 2 == 0 && step == 1 ? low : up;
    results[std::nextafter(middle, INFINITY)] = up;
  }
  return results;
}

class Conversions : public Behaviour {};
TEST_P(Conversions, AreExactOrRoundToNearest) {
  const Case& test = GetParam();
  const Format &from = format(test.a), &to = format(test.d);
  std::vector<std::pair<Code, double>> pairs;
  if (test.a == Type::f32) {
    for (const auto& [value, result] : roundings(to)) {
      pairs.emplace_back(std::bit_cast<unsigned>(value), result);
      const bool no_minus_zero = to.kind == Format::fnuz && result == 0;
      pairs.emplace_back(std::bit_cast<unsigned>(-value), no_minus_zero ? 0 : -result);
    }
    for (const Code nan : {0x7f800001U, 0x7fc00000U, 0xffffffffU}) pairs.emplace_back(nan, NAN);
  } else {
    for (Code code = 0; code <= from.all_ones(); ++code) {
      const double value = from.value_of(code);
      const bool fits = test.d == Type::f32 || (std::abs(value) > 0x1p-14 && std::abs(value) < 6e4);
      if (fits) pairs.emplace_back(code, value);
    }
  }

  const int count = static_cast<int>(pairs.size());
  Matrix a(test.a, 1, count), d(test.d, 1, count);
  for (int i = 0; i < count; ++i) a.set_code(0, i, pairs[i].first);
  run(test, {.a = a.operand(), .d = d.operand()});
  for (int i = 0; i < count; ++i) {
    const double result = d(0, i), expected = pairs[i].second;
    ASSERT_TRUE(std::isnan(expected)
                    ? std::isnan(result)
                    : result == expected && std::signbit(result) == std::signbit(expected))
        << std::hexfloat << a(0, i) << " became " << result << ", not " << expected;
  }
}

auto cases_from(Job first, Job last) {
  std::vector<Case> chosen = cases();
  std::erase_if(chosen, [&](const Case& test) { return test.job < first || test.job > last; });
  return testing::ValuesIn(chosen);
}

INSTANTIATE_TEST_SUITE_P(, Products, cases_from(Job::product, Job::scaled),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, Transforms, cases_from(Job::moved, Job::as_registers));
INSTANTIATE_TEST_SUITE_P(, Conversions, cases_from(Job::converted, Job::converted),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wave_tests
