#include <algorithm>
#include <vector>

#include "dotcast/runtime/cpu/blocks.hpp"
#include "dotcast/runtime/cpu/loops.hpp"
#include "dotcast/runtime/cpu/threads.hpp"
#include "dotcast/runtime/plan/loop_nest.hpp"

namespace dotcast::detail {
namespace {

/// Values computed before they are folded; they stay in the L1 cache.
constexpr index panel_size = 2048;
/// Lines are split until there are this many tasks, each with at least this many values.
constexpr index enough_tasks = 64;
constexpr index least_split = index{1} << 15;
constexpr index most_state_bytes = index{16} << 20;

/// A group is some neighbouring lines. Its values come in panels, and a task is a run of those.
class fold_run {
 public:
  fold_run(const producer& source, const line_set& lines, const cpu_folder& folder)
      : source_(source),
        target_(lines.target.data()),
        folder_(folder),
        nests_(plan_fold(source, lines)) {
    const index run = std::max<index>(nests_.along.extents[0], 1);
    const auto state_size = static_cast<index>(folder_.state_size);
    const index room = nests_.lines_are_innermost ? panel_size / 8 : panel_size / run;
    group_size_ = std::clamp<index>(std::min(room, most_state_bytes / 16 / state_size), 1,
                                    nests_.lines.extents[0]);
    length_ = std::min(run, panel_size / group_size_);
    runs_ = group_size_ > 1 ? 1
                            : std::clamp<index>(panel_size / run, 1,
                                                std::max<index>(nests_.along.extent(1), 1));

    groups_across_ = divide_up(nests_.lines.extents[0], group_size_);
    groups_ = nests_.lines.size() / nests_.lines.extents[0] * groups_across_;
    panels_across_ = divide_up(run, length_);
    panels_down_ = divide_up(nests_.along.extent(1), runs_);
    if (nests_.along.size() > 0) {
      panels_ =
          nests_.along.size() / (run * nests_.along.extent(1)) * panels_across_ * panels_down_;
    }
    const index most =
        std::min({enough_tasks / groups_, nests_.along.size() * group_size_ / least_split,
                  most_state_bytes / (groups_ * group_size_ * state_size)});
    if (folder_.merge != nullptr && !lines.is_sequential) splits_ = std::max<index>(most, 1);
  }

  void execute() const {
    const bool is_split = splits_ > 1;
    const buffer partials(
        cpu, is_split ? group_bytes() * static_cast<std::size_t>(groups_ * splits_) : 0);
    for_each_task(groups_ * splits_, [&](index first, index end) {
      worker self(*this);
      for (index task = first; task < end; ++task) {
        std::byte* states = is_split ? partials.data() + task * group_bytes() : self.states.data();
        const group lines = group_at(task / splits_);
        folder_.start(folder_.reducer, states, lines.count);
        const index split = task % splits_;
        for (index p = panels_ * split / splits_; p < panels_ * (split + 1) / splits_; ++p) {
          fold_panel(self, lines, p, states);
        }
        if (!is_split) finish(lines, states);
      }
    });
    for (index g = 0; g < groups_ && is_split; ++g) {
      merge_and_finish(group_at(g), partials.data() + g * splits_ * group_bytes());
    }
  }

 private:
  struct group {
    index offsets[max_accessors];
    int count;
  };

  struct worker {
    explicit worker(const fold_run& run)
        : states(cpu, run.group_bytes()),
          values(cpu, run.source_.results.size() * plane_bytes(run.source_)),
          planes(planes_in(values, run.source_)),
          runner(run.source_, planes) {}

    static std::size_t plane_bytes(const producer& source) {
      return std::ranges::max(source.results, {}, &element_type::size).size *
             std::size_t{panel_size};
    }

    static std::vector<std::byte*> planes_in(const buffer& memory, const producer& source) {
      std::vector<std::byte*> planes(source.results.size());
      for (std::size_t i = 0; i < planes.size(); ++i)
        planes[i] = memory.data() + i * plane_bytes(source);
      return planes;
    }

    buffer states, values;
    std::vector<std::byte*> planes;
    block_runner runner;
  };

