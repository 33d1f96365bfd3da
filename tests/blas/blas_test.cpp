// What Netlib's testers do not reach, and a quick pass over what they do.
#include <gmock/gmock.h>

#include <array>
#include <complex>

#include "core/environment.hpp"
#include "harness/reference.hpp"
#include "tests/conformance/child.hpp"
#include "tests/harness/host_matrix.hpp"

using Long = std::int64_t;

extern "C" {
void sgemm_(const char*, const char*, const int*, const int*, const int*, const float*, const void*,
            const int*, const void*, const int*, const float*, void*, const int*);
void dgemv_64_(const char*, const Long*, const Long*, const double*, const void*, const Long*,
               const void*, const Long*, const double*, void*, const Long*);
void cblas_sgemm(int, int, int, int, int, int, float, const void*, int, const void*, int, float,
                 void*, int);
void cblas_sbgemm(int, int, int, int, int, int, float, const void*, int, const void*, int, float,
                  void*, int);
void cblas_dgemm64_(int, int, int, Long, Long, Long, double, const void*, Long, const void*, Long,
                    double, void*, Long);
void cblas_zgemm_64(int, int, int, Long, Long, Long, const void*, const void*, Long, const void*,
                    Long, const void*, void*, Long);
void cblas_cgemv(int, int, int, int, const void*, const void*, int, const void*, int, const void*,
                 void*, int);
void cblas_sgemm_batch_strided(int, int, int, int, int, int, float, const void*, int, int,
                               const void*, int, int, float, void*, int, int, int);
void cblas_sgemm_batch(int, const int*, const int*, const int*, const int*, const int*,
                       const float*, void* const*, const int*, void* const*, const int*,
                       const float*, void* const*, const int*, int, const int*);
}

namespace {
std::string complaint;
}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage,modernize-avoid-variadic-functions): the library calls
// them.
extern "C" void xerbla_(const char* routine, const int* position, std::size_t length) {
  complaint = std::string(routine, length) + std::to_string(*position);
}
extern "C" void cblas_xerbla(int position, const char* routine, const char* /*format*/, ...) {
  complaint = std::string(routine) + " " + std::to_string(position);
}
// NOLINTEND(misc-use-internal-linkage,modernize-avoid-variadic-functions)

namespace wavemm::harness {
namespace {

using conformance::Child;

constexpr int kRowMajor = 101, kColMajor = 102, kNo = 111, kTrans = 112, kConjTrans = 113;

struct Shape {
  int m, n, k, batches = 1;
};

/// C = 2 * op(A) * op(B) + beta * C on small integers, stored as CBLAS's arguments say.
class Call {
 public:
  Call(Type type, Shape shape, int layout = kColMajor, int op_a = kNo, int op_b = kNo,
       double beta = -3)
      : a_(type, shape.m, shape.k, shape.batches),
        b_(type, shape.k, shape.n, shape.batches),
        c_(type == Type::bf16 ? Type::f32 : type, shape.m, shape.n, shape.batches),
        p{stored(a_, layout, op_a),
          stored(b_, layout, op_b),
          stored(c_, layout, kNo),
          stored(c_, layout, kNo),
          2,
          beta},
        lda(std::max<Long>({p.a.row_stride, p.a.col_stride, 1})),
        ldb(std::max<Long>({p.b.row_stride, p.b.col_stride, 1})),
        ldc(std::max(p.d.row_stride, p.d.col_stride)) {
    generate(p.a, Distribution::small_integers, 1);
    generate(p.b, Distribution::small_integers, 2);
    if (beta != 0) generate(p.c, Distribution::small_integers, 3);
    reference_.emplace(p, 0);
  }

  [[nodiscard]] std::string fault() const { return reference_->check_exact(p.d).message; }

 private:
  static Matrix stored(Matrix x, int layout, int op) {
    if ((layout == kRowMajor) == (op == kNo)) {
      x.row_stride = x.cols;
      x.col_stride = 1;
    }
    x.conjugate = op == kConjTrans;
    return x;
  }

  HostMatrix a_, b_, c_;
  std::optional<Reference> reference_;

