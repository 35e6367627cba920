// Compiles a batch's kernel for the tile loops.
#pragma once

#include <vector>

#include "core/program/program.hpp"
#include "core/run/fusion.hpp"

namespace tmbpy {

class TileCode {
 public:
  explicit TileCode(const Batch& batch);

  // Compiles the arithmetic to machine code, for vectors of this many doubles.
  void fuse(int vector_width);

  // Appends the step's ports, inputs first.
  void add_ports(const Step& step, std::vector<Port>& ports) const;
  void run(const Port* ports, int begin, int end, const TileMemory& memory, TileRunner run_tiles) const;

  int instruction_count() const { return static_cast<int>(instructions_.size()); }
  // In rough nanoseconds.
  double cost(int lanes) const { return (20 + lanes) * (0.1 * instruction_count() + 0.3 * port_count()); }

 private:
  class Builder;
  friend class TileScratch;

  bool prepare_factors(double* uniform) const;
  int uniform_count() const { return static_cast<int>(uniform_.size()); }
  int port_count() const { return static_cast<int>(ports_.size()); }

  // What is the same in every lane is computed once for each step. An input has its slot in `a`.
  struct UniformInstruction {
    Op op;
    int a, b;
    double value;
  };

  std::vector<UniformInstruction> uniform_;
  std::vector<TileInstruction> instructions_;
  std::shared_ptr<const machine::FusedKernel> fused_;
  std::vector<Port> ports_;
  // By port; they also keep alive what the ports point to.
  std::vector<Column> columns_;
  std::vector<DataColumn> data_;
  int input_count_ = 0, operand_count_ = 0, tile_ = 0, scratch_size_ = 0;
};

// What one thread needs beside the work array.
class TileScratch {
 public:
  void make_room(const TileCode& code);
  TileMemory beside(double* work);

 private:
  std::vector<double> values_;
  std::vector<const double*> operands_;
  std::vector<int> cursors_;
};

}  // namespace tmbpy
