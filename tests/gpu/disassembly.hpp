// AMD machine code, as llvm-objdump reads it.
#pragma once

#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <vector>

#include "gpu/compilers/workshop.hpp"

namespace wavemm::gpu {

inline constexpr const char* kObjdump = "llvm-objdump-22";

struct Instruction {
  std::string name, operands;
  std::int64_t address;
};

inline std::vector<Instruction> disassemble(const std::string& code) {
  const Workshop workshop;
  workshop.write("kernel.hsaco", code);
  const Workshop::Outcome outcome = workshop.run({kObjdump, "--disassemble", "kernel.hsaco"});
  EXPECT_TRUE(outcome.succeeded) << outcome.output;
  std::vector<Instruction> instructions;
  std::istringstream lines(outcome.output);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t comment = line.find("//");
    if (!line.starts_with('\t') || comment == std::string::npos) continue;
    const std::size_t space = line.find(' ');
    instructions.push_back({line.substr(1, space - 1), line.substr(space + 1, comment - space),
                            std::stoll(line.substr(comment + 2), nullptr, 16)});
  }
  return instructions;
}

/// The innermost loop that holds an instruction of each name, turned to start at the first of
/// `first`. Names are prefixes.
inline std::vector<Instruction> loop_with(const std::vector<Instruction>& code,
                                          const std::string& first, const std::string& other) {
  const auto named = [](const std::string& prefix) {
    return [&](const Instruction& instruction) { return instruction.name.starts_with(prefix); };
  };
  std::vector<Instruction> innermost;
  for (auto branch = code.begin(); branch != code.end(); ++branch) {
    if (!named("s_cbranch")(*branch) && !named("s_branch")(*branch)) continue;
    const auto words = static_cast<std::int16_t>(std::stoi(branch->operands));
    if (words >= 0) continue;
    const auto head =
        std::ranges::find(code, branch->address + 4 + 4 * words, &Instruction::address);
    std::vector<Instruction> loop(head, branch + 1);
    const auto start = std::ranges::find_if(loop, named(first));
    if (start == loop.end() || std::ranges::none_of(loop, named(other))) continue;
    std::ranges::rotate(loop, start);
    if (innermost.empty() || loop.size() < innermost.size()) innermost = std::move(loop);
  }
  return innermost;
}

}  // namespace wavemm::gpu
