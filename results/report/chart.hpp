#pragma once

#include <string>
#include <vector>

// Plots with intervals, as SVG that stands alone and follows a dark theme.
namespace querist {

/// A value and its interval.
struct ValueWithInterval {
  double value = 0;
  double low = value;
  double high = value;
};

struct Mark {
  ValueWithInterval x;
  /// In a chart with named rows, `y` is the row's number.
  ValueWithInterval y;
  /// The text that is shown on hovering.
  std::string label;
  bool is_hollow = false;
};

struct Series {
  std::string name;
  /// The index of the series' colour and shape. The same index looks the same in every chart.
  std::size_t look = 0;
  bool is_joined = false;
  std::vector<Mark> marks;
};

struct Chart {
  std::string title;
  std::string subtitle;
  std::string x_label;
  std::string y_label;
  /// The names of the rows, if there are any. The y axis lists them from the top.
  std::vector<std::string> rows;
  std::vector<Series> series;
  /// The points of a Pareto front, drawn as a dashed staircase from the left.
  std::vector<Mark> front;
  bool marks_zero = false;
  /// The text at the foot of the chart.
  std::string caption;
};

std::string svg(const Chart& chart);

}  // namespace querist