  std::size_t group_bytes() const {
    return static_cast<std::size_t>(group_size_) * folder_.state_size;
  }

  group group_at(index number) const {
    const loop_nest& lines = nests_.lines;
    const index first = number % groups_across_ * group_size_;
    group found;
    found.count = static_cast<int>(std::min(group_size_, lines.extents[0] - first));
    for (int t = 0; t < lines.accessors; ++t)
      found.offsets[t] = lines.offsets[t] + first * lines.strides[0][t];
    lines.advance(found.offsets, 1, number / groups_across_);
    return found;
  }

  /// A panel's lines are those of a group, or else successive runs of a single line.
  void fold_panel(worker& self, const group& lines, index number, std::byte* states) const {
    const loop_nest& along = nests_.along;
    const index first = number % panels_across_ * length_;
    const index first_run = number / panels_across_ % panels_down_ * runs_;
    const bool has_runs = runs_ > 1;
    const auto length = static_cast<int>(std::min(length_, along.extents[0] - first));
    const auto count =
        has_runs ? static_cast<int>(std::min(runs_, along.extent(1) - first_run)) : lines.count;

    index offsets[max_accessors];
    std::copy_n(lines.offsets, along.accessors, offsets);
    along.advance(offsets, 2, number / panels_across_ / panels_down_);
    const auto grid_of = [&](int t) {
      return panel::grid{offsets[t] + first * along.strides[0][t] + first_run * along.stride(1, t),
                         has_runs ? along.stride(1, t) : nests_.lines.strides[0][t],
                         along.strides[0][t]};
    };

    const bool is_across = nests_.lines_are_innermost && group_size_ > 1;
    const bool is_in_place =
        source_.is_identity && source_.inputs[0].is_plain_memory() && along.strides[0][0] == 1;
    const panel::grid values =
        is_in_place ? grid_of(0) : panel::grid{0, is_across ? 1 : length, is_across ? count : 1};
    const void* const input = is_in_place ? source_.inputs[0].data() : nullptr;
    if (!is_in_place) {
      site sites[max_accessors];
      const auto inputs = static_cast<int>(source_.inputs.size());
      for (int t = 0; t < inputs + static_cast<int>(source_.results.size()); ++t) {
        const panel::grid at = t < inputs ? grid_of(t) : values;
        sites[t] = is_across ? site{at.first, at.per_line, at.per_value}
                             : site{at.first, at.per_value, at.per_line};
      }
      self.runner.run(sites, is_across ? count : length, is_across ? length : count);
    }
    folder_.fold(folder_.reducer, states,
                 {is_in_place ? &input : reinterpret_cast<const void* const*>(self.planes.data()),
                  count,
                  length,
                  values,
                  grid_of(nests_.position()),
                  grid_of(nests_.target()),
                  {0, has_runs ? 0 : 1, 0}},
                 target_);
  }

  void finish(const group& lines, const std::byte* states) const {
    if (folder_.finish == nullptr) return;
    const int target = nests_.target();
    folder_.finish(folder_.reducer, states, lines.count,
                   {lines.offsets[target], nests_.lines.strides[0][target], 0}, nests_.along.size(),
                   target_);
  }

  void merge_and_finish(const group& lines, std::byte* states) const {
    for (int line = 0; line < lines.count; ++line) {
      std::byte* total = states + line * folder_.state_size;
      for (index split = 1; split < splits_; ++split) {
        folder_.merge(folder_.reducer, total, total + split * group_bytes());
      }
    }
    finish(lines, states);
  }

  const producer& source_;
  void* target_;
  const cpu_folder& folder_;
  line_nests nests_;
  /// Lines in a group; values of each in a panel; runs of a single line in a panel.
  index group_size_, length_, runs_;
  index groups_across_, groups_;
  index panels_across_, panels_down_, panels_ = 0;
  index splits_ = 1;
};

}  // namespace

void fold_on_cpu(const producer& source, const line_set& lines, const cpu_folder& folder) {
  ++thread_counters().kernels;
  fold_run(source, lines, folder).execute();
}

}  // namespace dotcast::detail
