// The fragment API under each compiler. None of this needs a GPU.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <regex>
#include <set>
#include <sstream>

#include "gpu/code_object.hpp"
#include "gpu/compilers/workshop.hpp"
#include "tests/gpu/needs.hpp"

namespace wavemm::gpu {
namespace {

using testing::HasSubstr;
using Strings = std::vector<std::string>;

const std::string kRoot = WAVEMM_SOURCE_DIR;

std::string source_with(const std::string& body, const std::string& before = "",
                        const std::string& after = "") {
  std::ostringstream text;
  text << std::ifstream(kRoot + "/tests/wave/ported.cuh").rdbuf();
  return fmt::format("{}\n{}\n{}\nusing namespace wmma;\nKERNEL void probe(Problem p) {{ {} }}\n",
                     before, std::regex_replace(text.str(), std::regex("#pragma once"), ""), after,
                     body);
}

/// The file `out`, if the command makes one. A warning fails the test.
std::string compile_with(Strings command, const std::string& source) {
  const Workshop workshop;
  workshop.write("probe", source);
  workshop.write("out", "");
  command.insert(command.end(), {"-I" + kRoot + "/include", "probe", "-o", "out"});
  const auto [succeeded, log] = workshop.run(command);
  EXPECT_TRUE(succeeded && log.empty()) << log;
  return succeeded ? workshop.read("out") : "";
}

Strings clang_command(const Target& target, const std::string& standard) {
  Strings command{"clang++-22", "-xhip", "-nogpulib", "-O3", "-Wall", "-Wextra", "-Wshadow"};
  command.insert(command.end(), {"-std=" + standard, "--offload-arch=" + target.processor,
                                 "--offload-device-only", "--no-gpu-bundle-output"});
  if (target.wide_waves()) command.emplace_back("-mwavefrontsize64");
  return command;
}

void need_program(const char* name) {
  try {
    (void)Workshop().run({name, "--version"});
  } catch (const Error& error) {
    skip_or_fail("WAVEMM_REQUIRE_HIP", error.what());
  }
}

struct Use {
  std::string types;        ///< gemm's template arguments.
  std::string instruction;  ///< Less its v_wmma_ or v_mfma_, and any underscores. Empty for FMA.
};

std::vector<Use> uses_on(const Target& target) {
  std::vector<Use> uses;
  const auto add = [&](std::initializer_list<Use> more) { uses.insert(uses.end(), more); };
  const auto add_both = [&](const std::string& type, const std::string& sum, int depth,
                            const std::string& suffix) {
    add({{type, fmt::format("{}16x16x{}{}", sum, depth, suffix)},
         {fmt::format("{0}, {0}, sum_t<{0}>, 32", type),
          fmt::format("{}32x32x{}{}", sum, depth / 2, suffix)}});
  };
  const int gfx = target.number;
  if (target.is_rdna()) {
    add({{"f16", "f3216x16x16f16"}, {"f16, f16, f16", "f1616x16x16f16"}, {"float"}, {"double"}});
    add({{"bf16", "f3216x16x16bf16"}, {"bf16, bf16, bf16", "bf1616x16x16bf16"}});
    add({{"i8, u8", "i3216x16x16iu8"},
         {"u4, i4", gfx < 0x1200 ? "i3216x16x16iu4" : "i3216x16x32iu4"}});
    if (gfx >= 0x1200) add({{"e4m3, e5m2", "f3216x16x16fp8bf8"}, {"e5m2", "f3216x16x16bf8bf8"}});
  } else if (target.family == Family::cdna) {
    add_both("float", "f32", 4, "f32");
    add_both("f16", "f32", gfx == 0x950 ? 32 : 16, "f16");
    add_both("bf16", "f32", gfx == 0x950 ? 32 : gfx == 0x908 ? 8 : 16, "bf16");
    add_both("i8", "i32", gfx == 0x950 ? 64 : gfx == 0x942 ? 32 : 16, "i8");
    add({{"double", gfx == 0x908 ? "" : "f6416x16x4f64"}});
    if (gfx == 0x942) add_both("tf32", "f32", 8, "xf32");
    if (gfx >= 0x942) add_both(gfx == 0x942 ? "e4m3_fnuz" : "e4m3", "f32", 32, "fp8fp8");
  } else {
    add({{"f16, f16, float, 32, 8, f16"},
         {"bf16"},
         {"tf32"},
         {"double, double, double, 8"},
         {"u8, i8"}});
    if (gfx >= 89) add({{"e4m3, e5m2"}});
  }
  return uses;
}

struct Job {
  std::string arch;
  std::string how;  ///< A standard for Clang, or "rtc".
};

void PrintTo(const Job& job, std::ostream* out) {
  *out << std::regex_replace(job.arch + "_" + job.how, std::regex("\\W"), "_");
}

std::vector<Job> jobs(const Strings& archs, const Strings& hows) {
  std::vector<Job> all;
  for (const auto& arch : archs) {
    for (const auto& how : hows) all.push_back({arch, how});
  }
  return all;
}

class Compiles : public testing::TestWithParam<Job> {
 protected:
  void SetUp() override {
    if (rtc) need_compiler(GetParam().arch, find);
    if (!rtc) need_program("clang++-22");
    if (!target.is_nvidia()) need_program("llvm-objdump-22");
  }