 public:
  Product p;
  int lda, ldb, ldc;
};

TEST(Blas, GemmInEveryFormOnEitherSideOfSmall) {
  for (const auto [m, n, k, one] : {Shape{90, 85, 71},
                                    {1, 1, 1},
                                    {5, 3, 0},
                                    {1, 40, 9},
                                    {31, 1, 50},
                                    {13, 32, 17},
                                    {64, 33, 64},
                                    {2, 150, 40},
                                    {3, 2, 1100}}) {
    for (int form = 0; form < 36; ++form) {
      SCOPED_TRACE(testing::Message() << m << 'x' << n << 'x' << k << ", form " << form);
      const int layout = kRowMajor + form % 2, op_a = kNo + form / 2 % 3, op_b = kNo + form / 6 % 3;
      const double beta = form < 18 ? 0 : -3;
      for (const auto& [type, routine] :
           {std::pair{Type::f32, &cblas_sgemm}, {Type::bf16, &cblas_sbgemm}}) {
        const Call c(type, {m, n, k}, layout, op_a, op_b, beta);
        routine(layout, op_a, op_b, m, n, k, 2, c.p.a.data, c.lda, c.p.b.data, c.ldb, beta,
                c.p.d.data, c.ldc);
        EXPECT_EQ(c.fault(), "");
      }
      const Call d(Type::f64, {m, n, k}, layout, op_a, op_b, beta);
      cblas_dgemm64_(layout, op_a, op_b, m, n, k, 2, d.p.a.data, d.lda, d.p.b.data, d.ldb, beta,
                     d.p.d.data, d.ldc);
      EXPECT_EQ(d.fault(), "");
      const Call z(Type::c64, {m, n, k}, layout, op_a, op_b, beta);
      const std::complex<double> scalars[]{2, beta};
      cblas_zgemm_64(layout, op_a, op_b, m, n, k, scalars, z.p.a.data, z.lda, z.p.b.data, z.ldb,
                     scalars + 1, z.p.d.data, z.ldc);
      EXPECT_EQ(z.fault(), "");
    }
  }
}

TEST(Blas, GemvInEveryForm) {
  for (const auto [m, n, k, one] : {Shape{431, 1, 377}, {131, 1, 77}, {9, 1, 20}}) {
    for (const int op : {kNo, kTrans, kConjTrans}) {
      const Long rows = op == kNo ? m : k, cols = op == kNo ? k : m, unit = 1;
      const Call d(Type::f64, {m, n, k}, kColMajor, op);
      dgemv_64_(&"ntc"[op - kNo], &rows, &cols, &d.p.alpha, d.p.a.data, &rows, d.p.b.data, &unit,
                &d.p.beta, d.p.d.data, &unit);
      EXPECT_EQ(d.fault(), "");
      const Call c(Type::c32, {m, n, k}, kRowMajor, op);
      const std::complex<float> scalars[]{2, -3};
      cblas_cgemv(kRowMajor, op, rows, cols, scalars, c.p.a.data, cols, c.p.b.data, 1, scalars + 1,
                  c.p.d.data, 1);
      EXPECT_EQ(c.fault(), "");
    }
  }
}

TEST(Blas, ANegativeIncrementStartsAtTheFarEnd) {
  const std::array<double, 4> a{1, 2, 3, 4}, x{10, 0, 1};
  std::array<double, 2> y{};
  const Long two = 2, incx = -2, incy = -1;
  const double alpha = 1, beta = 0;
  dgemv_64_("N", &two, &two, &alpha, a.data(), &two, x.data(), &incx, &beta, y.data(), &incy);
  EXPECT_THAT(y, testing::ElementsAre(42, 31));
}

void multiply_strided(const Call& c) {
  const Product& p = c.p;
  cblas_sgemm_batch_strided(kColMajor, kNo, kNo, p.d.rows, p.d.cols, p.a.cols, 2, p.a.data, c.lda,
                            p.a.batch_stride, p.b.data, c.ldb, p.b.batch_stride, -3, p.d.data,
                            c.ldc, p.d.batch_stride, p.d.batches);
}

void multiply_groups(const Call& first, const Call& second) {
  const auto each = [&](auto field) {
    return std::array<int, 2>{static_cast<int>(field(first.p)), static_cast<int>(field(second.p))};
  };
  const auto m = each([](const Product& p) { return p.d.rows; }),
             n = each([](const Product& p) { return p.d.cols; });
  const auto k = each([](const Product& p) { return p.a.cols; }),
             sizes = each([](const Product& p) { return p.d.batches; });
  const auto addresses = [&](Matrix Product::* operand) {
    std::vector<void*> all = (first.p.*operand).addresses();
    std::ranges::copy((second.p.*operand).addresses(), std::back_inserter(all));
    return all;
  };
  const int ops[]{kNo, kNo};
  const float alphas[]{2, 2}, betas[]{-3, -3};
  cblas_sgemm_batch(kColMajor, ops, ops, m.data(), n.data(), k.data(), alphas,
                    addresses(&Product::a).data(), m.data(), addresses(&Product::b).data(),
                    k.data(), betas, addresses(&Product::d).data(), m.data(), 2, sizes.data());
}

TEST(Blas, Batches) {
  const Call strided(Type::f32, {9, 70, 5, 33}), first(Type::f32, {3, 4, 5, 6}),
      second(Type::f32, {70, 9, 8, 2});
  multiply_strided(strided);
  multiply_groups(first, second);
  for (const Call* call : {&strided, &first, &second}) EXPECT_EQ(call->fault(), "");
}

TEST(Blas, MatricesOfABatchThatShareCTakeTurns) {
  const std::vector<float> ones(1 << 20, 1);
  float sum = 0;
  cblas_sgemm_batch_strided(kColMajor, kNo, kNo, 1, 1, 1, 1, ones.data(), 1, 1, ones.data(), 1, 0,
                            1, &sum, 1, 0, 1 << 20);
  EXPECT_EQ(sum, 1 << 20);
}

TEST(Blas, AMistakeGoesToTheProgramsHandlerAndLeavesC) {
  std::array<float, 4> x{1, 2, 3, 4}, c = x;
  const int two = 2, one = 1;
  sgemm_("N", "N", &two, &two, &two, x.data(), x.data(), &two, x.data(), &one, x.data(), c.data(),
         &two);
  EXPECT_EQ(complaint, "SGEMM 10");
  cblas_sgemm(kRowMajor, kNo, kNo, 1, 2, 2, 1, x.data(), 1, x.data(), 2, 0, c.data(), 2);
  EXPECT_EQ(complaint, "cblas_sgemm 9");
  cblas_sgemm_batch_strided(kColMajor, kNo, kNo, 2, 2, 2, 1, x.data(), 2, 0, x.data(), 2, 0, 0,
                            c.data(), 1, 4, 1);
  EXPECT_EQ(complaint, "cblas_sgemm_batch_strided 16");
  EXPECT_EQ(c, x);
}

/// Large enough to gain from a device, with one thread on the host.
constexpr Shape kLarge{701, 903, 805, 2};

/// What wavemm prints meanwhile.
std::string multiply_large() {
  const Call strided(Type::f32, kLarge), first(Type::f32, kLarge), second(Type::f32, {3, 4, 5});
  testing::internal::CaptureStderr();
  multiply_strided(strided);
  multiply_groups(first, second);
  std::string printed = testing::internal::GetCapturedStderr();
  for (const Call* call : {&strided, &first, &second}) EXPECT_EQ(call->fault(), "");
  return printed;
}

bool is_fresh_with(std::map<std::string, std::string> variables) {
  variables.emplace("WAVEMM_NUM_THREADS", "1");
  if (Child::is_fresh()) return true;
  EXPECT_TRUE(Child::fresh(variables).succeeds());
  return false;
}

TEST(BlasProcesses, WrongSettingsAreNamedOnceAndTheCpuMultiplies) {
  if (!is_fresh_with({{"WAVEMM_DEVICE", "gpu"}, {"WAVEMM_CPU_ISA", "mmx"}})) return;
  EXPECT_THAT(multiply_large(), testing::AllOf(testing::HasSubstr("WAVEMM_DEVICE is 'gpu'"),
                                               testing::HasSubstr("WAVEMM_CPU_ISA is 'mmx'")));
  EXPECT_EQ(multiply_large(), "");
}

using BlasDeviceProcesses = testing::TestWithParam<wavemm_backend>;
INSTANTIATE_TEST_SUITE_P(, BlasDeviceProcesses,
                         testing::Values(WAVEMM_BACKEND_CUDA, WAVEMM_BACKEND_HIP,
                                         WAVEMM_BACKEND_OPENCL),
                         [](const auto& test) { return wavemm_backend_name(test.param); });

TEST_P(BlasDeviceProcesses, LargeProductsGoThereInPanelsButNotFromAForkedChild) {
  const std::string name = wavemm_backend_name(GetParam());
  if (wavemm_list_devices(
          GetParam(), [](const wavemm_device_info*, void*) {}, nullptr) != WAVEMM_SUCCESS) {
    ASSERT_FALSE(name == "opencl" && environment("WAVEMM_REQUIRE_OPENCL") == "1");
    GTEST_SKIP() << wavemm_last_error();
  }
  if (!is_fresh_with({{"WAVEMM_DEVICE", name}, {"WAVEMM_DEVICE_MIB", "4"}, {"WAVEMM_LOG", "1"}}))
    return;
  const auto runs = [](const std::string& size, const std::string& where) {
    return testing::ContainsRegex(size + "[^|]*\\| " + where + ":0");
  };
  EXPECT_THAT(multiply_large(), testing::AllOf(runs("k=805 batches=2", name),
                                               runs("k=805 batches=1", name), runs("k=5", "cpu")));
  EXPECT_TRUE(
      Child::forked([] { EXPECT_THAT(multiply_large(), testing::HasSubstr("fork")); }).succeeds());
}

}  // namespace
}  // namespace wavemm::harness
