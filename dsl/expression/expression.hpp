// A lazy array: what broadcasting gives. It computes nothing until a verb asks.
#pragma once

#include <iosfwd>

#include "dotcast/dsl/array/array.hpp"
#include "dotcast/dsl/expression/functions.hpp"
#include "dotcast/dsl/expression/operands.hpp"

namespace dotcast {
namespace detail {

/// Defined with dc::eval.
template <class Build, class E>
auto evaluate_on(const E& e, device where);

}  // namespace detail

/// Hold one in `auto`. It shares ownership of the arrays that it reads.
template <class Sealed, int Rank>
class [[nodiscard]] expression {
  using tree = typename Sealed::tree;
  static constexpr bool stands_for_vec =
      tree::has_placeholders && detail::is_vec<typename tree::result>;

 public:
  using value_type = detail::element_t<typename tree::result>;
  static constexpr int rank = Rank;

  constexpr const detail::shape_t<Rank>& shape() const { return shape_; }
  constexpr index size() const {
    if constexpr (stands_for_vec) return value_type::size();
    return detail::size_of(shape_);
  }

  /// A component of a vec, in a lambda with captures.
  template <detail::broadcastable Index>
    requires stands_for_vec
  auto operator[](const Index& i) const {
    return detail::make_expression(
        detail::make_node(detail::formula_function<detail::take_component>{}, tree_,
                          detail::tree_of(i)),
        shape_);
  }

  /// A view, as of an array.
  template <class... Selectors>
  constexpr auto operator()(Selectors... selectors) const {
    return detail::select_from(*this, selectors...);
  }

  /// Computes one element.
  template <class Build = detail::this_build, std::integral... Index>
  value_type at(Index... position) const {
    return detail::evaluate_as<Build, value_type>((*this)(position...), default_device).at();
  }

  template <class Build = detail::this_build>
  auto to_vector() const {
    return detail::evaluate_as<Build, value_type>(*this, default_device).to_vector();
  }

  /// Evaluates into an array on `where`.
  template <class Build = detail::this_build>
  auto to(dotcast::device where) const {
    return detail::evaluate_on<Build>(*this, where);
  }

  template <std::same_as<bool> Bool>
  constexpr explicit operator Bool() const {
    static_assert(detail::never<Bool> || tree::has_placeholders,
                  "dotcast: an array is not true or false. Write dc::all_of(a == b), "
                  "dc::any_of(a < b), or dc::where(condition, x, y).");
    static_assert(detail::never<Bool> || !tree::has_placeholders,
                  "dotcast: a lambda with captures cannot branch on its arguments. Write "
                  "dc::where(condition, x, y), or pass the captures as arguments instead. If it "
                  "captures only other lambdas, declare those `static constexpr` and drop the "
                  "capture.");
    return false;
  }

  template <class Other>
    requires(!std::is_same_v<std::remove_cvref_t<Other>, expression>)
  constexpr expression& operator=(Other&& /*other*/) {
    static_assert(detail::never<Other>,
                  "dotcast: an expression cannot be assigned to. Give the result a new `auto` "
                  "variable, or declare this one as a dc::array.");
    return *this;
  }

  detail::refused_iterator<value_type> begin() const { return {}; }
  detail::refused_iterator<value_type> end() const { return {}; }

  template <class Index>
    requires(!stands_for_vec)
  value_type operator[](const Index& /*position*/) const {
    return detail::refuse_subscript<value_type, Index>();
  }

 private:
  friend detail::access;

  constexpr expression(tree root, const detail::shape_t<Rank>& shape)
      : tree_(std::move(root)), shape_(shape) {}

  template <class Change>
  constexpr auto viewed(const Change& change) const {
    return view_of(tree_, shape_, change);
  }

  tree tree_;
  detail::shape_t<Rank> shape_;
};

/// `e`, reading whatever its arrays hold when it is evaluated, without a stale_error.
template <array_like E>
auto live(const E& e) {
  const auto unchecked = [](auto leaf) {
    leaf.version = detail::any_version;
    return leaf;
  };
  const auto tree = detail::map_leaves(detail::tree_of(e), unchecked);
  return detail::make_expression(detail::map_leaves<&detail::leaf_counts::tables>(tree, unchecked),
                                 e.shape());
}

}  // namespace dotcast