  const Target target = Target::parse(GetParam().arch);
  const bool rtc = GetParam().how == "rtc";
  const Compiler& (*find)(const Target&) = target.is_nvidia() ? compiler_for : hiprtc_for;
};

INSTANTIATE_TEST_SUITE_P(Clang17, Compiles,
                         testing::ValuesIn(jobs({"gfx1100", "gfx1101", "gfx1102", "gfx1103",
                                                 "gfx1150", "gfx1151", "gfx1100:wave64", "gfx1200",
                                                 "gfx1201", "gfx1201:wave64", "gfx908", "gfx90a",
                                                 "gfx942", "gfx950", "gfx1030", "gfx906"},
                                                {"c++17"})));
INSTANTIATE_TEST_SUITE_P(Clang20, Compiles,
                         testing::ValuesIn(jobs({"gfx1100", "gfx1201", "gfx950"}, {"c++20"})));
INSTANTIATE_TEST_SUITE_P(AtRunTime, Compiles,
                         testing::ValuesIn(jobs({"gfx1100", "gfx1201:wave64", "gfx942", "gfx1030",
                                                 "sm_80", "sm_89", "sm_90"},
                                                {"rtc"})));

TEST_P(Compiles, ToTheIntendedInstructionsWithNoScratch) {
  std::string body = fmt::format("static_assert(kWaveSize == {});", target.wave_size);
  std::set<std::string> intended;
  for (const Use& use : uses_on(target)) {
    body += fmt::format("gemm<{}>(p);", use.types);
    if (!use.instruction.empty()) intended.insert(use.instruction);
  }
  Strings command = clang_command(target, GetParam().how);
  command.emplace_back("-nogpuinc");
  const std::string code = rtc ? find(target).compile(source_with(body), target).code
                               : compile_with(command, source_with(body));
  EXPECT_EQ(usage_of(code, "probe").scratch_bytes, 0);
  if (target.is_nvidia()) return;

  const Workshop workshop;
  workshop.write("code", code);
  std::istringstream words(workshop.run({"llvm-objdump-22", "-d", "code"}).output);
  std::set<std::string> found;
  for (std::string word; words >> word;) {
    if (!word.starts_with("v_wmma") && !word.starts_with("v_mfma")) continue;
    found.insert(std::regex_replace(word, std::regex("^v_...._|_1k|_"), ""));
  }
  EXPECT_EQ(found, intended);
}

/// With the standard, and whether the vendor's headers come first.
class VendorTypes : public testing::TestWithParam<std::pair<std::string, bool>> {
 protected:
  static std::string source(const std::string& headers, const std::string& body) {
    return GetParam().second ? source_with(body, headers) : source_with(body, "", headers);
  }
};

INSTANTIATE_TEST_SUITE_P(Headers, VendorTypes,
                         testing::Values(std::pair{"c++17", true}, std::pair{"c++20", false}));

TEST_P(VendorTypes, OfCuda) {
  if (std::string_view(WAVEMM_NVCC).empty()) GTEST_SKIP() << "there is no nvcc";
  const std::string ptx =
      compile_with({WAVEMM_NVCC, "-x", "cu", "-std=" + GetParam().first, "-arch=sm_89", "-ptx"},
                   source("#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n#include <cuda_fp8.h>",
                          "gemm<half, half, half>(p);"
                          "gemm<nv_bfloat16, nv_bfloat16, float, 32, 8, nv_bfloat16>(p);"
                          "gemm<__nv_fp8_e4m3, __nv_fp8_e5m2, float, 16, 16, __nv_fp8_e4m3>(p);"));
  for (const char* part : {".f16.f16.f16.f16", ".f32.bf16.bf16.f32", ".f32.e4m3.e5m2.f32"}) {
    EXPECT_NE(ptx.find(part), std::string::npos) << part;
  }
}

TEST_P(VendorTypes, OfHip) {
  const std::filesystem::path headers = WAVEMM_HIP_INCLUDE_DIR;
  need_program("clang++-22");
  if (!exists(headers)) skip_or_fail("WAVEMM_REQUIRE_HIP", "HIP's headers were not found");
  if (IsSkipped() || HasFailure()) return;
  const bool fnuz = GetParam().second;
  Strings command = clang_command(Target::parse(fnuz ? "gfx942" : "gfx1201"), GetParam().first);
  command.insert(command.end(), {"-S", "--hip-path=" + headers.parent_path().string(), "-idirafter",
                                 headers.string(), "-Wno-unused-command-line-argument",
                                 fmt::format("-D__AMDGCN_WAVEFRONT_SIZE={}", fnuz ? 64 : 32)});
  const std::string assembly = compile_with(
      command, source("#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n"
                      "#include <hip/hip_bf16.h>\n#include <hip/hip_bfloat16.h>\n"
                      "#include <hip/hip_fp8.h>",
                      fmt::format("gemm<half, _Float16, half>(p);"
                                  "gemm<__hip_bfloat16, __bf16, float, 16, 16, hip_bfloat16>(p);"
                                  "gemm<hip_bfloat16, bf16, __hip_bfloat16>(p);"
                                  "gemm<__hip_fp8_e4m3{0}, __hip_fp8_e5m2{0}>(p);",
                                  fnuz ? "_fnuz" : "")));
  for (const char* part : {"x16_f16", "x16_bf16", "_fp8_bf8"}) {
    EXPECT_NE(assembly.find(part), std::string::npos) << part;
  }
}

TEST(HostCompilers, TakeBothStandards) {
  need_program("g++");
  need_program("clang++-22");
  if (IsSkipped() || HasFailure()) return;
  for (const auto& [program, flags] : {std::pair{"g++", "gcc"}, {"clang++-22", "clang"}}) {
    for (const char* standard : {"-std=c++17", "-std=c++20"}) {
      const std::string assembly = compile_with(
          {program, "-xc++", standard, "-S", "-Wall", "-Wextra", "-Wshadow",
           fmt::format("@{}/include/wavemm/sim/{}.flags", kRoot, flags)},
          source_with("gemm<_Float16, f16, _Float16>(p); gemm<i8>(p); gemm<double>(p);"));
      EXPECT_NE(assembly.find("wavemm_sim_amd_matrix"), std::string::npos) << program << standard;
    }
  }
}

/// `code` is refused with `wrong` in place of its @, and compiles with `right`.
struct Mistake {
  const char *arch, *code, *wrong, *right, *message;
};

void PrintTo(const Mistake& mistake, std::ostream* out) { *out << mistake.message; }

constexpr const char* kGemm = "gemm<@>(p);";
constexpr const char* kMultiply = "A<> a{}; B<> b{}; C<> c{}; mma_sync(@);";

constexpr Mistake kMistakes[] = {
    {"gfx1100", kGemm, "f16, bf16", "f16, f16", "A and B must have one type"},
    {"gfx1100", kGemm, "int", "i8", "int is a type for accumulators"},
    {"gfx1100", kGemm, "f16, f16, bf16", "f16, f16, f16", "sums are int for integers"},
    {"gfx1100", kGemm, "i8, i8, float", "i8, i8, int", "sums are int for integers"},
    {"gfx1100", kGemm, "e4m3", "f16", "e4m3 and e5m2 need RDNA4, gfx950 or sm_89"},
    {"gfx1100", kGemm, "tf32", "float", "tf32 needs gfx942 or NVIDIA"},
    {"gfx1201", kGemm, "e4m3_fnuz", "e4m3", "only gfx942 multiplies the FNUZ"},
    {"gfx942", kGemm, "e4m3", "e4m3_fnuz", "gfx942 takes e4m3_fnuz"},
    {"gfx942", kGemm, "e4m3_fnuz, e5m2", "e4m3_fnuz, e5m2_fnuz", "A and B must have one type"},
    {"gfx942", kGemm, "i8, u8", "i8, i8", "CDNA multiplies only signed 8-bit integers"},
    {"gfx942", kGemm, "i4", "i8", "4-bit integers need RDNA3 or RDNA4"},
    {"gfx950", kGemm, "e5m2_fnuz", "e5m2", "only gfx942 multiplies the FNUZ"},
    {"gfx950", kGemm, "tf32", "float", "tf32 needs gfx942 or NVIDIA"},
    {"sm_80", kGemm, "e5m2", "f16", "e4m3 and e5m2 need RDNA4, gfx950 or sm_89"},
    {"sm_90", kGemm, "u4", "u8", "4-bit integers need RDNA3 or RDNA4"},
    {"gfx942", kMultiply, "c, a, b, c, clamp_sums{}", "c, a, b, c", "not on CDNA"},
    {"gfx1100", kMultiply, "c, a, b, c, true", "c, a, b, c, clamp_sums{}", "the fifth argument"},
    {"gfx1100", kMultiply, "c, b, a, c", "c, a, b, c", "mma_sync takes an accumulator, a matrix_a"},
    {"gfx1100", kMultiply, "c, A<32>{}, b, c", "c, A<16>{}, b, c", "the same M and N"},
    {"gfx1100", kMultiply, "c, A<16, row_major, Shared>{}, b, c", "c, A<16, row_major>{}, b, c",
     "fragments that waves share cannot be multiplied"},
    {"gfx1100", "A<16, @, Shared>{};", "void", "row_major", "waves share needs a layout"},
    {"gfx1100", "C<> c; load_matrix_sync(c, (int*)p.c, 16 @);", "", ", mem_col_major",
     "pass mem_row_major or mem_col_major"},
    {"gfx1100", "apply_fragment<@>(C<>{});", "A<32>", "A<16>", "the same height and width"},
    {"gfx1100", "apply_fragment<A<>>(A<16, row_major @>{});", ", Shared", "",
     "elements cannot move between waves"},
    {"gfx1100", "store_matrix_sync((u8*)p.c, fragment<matrix_a, 16, 16, 16, i4, @>{}, 16);",
     "col_major", "row_major", "4-bit fragments are stored only in the layout of their runs"},
    {"gfx1100", "fragment<matrix_a, 16, 16, 16, @>{};", "short", "f16", "cannot hold this type"},
    {"gfx1100", "fragment<matrix_a, 16, @, 16, f16>{};", "0", "1", "sizes must be positive"},
    {"gfx942", "A<16, row_major, fragment_scheduler::single<@, 1>>{};", "32", "64",
     "X must be a multiple of the wave size"},
};

class Mistakes : public testing::TestWithParam<Mistake> {
 protected:
  void SetUp() override { need_compiler(GetParam().arch, find); }

  /// Its first error, if any.
  std::string error_with(const char* text) const {
    const char* names = R"(
      template <int M = 16, class... Rest> using A = wmma::fragment<wmma::matrix_a, M, 16, 16, wmma::i8, Rest...>;
      template <int N = 16> using B = wmma::fragment<wmma::matrix_b, 16, N, 16, wmma::i8>;
      template <int M = 16> using C = wmma::fragment<wmma::accumulator, M, 16, 16, int>;
      using Shared = wmma::fragment_scheduler::coop_row_major_2d<64, 2>;)";
    const std::string body = std::regex_replace(GetParam().code, std::regex("@"), text);
    try {
      (void)find(target).compile(source_with(body, "", names), target);
      return "";
    } catch (const CompileError& error) {
      const std::string log = error.what();
      const std::size_t first = log.find("error");
      return log.substr(first, log.find('\n', first) - first);
    }
  }

  const Target target = Target::parse(GetParam().arch);
  const Compiler& (*find)(const Target&) = target.is_nvidia() ? compiler_for : clang_for;
};

INSTANTIATE_TEST_SUITE_P(Fragments, Mistakes, testing::ValuesIn(kMistakes));

class WideWaves : public testing::Test {
 protected:
  void SetUp() override { need_program("clang++-22"); }
};

TEST_F(WideWaves, AreRefusedOnRdna2) {
  Strings command = clang_command(Target::parse("gfx1030"), "c++17");
  command.insert(command.end(), {"-mwavefrontsize64", "-nogpuinc", "-I" + kRoot + "/include",
                                 kRoot + "/tests/wave/lint.cu"});
  EXPECT_THAT(Workshop().run(command).output, HasSubstr("only RDNA3 and RDNA4 may use"));
}

TEST_P(Mistakes, AreNamedByTheFirstError) {
  EXPECT_THAT(error_with(GetParam().wrong), HasSubstr(GetParam().message));
  EXPECT_EQ(error_with(GetParam().right), "");
}

}  // namespace
}  // namespace wavemm::gpu
